//! Players and mobs whom the server walks.

use rand::RngExt;
use worldd_client::{DVec3, Event, Transform, WalkCommand, WalkSettings};
use worldd_edit::Op;
use worldd_host::{AdminRequest, HostSettings, SettingsChange};
use worldd_scene::Spawn;

use crate::harness::{Sim, TOKEN, area, options, settings};
use crate::wire::Weather;

/// 150 ms each way, give or take 33, which also reorders.
pub const BAD_WEATHER: Weather = Weather { latency_ticks: 7, max_delay_ticks: 4, datagram_loss: 0.05 };

pub fn simulated() -> HostSettings {
    let mut settings = settings();
    settings.room.rules.trusted_moves = false;
    settings
}

impl Sim {
    /// A flat world with one player, who stands on its ground.
    pub fn with_walker(settings: HostSettings) -> Self {
        let mut sim = Self::new(0, "flat", settings);
        sim.join(options(0).view_radius(2));
        sim.stand(90);
        sim
    }

    /// Player 0 runs a command in each of some ticks.
    pub fn walk(&mut self, command: WalkCommand, ticks: u64) {
        for _ in 0..ticks {
            self.players[0].session.walk(command);
            self.step();
        }
    }

    pub fn stand(&mut self, ticks: u64) {
        self.walk(self.players[0].session.body().idle(), ticks);
    }

    /// Where the server has a player.
    pub fn position(&mut self, index: usize) -> DVec3 {
        let node = self.node_of(index);
        self.on_stage(move |stage| stage.position(node).unwrap())
    }
}

#[test]
fn prediction_needs_no_correction_in_bad_weather_and_the_last_place_arrives() {
    for seed in 0..4 {
        let mut sim = Sim::new(seed, "terrain", simulated());
        (0..2).for_each(|player| _ = sim.join(options(player).view_radius(3).datagrams(seed != 3)));
        sim.stand(120);
        sim.weather = BAD_WEATHER;
        let (before, mut walked) = (sim.players[0].session.stats().corrections, 0.0);
        for _ in 0..40 {
            let (random, from) = (&mut sim.random, sim.players[0].session.body().position());
            let command = WalkCommand::idle(random.random_range(-3.0..3.0), 0.2).moving(random.random(), 1.0);
            let command =
                command.jump(random.random()).sprint(random.random()).crouch(random.random_bool(0.1));
            sim.walk(command, 20);
            walked += from.distance(sim.players[0].session.body().position());
        }
        sim.stand(240);
        assert!(walked > 30.0, "{walked}");
        assert_eq!(sim.players[0].session.stats().corrections, before);

        let (place, node) = (sim.position(0), sim.node_of(0));
        assert_eq!(sim.players[0].session.body().position(), place);
        let seen = sim.players[1].session.world().node(node).unwrap().transform().position;
        assert!(seen.distance(place) < 0.01, "{seen} and {place}");
    }
}

#[test]
fn a_wall_that_the_client_has_not_heard_of_corrects_it() {
    let mut sim = Sim::with_walker(simulated());
    sim.weather.latency_ticks = 30;
    sim.call(crate::harness::fill(area([-3, 1, -2], [3, 3, -2]), "stone", None));
    sim.walk(WalkCommand::toward(DVec3::NEG_Z), 28);
    assert!(sim.players[0].session.body().position().z < -1.0);
    sim.stand(150);
    assert!(sim.players[0].session.stats().corrections > 0);
    assert!((sim.players[0].session.body().position().z + 0.7).abs() < 0.01);
}

#[test]
fn nobody_falls_through_ground_that_has_not_loaded() {
    let mut sim = Sim::new(0, "flat", simulated());
    sim.add_player(options(0));
    sim.run_until(|sim| sim.players[0].session.is_playing());
    for to in [None, Some([5000.5, 3.0, 0.5])] {
        sim.hold_results = true;
        to.into_iter().for_each(|to| sim.players[0].session.request_teleport(Transform::at(to)));
        sim.walk(WalkCommand::toward(DVec3::X), 200);
        assert_eq!(sim.position(0), to.unwrap_or([0.5, 1.0, 0.5]).into());
        sim.hold_results = false;
        // A client that sends nothing still comes down.
        sim.run(200);
        assert_eq!(sim.position(0).y, 1.0);
    }
}

