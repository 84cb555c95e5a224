//! A room with some traits, and the plain twin of all that a client should hold.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use bytes::Bytes;
use worldd_protocol::{Channel, View};
use worldd_replica::{Arena, ConnectionId, Feed, Outbox, Replica, ReplicaSettings, Turn};
use worldd_scene::{Registry, Scene, Spawn};
use worldd_schema::{Audience, Command, DVec3, NodeId, Trait, Transform};
use worldd_voxel::PlayerId;

use crate::client::{Client, Event};

#[derive(Clone, Default, Trait)]
pub struct Stats {
    pub level: u32,
    #[worldd(rate = 2)]
    pub slow: u32,
    #[worldd(newest)]
    pub heat: f64,
    #[worldd(owner_only, newest)]
    pub ammo: u32,
    #[worldd(server_only)]
    pub secret: u32,
    #[worldd(owner_writes, rate = 4)]
    pub aim: f64,
    #[worldd(newest, max = 4_000_000)]
    pub note: String,
}

#[derive(Clone, Default, Trait)]
pub struct Targets {
    pub ids: Vec<NodeId>,
}

#[derive(Clone, Default, Trait)]
pub struct Purse {
    #[worldd(owner_only)]
    pub coins: u32,
}

#[derive(Clone, Default, Trait)]
pub struct Marker;

#[derive(Command)]
#[worldd(max_bytes = 16, rate = 2)]
pub struct Say {
    pub text: String,
}

#[derive(Command)]
#[worldd(from = server)]
pub struct Bang {
    pub size: u8,
}

/// The indices of `Stats` and some of its fields.
pub const STATS: u8 = 0;
pub const LEVEL: u8 = 0;
pub const SLOW: u8 = 1;
pub const HEAT: u8 = 2;
pub const AIM: u8 = 5;

pub struct Room {
    pub scene: Scene,
    pub replica: Replica,
    pub arena: Arena,
    pub players: Vec<Player>,
}

pub struct Player {
    pub id: PlayerId,
    pub node: NodeId,
    pub feed: Feed,
    pub outbox: Outbox,
    pub turn: Turn,
    pub client: Client,
    /// What was sent and has not been delivered.
    pub wire: VecDeque<(Channel, Bytes)>,
}

impl Room {
    /// An old world, whose ids are large.
    pub fn new() -> Self {
        let mut registry = Registry::default();
        registry.add_trait::<Stats>().and(registry.add_trait::<Targets>()).unwrap();
        registry.add_trait::<Purse>().and(registry.add_trait::<Marker>()).unwrap();
        registry.add_command::<Say>().and(registry.add_command::<Bang>()).unwrap();
        let mut scene = Scene::new(Arc::new(registry), 1, 1 << 50, 60);
        let replica = Replica::new(&mut scene, ReplicaSettings { tick_rate: 60, send_rate: 20 });
        Self { scene, replica, arena: Arena::default(), players: Vec::new() }
    }

    /// A room with one player at the origin, who has caught up.
    pub fn with_player() -> Self {
        let mut room = Self::new();
        room.join(DVec3::ZERO, true);
        room.run(1);
        room
    }

    pub fn join(&mut self, at: impl Into<DVec3>, datagrams: bool) -> NodeId {
        let (at, id) = (at.into(), PlayerId((self.players.len() as u128 + 1).to_le_bytes()));
        let node = self.scene.spawn(Spawn::at(at).owner(id)).unwrap();
        self.scene.pin(node, true);
        let view = View::around(at, 4);
        let turn = Turn {
            view,
            stream_bytes: 1 << 20,
            movement_bytes: 3000,
            key_frames: Some(1),
            own: None,
            is_operator: false,
        };
        let (feed, outbox) = (Feed::new(node, id, datagrams), Outbox::new(ConnectionId(0), 1));
        self.players.push(Player {
            id,
            node,
            feed,
            outbox,
            turn,
            client: Client::default(),
            wire: VecDeque::new(),
        });
        node
    }

    pub fn spawn(&mut self, spawn: Spawn) -> NodeId {
        self.scene.spawn(spawn).unwrap()
    }

    pub fn shift(&mut self, id: NodeId, by: impl Into<DVec3>) {
        let mut transform = self.scene.transform(id).unwrap();
        transform.position += by.into();
        self.scene.set_transform(id, transform).unwrap();
    }

    pub fn stats(&mut self, id: NodeId) -> &mut Stats {
        self.scene.get_mut(id).unwrap()
    }

    pub fn client(&self) -> &Client {
        &self.players[0].client
    }

    /// Ends a tick. Players take turns, and their frames wait on the wire.
    pub fn tick(&mut self) {
        self.scene.end_tick();
        self.replica.update(&mut self.scene);
        self.arena.begin_tick();
        for player in self.players.iter_mut().skip((self.scene.tick() % 3) as usize).step_by(3) {
            let position = self.scene.position(player.node).unwrap();
            if !player.turn.view.suits(position) {
                player.turn.view = View::around(position, player.turn.view.radius);
            }
            player.feed.send(&self.replica, &self.scene, player.turn, &mut self.arena, &mut player.outbox);
            player.wire.extend(player.outbox.take().into_iter().flat_map(|sent| sent.frames));
        }
    }

