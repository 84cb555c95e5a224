//! Edits that have no answer yet: how they are checked, and how they wait their turn.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use worldd_blocks::Click;
use worldd_chunk_store::{Author, RequestKey};
use worldd_edit::{Context, Edit, Op};
use worldd_protocol::Refusal;
use worldd_schema::NodeId;
use worldd_voxel::{BlockBox, BlockKey, BlockPos, PlayerId};

use crate::error::{bad_block, bad_edit, check_chunks};
use crate::game::GAME;
use crate::jobs::{Jobs, Order};
use crate::residency::{Residency, Slab};
use crate::world::World;
use crate::{AdminError, CallId, ErrorKind, Program, Role};

/// The most chunks that an embedder's code can be given, all of which it writes within one tick.
const MAX_PROGRAM_CHUNKS: u64 = 65_536;

/// Operations run within a tick up to these sizes, which take about 2 ms. Larger edits are jobs.
const MAX_QUICK_OPS: usize = 1024;
const MAX_QUICK_CHUNKS: usize = 128;

/// Once a tick's edits have opened this many slabs, the others wait for the next tick.
const SLABS_PER_TICK: usize = 1024;

/// Settling changes a cell's neighbours, and looks at theirs.
const SETTLING_REACH: i32 = 2;

/// A request from its arrival to its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RequestId {
    /// One that its sender has named, and that is applied once however often it comes.
    Named(RequestKey),
    Call(CallId),
    /// A slash command, by the world's count of them.
    Typed(u64),
    /// A script's errand.
    Script(u64),
}

