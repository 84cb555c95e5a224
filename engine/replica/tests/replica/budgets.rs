//! Crowds, slow clients, and what a send costs.

use std::collections::BTreeMap;

use worldd_protocol::records::MovementReader;
use worldd_protocol::{Channel, ServerMessage};
use worldd_scene::Spawn;
use worldd_schema::{NodeId, Transform};

use crate::client::Event;
use crate::harness::*;

/// Nodes on a spiral around the origin, nearest first but with handles in another order.
fn crowd(room: &mut Room, count: usize) -> Vec<NodeId> {
    let spawn = |number: usize| {
        let rank = number * 7 % count;
        let turned = Transform::default().looking(rank as f64 * 2.4, 0.0);
        let at = Transform::at(turned.forward() * (1.0 + 60.0 * rank as f64 / count as f64));
        (rank, room.spawn(Spawn::at(at.looking(1.0, 0.3)).with(Stats::default())))
    };
    (0..count).map(spawn).collect::<BTreeMap<_, _>>().into_values().collect()
}

fn jiggle(room: &mut Room, ids: &[NodeId]) {
    let by = if room.scene.tick().is_multiple_of(2) { 0.01 } else { -0.01 };
    ids.iter().for_each(|id| room.shift(*id, [0.0, by, 0.0]));
}

fn count_places(events: &[Event], ids: &[NodeId]) -> Vec<usize> {
    let mut counts: BTreeMap<_, _> = ids.iter().map(|id| (*id, 0)).collect();
    for event in events {
        if let Event::Placed(id, ..) = event {
            counts.entry(*id).and_modify(|count| *count += 1);
        }
    }
    ids.iter().map(|id| counts[id]).collect()
}

#[test]
fn one_datagram_a_send_keeps_the_nearest_32_of_500_at_the_full_rate() {
    let mut room = Room::with_player();
    (0..10_000).for_each(|_| _ = room.spawn(Spawn::at([9000.0; 3])));
    let ids = crowd(&mut room, 500);
    room.players[0].turn.movement_bytes = 1100;
    room.run_with(60, |room| jiggle(room, &ids));

    for _ in 0..300 {
        jiggle(&mut room, &ids);
        room.tick();
    }
    let (wire, mut bytes, mut entries) = (&room.players[0].wire, 0, 0);
    assert!(wire.len() == 100 && wire.iter().all(|(channel, _)| *channel == Channel::Datagram));
    for (_, frame) in wire {
        let ServerMessage::Movement { tick, data, .. } = ServerMessage::decode(frame).unwrap().message else {
            panic!()
        };
        (bytes, entries) = (bytes + frame.len(), entries + MovementReader::new(tick, &data).unwrap().count());
    }
    assert!(entries >= 100 * 80 && bytes <= 12 * entries, "{entries} entries in {bytes} bytes");
    let counts = count_places(&room.run_with(1, |room| jiggle(room, &ids)), &ids);
    assert_eq!(counts[..32], [101; 32]);
    assert!(counts.iter().all(|count| *count >= 4) && counts[100] > 2 * counts[499], "{counts:?}");
}

#[test]
fn nothing_starves_under_the_shortest_budget() {
    let mut room = Room::with_player();
    let mut ids = crowd(&mut room, 40);
    ids.push(room.spawn(Spawn::at([20_000_000.0, 0.0, 0.0]).always_relevant()));
    room.run(1);
    room.players[0].turn.movement_bytes = 50;
    let events = room.run_with(400, |room| {
        jiggle(room, &ids);
        room.stats(ids[20]).note = format!("{:400}", room.scene.tick());
    });
    assert!(count_places(&events, &ids).iter().all(|count| *count > 0));
}

#[test]
fn records_come_nearest_first_within_the_budget_and_none_starves() {
    let mut room = Room::with_player();
    let ids = crowd(&mut room, 200);
    room.players[0].turn.stream_bytes = 300;
    let before = room.players[0].outbox.queued_bytes;
    room.run(2);
    assert!(room.players[0].outbox.queued_bytes - before < 2 * 450);
    assert!(
        room.client().node(ids[0]).is_some() && ids[30..].iter().all(|id| room.client().node(*id).is_none())
    );
    room.run_with(300, |room| ids[..100].iter().for_each(|id| room.stats(*id).level += 1));
    assert!(ids.iter().all(|id| room.client().node(*id).is_some()));
}

#[test]
fn a_slow_client_gets_only_the_net_change() {
    let mut room = Room::with_player();
    let mob = room.spawn(Spawn::at([0.0; 3]).with(Stats::default()));
    room.run(1);
    room.players[0].turn.stream_bytes = 0;
    let mut shot = room.spawn(Spawn::at([0.0; 3]));
    let churn = |room: &mut Room| {
        room.stats(mob).level = (room.stats(mob).level + 1) % 100;
        let next = room.spawn(Spawn::at([0.0; 3]));
        room.scene.destroy(std::mem::replace(&mut shot, next));
    };
    assert_eq!(room.run_with(1001, churn), []);
    room.players[0].turn.stream_bytes = 1000;
    assert_eq!(room.run(1), [Event::Field(mob, STATS, LEVEL, vec![3], true), Event::Entered(shot)]);
}

#[test]
fn players_who_walk_meet_and_part_allocate_nothing() {
    let mut room = Room::new();
    let nodes: Vec<_> = (0..300)
        .map(|n| room.join([f64::from(n % 20) * 45.0, 0.0, f64::from(n / 20) * 45.0], true))
        .collect();
    let mut allocations = |ticks| {
        let counted = allocation_counter::measure(|| {
            for _ in 0..ticks {
                let tick = room.scene.tick() as usize;
                // Each walks to and fro, with a rest at both ends.
                for (number, node) in
                    nodes.iter().enumerate().filter(|(number, _)| (tick + number) % 150 < 120)
                {
                    let back = (tick + number) / 150 % 2;
                    let way = Transform::default().looking(number as f64, 0.0).forward();
                    room.shift(*node, way * [0.25, -0.25][back]);
                }
                room.tick();
                room.players.iter_mut().for_each(|player| player.wire.clear());
            }
        });
        counted.count_total
    };
    allocations(900);
    assert_eq!(allocations(300), 0);
}
