//! Scene files, made here as `docs/files.md` specifies them.

use worldd_formats::{Format, count_nodes, read};
use worldd_scene::{NodeData, Structure, encode_nodes};
use worldd_schema::NodeId;
use worldd_voxel::{BlockPos, StateId, Volume};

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

/// A box of air with one node, whose structure holds a state.
fn raft(state: StateId) -> Volume {
    let (mut volume, mut blocks) = (Volume::new(area([0; 3], [9; 3])), Structure::new());
    volume.table.intern(&"planks".parse().unwrap()).unwrap();
    blocks.set(BlockPos::default(), state).unwrap();
    volume.nodes =
        encode_nodes(&[NodeData { blocks: Some(blocks), ..NodeData::new(NodeId(4), [1.5; 3]) }], true);
    volume
}

#[test]
fn only_a_scene_file_holds_nodes_and_the_others_count_them() {
    let volume = raft(StateId(1));
    let file = written(Format::Scene, &volume);
    let back = read(&file.bytes).unwrap().volume;
    assert_eq!((&back.nodes, back.table.keys()), (&volume.nodes, volume.table.keys()));
    assert_eq!((count_nodes(&back).unwrap(), file.lost), (1, counts([])));
    for format in [Format::Schem, Format::Vox] {
        assert_eq!(written(format, &volume).lost, counts([("nodes left out", 1)]));
    }
}

#[test]
fn malformed_nodes_are_named() {
    let mut cut = raft(StateId(1));
    cut.nodes.pop();
    for (volume, cause) in [(cut, "its nodes can't be read"), (raft(StateId(2)), "has no key")] {
        assert_fails(read(&scene(1, &[(b"BLKS", &gzip(&volume.encode())), (b"END ", &[])])), &[cause]);
    }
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
