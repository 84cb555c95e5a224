//! One room's share of a tick, which can be taken to any thread.

use std::collections::BTreeSet;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use worldd_script::{Watchdog, watched};

use crate::archive::Tape;
use crate::inbox::{Beat, WorldInput};
use crate::world::World;
use crate::{CallId, HostStats, Output};

/// Freeing a chunk takes time too, so a large excess is evicted over several ticks.
const MAX_EVICTIONS_PER_TICK: usize = 1024;

/// A room with its inputs. [`Turn::run`] it, and hand it back to [`Host::finish`](crate::Host::finish).
pub struct Turn {
    /// For the driver, to note that the last one took long.
    pub is_slow: bool,
    pub(crate) world: World,
    pub(crate) beat: Beat,
    pub(crate) inputs: Vec<WorldInput>,
    /// The memory that its chunks may take, if it can spare any.
    pub(crate) budget: usize,
    pub(crate) out: Output,
    /// What it has counted since the host last looked.
    pub(crate) stats: HostStats,
    pub(crate) gauge: Gauge,
    /// The calls that it has taken, and has neither answered nor handed to a worker.
    pub(crate) calls: BTreeSet<CallId>,
    pub(crate) commits: u64,
    /// If so, the world is in no known state, and must not run again.
    pub(crate) has_panicked: bool,
    tape: Option<Tape>,
}

/// What a host knows of a room, as of its last turn.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gauge {
    pub ticks: u64,
    pub bytes: usize,
    pub chunks: usize,
    pub script_bytes: usize,
    pub idle_slabs: usize,
    pub is_running: bool,
    pub has_backlog: bool,
    pub is_runaway: bool,
    /// Whether somebody is about to enter.
    pub has_arrivals: bool,
}

impl Turn {
    pub(crate) fn new(mut world: World, tape: Option<Tape>) -> Box<Self> {
        let (out, gauge, stats) = (Output::of(world.id), world.gauge(), HostStats::default());
        Box::new(Self {
            is_slow: false,
            world,
            beat: Beat::default(),
            inputs: Vec::new(),
            budget: 0,
            out,
            stats,
            gauge,
            calls: BTreeSet::new(),
            commits: 0,
            has_panicked: false,
            tape,
        })
    }

    /// Takes the inputs, and runs the tick if it is one. After a panic, nothing that the turn has made goes anywhere.
    pub fn run(&mut self, watchdog: Watchdog) {
        self.calls.extend(self.inputs.iter().filter_map(WorldInput::call));
        if catch_unwind(AssertUnwindSafe(|| self.step(watchdog))).is_err() {
            self.has_panicked = true;
            self.out.take();
        }
        self.commits += self.out.commits.len() as u64;
        if !self.calls.is_empty() {
            let answered = self.out.replies.iter().map(|(call, _)| *call);
            answered
                .chain(self.out.work.iter().filter_map(|work| work.call()))
                .for_each(|call| _ = self.calls.remove(&call));
        }
    }

    fn step(&mut self, watchdog: Watchdog) {
        let Self { world, beat, inputs, budget, out, stats, tape, .. } = self;
        let taped = tape.as_mut().map(|tape| tape.copy(inputs));
        let (evicted, stopped_at) = watched(watchdog, || {
            world.step(*beat, inputs.drain(..), stats, out);
            let most = if beat.moves { MAX_EVICTIONS_PER_TICK } else { 0 };
            let _phase = tracing::trace_span!(target: "phase", "loading").entered();
            (0..most).take_while(|_| world.is_over(*budget) && world.evict_one()).count()
        });
        if let Some((tape, inputs)) = tape.as_mut().zip(taped) {
            tape.add_turn(*beat, inputs, (evicted, stopped_at), world, out);
        }
        self.gauge = world.gauge();
    }

    /// Takes what need not pass through the host, so that it can be handed out at once.
    pub fn take_output(&mut self) -> Output {
        let mut taken = Output::default();
        taken.append(&mut self.out);
        taken
    }

    /// Whether it has left something that the host should hear soon.
    pub fn has_news(&self) -> bool {
        self.has_panicked
            || !self.out.closes.is_empty()
            || self.out.notes.iter().any(|note| !matches!(note, crate::inbox::Note::Events(_)))
    }

    /// Whether it is a tick, and does not only let somebody in between two.
    pub fn is_tick(&self) -> bool {
        self.beat.moves
    }

    /// Whether its scripts have lately run out of steps, so that it should yield to all other rooms.
    pub fn is_runaway(&self) -> bool {
        self.gauge.is_runaway
    }

    /// The room's name.
    pub fn name(&self) -> &str {
        &self.world.name
    }

    /// How many players it has.
    pub fn players(&self) -> usize {
        self.world.players.len()
    }
}

impl fmt::Debug for Turn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Turn").field(&self.world.name).finish()
    }
}

impl World {
    fn is_over(&self, budget: usize) -> bool {
        self.residency.has_failed_idle() || self.room.bytes() > budget
    }

    fn gauge(&mut self) -> Gauge {
        let scripts =
            self.scripts().map(|(scripts, stage)| (scripts.memory_bytes(), scripts.is_runaway(stage)));
        let (script_bytes, is_runaway) = scripts.unwrap_or_default();
        Gauge {
            ticks: self.room.scene().tick(),
            bytes: self.room.bytes(),
            chunks: self.room.grid().chunk_count(),
            idle_slabs: self.residency.idle_count(),
            is_running: self.room.is_running(),
            has_backlog: self.has_backlog() || self.residency.has_failed_idle(),
            has_arrivals: self.arrivals > 0,
            script_bytes,
            is_runaway,
        }
    }
}
