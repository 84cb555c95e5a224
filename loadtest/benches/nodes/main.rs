//! The whole tick of a host with many mobs, many bodies or many players.

mod allocations;
mod boxes;
#[path = "../common/mod.rs"]
mod common;
mod mobs;

use anyhow::{Context, Result};
use common::host::LocalHost;
use common::{HALF_A_TICK_MS, note, percentile, report, thread_cpu_seconds};
use worldd_client::{BlockBox, BlockPos, DVec3};
use worldd_host::{GameFactory, RoomSettings};
use worldd_physics::Ray;

const TICKS: usize = 1200;

fn main() -> Result<()> {
    let only = std::env::args().skip(1).find(|word| !word.starts_with('-'));
    let part = |name: &str, run: fn() -> Result<()>| match &only {
        Some(only) if only != name => Ok(()),
        _ => run(),
    };
    part("mobs", mobs::run)?;
    part("boxes", boxes::run)?;
    part("allocations", allocations::run)
}

/// Generated terrain with a client that has the default view, and the ground at points of a square around the spawn.
fn terrain(game: GameFactory, points_on_a_side: i32, spacing: f64) -> Result<(LocalHost, Vec<DVec3>)> {
    let mut host = LocalHost::new(RoomSettings::default(), "terrain", Some(game))?;
    let (middle, reach) =
        (host.with_stage(|stage| stage.spawn_point())?, f64::from(points_on_a_side) * spacing / 2.0);
    let corner = |by: f64, y: f64| BlockPos::containing((middle + by).with_y(y));
    let area = BlockBox::new(corner(-reach - 48.0, -32.0), corner(reach + 48.0, 255.0));
    host.with_stage(move |stage| stage.keep_loaded(area))??;
    host.join(1, |options| options)?;
    let ground = host.with_stage(move |stage| {
        let (space, side) = (stage.space(), 0..points_on_a_side);
        let points =
            side.clone().flat_map(|x| side.clone().map(move |z| DVec3::new(x.into(), 0.0, z.into())));
        let ground = |point: DVec3| {
            let above = (middle + point * spacing - reach).with_y(255.0);
            Ok(space.ray(&Ray::new(above, DVec3::NEG_Y, 280.0))?.context("there is no ground")?.point)
        };
        points.map(ground).collect::<Result<_>>()
    })??;
    Ok((host, ground))
}

/// Reports the CPU time of ticks, and returns their mean in milliseconds.
fn time_ticks(what: &str, host: &mut LocalHost) -> Result<f64> {
    let ticks =
        (0..TICKS).map(|_| Ok(host.measure(thread_cpu_seconds)? * 1e3)).collect::<Result<Vec<_>>>()?;
    let (mean, p99) = (ticks.iter().sum::<f64>() / TICKS as f64, percentile(ticks, 99));
    let target = format!("under {HALF_A_TICK_MS:.1} ms");
    report(
        &format!("{what}: tick, mean and p99"),
        format!("{mean:.2} ms, {p99:.2} ms"),
        &target,
        p99 < HALF_A_TICK_MS,
    );
    Ok(mean)
}

fn note_multiple(baseline: &str, baseline_ms: f64, tick_ms: f64) {
    note(
        &format!("  {baseline}, and the tick's multiple"),
        format!("{baseline_ms:.2} ms, {:.1}×", tick_ms / baseline_ms),
    );
}
