//! Backing up a data folder, and bringing all of it back.

use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rustix::fs::{CWD, FileType, Mode, mknodat};
use rustix::process::Signal;
use serde_json::json;

use super::*;
use crate::support::{Api, Killed, wait_for};

#[test]
fn a_backup_under_edits_is_of_one_moment_across_worlds() {
    let folder = built();
    folder.json("fork twin");
    let daemon = folder.serve("");
    let (rounds, is_done) = (AtomicU64::new(0), AtomicBool::new(false));
    let mut made = Vec::new();
    std::thread::scope(|scope| {
        // Each round sets two cells in one world, and then in the other.
        scope.spawn(|| {
            for round in (0..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                let set = |x| json!({"op": "set", "at": [x + round % 16, 500, round / 16], "block": "stone"});
                for world in ["main", "twin"] {
                    let body = json!({"ops": [set(0), set(5000)]}).to_string();
                    assert_eq!(
                        daemon.api.call("POST", &format!("{world}/edits"), None, &body).unwrap().0,
                        200
                    );
                }
                rounds.fetch_add(1, Ordering::Relaxed);
            }
        });
        for least in [3, 10, 20] {
            let before = wait_for(|| Some(rounds.load(Ordering::Relaxed)).filter(|rounds| *rounds >= least));
            made.push((before, folder.run("backup vault --json")));
        }
        is_done.store(true, Ordering::Relaxed);
    });
    for (acknowledged, ran) in made {
        let (made, other): (Value, _) = (ran.stdout.parse().unwrap(), folder.elsewhere());
        let restored = other.json(&format!("restore vault --backup {}", made["id"].as_str().unwrap()));
        assert_eq!((&restored["worlds"], &restored["damaged"]), (&json!(["main", "twin"]), &json!(0)));
        let count = |world| {
            other.json(&format!("census --world {world} --min 0,500,0 --max 6000,500,999"))["non_air"].take()
        };
        let [main, twin] = ["main", "twin"].map(|world| count(world).as_u64().unwrap());
        assert!(
            main % 2 == 0 && [0, 2].contains(&(main - twin)) && twin >= 2 * acknowledged,
            "{main} {twin}"
        );
    }
}

