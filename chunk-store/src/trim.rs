//! Dropping the stored chunks that the generator would make again.

use worldd_voxel::{ChunkPos, ColumnPos, content_hash};

use crate::commit::put;
use crate::keys::{self, Key};
use crate::records::{Stored, unseal};
use crate::{Batch, Generate, StoreError, WorldMeta, WorldReader, WorldStore};

const KEYS_PER_BATCH: usize = 16_384;

/// The chunks that a trim may drop, as of one moment. It takes about 100 bytes for each column that has any.
#[derive(Debug)]
pub struct Surplus {
    /// The number of stored chunks.
    pub stored: u64,
    /// How many of them are just as they are generated.
    pub chunks: u64,
    meta: WorldMeta,
    /// Each column's record as it is, and as it would be.
    columns: Vec<(ColumnPos, Stored, Stored)>,
}

impl WorldReader<'_> {
    /// Generates every stored chunk again. What can't be read is no surplus. `proceed` can end the work with an error.
    pub fn surplus(
        &self,
        generate: &Generate<'_>,
        proceed: &dyn Fn() -> Result<(), StoreError>,
    ) -> Result<Surplus, StoreError> {
        let table = self.table()?;
        let mut surplus = Surplus { stored: 0, chunks: 0, meta: self.meta()?, columns: Vec::new() };
        self.view.scan(keys::ALL, &mut |bytes, value| {
            let Some(Key::Column(column)) = Key::parse(bytes) else { return Ok(()) };
            let Ok(before) = unseal(bytes, value).and_then(Stored::decode) else { return Ok(()) };
            proceed()?;
            let (heights, mut after): (Vec<_>, _) = (before.heights().collect(), before);
            surplus.stored += heights.len() as u64;
            for run in heights.chunk_by(|below, above| below + 1 == *above) {
                let span = run[0]..=run[run.len() - 1];
                let generated = generate(column, span.clone()).unwrap_or_default();
                for ((y, stored), generated) in run.iter().zip(self.chunks(column, span)).zip(generated) {
                    let hash = |chunk| content_hash(column.chunk(*y), chunk, &table).ok();
                    if matches!(&stored, Ok(Some(stored)) if hash(stored).is_some_and(|it| Some(it) == hash(&generated))) {
                        after.remove(*y);
                        surplus.chunks += 1;
                    }
                }
            }
            surplus.columns.extend((after != before).then_some((column, before, after)));
            Ok(())
        })?;
        Ok(surplus)
    }
}

impl WorldStore {
    /// Drops a surplus, but for the columns that have changed since, and returns how many chunks went. No room may have
    /// the world open. No block changes, so history and stored light stay true.
    pub fn trim(&self, surplus: &Surplus) -> Result<u64, StoreError> {
        self.recover()?;
        let reader = self.read();
        let terrain = |meta: &WorldMeta| (meta.generator.clone(), meta.generator_version, meta.seed);
        let meta = reader.meta()?;
        if terrain(&meta) != terrain(&surplus.meta) || meta.revision < surplus.meta.revision {
            return Ok(0);
        }
        let (mut batch, mut dropped) = (Batch::default(), 0);
        for &(column, before, after) in &surplus.columns {
            if reader.stored(column) != Ok(before) {
                continue;
            }
            let gone: Vec<ChunkPos> =
                before.heights().filter(|y| !after.contains(*y)).map(|y| column.chunk(y)).collect();
            dropped += gone.len() as u64;
            batch.deletions.extend(gone.into_iter().map(|pos| Key::Chunk(pos).bytes()));
            batch.deletions.extend(after.heights().next().is_none().then(|| Key::Light(column).bytes()));
            // One that tells of an edit must stay, or light from before that would pass for fresh.
            match after == Stored::default() {
                true => batch.deletions.push(Key::Column(column).bytes()),
                false => put(&mut batch, Key::Column(column), &after.encode()),
            }
            if batch.deletions.len() >= KEYS_PER_BATCH {
                self.engine.write(std::mem::take(&mut batch))?;
            }
        }
        self.engine.write(batch).map(|()| dropped)
    }
}
