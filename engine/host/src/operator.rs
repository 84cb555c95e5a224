//! What the operator asks of one world.

use std::time::Duration;

use worldd_chunk_store::{Author, WorldSettings};
use worldd_protocol::Refusal;
use worldd_voxel::{BlockBox, BlockPos, PlayerId};

use crate::access::Action;
use crate::error::check_chunks;
use crate::io::{BULK, Read, Task, URGENT, WorldTask};
use crate::jobs::Order;
use crate::requests::{Asker, Plan, Request, RequestId, Waiter};
use crate::world::World;
use crate::{
    Actor, AdminError, AdminReply, AdminRequest, CallId, Change, ErrorKind, Output, Role, SettingsChange,
    WorldInfo,
};

/// The most chunks in one `Pregen` or `Hashes` request, whose results are held in memory.
const MAX_BATCH_CHUNKS: u64 = 16_384;

/// The most changes to a cell in one answer.
const MAX_HISTORY_ENTRIES: u32 = 10_000;

impl World {
    pub fn administer(
        &mut self,
        call: CallId,
        request: AdminRequest,
        now: Duration,
        out: &mut Output,
    ) -> Result<(), AdminError> {
        let policy = self.charter.policy.clone();
        let allow = |place: Option<BlockBox>| policy.authorize(Role::Admin, Action::Administer, place);
        let mut read = |place: Option<BlockBox>, read| {
            allow(place).map(|()| _ = out.ask(URGENT, Task::Read(self.id, call, read)))
        };
        self.check_store_for(&request)?;
        match request {
            AdminRequest::Create(new) => {
                new.check(&self.name, &self.meta)?;
                out.replies.push((call, Ok(self.info())));
            }
            AdminRequest::Info => out.replies.push((call, Ok(self.info()))),
            AdminRequest::SetSpawn(spawn) => {
                allow(Some(spawn.into()))?;
                check_spawn(spawn, self.meta.settings)?;
                self.meta.spawn = spawn;
                self.share_places();
                self.answer_when_durable(call, self.info());
            }
            AdminRequest::Configure(change) => {
                self.configure(change)?;
                self.answer_when_durable(call, self.info());
            }
            AdminRequest::Get(at, lit) => {
                allow(Some(at.into()))?;
                self.start_read(call, at, lit, out);
            }
            AdminRequest::Edit { key, change } => {
                self.edit_for(call, Actor::operator(), key, change, now, out)?
            }
            AdminRequest::EditAs(actor, key, change) => self.edit_for(call, actor, key, change, now, out)?,
            AdminRequest::Clipboard(player) => read(None, Read::Clipboard(author(player)))?,
            AdminRequest::SetClipboard(player, file) => {
                // As a job, it keeps its place among the copies and the pastes.
                let asker = Asker { id: RequestId::Call(call), player: None, role: Role::Admin, key: None };
                let plan = Plan::Job(Order::Load(author(player), file));
                self.submit(Request::new(asker, false, Ok(plan)), Waiter::Call(call), out);
            }
            AdminRequest::Stage(program) => self.run_on_stage(call, program),
            AdminRequest::Jobs => out.replies.push((call, Ok(AdminReply::Jobs(self.jobs.list())))),
            AdminRequest::Cancel(job) => {
                self.cancel_job(job, out)?;
                out.replies.push((call, Ok(AdminReply::Jobs(self.jobs.list()))));
            }
            AdminRequest::Pregen(area) => {
                allow(Some(area))?;
                check_chunks("the box", area.chunk_count(), MAX_BATCH_CHUNKS)?;
                let optics = self.meta.settings.light.then(|| self.room.catalog().clone());
                out.ask_in(self.id, BULK, WorldTask::Pregen(call, area, optics));
            }
            AdminRequest::Census(area) => read(area, Read::Census(area))?,
            AdminRequest::Hashes(chunks) => {
                check_chunks("the list", chunks.len() as u64, MAX_BATCH_CHUNKS)?;
                chunks.iter().try_for_each(|pos| allow(Some(pos.origin().into())))?;
                read(None, Read::Hashes(chunks))?;
            }
            AdminRequest::History(at, limit @ 1..=MAX_HISTORY_ENTRIES) => {
                read(Some(at.into()), Read::History(at, limit))?
            }
            AdminRequest::History(_, limit) => {
                return Err(AdminError::new(
                    ErrorKind::Invalid,
                    format!("the limit is {limit}; use 1 to {MAX_HISTORY_ENTRIES}"),
                ));
            }
            AdminRequest::Export(area, format) => {
                allow(Some(area))?;
                self.export_box(call, area, format);
            }
            AdminRequest::Map(area, scale) => read(Some(area), Read::Map(area, scale))?,
            AdminRequest::Table => read(None, Read::Table)?,
            AdminRequest::Snapshot => self.ask_for_snapshot(call),
            AdminRequest::Stats { compact } => read(None, Read::Stats { compact })?,
            AdminRequest::Verify => read(None, Read::Verify)?,
        }
        Ok(())
    }

