//! The land beyond the view.

use worldd_protocol::{MAX_PATCHES, Patch, PatchPos, PatchRecord, ProtocolError};
use worldd_voxel::{BlockKey, BlockPos, BlockTable, Reader, StateId};

use crate::event::Events;
use crate::{Event, Mirror};

/// A square of the horizon: 32 by 32 spots, each with its top block. Draw each quarter of it whose finer patch is not held.
#[derive(Clone, Copy, Debug)]
pub struct PatchView<'a> {
    pos: PatchPos,
    patch: &'a Patch,
    table: &'a BlockTable,
}

impl<'a> PatchView<'a> {
    /// Which it is.
    pub fn pos(&self) -> PatchPos {
        self.pos
    }

    /// The height and the key of the top block in the spot `32z + x`, unless there is nothing there.
    pub fn top(&self, spot: usize) -> Option<(i32, &'a BlockKey)> {
        let block = self.patch.blocks.get(spot).filter(|block| **block != StateId::AIR)?;
        Some((self.patch.heights[spot].into(), self.table.key(*block)?))
    }
}

impl Mirror {
    /// A patch of the [horizon](crate::Options::horizon).
    pub fn patch(&self, pos: PatchPos) -> Option<PatchView<'_>> {
        Some(PatchView { pos, patch: self.patches.get(&pos)?, table: &self.table })
    }

    /// All patches, in no order.
    pub fn patches(&self) -> impl Iterator<Item = PatchView<'_>> {
        self.patches.keys().filter_map(|pos| self.patch(*pos))
    }

    /// The height and the key of the top block at a place, by the finest patch that covers it.
    pub fn far_top(&self, x: i32, z: i32) -> Option<(i32, &BlockKey)> {
        let at = BlockPos::new(x, 0, z);
        let finest = (0..=6).find_map(|level| self.patch(PatchPos::of(level, at.chunk().column())))?;
        finest.top(finest.pos.spot(at))
    }

    pub(crate) fn add_patches(&mut self, data: &[u8], events: &mut Events) -> Result<(), ProtocolError> {
        events.stats.horizon_bytes += data.len() as u64;
        let mut reader = Reader(data);
        while !reader.is_empty() && !self.skims {
            let PatchRecord { pos, patch } = PatchRecord::take(&mut reader)?;
            if patch.is_empty() {
                self.patches.remove(&pos).into_iter().for_each(|_| events.push(Event::PatchUnloaded(pos)));
                continue;
            }
            let patch = Box::new(Patch::decode(patch)?);
            if patch.blocks.iter().any(|block| self.table.key(*block).is_none()) {
                return Err("a patch names a block that the table does not have".into());
            }
            self.patches.insert(pos, patch);
            if self.patches.len() > MAX_PATCHES {
                return Err("the horizon has too many patches".into());
            }
            events.push(Event::PatchLoaded(pos));
        }
        Ok(())
    }
}
