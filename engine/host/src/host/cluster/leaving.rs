//! Giving up all rooms: in good order for a drain, or at once when the lease is lost.

use std::time::Duration;

use serde_json::json;
use worldd_protocol::CloseCode;
use worldd_voxel::PlayerId;

use super::{Journey, Mission, NO_LEASE};
use crate::host::{Caller, Host, Slot, State};
use crate::inbox::Word;
use crate::{AdminError, ErrorKind};

/// Worlds that move together hold each other up, in the bucket and at the next host's logins, while their players
/// wait. So they go at an even pace, which is as slow as the 20 s that a stop is given allows.
const WORLDS_AT_FIRST: f64 = 4.0;
const LEAST_WORLDS_PER_SECOND: f64 = 12.0;
const LONGEST_DRAIN: Duration = Duration::from_secs(12);

#[derive(Default)]
pub struct Drain {
    began: Duration,
    /// Whether throw-away rooms end too.
    is_final: bool,
    callers: Vec<Caller>,
    /// The rooms that have begun to stop, and the worlds among those.
    stopped: usize,
    moved: u64,
}

pub fn refusal() -> AdminError {
    AdminError::new(ErrorKind::Unavailable, "this host is being drained; try again")
}

impl Host {
    /// Fails if it opens no more worlds.
    pub(in crate::host) fn check_staying(&self) -> Result<(), AdminError> {
        if self.cluster.as_ref().is_some_and(|cluster| cluster.drain.is_some()) {
            Err(refusal())
        } else {
            Ok(())
        }
    }

    pub(super) fn drain(&mut self, caller: Caller, is_final: bool) {
        let began = self.now;
        let drain = self.cluster().drain.get_or_insert_with(|| Drain { began, ..Drain::default() });
        drain.is_final |= is_final;
        drain.callers.push(caller);
    }

    pub(in crate::host) fn depose(&mut self) {
        let cluster = self.cluster();
        cluster.number = None;
        cluster.claims.clear();
        cluster.unclaimed.clear();
        let mut connections: Vec<_> = self.logins.keys().chain(self.playing.keys()).copied().collect();
        connections.sort_unstable();
        connections.into_iter().for_each(|it| self.close(it, (CloseCode::Stopping, NO_LEASE.into())));
    }

    pub(super) fn tend_leaving(&mut self) {
        if self.cluster().number.is_none() {
            let has_opened =
                |slot: &Slot| !slot.is_given_up && (slot.is_open() || matches!(slot.state, State::Broken(_)));
            for id in
                self.slots.iter().filter(|(_, slot)| has_opened(slot)).map(|(id, _)| *id).collect::<Vec<_>>()
            {
                self.give_up_on(id);
            }
            if self.slots.is_empty() && self.chores == 0 && std::mem::take(&mut self.cluster().owes_vacated) {
                self.out.missions.push(Mission::Vacated);
            }
        }
        let Some(&Drain { is_final, began, stopped, .. }) = self.cluster().drain.as_ref() else { return };
        let is_to_go = |slot: &Slot| slot.is_persistent || is_final;
        let is_ready = |slot: &Slot| matches!(slot.state, State::Running | State::Broken(_));
        let going: Vec<_> =
            self.slots.iter().filter(|(_, it)| is_to_go(it) && is_ready(it)).map(|(id, _)| *id).collect();
        let rate = LEAST_WORLDS_PER_SECOND.max((stopped + going.len()) as f64 / LONGEST_DRAIN.as_secs_f64());
        let due = (WORLDS_AT_FIRST + rate * (self.now - began).as_secs_f64()) as usize;
        for id in going.into_iter().take(due.saturating_sub(stopped)) {
            let slot = &self.slots[&id];
            let (next, is_persistent) =
                (if slot.is_persistent { slot.name.clone() } else { String::new() }, slot.is_persistent);
            slot.members
                .keys()
                .copied()
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|player| self.uproot(player, &next));
            self.begin_to_stop(id);
            if let Some(drain) = &mut self.cluster().drain {
                drain.stopped += 1;
                drain.moved += u64::from(is_persistent);
            }
        }
        if !self.slots.values().any(is_to_go) && self.cluster().abroad.is_empty() {
            let drain = self.cluster().drain.get_or_insert_default();
            let (callers, answer) = (std::mem::take(&mut drain.callers), json!({"moved": drain.moved}));
            callers.into_iter().for_each(|caller| self.answer(caller, Ok(answer.clone())));
        }
    }

    /// Takes a guest out of their room with no refusal: what has no answer by then, their client repeats at the next host.
    fn uproot(&mut self, player: PlayerId, world: &str) {
        let guest = self.guest(player);
        let (connection, at, bound_for) = (guest.connection(), guest.at.take(), guest.bound_for.take());
        guest.is_uprooted = true;
        if !matches!(guest.journey, Some(Journey::Bound(_))) {
            self.begin_journey(player, Journey::Held(world.into()));
        }
        self.playing.insert(connection, (player, None));
        self.travellers.remove(&player);
        at.into_iter().for_each(|room| self.post(room, Word::Depart(player)));
        at.into_iter().chain(bound_for).for_each(|room| self.unseat(player, room));
    }
}
