//! Walking the scene graph to find where each model stands.

use std::array;

use super::check_nodes;
use super::parse::{Document, Model, NodeKind};
use crate::FileError;

/// The longest chain of nodes. Each group in the editor takes two.
const MAX_DEPTH: usize = 256;

/// A file's visible models, in the order in which they are drawn.
#[derive(Default)]
pub(super) struct Scene<'a> {
    pub instances: Vec<Instance<'a>>,
    pub hidden: u64,
    pub later_frames: u64,
}

pub(super) struct Instance<'a> {
    pub voxels: &'a [[u8; 4]],
    /// From a voxel's coordinates to its cell, in the file's axes.
    pub transform: Transform,
}

/// Axis `i` of the result is `signs[i] * point[axes[i]] + shift[i]`.
#[derive(Clone, Copy)]
pub(super) struct Transform {
    pub axes: [u8; 3],
    pub signs: [i8; 3],
    pub shift: [i64; 3],
}

pub(super) fn flatten<'a>(document: &Document<'a>) -> Result<Scene<'a>, FileError> {
    let mut walk = Walk { document, scene: Scene::default(), path: Vec::new(), visits: 0 };
    if let Some(root) = document.nodes.keys().min() {
        walk.visit(*root, Transform::IDENTITY)?;
    } else {
        // With no graph, a voxel's coordinates are its place.
        let shown = if document.is_pack { 1 } else { usize::MAX };
        let unmoved = |model: &Model<'a>| Instance { voxels: model.voxels, transform: Transform::IDENTITY };
        walk.scene.instances = document.models.iter().take(shown).map(unmoved).collect();
        walk.scene.later_frames = document.models.len().saturating_sub(shown) as u64;
    }
    Ok(walk.scene)
}

impl Transform {
    const IDENTITY: Self = Self { axes: [0, 1, 2], signs: [1; 3], shift: [0; 3] };

    /// Reads a key frame's `_r` and `_t`.
    pub fn parse(rotation: Option<&str>, translation: Option<&str>) -> Option<Self> {
        let mut transform = Self::IDENTITY;
        if let Some(rotation) = rotation {
            // Two bits each for the source axes of x and y, then a bit for each axis that is negated.
            let bits: u8 = rotation.parse().ok()?;
            let (x, y) = (bits & 3, bits >> 2 & 3);
            (x != y && x < 3 && y < 3).then_some(())?;
            transform.axes = [x, y, 3 - x - y];
            transform.signs = [4, 5, 6].map(|bit| if bits >> bit & 1 == 0 { 1 } else { -1 });
        }
        if let Some(translation) = translation {
            let mut parts = translation.split_whitespace();
            for shift in &mut transform.shift {
                *shift = parts.next()?.parse::<i32>().ok()?.into();
            }
        }
        Some(transform)
    }

    fn apply(self, point: [i64; 3]) -> [i64; 3] {
        array::from_fn(|i| i64::from(self.signs[i]) * point[usize::from(self.axes[i])] + self.shift[i])
    }

    /// `inner`, and then this.
    fn after(self, inner: Self) -> Self {
        Self {
            axes: self.axes.map(|axis| inner.axes[usize::from(axis)]),
            signs: array::from_fn(|i| self.signs[i] * inner.signs[usize::from(self.axes[i])]),
            shift: self.apply(inner.shift),
        }
    }

    /// The transform for the voxels of a model, which turns about the low corner of its middle cell.
    fn for_cells(self, size: [u32; 3]) -> Self {
        let corner = self.apply(size.map(|side| -i64::from(side / 2)));
        // Along a negated axis, a cell's low corner becomes its high one.
        Self { shift: array::from_fn(|i| corner[i] - i64::from(self.signs[i] < 0)), ..self }
    }
}

struct Walk<'d, 'a> {
    document: &'d Document<'a>,
    scene: Scene<'a>,
    /// The nodes above the one being visited.
    path: Vec<u32>,
    visits: usize,
}

impl Walk<'_, '_> {
    fn visit(&mut self, id: u32, outer: Transform) -> Result<(), FileError> {
        self.visits += 1;
        check_nodes(self.visits)?;
        if self.path.len() == MAX_DEPTH {
            return Err(self.too_deep(id));
        }
        let document = self.document;
        let lacks =
            |what, id| FileError::damaged(format!("its scene graph uses {what} {id}, which it lacks"));
        let node = document.nodes.get(&id).ok_or_else(|| lacks("node", id))?;
        let is_on_hidden_layer =
            matches!(&node.kind, NodeKind::Transform { layer, .. } if document.hidden_layers.contains(layer));
        if node.is_hidden || is_on_hidden_layer {
            self.scene.hidden += 1;
            return Ok(());
        }
        self.scene.later_frames += u64::from(node.later_frames);
        self.path.push(id);
        match node.kind {
            NodeKind::Transform { child, transform, .. } => self.visit(child, outer.after(transform))?,
            NodeKind::Group { children } => {
                children.iter().try_for_each(|child| self.visit(u32::from_le_bytes(*child), outer))?;
            }
            NodeKind::Shape { model: Some(id) } => {
                let model = document.models.get(id as usize).ok_or_else(|| lacks("model", id))?;
                self.scene
                    .instances
                    .push(Instance { voxels: model.voxels, transform: outer.for_cells(model.size) });
            }
            NodeKind::Shape { model: None } => {}
        }
        self.path.pop();
        Ok(())
    }

    /// A cycle always ends here, so it need not be looked for sooner.
    fn too_deep(&self, id: u32) -> FileError {
        if self.path.contains(&id) {
            return FileError::damaged(format!("node {id} of its scene graph contains itself"));
        }
        FileError::TooLarge {
            what: "the depth of the scene graph".into(),
            limit: format!("{MAX_DEPTH} nodes"),
            mend: "ungroup some of its objects",
        }
    }
}
