//! Paths through live blocks for a body of any size, and the commands that walk them.
//! This crate never knows the scene, rigid bodies or a clock.
//!
//! Nothing is built ahead of a search. `survey` finds the spots where a body can be as they are asked for, `moves`
//! joins them, `search` runs A* over them and `smooth` straightens the result. `follower` decides when to plan, and
//! `steer` walks one leg.

mod body;
mod changes;
mod error;
mod estimate;
mod fit;
mod follower;
mod glance;
mod marks;
mod moves;
mod navigator;
mod path;
mod request;
mod search;
mod smooth;
mod spots;
mod steer;
mod survey;
mod sweep;
mod turns;

pub use error::{MAX_COST, MIN_COST, NavigationError};
pub use follower::{Follower, Progress};
pub use marks::{Area, AreaId, Link, LinkId, MAX_AREAS, MAX_LINKS, MarksImage};
pub use navigator::Navigator;
pub use path::{Outcome, Path, Travel, Waypoint};
pub use request::{MAX_BUDGET, PathRequest};
