//! What rapier is given for a body's shape and mass.

use glam::DVec3;
use rapier3d_f64::geometry::SharedShape;
use rapier3d_f64::parry::mass_properties::MassProperties;
use worldd_motion::{Shape, Shapes};
use worldd_scene::Scene;
use worldd_schema::NodeId;

use crate::blocks::{Build, Voxels};
use crate::body::MASSES;
use crate::table::Entry;
use crate::{Body, BodyKind, PhysicsError};

/// A body's shape, which is the known one if nothing changed. A structure with no solid block has none.
pub(crate) fn shape_of(
    body: &Body,
    id: NodeId,
    known: Option<&Entry>,
    scene: &Scene,
    shapes: &Shapes,
) -> Result<Option<SharedShape>, PhysicsError> {
    let known = known.filter(|known| known.body.shape == body.shape).map(|known| &known.shape);
    if body.shape != Shape::Blocks {
        return known.map_or_else(
            || body.shape.build().map_err(PhysicsError::Invalid),
            |shape| Ok(Some(shape.clone())),
        );
    }
    let Some(chunks) = scene.blocks(id).map(|blocks| blocks.chunks()) else { return Ok(None) };
    let before = known.and_then(|shape| Voxels::build_of(&**shape));
    if before.is_some_and(|before| before.is_of(chunks)) {
        return Ok(known.cloned());
    }
    let build = Build::new(chunks, before, shapes)?;
    let is_solid = build.tiles().len() > 0;
    Ok(is_solid.then(|| SharedShape::new(Voxels::Structure(build))))
}

/// A body that is not dynamic has none, and so turns about its node.
pub(crate) fn mass_of(body: &Body, shape: &SharedShape) -> MassProperties {
    if body.kind != BodyKind::Dynamic {
        return MassProperties::default();
    }
    let (mut mass, bounds) = (shape.mass_properties(body.density), shape.compute_local_aabb());
    let inertia = mass.principal_inertia();
    let is_sound = mass.mass() > 0.0 && inertia.min_element() > 0.0 && inertia.is_finite();
    if !(is_sound
        && mass.principal_inertia_local_frame.is_finite()
        && bounds.contains_local_point(mass.local_com))
    {
        // An open mesh encloses nothing.
        mass = MassProperties::from_cuboid(body.density, bounds.half_extents().max(DVec3::splat(0.01)));
        mass.local_com = bounds.center();
    }
    mass.set_mass(body.mass.unwrap_or(mass.mass().clamp(*MASSES.start(), *MASSES.end())), true);
    mass
}
