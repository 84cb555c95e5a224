//! Costs, areas and links.

use glam::DVec3;
use worldd_motion::{WalkSettings, WalkState};
use worldd_navigation::{
    Area, Link, MAX_AREAS, MAX_LINKS, Navigator, Outcome, PathRequest, Progress, Travel,
};
use worldd_voxel::StateId;

use crate::world::{Mob, World, at, cells, sized, uses};

#[test]
fn smoothing_keeps_off_what_the_search_avoided() {
    let (a, b) = ([8, -1, 0], [12, -1, 8]);
    for obstacle in ["hole", "mud", "lava", "blocked", "costly"] {
        let mut world = World::floor(20, 14);
        let space = cells([8, 0, 0], [12, 1, 8]);
        match obstacle {
            "hole" => world.fill(a, b, "air"),
            "blocked" => drop(world.navigator.add_area(Area::blocked(space)).unwrap()),
            "costly" => drop(world.navigator.add_area(Area::costly(space, 9.0)).unwrap()),
            block => {
                world.fill(a, b, block);
                let state = world.state(block);
                world
                    .navigator
                    .set_block_cost(state, if block == "mud" { 9.0 } else { f32::INFINITY })
                    .unwrap();
            }
        }
        for width in [0.6, 1.4] {
            let mob = world.walks(sized(width, 1.8), at(1, 0, 2), at(19, 0, 3));
            // A wide body may hang over an edge.
            assert!(matches!(obstacle, "hole" | "lava") && width > 1.0 || !mob.was_over(space), "{obstacle}");
            assert!(mob.follower.path().waypoints().len() <= 6, "{obstacle}: {:?}", mob.follower.path());
        }
    }
}

#[test]
fn a_cost_is_paid_when_that_is_cheaper_and_a_road_is_preferred() {
    let mut world = World::floor(20, 14);
    let mud = cells([10, 0, 0], [10, 0, 12]);
    let area = world.navigator.add_area(Area::costly(mud, 3.0)).unwrap();
    assert_eq!(world.find(WalkSettings::default(), at(1, 0, 2), at(19, 0, 2)).cost(), 20.0);
    assert!(world.navigator.remove_area(area).is_some() && world.navigator.remove_area(area).is_none());
    world.fill([0, -1, 5], [20, -1, 5], "gravel");
    let gravel = world.state("gravel");
    world.navigator.set_block_cost(gravel, 0.25).unwrap();
    assert!(
        world
            .walks(WalkSettings::default(), at(1, 0, 2), at(19, 0, 2))
            .was_over(cells([10, 0, 5], [10, 0, 5]))
    );
}

#[test]
fn a_blocked_area_can_be_left_but_not_entered_or_leapt_through() {
    let (mut world, body) = (World::floor(12, 0), WalkSettings::default());
    world.navigator.add_area(Area::blocked(cells([5, 0, 0], [7, 3, 0]))).unwrap();
    world.walks(body, at(6, 0, 0), at(12, 0, 0));
    world.refuses(body, at(0, 0, 0), at(12, 0, 0));
    world.navigator.add_area(Area::blocked(cells([2, 0, 0], [2, 3, 0]))).unwrap();
    world.set([2, -1, 0], "air");
    world.refuses(body, at(0, 0, 0), at(4, 0, 0));
}

#[test]
fn links_are_jumped_and_walked() {
    let (mut world, body) = (World::floor(3, 3), WalkSettings::default());
    world.fill([6, -1, 5], [9, -1, 8], "stone");
    world.refuses(body, at(0, 0, 0), at(9, 0, 8));
    let link = world.navigator.add_link(Link::jump(at(3, 0, 3), at(6, 0, 5))).unwrap();
    assert!(uses(world.walks(body, at(0, 0, 0), at(9, 0, 8)).follower.path(), Travel::Link(link)));
    world.refuses(body, at(9, 0, 8), at(0, 0, 0));
    world.navigator.remove_link(link).unwrap();
    world.navigator.add_link(Link::jump(at(3, 0, 3), at(6, 0, 5)).both_ways()).unwrap();
    world.walks_both_ways(body, at(0, 0, 0), at(9, 0, 8));

    // A fall that no search would take.
    world.fill([10, -9, 8], [14, -9, 8], "stone");
    world.navigator.add_link(Link::walk(at(9, 0, 8), at(11, -8, 8))).unwrap();
    world.walks(body, at(0, 0, 0), at(14, -8, 8));
}

