//! What a client can't do, whatever it sends.

use std::sync::Arc;

use worldd_client::{DVec3, Event, RefusalCode, Shape, Transform, Value, WalkCommand};
use worldd_physics::Body;
use worldd_protocol::ClientMessage;
use worldd_scene::{Spawn, Structure, Visibility};
use worldd_schema::{Command, NodeId, Trait};
use worldd_sim::{CommandEvent, Game, HookResult, Stage, To, WriteEvent, builtin_traits};

use crate::harness::{Sim, options};
use crate::walking::{BAD_WEATHER, simulated};

#[derive(Clone, Debug, Default, PartialEq, Trait)]
struct Pet {
    #[worldd(owner_writes)]
    size: f64,
    level: u32,
    #[worldd(newest)]
    mood: i32,
    friend: Option<NodeId>,
}

#[derive(Debug, PartialEq, Command)]
#[worldd(rate = 5)]
struct Point {
    at: Option<NodeId>,
}

/// Pets may not grow past 10, and each command raises its sender's level.
struct Keeper;

impl Game for Keeper {
    fn player_joined(&mut self, stage: &mut Stage, player: NodeId) -> HookResult {
        Ok(stage.insert(player, Pet::default())?)
    }

    fn allow_write(&mut self, _: &mut Stage, event: &WriteEvent) -> bool {
        event.value.as_f64() <= Some(10.0)
    }

    fn command(&mut self, stage: &mut Stage, event: &CommandEvent) -> HookResult {
        stage.get_mut::<Pet>(event.from).unwrap().level += u32::from(event.read::<Point>().is_some());
        Ok(())
    }
}

/// Two players with pets, and the index of that trait.
fn kennel() -> (Sim, u8) {
    let (mut settings, mut traits) = (simulated(), builtin_traits());
    traits.add_trait::<Pet>().and_then(|()| traits.add_command::<Point>()).unwrap();
    let index = traits.trait_index::<Pet>().unwrap();
    settings.room.traits = Arc::new(traits);
    let mut sim = Sim::new(0, "flat", settings);
    sim.game = Some(|| Box::new(|_| Box::new(Keeper)));
    sim.crash();
    (0..2).for_each(|player| _ = sim.join(options(player).view_radius(2)));
    sim.run(60);
    (sim, index)
}

fn pet(sim: &mut Sim, node: NodeId) -> Pet {
    sim.on_stage(move |stage| stage.get::<Pet>(node).unwrap().clone())
}

fn refusals(sim: &mut Sim, player: usize) -> Vec<RefusalCode> {
    sim.run(12);
    let refused = |event| if let Event::Refused(_, refusal) = event { Some(refusal.code) } else { None };
    sim.players[player].events.drain(..).filter_map(refused).collect()
}

#[test]
fn a_client_writes_only_its_own_fields_and_only_numbers() {
    let (mut sim, trait_index) = kennel();
    let (own, other) = (sim.node_of(0), sim.node_of(1));
    let number = |value: f64| value.to_le_bytes().to_vec();
    for (node, field, value) in [
        (other, 0, number(1.0)),
        (own, 1, vec![9]),
        (own, 0, number(f64::NAN)),
        (own, 0, number(f64::NEG_INFINITY)),
        (own, 0, vec![1]),
        (own, 0, number(11.0)),
    ] {
        sim.forge(0, ClientMessage::Write { node, trait_index, field, value });
        assert_eq!(refusals(&mut sim, 0).len(), 1);
        assert_eq!([own, other].map(|node| pet(&mut sim, node)), [Pet::default(), Pet::default()]);
    }

    let (mut sim, _) = kennel();
    for (size, kept) in [(3.0, 3.0), (12.0, 3.0), (4.0, 4.0)] {
        sim.players[0].session.write(own, "pet", "size", Value::Float(size)).unwrap();
        assert_eq!(refusals(&mut sim, 0), if size == kept { vec![] } else { vec![RefusalCode::Vetoed] });
        let seen = [0, 1]
            .map(|player| sim.players[player].session.world().node(own).unwrap().get::<Pet>().unwrap().size);
        assert_eq!((pet(&mut sim, own).size, seen), (kept, [kept; 2]));
    }
}

