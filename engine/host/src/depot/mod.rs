//! The stores and generators behind a host: all the slow work that a tick asks for.

mod chores;
mod opening;
mod templates;

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashMap;
use parking_lot::{Mutex, RwLock};
use worldd_blocks::{Catalog, Registry};
use worldd_chunk_store::{Commit, Database, Hold, MetaStore, StoreError, WorldReader};
use worldd_protocol::{CloseCode, verify_proof};
use worldd_voxel::StateId;

pub use self::chores::{Chore, Trial};
pub use self::opening::{Maintenance, Opened, Opening, Origin};
use self::templates::Templates;
use crate::extract::Proceed;
use crate::images::Frozen;
use crate::io::{Done, Found, FoundSlab, Loaded, Proof, Read, Stamp, StoredPlayer, Task, WorldTask};
use crate::login::Rejection;
use crate::source::{Keeping, Source};
use crate::{
    AdminError, AdminReply, Claims, ErrorKind, Generators, Input, Outcome, Ticket, Tokens, Work, WorldId,
    census, clipboard, extract, history, horizon, light, stats,
};

/// Makes the file for the recording of the room of a name.
pub type Recorder = Box<dyn Fn(&str) -> io::Result<Box<dyn Write + Send>> + Send + Sync>;

/// Runs a host's [`Work`] and commits, on any number of threads.
pub struct Depot {
    database: Arc<dyn Database>,
    meta: MetaStore,
    /// The blocks of a world that has no game.
    registry: Arc<Registry>,
    generators: Generators,
    recorder: Option<Recorder>,
    tokens: Option<Arc<dyn Tokens>>,
    templates: Templates,
    sources: RwLock<HashMap<WorldId, Arc<Source>>>,
    /// They keep the rooms' names from other hosts.
    holds: Mutex<HashMap<WorldId, Hold>>,
    abandoned: AtomicBool,
}

impl Depot {
    /// A depot with no world open.
    pub fn new(database: Arc<dyn Database>, registry: Arc<Registry>, generators: Generators) -> Self {
        Self {
            meta: MetaStore::new(database.clone()),
            database,
            registry,
            generators,
            recorder: None,
            tokens: None,
            templates: Templates::default(),
            sources: RwLock::default(),
            holds: Mutex::default(),
            abandoned: AtomicBool::new(false),
        }
    }

    /// Has every room recorded, from its opening on.
    pub fn recording(self, recorder: Option<Recorder>) -> Self {
        Self { recorder, ..self }
    }

    /// Lets players log in with signed tokens.
    pub fn checking(self, tokens: Arc<dyn Tokens>) -> Self {
        Self { tokens: Some(tokens), ..self }
    }

    /// Does one piece of work. A panic in a world's work is that world's alone.
    pub fn run(&self, work: Work) -> Input {
        let call = work.call();
        Input::Done(Outcome(match work.task {
            Task::InWorld(world, _) => {
                catch_unwind(AssertUnwindSafe(|| self.work(work))).unwrap_or(Done::Panicked(world, call))
            }
            Task::Read(_, call, _) => {
                catch_unwind(AssertUnwindSafe(|| self.work(work))).unwrap_or_else(|_| {
                    Done::Answered(
                        call,
                        Err(AdminError::new(ErrorKind::Failed, "the read panicked; see the log")),
                    )
                })
            }
            _ => self.work(work),
        }))
    }

    /// The bytes that are free on the store's disk, if it has one.
    pub fn free_bytes(&self) -> Option<u64> {
        self.database.free_bytes()
    }

    fn work(&self, work: Work) -> Done {
        match work.task {
            Task::CheckProof(connection, proof) => Done::ProofChecked(connection, self.check(&proof)),
            Task::Reopen => {
                self.templates.clear();
                Done::Reopened(self.database.reopen().and_then(|()| self.meta.probe()))
            }
            Task::Open(opening) => Done::Opened(opening.id, opening.name.clone(), self.open(*opening)),
            Task::Close { id, deleted, unlocked } => {
                let unlocked = unlocked.map_or(Ok(()), |world| self.store_lock(&world, false));
                Done::Closed(id, self.close(id, deleted).and(unlocked))
            }
            Task::Chore(chore) => self.do_chore(chore),
            Task::Dump(call, store, image) => {
                Done::Answered(call, self.dump(&store.0, image).map(AdminReply::Bytes))
            }
            Task::Tidy => {
                let tidied = self.database.tidy(&|| self.proceed().is_ok());
                tidied.unwrap_or_else(|error| tracing::warn!("closed rooms can't be cleared away: {error}"));
                Done::Tidied
            }
            Task::InWorld(world, WorldTask::Pregen(call, ..)) if self.source(world).is_none() => {
                Done::Answered(call, Err(AdminError::stopping()))
            }
            Task::InWorld(world, task) => self.source(world).map_or(Done::Nothing, |source| {
                let reader = source.store.read();
                Done::InWorld(
                    world,
                    stamp(&source, &reader, work.ticket),
                    run(&source, &reader, task, work.ticket, &|| self.proceed()),
                )
            }),
            Task::Read(world, call, read) => match self.source(world) {
                Some(source) => {
                    let reader = source.store.read();
                    match self.read(&source, &reader, &read).transpose() {
                        Some(reply) => Done::Answered(call, reply),
                        None => Done::InWorld(
                            world,
                            stamp(&source, &reader, work.ticket),
                            Found::Postponed(call, read),
                        ),
                    }
                }
                None => {
                    Done::Answered(call, Err(AdminError::new(ErrorKind::Unavailable, "the room has stopped")))
                }
            },
        }
    }

