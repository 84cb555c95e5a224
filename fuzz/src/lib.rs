//! Fuzz targets: plain functions of bytes, each with seeds that the server's own writers make. `docs/testing.md` lists them.
//! This crate never knows libFuzzer, so the tests run the same functions.

#[allow(dead_code)]
#[path = "../../engine/formats/tests/anvil/writer.rs"]
mod anvil_writer;
mod codecs;
mod files;
mod frames;
mod game;
mod rig;
mod room;
mod snapshot;
mod text;

/// One group of parsers.
#[derive(Clone, Copy)]
pub struct Target {
    /// What `make fuzz TARGETS=…` calls it.
    pub name: &'static str,
    /// Panics if it finds a fault. Returns whether the input was accepted.
    pub run: fn(&[u8]) -> bool,
    /// Inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

/// All of them.
pub const TARGETS: [Target; 11] = [
    Target { name: "client", run: frames::client, seeds: frames::client_seeds },
    Target { name: "server", run: frames::server, seeds: frames::server_seeds },
    Target { name: "codecs", run: codecs::run, seeds: codecs::seeds },
    Target { name: "text", run: text::run, seeds: text::seeds },
    Target { name: "mca", run: files::mca, seeds: files::mca_seeds },
    Target { name: "schem", run: files::model, seeds: files::schem_seeds },
    Target { name: "vox", run: files::model, seeds: files::vox_seeds },
    Target { name: "scene", run: files::scene, seeds: files::scene_seeds },
    Target { name: "snapshot", run: snapshot::run, seeds: snapshot::seeds },
    Target { name: "game", run: game::run, seeds: game::seeds },
    Target { name: "room", run: room::run, seeds: room::seeds },
];

/// Parts an input into frames, files or records. Unlike a length, it survives an insertion.
const SEPARATOR: &[u8] = b"\xfe|\xfd|";

fn parts(input: &[u8]) -> Vec<&[u8]> {
    let (mut parts, mut rest) = (Vec::new(), input);
    while let Some(end) = find(rest, SEPARATOR) {
        parts.push(&rest[..end]);
        rest = &rest[end + SEPARATOR.len()..];
    }
    parts.push(rest);
    parts
}

fn find(bytes: &[u8], wanted: &[u8]) -> Option<usize> {
    let mut start = 0;
    // The library's search for one byte is not instrumented, which makes it many times as fast as a loop here.
    while let Ok(skipped @ 1..) = std::io::BufRead::skip_until(&mut &bytes[start..], wanted[0]) {
        start += skipped;
        if bytes[start - 1..].starts_with(wanted) {
            return Some(start - 1);
        }
    }
    None
}

fn joined(parts: &[impl AsRef<[u8]>]) -> Vec<u8> {
    parts.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(SEPARATOR)
}

/// An input whose first byte says what the rest is.
fn tagged(tag: u8, rest: impl AsRef<[u8]>) -> Vec<u8> {
    [&[tag], rest.as_ref()].concat()
}

/// One of the files in `protocol/vectors`.
fn vectors(name: &str) -> serde_json::Value {
    let path = format!("{}/../protocol/vectors/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn cases<'a>(file: &'a serde_json::Value, list: &str) -> std::slice::Iter<'a, serde_json::Value> {
    file[list].as_array().unwrap().iter()
}

/// A vector for an encoder may have no bytes.
fn unhex(text: &serde_json::Value) -> Vec<u8> {
    hex::decode(text.as_str().unwrap_or_default()).unwrap()
}

/// Gzip that does not compress, so that it takes no time.
fn gzip(plain: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    std::io::Write::write_all(&mut encoder, plain).unwrap();
    encoder.finish().unwrap()
}

fn gunzip(packed: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    std::io::Read::read_to_end(&mut flate2::read::GzDecoder::new(packed), &mut plain).unwrap();
    plain
}
