//! Tokens, roles and moderation in the real program.

mod issuer;

use std::fs::{self, File};

use rustix::process::Signal;
use serde_json::{Value, json};
use worldd_client::{BlockPos, Client, CloseCode, Endpoint, Error, Options};

use crate::people::{ask, ending, join};
use crate::support::{Api, Daemon, Folder, block_on};

const CELL: BlockPos = BlockPos::new(1, 1, 1);
const SET: &str = r#"{"ops": [{"op": "set", "at": [1, 1, 1], "block": "lamp"}]}"#;

fn serve_with(folder: &Folder, config: &str) -> Daemon {
    fs::write(folder.0.path().join("worldd.toml"), config).unwrap();
    folder.serve("--generator flat --config worldd.toml")
}

fn token(folder: &Folder, line: &str) -> String {
    folder.json(&format!("token {line}"))["token"].as_str().unwrap().into()
}

/// The status of a request with a token.
fn status(api: &Api, token: &str, line: &str, body: &str) -> u16 {
    let (method, route) = line.split_once(' ').unwrap();
    api.raw(method, &format!("/v1/{route}"), &[("Authorization", &format!("Bearer {token}"))], body)
        .unwrap()
        .0
}

async fn refusal(options: Options) -> String {
    match Client::connect(options).await {
        Err(Error::Closed { code: CloseCode::Denied | CloseCode::Full, reason, .. }) => reason,
        other => panic!("{:?}", other.map(|client| client.player_id())),
    }
}

fn names(api: &Api) -> Vec<Value> {
    api.ok("GET", "players", "")["players"].as_array().unwrap().iter().map(|it| it["name"].clone()).collect()
}

#[test]
fn a_token_is_one_player_on_any_key_until_it_is_ended() {
    let folder = Folder::new();
    folder.json("pregen --generator flat --min 0,0,0 --max 0,0,0");
    let (ann, brief) = (token(&folder, "Ann"), token(&folder, "bob --for 1s"));
    let daemon = serve_with(&folder, "guests.enabled = false");
    block_on(async {
        assert!(refusal(daemon.named("Ann")).await.contains("takes no guests"));
        assert!(refusal(daemon.options().token(&ann[..ann.len() - 2])).await.contains("token is wrong"));
        let mut first = join(daemon.named("eve").token(&ann)).await;
        let mut second = join(daemon.options().token(token(&folder, "ann"))).await;
        assert_eq!(
            (ending(&mut first).await.0, first.player_id()),
            (CloseCode::Replaced, second.player_id())
        );
        assert_eq!(names(&daemon.api), ["Ann"]);
        crate::support::wait_for(|| (status(&daemon.api, &brief, "GET bans", "") == 401).then_some(()));
        assert!(refusal(daemon.options().token(&brief)).await.contains("expired"));

        folder.json("erase ann --yes");
        assert_eq!(ending(&mut second).await.0, CloseCode::Denied);
        let again = token(&folder, "Ann");
        assert!(refusal(daemon.options().token(&ann)).await.contains("erased"));
        join(daemon.options().token(&again)).await;
        folder.json("token --rotate key");
        assert!(refusal(daemon.options().token(&again)).await.contains("token is wrong"));
    });
}

