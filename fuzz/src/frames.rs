//! The frames of both sides.

use std::sync::LazyLock;
use std::time::Duration;

use bytes::Bytes;
use worldd_client::session::Session;
use worldd_client::{CertHash, Identity, LocalPos, Options, WalkCommand};
use worldd_protocol::{Channel, ClientMessage, FrameReader, MAX_CLIENT_FRAME_BYTES, ServerMessage};

use crate::{cases, joined, parts, tagged, unhex, vectors};

const CHANNELS: [Channel; 4] = [Channel::Control, Channel::Updates, Channel::Chunks, Channel::Datagram];

/// A client's frame without its length. It is also read as a stream of frames, cut in two.
pub fn client(input: &[u8]) -> bool {
    let cut = usize::from(input.last().copied().unwrap_or(0)).min(input.len());
    assert_eq!(frames_of(&[input]), frames_of(&[&input[..cut], &input[cut..]]));

    let Ok(frame) = ClientMessage::decode(&framed(input)) else { return false };
    let written = frame.message.encode(frame.epoch);
    let again = ClientMessage::decode(&written).expect("what was read can be written and read again");
    // A rotation is rounded each time.
    if !matches!(again.message, ClientMessage::Move { .. } | ClientMessage::TeleportRequest(_)) {
        assert_eq!(again.message.encode(again.epoch), written);
    }
    true
}

pub fn client_seeds() -> Vec<Vec<u8>> {
    cases(&vectors("messages"), "client").map(|case| unhex(&case["frame"]).split_off(4)).collect()
}

/// What a server sends to the Rust client: for each frame its channel, then the frame without its length.
pub fn server(input: &[u8]) -> bool {
    let mut session = Session::new(options().light(true), 0);
    session.start();
    let mut frames = parts(input).into_iter().filter_map(<[u8]>::split_first);
    let is_taken = frames.all(|(channel, body)| {
        let frame = framed(body);
        _ = ServerMessage::decode(&frame);
        let received = session.receive(CHANNELS[usize::from(channel % 4)], frame);
        while session.next_event().is_some() {}
        received.is_ok()
    });
    if is_taken && session.is_playing() {
        use_all_of(&mut session);
    }
    is_taken
}

pub fn server_seeds() -> Vec<Vec<u8>> {
    let (sessions, messages) = (vectors("sessions"), vectors("messages"));
    let frame = |step: &serde_json::Value| {
        let is_named = |channel: &Channel| step["channel"] == format!("{channel:?}").to_lowercase();
        let body = step["frame"].is_string().then(|| unhex(&step["frame"]))?;
        Some(tagged(CHANNELS.iter().position(is_named).unwrap_or(0) as u8, body.get(4..)?))
    };
    let after = |start: &str, steps: &[serde_json::Value]| {
        joined(&cases(&sessions["starts"], start).chain(steps).filter_map(frame).collect::<Vec<_>>())
    };
    let whole = cases(&sessions, "cases")
        .map(|case| after(case["start"].as_str().unwrap(), case["steps"].as_array().unwrap()));
    whole.chain(cases(&messages, "server").map(|case| after("blocks", std::slice::from_ref(case)))).collect()
}

pub fn options() -> Options {
    static OPTIONS: LazyLock<Options> = LazyLock::new(|| {
        Options::new(([127, 0, 0, 1], 1).into(), CertHash::of(b"")).identity(Identity::from_secret([7; 32]))
    });
    OPTIONS.clone()
}

pub fn framed(body: &[u8]) -> Bytes {
    [&(body.len() as u32).to_le_bytes(), body].concat().into()
}

/// The frames of a stream, and whether it broke the limit.
fn frames_of(pieces: &[&[u8]]) -> (Vec<Bytes>, bool) {
    let (mut reader, mut frames) = (FrameReader::default(), Vec::new());
    for piece in pieces {
        reader.push(Bytes::copy_from_slice(piece));
        loop {
            match reader.next(MAX_CLIENT_FRAME_BYTES) {
                Ok(Some(frame)) => frames.push(frame),
                Ok(None) => break,
                Err(_) => return (frames, true),
            }
        }
    }
    (frames, false)
}

/// The client decodes some things only when they are looked at.
fn use_all_of(session: &mut Session) {
    session.advance(Duration::from_millis(50));
    session.walk(WalkCommand::default());
    while session.next_frame().is_some() {}
    for chunk in session.world().chunks().take(16) {
        let at = LocalPos::new(15, 15, 15);
        _ = (chunk.block(at), chunk.light(at), chunk.hash());
    }
    session.world().nodes().for_each(|(id, _)| _ = session.shown(id));
}
