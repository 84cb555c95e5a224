//! What faces the network and the machine: TLS, limits, settings from the environment, `doctor` and the packaging.

mod limits;
mod machine;
mod roaming;
mod tls;

use std::io::{Read, Write};
use std::net::{IpAddr, SocketAddr, TcpStream};
use std::time::Duration;

use quinn::{Connection, ConnectionError, RecvStream, SendStream};
use socket2::{Domain, Socket, Type};
use worldd_client::session::Session;
use worldd_client::{CloseCode, Options};
use worldd_protocol::{ALPN, Channel};

use crate::support::{Daemon, Folder};

/// All of 127.0.0.0/8 is loopback, and only 127.0.0.1 is exempt from limits.
const ANN: [u8; 4] = [127, 0, 0, 2];
const BOB: [u8; 4] = [127, 0, 0, 3];
const OPERATOR: [u8; 4] = [127, 0, 0, 1];

fn write(folder: &Folder, name: &str, text: &str) {
    std::fs::write(folder.0.path().join(name), text).unwrap();
}

fn serve(folder: &Folder, config: &str) -> Daemon {
    write(folder, "edge.toml", &format!("guests.enabled = true\n{config}"));
    folder.serve("--generator flat --config edge.toml")
}

fn http_address(daemon: &Daemon) -> SocketAddr {
    daemon.api.endpoint.http.trim_start_matches("http://").parse().unwrap()
}

fn dial(daemon: &Daemon, from: [u8; 4]) -> TcpStream {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.bind(&SocketAddr::from((from, 0)).into()).unwrap();
    socket.connect(&http_address(daemon).into()).unwrap();
    socket.set_read_timeout(Some(Duration::from_mins(2))).unwrap();
    socket.into()
}

/// `line` is a method and a path, and each of `headers` ends in a line break.
fn head(line: &str, headers: &str) -> String {
    let host = if headers.contains("Host:") { "" } else { "Host: localhost\r\n" };
    format!("{line} HTTP/1.1\r\n{host}Connection: close\r\n{headers}\r\n")
}

fn bearer(daemon: &Daemon) -> String {
    format!("Authorization: Bearer {}\r\n", daemon.api.endpoint.admin_token)
}

/// Sends some text, and returns the status and all else of the answer.
fn exchange(mut stream: impl Read + Write, text: &str) -> (u16, String) {
    let mut answer = String::new();
    stream.write_all(text.as_bytes()).unwrap();
    stream.read_to_string(&mut answer).unwrap();
    (answer[9..12].parse().unwrap(), answer)
}

#[track_caller]
fn assert_answer((status, answer): (u16, String), expected: u16, part: &str) {
    assert!(status == expected && answer.contains(part), "{answer}");
}

fn socket(from: impl Into<IpAddr>) -> quinn::Endpoint {
    quinn::Endpoint::client(SocketAddr::new(from.into(), 0)).unwrap()
}

async fn handshake(daemon: &Daemon, from: &quinn::Endpoint) -> Result<Connection, ConnectionError> {
    let endpoint = &daemon.api.endpoint;
    let config = worldd_client::tls::config(&[endpoint.cert_sha256.parse().unwrap()], ALPN).unwrap();
    from.connect_with(config, endpoint.quic, "worldd").unwrap().await
}

fn ending(error: ConnectionError) -> (CloseCode, String) {
    let ConnectionError::ApplicationClosed(close) = error else { panic!("{error}") };
    ((close.error_code.into_inner() as u32).into(), String::from_utf8_lossy(&close.reason).into())
}

/// A player on a QUIC connection that the test has made itself.
struct Player {
    connection: Connection,
    session: Session,
    requests: SendStream,
    streams: [RecvStream; 3],
}

impl Player {
    async fn join(connection: Connection, options: Options) -> Result<Self, (CloseCode, String)> {
        let mut session = Session::new(options.datagrams(false), 0);
        session.start();
        let (mut requests, answers) = connection.open_bi().await.map_err(ending)?;
        _ = requests.write_all(&session.next_frame().unwrap().1).await;
        let mut streams = [
            answers,
            connection.accept_uni().await.map_err(ending)?,
            connection.accept_uni().await.map_err(ending)?,
        ];
        for stream in &mut streams[1..] {
            _ = stream.read_exact(&mut [0]).await;
        }
        let mut player = Self { connection, session, requests, streams };
        player.run_until(Session::has_view).await.map(|()| player)
    }

    async fn run_until(&mut self, is_done: impl Fn(&Session) -> bool) -> Result<(), (CloseCode, String)> {
        while !is_done(&self.session) {
            while let Some((_, frame)) = self.session.next_frame() {
                _ = self.requests.write_all(&frame).await;
            }
            let [answers, updates, chunks] = &mut self.streams;
            let (channel, piece) = tokio::select! {
                piece = answers.read_chunk(usize::MAX, true) => (Channel::Control, piece),
                piece = updates.read_chunk(usize::MAX, true) => (Channel::Updates, piece),
                piece = chunks.read_chunk(usize::MAX, true) => (Channel::Chunks, piece),
            };
            let Ok(Some(piece)) = piece else { return Err(ending(self.connection.closed().await)) };
            self.session.receive(channel, piece.bytes).unwrap();
        }
        Ok(())
    }

    /// Sets a cell near the spawn, and waits for the answer.
    async fn build(&mut self, daemon: &Daemon, block: &str) {
        let cell = worldd_client::BlockPos::new(0, 4, 0);
        self.session.edit(vec![(cell, block.parse().unwrap())]).unwrap();
        self.run_until(|session| session.pending_edits() == 0).await.unwrap();
        assert_eq!(daemon.api.get(&format!("blocks/{cell}"))["block"], block);
    }
}

async fn join(daemon: &Daemon, from: &quinn::Endpoint) -> Result<Player, (CloseCode, String)> {
    Player::join(handshake(daemon, from).await.map_err(ending)?, daemon.options()).await
}
