//! Structures' blocks.

use worldd_scene::{Spawn, Structure};
use worldd_schema::NodeId;
use worldd_voxel::{BlockBox, BlockPos, ChunkPos, StateId};

use crate::client::Event::{self, Chunk, Delta, Entered, WaitedForKeys};
use crate::harness::*;

/// A room with a ship of so many chunks in a row, whose last is nearest to the player.
fn room_with_ship(chunks: i32) -> (Room, NodeId) {
    let (mut room, mut hull) = (Room::with_player(), Structure::new());
    hull.fill(BlockBox::new(BlockPos::new(0, 0, 0), BlockPos::new(16 * chunks - 1, 3, 3)), StateId(1))
        .unwrap();
    let ship = room.spawn(Spawn::at([f64::from(-16 * chunks), 0.0, 0.0]).blocks(hull));
    (room, ship)
}

fn set(room: &mut Room, ship: NodeId, x: i32, state: StateId) {
    room.scene.blocks_mut(ship).unwrap().set(BlockPos::new(x, 9, 0), state).unwrap();
}

#[test]
fn chunks_follow_their_node_and_their_keys_and_small_changes_are_deltas() {
    let ((mut room, ship), first) = (room_with_ship(1), ChunkPos::default());
    room.players[0].turn.key_frames = None;
    assert_eq!(room.run(3), [Entered(ship)]);
    assert!(room.players[0].feed.owes_blocks(&room.replica, ship));
    room.players[0].turn.key_frames = Some(4);
    assert_eq!(room.run(1), [WaitedForKeys(4), Chunk(first)]);
    room.assert_converged();

    let mut x = 0..;
    let events = room.run_with(1, |room| set(room, ship, x.next().unwrap(), StateId(2)));
    assert_eq!(events, [WaitedForKeys(4), Delta(first), Delta(first), Delta(first)]);
    room.scene.blocks_mut(ship).unwrap().fill(first.bounds(), StateId::AIR).unwrap();
    assert_eq!(room.run(1), [Chunk(first)]);
    room.assert_converged();
}

#[test]
fn under_a_short_budget_near_chunks_come_first_and_a_busy_one_is_not_put_off() {
    let (mut room, ship) = room_with_ship(12);
    room.players[0].turn.stream_bytes = 1;
    let events = room.run_with(12, |room| {
        let state = StateId((room.scene.tick() % 100) as _);
        (0..12).for_each(|chunk| set(room, ship, 16 * chunk, state));
    });
    let chunks: Vec<Event> =
        events.into_iter().filter(|event| matches!(event, Chunk(_) | Delta(_))).collect();
    assert_eq!(chunks, (0..12).rev().map(|x| Chunk(ChunkPos::new(x, 0, 0))).collect::<Vec<_>>());
    assert!(room.client().node(ship).unwrap().is_whole);
    room.run(15);
    room.assert_converged();
}
