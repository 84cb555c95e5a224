//! The walking controller, shapes and rays through blocks.
//! This crate never knows the scene, the wire or a clock, so that a client can run the same steps as its server.

mod block_shape;
mod command;
mod exact;
mod ray;
mod settings;
mod shape;
mod solid;
mod state;
mod state_bytes;
mod terrain;
mod walk;

pub use block_shape::{Aabb, BlockShape, Fill, ORDINARY_FRICTION, Shapes};
pub use command::{COMMAND_BITS, COMMAND_RATE, WalkCommand};
pub use ray::{BlockHit, MAX_REACH, Outline, cast_ray};
pub use settings::{MAX_SPEED, WalkMode, WalkSettings};
pub use shape::{Part, Primitive, Shape};
pub use solid::{Form, Solid, Solids};
pub use state::{Footing, WalkState};
pub use terrain::{Bounds, Chunks, Cursor, MAX_BOX_SIDE, Sparse, Terrain, block_boxes};
pub use walk::{Push, Stepped, step};
