//! Who has each player's values. One room has them at a time, and the next gets them once that one's are durable.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::time::Duration;

use foldhash::HashMap;
use worldd_chunk_store::StoreError;
use worldd_data::{PlayerValues, StorageError, StorageLimits, StorageOp};
use worldd_protocol::CloseCode;
use worldd_sim::Allowance;
use worldd_voxel::PlayerId;

use super::{Caller, Host, State};
use crate::depot::Chore;
use crate::inbox::Word;
use crate::io::Task;
use crate::{CallId, WorldId};

pub struct Storage {
    /// A player who has no entry has their values in the store, and nothing is being done with them.
    custody: HashMap<PlayerId, Custody>,
    /// What all scripts together may do with the game's values.
    reads: Allowance,
    writes: Allowance,
}

struct Custody {
    holder: Holder,
    waiting: VecDeque<(CallId, StorageOp)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holder {
    /// A worker does what the operator has asked.
    Worker,
    /// A worker fetches them for a room.
    OnTheWay(WorldId),
    Room(WorldId),
}

impl Storage {
    pub fn new(limits: StorageLimits) -> Self {
        let rates = [limits.game_reads_per_second, limits.game_writes_per_second];
        let [reads, writes] = rates.map(|rate| Allowance::new(rate.into(), Duration::from_secs(1)));
        Self { custody: HashMap::default(), reads, writes }
    }

    /// Whether anything here may still write a player's values.
    pub fn holds(&self, player: PlayerId) -> bool {
        self.custody.contains_key(&player)
    }

    /// Takes a player's values for a worker, unless somebody has them.
    pub fn reserve(&mut self, player: PlayerId) -> bool {
        let Entry::Vacant(custody) = self.custody.entry(player) else { return false };
        custody.insert(Custody { holder: Holder::Worker, waiting: VecDeque::new() });
        true
    }
}

impl Host {
    pub(super) fn use_game_values(&mut self, caller: Caller, op: StorageOp) {
        let (limits, mut trial) = (self.settings.games.limits.storage, None);
        if let Caller::Script(room, _) = caller {
            let (allowance, rate) = match op.writes() {
                true => (&mut self.storage.writes, limits.game_writes_per_second),
                false => (&mut self.storage.reads, limits.game_reads_per_second),
            };
            trial.clone_from(&self.slots[&room].trial);
            // A trial must not use up the live game's rates, and at a stop every player's `leave` comes at once.
            if trial.is_none() && !self.stopping && !allowance.take(1.0, self.now) {
                return self.answer(caller, Err(StorageError::too_fast(&op, rate).into()));
            }
        }
        self.chore(Task::Chore(Chore::Game(caller, op, limits.of_game(), trial)));
    }

    pub(super) fn use_player_values(&mut self, call: CallId, player: PlayerId, op: StorageOp) {
        let at = self.guests.get(&player).filter(|guest| !guest.is_leaving).and_then(|guest| guest.at);
        match self.storage.custody.get_mut(&player) {
            Some(&mut Custody { holder: Holder::Room(room), .. }) if at == Some(room) => {
                self.post(room, Word::Storage(call, player, Box::new(op)));
            }
            Some(custody) => custody.waiting.push_back((call, op)),
            None => {
                self.storage
                    .custody
                    .insert(player, Custody { holder: Holder::Worker, waiting: VecDeque::new() });
                self.chore(Task::Chore(Chore::Player(
                    call,
                    player,
                    op,
                    self.settings.games.limits.storage.of_player(),
                )));
            }
        }
    }

    /// Has a traveller's values fetched for their next room, unless somebody still has them.
    pub(super) fn fetch_values(&mut self, player: PlayerId, room: WorldId) {
        if let Entry::Vacant(custody) = self.storage.custody.entry(player) {
            custody.insert(Custody { holder: Holder::OnTheWay(room), waiting: VecDeque::new() });
            let slot = &self.slots[&room];
            let chore = match self.disk.is_failing() {
                true => Chore::Copy(player),
                false => Chore::Take(player, slot.is_persistent.then(|| slot.name.clone())),
            };
            self.chore(Task::Chore(chore));
        }
    }

    pub(super) fn taken(&mut self, player: PlayerId, values: Result<PlayerValues, StoreError>) {
        let custody = self.storage.custody.get_mut(&player).expect("values that are fetched are in custody");
        let guest = self.guests.get(&player).filter(|guest| guest.is_ready_to_enter());
        let bound_for =
            guest.and_then(|guest| guest.bound_for).filter(|room| custody.holder == Holder::OnTheWay(*room));
        match (bound_for.filter(|room| self.slots[room].state == State::Running), values) {
            (Some(room), Ok(values)) => {
                custody.holder = Holder::Room(room);
                let waiting = std::mem::take(&mut custody.waiting);
                self.let_in(player, room, Some(values));
                // A trial has a copy, which it never gives back.
                if self.slots[&room].trial.is_some() {
                    self.storage.custody.remove(&player);
                }
                return waiting.into_iter().for_each(|(call, op)| self.use_player_values(call, player, op));
            }
            // They are fetched again.
            (Some(_), Err(StoreError::Engine(_))) if self.disk.is_closed() => {}
            (Some(_), Err(StoreError::Engine(cause) | StoreError::Unavailable(cause)))
                if self.cluster.is_some() =>
            {
                tracing::warn!(%player, "{cause}");
                let reason = "your values can't be reached now".into();
                self.close(self.guests[&player].connection(), (CloseCode::Stopping, reason));
            }
            (Some(_), Err(error)) => {
                tracing::error!(%player, "{error}");
                self.close(
                    self.guests[&player].connection(),
                    (CloseCode::Failed, "your values can't be read".into()),
                );
            }
            (None, _) => {}
        }
        self.values_are_free(player);
    }

    pub(super) fn released(&mut self, room: WorldId, player: PlayerId) {
        if self.storage.custody.get(&player).is_some_and(|custody| custody.holder == Holder::Room(room)) {
            self.values_are_free(player);
        }
    }

    /// A room has been given up, and the store has all that it will ever have of the room's.
    pub(super) fn release_all(&mut self, room: WorldId) {
        let held = self.storage.custody.iter().filter(|(_, custody)| custody.holder == Holder::Room(room));
        let mut held: Vec<_> = held.map(|(player, _)| *player).collect();
        held.sort_unstable();
        held.into_iter().for_each(|player| self.values_are_free(player));
    }

    pub(super) fn values_are_free(&mut self, player: PlayerId) {
        let waiting = self.storage.custody.remove(&player).map(|custody| custody.waiting).unwrap_or_default();
        // A traveller goes first, or a busy operator could keep them out for ever.
        let guest = self.guests.get(&player).filter(|guest| guest.is_ready_to_enter() && !self.stopping);
        let is_ready =
            |room: &WorldId| self.slots[room].state == State::Running && self.slots[room].runs_scripts;
        if let Some(room) = guest.and_then(|guest| guest.bound_for).filter(is_ready) {
            self.fetch_values(player, room);
        }
        waiting.into_iter().for_each(|(call, op)| self.use_player_values(call, player, op));
    }
}
