//! Taking a box out of one moment of a stored world: as a volume, a file or a map.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use worldd_blocks::{Catalog, DrawMode, Registry};
use worldd_chunk_store::{StoreError, WorldReader};
use worldd_formats::map::{Canvas, Paint, PaintKind};
use worldd_formats::{Format, Written};
use worldd_scene::{NodeData, encode_nodes};
use worldd_voxel::{BlockBox, Chunk, ChunkPos, ColumnPos, StateId, Volume};
use worldd_voxel::{MAX_VOLUME_CHUNKS, MAX_VOLUME_NODE_BYTES, MAX_VOLUME_NODES, MAX_VOLUME_STRUCTURE_CHUNKS};

use crate::keeper::cell_of;
use crate::source::Source;
use crate::{AdminError, AdminReply, ErrorKind};

/// A square of 8 km, which takes about a minute if it must be generated.
const MAX_COLUMNS: u64 = 513 * 513;

/// Chunks are generated this many at a time, since a map needs none below the ground.
const CHUNKS_PER_STEP: usize = 8;

/// Fails once long work is no longer wanted.
pub type Proceed<'a> = &'a dyn Fn() -> Result<(), StoreError>;

/// What an export wrote.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Exported {
    /// The number of cells that are not air.
    pub non_air: u64,
    /// The number of persistent nodes in the trees whose roots lie in the box.
    pub nodes: u64,
    /// How many of either the format could not hold exactly, by what became of them.
    pub lost: BTreeMap<String, u64>,
}

/// The blocks and the persistent nodes of a box, with only the keys that they use.
pub fn volume(
    source: &Source,
    reader: &WorldReader<'_>,
    area: BlockBox,
    proceed: Proceed<'_>,
) -> Result<Volume, AdminError> {
    let (table, mut volume) = (reader.table()?, Volume::new(area));
    let mut states = vec![StateId::AIR; table.keys().len()];
    descend(source, reader, area, proceed, &mut |pos, mut chunk| {
        volume.clip(pos, &mut chunk);
        for (state, _) in chunk.counts() {
            states[state.index()] = volume.table.intern(&table.keys()[state.index()])?;
        }
        chunk.translate(&states).expect("a source checks its chunks against the table");
        volume.insert(pos, chunk);
        if volume.chunks.len() > MAX_VOLUME_CHUNKS {
            let message = format!(
                "the box has blocks in over {MAX_VOLUME_CHUNKS} chunks of 16³, which is the limit; split it"
            );
            return Err(AdminError::new(ErrorKind::TooLarge, message));
        }
        Ok(false)
    })?;

    let mut nodes = nodes(source, reader, area, proceed)?;
    for blocks in nodes.iter_mut().filter_map(|node| node.blocks.as_mut()) {
        for (state, _) in blocks.chunks().values().flat_map(|chunk| chunk.counts()) {
            states[state.index()] = volume.table.intern(&table.keys()[state.index()])?;
        }
        blocks.translate(&states).expect("the reader checks structures against the table");
    }
    if !nodes.is_empty() {
        volume.nodes = encode_nodes(&nodes, true);
    }
    if volume.nodes.len() > MAX_VOLUME_NODE_BYTES {
        let message = "the box's nodes take over 64 MiB, which is the limit; split it";
        return Err(AdminError::new(ErrorKind::TooLarge, message));
    }
    Ok(volume)
}

