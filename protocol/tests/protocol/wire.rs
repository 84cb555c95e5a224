//! Messages through their frames, and the code that must follow the schema.

use std::sync::Arc;

use bytes::Bytes;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use worldd_blocks::{Registry, TileHash};
use worldd_motion::Bounds;
use worldd_protocol::*;
use worldd_schema::{Field, Kind, NodeId, Schema, Schemas, Transform};
use worldd_voxel::{BlockBox, BlockKey, BlockPos, ChunkPos, Face, PlayerId};

const SCHEMA: &str = include_str!("../../schema/wire.fbs");

fn client_messages() -> Vec<ClientMessage> {
    let transform = Transform::at([-30_000_000.0, 0.5, 17.25]);
    let (world, name, token) = ("main".into(), "Zoë".into(), "secret".into());
    let hello = Hello {
        versions: 1..=3,
        capabilities: 5,
        world,
        name,
        view_radius: 4,
        public_key: [7; 32],
        token,
        tables: vec![],
        ticket: String::new(),
    };
    let (at, request) =
        (BlockPos::new(-1, -16, -17), |action| ClientMessage::Request { request: u64::MAX, action });
    vec![
        ClientMessage::Hello(Box::new(hello)),
        ClientMessage::Proof { signature: Box::new([9; 64]) },
        ClientMessage::Move { sequence: 1 << 40, teleport: 2, transform },
        ClientMessage::Steps { first: 1 << 40, commands: [7, 7, 7, 1 << 55, 0, 0].into_iter().collect() },
        ClientMessage::Write { node: NodeId(1 << 50), trait_index: 255, field: 63, value: vec![1, 2] },
        ClientMessage::Command { index: 3, data: vec![4], seen_tick: 1000.25 },
        request(Action::Edit { grid: 9, cells: vec![(at, "stone".into()); 3] }),
        request(Action::Place {
            grid: 0,
            against: at,
            face: Face::South,
            upper_half: true,
            yaw: -1.5,
            block: "a".into(),
        }),
        request(Action::Place {
            grid: 1 << 50,
            against: at,
            face: Face::West,
            upper_half: false,
            yaw: 0.0,
            block: "".into(),
        }),
        request(Action::UseBlock { grid: 2, at }),
        request(Action::UseNode(NodeId(1 << 50))),
        request(Action::Bulk(r#"{"ops": []}"#.into())),
        request(Action::Copy(BlockBox::new(at, BlockPos::new(i32::MAX, i32::MIN, 3)))),
        request(Action::Undo),
        request(Action::Redo),
        ClientMessage::Cancel { request: 77 },
        ClientMessage::Hold("lamp".into()),
        ClientMessage::FetchTiles(vec![TileHash([1; 16]), TileHash([2; 16])]),
        ClientMessage::TeleportRequest(transform),
        ClientMessage::SetViewRadius(9),
        ClientMessage::Ping(u32::MAX),
        ClientMessage::Say("grüß".into()),
        ClientMessage::Complete { id: 4, text: "/he".into() },
    ]
}

fn server_messages() -> Vec<ServerMessage> {
    let (transform, data) = (Transform::at([1.0, 2.0, 3.0]), Bytes::from_static(b"packed"));
    let refusal = Refusal::new(RefusalCode::Reach, "too far");
    let traits = vec![Schema::new("health", [Field::new("points", Kind::U8)])];
    let (player, schemas, mut rules) = (PlayerId([3; 16]), Schemas::new(traits, vec![]), Rules::default());
    (rules.bulk_edits, rules.trusted_moves, rules.is_operator) = (true, true, true);
    let write = Refused::Write { node: NodeId(5), trait_index: 6, field: 7 };
    let (key, light): (BlockKey, _) = ("color:ff8000".parse().unwrap(), Bytes::from_static(b"lit"));
    let definitions = vec![Arc::new(Registry::builtin().describe(&key))];
    let mut line = ChatLine::plain(ChatKind::Private, "psst");
    (line.player, line.name, line.to) = (Some(player), "ann".into(), "bo".into());
    (line.spans[0].color, line.spans[0].bold) = (Some([1, 2, 3]), true);
    let mut environment = Environment::default();
    (environment.day_seconds, environment.fog_distance, environment.sun_bearing) = (600.0, 48.0, -0.5);
    (environment.sky, environment.fog, environment.sun) = (Some([0; 3]), Some([1; 3]), Some([2; 3]));
    let mut fault = ScriptFault::new("scripts/main.luau", 7, "no such block");
    fault.stack = "build\njoin".into();
    vec![
        ServerMessage::Challenge { nonce: [1; 32] },
        ServerMessage::Welcome(Box::new(Welcome {
            version: 1,
            capabilities: 1,
            player,
            node: NodeId(4),
            transform,
            schemas,
            rules,
            ambient: Some(0),
            room: "arena-7".into(),
        })),
        ServerMessage::Teleport { id: 3, requested: false, transform },
        ServerMessage::TeleportRefused(refusal.clone()),
        ServerMessage::Refused { what: write, refusal: refusal.clone() },
        ServerMessage::Refused { what: Refused::Command(2), refusal: refusal.clone() },
        ServerMessage::Bounds(Bounds { border: 100.0, lowest: -64.0 }),
        ServerMessage::Command { index: 9, data: data.clone() },
        ServerMessage::EditResult { request: 1, updates_before: 2, outcome: Ok(Ack::new(3, 4).skipping(5)) },
        ServerMessage::EditResult { request: 1, updates_before: 2, outcome: Err(refusal) },
        ServerMessage::Blocks { first: 8, keys: vec!["a:b[c=d]".parse().unwrap()], definitions: vec![] },
        ServerMessage::Blocks { first: 9, keys: vec![key], definitions },
        ServerMessage::Progress { request: 1, done: 2, total: 3 },
        ServerMessage::Tiles(vec![(TileHash([1; 16]), data.clone()), (TileHash([2; 16]), Bytes::new())]),
        ServerMessage::View {
            view: View { center: ChunkPos::new(-1, 2, -3), radius: 32 },
            unload: Bytes::new(),
        },
        ServerMessage::Chunks { grid: 0, data: data.clone(), light: Bytes::new() },
        ServerMessage::Chunks { grid: 3, data: Bytes::new(), light: light.clone() },
        ServerMessage::Deltas { grid: 4, chunk_frames_before: 6, data: data.clone(), light },
        ServerMessage::Nodes { tick: 7, data: data.clone() },
        ServerMessage::Movement { tick: 8, data: data.clone(), own: Bytes::new() },
        ServerMessage::Movement { tick: 8, data: Bytes::new(), own: data },
        ServerMessage::Pong(6),
        ServerMessage::Chat(Box::new(line)),
        ServerMessage::Completions(4, Completions::new(vec!["ann".into()], "/msg <player> <text>".into())),
        ServerMessage::Environment(environment),
        ServerMessage::Game(GameInfo::new("Spleef", "ab".repeat(32))),
        ServerMessage::Fault(Some(Box::new(fault))),
        ServerMessage::Fault(None),
        ServerMessage::Unknown,
    ]
}

#[test]
fn every_message_survives_a_stream_cut_anywhere() {
    for message in client_messages() {
        assert_eq!(ClientMessage::decode(&message.encode(5)), Ok(Frame { epoch: 5, message }));
    }
    let stream: Vec<u8> = server_messages().iter().flat_map(|message| message.encode(1)).collect();
    for piece in [1, 3, 50, 333, stream.len()] {
        let (mut reader, mut received) = (FrameReader::default(), Vec::new());
        for bytes in stream.chunks(piece) {
            reader.push(Bytes::copy_from_slice(bytes));
            while let Some(frame) = reader.next(MAX_SERVER_FRAME_BYTES).unwrap() {
                received.push(ServerMessage::decode(&frame).unwrap().message);
            }
        }
        assert_eq!(received, server_messages());
        assert!(reader.is_empty());
    }
}

#[test]
fn an_oversized_frame_fails_on_its_length_alone() {
    let mut reader = FrameReader::default();
    reader.push(Bytes::from_static(&[255; 4]));
    assert!(reader.next(MAX_CLIENT_FRAME_BYTES).unwrap_err().0.contains("over the limit"));
}

#[test]
fn damaged_frames_are_errors_or_messages() {
    let mut random = Pcg64::seed_from_u64(4);
    let frames = client_messages()
        .into_iter()
        .map(|m| m.encode(1))
        .chain(server_messages().into_iter().map(|m| m.encode(1)));
    let (mut rejected, mut tried) = (0, 0);
    for frame in frames {
        assert!((0..frame.len()).all(|length| ClientMessage::decode(&frame[..length]).is_err()));
        for _ in 0..2000 {
            let mut bytes = frame.to_vec();
            tried += 2;
            (0..2).for_each(|_| bytes[random.random_range(4..frame.len())] = random.random());
            rejected += usize::from(ClientMessage::decode(&bytes).is_err());
            rejected += usize::from(ServerMessage::decode(&bytes.into()).is_err());
        }
    }
    assert!(rejected > tried / 2, "only {rejected} of {tried} were rejected");
}

#[test]
fn requests_that_make_no_sense_are_errors() {
    let error = |message: ClientMessage| ClientMessage::decode(&message.encode(1)).err().map(|error| error.0);
    let fetch = |count| ClientMessage::FetchTiles(vec![TileHash([0; 16]); count]);
    assert_eq!(error(fetch(MAX_TILES_PER_FETCH)), None);
    assert!(error(fetch(MAX_TILES_PER_FETCH + 1)).unwrap().contains("at most 256"));
    let (against, block) = (BlockPos::default(), String::new());
    let action = Action::Place { grid: 0, against, face: Face::Up, upper_half: false, yaw: f64::NAN, block };
    assert!(error(ClientMessage::Request { request: 1, action }).unwrap().contains("finite"));
    let command = ClientMessage::Command { index: 0, data: Vec::new(), seen_tick: f64::INFINITY };
    assert!(error(command).unwrap().contains("finite"));
    let steps =
        |first, count: u64| ClientMessage::Steps { first, commands: (0..count).map(|n| n / 5).collect() };
    assert_eq!(error(steps(1, 32)), None);
    assert!(error(steps(1, 33)).unwrap().contains("at most 32"));
    assert!([0, u64::MAX].into_iter().all(|first| error(steps(first, 1)).unwrap().contains("number")));
}

#[test]
fn a_proof_holds_for_one_key_server_and_challenge() {
    let (player, server) = (Identity::generate(), CertHash::of(b"one"));
    let proof = player.prove(server, &[1; 32]);
    assert!(verify_proof(&player.public_key(), server, &[1; 32], &proof));
    assert!(!verify_proof(&player.public_key(), server, &[2; 32], &proof));
    assert!(!verify_proof(&player.public_key(), CertHash::of(b"two"), &[1; 32], &proof));
    assert!(!verify_proof(&Identity::generate().public_key(), server, &[1; 32], &proof));
    assert_eq!(format!(" {server}\n").to_uppercase().parse(), Ok(server));
}

#[test]
fn a_view_is_a_ball_cut_by_the_worlds_edge() {
    let view = View::around([0.0, 0.0, 0.0].into(), 4);
    assert!(
        view.nearest_first(0).is_sorted_by_key(
            |pos| view.distance_squared(ChunkPos { y: pos.y.min(view.center.y + 3), ..pos })
        )
    );
    assert_eq!(view.chunk_count(), 389);
    assert_eq!(View::around([0.0, 2047.0, 0.0].into(), 4).chunk_count(), (389 + 69) / 2);
    assert!(view.suits([-2.0, 18.0, 0.0].into()) && !view.suits([-2.1, 0.0, 0.0].into()));
}

#[test]
fn the_generated_code_follows_the_schema() {
    let hash = hex::encode(ring::digest::digest(&ring::digest::SHA256, SCHEMA.as_bytes()));
    let generated = include_str!("../../src/wire_generated.rs");
    assert!(
        generated.contains(&format!("// schema sha256 {hash}")),
        "the schema changed: run `make generate`"
    );
}
