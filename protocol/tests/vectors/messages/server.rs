//! The messages of a server, but for those of `room.rs`.

use std::sync::Arc;

use bytes::Bytes;
use serde_json::{Value as Json, json};
use worldd_blocks::{BlockState, Cuboid, DrawMode, Hiding, Quad, TileHash};
use worldd_motion::Bounds;
use worldd_protocol::{
    Ack, HostAddress, Redirect, Refusal, RefusalCode, Refused, Rules, ServerMessage, View, Welcome,
};
use worldd_schema::{NodeId, Schemas, Transform};
use worldd_voxel::{ChunkPos, Face, Optics, PlayerId};

use super::Case;

const TRANSFORM: &str = "80048020ff0b0000";

pub fn cases() -> Vec<Case<ServerMessage>> {
    let (transform, none) = (Transform::at([1.0, 2.0, -3.0]), Bytes::new);
    let bytes = |digits: &str| Bytes::from(hex::decode(digits).unwrap());
    let keys = |keys: &[&str]| keys.iter().map(|key| key.parse().unwrap()).collect();
    let (chunk, light, delta) = ("00080005020001", "00080001010f", "0008000506038a0302");
    let write = Refused::Write { node: NodeId(5), trait_index: 6, field: 7 };
    let (operator, guest) = (welcome(true), welcome(false));
    let compressed = |data, hash| ServerMessage::Compressed { size: 4, data: bytes(data), hash };
    vec![
        ("Challenge", 0, json!({"nonce": "01".repeat(32)}), ServerMessage::Challenge { nonce: [1; 32] }),
        ("Compressed", 1, json!({"size": 4, "data": "4001020304"}), compressed("4001020304", None)),
        (
            "Compressed that the client has kept",
            1,
            json!({"size": 4, "data": "", "hash": "07".repeat(8)}),
            compressed("", Some([7; 8])),
        ),
        ("Horizon", 1, json!({"patches": "02010400"}), ServerMessage::Horizon(bytes("02010400"))),
        ("Welcome with an ambient level of 0", 1, operator.0, operator.1),
        ("Welcome without light", 2, guest.0, guest.1),
        (
            "Teleport",
            1,
            json!({"id": 3, "cause": 1, "transform": TRANSFORM}),
            ServerMessage::Teleport { id: 3, requested: false, transform },
        ),
        (
            "TeleportRefused",
            1,
            json!({"refusal": 4, "reason": "jenseits der Grenze ✗"}),
            ServerMessage::TeleportRefused(Refusal::new(RefusalCode::Bounds, "jenseits der Grenze ✗")),
        ),
        (
            "EditResult",
            1,
            json!({"request": 1_790_000_000_000_001u64, "edit": 3, "changed": 1u64 << 33, "updates_before": 2,
                "skipped": 5}),
            ServerMessage::EditResult {
                request: 1_790_000_000_000_001,
                updates_before: 2,
                outcome: Ok(Ack::new(3, 1 << 33).skipping(5)),
            },
        ),
        ("EditResult that refuses", 1, json!({"request": 1, "refusal": 2, "reason": "no"}), refused(2)),
        (
            "Blocks",
            1,
            json!({"first": 8, "keys": ["stone", "a:b[c=d,e=f]"]}),
            ServerMessage::Blocks { first: 8, keys: keys(&["stone", "a:b[c=d,e=f]"]), definitions: vec![] },
        ),
        (
            "Blocks with a shared definition",
            1,
            json!({"first": 1, "keys": ["vine", "ivy"], "definitions": [definition(), definition()]}),
            ServerMessage::Blocks { first: 1, keys: keys(&["vine", "ivy"]), definitions: vec![state(); 2] },
        ),
        (
            "View",
            1,
            json!({"x": -1, "y": 2, "z": -1_875_000, "radius": 32, "unload": "000200"}),
            ServerMessage::View {
                view: View { center: ChunkPos::new(-1, 2, -1_875_000), radius: 32 },
                unload: bytes("000200"),
            },
        ),
        (
            "Chunks",
            1,
            json!({"data": chunk, "light": light}),
            ServerMessage::Chunks { grid: 0, data: bytes(chunk), light: bytes(light) },
        ),
        (
            "Chunks of a structure",
            1,
            json!({"data": chunk, "grid": 1u64 << 40}),
            ServerMessage::Chunks { grid: 1 << 40, data: bytes(chunk), light: none() },
        ),
        (
            "Deltas",
            1,
            json!({"chunk_frames_before": 6, "data": delta, "light": "000800010200", "grid": 4}),
            ServerMessage::Deltas {
                grid: 4,
                chunk_frames_before: 6,
                data: bytes(delta),
                light: bytes("000800010200"),
            },
        ),
        (
            "Nodes",
            1,
            json!({"tick": 1u64 << 35, "data": "0801"}),
            ServerMessage::Nodes { tick: 1 << 35, data: bytes("0801") },
        ),
        (
            "Movement",
            1,
            json!({"tick": 8, "data": "00000800", "own": "0000".to_owned() + &"00".repeat(13)}),
            ServerMessage::Movement { tick: 8, data: bytes("00000800"), own: vec![0; 15].into() },
        ),
        (
            "Movement of nothing",
            1,
            json!({"tick": 9, "data": ""}),
            ServerMessage::Movement { tick: 9, data: none(), own: none() },
        ),
        (
            "Progress",
            1,
            json!({"request": 1, "done": 2, "total": 3}),
            ServerMessage::Progress { request: 1, done: 2, total: 3 },
        ),
        (
            "Tiles",
            1,
            json!({"tiles": [{"hash": {"bytes": "01".repeat(16)}, "pixels": "ff8000ff".repeat(256)},
                {"hash": {"bytes": "02".repeat(16)}, "pixels": ""}]}),
            ServerMessage::Tiles(vec![
                (TileHash([1; 16]), bytes(&"ff8000ff".repeat(256))),
                (TileHash([2; 16]), none()),
            ]),
        ),
        (
            "Command",
            1,
            json!({"index": 9, "data": "026869"}),
            ServerMessage::Command { index: 9, data: bytes("026869") },
        ),
        (
            "WriteRefused",
            1,
            json!({"node": 5, "trait_index": 6, "field": 7, "refusal": 12, "reason": "no"}),
            ServerMessage::Refused { what: write, refusal: Refusal::new(RefusalCode::Vetoed, "no") },
        ),
        (
            "CommandRefused",
            1,
            json!({"index": 2, "refusal": 3}),
            ServerMessage::Refused {
                what: Refused::Command(2),
                refusal: Refusal::new(RefusalCode::Rate, ""),
            },
        ),
        (
            "Bounds",
            1,
            json!({"border": 100.5, "lowest": -64}),
            ServerMessage::Bounds(Bounds { border: 100.5, lowest: -64.0 }),
        ),
        ("Pong", u32::MAX, json!({"id": u32::MAX}), ServerMessage::Pong(u32::MAX)),
        ("Hosts", 0, json!({"hosts": [host().0]}), ServerMessage::Hosts(vec![host().1])),
        (
            "Redirect",
            0,
            json!({"host": host().0, "room": "arena-7-1", "ticket": "a.b"}),
            ServerMessage::Redirect(Box::new(Redirect {
                host: host().1,
                room: "arena-7-1".into(),
                ticket: "a.b".into(),
            })),
        ),
        ("no message", 1, Json::Null, ServerMessage::Unknown),
    ]
}

