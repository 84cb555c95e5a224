//! `worldd conformance` against the Rust client, on each transport, and against clients that make typical mistakes.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStdout, Command, Stdio};

use bytes::Bytes;
use serde_json::Value as Json;
use tungstenite::Message;
use web_transport_quinn::ClientBuilder;
use worldd_client::session::Session;
use worldd_client::{BlockPos, CertHash, Client, CloseCode, Error, Event, Mirror, NodeId, Options, Value};
use worldd_protocol::{Channel, ClientMessage, Frame, FrameReader, MAX_SERVER_FRAME_BYTES, ServerMessage};

/// Far beyond any real wait. It only turns a hang into a failure.
const PATIENT: &str = "--json --wait 120 --timeout 120";

#[test]
fn the_rust_client_passes_every_step() {
    let server = Checker::start(PATIENT);
    let [quic, hash] = ["quic", "cert_sha256"].map(|key| server.ways[key].as_str().unwrap());
    let options = Options::new(quic.parse().unwrap(), hash.parse().unwrap()).light(true);
    let ended: Result<(), Error> = block_on(async {
        let mut client =
            Client::connect(options.connect_timeout(std::time::Duration::from_secs(120))).await?;
        assert!(!client.ping().await?.is_zero() && !client.is_operator());
        loop {
            if let Some(question) = question(client.next_event().await?) {
                if let Some((at, key)) = edit(&question) {
                    client.send_edit([(at, key)]).await?;
                }
                client.send_value("probe", &Value::Text(answer(&question, client.world())))?;
            }
        }
    });
    server.assert_passes("QUIC", &[]);
    assert!(matches!(ended, Err(Error::Closed { code: CloseCode::Goodbye, .. })), "{ended:?}");
}

#[test]
fn its_session_passes_over_the_other_transports() {
    let server = Checker::start(PATIENT);
    Bot::new(&server.host(), Mistake::None).over_websocket(&server);
    server.assert_passes("WebSocket", &["order between channels"]);

    let server = Checker::start(PATIENT);
    over_webtransport(&server, Mistake::None);
    server.assert_passes("WebTransport", &[]);
}

#[test]
fn a_client_may_know_blocks_alone() {
    let server = Checker::start(PATIENT);
    Bot::new(&server.host(), Mistake::KnowsOnlyBlocks).over_websocket(&server);
    let skipped = ["order between channels", "light", "nodes", "movement", "traits", "structures"];
    server.assert_passes("WebSocket", &skipped);
}

#[test]
fn each_mistake_is_named_at_its_step() {
    for (mistake, step, expected, came) in [
        (Mistake::NoLength, "hello", "size-prefixed", "what the server can't accept"),
        (Mistake::SignsCertificate, "proof", "host and port", "the pinned certificate's hash"),
        (Mistake::SignsWithoutPort, "proof", "host and port", "without its port"),
        (Mistake::StaysInEpochZero, "welcome", "the epoch 1", "in epoch 0"),
        (Mistake::BareText, "welcome", "a sized text", "the data 73746f6e65"),
        (Mistake::SwapsAxes, "palettes", "1-bit slots, and the cell has the index 16", "\"test:39"),
        (Mistake::IgnoresDeltas, "deltas", "\"dirt\" for \"block -14 64 32\"", "\"stone\""),
        (Mistake::QuitsAtUnknown, "unknown messages", "unknown type 200", "the end of the connection"),
        (Mistake::RepeatsId, "edits", "a new id", "an Edit with the id 1 "),
    ] {
        let server = Checker::start(PATIENT);
        let binding = match mistake {
            Mistake::SignsCertificate => server.ways["cert_sha256"].as_str().unwrap().parse().unwrap(),
            Mistake::SignsWithoutPort => CertHash::of(b"127.0.0.1"),
            _ => CertHash::of(server.host().as_bytes()),
        };
        Bot { session: session(binding), mistake }.over_websocket(&server);
        server.assert_fails(step, expected, came);
    }
}

#[test]
fn a_client_that_loses_a_delta_ahead_of_its_chunk_is_caught() {
    let server = Checker::start(PATIENT);
    over_webtransport(&server, Mistake::LosesEarlyDelta);
    server.assert_fails("order between channels", "must wait for chunk_frames_before", "\"stone\"");
}

#[test]
fn silence_fails_in_time() {
    let server = Checker::start("--json --wait 120 --timeout 1");
    let _socket = tungstenite::connect(format!("ws://{}/play", server.host())).unwrap();
    server.assert_fails("hello", "a Hello", "nothing within 1s");

    let output = command("--wait 1").output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    for part in [
        "WebSocket     ws://127.0.0.1:",
        "FAILED   connection",
        "came      nothing within 1s",
        "error: step 1 of",
    ] {
        assert!(text.contains(part), "{text}");
    }
    assert_eq!(output.status.code(), Some(1));
}

struct Checker {
    child: Child,
    output: BufReader<ChildStdout>,
    ways: Json,
}

