//! The library.

use std::ops::RangeInclusive;

use worldd::ErrorKind;
use worldd::prelude::*;

use crate::support::Folder;

/// One block everywhere, but for a column that panics and one that uses a block it does not list.
struct Solid(&'static str);

impl Generator for Solid {
    fn blocks(&self) -> Vec<String> {
        vec!["air".into(), self.0.into()]
    }

    fn generate(&self, column: ColumnPos, heights: RangeInclusive<i32>) -> Vec<Chunk> {
        assert_ne!(column.x, 100);
        heights.map(|_| Chunk::filled(StateId(if column.x == 101 { 2 } else { 1 }))).collect()
    }
}

fn builder(folder: &Folder) -> worldd::ServerBuilder {
    let mut config = Config::default();
    config.data = folder.data();
    Server::builder(config)
}

#[test]
fn a_users_generator_is_stored_and_keeps_its_version() {
    let folder = Folder::new();
    let (seen, unseen) = (BlockPos::new(0, 0, 0), BlockPos::new(64, 0, 0));
    let server = builder(&folder).generator("solid", 1, |_| Solid("sand")).open().unwrap();
    let world = server.world("main");
    world.create(Some("solid"), None).unwrap();
    assert_eq!(&world.get(seen).unwrap(), "sand");
    for (x, cause) in [(1600, "panicked"), (1616, "does not list")] {
        assert!(world.get(BlockPos::new(x, 0, 0)).unwrap_err().message.contains(cause));
    }
    server.stop().unwrap();
    assert_eq!(world.info().unwrap_err().kind, ErrorKind::Unavailable);

    // The command line does not have the generator.
    assert_eq!(folder.json("get 0,0,0")["block"], "sand");
    folder.assert_fails("get 64,0,0", 1, "no version 1 of the generator \"solid\"");

    let both =
        builder(&folder).generator("solid", 1, |_| Solid("sand")).generator("solid", 2, |_| Solid("mod:ore"));
    let server = both.generator("typo", 1, |_| Solid("snad")).open().unwrap();
    server.world("new").create(Some("solid"), None).unwrap();
    assert_eq!(
        ["main", "new"].map(|name| server.world(name).get(unseen).unwrap().to_string()),
        ["sand", "mod:ore"]
    );
    assert_eq!(server.world("other").create(Some("typo"), None).unwrap_err().kind, ErrorKind::UnknownBlock);
    assert_eq!(server.world("other").info().unwrap_err().kind, ErrorKind::NotFound);
}

#[test]
fn each_write_tier_is_durable_and_a_panic_stores_nothing() {
    let folder = Folder::new();
    let server = builder(&folder).open().unwrap();
    let world = server.world("main");
    world.create(Some("void"), None).unwrap();
    let area = BlockBox::new(BlockPos::new(-16, 0, 0), BlockPos::new(31, 0, 0));
    let written = world.write(area, &["stone", "dirt", "sand"], |editor, blocks| {
        editor.set_block(BlockPos::new(-1, 0, 0), blocks[0]).unwrap();
        editor.chunk(ChunkPos::new(0, 0, 0)).unwrap().set_chunk_block(LocalPos::new(1, 2, 3), blocks[1]);
        let mut chunk = editor.chunk(ChunkPos::new(1, 0, 0)).unwrap();
        let mut raw = chunk.raw();
        let sand = raw.slot(blocks[2]);
        raw.cells()[..256].fill(sand);
        drop(raw);
        // Loaded along with the box, but not in it.
        editor.set_block(BlockPos::new(0, 16, 0), blocks[0])
    });
    assert_eq!(written, Ok(Err(worldd::NotLoaded(ChunkPos::new(0, 1, 0)))));
    let unknown_id =
        world.write(area, &[], |editor, _| _ = editor.set_block(BlockPos::new(-1, 0, 0), StateId(9999)));
    assert_eq!(unknown_id.unwrap_err().kind, ErrorKind::Failed);
    assert_eq!(&world.get(BlockPos::new(-1, 0, 0)).unwrap(), "stone");
    server.stop().unwrap();
    assert_eq!(folder.json("census")["blocks"], serde_json::json!({"stone": 1, "dirt": 1, "sand": 256}));
}
