//! What players see of each other.

use std::hash::Hasher;

use worldd_client::{DVec3, Event, Transform, Value};

use crate::harness::{Sim, options, settings};

fn others(sim: &Sim, player: usize) -> Vec<(String, DVec3)> {
    let nodes = sim.players[player].session.world().nodes();
    nodes.map(|(_, node)| (node.player_name().unwrap().into(), node.transform().position)).collect()
}

#[test]
fn players_appear_move_and_go() {
    for datagrams in [true, false] {
        let mut sim = Sim::new(0, "void", settings());
        sim.join(options(0).datagrams(datagrams));
        let walker = sim.join(options(1).name("  Zoë <b> "));
        // Across a border between cells, and within the view.
        for step in 1..=20 {
            let place = DVec3::new(0.5 - f64::from(step), 64.0, 0.5);
            sim.players[walker].session.set_transform(Transform::at(place).looking(1.0, -0.5)).unwrap();
            sim.run(6);
            assert_eq!(others(&sim, 0), [("Zoë <b>".into(), place)]);
        }
        let (id, node) = sim.players[0].session.world().nodes().next().unwrap();
        assert!((node.transform().yaw() - 1.0).abs() < 0.02 && (node.transform().pitch + 0.5).abs() < 0.02);
        assert!(matches!(node.field("player", "id"), Some(Value::Text(id)) if id.len() == 32));

        sim.teleport(walker, [200.0, 64.0, 0.0]);
        sim.run(6);
        sim.teleport(walker, [3.0, 64.0, 0.0]);
        sim.run(6);
        sim.disconnect(walker);
        sim.run(6);
        let is_coming_or_going = |event: &&Event| matches!(event, Event::NodeAppeared(node) | Event::NodeRemoved(node) if *node == id);
        let events: Vec<_> = sim.players[0].events.iter().filter(is_coming_or_going).cloned().collect();
        assert_eq!(
            events,
            [Event::NodeAppeared, Event::NodeRemoved]
                .repeat(2)
                .iter()
                .map(|event| event(id))
                .collect::<Vec<_>>()
        );
    }
}

#[test]
fn a_resting_place_arrives_though_every_datagram_is_lost() {
    let mut sim = Sim::with_player();
    let walker = sim.join(options(1).name("walker"));
    sim.weather.datagram_loss = 1.0;
    let rest = DVec3::new(3.25, 1.0, 2.0);
    sim.players[walker].session.set_transform(Transform::at(rest)).unwrap();
    sim.assert_converged();
    assert_eq!(others(&sim, 0), [("walker".into(), rest)]);
}

/// 300 players circle in one place. Returns the simulation, and what player 0 was sent in its last second.
fn crowd(parallel: bool) -> (Sim, u64) {
    let mut settings = settings();
    (settings.room.parallel, settings.room.movement_budget_bytes_per_second) = (parallel, 20_000);
    let mut sim = Sim::new(0, "void", settings);
    (0..300).for_each(|player| _ = sim.add_player(options(player).definitions(false)));
    sim.run_until(|sim| sim.players.iter().all(|player| player.session.has_view()));
    let mut before = 0;
    for tick in 0..90 {
        for (index, player) in sim.players.iter_mut().enumerate() {
            let angle = index as f64 + f64::from(tick) / 60.0;
            player
                .session
                .set_transform(Transform::at([8.0 + 6.0 * angle.cos(), 64.0, 8.0 + 6.0 * angle.sin()]))
                .unwrap();
            player.events.truncate(if tick <= 30 || index > 0 { 0 } else { usize::MAX });
        }
        if tick == 30 {
            before = sim.players[0].session.stats().bytes_received;
        }
        sim.step();
    }
    let bytes = sim.players[0].session.stats().bytes_received - before;
    (sim, bytes)
}

#[test]
fn a_crowd_takes_turns_within_the_budget_on_any_number_of_threads() {
    let (sim, bytes) = crowd(false);
    assert!((15_000..22_000).contains(&bytes), "{bytes} bytes in a second");
    let world = sim.players[0].session.world();
    assert_eq!(
        world.nodes().filter(|(id, _)| sim.players[0].events.contains(&Event::NodeMoved(*id))).count(),
        299
    );

    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    assert_eq!(pool.install(|| crowd(true).0.trace.finish()), sim.trace.finish());
}
