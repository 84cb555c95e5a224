//! Reading blocks and their boxes.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec3;
use worldd_voxel::{BlockBox, BlockPos, Chunk, ChunkPos, Grid, NotLoaded, Snapshot, StateId};

use crate::exact::{GRAIN, floor};
use crate::{Aabb, BlockShape, Shapes};

/// The longest side of a box that [`block_boxes`] looks through, in blocks.
pub const MAX_BOX_SIDE: f64 = 1024.0;

/// A source of chunks.
pub trait Chunks {
    /// A chunk, or `None` if it is not loaded. Readers in this crate take all outside the world for air without asking.
    fn chunk(&self, pos: ChunkPos) -> Option<&Chunk>;
}

/// A structure's chunks. One that is absent is air.
#[derive(Clone, Copy, Debug)]
pub struct Sparse<'a>(pub &'a BTreeMap<ChunkPos, Arc<Snapshot>>);

/// The limits of a world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// How far X and Z reach on either side of zero.
    pub border: f64,
    /// The height below which things have fallen out.
    pub lowest: f64,
}

/// Blocks, with what they mean for movement.
#[derive(Clone, Copy)]
pub struct Terrain<'a> {
    /// The blocks.
    pub chunks: &'a dyn Chunks,
    /// Their shapes.
    pub shapes: &'a Shapes,
    /// The world's limits.
    pub bounds: Bounds,
}

/// Reads runs of nearby blocks. It remembers the last two chunks along each axis.
#[derive(Clone)]
pub struct Cursor<'a> {
    terrain: Terrain<'a>,
    recent: [Option<(ChunkPos, &'a Chunk)>; 8],
}

/// Visits each collision box that touches or overlaps a box, with its cell and its two corners.
///
/// A box that is not finite has none, and one with a side over [`MAX_BOX_SIDE`] is cut at its high end.
pub fn block_boxes(
    terrain: Terrain<'_>,
    min: DVec3,
    max: DVec3,
    visit: &mut dyn FnMut(BlockPos, DVec3, DVec3),
) -> Result<(), NotLoaded> {
    if !(min.is_finite() && max.is_finite() && min.cmple(max).all()) {
        return Ok(());
    }
    let max = max.min(min + MAX_BOX_SIDE);
    let (mut cursor, cells) =
        (Cursor::new(terrain), cells_near(Aabb { min, max }.grown(GRAIN), terrain.shapes));
    let Some(cells) = BlockBox::new(cells.0, cells.1).intersection(BlockBox::WORLD) else { return Ok(()) };
    for pos in cells.chunks() {
        let is_clear =
            cursor.chunk(pos)?.palette().iter().all(|state| terrain.shapes.get(*state).boxes.is_empty());
        let Some(part) = cells.intersection(pos.bounds()).filter(|_| !is_clear) else { continue };
        cursor.scan((part.min(), part.max()), |cell, _, shape| {
            for found in shape.boxes.iter().map(|own| own.moved(cell.corner())) {
                if found.min.cmple(max).all() && min.cmple(found.max).all() {
                    visit(cell, found.min, found.max);
                }
            }
        })?;
    }
    Ok(())
}

/// It shows writes that are not flushed, except for first-tier ones that are still queued.
impl Chunks for Grid {
    #[inline]
    fn chunk(&self, pos: ChunkPos) -> Option<&Chunk> {
        self.before_and_after(pos).map(|(_, now)| now).or_else(|| (!pos.in_world()).then_some(&AIR))
    }
}

impl Chunks for Sparse<'_> {
    fn chunk(&self, pos: ChunkPos) -> Option<&Chunk> {
        Some(self.0.get(&pos).map_or(&AIR, |snapshot| snapshot))
    }
}

impl Default for Bounds {
    fn default() -> Self {
        Self { border: BlockBox::WORLD.max().x.into(), lowest: BlockBox::WORLD.min().y.into() }
    }
}

impl<'a> Terrain<'a> {
    /// Blocks within the default bounds.
    pub fn new(chunks: &'a dyn Chunks, shapes: &'a Shapes) -> Self {
        Self { chunks, shapes, bounds: Bounds::default() }
    }

    /// The state in a cell.
    pub fn block(&self, at: BlockPos) -> Result<StateId, NotLoaded> {
        Ok(self.chunk(at.chunk())?.get(at.local()))
    }

    fn chunk(&self, pos: ChunkPos) -> Result<&'a Chunk, NotLoaded> {
        if pos.in_world() { self.chunks.chunk(pos).ok_or(NotLoaded(pos)) } else { Ok(&AIR) }
    }
}

impl<'a> Cursor<'a> {
    /// A reader that remembers nothing yet.
    #[inline]
    pub fn new(terrain: Terrain<'a>) -> Self {
        Self { terrain, recent: [None; 8] }
    }

    /// What it reads.
    #[inline]
    pub fn terrain(&self) -> Terrain<'a> {
        self.terrain
    }

    /// The state in a cell.
    #[inline]
    pub fn block(&mut self, at: BlockPos) -> Result<StateId, NotLoaded> {
        Ok(self.chunk(at.chunk())?.get(at.local()))
    }

    /// The shape of the state in a cell.
    #[inline]
    pub fn shape(&mut self, at: BlockPos) -> Result<BlockShape<'a>, NotLoaded> {
        Ok(self.terrain.shapes.get(self.block(at)?))
    }

    /// A chunk.
    #[inline]
    pub fn chunk(&mut self, pos: ChunkPos) -> Result<&'a Chunk, NotLoaded> {
        let recent = &mut self.recent[(pos.x & 1 | (pos.y & 1) << 1 | (pos.z & 1) << 2) as usize];
        match *recent {
            Some((held, chunk)) if held == pos => Ok(chunk),
            _ => Ok(recent.insert((pos, self.terrain.chunk(pos)?)).1),
        }
    }

    /// Visits the cells from one corner to another that are not air: Y changes fastest, then X, then Z.
    #[inline]
    pub(crate) fn scan(
        &mut self,
        (min, max): (BlockPos, BlockPos),
        mut visit: impl FnMut(BlockPos, StateId, BlockShape<'a>),
    ) -> Result<(), NotLoaded> {
        for z in min.z..max.z + 1 {
            for x in min.x..max.x + 1 {
                let mut bottom = min.y;
                while bottom <= max.y {
                    let chunk = self.chunk(ChunkPos { x: x >> 4, y: bottom >> 4, z: z >> 4 })?;
                    let end = max.y.min(bottom | 15) + 1;
                    for y in bottom..end {
                        let cell = BlockPos { x, y, z };
                        let state = chunk.get(cell.local());
                        if state != StateId::AIR {
                            visit(cell, state, self.terrain.shapes.get(state));
                        }
                    }
                    bottom = end;
                }
            }
        }
        Ok(())
    }
}

/// The lowest and highest cells whose collision boxes may overlap an area.
#[inline]
pub(crate) fn cells_near(area: Aabb, shapes: &Shapes) -> (BlockPos, BlockPos) {
    let overhang = shapes.overhang();
    (cell_at(area.min - overhang.max), cell_at(area.max - overhang.min - GRAIN / 2.0))
}

#[inline]
pub(crate) fn cell_at(point: DVec3) -> BlockPos {
    BlockPos { x: floor(point.x), y: floor(point.y), z: floor(point.z) }
}

static AIR: Chunk = Chunk::AIR;
