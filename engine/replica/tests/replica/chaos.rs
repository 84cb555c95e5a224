//! Random changes over a bad network.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use worldd_protocol::Channel;
use worldd_scene::{Spawn, Structure, Visibility};
use worldd_schema::{DQuat, DVec3, NodeId, Transform};
use worldd_voxel::{BlockBox, BlockPos, StateId};

use crate::client::{Client, Event, anchor_of};
use crate::harness::*;

/// `WORLDD_SEEDS` runs more.
#[test]
fn clients_converge_and_never_hear_of_what_is_hidden() {
    let seeds = std::env::var("WORLDD_SEEDS").map_or(40, |seeds| seeds.parse().unwrap());
    let dropped_for_reuse: usize = (0..seeds).map(run).sum();
    assert!(dropped_for_reuse > 0, "no stall was long enough to put a reused handle to the test");
}

#[derive(Default)]
struct Link {
    /// Hears each frame as it is sent, which tells what the server had in mind.
    witness: Client,
    stream: Vec<Bytes>,
    /// Each with the tick of its arrival.
    datagrams: Vec<(u64, Bytes)>,
    stalled_until: u64,
    /// The node that each place and value was meant for.
    meant: BTreeSet<String>,
}

fn run(seed: u64) -> usize {
    println!("seed {seed}");
    let (random, mut room) = (&mut Pcg64::seed_from_u64(seed), Room::new());
    let middle = DVec3::X * if seed.is_multiple_of(2) { 0.0 } else { -29_000_000.0 };
    (0..3).for_each(|index| _ = room.join(middle, index < 2));
    let mut links: Vec<_> = (0..3).map(|_| Link::default()).collect();
    let mut velocities = BTreeMap::new();
    for tick in 0..900 {
        (0..random.random_range(0..4)).for_each(|_| change(&mut room, middle, &mut velocities, random));
        velocities.retain(|id, _| room.scene.contains(*id) && random.random_ratio(39, 40));
        velocities.iter().for_each(|(id, by)| walk(&mut room, *id, *by));
        carry_riders(&mut room);
        for (player, link) in room.players.iter_mut().zip(&mut links) {
            if random.random_ratio(1, 200) {
                link.stalled_until = tick + random.random_range(0..400);
            }
            if random.random_ratio(1, 60) {
                player.turn.stream_bytes = *[0, 1, 100, 10_000, 10_000].choose(random).unwrap();
                player.turn.movement_bytes = *[20, 200, 3000].choose(random).unwrap();
                player.turn.key_frames = random.random_ratio(4, 5).then_some(tick);
                player.turn.view.radius = random.random_range(1..=8);
            }
        }
        step(&mut room, &mut links, random);
    }
    for (player, link) in room.players.iter_mut().zip(&mut links) {
        (player.turn.stream_bytes, player.turn.key_frames, link.stalled_until) = (10_000, Some(1000), 0);
    }
    (0..120).for_each(|_| step(&mut room, &mut links, random));
    room.assert_converged();
    for _ in 0..3 {
        room.tick();
        assert!(room.players.iter().all(|player| player.wire.is_empty()));
    }
    room.players.iter().map(|player| player.client.dropped_for_reuse).sum()
}

fn step(room: &mut Room, links: &mut [Link], random: &mut Pcg64) {
    room.tick();
    let tick = room.scene.tick();
    for (index, link) in links.iter_mut().enumerate() {
        for (channel, frame) in std::mem::take(&mut room.players[index].wire) {
            link.witness.receive(channel, &frame);
            for event in std::mem::take(&mut link.witness.events) {
                assert_nothing_hidden(room, index, &link.witness, &event);
                link.meant.insert(format!("{event:?}"));
            }
            match channel {
                Channel::Datagram => (0..*[0, 1, 1, 1, 2].choose(random).unwrap()).for_each(|_| {
                    link.datagrams.push((tick + *[0, 1, 5, 20, 300].choose(random).unwrap(), frame.clone()));
                }),
                _ => link.stream.push(frame),
            }
        }
        let client = &mut room.players[index].client;
        let arrived = link.datagrams.extract_if(.., |(due, _)| *due <= tick);
        arrived.for_each(|(_, frame)| client.receive(Channel::Datagram, &frame));
        if tick >= link.stalled_until && random.random_ratio(1, 2) {
            link.stream.drain(..).for_each(|frame| client.receive(Channel::Updates, &frame));
        }
        for event in client.events.drain(..) {
            if let Event::Placed(.., false) = event {
                assert!(link.meant.contains(&format!("{event:?}")), "{event:?} reached the wrong node");
            }
        }
    }
}

fn assert_nothing_hidden(room: &Room, index: usize, witness: &Client, event: &Event) {
    let check = |id: NodeId| assert!(room.may_see(&room.players[index], id), "{event:?} tells of {id}");
    match event {
        Event::Entered(id) => check(*id),
        Event::Placed(id, _, place, _) => {
            check(*id);
            anchor_of(*place).into_iter().for_each(|anchor| check(witness.nodes[&anchor].id));
        }
        Event::Field(id, trait_index, field, bytes, _) => {
            check(*id);
            let field = &room.scene.registry().schemas().traits[usize::from(*trait_index)].fields
                [usize::from(*field)];
            let is_owned = room.scene.owner(*id) == Some(room.players[index].id);
            assert!(field.name != "secret" && (is_owned || field.name != "ammo" && field.name != "coins"));
            field.kind.decode_all(bytes).unwrap().map_nodes(&mut |named| {
                Some(named).filter(|named| *named != NodeId::HIDDEN).into_iter().for_each(check);
                named
            });
        }
        _ => {}
    }
}

