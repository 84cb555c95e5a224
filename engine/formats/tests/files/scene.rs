//! Scene files, made here as `docs/files.md` specifies them.

use worldd_formats::{Format, read};

use crate::common::*;

/// The example in `docs/files.md`.
const BLOCKS: &[u8] = b"\x1f\x00\x00\x01\x1e\x1e\x01\x05stone\x01\x01\x00\x00\x02\x00\x01";

#[test]
fn the_documented_bytes_are_read_and_written() {
    let volume = read(&scene(1, &[(b"BLKS", &gzip(BLOCKS)), (b"END ", &[])])).unwrap().volume;
    assert_eq!(volume.bounds, area([-16, 0, 0], [-1, 15, 15]));
    assert_eq!(volume.census().blocks, counts([("stone", 4096)]));

    let bytes = written(Format::Scene, &volume).bytes;
    let payload = &bytes[24..bytes.len() - 20];
    assert_eq!(gunzip(payload), BLOCKS);
    assert_eq!(bytes, scene(1, &[(b"BLKS", payload), (b"END ", &[])]));
}

#[test]
fn unknown_sections_are_counted() {
    let contents =
        read(&scene(1, &[(b"NODE", b"later"), (b"BLKS", &gzip(BLOCKS)), (b"more", &[]), (b"END ", &[])]))
            .unwrap();
    assert_eq!(
        (contents.volume.census().non_air, contents.left_out),
        (4096, counts([("unknown sections", 2)]))
    );
    assert!(!read(&scene(1, &[(b"NODE", b"alone"), (b"END ", &[])])).unwrap().has_air);
}

#[test]
fn a_newer_version_is_refused() {
    assert_fails(read(&scene(2, &[])), &["scene file of version 2", "up to version 1", "upgrade worldd"]);
}

#[test]
fn every_changed_bit_is_noticed() {
    let bytes = scene(1, &[(b"BLKS", &gzip(BLOCKS)), (b"END ", &[])]);
    for bit in 0..bytes.len() * 8 {
        let mut changed = bytes.clone();
        changed[bit / 8] ^= 1 << (bit % 8);
        assert!(read(&changed).is_err(), "bit {bit}");
    }
}

#[test]
fn misplaced_sections_are_named() {
    let blocks = (b"BLKS", &gzip(BLOCKS)[..]);
    assert_fails(read(&scene(1, &[blocks, blocks, (b"END ", &[])])), &["two sections"]);
    assert_fails(read(&scene(1, &[(b"END ", &[]), blocks])), &["after its last section"]);
}

pub fn scene(version: u32, sections: &[(&[u8; 4], &[u8])]) -> Vec<u8> {
    let mut out = [&b"\x89SCENE\r\n"[..], &version.to_le_bytes()].concat();
    for (tag, payload) in sections {
        let section = [&tag[..], &(payload.len() as u64).to_le_bytes(), payload].concat();
        out.extend(section.iter().chain(&crc32c::crc32c(&section).to_le_bytes()));
    }
    out
}
