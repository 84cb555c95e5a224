//! Rigid bodies, joints, structures and spatial queries. The scene's traits are the truth, and rapier follows them.
//! This crate never knows clients, the store, clocks, or how characters walk.

mod blocks;
mod body;
mod characters;
mod collide;
mod contact;
mod error;
mod forces;
mod forms;
mod image;
mod joint;
mod links;
mod physics;
mod proxies;
mod query;
mod report;
mod step;
mod sweep;
mod sync;
mod table;
mod waiting;

pub use body::{Body, BodyKind, Velocity};
pub use characters::{Character, Characters};
pub use contact::{Contact, Phase, Touched};
pub use error::PhysicsError;
pub use image::PhysicsImage;
pub use joint::{Joint, JointKind, Motor, Spring};
pub use physics::{Physics, register};
pub use query::{CastFilter, Hit, Ray, Space};
