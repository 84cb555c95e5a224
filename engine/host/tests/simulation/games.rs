//! A game's hooks: their order, and that the same inputs give the same ticks.

use std::cell::RefCell;
use std::hash::Hasher;

use rand::RngExt;
use worldd_client::{DVec3, Shape, WalkCommand, WalkSettings};
use worldd_edit::Op;
use worldd_host::{AdminRequest, Change, Input, SettingsChange};
use worldd_physics::{Body, BodyKind, Contact, Phase, Ray, Touched};
use worldd_scene::{Filter, Query, Spawn, Timer};
use worldd_schema::NodeId;
use worldd_sim::{BlockEvent, Game, HookResult, Stage};

use crate::harness::{Sim, area, change, options};
use crate::walking::{BAD_WEATHER, simulated};

thread_local! {
    static LOG: RefCell<Vec<(u64, String)>> = const { RefCell::new(Vec::new()) };
}

fn log(stage: &Stage, line: impl ToString) -> HookResult {
    LOG.with_borrow_mut(|log| log.push((stage.tick(), line.to_string())));
    Ok(())
}

/// Writes down all that it hears. A dug block drops a crate, which a timer takes away.
struct Scribe;

impl Game for Scribe {
    fn start(&mut self, stage: &mut Stage) -> HookResult {
        stage.watch(Filter::new().with::<Body>())?;
        stage.set_block([700, 9, 0], "lamp")?;
        log(stage, "start")
    }

    fn stop(&mut self, stage: &mut Stage) -> HookResult {
        stage.set_block([800, 9, 0], "lamp")?;
        log(stage, "stop")
    }

    fn player_joined(&mut self, stage: &mut Stage, player: NodeId) -> HookResult {
        stage.destroy(player);
        log(stage, "joined")?;
        Err("an error stops nothing".into())
    }

    fn player_leaving(&mut self, stage: &mut Stage, _: NodeId) -> HookResult {
        log(stage, "leaving")
    }

    fn block_changed(&mut self, stage: &mut Stage, event: &BlockEvent) -> HookResult {
        if event.player.is_some() {
            let body = Body::dynamic(Shape::cube(0.5)).reports_contacts();
            let node = stage.spawn(Spawn::at([5.5, 1.5, 0.5]).with(body))?;
            stage.after(1.0, "rot", Some(node))?;
        }
        log(stage, format!("{:?} {}", event.kind, event.at))
    }

    fn timer(&mut self, stage: &mut Stage, timer: &Timer) -> HookResult {
        stage.destroy(timer.node.unwrap());
        log(stage, &timer.name)
    }

    fn entered(&mut self, stage: &mut Stage, _: Query, _: NodeId) -> HookResult {
        log(stage, "entered")
    }

    fn exited(&mut self, stage: &mut Stage, _: Query, node: NodeId) -> HookResult {
        log(stage, format!("exited {}", stage.has::<Body>(node)))
    }

    fn contact(&mut self, stage: &mut Stage, contact: &Contact) -> HookResult {
        if contact.phase == Phase::Persisted { Ok(()) } else { log(stage, format!("{:?}", contact.phase)) }
    }
}

fn with_game(seed: u64, generator: &str, game: fn() -> worldd_host::GameFactory, parallel: bool) -> Sim {
    let mut settings = simulated();
    settings.room.parallel = parallel;
    let mut sim = Sim::new(seed, generator, settings);
    sim.game = Some(game);
    sim.crash();
    sim
}

#[test]
fn hooks_come_in_their_order_and_each_entry_has_its_exit() {
    let mut sim = with_game(0, "flat", || Box::new(|_| Box::new(Scribe)), false);
    sim.run(20);
    sim.join(options(0).view_radius(2));
    sim.edit(0, &[([2, 0, 2].into(), "air")]).unwrap();
    sim.run(90);
    sim.edit(0, &[([2, 0, 2].into(), "glass")]).unwrap();
    sim.inputs.push(Input::Stop);
    sim.step();
    // There may be no other tick unless this one has asked for the place of the game's last write.
    assert!(sim.is_loading());
    sim.run_until(|sim| sim.stopped.is_some());

    let (ticks, lines): (Vec<_>, Vec<_>) = LOG.take().into_iter().unzip();
    let first = [
        "start",
        "Built 700,9,0",
        "joined",
        "Broken 2,0,2",
        "entered",
        "Began",
        "rot",
        "exited true",
        "Ended",
    ];
    assert_eq!(lines, [&first[..], &["Built 2,0,2", "entered", "leaving", "exited true", "stop"]].concat());
    assert_eq!([ticks[4], ticks[6], ticks[7]], [0, 60, 60].map(|later| ticks[3] + later));

    // Its writes waited for their places, and are not the operator's to undo.
    sim.game = None;
    sim.crash();
    assert_eq!([700, 800].map(|x| sim.block([x, 9, 0].into())), ["lamp"; 2]);
    assert!(sim.ask(change(Change::Undo(None))).is_err());
}

/// Mobs that roam and dig, and a rain of crates.
struct Bustle;

