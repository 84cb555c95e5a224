//! The light of the chunks in view.

use worldd_light::Light;
use worldd_protocol::ProtocolError;
use worldd_protocol::records::{ChunkRecord, DeltaRecord};
use worldd_voxel::{BlockPos, ChunkPos, Reader};

use crate::event::Events;
use crate::held::HeldLight;
use crate::{Event, Mirror};

impl Mirror {
    /// The light in a cell, which can trail a change of blocks for a moment.
    ///
    /// `None` means not known, not dark: the cell is not loaded, the world has no light, or
    /// [`Options::light`](crate::Options::light) is off.
    pub fn light(&self, at: BlockPos) -> Option<Light> {
        Some(self.light.get(&at.chunk())?.cells(self.chunks.get(&at.chunk())?, &self.optics).get(at.local()))
    }

    /// The level, from 0 to 15, at which to draw the world's darkest shade. It is `None` if the world has no light.
    pub fn ambient(&self) -> Option<u8> {
        self.ambient
    }

    /// `is_with_blocks` tells whether the chunk's blocks have come in the same frame.
    pub(super) fn add_light(
        &mut self,
        record: ChunkRecord<'_>,
        is_with_blocks: bool,
        events: &mut Events,
    ) -> Result<(), ProtocolError> {
        let (pos, light) = (record.pos, HeldLight::new(record.version, record.chunk)?);
        if !self.chunks.contains_key(&pos) {
            return self.missing.contains(&pos).then_some(()).ok_or("light came before its chunk".into());
        } else if light.needs_blocks() && !(is_with_blocks && self.optics.len() == self.table.keys().len()) {
            return Err("light is to be derived, but came without its blocks or their definitions".into());
        }
        if self.light.insert(pos, light).is_some() {
            events.push(Event::LightChanged(pos));
        }
        Ok(())
    }

    /// Derives a chunk's light while its blocks are still those that it came with.
    pub(super) fn settle_light(&self, pos: ChunkPos) {
        if let Some((light, chunk)) =
            self.light.get(&pos).filter(|light| light.needs_blocks()).zip(self.chunks.get(&pos))
        {
            light.cells(chunk, &self.optics);
        }
    }

    pub(crate) fn apply_light_deltas(
        &mut self,
        data: &[u8],
        events: &mut Events,
    ) -> Result<(), ProtocolError> {
        let mut reader = Reader(data);
        events.stats.light_bytes += data.len() as u64;
        while !reader.is_empty() && !self.skims {
            let DeltaRecord { pos, from_version, to_version, cells } = DeltaRecord::take(&mut reader)?;
            // Otherwise an unload or a newer copy of the light has overtaken the delta.
            if let Some(light) = self.light.get_mut(&pos).filter(|held| held.version == from_version) {
                light.apply(cells, &self.chunks[&pos], &self.optics)?;
                light.version = to_version;
                events.push(Event::LightChanged(pos));
            }
        }
        Ok(())
    }
}