fn command(flags: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_worldd"));
    command.args("conformance --listen 127.0.0.1:0 --http 127.0.0.1:0".split(' ')).args(flags.split(' '));
    command
}

impl Checker {
    fn start(flags: &str) -> Self {
        let mut child = command(flags).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (mut output, mut line) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        output.read_line(&mut line).unwrap();
        Self { child, output, ways: serde_json::from_str(&line).unwrap() }
    }

    fn host(&self) -> String {
        self.ways["http"].as_str().unwrap().replace("http://", "")
    }

    /// The verdict, and the steps with an outcome.
    fn verdict(mut self, status: i32, outcome: &str) -> (Json, Vec<Json>) {
        let mut text = String::new();
        self.output.read_to_string(&mut text).unwrap();
        let verdict: Json = serde_json::from_str(&text).unwrap();
        assert_eq!(self.child.wait().unwrap().code(), Some(status), "{verdict:#}");
        assert_eq!(verdict["passed"], status == 0);
        let steps = verdict["steps"].as_array().unwrap();
        let headings = include_str!("../../docs/protocol.md").to_lowercase().replace(' ', "-");
        for step in steps {
            let anchor = step["see"].as_str().unwrap().replace("docs/protocol.md#", "#-");
            assert!(headings.contains(&format!("{anchor}\n")), "{step} names no section");
            assert!(
                include_str!("../../docs/conformance.md")
                    .contains(&format!("| {} |", step["name"].as_str().unwrap()))
            );
        }
        let chosen = steps.iter().filter(|step| step["outcome"] == outcome).cloned().collect();
        (verdict, chosen)
    }

    fn assert_passes(self, transport: &str, skipped: &[&str]) {
        let (verdict, steps) = self.verdict(0, "skipped");
        assert_eq!(verdict["transport"], transport);
        assert_eq!(Vec::from_iter(steps.iter().map(|step| step["name"].as_str().unwrap())), skipped);
    }

    fn assert_fails(self, name: &str, expected: &str, came: &str) {
        let (verdict, steps) = self.verdict(1, "failed");
        let says = |key: &str, part| steps[0][key].as_str().unwrap().contains(part);
        assert!(
            steps[0]["name"] == name && says("expected", expected) && says("came", came),
            "{:#}",
            steps[0]
        );
        assert_eq!(verdict["steps"].as_array().unwrap().last().unwrap()["outcome"], "not_reached");
    }
}

impl Drop for Checker {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mistake {
    None,
    KnowsOnlyBlocks,
    NoLength,
    SignsCertificate,
    SignsWithoutPort,
    StaysInEpochZero,
    BareText,
    SwapsAxes,
    IgnoresDeltas,
    QuitsAtUnknown,
    RepeatsId,
    LosesEarlyDelta,
}

/// The Rust client's session, with a mistake between it and the network.
struct Bot {
    session: Session,
    mistake: Mistake,
}

fn session(binding: CertHash) -> Session {
    let mut session = Session::new(Options::new(([127, 0, 0, 1], 1).into(), binding).light(true), 0);
    session.start();
    session
}

impl Bot {
    fn new(host: &str, mistake: Mistake) -> Self {
        Self { session: session(CertHash::of(host.as_bytes())), mistake }
    }

    fn over_websocket(&mut self, server: &Checker) {
        let (mut socket, _) = tungstenite::connect(format!("ws://{}/play", server.host())).unwrap();
        loop {
            while let Some(frame) = self.next_frame() {
                _ = socket.send(Message::Binary(frame));
            }
            let goes_on = match socket.read() {
                Ok(Message::Binary(bytes)) => {
                    self.take(Channel::STREAMS[usize::from(bytes[0])], bytes.slice(1..))
                }
                Ok(Message::Close(_)) | Err(_) => false,
                Ok(_) => true,
            };
            if !goes_on {
                _ = socket.close(None);
                while socket.read().is_ok() {}
                return;
            }
        }
    }

    /// Returns whether the client goes on.
    fn take(&mut self, channel: Channel, mut frame: Bytes) -> bool {
        let Frame { epoch, mut message } = ServerMessage::decode(&frame).unwrap();
        match (self.mistake, &mut message) {
            (Mistake::QuitsAtUnknown, ServerMessage::Unknown) => return false,
            (Mistake::IgnoresDeltas, ServerMessage::Deltas { data, .. }) => data.clear(),
            // Not waiting loses the delta from version 30, which is sent ahead of its chunk. So does this, at any timing.
            (Mistake::LosesEarlyDelta, ServerMessage::Deltas { data, .. }) if data.get(3) == Some(&30) => {
                data.clear()
            }
            _ => {}
        }
        if self.mistake != Mistake::None {
            frame = message.encode(epoch);
        }
        self.session.receive(channel, frame).unwrap();
        while let Some(event) = self.session.next_event() {
            let Some(mut question) = question(event) else { continue };
            if let Some((at, key)) = edit(&question) {
                self.session.edit([(at, key.parse().unwrap())].into_iter().collect()).unwrap();
            }
            match (self.mistake, &*question[0]) {
                (Mistake::SwapsAxes, "block") => {
                    let [y, z] = [2, 3].map(|index| question[index].parse::<i32>().unwrap());
                    (question[2], question[3]) =
                        ((y & !15 | z & 15).to_string(), (z & !15 | y & 15).to_string());
                }
                (Mistake::KnowsOnlyBlocks, topic) if !["block", "edit"].contains(&topic) => {
                    question[0].clear()
                }
                _ => {}
            }
            let answer = answer(&question, self.session.world());
            self.session.send_value("probe", &Value::Text(answer)).unwrap();
        }
        true
    }

