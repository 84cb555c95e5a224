//! A daemon as a state machine: logins, rooms, loading and eviction, commits and acknowledgements.
//! This crate never knows sockets, threads, clocks or async.
//!
//! [`Host::tick`] takes inputs and the time, and returns frames, [`Work`] and commits. Whoever drives it runs the
//! last two on a [`Depot`], the only part that touches a store, and feeds the results to a later tick.

mod access;
mod actions;
mod admin;
mod apply;
mod census;
mod clipboard;
mod depot;
mod error;
mod extract;
mod game;
mod generators;
mod history;
mod host;
mod io;
mod jobs;
mod keeper;
mod ledger;
mod light;
mod login;
mod operator;
mod players;
mod requests;
mod residency;
mod source;
mod structures;
mod world;

pub use access::{Policy, check_in_world};
pub use admin::{
    AdminReply, AdminRequest, Change, NewWorld, OpList, Program, SettingsChange, StageProgram, WorldInfo,
    world_name,
};
pub use clipboard::Clipboard;
pub use depot::Depot;
pub use error::{AdminError, ErrorKind};
pub use extract::Exported;
pub use generators::Generators;
pub use history::{CellHistory, Rollback};
pub use host::{GameFactory, Host, HostSettings, HostStats, Pace};
pub use io::{CallId, Input, Lane, Outcome, Output, Ticket, Work, WorldId};
pub use jobs::{JobInfo, JobState};
pub use login::LOGIN_TIMEOUT;
pub use worldd_sim::{Allowance, ConnectionId, Game, Outgoing, RoomSettings};
