//! Reading and editing a world as its operator.

use std::fmt;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use worldd_formats::Format;
use worldd_host::{AdminReply, AdminRequest, Change, HostRequest, NewWorld, Program, StageProgram};
use worldd_voxel::{BlockBox, BlockKey, BlockPos, Census, Editor, StateId};

use crate::runtime::{Handle, block_on};
use crate::{
    Ack, CellHistory, Error, ErrorKind, Exported, JobInfo, Light, Op, Rollback, SettingsChange, Stage,
    Verified, WorldInfo, WorldStats,
};

/// A host in this process or in another.
pub(crate) trait Backend: Send + Sync {
    fn call(&self, world: &str, request: AdminRequest) -> Result<AdminReply, Error>;

    fn request(&self, request: HostRequest) -> Result<AdminReply, Error>;

    /// Whether it is another process, which may have players to keep serving.
    fn is_remote(&self) -> bool {
        false
    }
}

impl Backend for Handle {
    fn call(&self, world: &str, request: AdminRequest) -> Result<AdminReply, Error> {
        block_on(Handle::call(self, world, request))
    }

    fn request(&self, request: HostRequest) -> Result<AdminReply, Error> {
        block_on(Handle::request(self, request))
    }
}

/// Sends a request, and unpacks the one kind of reply that it can have.
macro_rules! ask {
    ($world:expr, $request:expr, $reply:pat => $value:expr) => {
        match $world.backend.call(&$world.name, $request)? {
            $reply => Ok($value),
            other => unreachable!("{other:?} answers another request"),
        }
    };
}

/// A world of a [`Server`](crate::Server), by name. Each method blocks until it has its answer, and an edit is
/// durable when it returns. Reading or editing a place loads or generates it first.
#[derive(Clone)]
pub struct World {
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) name: String,
}

impl World {
    /// Makes the world, unless it exists. A generator or a seed that is given must then be the world's.
    /// The defaults are `terrain` and 0.
    pub fn create(&self, generator: Option<&str>, seed: Option<u64>) -> Result<WorldInfo, Error> {
        let new = NewWorld { generator: generator.map(str::to_owned), seed };
        ask!(self, AdminRequest::Create(new), AdminReply::Info(info) => info)
    }

    /// The world's settings.
    pub fn info(&self) -> Result<WorldInfo, Error> {
        ask!(self, AdminRequest::Info, AdminReply::Info(info) => info)
    }

    /// Sets the cell in which new players stand.
    pub fn set_spawn(&self, at: BlockPos) -> Result<WorldInfo, Error> {
        ask!(self, AdminRequest::SetSpawn(at), AdminReply::Info(info) => info)
    }

    /// Changes some of its settings. Light and ambient can only be changed while no player is in it.
    pub fn configure(&self, change: SettingsChange) -> Result<WorldInfo, Error> {
        ask!(self, AdminRequest::Configure(change), AdminReply::Info(info) => info)
    }

    /// The block in a cell.
    pub fn get(&self, at: BlockPos) -> Result<BlockKey, Error> {
        ask!(self, AdminRequest::Get(at, false), AdminReply::Cell(key, _) => key)
    }

    /// The light in a cell, settled for all edits so far, or `None` if the world has light turned off.
    pub fn light(&self, at: BlockPos) -> Result<Option<Light>, Error> {
        self.cell(at).map(|(_, light)| light)
    }

    /// Fills a box, or a single [`BlockPos`], with a block or a pattern.
    pub fn fill(&self, area: impl Into<BlockBox>, pattern: &str) -> Result<Ack, Error> {
        self.edit([Op::fill(area.into(), pattern)])
    }

    /// Applies some operations in order, all or none. A large edit runs as one of the [`World::jobs`].
    pub fn edit(&self, ops: impl IntoIterator<Item = Op>) -> Result<Ack, Error> {
        self.change(None, Change::Ops(ops.into_iter().collect()))
    }

    /// Makes a box the operator's clipboard, for [`Op::paste`]. Returns how many of its cells are not air.
    pub fn copy(&self, area: BlockBox) -> Result<u64, Error> {
        self.change(None, Change::Copy(area)).map(|ack| ack.changed)
    }

    /// Takes back the edit of a number, or the operator's last one. Cells that others have changed since stay.
    pub fn undo(&self, edit: Option<u64>) -> Result<Ack, Error> {
        self.change(None, Change::Undo(edit))
    }

    /// Takes back the operator's last undo.
    pub fn redo(&self) -> Result<Ack, Error> {
        self.change(None, Change::Redo)
    }

    /// Takes back many edits, as one edit.
    pub fn rollback(&self, rollback: Rollback) -> Result<Ack, Error> {
        self.change(None, Change::Rollback(rollback))
    }

    /// The last changes to a cell, newest first. `limit` is from 1 to 10,000.
    pub fn history(&self, at: BlockPos, limit: u32) -> Result<Vec<CellHistory>, Error> {
        ask!(self, AdminRequest::History(at, limit), AdminReply::History(changes) => changes)
    }

    /// The large edits that are under way, in their order.
    pub fn jobs(&self) -> Result<Vec<JobInfo>, Error> {
        ask!(self, AdminRequest::Jobs, AdminReply::Jobs(jobs) => jobs)
    }

    /// Cancels a job, which then changes nothing, and whose caller gets [`ErrorKind::Cancelled`].
    pub fn cancel(&self, job: u64) -> Result<(), Error> {
        ask!(self, AdminRequest::Cancel(job), AdminReply::Jobs(_) => ())
    }

