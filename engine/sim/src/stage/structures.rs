//! Cutting a structure from the world, and stamping it back.

use std::collections::BTreeSet;
use std::f64::consts::FRAC_PI_2;

use worldd_blocks::turn_key;
use worldd_motion::Shape;
use worldd_physics::Body;
use worldd_scene::{Spawn, Structure};
use worldd_schema::NodeId;
use worldd_voxel::{BlockBox, BlockPos, NotLoaded, StateId, Turn};

use super::{Stage, StageError};

impl Stage {
    /// Takes the blocks of a box out of the world, but for liquids, and returns a persistent node that carries
    /// them as a kinematic [`Body`]. Its origin is the lowest corner of the box's middle cell.
    ///
    /// The blocks leave the world and the node is saved in one commit. The box must have loaded.
    pub fn cut(&mut self, area: BlockBox) -> Result<NodeId, StageError> {
        self.check_writes(area)?;
        area.chunks().try_for_each(|pos| self.check_at_hand(pos.origin()))?;
        self.sync();
        let (min, max) = (area.min(), area.max());
        let origin = BlockPos::new(min.x.midpoint(max.x), min.y.midpoint(max.y), min.z.midpoint(max.z));
        let cells = area.cells().filter_map(|at| Some((at, self.state(at).ok()?)));
        let cells: Vec<_> =
            cells.filter(|(_, state)| *state != StateId::AIR && !self.shapes.get(*state).liquid).collect();
        if cells.is_empty() {
            return Err(StageError::Invalid(format!("there are no blocks to cut in {area}")));
        }

        let mut blocks = Structure::new();
        blocks
            .set_all(cells.iter().map(|(at, state)| (at.offset(-origin.x, -origin.y, -origin.z), *state)))?;
        let structure =
            Spawn::at(origin.corner()).persistent().blocks(blocks).with(Body::kinematic(Shape::Blocks));
        let node = self.scene.spawn(structure)?;
        cells.into_iter().for_each(|(at, _)| self.write(at, StateId::AIR, false));
        Ok(node)
    }

    /// Puts a structure's blocks into the world, upright, at the nearest whole cells and quarter turn. The node is
    /// destroyed in the same commit, and its children stay where they are. Returns the box that the blocks fill.
    ///
    /// Nothing happens if a block is in the way, other than one that placing would replace, such as water.
    pub fn stamp(&mut self, node: NodeId) -> Result<BlockBox, StageError> {
        let unsuited = || StageError::Unsuited(node, "a structure");
        let (blocks, transform) =
            self.scene.blocks(node).cloned().zip(self.scene.transform(node)).ok_or_else(unsuited)?;
        // A yaw counts anticlockwise, and a turn clockwise.
        let quarters = (-transform.yaw() / FRAC_PI_2).round().rem_euclid(4.0) as u8;
        let turn = Turn { mirrored: false, quarters };
        let bounds = blocks.bounds().ok_or_else(unsuited)?;
        // The middle stays where it is, however far the origin lies from it.
        let middle = BlockPos::containing((bounds.min().corner() + bounds.max().corner() + 1.0) / 2.0);
        let (to, from) = (BlockPos::containing(transform.point(middle.corner() + 0.5)), turn.cell(middle));

        let mut cells = Vec::new();
        for (at, state) in blocks.cells() {
            let at = turn.cell(at).offset(to.x - from.x, to.y - from.y, to.z - from.z);
            if self.catalog.table().key(state).is_none() {
                return Err(StageError::Invalid(format!(
                    "node {node} holds {state:?}, which this world does not have"
                )));
            }
            let there = self.state(at)?;
            if !at.in_world() || there != StateId::AIR && !self.catalog.describe(there).replaceable {
                return Err(StageError::Occupied(at));
            }
            let turned = (quarters != 0).then(|| turn_key(self.key(state), turn));
            cells.push((at, turned.map_or(Ok(state), |key| self.intern(&key))?));
        }
        let chunks: BTreeSet<_> = cells.iter().map(|(at, _)| at.chunk()).collect();
        chunks.iter().try_for_each(|pos| self.check_at_hand(pos.origin()))?;
        self.check_room(cells.len() as u64, chunks.len() as u64)?;

        let is_saved = self.scene.is_saved(node);
        for child in self.scene.children(node).filter(|child| self.scene.is_alive(*child)).collect::<Vec<_>>()
        {
            self.scene.detach(child)?;
            if !self.scene.is_pinned(child) {
                self.scene.set_persistent(child, is_saved)?;
            }
        }
        self.scene.set_blocks(node, None)?;
        self.scene.remove::<Body>(node);
        self.scene.destroy(node);
        cells.iter().for_each(|(at, state)| self.write(*at, *state, false));
        Ok(cells.iter().map(|(at, _)| BlockBox::from(*at)).reduce(BlockBox::union).expect("it has bounds"))
    }

    /// Whether a write to a cell's chunk would be made within this tick.
    fn check_at_hand(&self, at: BlockPos) -> Result<(), StageError> {
        self.grid.snapshot(at.chunk()).filter(|_| !self.is_unloading_nodes).ok_or(NotLoaded(at.chunk()))?;
        self.check_unreserved(at.chunk())
    }
}