#[test]
fn more_commands_are_no_faster_and_a_reported_place_is_ignored() {
    let (mut sim, _) = kennel();
    // Its own client would object to steps that it never made.
    sim.players[0].reading = false;
    let ahead = WalkCommand::toward(DVec3::X).pack();
    for frame in 0..240 {
        sim.forge(0, ClientMessage::Steps { first: 1 + 32 * frame, commands: [ahead; 32].into() });
        let transform = Transform::at([0.5 + frame as f64, 1.0, 0.5]);
        sim.forge(1, ClientMessage::Move { sequence: 1 + frame, teleport: 0, transform });
        sim.step();
    }
    // Four seconds, and the half that a client can save up.
    assert!((19.0..5.0 * 4.6).contains(&sim.position(0).x), "{}", sim.position(0));
    assert_eq!(sim.position(1).x, 0.5);
}

#[test]
fn commands_are_held_to_their_rate() {
    let (mut sim, _) = kennel();
    (0..100).for_each(|_| sim.forge(0, ClientMessage::Command { index: 0, data: vec![0], seen_tick: 0.0 }));
    let (refused, node) = (refusals(&mut sim, 0), sim.node_of(0));
    let heard = pet(&mut sim, node).level as usize;
    assert!(
        (5..=10).contains(&heard) && refused == vec![RefusalCode::Rate; 100 - heard],
        "{heard} {refused:?}"
    );
}

#[test]
fn nothing_tells_a_client_of_a_node_that_is_hidden_from_it() {
    let (mut sim, _) = kennel();
    let players = [0, 1].map(|player| sim.node_of(player));
    let secret = sim.on_stage(move |stage| {
        // So that its id is not a byte that frames hold by chance.
        stage.reserve_ids(0x1357_9bdf);
        let mut blocks = Structure::new();
        blocks.set([0, 0, 0].into(), stage.state_id("stone").unwrap()).unwrap();
        // Both players stand on it.
        let spawn = Spawn::at([0.0, 0.1, 0.0])
            .with(Body::kinematic(Shape::Blocks))
            .name("treasure")
            .visibility(Visibility::Team(7))
            .blocks(blocks);
        let secret = stage.spawn(spawn).unwrap();
        stage.spawn(Spawn::at([0.0; 3]).parent(secret).name("treasure map").always_relevant()).unwrap();
        stage.set_team(players[1], Some(7)).unwrap();
        stage.get_mut::<Pet>(players[0]).unwrap().friend = Some(secret);
        stage.send(To::All, &Point { at: Some(secret) }).unwrap();
        stage.send(To::Team(7), &Point { at: None }).unwrap();
        secret
    });
    sim.run(30);
    assert_eq!(sim.on_stage(move |stage| stage.walk_state(players[0]).unwrap().carrier()), Some(secret));
    let mut id = Vec::new();
    worldd_schema::wire::put_uint(secret.0, &mut id);
    for (player, is_told) in [(0, false), (1, true)] {
        let holds = |part: &[u8]| sim.players[player].sent.windows(part.len()).any(|window| window == part);
        assert_eq!([holds(b"treasure"), holds(&id), holds(&secret.0.to_le_bytes())], [is_told; 3]);
        let commands = sim.players[player].events.iter().filter(|event| matches!(event, Event::Command(_)));
        assert_eq!(commands.count(), 1 + usize::from(is_told));
    }
    // It is refused just as a node that does not exist is.
    let [hidden, absent] = [secret, NodeId(secret.0 + 5)].map(|node| {
        let refusal = sim.act(0, |session| session.use_node(node)).unwrap_err();
        (refusal.code, refusal.reason.replace(&node.to_string(), ""))
    });
    assert_eq!(hidden, absent);
    assert!(sim.act(1, |session| session.use_node(secret)).is_ok());
}

#[test]
fn every_value_that_stops_changing_arrives_in_bad_weather() {
    let (mut sim, _) = kennel();
    let node = sim.node_of(1);
    for datagram_loss in [0.05, 1.0] {
        sim.weather = crate::wire::Weather { datagram_loss, ..BAD_WEATHER };
        for _ in 0..10 {
            sim.on_stage(move |stage| {
                let pet = stage.get_mut::<Pet>(node).unwrap();
                (pet.mood, pet.level) = (pet.mood - 1, pet.level + 1);
            });
        }
        sim.run(90);
        assert_eq!(
            sim.players[0].session.world().node(node).unwrap().get::<Pet>(),
            Some(pet(&mut sim, node))
        );
    }
}
