//! What a server says of itself when a player enters a room.

use flatbuffers::{FlatBufferBuilder, WIPOffset};
use worldd_schema::{NodeId, Schemas, Transform};
use worldd_voxel::PlayerId;

use crate::frame::{fixed, put_transform, table, take_transform};
use crate::{ProtocolError, wire};

/// The start of an epoch: the player has entered a room.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Welcome {
    pub version: u16,
    pub capabilities: u32,
    pub player: PlayerId,
    pub node: NodeId,
    pub transform: Transform,
    pub schemas: Schemas,
    pub rules: Rules,
    /// The level of the darkest shade, or `None` if the world has no light.
    pub ambient: Option<u8>,
    pub room: String,
}

/// The rates and limits that a server holds a player to.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Rules {
    /// Ticks per second.
    pub tick_rate: u16,
    /// How often each second the server sends to a client.
    pub send_rate: u16,
    /// The largest view radius, in chunks.
    pub max_view_radius: u8,
    /// How far the horizon can reach, in blocks. With 0 there is none.
    pub max_horizon: u16,
    /// Whether the client reports its place with `Move`, instead of its commands with `Steps`.
    pub trusted_moves: bool,
    /// The highest speed of a trusted move, in blocks per second.
    pub max_speed: f64,
    /// How far from the eyes a cell may be to be edited, in blocks.
    pub reach: f64,
    /// How many cells may be edited per second.
    pub cells_per_second: u32,
    /// The most cells in one edit.
    pub max_edit_cells: u32,
    /// The most edits that may wait for their answers.
    pub max_pending_edits: u32,
    /// Whether the player may make bulk edits and copies.
    pub bulk_edits: bool,
    /// Whether the player may undo and redo their edits.
    pub undo: bool,
    /// Whether the player gave the admin token.
    pub is_operator: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            tick_rate: 60,
            send_rate: 20,
            max_view_radius: 8,
            max_horizon: 4096,
            trusted_moves: false,
            // A little over the speed of a long fall.
            max_speed: 80.0,
            reach: 8.0,
            cells_per_second: 200,
            max_edit_cells: 16,
            max_pending_edits: 256,
            bulk_edits: false,
            undo: false,
            is_operator: false,
        }
    }
}

pub(crate) fn build_welcome<'a>(
    b: &mut FlatBufferBuilder<'a>,
    welcome: &Welcome,
) -> WIPOffset<wire::Welcome<'a>> {
    let rules = welcome.rules;
    table!(b, Welcome(WelcomeArgs) {
        version: welcome.version,
        capabilities: welcome.capabilities,
        player: Some(b.create_vector(&welcome.player.0)),
        node: welcome.node.0,
        transform: put_transform(b, &welcome.transform),
        schemas: Some(b.create_vector(&welcome.schemas.encode())),
        tick_rate: rules.tick_rate,
        send_rate: rules.send_rate,
        max_view_radius: rules.max_view_radius,
        max_horizon: rules.max_horizon,
        trusted_moves: rules.trusted_moves,
        max_speed: rules.max_speed,
        reach: rules.reach,
        cells_per_second: rules.cells_per_second,
        max_edit_cells: rules.max_edit_cells,
        max_pending_edits: rules.max_pending_edits,
        bulk_edits: rules.bulk_edits,
        undo: rules.undo,
        is_operator: rules.is_operator,
        ambient: welcome.ambient,
        room: (!welcome.room.is_empty()).then(|| b.create_string(&welcome.room)),
    })
}

pub(crate) fn read_welcome(m: wire::Welcome<'_>) -> Result<Welcome, ProtocolError> {
    if m.ambient().is_some_and(|level| level > 15) {
        return Err("the ambient level is over 15".into());
    } else if m.max_horizon() > crate::MAX_HORIZON {
        return Err("the horizon is over 8,192 blocks away".into());
    }
    Ok(Welcome {
        version: m.version(),
        capabilities: m.capabilities(),
        player: PlayerId(fixed("a player id", m.player())?),
        node: NodeId(m.node()),
        transform: take_transform(m.transform())?,
        schemas: Schemas::decode(m.schemas().bytes())?,
        rules: Rules {
            tick_rate: m.tick_rate(),
            send_rate: m.send_rate(),
            max_view_radius: m.max_view_radius(),
            max_horizon: m.max_horizon(),
            trusted_moves: m.trusted_moves(),
            max_speed: m.max_speed(),
            reach: m.reach(),
            cells_per_second: m.cells_per_second(),
            max_edit_cells: m.max_edit_cells(),
            max_pending_edits: m.max_pending_edits(),
            bulk_edits: m.bulk_edits(),
            undo: m.undo(),
            is_operator: m.is_operator(),
        },
        ambient: m.ambient(),
        room: m.room().unwrap_or_default().into(),
    })
}
