//! What the operator can ask of a host as a whole, and how each kind of caller is answered.

use std::net::IpAddr;
use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use worldd_data::StorageOp;
use worldd_protocol::{ChatKind, ChatLine, ScriptFault};
use worldd_script::Package;
use worldd_voxel::PlayerId;

use super::{AnalyticsQuery, Host, Slot, Visit};
use crate::depot::Origin;
use crate::inbox::Word;
use crate::roster::Errand;
use crate::{
    AccessOp, Actor, AdminError, AdminReply, CallId, Claims, ErrorKind, Maintenance, Record, Secret, WorldId,
    spelt_world_name, world_name,
};

/// A request that is no matter of one open world. Its answer is JSON, or the file of an export.
#[derive(Debug)]
pub enum HostRequest {
    /// Something with rooms or players.
    Rooms(RoomOp),
    /// Makes a persistent copy of a persistent world.
    Fork {
        /// The original.
        world: String,
        /// The copy's name.
        name: String,
    },
    /// Stops a world or a room, and removes all of it.
    Delete(String),
    /// Makes a world or a room of this name from a snapshot.
    Restore(String, Bytes),
    /// Something with a player's values, or with the game's.
    Storage(Option<PlayerId>, StorageOp),
    /// Sums up or exports events.
    Analytics(AnalyticsQuery),
    /// Makes a game the live one, in every room.
    Deploy(Arc<Package>),
    /// Runs a game in a throw-away fork of this world, or with no name in a room where it starts.
    Try(Arc<Package>, String),
    /// Shows what is wrong with the game's files, or that nothing is.
    Fault(Option<ScriptFault>),
    /// Something with players and their rights.
    Access(Actor, AccessOp),
    /// Says which [`Actor`] a token's holder is, unless they are not let in.
    Identify(Claims, IpAddr),
    /// Adds to the audit log. It is answered before that is durable.
    Record(Record),
    /// Replaces the admin token, and sends away those who came with the old one.
    AdminToken(Secret),
    /// Closes a world for some work on its store, and opens it again.
    Maintain(String, Maintenance),
    /// Something that a host of its cluster asks.
    Visit(Visit),
}

/// Something with rooms. A player is named by their id or their name, and `kind` may also name a persistent world.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
#[allow(missing_docs)]
pub enum RoomOp {
    List {},
    Create {
        kind: String,
        name: Option<String>,
        options: Option<Map<String, Value>>,
    },
    Match {
        #[serde(default)]
        players: Vec<String>,
        kind: String,
        options: Option<Map<String, Value>>,
        #[serde(default)]
        data: Value,
    },
    Move {
        players: Vec<String>,
        room: String,
        #[serde(default)]
        data: Value,
    },
    Leave {
        player: String,
        #[serde(default)]
        data: Value,
    },
    Lock {
        room: String,
        locked: bool,
    },
    Stop {
        room: String,
    },
    Kick {
        player: String,
        reason: Option<String>,
    },
}

/// Somebody who waits for the host.
#[derive(Clone, Copy, Debug)]
pub enum Caller {
    Call(CallId),
    /// A room's scripts, with the number of their errand.
    Script(WorldId, u64),
    /// One who has typed a command, and is told only if it fails.
    Player(PlayerId),
}

impl Host {
    pub(super) fn request(&mut self, call: CallId, request: HostRequest) -> Result<(), AdminError> {
        if self.stopping && !matches!(request, HostRequest::Record(_)) {
            return Err(AdminError::stopping());
        }
        if !matches!(request, HostRequest::AdminToken(_)) {
            self.check_member()?;
        }
        let caller = Caller::Call(call);
        match request {
            HostRequest::Visit(visit) => self.visit(call, visit)?,
            HostRequest::Rooms(op) => self.on_rooms(caller, op)?,
            HostRequest::Fork { world, name } => {
                let world = world_name(&world)?;
                if !self.is_persistent(&world) {
                    self.find(&world)?;
                    return Err(AdminError::new(
                        ErrorKind::Conflict,
                        format!("{world} is a throw-away room; take a snapshot of it"),
                    ));
                }
                self.make_world(&name, Origin::Fork(world), caller)?;
            }
            HostRequest::Restore(name, file) => self.make_world(&name, Origin::Snapshot(file), caller)?,
            HostRequest::Delete(name) => {
                let id = self.find(&spelt_world_name(&name)?)?;

                let slot = self.slot(id);
                if !slot.is_open() && slot.state == super::State::Stopping {
                    return slot.check_usable();
                }
                slot.is_to_be_deleted = true;
                slot.mourning.push(caller);
                self.begin_to_stop(id);
            }
            HostRequest::Storage(Some(player), op) => self.use_player_values(call, player, op),
            HostRequest::Storage(None, op) => self.use_game_values(caller, op),
            HostRequest::Analytics(query) => self.ask_for_report(call, query),
            HostRequest::Deploy(package) => self.deploy(call, package),
            HostRequest::Try(package, world) => self.try_game(call, package, &world)?,
            HostRequest::Fault(fault) => self.show_file_fault(call, fault),
            HostRequest::Access(actor, op) => self.on_access(caller, actor, op),
            HostRequest::Identify(claims, address) => self.identify(call, claims, address)?,
            HostRequest::Record(record) => {
                self.run_errand(Errand::Record(record));
                self.answer(caller, Ok(Value::Null));
            }
            HostRequest::AdminToken(token) => {
                self.replace_admin_token(token);
                self.answer(caller, Ok(Value::Null));
            }
            HostRequest::Maintain(world, work) => self.maintain(caller, &world_name(&world)?, work)?,
        }
        Ok(())
    }

    pub(super) fn answer(&mut self, caller: Caller, answer: Result<Value, AdminError>) {
        match (caller, answer) {
            (Caller::Call(call), answer) => self.out.replies.push((call, answer.map(AdminReply::Json))),
            (Caller::Script(room, errand), answer) => {
                self.post(room, Word::Reply(errand, answer.map_err(Into::into)))
            }
            (Caller::Player(_), Ok(_)) => {}
            (Caller::Player(player), Err(AdminError { kind, message })) => {
                let message = match kind {
                    // These name files on the server, or worlds that are closed.
                    ErrorKind::Damaged | ErrorKind::Failed => "that room can't be opened".into(),
                    _ => message.split(" (worlds:").next().unwrap_or_default().to_owned(),
                };
                self.tell(player, ChatLine::plain(ChatKind::Error, message));
            }
        }
    }

    fn make_world(&mut self, name: &str, origin: Origin, caller: Caller) -> Result<(), AdminError> {
        let name = spelt_world_name(name)?;
        self.check_free(&name)?;
        self.check_space()?;
        self.check_staying()?;
        let is_unread = matches!(origin, Origin::Snapshot(_));
        let id = self.open(Slot { is_unread, ..self.new_slot(&name, true, None) }, origin);
        self.answer_when_open(id, caller);
        Ok(())
    }
}
