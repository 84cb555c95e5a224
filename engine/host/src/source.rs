//! Where one world's chunks come from: its store, and else its generator.

use std::fmt;
use std::ops::RangeInclusive;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::RwLock;
use worldd_blocks::{Catalog, Registry};
use worldd_chunk_store::{Damage, StoreError, Tree, TreeKey, WorldMeta, WorldReader, WorldStore};
use worldd_protocol::ScriptFault;
use worldd_script::{Package, ScriptGenerator, ScriptLimits};
use worldd_voxel::{BlockPos, Chunk, ChunkPos, ColumnPos, KeyError, Snapshot, StateId};
use worldd_worldgen::Generator;

use crate::{AdminError, ErrorKind};

/// A generator, and the world's ids for its blocks.
type Bound = (Maker, Vec<StateId>);

pub struct Source {
    pub store: WorldStore,
    pub registry: RwLock<Arc<Registry>>,
    pub generator: RwLock<Result<Arc<Bound>, AdminError>>,
    pub builtin: bool,
    /// No stored chunk may name a state from here on.
    pub states: AtomicU32,
    pub keeping: Keeping,
    pub is_recorded: bool,
}

/// Where the changes to players' values go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keeping {
    /// In the commit, as a persistent world has it.
    Own,
    /// To the players' homes, since the room's own store does not last.
    Home,
    /// Nowhere, since a game is being tried.
    Nowhere,
}

pub enum Maker {
    Native(Arc<dyn Generator>),
    Script(Box<ScriptGenerator>),
}

/// What a reload has changed for the workers.
pub struct Refit {
    pub registry: Arc<Registry>,
    pub generator: Option<(Maker, Vec<StateId>)>,
}

impl Maker {
    /// A world's generator, if that is one of a game's scripts.
    pub fn of_script(
        package: &Package,
        meta: &WorldMeta,
        limits: ScriptLimits,
    ) -> Option<Result<Self, ScriptFault>> {
        Some(package.generator(&meta.generator, meta.seed, limits)?.map(Box::new).map(Self::Script))
    }

    pub fn generator(&self) -> &dyn Generator {
        match self {
            Self::Native(generator) => &**generator,
            Self::Script(generator) => &**generator,
        }
    }

    pub fn intern_blocks(&self, catalog: &mut Catalog) -> Result<Vec<StateId>, KeyError> {
        self.generator().blocks().iter().map(|text| catalog.intern(&catalog.resolve(text)?)).collect()
    }

    fn generate(&self, column: ColumnPos, heights: RangeInclusive<i32>) -> Result<Vec<Chunk>, ScriptFault> {
        match self {
            Self::Native(generator) => Ok(generator.generate(column, heights)),
            Self::Script(generator) => generator.try_generate(column, heights),
        }
    }
}

impl fmt::Debug for Refit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Refit")
    }
}

impl Source {
    pub fn refit(&self, Refit { registry, generator }: Refit) {
        *self.registry.write() = registry;
        generator.into_iter().for_each(|generator| *self.generator.write() = Ok(Arc::new(generator)));
    }

    /// Chunks of a column, each with whether it is stored. What is stored but can't be read is never generated.
    pub fn chunks(
        &self,
        reader: &WorldReader<'_>,
        column: ColumnPos,
        heights: RangeInclusive<i32>,
    ) -> Vec<Result<(Snapshot, bool), AdminError>> {
        let stored: Vec<_> = heights.clone().zip(reader.chunks(column, heights)).collect();
        let mut absent = stored.iter().filter(|(_, chunk)| matches!(chunk, Ok(None))).map(|(y, _)| *y);
        let span = absent.next().map(|lowest| lowest..=absent.next_back().unwrap_or(lowest));
        let lowest = span.as_ref().map_or(0, |span| *span.start());
        let mut generated = span.map_or(Ok(Vec::new()), |span| self.generate(column, span));

        let states = self.states.load(Ordering::Acquire);
        let chunk = |(y, stored): (i32, Result<Option<Snapshot>, StoreError>)| match stored? {
            Some(chunk) if chunk.fits_table(states as usize) => Ok((chunk, true)),
            Some(_) => {
                Err(StoreError::from(Damage::in_chunk(column.chunk(y), "it names an unknown block")).into())
            }
            None => {
                let chunk = &mut generated.as_mut().map_err(|error| error.clone())?[(y - lowest) as usize];
                Ok((Snapshot::new(std::mem::take(chunk)), false))
            }
        };
        stored.into_iter().map(chunk).collect()
    }

