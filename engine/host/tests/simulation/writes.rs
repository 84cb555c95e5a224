//! An operator's writes to nodes that are not theirs.

use rand::RngExt;
use rand::seq::IndexedRandom;
use worldd_client::{DVec3, Event, RefusalCode, Shape, WalkCommand, WalkSettings};
use worldd_motion::Primitive;
use worldd_physics::{Body, BodyKind};
use worldd_protocol::ClientMessage;
use worldd_scene::{Spawn, Structure, Visibility};
use worldd_schema::{Audience, Data, Kind, NodeId, Value};
use worldd_sim::{Game, Stage, WriteEvent};

use crate::harness::{Sim, TOKEN, area, options};
use crate::walking::simulated;

const OPERATOR: usize = 0;
const GUEST: usize = 1;

/// Both players, a crate that is fixed in the air, and a mob. The last two are persistent.
fn yard(seed: u64) -> (Sim, NodeId, NodeId) {
    let mut sim = Sim::new(seed, "flat", simulated());
    sim.join(options(0).admin_token(TOKEN).view_radius(2));
    sim.join(options(1).view_radius(2));
    let (body, mob) = sim.on_stage(|stage| {
        let body = Spawn::at([4.5, 6.0, 0.5]).with(Body::fixed(Shape::cube(1.0)));
        let mob = Spawn::at([-4.5, 1.0, 0.5]).with(WalkSettings::default());
        (stage.spawn(body.persistent()).unwrap(), stage.spawn(mob.persistent()).unwrap())
    });
    sim.run(10);
    (sim, body, mob)
}

/// Sends a write whatever the client library thinks of it. `name` is a trait's and a field's, with a dot between.
fn write(
    sim: &mut Sim,
    player: usize,
    node: NodeId,
    name: &str,
    value: Value,
) -> Result<(), (RefusalCode, String)> {
    let ((trait_name, field), mut bytes) = (name.split_once('.').unwrap(), Vec::new());
    let schemas = sim.players[player].session.world().schemas();
    let trait_index = schemas.trait_index(trait_name).unwrap();
    let field = schemas.traits[trait_index].field_index(field).unwrap();
    let declared = &schemas.traits[trait_index].fields[field];
    if declared.audience != Audience::Server {
        declared.kind.encode(&value, &mut bytes).unwrap();
    }
    sim.players[player].events.clear();
    sim.forge(
        player,
        ClientMessage::Write { node, trait_index: trait_index as u8, field: field as u8, value: bytes },
    );
    sim.run(6);
    sim.players[player].events.iter().try_for_each(|event| match event {
        Event::Refused(_, refusal) => Err((refusal.code, refusal.reason.clone())),
        _ => Ok(()),
    })
}

fn seen(sim: &Sim, player: usize, node: NodeId, name: &str) -> Option<Value> {
    let (trait_name, field) = name.split_once('.').unwrap();
    sim.players[player].session.world().node(node)?.field(trait_name, field).cloned()
}

#[test]
fn an_operators_writes_take_effect_reach_others_and_are_saved() {
    let (mut sim, body, mob) = yard(0);
    write(&mut sim, OPERATOR, body, "body.shape", Shape::sphere(0.75).to_value()).unwrap();
    write(&mut sim, OPERATOR, body, "body.kind", BodyKind::Dynamic.to_value()).unwrap();
    write(&mut sim, OPERATOR, mob, "walker.height", Value::Float(3.0)).unwrap();
    assert_eq!(seen(&sim, GUEST, mob, "walker.height"), Some(Value::Float(3.0)));

    // A write does not wait for the slow saving of moves.
    sim.crash();
    sim.run_until(|sim| seen(sim, GUEST, mob, "walker.height").is_some());
    assert_eq!(seen(&sim, GUEST, mob, "walker.height"), Some(Value::Float(3.0)));
    sim.run(120);
    let rests_at = sim.on_stage(move |stage| stage.position(body).unwrap().y);
    assert!((rests_at - 1.75).abs() < 0.05, "the ball rests at {rests_at}");
}

