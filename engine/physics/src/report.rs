//! Finds the contacts that the game hears of: rapier's between solid bodies, and overlaps with sensors.

use glam::DVec3;
use rapier3d_f64::geometry::{Collider, ContactManifold};
use rapier3d_f64::math::Pose;
use rapier3d_f64::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d_f64::parry::query::PointQuery;
use worldd_motion::{Sparse, Terrain, block_boxes};
use worldd_schema::NodeId;
use worldd_voxel::BlockPos;

use crate::blocks::Voxels;
use crate::characters::within;
use crate::collide::{Label, Piece, pieces, pose_of};
use crate::contact::Ledger;
use crate::query::GRAZE;
use crate::table::Entry;
use crate::{Body, Characters, Contact, Phase, Physics, Touched};

/// Two things that bear no load begin to touch at the first gap, and part at the second.
const GAPS: (f64, f64) = (0.005, 0.02);

impl Physics {
    /// Notes the contacts of the bodies that were awake in this step.
    pub(crate) fn note_contacts(&mut self, terrain: Terrain<'_>) {
        if self.table.reporting == 0 {
            return;
        }
        let mut ledger = std::mem::take(&mut self.touching);
        for entry in self.awake.iter().map(|slot| &self.table[*slot]) {
            for pair in self.world.narrow_phase.contact_pairs_with(entry.collider) {
                let handles = [pair.collider1, pair.collider2];
                let colliders = handles.map(|handle| &self.world.colliders[handle]);
                let entries = colliders.map(|collider| Some(&self.table[self.slot_of(collider.parent()?)?]));
                // The sweep may have moved a body, and its collider has not followed yet.
                let poses =
                    [0, 1].map(|side| entries[side].map_or(*colliders[side].position(), |entry| entry.pose));
                for (side, reporter) in entries.into_iter().enumerate() {
                    // One that is awake has its own turn.
                    let is_due =
                        |other: &Entry| handles[side] == entry.collider || other.awake_in != self.steps;
                    if reporter.is_some_and(|reporter| reporter.body.reports_contacts && is_due(reporter)) {
                        for manifold in pair.manifolds() {
                            note_manifold(manifold, colliders, poses, side, terrain, &mut ledger);
                        }
                    }
                }
            }
        }
        self.touching = ledger;
    }

    /// Reports the contacts of solid bodies, and the bodies in sensors.
    pub(crate) fn report_bodies(&mut self, first_step: u64, out: &mut Vec<Contact>) {
        for sensor in self.sensors.iter().map(|slot| &self.table[*slot]) {
            for (_, other) in self.table.near(sensor.shown) {
                let is_news = sensor.awake_in.max(other.awake_in) >= first_step;
                if !is_news
                    || other.body.sensor
                    || !sensor.body.meets(&other.body)
                    || sensor.label.is_with(other.label)
                {
                    continue;
                }
                let mut point = None;
                pieces(&*other.shape, &pose_of(&other.transform), &sensor.shown, &mut |piece| {
                    point = point.or_else(|| overlap(sensor, &piece));
                });
                if let Some(point) = point {
                    self.sensed_bodies.note(sensed(sensor.id(), Touched::Body(other.id()), point), true);
                }
            }
        }

        let sleeps = |id| self.table.find(id).is_some_and(|entry| entry.awake_in < first_step);
        let both_sleep = |contact: &Contact| match contact.other {
            Touched::Character(_) => sleeps(contact.node),
            other => sleeps(contact.node) && other.node().is_none_or(sleeps),
        };
        self.touching.report(both_sleep, out);
        self.sensed_bodies.report(both_sleep, out);
    }

    /// Reports the characters in sensors. They move whether or not a body is awake.
    pub(crate) fn report_characters(&mut self, characters: &dyn Characters, out: &mut Vec<Contact>) {
        let sensors =
            self.sensors.iter().take_while(|_| !characters.is_empty()).map(|slot| &self.table[*slot]);
        for sensor in sensors.filter(|sensor| sensor.body.collides_with & Body::CHARACTERS != 0) {
            within(characters, &sensor.shown, |character| {
                let point =
                    Piece::of_box(&character.bounds(), &Pose::IDENTITY, |piece| overlap(sensor, &piece));
                if let Some(point) = point.filter(|_| character.id != sensor.id()) {
                    self.sensed_characters
                        .note(sensed(sensor.id(), Touched::Character(character.id), point), true);
                }
            });
        }
        self.sensed_characters.report(|_| false, out);
    }
}

