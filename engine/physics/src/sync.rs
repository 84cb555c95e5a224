//! Takes in what has changed in the scene.

use glam::DVec3;
use rapier3d_f64::dynamics::RigidBodyBuilder;
use rapier3d_f64::geometry::SharedShape;
use rapier3d_f64::pipeline::ActiveHooks;
use worldd_motion::{Shape, Shapes};
use worldd_scene::{Change, Changed, Scene, Slot};
use worldd_schema::NodeId;

use crate::collide::{Label, pose_of};
use crate::forms::{mass_of, shape_of};
use crate::physics::collider;
use crate::table::Entry;
use crate::{Body, BodyKind, Physics, PhysicsError, Velocity};

/// Who made the changes that are being taken in.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Author {
    Game,
    /// A step moved some nodes, and their children went along. The dynamic ones among those must go back.
    Step,
}

impl Physics {
    /// Takes in the scene's changes. A body or a joint that is not valid is logged and left out.
    pub fn sync(&mut self, scene: &mut Scene, shapes: &Shapes) {
        self.take_in(scene, shapes, Author::Game);
    }

    /// Returns whether anything had changed.
    pub(crate) fn take_in(&mut self, scene: &mut Scene, shapes: &Shapes, author: Author) -> bool {
        let mut changes = std::mem::take(&mut self.changes);
        scene.take_changes(self.tracker, &mut changes);
        for change in &changes {
            if change.what.intersects(Changed::GONE) {
                self.remove_body(change.id);
                self.links.mark(change.id);
                ["body", "velocity", "joint"]
                    .into_iter()
                    .for_each(|name| self.judge(change.id, name, Ok(())));
            } else {
                self.follow(change, scene, shapes, author);
            }
        }
        self.relink(scene);
        self.changes = changes;
        !self.changes.is_empty()
    }

    /// Keeps and logs what is wrong with a node's trait, or forgets it.
    pub(crate) fn judge(&mut self, id: NodeId, name: &'static str, verdict: Result<(), PhysicsError>) {
        match verdict {
            Ok(()) => drop(self.faults.remove(&(id, name))),
            Err(error) => {
                if self.faults.insert((id, name), error.clone()).is_none() {
                    tracing::warn!(node = %id, %error, "a node's {name} is not valid, and is left out");
                }
            }
        }
    }

    fn follow(
        &mut self,
        &Change { id, slot, what, traits }: &Change,
        scene: &mut Scene,
        shapes: &Shapes,
        author: Author,
    ) {
        let [has_body, _, has_joint] = self.traits.map(|one| traits.intersects(one));
        if has_joint {
            self.links.mark(id);
        }
        if has_body || what.intersects(Changed::BLOCKS) {
            let verdict = self.reshape(id, slot, scene, shapes);
            if verdict.is_err() {
                self.remove_body(id);
            }
            self.judge(id, "body", verdict);
        }
        if self.table.get(slot).is_some() {
            self.follow_place(slot, what.intersects(Changed::TELEPORTED), scene, author);
            self.follow_velocity(slot, scene);
        }
    }

    /// Makes, changes or removes a node's body.
    fn reshape(
        &mut self,
        id: NodeId,
        slot: Slot,
        scene: &Scene,
        shapes: &Shapes,
    ) -> Result<(), PhysicsError> {
        let (body, known) = (scene.get_at::<Body>(slot), self.table.get(slot));
        let shape = body.map(|body| shape_of(body, id, known, scene, shapes)).transpose()?.flatten();
        let (Some(body), Some(shape)) = (body, shape) else {
            self.remove_body(id);
            return Ok(());
        };
        match known {
            Some(known) if known.body == *body && std::sync::Arc::ptr_eq(&known.shape.0, &shape.0) => {}
            Some(known) if known.body == *body => self.edit_structure(slot, shape),
            _ => {
                body.check_with((body.shape != Shape::Blocks).then(|| shape.compute_local_aabb().extents()))?;
                let moving = known.filter(|known| known.is_dynamic() && body.kind == BodyKind::Dynamic);
                let motion = moving.map(|known| (known.velocity, self.velocity_of(known), known.load));
                self.remove_body(id);
                self.add_body(id, slot, body, shape, scene);
                if let Some((written, velocity, load)) = motion {
                    (self.table[slot].velocity, self.table[slot].load) = (written, load);
                    self.set_velocity(slot, velocity);
                }
            }
        }
        Ok(())
    }

    fn add_body(&mut self, id: NodeId, slot: Slot, body: &Body, shape: SharedShape, scene: &Scene) {
        let transform = scene.transform_at(slot).unwrap_or_default();
        let pose = pose_of(&transform);
        let rigid = match body.kind {
            BodyKind::Static => RigidBodyBuilder::fixed(),
            BodyKind::Kinematic => RigidBodyBuilder::kinematic_velocity_based(),
            BodyKind::Dynamic => RigidBodyBuilder::dynamic()
                .linear_damping(body.linear_damping)
                .angular_damping(body.angular_damping)
                .gravity_scale(body.gravity_scale),
        };
        let label = Label { id, carrier: None, is_character: false };
        let collider = collider(
            shape.clone(),
            body.groups & Body::BODIES,
            if body.sensor { 0 } else { body.collides_with },
        )
        .friction(body.friction)
        .restitution(body.restitution)
        .mass_properties(mass_of(body, &shape))
        .active_hooks(if body.shape == Shape::Blocks {
            ActiveHooks::MODIFY_SOLVER_CONTACTS
        } else {
            ActiveHooks::empty()
        })
        .user_data(label.pack());
        let (handle, collider) =
            self.world.insert(rigid.pose(pose).user_data(u128::from(slot.0) + 1), collider);
        let bounds = shape.compute_aabb(&pose);
        let entry = Entry {
            label,
            body: body.clone(),
            thickness: shape.ccd_thickness(),
            shape,
            handle,
            collider,
            transform,
            velocity: Velocity::default(),
            shown: bounds,
            pose,
            bounds,
            awake_in: 0,
            waits: None,
            load: (DVec3::ZERO, DVec3::ZERO),
        };
        self.table.insert(slot, entry);
        if body.sensor {
            self.sensors.insert(slot);
        }
        self.links.body_changed(id);
        self.wake(slot);
    }

