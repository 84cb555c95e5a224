//! What a room takes on when many players need new land at once.

use worldd_sim::RoomSettings;
use worldd_voxel::BlockPos;

use crate::harness::{Harness, guest};

const JUMPERS: usize = 24;

/// Players with large views, who have all just been sent far apart, and as the last one a player with a small view.
fn scattered() -> Harness {
    let mut harness = Harness::new(RoomSettings::default(), None);
    (0..JUMPERS).for_each(|_| harness.join(guest().view_radius(6)));
    harness.join(guest());
    harness.settle();
    (0..=JUMPERS).for_each(|player| harness.teleport(player, [1000.0 * (player + 1) as f64, 1.0, 8.0]));
    harness
}

#[test]
fn a_tick_takes_on_only_so_many_new_chunks_and_all_come_in_the_end() {
    let mut harness = scattered();
    for _ in 0..12 {
        let before = harness.holds.len();
        harness.run(1);
        // Two ticks' worth of 30,000 a second and 100 for each player.
        assert!(harness.holds.len() <= before + 1082, "{before} became {}", harness.holds.len());
    }
    assert!(!harness.players[0].session.has_view());
    harness.settle();
    assert!(harness.players.iter().all(|player| player.session.has_view()));
}

#[test]
fn a_player_who_needs_few_chunks_does_not_wait_for_those_who_need_many() {
    let mut harness = scattered();
    harness.run(9);
    let world = harness.players[JUMPERS].session.world();
    assert_eq!(world.chunks().filter(|chunk| chunk.pos().x > 1000).count(), 19);
    assert!(!harness.players[0].session.has_view());
}

#[test]
fn clients_who_wait_for_the_workers_get_a_replaced_chunk_at_once_and_all_the_rest_later() {
    let mut harness = Harness::new(RoomSettings::default(), Some(0));
    (0..JUMPERS).for_each(|_| harness.join(guest().view_radius(5).light(true)));
    harness.settle();
    harness.workers_stalled = true;
    (0..JUMPERS).for_each(|player| harness.teleport(player, [72.0, 1.0, 8.0]));
    harness.run(30);
    for block in ["dirt", "sand", "stone"] {
        harness.fill([32, -16, 0], [47, -1, 15], block);
        harness.run(3);
        for player in &harness.players {
            assert!(!player.session.has_view());
            assert_eq!(player.session.world().block(BlockPos::new(40, -8, 8)).unwrap().as_str(), block);
        }
    }
    harness.settle();
    assert!(harness.players.iter().all(|player| player.session.has_view()));
    harness.assert_exact(0);
}
