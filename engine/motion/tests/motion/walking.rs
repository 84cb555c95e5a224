//! On the ground and in the air.

use glam::DVec3;
use worldd_motion::{WalkCommand, WalkMode, WalkState};
use worldd_voxel::{BlockPos, ChunkPos, NotLoaded};

use crate::world::*;

#[test]
fn it_reaches_each_speed_exactly_and_comes_to_rest() {
    for (command, speed) in [(go(EAST), 5.0), (go(EAST).sprint(true), 6.5), (go(EAST).crouch(true), 1.3)] {
        let mut world = World::flat();
        world.step(command);
        assert_near(world.walker.velocity().x, speed * 12.0 / 60.0, 1e-4);
        world.run(30, command);
        assert_near(world.walker.velocity().x, speed, 1e-4);
        assert_eq!((world.at().y, world.at().z), (0.0, 0.5));
        assert!(world.rest() < 25);
        let before = world.walker;
        world.step(before.idle());
        assert_eq!((world.walker, before.velocity()), (before, DVec3::ZERO));
    }
}

#[test]
fn yaw_zero_is_north_and_a_diagonal_is_no_faster() {
    let mut world = World::flat();
    world.run(40, idle().moving(1.0, 1.0));
    let velocity = world.walker.velocity();
    assert!(velocity.x > 0.0 && velocity.z == -velocity.x);
    assert_near(velocity.length(), 5.0, 1e-4);
    world.run(40, WalkCommand::idle(std::f64::consts::FRAC_PI_2, 0.0).moving(0.0, 0.5));
    assert_near(world.walker.velocity().x, -2.5, 0.03);
}

#[test]
fn a_jump_clears_a_block_but_not_a_fence() {
    let mut world = World::flat();
    world.step(idle().jump(true));
    assert_near(world.run(30, idle()), 49.0 / 40.0, 0.002);
    let landed = (0..30).filter_map(|_| world.step(idle()).landed).collect::<Vec<_>>();
    assert!(matches!(landed[..], [speed] if (speed - 7.0).abs() < 0.02), "{landed:?}");
    for (block, passes) in [("stone", true), ("oak_fence[north=true,south=true]", false)] {
        let mut world = World::flat();
        world.blocks.fill([3, 0, -3], [3, 0, 3], block);
        world.run(200, go(EAST).jump(true).sprint(true));
        assert_eq!(world.at().x > 4.0, passes, "{block}");
    }
    world.blocks.fill([0, 0, 0], [0, 0, 0], "oak_fence");
    world.put([0.5, 3.0, 0.5]).rest();
    assert_eq!(world.at().y, 1.5);
}

#[test]
fn a_jump_may_be_a_little_late_or_early() {
    for (wait, jumps) in [(6, true), (7, false)] {
        let mut world = World::flat();
        world.blocks.fill([2, -1, -3], [9, -1, 3], "air");
        world.until(go(EAST), |walker| !walker.on_ground());
        world.run(wait, go(EAST));
        world.step(go(EAST).jump(true));
        assert_eq!(world.walker.velocity().y > 0.0, jumps);
    }
    let mut world = World::flat();
    let fall = world.put([0.5, 3.0, 0.5]).clone().until(idle(), WalkState::on_ground);
    for (early, jumps) in [(8, true), (9, false)] {
        let mut world = world.clone();
        world.run(fall - early - 1, idle());
        world.step(idle().jump(true));
        world.run(early + 1, idle());
        assert_eq!(world.walker.velocity().y > 0.0, jumps);
    }
}

#[test]
fn there_is_no_second_jump_in_the_air_nor_after_a_long_press() {
    let mut world = World::flat();
    world.step(idle().jump(true));
    world.step(idle());
    assert!(world.run(38, idle().jump(true)) < 1.23);
    world.until(idle(), WalkState::on_ground);
    assert_eq!(world.run(10, idle()), 0.0);
}

#[test]
fn a_sprinting_jump_is_boosted_but_boosts_do_not_add_up() {
    let mut world = World::flat();
    world.put([-38.0, 0.0, 0.5]).run(40, go(EAST).sprint(true));
    let hop = go(EAST).sprint(true).jump(true);
    world.step(hop);
    assert_near(world.walker.velocity().x, 10.5, 1e-4);
    for _ in 0..300 {
        world.step(hop);
        assert!((6.49..=10.501).contains(&world.walker.velocity().length().min(world.walker.velocity().x)));
    }
}

