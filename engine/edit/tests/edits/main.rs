//! Edits from their text to their blocks.

mod json;
mod limits;
mod nodes;
mod random;
mod shapes;
mod terrain;
mod text;
mod transfers;
mod twin;
mod world;
