//! A 16³ chunk with its own palette.

use crate::{LocalPos, StateId};

/// The number of cells in a chunk, and so the most states that one can hold.
pub const CHUNK_CELLS: usize = 4096;

/// 16³ cells, each a slot in the chunk's palette of block states.
///
/// A chunk of one state has no cell array. Others take a byte per cell, or two once the palette passes 256.
/// Chunks are equal when their cells hold the same states, whatever their palettes' order.
#[derive(Clone, Debug)]
pub struct Chunk(pub(crate) Repr);

#[derive(Clone, Debug)]
pub(crate) enum Repr {
    Uniform(StateId),
    Mixed(Mixed),
}

#[derive(Clone, Debug)]
pub(crate) struct Mixed {
    /// No state appears twice.
    pub palette: Vec<StateId>,
    /// How many cells use each slot. A slot at zero is free for reuse.
    counts: Vec<u16>,
    pub cells: Cells,
    /// By a state's low bits, the slot in which it was last found. Searching the palette ends at a branch that the
    /// CPU can't predict, and that keeps it from overlapping the cache misses of successive writes.
    hints: [u8; HINTS],
}

const HINTS: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cells {
    Narrow(Box<[u8; CHUNK_CELLS]>),
    Wide(Box<[u16; CHUNK_CELLS]>),
}

