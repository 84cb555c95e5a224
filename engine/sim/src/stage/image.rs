//! A stage as plain data, and the making of one from that.
//!
//! Rapier's contacts, a search under way and the orders of many lists all steer the following ticks, and none is in an
//! image. So the room that takes one goes on from it too, and then runs exactly as a room that is restored from it.

use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use worldd_blocks::Catalog;
use worldd_motion::{Shapes, WalkCommand, WalkState};
use worldd_navigation::{Follower, MarksImage, Navigator, PathRequest};
use worldd_physics::{Physics, PhysicsImage};
use worldd_protocol::Environment;
use worldd_scene::{Scene, SceneImage};
use worldd_schema::NodeId;
use worldd_voxel::BlockBox;

use super::{Stage, StageError};
use crate::RoomSettings;
use crate::walkers::{Driver, Walker, Walkers};

/// A stage between two ticks, without its chunks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StageImage {
    scene: SceneImage,
    walkers: Vec<WalkerImage>,
    physics: PhysicsImage,
    marks: MarksImage,
    kept: Vec<BlockBox>,
    environment: Environment,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct WalkerImage {
    node: NodeId,
    /// These two are as on the wire.
    state: Bytes,
    command: u64,
    goal: Option<PathRequest>,
}

impl Stage {
    pub(crate) fn image(&mut self) -> StageImage {
        self.sync();
        let walker = |walker: &Walker| {
            let mut state = Vec::new();
            walker.state.put(&mut state);
            let goal = if let Driver::Following(follower) = &walker.driver {
                Some(*follower.request())
            } else {
                None
            };
            WalkerImage { node: walker.id, state: state.into(), command: walker.command.pack(), goal }
        };
        StageImage {
            scene: self.scene.image(),
            walkers: self.walkers.iter().map(walker).collect(),
            physics: self.physics.image(),
            marks: self.navigator.image(),
            kept: self.kept().to_vec(),
            environment: self.environment(),
        }
    }

    /// Replaces all but the chunks and the writes that wait. If that fails, nothing changes. Players have no driver.
    pub(crate) fn resume(
        &mut self,
        image: &StageImage,
        settings: &RoomSettings,
        catalog: Arc<Catalog>,
    ) -> Result<(), StageError> {
        let mut scene = Scene::from_image(&image.scene, settings.traits.clone(), settings.rules.tick_rate)?;
        let navigator =
            Navigator::from_image(&image.marks).map_err(|error| StageError::Invalid(error.to_string()))?;
        image.environment.check().map_err(StageError::Invalid)?;

        let players = image.scene.pinned.iter().filter_map(|node| Some((scene.owner(*node)?, *node)));
        self.players = players.collect();
        (self.walkers, self.physics) =
            (Walkers::new(&mut scene), Physics::new(&mut scene, settings.walking.gravity));
        (self.scene, self.navigator, self.catalog, self.shapes) =
            (scene, navigator, catalog, Shapes::default());
        self.outgoing.clear();
        self.sync();
        self.physics.resume(&image.physics);
        for WalkerImage { node, state, command, goal } in &image.walkers {
            let Some(walker) = self.walker_mut(*node) else { continue };
            walker.state = WalkState::take(&mut &state[..]).unwrap_or(walker.state);
            walker.command = WalkCommand::unpack(*command);
            if let Some(goal) = goal.filter(|goal| goal.check().is_ok()) {
                walker.driver = Driver::Following(Box::new(Follower::new(goal)));
            }
        }
        if self.kept().is_empty() {
            image.kept.iter().for_each(|area| _ = self.keep_loaded(*area));
        }
        self.set_environment(image.environment)
    }
}
