//! What holds for the whole cluster, whichever host is told.

use std::thread;

use worldd_client::{Client, CloseCode, Error, Identity, RefusalCode};
use worldd_loadtest::Api;

use crate::rig::{Rig, block_on, hear, wait_until};
use crate::tap::Mode;

#[test]
fn moderation_reaches_a_player_at_another_host() {
    let rig = Rig::new(2, &[]);
    rig.ok(0, "PUT", "worlds/far", r#"{"generator": "flat"}"#);
    block_on(async {
        let options = rig.options(0).identity(Identity::generate()).world("far").name("ann");
        let (mut ann, mut bob) = (
            Client::connect(options.clone()).await.unwrap(),
            Client::connect(rig.options(1).name("bob")).await.unwrap(),
        );
        let other = rig.host_of(&bob);
        assert_ne!(rig.host_of(&ann), other);
        ann.wait_for_view().await.unwrap();

        bob.say("/msg ann psst").unwrap();
        hear(&mut ann, "psst").await;
        assert_eq!(rig.ok(other, "POST", "announcements", r#"{"text": "hear ye"}"#)["players"], 2);
        hear(&mut ann, "hear ye").await;
        rig.ok(other, "PUT", "players/ann/mute", "");
        hear(&mut ann, "muted").await;

        rig.ok(other, "PUT", "worlds/far/regions/all", r#"{"min": [-9, -9, -9], "max": [9, 9, 9]}"#);
        for block in ["stone", "lamp"].into_iter().cycle() {
            match ann.set_block(worldd_client::BlockPos::new(2, 1, 0), block).await {
                Err(Error::Refused(refusal)) if refusal.code == RefusalCode::Denied => break,
                _ => ann.run_for(std::time::Duration::from_millis(100)).await.unwrap(),
            }
        }
        rig.ok(other, "PUT", "players/ann/role", r#"{"role": "admin"}"#);
        ann.run_until(Client::is_operator).await.unwrap();

        for (method, route, body, expected) in [
            ("POST", "players/ann/kick", "", CloseCode::Kicked),
            ("POST", "bans", r#"{"target": "ann"}"#, CloseCode::Denied),
        ] {
            let mut ann = Client::connect(options.clone()).await.unwrap();
            rig.ok(other, method, route, body);
            assert!(
                matches!(ann.run_until(|_| false).await, Err(Error::Closed { code, .. }) if code == expected),
                "{route}"
            );
        }
        assert!(matches!(Client::connect(options).await, Err(Error::Closed { code: CloseCode::Denied, .. })));
        let mut bob = Client::connect(rig.options(0).name("cy")).await.unwrap();
        rig.ok(1 - rig.host_of(&bob), "DELETE", "players/cy", "");
        assert!(bob.run_until(|_| false).await.is_err());
    });
}

#[test]
fn of_hosts_that_race_for_a_value_one_wins() {
    let rig = Rig::new(3, &[]);
    for route in ["storage/project/crown", &format!("storage/players/{}/crown", "ab".repeat(16))] {
        let winners: Vec<_> = thread::scope(|scope| {
            let claim = |number: usize| {
                rig.api(number % 3).call_with("PUT", route, Some(("If-None-Match", "*")), &number.to_string())
            };
            let threads: Vec<_> = (0..9).map(|number| scope.spawn(move || (number, claim(number)))).collect();
            let outcomes = threads.into_iter().map(|thread| thread.join().unwrap());
            outcomes.filter(|(_, outcome)| !format!("{outcome:?}").contains("answered 412")).collect()
        });
        assert!(matches!(winners[..], [(_, Ok(_))]), "{winners:?}");
        assert_eq!([0, 1, 2].map(|host| rig.ok(host, "GET", route, "")), [winners[0].0; 3]);
    }
}

#[test]
fn tokens_hold_at_every_host_until_any_replaces_their_key() {
    let rig = Rig::new(2, &[]);
    let api = |host: usize, token: &serde_json::Value| {
        Api::new(&rig.hosts[host].daemon.endpoint().http, token.as_str())
    };
    let signed = rig.ok(0, "POST", "tokens", r#"{"name": "mod", "role": "moderator"}"#);
    api(1, &signed["token"]).call("GET", "bans", "").unwrap();
    assert!(api(1, &signed["token"]).call("GET", "worlds/main", "").unwrap_err().to_string().contains("403"));
    rig.ok(0, "POST", "token-key", "");
    wait_until(|| api(1, &signed["token"]).call("GET", "bans", "").is_err());
    let new = rig.ok(1, "POST", "admin-token", "");
    wait_until(|| api(0, &new["admin_token"]).call("GET", "worlds/main", "").is_ok());
    assert!(rig.api(0).call("GET", "worlds/main", "").is_err());
}

#[test]
fn a_lock_outlasts_its_host_until_the_world_is_stopped() {
    let mut rig = Rig::new(2, &[]);
    let owner = rig.owner(0, "main").unwrap();
    rig.ok(0, "PUT", "rooms/main/lock", r#"{"locked": true}"#);
    rig.hosts[owner].daemon.kill().unwrap();
    block_on(async {
        let join = || Client::connect(rig.options(1 - owner));
        assert!(matches!(join().await, Err(Error::Closed { code: CloseCode::Denied, .. })));
        rig.ok(1 - owner, "POST", "rooms/main/stop", "");

        let mut client = join().await.unwrap();
        // There is nowhere else to go, so its client comes back.
        rig.ok(1 - owner, "POST", "rooms/main/stop", "");
        client.ping().await.unwrap();
    });
}

#[test]
fn a_player_who_logs_in_while_being_erased_keeps_what_they_get_afterwards() {
    let rig = Rig::with_game(2, "", "game.on('join', function() chat.say('in') end)");
    let (other, identity) = (1 - rig.owner(0, "main").unwrap(), Identity::generate());
    let (api, player) = (rig.api(other), identity.player_id());
    rig.ok(0, "PUT", "worlds/closed", "{}");
    rig.ok(0, "POST", "rooms/closed/stop", "");
    wait_until(|| rig.owner(other, "closed").is_none());
    rig.hosts[other].to_bucket.set(Mode::Slow(std::time::Duration::from_millis(100)));
    let erasure = thread::spawn(move || api.call("DELETE", &format!("players/{player}"), "").unwrap());
    // It has got as far as the closed world.
    wait_until(|| rig.owner(other, "closed") == Some(other) || erasure.is_finished());
    let route = format!("storage/players/{player}/coins");
    block_on(async {
        let mut client = loop {
            if let Ok(client) = Client::connect(rig.options(1 - other).identity(identity.clone())).await {
                break client;
            }
        };
        hear(&mut client, "in").await;
        erasure.join().unwrap();
        rig.ok(0, "PUT", &route, "5");
        client.close().await;
    });
    wait_until(|| rig.ok(0, "GET", "players", "")["players"][0].is_null());
    assert_eq!(rig.ok(0, "GET", &route, ""), 5);
}
