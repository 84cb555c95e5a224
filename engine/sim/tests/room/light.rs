//! Light on its way to clients.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use worldd_client::{Ack, Event, Light};
use worldd_protocol::{Channel, LIGHT, ServerMessage};
use worldd_sim::RoomSettings;
use worldd_voxel::{BlockPos, ChunkPos};

use crate::harness::{Harness, guest};

const CELL: BlockPos = BlockPos::new(8, 1, 8);

fn lit_room() -> Harness {
    let mut harness = Harness::new(RoomSettings::default(), Some(3));
    harness.join(guest().light(true));
    harness
}

#[test]
fn a_first_copy_waits_for_its_light_and_only_for_those_who_asked() {
    let mut harness = lit_room();
    harness.join(guest());
    harness.workers_stalled = true;
    harness.run(30);
    assert!(harness.players[1].session.has_view());
    assert_eq!(harness.players[0].session.world().light(CELL), None);
    assert!(harness.players[0].session.world().block(CELL).is_err());

    harness.workers_stalled = false;
    for _ in 0..60 {
        harness.run(1);
        let world = harness.players[0].session.world();
        assert!(world.chunks().all(|chunk| world.light(chunk.pos().origin()).is_some()));
    }
    harness.assert_exact(0);
    let world = harness.players[0].session.world();
    assert_eq!((world.light(CELL), world.ambient()), (Some(Light::new(15, 0, 0, 0)), Some(3)));
}

#[test]
fn a_lamp_next_door_changes_light_and_resends_no_blocks() {
    let mut harness = lit_room();
    harness.settle();
    harness.players[0].events.clear();
    harness.fill([33, 1, 8], [33, 1, 8], "red_lamp");
    harness.settle();
    harness.assert_exact(0);
    let player = &harness.players[0];
    assert_eq!(player.session.world().light(BlockPos::new(31, 1, 8)), Some(Light::new(15, 13, 0, 0)));
    assert!(player.events.contains(&Event::LightChanged(ChunkPos::new(1, 0, 0))));
    assert!(player.events.iter().all(|event| matches!(event, Event::LightChanged(_))));
}

#[test]
fn a_small_change_is_a_delta_in_the_frame_of_its_block() {
    let mut harness = lit_room();
    harness.settle();
    harness.players[0].messages.clear();
    harness.fill([8, 3, 8], [8, 3, 8], "stone");
    harness.settle();
    harness.assert_exact(0);
    let messages = &harness.players[0].messages[..];
    assert!(
        matches!(messages, [ServerMessage::Deltas { data, light, .. }] if !data.is_empty() && !light.is_empty())
    );
}

#[test]
fn blocks_and_answers_do_not_wait_for_later_light() {
    let mut harness = lit_room();
    harness.settle();
    harness.workers_stalled = true;
    let request = harness.players[0].session.undo().unwrap();
    harness.fill([-16, 0, -16], [31, 20, 31], "lamp");
    harness.room.progress(harness.players[0].viewer, 1, 5, 9);
    harness.room.answer(harness.players[0].viewer, 1, Ok(Ack::new(1, 2).skipping(3)));
    harness.run(1);
    let player = &harness.players[0];
    assert_eq!(player.session.world().block(CELL).unwrap(), "lamp");
    assert!(player.session.world().light(CELL).is_some(), "old light is better than none");
    assert!(player.events.iter().any(|event| matches!(event, Event::Progress { done: 5, total: 9, .. })));
    assert!(player.events.contains(&Event::EditAnswered(request, Ok(Ack::new(1, 2).skipping(3)))));
    harness.settle();
    harness.assert_exact(0);
}

