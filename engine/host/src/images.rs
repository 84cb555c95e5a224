//! A room that goes on from an image of itself: with new code, after a snapshot, or out of one.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use worldd_blocks::Catalog;
use worldd_chunk_store::{StoreError, WorldStore};
use worldd_protocol::ScriptFault;
use worldd_script::{Package, Prepared, ScriptImage};
use worldd_sim::StageImage;
use worldd_voxel::ChunkPos;

use crate::inbox::Note;
use crate::io::{Task, URGENT, WorldTask};
use crate::ledger::Barrier;
use crate::residency::Slab;
use crate::scripting::game_info;
use crate::source::{Maker, Refit};
use crate::world::World;
use crate::{AdminError, CallId, ErrorKind, Output, Report};

/// How often the game's hooks may answer their own writes with more before a snapshot is tried in the next tick.
const SETTLING_ROUNDS: usize = 4;

/// For how many ticks a snapshot waits for one in which no write is left over and no large edit is under way.
const PATIENCE_TICKS: u32 = 3600;

/// All of a room that its store does not hold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Image {
    pub kind: Option<String>,
    pub options: Map<String, Value>,
    pub is_persistent: bool,
    stage: StageImage,
    scripts: ScriptImage,
    /// The lowest chunk of each slab that had loaded.
    slabs: Vec<ChunkPos>,
}

/// A world's store as of a snapshot.
pub struct Frozen(pub WorldStore);

#[derive(Debug, Default)]
pub struct Images {
    pub reloads: Vec<Arc<Package>>,
    /// The calls for snapshots, of which the first is at work, and for how many ticks it has waited.
    calls: Vec<CallId>,
    waited: u32,
    taken: Option<Taken>,
    restoring: Option<Box<Image>>,
    /// Whether the room is to stop once that is over.
    pub is_stop_put_off: bool,
    /// New blocks for the workers, once the store has their keys.
    refit: Option<(Barrier, Refit)>,
}

#[derive(Debug)]
struct Taken {
    image: Box<Image>,
    /// When the store is as the image. No commit may follow until it has been forked.
    durable: Barrier,
    is_asked: bool,
}

impl Image {
    /// Whether all that it had loaded lies in the world or near it: an edit at the edge loads what is beyond.
    pub fn is_near_world(&self) -> bool {
        self.slabs.iter().flat_map(|pos| [pos.x, pos.y, pos.z]).all(|it| it.unsigned_abs() < 1 << 24)
    }
}

impl Images {
    pub fn is_settled(&self) -> bool {
        self.calls.is_empty()
    }
}

impl World {
    pub fn ask_for_snapshot(&mut self, call: CallId) {
        self.images.calls.push(call);
    }

    /// It follows the game's part of a tick.
    pub fn work_on_images(&mut self, out: &mut Output) {
        for package in std::mem::take(&mut self.images.reloads) {
            let reloaded = self.reload(package, out);
            self.scripting.recent_faults.clear();
            self.show_fault(reloaded.clone().err().map(Box::new));
            out.reports.extend(reloaded.clone().err().map(|fault| (self.name.clone(), Report::Fault(fault))));
            out.notes.push(Note::Reloaded(reloaded));
        }
        if let Some((_, refit)) = self.images.refit.take_if(|(durable, _)| self.ledger.has_passed(*durable)) {
            out.ask_in(self.id, URGENT, WorldTask::Refit(refit));
        }
        match &mut self.images.taken {
            Some(taken) => {
                if self.ledger.has_passed(taken.durable) && !std::mem::replace(&mut taken.is_asked, true) {
                    out.ask_in(self.id, URGENT, WorldTask::Freeze);
                }
            }
            None if self.images.calls.is_empty() => {}
            None => self.begin_snapshot(out).unwrap_or_else(|error| self.end_snapshot(Err(error), out)),
        }
    }

    pub fn has_images_to_make(&self) -> bool {
        !self.images.calls.is_empty() || self.images.refit.is_some() || self.images.is_stop_put_off
    }

    pub fn frozen(&mut self, store: Result<Frozen, StoreError>, out: &mut Output) {
        self.ledger.holds -= 1;
        let image = self.images.taken.take().expect("only a snapshot freezes the store").image;
        self.end_snapshot(store.map(|store| (store, image)).map_err(Into::into), out);
    }

