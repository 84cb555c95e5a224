//! When timers fire.

use std::sync::Arc;

use worldd_scene::Scene;

use crate::common::*;

/// Runs some ticks, and lists what fired as `name@tick`.
fn run(scene: &mut Scene, ticks: u64) -> Vec<String> {
    let mut fired = Vec::new();
    for _ in 0..ticks {
        scene.end_tick();
        while let Some(timer) = scene.next_timer() {
            fired.push(format!("{}@{}", timer.name, scene.tick()));
        }
    }
    fired
}

#[test]
fn timers_fire_in_order_of_time_and_then_of_setting() {
    let mut scene = scene();
    for (seconds, name) in
        [(0.1, "z"), (0.1, "a"), (0.095, "m"), (1.0 / 60.0, "one"), (0.0, "now"), (0.101, "late")]
    {
        scene.after(seconds, name, None).unwrap();
    }
    assert_eq!((scene.next_timer(), scene.time_left("z", None)), (None, Some(0.1)));
    assert_eq!(run(&mut scene, 60), ["now@1", "one@1", "m@6", "z@6", "a@6", "late@7"]);
    assert_eq!((scene.time_left("z", None), scene.time()), (None, 1.0));
}

#[test]
fn a_period_does_not_drift_and_fires_at_most_once_in_a_tick() {
    for (period, count) in [(1.0 / 7.0, 700), (0.025, 4000), (0.0, 6000), (0.001, 6000)] {
        let mut scene = scene();
        scene.every(period, "beat", None).unwrap();
        let fired = run(&mut scene, 6000);
        assert_eq!((fired.len(), fired.last().unwrap().as_str()), (count, "beat@6000"));
    }
}

#[test]
fn a_name_has_one_timer_for_each_node_which_goes_with_it() {
    let mut scene = scene();
    let [kept, cancelled, destroyed] = [(); 3].map(|()| Some(root(&mut scene)));
    [None, kept, cancelled, destroyed].into_iter().for_each(|node| scene.every(0.5, "a", node).unwrap());
    scene.after(1.0, "a", None).unwrap();
    assert!(scene.cancel("a", cancelled) && !scene.cancel("a", cancelled));
    assert_eq!(run(&mut scene, 29), [""; 0]);
    scene.end_tick();
    scene.destroy(destroyed.unwrap());
    assert_eq!((scene.next_timer().unwrap().node, scene.next_timer()), (kept, None));
    assert_eq!(run(&mut scene, 60), ["a@60", "a@60", "a@90"]);
}

#[test]
fn a_timer_stands_still_while_its_node_is_unloaded() {
    let mut scene = scene();
    let node = root(&mut scene);
    scene.after(0.5, "due", Some(node)).unwrap();
    scene.every(2.0, "grow", Some(node)).unwrap();
    scene.after(2.0, "also", Some(node)).unwrap();
    (0..30).for_each(|_| scene.end_tick());
    scene.retire(node);
    assert_eq!(scene.next_timer(), None);

    let mut slower = Scene::new(Arc::new(registry()), 0, 1, 20);
    run(&mut slower, 100);
    slower.load(&exported(&scene, node)).unwrap();
    assert_eq!(run(&mut slower, 70), ["due@101", "grow@130", "also@130", "grow@170"]);
}

#[test]
fn bad_timers_are_refused() {
    let mut scene = scene();
    for seconds in [-1.0, f64::NAN, f64::INFINITY, 1e9] {
        assert_refused(scene.every(seconds, "a", None), "a timer takes from 0");
    }
    assert_refused(scene.after(1.0, "a", Some(worldd_schema::NodeId(9))), "no node");
    let node = Some(root(&mut scene));
    (0..256).for_each(|name| scene.after(1.0, &name.to_string(), node).unwrap());
    assert_refused(scene.after(1.0, "more", node), "256 timers");
    scene.after(2.0, "0", node).unwrap();
}
