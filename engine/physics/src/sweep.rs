//! Keeps fast bodies from passing through things.
//!
//! After a step, a body that went far for its thickness is swept along its way and put back where it first struck. It
//! keeps its velocity, and the next step's contact does the rest.

use glam::DVec3;
use rapier3d_f64::math::Pose;
use rapier3d_f64::parry::bounding_volume::Aabb;
use rapier3d_f64::parry::shape::{Cuboid, Shape};
use worldd_motion::Terrain;
use worldd_scene::Slot;

use crate::characters::within;
use crate::collide::{pieces, swept};
use crate::proxies::{CHARACTER_MASS, bounds_of, label_of};
use crate::report::sensed;
use crate::step::MARGIN;
use crate::table::Entry;
use crate::{Body, Characters, Physics, Touched};

/// How much a swept shape is shrunk, which is more than resting bodies sink.
const INSET: f64 = 0.03;
/// A body that would sink in no deeper than this is left to its contacts.
const SHALLOW: f64 = 0.1;
/// What is heavier shoves characters aside, and must not be held up by them.
const HEAVY: f64 = 10.0 * CHARACTER_MASS;

/// A shape as a step began.
#[derive(Clone, Copy)]
struct Placed<'a>(&'a dyn Shape, &'a Pose);

impl Physics {
    pub(crate) fn sweep_fast_bodies(&mut self, terrain: Terrain<'_>, characters: &dyn Characters) {
        let is_fast = |slot: &Slot| self.is_fast(&self.table[*slot], self.motion_of(&self.table[*slot]));
        let mut fast: Vec<_> = self.awake.iter().copied().filter(is_fast).collect();
        for &slot in &fast {
            let entry = &self.table[slot];
            self.table.file(slot, swept(&entry.shape.compute_aabb(&entry.pose), self.motion_of(entry)));
        }
        // Nothing stops a kinematic body, so what is in its way is swept instead.
        for index in 0..fast.len() {
            if let Some(entry) =
                self.table.get(fast[index]).filter(|entry| !entry.is_dynamic() && !entry.body.sensor)
            {
                let near = self
                    .table
                    .near(entry.bounds)
                    .filter(|(_, other)| other.is_dynamic() && other.awake_in == self.steps);
                fast.extend(near.map(|(slot, _)| slot));
            }
        }
        fast.sort_unstable();
        fast.dedup();
        for slot in fast {
            let entry = &self.table[slot];
            if entry.is_dynamic() && !entry.body.sensor && entry.waits.is_none() {
                self.sweep(slot, terrain, characters);
            }
            self.note_sensors_crossed(slot);
        }
    }

    fn sweep(&mut self, slot: Slot, terrain: Terrain<'_>, characters: &dyn Characters) {
        let entry = &self.table[slot];
        let (mover, wanted) = (Placed(&*entry.shape, &entry.pose), self.motion_of(entry));
        let bounds = entry.shape.compute_aabb(&entry.pose);

        // Of two that move, the faster gives way: it goes along with the other for the rest of the step.
        let mut first = (1.0, DVec3::ZERO);
        let mut meet = |target: Placed<'_>, theirs: DVec3| {
            let time =
                self.is_fast(entry, wanted - theirs).then(|| time_of_impact(mover, wanted - theirs, target));
            first = time.flatten().filter(|time| *time < first.0).map_or(first, |time| (time, theirs));
        };
        for other in self.obstacles(entry, swept(&bounds, wanted)) {
            let theirs = self.motion_of(other);
            let gives_way =
                !other.is_dynamic() || (theirs.length(), other.id()) < (wanted.length(), entry.id());
            if theirs != DVec3::ZERO && gives_way {
                meet(Placed(&*other.shape, &other.pose), theirs);
            }
        }
        if entry.body.stops(Body::CHARACTERS) && self.world.bodies[entry.handle].mass() < HEAVY {
            within(characters, &swept(&bounds, wanted), |character| {
                let (place, theirs) =
                    (bounds_of(&character), character.velocity * self.world.integration_parameters.dt);
                if !label_of(&character).is_with(entry.label) && theirs.length() < wanted.length() {
                    meet(
                        Placed(&Cuboid::new(place.half_extents()), &Pose::from_translation(place.center())),
                        theirs,
                    );
                }
            });
        }
        let motion = if first.0 < 1.0 { first.1.lerp(wanted, first.0) } else { wanted };