    /// The room stops, so there is no tick to take an image after.
    pub fn give_up_images(&mut self, out: &mut Output) {
        let begun = usize::from(self.images.taken.is_some());
        self.images.calls.drain(begun..).for_each(|call| out.fail(call, AdminError::stopping()));
        let unloaded = self.images.reloads.drain(..).map(|_| Note::Reloaded(Ok(())));
        out.notes.extend(unloaded);
    }

    /// Nothing moves, and the game does not start, until all that the image's room had loaded is here.
    pub fn begin_restoring(&mut self, image: Box<Image>, out: &mut Output) {
        image.slabs.iter().for_each(|pos| self.residency.pin(Slab::of(*pos), URGENT, out));
        self.images.restoring = Some(image);
    }

    pub fn is_restoring(&self) -> bool {
        self.images.restoring.is_some()
    }

    /// Returns whether that is over.
    pub fn restore(&mut self, out: &mut Output) -> bool {
        let has_loaded =
            |image: &mut Box<Image>| image.slabs.iter().all(|pos| self.residency.is_loaded(Slab::of(*pos)));
        let Some(image) = self.images.restoring.take_if(has_loaded) else { return false };
        let restored = self.resume(&image, out);
        self.dismiss_absent_players();
        image.slabs.iter().for_each(|pos| self.residency.unpin(Slab::of(*pos), out));
        out.notes.push(Note::Restored(restored.map_err(|fault| fault.to_string())));
        true
    }

    /// Each gets `leave`. They have lived on since the image, so their values are blank and its events don't count.
    fn dismiss_absent_players(&mut self) {
        let stage = self.room.stage();
        let absent: Vec<_> = stage.players().filter_map(|node| stage.owner(node)).collect();
        if let Some((scripts, _)) = self.scripts() {
            absent.iter().for_each(|id| scripts.admit(*id, Default::default(), false, Value::Null));
        }
        self.room.dismiss_absent_players();
        if let Some((scripts, _)) = self.scripts().filter(|_| !absent.is_empty()) {
            absent.into_iter().for_each(|id| _ = scripts.dismiss(id));
            scripts.take_events();
        }
    }

    fn begin_snapshot(&mut self, out: &mut Output) -> Result<(), AdminError> {
        self.images.waited += 1;
        let is_quiet = self.ledger.is_free() && self.jobs.is_empty();
        let Some(stage) = is_quiet.then(|| self.settled_image(out)).flatten() else {
            let cause = "the room has been busy with large edits, or with writes to chunks that are loading; try again";
            return if self.images.waited < PATIENCE_TICKS {
                Ok(())
            } else {
                Err(AdminError::new(ErrorKind::Unavailable, cause))
            };
        };
        self.save_all_nodes();
        let image = Box::new(Image {
            kind: self.charter.kind.clone(),
            options: self.charter.options.clone(),
            is_persistent: self.charter.is_persistent,
            scripts: self.scripts().map(|(scripts, _)| scripts.image()).unwrap_or_default(),
            slabs: self.slabs_in_use().into_iter().map(Slab::lowest).collect(),
            stage,
        });
        // The commit is closed here, since what the `reload` hook makes is no part of the snapshot.
        self.save_values();
        self.ledger.next();
        self.close_commit(out);
        self.ledger.holds += 1;
        let durable = self.ledger.barrier();
        if let Err(fault) = self.resume(&image, out) {
            out.reports.push((self.name.clone(), Report::Fault(fault)));
        }
        self.images.taken = Some(Taken { image, durable, is_asked: false });
        Ok(())
    }

    fn end_snapshot(&mut self, made: Result<(Frozen, Box<Image>), AdminError>, out: &mut Output) {
        let call = self.images.calls.remove(0);
        self.images.waited = 0;
        match made {
            Ok((store, image)) => _ = out.ask(URGENT, Task::Dump(call, store, image)),
            Err(error) => out.fail(call, error),
        }
    }

