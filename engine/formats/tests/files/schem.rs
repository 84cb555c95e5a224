//! Sponge schematics. The NBT is made and checked with `fastnbt`, which shares no code with ours.

use fastnbt::{ByteArray, IntArray, Value};
use worldd_formats::{Format, read, write};
use worldd_voxel::{Volume, Writer};

use crate::common::*;

const STONE: &[(&str, i32)] = &[("minecraft:air", 0), ("minecraft:stone", 1)];

#[test]
fn every_version_reads_alike_compressed_or_not() {
    let palette = [
        ("minecraft:oak_log[waterlogged=false,axis=y]", 300),
        ("minecraft:cave_air", 5),
        ("Dirt", 2_000_000_000),
        ("minecraft:void_air", 0),
        ("mod:unused", 1),
        (" WORLDD:sand ", 20_000),
    ];
    let data = varints(&[300, 5, 0, 2_000_000_000, 5, 5, 0, 0, 20_000, 0, 0, 300]);
    let log = "minecraft:oak_log[axis=y,waterlogged=false]";
    let expected =
        cells([([0, 0, 0], log), ([1, 0, 1], "minecraft:dirt"), ([0, 1, 1], "sand"), ([1, 1, 2], log)]);
    for version in 1..=3 {
        let plain = schematic(version, [2, 2, 3], &palette, &data);
        for contents in [read(&plain).unwrap(), read(&gzip(&plain)).unwrap()] {
            assert_eq!(cells_of(&contents.volume), expected);
            assert_eq!((contents.volume.bounds, contents.has_air), (area([0; 3], [1, 1, 2]), true));
            assert_eq!(contents.volume.table.id("mod:unused"), None);
            assert_eq!(contents.left_out, counts([("biomes", 1), ("block entities", 2), ("entities", 3)]));
        }
    }
}

#[test]
fn sizes_are_unsigned() {
    let data = [vec![0; 39_999], vec![1]].concat();
    let volume = read(&schematic(3, [40_000, 1, 1], STONE, &data)).unwrap().volume;
    assert_eq!(cells_of(&volume), cells([([39_999, 0, 0], "minecraft:stone")]));
    assert_eq!(read(&written(Format::Schem, &volume).bytes).unwrap().volume.census(), volume.census());
}

#[test]
fn a_schematic_with_no_blocks_pastes_nothing() {
    let sides = ["Width", "Height", "Length"].map(|name| (name, Value::Short(-1)));
    let fields = sides.into_iter().chain([("Version", Value::Int(3)), ("Entities", things(1))]);
    let contents = read(&nbt(&compound([("Schematic", compound(fields))]))).unwrap();
    assert!(contents.volume.chunks.is_empty() && !contents.has_air);
    assert_eq!(contents.left_out, counts([("entities", 1)]));
    assert!(!read(&schematic(2, [0, 5, 5], STONE, &[])).unwrap().has_air);
}

#[test]
fn zeros_after_the_data_are_ignored() {
    assert_eq!(read(&schematic(2, [2, 1, 1], STONE, &[1, 1, 0, 0])).unwrap().volume.census().non_air, 2);
}

#[test]
fn damage_is_named() {
    let fails =
        |size, palette, data: &[u8], parts| assert_fails(read(&schematic(3, size, palette, data)), parts);
    fails([65_535; 3], STONE, &[1; 8], &["too short", "65535 x 65535 x 65535"]);
    fails([2, 1, 1], STONE, &[0x81, 0], &["too short"]);
    fails([2, 1, 1], STONE, &[1, 1, 1], &["too long"]);
    fails([1, 1, 1], STONE, &[7], &["holds 7", "not in its palette"]);
    fails([1, 1, 1], STONE, &[0x80, 0x80, 0x80, 0x80, 0x80, 0], &["longer than 5 bytes"]);
    fails([1, 1, 1], &[("a:b", 0), ("a:c", 0)], &[0], &["gives 0 to both"]);
    fails([1, 1, 1], &[("a:b[c", 0)], &[0], &["a:b[c", "not a block key"]);
    assert_fails(read(&schematic(4, [1; 3], STONE, &[1])), &["version 4", "up to version 3", "upgrade"]);
    let bare = compound([("Version", Value::Int(2)), ("Width", Value::Short(1))]);
    assert_fails(read(&nbt(&bare)), &["no Height"]);
}

#[test]
fn nesting_has_a_limit() {
    let lists = [9, 0, 0, 0, 1].repeat(100_000);
    assert_fails(
        read(&[&[10, 0, 0, 9, 0, 1, b'x'], &lists[..]].concat()),
        &["deeper than the limit of 1024"],
    );
}

