//! The Luau sandbox and its bindings.
//! This crate never knows sockets, disks or clocks.
//!
//! The API that scripts see is written in Luau, in the folder `luau`, on top of the functions in `natives`. The kit, in
//! the folder `kit`, uses only that API.

mod budget;
mod chat;
mod context;
mod definitions;
mod desk;
mod generator;
mod heard;
mod hooks;
mod kit;
mod metered;
mod natives;
mod package;
mod plain;
mod prelude;
mod sandbox;
mod scripts;
mod timing;
mod vm;

pub use budget::{Watchdog, watched};
pub use chat::{Argument, ArgumentKind, ChatCommand};
pub use definitions::{definitions, reference};
pub use desk::{Errand, Failure, Reply};
pub use generator::ScriptGenerator;
pub use kit::KIT_FILES;
pub use package::Package;
pub use plain::Plain;
pub use scripts::{Prepared, ScriptImage, ScriptLimits, Scripts, Setting};