/// These are written by the schema of a later version.
pub fn later_cases() -> Vec<Case<ServerMessage>> {
    let ((mut fields, welcome), mut vine) = (welcome(false), definition());
    fields["later_text"] = json!("more");
    (vine["later_number"], vine["quads"][0]["later_text"]) = (json!(1), json!("more"));
    vec![
        (
            "Later is a message to skip",
            1,
            json!({"later_number": 1, "later_text": "more"}),
            ServerMessage::Unknown,
        ),
        ("Welcome with unknown fields", 1, fields, welcome),
        (
            "Blocks with unknown fields within",
            1,
            json!({"first": 1, "keys": ["vine"], "definitions": [vine]}),
            ServerMessage::Blocks {
                first: 1,
                keys: vec!["vine".parse().unwrap()],
                definitions: vec![state()],
            },
        ),
        (
            "EditResult with an unknown code",
            1,
            json!({"request": 1, "refusal": 200, "reason": "no"}),
            refused(200),
        ),
    ]
}

/// The same as [`state`], as fields.
pub fn definition() -> Json {
    let point = |x: f32, y: f32, z: f32| json!({"x": x, "y": y, "z": z});
    let color = |r: u8, g: u8, b: u8| json!({"r": r, "g": g, "b": b});
    let corners = [(0.0, 0.0), (0.0, 1.0), (1.0, 1.0), (1.0, 0.0)];
    let corners = corners.map(|(u, v)| json!({"at": point(0.0, 1.0 - v, u), "u": u, "v": v}));
    let mut quad = json!({"corners": corners, "tile": {"bytes": "03".repeat(16)}, "tint": color(9, 200, 7)});
    let unculled = quad.clone();
    (quad["frame_millis"], quad["cull"]) = (json!(250), json!(0));
    json!({
        "mode": 2, "hiding": 1, "covers": 33, "quads": [quad, unculled], "collision": [],
        "selection": [{"min": point(0.0, 0.0, 0.0), "max": point(0.125, 1.0, 1.0)}],
        "emission": color(1, 15, 3), "opacity": 2, "friction": 0.5, "bounce": 0.25, "climbable": true,
        "usable": true, "step_sound": "rustle", "place_sound": "", "dig_sound": "snap", "color": color(40, 120, 30),
        "placeholder": true,
    })
}