        let still = self
            .obstacles(entry, swept(&bounds, motion))
            .filter(|other| self.motion_of(other) == DVec3::ZERO);
        let times =
            still.filter_map(|other| time_of_impact(mover, motion, Placed(&*other.shape, &other.pose)));
        let (mut time, mut missing) = (times.fold(1.0, f64::min), None);
        if entry.body.stops(Body::TERRAIN) {
            missing = self.cover(mover.0, mover.1, motion, MARGIN, terrain).err();
            let ground = Placed(self.world.colliders[self.ground_collider].shape(), &Pose::IDENTITY);
            time = if missing.is_some() {
                0.0
            } else {
                time.min(time_of_impact(mover, motion, ground).unwrap_or(1.0))
            };
        }

        if motion * time != wanted {
            let body = &mut self.world.bodies[entry.handle];
            body.set_translation(body.translation() + (motion * time - wanted), false);
        }
        if let Some(missing) = missing {
            self.hold(slot, missing.0);
        }
    }

    /// Notes the sensors that a body passed through, or the bodies that a sensor passed over.
    fn note_sensors_crossed(&mut self, slot: Slot) {
        if self.sensors.is_empty() {
            return;
        }
        let entry = &self.table[slot];
        for (_, other) in self.table.near(entry.bounds) {
            if other.body.sensor == entry.body.sensor
                || !entry.body.meets(&other.body)
                || entry.label.is_with(other.label)
            {
                continue;
            }
            let (motion, mut point) = (self.motion_of(entry) - self.motion_of(other), None);
            pieces(&*entry.shape, &entry.pose, &swept(&other.bounds, -motion), &mut |piece| {
                pieces(&*other.shape, &other.pose, &swept(&piece.bounds(), motion), &mut |target| {
                    point = point.or_else(|| {
                        piece.cast(0.0, motion, &target).filter(|hit| hit.time > 0.0).map(|hit| hit.point)
                    });
                });
            });
            if let Some(point) = point {
                let (sensor, body) = if entry.body.sensor { (entry, other) } else { (other, entry) };
                self.sensed_bodies.note(sensed(sensor.id(), Touched::Body(body.id()), point), true);
            }
        }
    }

    /// The bodies in an area that can stop this one.
    fn obstacles<'a>(&'a self, entry: &'a Entry, area: Aabb) -> impl Iterator<Item = &'a Entry> {
        self.table.near(area).map(|(_, other)| other).filter(|other| {
            let mut joints = self.world.impulse_joints.joints_between(entry.handle, other.handle);
            !other.body.sensor
                && entry.body.meets(&other.body)
                && !entry.label.is_with(other.label)
                && joints.all(|(_, joint)| joint.data.contacts_enabled)
        })
    }

    /// How far a body's centre of mass went in this step.
    fn motion_of(&self, entry: &Entry) -> DVec3 {
        let body = &self.world.bodies[entry.handle];
        let motion =
            *body.position() * body.local_center_of_mass() - entry.pose * body.local_center_of_mass();
        if motion.is_finite() { motion } else { DVec3::ZERO }
    }

    fn is_fast(&self, entry: &Entry, motion: DVec3) -> bool {
        motion.length() > (entry.thickness / 2.0).clamp(0.02, 0.25)
    }
}

/// The share of a motion after which a shape just touches another, if it would go on deep into it.
fn time_of_impact(mover: Placed<'_>, motion: DVec3, target: Placed<'_>) -> Option<f64> {
    let area = swept(&target.0.compute_aabb(target.1), -motion);
    // A shape that has sunk in already would catch on every seam. Only its very middle is swept then.
    for inset in [INSET, f64::MAX] {
        let (mut first, mut has_sunk) = (None::<f64>, false);
        pieces(mover.0, mover.1, &area, &mut |piece| {
            let thinnest = piece.solid.half_extents().min_element();
            let inset = if inset == INSET { INSET.min(thinnest / 2.0) } else { inset };
            pieces(target.0, target.1, &swept(&piece.bounds(), motion), &mut |other| {
                let Some(hit) = piece.cast(inset, motion, &other) else { return };
                let approach = -motion.dot(hit.normal);
                has_sunk |= hit.time == 0.0;
                if (1.0 - hit.time) * approach > SHALLOW.min(thinnest / 2.0) {
                    let time = (hit.time - 0.8 * inset.min(INSET) / approach).max(0.0);
                    first = Some(first.map_or(time, |first| first.min(time)));
                }
            });
        });
        if !has_sunk {
            return first;
        }
    }
    None
}
