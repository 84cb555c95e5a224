//! Bringing back the blocks of a box. It is one edit like any other, so players see it, and it can be undone.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};
use worldd_chunk_store::{StoreError, View, WorldReader};
use worldd_voxel::{BlockTable, MAX_VOLUME_CHUNKS, Volume};

use super::Backups;
use super::choice::{advise, first_undone};
use super::terrain::Terrain;
use crate::{BlockBox, Chunk, ChunkPos, Error, ErrorKind, Op, StateId, World};

impl Backups {
    pub(super) fn restore_area(
        &self,
        world: &str,
        (backup, from): (Box<dyn View>, &str),
        area: BlockBox,
        at: Option<u64>,
    ) -> Result<Value, Error> {
        worldd_host::check_in_world(area)?;
        if area.chunk_count() > worldd_edit::MAX_CHUNKS {
            return Err(too_large(format!("touches over {}", worldd_edit::MAX_CHUNKS)));
        }
        let world = World { backend: Arc::new(self.handle.clone()), name: world.into() };
        world.info()?;
        let reader = WorldReader::new(backup);
        let read = || self.read_area(&reader, area, first_undone(&reader, from, at)?);
        let (volumes, skipped) = read().map_err(advise)?;
        let ack =
            world.edit(volumes.into_iter().map(|volume| Op::paste_volume(Arc::new(volume)).unsettled()))?;
        Ok(json!({"edit": ack.edit, "changed": ack.changed, "skipped_chunks": skipped}))
    }

    /// Also counts the chunks that the backup can't tell: those that a game's or an embedder's generator had not made yet.
    fn read_area(
        &self,
        reader: &WorldReader<'_>,
        area: BlockBox,
        first_undone: Option<u64>,
    ) -> Result<(Vec<Volume>, u64), Error> {
        let (past, terrain, table) =
            (reader.past(area, first_undone)?, Terrain::of(reader)?, reader.table()?);
        let (mut chunks, mut runs, mut skipped) = (BTreeMap::new(), Vec::new(), 0);
        // Neighbours lie together in a backup, so this fetches a segment about once.
        let mut columns: Vec<_> = area.columns().collect();
        columns.sort_by_key(|column| [5, 3].map(|shift| (column.x >> shift, column.z >> shift)));
        for column in columns {
            self.proceed::<StoreError>()?;
            let found = past
                .chunks(column, area.chunk_heights(), &|column, heights| terrain.generate(column, heights))?;
            let found: Vec<_> = area.chunk_heights().map(|y| column.chunk(y)).zip(found).collect();
            for run in found.chunk_by(|below, above| below.1.is_some() == above.1.is_some()) {
                match run[0].1 {
                    Some(_) => {
                        runs.extend(run[0].0.bounds().union(run[run.len() - 1].0.bounds()).intersection(area))
                    }
                    None => skipped += run.len() as u64,
                }
            }
            chunks.extend(
                found.into_iter().filter_map(|(pos, chunk)| Some((pos, chunk.filter(|it| !it.is_empty())?))),
            );
            if chunks.len() > MAX_VOLUME_CHUNKS {
                return Err(too_large(format!("has blocks in over {MAX_VOLUME_CHUNKS}")));
            }
        }
        let parts = if skipped == 0 { vec![area] } else { runs };
        let volumes = parts.into_iter().map(|part| volume(part, &mut chunks, &table));
        Ok((volumes.collect::<Result<_, _>>()?, skipped))
    }
}

/// Takes the chunks of the whole box, or of a stretch of one column.
fn volume(
    part: BlockBox,
    chunks: &mut BTreeMap<ChunkPos, Chunk>,
    table: &BlockTable,
) -> Result<Volume, Error> {
    let (mut volume, mut states) = (Volume::new(part), vec![StateId::AIR; table.keys().len()]);
    for (pos, mut chunk) in chunks.extract_if(part.min().chunk()..=part.max().chunk(), |_, _| true) {
        volume.clip(pos, &mut chunk);
        for (state, _) in chunk.counts() {
            states[state.index()] = volume.table.intern(&table.keys()[state.index()])?;
        }
        chunk.translate(&states).expect("the reader checks chunks against the table");
        volume.insert(pos, chunk);
    }
    Ok(volume)
}

fn too_large(what: String) -> Error {
    let mend = "split it, or bring back the whole world";
    Error::new(ErrorKind::TooLarge, format!("the box {what} chunks of 16³, which is the limit; {mend}"))
}