/// A chunk's cells as places in its palette, for code that works on all of them at once.
#[derive(Clone, Copy, Debug)]
pub enum Slots<'a> {
    /// Every cell has the first.
    Uniform,
    /// A byte for each cell.
    Narrow(&'a [u8; CHUNK_CELLS]),
    /// Two bytes for each.
    Wide(&'a [u16; CHUNK_CELLS]),
}

/// A cell names a slot that its palette does not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a cell names a slot beyond the end of its palette")]
pub struct SlotOutOfRange;

impl Chunk {
    /// A chunk of nothing but air.
    pub const AIR: Self = Self::filled(StateId::AIR);

    /// A chunk of one state.
    pub const fn filled(state: StateId) -> Self {
        Self(Repr::Uniform(state))
    }

    /// A chunk from one palette slot per cell, in [`LocalPos`] order.
    /// Palette entries may be unused or repeated.
    pub fn from_slots(palette: &[StateId], slots: &[u8; CHUNK_CELLS]) -> Result<Self, SlotOutOfRange> {
        Self::from_cells(&palette[..palette.len().min(256)], Cells::Narrow(Box::new(*slots)))
    }

    /// As [`Chunk::from_slots`], for palettes of any length.
    pub fn from_wide_slots(palette: &[StateId], slots: &[u16; CHUNK_CELLS]) -> Result<Self, SlotOutOfRange> {
        // The bits that any slot uses tell whether all fit a byte, and cost less to find than the maximum.
        if slots.iter().fold(0, |bits, slot| bits | slot) < 256 {
            Self::from_cells(&palette[..palette.len().min(256)], Cells::Narrow(map(slots, |slot| slot as u8)))
        } else {
            Self::from_cells(palette, Cells::Wide(Box::new(*slots)))
        }
    }

    /// The state in a cell.
    #[inline]
    pub fn get(&self, at: LocalPos) -> StateId {
        match &self.0 {
            Repr::Uniform(state) => *state,
            Repr::Mixed(mixed) => mixed.palette[mixed.cells.get(at)],
        }
    }

    /// Writes a cell and returns what it held.
    #[inline]
    pub fn set(&mut self, at: LocalPos, state: StateId) -> StateId {
        match &mut self.0 {
            Repr::Mixed(mixed) => mixed.set(at, state),
            Repr::Uniform(before) => {
                let before = *before;
                if before != state {
                    self.split(before, at, state);
                }
                before
            }
        }
    }

    /// Each state that some cell holds, with the number of such cells.
    pub fn counts(&self) -> impl Iterator<Item = (StateId, usize)> {
        let counts = match &self.0 {
            Repr::Uniform(_) => &[CHUNK_CELLS as u16][..],
            Repr::Mixed(mixed) => &mixed.counts,
        };
        self.palette().iter().zip(counts).filter(|(_, n)| **n > 0).map(|(state, n)| (*state, usize::from(*n)))
    }

    /// The number of cells that hold a state.
    pub fn count(&self, state: StateId) -> usize {
        self.counts().find(|(held, _)| *held == state).map_or(0, |(_, count)| count)
    }

    /// The chunk's only state, if it has just one.
    pub fn uniform(&self) -> Option<StateId> {
        self.counts().next().filter(|(_, count)| *count == CHUNK_CELLS).map(|(state, _)| state)
    }

    /// Whether a table of this many keys has every state that some cell holds.
    #[doc(hidden)]
    pub fn fits_table(&self, keys: usize) -> bool {
        self.counts().all(|(state, _)| state.index() < keys)
    }

    /// Whether every cell is air.
    pub fn is_empty(&self) -> bool {
        self.uniform() == Some(StateId::AIR)
    }

    /// The memory that the palette and the cells take.
    #[doc(hidden)]
    pub fn heap_bytes(&self) -> usize {
        match &self.0 {
            Repr::Uniform(_) => 0,
            Repr::Mixed(Mixed { palette, cells: Cells::Narrow(_), .. }) => CHUNK_CELLS + 6 * palette.len(),
            Repr::Mixed(Mixed { palette, .. }) => 2 * CHUNK_CELLS + 6 * palette.len(),
        }
    }

    /// Drops unused palette entries, and narrows or frees the cell array to match.
    pub fn compact(&mut self) {
        if matches!(&self.0, Repr::Mixed(mixed) if mixed.counts.contains(&0)) {
            self.rebuild();
        }
    }

    /// Replaces each state by its entry in `states`, to move a chunk from one block table to another.
    /// Fails, changing nothing, if a state lies beyond the end of `states`.
    #[doc(hidden)]
    pub fn translate(&mut self, states: &[StateId]) -> Result<(), SlotOutOfRange> {
        self.compact();
        let translated: Option<Vec<_>> =
            self.palette().iter().map(|old| states.get(old.index()).copied()).collect();
        let translated = translated.ok_or(SlotOutOfRange)?;
        match &mut self.0 {
            Repr::Uniform(state) => *state = translated[0],
            Repr::Mixed(mixed) => mixed.palette = translated,
        }
        self.rebuild();
        Ok(())
    }

    #[inline]
    pub(crate) fn slot(&self, at: LocalPos) -> usize {
        if let Repr::Mixed(mixed) = &self.0 { mixed.cells.get(at) } else { 0 }
    }

    /// The states that [`Chunk::slots`] stand for. None appears twice, and some may be unused.
    #[doc(hidden)]
    #[inline]
    pub fn palette(&self) -> &[StateId] {
        match &self.0 {
            Repr::Uniform(state) => std::slice::from_ref(state),
            Repr::Mixed(mixed) => &mixed.palette,
        }
    }

    /// Each cell's place in the palette.
    #[doc(hidden)]
    #[inline]
    pub fn slots(&self) -> Slots<'_> {
        match &self.0 {
            Repr::Uniform(_) => Slots::Uniform,
            Repr::Mixed(Mixed { cells: Cells::Narrow(cells), .. }) => Slots::Narrow(cells),
            Repr::Mixed(Mixed { cells: Cells::Wide(cells), .. }) => Slots::Wide(cells),
        }
    }

    /// `value` of each cell's state. It is called once for each entry of the palette.
    #[doc(hidden)]
    pub fn map_states<T: Copy>(&self, value: impl FnMut(StateId) -> T) -> Box<[T; CHUNK_CELLS]> {
        let values: Vec<_> = self.palette().iter().copied().map(value).collect();
        self.map_slots(|slot| values[slot])
    }

    /// `value` of each cell's palette slot.
    pub(crate) fn map_slots<T: Copy>(&self, value: impl Fn(usize) -> T) -> Box<[T; CHUNK_CELLS]> {
        match &self.0 {
            Repr::Uniform(_) => map(&[(); CHUNK_CELLS], |()| value(0)),
            Repr::Mixed(mixed) => mixed.cells.map(value),
        }
    }

    pub(crate) fn from_cells(palette: &[StateId], cells: Cells) -> Result<Self, SlotOutOfRange> {
        let counts = cells.histogram(palette.len());
        if counts.iter().map(|count| usize::from(*count)).sum::<usize>() != CHUNK_CELLS {
            return Err(SlotOutOfRange);
        }
        let mut chunk =
            Self(Repr::Mixed(Mixed { palette: palette.to_vec(), counts, cells, hints: [0; HINTS] }));
        chunk.rebuild();
        Ok(chunk)
    }

    #[cold]
    fn split(&mut self, before: StateId, at: LocalPos, state: StateId) {
        let mut cells = Box::new([0; CHUNK_CELLS]);
        cells[at.index()] = 1;
        let counts = vec![CHUNK_CELLS as u16 - 1, 1];
        self.0 = Repr::Mixed(Mixed {
            palette: vec![before, state],
            counts,
            cells: Cells::Narrow(cells),
            hints: [0; HINTS],
        });
    }

    /// Merges repeated palette entries, drops unused ones and picks the smallest representation.
    fn rebuild(&mut self) {
        let Repr::Mixed(mixed) = &mut self.0 else { return };
        let mut palette = Vec::with_capacity(mixed.counts.iter().filter(|count| **count > 0).count());
        let mut counts: Vec<u16> = Vec::with_capacity(palette.capacity());
        let mut moved_to = vec![0; mixed.palette.len()];
        let mut moved = false;
        for (old, (state, count)) in
            mixed.palette.iter().zip(&mixed.counts).enumerate().filter(|e| *e.1.1 > 0)
        {
            let new = find(&palette, *state).unwrap_or_else(|| {
                palette.push(*state);
                counts.push(0);
                palette.len() - 1
            });
            counts[new] += count;
            moved_to[old] = new as u16;
            moved |= new != old;
        }
        if let [state] = palette[..] {
            self.0 = Repr::Uniform(state);
            return;
        }
        match &mut mixed.cells {
            Cells::Narrow(cells) if moved => {
                let mut table = [0; 256];
                table.iter_mut().zip(&moved_to).for_each(|(entry, new)| *entry = *new as u8);
                cells.iter_mut().for_each(|slot| *slot = table[usize::from(*slot)]);
            }
            Cells::Wide(_) if palette.len() <= 256 => {
                mixed.cells = Cells::Narrow(mixed.cells.map(|slot| moved_to[slot] as u8));
            }
            Cells::Wide(_) if moved => mixed.cells = Cells::Wide(mixed.cells.map(|slot| moved_to[slot])),
            _ => {}
        }
        (mixed.palette, mixed.counts) = (palette, counts);
    }
}

