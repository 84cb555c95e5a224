//! Erasing a player, once no room and no worker can write anything of theirs back.

use std::collections::BTreeSet;

use serde_json::json;
use worldd_chunk_store::StoreError;
use worldd_voxel::PlayerId;

use super::{Caller, Host};
use crate::depot::Chore;
use crate::inbox::Word;
use crate::io::Task;
use crate::{AccessOp, AdminError, ErrorKind, WorldId};

pub struct Erasure {
    /// `None` once a worker is at it.
    caller: Option<Caller>,
    /// The rooms that may still know them.
    rooms: BTreeSet<WorldId>,
    /// If not, another host does that.
    clears_store: bool,
}

impl Host {
    pub(super) fn begin_erasure(&mut self, caller: Caller, player: PlayerId, clears_store: bool) {
        if self.erasures.contains_key(&player) {
            return self
                .answer(caller, Err(AdminError::new(ErrorKind::Conflict, "they are being erased already")));
        }
        self.send_away(|guest| guest.arrival.player == player, "an admin has erased what was stored of you");
        let rooms: BTreeSet<_> =
            self.slots.iter().filter(|(_, slot)| slot.is_open()).map(|(id, _)| *id).collect();
        rooms.iter().for_each(|room| self.post(*room, Word::Forget(player)));
        self.erasures.insert(player, Erasure { caller: Some(caller), rooms, clears_store });
    }

    pub(super) fn forgotten(&mut self, room: WorldId, player: PlayerId) {
        self.erasures.get_mut(&player).into_iter().for_each(|erasure| _ = erasure.rooms.remove(&room));
    }

    pub(super) fn tend_erasures(&mut self) {
        let waiting = self.erasures.iter().filter(|(_, it)| it.clears_store && it.caller.is_some());
        let mut unclaimed: Vec<_> = waiting.map(|(player, _)| *player).collect();
        unclaimed.retain(|player| !self.claim(*player));
        let mut ready = Vec::new();
        for (player, Erasure { caller, rooms, clears_store }) in &mut self.erasures {
            rooms.retain(|room| self.slots.get(room).is_some_and(|slot| slot.is_open()));
            let is_ready = |_: &mut Caller| {
                rooms.is_empty()
                    && !unclaimed.contains(player)
                    && self.events.forget(*player)
                    && self.storage.reserve(*player)
            };
            ready.extend(caller.take_if(is_ready).map(|caller| (caller, *player, *clears_store)));
        }
        for (caller, player, clears_store) in ready {
            match clears_store {
                true => self.chore(Task::Chore(Chore::Erase(caller, player))),
                false => self.erased(caller, player, Ok(())),
            }
        }
    }

    pub(super) fn give_up_erasure(&mut self, player: PlayerId, error: &AdminError) {
        if let Some(caller) = self.erasures.get_mut(&player).and_then(|erasure| erasure.caller.take()) {
            self.erasures.remove(&player);
            self.answer(caller, Err(error.clone()));
        }
    }

    pub(super) fn erased(&mut self, caller: Caller, player: PlayerId, outcome: Result<(), StoreError>) {
        self.erasures.remove(&player);
        self.values_are_free(player);
        let op = AccessOp::Erase { player: player.to_string() };
        self.answer_access(caller, &op, outcome.map(|()| json!({"id": player})).map_err(Into::into));
    }
}
