//! The mirror of nodes and their blocks.

use std::f64::consts::FRAC_PI_2;

use bytes::Bytes;
use worldd_client::*;
use worldd_protocol::records::{Anchor, Blocks, DeltaRecord, NodeRecord, Place};
use worldd_protocol::{Channel, ServerMessage};

use crate::stage::*;

const SHIP: NodeId = NodeId(2);
const MAST: NodeId = NodeId(3);
const CREW: NodeId = NodeId(4);

/// A ship at x = 10 that faces west, with a child and a rider 2 blocks ahead of its origin.
fn harbour() -> Stage {
    let mut stage = Stage::new();
    stage.enter(SHIP, at(Transform::at([10.0, 0.0, 0.0]).looking(FRAC_PI_2, 0.0)));
    stage.enter(MAST, child_of(SHIP, [0.0, 0.0, -2.0]));
    stage.enter(CREW, riding(SHIP, [0.0, 1.0, -2.0]));
    stage
}

#[test]
fn the_tree_is_mirrored_with_names_tags_and_world_transforms() {
    let mut stage = harbour();
    assert_eq!(stage.events(), [SHIP, MAST, CREW].map(Event::NodeAppeared));
    for id in [CREW, MAST] {
        stage.record(NodeRecord::Labels { handle: handle(id), name: "tall", tags: vec!["wood"] });
    }
    let world = stage.session.world();
    assert_eq!((world.nodes().len(), world.nodes().count(), world.player().unwrap().id()), (3, 3, OWN));
    assert_eq!((world.find("tall").unwrap().id(), world.find("").is_none()), (MAST, true));
    assert_eq!(Vec::from_iter(world.tagged("wood").map(|node| node.id())), [MAST, CREW]);
    assert_eq!(Vec::from_iter(stage.node(SHIP).children().map(|node| node.id())), [MAST]);
    let crew = stage.node(CREW);
    assert!(crew.parent().is_none() && crew.carrier().unwrap().id() == SHIP);
    assert_near(stage.node(MAST).transform().position, [8.0, 0.0, 0.0], 1e-9);
    assert!((crew.transform().yaw() - FRAC_PI_2).abs() < 1e-9);

    stage.events();
    stage.record(NodeRecord::Place { handle: handle(MAST), place: at([1.0; 3]) });
    assert_eq!(stage.node(SHIP).children().count(), 0);
    stage.record(NodeRecord::Leave { handle: handle(SHIP) });
    assert_eq!(stage.events(), [Event::NodeMoved(MAST), Event::NodeChanged(MAST), Event::NodeRemoved(SHIP)]);
    assert_near(stage.shown(CREW), [8.0, 1.0, 0.0], 1e-9);
}

#[test]
fn traits_are_matched_by_their_names() {
    #[derive(Clone, Debug, Default, PartialEq, Trait)]
    #[worldd(name = "lamp")]
    struct LaterLamp {
        colour: u32,
        fuel: i64,
    }
    #[derive(Clone, Debug, Default, Trait)]
    #[worldd(name = "lamp")]
    struct OtherLamp {
        label: bool,
    }

    let mut stage = harbour();
    stage.give(MAST, &Lamp { label: "top".into(), fuel: 7 });
    let mast = stage.node(MAST);
    assert_eq!(mast.field("lamp", "label"), Some(&Value::Text("top".into())));
    assert_eq!(mast.get(), Some(LaterLamp { colour: 0, fuel: 7 }));
    assert!(mast.get::<OtherLamp>().is_none() && stage.node(SHIP).get::<Lamp>().is_none());
    stage.record(NodeRecord::Trait { handle: handle(MAST), trait_index: 2, present: false });
    assert_eq!(stage.node(MAST).traits().count(), 0);
}

#[test]
fn no_datagram_reaches_the_wrong_node_or_undoes_a_later_one() {
    let mut stage = harbour();
    stage.give(SHIP, &Lamp::default());
    stage.movement(110, 0, |writer| writer.field(handle(SHIP), 2, 1, &[9]));
    stage.movement(110, 0, |writer| put(writer, SHIP, at([5.0; 3])));
    stage.events();

    stage.movement(109, 0, |writer| put(writer, SHIP, at([6.0; 3])));
    stage.movement(109, 0, |writer| writer.field(handle(SHIP), 2, 1, &[8]));
    stage.movement(111, 1000, |writer| put(writer, SHIP, at([6.0; 3])));
    stage.movement(99, 0, |writer| put(writer, CREW, at([6.0; 3])));
    stage.movement(111, 0, |writer| put(writer, MAST, at([6.0; 3])));
    stage.movement(111, 0, |writer| put(writer, CREW, riding(NodeId(77), [6.0; 3])));
    stage.movement(111, 0, |writer| put(writer, NodeId(77), at([6.0; 3])));
    stage.movement(111, 0, |writer| writer.field(handle(CREW), 2, 1, &[8]));
    assert_eq!(stage.events(), []);
    stage.give(SHIP, &Lamp::default());
    assert_eq!(stage.node(SHIP).get::<Lamp>().unwrap().fuel, 9);
}

#[test]
fn carriers_in_a_loop_do_not_hang() {
    let mut stage = harbour();
    for _ in 0..2 {
        stage.pass(3);
        stage.moved(SHIP, riding(CREW, [1.0; 3]));
    }
    stage.pass(2);
    assert!(stage.node(SHIP).transform().is_finite() && stage.shown(CREW).is_finite());
}