#[test]
fn a_gzip_bomb_is_refused() {
    // A flushed deflate block of zeros can be repeated, which is far quicker than compressing a gibibyte.
    use std::io::Write;
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    let mut flushed = |bytes: &[u8]| {
        let start = encoder.get_ref().len();
        encoder.write_all(bytes).and_then(|()| encoder.flush()).unwrap();
        encoder.get_ref()[start..].to_vec()
    };
    let (head, zeros) = (flushed(&[&[10][..], &[0; 1 << 16]].concat()), flushed(&vec![0; 1 << 20]));
    assert_fails(read(&[head, zeros.repeat(1200)].concat()), &["uncompressed size", "1 GiB"]);
}

#[test]
fn chunks_have_a_limit() {
    let row: Vec<_> = (0..4112).map(|x| u8::from(x % 16 == 0)).collect();
    let data = [row, vec![0; 4112 * 15]].concat().repeat(256);
    assert_fails(read(&schematic(3, [4112, 1, 4096], STONE, &data)), &["chunks", "65536"]);
}

#[test]
fn a_box_that_could_not_be_read_back_is_not_written() {
    let attempt = |max| write(Format::Schem, &Volume::new(area([0; 3], max)), &|_| GREY);
    assert_fails(attempt([65_535, 0, 0]), &["65536 blocks", "65535", ".scene"]);
    assert_fails(attempt([65_534, 4000, 65_534]), &["1 GiB"]);
}

#[test]
fn what_is_written_has_the_fields_and_types_that_worldedit_requires() {
    let cells = cells([([-1, 5, 7], "minecraft:stone"), ([0, 5, 8], "sand"), ([0, 6, 7], "sand")]);
    let file = written(Format::Schem, &volume_of(area([-1, 5, 7], [0, 6, 9]), &cells));
    let palette = [("minecraft:air", 0), ("worldd:sand", 1), ("minecraft:stone", 2)];
    let blocks = [
        ("Palette", palette_nbt(&palette)),
        ("Data", bytes(&[2, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0])),
        ("BlockEntities", things(0)),
    ];
    let expected = compound([
        ("Version", Value::Int(3)),
        ("DataVersion", Value::Int(2586)),
        ("Width", Value::Short(2)),
        ("Height", Value::Short(2)),
        ("Length", Value::Short(3)),
        ("Offset", Value::IntArray(IntArray::new(vec![0; 3]))),
        ("Blocks", compound(blocks)),
    ]);
    assert_eq!(
        fastnbt::from_bytes::<Value>(&gunzip(&file.bytes)).unwrap(),
        compound([("Schematic", expected)])
    );
}

/// With an offset, 1 biome, 2 block entities and 3 entities.
fn schematic(version: i32, size: [u16; 3], palette: &[(&str, i32)], data: &[u8]) -> Vec<u8> {
    let sides = ["Width", "Height", "Length"].into_iter().zip(size.map(|side| Value::Short(side as i16)));
    let offset = Value::IntArray(IntArray::new(vec![5, -6, 7]));
    let mut fields: Vec<_> = sides
        .chain([("Version", Value::Int(version)), ("Offset", offset), ("Entities", things(3))])
        .collect();
    let (palette, biomes) = (palette_nbt(palette), palette_nbt(&[("minecraft:plains", 0)]));
    if version < 3 {
        let block_entities = if version == 1 { "TileEntities" } else { "BlockEntities" };
        fields.extend([("Palette", palette), ("BlockData", bytes(data)), (block_entities, things(2))]);
        fields.push(("BiomePalette", biomes));
        return nbt(&compound(fields));
    }
    fields.push((
        "Blocks",
        compound([("Palette", palette), ("Data", bytes(data)), ("BlockEntities", things(2))]),
    ));
    fields.push(("Biomes", compound([("Palette", biomes), ("Data", bytes(&[0]))])));
    nbt(&compound([("Schematic", compound(fields))]))
}

fn palette_nbt(entries: &[(&str, i32)]) -> Value {
    compound(entries.iter().map(|(key, index)| (*key, Value::Int(*index))))
}

fn things(count: usize) -> Value {
    Value::List(vec![compound([("Id", Value::String("minecraft:thing".into()))]); count])
}

fn bytes(data: &[u8]) -> Value {
    Value::ByteArray(ByteArray::new(data.iter().map(|byte| *byte as i8).collect()))
}

fn varints(values: &[u32]) -> Vec<u8> {
    let mut out = Vec::new();
    values.iter().for_each(|value| out.put_varint(*value));
    out
}
