//! 1,000 boxes on terrain, each of which is kicked twice a second, so that none sleeps.

use anyhow::Result;
use rapier3d_f64::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder};
use worldd_client::{DVec3, Shape};
use worldd_physics::Body;
use worldd_scene::{Random, Spawn};
use worldd_sim::{Game, HookResult, Stage};

use crate::common::{note, thread_cpu_seconds};
use crate::{TICKS, note_multiple, terrain, time_ticks};

const BOXES: usize = 1000;
const SIDE: f64 = 0.8;
const KILOGRAMS: f64 = 10.0;
const SPACING: f64 = 2.0;

/// A body sleeps after half a second of rest.
const TICKS_BETWEEN_KICKS: usize = 30;

struct Kicker;

impl Game for Kicker {
    fn tick(&mut self, stage: &mut Stage) -> HookResult {
        let due = stage
            .tagged("box")
            .skip(stage.tick() as usize % TICKS_BETWEEN_KICKS)
            .step_by(TICKS_BETWEEN_KICKS);
        for body in due.collect::<Vec<_>>() {
            let impulse = kick(stage.random());
            stage.apply_impulse(body, impulse, None)?;
        }
        Ok(())
    }
}

/// It slides and tips a box, and hardly lifts it, so that boxes are in contact most of the time.
fn kick(random: &mut Random) -> DVec3 {
    DVec3::new(random.range(-3.0..3.0), 1.0, random.range(-3.0..3.0)) * KILOGRAMS
}

pub fn run() -> Result<()> {
    let (mut host, ground) = terrain(Box::new(|_| Box::new(Kicker)), 32, SPACING)?;
    host.with_stage(move |stage| {
        let spawn = |at: DVec3| {
            Spawn::at(at + DVec3::Y * 2.0).tag("box").with(Body::dynamic(Shape::cube(SIDE)).mass(KILOGRAMS))
        };
        ground.into_iter().take(BOXES).try_for_each(|at| stage.spawn(spawn(at)).map(drop))
    })??;
    (0..120).try_for_each(|_| host.tick())?;
    let tick_ms = time_ticks("1,000 boxes", &mut host)?;
    let awake = host.with_stage(|stage| stage.awake_bodies())?;
    note("  awake, and seen by the client", format!("{awake}, {}", host.clients[0].world().nodes().len()));
    note_multiple("bare rapier on one flat box", bare_rapier(), tick_ms);
    Ok(())
}

/// The milliseconds for a step.
fn bare_rapier() -> f64 {
    let (mut world, mut random) = (PhysicsWorld::new(), Random::new(1));
    world.gravity = DVec3::NEG_Y * 20.0;
    world.insert(RigidBodyBuilder::fixed(), ColliderBuilder::cuboid(500.0, 1.0, 500.0));
    let add = |index: usize| {
        let at = DVec3::new((index / 32) as f64 * SPACING, 2.0, (index % 32) as f64 * SPACING);
        let collider = ColliderBuilder::cuboid(SIDE / 2.0, SIDE / 2.0, SIDE / 2.0).mass(KILOGRAMS);
        world.insert(RigidBodyBuilder::dynamic().translation(at), collider).0
    };
    let (bodies, started): (Vec<_>, _) = ((0..BOXES).map(add).collect(), thread_cpu_seconds());
    for tick in 0..TICKS {
        for body in bodies.iter().skip(tick % TICKS_BETWEEN_KICKS).step_by(TICKS_BETWEEN_KICKS) {
            world.bodies[*body].apply_impulse(kick(&mut random), true);
        }
        world.step();
    }
    (thread_cpu_seconds() - started) * 1e3 / TICKS as f64
}
