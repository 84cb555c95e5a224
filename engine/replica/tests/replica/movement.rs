//! What a client learns of nodes that move.

use worldd_motion::WalkState;
use worldd_protocol::Channel;
use worldd_protocol::records::{Anchor, OwnState, Place};
use worldd_scene::{Spawn, Visibility};
use worldd_schema::{NodeId, Transform};

use crate::client::Event;
use crate::harness::*;

/// Each with whether it came in a record.
fn places(events: &[Event], of: NodeId) -> Vec<(Place, bool)> {
    let place = |event: &Event| match *event {
        Event::Placed(id, _, place, reliable) if id == of => Some((place, reliable)),
        _ => None,
    };
    events.iter().filter_map(place).collect()
}

#[test]
fn a_motion_says_when_it_began_and_ended() {
    let mut room = Room::with_player();
    let mob = room.spawn(Spawn::at([0.0; 3]));
    room.run(5);
    room.tick();
    let began = room.scene.tick();
    let moving = places(&room.run_with(5, |room| room.shift(mob, [0.25, 0.0, 0.0])), mob);
    let marks: Vec<_> = moving.iter().map(|(place, reliable)| (place.began, *reliable)).collect();
    assert_eq!(marks, [[(Some(began), false); 3].as_slice(), &[(None, false); 2]].concat());

    let ended = room.scene.tick();
    let (rest, reliable) = places(&room.run(6), mob).pop().unwrap();
    assert_eq!(
        (rest.began, rest.ended, rest.transform.position.x, reliable),
        (Some(began), Some(ended), 3.75, true)
    );
    assert_eq!(room.run(10), []);
}

#[test]
fn every_place_after_a_teleport_tells_of_it() {
    let mut room = Room::with_player();
    let mob = room.spawn(Spawn::at([0.0; 3]));
    room.run(1);
    room.players[0].turn.stream_bytes = 0;
    room.scene.teleport(mob, [9.0, 0.0, 0.0]).unwrap();
    let loose = places(&room.run_with(10, |room| room.shift(mob, [0.1, 0.0, 0.0])), mob);
    assert!(loose.len() == 10 && loose.iter().all(|(place, _)| place.teleports == 1));

    // Four more bring the count round again.
    room.players[0].turn.stream_bytes = 1000;
    room.run(10);
    room.players[0].turn.stream_bytes = 0;
    for x in 0..4 {
        room.scene.teleport(mob, [x.into(), 0.0, 0.0]).unwrap();
        room.tick();
    }
    room.players[0].turn.stream_bytes = 1000;
    assert!(places(&room.run(1), mob).iter().any(|(place, reliable)| *reliable && place.teleported));
}

#[test]
fn children_and_riders_cost_nothing_while_only_their_ship_moves() {
    let mut room = Room::with_player();
    room.join([0.0; 3], true);
    let ship = room.spawn(Spawn::at([0.0; 3]).visibility(Visibility::Players(vec![room.players[0].id])));
    let mast = room.spawn(Spawn::at([0.0, 5.0, 0.0]).parent(ship));
    let sailor = room.spawn(Spawn::at([1.0, 0.0, 0.0]));
    room.scene.set_riding(room.scene.slot(sailor).unwrap(), Some((ship, Transform::at([1.0, 0.0, 0.0]))));
    room.run(10);
    assert!(matches!(room.client().node(sailor).unwrap().place.anchor, Anchor::Carrier(_)));

    room.players[1].client.events.clear();
    let events =
        room.run_with(10, |room| [ship, sailor].into_iter().for_each(|id| room.shift(id, [0.0, 0.0, 0.5])));
    assert_eq!([ship, mast, sailor].map(|id| places(&events, id).len()), [10, 0, 0]);
    let without_ship = places(&room.players[1].client.events, sailor);
    assert!(without_ship.len() == 10 && without_ship.iter().all(|(place, _)| place.anchor == Anchor::World));
    room.run(10);
    room.assert_converged();
}

#[test]
fn a_datagram_for_a_reused_handle_never_moves_the_old_node() {
    let mut room = Room::with_player();
    let old = room.spawn(Spawn::at([0.0; 3]));
    room.run(1);
    room.scene.destroy(old);
    (0..150).for_each(|_| room.tick());
    let new = room.spawn(Spawn::at([9.0; 3]));
    for _ in 0..9 {
        room.shift(new, [0.1; 3]);
        room.tick();
    }
    let Player { wire, client, .. } = &mut room.players[0];
    let handles: Vec<_> = client.nodes.keys().copied().collect();
    let (datagrams, stream): (Vec<_>, _) =
        wire.drain(..).partition(|(channel, _)| *channel == Channel::Datagram);
    datagrams.iter().chain(&stream).for_each(|(channel, frame)| client.receive(*channel, frame));
    assert!(client.nodes.keys().eq(&handles), "the handle was not reused");
    assert_eq!(
        (client.dropped_for_reuse, &client.events[..]),
        (2, &[Event::Left(old), Event::Entered(new)][..])
    );
}

#[test]
fn leaves_do_not_hold_up_movement_behind_a_short_stall() {
    let mut room = Room::with_player();
    let mob = room.spawn(Spawn::at([0.0; 3]));
    for _ in 0..20 {
        for _ in 0..45 {
            let shot = room.spawn(Spawn::at([0.0; 3]));
            room.shift(mob, [0.01; 3]);
            room.tick();
            room.scene.destroy(shot);
        }
        let Player { wire, client, .. } = &mut room.players[0];
        wire.make_contiguous().sort_by_key(|(channel, _)| *channel != Channel::Datagram);
        wire.drain(..).for_each(|(channel, frame)| client.receive(channel, &frame));
    }
    assert_eq!(room.client().dropped_for_reuse, 0);
}

#[test]
fn the_own_state_replaces_the_own_nodes_movement() {
    let mut room = Room::with_player();
    let node = room.players[0].node;
    let own = |executed| OwnState { executed, teleports: 0, state: WalkState::default() };
    room.players[0].turn.own = Some(own(0));
    assert!(room.run(10).contains(&Event::Own(own(0), Channel::Updates)));
    let events = room.run_with(2, |room| {
        room.shift(node, [0.1; 3]);
        room.players[0].turn.own.as_mut().unwrap().executed += 1;
    });
    assert_eq!(events, [3, 6].map(|executed| Event::Own(own(executed), Channel::Datagram)));
    assert_eq!(room.run(20), [Event::Own(own(6), Channel::Updates)]);
}

#[test]
fn without_datagrams_all_goes_on_the_stream() {
    let mut room = Room::new();
    room.join([0.0; 3], false);
    let mob = room.spawn(Spawn::at([0.0; 3]).with(Stats::default()));
    let mut walk = |stream_bytes| {
        room.players[0].turn.stream_bytes = stream_bytes;
        let events = room.run_with(4, |room| {
            room.shift(mob, [0.1; 3]);
            room.stats(mob).heat += 1.0;
        });
        places(&events, mob).len()
    };
    assert_eq!([1000, 0, 1].map(&mut walk), [3, 0, 4]);
    assert_eq!(room.players[0].outbox.count(Channel::Datagram), 0);
}
