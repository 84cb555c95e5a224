//! The light of the chunks in view.

use worldd_light::Light;
use worldd_protocol::ProtocolError;
use worldd_protocol::records::{ChunkRecord, DeltaRecord, PositionList};
use worldd_voxel::{BlockPos, Reader};

use crate::event::Events;
use crate::held::HeldLight;
use crate::{Event, Mirror};

impl Mirror {
    /// The light in a cell, which can trail a change of blocks for a moment.
    ///
    /// `None` means not known, not dark: the cell is not loaded, the world has no light, or
    /// [`Options::light`](crate::Options::light) is off.
    pub fn light(&self, at: BlockPos) -> Option<Light> {
        Some(self.light.get(&at.chunk())?.cells().get(at.local()))
    }

    /// The level, from 0 to 15, at which to draw the world's darkest shade. It is `None` if the world has no light.
    pub fn ambient(&self) -> Option<u8> {
        self.ambient
    }

    pub(crate) fn add_light(&mut self, data: &[u8], events: &mut Events) -> Result<(), ProtocolError> {
        let (mut reader, mut positions) = (Reader(data), PositionList::default());
        events.stats.light_bytes += data.len() as u64;
        while !reader.is_empty() {
            let ChunkRecord { pos, version, chunk } = ChunkRecord::take(&mut positions, &mut reader)?;
            if !self.chunks.contains_key(&pos) {
                return Err("light came before its chunk".into());
            }
            if self.light.insert(pos, HeldLight::new(version, chunk)?).is_some() {
                events.push(Event::LightChanged(pos));
            }
        }
        Ok(())
    }

    pub(crate) fn apply_light_deltas(
        &mut self,
        data: &[u8],
        events: &mut Events,
    ) -> Result<(), ProtocolError> {
        let mut reader = Reader(data);
        events.stats.light_bytes += data.len() as u64;
        while !reader.is_empty() {
            let DeltaRecord { pos, from_version, to_version, cells } = DeltaRecord::take(&mut reader)?;
            // Otherwise an unload or a newer copy of the light has overtaken the delta.
            if let Some(light) = self.light.get_mut(&pos).filter(|held| held.version == from_version) {
                light.apply(cells)?;
                light.version = to_version;
                events.push(Event::LightChanged(pos));
            }
        }
        Ok(())
    }
}