#[test]
fn an_operator_walks_by_the_settings_that_they_have_written() {
    let (mut sim, ..) = yard(0);
    let own = sim.node_of(OPERATOR);
    write(&mut sim, OPERATOR, own, "walker.walk_speed", Value::Float(15.0)).unwrap();
    sim.walk(WalkCommand::toward(DVec3::Z), 60);
    sim.stand(90);
    let (there, predicted) = (sim.position(OPERATOR), sim.players[OPERATOR].session.body().position());
    assert!((14.0..16.5).contains(&there.z) && there == predicted, "{there} and {predicted}");
}

#[test]
fn a_guest_writes_none_of_it() {
    let (mut sim, body, mob) = yard(0);
    let own = sim.node_of(GUEST);
    for (node, name, value) in [
        (body, "body.kind", BodyKind::Dynamic.to_value()),
        (mob, "walker.height", Value::Float(3.0)),
        (own, "walker.may_fly", Value::Bool(true)),
        (own, "player.name", Value::Text("operator".into())),
    ] {
        let before = seen(&sim, GUEST, node, name);
        assert_eq!(write(&mut sim, GUEST, node, name, value).unwrap_err().0, RefusalCode::Denied, "{name}");
        assert!(before.is_some() && seen(&sim, GUEST, node, name) == before);
    }
}

#[test]
fn an_operator_is_refused_what_they_are_not_sent_and_what_the_room_could_not_run() {
    use RefusalCode::{Denied, Invalid};
    let (mut sim, body, mob) = yard(0);
    let (own, guest) = (sim.node_of(OPERATOR), sim.node_of(GUEST));
    sim.players[GUEST].session.hold("stone").unwrap();
    let hidden = Spawn::at([0.0, 9.0, 0.0]).with(Body::default()).visibility(Visibility::Team(1));
    let hidden = sim.on_stage(move |stage| stage.spawn(hidden).unwrap());
    sim.run(60);
    let state = |sim: &mut Sim| {
        let traits =
            move |stage: &Stage, id| (stage.get::<Body>(id).cloned(), stage.get::<WalkSettings>(id).copied());
        sim.on_stage(move |stage| [own, guest, body, mob, hidden].map(|id| traits(stage, id)))
    };
    let before = state(&mut sim);
    for (node, name, value, code, cause) in [
        (own, "player.name", Value::Text("ann".into()), Denied, "only the server"),
        (guest, "held.block", Value::Text("lamp".into()), Denied, "only the server"),
        (body, "body.density", Value::None, Denied, "only the server"),
        (guest, "walker.may_fly", Value::Bool(true), Denied, "only the owner"),
        (hidden, "body.sensor", Value::Bool(true), Denied, "you see no node"),
        (mob, "body.sensor", Value::Bool(true), Invalid, "has no trait body"),
        (mob, "walker.width", Value::Float(1e9), Invalid, "must be from 0.0625 to 8"),
        (own, "walker.gravity", Value::Float(-1.0), Invalid, "gravity is -1"),
        (body, "body.shape", Shape::sphere(0.0).to_value(), Invalid, "a sphere's radius"),
        (body, "body.groups", Value::Uint(0), Invalid, "at least one of the groups"),
    ] {
        let refusal = write(&mut sim, OPERATOR, node, name, value).unwrap_err();
        assert!(refusal.0 == code && refusal.1.contains(cause), "{name}: {refusal:?}");
    }
    assert_eq!(state(&mut sim), before);
}

#[test]
fn a_game_hears_of_an_operators_write_and_may_refuse_it() {
    struct NoGiants;
    impl Game for NoGiants {
        fn allow_write(&mut self, _: &mut Stage, event: &WriteEvent) -> bool {
            event.by_operator && event.value != Value::Float(9.0)
        }
    }
    let (mut sim, _, mob) = yard(0);
    sim.game = Some(|| Box::new(|_| Box::new(NoGiants)));
    sim.crash();
    sim.run(60);
    let mut grow =
        |to| write(&mut sim, OPERATOR, mob, "walker.height", Value::Float(to)).map_err(|(code, _)| code);
    assert_eq!([grow(9.0), grow(2.0)], [Err(RefusalCode::Vetoed), Ok(())]);
}

