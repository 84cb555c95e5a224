//! When a follower plans, waits and gives up.

use glam::DVec3;
use worldd_motion::{Terrain, WalkMode, WalkSettings, WalkState};
use worldd_navigation::{Area, Outcome, PathRequest, Progress};

use crate::world::{Mob, World, at, cells};

fn mob(from: DVec3, request: impl Into<PathRequest>) -> Mob {
    Mob::new(WalkSettings::default(), from, request)
}

fn steps(world: &mut World, mob: &mut Mob, count: u32) -> Progress {
    (0..count).map(|_| world.step(mob)).last().unwrap()
}

#[test]
fn a_small_budget_gets_there_by_partial_paths() {
    let (mut world, request) = (World::floor(47, 47), PathRequest::to(at(46, 0, 30)).budget(8));
    let path = world.find(WalkSettings::default(), at(1, 0, 1), request);
    assert_eq!((path.outcome(), path.expansions()), (Outcome::OutOfBudget, 8));
    assert!(path.end().unwrap().distance(request.goal()) < at(1, 0, 1).distance(request.goal()) - 7.0);
    assert_eq!(world.run(&mut mob(at(1, 0, 1), request)), Progress::Arrived);
}

#[test]
fn it_waits_at_a_wall_until_that_opens() {
    let mut world = World::floor(20, 10);
    world.fill([10, 0, 0], [10, 2, 10], "stone");
    let mut mob = mob(at(1, 0, 1), at(18, 0, 2));
    assert_eq!(world.run(&mut mob), Progress::Unreachable);
    assert!(mob.state.position().distance(at(9, 0, 2)) < 0.2);
    world.fill([10, 0, 10], [10, 1, 10], "air");
    assert_eq!(steps(&mut world, &mut mob, 10), Progress::Walking);
    assert_eq!(world.run(&mut mob), Progress::Arrived);
}

#[test]
fn it_plans_again_for_changes_on_its_path_and_for_no_others() {
    for by_area in [false, true] {
        let (mut world, mut mob) = (World::floor(47, 47), mob(at(1, 0, 2), at(30, 0, 2)));
        steps(&mut world, &mut mob, 30);
        let first = mob.follower.path().clone();
        world.set([20, 0, 40], "stone");
        steps(&mut world, &mut mob, 30);
        assert_eq!(*mob.follower.path(), first);
        let ahead = cells([12, 0, 0], [18, 0, 6]);
        if by_area {
            world.navigator.add_area(Area::blocked(ahead)).unwrap();
        } else {
            world.fill([12, -1, 0], [18, -1, 6], "air");
        }
        assert_eq!(world.run(&mut mob), Progress::Arrived);
        assert!(!mob.was_over(ahead) && !mob.has_faltered);
    }
}

#[test]
fn planning_again_all_the_time_does_not_hold_it_up() {
    let mut world = World::floor(30, 0);
    world.fill([3, 0, 0], [4, 0, 0], "stone");
    world.fill([8, -1, 0], [9, -1, 0], "air");
    world.fill([12, -3, 0], [18, -1, 0], "water");
    world.fill([22, 0, 0], [24, 5, 0], "stone");
    world.fill([21, 0, 0], [21, 5, 0], "ladder[facing=west]");
    world.fill([25, 0, 0], [25, 5, 0], "ladder[facing=east]");
    let undisturbed = world.walks(WalkSettings::default(), at(0, 0, 0), at(30, 0, 0)).trace.len();
    let mut mob = mob(at(0, 0, 0), at(30, 0, 0));
    while world.step(&mut mob) != Progress::Arrived {
        world.navigator.blocks_changed(cells([0; 3], [30, 8, 0]));
        assert!(
            mob.trace.len() < undisturbed * 5 / 4,
            "at {} on {:?}",
            mob.state.position(),
            mob.follower.path()
        );
    }
}

#[test]
fn it_notices_that_it_is_held_and_goes_on_when_let_go() {
    let (mut world, mut mob) = (World::floor(20, 4), mob(at(1, 0, 2), at(18, 0, 2)));
    steps(&mut world, &mut mob, 30);
    let (held, terrain) = (mob.state, Terrain::new(&world.grid, &world.shapes));
    let stuck_after = (0..600).position(|_| {
        mob.follower.command(&held, &mob.body, terrain, &mut world.navigator);
        mob.follower.progress() == Progress::Stuck
    });
    assert!(stuck_after.is_some_and(|commands| (120..240).contains(&commands)), "{stuck_after:?}");
    assert_eq!(steps(&mut world, &mut mob, 160), Progress::Walking);
    assert_eq!(world.run(&mut mob), Progress::Arrived);
}

#[test]
fn it_recovers_from_a_knock_and_a_teleport() {
    let (mut world, mut mob) = (World::floor(40, 40), mob(at(1, 0, 20), at(38, 0, 20)));
    steps(&mut world, &mut mob, 60);
    mob.state.knock_back(DVec3::new(-5.0, 8.0, 12.0));
    steps(&mut world, &mut mob, 120);
    mob.state = WalkState::new(at(39, 6, 2).into());
    assert_eq!(world.run(&mut mob), Progress::Arrived);
    assert!(mob.state.position().distance(at(38, 0, 20)) < 0.25);
}

#[test]
fn a_chaser_plans_seldom_and_catches_up() {
    let (mut world, mut mob) = (World::floor(47, 47), mob(at(1, 0, 1), at(30, 0, 5)));
    let (mut quarry, mut plans) = (at(30, 0, 5), 0);
    for command in 0..900 {
        quarry.z += if command < 700 { 0.05 } else { 0.0 };
        let before = mob.follower.path().clone();
        // The quarry hops, and the goal is still the ground under it.
        mob.follower.retarget(PathRequest::to(quarry + DVec3::Y * f64::from(command % 2) / 8.0).within(1.5));
        world.step(&mut mob);
        plans += u32::from(command < 200 && *mob.follower.path() != before);
    }
    assert!(plans <= 6, "{plans} plans");
    assert_eq!(mob.follower.progress(), Progress::Arrived);
    assert!((0.3..1.75).contains(&mob.state.position().distance(quarry)));
}

#[test]
fn followers_take_turns_at_a_short_budget() {
    let mut world = World::floor(40, 40);
    let mut mobs: Vec<_> = (0..40).map(|z| mob(at(0, 0, z), at(30, 0, z))).collect();
    let mut walking = Vec::new();
    for _ in 0..30 {
        world.navigator.begin_tick(100);
        walking
            .push(mobs.iter_mut().map(|mob| world.step(mob)).filter(|it| *it == Progress::Walking).count());
    }
    assert!(walking.windows(2).all(|pair| pair[1] - pair[0] <= 3) && walking[29] == 40, "{walking:?}");
}

#[test]
fn a_flier_keeps_to_the_same_path() {
    let mut world = World::floor(12, 0);
    world.fill([5, 0, 0], [7, 0, 0], "stone");
    world.walks(WalkSettings::default().mode(WalkMode::Fly), at(0, 0, 0), at(12, 0, 0));
}
