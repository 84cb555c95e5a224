//! A room's nodes: the tree, traits, queries and timers.
//! This crate never knows physics, clients, the store or clocks.

mod access;
mod changes;
mod codec;
mod column;
mod data;
mod declared;
mod digest;
mod error;
mod grid;
mod image;
mod labels;
mod lifetime;
pub mod limits;
mod placement;
mod query;
mod random;
mod registry;
mod scene;
mod select;
mod spawn;
mod structure;
mod timers;
mod trait_set;
mod traits;
mod transfer;
mod tree;

pub use access::Visibility;
pub use changes::{Change, Changed, Interest, Tracker};
pub use codec::{decode_nodes, encode_nodes};
pub use data::{NodeData, SavedTimer, check_nodes, renumber};
pub use declared::Fields;
pub use error::SceneError;
pub use image::SceneImage;
pub use query::{Filter, NamedFilter, Query};
pub use random::{Random, Span};
pub use registry::Registry;
pub use scene::{Scene, Slot};
pub use select::{OnAncestor, OnParent, Select, Without};
pub use spawn::Spawn;
pub use structure::Structure;
pub use timers::Timer;
pub use trait_set::{TraitIndex, TraitSet};
