//! A world's game within the tick: its turns, its edits, and an embedder's calls on its stage.

use std::time::Duration;

use serde_json::json;
use worldd_chunk_store::{Author, WorldSettings};
use worldd_motion::Bounds;
use worldd_protocol::Environment;
use worldd_sim::ChunkWrites;
use worldd_voxel::{BlockBox, Chunk, ChunkPos, PlayerId};

use crate::apply::{overwrite, settle};
use crate::world::World;
use crate::{AdminReply, CallId, Output, StageProgram};

/// The author of a game's edits in history, so that they stay off the operator's undo stack. No key has this id.
pub const GAME: PlayerId = PlayerId([0xff; 16]);

/// What a world keeps of its game.
#[derive(Debug, Default)]
pub struct Dealings {
    is_named: bool,
    /// The calls that wait for the game's writes up to a mark to be made.
    calls: Vec<(u64, CallId)>,
}

impl World {
    /// The game's part of a tick. Its writes are made before things move, and again after.
    pub fn play(&mut self, now: Duration, out: &mut Output) {
        self.room.begin_tick();
        self.apply_game_writes(out);
        self.room.simulate(now);
        self.apply_game_writes(out);
        self.room.end_tick();
        if !self.dealings.calls.is_empty() {
            let (_, made) = self.room.write_marks();
            for (_, call) in self.dealings.calls.extract_if(.., |(mark, _)| *mark <= made).collect::<Vec<_>>()
            {
                self.answer_when_durable(call, AdminReply::Ran);
            }
        }
    }

    /// Runs an embedder's code, and answers once all that it changed is durable.
    pub fn run_on_stage(&mut self, call: CallId, program: StageProgram) {
        self.note_nodes(false);
        self.room.with_stage(program.0);
        self.note_nodes(true);
        self.dealings.calls.push((self.room.last_write(), call));
    }

    /// Whether the game has writes, or an embedder calls, that are not in a commit yet.
    pub fn has_game_writes(&self) -> bool {
        let (last, made) = self.room.write_marks();
        last != made || !self.dealings.calls.is_empty()
    }

    /// Makes those of the game's writes that can be made, as one edit.
    pub fn apply_game_writes(&mut self, out: &mut Output) {
        let writes = self.room.take_writes();
        let Some(hull) = writes.iter().map(|(pos, _)| pos.bounds()).reduce(BlockBox::union) else { return };
        writes.iter().for_each(|(pos, cells)| self.write_for_game(*pos, cells));
        settle(None, &mut self.room, hull.grown(1));
        let changes = self.room.flush();
        if !changes.chunks.is_empty() {
            self.record(Author::Player(GAME), &changes, out);
            self.name_the_game();
        }
    }

    /// Lets history show who [`GAME`] is.
    pub fn name_the_game(&mut self) {
        if !std::mem::replace(&mut self.dealings.is_named, true) {
            self.ledger.next().names.push((GAME, "game".into()));
        }
    }

    /// A change to the environment is saved as a move is. The time of day goes with any commit, and with the last.
    pub fn save_environment(&mut self, is_last: bool) {
        if is_last || self.room.has_new_environment() || self.ledger.is_due() {
            let environment =
                Some(self.room.stage().environment()).filter(|it| *it != Environment::default());
            let before = std::mem::replace(&mut self.meta.environment, json!(environment));
            self.ledger.open.has_new_meta |= before != self.meta.environment;
        }
    }

    /// Tells the room of the spawn, the border and the lowest height.
    pub fn share_places(&mut self) {
        self.room.set_places(self.meta.spawn, bounds(self.meta.settings));
    }

    fn write_for_game(&mut self, pos: ChunkPos, writes: &ChunkWrites) {
        let Some((before, _)) = self.room.grid().snapshot(pos) else {
            return tracing::error!(
                world = self.name,
                "the game's writes to chunk {pos} are lost: it can't be read"
            );
        };
        let (mut after, is_heard) = (Chunk::clone(before), self.room.hears_blocks());
        for (at, state, is_reported) in writes.cells() {
            let before = after.set(at, state);
            if is_reported && is_heard {
                self.room.report_block(None, pos.block(at), [before, state], None);
            }
        }
        overwrite(&mut self.room, pos, &after, true);
    }
}

pub fn bounds(settings: WorldSettings) -> Bounds {
    Bounds { border: settings.border.into(), lowest: settings.lowest.into() }
}