    /// Runs so many sends to each player, with `change` before each tick, and returns what the first one heard.
    pub fn run_with(&mut self, sends: usize, mut change: impl FnMut(&mut Self)) -> Vec<Event> {
        for _ in 0..3 * sends {
            change(self);
            self.tick();
            for player in &mut self.players {
                player.wire.drain(..).for_each(|(channel, frame)| player.client.receive(channel, &frame));
            }
        }
        std::mem::take(&mut self.players[0].client.events)
    }

    pub fn run(&mut self, sends: usize) -> Vec<Event> {
        self.run_with(sends, |_| {})
    }

    pub fn may_see(&self, player: &Player, id: NodeId) -> bool {
        let team = self.scene.team(player.node);
        self.scene.slot(id).is_some_and(|slot| self.scene.is_visible_to(slot, player.id, team))
    }

    /// Checks that each client holds just what it should, once nothing has changed for a while.
    pub fn assert_converged(&self) {
        let scene = &self.scene;
        for player in &self.players {
            for id in scene.ids() {
                let root = scene.root(id).unwrap();
                let tree = || scene.ids().filter(|other| scene.root(*other) == Some(root));
                let is_relevant = tree().any(|id| id == player.node || scene.is_always_relevant(id));
                let (view, chunk) = (player.turn.view, View::around(scene.position(root).unwrap(), 0).center);
                let is_held = player.client.node(id).is_some();
                if !self.may_see(player, id) {
                    assert!(!is_held, "{id} is hidden");
                } else if is_relevant || view.contains(chunk) {
                    assert!(is_held, "{id} is missing");
                } else if !(View { radius: view.radius + 1, ..view }).contains(chunk) {
                    assert!(!is_held || tree().any(|id| scene.blocks(id).is_some()), "{id} is out of view");
                } else {
                    assert_eq!(is_held, player.client.node(root).is_some(), "{id} is not with its root");
                }
                assert_eq!(player.feed.knows(scene, id), is_held);
            }
            player.client.nodes.values().for_each(|node| self.assert_same(player, node));
        }
    }

    fn assert_same(&self, player: &Player, node: &crate::client::Node) {
        let (scene, id, client) = (&self.scene, node.id, &player.client);
        let slot = scene.slot(id).unwrap_or_else(|| panic!("{id} is gone"));
        assert_eq!(
            node.parent.map(|parent| client.nodes[&parent].id),
            scene.parent(id),
            "the parent of {id}"
        );
        assert_eq!((Some(&node.name[..]), &node.tags[..]), (scene.name(id), scene.tags(id)));
        assert_eq!(node.owned, scene.owner(id) == Some(player.id));
        if player.turn.own.is_none() || id != player.node {
            assert!(node.place.ended.is_some(), "{id} is not at rest");
            assert_near(client.world_transform(node), scene.transform(id).unwrap(), id);
        }

        let mut expected = BTreeMap::new();
        for index in scene.traits_at(slot).iter() {
            let (fields, mut values) =
                (&scene.registry().schemas().traits[usize::from(index)].fields, Vec::new());
            for (number, field) in fields.iter().enumerate() {
                if field.audience == Audience::Everyone || field.audience == Audience::Owner && node.owned {
                    let (mut value, mut bytes) = (scene.value_at(slot, index, number).unwrap(), Vec::new());
                    value.map_nodes(&mut |id| if self.may_see(player, id) { id } else { NodeId::HIDDEN });
                    field.kind.encode(&value, &mut bytes).unwrap();
                    values.push((number as u8, bytes));
                }
            }
            expected.extend((fields.is_empty() || !values.is_empty()).then_some((index, values)));
        }
        let held = node.traits.iter().map(|(index, (_, values))| {
            (*index, values.iter().map(|(field, (_, bytes))| (*field, bytes.clone())).collect::<Vec<_>>())
        });
        assert!(
            held.clone().eq(expected.clone()),
            "{id} has {:?}, not {expected:?}",
            held.collect::<Vec<_>>()
        );

        assert_eq!(
            (node.blocks.is_some(), node.is_whole),
            (scene.blocks(id).is_some(), node.blocks.is_some())
        );
        if let Some((held, structure)) = node.blocks.as_ref().zip(scene.blocks(id)) {
            let held =
                held.iter().map(|(pos, (_, chunk))| (pos, chunk)).filter(|(_, chunk)| !chunk.is_empty());
            assert!(
                held.eq(structure.chunks().iter().map(|(pos, chunk)| (pos, &***chunk))),
                "the blocks of {id}"
            );
        }
        assert!(!player.feed.owes_blocks(&self.replica, id));
    }
}

/// The rounding of each ancestor's angle counts at the distance of its descendants.
fn assert_near(held: Transform, real: Transform, id: NodeId) {
    let is_near =
        held.position.distance(real.position) < 0.25 && held.rotation.angle_between(real.rotation) < 0.002;
    assert!(is_near && (held.pitch - real.pitch).abs() < 0.001, "{id} is at {held:?}, not {real:?}");
}
