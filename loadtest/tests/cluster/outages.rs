//! Trouble with etcd and with the bucket, under edits.

use std::process::Command;
use std::time::Duration;

use worldd_loadtest::services::program;

use crate::rig::{Rig, go_on, wait_until};
use crate::tap::Mode;

#[test]
fn a_host_that_is_cut_off_from_etcd_stands_down_and_comes_back() {
    let rig = Rig::new(3, &[]);
    let builders = rig.builders();
    let players = rig.players_at(&builders, 0);
    rig.hosts[0].to_etcd.set(Mode::Stalled);
    wait_until(|| builders.moves() >= players);
    // What it has in memory is outdated by now.
    let read = rig.api(0).call("GET", "worlds/w-1/blocks/0,8,0", "").unwrap_err().to_string();
    assert!(read.contains("503") && !rig.api(0).is_ready(), "{read}");
    rig.hosts[0].to_etcd.set(Mode::Open);
    wait_until(|| rig.api(0).is_ready());
    rig.judge(builders, 0);
}

#[test]
fn a_host_that_is_cut_off_from_the_bucket_leaves_its_worlds_to_the_others() {
    let rig = Rig::new(3, &[]);
    let builders = rig.builders();
    for (host, mode) in [(0, Mode::Stalled), (1, Mode::Refusing)] {
        let moves = builders.moves() + rig.players_at(&builders, host);
        rig.hosts[host].to_bucket.set(mode);
        wait_until(|| builders.moves() >= moves);
        assert!(!rig.api(host).is_ready());
        // The writes that were held up arrive now, behind the new owners' fences.
        rig.hosts[host].to_bucket.set(Mode::Open);
        wait_until(|| rig.api(host).is_ready());
    }
    rig.judge(builders, 0);
}

#[test]
fn edits_wait_for_a_bucket_that_is_slow_or_errs() {
    let rig = Rig::new(2, &[]);
    let builders = rig.builders();
    let delay = Duration::from_millis(500);
    rig.hosts.iter().for_each(|host| host.to_bucket.set(Mode::Slow(delay)));
    go_on(&builders);
    builders.forget_waits();
    go_on(&builders);
    assert!(
        builders.wait(0.0) >= delay.mul_f32(0.98),
        "an edit was acknowledged before the bucket had answered"
    );
    rig.hosts.iter().for_each(|host| host.to_bucket.set(Mode::Erring));
    (0..5).for_each(|_| go_on(&builders));
    rig.hosts.iter().for_each(|host| host.to_bucket.set(Mode::Open));
    rig.judge(builders, 0);
}

#[test]
fn edits_wait_for_an_etcd_that_restarts() {
    let mut rig = Rig::new(3, &[]);
    let builders = rig.builders();
    for pause in [0, 8] {
        rig.etcd.restart(Duration::from_secs(pause)).unwrap();
        wait_until(|| (0..3).all(|host| rig.api(host).is_ready()));
        go_on(&builders);
    }
    rig.judge(builders, 0);
}

#[test]
fn a_watch_catches_up_after_a_break_that_etcd_has_no_history_of() {
    let rig = Rig::new(2, &[("CLUSTER_LEASE_SECONDS", "20")]);
    rig.hosts[1].to_etcd.set(Mode::Refusing);
    rig.ok(0, "POST", "worlds/main/fork", r#"{"name": "copy"}"#);
    rig.ok(0, "POST", "rooms/copy/stop", "");
    let token = rig.ok(0, "POST", "admin-token", "")["admin_token"].as_str().unwrap().to_owned();
    let etcdctl = |line: &str| {
        let mut command = Command::new(program("etcdctl").unwrap());
        let output = command
            .env_clear()
            .arg(format!("--endpoints={}", rig.etcd.address))
            .args(line.split(' '))
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        output.stdout
    };
    let put: serde_json::Value = serde_json::from_slice(&etcdctl("put other 1 -w json")).unwrap();
    etcdctl(&format!("compact {} --physical", put["header"]["revision"]));

    rig.hosts[1].to_etcd.set(Mode::Open);
    let api = worldd_loadtest::Api::new(&rig.hosts[1].daemon.endpoint().http, Some(&token));
    wait_until(|| api.call("GET", "rooms", "").is_ok_and(|rooms| rooms.to_string().contains("copy")));
}

#[test]
fn a_host_with_no_players_that_loses_the_bucket_gives_up_the_roster() {
    let rig = Rig::new(2, &[]);
    let keeper = rig.owner(0, ".meta").unwrap();
    rig.hosts[keeper].to_bucket.set(Mode::Refusing);
    wait_until(|| rig.api(1 - keeper).call("PUT", "storage/project/key", "1").is_ok());
    wait_until(|| !rig.api(keeper).is_ready());
    assert_eq!(rig.ok(1 - keeper, "GET", "worlds/main", "")["name"], "main");
}