#[test]
fn values_bans_and_games_come_back_and_keys_only_by_consent() {
    let folder = built();
    folder.json("new game");
    let daemon = folder.serve("");
    folder.json("rooms stop main");
    folder.json("deploy game");
    daemon.api.ok("PUT", "storage/project/score", "41");
    daemon.api.ok("POST", "bans", r#"{"target": "192.0.2.0/24", "reason": "floods"}"#);
    let state = |api: &Api| ["storage/project/score", "bans", "game"].map(|route| api.ok("GET", route, ""));
    assert!(state(&daemon.api)[1].to_string().contains("floods"));

    for flag in ["", " --keys"] {
        let made = folder.json(&format!("backup vault{flag}"));
        let other = folder.elsewhere();
        assert_eq!([&made["keys"], &other.json("restore vault")["keys"]], [&json!(!flag.is_empty()); 2]);
        let mode =
            |name| other.data().join(name).metadata().ok().map(|file| file.permissions().mode() & 0o777);
        assert_eq!(
            ["certificate.pem", "admin-token", "token-key"].map(mode),
            [(!flag.is_empty()).then_some(0o600); 3]
        );
        assert_eq!(other.hash_of(""), folder.hash_of(""));
        let again = other.serve("");
        assert_eq!(state(&again.api), state(&daemon.api));
        let secrets = |api: &Api| (api.endpoint.admin_token.clone(), api.endpoint.cert_sha256.clone());
        assert_eq!(secrets(&again.api) == secrets(&daemon.api), !flag.is_empty());
    }
}

#[test]
fn a_point_in_time_has_just_the_edits_up_to_it() {
    let folder = built();
    let mut moments = Vec::new();
    for line in [
        "backup vault",
        "fill --min 0,60,0 --max 3,99,3 lamp",
        "fill --min -200,40,-200 --max 200,100,30 sand",
        "undo",
        "trim",
        "fill --min 2,60,2 --max 2,61,2 oak_fence",
    ] {
        folder.json(line);
        moments.push((mark(), folder.hash_of(AREA)));
    }
    let last = folder.json("backup vault");
    folder.json("fill --min 0,60,0 --max 3,99,3 dirt");
    for (undone, (time, hash)) in [4, 3, 2, 1, 1, 0].into_iter().zip(&moments) {
        let other = folder.elsewhere();
        let restored = other.json(&format!("restore vault --at {time}"));
        assert_eq!(
            [&restored["backup"], &restored["time"], &restored["undone_edits"], &other.hash_of(AREA)],
            [&last["id"], &json!(time), &json!(undone), hash]
        );
    }

    // History and light go on from there.
    let other = folder.elsewhere();
    other.json(&format!("restore vault --at {}", moments[1].0));
    assert_eq!(other.json("get 4,99,3")["light"]["r"], 14);
    other.json("undo");
    assert_eq!((&other.hash_of(AREA), &other.json("verify")["damaged"]), (&moments[0].1, &json!(0)));
    assert_eq!(folder.elsewhere().json("restore vault --at 0s")["time"], last["time"]);

    let unkept = mark();
    folder.json("settings --history-days 0");
    folder.json("fill --min 0,60,0 --max 0,60,0 glass");
    folder.json("backup vault");
    let other = folder.elsewhere();
    other.assert_fails(&format!("restore vault --at {unkept}"), 1, "reaches back only to");
    assert!(!other.data().exists());
}

#[test]
fn a_restore_that_fails_or_is_killed_leaves_nothing_that_opens() {
    let folder = built();
    let (first, other) = (folder.json("backup vault"), folder.elsewhere());
    let segment = largest_file(&folder.vault().join("segments"), "");
    let bytes = fs::read(&segment).unwrap();
    flip(&segment, 50);
    other.assert_fails("restore vault", 1, segment.file_name().unwrap().to_str().unwrap());
    assert!(!other.data().exists());
    assert_eq!(other.failing_json("backups vault --check")["unreadable"][0]["id"], first["id"]);

    // A pipe in its place holds the restore up in the middle.
    fs::remove_file(&segment).unwrap();
    mknodat(CWD, &segment, FileType::Fifo, Mode::RWXU, 0).unwrap();
    let restoring = Killed(other.command("restore vault").spawn().unwrap());
    let pipe = fs::File::options().write(true).open(&segment).unwrap();
    other.assert_fails("restore vault", 1, "in use by another");
    drop((restoring, pipe));
    for line in ["verify", "serve --listen 127.0.0.1:0 --http 127.0.0.1:0", "backup more", "repair"] {
        other.assert_fails(line, 1, "run `worldd restore` again");
    }
    fs::remove_file(&segment).unwrap();
    fs::write(&segment, bytes).unwrap();
    other.json("restore vault");
    assert_eq!(other.hash_of(""), folder.hash_of(""));

    // An older backup is never taken for the newest without a word.
    let second = folder.json("backup vault");
    flip(&folder.vault().join("backups").join(second["id"].as_str().unwrap()), 50);
    folder.elsewhere().assert_fails("restore vault", 1, "pick one with --backup");
}

#[test]
fn a_mistake_is_named_and_changes_nothing() {
    let folder = built();
    let hash = folder.hash_of("");
    let other = folder.elsewhere();
    other.assert_fails("restore vault", 1, "there is no backup in vault");
    other.assert_fails("backup vault", 1, "there is no world");
    let id = folder.json("backup vault")["id"].take();
    fs::write(folder.0.path().join("file"), "").unwrap();
    std::os::unix::fs::symlink(folder.data(), folder.0.path().join("link")).unwrap();
    for (line, status, part) in [
        ("backup", 1, "backup.target"),
        ("backup file", 1, "can't write in"),
        ("backup link/copies", 1, "in the data folder"),
        ("backup ftp://somewhere", 1, "give a folder"),
        ("backup vault --keep-last 0", 2, "--keep-last"),
        ("backup vault --world main", 1, "every world"),
        ("restore vault", 1, "is not empty"),
        ("restore vault --replace", 1, "--world"),
        ("restore vault --world main", 1, "--replace"),
        ("restore vault --world nowhere", 1, "no world named"),
        ("restore vault --world main --replace --backup ../x", 1, "there is no backup"),
        ("restore vault --world main --replace --at soon", 1, "neither a while"),
        ("restore vault --world main --replace --at 2999-01-01", 1, "in the future"),
        ("restore vault --min 0,0,0 --max 99999,999,99999", 1, "split it"),
        ("restore vault --min 0,0,0 --max 0,9999,0", 1, "outside the world"),
        ("restore vault --min 0,0,0 --max 1,1,1 --as nowhere", 1, "nowhere"),
        ("verify --repair --from nothing --regenerate", 1, "there is no backup"),
        ("verify --regenerate", 2, "--repair"),
    ] {
        folder.assert_fails(line, status, part);
    }
    assert!(folder.hash_of("") == hash && !other.data().exists());

    // A daemon that starts on an emptied folder must neither prune the good backups nor hide them.
    other.json("get 0,0,0 --seed 1");
    assert_eq!(other.json("backup vault --keep-last 1")["pruned"], json!([]));
    folder.elsewhere().assert_fails("restore vault", 1, id.as_str().unwrap());
}

#[test]
fn the_daemon_backs_up_on_its_schedule_and_says_when_it_cannot() {
    let folder = built();
    let config = |every| {
        let text = format!(
            "[backup]\ntarget = 'vault'\nevery = '{every}'\nkeep_last = 2\nkeep_days = 0\nkeep_weeks = 0"
        );
        fs::write(folder.0.path().join("worldd.toml"), text).unwrap();
    };
    config("0s");
    folder.assert_fails("serve --config worldd.toml", 1, "backup.every");
    config("1s");
    let daemon = folder.serve("--config worldd.toml");
    let ids = || {
        daemon.api.ok("GET", "backups", "")["backups"]
            .as_array()
            .map(|all| all.iter().map(|it| it["id"].clone()).collect::<Vec<_>>())
    };
    let first = wait_for(|| ids()?.first().cloned());
    wait_for(|| ids().filter(|ids| ids.len() == 2 && !ids.contains(&first)));
    assert!(daemon.api.metric("worldd_backup_timestamp_seconds") > 1e9);
    assert_eq!(folder.json("backups")["schedule"]["every_seconds"], 1);

    let leases = folder.vault().join("leases");
    wait_for(|| fs::remove_dir(&leases).and_then(|()| fs::write(&leases, "")).ok());
    wait_for(|| (daemon.api.metric("worldd_backup_failures_total") > 0.0).then_some(()));
    wait_for(|| {
        daemon.api.ok("GET", "backups", "")["schedule"]["error"]
            .as_str()?
            .contains("can't write")
            .then_some(())
    });
    fs::remove_file(&leases).unwrap();
    wait_for(|| daemon.api.ok("GET", "backups", "")["schedule"]["error"].is_null().then_some(()));
    daemon.signal(Signal::TERM);
    assert_eq!(daemon.exit_status(), Some(0));

    config("1d");
    let newest = folder.json("backups vault --check")["backups"].as_array_mut().unwrap().pop().unwrap();
    let daemon = folder.serve("--config worldd.toml");
    let schedule = wait_for(|| {
        Some(daemon.api.ok("GET", "backups", "")["schedule"].take()).filter(|it| it["next"].is_string())
    });
    assert_eq!(schedule["last"], newest["time"]);
    assert!(schedule["next"].as_str().unwrap()[..10] > newest["time"].as_str().unwrap()[..10]);
}

/// Every later version must pass this with the same files.
#[test]
fn a_backup_in_format_1_restores() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/daemon/backups/format-1");
    let folder = Folder::new();
    std::os::unix::fs::symlink(source, folder.vault()).unwrap();
    folder.json("restore vault");
    let hashes = ["", "--world plot"].map(|flags| folder.hash_of(flags));
    assert_eq!(hashes, ["3d763a6e6cb14c3f578ab9cb80108e16", "e77450e37b081f2cdc35575007aa4674"]);
}
