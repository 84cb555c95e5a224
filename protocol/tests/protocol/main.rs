//! The protocol's messages and records, through their bytes.

mod definitions;
mod records;
mod wire;
