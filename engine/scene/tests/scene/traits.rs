//! The registry, and traits by type and by name.

use worldd_scene::{Filter, OnAncestor, OnParent, Spawn, Without};
use worldd_schema::{Command, Trait, Transform, Value};

use crate::common::*;

#[derive(Clone, Default, Trait)]
#[worldd(name = "health")]
struct Stranger;

#[derive(Clone, Default, Trait)]
struct Ambiguous {
    twice: Option<Option<u8>>,
}

#[derive(Command)]
struct Wave;

#[derive(Command)]
#[worldd(name = "wave")]
struct Tide;

#[test]
fn a_type_may_be_registered_twice_but_a_name_may_not() {
    let mut registry = registry();
    registry.add_trait::<Ship>().unwrap();
    assert_refused(
        registry.add_trait::<Stranger>(),
        "Stranger` can't be named \"health\", since `scene::common::Health`",
    );
    assert_refused(registry.add_trait::<Ambiguous>(), "Ambiguous` can't be registered");
    assert_eq!((registry.schemas().traits.len(), registry.trait_index::<Ship>()), (5, Some(1)));
    registry.add_command::<Wave>().unwrap();
    registry.add_command::<Wave>().unwrap();
    assert_refused(registry.add_command::<Tide>(), "Wave` is");
    assert_eq!((registry.command_index::<Wave>(), registry.command_index::<Tide>()), (Some(0), None));
}

#[test]
fn a_trait_that_is_not_registered_is_named() {
    let mut scene = scene();
    let node = root(&mut scene);
    let words = "Stranger` is not registered: add it with `ServerBuilder::with_trait`";
    assert_refused(scene.insert(node, Stranger), words);
    assert_refused(scene.spawn(Spawn::default().with(Frozen).with(Stranger)), words);
    assert_refused(scene.watch(Filter::new().without::<Stranger>()), words);
    assert_eq!((scene.len(), scene.iter_mut::<Stranger>().count()), (1, 0));
    assert_eq!((scene.select::<&Stranger>().count(), scene.select::<Without<Stranger>>().count()), (0, 1));
}

#[test]
fn what_clients_could_not_be_sent_is_refused() {
    let mut scene = scene();
    let node = root(&mut scene);
    assert_refused(scene.insert(node, Mood { heat: f64::NAN, ..Mood::default() }), "mood.heat");
    assert_refused(
        scene.spawn(Spawn::default().with(Mood { word: "x".repeat(9), ..Mood::default() })),
        "mood.word",
    );
    assert!(!scene.has::<Mood>(node));
    scene.insert(node, Mood { nearest: f64::INFINITY, ..Mood::default() }).unwrap();
}

#[test]
fn fields_are_read_and_written_by_name() {
    let mut scene = scene();
    let node = scene.spawn(Spawn::default().with(Health { points: 1 }).with(Health { points: 2 })).unwrap();
    assert_eq!(scene.field(node, "health", "points"), Some(Value::Uint(2)));
    assert_eq!((scene.field(node, "health", "size"), scene.field(node, "ship", "crew")), (None, None));
    scene.set_field(node, "health", "points", &Value::Uint(9)).unwrap();
    assert_refused(scene.set_field(node, "health", "points", &Value::Bool(true)), "health.points");
    assert_refused(scene.set_field(node, "health", "size", &Value::Uint(1)), "no field \"size\"");
    assert_refused(
        scene.set_field(node, "wealth", "points", &Value::Uint(1)),
        "no trait is named \"wealth\"",
    );
    assert_refused(scene.set_field(node, "ship", "crew", &Value::Uint(1)), "does not have");
    assert_eq!(scene.get(node), Some(&Health { points: 9 }));
}

#[test]
fn select_reads_the_node_its_parent_and_its_ancestors() {
    let mut scene = scene();
    let mut spawn = |spawn| scene.spawn(spawn).unwrap();
    let ship = spawn(Spawn::default().with(Ship { crew: 9 }).with(Health { points: 100 }));
    let boat = spawn(Spawn::default().parent(ship).with(Ship { crew: 2 }));
    let sailor = spawn(Spawn::at([0.0, 4.0, 0.0]).parent(boat).with(Health { points: 5 }));
    let parrot = spawn(Spawn::default().parent(sailor).with(Health { points: 1 }).with(Frozen));

    let crews =
        scene.select::<(&Health, OnAncestor<Ship>)>().map(|(id, (it, ship))| (id, it.points, ship.crew));
    assert_eq!(sorted(crews), [(sailor, 5, 2), (parrot, 1, 2)]);
    let aboard =
        scene.select::<(OnParent<Ship>, Transform)>().map(|(id, (ship, at))| (id, ship.crew, at.position.y));
    assert_eq!(aboard.collect::<Vec<_>>(), [(boat, 9, 0.0), (sailor, 2, 4.0)]);
    let warm = scene
        .select::<(&Health, Option<&Ship>, Without<Frozen>)>()
        .map(|(id, parts)| (id, parts.1.is_some()));
    assert_eq!(sorted(warm), [(ship, true), (sailor, false)]);
}
