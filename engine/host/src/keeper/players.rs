//! Saving players' places and traits while they are in the room.

use std::sync::Arc;

use worldd_schema::NodeId;
use worldd_voxel::PlayerId;

use super::Present;
use crate::world::World;

/// A player's way of walking comes from the configuration each time that they enter.
const WALKER: &str = "walker";

impl World {
    /// A player has entered the room as this node.
    pub fn keep_player(&mut self, id: PlayerId, node: NodeId) {
        self.keeper.players.insert(node, Present { id, is_waiting: false, has_new_traits: false });
    }

    /// A player is about to leave the room.
    pub fn release_player(&mut self, id: PlayerId, node: NodeId) {
        self.note_nodes(false);
        self.note_player(id, node);
        self.keeper.players.remove(&node);
        if self.ledger.open.players.contains_key(&id) {
            self.ledger.next();
        }
    }

    /// Has the next commit hold a player's place and traits, without causing one. Returns whether the traits differed.
    pub fn note_player(&mut self, id: PlayerId, node: NodeId) -> bool {
        let has_new_traits = self.keeper.players.get_mut(&node).map(|player| &mut player.has_new_traits);
        let (scene, mut nodes) = (self.room.scene(), Vec::new());
        if has_new_traits.is_some_and(std::mem::take) {
            scene.export(node, &mut nodes);
        }
        nodes.iter_mut().for_each(|node| node.traits.retain(|(name, _)| name != WALKER));
        let Some(player) = self.players.get_mut(&id) else { return false };
        let (Some(record), Some(transform)) = (&mut player.record, scene.transform(node)) else {
            return false;
        };

        let before = *record;
        (record.position, record.facing) = (transform.position.into(), [transform.yaw(), transform.pitch]);
        let saved = player.saved.as_ref().map_or(&[][..], |saved| &saved.traits);
        let differing = nodes.into_iter().next().filter(|now| now.traits != saved).map(Arc::new);
        // The record goes with the traits, since it is what keeps the player in memory until both are durable.
        if *record != before || differing.is_some() {
            self.ledger.open.players.insert(id, *record);
        }
        let Some(now) = differing else { return false };
        self.ledger.open.nodes.players.insert(id, now.clone());
        player.saved = Some(now);
        true
    }
}
