//! Keeps rapier's joints in step with the scene's.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DQuat, DVec3};
use rapier3d_f64::dynamics::{GenericJoint, ImpulseJointHandle, JointAxesMask, JointAxis, MotorModel};
use rapier3d_f64::math::Pose;
use worldd_scene::Scene;
use worldd_schema::{NodeId, Transform};

use crate::error::unit;
use crate::{Joint, JointKind, Physics, PhysicsError};

/// Makes a motor reach its speed within a step, if it has the force.
const MOTOR_GAIN: f64 = 1e6;

#[derive(Default)]
pub(crate) struct Links {
    /// By the node that has the trait.
    links: BTreeMap<NodeId, Link>,
    /// Each body that a joint names, with that joint.
    by_body: BTreeSet<(NodeId, NodeId)>,
    /// The joints to look at again, and whether a body of each has changed.
    marked: BTreeMap<NodeId, bool>,
    /// The joints that hold and whose motors run.
    running: BTreeSet<NodeId>,
}

struct Link {
    joint: Joint,
    /// None while a body is missing. A rapier joint has one motor for each axis, so the motor has a joint to itself.
    handles: Vec<ImpulseJointHandle>,
}

impl Links {
    pub fn mark(&mut self, joint: NodeId) {
        self.marked.entry(joint).or_default();
    }

    pub fn body_changed(&mut self, body: NodeId) {
        let joints = self.by_body.range((body, NodeId(0))..=(body, NodeId(u64::MAX)));
        self.marked.extend(joints.map(|(_, joint)| (*joint, true)));
    }
}

impl Physics {
    /// Makes the marked joints anew.
    pub(crate) fn relink(&mut self, scene: &mut Scene) {
        while let Some((id, has_new_body)) = self.links.marked.pop_first() {
            let wanted = scene.get::<Joint>(id);
            if !has_new_body
                && wanted.is_some()
                && wanted == self.links.links.get(&id).map(|link| &link.joint)
            {
                continue;
            }
            self.unlink(id);
            let verdict = wanted.cloned().map_or(Ok(()), |joint| self.link(id, joint, scene));
            self.judge(id, "joint", verdict);
        }
    }

    /// A slow motor's body would be taken for one at rest. A stalled one may sleep.
    pub(crate) fn keep_motors_awake(&mut self) {
        for link in self.links.running.iter().filter_map(|id| self.links.links.get(id)) {
            let ends = [link.joint.a, link.joint.b].map(|id| self.table.find(id?).map(|entry| entry.handle));
            let [a, b] = ends.map(|handle| *self.world.bodies[handle.unwrap_or(self.world_body)].vels());
            let speed =
                if link.joint.kind == JointKind::Hinge { b.angvel - a.angvel } else { b.linvel - a.linvel };
            if link.joint.motor.is_some_and(|motor| speed.length() > motor.speed.abs() / 4.0) {
                ends.into_iter().flatten().for_each(|handle| self.world.wake_up(handle, true));
            }
        }
    }

    fn unlink(&mut self, id: NodeId) {
        let Some(link) = self.links.links.remove(&id) else { return };
        self.links.running.remove(&id);
        for body in [link.joint.a, link.joint.b].into_iter().flatten() {
            self.links.by_body.remove(&(body, id));
            if let Some(slot) = self.table.slot(body).filter(|_| !link.handles.is_empty()) {
                self.wake(slot);
            }
        }
        for handle in link.handles {
            self.world.remove_impulse_joint(handle);
        }
    }

    fn link(&mut self, id: NodeId, mut joint: Joint, scene: &mut Scene) -> Result<(), PhysicsError> {
        joint.check()?;
        let end = |body: Option<NodeId>| match body {
            Some(body) => self.table.find(body).map(|entry| (entry.handle, entry.transform)),
            None => Some((self.world_body, Transform::default())),
        };
        let mut handles = Vec::new();
        if let (Some((a, at_a)), Some((b, at_b))) = (end(joint.a), end(joint.b)) {
            let is_new = joint.frame_b.is_none();
            let frame_b =
                *joint.frame_b.get_or_insert(at_a.then(Transform::at(joint.anchor)).relative_to(at_b));
            joint.check()?;
            if let Some(written) = is_new.then(|| scene.get_mut::<Joint>(id)).flatten() {
                written.frame_b = joint.frame_b;
            }
            let parts = parts_of(&joint, frame_b, unit("a joint's axis", joint.axis)?);
            handles.extend(parts.map(|part| self.world.insert_impulse_joint(a, b, part)));
            if joint.motor.is_some_and(|motor| motor.speed != 0.0) {
                self.links.running.insert(id);
            }
        }
        for body in [joint.a, joint.b].into_iter().flatten() {
            self.links.by_body.insert((body, id));
            if let Some(slot) = self.table.slot(body).filter(|_| !handles.is_empty()) {
                self.wake(slot);
            }
        }
        self.links.links.insert(id, Link { joint, handles });
        Ok(())
    }
}

fn parts_of(joint: &Joint, frame_b: Transform, axis: DVec3) -> impl Iterator<Item = GenericJoint> + use<> {
    let (locked, free) = match joint.kind {
        JointKind::Hinge => (JointAxesMask::LOCKED_REVOLUTE_AXES, JointAxis::AngX),
        JointKind::Slider => (JointAxesMask::LOCKED_PRISMATIC_AXES, JointAxis::LinX),
        JointKind::Fixed => (JointAxesMask::LOCKED_FIXED_AXES, JointAxis::LinX),
    };
    let turn = DQuat::from_rotation_arc(DVec3::X, axis);
    let mut bare = GenericJoint::new(JointAxesMask::empty());
    bare.set_local_frame1(Pose::from_parts(joint.anchor, turn))
        .set_local_frame2(Pose::from_parts(frame_b.position, frame_b.rotation.normalize() * turn))
        .set_contacts_enabled(joint.collides);

    let mut main = bare;
    main.lock_axes(locked);
    if let Some(limits) = joint.limits {
        main.set_limits(free, limits);
    }
    if let Some(spring) = joint.spring {
        main.set_motor_model(free, MotorModel::ForceBased);
        main.set_motor(free, spring.rest, 0.0, spring.stiffness, spring.damping);
    }
    let motor = joint.motor.map(|motor| {
        *bare.set_motor_velocity(free, motor.speed, MOTOR_GAIN).set_motor_max_force(free, motor.max_force)
    });
    // The limits are solved last, and so win.
    motor.into_iter().chain([main])
}
