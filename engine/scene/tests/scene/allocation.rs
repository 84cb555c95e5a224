//! Ticks in which nodes only move take no memory.

use worldd_scene::{Filter, Interest, Scene, Slot, Spawn};
use worldd_schema::{DVec3, Transform};

use crate::common::*;

#[test]
fn a_crowd_that_scatters_over_new_columns_allocates_nothing() {
    const NODES: u32 = 10_000;
    let mut scene = scene();
    let (tracker, mut changes) = (scene.track(Interest::default()), Vec::new());
    scene.watch(Filter::new().with::<Health>()).unwrap();
    (0..NODES).for_each(|_| _ = scene.spawn(Spawn::default().with(Health::default())).unwrap());
    let mut tick = |scene: &mut Scene, spread: f64| {
        for slot in (0..NODES).map(Slot) {
            let at = DVec3::new(f64::from(slot.0 % 100), 0.0, f64::from(slot.0 / 100)) * spread;
            scene.set_transform_at(slot, Transform::at(at + DVec3::Y * spread)).unwrap();
            scene.get_mut_at::<Health>(slot).unwrap().points += 1;
        }
        let mut near = 0;
        scene.within(DVec3::ZERO, DVec3::new(spread * 2.5, 1e4, spread * 2.5), |_| near += 1);
        while scene.next_transition().is_some() || scene.next_timer().is_some() {}
        scene.end_tick();
        scene.take_changes(tracker, &mut changes);
        assert_eq!((near, changes.len()), (9, NODES as usize));
    };
    tick(&mut scene, 0.01);
    let counted = allocation_counter::measure(|| {
        (1..40).for_each(|spread| tick(&mut scene, f64::from(spread) * 3.0));
    });
    assert_eq!(counted.count_total, 0);
}
