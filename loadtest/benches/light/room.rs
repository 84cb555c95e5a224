//! A room that holds the light of both arenas and of two chunks around them, with no store and no client.

use std::ops::RangeInclusive;
use std::sync::Arc;

use anyhow::{Context, Result};
use worldd_blocks::{BlockDef, Catalog, Registry};
use worldd_light::{Light, Lighting, Need, Source};
use worldd_sim::{Room, RoomSettings, RoomWorld};
use worldd_voxel::{BlockBox, BlockPos, BlockTable, Chunk, ColumnPos, Snapshot, StateId};

use crate::common::thread_cpu_seconds;

pub const WARM_LAMP: &str = "warm_lamp";

pub struct LitRoom(Room);

/// All that a survey needs is loaded.
struct Nothing;

impl Source for Nothing {
    fn occupied(&mut self, _: ColumnPos) -> Vec<RangeInclusive<i32>> {
        Vec::new()
    }

    fn chunks(&mut self, _: ColumnPos, heights: RangeInclusive<i32>) -> Vec<Option<Arc<Snapshot>>> {
        heights.map(|_| Some(Arc::new(Snapshot::new(Chunk::AIR)))).collect()
    }
}

impl LitRoom {
    pub fn new(cave: BlockBox) -> Result<Self> {
        let mut registry = Registry::builtin();
        registry.declare(BlockDef::new(WARM_LAMP).emission([15, 13, 10]))?;
        let catalog = Catalog::new(Arc::new(registry), BlockTable::default())?;
        let mut room =
            Self(Room::new(RoomSettings::default(), &RoomWorld::new(Arc::new(catalog), Some(0)), None));
        let (stone, arenas) = (room.state("stone")?, cave.union(crate::cube(48)));
        for pos in arenas.grown(64).chunks() {
            let state = if pos.y < 0 && !cave.contains(pos.origin()) { stone } else { StateId::AIR };
            room.0.load(pos, Some(Arc::new(Snapshot::new(Chunk::filled(state)))));
        }
        arenas.grown(32).chunks().for_each(|pos| room.lighting().want(pos));
        room.settle();
        Ok(room)
    }

    /// Returns the CPU time for the writes, their flush, and their light with its deltas.
    pub fn write(
        &mut self,
        cells: impl Iterator<Item = BlockPos>,
        block: &str,
        each_alone: bool,
    ) -> Result<f64> {
        let (state, started) = (self.state(block)?, thread_cpu_seconds());
        for at in cells {
            self.0.edit().set_block(at, state)?;
            if each_alone {
                self.settle();
            }
        }
        self.settle();
        Ok(thread_cpu_seconds() - started)
    }

    pub fn light(&mut self, at: BlockPos) -> Result<Light> {
        Ok(self.lighting().light(at.chunk()).context("the light has not settled")?.0.get(at.local()))
    }

    /// Does the workers' part too, on this thread.
    fn settle(&mut self) {
        self.0.flush();
        loop {
            self.0.settle_light();
            let needs = self.lighting().take_needs();
            if needs.is_empty() && !self.lighting().is_busy() {
                return;
            }
            let catalog = self.0.catalog().clone();
            for need in needs {
                match need {
                    Need::Survey(survey) => {
                        self.lighting().surveyed(survey.run(catalog.optics(), &mut Nothing, None))
                    }
                    Need::Relight(relight) => self.lighting().relit(relight.run(catalog.optics())),
                    Need::Pin(_) | Need::Unpin(_) => {}
                }
            }
        }
    }

    fn lighting(&mut self) -> &mut Lighting {
        self.0.lighting_mut().expect("light is on")
    }

    fn state(&self, block: &str) -> Result<StateId> {
        self.0.catalog().table().id(block).context("no such block")
    }
}
