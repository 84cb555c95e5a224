//! What a paste must turn within the traits of physics, or a door hinged to the world would fly back to its original.

use worldd_edit::PastedNodes;
use worldd_physics::{Joint, JointKind, Velocity};
use worldd_scene::NodeData;
use worldd_schema::{DVec3, Trait};

pub fn place_bodies(nodes: &mut [NodeData], paste: &PastedNodes) {
    let world = paste.motion();
    let flip = if paste.is_mirrored() { DVec3::new(-1.0, 1.0, 1.0) } else { DVec3::ONE };
    // A mirror also reverses the sense in which things turn.
    let flip_spin = flip * flip.x;
    rewrite(nodes, |velocity: &mut Velocity| {
        velocity.linear = world.rotation * (flip * velocity.linear);
        velocity.angular = world.rotation * (flip_spin * velocity.angular);
    });
    rewrite(nodes, |joint: &mut Joint| {
        joint.anchor *= flip;
        joint.axis *= if joint.kind == JointKind::Slider { flip } else { flip_spin };
        joint.frame_b = joint.frame_b.map(|frame| paste.mirrored(frame));
        // A node's frame goes along with it, and the world's does not.
        if joint.a.is_none() {
            (joint.anchor, joint.axis) = (world.point(joint.anchor), world.rotation * joint.axis);
            joint.frame_b.iter_mut().for_each(|frame| frame.rotation *= world.rotation.inverse());
        }
        if joint.b.is_none() {
            joint.frame_b = joint.frame_b.map(|frame| world.then(frame));
        }
    });
}

/// Changes one trait of saved nodes. A field that does not fit it stays as it is.
fn rewrite<T: Trait>(nodes: &mut [NodeData], change: impl Fn(&mut T)) {
    let schema = T::schema();
    let traits = nodes.iter_mut().flat_map(|node| &mut node.traits);
    for (_, fields) in traits.filter(|(name, _)| *name == schema.name) {
        let (mut typed, mut read) = (T::default(), Vec::new());
        for (name, value) in fields {
            let index = schema.field_index(name).filter(|index| typed.set(*index, value).is_ok());
            read.extend(index.map(|index| (index, value)));
        }
        change(&mut typed);
        read.into_iter().for_each(|(index, value)| *value = typed.get(index));
    }
}
