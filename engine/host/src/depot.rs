//! The stores and generators behind a host: all the slow work that a tick asks for.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use parking_lot::RwLock;
use worldd_blocks::{Catalog, Registry};
use worldd_chunk_store::{Commit, Database, StoreError, WorldMeta, WorldStore};
use worldd_protocol::verify_proof;
use worldd_voxel::{BlockTable, StateId};
use worldd_worldgen::Generator;

use crate::io::{Done, Found, FoundSlab, Loaded, Opened, Read, StoredPlayer, Task, WorldTask};
use crate::source::Source;
use crate::{
    AdminError, AdminReply, ErrorKind, Generators, Input, Outcome, Ticket, Work, WorldId, census, clipboard,
    extract, history, light,
};

/// Runs a host's [`Work`] and commits, on any number of threads.
pub struct Depot {
    database: Arc<dyn Database>,
    registry: Arc<Registry>,
    generators: Generators,
    sources: RwLock<Vec<Arc<Source>>>,
    abandoned: AtomicBool,
}

impl Depot {
    /// A depot with no world open.
    pub fn new(database: Arc<dyn Database>, registry: Arc<Registry>, generators: Generators) -> Self {
        Self { database, registry, generators, sources: RwLock::default(), abandoned: AtomicBool::new(false) }
    }

    /// Opens every world, and returns the inputs that hand them to a new host.
    pub fn open_all(&self) -> Result<Vec<Input>, StoreError> {
        let mut inputs = Vec::new();
        for name in self.database.worlds()? {
            let opened = WorldStore::open(&*self.database, &name)?.map(|store| self.open(store));
            inputs.extend(opened.map(|opened| Input::Done(Outcome(Done::Opened(name, Ok(opened))))));
        }
        Ok(inputs)
    }

    /// Does one piece of work.
    pub fn run(&self, work: Work) -> Input {
        Input::Done(Outcome(match work.task {
            Task::CheckProof(connection, p) => {
                Done::ProofChecked(connection, verify_proof(&p.public_key, p.server, &p.nonce, &p.signature))
            }
            Task::Create { name, generator, seed } => {
                let opened = self.create(&name, generator, seed);
                Done::Opened(name, opened)
            }
            Task::InWorld(world, task) => Done::InWorld(world, run(&self.source(world), task, work.ticket)),
            Task::Read(world, call, read) => match self.read(&self.source(world), &read).transpose() {
                Some(reply) => Done::Answered(call, reply),
                None => Done::InWorld(world, Found::Postponed(call, read)),
            },
        }))
    }

    /// Stores a commit, and returns once it is durable.
    pub fn commit(&self, world: WorldId, commit: &Commit) -> Input {
        let source = self.source(world);
        source.states.store(commit.meta.block_states, Ordering::Release);
        Input::Committed(world, source.store.commit(commit))
    }

    /// Makes long work fail soon, so that the threads which run it can be joined.
    pub fn abandon(&self) {
        self.abandoned.store(true, Ordering::Relaxed);
    }

    fn source(&self, world: WorldId) -> Arc<Source> {
        self.sources.read()[world.0].clone()
    }

    /// `None` if the store has only a part of a job in place.
    fn read(&self, source: &Source, read: &Read) -> Result<Option<AdminReply>, AdminError> {
        let proceed = || match self.abandoned.load(Ordering::Relaxed) {
            true => Err(StoreError::Engine(AdminError::stopping().message)),
            false => Ok(()),
        };
        let reader = source.store.read();
        let catalog = || Ok::<_, AdminError>(Catalog::new(self.registry.clone(), reader.table()?)?);
        Ok(Some(match *read {
            Read::Verify => AdminReply::Verified(reader.verify(&mut |_, _| proceed())?),
            Read::Clipboard(author) => clipboard::read(&reader, author, &self.registry)?,
            _ if reader.meta()?.published.is_some() => return Ok(None),
            Read::Census(area) => AdminReply::Census(census::count(source, &reader, area, &proceed)?),
            Read::Hashes(ref chunks) => AdminReply::Hashes(census::hashes(source, &reader, chunks)?),
            Read::History(at, limit) => AdminReply::History(history::of_cell(source, &reader, at, limit)?),
            Read::Export(area, format) => {
                extract::file(&extract::volume(source, &reader, area, &proceed)?, format, &self.registry)?
            }
            Read::Map(area, scale) => {
                AdminReply::Png(extract::map(source, &reader, &catalog()?, area, scale, &proceed)?)
            }
            Read::Table => {
                let catalog = catalog()?;
                let states = (0..).map(StateId).zip(catalog.table().keys());
                AdminReply::Table(states.map(|(state, key)| (key.clone(), catalog.describe(state))).collect())
            }
        }))
    }

