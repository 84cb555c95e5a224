//! What holds for the whole cluster, whichever host is told.

use std::thread;

use worldd_client::{Client, CloseCode, Error, Identity, RefusalCode};
use worldd_loadtest::Api;

use crate::rig::{Rig, block_on, hear, wait_until};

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
