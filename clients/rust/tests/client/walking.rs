//! Prediction of the player's own body.

use std::collections::VecDeque;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use worldd_client::*;
use worldd_motion::{Sparse, Terrain, step};
use worldd_protocol::records::{NodeRecord, OwnState};
use worldd_protocol::{Channel, ClientMessage, ServerMessage};

use crate::stage::*;

const RAFT: NodeId = NodeId(2);

fn east() -> WalkCommand {
    WalkCommand::toward(DVec3::X)
}

/// What the server makes of some commands.
fn after(stage: &Stage, mut state: WalkState, command: WalkCommand, times: u32) -> WalkState {
    let chunks = Sparse(&stage.chunks);
    for _ in 0..times {
        step(&mut state, command, &WalkSettings::default(), Terrain::new(&chunks, &stage.shapes), &())
            .unwrap();
    }
    state
}

fn standing_at(place: [f64; 3]) -> (Stage, WalkState) {
    let mut stage = Stage::new();
    let state = after(&stage, WalkState::new(place.into()), WalkCommand::default(), 30);
    stage.confirm(0, 0, state);
    (stage, state)
}

fn walk(stage: &mut Stage, command: WalkCommand, times: u32) {
    for _ in 0..times {
        assert!(stage.session.walk(command));
        stage.pass(1);
    }
}

#[test]
fn delay_loss_and_reordering_need_no_correction() {
    for seed in 0..8 {
        let (mut random, (mut stage, mut state)) = (Pcg32::seed_from_u64(seed), standing_at([0.5, 0.0, 0.5]));
        let (mut up, mut down) = (Vec::<(u64, ClientMessage)>::new(), Vec::<(u64, ServerMessage)>::new());
        let (mut queue, mut executed, mut frames) = (VecDeque::new(), 0, 0);
        let mut command = WalkCommand::default();
        for turn in 0..720 {
            if turn % 20 == 0 {
                let way = DVec3::new(random.random_range(-9.0..9.0), 0.0, random.random_range(-9.0..9.0));
                command =
                    WalkCommand::toward(way - state.position()).jump(random.random()).sprint(random.random());
            }
            assert!(turn >= 600 || stage.session.walk(command));
            stage.pass(1);
            let now = stage.tick;
            let mut arrival = || (!random.random_bool(0.05)).then(|| now + random.random_range(9..14));
            for message in stage.sent() {
                frames += 1;
                up.extend(arrival().map(|due| (due, message)));
            }
            for (_, message) in up.extract_if(.., |(due, _)| *due <= now) {
                let ClientMessage::Steps { first, commands } = message else { panic!() };
                let known = executed + queue.len() as u64;
                assert!(first <= known + 1, "seed {seed} left a gap");
                queue.extend(commands.into_iter().skip((known + 1 - first) as usize));
            }
            for _ in 0..if queue.len() > 6 { 2 } else { 1 } {
                if let Some(packed) = queue.pop_front() {
                    (state, executed) = (after(&stage, state, WalkCommand::unpack(packed), 1), executed + 1);
                }
            }
            if turn % 3 == 0 {
                down.extend(
                    arrival().map(|due| (due, own_state(now, OwnState { executed, teleports: 0, state }))),
                );
            }
            for (_, message) in down.extract_if(.., |(due, _)| *due <= now) {
                stage.tell(Channel::Datagram, message);
            }
        }
        let session = &stage.session;
        assert_eq!((session.stats().corrections, executed, session.body()), (0, 600, state), "seed {seed}");
        assert!((200..212).contains(&frames) && session.next_due().is_none(), "seed {seed}: {frames}");
        assert_eq!(stage.node(OWN).transform().position, state.position());
    }
}

#[test]
fn a_surprise_is_replayed_counted_and_blended_away() {
    let (mut stage, start) = standing_at([0.5, 0.0, 0.5]);
    walk(&mut stage, east(), 20);
    stage.confirm(5, 0, after(&stage, start, east(), 5));
    let (mut pushed, before) = (after(&stage, start, east(), 10), stage.shown(OWN));
    pushed.knock_back(DVec3::Z * 10.0);
    stage.confirm(10, 0, pushed);
    let right = after(&stage, pushed, east(), 10);
    assert_eq!((stage.session.body(), stage.session.stats().corrections), (right, 1));
    assert!(right.position().distance(before) > 0.5);
    assert_near(stage.shown(OWN), before, 1e-6);
    stage.pass(40);
    assert_near(stage.shown(OWN), right.position(), 0.001);
}

#[test]
fn the_servers_idle_steps_are_no_corrections() {
    let (mut stage, falling) = standing_at([0.5, 20.0, 0.5]);
    let idled = |stage: &Stage, times| after(stage, falling, WalkCommand::default(), times);
    stage.confirm(0, 0, idled(&stage, 3));
    walk(&mut stage, east(), 9);
    stage.confirm(0, 0, idled(&stage, 6));
    stage.confirm(3, 0, after(&stage, idled(&stage, 9), east(), 3));
    assert_eq!(stage.session.body(), after(&stage, idled(&stage, 9), east(), 9));
    assert_eq!(stage.session.stats().corrections, 0);
}

