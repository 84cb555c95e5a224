//! Bodies, joints, structures and queries, on real chunks and the built-in blocks.

mod bodies;
mod characters;
mod contacts;
mod hostile;
mod joints;
mod queries;
mod speed;
mod structures;
mod terrain;
mod world;
