//! Tests of the formats that hold a volume, and of maps, through the public interface.

mod common;
mod detect;
mod map;
mod mutation;
mod round_trips;
mod samples;
mod scene;
mod schem;
mod vox;
