//! Patches of the horizon.

use worldd_protocol::Channel::Chunks;
use worldd_protocol::{HORIZON, Patch, PatchPos, PatchRecord};

use super::*;
use crate::json::summary;

/// A level, an x and a z.
type Place = (u8, i32, i32);

pub fn welcome() -> ServerMessage {
    super::welcome(|it| it.capabilities |= HORIZON)
}

pub fn cases() -> Vec<Script> {
    let case = |name| Script::new("horizon", name);
    let patch = |id: fn(usize) -> u32, height: fn(usize) -> i16| {
        let patch =
            Patch { blocks: std::array::from_fn(|n| StateId(id(n))), heights: std::array::from_fn(height) };
        (
            patch.encode(),
            json!([
                summary(|n| id(n % 1024)),
                summary(|n| if id(n % 1024) == 0 { 0 } else { (height(n % 1024) + 2048) as u32 })
            ]),
        )
    };
    let frame = |all: &[(Place, &[u8])]| {
        let mut data = Vec::new();
        all.iter().for_each(|&((level, x, z), patch)| {
            PatchRecord { pos: PatchPos { level, x, z }, patch }.put(&mut data)
        });
        ServerMessage::Horizon(data.into())
    };
    let bad = |name, level, patch: &[u8]| case(name).on(Chunks, frame(&[((level, 0, 0), patch)])).fails();
    let (plain, hills) =
        (patch(|_| 1, |_| 64), patch(|n| n as u32 / 7 % 5, |n| (n as i16 % 32 - 16) * (n as i16 / 8)));
    vec![
        case("patches come, are replaced and are dropped")
            .on(Chunks, frame(&[((1, -1, 3), &plain.0), ((0, -2, 7), &hills.0)]))
            .expect(json!({"patches": {"1,-1,3": plain.1, "0,-2,7": hills.1}}))
            .on(Chunks, frame(&[((0, -2, 7), &[]), ((0, 9, 9), &[]), ((1, -1, 3), &hills.0)]))
            .expect(json!({"patches": {"1,-1,3": hills.1}}))
            .in_epoch(2)
            .on(Channel::Control, welcome())
            .expect(json!({"patches": {}})),
        bad("a level of 7", 7, &plain.0),
        bad("a spot with an id beyond the table", 0, &patch(|_| 5, |_| 0).0),
        bad("a spot above the world", 0, &patch(|_| 1, |_| 2048).0),
        bad("a patch that is cut short", 0, &plain.0[..plain.0.len() - 1]),
        bad("a patch of too few spots", 0, &bytes("04 40 01010000")),
        bad("a patch of 4 GiB", 0, &bytes("ffffffff0f 00")),
    ]
}
