//! A game's say in who walks where.

use glam::DVec3;
use worldd_motion::{WalkCommand, WalkSettings, WalkState};
use worldd_navigation::{Follower, Navigator, Path, PathRequest, Progress};
use worldd_schema::NodeId;
use worldd_voxel::StateId;

use super::{Stage, StageError, terrain};
use crate::walkers::{Driver, Pilot, Walker};

const MOB: &str = "a mob, which has WalkSettings and is no player";

impl Stage {
    /// What players walk with as they join. Any node with [`WalkSettings`] as a trait is a walker.
    pub fn walk_settings(&self) -> WalkSettings {
        self.walking
    }

    /// Has a mob run a command 60 times a second, until it is given another or a goal.
    pub fn walk(&mut self, mob: NodeId, command: WalkCommand) -> Result<(), StageError> {
        let walker = self.mob(mob)?;
        (walker.driver, walker.command) = (Driver::Held, command);
        Ok(())
    }

    /// Has a mob find its way to a goal, and again when blocks change. A chaser may call this in every tick.
    pub fn navigate(&mut self, mob: NodeId, request: impl Into<PathRequest>) -> Result<(), StageError> {
        let request = request.into();
        request.check().map_err(|error| StageError::Invalid(error.to_string()))?;
        match &mut self.mob(mob)?.driver {
            Driver::Following(follower) => follower.retarget(request),
            driver => *driver = Driver::Following(Box::new(Follower::new(request))),
        }
        Ok(())
    }

    /// How a mob is getting on, if it has a goal.
    pub fn progress(&self, mob: NodeId) -> Option<Progress> {
        match &self.walker(mob)?.driver {
            Driver::Following(follower) | Driver::Player(Pilot { guide: Some(follower), .. }) => {
                Some(follower.progress())
            }
            _ => None,
        }
    }

    /// Has a test's player walk to a goal, in place of their own commands, or ends that.
    #[doc(hidden)]
    pub fn guide(&mut self, player: NodeId, request: Option<PathRequest>) -> Result<(), StageError> {
        request
            .iter()
            .try_for_each(PathRequest::check)
            .map_err(|error| StageError::Invalid(error.to_string()))?;
        let pilot = self.walker_mut(player).and_then(Walker::pilot_mut);
        pilot.ok_or(StageError::Unsuited(player, "a player"))?.guide =
            request.map(Follower::new).map(Box::new);
        Ok(())
    }

    /// A walker's speed and what it stands on, as of its last step. A new one has none until things next move.
    pub fn walk_state(&self, walker: NodeId) -> Option<WalkState> {
        self.walker(walker).map(|walker| walker.state)
    }

    /// The last command that a walker ran. A player who is attached to a node still sends them, and can steer it so.
    pub fn last_command(&self, walker: NodeId) -> Option<WalkCommand> {
        self.walker(walker).map(|walker| walker.command)
    }

    /// Adds to a walker's velocity, in blocks a second.
    pub fn knock_back(&mut self, walker: NodeId, velocity: DVec3) -> Result<(), StageError> {
        if !velocity.is_finite() {
            return Err(StageError::Invalid(format!("{velocity} is not a velocity")));
        }
        self.walker_mut(walker).ok_or(StageError::Unsuited(walker, "a walker"))?.state.knock_back(velocity);
        Ok(())
    }

    /// Searches for a path at once, within the request's budget, for a body that stands at `from`.
    pub fn find_path(&mut self, body: &WalkSettings, from: DVec3, request: impl Into<PathRequest>) -> Path {
        self.sync();
        self.navigator.find(terrain!(self), body, from, &request.into())
    }

    /// The areas and links that all searches heed.
    pub fn navigator(&mut self) -> &mut Navigator {
        &mut self.navigator
    }

    /// Makes walking on or in a block, in any of its states, cost so many times the usual.
    pub fn set_block_cost(&mut self, block: &str, cost: f32) -> Result<(), StageError> {
        let state = self.state_id(block)?;
        let (name, keys) = (self.key(state).name().to_owned(), self.catalog.table().keys());
        for (id, _) in (0..).zip(keys).filter(|(_, key)| key.name() == name) {
            self.navigator
                .set_block_cost(StateId(id), cost)
                .map_err(|error| StageError::Invalid(error.to_string()))?;
        }
        Ok(())
    }

    /// How many walkers are not asleep.
    pub fn awake_walkers(&self) -> usize {
        self.walkers.awake_count()
    }

    pub(crate) fn walker(&self, id: NodeId) -> Option<&Walker> {
        self.walkers.get(self.scene.slot(id)?).filter(|walker| walker.id == id)
    }

    /// Also wakes it.
    pub(crate) fn walker_mut(&mut self, id: NodeId) -> Option<&mut Walker> {
        self.walkers.sync(&mut self.scene);
        self.walkers.get_mut(self.scene.slot(id)?)
    }

    fn mob(&mut self, id: NodeId) -> Result<&mut Walker, StageError> {
        self.walker_mut(id).filter(|walker| walker.pilot().is_none()).ok_or(StageError::Unsuited(id, MOB))
    }
}
