//! What an operator can ask of a host, through HTTP, the CLI or the library.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Deserializer, Serialize, de};
use worldd_blocks::BlockState;
use worldd_chunk_store::{Verified, WorldMeta, WorldSettings};
use worldd_edit::{MAX_OPS, Op};
use worldd_formats::Format;
use worldd_light::Light;
use worldd_protocol::Ack;
use worldd_sim::Stage;
use worldd_voxel::{BlockBox, BlockKey, BlockPos, Census, ChunkPos, ContentHash, Editor, PlayerId, StateId};

use crate::{Actor, AdminError, CellHistory, Clipboard, ErrorKind, Exported, JobInfo, Rollback, WorldStats};

/// Ten years.
const MAX_HISTORY_DAYS: u16 = 3650;

/// A request about one world.
#[derive(Debug, Serialize, Deserialize)]
pub enum AdminRequest {
    /// Makes the world, or checks the one that there is against the settings.
    Create(NewWorld),
    /// Describes the world.
    Info,
    /// Moves the spawn.
    SetSpawn(BlockPos),
    /// Changes the settings.
    Configure(SettingsChange),
    /// Reads one cell, and its light if that is asked for and the world has any.
    Get(BlockPos, bool),
    /// Applies all of a change or none. A repeat with the same key gets the first answer.
    Edit {
        /// The caller's name for the edit.
        key: Option<String>,
        /// What to do.
        change: Change,
    },
    /// The same for a player, by their role. They can run operations, and undo and redo their own edits.
    EditAs(Actor, Option<String>, Change),
    /// Reads a player's clipboard, or the operator's.
    Clipboard(Option<PlayerId>),
    /// Fills a player's clipboard, or the operator's, from a `.schem`, `.vox` or `.scene` file.
    SetClipboard(Option<PlayerId>, Bytes),
    /// Runs an embedder's code on the room's stage.
    #[serde(skip)]
    Stage(StageProgram),
    /// Lists the jobs.
    Jobs,
    /// Cancels a job.
    Cancel(u64),
    /// Lists up to this many changes to a cell.
    History(BlockPos, u32),
    /// Makes a file of a box.
    Export(BlockBox, Format),
    /// Draws a box from above, with this many pixels to a block.
    Map(BlockBox, Option<u32>),
    /// Describes every state in the block table.
    Table,
    /// Generates, lights and stores the chunks that touch a box, where none is stored.
    Pregen(BlockBox),
    /// Counts a box, or all that is stored.
    Census(Option<BlockBox>),
    /// Hashes chunks as the store and the generator have them.
    Hashes(Vec<ChunkPos>),
    /// Measures what the world costs.
    Stats {
        /// Whether to compact its files first.
        compact: bool,
    },
    /// Checks every stored record.
    Verify,
    /// Makes a file of all that the room is.
    Snapshot,
}

/// What an edit does.
#[derive(Debug, Serialize, Deserialize)]
pub enum Change {
    /// Some operations, in order.
    Ops(Vec<Op>),
    /// Runs an embedder's code.
    #[serde(skip)]
    Run {
        /// The chunks to load first.
        area: BlockBox,
        /// The keys of the blocks that the code needs the ids of.
        blocks: Vec<String>,
        /// Whether to keep its writes from the game's hooks.
        bulk: bool,
        /// The code.
        program: Program,
    },
    /// Makes a box the author's clipboard.
    Copy(BlockBox),
    /// Takes back this edit, or the author's last.
    Undo(Option<u64>),
    /// Takes back the author's last undo.
    Redo,
    /// Takes back many edits.
    Rollback(Rollback),
}

/// The JSON of some operations, over HTTP and on the wire.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OpList {
    /// The operations, in order.
    #[serde(deserialize_with = "few_enough")]
    pub ops: Vec<Op>,
}

/// An op takes ten times as much memory as its text, so reading ends at the limit.
fn few_enough<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Op>, D::Error> {
    struct Ops;

    impl<'de> de::Visitor<'de> for Ops {
        type Value = Vec<Op>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a list of ops")
        }

        fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Vec<Op>, A::Error> {
            let ops = std::iter::from_fn(|| list.next_element().transpose()).take(MAX_OPS + 1);
            match ops.collect::<Result<Vec<_>, _>>()? {
                ops if ops.len() > MAX_OPS => {
                    Err(de::Error::custom(format!("too many ops: the limit is {MAX_OPS}")))
                }
                ops => Ok(ops),
            }
        }
    }

    deserializer.deserialize_seq(Ops)
}

/// Code that writes blocks during a tick.
pub struct Program(pub Box<ProgramFn>);

type ProgramFn = dyn FnOnce(&mut Editor<'_>, &[StateId]) + Send;

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Program")
    }
}

/// Code that sees and changes a room during a tick.
pub struct StageProgram(pub Box<dyn FnOnce(&mut Stage) + Send>);

impl fmt::Debug for StageProgram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("StageProgram")
    }
}

/// The settings of a world to be made. One that is given must also match a world that exists.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewWorld {
    /// The generator's name; by default `terrain`.
    pub generator: Option<String>,
    /// Its seed; by default 0.
    pub seed: Option<u64>,
}

impl NewWorld {
    /// A world keeps its generator and seed, so asking for others must not pass in silence.
    pub(crate) fn check(&self, name: &str, meta: &WorldMeta) -> Result<(), AdminError> {
        let other_generator =
            self.generator.as_ref().is_some_and(|asked| !asked.trim().eq_ignore_ascii_case(&meta.generator));
        if other_generator || self.seed.is_some_and(|seed| seed != meta.seed) {
            let message = format!(
                "the world {name:?} was made with the generator {} and the seed {}, and keeps them; leave those \
                 settings out, or name a new world or data folder",
                meta.generator, meta.seed
            );
            return Err(AdminError::new(ErrorKind::Conflict, message));
        }
        Ok(())
    }
}

