//! What a room is told when it starts, and when a player enters.

use worldd_protocol::Rules;
use worldd_schema::Transform;
use worldd_voxel::PlayerId;

use crate::ConnectionId;

/// How a room serves its clients.
#[derive(Clone, Copy, Debug)]
pub struct RoomSettings {
    /// The rates and limits for a guest.
    pub rules: Rules,
    /// What one client is sent on streams.
    pub send_budget_bytes_per_second: u32,
    /// What one client is sent of other nodes' movement.
    pub movement_budget_bytes_per_second: u32,
    /// Whether to serve clients on the threads of the current rayon pool. The frames are the same.
    pub parallel: bool,
}

impl Default for RoomSettings {
    fn default() -> Self {
        Self {
            rules: Rules::default(),
            // The default view, 2,553 chunks at about 400 bytes, in half a second.
            send_budget_bytes_per_second: 2_000_000,
            // Three datagrams in each of 20 sends: about 230 nodes at the full rate.
            movement_budget_bytes_per_second: 60_000,
            parallel: false,
        }
    }
}

impl RoomSettings {
    pub(crate) fn view_radius(&self, asked: u8) -> u8 {
        if asked == 0 { self.rules.max_view_radius } else { asked.min(self.rules.max_view_radius) }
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
}
