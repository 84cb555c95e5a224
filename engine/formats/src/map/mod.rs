//! A shaded picture of a box of blocks from straight above, with north up.
//!
//! ```
//! use worldd_formats::map::{Canvas, Paint, PaintKind};
//! use worldd_voxel::{Chunk, ChunkPos, StateId};
//!
//! let pos = ChunkPos::new(0, 4, 0);
//! let mut canvas = Canvas::new(pos.bounds(), Some(4))?;
//! let green = |_| Paint { color: [90, 150, 60], kind: PaintKind::Solid };
//! assert!(canvas.add(pos, &Chunk::filled(StateId(1)), &green));
//! assert!(canvas.png().starts_with(b"\x89PNG"));
//! # Ok::<(), worldd_formats::FileError>(())
//! ```

mod shading;

use std::io::Write;

use worldd_voxel::{BlockBox, BlockPos, Chunk, ChunkPos, StateId};

use self::shading::Shader;
use crate::FileError;

/// The most pixels in a map: 8,192 by 8,192.
pub const MAX_PIXELS: u64 = 1 << 26;

/// Nothing shows through this many blocks of liquid.
const OPAQUE_DEPTH: u8 = 48;

/// How a block looks from above.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Paint {
    /// Red, green and blue.
    pub color: [u8; 3],
    /// What it does to the blocks below.
    pub kind: PaintKind,
}

/// What a block does to those below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PaintKind {
    /// It is not drawn.
    Clear,
    /// It hides them.
    Solid,
    /// It veils them, the more the deeper it is.
    Liquid,
    /// It tints them, and casts no shadow.
    Glass,
}

/// What has been seen of an area so far. It takes 16 bytes for each block of ground.
#[derive(Clone, Debug)]
pub struct Canvas {
    area: BlockBox,
    scale: usize,
    width: usize,
    /// In rows from north to south.
    spots: Vec<Spot>,
}

/// What lies under one x and z.
#[derive(Clone, Copy, Debug, Default)]
struct Spot {
    /// The colours of the highest block of each kind.
    glass: [u8; 3],
    liquid: [u8; 3],
    solid: [u8; 3],
    /// The numbers of blocks of glass and of liquid above the solid one.
    panes: u8,
    depth: u8,
    has_solid: bool,
    /// The heights of the highest and the lowest block seen that is solid or liquid.
    surface: i16,
    floor: i16,
}

impl Canvas {
    /// An empty map of an area, in which each block is `scale` pixels wide: 1 unless given.
    pub fn new(area: BlockBox, scale: Option<u32>) -> Result<Self, FileError> {
        let scale = scale.unwrap_or(1);
        if scale == 0 {
            return Err(FileError::Map("a map's scale is in pixels per block: give 1 or more".into()));
        }
        let (min, max) = (area.min(), area.max());
        let blocks = [max.x.abs_diff(min.x), max.z.abs_diff(min.z)].map(|span| u64::from(span) + 1);
        let [across, down] = blocks.map(|blocks| blocks * u64::from(scale));
        if across.saturating_mul(down) > MAX_PIXELS {
            return Err(FileError::TooLarge {
                what: format!("a map of {across} x {down} pixels"),
                limit: format!("{MAX_PIXELS} (8192 x 8192)"),
                mend: "draw a smaller box, or at a lower scale",
            });
        }
        if area.intersection(BlockBox::WORLD).is_none() {
            let world = BlockBox::WORLD;
            return Err(FileError::Map(format!("{area} is outside the world: give a box within {world}")));
        }
        let [width, length] = blocks.map(|blocks| blocks as usize);
        Ok(Self { area, scale: scale as usize, width, spots: vec![Spot::default(); width * length] })
    }

    /// The picture's width and height, in pixels.
    pub fn size(&self) -> [u32; 2] {
        [self.width, self.spots.len() / self.width].map(|blocks| (blocks * self.scale) as u32)
    }

    /// Draws the part of a chunk that lies in the area, and returns whether its column needs no lower chunks.
    ///
    /// A column's chunks are to come from the top down, each at most once. Those of air may be left out, and
    /// columns may come in any order. Air is never drawn, whatever `paint` says.
    pub fn add(&mut self, pos: ChunkPos, chunk: &Chunk, paint: &dyn Fn(StateId) -> Paint) -> bool {
        let (min, whole) = (self.area.min(), pos.bounds());
        let column =
            BlockBox::new(BlockPos { y: min.y, ..whole.min() }, BlockPos { y: min.y, ..whole.max() });
        let Some(footprint) = self.area.intersection(column) else { return true };
        let part = self.area.intersection(whole).and_then(|part| part.intersection(BlockBox::WORLD));
        let seen = |state| (state != StateId::AIR).then(|| paint(state));
        let paints = part.filter(|_| !chunk.is_empty()).map(|part| (part, chunk.map_states(seen)));

        let mut is_done = true;
        for BlockPos { x, z, .. } in footprint.cells() {
            let spot = &mut self.spots[(z - min.z) as usize * self.width + (x - min.x) as usize];
            if let Some((part, paints)) = &paints {
                for y in (part.min().y..=part.max().y).rev() {
                    if spot.is_done() {
                        break;
                    }
                    if let Some(paint) = paints[BlockPos::new(x, y, z).local().index()] {
                        spot.add(y as i16, paint);
                    }
                }
            }
            is_done &= spot.is_done();
        }
        is_done || whole.min().y <= min.y.max(BlockBox::WORLD.min().y)
    }

    /// The map as a PNG file. It is transparent where there are no blocks.
    pub fn png(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.encode(&mut bytes).expect("the size is valid, and writing to memory can't fail");
        bytes
    }

    fn encode(&self, out: &mut Vec<u8>) -> Result<(), png::EncodingError> {
        let [width, height] = self.size();
        let mut encoder = png::Encoder::new(out, width, height);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header()?;
        let mut stream = writer.stream_writer_with_size(1 << 16)?;
        let (mut shader, mut pixels) = (Shader::new(self), Vec::new());
        for z in 0..self.spots.len() / self.width {
            let row = shader.row(z);
            for down in 0..self.scale {
                pixels.clear();
                for block in &row {
                    pixels.extend((0..self.scale).map(|across| block.pixel(across, down, self.scale)));
                }
                stream.write_all(pixels.as_flattened())?;
            }
        }
        stream.finish()?;
        writer.finish()
    }
}

impl Spot {
    fn is_done(&self) -> bool {
        self.has_solid || self.depth == OPAQUE_DEPTH
    }

    /// Whether it has a surface and a floor.
    fn has_height(&self) -> bool {
        self.has_solid || self.depth > 0
    }

    fn add(&mut self, y: i16, Paint { color, kind }: Paint) {
        if matches!(kind, PaintKind::Solid | PaintKind::Liquid) {
            self.surface = if self.has_height() { self.surface } else { y };
            self.floor = y;
        }
        let (first, count) = match kind {
            PaintKind::Clear => return,
            PaintKind::Solid => {
                (self.solid, self.has_solid) = (color, true);
                return;
            }
            PaintKind::Liquid => (&mut self.liquid, &mut self.depth),
            PaintKind::Glass => (&mut self.glass, &mut self.panes),
        };
        *first = if *count == 0 { color } else { *first };
        *count = count.saturating_add(1);
    }
}