#[test]
fn http_goes_by_the_role_that_a_token_has_now() {
    let folder = Folder::new();
    let daemon = serve_with(&folder, "guests.bulk_edits = true");
    let (api, ann) = (&daemon.api, token(&folder, "ann"));
    folder.json("token bob");
    folder.json("protect town --min 5,0,0 --max 9,9,9");
    let in_town = SET.replace("[1,", "[5,");
    let requests = [
        ("POST worlds/main/edits", SET),
        ("POST worlds/main/edits", &in_town),
        ("PUT players/bob/mute", ""),
        ("GET audit", ""),
        ("GET worlds/main/census", ""),
        ("POST worlds/main/rollback", r#"{"since": "1h"}"#),
        ("POST tokens", r#"{"name": "ann", "role": "admin"}"#),
        ("POST login-links", ""),
    ];
    assert_eq!(status(api, &ann, "POST worlds/main/edits", SET), 403, "she is not in the world");
    assert_eq!(status(api, &ann, "POST worlds/main/edits", &" ".repeat(65 << 10)), 413);
    block_on(async {
        for (role, allowed) in [("visitor", 0), ("builder", 1), ("moderator", 3), ("admin", requests.len())] {
            folder.json(&format!("role ann {role}"));
            let _playing = join(daemon.options().token(&ann)).await;
            for (index, (line, body)) in requests.iter().enumerate() {
                assert_eq!(
                    status(api, &ann, line, body),
                    if index < allowed { 200 } else { 403 },
                    "{role}: {line}"
                );
            }
        }
    });
    assert!(folder.run("history 5,1,1").stdout.contains("ann"));
    folder.json("ban ann");
    assert_eq!(status(api, &ann, "GET bans", ""), 401);
}

#[test]
fn the_commands_say_the_same_on_a_stopped_store_and_a_running_one() {
    let script = [
        "role ann Moderator",
        "role",
        "mute ann noise",
        "ban 2001:db8::1/64 spam",
        "ban ann",
        "bans",
        "allow ann",
        "allowlist on",
        "allowlist",
        "players ann",
        "unban 2001:db8::/64",
        "unmute ann",
        "disallow ann",
        "protect town --min -9,0,0 --max 0,9,9",
        "trust town ann",
        "regions",
        "untrust town ann",
        "unprotect town",
        "unprotect town",
        "role ann none",
        "announce hello",
        "kick ann",
        "players",
    ];
    let transcript = |is_running: bool| {
        let folder = Folder::new();
        let daemon = folder.serve("--generator flat");
        block_on(async { join(daemon.named("ann")).await.close().await });
        crate::support::wait_for(|| names(&daemon.api).is_empty().then_some(()));
        let _daemon = is_running.then_some(daemon);
        let said = script.map(|line| folder.run(line)).map(|ran| (ran.status, ran.stdout + &ran.stderr));
        (said, folder.json("audit")["entries"].as_array().unwrap().len())
    };
    let (said, acts) = transcript(false);
    assert_eq!((said.clone(), acts), transcript(true));
    assert_eq!((said.iter().filter(|(status, _)| *status != 0).count(), acts), (2, 17), "{said:#?}");
    assert!(said[5].1.contains("2001:db8::/64 is banned by \"operator\", for \"spam\""), "{}", said[5].1);
}

#[test]
fn a_new_admin_token_ends_the_old_one_and_no_secret_is_logged() {
    let folder = Folder::new();
    let (mut command, log) =
        (folder.command("serve --listen 127.0.0.1:0 --http 127.0.0.1:0"), folder.0.path().join("log"));
    command
        .args(["--generator", "flat"])
        .env("WORLDD_LOG", "worldd=trace,audit=trace")
        .stderr(File::create(&log).unwrap());
    let daemon = folder.spawn(command);
    let (old, ann, link) =
        (daemon.api.endpoint.admin_token.clone(), token(&folder, "ann"), folder.json("link"));
    let new = block_on(async {
        let (mut operator, mut guest) =
            (join(daemon.operator("op")).await, join(daemon.options().token(&ann)).await);
        refusal(daemon.options().token(format!("{old}x"))).await;
        let new = folder.json("token --rotate admin")["admin_token"].as_str().unwrap().to_owned();
        assert_eq!(ending(&mut operator).await.0, CloseCode::Denied);
        refusal(daemon.operator("op")).await;
        assert!(join(daemon.options().admin_token(&new)).await.is_operator());
        guest.set_block(CELL, "glass").await.unwrap();
        new
    });
    let code = link["url"].as_str().unwrap().split_once("login=").unwrap().1;
    assert_eq!(daemon.api.raw("POST", "/login", &[], &json!({"code": code}).to_string()).unwrap().0, 401);
    assert_eq!(
        [&old, &new].map(|token| status(&daemon.api, token, "POST worlds/main/edits", SET)),
        [401, 200]
    );
    assert_eq!(Endpoint::read(folder.data()).unwrap().admin_token, new);

    let audit = folder.run("audit").stdout;
    assert!(
        audit.contains("\"operator\" POST /v1/admin-token: 200 OK") && audit.contains("main/edits"),
        "{audit}"
    );
    daemon.signal(Signal::TERM);
    assert_eq!(daemon.exit_status(), Some(0));
    let (logged, key) =
        (fs::read_to_string(log).unwrap() + &audit, fs::read_to_string(folder.data().join("token-key")));
    assert!(logged.contains("logged in"));
    assert!([&old, &new, &ann, code, key.unwrap().trim()].iter().all(|secret| !logged.contains(secret)));
}

#[test]
fn a_load_test_has_its_own_fork_and_leaves_nothing() {
    let folder = Folder::new();
    let daemon = serve_with(&folder, "guests.enabled = false\nplayers.per_address = 1");
    let test = folder.json("token --load-test 2 --address 127.0.0.1");
    let (api, bots, fork) = (&daemon.api, test["token"].as_str().unwrap(), test["world"].as_str().unwrap());
    let reads = [format!("GET worlds/{fork}/blocks/0,0,0"), "GET worlds/main".into(), "GET players".into()];
    assert_eq!(reads.map(|line| status(api, bots, &line, "")), [200, 403, 403]);
    block_on(async {
        let (mut one, _two) =
            (join(daemon.named("bot").token(bots)).await, join(daemon.options().token(bots)).await);
        assert!(refusal(daemon.options().token(bots)).await.contains("is for 2 players"));
        one.set_block(CELL, "glass").await.unwrap();
        assert!(one.set_block(CELL.offset(99, 0, 0), "glass").await.is_err(), "the other limits hold");
        assert_eq!(
            (ask(&mut one, "/join main").await.as_str(), one.room()),
            ("a load test stays in its own room", fork)
        );
        let elsewhere = token(&folder, "--load-test 2 --address 192.0.2.1 --for 1s");
        refusal(daemon.options().token(elsewhere)).await;
    });
    let rooms = || api.ok("GET", "rooms", "")["rooms"].as_array().unwrap().len();
    crate::support::wait_for(|| (rooms() == 2).then_some(()));
    assert_eq!(api.get("blocks/1,1,1")["block"], "air");
    folder.assert_fails("players bot", 1, "no player");
}