#[test]
fn the_air_has_its_own_drag_and_steering_and_a_terminal_speed() {
    let mut world = World::flat();
    world.put([0.5, 500.0, 0.5]).run(6, go(EAST));
    assert_near(world.walker.velocity().x, 1.3, 0.06);
    world.run(200, go(EAST));
    assert_eq!(world.walker.velocity(), DVec3::new(5.0, -40.0, 0.0));
    world.run(60, idle());
    assert_near(world.walker.velocity().x, 5.0 * libm::exp(-0.85), 0.02);
    world.rest();
    assert_eq!(world.at().y, 0.0);
}

#[test]
fn it_walks_up_and_down_stairs_and_under_a_low_lintel_but_not_up_a_block() {
    let mut world = World::flat();
    for x in 2..6 {
        world.blocks.fill([x, x - 2, 0], [x, x - 2, 0], "oak_stairs[facing=east]");
    }
    world.blocks.fill([6, 3, 0], [7, 3, 0], "stone").fill([8, 4, 0], [8, 4, 0], "stone");
    for (direction, height) in [(EAST, 4.0), (WEST, 0.0)] {
        for _ in 0..120 {
            world.step(go(direction));
            assert!(world.walker.on_ground());
        }
        assert_eq!(world.at().y, height);
    }
    let mut world = World::flat();
    world.blocks.fill([2, 0, 0], [2, 0, 0], "carpet").fill([2, 2, 0], [2, 2, 0], "stone");
    assert_eq!(world.run(60, go(EAST)), 0.0625);
    assert!(world.at().x > 4.0);
}

#[test]
fn it_slides_along_a_wall_without_catching_on_seams() {
    let mut world = World::flat();
    world.blocks.fill([1, 0, -5], [1, 1, 39], "stone");
    world.run(40, go(EAST + SOUTH));
    let speed = world.walker.velocity().z;
    for _ in 0..400 {
        let before = world.at();
        world.step(go(EAST + SOUTH));
        assert_near(world.at().z - before.z, speed / 60.0, 1e-5);
        assert_near(world.at().x, 0.7, 1e-5);
    }
}

#[test]
fn crouching_stops_at_edges_and_fits_under_a_low_roof() {
    let mut world = World::empty();
    world.blocks.fill([0, -1, 0], [1, -1, 3], "stone");
    world.put([0.5, 0.0, 0.5]).rest();
    world.run(400, go(EAST + SOUTH).crouch(true));
    assert!(world.walker.on_ground() && world.at().x > 2.25 && world.at().z > 4.25, "{}", world.at());
    world.run(30, go(EAST));
    assert!(world.at().y < 0.0);

    let mut world = World::flat();
    world.blocks.fill([2, 1, 0], [3, 1, 0], "oak_slab[type=top]");
    world.run(60, go(EAST));
    assert!(world.at().x < 2.0);
    world.run(60, go(EAST).crouch(true));
    world.rest();
    assert!(world.walker.is_crouching() && world.walker.eye(&world.settings).y < 1.5);
    world.until(go(EAST), |walker| !walker.is_crouching());
    assert!(world.at().x >= 4.29);
}

#[test]
fn the_block_underfoot_is_the_one_under_its_middle_and_sets_its_grip() {
    let mut world = World::flat();
    world.blocks.fill([1, -1, -3], [39, -1, 3], "ice");
    for (x, cell, block) in [(0.9, 0, "stone"), (1.1, 1, "ice")] {
        world.put([x, 0.0, 0.5]).rest();
        let footing = world.walker.underfoot().unwrap();
        assert_eq!((footing.cell, footing.state), (Some(BlockPos::new(cell, -1, 0)), id(block)));
    }
    world.run(60, go(EAST));
    assert_near(world.walker.velocity().x, 5.0 * (1.0 - libm::exp(-1.0)), 0.05);
    let before = world.at().x;
    assert!(world.rest() < 300 && world.at().x > before + 2.5);
}

#[test]
fn slime_bounces_unless_it_crouches_and_even_rubber_lets_it_rest() {
    for (block, command, height) in
        [("slime", idle(), 3.0), ("slime", idle().crouch(true), 0.0), ("rubber", idle(), 4.8)]
    {
        let mut world = World::flat();
        world.blocks.fill([0, -1, 0], [0, -1, 0], block);
        world.put([0.5, 5.0, 0.5]).until(command, |walker| walker.position().y == 0.0);
        assert_near(world.run(80, command), height, 0.1);
        world.rest();
    }
}

