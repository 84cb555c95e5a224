//! The `dense_chunks` of `values.json`.

use serde_json::{Value as Json, json};
use worldd_voxel::{Chunk, LocalPos};

use crate::json::summary;
use crate::sessions::chunk_of;

pub fn cases() -> Vec<Json> {
    let case = |name: &str, bytes: &[u8], cells: Json| json!({"name": name, "bytes": hex::encode(bytes), "cells": cells});
    let decoded =
        |bytes: &[u8]| Chunk::decode(bytes).map(|it| summary(|n| it.get(LocalPos::from_index(n)).0)).unwrap();
    let made = |name, id: &dyn Fn(usize) -> u32| {
        let bytes = chunk_of(id).encode_dense().unwrap();
        assert_eq!(decoded(&bytes), summary(id), "{name}");
        case(name, &bytes, summary(id))
    };
    let any = |name, bytes: &[u8]| case(name, bytes, decoded(bytes));
    let scatter = |n: usize| (n as u32).wrapping_mul(2_654_435_761) >> 20;
    vec![
        made("a floor", &|n| u32::from(n < 256)),
        made("one block in the last cell", &|n| if n == 4095 { 300 } else { 0 }),
        made("slopes with ore", &|n| {
            if n / 256 > (n % 16 + n / 16 % 16) / 2 { 0 } else { 1 + scatter(n).saturating_sub(4060) % 4 }
        }),
        made("a chessboard", &|n| (n + n / 16 + n / 256) as u32 % 2),
        made("over 32 slots, in boxes", &|n| scatter(n & 0xccc) % 41),
        made("256 slots", &|n| n as u32 / 16),
        any("no bytes after the palette", &[2, 3, 7, 8, 9]),
        any("bytes that no encoder makes", &[2, 3, 7, 8, 9, 255, 255, 255, 255, 255, 17]),
    ]
}