fn nodes(
    source: &Source,
    reader: &WorldReader<'_>,
    area: BlockBox,
    proceed: Proceed<'_>,
) -> Result<Vec<NodeData>, AdminError> {
    let (mut nodes, mut chunks) = (Vec::new(), 0);
    for column in area.columns() {
        proceed()?;
        for found in source.trees(reader, column, area.chunk_heights()) {
            let (_, tree) = found?;
            if area.contains(cell_of(tree[0].transform.position)) {
                chunks += tree
                    .iter()
                    .flat_map(|node| &node.blocks)
                    .map(|blocks| blocks.chunks().len())
                    .sum::<usize>();
                nodes.extend_from_slice(&tree);
            }
        }
        if nodes.len() > MAX_VOLUME_NODES || chunks > MAX_VOLUME_STRUCTURE_CHUNKS {
            let message = format!(
                "the box has over {MAX_VOLUME_NODES} nodes, or over {MAX_VOLUME_STRUCTURE_CHUNKS} chunks in their \
                 structures, which are the limits; split it"
            );
            return Err(AdminError::new(ErrorKind::TooLarge, message));
        }
    }
    Ok(nodes)
}

pub fn file(volume: &Volume, format: Format, registry: &Registry) -> Result<AdminReply, AdminError> {
    let written = worldd_formats::write(format, volume, &|key| registry.describe(key).color);
    let too_large = |error| AdminError::new(ErrorKind::TooLarge, error);
    let Written { bytes, lost } = written.map_err(too_large)?;
    let nodes = worldd_formats::count_nodes(volume).map_err(too_large)?;
    Ok(AdminReply::File(bytes, Exported { non_air: volume.non_air(), nodes, lost }))
}

/// A box from above, as a PNG.
pub fn map(
    source: &Source,
    reader: &WorldReader<'_>,
    catalog: &Catalog,
    area: BlockBox,
    scale: Option<u32>,
    proceed: Proceed<'_>,
) -> Result<Vec<u8>, AdminError> {
    let mut canvas = Canvas::new(area, scale).map_err(|error| AdminError::new(ErrorKind::Invalid, error))?;
    let paint = |state| {
        let block = catalog.describe(state);
        let kind = match block.look.mode {
            DrawMode::Invisible => PaintKind::Clear,
            DrawMode::Translucent if block.liquid => PaintKind::Liquid,
            DrawMode::Translucent => PaintKind::Glass,
            // Grass and flowers would only speckle the ground.
            _ if block.collision.is_empty() && !block.liquid && block.optics.emission == [0; 3] => {
                PaintKind::Clear
            }
            _ => PaintKind::Solid,
        };
        Paint { color: block.color, kind }
    };
    descend(source, reader, area, proceed, &mut |pos, chunk| Ok(canvas.add(pos, &chunk, &paint)))?;
    Ok(canvas.png())
}

/// Visits each column's chunks that are not air, from the top down, until `visit` says that it has seen enough.
fn descend(
    source: &Source,
    reader: &WorldReader<'_>,
    area: BlockBox,
    proceed: Proceed<'_>,
    visit: &mut dyn FnMut(ChunkPos, Chunk) -> Result<bool, AdminError>,
) -> Result<(), AdminError> {
    let columns = area.column_count();
    if columns > MAX_COLUMNS {
        let message = format!(
            "the box covers {columns} columns of 16 by 16 blocks, and the limit is {MAX_COLUMNS}; split it"
        );
        return Err(AdminError::new(ErrorKind::TooLarge, message));
    }
    let steps = |column: ColumnPos| {
        let clip = move |run: RangeInclusive<i32>| {
            let (low, high) = (area.min().chunk().y.max(*run.start()), area.max().chunk().y.min(*run.end()));
            (low..=high)
                .rev()
                .step_by(CHUNKS_PER_STEP)
                .map(move |top| low.max(top + 1 - CHUNKS_PER_STEP as i32)..=top)
        };
        source.occupied(reader, column).into_iter().flat_map(clip)
    };
    'columns: for column in area.columns() {
        for heights in steps(column) {
            proceed()?;
            for (y, found) in
                heights.clone().rev().zip(source.chunks(reader, column, heights).into_iter().rev())
            {
                let (chunk, _) = found?;
                if !chunk.is_empty() && visit(column.chunk(y), Chunk::clone(&chunk))? {
                    continue 'columns;
                }
            }
        }
    }
    Ok(())
}
