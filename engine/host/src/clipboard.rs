//! Clipboards as the operator sees them: filled from a file, and read back. All of this runs on workers.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;
use worldd_blocks::Registry;
use worldd_chunk_store::{Author, WorldReader};
use worldd_formats::{Contents, FileError, count_nodes};
use worldd_protocol::{Refusal, RefusalCode};
use worldd_scene::{decode_nodes, encode_nodes};
use worldd_schema::NodeId;
use worldd_voxel::{BlockBox, BlockKey, Volume};

use crate::{AdminError, AdminReply, ErrorKind};

/// A clipboard goes in one commit, which other edits wait for. This holds about 250 million cells of terrain.
const MAX_CLIPBOARD_BYTES: usize = 32 << 20;

/// What a clipboard holds.
#[derive(Debug)]
pub struct Clipboard {
    /// Its box, where it was copied or in its file's coordinates.
    pub bounds: BlockBox,
    /// The number of cells that are not air.
    pub non_air: u64,
    /// The number of nodes.
    pub nodes: u64,
    /// For one that has just been filled from a file: how many things of each kind were not read.
    pub lost: BTreeMap<String, u64>,
    /// For the same: whether the empty cells are part of the build. If not, it is to be pasted without air.
    pub has_air: Option<bool>,
    /// The flat colour of each key but air, since a client knows only the keys that its world has.
    pub colors: BTreeMap<String, [u8; 3]>,
    /// The encoded volume.
    pub encoded: Vec<u8>,
}

/// Reads a builder's file, whose format is told by its content.
pub fn from_file(file: &[u8], registry: &Registry) -> Result<Clipboard, Refusal> {
    let Contents { mut volume, left_out, has_air, .. } = worldd_formats::read(file).map_err(bad_file)?;
    let nodes = disown_nodes(&mut volume)?;
    let encoded = encode(&volume, "the build", "import the file instead")?;
    let (bounds, non_air, colors) = (volume.bounds, volume.non_air(), colors(&volume, registry));
    Ok(Clipboard { bounds, non_air, nodes, lost: left_out, has_air: Some(has_air), colors, encoded })
}

pub fn read(reader: &WorldReader<'_>, author: Author, registry: &Registry) -> Result<AdminReply, AdminError> {
    let empty =
        || AdminError::new(ErrorKind::NotFound, "that clipboard is empty; copy a box or put a file first");
    let volume = reader.clipboard(author)?.ok_or_else(empty)?;
    Ok(AdminReply::Clipboard(Arc::new(Clipboard {
        bounds: volume.bounds,
        non_air: volume.non_air(),
        nodes: count_nodes(&volume).map_err(|error| AdminError::new(ErrorKind::Damaged, error))?,
        lost: BTreeMap::new(),
        has_air: None,
        colors: colors(&volume, registry),
        encoded: volume.encode(),
    })))
}

/// A volume as it is stored, if it fits a clipboard.
pub fn encode(volume: &Volume, what: &str, mend: &str) -> Result<Vec<u8>, Refusal> {
    let bytes = volume.encode();
    if bytes.len() > MAX_CLIPBOARD_BYTES {
        let (size, limit) = (bytes.len().div_ceil(1 << 20), MAX_CLIPBOARD_BYTES >> 20);
        let reason = format!("{what} takes {size} MiB, and a clipboard holds {limit}; {mend}");
        return Err(Refusal::new(RefusalCode::TooLarge, reason));
    }
    Ok(bytes)
}

fn colors(volume: &Volume, registry: &Registry) -> BTreeMap<String, [u8; 3]> {
    let color = |key: &BlockKey| (key.to_string(), registry.describe(key).color);
    volume.table.keys().iter().skip(1).map(color).collect()
}

/// A paste of a clipboard keeps references to nodes that are not in it, and a file's would then name strangers in
/// this world. So they are given an id that no world reaches. Returns the number of nodes.
fn disown_nodes(volume: &mut Volume) -> Result<u64, Refusal> {
    if volume.nodes.is_empty() {
        return Ok(0);
    }
    let mut nodes = decode_nodes(&volume.nodes).map_err(|error| Refusal::new(RefusalCode::Invalid, error))?;
    let ids: HashSet<_> = nodes.iter().map(|node| node.id).collect();
    for (_, value) in nodes.iter_mut().flat_map(|node| &mut node.traits).flat_map(|(_, fields)| fields) {
        value.map_nodes(&mut |id| if ids.contains(&id) { id } else { NodeId::MAX });
    }
    volume.nodes = encode_nodes(&nodes, true);
    Ok(nodes.len() as u64)
}

fn bad_file(error: FileError) -> Refusal {
    match error {
        FileError::TooLarge { .. } => Refusal::new(RefusalCode::TooLarge, error),
        // The importer's own words offer Minecraft worlds too.
        FileError::Unknown => Refusal::new(
            RefusalCode::Invalid,
            "the file is in no format that a clipboard takes: give a Sponge .schem, a MagicaVoxel .vox or a .scene",
        ),
        _ => Refusal::new(RefusalCode::Invalid, error),
    }
}
