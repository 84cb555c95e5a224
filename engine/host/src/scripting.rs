//! What a world does for its scripts: their errands, their players' values, their events and their errors.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use worldd_data::StorageOp;
use worldd_protocol::{GameInfo, ScriptFault, ServerMessage};
use worldd_script::{Errand, Package, Reply, Scripts};
use worldd_sim::{Allowance, Stage};
use worldd_voxel::PlayerId;

use crate::host::Caller;
use crate::inbox::Note;
use crate::jobs::Order;
use crate::ledger::Barrier;
use crate::requests::{Asker, Plan, Request, RequestId, Waiter};
use crate::world::World;
use crate::{AdminError, AdminReply, CallId, ErrorKind, Output, Report, Role};

/// An error that comes again is reported again only after this long.
const REPEAT_FAULTS_AFTER: Duration = Duration::from_secs(10);
const MAX_RECENT_FAULTS: usize = 32;

/// For how long a room that stops lets its scripts wait for the server.
const LINGER: Duration = Duration::from_secs(5);

const LINES_PER_SECOND: f64 = 200.0;
const SAVED_LINES: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub struct Scripting {
    pub package: Option<Arc<Package>>,
    /// What clients are shown.
    fault: Option<Box<ScriptFault>>,
    pub recent_faults: VecDeque<(Duration, ScriptFault)>,
    printing: Allowance,
    unprinted: u64,
    /// The players who have left, and when their values are durable.
    releases: Vec<(Barrier, PlayerId)>,
    /// While the blocks that `create` has written wait for their chunks, the mark of those writes.
    creating: Option<u64>,
    /// While a room that stops has calls that may be waiting, when it was stopped.
    pub lingering: Option<Duration>,
}

impl Scripting {
    pub fn new(package: Option<Arc<Package>>) -> Self {
        let (recent_faults, printing) = (VecDeque::new(), Allowance::new(LINES_PER_SECOND, SAVED_LINES));
        Self {
            package,
            fault: None,
            recent_faults,
            printing,
            unprinted: 0,
            releases: Vec::new(),
            creating: None,
            lingering: None,
        }
    }

    pub fn is_settled(&self) -> bool {
        self.releases.is_empty()
    }
}

impl World {
    pub fn scripts(&mut self) -> Option<(&mut Scripts, &mut Stage)> {
        self.room.game()
    }

    pub fn reply(&mut self, errand: u64, reply: Reply) {
        self.scripts().into_iter().for_each(|(scripts, _)| scripts.reply(errand, reply.clone()));
    }

    /// Takes all that the scripts have left in this tick, before its commit is closed.
    pub fn serve_scripts(&mut self, now: Duration, out: &mut Output) {
        let stopped = self.scripting.lingering.take();
        let Some((scripts, stage)) = self.room.game::<Scripts>() else { return };
        match stopped.filter(|_| scripts.linger(stage)) {
            Some(stopped) if now >= stopped + LINGER => scripts.give_up(),
            still => self.scripting.lingering = still,
        }
        let (errands, mut events) = (scripts.take_errands(), scripts.take_events());
        let (is_created, (faults, printed)) = (scripts.is_created(), scripts.take_output());
        self.save_values();
        for (number, errand) in errands {
            self.run_errand(number, errand, out)
                .unwrap_or_else(|error| self.reply(number, Err(error.into())));
        }
        if !events.is_empty() {
            events.iter_mut().for_each(|event| (event.time, event.room) = (self.clock, self.name.clone()));
            out.notes.push(Note::Events(events));
        }
        self.note_creation(is_created);
        printed.into_iter().for_each(|line| self.print(line, now, out));
        faults.into_iter().for_each(|fault| self.report_fault(fault, now, out));
    }

    /// Puts the changes to players' values in the next commit.
    pub fn save_values(&mut self) {
        let changes = self.scripts().map(|(scripts, _)| scripts.take_changes()).unwrap_or_default();
        if !changes.is_empty() {
            self.ledger.next().values.extend(changes);
        }
    }

    /// Does something with the values of a player who is here, for the operator.
    pub fn use_values(&mut self, call: CallId, id: PlayerId, op: &StorageOp, out: &mut Output) {
        if let Some(trouble) = self.charter.trouble.as_ref().filter(|_| self.charter.is_frozen && op.writes())
        {
            return out.fail(call, AdminError::new(ErrorKind::Unavailable, trouble));
        }
        let bounds = self.charter.limits.storage.of_player();
        match self.scripts().and_then(|(scripts, _)| scripts.values(id)).map(|values| op.run(values, bounds))
        {
            Some(Ok(answer)) if op.writes() => self.answer_when_durable(call, AdminReply::Json(answer)),
            Some(answer) => self.answer_read(call, answer.map(AdminReply::Json).map_err(Into::into), out),
            None => out.fail(
                call,
                AdminError::new(ErrorKind::Unavailable, "that player is just leaving; try again"),
            ),
        }
    }

