//! Opening, forking, restoring and closing the stores of rooms.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use bytes::Bytes;
use parking_lot::RwLock;
use worldd_blocks::Catalog;
use worldd_chunk_store::{Commit, Drawer, StoreError, WorldMeta, WorldStore};
use worldd_game::Terrain;
use worldd_script::{Package, ScriptLimits};

use super::Depot;
use super::chores::lock_of;
use crate::archive::{Entry, MAX_SNAPSHOT_BYTES, Reader, Sort, Tape, Writer};
use crate::images::Image;
use crate::io::Done;
use crate::roster::regions_of;
use crate::source::{Keeping, Maker, Source};
use crate::{AdminError, ErrorKind, GameSettings, Input, Outcome, Region, WorldId};

/// A game, if there is one, and what its generators may use.
pub type Rules<'a> = (Option<&'a Package>, ScriptLimits);

#[derive(Debug)]
pub struct Opening {
    pub id: WorldId,
    pub name: String,
    pub origin: Origin,
    /// It is `Own` for a persistent world.
    pub keeping: Keeping,
    pub package: Option<Arc<Package>>,
    pub limits: ScriptLimits,
    /// The world whose regions are protected in it.
    pub regions_of: String,
    pub maintenance: Vec<Maintenance>,
}

/// Work on a world's store while no room has it open.
pub struct Maintenance(pub Box<dyn FnOnce() + Send>);

impl std::fmt::Debug for Maintenance {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Maintenance")
    }
}

#[derive(Debug)]
pub enum Origin {
    Stored,
    New(Terrain),
    /// One of the package's.
    Kind(String),
    /// A persistent world.
    Fork(String),
    Snapshot(Bytes),
    /// The last commit of a room that has been given up.
    After(WorldId),
}

#[derive(Debug)]
pub struct Opened {
    /// An error if the world can only be verified.
    pub state: Result<(WorldMeta, Catalog), AdminError>,
    pub image: Option<Box<Image>>,
    pub tape: Option<Tape>,
    pub regions: Arc<[Region]>,
    pub is_locked: bool,
}

impl Depot {
    /// Opens every world, and returns the inputs that hand them to a new host with these settings.
    pub fn open_all(&self, games: &GameSettings) -> Result<Vec<Input>, AdminError> {
        let open = |(index, name): (usize, String)| {
            let (id, package, limits) = (WorldId(index), games.package.clone(), games.limits);
            let opening = Opening {
                id,
                name: name.clone(),
                origin: Origin::Stored,
                keeping: Keeping::Own,
                package,
                limits,
                regions_of: name.clone(),
                maintenance: Vec::new(),
            };
            Ok(Input::Done(Outcome(Done::Opened(id, name, Ok(self.open(opening)?)))))
        };
        self.database.worlds()?.into_iter().enumerate().map(open).collect()
    }

    pub(super) fn open(&self, opening: Opening) -> Result<Box<Opened>, AdminError> {
        let Opening { id, name, origin, mut keeping, package, limits, regions_of: guarded, maintenance } =
            opening;
        let earlier = if let Origin::After(old) = origin { self.sources.write().remove(&old) } else { None };
        let (hold, inherited) =
            (self.database.hold(&name), if let Origin::After(old) = origin { Some(old) } else { None });
        inherited.inspect(|old| _ = self.holds.lock().remove(old));
        let hold = hold?;
        self.holds.lock().insert(id, hold);
        maintenance.into_iter().for_each(|work| work.0());
        let (rules, lasting_name, mut image) =
            ((package.as_deref(), limits), (keeping == Keeping::Own).then_some(&*name), None);
        let store = match origin {
            Origin::After(_) if keeping != Keeping::Own => earlier
                .ok_or_else(|| AdminError::new(ErrorKind::Unavailable, "the room has stopped"))?
                .store
                .fork(None)?,
            Origin::Stored | Origin::After(_) => self.stored(&name)?,
            Origin::New(terrain) if terrain.template.is_none() => {
                WorldStore::create(&*self.database, &name, self.new_meta(&terrain, rules)?)?
            }
            Origin::New(terrain) => self.build(id, &terrain, rules)?.fork(lasting_name)?,
            Origin::Kind(kind) => self.fork_kind(id, &kind, rules)?,
            Origin::Fork(world) => self.stored(&world)?.fork(lasting_name)?,
            Origin::Snapshot(file) => {
                let (store, read) = self.read_snapshot(&file)?;
                if image.insert(read).is_persistent {
                    store.fork(lasting_name)?
                } else {
                    keeping = Keeping::Home;
                    store
                }
            }
        };
        let state = self.adopt(id, store, rules, (keeping, self.recorder.is_some()));
        let regions = regions_of(&self.meta.filing(), &guarded);
        if let (true, Err(error @ StoreError::Engine(_))) = (self.database.is_shared(), &regions) {
            return Err(error.clone().into());
        }
        let is_locked = self.database.is_shared()
            && keeping == Keeping::Own
            && self.meta.filing().get::<bool>(Drawer::Settings, &lock_of(&name))?.is_some();
        let state = state.and_then(|state| Ok(regions.clone().map(|_| state)?));
        let tape = self.recorder.as_ref().zip(self.source(id)).filter(|_| state.is_ok()).and_then(
            |(recorder, source)| {
                let file = recorder(&name).map_err(|error| StoreError::Engine(error.to_string()));
                let tape = file.and_then(|file| Tape::new(file, &source.store));
                tape.inspect_err(|error| tracing::error!(world = name, "it can't be recorded: {error}")).ok()
            },
        );
        Ok(Box::new(Opened { state, image, tape, is_locked, regions: regions.unwrap_or_default() }))
    }