#[test]
fn a_command_is_a_sixtieth_of_a_second_at_any_tick_rate() {
    let walked = [60, 25, 15].map(|tick_rate| {
        let mut settings = simulated();
        (settings.room.rules.tick_rate, settings.room.rules.send_rate) = (tick_rate, 15);
        let mut sim = Sim::with_walker(settings);
        let mob = sim.on_stage(|stage| {
            let mob = stage.spawn(Spawn::at([0.5, 1.0, 2.5]).with(WalkSettings::default())).unwrap();
            stage.walk(mob, WalkCommand::toward(DVec3::X)).map(|()| mob).unwrap()
        });
        let look =
            move |sim: &mut Sim| sim.on_stage(move |stage| (stage.time(), stage.position(mob).unwrap().x));
        sim.run(tick_rate.into());
        let start = look(&mut sim);
        for sent in 0..120 {
            assert!(sim.players[0].session.walk(WalkCommand::toward(DVec3::X)));
            sim.run((sent + 1) * u64::from(tick_rate) / 60 - sent * u64::from(tick_rate) / 60);
        }
        let end = look(&mut sim);
        assert!(((end.1 - start.1) / (end.0 - start.0) - 5.0).abs() < 0.05, "{start:?} {end:?}");
        sim.run(200);
        sim.position(0)
    });
    assert!(walked[0].x > 9.0 && walked == [walked[0]; 3], "{walked:?}");
}

#[test]
fn the_border_holds_and_whoever_falls_out_returns_to_the_spawn() {
    let mut sim = Sim::with_walker(simulated());
    let mut change = SettingsChange::default();
    (change.border, change.lowest) = (Some(6), Some(-10));
    sim.ask(AdminRequest::Configure(change)).unwrap();
    sim.walk(WalkCommand::toward(DVec3::X), 120);
    sim.stand(60);
    assert!((5.5..=6.0).contains(&sim.position(0).x));
    assert_eq!(sim.players[0].session.stats().corrections, 0);

    sim.op(Op::fill(area([4, -30, -2], [7, 0, 2]), "air"));
    sim.stand(200);
    assert!(sim.players[0].events.iter().any(|event| matches!(event, Event::Teleported(_))));
    assert_eq!([sim.position(0), sim.players[0].session.body().position()], [DVec3::new(0.5, 1.0, 0.5); 2]);
    assert!(sim.ask(AdminRequest::SetSpawn([0, -11, 0].into())).is_err());
}

#[test]
fn walkers_at_rest_sleep_until_they_are_struck_or_their_floor_goes() {
    let mut sim = Sim::with_walker(simulated());
    let mob =
        sim.on_stage(|stage| stage.spawn(Spawn::at([3.5, 4.0, 0.5]).with(WalkSettings::default())).unwrap());
    let rests_on = |sim: &mut Sim| {
        sim.run(200);
        sim.on_stage(move |stage| {
            assert_eq!(stage.awake_walkers(), 0);
            let footing = stage.walk_state(mob).unwrap().underfoot().unwrap();
            (footing.cell.unwrap(), stage.key(footing.state).to_string())
        })
    };
    assert_eq!(rests_on(&mut sim), ([3, 0, 0].into(), "grass".into()));
    let player = sim.node_of(0);
    sim.on_stage(move |stage| {
        [mob, player].map(|node| stage.knock_back(node, DVec3::new(0.0, 9.0, 4.0)).unwrap())
    });
    let (cell, _) = rests_on(&mut sim);
    assert!(cell.z > 1);
    sim.op(Op::fill(worldd_voxel::BlockBox::new(cell.offset(0, 0, -1), cell.offset(0, 0, 1)), "air"));
    assert_eq!(rests_on(&mut sim), (cell.offset(0, -1, 0), "dirt".into()));
    assert!(sim.position(0).z > 2.0 && sim.players[0].session.body().position() == sim.position(0));
}

#[test]
fn only_the_operator_flies_by_default_and_players_return_where_they_left() {
    for (token, flies) in [("", false), (TOKEN, true)] {
        let mut sim = Sim::new(0, "flat", simulated());
        sim.join(options(0).view_radius(2).admin_token(token));
        sim.walk(WalkCommand::toward(DVec3::X).fly(true).jump(true), 90);
        sim.run(120);
        let place = sim.position(0);
        assert_eq!(place.y > 4.0, flies, "{place}");
        sim.disconnect(0);
        sim.run(10);
        sim.crash();
        sim.run_until(|sim| sim.players[0].session.is_playing());
        assert!(sim.players[0].session.transform().position.distance(place) < 0.01);
    }
}

