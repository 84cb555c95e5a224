//! A daemon as a state machine: logins, rooms, loading and eviction, commits and acknowledgements.
//! This crate never knows sockets, threads, clocks or async.
//!
//! [`Host::tick`] takes inputs and the time, and returns frames, [`Work`] and commits. Whoever drives it runs the
//! last two on a [`Depot`], the only part that touches a store, and feeds the results to a later tick. Rooms share
//! nothing, so a driver may also run each one's [`Turn`] on any thread.

mod access;
mod actions;
mod admin;
mod apply;
mod archive;
mod census;
mod chat;
mod clipboard;
mod depot;
mod error;
mod extract;
mod game;
mod generators;
mod history;
mod horizon;
mod host;
mod images;
mod inbox;
mod io;
mod jobs;
mod keeper;
mod ledger;
mod light;
mod login;
mod operator;
mod players;
mod replay;
mod requests;
mod residency;
mod roster;
mod scripting;
mod source;
mod stats;
mod structures;
mod trouble;
mod turn;
mod world;

pub use access::{Actor, Policy, Region, Role, RoleLimits, Secret, check_in_world};
pub use admin::{
    AdminReply, AdminRequest, Change, NewWorld, OpList, Program, SettingsChange, StageProgram, WorldInfo,
    spelt_world_name, world_name,
};
pub use archive::MAX_SNAPSHOT_BYTES;
pub use clipboard::Clipboard;
pub use depot::{Depot, Maintenance, Recorder};
pub use error::{AdminError, ErrorKind};
pub use extract::Exported;
pub use generators::Generators;
pub use history::{CellHistory, Rollback, moment};
pub use host::{
    Accomplished, AnalyticsQuery, Bulletin, GameFactory, GameSettings, Host, HostRequest, HostSettings,
    HostStats, Mission, News, Pace, RoomOp, Tickets, Visit, Wish,
};
pub use io::{CallId, Input, Lane, Outcome, Output, Report, Ticket, Work, WorldId};
pub use jobs::{JobInfo, JobState};
pub use login::LOGIN_TIMEOUT;
pub use replay::{Difference, Replayed, Unpack, replay};
pub use roster::{AccessOp, Claims, Record, Tokens, fit_name};
pub use stats::{WireBytes, WorldStats};
pub use turn::Turn;
pub use worldd_sim::{Allowance, ConnectionId, Game, Outgoing, RoomSettings};
