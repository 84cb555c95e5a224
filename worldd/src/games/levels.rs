//! A game's level files, as the editor reads and writes them.

use bytes::Bytes;
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use worldd_blocks::Registry;
use worldd_game::{Game, GameError, decode_text};
use worldd_script::Package;

use super::{Games, invalid};
use crate::world::save;
use crate::{Error, ErrorKind};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LevelText {
    text: String,
    /// The SHA-256 of the file; in a write, of the one that it replaces.
    version: String,
}

impl Games {
    pub fn levels(&self) -> Result<Value, Error> {
        let live = self.need_live()?;
        let names: Vec<_> = names(&live.game).map(|(name, _)| name).collect();
        Ok(json!({"levels": names, "writable": self.follows_folder()}))
    }

    pub fn level(&self, name: &str) -> Result<Value, Error> {
        let live = self.need_live()?;
        let bytes = self.current(&live.game, path_of(&live.game, name)?)?;
        // Its line ends and its byte order mark stay, so that an edit changes no other line.
        let text = std::str::from_utf8(&bytes).map(String::from).or_else(|_| decode_text(&bytes));
        let text =
            text.map_err(|line| Error::new(ErrorKind::Conflict, format!("line {line} is not UTF-8")))?;
        Ok(json!(LevelText { text, version: version(&bytes) }))
    }

    /// Nothing is written unless the game is sound with it.
    pub fn write_level(&self, name: &str, new: LevelText) -> Result<Value, Error> {
        let (live, _changing) = (self.need_live()?, self.changing.lock());
        let path = path_of(&live.game, name)?;
        if !self.follows_folder() {
            return Err(Error::new(ErrorKind::Conflict, "levels are written only under `worldd dev`"));
        } else if new.text.len() > worldd_game::MAX_DATA_BYTES {
            let limit = worldd_game::MAX_DATA_BYTES >> 20;
            return Err(Error::new(ErrorKind::TooLarge, format!("a level may take {limit} MiB")));
        }
        let mut game = live.game.clone();
        game.files.insert(path.into(), new.text.clone().into());
        game.origin.clear();
        Package::new(game, Registry::clone(&live.blocks), self.loader.traits.clone(), self.loader.limits)
            .map_err(invalid)?;
        save(&on_disk(&live.game, path)?, || {
            if version(&self.current(&live.game, path)?) != new.version {
                return Err(Error::new(
                    ErrorKind::VersionConflict,
                    format!("{path} has changed since it was read"),
                ));
            }
            Ok((new.text.clone().into(), json!({"version": version(new.text.as_bytes())})))
        })
    }

    fn follows_folder(&self) -> bool {
        self.shelf.is_none()
    }

    /// The folder may be ahead of the game that runs.
    fn current(&self, game: &Game, path: &str) -> Result<Bytes, Error> {
        match self.follows_folder() {
            true => worldd_game::data_file(&game.origin, path).map_err(unreadable),
            false => Ok(game.files[path].clone()),
        }
    }
}

/// Each level's name and path.
fn names(game: &Game) -> impl Iterator<Item = (String, &str)> {
    game.manifest.data.iter().filter_map(|path| {
        Some((path.to_lowercase().strip_prefix("levels/")?.strip_suffix(".json")?.into(), path.as_str()))
    })
}

fn path_of<'a>(game: &'a Game, name: &str) -> Result<&'a str, Error> {
    let missing = || Error::new(ErrorKind::NotFound, format!("the game has no level {name:.200?}"));
    names(game).find(|(known, _)| *known == name.to_lowercase()).map(|(_, path)| path).ok_or_else(missing)
}

/// A level that is a link stays one.
fn on_disk(game: &Game, path: &str) -> Result<std::path::PathBuf, Error> {
    let gone = |error| Error::new(ErrorKind::Conflict, format!("{path} can't be opened: {error}"));
    game.origin.join(path).canonicalize().map_err(gone)
}

fn unreadable(error: GameError) -> Error {
    Error::new(ErrorKind::Conflict, error.message)
}

fn version(bytes: &[u8]) -> String {
    hex::encode(digest(&SHA256, bytes))
}
