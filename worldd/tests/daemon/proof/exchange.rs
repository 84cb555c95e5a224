//! A client's visit, as the frames that went each way, on a WebSocket since that keeps them in one order.
//!
//! A recording has a line for each frame: `>` from the client or `<` from the server, the channel, and the bytes.

use std::collections::BTreeMap;
use std::net::TcpStream;
use std::time::{Duration, Instant};

use bytes::Bytes;
use tungstenite::{Message, WebSocket};
use worldd_client::session::Session;
use worldd_client::{
    BlockPos, CertHash, ChunkPos, DVec3, Event, Face, Identity, LocalPos, Options, Transform,
};
use worldd_client::{Value, WalkCommand};
use worldd_protocol::{Channel, ClientMessage, Frame, ServerMessage};

use crate::support::{Daemon, wait_for};

const SECRET: [u8; 32] = [2; 32];

/// Where the game puts glass once somebody has walked.
const MARK: BlockPos = BlockPos::new(0, 12, 0);

struct Visit {
    socket: WebSocket<TcpStream>,
    binding: CertHash,
    session: Session,
    lines: String,
    start: Instant,
    is_replay: bool,
}

/// Has this version's client use each part of the protocol.
pub fn record(daemon: &Daemon) -> String {
    let mut visit = Visit::begin(daemon);
    visit.run_until(|session| session.has_view() && session.world().find("raft").is_some());

    let stone = || "stone".parse().unwrap();
    visit.session.edit(vec![(BlockPos::new(-2, 1, 2), stone()), (BlockPos::new(-2, 2, 2), stone())]).unwrap();
    visit.settle();
    visit.session.edit(vec![(BlockPos::new(25, 1, 2), stone())]).unwrap();
    visit.settle();
    visit.session.place(BlockPos::new(-2, 2, 2), Face::Up, false, Some("blue_lamp")).unwrap();
    visit.settle();
    for block in ["sand", "dirt"] {
        let fill =
            format!(r#"[{{"op": "fill", "min": [-9, 1, -9], "max": [-5, 3, -5], "pattern": "{block}"}}]"#);
        visit.session.bulk(fill).unwrap();
        visit.settle();
    }
    visit.session.undo().unwrap();
    visit.settle();

    visit.session.complete("/sho").unwrap();
    visit.run_until(|session| session.completions().is_some());
    visit.session.say("/show").unwrap();
    visit.wait_for_chat();
    visit.session.send_value("wave", &Value::Record(vec![("times".into(), Value::Uint(3))])).unwrap();
    visit.wait_for_chat();

    visit.session.request_teleport(Transform::at([0.5, 1.0, 6.5]));
    visit.run_until(|session| !session.is_teleporting() && session.has_view());
    visit.run_until(|session| session.walk(WalkCommand::toward(DVec3::X)));
    assert!((0..40).all(|_| visit.session.walk(WalkCommand::toward(DVec3::X))));
    visit.run_until(|session| session.world().block(MARK).is_ok_and(|block| block == "glass"));
    visit.lines
}

/// Sends the recorded client's very bytes. The answers must be the recorded ones, and so must the world that is sent.
pub fn replay(daemon: &Daemon, recording: &str) {
    let (mut visit, mut recorded) = (Visit::begin(daemon), session(CertHash::of(b"")));
    visit.is_replay = true;
    let mut nonce = [0; 32];
    for line in recording.lines() {
        let [way, channel, frame] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let (channel, mut frame) = (channel.parse::<usize>().unwrap(), hex::decode(frame).unwrap());
        if way == ">" {
            // Only the signature can't be the same twice.
            if let ClientMessage::Proof { signature } = ClientMessage::decode(&frame).unwrap().message {
                let at = frame.windows(64).position(|bytes| bytes == *signature).unwrap();
                frame[at..][..64]
                    .copy_from_slice(&Identity::from_secret(SECRET).prove(visit.binding, &nonce));
            }
            visit.socket.send(Message::Binary(frame.into())).unwrap();
            continue;
        }
        let frame = Bytes::from(frame);
        recorded.receive(Channel::STREAMS[channel], without_own_body(&frame)).unwrap();
        let Some(expected) = answer(&ServerMessage::decode(&frame).unwrap().message) else { continue };
        let given = wait_for(|| std::iter::from_fn(|| visit.receive()).find(|it| answer(it).is_some()));
        assert_eq!(answer(&given).unwrap(), expected);
        if let ServerMessage::Challenge { nonce: fresh } = given {
            nonce = fresh;
        }
    }
    let expected = holdings(&recorded);
    assert!(expected.0.len() > 20 && expected.1.len() == 3, "{expected:?}");
    wait_for(|| {
        while visit.receive().is_some() {}
        (visit.session.world().block(MARK).is_ok_and(|block| block == "glass")).then_some(())
    });
    // The light of the mark may follow it.
    let has_caught_up = (0..1000).any(|_| visit.receive().is_none() && holdings(&visit.session) == expected);
    assert!(has_caught_up, "{:?} is not {expected:?}", holdings(&visit.session));
}

/// For a session that only listens, and would object to the results of steps that it has not taken.
fn without_own_body(frame: &Bytes) -> Bytes {
    match ServerMessage::decode(frame).unwrap() {
        Frame { epoch, message: ServerMessage::Movement { tick, data, .. } } => {
            ServerMessage::Movement { tick, data, own: Bytes::new() }.encode(epoch)
        }
        _ => frame.clone(),
    }
}

/// What a client depends on in a message that answers one of its own.
fn answer(message: &ServerMessage) -> Option<String> {
    Some(match message {
        ServerMessage::Challenge { .. } => "challenge".into(),
        ServerMessage::Welcome(it) => {
            format!("welcome {:?}", (it.capabilities, it.player, it.transform, &it.room))
        }
        ServerMessage::Teleport { id, requested: true, transform } => format!("teleport {id} {transform:?}"),
        ServerMessage::TeleportRefused(refusal) | ServerMessage::Refused { refusal, .. } => {
            format!("{:?}", refusal.code)
        }
        ServerMessage::EditResult { request, outcome, .. } => {
            format!("{request} {:?}", outcome.as_ref().map(|ack| ack.changed).map_err(|refusal| refusal.code))
        }
        ServerMessage::Pong(id) => format!("pong {id}"),
        ServerMessage::Chat(line) => line.text(),
        ServerMessage::Completions(id, _) => format!("completions {id}"),
        _ => return None,
    })
}

/// The hash and some light of each chunk, and the game's nodes.
fn holdings(session: &Session) -> (BTreeMap<ChunkPos, String>, BTreeMap<String, String>) {
    let chunks = session.world().chunks().map(|chunk| {
        let light = [LocalPos::new(1, 3, 3), LocalPos::new(14, 4, 2)].map(|at| chunk.light(at));
        (chunk.pos(), format!("{} {light:?}", chunk.hash()))
    });
    let nodes = session.world().tagged("kept").map(|node| {
        let fields = ["text", "count"].map(|field| node.field("sign", field));
        (node.name().to_owned(), format!("{:?} {fields:?}", node.transform()))
    });
    (chunks.collect(), nodes.collect())
}

fn session(binding: CertHash) -> Session {
    let options = Options::new(([127, 0, 0, 1], 1).into(), binding).identity(Identity::from_secret(SECRET));
    let mut session = Session::new(options.name("bo").view_radius(2).light(true).definitions(true), 0);
    session.start();
    session
}

impl Visit {
    fn begin(daemon: &Daemon) -> Self {
        let host = daemon.api.endpoint.http.trim_start_matches("http://");
        let (socket, _) = tungstenite::client(format!("ws://{host}/play"), daemon.dial("")).unwrap();
        socket.get_ref().set_read_timeout(Some(Duration::from_millis(20))).unwrap();
        let binding = CertHash::of(host.as_bytes());
        Self {
            socket,
            binding,
            session: session(binding),
            lines: String::new(),
            start: Instant::now(),
            is_replay: false,
        }
    }

    /// The next message, unless there is a lull.
    fn receive(&mut self) -> Option<ServerMessage> {
        match self.socket.read() {
            Ok(Message::Binary(bytes)) => {
                let (channel, frame) = (bytes[0], bytes.slice(1..));
                self.lines += &format!("< {channel} {}\n", hex::encode(&frame));
                let taken = if self.is_replay { without_own_body(&frame) } else { frame.clone() };
                self.session.receive(Channel::STREAMS[usize::from(channel)], taken).unwrap();
                Some(ServerMessage::decode(&frame).unwrap().message)
            }
            Ok(Message::Close(close)) => panic!("the server has closed: {close:?}"),
            Ok(_) => None,
            Err(tungstenite::Error::Io(error)) if error.kind() == std::io::ErrorKind::WouldBlock => None,
            Err(error) => panic!("{error}"),
        }
    }

    fn run_until(&mut self, mut is_done: impl FnMut(&mut Session) -> bool) {
        wait_for(|| {
            self.session.advance(self.start.elapsed());
            while let Some((_, frame)) = self.session.next_frame() {
                self.lines += &format!("> 0 {}\n", hex::encode(&frame));
                self.socket.send(Message::Binary(frame)).unwrap();
            }
            self.receive();
            is_done(&mut self.session).then_some(())
        });
    }

    fn settle(&mut self) {
        self.run_until(|session| session.pending_edits() == 0);
    }

    fn wait_for_chat(&mut self) {
        self.run_until(|session| {
            std::iter::from_fn(|| session.next_event()).any(|it| matches!(it, Event::Chat(_)))
        });
    }
}
