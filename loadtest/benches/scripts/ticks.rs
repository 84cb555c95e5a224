//! One room's scripts, in a whole host with one client.

use anyhow::{Result, ensure};
use worldd_blocks::Registry;
use worldd_client::DVec3;
use worldd_host::{AdminReply, AdminRequest, GameSettings, RoomSettings};
use worldd_script::{Package, ScriptLimits};
use worldd_sim::{Game, HookResult, Stage};
use worldd_voxel::BlockPos;

use crate::common::host::LocalHost;
use crate::common::{HALF_A_TICK_MS, luanti, median, note, percentile, report, thread_cpu_seconds};
use crate::write_game;

/// Luanti's loop, over its box, with one layer in each tick.
const BLOCKS: &str = r#"
local at, turn = vec3(0, 0, 0), 0
game.on("start", function() blocks.load(vec3(-64, -32, -64), vec3(63, -17, 63)) end)
game.on("tick", function()
    if not blocks.is_loaded(vec3(-64, -32, -64), vec3(63, -17, 63)) then return end
    local block, first = if turn // 16 % 2 == 0 then "cobblestone" else "bricks", turn % 16 * 8 - 64
    turn += 1
    for z = first, first + 7 do
        for y = -32, -17 do
            for x = -64, 63 do
                at.x, at.y, at.z = x, y, z
                blocks.set(at, block)
            end
        end
    end
end)
"#;
const WRITES_PER_TICK: f64 = 128.0 * 16.0 * 8.0;

const NODES: &str = r#"
game.on("start", function()
    for index = 0, 4999 do
        nodes.spawn({ at = room.spawn_point() + vec3(index % 71 - 35, 3, index // 71 - 35), traits = { bob = { phase = index } } })
    end
end)
game.trait("bob", {
    tick = function(node, seconds)
        local phase = node:get("bob", "phase") + seconds
        node:set("bob", "phase", phase)
        node:set_position(node:position() + vec3(0, math.cos(phase) * seconds, 0))
    end,
})
"#;
const BOB: &str = "[traits.bob]\nfields.phase = { type = 'number', audience = 'server' }";

fn host(manifest: &str, script: &str, generator: &str) -> Result<LocalHost> {
    let folder = tempfile::tempdir()?;
    write_game(folder.path(), manifest, script)?;
    host_of(folder.path(), generator)
}

pub fn host_of(game: &std::path::Path, generator: &str) -> Result<LocalHost> {
    let mut blocks = Registry::builtin();
    let game = worldd_game::load(game, &mut blocks)?;
    let package = Package::new(game, blocks, worldd_sim::builtin_traits(), ScriptLimits::default())?;
    let games = GameSettings { package: Some(package), ..GameSettings::default() };
    LocalHost::with_games(RoomSettings::default(), generator, None, games)
}

pub fn blocks() -> Result<()> {
    let (baseline, mut host) = (luanti::measure()?, host("", BLOCKS, "terrain")?);
    (0..64).try_for_each(|_| host.tick())?;
    let (mut in_tick, mut in_all) = (Vec::new(), Vec::new());
    for _ in 0..15 {
        let started = thread_cpu_seconds();
        let seconds: f64 = (0..32).map(|_| host.measure(thread_cpu_seconds)).sum::<Result<_>>()?;
        in_tick.push(32.0 * WRITES_PER_TICK / seconds);
        in_all.push(32.0 * WRITES_PER_TICK / (thread_cpu_seconds() - started));
    }
    let AdminReply::Cell(key, _) = host.ask(AdminRequest::Get(BlockPos::new(63, -17, 63), false))? else {
        unreachable!()
    };
    ensure!(["cobblestone", "bricks"].contains(&key.as_str()), "the script has not written its box");

    let (in_tick, in_all) = (median(in_tick), median(in_all));
    note("blocks.set, with history: in the tick", format!("{:.1} M/s", in_tick / 1e6));
    note("  with its commit to RocksDB", format!("{:.1} M/s", in_all / 1e6));
    if let Some(luanti) = baseline {
        note(
            &format!("Luanti {}: set_node, not saved", luanti.version),
            format!("{:.2} M/s", luanti.single_writes / 1e6),
        );
        let ratio = in_tick / luanti.single_writes;
        report("blocks.set against set_node", format!("{ratio:.1}×"), "3×", ratio >= 3.0);
        note("  with its commit", format!("{:.1}×", in_all / luanti.single_writes));
    }
    Ok(())
}

/// The same motion from Rust.
struct Bobbing;

impl Game for Bobbing {
    fn start(&mut self, stage: &mut Stage) -> HookResult {
        let middle = stage.spawn_point();
        let place = |index: i32| middle + DVec3::from([index % 71 - 35, 3, index / 71 - 35].map(f64::from));
        (0..5000)
            .try_for_each(|index| stage.spawn(worldd_scene::Spawn::at(place(index)).tag("bob")).map(drop))?;
        Ok(())
    }

    fn tick(&mut self, stage: &mut Stage) -> HookResult {
        for node in stage.tagged("bob").collect::<Vec<_>>() {
            let mut transform = stage.transform(node).ok_or("it is gone")?;
            transform.position.y += (node.0 as f64 + stage.time()).cos() * stage.tick_seconds();
            stage.set_transform(node, transform)?;
        }
        Ok(())
    }
}

pub fn nodes() -> Result<()> {
    let measure = |mut host: LocalHost| {
        host.join(1, |options| options)?;
        host.run_until(|host| host.clients[0].world().nodes().len() == 5000)?;
        (0..1200).map(|_| Ok(1e3 * host.measure(thread_cpu_seconds)?)).collect::<Result<Vec<_>>>()
    };
    let in_rust = median(measure(LocalHost::new(
        RoomSettings::default(),
        "flat",
        Some(Box::new(|_| Box::new(Bobbing))),
    )?)?);
    let ticks = measure(host(BOB, NODES, "flat")?)?;
    let (p50, p99) = (median(ticks.clone()), percentile(ticks, 99));
    report(
        "5,000 scripted nodes: tick, p50 and p99",
        format!("{p50:.1} ms, {p99:.1} ms"),
        "under 8.3 ms",
        p99 < HALF_A_TICK_MS,
    );
    note("  as a multiple of the same in Rust", format!("{:.1}×", p50 / in_rust));
    Ok(())
}
