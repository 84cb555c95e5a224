//! Each limit refuses with its reason, spares others, and lets go again.

use std::io::{Read, Write};
use std::net::{TcpStream, UdpSocket};
use std::time::{Duration, Instant};

use tungstenite::HandshakeError;
use tungstenite::client::IntoClientRequest;
use worldd_client::{Client, CloseCode, Error};
use worldd_protocol::ClientMessage;

use super::*;
use crate::support::{block_on, wait_for};

fn get(daemon: &Daemon, from: [u8; 4], path: &str, headers: &str) -> (u16, String) {
    exchange(dial(daemon, from), &head(&format!("GET {path}"), headers))
}

/// Fails with the status and the body of a refusal.
fn websocket(
    daemon: &Daemon,
    from: [u8; 4],
    client: &str,
) -> Result<tungstenite::WebSocket<TcpStream>, (u16, String)> {
    let mut request = "ws://localhost/play".into_client_request().unwrap();
    request.headers_mut().insert("x-forwarded-for", client.parse().unwrap());
    tungstenite::client(request, dial(daemon, from)).map(|(socket, _)| socket).map_err(|error| {
        let HandshakeError::Failure(tungstenite::Error::Http(answer)) = error else { panic!("{error}") };
        (answer.status().as_u16(), String::from_utf8(answer.into_body().unwrap()).unwrap())
    })
}

#[track_caller]
fn assert_closed<T>(outcome: Result<T, (CloseCode, String)>, code: CloseCode, part: &str) {
    let ending = outcome.err().expect("it was let in");
    assert!(ending.0 == code && ending.1.contains(part), "{ending:?}");
}

#[test]
fn unfinished_logins_are_limited_on_every_transport_and_players_are_not_counted() {
    let folder = Folder::new();
    let daemon = serve(&folder, "[limits]\nlogins = 3\nlogins_per_address = 2");
    block_on(async {
        let (ann, bob) = (socket(ANN), socket(BOB));
        let mut players = Vec::new();
        for _ in 0..4 {
            players.push(join(&daemon, &ann).await.unwrap());
        }
        let stalled = [(); 2].map(|()| websocket(&daemon, ANN, "192.0.2.1").unwrap());
        assert_closed(join(&daemon, &ann).await, CloseCode::Full, "(limits.logins_per_address)");
        assert_answer(websocket(&daemon, ANN, "192.0.2.2").unwrap_err(), 503, "(limits.logins_per_address)");

        let silent = handshake(&daemon, &bob).await.unwrap();
        let (mut requests, _answers) = silent.open_bi().await.unwrap();
        requests.write_all(&[9]).await.unwrap();
        // The server opens its streams once it has counted the connection.
        let _updates = silent.accept_uni().await.unwrap();
        assert_closed(join(&daemon, &bob).await, CloseCode::Full, "(limits.logins)");
        daemon.join().await;

        drop(stalled);
        while join(&daemon, &ann).await.is_err() {}
        players[0].build(&daemon, "glass").await;
    });
}

#[test]
fn the_clients_are_told_why() {
    let folder = Folder::new();
    let daemon = serve(&folder, "[limits]\nexempt = []\nlogins = 1");
    let _stalled = websocket(&daemon, ANN, "").unwrap();
    block_on(async {
        let refused = Client::connect(daemon.options()).await;
        let Err(Error::Closed { code: CloseCode::Full, reason, .. }) = refused else { panic!("{refused:?}") };
        assert!(reason.contains("(limits.logins)"), "{reason}");

        let ways = crate::transports::ways(&daemon);
        let ended = crate::transports::open_session(&ways, None).await.unwrap().closed().await;
        assert!(ended.to_string().contains("(limits.logins)"), "{ended}");
    });
}

#[test]
fn behind_a_proxy_its_clients_are_counted_and_nobody_else_is_believed() {
    let folder = Folder::new();
    let daemon = serve(&folder, "tls.proxies = ['127.0.0.3']\nlimits.logins_per_address = 1");
    let _held = [(BOB, "192.0.2.1"), (BOB, "2001:db8::1"), (BOB, "192.0.2.1, 192.0.2.2"), (ANN, "192.0.2.3")]
        .map(|(from, client)| websocket(&daemon, from, client).unwrap());
    for (from, client) in [(BOB, "127.0.0.1, 192.0.2.1"), (BOB, "2001:db8::2"), (ANN, "192.0.2.4")] {
        assert_answer(websocket(&daemon, from, client).unwrap_err(), 503, "(limits.logins_per_address)");
    }
}

