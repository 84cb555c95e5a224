//! Starting a room again from its last commit: after a panic, after a failed write, or around work on its store.
//!
//! Its *heir* takes its name and its players' seats at once, under a new id, so that nothing which was meant for the
//! old room can reach the new. The heir opens once the old room's last turn and last commit are back. Its players
//! are then welcomed to a new epoch, and repeat what has no answer.

use std::time::Duration;

use super::{Caller, Host, Slot, State, stopping};
use crate::depot::{Opening, Origin};
use crate::inbox::{Word, WorldInput};
use crate::io::{Task, URGENT};
use crate::source::Keeping;
use crate::trouble::unknown_outcome;
use crate::{AdminError, ErrorKind, Maintenance, WorldId};

/// A room that panics more often than this is left broken.
const MAX_PANICS: usize = 3;
const PANIC_MEMORY: Duration = Duration::from_mins(1);

/// What a room opens from, and what it has inherited.
#[derive(Default)]
pub struct Lineage {
    /// Until the store has been asked.
    pub origin: Option<Origin>,
    /// Whether the store is known to have its world.
    pub exists: bool,
    /// That of the store when it was asked.
    era: u64,
    heir: Option<WorldId>,
    panics: Vec<Duration>,
    maintenance: Vec<Maintenance>,
}

impl Host {
    pub(super) fn panicked(&mut self, id: WorldId) {
        let now = self.now;
        let Some(slot) = self.slots.get_mut(&id).filter(|slot| slot.is_open() && !slot.is_given_up) else {
            return;
        };
        tracing::error!(world = slot.name, "the room has panicked, and starts again from its last commit");
        slot.lineage.panics.retain(|time| now < *time + PANIC_MEMORY);
        slot.lineage.panics.push(now);
        self.restart(id);
    }

    /// Gives up all that a room has not committed.
    pub(super) fn restart(&mut self, id: WorldId) {
        self.stats.room_restarts += u64::from(self.hand_down(id).is_some());
        self.give_up_on(id);
    }

    /// The room first saves all that it has, as for a stop.
    pub(super) fn maintain(
        &mut self,
        caller: Caller,
        name: &str,
        work: Maintenance,
    ) -> Result<(), AdminError> {
        self.check_writable()?;
        let id = match self.names.get(name) {
            Some(id) => *id,
            None => {
                // The work may make the world.
                let exists = self.dormant.remove(name);
                self.check_free(name)?;
                let id = self.open(self.new_slot(name, true, None), Origin::Stored);
                self.slot(id).lineage.exists = exists;
                id
            }
        };
        let slot = self.slot(id);
        if !slot.is_persistent {
            return Err(AdminError::new(ErrorKind::Conflict, format!("{name} is a throw-away room")));
        } else if !matches!(slot.state, State::Broken(_)) {
            slot.check_usable()?;
        }
        slot.lineage.maintenance.push(work);
        slot.awaiting.push(caller);
        if slot.is_open() || slot.state != State::Starting {
            self.restart_if_outdated(id);
        }
        Ok(())
    }

    /// Whether the store has been reopened since a room asked for it.
    pub(super) fn is_outdated(&self, id: WorldId) -> bool {
        self.slots[&id].lineage.era != self.disk.era
    }

    /// For a room that has just opened, or has failed to.
    pub(super) fn restart_if_outdated(&mut self, id: WorldId) {
        let slot = &self.slots[&id];
        let is_on_its_way_out = slot.state == State::Stopping && !slot.is_open() && !slot.lineage.exists;
        if self.is_outdated(id) && !is_on_its_way_out {
            self.restart(id);
        } else if !slot.lineage.maintenance.is_empty() && self.hand_down(id).is_some() {
            match self.slot(id).is_open() {
                true => self.post(id, Word::Stop),
                false => self.give_up_on(id),
            }
        }
    }

    pub(super) fn check_crashes(&self, id: WorldId) -> Result<(), AdminError> {
        let Slot { name, lineage, .. } = &self.slots[&id];
        if lineage.panics.len() > MAX_PANICS {
            let mend = format!("mend the cause, and then `worldd rooms stop {name}` lets it open again");
            return Err(AdminError::new(ErrorKind::Failed, format!("{name} keeps panicking; {mend}")));
        }
        Ok(())
    }

    /// It takes no more turns.
    pub(super) fn give_up_on(&mut self, id: WorldId) {
        let slot = self.slot(id);
        (slot.is_given_up, slot.state) = (true, State::Stopping);
    }

