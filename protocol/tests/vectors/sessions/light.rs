//! A chunk's light, and changes to it.

use worldd_light::ChunkLight;
use worldd_protocol::Channel::{Chunks, Updates};
use worldd_protocol::LIGHT;

use super::*;
use crate::json::summary;

const AIR: &[u8] = &[0, 0];

pub fn welcome() -> ServerMessage {
    super::welcome(|it| (it.capabilities, it.ambient) = (it.capabilities | LIGHT, Some(2)))
}

pub fn cases() -> Vec<Script> {
    let case = |name| Script::new("light", name);
    let lit = |name, light: &[u8]| {
        let (data, light) = (records(&[(HOME, 5, AIR)]), records(&[(HOME, 1, light)]));
        case(name).on(Chunks, ServerMessage::Chunks { grid: 0, data, light })
    };
    let relight = |pos, light| ServerMessage::Chunks {
        grid: 0,
        data: Bytes::new(),
        light: records(&[(pos, 3, light)]),
    };
    let change = |from, rows| {
        let light = delta(HOME, from, &bytes(rows));
        ServerMessage::Deltas { grid: 0, chunk_frames_before: 3, data: Bytes::new(), light }
    };
    let even = |levels: [u32; 4]| json!({"light": {"0,4,0": levels.map(|level| summary(|_| level))}});
    let (shade, glow) =
        (|n: usize| (n / 256 + n % 16 / 9) as u32 % 16, |n: usize| 15u32.saturating_sub(n as u32 / 3));
    // Row 18 rises along x, and row 255 has the level 3.
    let rows = "12 05 1032547698badcfe  ff 08 3333333333333333";
    let rising = |rest| summary(|n| if n / 16 == 18 { n as u32 % 16 } else { rest });
    let changed = [rising(15), summary(|_| 0), rising(0), summary(|n| if n / 16 == 255 { 3 } else { 0 })];
    vec![
        lit("open sky", &[15]).expect(even([15, 0, 0, 0])),
        lit("even channels, and one that repeats", &[1, 7, 16, 2]).expect(even([1, 7, 7, 2])),
        lit("packed channels, and one that repeats", &[packed(shade), packed(glow), vec![16]].concat())
            .expect(json!({"light": {"0,4,0": [summary(shade), summary(glow), summary(glow), summary(|_| 0)]}})),
        lit("a delta of light has versions of its own", &[15])
            .on(Updates, change(5, "00 0f 1111111111111111"))
            .on(Updates, change(1, rows))
            .expect(json!({"light": {"0,4,0": changed}})),
        lit("a delta of a repeated channel leaves the other", &[&[15][..], &packed(glow), &[16]].concat())
            .on(Updates, change(1, "00 04 0000000000000000"))
            .expect(json!({"light": {"0,4,0": [
                summary(|_| 15), summary(glow), summary(|n| if n < 16 { 0 } else { glow(n) }), summary(|_| 0)]}})),
        lit("light is replaced, outlasts new blocks, and is unloaded", &[15])
            .on(Chunks, relight(HOME, &[4, 5]))
            .on(Chunks, chunks(&[(HOME, 6, &[0, 1])]))
            .on(Updates, change(1, rows))
            .expect(even([4, 5, 0, 0]))
            .on(Chunks, view([9, 4, 0], 1, &[HOME]))
            .expect(json!({"light": {}})),
        case("light without its chunk").on(Chunks, relight(HOME, &[15])).fails(),
        lit("light of no channels", &[]).fails(),
        lit("light of five channels", &[1, 2, 3, 4, 5]).fails(),
        lit("sky that repeats", &[16]).fails(),
        lit("a channel of an unknown form", &[15, 127]).fails(),
        lit("a channel with too few levels", &bytes("11 06 500000000000")).fails(),
        lit("a row that is cut short", &[15]).on(Updates, change(1, "00 01 11111111111111")).fails(),
        lit("a row of no channel", &[15]).on(Updates, change(1, "00 00 1111111111111111")).fails(),
        lit("a row of a fifth channel", &[15]).on(Updates, change(1, "00 10 1111111111111111")).fails(),
    ]
}

/// The bytes of one channel, from the level at each index.
fn packed(level: impl Fn(usize) -> u32) -> Vec<u8> {
    let pair = |n: usize| (level(2 * n) | level(2 * n + 1) << 4) as u8;
    let rows = (0..256).flat_map(|row| [row as u8, 1].into_iter().chain((8 * row..8 * row + 8).map(pair)));
    let mut light = ChunkLight::decode(&[0]).unwrap();
    light.apply_delta(&Vec::from_iter(rows)).unwrap();
    light.encoded().into()
}
