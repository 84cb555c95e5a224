//! What a room's light keeps for each column and each wanted chunk.

use foldhash::HashMap;
use worldd_voxel::{ChunkPos, ColumnPos, Cooler, Warmth};

use crate::ChunkLight;
use crate::chunk_light::Plane;
use crate::sky::{Cover, Heights, Sky};

/// A column of the world and the eight around it, as far as the world has them.
pub(super) fn around(center: ColumnPos) -> impl Iterator<Item = ColumnPos> {
    center.around().filter(|column| column.chunk(0).in_world())
}

#[derive(Debug, Default)]
pub(super) struct Columns {
    all: HashMap<ColumnPos, Box<Column>>,
    pub cooler: Cooler,
}

impl Columns {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    #[inline]
    pub fn get(&self, column: ColumnPos) -> Option<&Column> {
        self.all.get(&column).map(Box::as_ref)
    }

    #[inline]
    pub fn get_mut(&mut self, column: ColumnPos) -> Option<&mut Column> {
        self.all.get_mut(&column).map(Box::as_mut)
    }

    #[inline]
    pub fn entry(&self, pos: ChunkPos) -> Option<&Entry> {
        self.get(pos.column())?.entry(pos.y)
    }

    #[inline]
    pub fn entry_mut(&mut self, pos: ChunkPos) -> Option<&mut Entry> {
        self.get_mut(pos.column())?.entry_mut(pos.y)
    }

    /// Packs the light that has not been used lately, and keeps a total of the memory.
    pub fn cool(&mut self, bytes: &mut usize) {
        let Self { all: columns, cooler } = self;
        cooler.tick();
        while let Some(pos) = cooler.next_due() {
            let entry = columns.get_mut(&pos.column()).and_then(|column| column.entry_mut(pos.y));
            let Some(entry) = entry else { continue };
            let is_encoded = entry.light.as_ref().is_none_or(|light| light.encoded.get().is_some());
            if cooler.has_cooled(pos, &mut entry.warmth, is_encoded) {
                entry.light.iter_mut().for_each(ChunkLight::pack);
                entry.recount(bytes);
            }
        }
    }

    pub fn touch(&self, pos: ChunkPos) {
        self.entry(pos).into_iter().for_each(|entry| self.cooler.touch(pos, &entry.warmth));
    }

    pub fn set_state(&mut self, pos: ChunkPos, state: State) {
        if let Some(entry) = self.entry_mut(pos) {
            entry.state = state;
        }
    }

    /// Keeps a column until a matching [`Columns::let_go`].
    pub fn keep(&mut self, column: ColumnPos) {
        let new = || Column {
            keepers: 0,
            entries: Vec::new(),
            sky: Sky::new(column),
            survey: None,
            stored: Vec::new(),
        };
        self.all.entry(column).or_insert_with(|| Box::new(new())).keepers += 1;
    }

    /// Returns the bytes of stored light that go with it.
    pub fn let_go(&mut self, pos: ColumnPos) -> usize {
        let Some(column) = self.get_mut(pos) else { return 0 };
        column.keepers -= 1;
        if column.keepers > 0 { 0 } else { self.all.remove(&pos).map_or(0, |column| column.stored_bytes()) }
    }
}

#[derive(Debug)]
pub(super) struct Column {
    /// How many of the nine columns around it have a wanted chunk.
    keepers: u8,
    /// The wanted chunks, lowest first.
    pub entries: Vec<Entry>,
    pub sky: Sky,
    pub survey: Option<SurveyOut>,
    /// Light from the store that is still exact, for chunks that have not asked for it yet.
    pub stored: Vec<(i32, ChunkLight)>,
}

impl Column {
    pub const TYPICAL_BYTES: usize = size_of::<Self>() + 8 * size_of::<Cover>();

    #[inline]
    pub fn place(&self, y: i32) -> Result<usize, usize> {
        // Views leave no gaps, so the first guess is nearly always right.
        let guess = self.entries.first().map_or(0, |first| y.wrapping_sub(first.y) as usize);
        match self.entries.get(guess) {
            Some(entry) if entry.y == y => Ok(guess),
            _ => self.entries.binary_search_by_key(&y, |entry| entry.y),
        }
    }

    #[inline]
    pub fn entry(&self, y: i32) -> Option<&Entry> {
        self.place(y).ok().map(|place| &self.entries[place])
    }

    #[inline]
    pub fn entry_mut(&mut self, y: i32) -> Option<&mut Entry> {
        self.place(y).ok().map(|place| &mut self.entries[place])
    }

    pub fn insert(&mut self, y: i32) {
        let Err(place) = self.place(y) else { return };
        let entry = Entry {
            y,
            wants: 1,
            state: State::Queued,
            light: None,
            light_bytes: 0,
            warmth: Warmth::default(),
            version: 0,
            is_dark: false,
            has_pins: false,
            was_overtaken: false,
        };
        self.entries.insert(place, entry);
    }

    pub fn stored_bytes(&self) -> usize {
        self.stored.iter().map(|(_, light)| stored_bytes(light)).sum()
    }
}

pub(super) fn stored_bytes(light: &ChunkLight) -> usize {
    size_of::<ChunkLight>() + light.heap_bytes()
}

/// A survey that has been handed out, and what has happened since.
#[derive(Debug)]
pub(super) struct SurveyOut {
    pub ticket: u64,
    /// Chunks that changed in the store, which it may have read before or after.
    pub spoiled: Heights,
    /// Whether no block has changed in the nine columns, so that stored light still holds.
    pub is_pristine: bool,
    pub waiters: Vec<ChunkPos>,
}

/// A wanted chunk.
#[derive(Debug)]
pub(super) struct Entry {
    pub y: i32,
    pub wants: u32,
    pub state: State,
    /// The light of `version`, which is kept while it is outdated to make a delta from.
    pub light: Option<ChunkLight>,
    /// What that counts for in the memory. Unpacking it for a while does not change this.
    pub light_bytes: u16,
    pub warmth: Warmth,
    pub version: u64,
    /// Whether its own blocks keep it dark, so that no edit elsewhere can matter.
    pub is_dark: bool,
    pub has_pins: bool,
    /// Whether an edit has outdated a worker's result. The tick then lights it, which no edit can overtake.
    pub was_overtaken: bool,
}

impl Entry {
    pub fn is_exact(&self) -> bool {
        matches!(self.state, State::Lit | State::Updated(_))
    }

    /// Its light, if that is exact.
    #[inline]
    pub fn exact(&self, pos: ChunkPos, cooler: &Cooler) -> Option<&[Plane; 4]> {
        cooler.touch(pos, &self.warmth);
        match &self.state {
            State::Lit => self.light.as_ref().map(ChunkLight::planes),
            State::Updated(light) => Some(light.planes()),
            _ => None,
        }
    }

    /// Brings a total up to date with its light.
    pub fn recount(&mut self, total: &mut usize) {
        let bytes = self.light.as_ref().map_or(0, ChunkLight::heap_bytes);
        *total = *total + bytes - usize::from(std::mem::replace(&mut self.light_bytes, bytes as u16));
    }
}

#[derive(Debug)]
pub(super) enum State {
    Lit,
    /// Its exact light, which gets a version at the next settle.
    Updated(Box<ChunkLight>),
    Queued,
    AwaitsChunk(ChunkPos),
    AwaitsSurvey,
    /// The relight with this ticket has it.
    Working(u64),
}