#[test]
fn handshakes_that_are_never_finished_make_the_next_prove_their_address() {
    let folder = Folder::new();
    let daemon = serve(
        &folder,
        "[limits]\nunproven_handshakes = 4\nlogins_per_address = 1\nidle_seconds = 600\nhandshake_seconds = 600",
    );
    block_on(async {
        let (forger, mut answers) = (UdpSocket::bind("127.0.0.2:0").unwrap(), Vec::new());
        for _ in 0..10 {
            // A real first packet, sent on from a socket that never answers, as one with a forged address is.
            let (catcher, mut packet) =
                (tokio::net::UdpSocket::bind("127.0.0.1:0").await.unwrap(), [0; 2000]);
            let config = worldd_client::tls::config(&[], ALPN).unwrap();
            let _attempt = socket(OPERATOR).connect_with(config, catcher.local_addr().unwrap(), "worldd");
            let length = catcher.recv(&mut packet).await.unwrap();
            forger.send_to(&packet[..length], daemon.api.endpoint.quic).unwrap();
            // From its sixth byte on, a long header has the receiver's id and the sender's, each after its length.
            let (id, mut answer) = (&packet[7 + usize::from(packet[5])..][..8], [0; 2000]);
            while answer[6..14] != *id {
                forger.recv(&mut answer).unwrap();
            }
            answers.push(if answer[0] & 0x30 == 0x30 { "retry" } else { "handshake" });
        }
        assert_eq!(answers, [&["handshake"; 4][..], &["retry"; 6]].concat());
        // The owner of that address has lost nothing of its share.
        join(&daemon, &socket(ANN)).await.unwrap().build(&daemon, "glass").await;
    });
}

#[test]
fn silence_ends_a_handshake_a_connection_and_a_request() {
    let folder = Folder::new();
    let config =
        "handshake_seconds = 4\nidle_seconds = 5\nrequest_seconds = 3\nslowest_body_bytes_per_second = 1000";
    let daemon = serve(&folder, &format!("[limits]\n{config}"));
    let (mut mute, mut half) = (websocket(&daemon, ANN, "").unwrap().into_inner(), dial(&daemon, ANN));
    half.write_all(b"GET / HT").unwrap();
    block_on(async {
        let connection = handshake(&daemon, &socket(ANN)).await.unwrap();
        assert_closed(Err::<(), _>(ending(connection.closed().await)), CloseCode::Timeout, "control stream");
    });

    // It is never silent for long, but far too slow.
    let mut slow = dial(&daemon, ANN);
    let request =
        head("POST /v1/worlds/main/edits", &format!("{}Content-Length: 100000\r\n", bearer(&daemon)));
    slow.write_all(request.as_bytes()).unwrap();
    slow.set_read_timeout(Some(Duration::from_millis(100))).unwrap();
    let mut answer = [0; 1000];
    let length = wait_for(|| slow.write_all(b" ").ok().and(slow.read(&mut answer).ok()));
    let answer = String::from_utf8_lossy(&answer[..length]);
    assert!(
        answer.starts_with("HTTP/1.1 400") && answer.contains("slowest_body_bytes_per_second"),
        "{answer}"
    );

    let mut heard = Vec::new();
    half.read_to_end(&mut heard).unwrap();
    mute.read_to_end(&mut heard).unwrap();
    assert!(String::from_utf8_lossy(&heard).contains("the client has been silent"));
}

#[test]
fn http_connections_are_limited_and_some_are_kept_for_the_operator() {
    let folder = Folder::new();
    let daemon = serve(
        &folder,
        "[limits]\nhttp_connections = 8\nhttp_connections_per_address = 4\nrequest_seconds = 600",
    );
    let anns = [(); 4].map(|()| dial(&daemon, ANN));
    assert_answer(get(&daemon, ANN, "/connect", ""), 503, "(limits.http_connections_per_address)");
    let _bobs = [(); 3].map(|()| dial(&daemon, BOB));
    assert_answer(get(&daemon, BOB, "/connect", ""), 503, "(limits.http_connections)");
    assert_eq!(folder.json("get 0,0,0")["block"], "grass");

    let last = dial(&daemon, OPERATOR);
    wait_for(|| {
        Some(get(&daemon, OPERATOR, "/connect", ""))
            .filter(|(_, said)| said.contains("(limits.http_connections)"))
    });
    drop((anns, last));
    wait_for(|| (get(&daemon, ANN, "/connect", "").0 == 200).then_some(()));
}

#[test]
fn an_address_that_connects_too_often_waits() {
    let folder = Folder::new();
    let daemon = serve(&folder, "limits.connections_per_minute = 1");
    assert_eq!(get(&daemon, ANN, "/connect", "").0, 200);
    assert_answer(get(&daemon, ANN, "/connect", ""), 503, "(limits.connections_per_minute)");
    block_on(async {
        assert_closed(join(&daemon, &socket(ANN)).await, CloseCode::Full, "(limits.connections_per_minute)");
        join(&daemon, &socket(BOB)).await.unwrap();
    });
}