    fn check(&self, proof: &Proof) -> Result<Option<Claims>, Rejection> {
        let denied = |reason: String| (CloseCode::Denied, reason);
        if !verify_proof(&proof.public_key, proof.server, &proof.nonce, &proof.signature) {
            return Err(denied("the signature does not prove the key for this server".into()));
        }
        let check = |token: &str| self.tokens.as_ref().ok_or("the admin token is wrong")?.check(token);
        proof.token.as_ref().map(|token| check(token.reveal())).transpose().map_err(denied)
    }

    /// Stores a commit, and returns once it is durable.
    pub fn commit(&self, world: WorldId, commit: &Commit) -> Input {
        Input::Committed(world, self.store(world, commit))
    }

    pub(crate) fn store(&self, world: WorldId, commit: &Commit) -> Result<(), StoreError> {
        let source = self.source(world).expect("a world closes only once its commits are durable");
        source.states.store(commit.meta.block_states, Ordering::Release);
        if source.keeping == Keeping::Home && !commit.values.is_empty() {
            let put = |meta: &MetaStore| {
                commit.values.iter().try_for_each(|(id, changes)| meta.put_player(*id, changes))
            };
            self.meta.atomically(put)??;
        }
        source.store.commit(commit)
    }

    /// Makes long work fail soon, so that the threads which run it can be joined.
    pub fn abandon(&self) {
        self.abandoned.store(true, Ordering::Relaxed);
    }

    fn proceed(&self) -> Result<(), StoreError> {
        match self.abandoned.load(Ordering::Relaxed) {
            true => Err(StoreError::Engine(AdminError::stopping().message)),
            false => Ok(()),
        }
    }

    fn source(&self, world: WorldId) -> Option<Arc<Source>> {
        self.sources.read().get(&world).cloned()
    }

    /// `None` if the store has only a part of a job in place.
    fn read(
        &self,
        source: &Source,
        reader: &WorldReader<'_>,
        read: &Read,
    ) -> Result<Option<AdminReply>, AdminError> {
        let (proceed, registry) = (|| self.proceed(), source.registry.read().clone());
        let catalog = || Ok::<_, AdminError>(Catalog::new(registry.clone(), reader.table()?)?);
        Ok(Some(match *read {
            Read::Verify => AdminReply::Verified(self.meta.verify(reader.verify(&mut |_, _| proceed())?)?),
            Read::Clipboard(author) => clipboard::read(reader, author, &registry)?,
            _ if reader.meta()?.published.is_some() => return Ok(None),
            Read::Census(area) => AdminReply::Census(census::count(source, reader, area, &proceed)?),
            Read::Hashes(ref chunks) => AdminReply::Hashes(census::hashes(source, reader, chunks)?),
            Read::History(at, limit) => AdminReply::History(history::of_cell(source, reader, at, limit)?),
            Read::Export(area, format) => {
                extract::file(&extract::volume(source, reader, area, &proceed)?, format, &registry)?
            }
            Read::Map(area, scale) => {
                AdminReply::Png(extract::map(source, reader, &catalog()?, area, scale, &proceed)?)
            }
            Read::Stats { compact } => AdminReply::Stats(stats::measure(source, reader, compact, &proceed)?),
            Read::Table => {
                let catalog = catalog()?;
                let states = (0..).map(StateId).zip(catalog.table().keys());
                AdminReply::Table(states.map(|(state, key)| (key.clone(), catalog.describe(state))).collect())
            }
        }))
    }
}

fn stamp(source: &Source, reader: &WorldReader<'_>, ticket: Ticket) -> Stamp {
    let meta = source.is_recorded.then(|| reader.meta().ok()).flatten();
    Stamp { number: ticket.number, revision: meta.map_or(0, |meta| meta.revision) }
}

fn run(
    source: &Source,
    reader: &WorldReader<'_>,
    task: WorldTask,
    ticket: Ticket,
    proceed: Proceed<'_>,
) -> Found {
    let states = source.states.load(Ordering::Acquire) as usize;
    match task {
        WorldTask::Load(slab, walls) => {
            let chunks = source.chunks(reader, slab.column, slab.heights());
            // Encoded here, so that the tick only copies bytes.
            for (chunk, _) in chunks.iter().flatten() {
                chunk.encoded();
                walls.iter().for_each(|walls| _ = chunk.openings(walls));
            }
            let loaded =
                |(chunk, stored)| Loaded { chunk: Arc::new(chunk), unsaved: !(stored || source.builtin) };
            let chunks = chunks.into_iter().map(|chunk| chunk.map(loaded)).collect();
            let nodes = reader.slab_nodes(slab.lowest(), states);
            Found::Slab(FoundSlab { slab, ticket, chunks, nodes, lost: Vec::new() })
        }
        WorldTask::Pack(packing) => Found::Packed(packing.run()),
        WorldTask::Survey(survey, catalog) => {
            Found::Surveyed(horizon::survey(source, reader, &catalog, survey, proceed))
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
        WorldTask::Freeze => Found::Frozen(source.store.fork(None).map(Frozen)),
        WorldTask::Refit(refit) => {
            source.refit(refit);
            Found::Refitted
        }
    }
}
