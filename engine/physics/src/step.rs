//! A tick: what comes before rapier's steps, between them and after.

use glam::{DQuat, DVec3};
use rapier3d_f64::parry::bounding_volume::BoundingVolume;
use worldd_motion::{Bounds, Terrain};
use worldd_scene::{Scene, Slot};

use crate::characters::within;
use crate::collide::{Hooks, pose_of, swept};
use crate::proxies::label_of;
use crate::sync::Author;
use crate::{Body, Characters, Contact, Physics, Velocity};

/// A longer tick is cut into steps, so that bodies act the same at any tick rate.
const STEPS_PER_SECOND: f64 = 60.0;
const LONGEST_TICK: f64 = 0.25;
/// How far ahead contacts are sought for a body that moves faster than rapier's own margin allows.
const LOOK_AHEAD: f64 = 0.3;
/// Rapier's own number of passes over the contacts in a step, and fewer for when so many bodies are awake that the
/// passes take most of the tick.
const SOLVER_PASSES: usize = 4;
const HURRIED_SOLVER_PASSES: usize = 2;
const HURRIED_FROM_BODIES: usize = 256;
/// A little more than the margin of contacts.
pub(crate) const MARGIN: f64 = 0.03;

impl Physics {
    /// Runs one tick, writes where the bodies are now, and appends their contacts.
    pub fn step(
        &mut self,
        scene: &mut Scene,
        terrain: Terrain<'_>,
        characters: &dyn Characters,
        seconds: f64,
        contacts: &mut Vec<Contact>,
    ) {
        self.table.moved.drain(..self.moved_before);
        self.fallen.clear();
        self.sync(scene, terrain.shapes);
        if seconds >= 1e-6 {
            self.tick(scene, terrain, characters, seconds.min(LONGEST_TICK), contacts);
        }
        self.moved_before = self.table.moved.len();
    }

    fn tick(
        &mut self,
        scene: &mut Scene,
        terrain: Terrain<'_>,
        characters: &dyn Characters,
        seconds: f64,
        contacts: &mut Vec<Contact>,
    ) {
        self.drive(scene, seconds);
        self.sync(scene, terrain.shapes);
        self.release_served(terrain);
        self.is_stirred |= self.proxies.follow(characters, seconds, &mut self.world);

        let first_step = self.steps + 1;
        if self.is_stirred || self.world.islands.num_active_bodies() > 0 {
            let count = (seconds * STEPS_PER_SECOND - 1e-6).ceil() as u32;
            let dt = seconds / f64::from(count);
            self.world.integration_parameters.dt = dt;
            self.keep_motors_awake();
            for left in (1..=count).rev() {
                self.steer(dt * f64::from(left));
                self.step_once(first_step, terrain, characters);
            }
            self.write_back(scene, terrain);
            self.report_bodies(first_step, contacts);
        } else if self.terrain_tiles() > 0 {
            self.ground.write().clear();
        }
        self.report_characters(characters, contacts);
    }

    /// Moves the nodes of the kinematic bodies that have a velocity. Their bodies then follow, as do their children's.
    fn drive(&mut self, scene: &mut Scene, seconds: f64) {
        for &slot in &self.driven {
            let (Some(mut at), velocity) = (scene.transform_at(slot), self.table[slot].velocity.limited())
            else {
                continue;
            };
            at.position += velocity.linear * seconds;
            if velocity.angular != DVec3::ZERO {
                at.rotation = (DQuat::from_scaled_axis(velocity.angular * seconds) * at.rotation).normalize();
            }
            // At the end of the world it stays where it is.
            _ = scene.set_transform_at(slot, at);
        }
    }