    /// Writes a box to a file, in the format that its extension names: `.schem`, `.vox` or `.scene`.
    pub fn export(&self, area: BlockBox, path: impl AsRef<Path>) -> Result<Exported, Error> {
        let format =
            Format::from_extension(path.as_ref()).map_err(|error| Error::new(ErrorKind::Invalid, error))?;
        save(
            path.as_ref(),
            || ask!(self, AdminRequest::Export(area, format), AdminReply::File(bytes, report) => (bytes, report)),
        )
    }

    /// Draws a box from above, as a PNG file with `scale` pixels to a block.
    pub fn map(&self, area: BlockBox, scale: u32, path: impl AsRef<Path>) -> Result<(), Error> {
        save(
            path.as_ref(),
            || ask!(self, AdminRequest::Map(area, Some(scale)), AdminReply::Png(bytes) => (bytes, ())),
        )
    }

    /// Loads the chunks that a box touches and runs `program` on them with the three write tiers, as one edit.
    /// Returns what the program does, once all that it wrote is durable.
    ///
    /// The program is given the ids of `blocks`, in their order. It runs within a tick, so it must be quick and must
    /// not call this world. A panic in it, or an id that the world does not have, starts the room again
    /// without any of its writes. The box may touch up to 65,536 chunks.
    ///
    /// The world's [`Game`](crate::Game) hears of each single write, except in chunks that the raw tier also wrote.
    pub fn write<T: Send + 'static>(
        &self,
        area: BlockBox,
        blocks: &[&str],
        program: impl FnOnce(&mut Editor<'_>, &[StateId]) -> T + Send + 'static,
    ) -> Result<T, Error> {
        self.run(area, blocks, false, program)
    }

    /// As [`World::write`], but the game hears of nothing.
    pub fn write_bulk<T: Send + 'static>(
        &self,
        area: BlockBox,
        blocks: &[&str],
        program: impl FnOnce(&mut Editor<'_>, &[StateId]) -> T + Send + 'static,
    ) -> Result<T, Error> {
        self.run(area, blocks, true, program)
    }

    /// Runs `program` on the world's stage, as a hook would be, and returns what it does once all that it changed
    /// is durable. It runs within a tick, so it must be quick and must not call this world. A panic in it starts
    /// the room again from its last commit.
    pub fn with_stage<T: Send + 'static>(
        &self,
        program: impl FnOnce(&mut Stage) -> T + Send + 'static,
    ) -> Result<T, Error> {
        let (finished, outcome) = std::sync::mpsc::channel();
        let program = StageProgram(Box::new(move |stage| _ = finished.send(program(stage))));
        ask!(self, AdminRequest::Stage(program), AdminReply::Ran => outcome.try_recv().expect("it has run"))
    }

    /// Counts the blocks of a box, or with no box all that are stored.
    pub fn census(&self, area: Option<BlockBox>) -> Result<Census, Error> {
        ask!(self, AdminRequest::Census(area), AdminReply::Census(census) => census)
    }

    /// Reads and checks every stored record.
    pub fn verify(&self) -> Result<Verified, Error> {
        ask!(self, AdminRequest::Verify, AdminReply::Verified(verified) => verified)
    }

    /// Measures what the world costs, by reading all its chunks. `compact` first rewrites its files without what is outdated.
    pub fn stats(&self, compact: bool) -> Result<WorldStats, Error> {
        ask!(self, AdminRequest::Stats { compact }, AdminReply::Stats(stats) => stats)
    }

    pub(crate) fn is_remote(&self) -> bool {
        self.backend.is_remote()
    }

    pub(crate) fn cell(&self, at: BlockPos) -> Result<(BlockKey, Option<Light>), Error> {
        ask!(self, AdminRequest::Get(at, true), AdminReply::Cell(key, light) => (key, light))
    }

    /// Returns how many chunks were new, and how many of all hold more than air.
    pub(crate) fn pregen(&self, area: BlockBox) -> Result<(u64, u64), Error> {
        ask!(self, AdminRequest::Pregen(area), AdminReply::Pregenerated { generated, non_empty } => (generated, non_empty))
    }

    pub(crate) fn change(&self, key: Option<String>, change: Change) -> Result<Ack, Error> {
        ask!(self, AdminRequest::Edit { key, change }, AdminReply::Edited(ack) => ack)
    }

    fn run<T: Send + 'static>(
        &self,
        area: BlockBox,
        blocks: &[&str],
        bulk: bool,
        program: impl FnOnce(&mut Editor<'_>, &[StateId]) -> T + Send + 'static,
    ) -> Result<T, Error> {
        let (blocks, (finished, outcome)) =
            (blocks.iter().map(|&key| key.into()).collect(), std::sync::mpsc::channel());
        let program = Program(Box::new(move |editor, states| _ = finished.send(program(editor, states))));
        self.change(None, Change::Run { area, blocks, bulk, program })?;
        Ok(outcome.try_recv().expect("an edit that is acknowledged has run"))
    }
}

/// Replaces a file only with a whole one, and finds out that it can't be written before the work is done.
pub(crate) fn save<T>(path: &Path, make: impl FnOnce() -> Result<(Vec<u8>, T), Error>) -> Result<T, Error> {
    use std::os::unix::fs::PermissionsExt;
    let failed = |error: std::io::Error| {
        // The error's own text would name the temporary file.
        let cause = match error.kind() {
            std::io::ErrorKind::NotFound => "its folder does not exist".into(),
            kind => kind.to_string(),
        };
        Error::new(ErrorKind::Failed, format!("can't write {}: {cause}", path.display()))
    };
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
    let mut file = tempfile::Builder::new()
        .permissions(PermissionsExt::from_mode(0o666))
        .tempfile_in(folder)
        .map_err(failed)?;
    let (bytes, report) = make()?;
    file.write_all(&bytes).and_then(|()| file.as_file().sync_all()).map_err(failed)?;
    file.persist(path).map(|_| report).map_err(|error| failed(error.error))
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("World").field(&self.name).finish()
    }
}
