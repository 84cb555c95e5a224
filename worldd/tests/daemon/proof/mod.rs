//! What `kill -9` can't show, and what every later version must still do.

#[cfg(target_os = "linux")]
pub mod disk;
mod exchange;
mod fixtures;
#[cfg(target_os = "linux")]
mod syncs;
