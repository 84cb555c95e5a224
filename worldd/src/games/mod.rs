//! Loading a game, and the versions of it that a daemon has been given.

mod levels;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use bytes::Bytes;
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use worldd_blocks::Registry;
use worldd_game::{Game, GameError};
use worldd_host::{AdminReply, HostRequest};
use worldd_scene::Registry as Traits;
use worldd_script::{Package, ScriptLimits};

pub use self::levels::LevelText;
use crate::data_dir::{DataDir, write_private};
use crate::runtime::{Handle, block_on};
use crate::{Config, Error, ErrorKind};

/// That of a packed game.
pub const EXTENSION: &str = "worldd";

const VERSIONS_FILE: &str = "versions.json";

/// How many versions are kept, the live one included.
const MAX_VERSIONS: usize = 10;

/// What a game is loaded on top of: the built-in blocks and traits, and an embedder's.
#[derive(Clone)]
pub struct Loader {
    pub blocks: Arc<Registry>,
    pub traits: Traits,
    pub limits: ScriptLimits,
}

/// A running daemon's game.
pub struct Games {
    pub loader: Loader,
    /// Where deployed versions are kept. It is `None` if the game follows its folder instead.
    shelf: Option<Shelf>,
    live: RwLock<Option<Arc<Package>>>,
    /// Older ones and trials, whose assets are served for as long as a room runs them.
    others: RwLock<Vec<Weak<Package>>>,
    /// Held from the reading of the versions to the rooms' answer.
    changing: parking_lot::Mutex<()>,
}

struct Shelf {
    folder: PathBuf,
    /// The hash of the game that the daemon was started with.
    given: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Versions {
    /// The game that the daemon was started with when the last was deployed. Starting it with another ends that one's turn.
    given: Option<String>,
    /// Their hashes, the live one last.
    deployed: Vec<String>,
}

impl Loader {
    pub fn new(config: &Config) -> Self {
        Self {
            blocks: Arc::new(Registry::builtin()),
            traits: worldd_sim::builtin_traits(),
            limits: config.games().limits,
        }
    }

    pub fn load(&self, path: &Path) -> Result<Arc<Package>, GameError> {
        self.prepare(|blocks| worldd_game::load(path, blocks))
    }

    pub fn unpack(&self, pack: &[u8]) -> Result<Arc<Package>, Error> {
        self.prepare(|blocks| worldd_game::unpack(pack, blocks)).map_err(invalid)
    }

    fn prepare(
        &self,
        read: impl FnOnce(&mut Registry) -> Result<Game, GameError>,
    ) -> Result<Arc<Package>, GameError> {
        let mut blocks = Registry::clone(&self.blocks);
        Package::new(read(&mut blocks)?, blocks, self.traits.clone(), self.limits)
    }
}

impl Games {
    /// The game that is `given`, unless another has been deployed over it in `data`.
    pub fn new(loader: Loader, given: Option<Arc<Package>>, data: Option<&DataDir>) -> Result<Self, Error> {
        let hash = given.as_ref().map(|package| package.game.hash.clone());
        let shelf = data.map(|data| Shelf { folder: data.0.join("games"), given: hash });
        let deployed = match &shelf {
            Some(shelf) => shelf.deployed()?.last().map(|hash| shelf.load(hash, &loader)).transpose()?,
            None => None,
        };
        if deployed.is_some() && given.is_some() {
            tracing::info!(
                "the game is the one that was last deployed; it gives way once --game has changed"
            );
        }
        Ok(Self {
            loader,
            shelf,
            live: RwLock::new(deployed.or(given)),
            others: RwLock::default(),
            changing: Default::default(),
        })
    }

    /// For a daemon that starts with another game than before: that becomes the newest version.
    pub fn settle(&self) -> Result<(), Error> {
        let Some((shelf, live)) = self.shelf.as_ref().zip(self.live()) else { return Ok(()) };
        match shelf.read()? {
            Versions { deployed, .. } if !deployed.is_empty() && shelf.deployed()?.is_empty() => {
                shelf.add(deployed, [&live])
            }
            _ => Ok(()),
        }
    }

    pub fn live(&self) -> Option<Arc<Package>> {
        self.live.read().clone()
    }

    pub fn blocks(&self) -> Arc<Registry> {
        self.live().map_or_else(|| self.loader.blocks.clone(), |package| package.blocks.clone())
    }

    /// Looks through the live game and all others that some room runs.
    pub fn find<T>(&self, look: impl Fn(&Game) -> Option<T>) -> Option<T> {
        self.live()
            .into_iter()
            .chain(self.others.read().iter().filter_map(Weak::upgrade))
            .find_map(|it| look(&it.game))
    }

    pub fn describe(&self) -> Result<Value, Error> {
        let live = self.need_live()?;
        let mut previous = self.shelf.as_ref().map(Shelf::deployed).transpose()?.unwrap_or_default();
        previous.pop();
        previous.reverse();
        Ok(
            json!({"name": live.game.manifest.name, "hash": live.game.hash, "content": live.game.index.1, "previous": previous}),
        )
    }

    /// Makes a packed game the live one, also after a restart.
    pub fn deploy(&self, pack: &[u8], host: &Handle) -> Result<Value, Error> {
        let (package, _changing) = (self.loader.unpack(pack)?, self.changing.lock());
        if let Some(shelf) = &self.shelf {
            shelf.add(shelf.deployed()?, self.live().iter().chain([&package]))?;
        }
        self.switch_to(package, host)
    }