    /// Gives each kinematic body the velocity that gets it to its node in time.
    fn steer(&mut self, seconds: f64) {
        let is_last = seconds < 1.5 * self.world.integration_parameters.dt;
        let mut following = std::mem::take(&mut self.following);
        following.retain(|&slot, has_goal| {
            let (from, to) = (self.table[slot].pose, pose_of(&self.table[slot].transform));
            let turn = to.rotation * from.rotation.inverse();
            let turn = if turn.w < 0.0 { -turn } else { turn };
            let velocity = Velocity::new((to.translation - from.translation) / seconds)
                .spinning(turn.to_scaled_axis() / seconds);
            let glides = *has_goal && velocity.linear.length() < 1.01 * Velocity::MAX_SPEED;
            if !glides {
                self.jump(slot);
            }
            self.set_velocity(slot, if glides { velocity } else { Velocity::default() });
            *has_goal = !is_last;
            glides
        });
        self.following = following;
    }

    fn step_once(&mut self, first_step: u64, terrain: Terrain<'_>, characters: &dyn Characters) {
        self.steps += 1;
        self.ground.write().begin_step(terrain.shapes);
        self.awake.clear();
        self.list_awake(first_step);
        self.wake_ahead();
        self.list_awake(first_step);
        for index in 0..self.awake.len() {
            self.prepare(self.awake[index], terrain, characters);
        }
        self.world.integration_parameters.num_solver_iterations =
            if self.awake.len() < HURRIED_FROM_BODIES { SOLVER_PASSES } else { HURRIED_SOLVER_PASSES };
        self.world.step_with_events(&Hooks, &());
        self.is_stirred = false;
        self.list_awake(first_step);

        self.sweep_fast_bodies(terrain, characters);
        for index in 0..self.awake.len() {
            self.settle(self.awake[index], terrain.bounds);
        }
        self.note_contacts(terrain);
    }

    /// Adds those that have woken to the lists of this step and this tick.
    fn list_awake(&mut self, first_step: u64) {
        let active =
            self.world.islands.active_bodies().map(|handle| self.world.bodies[handle].user_data as u32);
        for slot in
            active.filter_map(|data| data.checked_sub(1).map(Slot)).chain(std::mem::take(&mut self.stirred))
        {
            let last = std::mem::replace(&mut self.table[slot].awake_in, self.steps);
            self.awake.extend((last != self.steps).then_some(slot));
            self.awake_in_tick.extend((last < first_step).then_some(slot));
        }
    }

    /// Wakes the sleepers that are about to be struck. One that rapier wakes has no footing for the rest of that step.
    fn wake_ahead(&mut self) {
        if self.awake.iter().filter(|slot| self.table[**slot].is_dynamic()).count() == self.table.dynamic {
            return;
        }
        for entry in self.awake.iter().map(|slot| &self.table[*slot]).filter(|entry| !entry.body.sensor) {
            let motion = self.world.bodies[entry.handle].linvel() * self.world.integration_parameters.dt;
            if motion.length() > MARGIN / 2.0 {
                for (_, other) in
                    self.table.near(swept(&entry.shape.compute_aabb(&entry.pose), motion).loosened(MARGIN))
                {
                    if other.awake_in != self.steps && other.is_dynamic() && entry.body.meets(&other.body) {
                        self.world.wake_up(other.handle, true);
                    }
                }
            }
        }
    }

    /// Gives a dynamic body its forces, the ground and the characters around it, or holds it.
    fn prepare(&mut self, slot: Slot, terrain: Terrain<'_>, characters: &dyn Characters) {
        let entry = &self.table[slot];
        if !entry.is_dynamic() || entry.waits.is_some() {
            return;
        }
        let body = &self.world.bodies[entry.handle];
        let travel = body.linvel().length() * self.world.integration_parameters.dt;
        let look_ahead = if travel > MARGIN { LOOK_AHEAD } else { 0.0 };
        // Any write makes rapier look at a body anew, so there is none unless it is needed.
        if (body.soft_ccd_prediction(), body.user_force(), body.user_torque())
            != (look_ahead, entry.load.0, entry.load.1)
        {
            let body = &mut self.world.bodies[entry.handle];
            body.set_soft_ccd_prediction(look_ahead);
            body.reset_forces(false);
            body.reset_torques(false);
            body.add_force(entry.load.0, false);
            body.add_torque(entry.load.1, false);
        }

        let margin = travel.min(LOOK_AHEAD) + MARGIN;
        if entry.body.stops(Body::CHARACTERS) {
            within(characters, &entry.bounds.loosened(margin + LOOK_AHEAD), |character| {
                if !label_of(&character).is_with(entry.label) {
                    self.proxies.want(character, &mut self.world);
                }
            });
        }
        if entry.body.stops(Body::TERRAIN)
            && let Err(missing) = self.cover(&*entry.shape, &entry.pose, DVec3::ZERO, margin, terrain)
        {
            self.hold(slot, missing.0);
        }
    }

