//! Serving a room's light: its pins and its work, the operator's reads that wait for it, and `pregen`.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::HashMap;
use worldd_blocks::Catalog;
use worldd_chunk_store::WorldReader;
use worldd_light::{Need, Relight, Relit, Survey, Surveyed, light_area};
use worldd_voxel::{BlockBox, BlockPos, ChunkPos, ColumnPos, Snapshot};

use crate::io::{URGENT, WorldTask};
use crate::residency::Slab;
use crate::source::Source;
use crate::world::World;
use crate::{AdminError, AdminReply, CallId, Output};

/// Light is asked for nearest first, and a chunk waits for it, so it goes before all but the nearest chunks.
const PRIORITY: u32 = URGENT + 2;

#[derive(Debug)]
pub enum LightTask {
    /// With whether stored light may be used.
    Survey(Survey, Arc<Catalog>, bool),
    Relight(Relight, Arc<Catalog>),
}

#[derive(Debug)]
pub enum LightNews {
    Surveyed(Box<Surveyed>),
    Relit(Box<Relit>),
}

/// An operator's read of one cell.
#[derive(Debug)]
pub struct CellRead {
    call: CallId,
    at: BlockPos,
    lit: bool,
}

#[derive(Debug)]
pub struct Pregenerated {
    /// The chunks that were not stored.
    pub chunks: Vec<(ChunkPos, Arc<Snapshot>)>,
    pub light: Vec<(ColumnPos, u64, Vec<u8>)>,
    pub non_empty: u64,
}

impl World {
    pub fn start_read(&mut self, call: CallId, at: BlockPos, lit: bool, out: &mut Output) {
        self.residency.pin(Slab::of(at.chunk()), URGENT, out);
        let lighting = self.room.lighting_mut().filter(|_| lit);
        let lit = lighting.map(|lighting| lighting.want(at.chunk())).is_some();
        self.reads.push(CellRead { call, at, lit });
    }

    /// Answers the reads whose chunks are loaded and lit.
    pub fn finish_reads(&mut self, out: &mut Output) {
        for read in std::mem::take(&mut self.reads) {
            let Some(reply) = self.cell(&read) else {
                self.reads.push(read);
                continue;
            };
            let pos = read.at.chunk();
            self.room
                .lighting_mut()
                .filter(|_| read.lit)
                .into_iter()
                .for_each(|lighting| lighting.release(pos));
            self.residency.unpin(Slab::of(pos), out);
            match self.ledger.holds_column(pos.column()) {
                true => self.answer_read(read.call, reply, out),
                false => out.replies.push((read.call, reply)),
            }
        }
    }

    pub fn serve_light(&mut self, out: &mut Output) {
        let Some(lighting) = self.room.lighting_mut() else { return };
        let mut unpinned = Vec::new();
        for need in lighting.take_needs() {
            let catalog = || self.room.catalog().clone();
            let task = match need {
                Need::Pin(pos) => {
                    *self.light_pins.entry(Slab::of(pos)).or_default() += 1;
                    self.residency.pin(Slab::of(pos), PRIORITY, out);
                    continue;
                }
                Need::Unpin(pos) => {
                    unpinned.push(Slab::of(pos));
                    continue;
                }
                Need::Survey(survey) => {
                    let unsaved = survey.column().around().any(|column| self.ledger.holds_column(column));
                    LightTask::Survey(survey, catalog(), !unsaved && !self.jobs.is_moving())
                }
                Need::Relight(relight) => LightTask::Relight(relight, catalog()),
            };
            out.ask_in(self.id, PRIORITY, WorldTask::Light(Box::new(task)));
        }
        for slab in unpinned {
            if let Entry::Occupied(mut pins) = self.light_pins.entry(slab) {
                *pins.get_mut() -= 1;
                if *pins.get() == 0 {
                    pins.remove();
                }
            }
            self.residency.unpin(slab, out);
        }
    }

    /// The room has dropped its light for a new one, since its blocks shine or shade in another way.
    pub fn forget_light(&mut self, out: &mut Output) {
        for (slab, pins) in self.light_pins.drain().collect::<BTreeMap<_, _>>() {
            (0..pins).for_each(|_| self.residency.unpin(slab, out));
        }
        self.light_since = out.last_number();
        if let Some(lighting) = self.room.lighting_mut() {
            self.reads.iter().filter(|read| read.lit).for_each(|read| lighting.want(read.at.chunk()));
        }
    }