    /// An image that leaves none of the game's writes unmade, if there can be one now.
    fn settled_image(&mut self, out: &mut Output) -> Option<StageImage> {
        (0..SETTLING_ROUNDS).find_map(|_| {
            self.apply_game_writes(out);
            let (image, (last, made)) = (self.room.image(), self.room.write_marks());
            (last == made).then_some(image)
        })
    }

    /// Goes on from an image, with the same game.
    fn resume(&mut self, image: &Image, out: &mut Output) -> Result<(), ScriptFault> {
        let package = self.scripting.package.clone();
        let prepared =
            package.map(|package| self.prepare(package, Some(image.scripts.clone()))).transpose()?;
        let (traits, catalog) = (self.room.scene().registry().clone(), self.room.catalog().clone());
        self.rebuild(&image.stage, traits, catalog, out)?;
        self.adopt(prepared.flatten());
        Ok(())
    }

    /// If it fails, the old game goes on.
    fn reload(&mut self, package: Arc<Package>, out: &mut Output) -> Result<(), ScriptFault> {
        if self.is_stopping {
            return Ok(());
        } else if self.scripts().is_none() && self.charter.may_run_scripts && package.has_scripts() {
            return Err(fault(
                "this room was opened with no scripts; stop it with `worldd rooms stop`, and it opens with them",
            ));
        }
        let generator = Maker::of_script(&package, &self.meta, self.charter.limits).transpose()?;
        let is_new = self.scripting.package.as_ref().is_none_or(|old| old.differs_for_clients(&package));
        let mut catalog = self.room.catalog().clone();
        // The image comes first, since the hooks that it calls may change the declared state.
        let image = is_new.then(|| self.room.image());
        if is_new {
            catalog = Arc::new(
                Catalog::new(package.blocks.clone(), self.room.catalog().table().clone()).map_err(fault)?,
            );
        }
        let prepared = self.prepare(package.clone(), None)?;
        let states = generator.as_ref().map(|maker| maker.intern_blocks(Arc::make_mut(&mut catalog)));
        let generator = generator.zip(states.transpose().map_err(fault)?);

        let old = self.scripting.package.replace(package.clone());
        if let Some(image) = image {
            self.rebuild(&image, package.traits.clone(), catalog, out)
                .inspect_err(|_| self.scripting.package = old)?;
        } else {
            let new_keys = &catalog.table().keys()[self.room.catalog().table().keys().len()..];
            new_keys.iter().for_each(|key| _ = self.room.intern(key));
            self.room.notify_all(&game_info(&package), false);
        }
        if self.room.catalog().table().keys().len() > self.meta.block_states as usize {
            self.ledger.next();
        }
        self.images.refit =
            Some((self.ledger.barrier(), Refit { registry: package.blocks.clone(), generator }));
        self.adopt(prepared);
        Ok(())
    }

    fn prepare(
        &mut self,
        package: Arc<Package>,
        image: Option<ScriptImage>,
    ) -> Result<Option<Prepared>, ScriptFault> {
        self.scripts().map(|(scripts, _)| scripts.prepare(package, image)).transpose()
    }

    fn adopt(&mut self, prepared: Option<Prepared>) {
        self.scripts()
            .zip(prepared)
            .into_iter()
            .for_each(|((scripts, stage), prepared)| scripts.adopt(stage, prepared));
    }

    fn rebuild(
        &mut self,
        image: &StageImage,
        traits: Arc<worldd_scene::Registry>,
        catalog: Arc<Catalog>,
        out: &mut Output,
    ) -> Result<(), ScriptFault> {
        let keeps_light = catalog.optics().starts_with(self.room.catalog().optics());
        self.save_changed();
        self.rebuilds += 1;
        self.room.rebuild(image, traits, catalog, &mut out.sends).map_err(fault)?;
        self.follow_new_scene();
        if !keeps_light {
            self.forget_light(out);
        }
        let mut present: Vec<_> = self.players.keys().copied().collect();
        present.sort_unstable();
        present.into_iter().for_each(|id| self.introduce_game(id));
        Ok(())
    }
}

impl fmt::Debug for Frozen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Frozen")
    }
}

fn fault(cause: impl ToString) -> ScriptFault {
    ScriptFault::new("", 0, cause.to_string())
}