    /// The trees of nodes that are filed under some of a column's chunks.
    pub fn trees(
        &self,
        reader: &WorldReader<'_>,
        column: ColumnPos,
        heights: RangeInclusive<i32>,
    ) -> Vec<Result<(TreeKey, Tree), StoreError>> {
        reader.trees(column, heights, self.states.load(Ordering::Acquire) as usize)
    }

    /// Any chunks, in their order. Those that follow one another up a column are generated together.
    pub fn listed<'a>(
        &'a self,
        reader: &'a WorldReader<'_>,
        chunks: &'a [ChunkPos],
    ) -> impl Iterator<Item = (ChunkPos, Result<Snapshot, AdminError>)> {
        let runs = chunks.chunk_by(|below, above| above.column() == below.column() && above.y == below.y + 1);
        runs.flat_map(|run| {
            let found = self.chunks(reader, run[0].column(), run[0].y..=run[run.len() - 1].y);
            run.iter().copied().zip(found.into_iter().map(|found| found.map(|(chunk, _)| chunk)))
        })
    }

    /// The stretches of a column that may hold more than air, highest first.
    pub fn occupied(&self, reader: &WorldReader<'_>, column: ColumnPos) -> Vec<RangeInclusive<i32>> {
        let Ok(stored) = reader.stored_heights(column) else { return vec![ChunkPos::Y_RANGE] };
        let generated = self.generated_heights();
        let may_hold = |y: &i32| generated.contains(y) || stored.binary_search(y).is_ok();
        let heights: Vec<_> = ChunkPos::Y_RANGE.rev().filter(may_hold).collect();
        heights.chunk_by(|above, below| *above == below + 1).map(|run| run[run.len() - 1]..=run[0]).collect()
    }

    /// The heights, in chunks, outside which the generator makes only air.
    pub fn generated_heights(&self) -> RangeInclusive<i32> {
        self.generator.read().as_ref().map_or(ChunkPos::Y_RANGE, |made| made.0.generator().heights())
    }

    /// The generator's guess at the top block of a place, and its height.
    pub fn surface(&self, x: i32, z: i32) -> Option<(i32, StateId)> {
        let made = self.generator.read().clone().ok().filter(|_| BlockPos::new(x, 0, z).in_world())?;
        let (y, block) = catch_unwind(AssertUnwindSafe(|| made.0.generator().surface(x, z))).ok()??;
        Some((y, *made.1.get(block.index())?))
            .filter(|_| BlockPos::new(x, y, z).in_world() && block != StateId::AIR)
    }

    /// Runs the generator, which may be an embedder's, and so is trusted with nothing.
    fn generate(&self, column: ColumnPos, heights: RangeInclusive<i32>) -> Result<Vec<Chunk>, AdminError> {
        let made = self.generator.read().clone()?;
        let (generator, states) = &*made;
        let failed = |cause| {
            AdminError::new(
                ErrorKind::Failed,
                format!("the generator {cause} in column {},{}", column.x, column.z),
            )
        };
        let generated = catch_unwind(AssertUnwindSafe(|| generator.generate(column, heights.clone())));
        let in_script =
            |fault| AdminError::new(ErrorKind::Failed, format!("the generator has failed: {fault}"));
        let mut chunks = generated.map_err(|_| failed("panicked"))?.map_err(in_script)?;
        if chunks.len() != heights.count() {
            return Err(failed("made the wrong number of chunks"));
        }
        chunks
            .iter_mut()
            .try_for_each(|chunk| chunk.translate(states))
            .map_err(|_| failed("used a block that it does not list"))?;
        Ok(chunks)
    }
}
