//! Hosts that die, freeze, are drained and restart, under edits.

use std::thread;
use std::time::Duration;

use rustix::process::Signal;

use crate::rig::{Rig, go_on, wait_until};
use crate::tap::Mode;

#[test]
fn the_players_of_a_killed_owner_go_on_elsewhere() {
    let mut rig = Rig::new(3, &[]);
    let builders = rig.builders();
    // It also keeps the roster, which every login needs.
    let victim = rig.owner(0, ".meta").unwrap();
    let players = rig.players_at(&builders, victim);
    rig.hosts[victim].daemon.kill().unwrap();
    wait_until(|| builders.moves() >= players);
    assert_eq!(rig.judge(builders, (victim + 1) % 3).worlds_by_host.len(), 2);
}

#[test]
fn an_owner_that_is_frozen_past_its_lease_acknowledges_nothing_when_it_wakes() {
    let rig = Rig::new(3, &[]);
    let builders = rig.builders();
    let world = builders.worlds.iter().find(|world| rig.owner(1, world) == Some(1)).unwrap().clone();
    let (players, api) = (rig.players_at(&builders, 1), rig.api(1));
    rig.hosts[1].daemon.signal(Signal::STOP).unwrap();
    // It finds this waiting when it wakes, while it still has the world in memory.
    let edit = r#"{"ops": [{"op": "set", "at": [-5, 20, -5], "block": "lamp"}]}"#;
    let route = format!("worlds/{world}/edits");
    let late = thread::spawn(move || api.call("POST", &route, edit));
    wait_until(|| builders.moves() >= players);
    rig.hosts[1].daemon.signal(Signal::CONT).unwrap();
    let answer = late.join().unwrap();
    let block = &rig.ok(0, "GET", &format!("worlds/{world}/blocks/-5,20,-5"), "")["block"];
    assert!(answer.is_err() || block == "lamp", "{answer:?}");
    assert!(answer.is_ok() || format!("{answer:?}").contains("lease"), "{answer:?}");

    wait_until(|| rig.hosts[1].daemon.log().contains("joined its cluster again"));
    assert_eq!(rig.judge(builders, 1).worlds_by_host["h1"], 0);
}

#[test]
fn hosts_that_race_to_open_a_world_get_one_owner() {
    let rig = Rig::new(3, &[]);
    rig.ok(0, "PUT", "worlds/race", r#"{"generator": "void"}"#);
    for round in 0..5 {
        rig.ok(round % 3, "POST", "rooms/race/stop", "");
        let mut numbers: Vec<_> = thread::scope(|scope| {
            let edit = |index: usize| {
                let body =
                    format!(r#"{{"ops": [{{"op": "set", "at": [{index}, {round}, 0], "block": "stone"}}]}}"#);
                rig.ok(index % 3, "POST", "worlds/race/edits", &body)["edit"].as_u64().unwrap()
            };
            let threads: Vec<_> = (0..6).map(|index| scope.spawn(move || edit(index))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        });
        numbers.sort_unstable();
        assert_eq!(numbers, Vec::from_iter((1..=6).map(|it| 6 * round as u64 + it)));
    }
    assert_eq!(rig.ok(2, "GET", "worlds/race/census", "")["non_air"], 30);
}

#[test]
fn a_host_that_is_frozen_between_its_claim_and_opening_disturbs_no_later_owner() {
    let mut rig = Rig::new(1, &[]);
    rig.ok(0, "PUT", "worlds/w-1", r#"{"generator": "flat"}"#);
    rig.ok(0, "POST", "rooms/w-1/stop", "");
    wait_until(|| rig.owner(0, "w-1").is_none());
    rig.hosts[0].to_bucket.set(Mode::Stalled);
    let api = rig.api(0);
    let opening = thread::spawn(move || api.call("PUT", "rooms/w-1/lock", r#"{"locked": false}"#));
    wait_until(|| rig.owner(0, "w-1").is_some());
    rig.hosts[0].daemon.signal(Signal::STOP).unwrap();
    let frozen = rig.hosts.remove(0);
    rig.hosts.push(rig.start("h1", &[]).unwrap());
    let builders = rig.builders();

    frozen.to_bucket.set(Mode::Open);
    frozen.daemon.signal(Signal::CONT).unwrap();
    _ = opening.join().unwrap();
    wait_until(|| frozen.daemon.log().contains("joined its cluster again"));
    assert_eq!(rig.judge(builders, 0).moves, 0);
    assert!(!rig.hosts[0].daemon.log().contains("ERROR"));
}

#[test]
fn a_drain_hands_over_worlds_and_players_and_takes_no_more() {
    let rig = Rig::new(2, &[]);
    let builders = rig.builders();
    let players = rig.players_at(&builders, 0);
    assert!(
        rig.command("cluster drain H0", &rig.hosts[1].daemon.data_dir())["moved"].as_u64().unwrap()
            >= players / 2
    );
    assert!(!rig.api(0).is_ready() && rig.api(1).is_ready());
    rig.ok(0, "PUT", "worlds/later", "{}");
    assert_eq!([rig.owner(1, "later"), rig.owner(1, ".meta")], [Some(1); 2]);
    let alone = rig.command("cluster drain h1", &rig.hosts[1].daemon.data_dir());
    assert!(alone["error"]["message"].as_str().unwrap().contains("no other host"), "{alone}");
    let verdict = rig.judge(builders, 0);
    assert_eq!((verdict.moves, verdict.worlds_by_host["h1"]), (players, 6));
}

#[test]
fn a_host_that_dies_in_the_middle_of_its_drain_loses_nothing() {
    let mut rig = Rig::new(3, &[]);
    let builders = rig.builders();
    let (players, api) = (rig.players_at(&builders, 2), rig.api(0));
    rig.hosts[2].to_bucket.set(Mode::Slow(Duration::from_millis(400)));
    let drain = thread::spawn(move || api.call("POST", "cluster/hosts/h2/drain", ""));
    wait_until(|| {
        rig.ok(0, "GET", "rooms", "")["rooms"]
            .as_array()
            .unwrap()
            .iter()
            .any(|room| room["state"] == "stopping")
    });
    rig.hosts[2].daemon.kill().unwrap();
    assert!(drain.join().unwrap().is_err());
    wait_until(|| builders.moves() >= players);
    assert_eq!(rig.ok(0, "GET", "players", "")["players"].as_array().unwrap().len(), 12);
    rig.judge(builders, 0);
}

#[test]
fn all_hosts_restart_in_turn_and_players_only_pause() {
    let mut rig = Rig::new(3, &[]);
    let builders = rig.builders();
    for host in &mut rig.hosts {
        host.daemon.stop().and_then(|()| host.daemon.restart()).unwrap();
        go_on(&builders);
    }
    assert!(rig.hosts.iter().all(|host| !host.daemon.log().contains("ERROR")));
    assert!(rig.judge(builders, 0).moves >= 12);
}
