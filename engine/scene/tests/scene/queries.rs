//! The order of enters and exits. `seeded` checks that they pair up.

use worldd_scene::{Filter, Spawn};

use crate::common::*;

#[test]
fn a_destroyed_member_waits_for_its_exit_and_can_be_read_in_it() {
    let mut scene = scene();
    let top = root(&mut scene);
    let node = scene.spawn(Spawn::default().parent(top).with(Health { points: 4 })).unwrap();
    let query = scene.watch(Filter::new().with::<Health>()).unwrap();
    assert_eq!(drain(&mut scene), [(query, node, true)]);
    scene.destroy(top);
    scene.end_tick();
    assert_eq!(drain(&mut scene), [(query, node, false)]);
    assert_eq!((scene.get(node), scene.parent(node)), (Some(&Health { points: 4 }), Some(top)));
    scene.end_tick();
    assert!(scene.is_empty());
}

#[test]
fn what_is_undone_before_its_turn_is_not_reported() {
    let mut scene = scene();
    scene.watch(Filter::new().with::<Frozen>()).unwrap();
    let node = scene.spawn(Spawn::default().with(Frozen)).unwrap();
    assert_eq!(drain(&mut scene).len(), 1);
    scene.remove::<Frozen>(node);
    scene.insert(node, Frozen).unwrap();
    let brief = scene.spawn(Spawn::default().with(Frozen)).unwrap();
    scene.destroy(brief);
    assert_eq!(drain(&mut scene), []);
}

#[test]
fn a_node_exits_one_state_before_it_enters_the_next() {
    let mut scene = scene();
    let cold = scene.watch(Filter::new().with::<Frozen>()).unwrap();
    let warm = scene.watch(Filter::new().without::<Frozen>()).unwrap();
    let [a, b] = [root(&mut scene), root(&mut scene)];
    drain(&mut scene);
    scene.insert(b, Frozen).unwrap();
    scene.insert(a, Frozen).unwrap();
    assert_eq!(drain(&mut scene), [(warm, b, false), (cold, b, true), (warm, a, false), (cold, a, true)]);
}

#[test]
fn a_node_whose_hooks_undo_each_other_starves_no_other() {
    let mut scene = scene();
    let query = scene.watch(Filter::new().with::<Frozen>()).unwrap();
    let [restless, calm] = [(); 2].map(|()| scene.spawn(Spawn::default().with(Frozen)).unwrap());
    assert_eq!(scene.next_transition(), Some((query, restless, true)));
    scene.remove::<Frozen>(restless);
    assert_eq!(scene.next_transition(), Some((query, calm, true)));
}

#[test]
fn equal_filters_share_a_query_and_others_have_a_limit() {
    let mut scene = scene();
    let query = scene.watch(Filter::new().with::<Ship>().with::<Health>()).unwrap();
    let last =
        (1..256).map(|tag| scene.watch(Filter::new().tagged(tag.to_string())).unwrap()).last().unwrap();
    assert_refused(scene.watch(Filter::new()), "256 queries");
    assert_eq!(scene.watch(Filter::new().with::<Health>().with::<Ship>()), Ok(query));
    let node = scene.spawn(Spawn::default().tag("255")).unwrap();
    assert_eq!(drain(&mut scene), [(last, node, true)]);
}
