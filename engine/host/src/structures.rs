//! A player's edit of a structure. It is durable when it is acknowledged, and has no history.

use std::collections::BTreeSet;

use worldd_motion::{Chunks, Sparse};
use worldd_protocol::{Ack, Refusal, RefusalCode};
use worldd_schema::NodeId;
use worldd_sim::UseTarget;
use worldd_voxel::{BlockPos, StateId};

use crate::apply::with_neighbours;
use crate::requests::{Asker, Handiwork};
use crate::world::World;

impl World {
    /// A use that writes nothing is no edit.
    pub fn edit_structure(
        &mut self,
        asker: &Asker,
        node: NodeId,
        work: Handiwork,
    ) -> Result<Option<Ack>, Refusal> {
        let blocks =
            |world: &Self| world.room.scene().blocks(node).cloned().ok_or_else(|| no_structure(node));
        if let Handiwork::Use(at, held) = &work {
            let key = self.key(blocks(self)?.get(*at));
            self.ask_game(asker, UseTarget::StructureBlock(node, *at, key), held)?;
        }
        let before = blocks(self)?;
        let Some(cells) = self.cells_of((asker, Some(node)), work, |_, at| Some(before.get(at)))? else {
            return Ok(None);
        };
        // The game has been asked, and may have changed it.
        let before = blocks(self)?;
        let (mut after, too_far) = (before.clone(), |error| Refusal::new(RefusalCode::Bounds, error));
        after.set_all(cells.iter().copied()).map_err(too_far)?;

        let (catalog, mut settled) = (self.room.catalog().clone(), Vec::<(BlockPos, StateId)>::new());
        let (old, new) = (Sparse(before.chunks()), Sparse(after.chunks()));
        for pos in cells.iter().flat_map(|(at, _)| with_neighbours(at.chunk())).collect::<BTreeSet<_>>() {
            let cells = catalog.settle(pos.bounds(), |pos| old.chunk(pos).zip(new.chunk(pos)));
            settled.extend(cells.into_iter().map(|(at, state)| (pos.block(at), state)));
        }
        after.set_all(settled.iter().copied()).map_err(too_far)?;
        self.room.scene_mut().set_blocks(node, Some(after.clone())).map_err(too_far)?;

        let (player, mut changed) = (asker.author().player(), 0);
        for at in cells.iter().chain(&settled).map(|(at, _)| *at).collect::<BTreeSet<_>>() {
            changed += u64::from(!catalog.same_block(before.get(at), after.get(at)));
            self.room.report_block(Some(node), at, [before.get(at), after.get(at)], player);
        }
        if let Some(viewer) = player.and_then(|id| self.players.get(&id)?.viewer()) {
            self.room.edited_structure(viewer, node);
        }
        Ok(Some(Ack::new(self.number_edit().0, changed)))
    }
}

/// The same for one that is hidden or far away, so that this does not tell where it is.
pub fn no_structure(node: NodeId) -> Refusal {
    Refusal::new(RefusalCode::Reach, format!("there is no structure {node} in view"))
}
