//! Light through the whole host, against a plain recomputation from the store.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use rand::RngExt;
use worldd_blocks::{BlockDef, Catalog, Registry};
use worldd_chunk_store::{WorldReader, WorldStore};
use worldd_client::Transform;
use worldd_edit::Op;
use worldd_host::{AdminRequest, Change, ErrorKind, HostSettings, SettingsChange};
use worldd_light::{ChunkLight, Light, Source, recompute};
use worldd_voxel::{BlockBox, ChunkPos, ColumnPos, LocalPos, Snapshot};

use crate::harness::{Sim, area, change, options, settings};
use crate::wire::Weather;

struct Stored<'a>(WorldReader<'a>, &'a Catalog);

impl Source for Stored<'_> {
    fn occupied(&mut self, column: ColumnPos) -> Vec<RangeInclusive<i32>> {
        vec![-128..=self.0.stored_heights(column).unwrap().last().map_or(0, |top| *top.max(&0))]
    }

    fn chunks(&mut self, column: ColumnPos, heights: RangeInclusive<i32>) -> Vec<Option<Arc<Snapshot>>> {
        let flat = worldd_worldgen::builtin("flat", 1, 0).unwrap();
        let states: Vec<_> = flat.blocks().iter().map(|key| self.1.table().id(key).unwrap()).collect();
        let pairs = self.0.chunks(column, heights.clone()).into_iter().zip(flat.generate(column, heights));
        let chunk = |(stored, mut generated): (Result<Option<Snapshot>, _>, worldd_voxel::Chunk)| {
            generated.translate(&states).unwrap();
            Some(Arc::new(stored.unwrap().unwrap_or_else(|| Snapshot::new(generated))))
        };
        pairs.map(chunk).collect()
    }
}

fn recomputed(sim: &Sim, area: BlockBox) -> BTreeMap<ChunkPos, ChunkLight> {
    let store = WorldStore::open(&*sim.database, "main").unwrap().unwrap();
    let catalog = Catalog::new(sim.registry.clone(), store.read().table().unwrap()).unwrap();
    recompute(area, catalog.optics(), &mut Stored(store.read(), &catalog))
}

pub fn assert_light_is_right(sim: &mut Sim, player: usize) {
    sim.assert_converged();
    let world = sim.players[player].session.world();
    let expected =
        recomputed(sim, world.chunks().map(|chunk| chunk.pos().bounds()).reduce(BlockBox::union).unwrap());
    for chunk in world.chunks() {
        let wrong = LocalPos::all().find(|at| chunk.light(*at) != Some(expected[&chunk.pos()].get(*at)));
        assert_eq!(
            wrong.map(|at| (chunk.pos().block(at), chunk.light(at), expected[&chunk.pos()].get(at))),
            None
        );
    }
}

#[test]
fn light_equals_a_recomputation_after_any_edits_loads_and_crashes() {
    const PATTERNS: [&str; 8] =
        ["air", "air", "stone", "water", "red_lamp", "glass", "99%air,1%blue_lamp", "90%stone,10%air"];
    for seed in 0..std::env::var("WORLDD_SEEDS").map_or(8, |seeds| seeds.parse().unwrap()) {
        let mut sim =
            Sim::new(seed, "flat", HostSettings { cache_bytes: seed as usize % 2 * 400_000, ..settings() });
        sim.weather = Weather { max_delay_ticks: seed % 4, datagram_loss: 0.2, ..Weather::default() };
        sim.ask(AdminRequest::Pregen(area([-32, -32, -32], [31, 31, 31]))).unwrap();
        (0..2).for_each(|player| _ = sim.add_player(options(player).light(true)));
        for round in 0..400 {
            sim.step();
            let mut near = |reach: i32| [(); 3].map(|()| sim.random.random_range(-reach..reach));
            let (cell, size, to) = (near(24), near(12), near(24).map(f64::from));
            let small = area(cell, std::array::from_fn(|axis| cell[axis] + size[axis]));
            let (pattern, player) = (PATTERNS[sim.random.random_range(0..8)], sim.random.random_range(0..2));
            let op = match sim.random.random_range(0..200) {
                0..30 => Op::set(cell, ["lamp", "air", "stone"][round % 3]),
                30..42 => Op::fill(small, pattern),
                // A roof far above all that is loaded, once as a job.
                42..45 => Op::fill(area([cell[0], 1000, cell[2]], [0, 1000, 0]), ["stone", "air"][round % 2]),
                45 => Op::fill(area([-100, 40 + cell[1], -100], [100, 40 + cell[1], cell[2] + 80]), pattern),
                other => {
                    match other {
                        46..49 => _ = sim.call(change(Change::Undo(None))),
                        49..51 => _ = sim.call(AdminRequest::Pregen(small)),
                        51..56 if sim.players[player].session.is_playing() => {
                            sim.players[player].session.request_teleport(Transform::at(to))
                        }
                        56..59 => sim.players[player].reading ^= true,
                        59 if round < 250 => sim.crash(),
                        _ => {}
                    }
                    continue;
                }
            };
            sim.call(change(Change::Ops(vec![op])));
        }
        sim.run(40);
        while !sim.jobs().is_empty() {}
        (0..2).for_each(|player| assert_light_is_right(&mut sim, player));
        // And from what is stored alone.
        sim.crash();
        assert_light_is_right(&mut sim, 0);
    }
}

