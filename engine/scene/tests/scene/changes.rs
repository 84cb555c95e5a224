//! What trackers are spared, and the bits that `mirror` does not follow.

use worldd_scene::{Changed, Interest, Scene, Spawn, Structure, Tracker, TraitSet, Visibility};
use worldd_schema::{DVec3, NodeId, Transform};

use crate::common::*;

fn take(scene: &mut Scene, tracker: Tracker) -> Vec<(NodeId, Changed)> {
    let mut changes = Vec::new();
    scene.take_changes(tracker, &mut changes);
    changes.iter().map(|change| (change.id, change.what)).collect()
}

#[test]
fn a_tracker_hears_only_what_it_asked_for() {
    let mut scene = scene();
    let set = |index: Option<u8>| TraitSet::of(index.unwrap());
    let (health, ship) =
        (set(scene.registry().trait_index::<Health>()), set(scene.registry().trait_index::<Ship>()));
    let what = Changed::MOVED | Changed::TRAITS;
    let tracker = scene.track(Interest { what, traits: health, only_with: Some(ship), only_saved: false });
    let vessel = scene.spawn(Spawn::default().with(Ship::default()).with(Health::default())).unwrap();
    let other = scene.spawn(Spawn::default().with(Health::default())).unwrap();
    scene.set_transform(other, DVec3::ONE).unwrap();
    scene.get_mut::<Health>(other).unwrap().points = 1;
    scene.set_name(vessel, "Swift").unwrap();
    scene.insert(vessel, Frozen).unwrap();
    scene.get_mut::<Ship>(vessel).unwrap().crew = 1;
    scene.set_transform(vessel, DVec3::ZERO).unwrap();
    scene.ignore(tracker, true);
    scene.set_transform(vessel, DVec3::ONE).unwrap();
    scene.ignore(tracker, false);
    assert_eq!(take(&mut scene, tracker), []);

    scene.get_mut::<Health>(vessel).unwrap().points = 1;
    assert_eq!(take(&mut scene, tracker), [(vessel, Changed::TRAITS)]);
    scene.remove::<Ship>(vessel);
    assert_eq!(take(&mut scene, tracker), [(vessel, Changed::TRAITS)]);
    scene.set_transform(vessel, DVec3::X).unwrap();
    assert_eq!(take(&mut scene, tracker), []);
}

#[test]
fn each_change_has_its_bit_and_reaches_the_descendants_that_it_affects() {
    let mut scene = scene();
    let top = root(&mut scene);
    let below = child(&mut scene, top);
    let (tracker, slot) = (scene.track(Interest::default()), scene.slot(below).unwrap());
    assert_eq!(take(&mut scene, tracker), [(top, Changed::SPAWNED), (below, Changed::SPAWNED)]);

    scene.teleport(top, DVec3::Y).unwrap();
    let jumped = Changed::MOVED | Changed::TELEPORTED;
    assert_eq!(take(&mut scene, tracker), [(top, jumped | Changed::MOVED_LOCALLY), (below, jumped)]);
    assert_eq!(scene.teleports(slot), 1);
    scene.set_visibility(top, Visibility::Team(1)).unwrap();
    assert_eq!(take(&mut scene, tracker), [(top, Changed::ACCESS), (below, Changed::ACCESS)]);
    scene.set_riding(slot, Some((top, Transform::default())));
    scene.set_blocks(top, Some(Structure::new())).unwrap();
    scene.after(1.0, "sink", Some(top)).unwrap();
    assert_eq!(
        take(&mut scene, tracker),
        [(below, Changed::MOVED), (top, Changed::BLOCKS | Changed::TIMERS)]
    );
    scene.teleport(below, DVec3::Y).unwrap();
    assert_eq!(scene.riding(slot), None);
}

#[test]
fn a_tree_that_is_unloaded_and_loaded_again_is_listed_for_each() {
    let mut scene = scene();
    let (top, doomed) = (root(&mut scene), root(&mut scene));
    let below = child(&mut scene, top);
    let tracker = scene.track(Interest { what: Changed::SPAWNED | Changed::GONE, ..Interest::default() });
    take(&mut scene, tracker);
    scene.destroy(doomed);
    scene.retire(top);
    scene.destroy(below);
    let data = exported(&scene, top);
    scene.remove_retired();
    scene.load(&data).unwrap();
    scene.end_tick();
    let expected = [
        (below, Changed::DESTROYED),
        (top, Changed::UNLOADED),
        (top, Changed::SPAWNED | Changed::LOADED),
        (doomed, Changed::DESTROYED),
    ];
    assert_eq!(take(&mut scene, tracker), expected);
}
