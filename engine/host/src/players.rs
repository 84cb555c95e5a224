//! A world's players: their records, their entry and exit, and what they send.

use std::sync::Arc;
use std::time::Duration;

use worldd_chunk_store::{PlayerRecord, StoreError};
use worldd_protocol::{ClientMessage, CloseCode, Frame, Rules};
use worldd_scene::NodeData;
use worldd_schema::Transform;
use worldd_sim::{Allowance, ConnectionId, Entrant, ViewerId};
use worldd_voxel::{BlockPos, PlayerId};

use crate::access::Action;
use crate::actions::Doer;
use crate::chat::Voice;
use crate::inbox::{Arrival, Note};
use crate::io::{StoredPlayer, URGENT, WorldTask};
use crate::login::{FIRST_EPOCH, Rejection};
use crate::requests::RequestId;
use crate::roster::Sanction;
use crate::world::World;
use crate::{Output, Role};

/// Edits that a stalled network delivers at once must not look like a faster rate.
const SAVED_EDITING: Duration = Duration::from_secs(2);

/// A player stays in memory for as long as the store's record of them could be out of date.
#[derive(Debug)]
pub struct Player {
    /// `None` while it is being read.
    pub record: Option<PlayerRecord>,
    /// Their node's traits, as they were last saved.
    pub saved: Option<Arc<NodeData>>,
    presence: Presence,
    /// The name that they logged in under, until an edit of theirs has stored it.
    unsaved_name: Option<String>,
    pub role: Role,
    pub mute: Option<Sanction>,
    pub rules: Rules,
    pub editing: Allowance,
    pub voice: Voice,
    /// Their requests that have no answer yet.
    pub unanswered: u32,
}

#[derive(Debug)]
enum Presence {
    Away,
    Arriving(Box<Entrant>),
    Here(ViewerId, ConnectionId),
}

impl Player {
    fn set_role(&mut self, role: Role, rules: Rules) {
        if self.role != role {
            (self.role, self.rules) = (role, rules);
            self.editing = Allowance::new(rules.cells_per_second.into(), SAVED_EDITING);
        }
    }

    pub fn viewer(&self) -> Option<ViewerId> {
        if let Presence::Here(viewer, _) = self.presence { Some(viewer) } else { None }
    }

    pub fn connection(&self) -> Option<ConnectionId> {
        match &self.presence {
            Presence::Away => None,
            Presence::Arriving(entrant) => Some(entrant.connection),
            Presence::Here(_, connection) => Some(*connection),
        }
    }
}

impl World {
    pub fn viewer(&self, id: PlayerId) -> Option<ViewerId> {
        self.players.get(&id)?.viewer()
    }

    /// Lets a player in, once their record is at hand. They must not be here already.
    pub fn arrive(&mut self, arrival: Arrival, out: &mut Output) {
        let Arrival {
            connection,
            player: id,
            name,
            role,
            version,
            capabilities,
            view_radius,
            epoch,
            backlog,
            ..
        } = arrival;
        let (rules, transform, saved) = (role.rules(self.charter.room.rules), Transform::default(), None);
        let entrant = Entrant {
            tables: arrival.tables,
            connection,
            epoch,
            version,
            capabilities,
            player: id,
            name,
            transform,
            view_radius,
            rules,
            saved,
            backlog,
        };
        if let Some((values, (scripts, _))) = arrival.values.zip(self.scripts()) {
            scripts.admit(id, values, role == Role::Admin, arrival.data);
        }
        let editing = Allowance::new(rules.cells_per_second.into(), SAVED_EDITING);
        let player = self.players.entry(id).or_insert_with(|| {
            out.ask_in(self.id, URGENT, WorldTask::FindPlayer(id));
            Player {
                record: None,
                saved: None,
                presence: Presence::Away,
                unsaved_name: None,
                role,
                mute: None,
                rules,
                editing,
                voice: Voice::default(),
                unanswered: 0,
            }
        });
        player.set_role(role, rules);
        player.mute = arrival.mute;
        player.unsaved_name = Some(entrant.name.clone());
        player.presence = Presence::Arriving(Box::new(entrant));
        self.arrivals += 1;
        self.enter_room(id, out);
    }

