//! What a room has workers make for its clients: parcels of chunks, and the horizon.

use worldd_light::Lighting;
use worldd_voxel::ChunkPos;

use super::{Room, ViewerId, viewer};
use crate::horizon::HorizonFeed;
use crate::{Packed, Packing, Survey, Surveyed};

impl Room {
    /// The memory that its chunks, their light and the horizon take.
    pub fn bytes(&self) -> usize {
        let light = self.lighting().map_or(0, Lighting::bytes);
        self.grid().bytes() + light + self.parcels.bytes() + self.horizon.bytes()
    }

    /// Work that clients wait for. Each result must come back.
    pub fn take_packings(&mut self) -> Vec<Packing> {
        std::mem::take(&mut self.parcels.orders)
    }

    /// Takes the result of a packing. One that is outdated does no harm.
    pub fn packed(&mut self, packed: Packed) {
        self.parcels.accept(packed, &self.stage.grid, self.lighting.as_ref(), self.stage.scene.tick());
    }

    /// Sends chunks again that a client was offered and does not have.
    pub fn resend(&mut self, id: ViewerId, chunks: Vec<ChunkPos>) {
        viewer(&mut self.viewers, id).chunks.missing(chunks);
    }

    /// Changes how far a player's horizon reaches, up to the room's limit.
    pub fn set_horizon(&mut self, id: ViewerId, distance: u16) {
        let feed = viewer(&mut self.viewers, id).horizon.get_or_insert_with(|| Box::new(HorizonFeed::new()));
        feed.distance = distance.min(self.settings.rules.max_horizon);
    }

    /// The patches to make now. Each result must come back.
    pub fn take_surveys(&mut self) -> Vec<Survey> {
        self.horizon.take_surveys(self.stage.scene.tick())
    }

    /// Takes the result of a survey.
    pub fn surveyed(&mut self, done: Surveyed) {
        self.horizon.surveyed(done);
    }

    /// The store has new chunks here, which the horizon may show.
    pub fn stored(&mut self, chunks: impl IntoIterator<Item = ChunkPos>) {
        chunks.into_iter().for_each(|pos| self.horizon.stored(pos));
    }
}
