//! Clients on real QUIC.

use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use serde_json::json;
use worldd_client::{
    BlockPos, CertHash, Client, CloseCode, DVec3, Error, Event, Options, RefusalCode, WalkCommand,
};
use worldd_protocol::ClientMessage;

use crate::support::{Folder, block_on};

#[test]
fn two_players_walk_through_terrain_and_see_each_others_work() {
    let folder = Folder::new();
    let daemon = folder.serve("--seed 1");
    block_on(async {
        let mut walker = Client::connect(daemon.options().name("walker").datagrams(false)).await.unwrap();
        let mut watcher = daemon.join().await;
        let cell = BlockPos::containing(walker.position()).offset(0, 3, 0);
        assert_eq!(walker.set_block(cell, "Lamp").await.unwrap().changed, 1);
        while watcher.next_event().await.unwrap() != Event::BlockChanged(cell, "lamp".parse().unwrap()) {}
        let refused = walker.set_block(cell.offset(20, 0, 0), "lamp").await;
        assert!(matches!(refused, Err(Error::Refused(refusal)) if refusal.code == RefusalCode::Reach));

        let home = watcher.position();
        watcher.walk(WalkCommand::toward(DVec3::new(-3.0, 0.0, 2.0)).jump(true)).unwrap();
        watcher.run_for(Duration::from_secs(2)).await.unwrap();
        watcher.walk(WalkCommand::default()).unwrap();
        watcher.run_until(Client::is_at_rest).await.unwrap();
        let rest = watcher.position();
        assert!(rest.distance(home) > 2.0, "{rest}");
        let sees_rest = |client: &Client| {
            client.world().nodes().any(|(_, node)| node.transform().position.distance(rest) < 0.01)
        };
        tokio::select! {
            seen = walker.run_until(sees_rest) => seen.unwrap(),
            ended = watcher.run_until(|_| false) => panic!("{ended:?}"),
        }
        for place in [DVec3::new(-29_999_990.0, 40.0, 29_999_990.0), home] {
            watcher.teleport(place).await.unwrap();
            watcher.wait_for_view().await.unwrap();
            assert!(daemon.api.agrees_with(&watcher));
        }
        walker.close().await;
        watcher.run_until(|client| client.world().nodes().len() == 0).await.unwrap();
    });
}

#[test]
fn another_certificate_is_not_accepted() {
    let folder = Folder::new();
    let daemon = folder.serve("--generator void");
    let connected =
        block_on(Client::connect(Options::new(daemon.api.endpoint.quic, CertHash::of(b"another"))));
    let Err(Error::WrongCertificate { presented, .. }) = connected else { panic!("{connected:?}") };
    assert_eq!(presented.to_string(), daemon.api.endpoint.cert_sha256);
}

#[test]
fn one_connection_sends_100_000_messages() {
    let folder = Folder::new();
    std::fs::write(folder.0.path().join("trusting.toml"), "players.trusted_moves = true").unwrap();
    let daemon = folder.serve("--generator void --config trusting.toml");
    block_on(async {
        let options = daemon.options().admin_token(&daemon.api.endpoint.admin_token).datagrams(false);
        let mut client = Client::connect(options).await.unwrap();
        for number in 0..20_000 {
            (0..4).for_each(|step| client.move_to([f64::from(step) / 256.0, 64.0, 0.0]).unwrap());
            client.send_edit([(BlockPos::new(number % 200, 0, number / 200), "stone")]).await.unwrap();
        }
        client.run_until(|client| client.pending_edits() == 0).await.unwrap();
        assert_eq!(daemon.api.get("census")["non_air"], 20_000);
    });
}

#[test]
fn a_client_that_stops_reading_is_held_back_and_catches_up() {
    let folder = Folder::new();
    std::fs::write(folder.0.path().join("fast.toml"), "players.send_budget_bytes_per_second = 100_000_000")
        .unwrap();
    let daemon = folder.serve("--view-radius 24 --config fast.toml");
    block_on(async {
        let mut client = Client::connect(daemon.options().view_radius(24).dense(false)).await.unwrap();
        // QUIC goes on acknowledging while this task sleeps, but nothing is read.
        let (mut sent, mut same) = (0.0, 0);
        while same < 20 {
            tokio::time::sleep(Duration::from_millis(50)).await;
            let before = std::mem::replace(&mut sent, daemon.api.metric("worldd_sent_bytes_total"));
            same = if sent == before { same + 1 } else { 0 };
        }
        let ops = json!({"ops": [{"op": "fill", "min": [-20, 0, -20], "max": [20, 60, 20], "pattern": "late:key"}]});
        assert_eq!(daemon.api.call("POST", "main/edits", None, &ops.to_string()).unwrap().0, 200);

        client.wait_for_view().await.unwrap();
        client
            .run_until(|client| {
                client.world().block(BlockPos::new(20, 60, 20)).is_ok_and(|key| key == "late:key")
            })
            .await
            .unwrap();
        assert!(
            sent < 2.5e6 && client.stats().bytes_received > 10_000_000,
            "{sent}, then {:?}",
            client.stats()
        );
        client.set_view_radius(8);
        client.wait_for_view().await.unwrap();
        assert!(daemon.api.agrees_with(&client));
    });
}

#[test]
fn bad_frames_close_only_their_connection() {
    let folder = Folder::new();
    let daemon = folder.serve("--generator flat");
    let mut random = Pcg64::seed_from_u64(5);
    let valid = ClientMessage::SetViewRadius(3).encode(0).to_vec();
    let mut attempts =
        vec![valid[..2].to_vec(), valid[..valid.len() - 1].to_vec(), vec![0; 64], vec![255; 64]];
    attempts.extend((0..20).map(|_| {
        let length: u32 = random.random_range(1..900);
        length.to_le_bytes().into_iter().chain((0..length).map(|_| random.random())).collect()
    }));
    block_on(async {
        let mut bystander = daemon.join().await;
        let endpoint = &daemon.api.endpoint;
        let socket = worldd_client::Socket::for_server(endpoint.quic).unwrap();
        for (index, bytes) in attempts.into_iter().enumerate() {
            let connection =
                worldd_client::tls::connect(&socket, endpoint.quic, endpoint.cert_sha256.parse().unwrap())
                    .await
                    .unwrap();
            let (mut control, _answers) = connection.open_bi().await.unwrap();
            if index % 4 == 3 {
                control.write_all(&[9]).await.unwrap();
                connection.send_datagram(bytes.into()).unwrap();
            } else {
                control.write_all(&bytes).await.unwrap();
                control.finish().unwrap();
            }
            let quinn::ConnectionError::ApplicationClosed(close) = connection.closed().await else {
                panic!("{index}")
            };
            assert_eq!(close.error_code, u32::from(CloseCode::Protocol).into(), "{index}: {close}");
        }
        bystander.set_block(BlockPos::new(0, 3, 0), "glass").await.unwrap();
    });
}
