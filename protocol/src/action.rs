//! What a client can ask of a world. Each request gets one `EditResult`.

use flatbuffers::{FlatBufferBuilder, UnionWIPOffset, WIPOffset};
use worldd_schema::NodeId;
use worldd_voxel::{BlockBox, BlockPos, Face};

use crate::client::message;
use crate::frame::{put_face, table, take_face};
use crate::{ProtocolError, wire};

/// What a request asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Sets cells to block keys.
    Edit {
        /// Whose cells they are: 0 for the world's, or a structure's node id.
        grid: u64,
        /// Each cell and its key.
        cells: Vec<(BlockPos, String)>,
    },
    /// Places a block as a click does, which picks its state.
    Place {
        /// Whose cell was clicked: 0 for the world's, or a structure's node id.
        grid: u64,
        /// The clicked cell.
        against: BlockPos,
        /// Its clicked face.
        face: Face,
        /// Whether the click was on the upper half of that face.
        upper_half: bool,
        /// Where the player looks, in radians anticlockwise from north. It is finite.
        yaw: f64,
        /// The block's key, or nothing for the held block.
        block: String,
    },
    /// Uses a block, such as a door.
    UseBlock {
        /// Whose cell it is: 0 for the world's, or a structure's node id.
        grid: u64,
        /// The cell.
        at: BlockPos,
    },
    /// Uses a node.
    UseNode(NodeId),
    /// Makes a bulk edit from JSON, as over HTTP: `{"ops": [...]}`.
    Bulk(String),
    /// Copies a box to the player's clipboard.
    Copy(BlockBox),
    /// Undoes the player's last edit.
    Undo,
    /// Makes the last undone edit again.
    Redo,
}

impl Action {
    /// The request's id and its action, if the frame holds a request.
    pub(crate) fn read(root: wire::ClientFrame<'_>) -> Result<Option<(u64, Self)>, ProtocolError> {
        let cell = |cell: &wire::Cell| BlockPos::new(cell.x(), cell.y(), cell.z());
        Ok(Some(if let Some(m) = root.message_as_edit() {
            let cells = m.cells().iter().map(|c| (BlockPos::new(c.x(), c.y(), c.z()), c.block().to_owned()));
            (m.request(), Self::Edit { grid: m.grid(), cells: cells.collect() })
        } else if let Some(m) = root.message_as_place() {
            if !m.yaw().is_finite() {
                return Err("a yaw must be a finite number".into());
            }
            let (against, face) = (cell(m.against()), take_face(m.face())?);
            let block = m.block().unwrap_or_default().to_owned();
            let (grid, upper_half) = (m.grid(), m.upper_half());
            (m.request(), Self::Place { grid, against, face, upper_half, yaw: m.yaw(), block })
        } else if let Some(m) = root.message_as_use_block() {
            (m.request(), Self::UseBlock { grid: m.grid(), at: cell(m.at()) })
        } else if let Some(m) = root.message_as_use_node() {
            (m.request(), Self::UseNode(NodeId(m.node())))
        } else if let Some(m) = root.message_as_bulk() {
            (m.request(), Self::Bulk(m.json().to_owned()))
        } else if let Some(m) = root.message_as_copy_box() {
            (m.request(), Self::Copy(BlockBox::new(cell(m.min()), cell(m.max()))))
        } else if let Some(m) = root.message_as_undo() {
            (m.request(), Self::Undo)
        } else if let Some(m) = root.message_as_redo() {
            (m.request(), Self::Redo)
        } else {
            return Ok(None);
        }))
    }

    pub(crate) fn build(
        &self,
        request: u64,
        b: &mut FlatBufferBuilder<'_>,
    ) -> (wire::ClientMessage, WIPOffset<UnionWIPOffset>) {
        let cell = |at: BlockPos| wire::Cell::new(at.x, at.y, at.z);
        match self {
            Self::Edit { grid, cells } => {
                let write = |(at, block): &(BlockPos, String)| {
                    let block = Some(b.create_string(block));
                    table!(b, CellWrite(CellWriteArgs) { x: at.x, y: at.y, z: at.z, block })
                };
                let cells: Vec<_> = cells.iter().map(write).collect();
                message!(b, Edit(EditArgs) { request, grid: *grid, cells: Some(b.create_vector(&cells)) })
            }
            Self::Place { grid, against, face, upper_half, yaw, block } => {
                let against = cell(*against);
                message!(b, Place(PlaceArgs) {
                    request,
                    grid: *grid,
                    against: Some(&against),
                    face: put_face(*face),
                    upper_half: *upper_half,
                    yaw: *yaw,
                    block: (!block.is_empty()).then(|| b.create_string(block)),
                })
            }
            Self::UseBlock { grid, at } => {
                let at = cell(*at);
                message!(b, UseBlock(UseBlockArgs) { request, grid: *grid, at: Some(&at) })
            }
            Self::UseNode(node) => message!(b, UseNode(UseNodeArgs) { request, node: node.0 }),
            Self::Bulk(json) => message!(b, Bulk(BulkArgs) { request, json: Some(b.create_string(json)) }),
            Self::Copy(area) => {
                let (min, max) = (cell(area.min()), cell(area.max()));
                message!(b, CopyBox(CopyBoxArgs) { request, min: Some(&min), max: Some(&max) })
            }
            Self::Undo => message!(b, Undo(UndoArgs) { request }),
            Self::Redo => message!(b, Redo(RedoArgs) { request }),
        }
    }
}
