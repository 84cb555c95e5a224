//! The horizon, through the whole host.

use std::collections::BTreeSet;

use worldd_client::{Event, PatchPos, Transform};
use worldd_edit::Op;
use worldd_host::{AdminRequest, Change};
use worldd_voxel::BlockPos;

use crate::harness::{Sim, area, options, settings};
use crate::wire::Weather;

fn top(sim: &Sim, x: i32, z: i32) -> Option<(i32, String)> {
    sim.players[0].session.world().far_top(x, z).map(|(y, key)| (y, key.to_string()))
}

fn await_top(sim: &mut Sim, [x, y, z]: [i32; 3], block: &str) {
    sim.run_until(|sim| top(sim, x, z) == Some((y, block.into())));
}

#[test]
fn builds_show_from_afar_and_follow_edits() {
    let mut sim = Sim::new(0, "flat", settings());
    sim.op(Op::fill(area([-1900, 1, 33], [-1900, 300, 33]), "sand"));
    sim.join(options(0).horizon(2048));
    await_top(&mut sim, [-1900, 300, 33], "sand");
    for x in [200, 700, 1400, 2000] {
        await_top(&mut sim, [x, 0, 5], "grass");
        sim.op(Op::fill(area([x, 1, 5], [x, 90, 5]), "oak_planks"));
        sim.op(Op::fill(BlockPos::new(x, 91, 5).into(), "poppy"));
        await_top(&mut sim, [x, 90, 5], "oak_planks");
        assert_eq!(top(&sim, x - 64, 5), Some((0, "grass".into())));
        sim.op(Op::fill(area([x, 1, 5], [x, 91, 5]), "air"));
        await_top(&mut sim, [x, 0, 5], "grass");
    }
    // A pit whose floor is not stored, made by a job, and its undoing.
    sim.op(Op::fill(area([512, -64, 512], [767, 0, 767]), "air"));
    await_top(&mut sim, [600, -65, 600], "stone");
    sim.change(Change::Undo(None));
    await_top(&mut sim, [600, 0, 600], "grass");
}

#[test]
fn a_void_has_only_what_is_built() {
    let mut sim = Sim::new(0, "void", settings());
    sim.join(options(0).horizon(600));
    sim.run(60);
    sim.op(Op::fill(BlockPos::new(500, -2000, -9).into(), "glass"));
    await_top(&mut sim, [500, -2000, -9], "glass");
    assert_eq!(top(&sim, 450, -9), None);
}

#[test]
fn the_guess_at_terrain_is_near_what_is_generated() {
    let mut sim = Sim::new(5, "terrain", settings());
    sim.join(options(0).horizon(300));
    sim.run(60);
    let at = BlockPos::containing(sim.players[0].session.transform().position);
    let tops = |sim: &Sim| {
        Vec::from_iter((0..1600).map(|n| top(sim, at.x - 80 + n % 40 * 4, at.z - 80 + n / 40 * 4).unwrap().0))
    };
    let guessed = tops(&sim);
    sim.ask(AdminRequest::Pregen(area([at.x - 96, 0, at.z - 96], [at.x + 96, 255, at.z + 96]))).unwrap();
    sim.run(130);
    let mut errors =
        Vec::from_iter(tops(&sim).iter().zip(&guessed).map(|(real, guess)| (real - guess).abs()));
    errors.sort_unstable();
    assert!(
        errors[800] <= 2 && errors[1580] <= 16 && errors[1599] > 0,
        "{:?}",
        [800, 1580, 1599].map(|n| errors[n])
    );
}

#[test]
fn a_moving_player_never_has_a_hole_or_a_patch_without_its_parent() {
    let mut sim = Sim::new(1, "flat", settings());
    sim.weather = Weather { max_delay_ticks: 4, ..Weather::default() };
    sim.join(options(0).horizon(u16::MAX));
    sim.run(200);
    for step in 0..150 {
        sim.players[0].session.request_teleport(Transform::at([
            f64::from(step * -37),
            5.0,
            f64::from(step * 11),
        ]));
        sim.run(8);
        let around = [(-3500, 0), (3500, 0), (0, 3500), (700, -700), (0, 0)];
        assert!(around.iter().all(|(x, z)| top(&sim, x - step * 37, z + step * 11).is_some()), "step {step}");
    }
    assert_eq!(top(&sim, -150 * 37 - 9000, 1650), None, "it reaches beyond the server's limit");
    sim.players[0].session.set_horizon(0);
    sim.run_until(|sim| sim.players[0].session.world().patches().next().is_none());

    let (mut held, parent) =
        (BTreeSet::new(), |pos: &PatchPos| PatchPos { level: pos.level + 1, x: pos.x >> 1, z: pos.z >> 1 });
    for event in &sim.players[0].events {
        match event {
            Event::PatchLoaded(pos) => {
                assert!(held.insert(*pos) && (pos.level == 4 || held.contains(&parent(pos))), "{pos:?}")
            }
            Event::PatchUnloaded(pos) => {
                assert!(held.remove(pos) && held.iter().all(|it| parent(it) != *pos), "{pos:?}")
            }
            _ => {}
        }
    }
}

#[test]
fn the_farthest_horizon_keeps_to_the_limits_at_the_edge_of_the_world() {
    let mut settings = settings();
    settings.room.rules.max_horizon = 8192;
    let mut sim = Sim::new(1, "flat", settings);
    sim.join(options(0).horizon(8192));
    sim.teleport(0, [29_999_990.0, 5.0, -29_999_990.0]);
    await_top(&mut sim, [29_992_000, 0, -29_999_990], "grass");
    sim.run(60);
    assert_eq!(top(&sim, 30_000_100, -29_999_990), None);
}

#[test]
fn an_explorer_does_not_keep_edits_from_the_horizon_of_others() {
    let mut sim = Sim::new(0, "flat", settings());
    (0..2).for_each(|player| _ = sim.join(options(player).horizon(2048)));
    await_top(&mut sim, [200, 0, 5], "grass");
    for step in 1..80 {
        sim.players[1].session.request_teleport(Transform::at([f64::from(step * 9000), 5.0, 0.0]));
        if step == 10 {
            sim.call(crate::harness::fill(BlockPos::new(200, 9, 5), "sand", None));
        }
        sim.run(3);
    }
    assert_eq!(top(&sim, 200, 5), Some((9, "sand".into())));
}

#[test]
fn many_builders_cost_a_client_a_few_kilobytes_a_second_and_all_shows_in_the_end() {
    let mut sim = Sim::new(2, "terrain", settings());
    sim.join(options(0).horizon(700));
    sim.run(120);
    let (before, at) = (
        sim.players[0].session.stats().horizon_bytes,
        BlockPos::containing(sim.players[0].session.transform().position),
    );
    let sites = Vec::from_iter((0..25).map(|n| [at.x + n % 5 * 128 - 256, at.z + n / 5 * 128 - 256]));
    for y in 300..320 {
        sites
            .iter()
            .for_each(|&[x, z]| _ = sim.call(crate::harness::fill(BlockPos::new(x, y, z), "sand", None)));
        sim.run(60);
    }
    let bytes = sim.players[0].session.stats().horizon_bytes - before;
    assert!((40_000..75_000).contains(&bytes), "{bytes}");
    sites.into_iter().for_each(|[x, z]| await_top(&mut sim, [x, 319, z], "sand"));
}
