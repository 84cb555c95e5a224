//! What a new world or a kind of room starts as. A kind's is built once, and each of its rooms is a fork of that.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use worldd_blocks::Catalog;
use worldd_chunk_store::{Commit, WorldMeta, WorldSettings, WorldStore};
use worldd_edit::Op;
use worldd_game::Terrain;
use worldd_voxel::{BlockPos, BlockTable};
use xxhash_rust::xxh3::xxh3_128;

use super::Depot;
use super::opening::Rules;
use crate::inbox::{Beat, Word, WorldInput};
use crate::io::Done;
use crate::source::Keeping;
use crate::world::{Charter, World};
use crate::{
    AdminError, AdminRequest, CallId, Change, ErrorKind, HostStats, Input, Outcome, Output, WorldId,
};

/// A template, after all that it was made from. Its lock is held while it is being built.
type Template = Mutex<Option<(String, WorldStore)>>;

/// Each kind's.
#[derive(Default)]
pub struct Templates(Mutex<HashMap<String, Arc<Template>>>);

impl Templates {
    /// They do not outlast a reopening of the store.
    pub fn clear(&self) {
        self.0.lock().clear();
    }
}

impl Depot {
    pub(super) fn fork_kind(
        &self,
        id: WorldId,
        kind: &str,
        rules: Rules<'_>,
    ) -> Result<WorldStore, AdminError> {
        let package = rules.0.expect("only a game has kinds");
        let place = package.place(Some(kind));
        if let Some(world) = &place.fork_of {
            let missing = || {
                format!(
                    "rooms of the kind {kind} are forks of the world {world:?}; make that, as with `worldd import --world {world}`"
                )
            };
            let store = self.stored(world).map_err(|error| match error.kind {
                ErrorKind::NotFound => AdminError::new(ErrorKind::NotFound, missing()),
                _ => error,
            })?;
            let store = store.fork(None)?;
            let meta = store.read().meta()?;
            if meta.is_created {
                store.commit(&Commit::new(WorldMeta { is_created: false, ..meta }))?;
            }
            return Ok(store);
        }
        let (terrain, game) = (&place.terrain, &package.game);
        let is_scripted = terrain.generator.as_ref().is_some_and(|name| game.files.contains_key(name));
        let scene = terrain.template.as_ref().map(|path| xxh3_128(&game.files[path]));
        let recipe =
            format!("{terrain:?} {scene:?} {}", if is_scripted { &game.hash } else { &game.blocks_hash });

        let template = self.templates.0.lock().entry(kind.into()).or_default().clone();
        let mut template = template.lock();
        let store = match template.take().filter(|(known, _)| *known == recipe) {
            Some((_, store)) => store,
            None => self.build(id, terrain, rules)?,
        };
        Ok(template.insert((recipe, store)).1.fork(None)?)
    }

    pub(super) fn new_meta(&self, terrain: &Terrain, rules: Rules<'_>) -> Result<WorldMeta, AdminError> {
        let scene =
            terrain.template.as_ref().zip(rules.0).map(|(path, package)| package.game.scenes[path].bounds);
        let generator =
            terrain.generator.as_deref().unwrap_or(if scene.is_some() { "void" } else { "terrain" });
        let generator = generator.trim().to_ascii_lowercase();
        let generator_version =
            if generator.ends_with(".luau") { 1 } else { self.generators.latest_version(&generator)? };
        let seed = terrain.seed.unwrap_or(0);
        let mut meta =
            WorldMeta { generator, generator_version, seed, history_from: 1, ..WorldMeta::default() };

        // A generator whose keys are wrong must not leave a world behind.
        let (maker, registry) =
            (self.maker(&meta, rules)?, rules.0.map_or(&self.registry, |package| &package.blocks));
        maker.intern_blocks(&mut Catalog::new(registry.clone(), BlockTable::default())?)?;
        let on_top = scene.map(|it| {
            BlockPos::new(it.min().x.midpoint(it.max().x), it.max().y + 1, it.min().z.midpoint(it.max().z))
        });
        meta.spawn = terrain.spawn.or(on_top).unwrap_or_else(|| maker.generator().spawn());
        meta.settings.lowest = terrain.lowest.unwrap_or(meta.settings.lowest);
        if !meta.spawn.in_world() || meta.spawn.y < meta.settings.lowest {
            let message =
                format!("the spawn {} is outside the world, or below its lowest height", meta.spawn);
            return Err(AdminError::new(ErrorKind::OutOfBounds, message));
        }
        Ok(meta)
    }

    /// Makes a store with no name. It borrows the id of the room that is being opened.
    pub(super) fn build(
        &self,
        id: WorldId,
        terrain: &Terrain,
        rules: Rules<'_>,
    ) -> Result<WorldStore, AdminError> {
        let (store, mut meta) = (WorldStore::scratch(&*self.database)?, self.new_meta(terrain, rules)?);
        // The scene is no edit that anybody could undo.
        let settings: WorldSettings = meta.settings;
        (meta.block_states, meta.settings.history_days, meta.settings.light) = (1, 0, false);
        store.commit(&Commit::new(meta))?;

        let built = self.adopt(id, store, rules, (Keeping::Nowhere, false)).and_then(|state| {
            let Some((path, package)) = terrain.template.as_ref().zip(rules.0) else { return Ok(()) };
            let paste = Op::paste_volume(package.game.scenes[path].clone());
            let has_air = !path.to_ascii_lowercase().ends_with(".vox");
            let mut charter = Charter::default();
            charter.room.traits = package.traits.clone();
            self.edit_alone(
                World::new(id, charter, state, None, None),
                if has_air { paste } else { paste.skip_air() },
            )
        });
        let source = self.sources.write().remove(&id).expect("it has just been adopted");
        built?;
        let meta = source.store.read().meta()?;
        source.store.commit(&Commit::new(WorldMeta { settings, ..meta }))?;
        Ok(source.store.fork(None)?)
    }

    /// Drives a world on this thread until one edit is stored.
    fn edit_alone(&self, mut world: World, op: Op) -> Result<(), AdminError> {
        let request = AdminRequest::Edit { key: None, change: Change::Ops(vec![op]) };
        let (mut inputs, mut out) = (vec![WorldInput::Admin(CallId(0), request)], Output::of(world.id));
        loop {
            world.step(
                Beat { moves: true, ..Beat::default() },
                inputs.drain(..),
                &mut HostStats::default(),
                &mut out,
            );
            let mut output = out.take();
            if let Some((_, reply)) = output.replies.pop() {
                return reply.map(drop);
            }
            self.proceed()?;
            for (id, commit) in output.commits {
                self.store(id, &commit)?;
                inputs.push(WorldInput::Word(Word::Committed));
            }
            for work in output.work {
                if let Input::Done(Outcome(Done::InWorld(_, stamp, found))) = self.run(work) {
                    inputs.push(WorldInput::Found(stamp, found));
                }
            }
        }
    }
}
