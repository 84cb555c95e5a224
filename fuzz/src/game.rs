//! A packed game, as `worldd deploy` sends it.

use std::io::{Cursor, Write};
use std::sync::LazyLock;

use worldd_blocks::Registry;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::{joined, parts};

const FILES: [&str; 2] = ["game.toml", "blocks.toml"];

/// A whole archive, or the files above. Scripts are left to Luau's own fuzzers.
pub fn run(input: &[u8]) -> bool {
    static BUILTIN: LazyLock<Registry> = LazyLock::new(Registry::builtin);
    let pack = if input.starts_with(b"PK") { input.to_vec() } else { zipped(input) };
    let mut blocks = BUILTIN.clone();
    if worldd_game::unpack(&pack, &mut blocks).map_err(|error| error.to_string()).is_err() {
        return false;
    }
    let declared = blocks.states().iter().filter(|key| !BUILTIN.declares(key.name()));
    declared.take(8).for_each(|key| _ = blocks.describe(key));
    true
}

pub fn seeds() -> Vec<Vec<u8>> {
    let (head, manifest) = ("format = 1\nname = 'Seed'\n", include_str!("../game/game.toml"));
    let examples =
        |page: &'static str| page.split("```toml\n").skip(1).filter_map(|rest| rest.split("```").next());
    let blocks = examples(include_str!("../../docs/blocks.md")).map(|file| {
        joined(&[head, &file.replace("file = \"tiles/flame.png\"", "style = \"flat\", color = \"#ff8800\"")])
    });
    let manifests = [include_str!("../../docs/games.md"), include_str!("../../docs/rooms.md")].map(examples);
    let manifests = manifests.into_iter().flatten().map(|file| match file.contains("format =") {
        true => file.into(),
        false => format!("{head}{file}").into_bytes(),
    });
    blocks.chain(manifests).chain([manifest.into(), zipped(head.as_bytes())]).collect()
}

fn zipped(input: &[u8]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in FILES.into_iter().zip(parts(input)).chain([("scripts/main.luau", &[][..])]) {
        archive
            .start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))
            .unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}
