//! The block table, views, chunks, deltas and definitions.

use std::sync::Arc;

use worldd_blocks::{BlockState, DrawMode, Hiding, Quad, TileHash};
use worldd_protocol::Channel::{Chunks, Updates};
use worldd_protocol::DEFINITIONS;

use super::*;
use crate::json::summary;

const STONE: &[u8] = &[0, 1];

pub fn cases() -> Vec<Script> {
    [good(), bad(), definitions()].into_iter().flatten().collect()
}

pub fn drawing_welcome() -> ServerMessage {
    welcome(|it| it.capabilities |= DEFINITIONS)
}

/// Keys with definitions: air is invisible, and any other has one translucent quad.
pub fn defined(first: u32, names: &[&str]) -> ServerMessage {
    let mut pane = BlockState::default();
    (pane.look.mode, pane.look.hiding, pane.color) = (DrawMode::Translucent, Hiding::Same, [200, 220, 255]);
    pane.look.quads.push(Quad::default());
    let definition =
        |name: &&str| Arc::new(if *name == "air" { BlockState::default() } else { pane.clone() });
    let keys = names.iter().map(|key| key.parse().unwrap()).collect();
    ServerMessage::Blocks { first, keys, definitions: names.iter().map(definition).collect() }
}

fn good() -> Vec<Script> {
    let case = |name| Script::new("blocks", name);
    let (filled, missing) =
        (|id| summary(|_| id), |count| json!({"center": HOME, "radius": 1, "missing": count}));
    // Unlike on each axis, with long runs for LZ4, and with every one of `count` ids.
    let mixed = |count: usize| {
        move |n: usize| {
            (if n < count { count - 1 - n } else { n / 1500 + n % 256 / 250 + n % 16 / 13 } % count) as u32
        }
    };
    let palette = |script: Script, count| {
        script
            .on(Chunks, chunks(&[(HOME, 1, &cells(mixed(count)))]))
            .expect(json!({"chunks": {"0,4,0": summary(mixed(count))}}))
    };
    let more = Vec::from_iter((5..257).map(|id| format!("b{id:x}")));
    let more = Vec::from_iter(more.iter().map(String::as_str));
    let edited = |n| [(0, 2), (1, 3), (394, 4), (4095, 0)].iter().find(|it| it.0 == n).map_or(1, |it| it.1);
    let corner = [-1_875_000, 127, 1_875_000];
    vec![
        case("the table grows").on(Chunks, keys(5, &["a:b[c=d,e=f]"])).expect(json!({
            "keys": ([&KEYS[..], &["a:b[c=d,e=f]"]].concat()), "view": missing(19)})),
        case("filled chunks, each a step from the last")
            .on(Chunks, chunks(&[(HOME, 1, &[0, 0]), ([-1, 3, 0], 0, STONE), ([0, 5, -1], 1 << 40, &[0, 4])]))
            .on(Chunks, chunks(&[([1, 4, 1], 1, &[0, 2])]))
            .expect(json!({"view": missing(15),
                "chunks": {"0,4,0": filled(0), "-1,3,0": filled(1), "0,5,-1": filled(4), "1,4,1": filled(2)}})),
        palette(case("a palette of 2"), 2),
        palette(palette(case("palettes of 3 and 4"), 3), 4),
        palette(case("a palette of 5"), 5),
        [16, 17, 256, 257].into_iter().fold(case("palettes of 16, 17, 256 and 257").on(Chunks, keys(5, &more)), palette),
        case("a chunk that can't be read has arrived, and is not air")
            .on(Chunks, chunks(&[(HOME, 1, STONE)]))
            .on(Chunks, chunks(&[(HOME, 0, &[])]))
            .on(Updates, deltas(4, &[delta(HOME, 0, &pairs(&[(0, 2)]))]))
            .expect(json!({"view": missing(18), "chunks": {}}))
            .on(Chunks, chunks(&[(HOME, 2, &[0, 2])]))
            .expect(json!({"view": missing(18), "chunks": {"0,4,0": filled(2)}})),
        case("a view moves and unloads")
            .on(Chunks, chunks(&[(HOME, 1, STONE), ([-1, 4, 0], 1, STONE), ([0, 5, 1], 1, STONE)]))
            .on(Chunks, view([1, 4, 0], 1, &[[-1, 3, 0], [-1, 4, 0], [0, 5, 1]]))
            .on(Updates, deltas(3, &[delta([-1, 4, 0], 1, &pairs(&[(0, 2)]))]))
            .expect(json!({"view": {"center": [1, 4, 0], "radius": 1, "missing": 18}, "chunks": {"0,4,0": filled(1)}})),
        case("a view at the world's corner")
            .on(Chunks, view(corner, 1, &[]))
            .on(Chunks, chunks(&[(corner, 1, STONE)]))
            .expect(json!({"view": {"center": corner, "radius": 1, "missing": 6},
                "chunks": {"-1875000,127,1875000": filled(1)}})),
        case("deltas skip cells, and follow each other")
            .on(Chunks, chunks(&[(HOME, 1, STONE), ([0, 3, 0], 7, STONE)]))
            .on(Updates, deltas(3, &[
                delta(HOME, 1, &pairs(&[(0, 2), (0, 3), (392, 4)])),
                delta([0, 3, 0], 7, &pairs(&[(16, 0)])),
                delta(HOME, 2, &pairs(&[(4095, 0)])),
            ]))
            .expect(json!({"chunks": {"0,4,0": summary(edited), "0,3,0": summary(|n| u32::from(n != 16))}})),
        case("a delta from another version is dropped")
            .on(Chunks, chunks(&[(HOME, 5, STONE)]))
            .on(Updates, deltas(3, &[4, 6, 5, 5].map(|from| delta(HOME, from, &pairs(&[(from as u32, 0)])))))
            .expect(json!({"chunks": {"0,4,0": summary(|n| u32::from(n != 5))}})),
    ]
}