/// New values for some of a world's settings. Start from the default, which changes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SettingsChange {
    /// Whether the world has light.
    pub light: Option<bool>,
    /// The level, from 0 to 15, below which clients show no shade.
    pub ambient: Option<u8>,
    /// For how many days an edit is remembered, up to 3,650. With 0, history is off and what there is goes.
    pub history_days: Option<u16>,
    /// How far walkers and bodies may go from 0 along X and along Z, from 1 to 30,000,000.
    pub border: Option<u32>,
    /// The height, from -2048 to 2047, below which they have fallen out of the world.
    pub lowest: Option<i32>,
    /// Whether chunks are stored in the dense code from now on.
    pub dense: Option<bool>,
}

impl SettingsChange {
    /// Refuses values that are out of range.
    #[doc(hidden)]
    pub fn check(self) -> Result<(), AdminError> {
        let (low, high) = (BlockBox::WORLD.min(), BlockBox::WORLD.max());
        let limits = [
            ("ambient", self.ambient.map(i64::from), 0, 15),
            ("history_days", self.history_days.map(i64::from), 0, MAX_HISTORY_DAYS.into()),
            ("border", self.border.map(i64::from), 1, -i64::from(low.x)),
            ("lowest", self.lowest.map(i64::from), low.y.into(), high.y.into()),
        ];
        limits.into_iter().try_for_each(|(name, value, least, most)| match value {
            Some(value) if !(least..=most).contains(&value) => {
                Err(AdminError::new(ErrorKind::Invalid, format!("{name} is {value}; use {least} to {most}")))
            }
            _ => Ok(()),
        })
    }

    pub(crate) fn applied_to(self, mut settings: WorldSettings) -> WorldSettings {
        settings.light = self.light.unwrap_or(settings.light);
        settings.ambient = self.ambient.unwrap_or(settings.ambient);
        settings.history_days = self.history_days.unwrap_or(settings.history_days);
        settings.border = self.border.unwrap_or(settings.border);
        settings.lowest = self.lowest.unwrap_or(settings.lowest);
        settings.dense = self.dense.unwrap_or(settings.dense);
        settings
    }
}

/// The answer to an [`AdminRequest`].
#[derive(Clone, Debug)]
pub enum AdminReply {
    /// To `Create`, `Info`, `SetSpawn` and `Configure`.
    Info(WorldInfo),
    /// To `Get`.
    Cell(BlockKey, Option<Light>),
    /// To `Jobs`, and to `Cancel` with those that are left.
    Jobs(Vec<JobInfo>),
    /// To `History`, newest first.
    History(Vec<CellHistory>),
    /// To `Export`.
    File(Vec<u8>, Exported),
    /// To `Map`.
    Png(Vec<u8>),
    /// To `Table`, in the order of the ids.
    Table(Vec<(BlockKey, Arc<BlockState>)>),
    /// To `Edit`, once it is durable.
    Edited(Ack),
    /// To `Clipboard`, and to `SetClipboard` once it is durable.
    Clipboard(Arc<Clipboard>),
    /// To `Stage`, once what it changed is durable.
    Ran,
    /// To `Pregen`, once it is durable.
    Pregenerated {
        /// The chunks that were not stored before.
        generated: u64,
        /// The box's chunks that hold more than air.
        non_empty: u64,
    },
    /// To `Census`.
    Census(Census),
    /// To `Hashes`, in the same order.
    Hashes(Vec<ContentHash>),
    /// To `Stats`.
    Stats(WorldStats),
    /// To `Verify`.
    Verified(Verified),
    /// To a [`HostRequest`](crate::HostRequest), as the HTTP API gives it.
    Json(serde_json::Value),
    /// To `Snapshot`, and to an export of events.
    Bytes(Vec<u8>),
}

/// A world's settings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WorldInfo {
    /// Its name.
    pub name: String,
    /// Its generator's name.
    pub generator: String,
    /// That generator's version.
    pub generator_version: u32,
    /// The generator's seed.
    pub seed: u64,
    /// The cell in which new players stand.
    pub spawn: BlockPos,
    /// What can be changed.
    #[serde(flatten)]
    pub settings: WorldSettings,
}

impl WorldInfo {
    pub(crate) fn new(name: &str, meta: &WorldMeta) -> Self {
        let WorldMeta { generator, generator_version, seed, spawn, settings, .. } = meta.clone();
        Self { name: name.into(), generator, generator_version, seed, spawn, settings }
    }
}

/// A world's name as it is stored: trimmed, in lower case, and `main` if it is empty.
pub fn world_name(typed: &str) -> Result<String, AdminError> {
    let name = typed.trim().to_ascii_lowercase();
    if name.len() > 64 || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)) {
        let shown: String = typed.chars().take(80).collect();
        let message = format!("{shown:?} can't name a world: use up to 64 of a-z, 0-9, _ and -");
        return Err(AdminError::new(ErrorKind::Invalid, message));
    }
    Ok(if name.is_empty() { "main".into() } else { name })
}

/// As [`world_name`], where a name that was left blank by mistake must not stand for `main`.
pub fn spelt_world_name(typed: &str) -> Result<String, AdminError> {
    match typed.trim() {
        "" => Err(AdminError::new(ErrorKind::Invalid, "the name is blank")),
        name => world_name(name),
    }
}
