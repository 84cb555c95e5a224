//! 10,000 mobs on terrain. A fifth of them wander by commands or, as persistent nodes, find their way to goals.

use std::sync::Arc;

use anyhow::Result;
use worldd_blocks::{Catalog, Registry};
use worldd_client::{BlockBox, BlockPos, DVec3, NodeId, Transform};
use worldd_host::GameFactory;
use worldd_motion::{Shapes, Terrain, WalkCommand, WalkSettings, WalkState, step};
use worldd_navigation::Progress;
use worldd_scene::Spawn;
use worldd_sim::{Game, HookResult, Stage};
use worldd_voxel::{BlockTable, Chunk, Grid, Snapshot, StateId};

use crate::common::{note, thread_cpu_seconds};
use crate::{TICKS, note_multiple, terrain, time_ticks};

const WALKING: usize = 2000;

/// Each walking mob turns once a second, and jumps where it has been stopped.
#[derive(Default)]
struct Wander(Vec<NodeId>);

impl Game for Wander {
    fn tick(&mut self, stage: &mut Stage) -> HookResult {
        if self.0.is_empty() {
            self.0 = stage.tagged("walking").collect();
        }
        for mob in self.0.iter().skip(stage.tick() as usize % 60).step_by(60) {
            let is_stopped = stage.walk_state(*mob).is_some_and(|state| state.velocity().length() < 1.0);
            let command =
                WalkCommand::idle(stage.random().range(0.0..std::f64::consts::TAU), 0.0).moving(0.0, 1.0);
            stage.walk(*mob, command.jump(is_stopped))?;
        }
        Ok(())
    }
}

/// Each walking mob with its home, around which its goals lie.
#[derive(Default)]
struct Roam(Vec<(NodeId, DVec3)>);

impl Game for Roam {
    fn tick(&mut self, stage: &mut Stage) -> HookResult {
        if self.0.is_empty() {
            self.0 = stage.tagged("walking").filter_map(|mob| Some((mob, stage.position(mob)?))).collect();
        }
        for (mob, home) in &self.0 {
            if !matches!(stage.progress(*mob), Some(Progress::Planning | Progress::Walking)) {
                // Another's home, up to 18 blocks away on each axis, is certainly on the ground.
                let near = |(_, other): &&(_, DVec3)| (other - home).with_y(0.0).abs().max_element() <= 18.0;
                let own = self.0.partition_point(|(other, _)| other < mob);
                let around = own.saturating_sub(140)..self.0.len().min(own + 140);
                let mut others = std::iter::repeat_with(|| &self.0[stage.random().range(around.clone())]);
                let goal = others.find(near).expect("its own home is near").1;
                stage.navigate(*mob, goal)?;
            }
        }
        Ok(())
    }
}

pub fn run() -> Result<()> {
    time("10,000 mobs, wandering", Box::new(|_| Box::new(Wander::default())), |mob| mob)?;
    time("10,000 persistent mobs, on paths", Box::new(|_| Box::new(Roam::default())), Spawn::persistent)
}

fn time(what: &str, game: GameFactory, kind: fn(Spawn) -> Spawn) -> Result<()> {
    let (mut host, ground) = terrain(game, 100, 3.0)?;
    host.with_stage(move |stage| {
        ground.into_iter().enumerate().try_for_each(|(index, feet)| {
            let mob = kind(Spawn::at(feet)).with(WalkSettings::default());
            stage.spawn(if index % 5 == 0 { mob.tag("walking") } else { mob }).map(drop)
        })
    })??;
    (0..300).try_for_each(|_| host.tick())?;
    let tick_ms = time_ticks(what, &mut host)?;
    let (awake, moving) = host.with_stage(|stage| {
        let is_moving =
            |mob: &NodeId| stage.walk_state(*mob).is_some_and(|state| state.velocity().length() > 0.5);
        (stage.awake_walkers(), stage.ids().filter(is_moving).count())
    })?;
    note(
        "  awake, moving, and seen by the client",
        format!("{awake}, {moving}, {}", host.clients[0].world().nodes().len()),
    );
    note_multiple("2,000 bare steps on a floor", bare_steps()?, tick_ms);
    Ok(())
}

/// The milliseconds for one step of each walker, with nothing but the controller.
fn bare_steps() -> Result<f64> {
    let catalog = Catalog::new(Arc::new(Registry::builtin()), BlockTable::default())?;
    let (mut grid, mut shapes, stone) =
        (Grid::default(), Shapes::default(), catalog.table().id("stone").expect("built in"));
    (0..=stone.0).for_each(|state| shapes.push(&catalog.describe(StateId(state))));
    for pos in BlockBox::new(BlockPos::new(-32, -16, -32), BlockPos::new(32, 15, 32)).chunks() {
        grid.insert(
            pos,
            Arc::new(Snapshot::new(Chunk::filled(if pos.y < 0 { stone } else { StateId::AIR }))),
        );
    }
    let (mut walkers, started) = (vec![WalkState::new(Transform::default()); WALKING], thread_cpu_seconds());
    for tick in 0..TICKS {
        for (index, state) in walkers.iter_mut().enumerate() {
            let command = WalkCommand::idle(index as f64 + tick as f64 / 60.0, 0.0).moving(0.0, 1.0);
            step(state, command, &WalkSettings::default(), Terrain::new(&grid, &shapes), &())?;
        }
    }
    std::hint::black_box(walkers);
    Ok((thread_cpu_seconds() - started) * 1e3 / TICKS as f64)
}