fn bad() -> Vec<Script> {
    let case = |name, message| Script::new("blocks", name).on(Chunks, message).fails();
    let chunk = |name, digits| case(name, chunks(&[(HOME, 1, &bytes(digits))]));
    let data = |name, digits| {
        case(name, ServerMessage::Chunks { grid: 0, data: bytes(digits), light: Bytes::new() })
    };
    let change = |name, record| {
        Script::new("blocks", name)
            .on(Chunks, chunks(&[(HOME, 1, STONE)]))
            .on(Updates, deltas(3, &[record]))
            .fails()
    };
    let key = |name, key: &str| {
        Script::new("blocks", name).fields(Chunks, "Blocks", json!({"first": 5, "keys": [key]})).fails()
    };
    vec![
        case("a gap in the table", keys(6, &["sand"])),
        case("a key that comes twice", keys(5, &["stone"])),
        key("a malformed key", "<img src=x>"),
        key("a key of 513 bytes", &"k".repeat(513)),
        case("a radius of 33", view(HOME, 33, &[])),
        case("a view above the world", view([0, 128, 0], 1, &[])),
        case(
            "an unload that is cut short",
            ServerMessage::View { view: View { center: HOME.into(), radius: 1 }, unload: bytes("0008") },
        ),
        case("a chunk outside the view", chunks(&[([1, 5, 1], 1, STONE)])),
        Script::new("blocks", "a chunk in the view but outside the world")
            .on(Chunks, view([0, 127, 0], 1, &[]))
            .on(Chunks, chunks(&[([0, 128, 0], 1, STONE)]))
            .fails(),
        data("a step of 2^32", "8080808020 08 00 01 02 0001"),
        data("a record that is cut short", "000800 01 09 0001"),
        data("a size of 2^63", "000800 01 80808080808080808001 0001"),
        chunk("a chunk of an unknown form", "7f 00"),
        chunk("a chunk filled with an id beyond the table", "00 05"),
        chunk("a chunk filled with an id of 2^32", "00 8080808010"),
        chunk("a palette of 1", "01 01 00 1f000100ffe8 500000000000"),
        chunk("a palette of 2^31", "01 8080808008 00"),
        chunk("a palette with an id beyond the table", "01 02 0500 1f000100ffe8 500000000000"),
        chunk("a slot beyond the palette", "01 03 000102 1fff0100ffffffea 50ffffffffff"),
        chunk("too few cells", "01 02 0001 1f000100ffe7 500000000000"),
        chunk("too many cells", "01 02 0001 1f000100ffe9 500000000000"),
        chunk("an LZ4 match from before the start", "01 02 0001 1f000200ffe8 500000000000"),
        chunk("an LZ4 block that is cut short", "01 02 0001 1f000100ffe8 5000"),
        change("a delta beyond its chunk", delta(HOME, 1, &pairs(&[(4095, 2), (0, 2)]))),
        change("a delta with an id beyond the table", delta(HOME, 1, &pairs(&[(0, 5)]))),
        change("a delta with half a pair", delta(HOME, 1, &[0])),
        change("a delta that is cut short", bytes("000800 01")),
    ]
}

fn definitions() -> Vec<Script> {
    let case = |name| Script::new("definitions", name);
    let air = json!({"mode": 0, "hiding": 0, "quads": 0, "color": [0, 0, 0]});
    let pane = json!({"mode": 3, "hiding": 1, "quads": 1, "color": [200, 220, 255]});
    let vine = |change: fn(&mut Json)| {
        let mut definition = crate::messages::definition();
        change(&mut definition);
        json!({"first": 2, "keys": ["vine"], "definitions": [definition]})
    };
    let malformed = |name, change| case(name).fields(Chunks, "Blocks", vine(change)).fails();
    let (mut uneven, mut slippery) = (defined(2, &["ice", "snow"]), defined(2, &["ice"]));
    if let (ServerMessage::Blocks { keys, .. }, ServerMessage::Blocks { definitions, .. }) =
        (&mut uneven, &mut slippery)
    {
        keys.pop();
        Arc::make_mut(&mut definitions[0]).friction = f32::NAN;
    }
    vec![
        case("definitions grow with the table")
            .on(Chunks, defined(2, &["ice", "pane"]))
            .expect(json!({"keys": ["air", "glass", "ice", "pane"], "definitions": [air, pane, pane, pane]})),
        case("an unknown mode and hiding hide nothing")
            .fields(Chunks, "Blocks", vine(|it| (it["mode"], it["hiding"]) = (json!(200), json!(200))))
            .expect(json!({"definitions": [air, pane, {"mode": 2, "hiding": 0, "quads": 2, "color": [40, 120, 30]}]})),
        case("more definitions than keys").on(Chunks, uneven).fails(),
        case("a friction that is no number").on(Chunks, slippery).fails(),
        malformed("an opacity of 16", |it| it["opacity"] = json!(16)),
        malformed("a face of 6", |it| it["quads"][0]["cull"] = json!(6)),
        malformed("a quad without corners", |it| it["quads"][0]["corners"] = json!([])),
        case("a tile that was not asked for")
            .on(Chunks, ServerMessage::Tiles(vec![(TileHash([9; 16]), Bytes::new())]))
            .fails(),
    ]
}
