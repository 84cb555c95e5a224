//! The beginnings and ends of clients' epochs: a welcome, a move to another room, and a room that is made anew.

use std::sync::Arc;

use worldd_blocks::Catalog;
use worldd_light::Lighting;
use worldd_protocol::{Channel, DENSE, Environment, HORIZON, LIGHT, OFFERS, ServerMessage, Welcome};
use worldd_replica::{Outgoing, Replica, ReplicaSettings};
use worldd_scene::Registry;
use worldd_schema::NodeId;

use super::players::PINNED;
use super::{Cue, PRESENT, Room, ViewerId, viewer};
use crate::table_feed::Definitions;
use crate::viewer::Viewer;
use crate::walkers::{Driver, Pacer, Pilot};
use crate::{Entrant, RoomSettings, StageError, StageImage};

/// What the next room must know of a client that leaves this one.
#[derive(Clone, Copy, Debug)]
pub struct Parting {
    /// The epoch that ends.
    pub epoch: u32,
    /// The bytes that the transport has yet to take.
    pub backlog: u64,
    /// Its view radius.
    pub view_radius: u8,
}

impl Room {
    /// The epoch that a client's frames must name.
    pub fn epoch(&self, id: ViewerId) -> u32 {
        self.present(id).outbox.epoch
    }

    /// Takes the frames that wait for a client between ticks, such as its welcome.
    pub fn take_frames(&mut self, id: ViewerId) -> Option<Outgoing> {
        viewer(&mut self.viewers, id).outbox.take()
    }

    /// Sends a client that is about to leave its last chat lines and answers.
    pub fn part(&mut self, id: ViewerId, sends: &mut Vec<Outgoing>) -> Parting {
        self.post_notices();
        let viewer = viewer(&mut self.viewers, id);
        sends.extend(viewer.finish(0));
        Parting { epoch: viewer.outbox.epoch, backlog: viewer.backlog(), view_radius: viewer.radius }
    }

    /// All but the chunks, once the game has heard all that has happened. A tick must have just ended.
    pub fn image(&mut self) -> StageImage {
        self.director.report_notices(&mut self.stage);
        self.director.report_transitions(&mut self.stage);
        self.stage.scene.end_still_tick();
        self.stage.image()
    }

    /// Goes on from an image, with these traits and blocks, and welcomes each client to a new epoch. If that fails,
    /// nothing changes. With other optics the [`Lighting`] is dropped, and then never gives up its pins.
    pub fn rebuild(
        &mut self,
        image: &StageImage,
        traits: Arc<Registry>,
        catalog: Arc<Catalog>,
        sends: &mut Vec<Outgoing>,
    ) -> Result<(), StageError> {
        let keeps_light = catalog.optics().starts_with(self.catalog().optics());
        let settings = RoomSettings { traits, ..self.settings.clone() };
        self.stage.resume(image, &settings, catalog)?;
        let (tick_rate, send_rate) = (settings.rules.tick_rate, settings.rules.send_rate);
        self.replica = Replica::new(&mut self.stage.scene, ReplicaSettings { tick_rate, send_rate });
        self.settings = settings;

        let ids = (0..).map(ViewerId).zip(&self.viewers).filter(|(_, viewer)| viewer.is_some());
        let ids: Vec<_> = ids.map(|(id, _)| id).collect();
        let old: Vec<_> = ids.iter().map(|id| self.unseat(*id)).collect();
        self.definitions = Definitions::default();
        if !keeps_light {
            self.parcels.clear();
            self.lighting = self.ambient.map(|_| Lighting::default());
        }
        for (id, mut old) in ids.into_iter().zip(old) {
            sends.extend(old.finish(0));
            let transform = self.scene().transform(old.node).expect(PINNED);
            let (epoch, backlog, view_radius) = (old.outbox.epoch + 1, old.backlog(), old.radius);
            if self.stage.walker(old.node).is_none() {
                self.stage.scene.insert(old.node, self.stage.walking).expect(PINNED);
            }
            self.seat(id, &Entrant { epoch, backlog, view_radius, transform, ..*old.entrant }, old.node);
            viewer(&mut self.viewers, id).held = old.held;
        }
        Ok(())
    }

    /// Has the players of a restored image leave, since they have no client.
    pub fn dismiss_absent_players(&mut self) {
        for (player, node) in self.stage.players.clone() {
            if !self.by_node.contains_key(&node) {
                self.director
                    .call(&mut self.stage, "player_leaving", |game, stage| game.player_leaving(stage, node));
                self.remove_player(player, node);
            }
        }
    }

    /// Begins a client's epoch.
    pub(super) fn seat(&mut self, id: ViewerId, entrant: &Entrant, node: NodeId) {
        let Entrant { version, player, transform, rules, .. } = *entrant;
        let pacer = (!rules.trusted_moves).then(|| Pacer::new(self.now));
        self.stage.walker_mut(node).expect(PINNED).driver =
            Driver::Player(Pilot { pacer, teleports: 0, lag_ticks: 0.0, guide: None });

        let (ambient, room) = (self.ambient, self.name.clone());
        let lacks = [
            (LIGHT, ambient.is_none()),
            (OFFERS, entrant.capabilities & DENSE == 0),
            (HORIZON, rules.max_horizon == 0),
        ];
        let capabilities = lacks
            .iter()
            .filter(|(_, is_lacking)| *is_lacking)
            .fold(entrant.capabilities, |all, (bit, _)| all & !bit);
        let slot = self.scene().slot(node).expect(PINNED);
        let mut viewer = Viewer::new(entrant, capabilities, (node, slot), &self.settings);
        let schemas = self.scene().registry().schemas().clone();
        let welcome =
            Welcome { version, capabilities, player, node, transform, schemas, rules, ambient, room };
        viewer.outbox.push(Channel::Control, &ServerMessage::Welcome(Box::new(welcome)));
        viewer.outbox.push(Channel::Control, &ServerMessage::Bounds(self.stage.bounds));
        if self.stage.environment() != Environment::default() {
            viewer.outbox.push(Channel::Control, &ServerMessage::Environment(self.stage.environment()));
        }
        self.definitions.readers += usize::from(viewer.table.takes_definitions());
        self.viewers.resize_with(self.viewers.len().max(id.0 as usize + 1), || None);
        self.viewers[id.0 as usize] = Some(viewer);
        self.cues.resize(self.viewers.len(), Cue { slot, is_urgent: false });
        self.cues[id.0 as usize] = Cue { slot, is_urgent: true };
        self.by_node.insert(node, id);
    }

    /// Ends it.
    pub(super) fn unseat(&mut self, id: ViewerId) -> Viewer {
        let viewer = self.viewers[id.0 as usize].take().expect(PRESENT);
        self.by_node.remove(&viewer.node);
        self.definitions.readers -= usize::from(viewer.table.takes_definitions());
        viewer.horizon.iter().for_each(|feed| feed.leave(&mut self.horizon));
        let watched = viewer.chunks.watched();
        self.watchers.remove(&watched, id);
        if let (Some(lighting), Some(_)) = (&mut self.lighting, &viewer.chunks.light) {
            watched.into_iter().for_each(|pos| lighting.release(pos));
        }
        viewer
    }
}
