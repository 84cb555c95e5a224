//! What a room is told when it starts, and when a player enters.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use worldd_blocks::Catalog;
use worldd_motion::{Bounds, WalkSettings};
use worldd_protocol::records::EntryHash;
use worldd_protocol::{Environment, Rules};
use worldd_scene::{NodeData, Registry};
use worldd_schema::Transform;
use worldd_voxel::{BlockPos, PlayerId};

use crate::{ConnectionId, builtin_traits};

/// How a room serves its clients.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RoomSettings {
    /// The rates and limits for a guest.
    pub rules: Rules,
    /// The traits and commands: [`builtin_traits`], and the game's.
    #[serde(skip, default = "only_builtin")]
    pub traits: Arc<Registry>,
    /// What players walk with.
    pub walking: WalkSettings,
    /// What one client is sent on streams.
    pub send_budget_bytes_per_second: u32,
    /// What one client is sent of other nodes' movement.
    pub movement_budget_bytes_per_second: u32,
    /// How many whole views' worth of chunks a client who is no operator may take in. With 0 there is no limit.
    #[serde(default)]
    pub views_per_minute: u32,
    /// Whether a chunk that no open path leads to is kept from clients.
    pub hides_sealed_chunks: bool,
    /// Whether to serve clients on the threads of the current rayon pool. The frames are the same.
    pub parallel: bool,
}

impl Default for RoomSettings {
    fn default() -> Self {
        Self {
            rules: Rules::default(),
            traits: only_builtin(),
            walking: WalkSettings::default(),
            // The default view, 2,553 chunks at about 400 bytes with LZ4, in half a second.
            send_budget_bytes_per_second: 2_000_000,
            // One datagram in each of 20 sends: about 90 nodes at the full rate.
            movement_budget_bytes_per_second: 22_000,
            // Twice what flying at 20 blocks a second takes at view radius 8, and more at a larger one.
            views_per_minute: 15,
            hides_sealed_chunks: false,
            parallel: false,
        }
    }
}

impl RoomSettings {
    pub(crate) fn view_radius(&self, asked: u8) -> u8 {
        if asked == 0 { self.rules.max_view_radius } else { asked.min(self.rules.max_view_radius) }
    }
}

fn only_builtin() -> Arc<Registry> {
    Arc::new(builtin_traits())
}

/// What a room takes from its stored world.
#[derive(Clone, Debug)]
pub struct RoomWorld {
    /// Its name.
    pub name: String,
    /// Its time of day, sky, fog and sun.
    pub environment: Environment,
    /// What the chunks' ids stand for.
    pub catalog: Arc<Catalog>,
    /// The level of the darkest shade, or `None` if light is off.
    pub ambient: Option<u8>,
    /// Seeds the game's random source.
    pub seed: u64,
    /// The lowest id that no node has had.
    pub next_node: u64,
    /// The cell in which new players stand.
    pub spawn: BlockPos,
    /// The border and the lowest height.
    pub bounds: Bounds,
}

impl RoomWorld {
    /// A new world with these blocks.
    pub fn new(catalog: Arc<Catalog>, ambient: Option<u8>) -> Self {
        Self {
            name: String::new(),
            environment: Environment::default(),
            catalog,
            ambient,
            seed: 0,
            next_node: 1,
            spawn: BlockPos::default(),
            bounds: Bounds::default(),
        }
    }
}

/// A player who has logged in.
#[derive(Clone, Debug)]
pub struct Entrant {
    /// Their connection.
    pub connection: ConnectionId,
    /// The epoch that their entry starts.
    pub epoch: u32,
    /// The agreed protocol version.
    pub version: u16,
    /// The agreed capabilities.
    pub capabilities: u32,
    /// The frames of the block table that their client has kept.
    pub tables: Vec<EntryHash>,
    /// Who they are.
    pub player: PlayerId,
    /// What others see them called.
    pub name: String,
    /// Where they start.
    pub transform: Transform,
    /// The view radius that they asked for, or 0.
    pub view_radius: u8,
    /// The limits that apply to them.
    pub rules: Rules,
    /// Their node as it was saved, for its traits.
    pub saved: Option<NodeData>,
    /// The bytes of earlier epochs that the transport has yet to take.
    pub backlog: u64,
}
