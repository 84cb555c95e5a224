//! What one client is sent, and what it is refused.

use worldd_client::{ChunkPos, Event, RefusalCode, Transform};
use worldd_host::HostSettings;
use worldd_protocol::View;
use worldd_voxel::{BlockBox, BlockPos};

use crate::harness::{Sim, TOKEN, fill, options, settings};

const CELL: BlockPos = BlockPos::new(1, 1, 1);

fn loaded(sim: &Sim) -> impl Iterator<Item = ChunkPos> {
    sim.players[0]
        .events
        .iter()
        .filter_map(|event| if let Event::ChunkLoaded(pos) = event { Some(*pos) } else { None })
}

#[test]
fn teleporting_away_and_back_brings_every_chunk() {
    let mut sim = Sim::new(1, "terrain", settings());
    sim.weather.max_delay_ticks = 4;
    sim.join(options(0).view_radius(3));
    let home = sim.players[0].session.transform();
    for ticks_away in [0, 1, 3, 7, 60] {
        sim.players[0].session.request_teleport(Transform::at([5000.0, 40.0, 0.0]));
        sim.run(ticks_away);
        sim.teleport(0, home.position.into());
        sim.assert_converged();
        assert_eq!(sim.players[0].session.world().chunks().count(), 179);
    }
    assert!(
        sim.players[0].events.contains(&Event::ChunkUnloaded(BlockPos::containing(home.position).chunk()))
    );
}

#[test]
fn players_build_at_chunk_borders_and_at_the_edges_of_the_world() {
    let mut sim = Sim::with_player();
    let corners = [BlockBox::WORLD.min(), BlockBox::WORLD.max()];
    for at in [-1, -16, -17].map(|axis| BlockPos::new(axis, axis, axis)).into_iter().chain(corners) {
        sim.teleport(0, <[i32; 3]>::from(at).map(|axis| f64::from(axis) + 0.5));
        sim.edit(0, &[(at, "lamp")]).unwrap();
        sim.assert_converged();
        assert_eq!(sim.seen(0, at), Some("lamp"));
    }
    for (x, y, z) in [(1, 0, 0), (0, 1, 0), (0, 0, 1)] {
        assert_eq!(
            sim.edit(0, &[(corners[1].offset(x, y, z), "lamp")]).unwrap_err().code,
            RefusalCode::Bounds
        );
    }
    sim.teleport(0, [0.0, 2048.0, 0.0]);
    assert_eq!(sim.players[0].session.take_teleport_refusal().unwrap().code, RefusalCode::Bounds);
    sim.crash();
    assert_eq!(corners.map(|at| sim.block(at)), ["lamp", "lamp"]);
}

#[test]
fn a_client_that_stops_reading_costs_little_and_catches_up() {
    let mut sim = Sim::new(2, "terrain", settings());
    sim.join(options(0).view_radius(4));
    let builder = sim.join(options(1).admin_token(TOKEN));
    sim.players[0].reading = false;
    for round in 0..400 {
        let cells = BlockBox::new(BlockPos::new(-32, 0, -32), BlockPos::new(31, 15, 31)).cells();
        let cells: Vec<_> = cells.step_by(61).map(|at| (at, ["glass", "lamp"][round % 2])).collect();
        sim.edit(builder, &cells).unwrap();
        sim.run(3);
    }
    let (backlog, before) = (sim.players[0].down.backlog(), sim.players[0].session.stats().bytes_received);
    assert!((500_000..600_000).contains(&backlog), "{backlog} bytes wait in the transport");
    sim.assert_converged();
    let caught_up_with = sim.players[0].session.stats().bytes_received - before;
    assert!(caught_up_with < 900_000, "{caught_up_with} bytes were kept for it");
}

