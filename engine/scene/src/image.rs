//! All of a scene as plain data, from which another is made.

use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use worldd_schema::NodeId;

use crate::lifetime::Fate;
use crate::timers::ExactTimer;
use crate::{NamedFilter, NodeData, Random, Registry, Scene, SceneError, decode_nodes, encode_nodes};

/// A scene between two ticks. Scenes that are made from one image are alike in every order of iteration.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SceneImage {
    tick: u64,
    tick_rate: u16,
    next_id: u64,
    random: [u64; 2],
    nodes: Bytes,
    /// The players' nodes.
    pub pinned: Vec<NodeId>,
    timers: Vec<ExactTimer>,
    queries: Vec<NamedFilter>,
}

impl Scene {
    /// All that stays of the scene, with its unsaved traits too. Every transition must have been taken.
    #[doc(hidden)]
    pub fn image(&self) -> SceneImage {
        let stays = |slot: &crate::Slot| self.heads[slot.index()].fate == Fate::Stays;
        let roots = self.used_slots().filter(|slot| self.parent_at(*slot).is_none()).filter(stays);
        let slots = roots.flat_map(|root| self.tree(root, |head| head.fate == Fate::Stays));
        let nodes = slots.map(|slot| NodeData { timers: Vec::new(), ..self.node_data(slot, |_| true) });
        let nodes: Vec<_> = nodes.collect();
        SceneImage {
            tick: self.tick,
            tick_rate: self.tick_rate,
            next_id: self.next_id,
            random: self.random.place(),
            nodes: encode_nodes(&nodes, true).into(),
            pinned: self.ids().filter(|id| self.is_pinned(*id)).collect(),
            timers: self.exact_timers(),
            queries: self.watched_filters(),
        }
    }

    /// A scene from an image. Its queries have their members, and nobody hears them enter. A query for a trait
    /// that the registry lacks is left out.
    #[doc(hidden)]
    pub fn from_image(
        image: &SceneImage,
        registry: Arc<Registry>,
        tick_rate: u16,
    ) -> Result<Self, SceneError> {
        let mut scene = Self::new(registry, 0, image.next_id, tick_rate);
        // Far beyond any real count, and far from where sums of ticks overflow.
        (scene.tick, scene.random) = (image.tick.min(1 << 48), Random::resume(image.random));
        scene.load(&decode_nodes(&image.nodes)?)?;
        image.pinned.iter().for_each(|id| scene.pin(*id, true));
        scene.resume_timers(&image.timers, image.tick_rate);
        image.queries.iter().for_each(|filter| _ = scene.watch_named(filter));
        while scene.next_transition().is_some() {}
        Ok(scene)
    }
}
