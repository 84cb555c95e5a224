//! WebSocket and WebTransport beside native QUIC. The viewer's tests use both from a real browser.

use std::io::Read;
use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;

use bytes::Bytes;
use rustix::process::Signal;
use serde_json::{Value, json};
use tungstenite::client::IntoClientRequest;
use tungstenite::stream::MaybeTlsStream;
use tungstenite::{Message, WebSocket};
use web_transport_quinn::proto::ConnectRequest;
use web_transport_quinn::{ClientBuilder, SessionError, WebTransportError};
use worldd_client::session::Session;
use worldd_client::{BlockPos, CertHash, CloseCode, Options, WalkCommand};
use worldd_protocol::{Action, Channel, ClientMessage, MAX_CLIENT_FRAME_BYTES};

use crate::support::{Daemon, Folder, block_on, wait_for};

/// What `/connect` says.
pub fn ways(daemon: &Daemon) -> Value {
    serde_json::from_str(&daemon.api.raw("GET", "/connect", &[], "").unwrap().1).unwrap()
}

fn started(options: Options) -> Session {
    let mut session = Session::new(options.view_radius(2).light(true), 0);
    session.start();
    session
}

/// A session whose login is bound to the host of a URL. It asks for datagrams, whatever the transport.
fn session_for(daemon: &Daemon, url: &Value) -> Session {
    let host = url.as_str().unwrap().split('/').nth(2).unwrap();
    started(Options::new(daemon.api.endpoint.quic, CertHash::of(host.as_bytes())))
}

struct OverWebSocket {
    socket: WebSocket<MaybeTlsStream<TcpStream>>,
    session: Session,
}

impl OverWebSocket {
    fn open(daemon: &Daemon) -> Self {
        let url = &ways(daemon)["websocket"];
        Self {
            socket: tungstenite::connect(url.as_str().unwrap()).unwrap().0,
            session: session_for(daemon, url),
        }
    }

