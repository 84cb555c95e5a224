//! A world's players: their records, their entry and exit, and what they send.

use std::sync::Arc;
use std::time::Duration;

use worldd_chunk_store::{PlayerRecord, StoreError};
use worldd_protocol::{ClientMessage, CloseCode, ProtocolError, Rules};
use worldd_scene::NodeData;
use worldd_schema::Transform;
use worldd_sim::{Allowance, Entrant, ViewerId};
use worldd_voxel::{BlockPos, PlayerId};

use crate::access::{Action, Actor};
use crate::actions::Caller;
use crate::io::{StoredPlayer, URGENT, WorldTask};
use crate::requests::RequestId;
use crate::world::World;
use crate::{Output, Policy};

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
    pub actor: Actor,
    pub rules: Rules,
    pub editing: Allowance,
    /// Their requests that have no answer yet.
    pub unanswered: u32,
}

#[derive(Debug)]
enum Presence {
    Away,
    Arriving(Box<Entrant>),
    Here(ViewerId),
}

impl Player {
    pub fn viewer(&self) -> Option<ViewerId> {
        if let Presence::Here(viewer) = self.presence { Some(viewer) } else { None }
    }
}

impl World {
    /// Lets a player in, once their record is at hand. They must not be here already.
    pub fn arrive(&mut self, entrant: Entrant, actor: Actor, out: &mut Output) {
        let (id, rules) = (entrant.player, entrant.rules);
        let editing = Allowance::new(rules.cells_per_second.into(), SAVED_EDITING);
        let player = self.players.entry(id).or_insert_with(|| {
            out.ask_in(self.id, URGENT, WorldTask::FindPlayer(id));
            Player {
                record: None,
                saved: None,
                presence: Presence::Away,
                unsaved_name: None,
                actor,
                rules,
                editing,
                unanswered: 0,
            }
        });
        if player.actor != actor {
            (player.actor, player.rules, player.editing) = (actor, rules, editing);
        }
        player.unsaved_name = Some(entrant.name.clone());
        player.presence = Presence::Arriving(Box::new(entrant));
        self.enter_room(id, out);
    }

    pub fn found_player(&mut self, id: PlayerId, found: Result<StoredPlayer, StoreError>, out: &mut Output) {
        let spawn = self.meta.spawn;
        let position = [f64::from(spawn.x) + 0.5, spawn.y.into(), f64::from(spawn.z) + 0.5];
        match (found, self.players.get_mut(&id)) {
            (Ok(StoredPlayer { record, node }), Some(player)) => {
                player.saved = node;
                player.record = Some(record.unwrap_or(PlayerRecord { position, ..PlayerRecord::default() }));
                self.enter_room(id, out);
                self.forget_if_saved(id);
            }
            (Err(error), _) => {
                tracing::error!(world = self.name, "{error}");
                if let Some(Player { presence: Presence::Arriving(entrant), .. }) = self.players.remove(&id) {
                    out.closes.push((
                        entrant.connection,
                        CloseCode::Failed,
                        "your record can't be read".into(),
                    ));
                }
            }
            (Ok(_), None) => {}
        }
    }

    /// Takes a player out. Their edits that are under way still finish.
    pub fn depart(&mut self, id: PlayerId) {
        if let Some(viewer) = self.players.get(&id).and_then(Player::viewer) {
            self.room.prepare_to_leave(viewer);
            self.release_player(id, self.room.player_node(viewer));
        }
        let Some(player) = self.players.get_mut(&id) else { return };
        if let Presence::Here(viewer) = std::mem::replace(&mut player.presence, Presence::Away) {
            self.room.leave(viewer);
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

    pub fn player_sent(
        &mut self,
        id: PlayerId,
        message: ClientMessage,
        policy: &Policy,
        now: Duration,
        out: &mut Output,
    ) -> Result<(), ProtocolError> {
        let player = self.players.get(&id);
        let (viewer, actor) =
            player.and_then(|p| Some((p.viewer()?, p.actor))).ok_or("wait for the Welcome")?;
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
            ClientMessage::Request { request, action } => {
                self.player_asks(Caller { id, viewer, policy, now }, request, action, out)
            }
            ClientMessage::Cancel { request } => {
                self.cancel_request(RequestId::named(Some(id), &request.to_le_bytes()), out)
            }
            ClientMessage::Hold(block) => self.player_holds(viewer, actor, &block),
            ClientMessage::FetchTiles(hashes) => self.room.fetch_tiles(viewer, hashes),
            ClientMessage::TeleportRequest(to) => {
                let place = BlockPos::containing(to.position).into();
                self.room
                    .teleport(viewer, policy.authorize(actor, Action::Teleport, Some(place)).map(|()| to));
            }
            ClientMessage::Ping(id) => self.room.pong(viewer, id),
            ClientMessage::SetViewRadius(radius) => self.room.set_view_radius(viewer, radius),
            ClientMessage::Hello(_) | ClientMessage::Proof { .. } => return Err("the login is over".into()),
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
            match self.room.enter(entrant) {
                Ok(viewer) => {
                    *presence = Presence::Here(viewer);
                    self.keep_player(id, self.room.player_node(viewer));
                }
                Err(error) => out.closes.push((entrant.connection, CloseCode::Full, error.to_string())),
            }
        }
    }
}