fn state() -> Arc<BlockState> {
    let (mut state, mut quad) = (BlockState::default(), Quad::default());
    quad.uv = [[0.0, 0.0], [0.0, 1.0], [1.0, 1.0], [1.0, 0.0]];
    (quad.corners, quad.tile, quad.tint) =
        (quad.uv.map(|[u, v]| [0.0, 1.0 - v, u]), TileHash([3; 16]), [9, 200, 7]);
    state.look.quads = vec![quad; 2];
    (state.look.quads[0].frame_millis, state.look.quads[0].cull) = (250, Some(Face::West));
    (state.look.mode, state.look.hiding, state.look.covers) = (DrawMode::Cutout, Hiding::Same, 33);
    state.selection = vec![Cuboid::new([0.0; 3], [0.125, 1.0, 1.0])];
    state.optics = Optics { emission: [1, 15, 3], opacity: 2 };
    (state.friction, state.bounce, state.color) = (0.5, 0.25, [40, 120, 30]);
    (state.climbable, state.usable, state.placeholder) = (true, true, true);
    (state.sounds.step, state.sounds.dig) = ("rustle".into(), "snap".into());
    Arc::new(state)
}

/// With `is_on`, it has every flag, and light.
fn welcome(is_on: bool) -> (Json, ServerMessage) {
    let (ambient, mut rules) = (is_on.then_some(0), Rules::default());
    (rules.tick_rate, rules.send_rate, rules.max_view_radius, rules.max_speed, rules.reach) =
        (60, 20, 12, 80.0, 7.5);
    (rules.cells_per_second, rules.max_edit_cells, rules.max_pending_edits) = (u32::MAX, 16, 256);
    [rules.bulk_edits, rules.undo, rules.trusted_moves, rules.is_operator] = [is_on; 4];
    rules.max_horizon = 2048;
    let room = if is_on { "main" } else { "arena-7" };
    let fields = json!({
        "version": 1, "capabilities": 5, "player": "03".repeat(16), "node": 4, "transform": TRANSFORM,
        "schemas": "0000", "tick_rate": 60, "send_rate": 20, "max_view_radius": 12, "max_speed": 80, "reach": 7.5,
        "cells_per_second": u32::MAX, "max_edit_cells": 16, "max_pending_edits": 256, "bulk_edits": is_on,
        "undo": is_on, "ambient": ambient, "trusted_moves": is_on, "is_operator": is_on, "room": room, "max_horizon": 2048,
    });
    let (player, transform, schemas) =
        (PlayerId([3; 16]), Transform::at([1.0, 2.0, -3.0]), Schemas::default());
    let welcome = Welcome {
        version: 1,
        capabilities: 5,
        player,
        node: NodeId(4),
        transform,
        schemas,
        rules,
        ambient,
        room: room.into(),
    };
    (fields, ServerMessage::Welcome(Box::new(welcome)))
}

fn refused(code: u8) -> ServerMessage {
    ServerMessage::EditResult { request: 1, updates_before: 0, outcome: Err(Refusal::new(code.into(), "no")) }
}

fn host() -> (Json, HostAddress) {
    let (name, quic, http, hash) = ("b", "[2001:db8::7]:5565", "https://b.example.org", "09".repeat(32));
    (
        json!({"name": name, "quic": quic, "http": http, "certificate": hash}),
        HostAddress {
            name: name.into(),
            quic: quic.parse().unwrap(),
            http: http.into(),
            certificate: hash.parse().unwrap(),
        },
    )
}
