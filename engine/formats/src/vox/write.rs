//! Writing a volume as models, with a scene graph that puts each where it was.

use std::collections::BTreeMap;

use worldd_voxel::{BlockBox, BlockKey, BlockPos, Chunk, ChunkPos, Volume};

use super::MAGIC;
use super::palette::{self, Color, Palette};
use crate::{Written, tally, volumes};

/// The version that the most programs read.
const VERSION: u32 = 150;
/// A voxel's coordinates are bytes.
const MODEL_SIDE: u32 = 256;
const NONE: u32 = u32::MAX;

pub(crate) fn write(volume: &Volume, color: &dyn Fn(&BlockKey) -> Color) -> Written {
    let mut lost = BTreeMap::new();
    let (palette, indices) = index_colors(volume, color, &mut lost);

    let mut out = Output(MAGIC.to_vec());
    out.words([VERSION]);
    out.record(b"MAIN", |_| {});
    let children = out.0.len();
    let mut models = split(volume);
    if models.is_empty() {
        // Many programs refuse a file with no model.
        models.push(Model { bounds: volume.bounds.min().into(), chunks: Vec::new() });
    }
    models.iter().for_each(|model| model.write(&mut out, &indices));
    write_graph(&mut out, &models);
    out.record(b"RGBA", |out| {
        palette[1..].iter().for_each(|[r, g, b]| out.0.extend([*r, *g, *b, u8::MAX]));
        out.words([0]);
    });
    out.set_word(children - 4, out.0.len() - children);
    Written { bytes: out.0, lost }
}

/// The file's palette, and by state id the index in it.
fn index_colors(
    volume: &Volume,
    color: &dyn Fn(&BlockKey) -> Color,
    lost: &mut BTreeMap<String, u64>,
) -> (Palette, Vec<u8>) {
    let mut cells = BTreeMap::new();
    let mut colors = Vec::new();
    for (key, count) in volume.table.keys().iter().zip(volumes::state_counts(volume)) {
        colors.push((count > 0).then(|| {
            let color = palette::color_of(key).unwrap_or_else(|| {
                tally(lost, "blocks written as plain colours", count);
                color(key)
            });
            *cells.entry(color).or_default() += count;
            color
        }));
    }
    let (palette, nearest) = palette::choose(&cells);
    let changed = cells.iter().filter(|(color, _)| palette[usize::from(nearest[*color])] != **color);
    tally(lost, "blocks given the nearest of 255 colours", changed.map(|(_, count)| count).sum());
    (palette, colors.iter().map(|color| color.map_or(0, |color| nearest[&color])).collect())
}

struct Model<'a> {
    bounds: BlockBox,
    chunks: Vec<(ChunkPos, &'a Chunk)>,
}

/// Cuts the box into cubes from its low corner, and keeps of each the part that has chunks.
fn split(volume: &Volume) -> Vec<Model<'_>> {
    let low = volume.bounds.min();
    let cube_of = |at: BlockPos| {
        let steps = [at.x.abs_diff(low.x), at.y.abs_diff(low.y), at.z.abs_diff(low.z)];
        BlockPos::from(steps.map(|steps| (steps / MODEL_SIDE) as i32))
    };
    let mut models = BTreeMap::new();
    for (pos, chunk) in &volume.chunks {
        let Some(inside) = volume.bounds.intersection(pos.bounds()) else { continue };
        for cube in BlockBox::new(cube_of(inside.min()), cube_of(inside.max())).cells() {
            let [x, y, z] = <[i32; 3]>::from(cube).map(|steps| steps as u32 * MODEL_SIDE);
            let corner =
                [(low.x, x), (low.y, y), (low.z, z)].map(|(low, by)| low.saturating_add_unsigned(by));
            let (corner, last) = (BlockPos::from(corner), MODEL_SIDE as i32 - 1);
            let Some(part) = inside.intersection(BlockBox::new(corner, corner.offset(last, last, last)))
            else {
                continue;
            };
            let model = models.entry(cube).or_insert(Model { bounds: part, chunks: Vec::new() });
            model.bounds = model.bounds.union(part);
            model.chunks.push((*pos, &***chunk));
        }
    }
    models.into_values().collect()
}