    fn next_frame(&mut self) -> Option<Bytes> {
        let Frame { mut epoch, mut message } = ClientMessage::decode(&self.session.next_frame()?.1).unwrap();
        match (self.mistake, &mut message) {
            (Mistake::StaysInEpochZero, _) => epoch = 0,
            (Mistake::BareText, ClientMessage::Command { data, .. }) => _ = data.remove(0),
            (Mistake::RepeatsId, ClientMessage::Request { request, .. }) => *request = 1,
            _ => {}
        }
        Some(message.encode(epoch).slice(if self.mistake == Mistake::NoLength { 4 } else { 0 }..))
    }
}

fn over_webtransport(server: &Checker, mistake: Mistake) {
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let ways: Json = agent
        .get(format!("http://{}/connect", server.host()))
        .call()
        .unwrap()
        .body_mut()
        .read_json()
        .unwrap();
    let hashes = ways["certificate_hashes"].as_array().unwrap().iter();
    let hashes = hashes.map(|hash| hex::decode(hash.as_str().unwrap()).unwrap()).collect();
    let url = url::Url::parse(ways["webtransport"].as_str().unwrap()).unwrap();
    let mut bot = Bot::new(url.authority(), mistake);
    block_on(async {
        let client = ClientBuilder::new().with_server_certificate_hashes(hashes).unwrap();
        let transport = client.connect(web_transport_quinn::proto::ConnectRequest::new(url)).await.unwrap();
        let (mut requests, mut answers) = transport.open_bi().await.unwrap();
        requests.write_all(&bot.next_frame()?).await.unwrap();
        let (mut updates, mut chunks) =
            (transport.accept_uni().await.unwrap(), transport.accept_uni().await.unwrap());
        for stream in [&mut updates, &mut chunks] {
            stream.read_exact(&mut [0]).await.unwrap();
        }
        let mut readers: [FrameReader; 4] = Default::default();
        while transport.close_reason().is_none() {
            let (channel, bytes) = tokio::select! {
                piece = answers.read_chunk(usize::MAX, true) => (Channel::Control, piece.ok()??.bytes),
                piece = updates.read_chunk(usize::MAX, true) => (Channel::Updates, piece.ok()??.bytes),
                piece = chunks.read_chunk(usize::MAX, true) => (Channel::Chunks, piece.ok()??.bytes),
                datagram = transport.read_datagram() => (Channel::Datagram, datagram.ok()?),
            };
            readers[channel as usize].push(bytes);
            while let Some(frame) = readers[channel as usize].next(MAX_SERVER_FRAME_BYTES).unwrap() {
                bot.take(channel, frame);
            }
            while let Some(frame) = bot.next_frame() {
                requests.write_all(&frame).await.ok()?;
            }
        }
        Some(())
    });
}

fn question(event: Event) -> Option<Vec<String>> {
    let Event::Command(probe) = event else { return None };
    Some(probe.value().as_str()?.split(' ').map(String::from).collect())
}

fn edit(question: &[String]) -> Option<(BlockPos, &str)> {
    (question[0] == "edit").then(|| (cell(&question[1..]), &*question[4]))
}

fn cell(words: &[String]) -> BlockPos {
    words[..3].join(",").parse().unwrap()
}

fn answer(question: &[String], world: &Mirror) -> String {
    let (words, id) = (&question[1..], || NodeId(question[1].parse().unwrap()));
    let answer = match &*question[0] {
        "block" => world.block(cell(words)).ok().map(ToString::to_string),
        "edit" => Some("ok".into()),
        "light" => world
            .light(cell(words))
            .map(|it| format!("{} {} {} {}", it.sky(), it.red(), it.green(), it.blue())),
        "node" => world.node(id()).map(|node| {
            let BlockPos { x, y, z } = BlockPos::containing(node.transform().position);
            format!("{x} {y} {z}")
        }),
        "field" => world.node(id()).and_then(|node| Some(node.field(&words[1], &words[2])?.as_str()?.into())),
        "structure" => world.block((id(), cell(&words[1..]))).ok().map(ToString::to_string),
        _ => Some("?".into()),
    };
    answer.unwrap_or_default()
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}
