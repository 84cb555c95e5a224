//! A stored world's generator, away from its room.

use std::ops::RangeInclusive;
use std::sync::Arc;

use worldd_blocks::{Catalog, Registry};
use worldd_chunk_store::WorldReader;

use crate::{Chunk, ColumnPos, Error, Generator, StateId};

/// A built-in generator, and the world's ids for its blocks. Only such a one is sure to make the same again.
pub struct Terrain(Option<(Arc<dyn Generator>, Vec<StateId>)>);

impl Terrain {
    pub fn of(reader: &WorldReader<'_>) -> Result<Self, Error> {
        let (meta, table) = (reader.meta()?, reader.table()?);
        let catalog = Catalog::new(Arc::new(Registry::builtin()), table.clone())?;
        let generator = worldd_worldgen::builtin(&meta.generator, meta.generator_version, meta.seed);
        Ok(Self(generator.and_then(|generator| {
            let id = |text: &String| table.id(catalog.resolve(text).ok()?.as_str());
            let states = generator.blocks().iter().map(id).collect::<Option<_>>()?;
            Some((generator, states))
        })))
    }

    pub fn is_known(&self) -> bool {
        self.0.is_some()
    }

    pub fn generate(&self, column: ColumnPos, heights: RangeInclusive<i32>) -> Option<Vec<Chunk>> {
        let (generator, states) = self.0.as_ref()?;
        let mut chunks = generator.generate(column, heights);
        chunks.iter_mut().try_for_each(|chunk| chunk.translate(states)).ok()?;
        Some(chunks)
    }
}