#[test]
fn records_that_make_no_sense_are_errors() {
    for (record, words) in [
        (NodeRecord::Enter { handle: handle(SHIP), id: NodeId(9), place: at([0.0; 3]) }, "twice"),
        (NodeRecord::Enter { handle: handle(NodeId(9)), id: SHIP, place: at([0.0; 3]) }, "twice"),
        (NodeRecord::Leave { handle: handle(NodeId(9)) }, "not entered"),
        (NodeRecord::Place { handle: handle(SHIP), place: child_of(NodeId(9), [0.0; 3]) }, "not entered"),
        (NodeRecord::Trait { handle: handle(SHIP), trait_index: 3, present: true }, "not announced"),
    ] {
        let mut stage = harbour();
        let frame = stage.nodes(&[record]).encode(1);
        assert!(stage.session.receive(Channel::Updates, frame).unwrap_err().0.contains(words), "{words}");
    }
}

#[test]
fn a_structure_takes_deltas_and_guesses() {
    let (mut stage, cell) = (harbour(), BlockPos::new(1, 0, 0));
    let block = |stage: &Stage| stage.session.world().block((SHIP, cell)).map(|key| key.to_string()).ok();
    assert_eq!(block(&stage), None);
    stage.build(SHIP, [BlockPos::default()]);
    assert_eq!((block(&stage).unwrap(), stage.node(SHIP).chunks().count()), ("air".into(), 1));

    stage.session.edit_structure(SHIP, vec![(cell, "stone".parse().unwrap())]).unwrap();
    assert_eq!(
        (block(&stage).unwrap(), stage.session.world().block(cell).unwrap().as_str()),
        ("stone".into(), "air")
    );
    let outcome = Err(Refusal::new(RefusalCode::Reach, ""));
    stage.tell(Channel::Control, ServerMessage::EditResult { request: 1, updates_before: 0, outcome });
    assert_eq!(block(&stage).unwrap(), "air");
    assert!(stage.session.edit_structure(NodeId::HIDDEN, vec![]).is_err());

    stage.events();
    let mut data = Vec::new();
    DeltaRecord { pos: cell.chunk(), from_version: 1, to_version: 2, cells: &[1, 1] }.put(&mut data);
    let (data, light) = (data.into(), Bytes::new());
    stage.tell(Channel::Updates, ServerMessage::Deltas { grid: SHIP.0, chunk_frames_before: 0, data, light });
    assert_eq!(stage.events(), [Event::StructureChanged(SHIP, cell.chunk())]);
    assert_eq!(block(&stage).unwrap(), "stone");
    stage.record(NodeRecord::Blocks { handle: handle(SHIP), blocks: Blocks::None });
    assert!(block(&stage).is_none() && !stage.node(SHIP).has_blocks());
}

#[test]
fn a_ray_meets_the_nearest_of_the_world_a_structure_and_a_guess() {
    let mut stage = harbour();
    stage.build(SHIP, [BlockPos::default()]);
    let cast =
        |stage: &Stage, direction| stage.session.world().cast_ray([0.5, 0.75, -0.5].into(), direction, 99.0);
    let hit = cast(&stage, DVec3::X).unwrap().unwrap();
    assert_eq!((hit.cell, hit.face, hit.upper_half), ((SHIP, BlockPos::default()).into(), Face::North, true));
    assert_near(hit.point, [10.0, 0.75, -0.5], 1e-9);
    assert_eq!(cast(&stage, -DVec3::Y).unwrap().unwrap().cell, BlockPos::new(0, -1, -1).into());
    assert!(cast(&stage, -DVec3::X).is_err());
    assert_eq!(cast(&stage, DVec3::NAN), Ok(None));

    let wall = BlockPos::new(4, 0, -1);
    stage.session.edit(vec![(wall, "unheard_of".parse().unwrap())]).unwrap();
    assert_eq!(cast(&stage, DVec3::X).unwrap().map(|hit| (hit.cell, hit.distance)), Some((wall.into(), 3.5)));
}

#[test]
fn the_largest_places_and_ticks_overflow_nothing() {
    for far in [DVec3::splat(3e16), DVec3::splat(-3e16)] {
        let mut stage = harbour();
        stage.build(SHIP, [BlockPos::default()]);
        stage.confirm(0, 0, WalkState::new(Transform::default()));
        stage.tick = u64::MAX;
        stage.moved(SHIP, Place { anchor: Anchor::Carrier(handle(CREW)), ..at(far) });
        stage.enter(NodeId(9), resting(far, 0));
        assert!(stage.session.walk(WalkCommand::default().jump(true)));
        stage.tell(
            Channel::Control,
            ServerMessage::Teleport { id: 1, requested: false, transform: far.into() },
        );
        stage.session.walk(WalkCommand::default());
        stage.session.advance(std::time::Duration::from_secs(9));
        assert!(
            [OWN, SHIP, MAST, CREW]
                .into_iter()
                .all(|id| stage.session.shown(id).is_none_or(|it| it.is_finite()))
        );
        assert!(
            !stage.session.has_view()
                && stage.session.world().cast_ray(far, DVec3::X, 8.0).is_ok_and(|hit| hit.is_none())
        );
    }
}