impl Default for Chunk {
    fn default() -> Self {
        Self::AIR
    }
}

impl PartialEq for Chunk {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Repr::Mixed(a), Repr::Mixed(b)) if a.palette == b.palette && a.cells == b.cells => true,
            (Repr::Mixed(_), Repr::Mixed(_)) => LocalPos::all().all(|at| self.get(at) == other.get(at)),
            _ => self.uniform() == other.uniform(),
        }
    }
}

impl Eq for Chunk {}

impl Mixed {
    #[inline]
    fn set(&mut self, at: LocalPos, state: StateId) -> StateId {
        let old = self.cells.get(at);
        let before = self.palette[old];
        if before != state {
            // Released first, so that a palette of 4,096 has a slot to give.
            self.counts[old] -= 1;
            let hint = usize::from(self.hints[state.index() % HINTS]);
            let new = if self.palette.get(hint) == Some(&state) { hint } else { self.slot_for(state) };
            self.counts[new] += 1;
            match &mut self.cells {
                Cells::Narrow(cells) => cells[at.index()] = new as u8,
                Cells::Wide(cells) => cells[at.index()] = new as u16,
            }
        }
        before
    }

    #[inline(never)]
    fn slot_for(&mut self, state: StateId) -> usize {
        let slot = find(&self.palette, state).unwrap_or_else(|| self.add(state));
        self.hints[state.index() % HINTS] = slot as u8;
        slot
    }

    fn add(&mut self, state: StateId) -> usize {
        if let Some(free) = self.counts.iter().position(|count| *count == 0) {
            self.palette[free] = state;
            return free;
        }
        if self.palette.len() == 256 {
            self.cells = Cells::Wide(self.cells.map(|slot| slot as u16));
        }
        self.palette.push(state);
        self.counts.push(0);
        self.palette.len() - 1
    }
}

impl Cells {
    #[inline]
    fn get(&self, at: LocalPos) -> usize {
        match self {
            Self::Narrow(cells) => cells[at.index()].into(),
            Self::Wide(cells) => cells[at.index()].into(),
        }
    }

    fn map<T>(&self, value: impl Fn(usize) -> T) -> Box<[T; CHUNK_CELLS]> {
        match self {
            Self::Narrow(cells) => map(cells, |slot| value(slot.into())),
            Self::Wide(cells) => map(cells, |slot| value(slot.into())),
        }
    }

    /// How many cells use each of the first `slots` slots.
    fn histogram(&self, slots: usize) -> Vec<u16> {
        /// Up to here, one SIMD pass per slot beats one scalar pass for all.
        const SIMD_SLOTS: usize = 32;
        match self {
            Self::Narrow(cells) if slots <= SIMD_SLOTS => {
                (0..slots).map(|slot| bytecount::count(&cells[..], slot as u8) as u16).collect()
            }
            Self::Narrow(cells) => {
                // Neighbours tend to be equal; separate tables keep them from waiting on one counter.
                let mut tables = [[0u16; 256]; 8];
                for group in cells.as_chunks::<8>().0 {
                    tables.iter_mut().zip(group).for_each(|(table, slot)| table[usize::from(*slot)] += 1);
                }
                (0..slots).map(|slot| tables.iter().map(|table| table[slot]).sum()).collect()
            }
            Self::Wide(cells) => {
                let mut counts = vec![0; slots];
                for slot in cells.iter() {
                    if let Some(count) = counts.get_mut(usize::from(*slot)) {
                        *count += 1;
                    }
                }
                counts
            }
        }
    }
}

#[inline]
pub(crate) fn find(palette: &[StateId], state: StateId) -> Option<usize> {
    palette.iter().position(|entry| *entry == state)
}

/// Maps an array straight onto the heap.
#[inline]
fn map<S: Copy, T>(cells: &[S; CHUNK_CELLS], value: impl Fn(S) -> T) -> Box<[T; CHUNK_CELLS]> {
    let mapped: Box<[T]> = cells.iter().map(|cell| value(*cell)).collect();
    mapped.try_into().unwrap_or_else(|_| unreachable!("mapping keeps the length"))
}
