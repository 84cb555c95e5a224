//! Ladders, water and ledges.

use worldd_motion::WalkState;

use crate::world::*;

#[test]
fn it_climbs_a_ladder_to_the_top_holds_on_and_slides_down() {
    let mut world = World::flat();
    world.blocks.fill([3, 0, -2], [9, 5, 2], "stone").fill([2, 0, 0], [2, 5, 0], "ladder[facing=west]");
    world.until(go(EAST), |walker| walker.position().y > 3.0);
    assert!(world.walker.is_climbing() && world.walker.velocity().y == 3.0);
    let height = world.at().y;
    world.run(30, idle().crouch(true));
    assert_eq!(world.at().y, height);
    let mut down = world.clone();
    assert_near(down.rest().into(), 60.0, 4.0);
    assert!(down.at().y == 0.0 && !down.walker.is_climbing());
    assert!(down.run(60, idle().jump(true)) > 2.9);
    world.until(go(EAST), |walker| walker.position().x > 4.0);
    world.rest();
    assert_eq!(world.at().y, 6.0);
}

fn pool(bank: i32) -> World {
    let mut world = World::flat();
    world.blocks.fill([-20, 0, -3], [5, 4, 3], "water").fill([6, 0, -3], [30, 4 + bank, 3], "stone");
    world
}

#[test]
fn it_sinks_swims_and_floats() {
    let mut world = pool(0);
    world.put([-15.5, 8.0, 0.5]).run(140, idle());
    assert!(world.walker.is_swimming());
    assert_near(world.walker.velocity().y, -0.8, 1e-4);
    world.rest();
    assert_eq!(world.at().y, 0.0);
    world.run(180, go(EAST).jump(true));
    let height = world.at().y;
    assert_near(height, 5.0 - 0.72, 0.02);
    for _ in 0..60 {
        world.step(go(EAST).jump(true));
        assert!(world.walker.is_swimming() && world.walker.velocity().x == 2.5);
        assert_near(world.at().y, height, 0.01);
    }
    world.run(60, idle().crouch(true));
    assert_eq!(world.walker.velocity().y, -2.5);
}

#[test]
fn it_climbs_out_onto_a_low_bank_only() {
    for (bank, gets_out) in [(0, true), (1, true), (2, false)] {
        let mut world = pool(bank);
        world.put([2.5, 4.0, 0.5]).run(200, go(EAST).jump(true));
        world.rest();
        assert_eq!(world.at().y == f64::from(5 + bank), gets_out, "{bank}: {}", world.at());
    }
}

#[test]
fn it_wades_through_a_puddle() {
    let mut world = World::flat();
    world.blocks.fill([-1, 0, -1], [20, 0, 1], "shallow_water[level=5]");
    world.run(40, go(EAST));
    assert!(!world.walker.is_swimming() && world.walker.velocity().x == 5.0);
}

#[test]
fn it_grabs_a_ledge_if_it_may_and_pulls_up_or_lets_go() {
    let mut world = World::flat();
    world.blocks.fill([1, 0, -2], [9, 2, 2], "stone");
    world.run(100, go(EAST).jump(true));
    world.rest();
    assert_eq!(world.at().y, 0.0);

    world.settings.ledge_grab = true;
    world.step(go(EAST).jump(true));
    world.until(go(EAST), WalkState::is_hanging);
    world.rest();
    assert!(world.walker.is_hanging());
    assert_near(world.at().y, 1.2, 1e-4);
    for command in [idle().crouch(true), go(WEST)] {
        let mut world = world.clone();
        world.step(command);
        world.rest();
        assert_eq!(world.at().y, 0.0);
    }
    let mut dug = world.clone();
    dug.blocks.fill([1, 2, 0], [1, 2, 0], "air");
    dug.rest();
    assert_eq!(dug.at().y, 0.0);

    world.step(go(EAST).jump(true));
    world.until(go(EAST), WalkState::on_ground);
    assert_eq!(world.at().y, 3.0);
}

#[test]
fn the_seams_of_a_wall_are_no_ledges() {
    let mut world = World::flat();
    world.settings.ledge_grab = true;
    world.blocks.fill([1, 0, -2], [1, 20, 2], "stone");
    world.put([0.5, 10.0, 0.5]).until(go(EAST), WalkState::on_ground);
    assert_eq!(world.at().y, 0.0);
}
