//! Drives `Lighting` as a host does, and holds it to the plain recomputation.

mod bytes;
mod cases;
mod host;
mod random;
mod stored;
mod world;
