//! Traits' fields.

use worldd_scene::{Spawn, Visibility};
use worldd_schema::NodeId;

use crate::client::Event;
use crate::harness::*;

fn room_with_mob() -> (Room, NodeId) {
    let mut room = Room::with_player();
    let mob =
        room.spawn(Spawn::at([0.0; 3]).name("mob").tag("foe").with(Stats::default()).with(Purse::default()));
    room.run(20);
    (room, mob)
}

/// For each value of a field of `Stats`, whether it came in a record.
fn deliveries(events: &[Event], of: u8) -> Vec<bool> {
    let delivery = |event: &Event| match *event {
        Event::Field(_, STATS, field, _, reliable) if field == of => Some(reliable),
        _ => None,
    };
    events.iter().filter_map(delivery).collect()
}

#[test]
fn only_changed_fields_are_sent_and_only_to_their_audience() {
    let (mut room, mob) = room_with_mob();
    room.assert_converged();
    (room.stats(mob).level, room.stats(mob).secret, room.stats(mob).ammo) = (5, 6, 7);
    assert_eq!(room.run(20), [Event::Field(mob, STATS, LEVEL, vec![5], true)]);
    let frames = room.players[0].outbox.queued_bytes;
    room.run_with(5, |room| room.stats(mob).secret += 1);
    assert_eq!(room.players[0].outbox.queued_bytes, frames);

    for owner in [Some(room.players[0].id), None] {
        room.scene.set_owner(mob, owner).unwrap();
        room.run(1);
        room.assert_converged();
        assert_eq!(room.client().node(mob).unwrap().traits.len(), 1 + usize::from(owner.is_some()));
    }
}

#[test]
fn a_field_keeps_to_its_rate_and_its_last_value_arrives() {
    let (mut room, mob) = room_with_mob();
    let events = room.run_with(60, |room| room.stats(mob).slow += 1);
    assert_eq!(deliveries(&events, SLOW), [true; 6]);
    assert_eq!(deliveries(&room.run(20), SLOW), [true]);
    room.assert_converged();
}

#[test]
fn newest_wins_fields_go_in_datagrams_and_then_once_reliably() {
    let (mut room, mob) = room_with_mob();
    assert_eq!(deliveries(&room.run_with(10, |room| room.stats(mob).heat += 1.0), HEAT), [false; 10]);
    assert_eq!(deliveries(&room.run(20), HEAT), [true]);
    room.stats(mob).note = "long".repeat(500);
    assert!(matches!(room.run(20)[..], [Event::Field(.., true)]));
}

#[test]
fn a_reference_to_a_hidden_node_reads_zero_until_it_is_shown() {
    let (mut room, mob) = room_with_mob();
    let spy = room.spawn(Spawn::at([9000.0; 3]).visibility(Visibility::ServerOnly));
    room.scene.insert(mob, Targets { ids: vec![spy] }).unwrap();
    assert_eq!(room.run(1), [Event::Field(mob, 1, 0, vec![1, 0], true)]);
    room.scene.set_visibility(spy, Visibility::Shared).unwrap();
    assert!(matches!(&room.run(1)[..], [Event::Field(_, 1, 0, bytes, true)] if bytes.len() > 2));
    room.assert_converged();
}

#[test]
fn a_value_that_does_not_fit_leaves_the_last_one() {
    let (mut room, mob) = room_with_mob();
    (room.stats(mob).heat, room.stats(mob).note) = (f64::NAN, "x".repeat(3 << 20));
    assert_eq!(room.run(20), []);
    (room.stats(mob).heat, room.stats(mob).note) = (1.0, "x".repeat((2 << 20) - 4));
    room.run(20);
    room.assert_converged();
}