    /// Saves the values of a player who leaves.
    pub fn put_values_away(&mut self, id: PlayerId) {
        let Some(mut values) = self.scripts().and_then(|(scripts, _)| scripts.dismiss(id)) else { return };
        values.take_changes().into_iter().for_each(|changes| self.ledger.next().values.push((id, changes)));
        self.scripting.releases.push((self.ledger.barrier(), id));
    }

    pub fn release_values(&mut self, out: &mut Output) {
        let is_over = |barrier| self.charter.is_frozen || self.ledger.has_passed(barrier);
        let durable = self.scripting.releases.extract_if(.., |(barrier, _)| is_over(*barrier));
        out.notes.extend(durable.map(|(_, id)| Note::Released(id)));
    }

    /// Tells a player who has been welcomed which game this is, and what is wrong with it if they may know.
    pub fn introduce_game(&mut self, id: PlayerId) {
        let (Some(viewer), Some(package)) = (self.viewer(id), &self.scripting.package) else { return };
        self.room.notify_surely(viewer, &game_info(package));
        if self.scripting.fault.is_some()
            && (self.charter.shows_faults || self.players[&id].role == Role::Admin)
        {
            self.room.notify_surely(viewer, &ServerMessage::Fault(self.scripting.fault.clone()));
        }
    }

    pub fn show_fault(&mut self, fault: Option<Box<ScriptFault>>) {
        if self.scripting.fault != fault {
            self.scripting.fault.clone_from(&fault);
            self.room.notify_all(&ServerMessage::Fault(fault), !self.charter.shows_faults);
        }
    }

    fn run_errand(&mut self, number: u64, errand: Errand, out: &mut Output) -> Result<(), AdminError> {
        let plan = match errand {
            Errand::Edit(ops) => Plan::ops(self, ops, None)?,
            Errand::Undo(edit) => Plan::Job(Order::Undo(Some(edit))),
            Errand::Storage(op) => {
                out.notes.push(Note::Storage(number, op));
                return Ok(());
            }
            Errand::PlayerStorage(..) | Errand::Test(_) => {
                unreachable!("only a test's sandbox can ask for these")
            }
            Errand::Rooms(op) => {
                let op =
                    serde_json::from_value(op).map_err(|error| AdminError::new(ErrorKind::Invalid, error))?;
                out.notes.push(Note::Rooms(Caller::Script(self.id, number), op));
                return Ok(());
            }
        };
        self.name_the_game();
        let asker = Asker { id: RequestId::Script(number), player: None, role: Role::Admin, key: None };
        self.submit(Request::new(asker, false, Ok(plan)), Waiter::Script(number), out);
        Ok(())
    }

    /// All that `create` has made goes in one commit with the mark that it has run. Only a job can't wait for that.
    fn note_creation(&mut self, is_created: bool) {
        if is_created && !std::mem::replace(&mut self.meta.is_created, true) {
            self.ledger.next();
            self.ledger.holds += 1;
            self.scripting.creating = Some(self.room.last_write());
        }
        let is_over = |mark: &mut u64| *mark <= self.room.write_marks().1 || !self.jobs.is_empty();
        self.ledger.holds -= u32::from(self.scripting.creating.take_if(is_over).is_some());
    }

    fn print(&mut self, line: String, now: Duration, out: &mut Output) {
        let Scripting { printing, unprinted, .. } = &mut self.scripting;
        if !printing.take(1.0, now) {
            return *unprinted += 1;
        }
        let line = match std::mem::take(unprinted) {
            0 => line,
            count => format!("{line} (after {count} lines that were over {LINES_PER_SECOND} a second)"),
        };
        out.reports.push((self.name.clone(), Report::Printed(line)));
    }

    pub fn report_fault(&mut self, fault: ScriptFault, now: Duration, out: &mut Output) {
        let recent = &mut self.scripting.recent_faults;
        while recent.pop_front_if(|(time, _)| *time + REPEAT_FAULTS_AFTER <= now).is_some() {}
        if recent.len() < MAX_RECENT_FAULTS && recent.iter().all(|(_, known)| *known != fault) {
            recent.push_back((now, fault.clone()));
            self.show_fault(Some(Box::new(fault.clone())));
            out.reports.push((self.name.clone(), Report::Fault(fault)));
        }
    }
}

pub fn game_info(package: &Package) -> ServerMessage {
    ServerMessage::Game(GameInfo::new(&package.game.manifest.name, &package.game.index.1))
}