    pub(super) fn close(&self, id: WorldId, deleted: Option<String>) -> Result<(), AdminError> {
        // Closing a store may take a while, so no lock is held for it.
        let _hold = self.holds.lock().remove(&id);
        let _source = self.sources.write().remove(&id);
        if let Some(name) = deleted {
            self.meta.atomically(|meta| meta.recall_players(&name))??;
            self.database.delete(&name)?;
        }
        Ok(())
    }

    /// Makes a store a world's. If that fails, it can still be verified.
    pub(crate) fn adopt(
        &self,
        id: WorldId,
        store: WorldStore,
        rules: Rules<'_>,
        (keeping, is_recorded): (Keeping, bool),
    ) -> Result<(WorldMeta, Catalog), AdminError> {
        let registry = RwLock::new(rules.0.map_or(&self.registry, |package| &package.blocks).clone());
        let generator = RwLock::new(Err(AdminError::new(ErrorKind::Failed, "the world is not open")));
        let mut source = Source {
            store,
            registry,
            generator,
            builtin: false,
            states: AtomicU32::new(0),
            keeping,
            is_recorded,
        };
        let state = self.prepare(&mut source, rules);
        self.sources.write().insert(id, Arc::new(source));
        state
    }

    pub(super) fn dump(&self, store: &WorldStore, image: Box<Image>) -> Result<Vec<u8>, AdminError> {
        let failed = |error| AdminError::new(ErrorKind::Failed, error);
        let too_large = "a snapshot may have 250 MiB; `worldd fork` copies a world of any size";
        let mut writer = Writer::new(Sort::Snapshot, Vec::new()).map_err(failed)?;
        let check = |file: &Vec<u8>| {
            if file.len() > MAX_SNAPSHOT_BYTES {
                Err(StoreError::Engine(too_large.into()))
            } else {
                self.proceed()
            }
        };
        writer.add_store(store, check).map_err(|error| match error {
            StoreError::Engine(cause) if cause == too_large => AdminError::new(ErrorKind::TooLarge, cause),
            other => other.into(),
        })?;
        writer.add(&Entry::Image(image)).and_then(|()| writer.finish()).map_err(failed)
    }

    pub(super) fn stored(&self, name: &str) -> Result<WorldStore, AdminError> {
        let missing = || AdminError::new(ErrorKind::NotFound, format!("there is no world named {name:?}"));
        WorldStore::open(&*self.database, name)?.ok_or_else(missing)
    }

    pub(super) fn maker(&self, meta: &WorldMeta, (package, limits): Rules<'_>) -> Result<Maker, AdminError> {
        let failed = |cause: String| AdminError::new(ErrorKind::Failed, cause);
        match package.and_then(|package| Maker::of_script(package, meta, limits)) {
            Some(made) => made.map_err(|fault| failed(format!("the generator has failed: {fault}"))),
            None if meta.generator.ends_with(".luau") => Err(failed(format!(
                "this world's generator is the script {}; name its game with --game",
                meta.generator
            ))),
            None => {
                self.generators.make(&meta.generator, meta.generator_version, meta.seed).map(Maker::Native)
            }
        }
    }

    /// No world is made of a file that is not sound all through.
    fn read_snapshot(&self, file: &[u8]) -> Result<(WorldStore, Box<Image>), AdminError> {
        let (mut reader, store) = (Reader::new(Sort::Snapshot, file)?, WorldStore::scratch(&*self.database)?);
        let Entry::Image(image) = reader.load_store(&store)? else {
            return Err(Sort::Snapshot.damaged("it has no image"));
        };
        reader.finish()?;
        let verified = store.read().verify(&mut |_, _| self.proceed())?;
        if let Some(damage) = verified.places.first() {
            return Err(Sort::Snapshot.damaged(damage));
        }
        // Far beyond any real count, and far from where counting on overflows.
        let meta = store.read().meta()?;
        if [meta.edits, meta.revision, meta.history_from].iter().any(|count| *count > 1 << 60) {
            return Err(Sort::Snapshot.damaged("its count of edits or commits is beyond any real one"));
        } else if !image.is_near_world() {
            return Err(Sort::Snapshot.damaged("it has loaded a place outside the world"));
        }
        Ok((store, image))
    }

    /// Finishes what a crash cut short, reads a world's settings and table, and adds the declared blocks and the
    /// generator's to it.
    fn prepare(&self, source: &mut Source, rules: Rules<'_>) -> Result<(WorldMeta, Catalog), AdminError> {
        source.store.recover()?;
        let reader = source.store.read();
        let (mut meta, mut catalog) =
            (reader.meta()?, Catalog::new(source.registry.get_mut().clone(), reader.table()?)?);
        source.builtin = worldd_worldgen::BUILTIN.contains(&meta.generator.as_str());
        *source.generator.get_mut() = self.maker(&meta, rules).and_then(|maker| {
            let states = maker.intern_blocks(&mut catalog)?;
            Ok(Arc::new((maker, states)))
        });

        let new_keys = catalog.table().keys()[meta.block_states as usize..].to_vec();
        meta.block_states = catalog.table().keys().len() as u32;
        *source.states.get_mut() = meta.block_states;
        if !new_keys.is_empty() {
            source.store.commit(&Commit { new_keys, ..Commit::new(meta.clone()) })?;
        }
        Ok((meta, catalog))
    }
}
