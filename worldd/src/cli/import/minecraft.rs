//! Importing a Minecraft world, with one edit for each batch of columns.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::sync_channel;

use serde::Serialize;
use serde_json::json;
use worldd_formats::anvil::{Batch, Save};
use worldd_voxel::{BlockBox, BlockPos, CHUNK_CELLS, Chunk, ChunkPos, StateId, Volume};

use super::spawn::Spawns;
use super::{ImportArgs, left_out, moved};
use crate::cli::Report;
use crate::cli::args::Cli;
use crate::cli::progress::Progress;
use crate::cli::target::{Missing, check_ops, with_world};
use crate::{Error, ErrorKind, Op};

/// The report lists this many damaged chunks. All are named on standard error.
const MAX_LISTED_DAMAGE: usize = 1000;

#[derive(Default, Serialize)]
struct Imported {
    non_air: u64,
    non_empty_chunks: u64,
    /// Minecraft's chunks, each a column of ours.
    columns: u64,
    unfinished: u64,
    too_old: u64,
    damaged: u64,
    damaged_places: Vec<String>,
    /// Chunks with blocks that `--at` moved partly or wholly out of the world.
    outside: u64,
    left_out: BTreeMap<String, u64>,
    spawn: Option<BlockPos>,
}

pub fn run(cli: &Cli, args: &ImportArgs) -> Result<Report, Error> {
    if args.placing.rotate.is_some() || args.placing.mirror.is_some() {
        let message =
            "a Minecraft world can't be turned or mirrored; import it, then use `worldd rotate` on a box";
        return Err(Error::new(ErrorKind::Invalid, message));
    }
    let save = Save::open(&args.path).map_err(|error| Error::new(ErrorKind::Invalid, error))?;
    let paste = |volume: Volume| {
        let at = moved(volume.bounds.min(), args.at);
        args.placing.of(Op::paste_volume(Arc::new(volume)).unsettled().at(at))
    };
    check_ops(cli, &[args.placing.of(Op::paste_volume(Arc::new(Volume::new(BlockPos::default().into()))))])?;
    let imported = with_world(cli, None, Missing::Create(&args.new, "void"), |world| {
        args.storing.apply(world)?;
        let (mut imported, mut spawns) = (Imported::default(), Spawns::default());
        let progress = Progress::new(save.column_count(), "columns");
        std::thread::scope(|scope| {
            // The next batch is decoded while this one is stored.
            let (decoded, batches) = sync_channel(1);
            let save = &save;
            scope.spawn(move || save.batches().try_for_each(|batch| decoded.send(batch).ok()));
            batches.into_iter().try_for_each(|batch| {
                let (columns, volumes) = (batch.columns, imported.add(batch, args.at, &progress));
                volumes.iter().for_each(|volume| spawns.look_at(volume, args.at));
                if !volumes.is_empty() {
                    world.edit(volumes.into_iter().map(paste))?;
                }
                progress.advance(columns);
                Ok::<_, Error>(())
            })
        })?;
        if let Some(spawn) = spawns.best().filter(|_| !args.keep_spawn) {
            imported.spawn = Some(world.set_spawn(spawn)?.spawn);
        }
        Ok(imported)
    })?;
    Ok(imported.report())
}

impl Imported {
    /// Counts a batch, and returns the parts of its columns that `at` leaves in the world.
    fn add(&mut self, batch: Batch, at: BlockPos, progress: &Progress) -> Vec<Volume> {
        for damage in &batch.damaged {
            progress.say(&format!("skipped: {damage}"));
            self.damaged_places
                .extend((self.damaged_places.len() < MAX_LISTED_DAMAGE).then(|| damage.to_string()));
        }
        self.damaged += batch.damaged.len() as u64;
        self.unfinished += batch.unfinished;
        self.too_old += batch.too_old;
        self.columns += batch.chunks.chunk_by(|a, b| a.0.column() == b.0.column()).count() as u64;

        batch.left_out.into_iter().for_each(|(what, count)| *self.left_out.entry(what).or_default() += count);

        let back =
            |corner: BlockPos| moved(corner, BlockPos::from(<[i32; 3]>::from(at).map(i32::saturating_neg)));
        let world = BlockBox::new(back(BlockBox::WORLD.min()), back(BlockBox::WORLD.max()));
        let non_air = |chunk: &Chunk| (CHUNK_CELLS - chunk.count(StateId::AIR)) as u64;
        let volume = |column: &[(ChunkPos, Chunk)]| {
            let bounds =
                column.iter().map(|(pos, _)| pos.bounds()).reduce(BlockBox::union)?.intersection(world);
            let mut volume =
                bounds.map(|bounds| Volume { table: batch.table.clone(), ..Volume::new(bounds) });
            for (pos, chunk) in column {
                let kept = volume.as_mut().and_then(|volume| {
                    volume.insert(*pos, chunk.clone());
                    volume.chunks.get(pos)
                });
                let inside = kept.map_or(0, |kept| non_air(kept));
                self.non_air += inside;
                self.non_empty_chunks += u64::from(inside > 0);
                self.outside += u64::from(inside < non_air(chunk));
            }
            volume
        };
        batch.chunks.chunk_by(|a, b| a.0.column() == b.0.column()).filter_map(volume).collect()
    }

    fn report(self) -> Report {
        let mut text = format!("imported {} blocks in {} of Minecraft's chunks", self.non_air, self.columns);
        text.extend(self.spawn.map(|spawn| format!("; the spawn is now {spawn}")));
        if self.unfinished > 0 {
            text +=
                &format!("\nleft out {} chunks that Minecraft had not finished generating", self.unfinished);
        }
        text += &left_out(&self.left_out);
        let problems = [
            (self.damaged, "damaged chunks were skipped"),
            (
                self.too_old,
                "chunks from before Minecraft 1.13 were skipped; open the world in a later version and visit them",
            ),
            (self.outside, "chunks reach outside the world and were cut; pick another --at"),
        ];
        let problems: Vec<_> = problems
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{count} {what}"))
            .collect();
        Report {
            failure: (!problems.is_empty()).then(|| problems.join("; ")),
            ..Report::new(text, json!(self))
        }
    }
}
