//! Requests, chunks and tiles, with frames that no good server sends.

use bytes::Bytes;
use worldd_client::session::Session;
use worldd_client::*;
use worldd_protocol::records::{ChunkRecord, DeltaRecord, PositionList};
use worldd_protocol::{Action, Channel, ClientMessage, ServerMessage, View, Welcome};

const AT: BlockPos = BlockPos::new(0, 0, 0);

/// An encoded chunk of air.
const AIR: &[u8] = &[0, 0];

fn connect(session: &mut Session) {
    session.start();
    session.next_frame();
    let (player, transform, rules) = (PlayerId([0; 16]), Transform::default(), Rules::default());
    let welcome = Welcome {
        version: 1,
        capabilities: 0,
        player,
        node: NodeId(1),
        transform,
        schemas: Schemas::default(),
        rules,
        ambient: None,
        room: String::new(),
    };
    session.receive(Channel::Control, ServerMessage::Welcome(Box::new(welcome)).encode(1)).unwrap();
    let view = ServerMessage::View { view: View::around(DVec3::ZERO, 1), unload: Bytes::new() };
    session.receive(Channel::Chunks, view.encode(1)).unwrap();
}

fn connected() -> Session {
    let mut session = Session::new(Options::new(([127, 0, 0, 1], 1).into(), CertHash::of(b"")), 0);
    connect(&mut session);
    session
}

fn sent(session: &mut Session) -> Vec<ClientMessage> {
    let frames = std::iter::from_fn(|| session.next_frame());
    frames.map(|(_, frame)| ClientMessage::decode(&frame).unwrap().message).collect()
}

fn whole(chunk: &[u8]) -> Bytes {
    let mut data = Vec::new();
    ChunkRecord { pos: AT.chunk(), version: 1, chunk }.put(&mut PositionList::default(), &mut data);
    data.into()
}

fn delta(cells: &[u8]) -> Bytes {
    let mut data = Vec::new();
    DeltaRecord { pos: AT.chunk(), from_version: 1, to_version: 2, cells }.put(&mut data);
    data.into()
}

#[test]
fn a_reconnect_repeats_each_request_with_what_was_held_for_it() {
    let mut session = connected();
    session.undo().unwrap();
    session.hold("stone").unwrap();
    session.place(AT, Face::Up, false, None).unwrap();
    session.hold(" Lamp ").unwrap();
    let bulk = session.bulk("\u{feff} []\r\n").unwrap();
    session.cancel(bulk);
    session.hold("dirt").unwrap();
    let first = sent(&mut session);
    assert_eq!(first.len(), 7);
    assert_eq!(first[4], ClientMessage::Request { request: 3, action: Action::Bulk(r#"{"ops":[]}"#.into()) });
    connect(&mut session);
    assert_eq!(sent(&mut session), first);

    for request in 1..=3 {
        let result = ServerMessage::EditResult { request, updates_before: 0, outcome: Ok(Ack::new(0, 0)) };
        session.receive(Channel::Control, result.encode(1)).unwrap();
    }
    connect(&mut session);
    assert_eq!(sent(&mut session), [ClientMessage::Hold("dirt".into())]);
}

#[test]
fn requests_that_cannot_be_sent_fail_at_once() {
    let mut session = connected();
    assert!(session.bulk("x".repeat(1 << 20)).unwrap_err().to_string().contains("split it"));
    assert!(matches!(session.hold("stone["), Err(Error::Invalid(_))));
    assert!(matches!(session.place(AT, Face::Up, false, Some("")), Err(Error::Invalid(_))));
    assert_eq!((session.pending_edits(), sent(&mut session)), (0, vec![]));
}

#[test]
fn frames_of_unknown_grids_are_skipped_and_counted() {
    let mut session = connected();
    let chunks = |grid| ServerMessage::Chunks { grid, data: whole(AIR), light: Bytes::new() }.encode(1);
    let deltas =
        ServerMessage::Deltas { grid: 7, chunk_frames_before: 3, data: delta(&[0, 0]), light: delta(&[]) };
    session.receive(Channel::Updates, deltas.encode(1)).unwrap();
    session.receive(Channel::Chunks, chunks(7)).unwrap();
    assert!(session.world().block(AT).is_err() && !session.wants(Channel::Updates));
    session.receive(Channel::Chunks, chunks(0)).unwrap();
    assert!(session.world().block(AT).is_ok() && session.wants(Channel::Updates));
    assert_eq!(session.stats().deltas_applied, 0);
}

#[test]
fn a_stream_may_end_only_between_frames() {
    let (mut session, frame) = (connected(), ServerMessage::Pong(1).encode(1));
    session.receive(Channel::Control, frame.slice(..9)).unwrap();
    assert_eq!(session.receive_end(Channel::Control), Err("a stream ends within a frame".into()));
    session.receive(Channel::Control, frame.slice(9..)).unwrap();
    assert_eq!(session.receive_end(Channel::Control), Ok(()));
}

#[test]
fn the_last_ping_is_timed() {
    let (mut session, millis) = (connected(), std::time::Duration::from_millis);
    for time in [125, 250] {
        session.advance(millis(time));
        session.ping();
    }
    let [ClientMessage::Ping(first), ClientMessage::Ping(last)] = sent(&mut session)[..] else {
        panic!("no pings")
    };
    for (time, id, took) in [(375, first, None), (500, last, Some(250)), (625, last, Some(250))] {
        session.advance(millis(time));
        session.receive(Channel::Control, ServerMessage::Pong(id).encode(1)).unwrap();
        assert_eq!(session.ping_time(), took.map(millis));
    }
}

#[test]
fn definitions_must_start_with_the_table() {
    let blocks = ServerMessage::Blocks {
        first: 1,
        keys: vec!["a".parse().unwrap()],
        definitions: vec![Default::default()],
    };
    assert!(connected().receive(Channel::Chunks, blocks.encode(1)).unwrap_err().0.contains("gap"));
}

#[test]
fn a_tile_is_checked_asked_for_again_and_kept() {
    let tile = Tile::from_bytes(&[7; 1024]).unwrap();
    let answer = |pixels: &[u8]| ServerMessage::Tiles(vec![(tile.hash(), pixels.to_vec().into())]).encode(1);
    let mut session = connected();
    assert_eq!(
        session.receive(Channel::Chunks, answer(tile.bytes())),
        Err("a tile was not asked for".into())
    );
    session.fetch_tiles([tile.hash(); 2]);
    for wrong in [&[8; 1024][..], &[7; 5]] {
        assert_eq!(sent(&mut session), [ClientMessage::FetchTiles(vec![tile.hash()])]);
        assert!(session.receive(Channel::Chunks, answer(wrong)).unwrap_err().0.contains("do not match"));
        connect(&mut session);
    }
    session.receive(Channel::Chunks, answer(tile.bytes())).unwrap();
    connect(&mut session);
    session.fetch_tiles([tile.hash()]);
    assert_eq!((sent(&mut session), session.world().tile(tile.hash())), (vec![], Some(&tile)));
}
