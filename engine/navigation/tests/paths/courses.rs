//! One obstacle at a time.

use glam::DVec3;
use worldd_motion::{Bounds, Terrain, WalkSettings};
use worldd_navigation::{Outcome, PathRequest, Travel};

use crate::world::{World, at, cells, sized, uses};

fn person() -> WalkSettings {
    WalkSettings::default()
}

fn grounded() -> WalkSettings {
    person().with(|body| body.jump_speed = 0.0)
}

/// A floor with a high wall across it at x = 6.
fn walled() -> World {
    let mut world = World::floor(12, 8);
    world.fill([6, 0, 0], [6, 5, 8], "stone");
    world
}

#[test]
fn open_ground_is_one_leg_at_full_speed() {
    let (from, goal) = (DVec3::new(1.3, 0.0, 2.1), DVec3::new(19.9, 0.0, 9.2));
    let mob = World::floor(24, 12).walks(person(), from, goal);
    let points: Vec<_> = mob.follower.path().waypoints().iter().map(|waypoint| waypoint.position).collect();
    assert!(points.len() == 2 && points[0].distance(from) < 1e-3 && points[1] == goal, "{points:?}");
    assert!((mob.trace.len() as f64) < 60.0 * (from.distance(goal) / 5.0 + 0.4));
}

#[test]
fn an_opening_passes_what_fits_it() {
    for (wide, high) in [(1, 1), (1, 2), (2, 2), (3, 4)] {
        let mut world = walled();
        world.fill([6, 0, 3], [6, high - 1, 2 + wide], "air");
        for (width, height) in
            [(0.2, 0.3), (0.6, 1.8), (0.95, 1.0), (0.6, 2.0), (0.6, 2.1), (1.4, 0.9), (1.9, 1.9), (2.5, 3.5)]
        {
            if width < wide.into() && height <= high.into() {
                world.walks_both_ways(sized(width, height), at(2, 0, 1), at(10, 0, 7));
            } else {
                world.refuses(sized(width, height), at(2, 0, 1), at(10, 0, 7));
            }
        }
    }
}

#[test]
fn corners_are_not_cut() {
    let mut world = World::floor(5, 5);
    (0..=5).for_each(|x| world.fill([x, 0, 5 - x], [x, 2, 5 - x], "stone"));
    world.refuses(sized(0.2, 1.0), at(0, 0, 0), at(5, 0, 5));
    (0..=5).for_each(|x| world.fill([x, -1, 5 - x], [x, 2, 5 - x], "air"));
    world.refuses(person(), at(0, 0, 0), PathRequest::to(at(5, 0, 5)).gaps(false));
}

#[test]
fn slabs_and_stairs_need_no_jump() {
    let mut world = World::floor(12, 2);
    world.fill([2, 0, 0], [2, 0, 2], "stone_slab");
    world.fill([3, 0, 0], [12, 0, 2], "stone");
    for step in 0..3 {
        world.fill([5 + step, 1 + step, 0], [12, 1 + step, 2], "stone");
        world.fill([5 + step, 1 + step, 0], [5 + step, 1 + step, 2], "oak_stairs[facing=east]");
    }
    for width in [0.3, 0.6, 0.9, 1.4] {
        let body = grounded().sized(width, 1.8);
        world.walks(body, at(0, 0, 1), at(11, 4, 1));
        let down = world.walks(body, at(11, 4, 1), PathRequest::to(at(0, 0, 1)).max_drop(0.0));
        assert!(!uses(down.follower.path(), Travel::Drop));
    }
    world.fill([5, 1, 0], [5, 1, 2], "oak_stairs[facing=west]");
    world.refuses(grounded(), at(0, 0, 1), at(11, 4, 1));
}

