//! Matchmaking, and players who go from host to host.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::future::join_all;
use worldd_client::{Client, CloseCode, Error, Identity};

use crate::rig::{Rig, block_on, hear, wait_until};
use crate::tap::Mode;

const ARENA: &str = "[rooms.arena]\ngenerator = 'flat'\nplayers = 2\n";

/// Coins go from a player's values into the data of a move, and back on arrival.
const SCRIPT: &str = r#"
game.on("join", function(player, data)
    local values = storage.of(player)
    values:set("joins", (values:get("joins") or 0) + 1)
    values:set("gifts", (values:get("gifts") or 0) + (if data then data.gift else 0))
    chat.say("{} is in {} with {} joins and {} gifts", player:name(), room.name, values:get("joins"), (values:get("gifts")))
end)
chat.command("go", { args = { { name = "to" } } }, function(_, args)
    rooms.move(room.players(), args.to, { gift = 1 })
end)"#;

/// Makes a world on each host, and gives their names by host.
fn world_on_each(rig: &Rig) -> Vec<String> {
    let names: Vec<_> = (0..3 * rig.hosts.len()).map(|number| format!("w{number}")).collect();
    names.iter().for_each(|name| _ = rig.ok(0, "PUT", &format!("worlds/{name}"), "{}"));
    (0..rig.hosts.len())
        .map(|host| names.iter().find(|name| rig.owner(host, name) == Some(host)).unwrap().clone())
        .collect()
}

#[test]
fn a_party_goes_round_the_hosts_with_its_values_and_data_once() {
    let rig = Rig::with_game(3, "", SCRIPT);
    let worlds = world_on_each(&rig);
    block_on(async {
        let join = |host, name| Client::connect(rig.options(host).world(&worlds[0]).name(name));
        let mut party = [join(1, "ann").await.unwrap(), join(2, "bob").await.unwrap()];
        hear(&mut party[0], "bob is in").await;
        for step in 1..=4 {
            let (host, world) = (step % 3, &worlds[step % 3]);
            party[0].say(&format!("/go {world}")).unwrap();
            let news = ["ann", "bob"].map(|name| format!("{name} is in {world}"));
            for line in join_all(party.iter_mut().zip(&news).map(|(client, news)| hear(client, news))).await {
                assert!(line.ends_with(&format!("with {} joins and {step} gifts", step + 1)), "{line}");
            }
            assert_eq!(party.each_ref().map(|client| rig.host_of(client)), [host; 2]);
        }
        let route = format!("storage/players/{}/gifts", party[0].player_id());
        assert_eq!([0, 1, 2].map(|host| rig.ok(host, "GET", &route, "")), [4; 3]);
    });
}

#[test]
fn a_player_and_their_values_exist_once_whichever_host_dies_in_their_move() {
    for victim in [0, 1] {
        let mut rig = Rig::with_game(3, "", SCRIPT);
        let worlds = world_on_each(&rig);
        block_on(async {
            let mut client = Client::connect(rig.options(2).world(&worlds[0]).name("ann")).await.unwrap();
            hear(&mut client, "with 1 joins").await;
            let route = format!("storage/players/{}/sword", client.player_id());
            rig.ok(2, "PUT", &route, "7");
            client.say(&format!("/go {}", worlds[1])).unwrap();
            // Its client has yet to read the redirect.
            wait_until(|| rig.ok(2, "GET", "players", "")["players"][0]["room"] != worlds[0]);
            rig.hosts[victim].to_bucket.set(Mode::Stalled);
            rig.hosts[victim].daemon.kill().unwrap();
            let line = hear(&mut client, "ann is in").await;
            // The seat has the data, and goes with its host.
            let gifts = u8::from(victim == 0 && client.room() == worlds[1]);
            assert!(line.ends_with(&format!("with 2 joins and {gifts} gifts")), "{line}");
            assert_eq!(rig.ok(2, "GET", &route, ""), 7);
            assert_eq!(rig.ok(2, "GET", "players", "")["players"].as_array().unwrap().len(), 1);
        });
    }
}

#[test]
fn a_second_login_at_another_host_replaces_the_first_and_gets_its_values() {
    let rig = Rig::with_game(2, "", SCRIPT);
    let (worlds, identity) = (world_on_each(&rig), Identity::generate());
    block_on(async {
        let join =
            |host: usize| Client::connect(rig.options(host).world(&worlds[host]).identity(identity.clone()));
        let mut first = join(0).await.unwrap();
        hear(&mut first, "with 1 joins").await;
        let mut second = join(1).await.unwrap();
        assert!(hear(&mut second, "is in").await.contains("with 2 joins"));
        assert!(matches!(
            first.run_until(|_| false).await,
            Err(Error::Closed { code: CloseCode::Replaced, .. })
        ));
    });
}

#[test]
fn players_who_ask_at_once_at_any_host_fill_rooms_which_are_spread() {
    let rig = Rig::with_game(3, ARENA, "");
    block_on(async {
        let joins = (0..18).map(|number| Client::connect(rig.options(number % 3).world("arena")));
        let clients: Vec<_> = join_all(joins).await.into_iter().map(Result::unwrap).collect();
        assert_eq!(BTreeSet::from_iter(clients.iter().map(Client::room)).len(), 9);
        assert_eq!(BTreeSet::from_iter(clients.iter().map(Client::server)).len(), 3);
        let rooms = rig.ok(1, "GET", "rooms", "");
        assert_eq!(
            rooms["rooms"].as_array().unwrap().iter().filter(|room| room["players"][1].is_object()).count(),
            9
        );
        let unknown = Client::connect(rig.options(0).world("nowhere")).await;
        assert!(matches!(unknown, Err(Error::Closed { code: CloseCode::NoWorld, .. })));
    });
}

#[test]
fn matching_keeps_to_one_region_and_one_game() {
    let mut rig = Rig::new(0, &[]);
    let [old, new] = ["old", "new"].map(|name| rig.game(name, ARENA, &format!("-- {name}")));
    for (game, region) in [(&old, "north"), (&old, "South"), (&new, "north")] {
        rig.add(&[("GAME", game), ("CLUSTER_REGION", region)]);
    }
    block_on(async {
        let mut clients = Vec::new();
        for host in 0..3 {
            clients.push(Client::connect(rig.options(host).world("arena")).await.unwrap());
            assert_eq!(rig.host_of(&clients[host]), host);
        }
    });
    wait_until(|| rig.hosts[0].daemon.log().contains("h2 runs another version of the game"));
    assert!(!rig.hosts[1].daemon.log().contains("another version"));
}

#[test]
fn the_players_of_a_throw_away_room_that_ends_or_dies_go_to_the_start() {
    let mut rig = Rig::with_game(2, ARENA, "");
    block_on(async {
        let mut client = Client::connect(rig.options(0).name("ann")).await.unwrap();
        let home = rig.host_of(&client);
        for is_killed in [false, true] {
            client.say("/join arena").unwrap();
            client.run_until(|client| client.room() != "main").await.unwrap();
            assert_ne!(rig.host_of(&client), home);
            match is_killed {
                true => rig.hosts[1 - home].daemon.kill().unwrap(),
                false => _ = rig.ok(home, "POST", &format!("rooms/{}/stop", client.room()), ""),
            }
            client.run_until(|client| client.room() == "main").await.unwrap();
            client.run_for(Duration::from_millis(1500)).await.unwrap();
        }
    });
}