    fn create(&self, name: &str, generator: String, seed: u64) -> Result<Box<Opened>, AdminError> {
        let generator_version = self.generators.latest_version(&generator)?;
        let made = self.generators.make(&generator, generator_version, seed)?;
        // A generator whose keys are wrong must not leave a world behind.
        intern_blocks(&*made, &mut Catalog::new(self.registry.clone(), BlockTable::default())?)?;
        let spawn = made.spawn();
        if !spawn.in_world() {
            return Err(AdminError::new(
                ErrorKind::OutOfBounds,
                format!("the generator's spawn {spawn} is outside the world"),
            ));
        }
        let meta =
            WorldMeta { generator, generator_version, seed, spawn, history_from: 1, ..WorldMeta::default() };
        Ok(self.open(WorldStore::create(&*self.database, name, meta)?))
    }

    fn open(&self, store: WorldStore) -> Box<Opened> {
        let unopened = Err(AdminError::new(ErrorKind::Failed, "the world is not open"));
        let mut source = Source { store, generator: unopened, builtin: false, states: AtomicU32::new(0) };
        let state = self.prepare(&mut source);
        let mut sources = self.sources.write();
        sources.push(Arc::new(source));
        Box::new(Opened { id: WorldId(sources.len() - 1), state })
    }

    /// Finishes what a crash cut short, reads a world's settings and table, and adds the declared blocks and the
    /// generator's to it.
    fn prepare(&self, source: &mut Source) -> Result<(WorldMeta, Catalog), AdminError> {
        source.store.recover()?;
        let reader = source.store.read();
        let (mut meta, mut catalog) = (reader.meta()?, Catalog::new(self.registry.clone(), reader.table()?)?);
        source.builtin = worldd_worldgen::BUILTIN.contains(&meta.generator.as_str());
        let generator = self.generators.make(&meta.generator, meta.generator_version, meta.seed);
        source.generator =
            generator.and_then(|made| Ok((made.clone(), intern_blocks(&*made, &mut catalog)?)));

        let new_keys = catalog.table().keys()[meta.block_states as usize..].to_vec();
        meta.block_states = catalog.table().keys().len() as u32;
        *source.states.get_mut() = meta.block_states;
        if !new_keys.is_empty() {
            source.store.commit(&Commit { new_keys, ..Commit::new(meta.clone()) })?;
        }
        Ok((meta, catalog))
    }
}

fn run(source: &Source, task: WorldTask, ticket: Ticket) -> Found {
    let reader = &source.store.read();
    let states = source.states.load(Ordering::Acquire) as usize;
    match task {
        WorldTask::Load(slab) => {
            let chunks = source.chunks(reader, slab.column, slab.heights());
            // Encoded here, so that the tick only copies bytes.
            chunks.iter().flatten().for_each(|(chunk, _)| _ = chunk.encoded());
            let loaded =
                |(chunk, stored)| Loaded { chunk: Arc::new(chunk), unsaved: !(stored || source.builtin) };
            let chunks = chunks.into_iter().map(|chunk| chunk.map(loaded)).collect();
            let nodes = reader.slab_nodes(slab.lowest(), states);
            Found::Slab(FoundSlab { slab, ticket, chunks, nodes, lost: Vec::new() })
        }
        WorldTask::FindTree(root) => Found::Tree(root, reader.tree(root, states)),
        WorldTask::FindPlayer(id) => {
            let stored = |record| Ok(StoredPlayer { record, node: reader.player_node(id)?.map(Arc::new) });
            Found::Player(id, reader.player(id).and_then(stored))
        }
        WorldTask::FindReceipt(key) => Found::Receipt(key, reader.receipt(key)),
        WorldTask::Pregen(call, area, lit) => {
            Found::Pregenerated(call, light::pregen(source, reader, area, lit))
        }
        WorldTask::Light(task) => Found::Light(task.run(source, reader)),
        WorldTask::Job(job, task) => Found::Job(job, task.run(source, reader)),
        WorldTask::Sweep(task) => Found::Swept(task.run(reader)),
    }
}

fn intern_blocks(generator: &dyn Generator, catalog: &mut Catalog) -> Result<Vec<StateId>, AdminError> {
    generator.blocks().iter().map(|text| Ok(catalog.intern(&catalog.resolve(text)?)?)).collect()
}