#[test]
fn a_ledge_takes_a_jump_that_is_high_enough() {
    let mut world = World::floor(8, 0);
    world.fill([4, 0, 0], [8, 0, 0], "stone");
    assert!(uses(&world.walks_both_ways(person(), at(0, 0, 0), at(8, 1, 0)), Travel::Jump));
    world.refuses(grounded(), at(0, 0, 0), at(8, 1, 0));
    world.set([3, 2, 0], "stone");
    world.refuses(person(), at(0, 0, 0), at(8, 1, 0));
    world.set([3, 2, 0], "air");
    world.fill([4, 1, 0], [8, 2, 0], "stone");
    world.refuses(person(), at(0, 0, 0), at(8, 3, 0));
    let springy = person().with(|body| body.jump_speed = 12.0);
    world.walks(springy, at(0, 0, 0), at(8, 3, 0));
    // It could also pass under the ledge now.
    world.fill([4, 0, 0], [8, 1, 0], "air");
    world.walks(springy, at(0, 0, 0), at(8, 3, 0));
}

#[test]
fn a_fence_is_too_high_but_from_a_slab() {
    let mut world = World::floor(12, 4);
    world.fill([6, 0, 0], [6, 0, 4], "oak_fence[north=true,south=true]");
    for width in [0.2, 0.3, 0.6, 1.4] {
        world.refuses(sized(width, 1.8), at(1, 0, 2), at(11, 0, 2));
    }
    // Pressed against the fence, it is in the fence's cell.
    world.refuses(person(), DVec3::new(6.07, 0.0, 2.5), at(11, 0, 2));
    world.set([5, 0, 0], "stone_slab");
    world.walks(person(), at(1, 0, 2), at(11, 0, 2));
}

#[test]
fn doors_pass_only_while_open() {
    for (facing, hinge) in [("east", "left"), ("east", "right"), ("west", "left"), ("west", "right")] {
        for open in [true, false] {
            let mut world = walled();
            for (y, half) in [(0, "lower"), (1, "upper")] {
                world.set(
                    [6, y, 4],
                    &format!("oak_door[facing={facing},half={half},hinge={hinge},open={open}]"),
                );
            }
            for width in [0.2, 0.6, 0.75, 0.9] {
                if open && width < 0.8 {
                    world.walks_both_ways(sized(width, 1.8), at(4, 0, 0), at(8, 0, 7));
                } else {
                    world.refuses(sized(width, 1.8), at(4, 0, 0), at(8, 0, 7));
                    world.refuses(sized(width, 1.8), at(8, 0, 7), at(4, 0, 0));
                }
            }
        }
    }
}

#[test]
fn drops_end_on_the_spot_and_keep_to_the_limit() {
    let mut world = World::void();
    world.fill([0, 4, 0], [5, 4, 0], "stone");
    for landing in ["stone", "slime"] {
        world.set([6, -1, 0], landing);
        world.refuses(person(), at(0, 5, 0), at(6, 0, 0));
        world.walks(person(), at(0, 5, 0), PathRequest::to(at(6, 0, 0)).max_drop(5.0).sprint(true));
    }
}

#[test]
fn gaps_are_leapt_as_far_as_the_body_can() {
    for (gap, rise) in [(1, 0), (2, 0), (3, 0), (4, 0), (1, 1), (2, -1)] {
        let mut world = World::floor(3, 0);
        // Pillars, so that there is no room to overshoot or to run up.
        let goal = at(3 + 2 * (gap + 1), 2 * rise, 0);
        (1..=2).for_each(|n| world.set([3 + n * (gap + 1), n * rise - 1, 0], "stone"));
        for (sprint, farthest) in [(false, 2), (true, 3)] {
            let request = PathRequest::to(goal).sprint(sprint);
            if gap <= farthest {
                assert!(uses(world.walks(person(), at(0, 0, 0), request).follower.path(), Travel::Leap));
            } else {
                world.refuses(person(), at(0, 0, 0), request);
            }
        }
        world.refuses(person(), at(0, 0, 0), PathRequest::to(goal).gaps(false));
        world.refuses(grounded(), at(0, 0, 0), goal);
        world.set([4, 2, 0], "stone");
        world.refuses(person(), at(0, 0, 0), goal);
    }
}

