//! What a room knows of each player, and does for them.

use std::time::Duration;

use worldd_blocks::TileHash;
use worldd_motion::WalkSettings;
use worldd_protocol::{Ack, Refusal, ServerMessage};
use worldd_scene::{SceneError, Spawn};
use worldd_schema::{DVec3, NodeId, Transform};
use worldd_voxel::{PlayerId, StateId};

use super::{PRESENT, Room, ViewerId, viewer};
use crate::viewer::Viewer;
use crate::{Entrant, Held, Player};

impl Room {
    /// Adds a player and welcomes them, unless the scene is full.
    pub fn enter(&mut self, entrant: &Entrant) -> Result<ViewerId, SceneError> {
        // The game starts before its first player is there.
        self.director.start(&mut self.stage);
        let node = self.spawn_player(entrant)?;
        let id = ViewerId(self.viewers.iter().position(Option::is_none).unwrap_or(self.viewers.len()) as u32);
        self.seat(id, entrant, node);
        self.stage.players.insert(entrant.player, node);
        self.director.call(&mut self.stage, "player_joined", |game, stage| game.player_joined(stage, node));
        Ok(id)
    }

    /// Tells the game that a player is about to go, so that what it makes of that can still be saved.
    pub fn prepare_to_leave(&mut self, id: ViewerId) {
        let node = self.player_node(id);
        // Their last commands come first.
        self.director.report_notices(&mut self.stage);
        self.director.call(&mut self.stage, "player_leaving", |game, stage| game.player_leaving(stage, node));
    }

    /// Removes a player.
    pub fn leave(&mut self, id: ViewerId) {
        let Viewer { player, node, .. } = self.unseat(id);
        self.remove_player(player, node);
    }

    pub(super) fn remove_player(&mut self, player: PlayerId, node: NodeId) {
        self.stage.players.remove(&player);
        self.stage.walkers.sync(&mut self.stage.scene);
        if let Some(slot) = self.scene().slot(node).filter(|_| self.stage.walker(node).is_some()) {
            self.stage.walkers.remove(slot);
        }
        self.stage.scene.pin(node, false);
        self.stage.scene.destroy(node);
    }

    /// A player's node.
    pub fn player_node(&self, id: ViewerId) -> NodeId {
        self.present(id).node
    }

    /// Where a player is.
    pub fn transform(&self, id: ViewerId) -> Transform {
        self.scene().transform_at(self.present(id).slot).expect(PINNED)
    }

    /// Where a node is, if a player's client has been told of it.
    pub fn seen_transform(&self, id: ViewerId, node: NodeId) -> Option<Transform> {
        self.scene().transform(node).filter(|_| self.present(id).feed.knows(self.scene(), node))
    }

    /// Puts a block in a player's hand, for others to see. Air empties it.
    pub fn hold(&mut self, id: ViewerId, state: StateId) {
        let Viewer { held, node, .. } = viewer(&mut self.viewers, id);
        if std::mem::replace(held, state) == state {
        } else if state == StateId::AIR {
            self.stage.scene.remove::<Held>(*node);
        } else {
            let block = self.stage.key(state).to_string();
            self.stage.scene.insert(*node, Held { block }).expect(PINNED);
        }
    }

    /// The block in a player's hand, which is air at first.
    pub fn held(&self, id: ViewerId) -> StateId {
        self.present(id).held
    }

    /// Where a player's eyes may have been when they sent an edit, which later moves can overtake. They count as standing.
    pub fn recent_eyes(&self, id: ViewerId, now: Duration) -> Vec<DVec3> {
        let viewer = self.present(id);
        let settings = self.stage.scene.get::<WalkSettings>(viewer.node).unwrap_or(&self.stage.walking);
        let rise = DVec3::Y * settings.clamped().eye_height;
        viewer.footprints.recent(now).chain([self.transform(id).position]).map(|feet| feet + rise).collect()
    }

    /// The name that a player logged in under.
    pub fn player_name(&self, id: ViewerId) -> &str {
        &self.present(id).entrant.name
    }

    /// Changes a player's view radius, up to the room's.
    pub fn set_view_radius(&mut self, id: ViewerId, radius: u8) {
        viewer(&mut self.viewers, id).radius = self.settings.view_radius(radius);
    }

    /// Answers a player's request in this tick.
    pub fn answer(&mut self, id: ViewerId, request: u64, outcome: Result<Ack, Refusal>) {
        self.urgent(id).answers.push((request, outcome));
    }

    /// Answers a player's `Ping` in this tick, unless another follows it.
    pub fn pong(&mut self, id: ViewerId, ping: u32) {
        self.urgent(id).ping = Some(ping);
    }

    /// Has a player's next answer follow the blocks of a structure that they have edited.
    pub fn edited_structure(&mut self, id: ViewerId, structure: NodeId) {
        viewer(&mut self.viewers, id).edited_structure = Some(structure);
    }

    /// Tells a player how far a long request has come, unless their client is behind with reading.
    pub fn progress(&mut self, id: ViewerId, request: u64, done: u64, total: u64) {
        self.notify(id, &ServerMessage::Progress { request, done, total });
    }

    /// Owes a client these tiles, as far as [`worldd_protocol::MAX_PENDING_TILES`] allows.
    pub fn fetch_tiles(&mut self, id: ViewerId, hashes: Vec<TileHash>) {
        viewer(&mut self.viewers, id).tiles.get_or_insert_default().owe(hashes);
    }

    /// The transport has taken this many more of the bytes that were put on a client's streams.
    pub fn drained(&mut self, id: ViewerId, bytes: u64) {
        viewer(&mut self.viewers, id).outbox.drained_bytes += bytes;
    }

    pub(super) fn present(&self, id: ViewerId) -> &Viewer {
        self.viewers[id.0 as usize].as_ref().expect(PRESENT)
    }

    fn spawn_player(&mut self, entrant: &Entrant) -> Result<NodeId, SceneError> {
        let (scene, mut walking) = (&mut self.stage.scene, self.stage.walking);
        let player = Player { id: entrant.player.to_string(), name: entrant.name.clone() };
        let node = scene.spawn(Spawn::at(entrant.transform).owner(entrant.player).with(player))?;
        scene.pin(node, true);
        if let Some(saved) = &entrant.saved {
            scene.load_traits(node, saved);
        }
        // Not what was saved: the configuration or the player's rights may have changed since.
        walking.may_fly |= entrant.rules.is_operator;
        scene.insert(node, walking).expect(PINNED);
        Ok(node)
    }
}

pub(super) const PINNED: &str = "a player's node stays, and walks, until they leave";
