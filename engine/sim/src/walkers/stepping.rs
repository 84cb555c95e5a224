//! A tick of walking.

use std::hint::black_box;
use std::time::Duration;

use glam::DVec3;
use worldd_motion::{COMMAND_RATE, Form, Solid, Solids, Terrain, WalkCommand, step};
use worldd_navigation::{Navigator, Progress};
use worldd_physics::Physics;
use worldd_scene::{Scene, Slot};
use worldd_schema::{NodeId, Transform};
use worldd_voxel::{BlockPos, NotLoaded};

use super::pacer::Next;
use super::{Driver, News, Pilot, Walker, Walkers};
use crate::stride::Stride;

/// What this many walkers touch fits the second-level cache.
const WALKERS_PER_BATCH: usize = 32;

/// All that walkers walk in.
pub struct Surroundings<'a> {
    pub scene: &'a mut Scene,
    pub terrain: Terrain<'a>,
    pub physics: &'a mut Physics,
    pub navigator: &'a mut Navigator,
}

/// The tick that is being run.
#[derive(Clone, Copy)]
pub struct Beat {
    pub tick: u64,
    pub tick_rate: u16,
    pub stride: Stride,
    pub now: Duration,
}

impl Beat {
    /// The commands of the last few ticks. At a tick rate that does not divide 60, some have one more than others.
    fn commands(self, ticks: u64) -> u32 {
        let due_by = |tick: u64| tick * u64::from(COMMAND_RATE) / u64::from(self.tick_rate);
        (due_by(self.tick) - due_by(self.tick.saturating_sub(ticks))) as u32
    }
}

/// Bodies, and for a walker that they block, the other characters too.
struct Obstacles<'a, S>(S, Option<&'a Walkers>);

impl Walkers {
    /// Runs the commands of each that is awake and due.
    pub fn step(&mut self, around: &mut Surroundings<'_>, beat: Beat) {
        let (mut slots, mut due) =
            (std::mem::take(&mut self.awake.slots), std::mem::take(&mut self.awake.due));
        let (commands, strides) = ([1, beat.stride.0].map(|ticks| beat.commands(ticks)), &self.awake.strides);
        due.clear();
        due.extend(
            slots
                .iter()
                .filter(|slot| !strides[**slot as usize] || beat.stride.is_due(beat.tick, Slot(**slot))),
        );
        for batch in due.chunks(WALKERS_PER_BATCH) {
            self.warm(batch, around);
            for &slot in batch {
                let commands = commands[usize::from(self.awake.strides[slot as usize])];
                self.awake.is_listed[slot as usize] = self.step_one(Slot(slot), around, commands, beat.now);
            }
        }
        self.awake.due = due;
        slots.retain(|slot| self.awake.is_listed[*slot as usize]);
        self.awake.slots = slots;
    }

    /// Takes riders along with the carriers that physics has just moved.
    pub fn carry(&mut self, scene: &mut Scene, physics: &Physics) {
        if physics.moved().is_empty() {
            return;
        }
        for index in 0..self.awake.slots.len() {
            let slot = self.awake.slots[index];
            if let Some(mut rider) =
                self.rows[slot as usize].take_if(|walker| walker.state.carrier().is_some())
            {
                self.follow(&mut rider, Slot(slot), scene, physics);
                self.rows[slot as usize] = Some(rider);
            }
        }
    }

    /// A step is mostly cache misses, each of which waits for the last. In loops this short they overlap.
    fn warm(&self, batch: &[u32], around: &Surroundings<'_>) {
        let walkers = || batch.iter().filter_map(|slot| self.get(Slot(*slot)));
        walkers().for_each(|walker| {
            _ = black_box((walker.state, walker.settings.width, walker.command, walker.transform))
        });
        batch.iter().for_each(|slot| around.scene.warm(Slot(*slot)));
        for walker in walkers() {
            walker.trail.warm();
            match &walker.driver {
                Driver::Following(follower) => follower.warm(),
                Driver::Player(Pilot { pacer: Some(pacer), .. }) => pacer.warm(),
                _ => {}
            }
        }
        let mut chunks = [None; WALKERS_PER_BATCH];
        for (found, walker) in chunks.iter_mut().zip(walkers()) {
            let feet = BlockPos::containing(walker.position());
            *found = around.terrain.chunks.chunk(feet.chunk()).map(|chunk| (chunk, feet));
        }
        for (chunk, feet) in chunks.into_iter().flatten() {
            black_box([-1, 0, 1].map(|up| chunk.get(feet.offset(0, up, 0).local())));
        }
    }

    /// Returns whether it stays awake.
    fn step_one(&mut self, slot: Slot, around: &mut Surroundings<'_>, commands: u32, now: Duration) -> bool {
        // Out of its row, it is not in its own way.
        let Some(mut walker) = self.rows[slot.0 as usize].take() else { return false };
        let stays_awake = self.drive(&mut walker, around, commands, now);
        self.follow(&mut walker, slot, around.scene, around.physics);
        if walker.position().y < around.terrain.bounds.lowest && !walker.is_seated {
            self.news.push((walker.id, News::FellOut));
        }
        // One who rides a body, or whom the game leads, keeps in step with the ticks.
        let is_paced = matches!(walker.pilot(), Some(Pilot { pacer: Some(_), guide: None, .. }));
        self.awake.strides[slot.0 as usize] = stays_awake && is_paced && walker.state.carrier().is_none();
        self.rows[slot.0 as usize] = Some(walker);
        stays_awake
    }

