//! Searching and following reuse their memory.

use worldd_motion::WalkSettings;
use worldd_navigation::Progress;

use crate::world::{Mob, World, at, cells};

#[test]
fn a_warm_follower_allocates_nothing() {
    let mut world = World::floor(20, 12);
    world.fill([6, 0, 0], [6, 0, 12], "oak_stairs[facing=east]");
    world.fill([12, 0, 0], [12, 2, 9], "stone");
    let mut mob = Mob::new(WalkSettings::default(), at(1, 0, 1), at(1, 0, 1));
    mob.trace.reserve(10_000);
    let mut patrol = || {
        let counted = allocation_counter::measure(|| {
            for goal in [at(19, 0, 1), at(1, 0, 1)] {
                mob.follower.retarget(goal.into());
                world.navigator.begin_tick(10_000);
                world.navigator.blocks_changed(cells([0; 3], [9; 3]));
                assert_eq!(world.run(&mut mob), Progress::Arrived);
            }
        });
        counted.count_total
    };
    assert!(patrol() > 0);
    assert_eq!(patrol(), 0);
}