    fn remove_body(&mut self, id: NodeId) {
        let Some((slot, entry)) = self.table.remove(id) else { return };
        self.world.remove_body(entry.handle);
        for set in [&mut self.stirred, &mut self.driven, &mut self.sensors, &mut self.waiting] {
            set.remove(&slot);
        }
        self.following.remove(&slot);
        self.links.body_changed(id);
        self.is_stirred = true;
    }

    /// The centre of mass moves, and yet each block that stays keeps its velocity.
    fn edit_structure(&mut self, slot: Slot, shape: SharedShape) {
        self.release(slot);
        let entry = &mut self.table[slot];
        let collider = &mut self.world.colliders[entry.collider];
        collider.set_mass_properties(mass_of(&entry.body, &shape));
        collider.set_shape(shape.clone());
        entry.shape = shape;
        let body = &mut self.world.bodies[entry.handle];
        let (before, linear) = (body.center_of_mass(), body.linvel());
        body.recompute_mass_properties_from_colliders(&self.world.colliders);
        body.set_linvel(linear + body.angvel().cross(body.center_of_mass() - before), false);
        self.table.show(slot);
        self.wake(slot);
    }

    fn follow_place(&mut self, slot: Slot, is_teleported: bool, scene: &mut Scene, author: Author) {
        let entry = &mut self.table[slot];
        // What hangs from a dynamic body, and is not free to move, would push that body along for ever.
        let ancestors = std::iter::successors(scene.parent_at(slot), |slot| scene.parent_at(*slot));
        let is_dynamic =
            |slot: &Slot| scene.get_at::<Body>(*slot).is_some_and(|body| body.kind == BodyKind::Dynamic);
        let carrier =
            ancestors.filter(|_| !entry.is_dynamic()).find(is_dynamic).and_then(|slot| scene.id_at(slot));
        if std::mem::replace(&mut entry.label.carrier, carrier) != carrier {
            let collider = &mut self.world.colliders[entry.collider];
            collider.user_data = entry.label.pack();
            collider.set_active_hooks(collider.active_hooks() | ActiveHooks::FILTER_CONTACT_PAIRS);
        }

        let Some(transform) = scene.transform_at(slot) else { return };
        if transform == entry.transform && !is_teleported {
            return;
        }
        if author == Author::Step && entry.is_dynamic() {
            _ = scene.set_transform_at(slot, entry.transform);
            return;
        }
        entry.transform = transform;
        if entry.body.kind == BodyKind::Kinematic && !is_teleported {
            self.following.insert(slot, true);
        } else {
            self.jump(slot);
        }
        self.table.show(slot);
        self.wake(slot);
    }

    /// Puts a body at its transform, without passing what lies between.
    pub(crate) fn jump(&mut self, slot: Slot) {
        self.release(slot);
        let entry = &mut self.table[slot];
        entry.pose = pose_of(&entry.transform);
        self.world.bodies[entry.handle].set_position(entry.pose, false);
    }

    fn follow_velocity(&mut self, slot: Slot, scene: &mut Scene) {
        let (entry, written) = (&self.table[slot], scene.get_at::<Velocity>(slot).copied());
        let (id, kind, known) = (entry.id(), entry.body.kind, entry.velocity);
        let wanted = written.unwrap_or_default();
        if !wanted.is_finite() {
            self.judge(id, "velocity", Err(PhysicsError::Invalid("a velocity must be finite".into())));
            self.write_velocity(slot, known, scene);
        } else if written.is_none() && kind == BodyKind::Dynamic {
            self.write_velocity(slot, self.velocity_of(entry), scene);
        } else if wanted != known {
            self.table[slot].velocity = wanted;
            match kind {
                BodyKind::Dynamic => self.set_velocity(slot, wanted.limited()),
                BodyKind::Kinematic if wanted == Velocity::default() => drop(self.driven.remove(&slot)),
                BodyKind::Kinematic => drop(self.driven.insert(slot)),
                BodyKind::Static => {}
            }
        }
    }

    pub(crate) fn write_velocity(&mut self, slot: Slot, velocity: Velocity, scene: &mut Scene) {
        let entry = &mut self.table[slot];
        entry.velocity = velocity;
        if scene.get_at::<Velocity>(slot) != Some(&velocity) {
            scene.ignore(self.tracker, true);
            match scene.get_mut_at::<Velocity>(slot) {
                Some(written) => *written = velocity,
                None => drop(scene.insert(entry.id(), velocity)),
            }
            scene.ignore(self.tracker, false);
        }
    }
}
