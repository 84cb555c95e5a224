//! Telling formats by content.

use fastnbt::{ByteArray, Value};
use tempfile::TempDir;
use worldd_formats::{Detected, FileError, Format, MAX_FILE_BYTES, detect, read, read_file};
use worldd_voxel::Volume;

use crate::common::*;

#[test]
fn content_beats_the_name() {
    for name in ["a.schem", "a.SCHEMATIC", "a.vox", "r.0.0.mca", "a"] {
        for format in Format::ALL {
            let bytes = written(format, &Volume::new(area([0; 3], [1; 3]))).bytes;
            assert_eq!(detect_file(name, &bytes).unwrap(), Detected::Volume(format));
        }
        assert_eq!(detect_file(name, &region()).unwrap(), Detected::Anvil);
    }
}

#[test]
fn folders_are_minecraft_worlds() {
    let folder = TempDir::new().unwrap();
    assert_fails(detect(folder.path()), &["no region files"]);
    std::fs::write(folder.path().join("r.0.0.mca"), region()).unwrap();
    assert_eq!(detect(folder.path()).unwrap(), Detected::Anvil);
    assert_fails(detect(&folder.path().join("gone.vox")), &["gone.vox does not exist", ".schem"]);
}

#[test]
fn other_kinds_of_file_are_named_with_the_mend() {
    let packed = |fields: &[(&str, Value)]| gzip(&nbt(&compound(fields.iter().cloned())));
    let ids = Value::ByteArray(ByteArray::new(vec![1]));
    let cases = [
        (
            packed(&[("Width", Value::Short(1)), ("Blocks", ids.clone()), ("Data", ids)]),
            ["MCEdit", "//schem save"],
        ),
        (packed(&[("Version", Value::Int(6)), ("Regions", compound([]))]), [".litematic", "WorldEdit"]),
        (packed(&[("blocks", Value::List(vec![compound([])]))]), ["structure block", "WorldEdit"]),
        (packed(&[("Data", compound([]))]), ["level.dat", "folder"]),
        (packed(&[("Other", Value::Int(1))]), ["no format", ".vox"]),
        (b"PK\x03\x04 and so on".to_vec(), ["zip", "unpack"]),
        (gzip(b"world/region/r.0.0.mca"), ["gzip archive", "unpack"]),
        (b"<!DOCTYPE html><html>".to_vec(), ["web page", "download"]),
        (b"VO".to_vec(), ["cut short", "again"]),
        (Vec::new(), ["empty", "again"]),
        (b"some text\n".repeat(2000), ["no format", ".scene"]),
        (vec![0; 10_000], ["no format", ".scene"]),
    ];
    for (bytes, parts) in cases {
        assert_fails(read(&bytes), &parts);
        assert_fails(detect_file("house.schem", &bytes), &["house.schem", parts[0], parts[1]]);
    }
}

#[test]
fn regions_keep_their_own_messages() {
    assert_eq!(detect_file("r.0.0.MCA", &[]).unwrap(), Detected::Anvil);
    assert_fails(detect_file("r.0.0.mca", b"some text"), &["not a Minecraft region file"]);
    assert_fails(detect_file("a.mcworld", b"PK\x03\x04"), &["Bedrock"]);
}

#[test]
fn a_huge_file_is_refused_before_it_is_loaded() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(MAX_FILE_BYTES + 1).unwrap();
    assert_fails(read_file(file.path()), &["size", "2 GiB"]);
}

#[test]
fn the_extension_picks_the_format_to_write() {
    let of = |name: &str| Format::from_extension(name.as_ref());
    assert_eq!(["a.SCHEM", "b.c.Vox", "d/e.scene"].map(|name| of(name).unwrap()), Format::ALL);
    for name in ["a.schematic", "a", "vox"] {
        assert_fails(of(name), &[name, ".schem, .vox or .scene"]);
    }
}

fn detect_file(name: &str, bytes: &[u8]) -> Result<Detected, FileError> {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    detect(&folder.path().join(name))
}

/// One uncompressed column.
fn region() -> Vec<u8> {
    let column =
        nbt(&compound([("DataVersion", 3000), ("xPos", 0), ("zPos", 0)].map(|(k, v)| (k, Value::Int(v)))));
    [&[0, 0, 2, 1][..], &[0; 8188], &(column.len() as u32 + 1).to_be_bytes(), &[3], &column].concat()
}