impl RequestId {
    /// `author` is `None` for the operator.
    pub fn named(author: Option<PlayerId>, name: &[u8]) -> Self {
        let author = author.map_or(vec![0], |id| [&[1][..], &id.0].concat());
        Self::Named(RequestKey(worldd_protocol::short_hash(&[&author, name].concat())))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waiter {
    Player(PlayerId, u64),
    /// A player who is answered in their chat.
    Typist(PlayerId),
    Script(u64),
    Call(CallId),
}

/// Who asked for an edit, and under what name.
#[derive(Clone, Debug)]
pub struct Asker {
    pub id: RequestId,
    /// The player and their id for the request, or `None` for the operator.
    pub player: Option<(PlayerId, u64)>,
    pub role: Role,
    /// The operator's idempotency key.
    pub key: Option<String>,
}

impl Asker {
    pub fn author(&self) -> Author {
        match (self.id, self.player) {
            (RequestId::Script(_), _) => Author::Player(GAME),
            (_, Some((id, _))) => Author::Player(id),
            (_, None) => Author::Operator,
        }
    }
}

#[derive(Debug)]
pub struct Request {
    pub asker: Asker,
    /// Whether the store has yet to say if it was applied before. If it was, even a refusal gives way to that.
    pub maybe_repeat: bool,
    pub plan: Result<Plan, Refusal>,
    /// The cells that it reads or writes within a tick.
    pub areas: Vec<BlockBox>,
    /// The slabs that it has pinned, and how many of them are known to be loaded.
    pub slabs: Vec<Slab>,
    loaded: usize,
}

/// An edit whose keys have been checked, but are not in the table until it is applied.
#[derive(Debug)]
pub enum Plan {
    Hand(Handiwork),
    Structure(NodeId, Handiwork),
    /// With the block that the player holds.
    UseNode(NodeId, BlockKey),
    Ops {
        edit: Edit,
        bulk: bool,
    },
    Run {
        area: BlockBox,
        blocks: Vec<BlockKey>,
        bulk: bool,
        program: Program,
    },
    Job(Order),
}

/// What a player does to the cells of the world or of a structure.
#[derive(Debug)]
pub enum Handiwork {
    Cells(Vec<(BlockPos, BlockKey)>),
    Place(Click, BlockKey),
    /// With the block that the player holds.
    Use(BlockPos, BlockKey),
}

#[derive(Debug, Default)]
pub struct Requests {
    /// Those that are not applied or with the jobs yet, in the order of their arrival.
    pub waiting: Vec<Request>,
    pub waiters: HashMap<RequestId, Vec<Waiter>>,
    /// Whether some could run in the next tick with no new input.
    pub has_backlog: bool,
}

impl Request {
    pub fn new(asker: Asker, maybe_repeat: bool, plan: Result<Plan, Refusal>) -> Self {
        let areas = plan.as_ref().map_or(Vec::new(), Plan::areas);
        let slabs: BTreeSet<_> =
            areas.iter().flat_map(|area| Slab::covering(area.grown(SETTLING_REACH))).collect();
        Self { asker, maybe_repeat, plan, areas, slabs: slabs.into_iter().collect(), loaded: 0 }
    }

    pub fn is_large(&self) -> bool {
        self.slabs.len() > 64
    }

    /// Whether it, or the settling of its neighbours, would write where a job is at work.
    pub fn meets(&self, jobs: &Jobs) -> bool {
        self.areas.iter().any(|area| jobs.reserves(area.grown(1)))
    }
}

impl Requests {
    /// Refuses a large request while the chunks of two of the largest are pinned already.
    pub fn check_room(&self, request: &Request) -> Result<(), AdminError> {
        let pinned = || self.waiting.iter().map(|request| 4 * request.slabs.len() as u64).sum::<u64>();
        if request.is_large() && pinned() >= 2 * MAX_PROGRAM_CHUNKS {
            return Err(AdminError::new(
                ErrorKind::Unavailable,
                "other large edits are still loading; try again",
            ));
        }
        Ok(())
    }

    /// Takes the requests that can run now. Each player's come in the order that they were sent, and none while
    /// they have a job. One that [`Request::meets`] a job waits, unless it is a player's and the job is long.
    pub fn take_ready(&mut self, residency: &Residency, jobs: &Jobs) -> Vec<Request> {
        let (mut held_up, mut opened): (HashSet<_>, _) = (jobs.players().collect(), 0);
        let is_ready = |request: &mut Request| {
            request.loaded +=
                request.slabs[request.loaded..].iter().take_while(|slab| residency.is_loaded(**slab)).count();
            let player = request.asker.player.map(|(id, _)| id);
            let can_run = !request.maybe_repeat
                && request.loaded == request.slabs.len()
                && opened < SLABS_PER_TICK
                && !player.is_some_and(|id| held_up.contains(&id))
                && (player.is_some() && jobs.is_long() || !request.meets(jobs));
            opened += if can_run { request.slabs.len() } else { 0 };
            held_up.extend(player.filter(|_| !can_run || matches!(request.plan, Ok(Plan::Job(_)))));
            can_run
        };
        let ready = self.waiting.extract_if(.., is_ready).collect();
        self.has_backlog = opened >= SLABS_PER_TICK;
        ready
    }
}

impl Plan {
    /// Checks some operations, unless that would take long, and says whether they run in a tick or as a job.
    pub fn ops(world: &World, ops: Vec<Op>, active: Option<BlockKey>) -> Result<Self, Refusal> {
        let context = Context { seed: world.meta.seed, active, ..Context::default() };
        if is_quick_to_check(&ops) {
            let edit = Edit::new(&ops, world.room.catalog(), &context).map_err(bad_edit)?;
            let is_compact = || {
                let mut chunks = HashSet::default();
                let mut all = edit.writes().into_iter().chain(edit.reads()).flat_map(BlockBox::chunks);
                all.all(|pos| !chunks.insert(pos) || chunks.len() <= MAX_QUICK_CHUNKS)
            };
            if edit.is_quick() && is_compact() {
                return Ok(Self::Ops { edit, bulk: !ops.iter().all(Op::is_set) });
            }
        }
        Ok(Self::Job(Order::Ops(ops.into(), context.active)))
    }

    pub fn run(
        world: &World,
        area: BlockBox,
        blocks: &[String],
        bulk: bool,
        program: Program,
    ) -> Result<Self, Refusal> {
        let rounded = Slab::covering_count(area).saturating_mul(4);
        check_chunks("the box, with its height rounded out to steps of 64,", rounded, MAX_PROGRAM_CHUNKS)?;
        let blocks = blocks.iter().map(|text| world.room.catalog().resolve(text).map_err(bad_block));
        Ok(Self::Run { area, blocks: blocks.collect::<Result<_, _>>()?, bulk, program })
    }

    /// If it is a bulk edit, an undo or a redo: whether it is one of the last two, and a box around all that it can
    /// change if that is known.
    pub fn as_bulk(&self, world: &World) -> Option<(bool, Option<BlockBox>)> {
        let hull = |edit: &Edit| edit.writes().into_iter().reduce(BlockBox::union);
        match self {
            Self::Ops { edit, .. } => Some((false, hull(edit))),
            Self::Job(Order::Ops(ops, active)) if is_quick_to_check(ops) => {
                let context = Context { seed: world.meta.seed, active: active.clone(), ..Context::default() };
                Some((false, Edit::new(ops, world.room.catalog(), &context).ok().as_ref().and_then(hull)))
            }
            Self::Job(Order::Ops(..)) => Some((false, None)),
            Self::Job(Order::Undo(_) | Order::Redo) => Some((true, None)),
            _ => None,
        }
    }

    /// The cells in the boxes that it writes or copies, if that is known within a tick.
    pub fn volume(&self) -> u64 {
        match self {
            Self::Ops { edit, .. } => volume_of(edit),
            Self::Job(Order::Copy(area)) => area.volume(),
            _ => 0,
        }
    }

    fn areas(&self) -> Vec<BlockBox> {
        match self {
            Self::Hand(Handiwork::Cells(cells)) => cells.iter().map(|(at, _)| BlockBox::from(*at)).collect(),
            Self::Hand(Handiwork::Place(click, _)) => vec![BlockBox::from(click.against).grown(2)],
            Self::Hand(Handiwork::Use(at, _)) => vec![BlockBox::from(*at).grown(1)],
            Self::Ops { edit, .. } => [edit.writes(), edit.reads()].concat(),
            Self::Run { area, .. } => {
                vec![area.min().chunk().bounds().union(area.max().chunk().bounds()).grown(0)]
            }
            Self::Structure(..) | Self::UseNode(..) | Self::Job(_) => Vec::new(),
        }
    }
}

pub fn volume_of(edit: &Edit) -> u64 {
    edit.writes().into_iter().map(BlockBox::volume).fold(0, u64::saturating_add)
}

fn is_quick_to_check(ops: &[Op]) -> bool {
    ops.len() <= MAX_QUICK_OPS && !ops.iter().any(Op::needs_clipboard)
}
