//! Where copied cells go, and gathering them into the chunk that they go to.

use worldd_schema::DVec3;
use worldd_voxel::{BlockBox, BlockPos, CHUNK_CELLS, Chunk, ChunkPos, LocalPos, Slots, StateId, Turn};

use crate::canvas::wide_slots;

/// A turn about the origin, then a shift. Results beyond `i32` saturate, and so stay outside the world.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Placement {
    pub turn: Turn,
    shift: [i64; 3],
}

impl Placement {
    pub fn shifted(shift: [i64; 3]) -> Self {
        Self { turn: Turn::default(), shift }
    }

    /// Turns a box and puts its low corner at `corner`.
    pub fn turned(area: BlockBox, turn: Turn, corner: BlockPos) -> Self {
        let low: [i32; 3] = BlockBox::new(turn.cell(area.min()), turn.cell(area.max())).min().into();
        let corner: [i32; 3] = corner.into();
        Self { turn, shift: [0, 1, 2].map(|axis| i64::from(corner[axis]) - i64::from(low[axis])) }
    }

    /// The same with a further shift.
    pub fn then(self, step: [i64; 3], times: i64) -> Self {
        Self { shift: [0, 1, 2].map(|axis| self.shift[axis] + step[axis] * times), ..self }
    }

    pub fn shift(self) -> DVec3 {
        self.shift.map(|axis| axis as f64).into()
    }

    /// Where a box goes.
    pub fn image(self, area: BlockBox) -> BlockBox {
        let [a, b] = [area.min(), area.max()].map(|corner| shift(self.turn.cell(corner), self.shift));
        BlockBox::new(a, b)
    }

    /// Where a box comes from.
    pub fn origin(self, area: BlockBox) -> BlockBox {
        let back = self.shift.map(|axis| axis.saturating_neg());
        let [a, b] = [area.min(), area.max()].map(|corner| self.turn.inverse().cell(shift(corner, back)));
        BlockBox::new(a, b)
    }

    /// Whether each chunk goes to one chunk, with its cells in the same order.
    pub fn is_aligned(self) -> bool {
        self.turn == Turn::default() && self.shift.iter().all(|axis| axis % 16 == 0)
    }
}

fn shift(at: BlockPos, by: [i64; 3]) -> BlockPos {
    let at: [i32; 3] = at.into();
    let sum = |axis: usize| i64::from(at[axis]).saturating_add(by[axis]);
    [0, 1, 2].map(|axis| sum(axis).clamp(i32::MIN.into(), i32::MAX.into()) as i32).into()
}

/// Stands for a cell that a copy leaves as it is. No table has so many states.
pub(crate) const UNTOUCHED: StateId = StateId(u32::MAX);

/// A chunk that is put together from boxes of others, whose palettes it holds end to end.
pub(crate) struct Collage {
    palette: Vec<StateId>,
    slots: [u16; CHUNK_CELLS],
    /// The chunks taken in so far, with their slots in `palette`. A stack takes from one many times.
    sources: Vec<(ChunkPos, [u16; CHUNK_CELLS])>,
}

impl Collage {
    pub fn new() -> Self {
        Self { palette: vec![UNTOUCHED], slots: [0; CHUNK_CELLS], sources: Vec::with_capacity(8) }
    }

    pub fn has_source(&self, pos: ChunkPos) -> bool {
        self.sources.iter().any(|(held, _)| *held == pos)
    }

    /// Takes in one of up to eight chunks, with what its palette stands for here.
    pub fn add_source(&mut self, pos: ChunkPos, chunk: &Chunk, palette: &[StateId]) {
        self.sources.push((pos, wide_slots(chunk, self.palette.len())));
        self.palette.extend(palette);
    }

    /// Copies a box that lies in one of the sources, and whose image lies in the collage's chunk.
    pub fn copy(&mut self, from: BlockBox, placement: Placement) {
        let Some((_, source)) = self.sources.iter().find(|(pos, _)| *pos == from.min().chunk()) else {
            return;
        };
        let to = placement.image(from);
        let first = placement.origin(to.min().into()).min().local().index() as isize;
        let stride = |x, z| {
            let step = placement.turn.inverse().cell(BlockPos::new(x, 0, z));
            (step.x + 16 * step.z) as isize
        };
        let (east, south) = (stride(1, 0), stride(0, 1));
        let (min, max) = (to.min().local(), to.max().local());
        let width = (max.x() - min.x() + 1) as usize;
        for y in 0..=max.y() - min.y() {
            for z in 0..=max.z() - min.z() {
                let row =
                    &mut self.slots[LocalPos::new(min.x(), min.y() + y, min.z() + z).index()..][..width];
                let start = first + 256 * y as isize + south * z as isize;
                if east == 1 {
                    row.copy_from_slice(&source[start as usize..][..width]);
                } else {
                    for (x, slot) in row.iter_mut().enumerate() {
                        *slot = source[(start + east * x as isize) as usize % CHUNK_CELLS];
                    }
                }
            }
        }
    }

    /// The cells, of which those that nothing was copied to are [`UNTOUCHED`].
    pub fn chunk(&self) -> Chunk {
        Chunk::from_wide_slots(&self.palette, &self.slots).expect("each slot is of one of the palettes")
    }
}

/// The same cells with another state for each entry of the palette.
pub(crate) fn with_palette(chunk: &Chunk, palette: &[StateId]) -> Chunk {
    match chunk.slots() {
        Slots::Uniform => Ok(Chunk::filled(palette[0])),
        Slots::Narrow(slots) => Chunk::from_slots(palette, slots),
        Slots::Wide(slots) => Chunk::from_wide_slots(palette, slots),
    }
    .expect("the palettes have the same length")
}