impl Model<'_> {
    /// In the file's axes.
    fn size(&self) -> [i32; 3] {
        let (min, max) = (self.bounds.min(), self.bounds.max());
        [max.x - min.x + 1, max.z - min.z + 1, max.y - min.y + 1]
    }

    /// Where the model's middle cell lies, in the file's axes.
    fn translation(&self) -> String {
        let (min, max, [x, y, z]) = (self.bounds.min(), self.bounds.max(), self.size());
        format!("{} {} {}", min.x + x / 2, -1 - max.z + y / 2, min.y + z / 2)
    }

    fn write(&self, out: &mut Output, indices: &[u8]) {
        out.record(b"SIZE", |out| out.words(self.size().map(|side| side as u32)));
        out.record(b"XYZI", |out| {
            out.words([0]);
            let start = out.0.len();
            self.chunks.iter().for_each(|(pos, chunk)| self.write_voxels(&mut out.0, *pos, chunk, indices));
            out.set_word(start - 4, (out.0.len() - start) / 4);
        });
    }

    fn write_voxels(&self, out: &mut Vec<u8>, pos: ChunkPos, chunk: &Chunk, indices: &[u8]) {
        let Some(part) = self.bounds.intersection(pos.bounds()) else { return };
        let cells = chunk.map_states(|state| indices[state.index()]);
        let (min, max, from, to) = (self.bounds.min(), self.bounds.max(), part.min(), part.max());
        for (y, z) in (from.y..=to.y).flat_map(|y| (from.z..=to.z).map(move |z| (y, z))) {
            let row = &cells[BlockPos::new(from.x, y, z).local().index()..];
            // Every cell is stored and only the filled ones kept, which needs no branch.
            let (mut voxels, mut count) = ([[0; 4]; 16], 0);
            for (x, index) in (from.x..to.x + 1).zip(row) {
                voxels[count] = [(x - min.x) as u8, (max.z - z) as u8, (y - min.y) as u8, *index];
                count += usize::from(*index != 0);
            }
            out.extend_from_slice(voxels[..count].as_flattened());
        }
    }
}

/// Node 0 holds the group 1, which holds a transform and its shape for each model.
fn write_graph(out: &mut Output, models: &[Model]) {
    const NO_ATTRIBUTES: u32 = 0;
    let transforms = (2..).step_by(2).take(models.len());
    out.record(b"nTRN", |out| out.words([0, NO_ATTRIBUTES, 1, NONE, NONE, 1, NO_ATTRIBUTES]));
    out.record(b"nGRP", |out| {
        out.words([1, NO_ATTRIBUTES, models.len() as u32]);
        out.words(transforms.clone());
    });
    for ((number, model), node) in (0..).zip(models).zip(transforms) {
        out.record(b"nTRN", |out| {
            let (layer, frames, attributes) = (0, 1, 1);
            out.words([node, NO_ATTRIBUTES, node + 1, NONE, layer, frames, attributes]);
            out.string("_t");
            out.string(&model.translation());
        });
        out.record(b"nSHP", |out| out.words([node + 1, NO_ATTRIBUTES, 1, number, NO_ATTRIBUTES]));
    }
    out.record(b"LAYR", |out| out.words([0, NO_ATTRIBUTES, NONE]));
}

struct Output(Vec<u8>);

impl Output {
    /// Appends a record with no children.
    fn record(&mut self, id: &[u8; 4], content: impl FnOnce(&mut Self)) {
        self.0.extend(id);
        self.words([0, 0]);
        let start = self.0.len();
        content(self);
        self.set_word(start - 8, self.0.len() - start);
    }

    fn words(&mut self, words: impl IntoIterator<Item = u32>) {
        self.0.extend(words.into_iter().flat_map(u32::to_le_bytes));
    }

    fn string(&mut self, text: &str) {
        self.words([text.len() as u32]);
        self.0.extend(text.as_bytes());
    }

    /// The limit on a volume's chunks keeps every length within 31 bits.
    fn set_word(&mut self, offset: usize, word: usize) {
        self.0[offset..offset + 4].copy_from_slice(&(word as u32).to_le_bytes());
    }
}
