//! What a host does with a room's nodes and its game.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use worldd_motion::Bounds;
use worldd_protocol::{Channel, ServerMessage};
use worldd_scene::{NodeData, Scene, SceneError};
use worldd_schema::NodeId;
use worldd_voxel::{BlockPos, ChunkPos, PlayerId, StateId};

use super::Room;
use crate::stage::Notice;
use crate::{BlockEvent, BlockEventKind, ChunkWrites, Game, Reservation, Stage};

impl Room {
    /// The nodes.
    pub fn scene(&self) -> &Scene {
        &self.stage.scene
    }

    /// The same, to change them.
    pub fn scene_mut(&mut self) -> &mut Scene {
        &mut self.stage.scene
    }

    /// Runs an embedder's code, after the game has started.
    pub fn with_stage(&mut self, run: impl FnOnce(&mut Stage)) {
        self.director.start(&mut self.stage);
        run(&mut self.stage);
    }

    /// Adds stored trees.
    pub fn load_nodes(&mut self, nodes: &[NodeData]) -> Result<(), SceneError> {
        self.stage.scene.load(nodes)
    }

    /// Takes trees away, once they have left the game's queries, and returns them as they are then. One that has
    /// been destroyed is returned empty.
    pub fn unload_nodes(&mut self, roots: &[NodeId]) -> Vec<Vec<NodeData>> {
        roots.iter().for_each(|root| self.stage.scene.retire(*root));
        self.stage.is_unloading_nodes = true;
        self.director.report_transitions(&mut self.stage);
        self.stage.is_unloading_nodes = false;
        let export = |root: &NodeId| {
            let mut tree = Vec::new();
            if !self.stage.scene.is_destroyed(*root) {
                self.stage.scene.export(*root, &mut tree);
            }
            tree
        };
        let trees = roots.iter().map(export).collect();
        self.stage.scene.remove_retired();
        trees
    }

    /// Moves the spawn and the bounds.
    pub fn set_places(&mut self, spawn: BlockPos, bounds: Bounds) {
        self.stage.spawn = spawn;
        if std::mem::replace(&mut self.stage.bounds, bounds) != bounds {
            self.stage.walkers.wake_near(glam::DVec3::splat(-1e9), glam::DVec3::splat(1e9));
            let viewers = self.viewers.iter_mut().flatten();
            viewers.for_each(|viewer| viewer.outbox.push(Channel::Control, &ServerMessage::Bounds(bounds)));
        }
    }

    /// Whether time passes in it: it has a game, a player or a place that is kept loaded, and has not stopped.
    pub fn is_running(&self) -> bool {
        let Self { stage, director, .. } = self;
        !self.has_stopped
            && (director.playing().is_some() || !stage.players.is_empty() || stage.keeps_a_place())
    }

    /// The first part of a tick, after its inputs: the game hears what has happened, and has its turn.
    pub fn begin_tick(&mut self) {
        self.director.begin_tick(&mut self.stage);
    }

    /// The second part: things move.
    pub fn simulate(&mut self, now: Duration) {
        if self.is_running() {
            self.director.simulate(&mut self.stage, self.settings.rules, now);
        }
        self.director.report_transitions(&mut self.stage);
    }

    /// The last part: destroyed nodes go.
    pub fn end_tick(&mut self) {
        match self.is_running() || !self.by_node.is_empty() {
            true => self.stage.scene.end_tick(),
            false => self.stage.scene.end_still_tick(),
        }
    }

    /// Ends the game. Nothing moves from now on.
    pub fn stop(&mut self) {
        if !std::mem::replace(&mut self.has_stopped, true) {
            self.director.stop(&mut self.stage);
        }
    }

    /// Asks the game. With none, all is allowed.
    pub fn allows(&mut self, hook: impl FnOnce(&mut dyn Game, &mut Stage) -> bool) -> bool {
        self.director.allows(&mut self.stage, hook)
    }

    /// The game, if it is a `G`, and its stage. It may not have started, or may have ended.
    pub fn game<G: Game>(&mut self) -> Option<(&mut G, &mut Stage)> {
        let game: &mut dyn Any = self.director.game()?;
        Some((game.downcast_mut()?, &mut self.stage))
    }

    /// The stage, without starting the game.
    pub fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }

    /// Whether there is a game to ask. One that has ended refuses.
    pub fn has_game(&self) -> bool {
        self.director.has_game()
    }

    /// Whether a game would hear of [`Room::report_block`].
    pub fn hears_blocks(&self) -> bool {
        self.director.playing().is_some_and(Game::hears_blocks)
    }

    /// Has the game hear of a change to a cell of the world or of a structure, at the start of its next tick.
    pub fn report_block(
        &mut self,
        structure: Option<NodeId>,
        at: BlockPos,
        states: [StateId; 2],
        by: Option<PlayerId>,
    ) {
        if states[0] != states[1] && self.hears_blocks() {
            let [before, after] = states.map(|state| self.stage.key(state).clone());
            let kind = BlockEventKind::of(&before, &after);
            self.stage.notices.push_back(Notice::Block(BlockEvent {
                kind,
                structure,
                at,
                before,
                after,
                player: by,
            }));
        }
    }

    /// Tells the game's writes which chunks a job has reserved.
    pub fn reserve(&mut self, reserved: Option<Arc<dyn Reservation>>) {
        self.stage.reserve(reserved);
    }

    /// Takes those of the game's writes that can be made now. Those to a chunk that can't be read are among them.
    pub fn take_writes(&mut self) -> Vec<(ChunkPos, Box<ChunkWrites>)> {
        self.stage
            .take_writes(|stage, pos| stage.grid.snapshot(pos).is_some() || self.unreadable.contains(&pos))
    }

    /// A mark for the game's writes so far.
    pub fn last_write(&self) -> u64 {
        self.stage.last_write()
    }

    /// A mark for the game's writes so far, and the highest mark all of whose writes have been taken.
    pub fn write_marks(&self) -> (u64, u64) {
        self.stage.write_marks()
    }
}
