//! A chunk's blocks as light meets them.

use worldd_voxel::{BlockBox, Chunk, ChunkPos, ColumnPos, Optics, Slots, StateId};

use crate::chunk_light::{FULL, Rows, SKY, uniform_rows};
use crate::row::Row;

/// From this opacity on, not even the brightest light gets into a cell.
const BLOCKS_ALL: u8 = FULL - 1;

/// What a state does to light. One that the table lacks is opaque.
#[inline]
pub(crate) fn optics_of(state: StateId, optics: &[Optics]) -> Optics {
    optics.get(state.index()).copied().unwrap_or(Optics::OPAQUE)
}

/// Whether a cell of a column, `16z + x`, lies beyond the world, which ends one cell into its last chunks.
pub(crate) fn is_beyond(column: ColumnPos, cell: usize) -> bool {
    let last = BlockBox::WORLD.max();
    column.x * 16 + (cell % 16) as i32 > last.x || column.z * 16 + (cell / 16 % 16) as i32 > last.z
}

/// A chunk with its table of optics.
#[derive(Clone, Copy)]
pub(crate) struct Medium<'a> {
    column: ColumnPos,
    /// `None` is opaque.
    chunk: Option<&'a Chunk>,
    optics: &'a [Optics],
    /// Whether no light can enter any cell.
    pub is_solid: bool,
    /// A bit for each channel that some block emits.
    glow: u8,
    /// A bit for each channel that some block emits unlike the channel before.
    tint: u8,
}

impl<'a> Medium<'a> {
    pub const OPAQUE: Self =
        Self { column: ColumnPos::new(0, 0), chunk: None, optics: &[], is_solid: true, glow: 0, tint: 0 };

    #[inline]
    pub fn new(pos: ChunkPos, chunk: Option<&'a Chunk>, optics: &'a [Optics]) -> Self {
        let mut medium = Self { column: pos.column(), chunk, optics, ..Self::OPAQUE };
        for state in chunk.map_or(&[][..], Chunk::palette) {
            let Optics { emission: emission @ [r, g, b], opacity } = optics_of(*state, optics);
            medium.is_solid &= opacity >= BLOCKS_ALL;
            if emission != [0; 3] {
                medium.glow |= u8::from(r > 0) << 1 | u8::from(g > 0) << 2 | u8::from(b > 0) << 3;
                medium.tint |= u8::from(g != r) << 2 | u8::from(b != g) << 3;
            }
        }
        medium
    }

    /// Whether some block emits light.
    pub fn glows(&self) -> bool {
        self.glow != 0
    }

    /// Whether every cell is dark, whatever lies around the chunk.
    pub fn is_dark(&self) -> bool {
        self.is_solid && !self.glows()
    }

    /// Whether every block emits green as it does red, or blue as it does green.
    pub fn repeats(&self, channel: usize) -> bool {
        channel > 1 && self.tint >> channel & 1 == 0
    }

    /// What light loses on entering each cell: its opacity and 1.
    #[inline]
    pub fn costs(&self) -> Values<'a> {
        let mut values = self.values(|block| block.opacity);
        values.table = values.table.plus(Row::splat(1));
        values
    }

    /// Whether some block emits in a channel.
    pub fn emits(&self, channel: usize) -> bool {
        channel != SKY && self.glow >> channel & 1 == 1
    }

    /// What each cell emits in a colour's channel.
    pub fn emission(&self, channel: usize) -> Values<'a> {
        self.values(|block| block.emission[channel - 1])
    }

    #[inline]
    fn values(&self, of: impl Fn(Optics) -> u8) -> Values<'a> {
        let opaque = of(Optics::OPAQUE);
        let Some(chunk) = self.chunk else {
            return Values { indices: Indices::Slots(uniform_rows(0)), table: Row::splat(opaque) };
        };
        let value = |state: StateId| of(optics_of(state, self.optics)).min(FULL);
        let is_cut = is_beyond(self.column, 255);
        let slots = match chunk.slots() {
            Slots::Uniform if !is_cut => uniform_rows(0),
            Slots::Narrow(slots) if !is_cut && chunk.palette().len() <= 16 => bytemuck::cast_ref(slots),
            _ => {
                let mut values = chunk.map_states(value);
                if is_cut {
                    (0..values.len())
                        .filter(|cell| is_beyond(self.column, *cell))
                        .for_each(|cell| values[cell] = opaque);
                }
                return Values { indices: Indices::Values(values), table: Row::counting() };
            }
        };
        let mut table = [0; 16];
        table.iter_mut().zip(chunk.palette()).for_each(|(entry, state)| *entry = value(*state));
        Values { indices: Indices::Slots(slots), table: Row::load(&table) }
    }
}

/// One number for each cell of a chunk. With a small palette, rows are looked up as they are read.
pub(crate) struct Values<'a> {
    indices: Indices<'a>,
    table: Row,
}

enum Indices<'a> {
    Slots(&'a Rows),
    Values(Box<[u8; 4096]>),
}

impl Values<'_> {
    /// Gives the row with an index.
    #[inline(always)]
    pub fn rows(&self) -> impl Fn(u8) -> Row + Copy {
        let (indices, table): (&Rows, _) = match &self.indices {
            Indices::Slots(slots) => (slots, self.table),
            Indices::Values(values) => (bytemuck::cast_ref(&**values), self.table),
        };
        move |row| Row::load(&indices[usize::from(row)]).look_up(table)
    }
}