#[test]
fn wrong_tokens_on_any_path_stop_an_address_from_trying_more() {
    let folder = Folder::new();
    let daemon = serve(&folder, "limits.failed_tokens_per_minute = 1");
    let (path, right) = ("/v1/worlds/main", bearer(&daemon));
    let with_token = async |from: [u8; 4], token: &str| {
        Player::join(handshake(&daemon, &socket(from)).await.unwrap(), daemon.options().admin_token(token))
            .await
    };
    let guessers = [ANN, BOB, [127, 0, 0, 4]];
    block_on(async {
        // Neither right tokens nor none at all count.
        for _ in 0..2 {
            with_token(ANN, &daemon.api.endpoint.admin_token).await.unwrap();
            assert_eq!([&*right, ""].map(|header| get(&daemon, ANN, path, header).0), [200, 401]);
        }
        assert_eq!(get(&daemon, guessers[0], path, "Authorization: Bearer wrong\r\n").0, 401);
        assert_closed(with_token(guessers[1], "wrong").await, CloseCode::Denied, "");
        let login = head("POST /login", "Content-Length: 12\r\n") + r#"{"code":"a"}"#;
        assert_eq!(exchange(dial(&daemon, guessers[2]), &login).0, 401);

        for from in guessers {
            assert_answer(get(&daemon, from, path, &right), 429, "(limits.failed_tokens_per_minute)");
            let refused = with_token(from, &daemon.api.endpoint.admin_token).await;
            assert_closed(refused, CloseCode::Denied, "(limits.failed_tokens_per_minute)");
        }
        join(&daemon, &socket(ANN)).await.unwrap();
    });
    let statuses = ["Authorization: Bearer wrong\r\n", "Authorization: Bearer wrong\r\n", &right];
    assert_eq!(statuses.map(|header| get(&daemon, OPERATOR, path, header).0), [401, 401, 200]);
}

#[test]
fn frames_are_read_at_a_pace_and_none_is_lost() {
    let folder = Folder::new();
    let daemon = serve(&folder, "limits.frames_per_second = 50");
    let send = async |token: &str, frames: usize, block: &str| {
        let connection = handshake(&daemon, &socket(ANN)).await.unwrap();
        let mut player = Player::join(connection, daemon.options().admin_token(token)).await.unwrap();
        let frame = ClientMessage::SetViewRadius(2).encode(1);
        player.requests.write_all(&frame.repeat(frames)).await.unwrap();
        player.build(&daemon, block).await;
    };
    block_on(async {
        // They can only take longer: 250 are saved up, which are read at 100 a second, and the rest at 50.
        for (frames, block, seconds) in [(210, "sand", 2), (550, "glass", 6)] {
            let start = Instant::now();
            send("", frames, block).await;
            assert!(start.elapsed() >= Duration::from_secs(seconds), "{frames}");
        }
        // At that pace, these would outlast the test's patience.
        send(&daemon.api.endpoint.admin_token, 10_000, "stone").await;
    });
}

#[test]
fn bodies_are_limited_each_and_in_sum() {
    let folder = Folder::new();
    let daemon =
        serve(&folder, "[limits]\nbody_bytes = 1_000_000\nall_bodies_bytes = 500_000\nrequest_seconds = 600");
    let edit = |headers: &str| head("POST /v1/worlds/main/edits", &format!("{}{headers}", bearer(&daemon)));
    let padded = |size: usize| {
        let ops = r#"{"ops": [{"op": "set", "at": [0, 9, 0], "block": "glass"}]}"#;
        ops.to_owned() + &" ".repeat(size - ops.len())
    };
    let post =
        |size| exchange(dial(&daemon, ANN), &(edit(&format!("Content-Length: {size}\r\n")) + &padded(size)));
    let start = |request: String| {
        let mut stream = dial(&daemon, BOB);
        stream.write_all(request.as_bytes()).unwrap();
        stream
    };

    // Without a token, nothing can be claimed.
    for line in ["POST /v1/worlds/main/edits", "POST /login"] {
        assert!(exchange(dial(&daemon, BOB), &head(line, "Content-Length: 900000\r\n")).0 > 400);
    }
    assert_eq!(post(1_000_000).0, 200);
    // A client that sends it all before it reads still hears why.
    assert_answer(post(20_000_000), 413, "(limits.body_bytes)");
    let chunked = edit("Transfer-Encoding: chunked\r\n")
        + &format!("{:x}\r\n{}\r\n0\r\n\r\n", 1_000_001, padded(1_000_001));
    assert_answer(exchange(dial(&daemon, ANN), &chunked), 413, "(limits.body_bytes)");

    let mut upload = start(edit("Content-Length: 500000\r\nExpect: 100-continue\r\n"));
    let mut leave = [0; 25];
    upload.read_exact(&mut leave).unwrap();
    assert_eq!(&leave, b"HTTP/1.1 100 Continue\r\n\r\n");
    assert_answer(post(200_000), 503, "(limits.all_bodies_bytes)");
    assert_eq!(post(60_000).0, 200);
    assert_eq!(exchange(upload, &padded(500_000)).0, 200);
    assert_eq!(post(500_000).0, 200);
}