#[test]
fn the_game_carries_a_mob_over_a_link_that_lies_the_wrong_way() {
    let mut world = World::floor(47, 47);
    let link = world.navigator.add_link(Link::carry(at(0, 0, 5), at(45, 0, 45)).cost(1.0)).unwrap();
    let mut mob = Mob::new(WalkSettings::default(), at(5, 0, 5), PathRequest::to(at(47, 0, 47)).budget(64));
    let waiting = Progress::AtLink { link, to: at(45, 0, 45) };
    assert_eq!(world.run(&mut mob), waiting);
    assert!((0..300).all(|_| world.step(&mut mob) == waiting));
    assert!(mob.state.position().distance(at(0, 0, 5)) < 0.3);
    mob.state = WalkState::new(at(45, 0, 45).into());
    assert_eq!(world.run(&mut mob), Progress::Arrived);

    let mut mob = Mob::new(WalkSettings::default(), at(5, 0, 5), at(47, 0, 47));
    assert_eq!(world.run(&mut mob), waiting);
    world.navigator.remove_link(link);
    (0..10).for_each(|_| _ = world.step(&mut mob));
    assert_eq!(world.run(&mut mob), Progress::Arrived);
}

#[test]
fn bad_settings_are_refused_by_name() {
    let (mut navigator, cell) = (Navigator::default(), cells([0; 3], [0; 3]));
    for cost in [f32::NAN, 0.0, -1.0, 1e9] {
        assert!(
            navigator.set_block_cost(StateId(1), cost).unwrap_err().to_string().contains("a block's cost")
        );
        assert!(navigator.add_area(Area::costly(cell, cost)).is_err());
    }
    assert!(navigator.set_block_cost(StateId(u32::MAX), 2.0).is_err());
    let error = navigator.add_link(Link::walk(DVec3::ZERO, DVec3::NAN)).unwrap_err();
    assert_eq!(error.to_string(), "a link's end is [NaN, NaN, NaN], which is not in the world");
    let link = Link::walk(DVec3::ZERO, DVec3::X);
    assert!(navigator.add_link(link.cost(f32::NAN)).is_err());
    assert_eq!((0..5000).filter(|_| navigator.add_area(Area::blocked(cell)).is_ok()).count(), MAX_AREAS);
    assert_eq!((0..5000).filter(|_| navigator.add_link(link).is_ok()).count(), MAX_LINKS);
}

#[test]
fn bad_requests_and_odd_bodies_end_quietly() {
    let (mut world, body, good) =
        (World::floor(20, 20), WalkSettings::default(), PathRequest::to(at(15, 0, 15)));
    let far = PathRequest::to(DVec3::splat(1e300));
    for bad in [
        PathRequest::to(DVec3::NAN),
        far,
        good.within(-1.0),
        good.budget(0),
        good.budget(u32::MAX),
        good.max_drop(f64::NAN),
    ] {
        assert!(bad.check().is_err());
        assert_eq!(world.find(body, at(1, 0, 1), bad).outcome(), Outcome::Invalid);
        assert_eq!(world.run(&mut Mob::new(body, at(1, 0, 1), bad)), Progress::Unreachable);
    }
    assert_eq!(world.find(body, DVec3::INFINITY, good).outcome(), Outcome::Invalid);
    let fields: [fn(&mut WalkSettings) -> &mut f64; 9] = [
        |it| &mut it.width,
        |it| &mut it.height,
        |it| &mut it.gravity,
        |it| &mut it.jump_speed,
        |it| &mut it.walk_speed,
        |it| &mut it.step_height,
        |it| &mut it.air_drag,
        |it| &mut it.air_acceleration,
        |it| &mut it.ground_drag,
    ];
    for (field, value) in fields.iter().flat_map(|field| [f64::NAN, 0.0, 1e300].map(|value| (field, value))) {
        let mut mob = Mob::new(body.with(|body| *field(body) = value), at(8, 0, 8), good);
        assert!(world.find(mob.body, at(8, 0, 8), good).is_complete(), "{:?}", mob.body);
        (0..100).for_each(|_| _ = world.step(&mut mob));
        assert!(mob.state.position().is_finite());
    }
}
