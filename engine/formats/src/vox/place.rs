//! Putting the voxels of placed models into chunks.

use std::array;
use std::sync::Arc;

use foldhash::HashMap;
use worldd_voxel::{
    BlockBox, BlockPos, CHUNK_CELLS, Chunk, ChunkPos, MAX_VOLUME_CHUNKS, Snapshot, StateId, Volume,
};

use super::graph::Instance;
use super::palette::{self, Palette};
use crate::{FileError, volumes};

/// The most voxels, with a model's counted for each instance. It is as many as the fullest volume has.
const MAX_VOXELS: u64 = (MAX_VOLUME_CHUNKS * CHUNK_CELLS) as u64;

/// How far out a model's corner may be. It keeps every voxel within the 2³⁰ that a volume allows.
const MAX_SHIFT: i64 = 1_000_000_000;

/// The volume of these instances, in the smallest box that holds their voxels. The later of two wins a cell.
pub(super) fn voxels(instances: &[Instance], palette: &Palette) -> Result<Volume, FileError> {
    if instances.iter().map(|instance| instance.voxels.len() as u64).sum::<u64>() > MAX_VOXELS {
        return Err(FileError::too_large("the number of voxels in all instances", MAX_VOXELS));
    }
    let mut drafts = Drafts::default();
    instances.iter().try_for_each(|instance| drafts.add(instance))?;
    Ok(drafts.finish(palette))
}

/// Chunks of colour indices, in the order in which they were first touched.
#[derive(Default)]
struct Drafts {
    chunks: Vec<(ChunkPos, Box<[u8; CHUNK_CELLS]>)>,
    places: HashMap<ChunkPos, usize>,
    bounds: Option<BlockBox>,
}

impl Drafts {
    fn add(&mut self, Instance { voxels, transform }: &Instance) -> Result<(), FileError> {
        if transform.shift.iter().any(|shift| shift.abs() > MAX_SHIFT) {
            return Err(FileError::TooLarge {
                what: "a model's distance from the origin".into(),
                limit: format!("{MAX_SHIFT} voxels"),
                mend: "move it closer",
            });
        }
        let (signs, shift) = (transform.signs.map(i32::from), transform.shift.map(|shift| shift as i32));
        let axes = transform.axes.map(|axis| 8 * u32::from(axis));
        // Voxels mostly come in rows, so the map is asked only when the chunk changes.
        let mut last = None;
        let (mut min, mut max) = ([i32::MAX; 3], [i32::MIN; 3]);
        for voxel in voxels.iter().filter(|voxel| voxel[3] != 0) {
            let packed = u32::from_le_bytes(*voxel);
            let [x, y, z] = array::from_fn(|i| signs[i] * (packed >> axes[i] & 0xff) as i32 + shift[i]);
            let cell = [x, z, -1 - y];
            (min, max) = (array::from_fn(|i| min[i].min(cell[i])), array::from_fn(|i| max[i].max(cell[i])));
            let at = BlockPos::from(cell);
            let place = match last {
                Some((pos, place)) if pos == at.chunk() => place,
                _ => last.insert((at.chunk(), self.place(at.chunk())?)).1,
            };
            self.chunks[place].1[at.local().index()] = voxel[3];
        }
        if last.is_some() {
            let bounds = BlockBox::new(min.into(), max.into());
            self.bounds = Some(self.bounds.map_or(bounds, |others| others.union(bounds)));
        }
        Ok(())
    }

    fn place(&mut self, pos: ChunkPos) -> Result<usize, FileError> {
        let place = *self.places.entry(pos).or_insert(self.chunks.len());
        if place == self.chunks.len() {
            volumes::check_chunks(place + 1)?;
            self.chunks.push((pos, Box::new([0; CHUNK_CELLS])));
        }
        Ok(place)
    }

    fn finish(self, palette: &Palette) -> Volume {
        let mut volume = self.bounds.map_or_else(volumes::nothing, Volume::new);
        let indices: [_; 256] = array::from_fn(|index| StateId(index as u32));
        let mut states = [StateId::AIR; 256];
        for (pos, cells) in self.chunks {
            let mut chunk = Chunk::from_slots(&indices, &cells).expect("every byte is an index");
            // Only colours in use get a key, since a world's table never shrinks.
            for index in chunk.counts().map(|(index, _)| index.index()).filter(|index| *index > 0) {
                if states[index] == StateId::AIR {
                    states[index] = volume.table.intern(&palette::key(palette[index])).expect("255 keys fit");
                }
            }
            chunk.translate(&states).expect("every index has a state");
            volume.chunks.insert(pos, Arc::new(Snapshot::new(chunk)));
        }
        volume
    }
}
