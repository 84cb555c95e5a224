//! Dense chunks, runs, derived light, compressed frames and offers.

use std::sync::Arc;

use worldd_blocks::BlockState;
use worldd_protocol::Channel::{Chunks, Updates};
use worldd_protocol::{DEFINITIONS, DENSE, LIGHT, OFFERS};
use worldd_voxel::Optics;

use super::*;
use crate::json::summary;

const NAMES: [&str; 4] = ["air", "stone", "water", "red_lamp"];
const BELOW: [i32; 3] = [0, 3, 0];

pub fn welcome() -> ServerMessage {
    super::welcome(|it| {
        (it.capabilities, it.ambient) = (it.capabilities | LIGHT | DEFINITIONS | DENSE | OFFERS, Some(2))
    })
}

pub fn table() -> ServerMessage {
    let ServerMessage::Blocks { keys, mut definitions, .. } = world::defined(0, &NAMES) else { panic!() };
    for (state, (red, opacity)) in definitions.iter_mut().zip([(0, 0), (0, 15), (0, 1), (9, 15)]) {
        Arc::<BlockState>::make_mut(state).optics = Optics { emission: [red, 0, 0], opacity };
    }
    ServerMessage::compress(&ServerMessage::Blocks { first: 0, keys, definitions }.encode(0))
}

pub fn cases() -> Vec<Script> {
    let case = |name| Script::new("dense", name);
    let frame = |at, chunk: &[u8], light: &str| ServerMessage::Chunks {
        grid: 0,
        data: records(&[(at, 5, chunk)]),
        light: if light.is_empty() { Bytes::new() } else { records(&[(at, 1, &bytes(light))]) },
    };
    let sent = |name, chunk: &str, light| case(name).on(Chunks, frame(HOME, &bytes(chunk), light));
    let lit = |sky: &dyn Fn(usize) -> u32, red: &dyn Fn(usize) -> u32| json!({"light": {"0,4,0": [summary(sky), summary(red), summary(|_| 0), summary(|_| 0)]}});
    let steps = |n: usize, [x, y, z]: [usize; 3]| {
        ((n % 16).abs_diff(x) + (n / 256).abs_diff(y) + (n / 16 % 16).abs_diff(z)) as u32
    };
    let hills = |n: usize| {
        if n / 256 < (n % 16 + n / 16 % 16) / 3 {
            1
        } else if n < 1500 {
            2
        } else {
            0
        }
    };
    let dense = |id: &dyn Fn(usize) -> u32| chunk_of(id).encode_dense().unwrap();
    let (pool, lamp) = (dense(&|n| if n < 2048 { 2 } else { 0 }), dense(&|n| if n == 0x345 { 3 } else { 0 }));
    let three = |each: Json| json!({"0,3,0": each, "0,4,0": each, "0,5,0": each});
    let offer = "04 0102030405060708 07";
    vec![
        case("a compressed table").expect(json!({"keys": NAMES})),
        case("a dense chunk, and a delta of it")
            .on(Chunks, frame(HOME, &dense(&hills), "00"))
            .on(Updates, deltas(3, &[delta(HOME, 5, &pairs(&[(4095, 3)]))]))
            .expect(json!({"chunks": {"0,4,0": summary(|n| if n == 4095 { 3 } else { hills(n) })}})),
        case("runs of blocks and of light")
            .on(Chunks, frame(BELOW, &[3, 3, 2], "13 03 0f 02"))
            .expect(json!({"chunks": three(summary(|_| 2)), "light": three(json!([15, 2, 0, 0].map(|level| summary(|_| level))))})),
        case("sky from a line of seeds falls undimmed until it meets water")
            .on(Chunks, frame(HOME, &pool, "12 05 801e 1f 8002"))
            .expect(lit(&|n| if n < 2048 { 15u32.saturating_sub(2 * (8 - n as u32 / 256)) } else { 15 }, &|_| 0)),
        sent("single seeds, and lines along z and y", "00 00", "12 08 00 05 0f 2310 00 3410")
            .expect(lit(&|n| {
                let [x, y, z] = [n % 16, n / 256, n / 16 % 16].map(|axis| axis as u32);
                [(5u32, x + y + z), (3, 15 - x + y), (4, 15 - x + z)].map(|(level, away)| level.saturating_sub(away)).into_iter().max().unwrap()
            }, &|_| 0)),
        case("a lamp needs no seed, and its light outlasts it")
            .on(Chunks, frame(HOME, &lamp, "00 12 00"))
            .on(Updates, deltas(3, &[delta(HOME, 5, &pairs(&[(0x345, 0)]))]))
            .expect(lit(&|_| 0, &|n| 9u32.saturating_sub(steps(n, [5, 3, 4])))),
        sent("an offer that is not in the cache, and what comes before its chunk", offer, "")
            .on(Updates, deltas(3, &[delta(HOME, 5, &pairs(&[(0, 1)]))]))
            .on(Chunks, ServerMessage::Chunks { grid: 0, data: Bytes::new(), light: records(&[(HOME, 8, &[3])]) })
            .expect(json!({"chunks": {}, "light": {}}))
            .on(Chunks, frame(HOME, &[0, 2], "0f"))
            .expect(json!({"chunks": {"0,4,0": summary(|_| 2)}})),
        sent("an offer that is cut short", "04 0102", "").fails(),
        sent("a dense palette of 1", "02 01 00", "").fails(),
        sent("a dense palette with an id beyond the table", "02 02 0004", "").fails(),
        case("a dense palette of 257").on(Chunks, frame(HOME, &[&[2, 0x81, 2][..], &[0; 257]].concat(), "")).fails(),
        sent("a run of none", "03 00 01", "").fails(),
        sent("a run that leaves the view", "03 03 01", "").fails(),
        sent("a run of packed light", "00 00", "13 01 0f 10").fails(),
        sent("a seed of an unknown kind", "00 00", "12 03 00 41 01").fails(),
        sent("a line that leaves its chunk", "00 00", "12 03 00 31 11").fails(),
        sent("a line of no cells", "00 00", "12 03 00 11 00").fails(),
        case("a compressed frame that is not of keys").on(Chunks, ServerMessage::compress(&ServerMessage::Pong(1).encode(1))).fails(),
        case("a compressed frame of the wrong size").on(Chunks, ServerMessage::Compressed { size: 9, data: bytes("40 00000000"), hash: None }).fails(),
        case("a compressed frame of 4 GiB").on(Chunks, ServerMessage::Compressed { size: u32::MAX, data: bytes("00"), hash: None }).fails(),
        case("the hash of a table that was not named").on(Chunks, ServerMessage::Compressed { size: 9, data: Bytes::new(), hash: Some([7; 8]) }).fails(),
    ]
}
