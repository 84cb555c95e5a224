//! Running a recorded room again, and comparing each turn.
//!
//! A recording has no results of work. It names the revision of the store that each piece saw, so the same work on the
//! same revision gives them again.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::Arc;

use foldhash::HashMap;
use serde::Serialize;
use worldd_chunk_store::{Commit, Database, WorldStore};
use worldd_edit::Op;
use worldd_protocol::ClientMessage;
use worldd_script::{Package, ScriptLimits, Watchdog, watched};

use crate::archive::{Entry, Hashes, Reader, Sort, Taped, TapedTurn};
use crate::inbox::{Word, WorldInput};
use crate::io::{Done, Found, Stamp};
use crate::source::Keeping;
use crate::world::World;
use crate::{
    AdminError, AdminRequest, Change, Depot, Generators, HostStats, Input, Outcome, Output, Report, Work,
    WorldId,
};

const ID: WorldId = WorldId(0);

/// Gives the game to run in the place of a recorded one, which is packed.
pub type Unpack<'a> = &'a dyn Fn(&[u8], ScriptLimits) -> Result<Arc<Package>, AdminError>;

/// What came of a replay.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Replayed {
    /// The room's name.
    pub room: String,
    /// How many ticks were the same.
    pub ticks: u64,
    /// The first that was not.
    pub difference: Option<Difference>,
    /// Why the recording ends early, if it does.
    pub cut: Option<String>,
}

/// A tick that has come out differently.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    /// Its number, as `room.tick()` gives it.
    pub tick: u64,
    /// `nodes`, `blocks`, `values` or `work`.
    pub what: &'static str,
}

/// The store and the workers of a replay.
struct Helpers {
    depot: Depot,
    /// The revision that each ticket's work saw, for those whose results were delivered.
    revisions: HashMap<u64, u64>,
    revision: u64,
    asked: BTreeMap<(u64, u64), Work>,
    done: HashMap<u64, Found>,
    commit: Option<Commit>,
}

/// Replays the recording that `open` gives, which it calls twice. `report` is told what the scripts say.
pub fn replay<R: Read>(
    open: impl Fn() -> Result<R, AdminError>,
    database: Arc<dyn Database>,
    unpack: Unpack<'_>,
    report: &mut dyn FnMut(u64, Report),
) -> Result<Replayed, AdminError> {
    let (revisions, mut reader) = (revisions(open()?)?, Reader::new(Sort::Recording, open()?)?);
    let store = WorldStore::scratch(&*database)?;
    let Entry::Opening(charter, game) = reader.load_store(&store)? else {
        return Err(Sort::Recording.damaged("it does not say which room it is of"));
    };
    let package = game.map(|game| unpack(&game, charter.limits)).transpose()?;
    let depot = Depot::new(database, Arc::new(worldd_blocks::Registry::builtin()), Generators::default());
    let (meta, catalog) =
        depot.adopt(ID, store, (package.as_deref(), charter.limits), (Keeping::Nowhere, false))?;

    let (revision, asked, done) = (meta.revision, BTreeMap::new(), HashMap::default());
    let mut helpers = Helpers { depot, revisions, revision, asked, done, commit: None };
    let mut replayed = Replayed { room: charter.name.clone(), ..Replayed::default() };
    let (mut world, mut out) = (World::new(ID, *charter, (meta, catalog), package, None), Output::of(ID));
    while let Some(entry) = reader.next()? {
        let Entry::Turn(TapedTurn { beat, inputs, evicted, stopped_at, hashes }) = entry else {
            replayed.cut = if let Entry::Cut(cause) = entry { Some(cause) } else { None };
            break;
        };
        let (tick, limits) = (world.room.scene().tick(), world.charter.limits);
        let inputs = inputs.into_iter().map(|input| helpers.revive(input, |game| unpack(game, limits)));
        let Some(inputs) = inputs.collect::<Result<Option<Vec<_>>, _>>()? else {
            replayed.difference = Some(Difference { tick, what: "work" });
            break;
        };
        watched(stopped_at.map_or(Watchdog::Off, Watchdog::Check), || {
            world.step(beat, inputs, &mut HostStats::default(), &mut out);
            (0..evicted).for_each(|_| _ = world.evict_one());
        });
        let (now, mut output) = (Hashes::of(&mut world, &out), out.take());
        output.reports.drain(..).for_each(|(_, line)| report(tick, line));
        let parts = [
            ("nodes", now.nodes == hashes.nodes),
            ("blocks", now.blocks == hashes.blocks),
            ("values", now.values == hashes.values),
        ];
        if let Some((what, _)) = parts.into_iter().find(|(_, is_same)| !is_same) {
            replayed.difference = Some(Difference { tick, what });
            break;
        }
        replayed.ticks += u64::from(beat.moves);
        helpers.take(output);
    }
    Ok(replayed)
}

fn revisions(file: impl Read) -> Result<HashMap<u64, u64>, AdminError> {
    let (mut reader, mut revisions) = (Reader::new(Sort::Recording, file)?, HashMap::default());
    while let Some(entry) = reader.next()? {
        for input in if let Entry::Turn(turn) = entry { turn.inputs } else { Vec::new() } {
            if let Taped::Found(Stamp { number, revision }) = input {
                revisions.insert(number, revision);
            }
        }
    }
    Ok(revisions)
}

impl Helpers {
    fn take(&mut self, mut output: Output) {
        for work in output.work {
            if let Some(revision) = self.revisions.remove(&work.ticket.number) {
                self.asked.insert((revision, work.ticket.number), work);
            }
        }
        self.commit = output.commits.pop().map(|(_, commit)| commit).or(self.commit.take());
    }

    /// `None` if the room has not asked for the work that it was given the result of.
    fn revive(
        &mut self,
        input: Taped,
        unpack: impl Fn(&[u8]) -> Result<Arc<Package>, AdminError>,
    ) -> Result<Option<WorldInput>, AdminError> {
        let damaged = |cause: &dyn std::fmt::Display| Sort::Recording.damaged(cause);
        Ok(Some(match input {
            Taped::Word(word) => {
                if matches!(word, Word::Committed) {
                    self.store_commit()?;
                }
                WorldInput::Word(word)
            }
            Taped::Frame(player, frame) => {
                WorldInput::Frame(player, ClientMessage::decode(&frame).map_err(|it| damaged(&it))?)
            }
            Taped::Admin(call, json) => {
                let mut request = serde_json::from_str(&json).map_err(|it| damaged(&it))?;
                if let AdminRequest::Edit { change: Change::Ops(ops), .. } = &mut request {
                    Op::unpack(ops)?;
                }
                WorldInput::Admin(call, request)
            }
            Taped::Reload(game) => WorldInput::Reload(unpack(&game)?),
            Taped::Found(stamp) => {
                // Its commit was written, and not acknowledged yet.
                if stamp.revision > self.revision {
                    self.store_commit()?;
                }
                self.run_work();
                return Ok(self.done.remove(&stamp.number).map(|found| WorldInput::Found(stamp, found)));
            }
        }))
    }

    /// Runs all that saw the store as it is now.
    fn run_work(&mut self) {
        while let Some(work) = self.asked.first_entry().filter(|work| work.key().0 <= self.revision) {
            if let Input::Done(Outcome(Done::InWorld(_, stamp, found))) = self.depot.run(work.remove()) {
                self.done.insert(stamp.number, found);
            }
        }
    }

    fn store_commit(&mut self) -> Result<(), AdminError> {
        self.run_work();
        if let Some(commit) = self.commit.take() {
            self.depot.store(ID, &commit)?;
            self.revision = commit.meta.revision;
        }
        Ok(())
    }
}