#[test]
fn a_winding_bridge_of_ice_is_kept_to() {
    let mut world = World::void();
    for (a, b) in [([0, 0], [12, 0]), ([12, 0], [12, 3]), ([12, 3], [4, 3])] {
        world.fill([a[0], -1, a[1]], [b[0], -1, b[1]], "ice");
    }
    assert!(!uses(&world.walks_both_ways(person(), at(0, 0, 0), at(4, 0, 3)), Travel::Leap));
}

#[test]
fn ladders_lead_up_and_down() {
    let mut world = World::floor(12, 4);
    world.fill([6, 0, 0], [12, 6, 4], "stone");
    world.fill([5, 0, 2], [5, 6, 2], "ladder[facing=west]");
    for width in [0.3, 0.6, 0.7, 0.9, 1.4] {
        assert!(uses(&world.walks_both_ways(sized(width, 1.8), at(1, 0, 1), at(10, 7, 3)), Travel::Climb));
    }
    world.walks(grounded(), at(1, 0, 1), at(10, 7, 3));
    world.walks_both_ways(person(), at(1, 0, 1), at(5, 4, 2));
    world.refuses(person(), at(1, 0, 1), PathRequest::to(at(10, 7, 3)).ladders(false));
    world.set([5, 0, 2], "air");
    world.set([5, 3, 3], "stone");
    world.walks_both_ways(person(), at(1, 0, 1), at(5, 4, 3));
}

#[test]
fn water_is_swum_dived_through_and_climbed_out_of() {
    let mut world = World::void();
    world.fill([0, -6, 0], [16, -1, 4], "stone");
    world.fill([4, -5, 0], [12, -1, 4], "water");
    for body in [person(), sized(0.4, 0.5), sized(1.4, 2.5), grounded()] {
        assert!(uses(&world.walks_both_ways(body, at(1, 0, 1), at(15, 0, 3)), Travel::Swim));
    }
    world.refuses(person(), at(1, 0, 1), PathRequest::to(at(15, 0, 3)).swim(false));
    world.walks(person(), at(8, -3, 2), PathRequest::to(at(15, 0, 3)).swim(false));
    world.fill([8, -3, 0], [8, 4, 4], "stone");
    world.walks_both_ways(person(), at(1, 0, 1), at(15, 0, 3));
    world.fill([13, 0, 0], [16, 0, 4], "stone");
    world.walks(person(), at(1, 0, 1), at(15, 1, 3));
    world.fill([13, 1, 0], [16, 1, 4], "stone");
    world.refuses(person(), at(1, 0, 1), at(15, 2, 3));
}

#[test]
fn what_is_not_loaded_or_beyond_the_border_is_not_walked() {
    let mut world = World::floor(47, 3);
    let (terrain, goal) = (Terrain::new(&world.grid, &world.shapes), PathRequest::to(at(40, 0, 1)));
    let fenced = Terrain { bounds: Bounds { border: 10.0, ..terrain.bounds }, ..terrain };
    assert_eq!(world.navigator.find(fenced, &person(), at(0, 0, 1), &goal).end(), Some(at(9, 0, 1)));
    world.grid.flush();
    cells([16, 0, -16], [16, 0, 16]).chunks().for_each(|pos| world.grid.remove(pos));
    let path = world.find(person(), at(0, 0, 1), goal);
    assert_eq!((path.outcome(), path.end()), (Outcome::NoWay, Some(at(15, 0, 1))));
    assert_eq!(world.find(person(), at(20, 0, 1), goal).outcome(), Outcome::NoStart);
}

#[test]
fn a_walk_is_the_same_far_out() {
    let [near, far] = [0, 29_000_000].map(|x| {
        let mut world = World::new();
        world.load(cells([x - 8, -8, -8], [x + 32, 8, 24]));
        world.fill([x, -1, 0], [x + 20, -1, 12], "stone");
        world.fill([x + 8, 0, 0], [x + 9, 0, 12], "stone");
        world.fill([x + 14, 0, 3], [x + 14, 2, 12], "stone");
        let trace = world.walks(person(), at(x + 1, 0, 11), at(x + 19, 0, 9)).trace;
        trace.into_iter().map(|feet| feet - at(x, 0, 0)).collect::<Vec<_>>()
    });
    assert_eq!(near, far);
}
