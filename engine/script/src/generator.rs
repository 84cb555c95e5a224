//! Terrain from a script. It runs on workers, in sandboxes of its own.

use std::ops::RangeInclusive;
use std::sync::Arc;

use mlua::{Buffer, FromLuaMulti, Function, IntoLuaMulti};
use parking_lot::Mutex;
use worldd_protocol::ScriptFault;
use worldd_scene::Random;
use worldd_voxel::{BlockBox, BlockPos, Chunk, ChunkPos, ColumnPos};
use worldd_worldgen::Generator;

use crate::natives::chunk_of;
use crate::package::Modules;
use crate::plain::{Options, Outcome};
use crate::prelude::Purpose;
use crate::sandbox::{Sandbox, message};
use crate::{Plain, ScriptLimits, budget};

/// About a thousand for each cell.
const STEPS_PER_CHUNK: i64 = 5_000_000;

/// A generator that a game has written in Luau.
pub struct ScriptGenerator {
    modules: Arc<Modules>,
    path: String,
    seed: u64,
    limits: ScriptLimits,
    blocks: Vec<String>,
    heights: RangeInclusive<i32>,
    spawn: BlockPos,
    /// Those that no thread is using.
    idle: Mutex<Vec<Sandbox>>,
}

impl ScriptGenerator {
    pub(crate) fn new(
        modules: Arc<Modules>,
        path: String,
        seed: u64,
        limits: ScriptLimits,
    ) -> Result<Self, ScriptFault> {
        let (blocks, heights, spawn, idle) =
            (vec!["air".into()], 0..=0, BlockPos::new(0, 64, 0), Mutex::default());
        let mut generator = Self { modules, path, seed, limits, blocks, heights, spawn, idle };
        let described: Plain =
            generator.call("describe", ChunkPos::default(), generator.short_seed(), |it| it)?;
        generator.read(&described).map_err(|cause| generator.fault(cause))?;
        Ok(generator)
    }

    /// As [`Generator::generate`], with the script's error.
    pub fn try_generate(
        &self,
        column: ColumnPos,
        heights: RangeInclusive<i32>,
    ) -> Result<Vec<Chunk>, ScriptFault> {
        heights
            .map(
                |y| {
                    if self.heights.contains(&y) { self.chunk(column.chunk(y)) } else { Ok(Chunk::default()) }
                },
            )
            .collect()
    }

    pub(crate) fn listed(&self) -> &[String] {
        &self.blocks
    }

    /// Makes the chunks at the spawn and under it.
    pub(crate) fn try_out(&self) -> Result<(), ScriptFault> {
        let pos = self.spawn.chunk();
        self.try_generate(pos.column(), pos.y - 1..=pos.y).map(drop)
    }

    fn read(&mut self, described: &Plain) -> Outcome {
        let given = Options::new(described, ["blocks", "lowest", "highest", "spawn"])?;
        for block in given.need("blocks", Plain::items)? {
            self.blocks.push(block.text()?.into());
        }
        let (lowest, highest) = (BlockBox::WORLD.min().y, BlockBox::WORLD.max().y);
        let height = |key| given.need(key, Plain::whole::<i32>).map(|y| y.clamp(lowest, highest) >> 4);
        self.heights = height("lowest")?..=height("highest")?;
        self.spawn = given.get("spawn", Plain::vec3)?.map_or(self.spawn, BlockPos::containing);
        Ok(())
    }

    fn chunk(&self, pos: ChunkPos) -> Result<Chunk, ScriptFault> {
        let BlockPos { x, y, z } = pos.origin();
        let cells = self.call("generate", pos, (self.short_seed(), x, y, z), |cells: Option<Buffer>| {
            cells.map(|it| it.to_vec())
        })?;
        chunk_of(&cells.unwrap_or_default(), self.blocks.len()).map_err(|cause| self.fault(cause))
    }

    /// `math.random` gives the same numbers for a seed and a chunk, whatever came before.
    fn call<R: FromLuaMulti, T>(
        &self,
        name: &str,
        pos: ChunkPos,
        arguments: impl IntoLuaMulti,
        read: impl FnOnce(R) -> T,
    ) -> Result<T, ScriptFault> {
        let setup = Plain::record([("script", self.path.as_str().into())]);
        let new = || {
            Sandbox::new(Purpose::Generator, self.modules.clone(), self.limits.memory_bytes(), setup, |_| {
                Ok(())
            })
        };
        let idle = self.idle.lock().pop();
        let sandbox = idle.map_or_else(new, Ok).map_err(|error| self.fault(message(&error)))?;
        let mixed = [pos.x, pos.y, pos.z]
            .into_iter()
            .fold(self.seed, |seed, axis| Random::new(seed ^ axis as u64).u64());
        sandbox.kept().random = Some(Random::new(mixed));

        let outcome = budget::metered(&mut { STEPS_PER_CHUNK }, || {
            sandbox.entry.get::<Function>(name)?.call(arguments).map(read)
        });
        let printed = std::mem::take(&mut sandbox.kept().printed);
        printed
            .into_iter()
            .for_each(|line| tracing::info!(target: "script", generator = self.path, "{line}"));
        if let Some(fault) = sandbox.take_faults().into_iter().next() {
            return Err(if fault.file.is_empty() { self.fault(fault.message) } else { fault });
        }
        self.idle.lock().push(sandbox);
        outcome.map_err(|error| self.fault(message(&error)))
    }

    /// One that Luau's numbers and `bit32` can hold.
    fn short_seed(&self) -> u32 {
        (self.seed ^ self.seed >> 32) as u32
    }

    fn fault(&self, cause: impl ToString) -> ScriptFault {
        ScriptFault::new(&self.path, 0, cause.to_string())
    }
}

impl Generator for ScriptGenerator {
    fn blocks(&self) -> Vec<String> {
        self.blocks.clone()
    }

    /// After an error there are no chunks, which the server takes for a failure.
    fn generate(&self, column: ColumnPos, heights: RangeInclusive<i32>) -> Vec<Chunk> {
        self.try_generate(column, heights).unwrap_or_default()
    }

    fn heights(&self) -> RangeInclusive<i32> {
        self.heights.clone()
    }

    fn spawn(&self) -> BlockPos {
        self.spawn
    }
}
