//! The nodes that come with a paste, moved, turned and mirrored like its blocks.

use std::f64::consts::FRAC_1_SQRT_2;
use std::sync::Arc;

use foldhash::HashSet;
use worldd_blocks::turn_key;
use worldd_scene::{NodeData, SceneError, Structure, check_nodes, decode_nodes};
use worldd_schema::{DQuat, DVec3, NodeId, Transform};
use worldd_voxel::{BlockKey, BlockPos, Chunk, ChunkPos, LocalPos, Snapshot, StateId, Turn, Volume};
use worldd_voxel::{MAX_VOLUME_NODE_BYTES, MAX_VOLUME_NODES, MAX_VOLUME_STRUCTURE_CHUNKS};

use crate::EditError;
use crate::placement::Placement;
use crate::plan::outside;

/// The highest id, which no world ever reaches.
const NO_NODE: NodeId = NodeId((1 << 53) - 1);

/// A paste of a volume that has nodes.
#[derive(Debug)]
pub(crate) struct NodePaste {
    pub volume: Arc<Volume>,
    pub placement: Placement,
    /// Whether the volume came with the op, and so perhaps from another world.
    pub is_foreign: bool,
}

/// The nodes of one paste, in their places but still under the ids of their originals.
#[derive(Debug)]
pub struct PastedNodes {
    /// Their structures' ids index `keys`.
    nodes: Vec<NodeData>,
    keys: Vec<BlockKey>,
    motion: Transform,
    is_mirrored: bool,
    is_foreign: bool,
}

impl PastedNodes {
    /// The keys that their structures use.
    pub fn keys(&self) -> &[BlockKey] {
        &self.keys
    }

    /// The nodes, tree by tree with parents first, given a world's id for each of [`PastedNodes::keys`].
    pub fn nodes(&self, states: &[StateId]) -> Vec<NodeData> {
        let mut nodes = self.nodes.clone();
        for blocks in nodes.iter_mut().filter_map(|node| node.blocks.as_mut()) {
            *blocks = rebuilt(blocks, states, false);
        }
        nodes
    }

    /// Whether every frame, the world's too, has had its x reversed.
    pub fn is_mirrored(&self) -> bool {
        self.is_mirrored
    }

    /// What that makes of a transform within a frame.
    pub fn mirrored(&self, transform: Transform) -> Transform {
        if self.is_mirrored { mirror(transform) } else { transform }
    }

    /// How the world's points were turned and shifted after that.
    pub fn motion(&self) -> Transform {
        self.motion
    }

    /// Whether they came with the op, and not from the world's own clipboard.
    pub fn is_foreign(&self) -> bool {
        self.is_foreign
    }
}

pub(crate) fn place_all(pastes: &[NodePaste]) -> Result<Vec<PastedNodes>, EditError> {
    let bytes: usize = pastes.iter().map(|paste| paste.volume.nodes.len()).sum();
    if bytes > MAX_VOLUME_NODE_BYTES {
        let cause = format!("the pasted nodes take {} MiB, and the limit is 64", bytes.div_ceil(1 << 20));
        return Err(EditError::too_large(format!("{cause}; split the edit")));
    }
    let (mut nodes, mut chunks) = (0, 0);
    let place = |paste: &NodePaste| {
        let placed = paste.place()?;
        nodes += placed.nodes.len();
        chunks += structures(&placed.nodes).map(|blocks| blocks.chunks().len()).sum::<usize>();
        if nodes > MAX_VOLUME_NODES || chunks > MAX_VOLUME_STRUCTURE_CHUNKS {
            return Err(EditError::too_large(format!(
                "the pastes so far carry {nodes} nodes with {chunks} chunks of structures, and the limits are \
                 {MAX_VOLUME_NODES} and {MAX_VOLUME_STRUCTURE_CHUNKS}; split the edit"
            )));
        }
        Ok(placed)
    };
    pastes.iter().map(place).collect()
}

