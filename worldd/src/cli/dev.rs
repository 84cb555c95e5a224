//! Following a game's folder while it is being played.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use worldd_game::GameError;
use worldd_host::HostRequest;
use worldd_protocol::ScriptFault;

use crate::Server;
use crate::runtime::block_on;

/// Looking works on every file system, also on one that is shared with a container or a virtual machine.
const LOOK_EVERY: Duration = Duration::from_millis(100);

/// An editor may save a file in several steps.
const SETTLE_FOR: Duration = Duration::from_millis(30);

/// Twice what a game may have.
const MAX_FILES: usize = 20_000;
const MAX_DEPTH: usize = 17;

/// Each file's size, number and time of change.
type Listing = BTreeMap<PathBuf, [i64; 4]>;

pub struct Watcher {
    game: PathBuf,
    data: PathBuf,
    seen: Listing,
}

impl Watcher {
    /// It must be made before the game is first loaded.
    pub fn new(game: &Path, data: &Path) -> Self {
        let mut watcher = Self { game: game.into(), data: data.into(), seen: Listing::new() };
        watcher.seen = watcher.list();
        watcher
    }

    /// Returns once the server is stopping.
    pub fn follow(mut self, server: &Server) {
        let mut is_broken = false;
        while !server.handle.is_stopping() {
            std::thread::sleep(LOOK_EVERY);
            if self.list() == self.seen {
                continue;
            }
            std::thread::sleep(SETTLE_FOR);
            let started = Instant::now();
            self.seen = self.list();
            match server.games.loader.load(&self.game) {
                Ok(package)
                    if !is_broken
                        && server.games.live().is_some_and(|live| live.game.hash == package.game.hash) => {}
                Ok(package) => {
                    let Ok(answer) = server.games.switch_to(package, &server.handle) else { return };
                    is_broken = false;
                    match answer["failed"].as_array().map_or(0, Vec::len) {
                        0 => tracing::info!("reloaded in {} ms", started.elapsed().as_millis()),
                        count => tracing::error!("{count} room(s) go on with the old code"),
                    }
                    if answer["needs_restart"] == true {
                        tracing::warn!("tick_rate and view_radius take effect at the next start");
                    }
                }
                Err(error) => {
                    tracing::error!("{error}\n    the old code goes on");
                    is_broken = true;
                    _ = block_on(server.handle.request(HostRequest::Fault(Some(self.fault(error)))));
                }
            }
        }
    }

    fn fault(&self, GameError { file, line, message, .. }: GameError) -> ScriptFault {
        let file = file.strip_prefix(&self.game).unwrap_or(&file).to_string_lossy();
        ScriptFault::new(file, line.unwrap_or(0) as u32, message)
    }

    fn list(&self) -> Listing {
        let data = std::fs::metadata(&self.data).ok().map(|data| (data.dev(), data.ino()));
        let (mut listing, mut folders) = (Listing::new(), vec![(self.game.clone(), 0)]);
        while let Some((folder, depth)) = folders.pop().filter(|_| listing.len() < MAX_FILES) {
            for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
                let (name, path) = (entry.file_name(), entry.path());
                let is_ignored = name.as_encoded_bytes().starts_with(b".") || name == "node_modules";
                match std::fs::metadata(&path)
                    .ok()
                    .filter(|it| !is_ignored && Some((it.dev(), it.ino())) != data)
                {
                    Some(it) if it.is_dir() => {
                        folders.extend((depth < MAX_DEPTH).then_some((path, depth + 1)))
                    }
                    Some(it) => {
                        _ = listing
                            .insert(path, [it.len() as i64, it.ino() as i64, it.ctime(), it.ctime_nsec()])
                    }
                    None => {}
                }
            }
        }
        listing
    }
}
