//! The patches of the horizon that a room's clients watch. Workers make them from the store and the generator.

mod feed;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use foldhash::HashMap;
use worldd_protocol::PatchPos;
use worldd_voxel::{ChunkPos, ColumnPos};

pub use self::feed::HorizonFeed;

/// The coarsest level that is sent.
const TOP_LEVEL: u8 = 5;

/// The most patches that workers have at once, so that those which nobody wants any more are never made.
const MAX_UNDER_WAY: usize = 16;

/// How many patches are kept that nobody watches. Each takes about a kilobyte.
const MAX_IDLE: usize = 1024;

/// Changes gather for this many ticks.
const REFRESH_TICKS: u64 = 60;

/// With more changed columns than this, a patch is made anew.
const MAX_CHANGED_COLUMNS: usize = 256;

/// A patch for a worker to make.
#[derive(Clone, Debug)]
pub struct Survey {
    /// Which.
    pub pos: PatchPos,
    /// Its last bytes and the columns that have changed since, unless all of it is to be made.
    pub changes: Option<(Arc<[u8]>, BTreeSet<ColumnPos>)>,
}

/// The result of a [`Survey`].
#[derive(Debug)]
pub struct Surveyed {
    /// Which.
    pub pos: PatchPos,
    /// The encoded patch.
    pub bytes: Arc<[u8]>,
    /// No change below this height can show in it.
    pub lowest: i32,
}

#[derive(Debug, Default)]
pub struct Horizon {
    patches: HashMap<PatchPos, Entry>,
    /// Those that are due to be made, in order, and those that will be at the next refresh.
    due: VecDeque<PatchPos>,
    changed: BTreeSet<PatchPos>,
    /// Those that nobody watches, each after its `idle_since`.
    idle: BTreeSet<(u64, PatchPos)>,
    under_way: usize,
    /// Rises with each new version of a patch and each release.
    serial: u64,
    heap_bytes: usize,
}

#[derive(Debug, Default)]
struct Entry {
    watchers: u32,
    idle_since: u64,
    made: Option<Surveyed>,
    version: u64,
    changes: BTreeSet<ColumnPos>,
    is_under_way: bool,
}

impl Horizon {
    /// A patch's bytes and its version.
    pub fn get(&self, pos: PatchPos) -> Option<(&[u8], u64)> {
        let entry = self.patches.get(&pos)?;
        Some((&entry.made.as_ref()?.bytes, entry.version))
    }

    pub fn watch(&mut self, pos: PatchPos) {
        let entry = self.patches.entry(pos).or_default();
        entry.watchers += 1;
        self.idle.remove(&(entry.idle_since, pos));
        self.due.extend((entry.watchers == 1 && entry.needs_work()).then_some(pos));
    }

    pub fn release(&mut self, pos: PatchPos) {
        let entry = self.patches.get_mut(&pos).expect("a watched patch has an entry");
        entry.watchers -= 1;
        if entry.watchers == 0 {
            self.serial += 1;
            entry.idle_since = self.serial;
            self.idle.insert((self.serial, pos));
        }
        let is_done = |(_, pos): &&(u64, PatchPos)| !self.patches[pos].is_under_way;
        if let Some(&(since, pos)) = self.idle.iter().find(is_done).filter(|_| self.idle.len() > MAX_IDLE) {
            self.idle.remove(&(since, pos));
            self.heap_bytes -= self.patches.remove(&pos).map_or(0, |entry| entry.heap_bytes());
        }
        if self.due.len() > 2 * self.patches.len() {
            let mut listed = BTreeSet::new();
            self.due.retain(|pos| {
                self.patches.get(pos).is_some_and(|entry| entry.watchers > 0) && listed.insert(*pos)
            });
        }
    }

    /// The store has another chunk here.
    pub fn stored(&mut self, chunk: ChunkPos) {
        for pos in (0..=TOP_LEVEL).map(|level| PatchPos::of(level, chunk.column())) {
            let Some(entry) = self.patches.get_mut(&pos) else { continue };
            let may_show = entry.is_under_way
                || entry.made.as_ref().is_some_and(|made| chunk.bounds().max().y >= made.lowest);
            if may_show && entry.changes.len() <= MAX_CHANGED_COLUMNS {
                entry.changes.insert(chunk.column());
                self.changed.insert(pos);
            }
        }
    }

    /// The work that is to start in this tick.
    pub fn take_surveys(&mut self, tick: u64) -> Vec<Survey> {
        if tick.is_multiple_of(REFRESH_TICKS) {
            // Ahead of new ones, of which one explorer can ask for any number.
            std::mem::take(&mut self.changed).into_iter().for_each(|pos| self.due.push_front(pos));
        }
        let mut surveys = Vec::new();
        while let Some(pos) = self.due.pop_front_if(|_| self.under_way < MAX_UNDER_WAY) {
            let Some(entry) = self.patches.get_mut(&pos).filter(|it| it.watchers > 0 && it.needs_work())
            else {
                continue;
            };
            (entry.is_under_way, self.under_way) = (true, self.under_way + 1);
            let columns =
                Some(std::mem::take(&mut entry.changes)).filter(|all| all.len() <= MAX_CHANGED_COLUMNS);
            surveys.push(Survey {
                pos,
                changes: entry.made.as_ref().map(|made| made.bytes.clone()).zip(columns),
            });
        }
        surveys
    }

    pub fn surveyed(&mut self, done: Surveyed) {
        let Some(entry) = self.patches.get_mut(&done.pos).filter(|entry| entry.is_under_way) else { return };
        (entry.is_under_way, self.under_way) = (false, self.under_way - 1);
        self.changed.extend((!entry.changes.is_empty()).then_some(done.pos));
        if entry.made.as_ref().is_none_or(|old| old.bytes != done.bytes) {
            self.heap_bytes = self.heap_bytes + done.bytes.len() - entry.heap_bytes();
            self.serial += 1;
            (entry.made, entry.version) = (Some(done), self.serial);
        }
    }

    pub fn bytes(&self) -> usize {
        self.heap_bytes + 2 * self.patches.len() * size_of::<(PatchPos, Entry)>()
    }
}

impl Entry {
    fn needs_work(&self) -> bool {
        !self.is_under_way && (self.made.is_none() || !self.changes.is_empty())
    }

    fn heap_bytes(&self) -> usize {
        self.made.as_ref().map_or(0, |made| made.bytes.len())
    }
}