#[test]
fn a_roof_a_thousand_blocks_up_shades_the_ground_until_it_is_undone() {
    let mut sim = Sim::new(0, "flat", settings());
    let player = sim.join(options(0).light(true));
    for reach in [20, 200] {
        sim.op(Op::fill(area([-reach, 1000, -reach], [reach, 1000, reach]), "stone"));
        assert_eq!([[0, 1, 0], [reach, 1, 0]].map(|at| sim.light(at).unwrap().sky()), [0, 14]);
        assert_light_is_right(&mut sim, player);
        sim.change(Change::Undo(None));
        assert_eq!(sim.light([0, 1, 0]), Some(Light::new(15, 0, 0, 0)));
        assert_light_is_right(&mut sim, player);
    }
    sim.disconnect(player);
    sim.run(30);
    assert_eq!(
        (sim.host.stats().cached_chunks, sim.host.stats().cached_bytes),
        (0, 0),
        "light has kept a pin"
    );
}

#[test]
fn stored_light_is_used_until_a_block_or_an_emission_changes() {
    let with_ember = |level| {
        let mut registry = Registry::builtin();
        registry.declare(BlockDef::new("ember").emission([level, 0, 0])).unwrap();
        Arc::new(registry)
    };
    let mut sim = Sim::new(0, "flat", settings());
    sim.registry = with_ember(10);
    sim.crash();
    sim.op(Op::set([15, 3, 0], "ember"));
    sim.ask(AdminRequest::Pregen(area([-16, -16, -16], [47, 31, 31]))).unwrap();
    let read = |sim: &mut Sim| {
        sim.crash();
        (sim.light([17, 3, 0]).unwrap().red(), sim.host.stats().chunks_loaded == 4)
    };
    assert_eq!(read(&mut sim), (8, true));
    sim.registry = with_ember(13);
    assert_eq!(read(&mut sim), (11, false));
    sim.registry = with_ember(10);
    assert_eq!(read(&mut sim), (8, true));
    sim.op(Op::set([15, 3, 0], "air"));
    assert_eq!(read(&mut sim), (0, false));
}

#[test]
fn a_world_can_turn_light_off_while_it_is_empty() {
    let mut sim = Sim::with_player();
    let configure = |light, ambient| {
        let mut change = SettingsChange::default();
        (change.light, change.ambient) = (Some(light), Some(ambient));
        AdminRequest::Configure(change)
    };
    assert_eq!(sim.ask(configure(false, 3)).unwrap_err().kind, ErrorKind::Conflict);
    sim.disconnect(0);
    assert_eq!(sim.ask(configure(true, 16)).unwrap_err().kind, ErrorKind::Invalid);
    for (number, light) in [(1, false), (2, true)] {
        sim.ask(configure(light, 3)).unwrap();
        let player = sim.join(options(number).light(true));
        let world = sim.players[player].session.world();
        assert_eq!((world.ambient(), world.light([0, 1, 0].into()).is_some()), (light.then_some(3), light));
        assert_eq!(sim.light([0, 1, 0]).is_some(), light);
        sim.disconnect(player);
    }
}
