//! The order of chunks, hiding sealed ones, the dense forms and the client's cache.

use rand::RngExt;
use worldd_client::{ChunkCache, Event, Options, Transform};
use worldd_edit::Op;
use worldd_host::HostSettings;
use worldd_voxel::{BlockPos, ChunkPos, LocalPos};

use crate::harness::{Sim, area, fill, options, settings};
use crate::light::assert_light_is_right;
use crate::wire::Weather;

fn arrivals(sim: &Sim, player: usize) -> Vec<ChunkPos> {
    let loaded = |event: &Event| if let Event::ChunkLoaded(pos) = event { Some(*pos) } else { None };
    sim.players[player].events.iter().filter_map(loaded).collect()
}

fn viewer(player: u16, radius: u8) -> Options {
    options(player).view_radius(radius).light(true)
}

fn cached() -> HostSettings {
    HostSettings { cache_bytes: 1 << 28, ..settings() }
}

#[test]
fn chunks_in_sight_come_first_then_those_around_corners_and_sealed_ones_last() {
    let mut settings = cached();
    settings.room.send_budget_bytes_per_second = 20_000;
    let mut sim = Sim::new(0, "flat", settings);
    // A shaft, and a tunnel from its foot that turns back under the spawn. A room that nothing leads to.
    for (min, max) in
        [([72, -40, 8], [72, 0, 8]), ([8, -40, 8], [72, -40, 8]), ([-40, -40, 8], [-38, -38, 9])]
    {
        sim.op(Op::fill(area(min, max), "air"));
    }
    let player = sim.join(options(0).view_radius(6).dense(false));
    let order = arrivals(&sim, player);
    let place = |pos: [i32; 3]| order.iter().position(|it| *it == pos.into()).unwrap();
    assert_eq!(order[0], ChunkPos::default());
    let expected = [[1, -1, 1], [0, 0, -6], [0, 0, 6], [3, -3, 0], [0, -2, 0]];
    assert!(expected.map(place).is_sorted(), "{:?}", expected.map(place));
    assert!(place([4, -3, 0]) < place([1, -3, 0]) && place([0, -3, 0]) < place([-3, -3, 0]));
    assert!(order.iter().skip(place([0, -2, 0])).all(|pos| pos.y < 0), "the sky came after sealed rock");
}

#[test]
fn a_sealed_chunk_is_hidden_until_a_path_leads_there() {
    let mut settings = cached();
    settings.room.hides_sealed_chunks = true;
    let mut sim = Sim::new(0, "flat", settings);
    let (treasure, vault) = (BlockPos::new(8, -56, 8), area([6, -56, 6], [10, -52, 10]));
    sim.op(Op::fill(vault, "air"));
    sim.op(Op::fill(treasure.into(), "lamp"));
    let players =
        [sim.join(viewer(0, 5)), sim.join(options(1).view_radius(5).dense(false).definitions(false))];
    let seen = |sim: &Sim| players.map(|player| sim.seen(player, treasure).unwrap().to_owned());
    let stand_in = seen(&sim);
    assert!(!["lamp", "air"].contains(&&*stand_in[0]));
    assert_eq!(sim.players[0].session.world().light(treasure).unwrap().red(), 0);

    // Neither a change there nor a shaft that stops short gives it away.
    sim.op(Op::fill(treasure.into(), "red_lamp"));
    sim.op(Op::fill(area([8, -40, 8], [8, 0, 8]), "air"));
    sim.run(60);
    assert_eq!((seen(&sim), sim.seen(0, BlockPos::new(8, -40, 8))), (stand_in, Some("air")));
    sim.op(Op::fill(area([8, -48, 8], [8, -41, 8]), "air"));
    sim.run(60);
    assert_eq!(seen(&sim), ["red_lamp"; 2]);
    assert_eq!(sim.players[0].session.world().light(treasure).unwrap().red(), 15);
}

#[test]
fn a_digging_player_has_the_real_blocks_within_reach() {
    let mut settings = cached();
    settings.room.hides_sealed_chunks = true;
    let mut sim = Sim::new(0, "flat", settings);
    sim.op(Op::fill(area([-16, -120, -16], [31, -10, 31]), "sand"));
    let player = sim.join(viewer(0, 4));
    for y in (-100..-1).rev() {
        // Five blocks a second, and filling the shaft in again.
        sim.players[player].session.request_teleport(Transform::at([8.5, y.into(), 8.5]));
        sim.run(12);
        assert_eq!(sim.seen(player, BlockPos::new(8, y - 8, 8)), Some("sand"), "at {y}");
    }
}

