//! Finds what a change to a chunk means for light.

use worldd_voxel::{BlockBox, BlockPos, ChunkChange, ChunkPos, ColumnPos, LocalPos, Optics};

use crate::medium::{Medium, Values, optics_of};
use crate::row::Row;
use crate::sky::{Shadow, Sky};
use crate::update::Seed;

/// Up to here, looking at each written cell beats comparing the whole chunk.
const FEW_CELLS: usize = 32;

/// Past this many changed rows in a chunk, relighting costs less than an update.
const FEW_ROWS: usize = 96;

/// The cells of a chunk whose optics changed.
pub(super) enum Difference {
    None,
    /// There is a seed for each.
    Cells,
    /// There is a seed for each row that has some.
    Rows,
    /// They are too many for seeds, and lie in this box.
    Many(BlockBox),
}

impl Difference {
    pub fn find(change: &ChunkChange, optics: &[Optics], seeds: &mut Vec<Seed>) -> Self {
        let first = seeds.len();
        if seed_cells(change, optics, seeds) {
            return if seeds.len() == first { Self::None } else { Self::Cells };
        }
        seeds.truncate(first);
        if let ([before], [after]) = (change.before.palette(), change.after.palette()) {
            let is_same = optics_of(*before, optics) == optics_of(*after, optics);
            return if is_same { Self::None } else { Self::Many(change.pos.bounds()) };
        }
        let changed = compare(change, optics);
        let rows = (0..=u8::MAX).zip(changed).filter(|(_, cells)| cells.bits() != 0);
        match rows.clone().count() {
            0 => Self::None,
            1..=FEW_ROWS => {
                seeds.extend(rows.map(|(row, cells)| seed(change.pos, row, cells, false)));
                Self::Rows
            }
            _ => Self::Many(row_bounds(change.pos, rows)),
        }
    }
}

pub(super) fn seed_shadow(column: ColumnPos, shadow: &Shadow, seeds: &mut Vec<Seed>) {
    let cells = Row::only(u32::from(shadow.cell & 15));
    let at = |y: i32| seed(column.chunk(y >> 4), (y as u8) << 4 | shadow.cell >> 4, cells, true);
    seeds.extend(shadow.heights.clone().map(at));
}

/// Finds the cover again above and below seeds of one cell each. Returns whether all the shadows are known.
pub(super) fn recover_cells(
    sky: &mut Sky,
    change: &ChunkChange,
    seeds: &[Seed],
    optics: &[Optics],
    shadows: &mut Vec<Shadow>,
) -> bool {
    let mut is_known = true;
    for seed in seeds {
        let (x, z) = (seed.cells.bits().trailing_zeros(), u32::from(seed.row & 15));
        let covers = |y: &u32| optics_of(change.after.get(LocalPos::new(x, *y, z)), optics).opacity > 0;
        let cover = (0..16).rfind(covers).map_or(0, |y| y as u8 + 1);
        is_known &= sky.replace_cell(change.pos.y, (16 * z + x) as u8, cover, shadows);
    }
    is_known
}

/// The box around some seeds of one chunk. There must be at least one.
pub(super) fn seed_bounds(seeds: &[Seed]) -> BlockBox {
    row_bounds(seeds[0].pos, seeds.iter().map(|seed| (seed.row, seed.cells)))
}

/// The box around a column's shadows, if it has any.
pub(super) fn shadow_bounds(column: ColumnPos, shadows: &[Shadow]) -> Option<BlockBox> {
    let (mut xs, mut zs, mut low, mut high) = (0u16, 0u16, i32::MAX, i32::MIN);
    for Shadow { cell, heights } in shadows {
        (xs, zs) = (xs | 1 << (cell & 15), zs | 1 << (cell >> 4));
        (low, high) = (low.min(*heights.start()), high.max(*heights.end()));
    }
    let corner = |x, y, z| BlockPos { y, ..column.chunk(0).block(LocalPos::new(x, 0, z)) };
    let max = corner(xs.checked_ilog2()?, high, zs.checked_ilog2()?);
    Some(BlockBox::new(corner(xs.trailing_zeros(), low, zs.trailing_zeros()), max))
}

/// Adds a seed for each written cell whose optics changed. Returns `false` if there are too many to look at.
fn seed_cells(change: &ChunkChange, optics: &[Optics], seeds: &mut Vec<Seed>) -> bool {
    let Some(touched) = &change.touched else { return false };
    let mut count = 0;
    touched.iter().all(|at| {
        if optics_of(change.before.get(at), optics) != optics_of(change.after.get(at), optics) {
            seeds.push(seed(change.pos, (at.index() / 16) as u8, Row::only(at.x()), false));
        }
        count += 1;
        count <= FEW_CELLS
    })
}

/// For each row, the mask of the cells whose optics changed.
fn compare(change: &ChunkChange, optics: &[Optics]) -> [Row; 256] {
    let [before, after] =
        [&change.before, &change.after].map(|chunk| Medium::new(change.pos, Some(chunk), optics));
    let mut changed = [Row::splat(0); 256];
    let mut add = |before: Values, after: Values| {
        let (before, after) = (before.rows(), after.rows());
        for (row, changed) in changed.iter_mut().enumerate() {
            *changed = changed.max(Row::splat(u8::MAX).without(before(row as u8).equal(after(row as u8))));
        }
    };
    add(before.costs(), after.costs());
    for channel in (1..4).filter(|channel| before.emits(*channel) || after.emits(*channel)) {
        add(before.emission(channel), after.emission(channel));
    }
    changed
}

fn seed(pos: ChunkPos, row: u8, cells: Row, is_shadow: bool) -> Seed {
    Seed { pos, row, cells, sunlit: Row::splat(0), is_shadow }
}

fn row_bounds(pos: ChunkPos, rows: impl Iterator<Item = (u8, Row)>) -> BlockBox {
    let add = |[x, y, z]: [u16; 3], (row, cells): (u8, Row)| {
        [x | cells.bits(), y | 1 << (row >> 4), z | 1 << (row & 15)]
    };
    let axes = rows.fold([0; 3], add);
    let corner = |[x, y, z]: [u32; 3]| pos.block(LocalPos::new(x, y, z));
    BlockBox::new(corner(axes.map(u16::trailing_zeros)), corner(axes.map(u16::ilog2)))
}