    /// Takes away the rooms that have been given up, once nothing of theirs is under way.
    pub(super) fn clear_given_up(&mut self) {
        let is_still =
            |slot: &Slot| !slot.is_lent && slot.turn.as_ref().is_none_or(|it| it.commits == slot.commits);
        let still = self.slots.iter().filter(|(_, slot)| slot.is_given_up && is_still(slot));
        for id in still.map(|(id, _)| *id).collect::<Vec<_>>() {
            let turn = self.slot(id).turn.take();
            let cause =
                if turn.as_ref().is_some_and(|it| it.has_panicked) { "panicked" } else { "was restarted" };
            for call in turn.iter().flat_map(|turn| &turn.calls) {
                self.out.fail(*call, unknown_outcome(&format!("the room {cause}")));
            }
            for guest in self.guests.values_mut().filter(|guest| guest.adrift_from == Some(id)) {
                guest.arrival.epoch += turn.as_ref().map_or(0, |turn| turn.world.rebuilds) + 1;
                (guest.arrival.backlog, guest.adrift_from) = (0, None);
            }
            match self.slot(id).lineage.heir.filter(|heir| self.slots.contains_key(heir)) {
                Some(heir) => self.inherit(id, heir),
                None => self.closed(id),
            }
            self.release_all(id);
        }
    }

    pub(super) fn start_openings(&mut self) {
        let is_free = |slot: &Slot| match slot.lineage.origin {
            Some(Origin::After(old)) => !self.slots.contains_key(&old),
            ref origin => origin.is_some(),
        };
        let free = self.slots.iter().filter(|(_, slot)| is_free(slot) && !self.disk.is_closed());
        for id in free.map(|(id, _)| *id).collect::<Vec<_>>() {
            let (era, limits, slot) = (self.disk.era, self.settings.games.limits, self.slot(id));
            let keeping = match (slot.is_persistent, slot.trial.is_some() || slot.load_test.is_some()) {
                (true, _) => Keeping::Own,
                (false, false) => Keeping::Home,
                (false, true) => Keeping::Nowhere,
            };
            slot.lineage.era = era;
            let opening = Opening {
                id,
                name: slot.name.clone(),
                origin: slot.lineage.origin.take().expect("it has one"),
                keeping,
                package: slot.package.clone(),
                limits,
                regions_of: slot.guarded_as().into(),
                maintenance: std::mem::take(&mut slot.lineage.maintenance),
            };
            self.out.ask(URGENT, Task::Open(Box::new(opening)));
        }
    }

    /// Takes a room's players out, and gives it an heir unless it was to stop anyway.
    fn hand_down(&mut self, id: WorldId) -> Option<WorldId> {
        let heir = self.make_heir(id);
        for player in self.slot(id).members.keys().copied().collect::<Vec<_>>() {
            let guest = self.guest(player);
            let (connection, was_here) = (guest.connection(), guest.at.take_if(|at| *at == id).is_some());
            if was_here {
                (guest.is_leaving, guest.adrift_from) = (false, Some(id));
                if guest.journey.is_none() {
                    guest.bound_for.get_or_insert(id);
                    self.travellers.insert(player);
                }
                self.playing.insert(connection, (player, None));
                self.post(id, Word::Depart(player));
            }
            if self.stopping {
                self.close(connection, stopping());
                self.slot(id).members.remove(&player);
            } else if self.guest(player).bound_for != Some(id) {
                self.slot(id).members.remove(&player);
            } else if let Some(heir) = heir {
                self.guest(player).bound_for = Some(heir);
                let seat = self.slot(id).members.remove_entry(&player);
                self.slot(heir).members.extend(seat);
            }
        }
        heir
    }

    fn make_heir(&mut self, id: WorldId) -> Option<WorldId> {
        let old = &self.slots[&id];
        if self.stopping || matches!(old.state, State::Emptying | State::Stopping) {
            return None;
        }
        let mut heir = self.new_slot(&old.name, old.is_persistent, old.trial.clone());
        let old = self.slot(id);
        (heir.kind, heir.source, heir.options) = (old.kind.clone(), old.source.clone(), old.options.clone());
        (heir.is_locked, heir.load_test) = (old.is_locked, old.load_test.take());
        (heir.known, heir.awaiting) = (std::mem::take(&mut old.known), std::mem::take(&mut old.awaiting));
        heir.seats = std::mem::take(&mut old.seats);
        (heir.lineage, old.state) = (std::mem::take(&mut old.lineage), State::Stopping);
        (heir.lineage.exists, old.lineage.era) = (old.is_persistent, heir.lineage.era);
        // What the old room has not seen can simply wait.
        heir.inbox = old.inbox.extract_if(.., |input| matches!(input, WorldInput::Admin(..))).collect();
        let heir = self.open(heir, Origin::After(id));
        self.slot(id).lineage.heir = Some(heir);
        Some(heir)
    }

    fn inherit(&mut self, id: WorldId, heir: WorldId) {
        self.waive_reloads(id);
        let old = self.slots.remove(&id).expect("it is being cleared away");
        let error = AdminError::new(ErrorKind::Unavailable, "the room was restarted; try again");
        old.inbox.iter().filter_map(WorldInput::call).for_each(|call| self.out.fail(call, error.clone()));
        // The live game may no longer have its kind.
        if old.kind.is_some() {
            self.slot(heir).package = old.package;
        }
    }
}
