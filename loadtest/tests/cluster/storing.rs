//! Migration, forks, history, backups and closed worlds, in the bucket.

use std::time::Duration;

use crate::rig::{Rig, wait_until};

#[test]
fn a_world_goes_to_the_bucket_and_back_with_its_history_and_bans() {
    let mut rig = Rig::new(0, &[]);
    let [first, second] = ["first", "second"].map(|name| rig.folder.path().join(name));
    for line in [
        "fill --min 0,0,0 --max 20,9,9 stone --generator flat --seed 1",
        "fill --min 0,5,0 --max 3,5,3 lamp",
        "ban 192.0.2.0/24",
        "fork other",
    ] {
        assert!(rig.command(line, &first)["error"].is_null(), "{line}");
    }
    let (before, report) = (rig.command("census", &first), rig.command("migrate --to bucket", &first));
    assert_eq!(
        (report["worlds"][1]["name"].as_str(), &report),
        (Some("other"), &rig.command("migrate --to bucket", &first))
    );

    (0..2).for_each(|_| rig.add(&[]));
    let host = rig.hosts[1].daemon.data_dir();
    assert_eq!(rig.command("census", &host), before);
    assert!(rig.ok(0, "GET", "bans", "").to_string().contains("192.0.2.0/24"));
    assert_eq!(rig.command("undo", &host)["changed"], 16);
    assert_eq!(rig.command("verify", &host)["damaged"], 0);
    let after = rig.command("census", &host);

    let refusal =
        |data| rig.command("migrate --to folder --world main", data)["error"]["message"].to_string();
    assert!(refusal(&second).contains("rooms stop"));
    rig.command("rooms stop main", &host);
    wait_until(|| rig.owner(0, "main").is_none());
    assert!(refusal(&first).contains("other contents"));
    assert_eq!(refusal(&second), "null");
    assert_eq!([rig.command("census", &second), rig.command("census", &first)], [after, before]);
}

#[test]
fn forks_and_backups_work_from_any_host() {
    let rig = Rig::new(2, &[]);
    let [a, b] = [0, 1].map(|host| rig.hosts[host].daemon.data_dir());
    let run = |line: &str, data| {
        let answer = rig.command(line, data);
        assert!(answer["error"].is_null(), "{line}: {answer}");
        answer
    };
    run("fill --min 0,0,0 --max 9,9,9 stone --world far --generator void", &a);
    let built = run("census --world far", &a);
    run("fork copy --world far", &b);
    let room = run("rooms create far", &b)["name"].as_str().unwrap().to_owned();
    run("backup backups", &a);
    run("fill --min 0,0,0 --max 9,9,9 lamp --world far", &b);
    assert_eq!(
        [run("census --world copy", &a), run(&format!("census --world {room}"), &a)],
        [built.clone(), built.clone()]
    );

    run("restore backups --world far --replace", &b);
    assert_eq!(run("census --world far", &a), built);
    rig.ok(0, "DELETE", "worlds/far", "");
    assert!(rig.api(1).call("GET", "worlds/far", "").unwrap_err().to_string().contains("404"));
    assert_eq!(run("census --world copy", &b), built);
    let single = rig.folder.path().join("single");
    run("restore backups", &single);
    assert_eq!(run("census --world far", &single), built);
}

#[test]
fn edits_cost_etcd_nothing_and_closed_worlds_cost_the_bucket_nothing() {
    let rig = Rig::new(1, &[("CLUSTER_IDLE_SECONDS", "2")]);
    let requests = |kind: &str| rig.hosts[0].daemon.metrics().unwrap().cluster_requests(kind);
    let builders = rig.builders();
    let (before, began, edits) = (requests("etcd"), std::time::Instant::now(), builders.answered());
    wait_until(|| builders.answered() > edits + 500);
    // Five renewals in a lease's time, and a few changes of the host's card.
    assert!(before > 0.0 && requests("bucket_write") > 100.0);
    assert!(requests("etcd") - before < 2.0 * began.elapsed().as_secs_f64() + 6.0);
    rig.judge(builders, 0);

    wait_until(|| rig.ok(0, "GET", "cluster", "")["hosts"][0]["rooms"][0].is_null());
    wait_until(|| {
        let before = ["bucket_read", "bucket_write"].map(requests);
        std::thread::sleep(Duration::from_secs(3));
        before == ["bucket_read", "bucket_write"].map(requests)
    });
    assert_eq!(rig.ok(0, "GET", "worlds/w-1/blocks/0,8,0", "")["block"], "stone");
}