    pub fn found_light(&mut self, news: LightNews) {
        match (self.room.lighting_mut(), news) {
            (Some(lighting), LightNews::Surveyed(done)) => lighting.surveyed(*done),
            (Some(lighting), LightNews::Relit(done)) => lighting.relit(*done),
            (None, _) => {}
        }
    }

    fn cell(&self, read: &CellRead) -> Option<Result<AdminReply, AdminError>> {
        let pos = read.at.chunk();
        if let Some(error) = self.residency.failures.get(&pos) {
            return Some(Err(error.clone()));
        }
        // Otherwise one read could show a job's blocks, and a later one what was there before.
        if self.jobs.is_moving() && self.jobs.reserves(read.at.into()) {
            return None;
        }
        let key = &self.room.catalog().table().keys()[self.room.grid().block(read.at).ok()?.index()];
        let light = match self.room.lighting().filter(|_| read.lit) {
            Some(lighting) => Some(lighting.light(pos)?.0.get(read.at.local())),
            None => None,
        };
        Some(Ok(AdminReply::Cell(key.clone(), light)))
    }
}

impl LightTask {
    pub fn run(self, source: &Source, reader: &WorldReader<'_>) -> LightNews {
        match self {
            Self::Survey(survey, catalog, may_use_stored) => {
                let stored = may_use_stored.then(|| reader.light(survey.column())).flatten();
                let mut columns = Columns { source, reader, known: HashMap::default() };
                LightNews::Surveyed(Box::new(survey.run(catalog.optics(), &mut columns, stored)))
            }
            Self::Relight(relight, catalog) => LightNews::Relit(Box::new(relight.run(catalog.optics()))),
        }
    }
}

/// Generates what a box lacks, and lights it if there is a catalog.
pub fn pregen(
    source: &Source,
    reader: &WorldReader<'_>,
    area: BlockBox,
    catalog: Option<Arc<Catalog>>,
) -> Result<Pregenerated, AdminError> {
    let mut columns = Columns { source, reader, known: HashMap::default() };
    let mut done = Pregenerated { chunks: Vec::new(), light: Vec::new(), non_empty: 0 };
    let meta = reader.meta()?;
    // A table that has grown since the tick asked may have blocks whose optics are not at hand.
    if let Some(catalog) = catalog.filter(|catalog| catalog.optics().len() >= meta.block_states as usize) {
        let light = light_area(area, catalog.optics(), &mut columns);
        done.light = light.into_iter().map(|(column, record)| (column, meta.revision, record)).collect();
    }
    for column in area.columns() {
        for (y, found) in area.chunk_heights().zip(columns.get(column, area.chunk_heights())) {
            let (chunk, stored) = found?;
            done.non_empty += u64::from(!chunk.is_empty());
            if !stored {
                chunk.stored(meta.settings.dense);
                done.chunks.push((column.chunk(y), chunk));
            }
        }
    }
    Ok(done)
}

type Known = Result<(Arc<Snapshot>, bool), AdminError>;

/// A source that makes no chunk twice.
struct Columns<'a> {
    source: &'a Source,
    reader: &'a WorldReader<'a>,
    known: HashMap<ChunkPos, Known>,
}

impl Columns<'_> {
    fn get(&mut self, column: ColumnPos, heights: RangeInclusive<i32>) -> impl Iterator<Item = Known> {
        let mut unknown = heights.clone().filter(|y| !self.known.contains_key(&column.chunk(*y)));
        if let Some(span) = unknown.next().map(|lowest| lowest..=unknown.next_back().unwrap_or(lowest)) {
            for (y, found) in span.clone().zip(self.source.chunks(self.reader, column, span)) {
                self.known.insert(column.chunk(y), found.map(|(chunk, stored)| (Arc::new(chunk), stored)));
            }
        }
        heights.map(move |y| self.known[&column.chunk(y)].clone())
    }
}

impl worldd_light::Source for Columns<'_> {
    fn occupied(&mut self, column: ColumnPos) -> Vec<RangeInclusive<i32>> {
        self.source.occupied(self.reader, column)
    }

    fn chunks(&mut self, column: ColumnPos, heights: RangeInclusive<i32>) -> Vec<Option<Arc<Snapshot>>> {
        self.get(column, heights).map(|found| found.ok().map(|(chunk, _)| chunk)).collect()
    }
}
