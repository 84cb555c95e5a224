//! Definitions, tiles and the held block on their way to clients.

use worldd_blocks::TileHash;
use worldd_client::Event;
use worldd_protocol::{MAX_PENDING_TILES, ServerMessage};
use worldd_sim::RoomSettings;
use worldd_voxel::{BlockPos, StateId};

use crate::harness::{Harness, guest};

fn unknown_hashes(count: u128) -> impl Iterator<Item = TileHash> {
    (0..count).map(|n| TileHash(n.to_le_bytes()))
}

#[test]
fn a_plain_client_is_sent_the_same_as_in_a_world_without_light() {
    let received = |ambient, neighbour| {
        let mut harness = Harness::new(RoomSettings::default(), ambient);
        harness.join(guest());
        harness.join(neighbour);
        harness.run(60);
        harness.fill([0, 0, 0], [3, 3, 3], "lamp");
        harness.settle();
        assert_eq!(harness.players[0].session.world().state(BlockPos::default()), None);
        harness.players.remove(0).messages.split_off(1)
    };
    let messages = received(Some(0), guest().light(true).definitions(true));
    assert_eq!(messages, received(None, guest()));
    assert!(messages.iter().all(|message| match message {
        ServerMessage::Chunks { light, .. } | ServerMessage::Deltas { light, .. } => light.is_empty(),
        ServerMessage::Blocks { definitions, .. } => definitions.is_empty(),
        _ => true,
    }));
}

#[test]
fn plain_clients_make_no_light_be_computed() {
    let mut harness = Harness::new(RoomSettings::default(), Some(0));
    harness.join(guest());
    harness.settle();
    harness.fill([0, 0, 0], [3, 3, 3], "lamp");
    harness.settle();
    assert_eq!(harness.holds.len(), 19);
    assert!(harness.holds.keys().all(|pos| harness.room.lighting().unwrap().light(*pos).is_none()));
}

#[test]
fn definitions_arrive_equal_before_their_first_use() {
    let mut harness = Harness::new(RoomSettings::default(), None);
    harness.join(guest().definitions(true));
    harness.settle();
    // More than a frame holds, with the one that is used last.
    (0..2000).for_each(|n| _ = harness.room.intern(&format!("color:{n:06x}").parse().unwrap()));
    harness.fill([1, 1, 1], [1, 1, 1], "minecraft:glowstone");
    harness.run(2);
    harness.join(guest().definitions(true));
    harness.settle();
    let catalog = harness.room.catalog();
    for world in harness.players.iter().map(|player| player.session.world()) {
        assert_eq!(world.block_keys(), catalog.table().keys());
        for (id, key) in (0..).zip(catalog.table().keys()) {
            assert_eq!(world.definition(key.as_str()), Some(&*catalog.describe(StateId(id))));
        }
        assert_eq!(world.state(BlockPos::new(1, 1, 1)), world.definition("minecraft:glowstone"));
        assert_eq!(world.state(BlockPos::new(1000, 1, 1)), None);
    }
}

#[test]
fn tiles_arrive_equal_and_within_the_budget() {
    let settings = RoomSettings { send_budget_bytes_per_second: 40_000, ..Default::default() };
    let mut harness = Harness::new(settings, None);
    harness.join(guest());
    harness.settle();
    let catalog = harness.room.catalog().clone();
    let hashes = catalog.registry().tiles().map(|tile| tile.hash()).chain(unknown_hashes(3000));
    harness.players[0].session.fetch_tiles(hashes);
    let before = harness.players[0].session.stats().bytes_received;
    harness.run(60);
    let in_a_second = harness.players[0].session.stats().bytes_received - before;
    assert!((30_000..70_000).contains(&in_a_second), "{in_a_second}");

    harness.settle();
    let player = &harness.players[0];
    assert!(catalog.registry().tiles().all(|tile| player.session.world().tile(tile.hash()) == Some(tile)));
    let unknown = player.events.iter().filter(|event| matches!(event, Event::TileUnknown(_)));
    assert!(unknown.cloned().eq(unknown_hashes(3000).map(Event::TileUnknown)));
}

#[test]
fn a_client_is_owed_a_bounded_number_of_tiles() {
    let mut harness = Harness::new(RoomSettings::default(), None);
    harness.join(guest());
    harness.settle();
    harness.players[0].stalled = [true; 4];
    (0..100).for_each(|_| harness.room.fetch_tiles(harness.players[0].viewer, unknown_hashes(256).collect()));
    harness.run(120);
    assert!((MAX_PENDING_TILES * 16..MAX_PENDING_TILES * 40).contains(&harness.players[0].unread_bytes()));
}

#[test]
fn others_see_the_held_block() {
    let mut harness = Harness::new(RoomSettings::default(), None);
    (0..2).for_each(|_| harness.join(guest()));
    harness.settle();
    for (block, seen) in [("lamp", Some("lamp")), ("color:00ff00", Some("color:00ff00")), ("air", None)] {
        harness.players[1].events.clear();
        harness.players[0].session.hold(block).unwrap();
        harness.settle();
        let (id, node) = harness.players[1].session.world().nodes().next().unwrap();
        assert_eq!(node.held(), seen);
        assert_eq!(harness.players[1].events, [Event::NodeChanged(id)]);
        assert_eq!(
            Some(harness.room.held(harness.players[0].viewer)),
            harness.room.catalog().table().id(block)
        );
    }
}