#[test]
fn the_largest_view_is_paced_and_comes_once() {
    let mut settings = settings();
    settings.room.rules.max_view_radius = 32;
    settings.room.send_budget_bytes_per_second = 60_000;
    let mut sim = Sim::new(0, "flat", settings);
    sim.add_player(options(0).view_radius(32).definitions(false));
    let mut ticks = 0;
    sim.run_until(|sim| {
        ticks += 1;
        // One frame may pass the budget, and the first holds all the block keys.
        assert!(sim.players[0].session.stats().bytes_received < 30_000 + 1000 * ticks, "over the budget");
        sim.players[0].session.has_view()
    });
    let view = View::around([0.5, 1.0, 0.5].into(), 32);
    assert_eq!(loaded(&sim).count(), view.chunk_count());
    assert!(loaded(&sim).take(27).all(|pos| view.distance_squared(pos) <= 3));

    sim.players[0].session.set_view_radius(1);
    sim.assert_converged();
    assert_eq!(sim.players[0].session.world().chunks().count(), 19);
}

#[test]
fn a_view_jumps_only_so_often_and_ends_as_it_was_last_asked() {
    let mut sim = Sim::with_player();
    let before = loaded(&sim).count();
    for round in 0..100 {
        sim.players[0].session.set_view_radius(1 + round % 2);
        sim.run(6);
    }
    sim.assert_converged();
    assert_eq!(sim.players[0].session.world().chunks().count(), 81);
    // Twenty at once and two a second, of which every other widens it.
    assert!((15 * 62..=21 * 62).contains(&(loaded(&sim).count() - before)));
}

#[test]
fn a_change_comes_as_a_delta_or_whole_whichever_is_smaller() {
    let mut sim = Sim::with_player();
    let mut sent_for = |area: BlockBox, block| {
        let before = sim.players[0].session.stats();
        sim.ask(fill(area, block, None)).unwrap();
        sim.assert_converged();
        let after = sim.players[0].session.stats();
        (after.deltas_applied - before.deltas_applied, after.chunks_received - before.chunks_received)
    };
    assert_eq!(sent_for(CELL.into(), "new:key"), (1, 0));
    assert_eq!(sent_for(BlockBox::new(BlockPos::new(0, 5, 0), BlockPos::new(15, 5, 15)), "glass"), (0, 1));
    assert_eq!(sent_for(CELL.into(), "new:key"), (0, 0));
}

#[test]
fn an_acknowledged_edit_never_flickers() {
    let mut sim = Sim::with_player();
    sim.weather.max_delay_ticks = 5;
    // Breaking the only block of a chunk sends it whole, on the slowest stream.
    let cell = BlockPos::new(0, 16, 0);
    sim.teleport(0, [0.0, 14.0, 0.0]);
    for block in ["glass", "air"].repeat(30) {
        let request = sim.send_edit(0, &[(cell, block)]);
        for _ in 0..45 {
            assert_eq!(sim.seen(0, cell), Some(block));
            sim.step();
        }
        assert!(sim.players[0].answers[&request].is_ok());
    }
    sim.ask(fill(cell, "lamp", None)).unwrap();
    sim.run_until(|sim| sim.seen(0, cell) == Some("lamp"));
}

#[test]
fn reach_is_measured_from_the_players_own_eyes() {
    let mut sim = Sim::with_player();
    let overhead = BlockPos::new(0, 15, 0);
    assert_eq!(sim.edit(0, &[(overhead, "glass")]).unwrap_err().code, RefusalCode::Reach);
    sim.on_stage(|stage| {
        let (player, giant) = (stage.players().next().unwrap(), stage.walk_settings().sized(3.0, 12.0));
        stage.insert(player, giant).unwrap();
    });
    assert_eq!(sim.edit(0, &[(overhead, "glass")]).unwrap().changed, 1);
}