#[test]
fn a_player_who_is_attached_goes_with_their_seat_and_can_steer_it() {
    let mut sim = Sim::with_walker(simulated());
    let player = sim.node_of(0);
    let seat = sim.on_stage(move |stage| {
        let seat = stage.spawn(Spawn::at([0.5, 1.0, 0.5])).unwrap();
        stage.attach(player, seat).unwrap();
        stage.set_transform(seat, [4.5, 6.0, 0.5]).map(|()| seat).unwrap()
    });
    sim.walk(WalkCommand::default().moving(0.0, 1.0), 20);
    assert_eq!(sim.on_stage(move |stage| stage.last_command(player).unwrap().forward), 1.0);
    assert_eq!(sim.position(0), DVec3::new(4.5, 6.0, 0.5));
    sim.run(60);
    sim.on_stage(move |stage| stage.destroy(seat));
    sim.run(120);
    assert_eq!([sim.position(0), sim.players[0].session.body().position()], [DVec3::new(4.5, 1.0, 0.5); 2]);
}

#[test]
fn a_player_above_or_below_all_chunks_keeps_a_view() {
    let mut sim = Sim::new(0, "void", simulated());
    sim.join(options(0).admin_token(TOKEN));
    sim.teleport(0, [0.5, 2040.0, 0.5]);
    sim.walk(WalkCommand::default().fly(true).jump(true), 400);
    assert!(sim.position(0).y > 2080.0 && sim.players[0].session.has_view());
    sim.teleport(0, [0.5, -2040.0, 0.5]);
    sim.walk(WalkCommand::default(), 90);
    assert!(sim.position(0).y > 0.0);
}

#[test]
fn a_sleeper_falls_when_the_mob_under_it_goes_or_its_floor_went_while_unloaded() {
    let mut sim = Sim::with_walker(simulated());
    let (far, solid) =
        (area([500, 0, 0], [500, 9, 0]), WalkSettings::default().with(|it| it.blocks_characters = true));
    let [lower, upper, hermit] = sim.on_stage(move |stage| {
        stage.keep_loaded(far.grown(16)).unwrap();
        [[3.5, 1.0, 0.5], [3.5, 4.0, 0.5], [500.5, 1.0, 0.5]]
            .map(|at| stage.spawn(Spawn::at(at).with(solid)).unwrap())
    });
    sim.run(120);
    sim.on_stage(move |stage| {
        assert!(stage.position(upper).unwrap().y > 2.7 && stage.let_unload(far.grown(16)));
        stage.destroy(lower);
    });
    sim.op(Op::fill(area([400, 0, -100], [600, 0, 100]), "air"));
    sim.on_stage(move |stage| stage.keep_loaded(far.grown(16)).unwrap());
    sim.run(120);
    assert_eq!(
        sim.on_stage(move |stage| [upper, hermit].map(|mob| stage.position(mob).unwrap().y)),
        [1.0, 0.0]
    );
}

#[test]
fn in_a_large_room_players_step_once_a_send_and_go_just_as_far() {
    let mut sim = Sim::with_walker(simulated());
    let walk = |sim: &mut Sim| {
        let (node, from, corrections) =
            (sim.node_of(0), sim.position(0), sim.players[0].session.stats().corrections);
        let mut places = Vec::new();
        for _ in 0..120 {
            sim.walk(WalkCommand::idle(0.0, 0.0).moving(0.0, 1.0), 1);
            places.extend(sim.host.stage("main").unwrap().position(node));
        }
        sim.stand(90);
        assert_eq!(sim.players[0].session.stats().corrections, corrections);
        places.dedup();
        (places.len(), sim.position(0) - from)
    };
    let (steps, way) = walk(&mut sim);
    (1..256).for_each(|player| _ = sim.add_player(options(player).definitions(false)));
    sim.run_until(|sim| sim.players.iter().all(|player| player.session.has_view()));
    let (strides, same_way) = walk(&mut sim);
    assert!(
        steps > 110 && (35..=41).contains(&strides) && same_way == way,
        "{steps} {strides} {way} {same_way}"
    );
    sim.edit(0, &[(worldd_voxel::BlockPos::containing(2.0 * way).offset(2, 1, 0), "stone")]).unwrap();
    sim.assert_converged();
}

#[test]
fn a_player_who_walks_is_told_the_yaw_of_a_teleport() {
    let mut sim = Sim::with_walker(simulated());
    let (node, command) = (sim.node_of(0), WalkCommand::idle(0.0, 0.0).moving(0.0, 1.0));
    let to = Transform::at(sim.position(0) + DVec3::X * 5.0).looking(2.0, 0.0);
    sim.walk(command, 30);
    (0..12).for_each(|_| _ = sim.players[0].session.walk(command));
    sim.on_stage(move |stage| stage.teleport(node, to).unwrap());
    sim.walk(command, 20);
    let told = sim.players[0].events.iter().rev().find_map(|event| match event {
        Event::Teleported(to) => Some(to.yaw()),
        _ => None,
    });
    assert!((told.unwrap() - 2.0).abs() < 0.01, "{told:?}");
}