impl NodePaste {
    fn place(&self) -> Result<PastedNodes, EditError> {
        let unfit = |cause: SceneError| EditError::invalid(format!("the nodes can't be pasted: {cause}"));
        let mut nodes = decode_nodes(&self.volume.nodes).map_err(unfit)?;
        let keyless = || EditError::invalid("a structure of the volume names a block that has no key");
        let (keys, states) = self.used_keys(&nodes).ok_or_else(keyless)?;
        let (ids, mirrored): (HashSet<_>, _) =
            (nodes.iter().map(|node| node.id).collect(), self.placement.turn.mirrored);
        for node in &mut nodes {
            if node.parent.is_none() {
                self.check_place(node.transform.position)?;
            }
            node.blocks = node.blocks.as_ref().map(|blocks| rebuilt(blocks, &states, mirrored));
            node.transform = if mirrored { mirror(node.transform) } else { node.transform };
            if node.parent.is_none() {
                (node.transform, node.persistent) = (self.moved(node.transform), true);
            }
            // In this world the ids of nodes that were left behind would name others, or the copies.
            for (_, value) in
                node.traits.iter_mut().flat_map(|(_, fields)| fields).filter(|_| self.is_foreign)
            {
                value.map_nodes(&mut |id| if ids.contains(&id) { id } else { NO_NODE });
            }
        }
        // Together for ids that come twice, and apart since each tree must lie in one stretch.
        check_nodes(&nodes).map_err(unfit)?;
        nodes.chunk_by(|_, next| next.parent.is_some()).try_for_each(check_nodes).map_err(unfit)?;
        let motion = self.moved(Transform::default());
        Ok(PastedNodes { nodes, keys, motion, is_mirrored: mirrored, is_foreign: self.is_foreign })
    }

    /// A root that was above or below the world counts as being in the nearest cell of its box.
    fn check_place(&self, position: DVec3) -> Result<(), EditError> {
        let (bounds, mut cell) = (self.volume.bounds, BlockPos::containing(position));
        cell.y = cell.y.clamp(bounds.min().y, bounds.max().y);
        let image = self.placement.image(cell.into());
        if image.in_world() { Ok(()) } else { Err(outside(format!("a pasted node, at {image},"))) }
    }

    /// The keys that the structures will need, and the place among them of each of the volume's ids.
    fn used_keys(&self, nodes: &[NodeData]) -> Option<(Vec<BlockKey>, Vec<StateId>)> {
        // A structure turns with its node, so only a mirror changes its blocks.
        let turn = Turn { mirrored: self.placement.turn.mirrored, quarters: 0 };
        let table = self.volume.table.keys();
        let (mut keys, mut states) = (vec![BlockKey::air()], vec![StateId::AIR; table.len()]);
        for chunk in structures(nodes).flat_map(|blocks| blocks.chunks().values()) {
            for (state, _) in chunk.counts().filter(|(state, _)| *state != StateId::AIR) {
                if *states.get(state.index())? == StateId::AIR {
                    let key = &table[state.index()];
                    states[state.index()] = StateId(keys.len() as u32);
                    keys.push(if turn.mirrored { turn_key(key, turn) } else { key.clone() });
                }
            }
        }
        Some((keys, states))
    }

    /// Turns and shifts a root that is mirrored already.
    fn moved(&self, mut transform: Transform) -> Transform {
        let Turn { mirrored, quarters } = self.placement.turn;
        // Blocks turn about the middle of the cell 0,0,0, and a node was mirrored at its west side.
        let DVec3 { x, y, z } = transform.position + DVec3::X * f64::from(u8::from(mirrored));
        let (x, z) = [(x, z), (1.0 - z, x), (1.0 - x, 1.0 - z), (z, 1.0 - x)][usize::from(quarters % 4)];
        transform.position = DVec3::new(x, y, z) + self.placement.shift();
        let (sine, cosine) = match quarters % 4 {
            0 => return transform,
            1 => (-FRAC_1_SQRT_2, FRAC_1_SQRT_2),
            2 => (1.0, 0.0),
            _ => (FRAC_1_SQRT_2, FRAC_1_SQRT_2),
        };
        transform.rotation = (DQuat::from_xyzw(0.0, sine, 0.0, cosine) * transform.rotation).normalize();
        transform
    }
}

/// The mirror image along x of a node whose own x is reversed too, which keeps its frame right-handed.
fn mirror(mut transform: Transform) -> Transform {
    let [x, y, z, w] = transform.rotation.to_array();
    (transform.position.x, transform.rotation) = (-transform.position.x, DQuat::from_xyzw(x, -y, -z, w));
    transform
}

fn structures(nodes: &[NodeData]) -> impl Iterator<Item = &Structure> {
    nodes.iter().filter_map(|node| node.blocks.as_ref())
}

/// A structure with other ids, and perhaps mirrored along x.
fn rebuilt(blocks: &Structure, states: &[StateId], mirrored: bool) -> Structure {
    let mut result = Structure::new();
    for (&pos, original) in blocks.chunks() {
        let mut chunk = Chunk::clone(original);
        if mirrored {
            let across = |at: LocalPos| LocalPos::new(15 - at.x(), at.y(), at.z());
            LocalPos::all().for_each(|at| _ = chunk.set(at, original.get(across(at))));
        }
        chunk.translate(states).expect("each state has a key");
        let pos = if mirrored { ChunkPos { x: -1 - pos.x, ..pos } } else { pos };
        result.insert_chunk(pos, Arc::new(Snapshot::new(chunk))).expect("a structure's range is symmetric");
    }
    result
}
