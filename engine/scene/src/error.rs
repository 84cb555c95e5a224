//! Why a scene refused something.

use worldd_schema::{DVec3, NodeId};
use worldd_voxel::BlockPos;

use crate::limits::{MAX_TIMER_SECONDS, STRUCTURE_REACH};

/// Why a scene refused something. A call that fails changes nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SceneError {
    /// The node was destroyed, is not loaded, or never was.
    #[error("there is no node {0}: it was destroyed, or is not loaded")]
    NoSuchNode(NodeId),
    /// The node is destroyed or being unloaded, so its place in the tree is fixed.
    #[error("node {0} is destroyed or being unloaded, so it can't change parents or gain children")]
    Leaving(NodeId),
    /// What was asked would harm a player's node.
    #[error("node {node} is a player's, so it can't {action}")]
    Pinned {
        /// The node.
        node: NodeId,
        /// What it can't do.
        action: &'static str,
    },
    /// A node would be its own ancestor.
    #[error("node {child} can't be attached to node {parent}, which is itself or one of its descendants")]
    Cycle {
        /// The node that was to be attached.
        child: NodeId,
        /// Where.
        parent: NodeId,
    },
    /// A transform has a NaN, an infinity or a rotation of length 0.
    #[error("a transform must be finite, and its rotation must not be all zeros")]
    NotFinite,
    /// A position is too far out.
    #[error("{0} lies outside the world")]
    OutsideWorld(DVec3),
    /// A type was used as a trait, but the server was not told of it.
    #[error("the trait `{0}` is not registered: add it with `ServerBuilder::with_trait`")]
    NotRegistered(&'static str),
    /// Two types have the same trait name, or the same command name.
    #[error(
        "`{second}` can't be named {name:?}, since `{first}` is: rename it with #[worldd(name = \"..\")]"
    )]
    NameTaken {
        /// The name.
        name: String,
        /// The type that has it.
        first: &'static str,
        /// The type that was refused.
        second: &'static str,
    },
    /// A trait's or a command's schema breaks a rule.
    #[error("`{name}` can't be registered: {cause}")]
    BadSchema {
        /// The type.
        name: &'static str,
        /// The rule.
        cause: String,
    },
    /// No trait has this name.
    #[error("no trait is named {0:?}")]
    NoSuchTrait(String),
    /// A trait has no field of this name.
    #[error("the trait {trait_name:?} has no field {field:?}")]
    NoSuchField {
        /// The trait.
        trait_name: String,
        /// The field.
        field: String,
    },
    /// The node lacks a trait.
    #[error("node {node} does not have the trait {trait_name:?}")]
    MissingTrait {
        /// The node.
        node: NodeId,
        /// The trait.
        trait_name: String,
    },
    /// A value does not fit its field.
    #[error("the value for {trait_name}.{field} does not fit: {cause}")]
    Misfit {
        /// The trait.
        trait_name: String,
        /// The field.
        field: String,
        /// What is wrong with the value.
        cause: String,
    },
    /// A tag has no text.
    #[error("a tag can't be empty")]
    EmptyTag,
    /// A timer's delay or period is negative, NaN or too long.
    #[error("a timer takes from 0 to {MAX_TIMER_SECONDS} seconds, not {0}")]
    BadSeconds(f64),
    /// A cell is too far from its structure's origin.
    #[error("cell {0} is outside its structure, whose cells run from -{STRUCTURE_REACH} to {max}", max = STRUCTURE_REACH - 1)]
    OutsideStructure(BlockPos),
    /// There would be too many of something.
    #[error("over the limit of {limit} {what}")]
    Limit {
        /// What is counted.
        what: &'static str,
        /// The most that is allowed.
        limit: u64,
    },
    /// Saved nodes are damaged.
    #[error("saved nodes are malformed: {0}")]
    Malformed(String),
}

pub(crate) fn at_most(count: usize, limit: usize, what: &'static str) -> Result<(), SceneError> {
    if count <= limit { Ok(()) } else { Err(SceneError::Limit { what, limit: limit as u64 }) }
}