#[test]
fn no_knock_back_takes_it_through_a_pane_or_a_trapdoor() {
    for strength in [10.0, 100.0, 1e4, f64::MAX] {
        let mut world = World::flat();
        world.settings.terminal_speed = 240.0;
        world.blocks.fill([2, 0, -3], [2, 5, 3], "glass_pane[north=true,south=true]");
        world.blocks.fill([-3, 3, -3], [1, 3, 3], "oak_trapdoor").fill(
            [-3, -1, -3],
            [1, -1, 3],
            "oak_trapdoor[half=top]",
        );
        for direction in [DVec3::Y, DVec3::new(1.0, 0.5, 0.0), DVec3::NEG_Y] {
            world.walker.knock_back(direction * strength);
            assert!(!world.walker.is_at_rest());
            assert!(world.run(8, idle()) < 1.21);
        }
        world.rest();
        assert!(world.at().y == 0.0 && (1.0..2.14).contains(&world.at().x), "{}", world.at());
    }
    let mut walker = World::flat().walker;
    walker.knock_back(DVec3::NAN);
    assert_eq!(walker, World::flat().walker);
}

#[test]
fn it_gets_out_of_blocks() {
    let mut world = World::flat();
    world.blocks.fill([0, 0, 0], [0, 0, 0], "stone");
    world.put([0.7, 0.0, 0.5]).rest();
    assert_near(world.at().distance(DVec3::new(1.3, 0.0, 0.5)), 0.0, 1e-4);
    for depth in [0.01, 0.5, 0.99, 1.4] {
        world.put([5.5, -depth, 0.5]).rest();
        assert_eq!(world.at(), DVec3::new(5.5, 0.0, 0.5), "it must not drop through a thin floor");
    }
    world.blocks.fill([10, 0, -5], [20, 19, 5], "stone");
    world.put([15.0, 2.0, 0.0]).rest();
    assert_eq!(world.at(), DVec3::new(15.0, 20.0, 0.0));
    world.blocks.fill([15, 2, 0], [16, 3, 1], "air");
    world.put([15.0, 2.0, 0.0]).rest();
    assert_near(world.at().distance(DVec3::new(15.3, 2.0, 0.3)), 0.0, 1e-4);
}

#[test]
fn flight_needs_leave_and_only_no_clip_passes_walls() {
    let mut world = World::flat();
    world.blocks.fill([3, 0, -3], [3, 30, 3], "stone");
    assert!(world.run(60, idle().fly(true).jump(true)) < 1.3);
    world.settings.may_fly = true;
    world.run(60, go(EAST).fly(true).jump(true));
    assert!(world.walker.is_flying() && world.at().x < 3.0);
    assert_eq!(world.walker.velocity(), DVec3::Y * 10.0);
    world.rest();
    assert_eq!(world.at().y, 0.0);

    world.settings.mode = WalkMode::Fly;
    world.put([0.5, 5.0, 0.5]).rest();
    assert_eq!(world.at().y, 5.0);
    world.settings.mode = WalkMode::NoClip;
    world.run(60, go(EAST).crouch(true).sprint(true));
    assert!(world.at().x > 15.0 && world.at().y < -10.0);
}

#[test]
fn the_border_holds_in_every_mode_and_falling_out_is_reported() {
    for mode in [WalkMode::Walk, WalkMode::Fly, WalkMode::NoClip] {
        let mut world = World::flat();
        (world.bounds.border, world.settings.mode) = (4.0, mode);
        world.run(200, go(EAST - SOUTH));
        assert_near(world.at().distance(DVec3::new(3.7, 0.0, -3.7)), 0.0, 1e-4);
        world.put([-20.0, 0.0, 0.5]).rest();
        assert_near(world.at().x, -3.7, 1e-4);
    }
    let mut world = World::empty();
    world.bounds.lowest = -10.0;
    while !world.step(idle()).fell_out {}
    assert!((-10.4..-10.0).contains(&world.at().y));
}

#[test]
fn nothing_moves_into_what_is_not_loaded() {
    for mode in [WalkMode::Walk, WalkMode::Fly, WalkMode::NoClip] {
        let mut world = World::flat();
        world.settings.mode = mode;
        world.blocks.missing = vec![ChunkPos::new(1, 0, 0)];
        let stop = (0..400).find_map(|_| Some((world.walker, world.try_step(go(EAST)).err()?)));
        assert_eq!(stop, Some((world.walker, NotLoaded(ChunkPos::new(1, 0, 0)))));
        assert!(world.at().x < 15.7);
    }
    let mut world = World::flat();
    world.blocks.missing = vec![ChunkPos::new(0, -1, 0)];
    world.put([8.0, 100.0, 8.0]);
    assert!((0..400).any(|_| world.try_step(idle()).is_err()) && world.at().y >= 0.0);
    world.blocks.missing.clear();
    world.rest();
    assert_eq!(world.at().y, 0.0);
}