impl Game for Bustle {
    fn tick(&mut self, stage: &mut Stage) -> HookResult {
        let spawn = stage.spawn_point();
        let near = spawn + DVec3::new(stage.random().range(-8.0..8.0), 0.0, stage.random().range(-8.0..8.0));
        let mobs: Vec<_> = stage.tagged("mob").collect();
        match stage.tick() % 10 {
            0 if mobs.len() < 12 => {
                _ = stage.spawn(Spawn::at(spawn).tag("mob").with(WalkSettings::default()))?
            }
            1 => _ = stage.spawn(Spawn::at(near + DVec3::Y * 6.0).with(Body::dynamic(Shape::cube(0.8))))?,
            2 => stage.set_block(worldd_voxel::BlockPos::containing(near - DVec3::Y), "air")?,
            _ => {
                let mob = *stage.random().pick(&mobs).ok_or("no mobs")?;
                stage.navigate(mob, near)?;
            }
        }
        Ok(())
    }

    fn after_physics(&mut self, stage: &mut Stage) -> HookResult {
        log(stage, stage.state_hash())
    }
}

#[test]
fn the_same_inputs_give_the_same_hash_at_every_tick() {
    let play = |parallel, last_yaw: f64| {
        let mut sim = with_game(3, "terrain", || Box::new(|_| Box::new(Bustle)), parallel);
        sim.weather = BAD_WEATHER;
        (0..2).for_each(|player| _ = sim.join(options(player).view_radius(2)));
        for _ in 0..15 {
            let command =
                WalkCommand::idle(sim.random.random_range(-3.0..3.0), 0.0).moving(0.0, 1.0).jump(true);
            sim.walk(command, 20);
        }
        sim.walk(WalkCommand::idle(last_yaw, 0.0), 40);
        assert!(sim.on_stage(|stage| stage.awake_bodies() > 0 && stage.awake_walkers() > 2));
        (LOG.take(), sim.trace.finish())
    };
    let (first, other) = (play(false, 0.0), play(false, 1.0));
    assert!(first == play(true, 0.0));
    let same = first.0.iter().zip(&other.0).take_while(|(a, b)| a == b).count();
    assert!((300..first.0.len()).contains(&same), "{same} of {}", first.0.len());
}

#[test]
fn a_body_that_falls_out_is_destroyed_unless_it_is_persistent() {
    let mut sim = Sim::with_walker(simulated());
    let mut lowest = SettingsChange::default();
    lowest.lowest = Some(-8);
    sim.ask(AdminRequest::Configure(lowest)).unwrap();
    sim.op(Op::fill(area([3, -30, -4], [6, 0, 4]), "air"));
    let nodes = sim.on_stage(|stage| {
        let falling = |z| Spawn::at([5.0, 2.0, z]).with(Body::dynamic(Shape::sphere(0.4)));
        [falling(-2.0), falling(2.0).persistent()].map(|spawn| stage.spawn(spawn).unwrap())
    });
    sim.run(120);
    let kinds = sim.on_stage(move |stage| nodes.map(|node| stage.get::<Body>(node).map(|body| body.kind)));
    assert_eq!(kinds, [None, Some(BodyKind::Static)]);
}

#[test]
fn characters_are_rewound_to_what_a_player_saw_within_a_bound() {
    #[derive(worldd_schema::Command)]
    struct Shoot;
    let (mut settings, mut traits) = (simulated(), worldd_sim::builtin_traits());
    traits.add_command::<Shoot>().unwrap();
    settings.room.traits = traits.into();
    let mut sim = Sim::with_walker(settings);
    let (player, mob) = (
        sim.node_of(0),
        sim.on_stage(|stage| {
            let mob = stage.spawn(Spawn::at([-20.0, 1.0, -6.0]).with(WalkSettings::default())).unwrap();
            stage.walk(mob, WalkCommand::toward(DVec3::X)).map(|()| mob).unwrap()
        }),
    );
    sim.run(120);
    for (lag_ticks, behind) in [(12.0, 1.0), (4.5, 0.375), (1000.0, 2.5), (-50.0, 0.0)] {
        // The stage is asked in the same tick as the command comes.
        let (sender, tick) = std::sync::mpsc::channel();
        sim.call(AdminRequest::Stage(worldd_host::StageProgram(Box::new(move |stage| {
            sender.send(stage.tick()).unwrap()
        }))));
        sim.step();
        let seen_tick = (tick.recv().unwrap() + 1) as f64 - lag_ticks;
        sim.forge(0, worldd_protocol::ClientMessage::Command { index: 0, data: Vec::new(), seen_tick });
        let (now, then) = sim.on_stage(move |stage| {
            let ray = Ray::new([-25.0, 2.0, -6.0], DVec3::X, 30.0);
            let hits = [stage.space().ray(&ray), stage.space_seen_by(player).ray(&ray)]
                .map(|hit| hit.unwrap().unwrap());
            assert!(hits.iter().all(|hit| hit.what == Touched::Character(mob)));
            (hits[0].distance, hits[1].distance)
        });
        assert!((now - then - behind).abs() < 0.01, "{lag_ticks}: {}", now - then);
    }
}

#[test]
fn a_saved_timer_outlasts_a_server_that_has_no_game() {
    let mut sim = Sim::new(0, "flat", simulated());
    let node = sim.on_stage(|stage| {
        let node = stage.spawn(Spawn::at([0.0, 5.0, 0.0]).persistent()).unwrap();
        stage.after(0.5, "hatch", Some(node)).map(|()| node).unwrap()
    });
    sim.run(100);
    sim.join(options(0));
    assert!(sim.on_stage(move |stage| stage.time_left("hatch", Some(node))) > Some(0.2));
    sim.run(100);
    assert_eq!(sim.on_stage(move |stage| stage.time_left("hatch", Some(node))), Some(0.0));
}
