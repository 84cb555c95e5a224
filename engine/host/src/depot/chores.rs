//! Work on what belongs to no world: a game's values, its players' values, its events and the roster.

use std::sync::Arc;

use parking_lot::Mutex;
use worldd_chunk_store::{Drawer, MetaStore, Overlay};
use worldd_data::{Bounds, Event, Exporter, Report, StorageOp};
use worldd_script::Package;
use worldd_voxel::PlayerId;

use super::Depot;
use crate::host::Caller;
use crate::io::Done;
use crate::roster::{Errand, Roster, regions_of};
use crate::{AdminError, AdminReply, AnalyticsQuery, CallId, ErrorKind, Policy};

/// An export is held in memory.
const MAX_EXPORT_BYTES: usize = 250 << 20;

#[derive(Debug)]
pub enum Chore {
    Game(Caller, StorageOp, Bounds, Option<Arc<Trial>>),
    Player(CallId, PlayerId, StorageOp, Bounds),
    /// For the persistent world of this name, or for a room that does not last.
    Take(PlayerId, Option<String>),
    /// For a room that will store no change to them.
    Copy(PlayerId),
    /// With the time of day.
    Roster(Vec<Errand>, Arc<Policy>, u64),
    Erase(Caller, PlayerId),
    Probe,
    Regions(String),
    /// Stores whether a world is locked, and then gives the caller this answer.
    Lock(String, bool, Caller, serde_json::Value),
    /// With the time before which events go.
    Events(Vec<Event>, Option<u64>),
    Report(CallId, AnalyticsQuery),
}

/// A game that is being tried. It reads the live game's values, and its writes go nowhere else.
#[derive(Debug)]
pub struct Trial {
    pub package: Arc<Package>,
    pub writes: Mutex<Overlay>,
}

impl Depot {
    pub(super) fn do_chore(&self, chore: Chore) -> Done {
        match chore {
            Chore::Game(caller, op, bounds, trial) => {
                let answer = match trial {
                    Some(trial) => self.meta.game_with(&mut trial.writes.lock(), &op, bounds),
                    None => self
                        .meta
                        .atomically(|meta| meta.game(&op, bounds))
                        .unwrap_or_else(|it| Err(it.into())),
                };
                Done::Stored(caller, None, answer.map_err(Into::into))
            }
            Chore::Player(call, id, op, bounds) => {
                let answer =
                    self.meta.atomically(|meta| meta.player(id, &op, bounds).map_err(AdminError::from));
                Done::Stored(Caller::Call(call), Some(id), answer.map_err(Into::into).flatten())
            }
            Chore::Take(id, world) => {
                Done::Taken(id, self.meta.atomically(|meta| meta.take_player(id, world.as_deref())).flatten())
            }
            Chore::Copy(id) => Done::Taken(id, self.meta.copy_player(id)),
            Chore::Roster(errands, policy, clock) => {
                let run = |meta: &MetaStore, errands| {
                    Roster { filing: meta.filing(), database: &*self.database, policy: &policy, clock }
                        .run(errands)
                };
                let settled = self.meta.atomically(|meta| run(meta, errands.clone()));
                Done::Settled(
                    settled.unwrap_or_else(|error| errands.into_iter().map(|it| it.fail(&error)).collect()),
                )
            }
            Chore::Lock(world, is_locked, caller, answer) => {
                Done::Stored(caller, None, self.store_lock(&world, is_locked).map(|()| answer))
            }
            Chore::Regions(world) => {
                let regions = regions_of(&self.meta.filing(), &world);
                Done::Regions(world, regions)
            }
            Chore::Erase(caller, id) => Done::Erased(caller, id, self.meta.erase_player(id)),
            Chore::Probe => Done::Probed(self.meta.probe()),
            Chore::Events(events, keep_from) => {
                let stored = self.meta.atomically(|meta| meta.add_events(&events, keep_from)).flatten();
                stored.unwrap_or_else(|error| {
                    tracing::error!("{} analytics events are lost: {error}", events.len())
                });
                Done::Flushed
            }
            Chore::Report(call, query) => Done::Answered(call, self.report(query)),
        }
    }

    /// In a cluster a lock is stored, so that it outlasts a change of hosts.
    pub(super) fn store_lock(&self, world: &str, is_locked: bool) -> Result<(), AdminError> {
        let mut filing = self.meta.filing();
        match is_locked {
            true => filing.put(Drawer::Settings, &lock_of(world), &true),
            false => filing.remove(Drawer::Settings, &lock_of(world)),
        }
        Ok(filing.store()?)
    }

    fn report(
        &self,
        AnalyticsQuery { times, name, by, export }: AnalyticsQuery,
    ) -> Result<AdminReply, AdminError> {
        let (mut report, mut exporter) = (Report::new(by), export.map(Exporter::new));
        let is_too_large = |exporter: &Option<Exporter>| {
            exporter.as_ref().is_some_and(|it| it.bytes.len() > MAX_EXPORT_BYTES)
        };
        self.meta.events(times, &mut |event| {
            if name.as_ref().is_none_or(|name| *name == event.name) && !is_too_large(&exporter) {
                match &mut exporter {
                    Some(exporter) => exporter.add(&event),
                    None => report.add(event),
                }
            }
            self.proceed()
        })?;
        if is_too_large(&exporter) {
            return Err(AdminError::new(
                ErrorKind::TooLarge,
                "an export may have 250 MiB; narrow it with since, until or name",
            ));
        }
        Ok(exporter
            .map_or_else(|| AdminReply::Json(report.finish()), |exporter| AdminReply::Bytes(exporter.bytes)))
    }
}

/// The name of the setting that says that a world is locked.
pub fn lock_of(world: &str) -> String {
    format!("locked {world}")
}
