//! Where to go, and how.

use glam::DVec3;

use crate::NavigationError;
use crate::error::{check_point, check_range};

/// The most expansions that one search may be given.
pub const MAX_BUDGET: u32 = 65_536;

/// A goal, and the ways in which a body may get there.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct PathRequest {
    pub(crate) goal: DVec3,
    pub(crate) within: f64,
    pub(crate) budget: u32,
    pub(crate) max_drop: f64,
    pub(crate) slack: f64,
    pub(crate) ladders: bool,
    pub(crate) swim: bool,
    pub(crate) sprint: bool,
    pub(crate) gaps: bool,
}

impl PathRequest {
    /// A request to put the feet at `goal`. A goal a little above or below the ground means the ground there.
    pub fn to(goal: impl Into<DVec3>) -> Self {
        Self {
            goal: goal.into(),
            within: 0.25,
            budget: 1024,
            max_drop: 3.0,
            slack: 0.25,
            ladders: true,
            swim: true,
            sprint: false,
            gaps: true,
        }
    }

    /// How near to the goal is near enough, in a straight line. The default is 0.25.
    pub fn within(self, radius: f64) -> Self {
        Self { within: radius, ..self }
    }

    /// How many places a search may expand before it settles for a partial path. The default is 1,024.
    pub fn budget(self, expansions: u32) -> Self {
        Self { budget: expansions, ..self }
    }

    /// How far the body may fall, up to 64 blocks. The default is 3.
    pub fn max_drop(self, blocks: f64) -> Self {
        Self { max_drop: blocks, ..self }
    }

    /// By what share a path may cost more than the cheapest, for a much shorter search. The default is 0.25.
    pub fn slack(self, share: f64) -> Self {
        Self { slack: share, ..self }
    }

    /// Whether the body climbs. It does by default.
    pub fn ladders(self, ladders: bool) -> Self {
        Self { ladders, ..self }
    }

    /// Whether the body enters liquids. It does by default.
    pub fn swim(self, swim: bool) -> Self {
        Self { swim, ..self }
    }

    /// Whether the body runs, which also takes it over wider gaps. It does not by default.
    pub fn sprint(self, sprint: bool) -> Self {
        Self { sprint, ..self }
    }

    /// Whether the body jumps over gaps. It does by default.
    pub fn gaps(self, gaps: bool) -> Self {
        Self { gaps, ..self }
    }

    /// Where the request leads.
    pub fn goal(&self) -> DVec3 {
        self.goal
    }

    /// Says what is wrong with the request, if anything.
    pub fn check(&self) -> Result<(), NavigationError> {
        check_point("the goal", self.goal)?;
        check_range("within", self.within, 0.0, 4096.0)?;
        check_range("the budget", self.budget.into(), 1.0, MAX_BUDGET.into())?;
        check_range("max_drop", self.max_drop, 0.0, 64.0)?;
        check_range("slack", self.slack, 0.0, 10.0)
    }
}

impl From<DVec3> for PathRequest {
    fn from(goal: DVec3) -> Self {
        Self::to(goal)
    }
}