/// The scene refuses some of these, such as a cycle, which is as good a test.
fn change(room: &mut Room, middle: DVec3, velocities: &mut BTreeMap<NodeId, DVec3>, random: &mut Pcg64) {
    let ids: Vec<_> = room.scene.ids().collect();
    let [id, other] = [(); 2].map(|()| *ids.choose(random).unwrap());
    let (player, own) = room.players.choose(random).map(|player| (player.id, player.node)).unwrap();
    let mut vector = |size: f64| DVec3::from([1.0, 0.2, 1.0].map(|by| random.random_range(-size..size) * by));
    let (somewhere, velocity) = (middle + vector(150.0), vector(1.0));
    let (scene, number) = (&mut room.scene, random.random_range(0..1000u32));
    let (cell, state) = (BlockPos::containing(velocity * 40.0), StateId((number % 3) as _));
    match random.random_range(0..30) {
        0..=2 if ids.len() < 60 => _ = scene.spawn(Spawn::at(somewhere).with(Stats::default())),
        3 if ids.len() < 60 => _ = scene.spawn(Spawn::at(velocity).parent(id).name("child").with(Marker)),
        4 | 5 => scene.destroy(id),
        6 => _ = scene.attach(id, other),
        7 | 8 => _ = scene.detach(id),
        9..=11 => _ = velocities.insert(id, velocity),
        12 => _ = velocities.insert(own, velocity),
        13 => _ = scene.teleport(if number < 300 { own } else { id }, somewhere),
        14 => {
            let choices =
                [Visibility::ServerOnly, Visibility::Players(vec![player]), Visibility::Team(number % 2)];
            _ = scene.set_visibility(id, choices.choose(random).unwrap().clone());
        }
        15 | 16 => _ = scene.set_visibility(id, Visibility::Shared),
        17 => _ = scene.set_owner(id, (number < 700).then_some(player)),
        18 if number < 300 => _ = scene.set_team(own, (number < 200).then_some(number % 2)),
        18 => _ = scene.set_always_relevant(id, number < 400),
        19 if number < 500 => _ = scene.set_name(id, "n".repeat(number as usize % 3)),
        19 => _ = scene.remove_tag(id, "tag") || scene.add_tag(id, "tag").is_ok(),
        20 => _ = scene.insert(id, Targets { ids: vec![other, own] }),
        21 if scene.remove::<Purse>(id).is_none() => _ = scene.insert(id, Purse { coins: number }),
        22 if number < 300 && scene.remove::<Stats>(id).is_none() => _ = scene.insert(id, Stats::default()),
        23 | 24 => {
            for (_, stats) in scene.iter_mut::<Stats>().filter(|_| random.random_ratio(1, 4)) {
                (stats.slow, stats.ammo, stats.secret, stats.aim) =
                    (number % 2, number, number, f64::from(number % 2));
                (stats.level, stats.heat, stats.note) =
                    (number / 500, number.into(), "x".repeat(number as usize));
            }
        }
        25 if number < 400 => _ = scene.set_blocks(id, (number < 300).then(Structure::new)),
        26 => {
            for id in ids.iter().filter(|_| random.random_ratio(1, 2)) {
                let area = BlockBox::from(cell).grown(if number < 100 { 6 } else { 0 });
                scene.blocks_mut(*id).into_iter().for_each(|blocks| blocks.fill(area, state).unwrap());
            }
        }
        27 if scene.parent(id).is_none() && id != other => {
            let riding = (number < 800).then_some((other, Transform::at(velocity * 5.0).looking(1.0, 0.5)));
            scene.set_riding(scene.slot(id).unwrap(), riding);
        }
        28 => {
            let turn = DQuat::from_rotation_y(velocity.x) * DQuat::from_rotation_x(velocity.y);
            _ = scene.set_local_transform(id, scene.local_transform(id).unwrap().rotated(turn));
        }
        _ => {}
    }
}

fn walk(room: &mut Room, id: NodeId, by: DVec3) {
    let slot = room.scene.slot(id).unwrap();
    match room.scene.riding(slot) {
        Some((carrier, mut local)) => {
            local.position += by / 10.0;
            room.scene.set_riding(slot, Some((carrier, local)));
        }
        None => room.shift(id, by),
    }
}

/// Does what walking would. Those who can't ride, because they or their carriers have joined trees, get off.
fn carry_riders(room: &mut Room) {
    let scene = &mut room.scene;
    for id in scene.ids().collect::<Vec<_>>() {
        let slot = scene.slot(id).unwrap();
        let Some((carrier, local)) = scene.riding(slot) else { continue };
        let root = scene.root(carrier).and_then(|root| scene.slot(root));
        if scene.parent(id).is_some() || root.is_none_or(|root| scene.riding(root).is_some()) {
            scene.set_riding(slot, None);
        } else {
            let frame = scene.transform(carrier).unwrap();
            let place =
                Transform::at(frame.point(local.position)).looking(frame.yaw() + local.yaw(), local.pitch);
            scene.set_transform(id, place).unwrap();
        }
    }
}