#[test]
fn a_teleport_is_no_correction_in_either_order() {
    for is_overtaken in [false, true] {
        let ((mut stage, start), to) = (standing_at([0.5, 0.0, 0.5]), Transform::at([2.0, 0.0, 2.0]));
        walk(&mut stage, east(), 10);
        stage.confirm(2, 0, after(&stage, start, east(), 2));
        if is_overtaken {
            stage.confirm(4, 1, WalkState::new(to));
        }
        stage.tell(Channel::Control, ServerMessage::Teleport { id: 1, requested: false, transform: to });
        if !is_overtaken {
            stage.confirm(3, 0, after(&stage, start, east(), 3));
            assert!(!stage.session.walk(east()) && stage.session.transform() == to);
            stage.confirm(4, 1, WalkState::new(to));
        }
        let right = after(&stage, WalkState::new(to), east(), 6);
        assert_eq!((stage.session.body(), stage.session.stats().corrections), (right, 0));
        assert_eq!((stage.shown(OWN), stage.events()), (right.position(), vec![Event::Teleported(to)]));
    }
}

#[test]
fn walking_waits_for_the_ground_and_for_the_server() {
    let mut stage = Stage::without_ground(false);
    assert!(!stage.session.walk(east()));
    stage.confirm(0, 0, WalkState::default());
    assert!(!stage.session.walk(east()));
    stage.send_ground();
    walk(&mut stage, east(), 64);
    assert!(!stage.session.walk(east()));
    stage.pass(6);
    let Some(ClientMessage::Steps { first: 33, commands }) = stage.sent().pop() else { panic!() };
    assert_eq!(commands.len(), 32);

    let too_many = own_state(999, OwnState { executed: 65, teleports: 0, state: WalkState::default() });
    assert!(
        stage.session.receive(Channel::Datagram, too_many.encode(1)).unwrap_err().0.contains("never sent")
    );
}

#[test]
fn unconfirmed_edits_and_solid_bodies_stop_the_player_and_sensors_do_not() {
    let (mut stage, _) = standing_at([0.5, 0.0, 0.5]);
    for (id, x, sensor) in [(NodeId(2), 2.0, true), (NodeId(3), 4.0, false)] {
        stage.enter(id, at([x, 1.0, 0.5]));
        stage.give(id, &Body { shape: Shape::cuboid([1.0, 2.0, 1.0]), sensor, collides_with: u32::MAX });
    }
    stage.session.edit(vec![(BlockPos::new(1, 1, 0), "stone".parse().unwrap())]).unwrap();
    walk(&mut stage, east(), 15);
    assert_near(stage.session.transform().position, [0.7, 0.0, 0.5], 0.01);
    stage.session.edit(vec![(BlockPos::new(1, 1, 0), "air".parse().unwrap())]).unwrap();
    walk(&mut stage, east(), 49);
    assert_near(stage.session.transform().position, [3.2, 0.0, 0.5], 0.02);
}

#[test]
fn a_rider_goes_with_the_carrier_and_falls_through_a_hole_that_they_dig() {
    let mut stage = Stage::new();
    stage.enter(RAFT, at([0.0, 4.0, 0.0]));
    stage.build(RAFT, [BlockPos::default()]);
    stage.confirm(0, 0, WalkState::new([0.5, 5.0, 0.5].into()));
    walk(&mut stage, WalkCommand::default(), 20);
    assert_eq!(stage.session.body().carrier(), Some(RAFT));
    for send in 1..20 {
        stage.pass(3);
        stage.moved(RAFT, at([f64::from(send) / 4.0, 4.0, 0.0]));
    }
    stage.pass(1);
    assert_near(stage.shown(OWN) - stage.shown(RAFT), [0.5, 1.0, 0.5], 0.01);
    assert_near(stage.session.transform().position, [5.25 + 1.0 / 12.0, 5.0, 0.5], 0.02);

    assert!(stage.session.is_needless(WalkCommand::default()));
    stage.session.edit_structure(RAFT, vec![(BlockPos::default(), BlockKey::air())]).unwrap();
    assert!(!stage.session.is_needless(WalkCommand::default()));
    walk(&mut stage, WalkCommand::default(), 20);
    assert!(stage.session.transform().position.y < 4.5);
}

#[test]
fn a_seated_player_sends_commands_and_goes_with_the_seat() {
    let (mut stage, start) = standing_at([0.5, 0.0, 0.5]);
    stage.enter(RAFT, at([7.0, 0.0, 0.0]));
    stage.record(NodeRecord::Place { handle: handle(OWN), place: child_of(RAFT, DVec3::Y) });
    walk(&mut stage, east(), 6);
    assert_eq!((stage.session.body(), stage.session.pending_steps()), (start, 6));
    stage.confirm(3, 0, WalkState::new([7.0, 1.0, 0.0].into()));
    assert_eq!([stage.shown(OWN), stage.session.transform().position], [DVec3::new(7.0, 1.0, 0.0); 2]);
    assert_eq!(stage.session.stats().corrections, 0);
}

#[test]
fn only_a_trusting_server_is_sent_places() {
    let refusal = Stage::new().session.set_transform(Transform::default()).unwrap_err();
    assert!(refusal.to_string().contains("trusted_moves"));

    let mut stage = Stage::without_ground(true);
    stage.send_ground();
    assert!(stage.session.set_transform(DVec3::NAN.into()).is_err());
    stage.session.set_transform([1.0, 0.0, 1.0].into()).unwrap();
    walk(&mut stage, east(), 30);
    stage.pass(13);
    let mut frames = Vec::from_iter(std::iter::from_fn(|| stage.session.next_frame()));
    let (channel, last) = frames.pop().unwrap();
    let ClientMessage::Move { transform, .. } = ClientMessage::decode(&last).unwrap().message else {
        panic!()
    };
    assert_eq!((frames.len(), channel, stage.session.next_due()), (11, Channel::Control, None));
    assert_near(transform.position, stage.session.body().position(), 0.01);
    assert!(transform.position.x > 3.0);
}