    /// Fails with the status and the reason of a close.
    fn run_until(&mut self, is_done: impl Fn(&Session) -> bool) -> Result<(), (u32, String)> {
        while !is_done(&self.session) {
            while let Some((_, frame)) = self.session.next_frame() {
                self.socket.send(Message::Binary(frame)).unwrap();
            }
            match self.socket.read().unwrap() {
                Message::Binary(bytes) => {
                    let channel = Channel::STREAMS[usize::from(bytes[0])];
                    self.session.receive(channel, bytes.slice(1..)).unwrap();
                    assert!(
                        self.session.wants(channel),
                        "a frame on {channel:?} came before what it depends on"
                    );
                }
                Message::Close(Some(close)) => {
                    return Err((u16::from(close.code).into(), close.reason.to_string()));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn status(code: CloseCode) -> u32 {
    4000 + u32::from(code)
}

fn holds(session: &Session, cell: BlockPos, block: &str) -> bool {
    session.world().block(cell).is_ok_and(|key| key == block)
}

#[test]
fn a_websocket_carries_a_whole_game_in_an_order_that_needs_no_waiting() {
    let folder = Folder::new();
    let daemon = folder.serve("--seed 1");
    let mut client = OverWebSocket::open(&daemon);
    client.run_until(Session::has_view).unwrap();
    let home = client.session.body().position();
    let cell = BlockPos::containing(home).offset(0, 3, 0);
    client.session.edit(vec![(cell, "red_lamp".parse().unwrap())]).unwrap();
    client.run_until(|session| session.pending_edits() == 0).unwrap();
    assert_eq!(daemon.api.get(&format!("blocks/{cell}"))["block"], "red_lamp");

    // New keys, whole chunks and deltas, all in a few ticks.
    for round in 0..5 {
        let (key, corner) = (format!("new:key{round}"), cell.offset(20, 3, 20));
        let fill = json!({"op": "fill", "min": cell.offset(2, round, 2), "max": corner, "pattern": key});
        daemon.api.call("POST", "main/edits", None, &json!({"ops": [fill]}).to_string()).unwrap();
        client.run_until(|session| holds(session, corner, &key)).unwrap();
    }

    // The server's word on the steps comes on a stream, although the client has asked for datagrams.
    (0..10).for_each(|_| _ = client.session.walk(WalkCommand::default().jump(true)));
    client.session.advance(Duration::from_secs(1));
    assert!(client.session.pending_steps() > 0);
    client.run_until(|session| session.pending_steps() == 0).unwrap();

    daemon.signal(Signal::TERM);
    assert_eq!(client.run_until(|_| false).unwrap_err().0, status(CloseCode::Stopping));
    assert_eq!(daemon.exit_status(), Some(0));
}

#[test]
fn a_bad_websocket_message_closes_with_its_cause() {
    let folder = Folder::new();
    let daemon = folder.serve("--generator flat");
    let frame = ClientMessage::SetViewRadius(1).encode(1);
    for (message, cause) in [
        (Message::text("hello"), "must be binary"),
        (Message::Binary(Bytes::new()), "must be binary"),
        (Message::Binary(frame.slice(..frame.len() - 1)), "ends within a frame"),
        (Message::Binary(vec![0; MAX_CLIENT_FRAME_BYTES + 1].into()), "too long"),
    ] {
        let mut client = OverWebSocket::open(&daemon);
        client.run_until(Session::has_view).unwrap();
        client.socket.send(message).unwrap();
        let (code, reason) = client.run_until(|_| false).unwrap_err();
        assert!(code == status(CloseCode::Protocol) && reason.contains(cause), "{code}: {reason}");
    }
}

#[test]
fn a_proof_made_for_another_host_is_refused() {
    let folder = Folder::new();
    let daemon = folder.serve("--generator void");
    let mut client = OverWebSocket::open(&daemon);
    client.session = session_for(&daemon, &json!("ws://other.example.org/play"));
    assert_eq!(client.run_until(Session::is_playing).unwrap_err().0, status(CloseCode::Denied));
}

pub async fn open_session(ways: &Value, origin: Option<&str>) -> Option<web_transport_quinn::Session> {
    let hashes = ways["certificate_hashes"].as_array().unwrap().iter();
    let hashes = hashes.map(|hash| hex::decode(hash.as_str().unwrap()).unwrap()).collect();
    let url = url::Url::parse(ways["webtransport"].as_str().unwrap()).unwrap();
    let mut request = ConnectRequest::new(url);
    request.headers.extend(origin.map(|origin| (ureq::http::header::ORIGIN, origin.parse().unwrap())));
    ClientBuilder::new().with_server_certificate_hashes(hashes).unwrap().connect(request).await.ok()
}

#[test]
fn webtransport_carries_the_same_frames_and_close_codes() {
    let folder = Folder::new();
    let daemon = folder.serve("--generator flat");
    let ways = ways(&daemon);
    let mut session = session_for(&daemon, &ways["webtransport"]);
    block_on(async {
        let transport = open_session(&ways, None).await.unwrap();
        let (mut requests, mut answers) = transport.open_bi().await.unwrap();
        requests.write_all(&session.next_frame().unwrap().1).await.unwrap();
        let mut streams = [transport.accept_uni().await.unwrap(), transport.accept_uni().await.unwrap()];
        for (stream, channel) in streams.iter_mut().zip([Channel::Updates, Channel::Chunks]) {
            let mut first = [0];
            stream.read_exact(&mut first).await.unwrap();
            assert_eq!(first, [channel as u8]);
        }
        let ([updates, chunks], mut has_walked) = (&mut streams, false);
        while !has_walked || session.pending_steps() > 0 {
            let (channel, bytes) = tokio::select! {
                piece = answers.read_chunk(usize::MAX, true) => (Channel::Control, piece.unwrap().unwrap().bytes),
                piece = updates.read_chunk(usize::MAX, true) => (Channel::Updates, piece.unwrap().unwrap().bytes),
                piece = chunks.read_chunk(usize::MAX, true) => (Channel::Chunks, piece.unwrap().unwrap().bytes),
                datagram = transport.read_datagram() => (Channel::Datagram, datagram.unwrap()),
            };
            session.receive(channel, bytes).unwrap();
            if session.has_view() && !std::mem::replace(&mut has_walked, true) {
                assert!(session.walk(WalkCommand::default().jump(true)));
                session.advance(Duration::from_secs(1));
            }
            while let Some((channel, frame)) = session.next_frame() {
                match channel {
                    Channel::Datagram => transport.send_datagram(frame).unwrap(),
                    _ => requests.write_all(&frame).await.unwrap(),
                }
            }
        }
        assert!(holds(&session, BlockPos::new(0, 0, 0), "grass"));

        requests.write_all(&[255; 8]).await.unwrap();
        assert_eq!(requests.stopped().await.unwrap(), Some(CloseCode::Protocol.into()));
        let ended = transport.closed().await;
        let SessionError::WebTransportError(WebTransportError::Closed(code, _)) = ended else {
            panic!("{ended}")
        };
        assert_eq!(code, u32::from(CloseCode::Protocol));
    });
}

#[test]
fn only_the_daemons_own_and_listed_pages_may_connect() {
    let folder = Folder::new();
    std::fs::write(folder.0.path().join("web.toml"), "web.origins = ['https://game.example.org']").unwrap();
    let daemon = folder.serve("--generator void --config web.toml");
    let ways = ways(&daemon);
    for (origin, is_allowed) in [
        (&*daemon.api.endpoint.http, true),
        ("https://game.example.org", true),
        ("https://other.example.org", false),
        ("http://localhost:1", false),
        ("null", false),
    ] {
        let mut request = ways["websocket"].as_str().unwrap().into_client_request().unwrap();
        request.headers_mut().insert("origin", origin.parse().unwrap());
        let opened =
            (tungstenite::connect(request).is_ok(), block_on(open_session(&ways, Some(origin))).is_some());
        assert_eq!(opened, (is_allowed, is_allowed), "{origin}");
    }
}

#[test]
fn renewals_drop_nobody_and_leave_the_pin_alone() {
    let folder = Folder::new();
    std::fs::write(folder.0.path().join("web.toml"), "web.certificate_renewal_seconds = 1").unwrap();
    let daemon = folder.serve("--generator flat --config web.toml");
    let hashes = |ways: &Value| ways["certificate_hashes"].as_array().unwrap().clone();
    block_on(async {
        let (mut stayer, first) = (daemon.join().await, ways(&daemon));
        // Each renewal retires one of the two that were announced.
        wait_for(|| hashes(&ways(&daemon)).iter().all(|hash| !hashes(&first).contains(hash)).then_some(()));
        assert!(open_session(&first, None).await.is_none());
        while open_session(&ways(&daemon), None).await.is_none() {}

        let cell = BlockPos::new(0, 3, 0);
        stayer.set_block(cell, "glass").await.unwrap();
        assert_eq!(daemon.api.metric("worldd_connections_total"), 1.0);
        stayer.close().await;
        assert_eq!(daemon.join().await.world().block(cell).unwrap(), "glass");
    });
}

#[test]
fn websockets_leave_files_for_the_api_and_the_store() {
    let folder = Folder::new();
    let plain = folder.command("serve --listen 127.0.0.1:0 --http 127.0.0.1:0 --generator flat");
    let mut limited = Command::new("sh");
    limited
        .args(["-c", r#"ulimit -n 200 && exec "$0" "$@""#])
        .arg(plain.get_program())
        .args(plain.get_args());
    let daemon = folder.spawn(limited);
    let url = ways(&daemon)["websocket"].as_str().unwrap().to_owned();
    let mut attempts: Vec<_> = (0..250).map(|_| tungstenite::connect(&url)).collect();
    let Some(Err(tungstenite::Error::Http(refusal))) = attempts.pop() else {
        panic!("the last was not refused")
    };
    assert_eq!(refusal.status(), 503);
    assert_eq!(folder.json("fill --min 0,5,0 --max 1,5,1 stone")["changed"], 4);
}

#[test]
fn connections_that_stall_are_closed() {
    let folder = Folder::new();
    std::fs::write(folder.0.path().join("fast.toml"), "limits.frames_per_second = 1_000_000").unwrap();
    let daemon = folder.serve("--generator flat --config fast.toml");
    let login = "POST /login HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{";
    let stalled = ["", "GET / HTTP/1.1\r\nHost: local", login].map(|text| daemon.dial(text));

    let mut deaf = OverWebSocket::open(&daemon);
    deaf.run_until(Session::has_view).unwrap();
    assert_eq!(daemon.api.metric("worldd_players"), 1.0);
    // Each is refused, so the answers fill the socket and then the server's queue.
    for request in 1..=50_000 {
        let undo = ClientMessage::Request { request, action: Action::Undo }.encode(1);
        if deaf.socket.send(Message::Binary(undo)).is_err() {
            break;
        }
    }
    wait_for(|| (daemon.api.metric("worldd_players") == 0.0).then_some(()));
    for mut stream in stalled {
        stream.read_to_end(&mut Vec::new()).unwrap();
    }
}
