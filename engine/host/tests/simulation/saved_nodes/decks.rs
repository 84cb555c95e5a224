//! What stands on a long structure, far from its root.

use worldd_motion::Shape;
use worldd_physics::Body;

use super::*;
use crate::walking::simulated;

/// Its top is at a height of 21, and it runs from its root at an x of 200 to beyond the origin.
fn deck(stage: &mut Stage, body: Body) -> NodeId {
    let mut blocks = Structure::new();
    blocks.fill(area([-204, 0, -4], [0, 0, 4]), stage.state_id("oak_planks").unwrap()).unwrap();
    stage.spawn(Spawn::at([200.0, 20.0, 0.0]).persistent().blocks(blocks).with(body)).unwrap()
}

fn bow() -> BlockBox {
    area([-8, 0, -8], [8, 30, 8])
}

#[test]
fn a_crate_and_a_returning_player_stay_on_a_deck_whose_root_is_out_of_view() {
    for seed in 0..3 {
        let mut sim = Sim::new(seed, "flat", simulated());
        sim.join(options(0).view_radius(2));
        sim.on_stage(|stage| deck(stage, Body::fixed(Shape::Blocks)));
        sim.teleport(0, [0.5, 21.0, 0.5]);
        let cargo = sim.on_stage(|stage| {
            let body = Body::dynamic(Shape::cuboid([1.0, 1.0, 1.0]));
            stage.spawn(Spawn::at([2.5, 21.5, 2.5]).persistent().with(body)).unwrap()
        });
        sim.weather.max_delay_ticks = seed * 10;
        let assert_aboard = |sim: &mut Sim| {
            sim.run_until(|sim| sim.players[0].session.has_view());
            sim.stand(300);
            let (height, has_root) = sim.on_stage(move |stage| {
                (stage.position(cargo).unwrap().y, stage.is_loaded(BlockPos::new(200, 20, 0).into()))
            });
            let feet = sim.position(0).y;
            assert!((height - 21.5).abs() < 0.1 && (feet - 21.0).abs() < 0.01, "{height} and {feet}");
            assert!(!has_root);
        };
        assert_aboard(&mut sim);
        sim.crash();
        assert_aboard(&mut sim);

        sim.disconnect(0);
        sim.run(150);
        assert_eq!(sim.on_stage(|stage| stage.ids().count()), 0);
        sim.connect(0);
        assert_aboard(&mut sim);
    }
}

#[test]
fn a_ship_that_sails_off_is_unloaded_once_its_last_part_has_left() {
    let mut sim = start(0, purse_settings(), scripted);
    load(&mut sim, bow());
    let ship = play(&mut sim, |stage| deck(stage, Body::fixed(Shape::Blocks)));
    let sail = |sim: &mut Sim, x: i32| {
        play(sim, move |stage| stage.set_transform(ship, [x.into(), 20.0, 0.0]).is_ok())
    };
    assert!((0..200).rev().all(|x| sail(&mut sim, x)));
    assert!(!(-400..0).rev().all(|x| sail(&mut sim, x)));
    sim.run(90);
    let stern = stored(&sim)[&ship].transform.position.x;
    assert!((-256.0..-16.0).contains(&stern), "{stern}");
}

#[test]
fn a_place_loads_without_a_damaged_ship_that_reaches_it() {
    let mut sim = start(0, purse_settings(), scripted);
    let ship = on_stage(&mut sim, |stage| deck(stage, Body::fixed(Shape::Blocks)));
    sim.run(10);
    load(&mut sim, bow());
    assert!(has(&mut sim, ship));
    unload(&mut sim, bow());
    assert!(!has(&mut sim, ship));

    let engine = worldd_chunk_store::Database::open(&*sim.database, "main").unwrap().unwrap();
    engine
        .write(worldd_chunk_store::Batch { removals: vec![vec![0, 10]..vec![0, 11]], ..Default::default() })
        .unwrap();
    load(&mut sim, bow());
    assert!(!has(&mut sim, ship));
}