    /// It holds at once. The host also has them enter anew, so that their client and the game hear of a new role.
    pub fn change_standing(&mut self, id: PlayerId, role: Role, mute: Option<Sanction>) {
        if let Some(player) = self.players.get_mut(&id) {
            player.set_role(role, role.rules(self.charter.room.rules));
            player.mute = mute;
        }
    }

    pub fn found_player(&mut self, id: PlayerId, found: Result<StoredPlayer, StoreError>, out: &mut Output) {
        let position = self.room.stage().spawn_point().into();
        match (found, self.players.get_mut(&id)) {
            (Ok(StoredPlayer { record, node }), Some(player)) => {
                let highest_request = record.map_or(0, |record| record.highest_request);
                // Where they stood in a template means nothing in a room that is made of it.
                let record = record.filter(|_| self.charter.kind.is_none());
                player.saved = node;
                player.record =
                    Some(record.unwrap_or(PlayerRecord { position, highest_request, facing: [0.0; 2] }));
                self.enter_room(id, out);
                self.forget_if_saved(id);
            }
            (Err(error), player) => {
                tracing::error!(world = self.name, "{error}");
                if let Some(connection) = player.and_then(|player| player.connection()) {
                    self.expel(id, connection, (CloseCode::Failed, "your record can't be read".into()), out);
                }
                self.players.remove(&id);
            }
            (Ok(_), None) => {}
        }
    }

    /// Takes a player out. Their edits that are under way still finish.
    pub fn depart(&mut self, id: PlayerId) {
        self.viewer(id).into_iter().for_each(|viewer| self.room.prepare_to_leave(viewer));
        self.remove_player(id);
    }

    /// Takes a player out, and has their connection closed.
    pub fn expel(
        &mut self,
        id: PlayerId,
        connection: ConnectionId,
        (code, reason): Rejection,
        out: &mut Output,
    ) {
        self.depart(id);
        out.closes.push((connection, code, reason));
    }

    /// Lets those go who are bound for another room, and have all their answers.
    pub fn see_off(&mut self, out: &mut Output) {
        for id in std::mem::take(&mut self.leavers) {
            match self.players.get(&id) {
                Some(&Player { presence: Presence::Here(viewer, connection), unanswered: 0, .. }) => {
                    self.room.prepare_to_leave(viewer);
                    out.notes.push(Note::Parted(connection, self.room.part(viewer, &mut out.sends)));
                    self.remove_player(id);
                }
                Some(Player { presence: Presence::Away, .. }) | None => {}
                Some(_) => self.leavers.push(id),
            }
        }
    }

    pub fn drained(&mut self, id: PlayerId, connection: ConnectionId, bytes: u64, out: &mut Output) {
        match self.players.get_mut(&id).map(|player| &mut player.presence) {
            Some(Presence::Here(viewer, _)) => self.room.drained(*viewer, bytes),
            Some(Presence::Arriving(entrant)) => entrant.backlog = entrant.backlog.saturating_sub(bytes),
            _ => out.notes.push(Note::Drained(connection, bytes)),
        }
    }

    fn remove_player(&mut self, id: PlayerId) {
        if let Some(viewer) = self.viewer(id) {
            self.release_player(id, self.room.player_node(viewer));
        }
        self.put_values_away(id);
        self.leavers.retain(|other| *other != id);
        match self.players.get_mut(&id).map(|player| std::mem::replace(&mut player.presence, Presence::Away))
        {
            Some(Presence::Here(viewer, _)) => self.room.leave(viewer),
            Some(Presence::Arriving(_)) => self.arrivals -= 1,
            _ => {}
        }
        self.forget_if_saved(id);
    }

    /// Puts a player's record in the next commit, if their place or their highest request is new.
    pub fn save_player(&mut self, id: PlayerId, request: u64) {
        let Some(player) = self.players.get_mut(&id) else { return };
        let (viewer, Some(record)) = (player.viewer(), &mut player.record) else { return };
        if request > record.highest_request {
            record.highest_request = request;
            self.ledger.open.players.insert(id, *record);
            self.ledger.next();
        }
        if let Some(viewer) = viewer {
            self.note_player(id, self.room.player_node(viewer));
        }
    }

    pub fn save_name(&mut self, id: PlayerId) {
        if let Some(name) = self.players.get_mut(&id).and_then(|player| player.unsaved_name.take()) {
            self.ledger.next().names.push((id, name));
        }
    }

