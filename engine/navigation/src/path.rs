//! What a search finds.

use glam::DVec3;
use worldd_voxel::BlockBox;

use crate::LinkId;

/// Straight legs from a start to a goal, or as near to it as the search came.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path {
    pub(crate) waypoints: Vec<Waypoint>,
    pub(crate) outcome: Outcome,
    pub(crate) cost: f64,
    pub(crate) expansions: u32,
    /// All that the search looked at. Only a change in here can improve a partial path.
    pub(crate) searched: Option<BlockBox>,
}

/// The end of one leg of a path.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Waypoint {
    /// Where the feet are.
    pub position: DVec3,
    /// How the body gets here from the waypoint before.
    pub by: Travel,
}

/// A way to get from one waypoint to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Travel {
    /// On foot, with steps up and down.
    Walk,
    /// A jump up onto a ledge.
    Jump,
    /// A jump over a gap.
    Leap,
    /// Off an edge.
    Drop,
    /// Up or down a ladder, or off it.
    Climb,
    /// Through a liquid, or out of it.
    Swim,
    /// Along a link.
    Link(LinkId),
}

/// How a search ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The path reaches the goal.
    Complete,
    /// The budget ran out. The path leads to the place nearest the goal of those that were reached.
    OutOfBudget,
    /// No way leads to the goal through what is loaded. The path leads as near as one can get.
    NoWay,
    /// The start has no place for the body near it, or is not loaded. The path is empty.
    #[default]
    NoStart,
    /// The request fails [`PathRequest::check`](crate::PathRequest::check), or the start is not in the world. The path is empty.
    Invalid,
}

impl Path {
    /// A place at or by the start, and then the end of each leg.
    pub fn waypoints(&self) -> &[Waypoint] {
        &self.waypoints
    }

    /// Where the path ends, unless it is empty.
    pub fn end(&self) -> Option<DVec3> {
        self.waypoints.last().map(|last| last.position)
    }

    /// How the search ended.
    pub fn outcome(&self) -> Outcome {
        self.outcome
    }

    /// Whether the path reaches the goal.
    pub fn is_complete(&self) -> bool {
        self.outcome == Outcome::Complete
    }

    /// The length of all legs, in blocks.
    pub fn length(&self) -> f64 {
        self.waypoints.windows(2).map(|leg| leg[0].position.distance(leg[1].position)).sum()
    }

    /// What the path cost before it was smoothed. A block of plain ground costs 1.
    pub fn cost(&self) -> f64 {
        self.cost
    }

    /// How much of its budget the search used.
    pub fn expansions(&self) -> u32 {
        self.expansions
    }

    /// Adds a leg, unless it has no length.
    pub(crate) fn push(&mut self, position: DVec3, by: Travel) {
        if self.end() != Some(position) {
            self.waypoints.push(Waypoint { position, by });
        }
    }

    /// Empties the path and keeps its memory.
    pub(crate) fn reset(&mut self, outcome: Outcome) {
        self.waypoints.clear();
        (self.outcome, self.cost, self.expansions, self.searched) = (outcome, 0.0, 0, None);
    }
}