pub(crate) fn sensed(node: NodeId, other: Touched, point: DVec3) -> Contact {
    Contact {
        phase: Phase::Began,
        node,
        cell: None,
        other,
        point,
        normal: DVec3::ZERO,
        impulse: 0.0,
        sensor: true,
    }
}

/// The sensor's point that is nearest to the middle of a piece, if they overlap.
fn overlap(sensor: &Entry, piece: &Piece<'_>) -> Option<DVec3> {
    let mut point = None;
    pieces(&*sensor.shape, &pose_of(&sensor.transform), &piece.bounds(), &mut |own| {
        if point.is_none() && own.overlaps(GRAZE, piece) {
            point = Some(own.shape.project_point(&own.pose, piece.centre(), true).point);
        }
    });
    point
}

/// Notes a manifold's points as the body on one `side` of the pair sees them.
fn note_manifold(
    manifold: &ContactManifold,
    colliders: [&Collider; 2],
    poses: [Pose; 2],
    side: usize,
    terrain: Terrain<'_>,
    ledger: &mut Ledger,
) {
    let parts =
        [manifold.subshape_pos1(), manifold.subshape_pos2()].map(|part| *part.unwrap_or(&Pose::IDENTITY));
    let locals = |index: usize| {
        [parts[0] * manifold.points[index].local_p1, parts[1] * manifold.points[index].local_p2]
    };
    let normals = [parts[0].rotation * manifold.local_n1, parts[1].rotation * manifold.local_n2];
    let (count, labels) = (manifold.points.len(), colliders.map(Label::of));

    for solved in &manifold.data.solver_contacts {
        let index = (solved.contact_id[0] & !rapier3d_f64::geometry::NEW_CONTACT_BIT) as usize;
        let (local, impulse) = (locals(index), manifold.points[index].data.impulse);
        let world = [poses[0] * local[0], poses[1] * local[1]];
        let gap = if impulse > 0.0 { 0.0 } else { (world[1] - world[0]).dot(manifold.data.normal) };
        if gap > GAPS.1 {
            continue;
        }
        let cells = [0, 1].map(|side| {
            let grid = Voxels::of(colliders[side].shape())?;
            // A point on the line between two cells belongs to the one that the rest of the contact is on.
            let middle = (0..count).map(|index| locals(index)[side]).sum::<DVec3>() / count as f64;
            let inside = local[side] + (middle - local[side]).clamp_length_max(0.05) - normals[side] * 0.002;
            Some(match grid {
                Voxels::World(_) => cell_at(terrain, inside),
                Voxels::Structure(build) => {
                    cell_at(Terrain::new(&Sparse(&build.chunks), terrain.shapes), inside)
                }
            })
        });
        let Label { id, is_character, .. } = labels[1 - side];
        let other = match cells[1 - side] {
            Some(cell) => Touched::Block { structure: (id.0 != 0).then_some(id), cell },
            None if is_character => Touched::Character(id),
            None => Touched::Body(id),
        };
        // A ball's point has rolled on since it touched.
        let point = world[usize::from(colliders[0].shape().as_ball().is_some())];
        let normal = if side == 0 { -manifold.data.normal } else { manifold.data.normal };
        let contact = Contact {
            cell: cells[side],
            normal,
            impulse,
            sensor: false,
            ..sensed(labels[side].id, other, point)
        };
        ledger.note(contact, gap < GAPS.0);
    }
}

/// The cell whose block is at a point or nearest to it. A fence, for one, reaches beyond its own.
fn cell_at(terrain: Terrain<'_>, point: DVec3) -> BlockPos {
    let (area, mut nearest) =
        (Aabb::new(point, point).loosened(GAPS.1), (f64::MAX, BlockPos::containing(point)));
    // Without the chunk, the cell that holds the point will do.
    _ = block_boxes(terrain, area.mins, area.maxs, &mut |cell, min, max| {
        let distance = Aabb::new(min, max).distance_to_local_point(point, true);
        if distance < nearest.0 {
            nearest = (distance, cell);
        }
    });
    nearest.1
}