    fn info(&self) -> AdminReply {
        AdminReply::Info(WorldInfo::new(&self.name, &self.meta))
    }

    fn edit_for(
        &mut self,
        call: CallId,
        Actor { id: player, name, role }: Actor,
        key: Option<String>,
        change: Change,
        now: Duration,
        out: &mut Output,
    ) -> Result<(), AdminError> {
        // A player's keys must not meet the ids of their requests on the wire, which have 8 bytes.
        let named = |key: &String| match player {
            Some(_) => RequestId::named(player, format!("over HTTP {key}").as_bytes()),
            None => RequestId::named(None, key.as_bytes()),
        };
        let id = key.as_ref().map_or(RequestId::Call(call), named);
        if let Some(waiters) = self.requests.waiters.get_mut(&id) {
            waiters.push(Waiter::Call(call));
            return Ok(());
        }
        let plan = match player {
            Some(id) if role != Role::Admin || self.viewer(id).is_some() => self
                .charge_call(id, now)
                .and_then(|()| self.plan(role, change))
                .and_then(|plan| self.allow_bulk(id, role, plan)),
            _ => self.plan(role, change),
        };
        if let Some(id) = player.filter(|_| plan.is_ok() && self.charter.trouble.is_none()) {
            self.ledger.next().names.push((id, name));
        }
        let asker = Asker { id, player: player.map(|id| (id, 0)), role, key };
        let request = Request::new(asker.clone(), asker.key.is_some(), plan);
        self.requests.check_room(&request)?;
        self.submit(request, Waiter::Call(call), out);
        Ok(())
    }

    fn plan(&self, role: Role, change: Change) -> Result<Plan, Refusal> {
        let rules = role.rules(self.charter.room.rules);
        let action = match change {
            Change::Ops(_) | Change::Copy(_) => Action::BulkEdit(rules),
            Change::Undo(None) | Change::Redo => Action::Undo(rules),
            Change::Undo(Some(_)) | Change::Rollback(_) | Change::Run { .. } => Action::Administer,
        };
        let allow = |place| self.charter.policy.authorize(role, action, place);
        allow(None)?;
        Ok(Plan::Job(match change {
            Change::Ops(ops) => return Plan::ops(self, ops, None),
            Change::Run { area, blocks, bulk, program } => {
                allow(Some(area))?;
                return Plan::run(self, area, &blocks, bulk, program);
            }
            Change::Copy(area) => allow(Some(area)).map(|()| Order::Copy(area))?,
            Change::Undo(edit) => Order::Undo(edit),
            Change::Redo => Order::Redo,
            Change::Rollback(rollback) => {
                allow(rollback.area()?)?;
                let since = rollback.start(self.clock)?;
                Order::Rollback(rollback, since)
            }
        }))
    }

    fn configure(&mut self, change: SettingsChange) -> Result<(), AdminError> {
        change.check()?;
        let (old, new) = (self.meta.settings, change.applied_to(self.meta.settings));
        check_spawn(self.meta.spawn, new)?;
        if (old.light, old.ambient) != (new.light, new.ambient) {
            // Clients hear of both in their welcome.
            if self.players.values().any(|player| player.viewer().is_some())
                || !self.reads.is_empty()
                || !self.light_pins.is_empty()
            {
                let message = "light and ambient can only be changed while nobody is in the world";
                return Err(AdminError::new(ErrorKind::Conflict, message));
            }
            self.room.set_light(new.light.then_some(new.ambient));
        }
        self.meta.settings = new;
        self.share_places();
        self.void_history_if_off();
        self.sweeper.hurry();
        Ok(())
    }
}

fn author(player: Option<PlayerId>) -> Author {
    player.map_or(Author::Operator, Author::Player)
}

/// Those who fall out return to the spawn, so it must be a place where they can stay.
fn check_spawn(
    spawn: BlockPos,
    WorldSettings { border, lowest, .. }: WorldSettings,
) -> Result<(), AdminError> {
    if spawn.y >= lowest && spawn.x.unsigned_abs().max(spawn.z.unsigned_abs()) <= border {
        return Ok(());
    }
    let message = format!("the spawn {spawn} must lie within the border of {border}, and not below {lowest}");
    Err(AdminError::new(ErrorKind::Conflict, message))
}
