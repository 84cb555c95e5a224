//! Reads a whole save into something that is easy to assert on.

use std::collections::BTreeMap;
use std::path::Path;

use fastnbt::Value;
use tempfile::TempDir;
use worldd_formats::anvil::Save;
use worldd_voxel::{BlockPos, BlockTable, Chunk, ChunkPos, LocalPos};

use crate::writer::Region;

#[derive(Default)]
pub struct Outcome {
    pub table: BlockTable,
    pub chunks: BTreeMap<ChunkPos, Chunk>,
    pub unfinished: u64,
    pub too_old: u64,
    pub left_out: BTreeMap<String, u64>,
    pub damaged: Vec<String>,
}

impl Outcome {
    pub fn of(path: &Path) -> Self {
        Self::of_save(&Save::open(path).unwrap_or_else(|error| panic!("{error}")))
    }

    pub fn of_region(name: &str, region: &Region) -> Self {
        Self::of(&folder(&[(name, &region.0)]).path().join(name))
    }

    /// Reads a column that is alone in its region, and that must not be damaged.
    pub fn of_column(x: i32, z: i32, column: &Value) -> Self {
        let outcome = Self::of_region("column.mca", &Region::new().add(x, z, column));
        assert_eq!(outcome.damaged, [""; 0]);
        outcome
    }

    pub fn of_save(save: &Save) -> Self {
        let (mut outcome, mut columns) = (Self::default(), 0);
        for batch in save.batches() {
            assert!(batch.columns <= 64);
            columns += batch.columns;
            outcome.unfinished += batch.unfinished;
            outcome.too_old += batch.too_old;
            for (what, count) in batch.left_out {
                *outcome.left_out.entry(what).or_default() += count;
            }
            outcome.damaged.extend(batch.damaged.iter().map(ToString::to_string));
            let states: Vec<_> =
                batch.table.keys().iter().map(|key| outcome.table.intern(key).unwrap()).collect();
            for (pos, mut chunk) in batch.chunks {
                assert!(pos.in_world(), "{pos} is outside the world");
                chunk.translate(&states).unwrap();
                outcome.chunks.insert(pos, chunk);
            }
        }
        assert_eq!(columns, save.column_count());
        outcome
    }

    pub fn block(&self, at: BlockPos) -> &str {
        self.table.key(self.chunks[&at.chunk()].get(at.local())).unwrap().as_str()
    }

    pub fn keys(&self, x: i32, y: i32, z: i32) -> Vec<&str> {
        LocalPos::all().map(|at| self.block(ChunkPos::new(x, y, z).block(at))).collect()
    }

    pub fn heights(&self) -> Vec<i32> {
        self.chunks.keys().map(|pos| pos.y).collect()
    }

    pub fn columns(&self) -> Vec<(i32, i32)> {
        let mut columns: Vec<_> = self.chunks.keys().map(|pos| (pos.x, pos.z)).collect();
        columns.dedup();
        columns
    }
}

pub fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    folder
}

#[track_caller]
pub fn assert_mentions(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "{message:?} should mention {part:?}");
    }
}