    /// Returns whether it has more to do.
    fn drive(
        &mut self,
        walker: &mut Walker,
        around: &mut Surroundings<'_>,
        commands: u32,
        now: Duration,
    ) -> bool {
        let mut is_moving = true;
        for count in 0.. {
            let is_due = count < commands;
            let command = match &mut walker.driver {
                Driver::Player(Pilot { guide: Some(_), .. }) if !is_due => return true,
                Driver::Player(Pilot { guide: Some(guide), .. }) => {
                    guide.command(&walker.state, &walker.settings, around.terrain, around.navigator)
                }
                Driver::Player(Pilot { pacer: None, .. }) => return false,
                Driver::Player(Pilot { pacer: Some(pacer), .. }) => {
                    match pacer.next(is_due, walker.is_seated || walker.state.is_at_rest(), now) {
                        Next::Run(command) => command,
                        // Only their commands know where a seated player looks.
                        Next::Idle if walker.seat.is_some() => {
                            WalkCommand::idle(walker.command.yaw, walker.command.pitch)
                        }
                        // One who flies stays in the air, and one who crouches stays on their ladder.
                        Next::Idle => {
                            let WalkCommand { fly, crouch, .. } = walker.command;
                            walker.state.idle().fly(fly).crouch(crouch && !walker.state.is_flying())
                        }
                        // It must not fall asleep before it has been idle.
                        Next::Wait if is_due => continue,
                        Next::Wait => return true,
                    }
                }
                _ if walker.is_seated => return false,
                _ if !is_due => break,
                Driver::Held => walker.command,
                Driver::Following(follower) => {
                    follower.command(&walker.state, &walker.settings, around.terrain, around.navigator)
                }
            };
            let ran = self.run(walker, command, around);
            is_moving = ran.unwrap_or(true);
            match (&mut walker.driver, ran) {
                (Driver::Player(Pilot { guide: Some(_), .. }), _) => {}
                (Driver::Player(Pilot { pacer: Some(pacer), .. }), Ok(_)) => {
                    let was_idle = pacer.is_empty();
                    pacer.ran(is_due, now);
                    if was_idle && !is_moving {
                        return false;
                    }
                }
                (Driver::Player(Pilot { pacer: Some(pacer), .. }), Err(_)) => {
                    pacer.excuse(now);
                    break;
                }
                (Driver::Following(follower), _) => is_moving |= follower.progress() != Progress::Arrived,
                _ => {}
            }
        }
        is_moving
    }

    /// Returns whether the command did anything. If not, it would do nothing again.
    fn run(
        &mut self,
        walker: &mut Walker,
        command: WalkCommand,
        around: &mut Surroundings<'_>,
    ) -> Result<bool, NotLoaded> {
        walker.command = command;
        if walker.is_seated {
            return Ok(false);
        }
        let before = walker.state;
        let stepped = {
            let others = walker.settings.blocks_characters.then_some(&*self);
            let obstacles = Obstacles(around.physics.solids(around.scene), others);
            step(&mut walker.state, command, &walker.settings, around.terrain, &obstacles)?
        };
        self.news.extend(stepped.landed.map(|speed| (walker.id, News::Landed(speed))));
        let pushes = stepped.pushed.map(|push| around.physics.push(push, walker.settings.mass)).is_some();
        // Another character that is in the way or underfoot may step aside, and wakes nobody by that.
        let is_on_another =
            || walker.state.underfoot().is_some_and(|on| on.carrier.is_none() && on.cell.is_none());
        let waits = walker.settings.blocks_characters && (!command.is_idle() || is_on_another());
        Ok(pushes || waits || walker.state != before)
    }

    fn follow(&mut self, walker: &mut Walker, slot: Slot, scene: &mut Scene, physics: &Physics) {
        if !walker.is_seated && walker.pilot().is_none_or(|pilot| pilot.pacer.is_some()) {
            let to = walker.state.transform(&physics.solids(scene));
            // Its own move is no news, but that of a walker who is attached to it is.
            scene.ignore(self.tracker, scene.children_at(slot).is_empty());
            walker.show(to, slot, scene, &mut self.lattice);
            scene.ignore(self.tracker, false);
        }
    }
}

impl<S: Solids> Solids for Obstacles<'_, S> {
    fn near(&self, min: DVec3, max: DVec3, visit: &mut dyn FnMut(Solid<'_>)) {
        self.0.near(min, max, visit);
        let Some(walkers) = self.1 else { return };
        walkers.lattice.near(min - walkers.widest, max + walkers.widest, |slot| {
            let blocks =
                |other: &&Walker| other.settings.blocks_characters && other.meets(other.position(), min, max);
            if let Some(other) = walkers.get(Slot(slot)).filter(blocks) {
                let form = Form::Character { width: other.settings.width, height: other.height() };
                let (transform, velocity) = (Transform::at(other.position()), other.state.velocity());
                visit(Solid { id: other.id, transform, velocity, spin: DVec3::ZERO, form });
            }
        });
    }

    fn get(&self, id: NodeId) -> Option<Solid<'_>> {
        self.0.get(id)
    }
}
