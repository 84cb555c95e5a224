//! What a room knows of each player, and does for them.

use std::time::Duration;

use worldd_blocks::TileHash;
use worldd_protocol::{Ack, Channel, Refusal, ServerMessage};
use worldd_schema::{DVec3, Transform};
use worldd_voxel::StateId;

use super::{PRESENT, Room, ViewerId, viewer};
use crate::avatar::Verdict;
use crate::viewer::Viewer;

impl Room {
    /// Where a player is.
    pub fn transform(&self, id: ViewerId) -> Transform {
        self.viewers[id.0 as usize].as_ref().expect(PRESENT).avatar.transform
    }

    /// Where a node is, if there is one of that id.
    pub fn node_position(&self, node: u64) -> Option<DVec3> {
        self.interest.position(node)
    }

    /// Puts a block in a player's hand, for others to see. Air empties it.
    pub fn hold(&mut self, id: ViewerId, state: StateId) {
        let Some(key) = self.catalog.table().key(state) else { return };
        let Viewer { held, node, .. } = viewer(&mut self.viewers, id);
        *held = state;
        self.interest.hold(*node, (state != StateId::AIR).then(|| key.clone()));
    }

    /// The block in a player's hand, which is air at first.
    pub fn held(&self, id: ViewerId) -> StateId {
        self.viewers[id.0 as usize].as_ref().expect(PRESENT).held
    }

    /// Where a player may have stood when they sent an edit, which later moves can overtake.
    pub fn recent_positions(&self, id: ViewerId, now: Duration) -> Vec<DVec3> {
        self.viewers[id.0 as usize].as_ref().expect(PRESENT).avatar.recent_positions(now)
    }

    /// Moves a player where their client says, or puts them back if they can't have got there.
    pub fn walk(&mut self, id: ViewerId, sequence: u64, teleport: u32, to: Transform, now: Duration) {
        let Viewer { avatar, node, .. } = viewer(&mut self.viewers, id);
        match avatar.try_move(sequence, teleport, to, now) {
            Verdict::Moved => self.interest.move_to(*node, to, self.tick),
            Verdict::Impossible => self.place(id, self.transform(id), false),
            Verdict::Outdated => {}
        }
    }

    /// Answers a player's request to teleport.
    pub fn teleport(&mut self, id: ViewerId, outcome: Result<Transform, Refusal>) {
        match outcome {
            Ok(to) => self.place(id, to, true),
            Err(refusal) => {
                viewer(&mut self.viewers, id)
                    .outbox
                    .push(Channel::Control, &ServerMessage::TeleportRefused(refusal));
            }
        }
    }

    /// Changes a player's view radius, up to the room's.
    pub fn set_view_radius(&mut self, id: ViewerId, radius: u8) {
        viewer(&mut self.viewers, id).radius = self.settings.view_radius(radius);
    }

    /// Answers a player's request in this tick.
    pub fn answer(&mut self, id: ViewerId, request: u64, outcome: Result<Ack, Refusal>) {
        viewer(&mut self.viewers, id).answers.push((request, outcome));
    }

    /// Tells a player how far a long request has come, unless their client is behind with reading.
    pub fn progress(&mut self, id: ViewerId, request: u64, done: u64, total: u64) {
        let viewer = viewer(&mut self.viewers, id);
        if viewer.space() > 0 {
            viewer.outbox.push(Channel::Control, &ServerMessage::Progress { request, done, total });
        }
    }

    /// Owes a client these tiles, as far as [`worldd_protocol::MAX_PENDING_TILES`] allows.
    pub fn fetch_tiles(&mut self, id: ViewerId, hashes: Vec<TileHash>) {
        viewer(&mut self.viewers, id).tiles.get_or_insert_default().owe(hashes);
    }

    /// The transport has taken this many more of the bytes that were put on a client's streams.
    pub fn drained(&mut self, id: ViewerId, bytes: u64) {
        viewer(&mut self.viewers, id).outbox.drained_bytes += bytes;
    }

    fn place(&mut self, id: ViewerId, transform: Transform, requested: bool) {
        let Viewer { avatar, outbox, node, .. } = viewer(&mut self.viewers, id);
        avatar.place(transform);
        outbox
            .push(Channel::Control, &ServerMessage::Teleport { id: avatar.teleports, requested, transform });
        self.interest.move_to(*node, transform, self.tick);
    }
}
