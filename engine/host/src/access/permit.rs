//! Judging an edit by the cells that it really changes, in the tick or on a worker.

use std::sync::Arc;

use worldd_blocks::Catalog;
use worldd_protocol::Refusal;
use worldd_voxel::{BlockKey, BlockPos, Chunk, ChunkPos, LocalPos, PlayerId, StateId};

use super::{Action, Policy, Region, Role};
use crate::requests::Asker;
use crate::world::World;

/// All that decides what one player may change.
#[derive(Clone, Debug)]
pub struct Permit {
    policy: Arc<Policy>,
    regions: Arc<[Region]>,
    player: PlayerId,
    role: Role,
}

impl World {
    /// `None` for one who may change anything.
    pub fn permit(&self, asker: &Asker) -> Option<Permit> {
        let (player, _) = asker.player.filter(|_| asker.role != Role::Admin)?;
        let (policy, regions) = (self.charter.policy.clone(), self.charter.regions.clone());
        Some(Permit { policy, regions, player, role: asker.role })
    }
}

impl Permit {
    /// A cell of a structure has no place in the world.
    pub fn check_cell(&self, at: Option<BlockPos>) -> Result<(), Refusal> {
        self.policy.authorize(self.role, Action::Change(self.player, &self.regions), at.map(Into::into))
    }

    pub fn check_block(&self, block: &BlockKey) -> Result<(), Refusal> {
        self.policy.authorize(self.role, Action::Place(block), None)
    }

    /// A protected block may join up with its neighbour, but half a door neither comes nor goes there.
    pub fn limit_settling(
        &self,
        catalog: &Catalog,
        pos: ChunkPos,
        chunk: &Chunk,
        cells: &mut Vec<(LocalPos, StateId)>,
    ) {
        cells.retain(|(at, state)| {
            catalog.same_block(chunk.get(*at), *state) || self.check_cell(Some(pos.block(*at))).is_ok()
        });
    }

    /// An undo does not `place` the blocks that it puts back.
    pub fn check_chunk(
        &self,
        catalog: &Catalog,
        pos: ChunkPos,
        [before, after]: [&Chunk; 2],
        places: bool,
    ) -> Result<(), Refusal> {
        let near = self.regions.iter().filter(|region| region.area().intersection(pos.bounds()).is_some());
        let (near, mut placed): (Vec<_>, _) = (near.cloned().collect(), Vec::new());
        for at in before.diff(after).iter().filter(|at| !catalog.same_block(before.get(*at), after.get(*at)))
        {
            self.policy.authorize(
                self.role,
                Action::Change(self.player, &near),
                Some(pos.block(at).into()),
            )?;
            if places && !placed.contains(&after.get(at)) {
                placed.push(after.get(at));
                self.check_block(catalog.effective_key(after.get(at)))?;
            }
        }
        Ok(())
    }
}
