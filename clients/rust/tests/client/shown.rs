//! Where others are drawn. Frames arrive with no delay here, so others are shown 6 ticks in the past.

use worldd_client::*;
use worldd_protocol::records::{NodeRecord, Place};

use crate::stage::*;

const OTHER: NodeId = NodeId(2);

/// Runs some ticks, with the node sent at `x(tick)` in every `every`th. Returns where it was shown in each.
fn play(stage: &mut Stage, ticks: u64, every: u64, x: impl Fn(u64) -> Option<f64>) -> Vec<f64> {
    let frame = |tick| {
        stage.pass(1);
        if let Some(x) = x(tick).filter(|_| tick % every == 0) {
            stage.moved(OTHER, at([x, 0.0, 0.0]));
        }
        stage.shown(OTHER).x
    };
    (1..=ticks).map(frame).collect()
}

#[track_caller]
fn assert_strides(shown: &[f64], least: f64, most: f64) {
    assert!(shown.windows(2).all(|pair| (least..=most).contains(&(pair[1] - pair[0]))), "{shown:.3?}");
}

fn with_other() -> Stage {
    let mut stage = Stage::new();
    stage.enter(OTHER, resting([0.0; 3], 100));
    stage
}

#[test]
fn a_walker_glides_evenly_across_a_lost_send() {
    let shown = play(&mut with_other(), 60, 3, |tick| (tick != 30).then_some(tick as f64 / 8.0));
    assert_strides(&shown[6..], 0.124, 0.126);
    assert!((shown[59] - 54.0 / 8.0).abs() < 1e-3);
}

#[test]
fn a_node_that_is_seldom_sent_does_not_leap() {
    let shown = play(&mut with_other(), 180, 15, |tick| Some(tick as f64 / 8.0));
    assert_strides(&shown[45..], 0.0, 0.15);
    assert!(shown[179] > 19.0);
}

#[test]
fn a_move_after_a_long_rest_starts_from_the_end_of_the_rest() {
    let mut stage = with_other();
    stage.pass(600);
    let shown = play(&mut stage, 12, 3, |tick| Some(tick as f64));
    assert!(shown[..6].iter().all(|x| x.abs() < 1e-3), "{shown:?}");
    assert_strides(&shown[5..], 0.99, 1.01);
}

#[test]
fn a_node_arrives_when_its_record_says() {
    let mut stage = with_other();
    play(&mut stage, 6, 3, |tick| Some(tick as f64));
    stage.pass(3);
    stage.record(NodeRecord::Place { handle: handle(OTHER), place: resting([7.0, 0.0, 0.0], 107) });
    stage.pass(4);
    assert_near(stage.shown(OTHER), [7.0, 0.0, 0.0], 1e-3);
}

#[test]
fn a_teleport_is_told_apart_and_is_not_glided() {
    let mut stage = with_other();
    stage.pass(3);
    stage.events();
    stage.moved(OTHER, Place { teleports: 1, ..at([20.0, 0.0, 0.0]) });
    assert_eq!(stage.events(), [Event::NodeTeleported(OTHER)]);
    let shown = play(&mut stage, 8, 1, |_| None);
    assert!(shown.iter().all(|x| [0.0, 20.0].contains(x)) && shown[0] < shown[7], "{shown:?}");
    let place = Place { teleports: 1, teleported: true, ..resting([20.0, 0.0, 0.0], 103) };
    stage.record(NodeRecord::Place { handle: handle(OTHER), place });
    assert_eq!(stage.events(), []);
}

#[test]
fn children_and_riders_keep_to_their_carrier() {
    let mut stage = with_other();
    stage.enter(NodeId(3), child_of(OTHER, DVec3::Y));
    stage.enter(NodeId(4), riding(OTHER, DVec3::Z));
    play(&mut stage, 20, 3, |tick| Some(tick as f64 / 8.0));
    assert_near(stage.shown(NodeId(3)), [14.0 / 8.0, 1.0, 0.0], 1e-3);
    assert_near(stage.shown(NodeId(4)), [14.0 / 8.0, 0.0, 1.0], 1e-3);
}

#[test]
fn a_near_body_is_shown_at_the_present_and_its_corrections_are_blended() {
    let run = |side: f64, sensor| {
        let mut stage = with_other();
        stage.give(OTHER, &Body { shape: Shape::cube(side), sensor, collides_with: u32::MAX });
        play(&mut stage, 160, 3, |tick| Some(tick.min(120) as f64 / 8.0))
    };
    let near = run(30.0, false);
    assert!((near[118] - 119.0 / 8.0).abs() < 0.01 && (near[159] - 15.0).abs() < 0.01, "{near:.3?}");
    assert_strides(&near[30..], -0.08, 0.13);
    for shown in [run(1.0, false), run(30.0, true)] {
        assert!((shown[118] - 113.0 / 8.0).abs() < 0.01, "{shown:.3?}");
    }
}
