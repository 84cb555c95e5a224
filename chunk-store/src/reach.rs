//! Where a tree's structures reach. Each such slab has a pointer to the tree, so that its load can bring the tree along.

use std::collections::BTreeMap;

use worldd_scene::NodeData;
use worldd_schema::{DVec3, NodeId, Transform};
use worldd_voxel::{BlockBox, BlockPos, ChunkPos};

use crate::keys::{self, Key};
use crate::{StoreError, Tree, TreeKey, WorldReader};

/// A slab is this many chunks of a column, from a multiple of it upwards. Its lowest chunk stands for it.
pub const SLAB_CHUNKS: i32 = 4;

/// What rests on a structure, or is about to hit it, is within this many blocks of it.
const MARGIN: f64 = 4.0;

/// What is filed in a slab.
#[derive(Debug, Default)]
pub struct SlabNodes {
    /// The trees whose root is in it. One that can't be read is an error in its place.
    pub trees: Vec<Result<(TreeKey, Tree), StoreError>>,
    /// The roots of the other trees that reach it.
    pub pointers: Vec<NodeId>,
}

/// The slabs, other than its root's, that the chunks of a tree's structures are in or near. They are sorted.
pub fn reach(tree: &[NodeData]) -> Vec<ChunkPos> {
    let structures = tree.iter().enumerate().filter_map(|(index, node)| Some((index, node.blocks.as_ref()?)));
    reach_of(
        tree,
        structures.flat_map(|(index, blocks)| blocks.chunks().keys().map(move |pos| (index, *pos))),
    )
}

/// The cell of the world that is nearest to a point.
pub fn cell_of(point: DVec3) -> BlockPos {
    BlockPos::containing(point.clamp(BlockBox::WORLD.min().corner(), BlockBox::WORLD.max().corner()))
}

impl WorldReader<'_> {
    /// What is filed in the slab that holds a chunk. `states` is the length of the block table.
    pub fn slab_nodes(&self, chunk: ChunkPos, states: usize) -> SlabNodes {
        let (chunk, mut nodes) = (slab_of(chunk), SlabNodes::default());
        let stored = self.stored(chunk.column()).ok();
        if stored.is_none_or(|stored| stored.may_have_trees) {
            nodes.trees = self.scan_trees(chunk.column(), chunk.y..=chunk.y + SLAB_CHUNKS - 1, states);
        }
        if stored.is_none_or(|stored| stored.may_have_pointers) {
            let end = |root| Key::Pointer(TreeKey { chunk, root: NodeId(root) });
            let keys = keys::between(end(0), end(u64::MAX));
            // The key says it all, so one with a damaged value still serves.
            let scanned = self.view.scan(&keys.start[..]..&keys.end[..], &mut |bytes, _| {
                if let Some(Key::Pointer(pointer)) = Key::parse(bytes) {
                    nodes.pointers.push(pointer.root);
                }
                Ok(())
            });
            nodes.trees.extend(scanned.err().map(Err));
        }
        nodes
    }
}

/// As [`reach`], from the structures' chunks, each after its node's place in the tree.
pub(crate) fn reach_of(tree: &[NodeData], chunks: impl Iterator<Item = (usize, ChunkPos)>) -> Vec<ChunkPos> {
    let (mut chunks, mut slabs) = (chunks.peekable(), Vec::new());
    if chunks.peek().is_none() {
        return slabs;
    }
    let mut frames = BTreeMap::<NodeId, Transform>::new();
    for node in tree {
        let parent = node.parent.and_then(|parent| frames.get(&parent));
        let mut frame = parent.map_or(node.transform, |parent| parent.then(node.transform));
        frame.rotation = frame.rotation.normalize();
        frames.insert(node.id, frame);
    }
    for (index, pos) in chunks {
        let frame = frames[&tree[index].id];
        let centre = frame.point(pos.origin().corner() + 8.0);
        let half = DVec3::AXES.map(|axis| (frame.rotation * axis).abs()).into_iter().sum::<DVec3>() * 8.0;
        let [min, max] = [centre - half - MARGIN, centre + half + MARGIN].map(cell_of);
        let heights = (slab_of(min.chunk()).y..=max.chunk().y).step_by(SLAB_CHUNKS as usize);
        for column in BlockBox::new(min, max).columns() {
            slabs.extend(heights.clone().map(|y| column.chunk(y)));
        }
    }
    slabs.sort_unstable();
    slabs.dedup();
    let home = slab_of(cell_of(tree[0].transform.position).chunk());
    slabs.retain(|slab| *slab != home);
    slabs.shrink_to_fit();
    slabs
}

fn slab_of(chunk: ChunkPos) -> ChunkPos {
    chunk.column().chunk(chunk.y - chunk.y.rem_euclid(SLAB_CHUNKS))
}
