//! Turns the touches between two colliders into few manifolds, since each one costs the solver.

use glam::DVec3;
use rapier3d_f64::geometry::{Contact, ContactData, ContactManifold};
use rapier3d_f64::math::Pose;
use rapier3d_f64::parry::shape::PackedFeatureId;

use super::Touch;

/// The cosine of an angle within which normals share a manifold.
const SAME_NORMAL: f64 = 0.999;
/// The same, for handing on last step's impulses.
const LIKE_NORMAL: f64 = 0.98;
/// A direction along no edge of a block, so that ties are broken the same way at each step.
const SKEW: DVec3 = DVec3::new(0.83, 0.47, 0.29);

#[derive(Default)]
pub(super) struct Reducer {
    group: Vec<Touch>,
    /// The points that bore a load in the last step: their normals, their places on the shape, and their impulses.
    loaded: Vec<(DVec3, DVec3, ContactData)>,
}

impl Reducer {
    /// Replaces the manifolds, and uses up the touches. `pose` is the shape's in the grid, and the grid is the pair's
    /// first collider unless it is `flipped`.
    pub fn write(
        &mut self,
        touches: &mut Vec<Touch>,
        pose: &Pose,
        flipped: bool,
        manifolds: &mut Vec<ContactManifold>,
    ) {
        let on_grid =
            |manifold: &ContactManifold| if flipped { manifold.local_n2 } else { manifold.local_n1 };
        let on_shape = |point: &Contact| if flipped { point.local_p1 } else { point.local_p2 };
        self.loaded.clear();
        // Rapier's solver keeps a manifold's place until it has seen it empty, so only then may it go.
        while manifolds.len() > 1
            && manifolds
                .last()
                .is_some_and(|last| last.points.is_empty() && last.data.solver_contacts.is_empty())
        {
            manifolds.pop();
        }
        for manifold in manifolds.iter_mut() {
            let normal = on_grid(manifold);
            let loaded = manifold.points.drain(..).filter(|point| point.data.impulse != 0.0);
            self.loaded.extend(loaded.map(|point| (normal, on_shape(&point), point.data)));
        }

        let mut used = 0;
        while let Some(&Touch { normal, materials, .. }) = touches.first() {
            self.take_group(touches);
            if used == manifolds.len() {
                manifolds.push(ContactManifold::new());
            }
            let manifold = &mut manifolds[used];
            used += 1;
            let mut sides = [(normal, materials[0].0), (pose.rotation.inverse() * -normal, materials[1].0)];
            sides.swap(0, usize::from(flipped));
            [(manifold.local_n1, manifold.subshape1), (manifold.local_n2, manifold.subshape2)] = sides;
            manifold.points.extend(self.group.iter().map(|touch| {
                let (theirs, none) =
                    (pose.inverse_transform_point(touch.point_on_shape()), PackedFeatureId::UNKNOWN);
                Contact::flipped(touch.point, theirs, none, none, touch.gap, flipped)
            }));
        }

        for (normal, place, data) in &self.loaded {
            let distance = |point: &Contact| on_shape(point).distance_squared(*place);
            let alike = manifolds.iter_mut().filter(|manifold| on_grid(manifold).dot(*normal) > LIKE_NORMAL);
            let free =
                alike.flat_map(|manifold| &mut manifold.points).filter(|point| point.data.impulse == 0.0);
            if let Some(heir) = free.min_by(|a, b| distance(a).total_cmp(&distance(b))) {
                heir.data = *data;
            }
        }
    }

    /// Takes out the touches that are like the first, and keeps the four that span the most.
    fn take_group(&mut self, touches: &mut Vec<Touch>) {
        let (first, group) = (touches[0], &mut self.group);
        group.clear();
        group.push(first);
        let mut is_first = true;
        touches.retain(|touch| {
            let belongs = touch.materials == first.materials && touch.normal.dot(first.normal) > SAME_NORMAL;
            if belongs && !is_first {
                group.push(*touch);
            }
            !(std::mem::take(&mut is_first) || belongs)
        });

        if group.len() > 4 {
            let pick = |group: &mut [Touch], place: usize, score: &dyn Fn(&Touch) -> f64| {
                let best =
                    (place..group.len()).max_by(|&a, &b| score(&group[a]).total_cmp(&score(&group[b])));
                group.swap(place, best.unwrap_or(place));
                group[place].point
            };
            // Far points are worth less than those that bear weight.
            let a = pick(group, 0, &|touch| (touch.point - first.point).dot(SKEW) * 1e-3 - touch.gap);
            let b = pick(group, 1, &|touch| touch.point.distance(a) - touch.gap);
            let across = (b - a).cross(first.normal).normalize_or_zero();
            pick(group, 2, &|touch| (touch.point - a).dot(across) - touch.gap);
            pick(group, 3, &|touch| (a - touch.point).dot(across) - touch.gap);
            group.truncate(4);
        }
        for index in (1..group.len()).rev() {
            if group[..index].iter().any(|other| other.point.distance_squared(group[index].point) < 1e-8) {
                group.remove(index);
            }
        }
    }
}