#[test]
fn no_run_of_extreme_writes_breaks_the_room() {
    const NUMBERS: [f64; 12] =
        [-1e300, -1.0, 0.0, 1e-300, 0.001, 0.0625, 1.0, 8.0, 16.0, 60.0, 1024.0, 1e300];
    for seed in 0..3 {
        let (mut sim, body, mob) = yard(seed);
        // Both players stand on it, at first.
        let raft = sim.on_stage(|stage| {
            let mut blocks = Structure::new();
            blocks.fill(area([-2, 0, -2], [2, 0, 2]), stage.state_id("oak_planks").unwrap()).unwrap();
            let raft = Spawn::at([0.0, 0.2, 0.0]).blocks(blocks).with(Body::kinematic(Shape::Blocks));
            stage.spawn(raft.persistent()).unwrap()
        });
        let (own, guest, mut accepted) = (sim.node_of(OPERATOR), sim.node_of(GUEST), 0);
        let schemas = sim.players[OPERATOR].session.world().schemas().clone();
        for _ in 0..120 {
            let random = &mut sim.random;
            let node = *[body, raft, mob, own, guest].choose(random).unwrap();
            let trait_name = if node == body || node == raft { "body" } else { "walker" };
            let mut fields = schemas.traits[schemas.trait_index(trait_name).unwrap()].fields.clone();
            fields.retain(|field| field.audience == Audience::Everyone || node == own);
            let (field, number) = (fields.choose(random).unwrap(), *NUMBERS.choose(random).unwrap());
            let value = match &field.kind {
                Kind::Bool => Value::Bool(random.random()),
                Kind::Enum(names) => Value::Enum(names.choose(random).unwrap().clone()),
                Kind::Union(_) => {
                    shapes(number, *NUMBERS.choose(random).unwrap()).choose(random).unwrap().to_value()
                }
                _ if trait_name == "body" => Value::Uint(random.random::<u32>().into()),
                _ => Value::Float(number),
            };
            accepted += u32::from(
                write(&mut sim, OPERATOR, node, &format!("{trait_name}.{}", field.name), value).is_ok(),
            );
            sim.walk(
                WalkCommand::toward(DVec3::X * if accepted % 2 == 0 { 1.0 } else { -1.0 }).jump(true),
                3,
            );
            sim.on_stage(move |stage| {
                assert_eq!([stage.fault(body), stage.fault(raft)], [None, None]);
                for id in [body, raft, mob, own, guest] {
                    let at = stage.position(id).filter(|at| at.is_finite());
                    // One that strayed from the players would be unloaded, and get no more writes.
                    if at.unwrap_or_else(|| panic!("{id} is lost, with the seed {seed}")).length() > 12.0 {
                        stage.teleport(id, [0.5, 4.0, 0.5]).unwrap();
                    }
                }
            });
        }
        assert!((30..110).contains(&accepted), "{accepted} writes were accepted");
        assert!(sim.players.iter().all(|player| player.closed.is_none()));
        sim.assert_converged();
    }
}

/// One of each kind, as flat, thin or long as the two numbers make it.
fn shapes(a: f64, b: f64) -> [Shape; 7] {
    let corners = [DVec3::ZERO, DVec3::X * a, DVec3::Y * b, DVec3::Z * a];
    [
        Shape::cuboid([a, b, a]),
        Shape::sphere(a),
        Shape::capsule(a, b),
        Shape::hull(corners),
        Shape::mesh(corners, [[0, 1, 2], [0, 0, 3], [1, 2, b as u32]]),
        Shape::compound([([a, 0.0, 0.0], Primitive::cube(b))]),
        Shape::Blocks,
    ]
}
