//! Searching and following reuse their memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use worldd_motion::WalkSettings;
use worldd_navigation::Progress;

use crate::world::{Mob, World, at, cells};

struct Counting;

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

// SAFETY: it hands every call on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_warm_follower_allocates_nothing() {
    let mut world = World::floor(20, 12);
    world.fill([6, 0, 0], [6, 0, 12], "oak_stairs[facing=east]");
    world.fill([12, 0, 0], [12, 2, 9], "stone");
    let mut mob = Mob::new(WalkSettings::default(), at(1, 0, 1), at(1, 0, 1));
    mob.trace.reserve(10_000);
    let mut patrol = || {
        let before = ALLOCATIONS.get();
        for goal in [at(19, 0, 1), at(1, 0, 1)] {
            mob.follower.retarget(goal.into());
            world.navigator.begin_tick(10_000);
            world.navigator.blocks_changed(cells([0; 3], [9; 3]));
            assert_eq!(world.run(&mut mob), Progress::Arrived);
        }
        ALLOCATIONS.get() - before
    };
    assert!(patrol() > 0);
    assert_eq!(patrol(), 0);
}
