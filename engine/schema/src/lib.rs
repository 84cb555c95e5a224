//! Trait and command schemas, their values and their codecs. This crate never knows voxels.
//!
//! ```
//! use worldd_schema::{Trait, Value};
//!
//! #[derive(Clone, Default, Trait)]
//! struct Health {
//!     #[worldd(rate = 10, newest, quantize(min = 0.0, max = 1.0, bits = 8))]
//!     fraction: f32,
//! }
//!
//! assert_eq!(Health::schema().name, "health");
//! assert_eq!(Health { fraction: 0.5 }.get(0), Value::Float(0.5));
//! ```

// The derive macros name this crate in the same way inside it as in its doctests.
extern crate self as worldd_schema;

mod check;
mod codec;
mod data;
mod derived;
mod handshake;
mod kind;
pub mod limits;
mod misfit;
mod number;
mod quaternion;
mod schema;
mod tagged;
mod transform;
mod value;
#[doc(hidden)]
pub mod wire;

pub use data::{Bytes, Command, Data, Trait};
pub use glam::{DQuat, DVec2, DVec3};
pub use kind::Kind;
pub use misfit::Misfit;
pub use schema::{Audience, Authority, CommandSchema, Delivery, Field, Schema, Schemas, Sender};
pub use transform::{POSITION_STEPS, Transform};
pub use value::{Name, NodeId, Value};
pub use worldd_derive::{Command, Data, Trait};

/// What the derive macros' output uses. A crate that re-exports the macros re-exports this, or this whole
/// crate, under the same name.
#[doc(hidden)]
pub mod __schema {
    pub use crate::*;
}

#[doc(hidden)]
pub mod __derived {
    pub use crate::derived::*;
}
