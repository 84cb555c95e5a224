//! Every message of a client.

use serde_json::json;
use worldd_blocks::TileHash;
use worldd_protocol::{Action, ClientMessage, Hello};
use worldd_schema::{NodeId, Transform};
use worldd_voxel::{BlockBox, BlockPos, Face};

use super::Case;

pub fn cases() -> Vec<Case<ClientMessage>> {
    let (at, cell) = (BlockPos::new(-1, 70, 30_000_000), json!({"x": -1, "y": 70, "z": 30_000_000}));
    let (transform, packed) = (Transform::at([1.0, 2.0, -3.0]), "80048020ff0b0000");
    let request = |request, action| ClientMessage::Request { request, action };
    let hello = |versions, capabilities, view_radius, texts: [&str; 3]| {
        let ([world, name, token], public_key) = (texts.map(String::from), [7; 32]);
        let hello = Hello {
            versions,
            capabilities,
            world,
            name,
            view_radius,
            public_key,
            token,
            tables: vec![],
            ticket: String::new(),
        };
        ClientMessage::Hello(Box::new(hello))
    };
    let mut with_tables = hello(1..=1, 0, 0, [""; 3]);
    if let ClientMessage::Hello(hello) = &mut with_tables {
        (hello.tables, hello.ticket) = (vec![[9; 8]; 2], "a.b".into());
    }
    let place = |grid, face, upper_half, yaw, block: &str| Action::Place {
        grid,
        against: at,
        face,
        upper_half,
        yaw,
        block: block.into(),
    };
    vec![
        (
            "Hello",
            0,
            json!({"min_version": 1, "max_version": 3, "capabilities": 5, "world": "mines", "name": "Zoë",
                "view_radius": 4, "public_key": "07".repeat(32), "token": "secret"}),
            hello(1..=3, 5, 4, ["mines", "Zoë", "secret"]),
        ),
        (
            "Hello with tables and a ticket",
            0,
            json!({"min_version": 1, "max_version": 1, "public_key": "07".repeat(32), "tables": "09".repeat(16), "ticket": "a.b"}),
            with_tables,
        ),
        (
            "Hello with defaults",
            0,
            json!({"min_version": 1, "max_version": 1, "public_key": "07".repeat(32)}),
            hello(1..=1, 0, 0, [""; 3]),
        ),
        (
            "Proof",
            0,
            json!({"signature": "09".repeat(64)}),
            ClientMessage::Proof { signature: Box::new([9; 64]) },
        ),
        (
            "Move",
            1,
            json!({"sequence": 1u64 << 40, "teleport": 2, "transform": packed}),
            ClientMessage::Move { sequence: 1 << 40, teleport: 2, transform },
        ),
        (
            "Edit",
            1,
            json!({"request": 1_790_000_000_000_001u64, "grid": 9, "cells": [
                {"x": -1, "y": 70, "z": 30_000_000, "block": "oak_slab[type=top]"}, {"block": "air"}]}),
            request(
                1_790_000_000_000_001,
                Action::Edit {
                    grid: 9,
                    cells: vec![(at, "oak_slab[type=top]".into()), (BlockPos::default(), "air".into())],
                },
            ),
        ),
        ("TeleportRequest", 1, json!({"transform": packed}), ClientMessage::TeleportRequest(transform)),
        (
            "Missing",
            1,
            json!({"chunks": "010800000200"}),
            ClientMessage::Missing(vec![[-1, 4, 0].into(), [-1, 5, 0].into()]),
        ),
        ("SetHorizon", 1, json!({"distance": 2048}), ClientMessage::SetHorizon(2048)),
        ("SetViewRadius", 2, json!({"radius": 9}), ClientMessage::SetViewRadius(9)),
        (
            "Place",
            1,
            json!({"request": 2, "against": cell, "face": 5, "upper_half": true, "yaw": -1.5, "block": "ladder",
                "grid": 1u64 << 50}),
            request(2, place(1 << 50, Face::South, true, -1.5, "ladder")),
        ),
        (
            "Place of the held block",
            1,
            json!({"request": 3, "against": cell}),
            request(3, place(0, Face::West, false, 0.0, "")),
        ),
        (
            "UseBlock",
            1,
            json!({"request": 4, "at": cell, "grid": 2}),
            request(4, Action::UseBlock { grid: 2, at }),
        ),
        (
            "UseNode",
            1,
            json!({"request": 5, "node": NodeId::MAX.0}),
            request(5, Action::UseNode(NodeId::MAX)),
        ),
        (
            "Bulk",
            1,
            json!({"request": 6, "json": r#"{"ops": []}"#}),
            request(6, Action::Bulk(r#"{"ops": []}"#.into())),
        ),
        (
            "CopyBox",
            1,
            json!({"request": 7, "min": {"x": -5, "y": 0, "z": 3}, "max": cell}),
            request(7, Action::Copy(BlockBox::new(BlockPos::new(-5, 0, 3), at))),
        ),
        ("Undo", 1, json!({"request": 8}), request(8, Action::Undo)),
        ("Redo", 1, json!({"request": 9}), request(9, Action::Redo)),
        ("Cancel", 1, json!({"request": 6}), ClientMessage::Cancel { request: 6 }),
        ("Hold", 1, json!({"block": "lamp"}), ClientMessage::Hold("lamp".into())),
        (
            "FetchTiles",
            1,
            json!({"hashes": [{"bytes": "01".repeat(16)}, {"bytes": "fe".repeat(16)}]}),
            ClientMessage::FetchTiles(vec![TileHash([1; 16]), TileHash([254; 16])]),
        ),
        (
            "Steps",
            1,
            json!({"first": 61, "commands": "028080808080e01f0100"}),
            ClientMessage::Steps { first: 61, commands: [127 << 40, 127 << 40, 0].into_iter().collect() },
        ),
        (
            "Write",
            1,
            json!({"node": 12, "trait_index": 255, "field": 63, "value": "0102"}),
            ClientMessage::Write { node: NodeId(12), trait_index: 255, field: 63, value: vec![1, 2] },
        ),
        (
            "Command",
            1,
            json!({"index": 3, "data": "026869", "seen_tick": 1000.25}),
            ClientMessage::Command { index: 3, data: b"\x02hi".into(), seen_tick: 1000.25 },
        ),
        ("Ping", 1, json!({"id": u32::MAX}), ClientMessage::Ping(u32::MAX)),
        ("Say", 1, json!({"text": "<b>grüß</b> 👋"}), ClientMessage::Say("<b>grüß</b> 👋".into())),
        ("Say of nothing", 1, json!({"text": ""}), ClientMessage::Say(String::new())),
        (
            "Complete",
            2,
            json!({"id": u32::MAX, "text": "/msg a"}),
            ClientMessage::Complete { id: u32::MAX, text: "/msg a".into() },
        ),
    ]
}