#[test]
fn a_refusal_restores_the_cell_and_reveals_nothing() {
    let mut sim = Sim::with_player();
    let beyond_reach = BlockPos::new(12, 0, 0);
    let request = sim.send_edit(0, &[(CELL, "glass"), (beyond_reach, "glass")]);
    assert_eq!((sim.seen(0, CELL), sim.seen(0, beyond_reach)), (Some("glass"), Some("glass")));
    assert_eq!(sim.answer_to(0, request).unwrap_err().code, RefusalCode::Reach);
    assert_eq!((sim.seen(0, CELL), sim.seen(0, beyond_reach)), (Some("air"), Some("grass")));

    // Whatever lies at a place out of view, the bytes that come back are the same, and nothing is loaded.
    let hidden = BlockPos::new(5000, 0, 0);
    let probe = |sim: &mut Sim| {
        sim.run(30);
        let before = (sim.players[0].session.stats().bytes_received, sim.host.stats().chunks_loaded);
        let answer = sim.edit(0, &[(hidden, "grass")]);
        sim.run(30);
        (
            answer,
            sim.players[0].session.stats().bytes_received - before.0,
            sim.host.stats().chunks_loaded - before.1,
        )
    };
    let first = probe(&mut sim);
    sim.ask(fill(hidden, "diamond_ore", None)).unwrap();
    assert_eq!((probe(&mut sim), first.2), (first, 0));
}

#[test]
fn guests_are_held_to_their_limits() {
    let mut sim = Sim::with_player();
    let code = |sim: &mut Sim, cells: &[_]| sim.edit(0, cells).map_err(|refusal| refusal.code).err();
    assert_eq!(code(&mut sim, &[(CELL, "glass"); 17]), Some(RefusalCode::TooLarge));
    assert_eq!(code(&mut sim, &[(CELL, "glas")]), Some(RefusalCode::Block));
    assert_eq!(code(&mut sim, &[(CELL, "made:up")]), Some(RefusalCode::Block));

    sim.run(10);
    // Two seconds' worth pass at once.
    (0..25).for_each(|_| _ = sim.send_edit(0, &[(CELL, "glass"); 16]));
    assert_eq!(code(&mut sim, &[(CELL, "glass"); 16]), Some(RefusalCode::Rate));
    sim.run(10);
    assert_eq!((sim.durable_edits(), code(&mut sim, &[(CELL, "glass"); 16])), (25, None));

    sim.run(200);
    (0..25).for_each(|_| _ = sim.send_edit(0, &[(CELL, "glas"); 16]));
    assert_eq!(code(&mut sim, &[(CELL, "glas"); 16]), Some(RefusalCode::Rate), "refused edits count too");

    sim.run(200);
    sim.hold_syncs = true;
    (0..256).for_each(|_| _ = sim.send_edit(0, &[(CELL, "glass")]));
    assert_eq!(code(&mut sim, &[(CELL, "glass")]), Some(RefusalCode::Busy));
}

#[test]
fn an_impossible_move_is_put_back() {
    let mut settings: HostSettings = settings();
    settings.policy.guests_teleport = false;
    let mut sim = Sim::new(0, "flat", settings);
    sim.join(options(0));
    let mut run = |step: f64, ticks: u32| {
        for _ in 0..ticks {
            let session = &mut sim.players[0].session;
            session
                .set_transform(Transform::at(session.transform().position + worldd_client::DVec3::X * step))
                .unwrap();
            sim.step();
        }
        sim.run(5);
        (sim.players[0].session.transform().position.x, sim.players[0].session.stats().corrections)
    };
    assert_eq!(run(1.25, 400), (500.5, 0));
    assert_eq!(run(500.0, 1), (500.5, 1));
    let (x, corrections) = run(5.0, 300);
    assert!(corrections > 1 && x <= 500.5 + 80.0 * 7.0, "reached {x}");

    sim.teleport(0, [0.0, 1.0, 0.0]);
    assert_eq!(sim.players[0].session.take_teleport_refusal().unwrap().code, RefusalCode::Denied);
}

#[test]
fn an_edit_that_moves_have_overtaken_is_judged_from_where_it_was_sent() {
    let mut sim = Sim::with_player();
    for step in 1..=30 {
        sim.players[0].session.set_transform(Transform::at([f64::from(step), 1.0, 0.0])).unwrap();
        sim.step();
    }
    assert!(sim.edit(0, &[(CELL, "glass")]).is_ok());
    sim.run(120);
    assert_eq!(sim.edit(0, &[(CELL, "stone")]).unwrap_err().code, RefusalCode::Reach);
}
