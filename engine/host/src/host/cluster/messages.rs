//! What passes between a host and its cluster.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use worldd_protocol::{ChatLine, HostAddress, Redirect};
use worldd_voxel::PlayerId;

use crate::{AccessOp, Actor, AdminError, RoomOp};

/// Checks the tickets that players are sent here with.
pub trait Tickets: Send + Sync {
    /// The room that a ticket is for, if it is good for this player here at this time, in milliseconds since 1970.
    fn check(&self, ticket: &str, player: PlayerId, clock: u64) -> Option<String>;
}

/// What a host is told of its cluster.
#[derive(Debug)]
pub enum News {
    /// It has a lease. The number is no other host's, and never was.
    Joined(u64),
    /// It has lost that, and must drop all rooms and players. It then says [`Mission::Vacated`].
    Deposed,
    /// Where players can go.
    Hosts(Vec<HostAddress>),
    /// All persistent worlds.
    Worlds(BTreeSet<String>),
    /// From any host, this one too.
    Bulletin(Bulletin),
    /// What has come of [`Mission::Claim`].
    Claimed(PlayerId, Result<(), AdminError>),
    /// What has come of the mission of this number.
    Done(u64, Result<Accomplished, AdminError>),
}

/// What a host wants of its cluster.
#[derive(Debug)]
pub enum Mission {
    /// To be the only host that has a player, and their values.
    Claim(PlayerId),
    /// The store has all that this host will write of them.
    Release(PlayerId),
    /// Seats for some players who are here. It ends in [`Accomplished::Seated`].
    Seat(u64, Wish),
    /// Seats for the players of these ids or names, who are also sent there from whichever host has them.
    Move(u64, Vec<String>, Wish),
    /// A visit to the owner of a room, or to this host if it has none.
    AtOwner(u64, String, Visit),
    /// A visit to the least loaded host, to make a room, which may have been given a name.
    AtEmptiest(u64, Option<String>, Visit),
    /// A visit to each host. It ends in [`Accomplished::Each`].
    Everywhere(u64, Visit),
    /// Something for all hosts to hear.
    Post(Bulletin),
    /// A write has failed, so others must take over.
    Resign,
    /// It has nothing left of the lease that it has lost.
    Vacated,
}

/// What has come of a [`Mission`].
#[derive(Debug)]
pub enum Accomplished {
    /// An answer for the caller.
    Answer(Value),
    /// The way there for each of the party, and whether that is this host.
    Seated(Vec<(PlayerId, Redirect)>, bool),
    /// The answer of each host.
    Each(Vec<Result<Value, AdminError>>),
}

/// A change that every host must hear of.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Bulletin {
    /// A player's standing has changed, or with none anybody's.
    Standing(Option<PlayerId>),
    /// The regions of a world or a kind of room have, or with none any.
    Regions(Option<String>),
    /// A persistent world is there now, or is gone.
    World(String, bool),
    /// The admin token or the key that signs tokens has been replaced.
    Keys,
}

/// Seats for some players.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wish {
    /// The name of a room, or of what one is made from.
    pub name: String,
    /// If a room is to be matched, its options.
    pub matching: Option<Map<String, Value>>,
    /// Who they are for.
    pub party: Vec<PlayerId>,
    /// Whether rooms that are locked or closed are barred.
    pub is_guest: bool,
    /// What each arrives with.
    pub data: Value,
}

/// What one host does by itself, at the wish of any. It is answered with JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Visit {
    /// Makes, locks or stops a room, or kicks a player.
    Rooms(RoomOp),
    /// Describes its rooms, or with true those that are open to guests.
    List(bool),
    /// Lists its players, kicks one, or announces something.
    Access(Actor, AccessOp),
    /// Shows a line to the player of an id or a name, and gives their name.
    Whisper(String, Box<ChatLine>),
    /// Sends a player away, and is answered once no room can write anything of theirs.
    Forget(PlayerId),
    /// Gives the id of a player who is here, unless they are on their way to a room.
    Find(String),
    /// Gives how many players the fullest room has that would do, or null.
    Vacancy(Wish),
    /// Keeps seats, and gives the room's name.
    Seat(Wish),
    /// Describes a room once it is open. With true, it is known to be a persistent world.
    Open(String, bool),
    /// Sends a player to their seat. With true, that is here.
    Send(PlayerId, Box<Redirect>, bool),
    /// A player has logged in at another host.
    Yield(PlayerId),
    /// Hands its worlds and their players to other hosts, and takes no more. With true, its throw-away rooms end too.
    /// It gives how many worlds it had.
    Drain(bool),
}
