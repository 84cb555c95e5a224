//! All that reaches a world from its host, and all that goes back. The same inputs always give the same world.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use worldd_data::{Event, PlayerValues, StorageOp};
use worldd_protocol::records::EntryHash;
use worldd_protocol::{ChatLine, ClientMessage, Frame, ScriptFault};
use worldd_script::{Package, Reply};
use worldd_sim::{ConnectionId, Parting, Strain};
use worldd_voxel::PlayerId;

use crate::host::Caller;
use crate::images::Image;
use crate::io::{Found, Stamp};
use crate::roster::{Record, Sanction};
use crate::world::World;
use crate::{AccessOp, AdminRequest, CallId, HostStats, Output, Region, Role, RoomOp};

#[derive(Debug)]
pub enum WorldInput {
    Word(Word),
    Frame(PlayerId, Frame<ClientMessage>),
    Admin(CallId, AdminRequest),
    Found(Stamp, Found),
    Reload(Arc<Package>),
}

impl WorldInput {
    /// The operator's call that waits for it to be taken, if one does.
    pub fn call(&self) -> Option<CallId> {
        match self {
            Self::Admin(call, _) | Self::Word(Word::Storage(call, ..)) => Some(*call),
            Self::Found(_, found) => found.call(),
            _ => None,
        }
    }
}

/// An input that is plain data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Word {
    Arrive(Box<Arrival>),
    /// The player is to go to another room, once their requests are answered.
    Leave(PlayerId),
    /// The player's connection has ended.
    Depart(PlayerId),
    Drained(PlayerId, ConnectionId, u64),
    Committed,
    /// To a script's errand.
    Reply(u64, Reply),
    Tell(PlayerId, Box<ChatLine>),
    Storage(CallId, PlayerId, Box<StorageOp>),
    /// What is wrong with the game's files, if anything still is.
    Fault(Option<Box<ScriptFault>>),
    Restore(Box<Image>),
    Standing(PlayerId, Role, Option<Sanction>),
    Regions(Arc<[Region]>),
    Announce(String),
    /// The host waits until the store has all that the world knows of a player who has left.
    Forget(PlayerId),
    /// Why edits are refused, if they are.
    Trouble(Option<String>),
    Stop,
}

/// A player who comes from their login or from another room.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Arrival {
    pub connection: ConnectionId,
    pub player: PlayerId,
    pub name: String,
    #[serde(alias = "actor")]
    pub role: Role,
    #[serde(default)]
    pub mute: Option<Sanction>,
    pub version: u16,
    pub capabilities: u32,
    pub tables: Vec<EntryHash>,
    pub view_radius: u8,
    pub epoch: u32,
    pub backlog: u64,
    /// A world that has been given these must say when it has let go of them.
    pub values: Option<PlayerValues>,
    /// What the room before has sent along.
    pub data: Value,
}

/// What a world tells its host.
#[derive(Debug)]
pub enum Note {
    Parted(ConnectionId, Parting),
    /// This came after the client had gone to another room.
    Drained(ConnectionId, u64),
    /// The store has all changes to the values of a player who has left.
    Released(PlayerId),
    Rooms(Caller, RoomOp),
    Access(PlayerId, AccessOp),
    Audit(Record),
    Forgotten(PlayerId),
    Storage(u64, StorageOp),
    Whisper {
        from: PlayerId,
        to: String,
        text: String,
    },
    Events(Vec<Event>),
    Reloaded(Result<(), ScriptFault>),
    Restored(Result<(), String>),
    Closed,
}

/// When a turn is.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Beat {
    pub now: Duration,
    /// In milliseconds since 1970.
    pub clock: u64,
    /// Whether it is a tick. In any other turn only the inputs are taken, so that a welcome need not wait for one.
    pub moves: bool,
    pub strain: Strain,
}

impl World {
    pub fn step(
        &mut self,
        beat: Beat,
        inputs: impl IntoIterator<Item = WorldInput>,
        stats: &mut HostStats,
        out: &mut Output,
    ) {
        (self.clock, self.room.strain) = (beat.clock, beat.strain);
        if !self.is_restoring() && std::mem::take(&mut self.images.is_stop_put_off) {
            self.stop(beat.now, out);
        }
        let phase = tracing::trace_span!(target: "phase", "inputs").entered();
        inputs.into_iter().for_each(|input| self.take(input, beat.now, stats, out));
        self.see_off(out);
        drop(phase);
        for id in std::mem::take(&mut self.newcomers).into_iter().filter(|_| !beat.moves) {
            out.sends.extend(self.viewer(id).and_then(|viewer| self.room.take_frames(viewer)));
        }
        if beat.moves {
            self.tick(beat.now, stats, out);
        }
        self.release_values(out);
        let forgotten = self.forgetting.extract_if(.., |id| !self.players.contains_key(id));
        out.notes.extend(forgotten.map(Note::Forgotten));
        if self.is_stopping {
            self.wind_down(out);
        }
    }

    fn stop(&mut self, now: Duration, out: &mut Output) {
        (self.is_stopping, self.scripting.lingering) = (true, Some(now));
        self.give_up_images(out);
        self.room.stop();
        self.save_environment(true);
    }

    fn take(&mut self, input: WorldInput, now: Duration, stats: &mut HostStats, out: &mut Output) {
        match input {
            WorldInput::Frame(player, frame) => self.receive(player, frame, now, out),
            WorldInput::Admin(call, request) => {
                self.administer(call, request, now, out).unwrap_or_else(|error| out.fail(call, error));
            }
            // The light that it was for has been dropped.
            WorldInput::Found(stamp, Found::Light(_)) if stamp.number <= self.light_since => {}
            WorldInput::Found(_, found) => self.found(found, stats, out),
            WorldInput::Reload(package) => self.images.reloads.push(package),
            WorldInput::Word(word) => match word {
                Word::Arrive(arrival) => self.arrive(*arrival, out),
                Word::Leave(player) => self.leavers.push(player),
                Word::Depart(player) => self.depart(player),
                Word::Drained(player, connection, bytes) => self.drained(player, connection, bytes, out),
                Word::Committed => self.committed(out),
                Word::Reply(errand, reply) => self.reply(errand, reply),
                Word::Tell(player, line) => self.tell(player, *line),
                Word::Storage(call, player, op) => self.use_values(call, player, &op, out),
                Word::Fault(fault) => self.show_fault(fault),
                Word::Restore(image) => self.begin_restoring(image, out),
                Word::Standing(player, role, mute) => self.change_standing(player, role, mute),
                Word::Regions(regions) => self.charter.regions = regions,
                Word::Announce(text) => self.announce(text),
                Word::Forget(player) => self.forgetting.push(player),
                Word::Trouble(trouble) => self.charter.trouble = trouble,
                Word::Stop if self.is_restoring() => self.images.is_stop_put_off = true,
                Word::Stop => self.stop(now, out),
            },
        }
    }
}