#[test]
fn light_converges_under_edits_moves_and_stalls() {
    for seed in 0..6 {
        println!("seed {seed}");
        let mut random = Pcg64::seed_from_u64(seed);
        let send_budget_bytes_per_second = [2_000_000, 40_000][seed as usize % 2];
        let mut harness =
            Harness::new(RoomSettings { send_budget_bytes_per_second, ..Default::default() }, Some(0));
        (0..2).for_each(|_| harness.join(guest().light(true)));
        for step in 1..=120 {
            let (at, player) =
                ([32, 12, 20].map(|span| random.random_range(-span..span)), random.random_range(0..2));
            let block = ["air", "stone", "lamp", "red_lamp", "blue_lamp", "glass"][random.random_range(0..6)];
            match random.random_range(0..12) {
                0 => harness.fill(at, [at[0] + 20, at[1] + 1, at[2] + 20], block),
                1 => harness.teleport(player, [f64::from(at[0]) * 2.0, 1.0, 8.0]),
                2 | 3 => harness.players[player].stalled[random.random_range(1..3)] ^= true,
                4 => harness.workers_stalled = random.random_bool(0.3),
                _ => harness.fill(at, at, block),
            }
            harness.run(random.random_range(0..5));
            if step % 60 == 0 {
                harness.settle();
                (0..2).for_each(|player| harness.assert_exact(player));
            }
        }
    }
}

#[test]
fn a_delta_from_before_an_unload_does_not_apply_to_the_next_copy() {
    let mut harness = lit_room();
    harness.settle();
    harness.players[0].stalled[Channel::Updates as usize] = true;
    harness.fill([8, 3, 8], [8, 3, 8], "stone");
    harness.run(10);
    harness.teleport(0, [500.0, 1.0, 8.0]);
    harness.run(60);
    harness.fill([8, 3, 8], [8, 3, 8], "air");
    harness.teleport(0, [8.0, 1.0, 8.0]);
    harness.run(60);
    harness.settle();
    harness.assert_exact(0);
}

#[test]
fn a_stalled_reader_costs_a_bounded_backlog_and_gets_the_newest_light() {
    let mut harness = lit_room();
    harness.join(guest().light(true));
    harness.settle();
    harness.players[0].stalled = [true; 4];
    for step in 0..1500 {
        let at = [step % 23, 2 + step % 3, step % 19];
        harness.fill(at, at, ["lamp", "red_lamp", "blue_lamp"][step as usize % 3]);
        harness.run(2);
        harness.fill(at, at, if step % 200 == 0 { "stone" } else { "air" });
        harness.run(1);
        if harness.players[1].session.stats().light_bytes > 1_500_000 {
            break;
        }
    }
    let (sent, unread) = (harness.players[1].session.stats().light_bytes, harness.players[0].unread_bytes());
    assert!(sent > 1_500_000 && unread < 800_000, "{unread} of {sent}");
    harness.settle();
    assert!(harness.players[0].session.stats().light_bytes < sent / 2);
    harness.assert_exact(0);
}

#[test]
fn an_unreadable_chunk_has_no_light_and_holds_nothing_up() {
    let mut harness = lit_room();
    harness.store.unreadable.insert(CELL.chunk());
    harness.settle();
    harness.assert_exact(0);
    assert_eq!(harness.players[0].session.world().light(CELL), None);
}

#[test]
fn the_last_light_client_to_leave_frees_every_chunk() {
    let mut harness = lit_room();
    harness.settle();
    harness.teleport(0, [40.0, 1.0, 8.0]);
    harness.run(4);
    harness.room.leave(harness.players.pop().unwrap().viewer);
    harness.settle();
    assert_eq!(harness.holds.len(), 0);
}

#[test]
fn a_world_without_light_says_so_and_sends_its_chunks() {
    let mut harness = Harness::new(RoomSettings::default(), Some(3));
    harness.room.set_light(None);
    harness.join(guest().light(true));
    harness.settle();
    let (session, first) = (&harness.players[0].session, &harness.players[0].messages[0]);
    assert!(matches!(first, ServerMessage::Welcome(welcome) if welcome.capabilities & LIGHT == 0));
    assert!(session.has_view());
    assert_eq!((session.world().light(CELL), session.world().ambient()), (None, None));
}