#[test]
fn the_dense_forms_give_the_same_world_in_a_third_of_the_bytes() {
    let mut sim = Sim::new(3, "terrain", cached());
    let [plain, dense, bare] =
        [viewer(0, 4).dense(false), viewer(1, 4), viewer(2, 4).definitions(false)].map(|it| sim.join(it));
    sim.assert_converged();
    let world = |player: usize| sim.players[player].session.world();
    for chunk in world(plain).chunks() {
        for other in [dense, bare].map(|player| world(player).chunk(chunk.pos()).unwrap()) {
            assert!(
                LocalPos::all().all(|at| chunk.light(at).is_some() && chunk.light(at) == other.light(at))
            );
        }
    }
    let [plain, dense] = [plain, dense]
        .map(|player| sim.players[player].session.stats())
        .map(|it| it.chunk_bytes + it.light_bytes);
    assert!(3 * dense < plain, "{dense} of {plain}");
}

#[test]
fn a_rejoin_fetches_only_what_has_changed() {
    let folder = tempfile::tempdir().unwrap();
    let mut sim = Sim::new(3, "terrain", settings());
    let visit = |sim: &mut Sim| {
        let player = sim.join(viewer(0, 5).cache(ChunkCache::open(&folder, 1 << 24).unwrap()));
        sim.assert_converged();
        sim.disconnect(player);
        sim.run(10);
        let session = sim.players.pop().unwrap().session;
        (session.stats(), session.transform().position)
    };
    let (first, spawn) = visit(&mut sim);
    assert!(first.cache_misses > 100, "{first:?}");
    // What is cached outlasts the program, the server and its versions.
    sim.crash();
    let (again, _) = visit(&mut sim);
    assert_eq!((again.cache_hits, again.cache_misses), (first.cache_hits + first.cache_misses, 0));
    assert!(5 * again.bytes_received < first.bytes_received, "{again:?} after {first:?}");
    sim.op(Op::fill(BlockPos::containing(spawn).offset(0, -60, 0).into(), "oak_planks"));
    assert_eq!(visit(&mut sim).0.cache_misses, 1);

    let file = folder.path().join("young.chunks");
    let mut bytes = std::fs::read(&file).unwrap();
    bytes.iter_mut().skip(1000).step_by(997).for_each(|byte| *byte ^= 0x55);
    std::fs::write(&file, &bytes[..bytes.len() - 3]).unwrap();
    assert!(visit(&mut sim).0.cache_misses > 0);
}

#[test]
fn a_cache_keeps_to_its_size_and_to_one_program() {
    let folder = tempfile::tempdir().unwrap();
    let cache = ChunkCache::open(&folder, 8000).unwrap();
    assert!(ChunkCache::open(&folder, 8000).unwrap_err().to_string().contains("already open"));
    let mut sim = Sim::new(3, "terrain", cached());
    sim.join(viewer(0, 4).cache(cache));
    sim.assert_converged();
    let bytes: u64 =
        folder.path().read_dir().unwrap().map(|file| file.unwrap().metadata().unwrap().len()).sum();
    assert!((3000..=8000).contains(&bytes), "{bytes}");
}

#[test]
fn clients_with_caches_converge_whatever_overtakes_an_offer() {
    for seed in 0..std::env::var("WORLDD_SEEDS").map_or(4, |seeds| seeds.parse().unwrap()) {
        let folder = tempfile::tempdir().unwrap();
        let cache = ChunkCache::open(&folder, 1 << 20).unwrap();
        let mut sim =
            Sim::new(seed, "flat", HostSettings { cache_bytes: seed as usize % 2 * 4_000_000, ..settings() });
        sim.op(Op::fill(area([-64, -20, -64], [63, 20, 63]), "97%air,2%stone,1%water"));
        sim.weather = Weather { max_delay_ticks: 1 + 3 * seed, ..Weather::default() };
        (0..2).for_each(|player| _ = sim.join(viewer(player, 3).cache(cache.clone())));
        for round in 0..900 {
            sim.step();
            let at = BlockPos::from([48, 16, 48].map(|reach: i32| sim.random.random_range(-reach..reach)));
            match sim.random.random_range(0..60) {
                0..3 => _ = sim.call(fill(at, ["lamp", "air", "stone"][round % 3], None)),
                3 => _ = sim.call(fill(at.chunk().bounds(), "air,glass", None)),
                4 => sim.players[round % 2].session.request_teleport(Transform::at(at.corner())),
                _ => {}
            }
        }
        (0..2).for_each(|player| assert_light_is_right(&mut sim, player));
        let stats = sim.players.iter().map(|player| player.session.stats());
        assert!(stats.clone().any(|it| it.cache_hits > 0) && stats.clone().any(|it| it.cache_misses > 0));
    }
}

#[test]
fn a_large_view_is_completed_while_a_path_keeps_opening_and_closing() {
    for hides in [false, true] {
        let mut settings = cached();
        (settings.room.hides_sealed_chunks, settings.room.rules.max_view_radius) = (hides, 18);
        let mut sim = Sim::new(0, "flat", settings);
        sim.op(Op::fill(area([0, 16, 0], [15, 31, 15]), "stone"));
        let player = sim.add_player(options(0).view_radius(18));
        for round in 0..400 {
            sim.call(fill(BlockPos::new(0, 16, 0), ["air", "stone"][round % 2], None));
            sim.run(3);
        }
        assert!(sim.players[player].session.has_view());
    }
}