    pub fn forget_if_saved(&mut self, id: PlayerId) {
        let is_done = |player: &Player| {
            matches!(player, Player { record: Some(_), presence: Presence::Away, unanswered: 0, .. })
        };
        if self.players.get(&id).is_some_and(is_done) && !self.ledger.holds_player(id) {
            self.players.remove(&id);
        }
    }

    /// A frame of an earlier epoch was on its way when the client was welcomed again, and is dropped.
    pub fn receive(&mut self, id: PlayerId, frame: Frame<ClientMessage>, now: Duration, out: &mut Output) {
        let Some(player) = self.players.get(&id).filter(|_| !self.is_stopping) else { return };
        let (connection, epoch, viewer) = match &player.presence {
            Presence::Away => return,
            Presence::Arriving(entrant) => (entrant.connection, entrant.epoch, None),
            Presence::Here(viewer, connection) => (*connection, self.room.epoch(*viewer), Some(*viewer)),
        };
        let handled = match viewer {
            _ if frame.epoch < FIRST_EPOCH => Err("the login is over"),
            _ if frame.epoch < epoch => Ok(()),
            _ if frame.epoch > epoch => Err("a frame names an epoch that has not begun"),
            Some(viewer) => self.player_sent(Doer { id, viewer, now }, frame.message, out),
            None => Err("wait for the Welcome"),
        };
        handled.unwrap_or_else(|cause| self.expel(id, connection, (CloseCode::Protocol, cause.into()), out));
    }

    fn player_sent(
        &mut self,
        doer: Doer,
        message: ClientMessage,
        out: &mut Output,
    ) -> Result<(), &'static str> {
        let (Doer { id, viewer, now }, role) = (doer, self.players[&doer.id].role);
        match message {
            ClientMessage::Steps { first, commands } => self.room.steps(viewer, first, &commands),
            ClientMessage::Write { node, trait_index, field, value } => {
                self.room.write(viewer, node, (trait_index, field), &value, now)
            }
            ClientMessage::Command { index, data, seen_tick } => {
                self.room.command(viewer, index, &data, seen_tick, now)
            }
            ClientMessage::Move { sequence, teleport, transform } => {
                self.room.walk(viewer, sequence, teleport, transform, now)
            }
            ClientMessage::Request { request, action } => self.player_asks(doer, Some(request), action, out),
            ClientMessage::Cancel { request } => {
                self.cancel_request(RequestId::named(Some(id), &request.to_le_bytes()), out)
            }
            ClientMessage::Hold(block) => self.player_holds(viewer, role, &block),
            ClientMessage::FetchTiles(hashes) => self.room.fetch_tiles(viewer, hashes),
            ClientMessage::TeleportRequest(to) => {
                let place = BlockPos::containing(to.position).into();
                let allowed = self.charter.policy.authorize(role, Action::Teleport, Some(place));
                self.room.teleport(viewer, allowed.map(|()| to));
            }
            ClientMessage::Ping(id) => self.room.pong(viewer, id),
            ClientMessage::SetViewRadius(radius) => self.room.set_view_radius(viewer, radius),
            ClientMessage::Missing(chunks) => self.room.resend(viewer, chunks),
            ClientMessage::SetHorizon(distance) => self.room.set_horizon(viewer, distance),
            ClientMessage::Say(text) => self.player_says(doer, &text, out),
            ClientMessage::Complete { id, text } => self.complete(doer, id, &text),
            ClientMessage::Hello(_) | ClientMessage::Proof { .. } => return Err("the login is over"),
        }
        Ok(())
    }

    fn enter_room(&mut self, id: PlayerId, out: &mut Output) {
        let Some(Player { record: Some(record), saved, presence, .. }) = self.players.get_mut(&id) else {
            return;
        };
        if let Presence::Arriving(entrant) = presence {
            entrant.transform = Transform::at(record.position).looking(record.facing[0], record.facing[1]);
            entrant.saved = saved.as_deref().cloned();
            let connection = entrant.connection;
            match self.room.enter(entrant) {
                Ok(viewer) => {
                    *presence = Presence::Here(viewer, connection);
                    self.arrivals -= 1;
                    self.newcomers.push(id);
                    self.keep_player(id, self.room.player_node(viewer));
                    self.introduce_game(id);
                }
                Err(error) => self.expel(id, connection, (CloseCode::Full, error.to_string()), out),
            }
        }
    }
}