    /// Keeps a body sound and within the border, and notes where it is.
    fn settle(&mut self, slot: Slot, Bounds { border, .. }: Bounds) {
        let entry = &mut self.table[slot];
        let body = &self.world.bodies[entry.handle];
        if !(body.is_enabled()
            && body.position().is_finite()
            && body.linvel().is_finite()
            && body.angvel().is_finite())
        {
            let body = &mut self.world.bodies[entry.handle];
            body.set_position(entry.pose, false);
            body.set_vels(Default::default(), false);
            body.set_enabled(true);
            self.is_stirred = true;
        } else if body.linvel().length() > 1.1 * Velocity::MAX_SPEED
            || body.angvel().length() > 1.1 * Velocity::MAX_SPIN
        {
            // Rapier keeps to the limits while it moves a body, but not in the bounce that follows.
            let Velocity { linear, angular } = Velocity::new(body.linvel()).spinning(body.angvel()).limited();
            let body = &mut self.world.bodies[entry.handle];
            body.set_linvel(linear, false);
            body.set_angvel(angular, false);
        }
        entry.pose = *self.world.bodies[entry.handle].position();
        let mut bounds = entry.shape.compute_aabb(&entry.pose);
        if entry.is_dynamic() {
            let inward = ((-border - bounds.mins).max(DVec3::ZERO) + (border - bounds.maxs).min(DVec3::ZERO))
                .with_y(0.0);
            // A body that leans on the border must be left alone at last, or it would never sleep.
            if inward.length() > 1e-3 {
                (entry.pose.translation, bounds) =
                    (entry.pose.translation + inward, bounds.translated(inward));
                let body = &mut self.world.bodies[entry.handle];
                body.set_position(entry.pose, false);
                body.set_linvel(
                    DVec3::select((body.linvel() * inward).cmplt(DVec3::ZERO), DVec3::ZERO, body.linvel()),
                    false,
                );
            }
        }
        self.table.file(slot, bounds);
    }

    fn write_back(&mut self, scene: &mut Scene, terrain: Terrain<'_>) {
        let mut awake = std::mem::take(&mut self.awake_in_tick);
        for slot in awake.drain(..) {
            let entry = &mut self.table[slot];
            if !entry.is_dynamic() {
                let shown = entry.shown;
                self.table.file(slot, shown);
                continue;
            }
            let (mut at, id) = (entry.transform, entry.id());
            (at.position, at.rotation, entry.load) =
                (entry.pose.translation, entry.pose.rotation, Default::default());
            if at != entry.transform {
                scene.ignore(self.tracker, scene.children_at(slot).is_empty());
                let written = scene.set_transform_at(slot, at);
                scene.ignore(self.tracker, false);
                match written {
                    Ok(()) => entry.transform = scene.transform_at(slot).unwrap_or(at),
                    // It has reached the end of all space.
                    Err(_) => {
                        self.jump(slot);
                        self.set_velocity(slot, Velocity::default());
                    }
                }
                self.table.show(slot);
            }
            self.write_velocity(slot, self.velocity_of(&self.table[slot]), scene);
            if at.position.y < terrain.bounds.lowest {
                self.fallen.push(id);
            }
        }
        self.awake_in_tick = awake;
        // Each round puts one more level of dynamic children back.
        for _ in 0..=worldd_scene::limits::MAX_DEPTH {
            if !self.take_in(scene, terrain.shapes, Author::Step) {
                break;
            }
        }
    }
}
