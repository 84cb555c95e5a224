//! Which chunks are in memory. A chunk stays while it is pinned: by a view, by a request or by being unsaved.
//! The others stay as long as the cache's budget lets them, and go oldest first.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::HashMap;
use worldd_chunk_store::SLAB_CHUNKS;
use worldd_voxel::{BlockBox, ChunkPos, ColumnPos, Walls};

use crate::io::{BULK, URGENT, WorldTask};
use crate::{AdminError, Output, Ticket, WorldId};

const _: () = assert!(SLAB_CHUNKS == 4, "the store files pointers by the slabs of this file");

/// Four chunks of a column, which are loaded and evicted together, since generating them shares most of its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slab {
    pub column: ColumnPos,
    level: i32,
}

impl Slab {
    pub fn of(pos: ChunkPos) -> Self {
        Self { column: pos.column(), level: pos.y >> 2 }
    }

    pub fn covering(area: BlockBox) -> impl Iterator<Item = Self> {
        let levels = area.min().chunk().y >> 2..=area.max().chunk().y >> 2;
        area.columns().flat_map(move |column| levels.clone().map(move |level| Self { column, level }))
    }

    pub fn covering_count(area: BlockBox) -> u64 {
        let levels = (area.max().chunk().y >> 2).abs_diff(area.min().chunk().y >> 2) + 1;
        area.column_count() * u64::from(levels)
    }

    pub fn heights(self) -> RangeInclusive<i32> {
        self.level * 4..=self.level * 4 + 3
    }

    pub fn lowest(self) -> ChunkPos {
        self.column.chunk(*self.heights().start())
    }

    pub fn chunks(self) -> impl Iterator<Item = ChunkPos> {
        self.heights().map(move |y| self.column.chunk(y))
    }
}

#[derive(Debug)]
pub struct Residency {
    world: WorldId,
    slabs: HashMap<Slab, Entry>,
    /// The loaded slabs with no pins, by the tick at which they lost their last.
    idle: BTreeSet<(u64, Slab)>,
    /// Why each chunk of a loaded slab that could not be read is absent.
    pub failures: HashMap<ChunkPos, AdminError>,
    /// Counts the world's ticks.
    pub tick: u64,
    /// The room's, so that a worker can find the openings of what it loads.
    pub walls: Option<Arc<Walls>>,
}

#[derive(Debug)]
struct Entry {
    pins: u32,
    state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    /// Only this ticket's result counts. An earlier one may have read what an edit has since replaced.
    Loading(Ticket, u32),
    Loaded {
        idle_since: u64,
    },
}

impl Residency {
    pub fn new(world: WorldId) -> Self {
        Self {
            world,
            slabs: HashMap::default(),
            idle: BTreeSet::new(),
            failures: HashMap::default(),
            tick: 0,
            walls: None,
        }
    }

    /// Keeps a slab in memory, and has it loaded if it is not.
    pub fn pin(&mut self, slab: Slab, priority: u32, out: &mut Output) {
        let load = |out: &mut Output| {
            let walls = self.walls.clone().filter(|_| ![URGENT, BULK].contains(&priority));
            State::Loading(out.ask_in(self.world, priority, WorldTask::Load(slab, walls)), priority)
        };
        let entry = self.slabs.entry(slab).or_insert_with(|| Entry { pins: 0, state: load(out) });
        match entry.state {
            State::Loaded { idle_since } if entry.pins == 0 => _ = self.idle.remove(&(idle_since, slab)),
            // A request must not wait behind every chunk that is nearer to some player.
            State::Loading(ticket, asked) if priority == URGENT && asked > priority => {
                out.cancelled.push(ticket);
                entry.state = load(out);
            }
            _ => {}
        }
        entry.pins += 1;
    }

    pub fn unpin(&mut self, slab: Slab, out: &mut Output) {
        let entry = self.slabs.get_mut(&slab).expect("a pinned slab has an entry");
        entry.pins -= 1;
        match &mut entry.state {
            _ if entry.pins > 0 => {}
            State::Loading(ticket, _) => {
                out.cancelled.push(*ticket);
                self.slabs.remove(&slab);
            }
            State::Loaded { idle_since } => {
                // A failure to read may pass, so it is not worth caching.
                let failed = slab.chunks().any(|pos| self.failures.contains_key(&pos));
                *idle_since = if failed { 0 } else { self.tick + 1 };
                self.idle.insert((*idle_since, slab));
            }
        }
    }

    /// If a slab is being loaded, starts that again, since the store has changed.
    pub fn restart(&mut self, slab: Slab, out: &mut Output) {
        if let Some(Entry { state: State::Loading(ticket, priority), .. }) = self.slabs.get_mut(&slab) {
            out.cancelled.push(*ticket);
            *ticket = out.ask_in(self.world, *priority, WorldTask::Load(slab, None));
        }
    }

    /// Whether this ticket's result is the one that a slab waits for.
    pub fn awaits(&self, slab: Slab, ticket: Ticket) -> bool {
        self.slabs.get(&slab).is_some_and(|entry| matches!(entry.state, State::Loading(t, _) if t == ticket))
    }

    /// Marks a slab that is loading as loaded.
    pub fn accept(&mut self, slab: Slab) {
        self.slabs.get_mut(&slab).expect("a loading slab has an entry").state =
            State::Loaded { idle_since: 0 };
    }

    pub fn is_loaded(&self, slab: Slab) -> bool {
        self.slabs.get(&slab).is_some_and(|entry| matches!(entry.state, State::Loaded { .. }))
    }

    pub fn is_loading(&self, slab: Slab) -> bool {
        self.slabs.get(&slab).is_some_and(|entry| matches!(entry.state, State::Loading(..)))
    }

    /// Whether the next slab to evict should go whatever the budget.
    pub fn has_failed_idle(&self) -> bool {
        self.idle.first().is_some_and(|(since, _)| *since == 0)
    }

    pub fn idle_count(&self) -> usize {
        self.idle.len()
    }

    /// The slabs that have loaded, in no order.
    pub fn loaded(&self) -> impl Iterator<Item = Slab> {
        self.slabs.keys().copied().filter(|slab| self.is_loaded(*slab))
    }

    /// Forgets the slab that has been idle longest, and returns it for the room to unload.
    pub fn evict(&mut self) -> Option<Slab> {
        let (_, slab) = self.idle.pop_first()?;
        self.slabs.remove(&slab);
        slab.chunks().for_each(|pos| _ = self.failures.remove(&pos));
        Some(slab)
    }
}
