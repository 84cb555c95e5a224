//! Walking a save's regions, and decoding their columns in parallel.

use std::slice;

use parking_lot::Mutex;
use rayon::prelude::*;
use worldd_voxel::StateId;

use super::column::{Blocks, Column, Decoder};
use super::error::{Damage, Place};
use super::region::{Entry, Region};
use super::{BATCH_COLUMNS, Batch, RegionFile};
use crate::minecraft::{BLOCK_ENTITIES, ENTITIES};
use crate::tally;

pub(super) struct Batches<'a> {
    files: slice::Iter<'a, RegionFile>,
    /// The region being read, and how many of its entries are done.
    current: Option<(Region<'a>, usize)>,
    /// Decoders that no thread is using. They outlive a batch so that their caches stay warm.
    idle: Mutex<Vec<Decoder>>,
}

impl<'a> Batches<'a> {
    pub fn new(files: &'a [RegionFile]) -> Self {
        Self { files: files.iter(), current: None, idle: Mutex::default() }
    }
}

impl Iterator for Batches<'_> {
    type Item = Batch;

    fn next(&mut self) -> Option<Batch> {
        loop {
            if let Some((region, done)) = &mut self.current
                && let Some(entries) = region.entries()[*done..].chunks(BATCH_COLUMNS).next()
            {
                *done += entries.len();
                return Some(decode(region, entries, &self.idle));
            }
            let file = self.files.next()?;
            match Region::open(&file.path) {
                Ok(region) => self.current = Some((region, 0)),
                Err(cause) => {
                    let damaged = vec![Damage { file: file.path.clone(), place: Place::File, cause }];
                    return Some(Batch { columns: file.columns, damaged, ..Batch::default() });
                }
            }
        }
    }
}

fn decode(region: &Region, entries: &[Entry], idle: &Mutex<Vec<Decoder>>) -> Batch {
    let decode_one = |entry: &Entry| {
        let spare = idle.lock().pop();
        let mut decoder = spare.unwrap_or_default();
        let column = decoder.decode(region, *entry).map_err(|cause| region.damage(*entry, cause));
        idle.lock().push(decoder);
        column
    };
    // Columns differ a hundredfold in cost, so each is a job of its own.
    let columns: Vec<_> = entries.par_iter().with_max_len(1).map(decode_one).collect();

    let mut batch = Batch { columns: entries.len() as u64, ..Batch::default() };
    for column in columns {
        match column {
            Ok(Column::Finished(blocks)) => merge(&mut batch, blocks),
            Ok(Column::Unfinished) => batch.unfinished += 1,
            Ok(Column::TooOld) => batch.too_old += 1,
            Err(damage) => batch.damaged.push(damage),
        }
    }
    batch
}

fn merge(batch: &mut Batch, Blocks { table, mut chunks, block_entities, entities }: Blocks) {
    tally(&mut batch.left_out, BLOCK_ENTITIES, block_entities);
    tally(&mut batch.left_out, ENTITIES, entities);
    // A world's table never shrinks, so palette entries that no cell uses are kept out of it.
    let mut used = vec![false; table.keys().len()];
    chunks.iter().flat_map(|(_, chunk)| chunk.counts()).for_each(|(state, _)| used[state.index()] = true);
    let mut intern = |key| batch.table.intern(key).expect("a column's share of the table is limited");
    let states: Vec<_> = table
        .keys()
        .iter()
        .zip(used)
        .map(|(key, used)| if used { intern(key) } else { StateId::AIR })
        .collect();
    for (_, chunk) in &mut chunks {
        chunk.translate(&states).expect("a column's table has all its states");
    }
    batch.chunks.append(&mut chunks);
}
