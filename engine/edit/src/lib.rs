//! Bulk edits as pure functions: patterns, masks, shapes, terrain tools and pastes.
//! This crate never knows who asked, or the store.
//!
//! [`Op`]s are checked into an [`Edit`], whose [`Evaluation`] gives any chunk as the edit leaves it. The result is the
//! same for any order of chunks and any number of evaluations, so a large edit can be cut up among threads.

mod canvas;
mod dice;
mod edit;
mod error;
mod evaluation;
mod index;
mod limits;
mod mask;
mod nodes;
mod op;
mod pattern;
mod placement;
mod plan;
mod selection;
mod shape;
mod step;
mod text;

pub use edit::{Context, Edit};
pub use error::{EditError, EditErrorKind};
pub use evaluation::Evaluation;
pub use limits::*;
pub use nodes::PastedNodes;
pub use op::{Axis, Op};
