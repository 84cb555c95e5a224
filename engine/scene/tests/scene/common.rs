//! The traits and the helpers that the tests share.

use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

use worldd_scene::{NodeData, Query, Registry, Scene, SceneError, Spawn};
use worldd_schema::{NodeId, Trait, Transform};
use worldd_voxel::PlayerId;

pub const ANN: PlayerId = PlayerId([1; 16]);
pub const BOB: PlayerId = PlayerId([2; 16]);

#[derive(Clone, Debug, Default, PartialEq, Trait)]
pub struct Health {
    pub points: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Trait)]
pub struct Ship {
    pub crew: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Trait)]
pub struct Frozen;

#[derive(Clone, Debug, Default, PartialEq, Trait)]
pub struct Links {
    pub to: Vec<NodeId>,
}

#[derive(Clone, Debug, Default, PartialEq, Trait)]
#[worldd(unsaved)]
pub struct Mood {
    #[worldd(max = 8)]
    pub word: String,
    pub heat: f64,
    #[worldd(server_only)]
    pub nearest: f64,
}

pub fn registry() -> Registry {
    let mut registry = Registry::default();
    registry.add_trait::<Health>().unwrap();
    registry.add_trait::<Ship>().unwrap();
    registry.add_trait::<Frozen>().unwrap();
    registry.add_trait::<Links>().unwrap();
    registry.add_trait::<Mood>().unwrap();
    registry
}

pub fn scene() -> Scene {
    Scene::new(Arc::new(registry()), 7, 1, 60)
}

pub fn root(scene: &mut Scene) -> NodeId {
    scene.spawn(Spawn::default()).unwrap()
}

pub fn child(scene: &mut Scene, parent: NodeId) -> NodeId {
    scene.spawn(Spawn::at([1.0, 0.0, 0.0]).parent(parent)).unwrap()
}

pub fn drain(scene: &mut Scene) -> Vec<(Query, NodeId, bool)> {
    std::iter::from_fn(|| scene.next_transition()).collect()
}

pub fn exported(scene: &Scene, root: NodeId) -> Vec<NodeData> {
    let mut nodes = Vec::new();
    scene.export(root, &mut nodes);
    nodes
}

pub fn hash(scene: &Scene) -> u64 {
    let mut hasher = DefaultHasher::new();
    scene.hash(&mut hasher);
    hasher.finish()
}

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort();
    items
}

#[track_caller]
pub fn assert_near(a: Transform, b: Transform) {
    let is_near = a.position.abs_diff_eq(b.position, 1e-5) && a.rotation.abs_diff_eq(b.rotation, 1e-9);
    assert!(is_near && a.pitch == b.pitch, "{a:?} is not {b:?}");
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: Result<T, SceneError>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message:?} does not say {words:?}");
}