    /// Goes back to the version before the live one.
    pub fn roll_back(&self, host: &Handle) -> Result<Value, Error> {
        let _changing = self.changing.lock();
        let nothing =
            || Error::new(ErrorKind::NotFound, "there is no earlier version of the game to go back to");
        let shelf = self.shelf.as_ref().ok_or_else(nothing)?;
        let mut deployed = shelf.deployed()?;
        deployed.pop();
        let package = shelf.load(deployed.last().ok_or_else(nothing)?, &self.loader)?;
        shelf.keep(deployed)?;
        self.switch_to(package, host)
    }

    /// Runs a packed game in a room of its own, and gives that.
    pub fn try_out(&self, pack: &[u8], world: String, host: &Handle) -> Result<Value, Error> {
        let package = self.loader.unpack(pack)?;
        self.remember(&package);
        ask(host, HostRequest::Try(package, world))
    }

    /// Puts a game in every room, and says what came of that.
    pub fn switch_to(&self, package: Arc<Package>, host: &Handle) -> Result<Value, Error> {
        let old = self.live.write().replace(package.clone());
        old.iter().for_each(|old| self.remember(old));
        let rates = |package: &Package| (package.game.manifest.tick_rate, package.game.manifest.view_radius);
        let needs_restart = old.as_deref().map(rates).unwrap_or_default() != rates(&package);

        let (mut answer, described) = (ask(host, HostRequest::Deploy(package))?, self.describe()?);
        described.as_object().into_iter().flatten().for_each(|(key, value)| answer[key] = value.clone());
        answer["needs_restart"] = needs_restart.into();
        Ok(answer)
    }

    fn need_live(&self) -> Result<Arc<Package>, Error> {
        self.live().ok_or_else(|| Error::new(ErrorKind::NotFound, "this daemon runs no game"))
    }

    fn remember(&self, package: &Arc<Package>) {
        let mut others = self.others.write();
        others.retain(|other| other.strong_count() > 0);
        others.push(Arc::downgrade(package));
    }
}

impl Shelf {
    fn read(&self) -> Result<Versions, Error> {
        match std::fs::read(self.folder.join(VERSIONS_FILE)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Versions::default()),
            read => read
                .and_then(|json| Ok(serde_json::from_slice(&json)?))
                .map_err(|error| self.failure(VERSIONS_FILE, error)),
        }
    }

    fn deployed(&self) -> Result<Vec<String>, Error> {
        let versions = self.read()?;
        Ok(if self.given.is_none() || self.given == versions.given { versions.deployed } else { Vec::new() })
    }

    fn add<'a>(
        &self,
        mut deployed: Vec<String>,
        newer: impl IntoIterator<Item = &'a Arc<Package>>,
    ) -> Result<(), Error> {
        for game in newer.into_iter().map(|package| &package.game) {
            if deployed.last() != Some(&game.hash) {
                self.write(&format!("{}.{EXTENSION}", game.hash), &game.pack())?;
                deployed.push(game.hash.clone());
            }
        }
        self.keep(deployed)
    }

    /// Stores the list, and removes the games that are not in it.
    fn keep(&self, mut deployed: Vec<String>) -> Result<(), Error> {
        deployed.drain(..deployed.len().saturating_sub(MAX_VERSIONS));
        let versions = Versions { given: self.given.clone(), deployed };
        self.write(VERSIONS_FILE, json!(versions).to_string().as_bytes())?;
        for path in std::fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path())
        {
            let is_listed = versions.deployed.iter().any(|hash| path.file_stem() == Some(hash.as_ref()));
            if path.extension() == Some(EXTENSION.as_ref()) && !is_listed {
                _ = std::fs::remove_file(path);
            }
        }
        Ok(())
    }

    fn load(&self, hash: &str, loader: &Loader) -> Result<Arc<Package>, Error> {
        let mend =
            |error| format!("{error}; to give up the deployed versions, remove {}", self.folder.display());
        loader
            .load(&self.folder.join(format!("{hash}.{EXTENSION}")))
            .map_err(|error| Error::new(ErrorKind::Failed, mend(error)))
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        let written =
            std::fs::create_dir_all(&self.folder).and_then(|()| write_private(&self.folder, name, bytes));
        written.map_err(|error| self.failure(name, error))
    }

    fn failure(&self, name: &str, cause: std::io::Error) -> Error {
        Error::new(ErrorKind::Failed, format!("can't use {}: {cause}", self.folder.join(name).display()))
    }
}

/// An asset's path and content, by its hash or the hash of the index.
pub fn content(game: &Game, hash: &str) -> Option<(String, Bytes)> {
    if game.index.1 == hash {
        return Some(("index.json".into(), game.index.0.clone()));
    }
    game.assets.iter().find(|(_, own)| *own == hash).map(|(path, _)| (path.clone(), game.files[path].clone()))
}

pub fn invalid(error: GameError) -> Error {
    Error::new(ErrorKind::Invalid, error)
}

fn ask(host: &Handle, request: HostRequest) -> Result<Value, Error> {
    match block_on(host.request(request))? {
        AdminReply::Json(answer) => Ok(answer),
        other => unreachable!("{other:?} answers another request"),
    }
}
