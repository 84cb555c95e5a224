//! Putting another version of the game in the rooms, or in one of its own.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};
use worldd_protocol::ScriptFault;
use worldd_script::Package;

use super::rooms::Pass;
use super::slots::is_template;
use super::{Caller, Host, Slot};
use crate::depot::Trial;
use crate::inbox::{Word, WorldInput};
use crate::{AdminError, CallId, WorldId};

/// A game that has been sent to the rooms. Each answers in the order in which it was sent them.
pub struct Deployment {
    call: CallId,
    package: Arc<Package>,
    unanswered: BTreeSet<WorldId>,
    reloaded: u64,
    failed: Vec<Value>,
}

impl Host {
    pub(super) fn deploy(&mut self, call: CallId, package: Arc<Package>) {
        // A world that becomes a template, or ceases to be one, opens anew with or without its scripts.
        let is_changed =
            |slot: &Slot| slot.is_persistent && slot.is_template != is_template(&package, &slot.name);
        let changed: Vec<_> =
            self.slots.iter().filter(|(_, slot)| is_changed(slot)).map(|(id, _)| *id).collect();
        self.settings.games.package = Some(package.clone());
        changed.into_iter().for_each(|id| self.begin_to_stop(id));

        let mut unanswered = BTreeSet::new();
        for (id, slot) in
            self.slots.iter_mut().filter(|(_, slot)| slot.trial.is_none() && slot.check_usable().is_ok())
        {
            // A room of a kind that is gone plays on with the game that has it.
            if slot.kind.as_ref().is_none_or(|kind| package.game.manifest.rooms.contains_key(kind)) {
                slot.inbox.push(WorldInput::Reload(package.clone()));
                unanswered.insert(*id);
            }
        }
        self.file_fault = None;
        self.deployments.push(Deployment { call, package, unanswered, reloaded: 0, failed: Vec::new() });
        self.answer_deployments();
    }

    pub(super) fn reloaded(&mut self, room: WorldId, outcome: Result<(), ScriptFault>) {
        let Some(deployment) =
            self.deployments.iter_mut().find_map(|it| it.unanswered.remove(&room).then_some(it))
        else {
            return;
        };
        let slot = self.slots.get_mut(&room).expect("a room answers before it is gone");
        match outcome {
            Ok(()) => {
                (slot.package, deployment.reloaded) =
                    (Some(deployment.package.clone()), deployment.reloaded + 1)
            }
            Err(fault) => deployment.failed.push(json!({"room": slot.name, "error": fault.to_string()})),
        }
        self.answer_deployments();
    }

    /// A room that will take no more turns has nothing against any version, and its heir starts with the newest.
    pub(super) fn waive_reloads(&mut self, room: WorldId) {
        while self.deployments.iter().any(|it| it.unanswered.contains(&room)) {
            self.reloaded(room, Ok(()));
        }
    }

    pub(super) fn try_game(
        &mut self,
        call: CallId,
        package: Arc<Package>,
        world: &str,
    ) -> Result<(), AdminError> {
        let trial = Arc::new(Trial { package, writes: Default::default() });
        let room = self.choose(world, &[], Pass::Any, Some(trial))?;
        self.answer_when_open(room, Caller::Call(call));
        Ok(())
    }

    pub(super) fn show_file_fault(&mut self, call: CallId, fault: Option<ScriptFault>) {
        self.file_fault = fault.map(Box::new);
        for slot in self.slots.values_mut().filter(|slot| slot.is_open()) {
            slot.inbox.push(WorldInput::Word(Word::Fault(self.file_fault.clone())));
        }
        self.answer(Caller::Call(call), Ok(json!({})));
    }

    fn answer_deployments(&mut self) {
        for done in self.deployments.extract_if(.., |it| it.unanswered.is_empty()).collect::<Vec<_>>() {
            self.answer(
                Caller::Call(done.call),
                Ok(json!({"reloaded": done.reloaded, "failed": done.failed})),
            );
        }
    }
}
