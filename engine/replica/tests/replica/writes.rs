//! Owners' writes, and commands both ways.

use std::time::Duration;

use bytes::Bytes;
use worldd_protocol::RefusalCode::{Denied, Invalid, Rate, TooLarge};
use worldd_replica::{Gate, MAX_QUEUED_COMMANDS, WRITES_PER_SECOND};
use worldd_scene::{Spawn, Visibility};
use worldd_schema::{NodeId, Value};

use crate::client::Event;
use crate::harness::*;

#[test]
fn a_client_writes_only_what_it_owns_and_may() {
    let mut room = Room::with_player();
    let (player, own) = (room.players[0].id, room.players[0].node);
    let stats = || Spawn::at([0.0; 3]).with(Stats::default());
    let (mine, theirs) = (room.spawn(stats().owner(player)), room.spawn(stats()));
    let hidden = room.spawn(stats().owner(player).visibility(Visibility::ServerOnly));
    let mut gate = Gate::new(own, false);
    let mut write = |node, field, value: f64| {
        gate.check_write(&room.scene, player, node, STATS, field, &value.to_le_bytes(), Duration::ZERO)
    };
    assert_eq!(write(mine, AIM, 0.5), Ok(Value::Float(0.5)));
    for node in [theirs, hidden, NodeId(12)] {
        let refusal = write(node, AIM, 0.5).unwrap_err();
        assert_eq!((refusal.code, refusal.reason), (Denied, format!("you own no node {node}")));
    }
    let refused = [(mine, HEAT, 0.5), (mine, AIM, f64::NAN), (mine, 60, 0.5), (own, AIM, 0.5)];
    assert_eq!(
        refused.map(|(node, field, to)| write(node, field, to).unwrap_err().code),
        [Denied, Invalid, Invalid, Invalid]
    );
    let passed = (0..1000).filter(|_| write(mine, AIM, 0.5).is_ok()).count();
    assert_eq!((passed as u32, write(mine, AIM, 0.5).unwrap_err().code), (2 * WRITES_PER_SECOND - 8, Rate));
}

#[test]
fn an_operator_writes_just_what_they_are_sent() {
    const AMMO: u8 = 3;
    const SECRET: u8 = 4;
    let mut room = Room::with_player();
    let (player, own) = (room.players[0].id, room.players[0].node);
    let stats = || Spawn::at([0.0; 3]).with(Stats::default());
    let (mine, theirs) = (room.spawn(stats().owner(player)), room.spawn(stats()));
    let hidden = room.spawn(stats().visibility(Visibility::Team(3)));
    let mut gate = Gate::new(own, true);
    let mut write = |(node, field)| {
        let checked = gate.check_write(&room.scene, player, node, STATS, field, &[7], Duration::ZERO);
        checked.map_err(|refusal| refusal.code)
    };
    for allowed in [(theirs, LEVEL), (mine, LEVEL), (mine, AMMO)] {
        assert_eq!(write(allowed), Ok(Value::Uint(7)));
    }
    for denied in [(theirs, AMMO), (mine, SECRET), (hidden, LEVEL), (NodeId(12), LEVEL)] {
        assert_eq!(write(denied), Err(Denied));
    }
    assert_eq!(write((theirs, HEAT)), Err(Invalid));
}

#[test]
fn an_operators_echo_skips_the_fields_rate_and_holds_no_owners_field() {
    let mut room = Room::with_player();
    room.players[0].turn.is_operator = true;
    let owner = worldd_voxel::PlayerId([9; 16]);
    let node = room.spawn(Spawn::at([0.0; 3]).with(Stats::default()).owner(owner));
    room.run(1);
    for count in 1..20 {
        let events = room.run_with(1, |room| {
            let stats = room.stats(node);
            (stats.slow, stats.ammo) = (stats.slow + 1, stats.ammo + 1);
            [SLOW, 3].into_iter().for_each(|field| room.players[0].feed.resend(node, STATS, field));
        });
        assert_eq!(events.last(), Some(&Event::Written(6 * count)));
        let fields = &room.client().node(node).unwrap().traits[&STATS].1;
        assert_eq!((&fields[&SLOW].1[..], fields.contains_key(&3)), (&[3 * count as u8][..], false));
    }
}

#[test]
fn commands_are_held_to_their_schemas() {
    let room = Room::with_player();
    let mut gate = Gate::new(room.players[0].node, false);
    let mut send = |index, bytes: &[u8], seconds| {
        gate.check_command(&room.scene, index, bytes, Duration::from_secs(seconds))
            .err()
            .map(|refusal| refusal.code)
    };
    assert_eq!([send(1, &[0], 0), send(2, &[0], 0)], [Some(Denied), Some(Invalid)]);
    assert_eq!([send(0, &[16; 17], 0), send(0, b"\x01hi", 0)], [Some(TooLarge), Some(Invalid)]);
    assert_eq!([0, 0, 0, 1].map(|seconds| send(0, b"\x02hi", seconds)), [None, None, Some(Rate), None]);
}

#[test]
fn an_echo_never_undoes_a_later_write_whatever_the_fields_rate() {
    let mut room = Room::with_player();
    let pet = room.spawn(Spawn::at([0.0; 3]).with(Stats::default()).owner(room.players[0].id));
    room.run(1);
    for count in 1..20 {
        let events = room.run_with(1, |room| {
            room.stats(pet).aim += 1.0;
            room.players[0].feed.resend(pet, STATS, AIM);
        });
        assert_eq!(events.last(), Some(&Event::Written(3 * count)));
        assert_eq!(
            room.client().node(pet).unwrap().traits[&STATS].1[&AIM].1,
            (3.0 * count as f64).to_le_bytes()
        );
    }
    room.run(10);
    room.players[0].feed.resend(NodeId(5), 200, 200);
    assert_eq!(room.run(1), [Event::Written(58)]);
}

#[test]
fn a_command_follows_earlier_spawns_and_does_not_wait_for_all_later_ones() {
    let mut room = Room::with_player();
    room.players[0].turn.stream_bytes = 1;
    let spawned: Vec<_> = (0..10).map(|_| room.spawn(Spawn::at([60.0, 0.0, 0.0]))).collect();
    assert!(room.players[0].feed.command(1, Bytes::from_static(&[9])));
    let events = room.run_with(60, |room| _ = room.spawn(Spawn::at([0.0; 3])));
    let command = events.iter().position(|event| matches!(event, Event::Command(1, _))).unwrap();
    assert!(spawned.iter().all(|id| events[..command].contains(&Event::Entered(*id))));

    let queued = (0..10_000).filter(|_| room.players[0].feed.command(1, Bytes::new())).count();
    assert_eq!(queued, MAX_QUEUED_COMMANDS);
}
