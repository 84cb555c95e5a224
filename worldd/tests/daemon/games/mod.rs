//! Games in Luau, in the real program.

mod chat;
mod folders;
mod forks;
mod kit;
mod reloading;
mod rooms;
mod snapshots;
mod values;

use serde_json::Value;

use crate::people::{ask, ending, join, next_line, refusal};
use crate::support::{Api, Folder};

const HEAD: &str = "format = 1\nname = 'Test'\n";
const FLAT: &str = "[world]\ngenerator = 'flat'\n";

impl Folder {
    /// Writes a file of the game in the folder `game`.
    fn put(&self, path: &str, content: &str) {
        let file = self.0.path().join("game").join(path);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        // In one step, as `worldd dev` may be looking.
        std::fs::write(self.0.path().join("saving"), content).unwrap();
        std::fs::rename(self.0.path().join("saving"), file).unwrap();
    }

    /// A game on flat ground, with more of a manifest.
    fn with_game(manifest: &str, script: &str) -> Self {
        let folder = Self::new();
        folder.put("game.toml", &format!("{HEAD}{FLAT}{manifest}"));
        folder.put("scripts/main.luau", script);
        folder
    }
}

impl Api {
    fn rooms(&self) -> Vec<Value> {
        self.ok("GET", "rooms", "")["rooms"].as_array().unwrap().clone()
    }

    fn stored(&self, key: &str) -> Option<Value> {
        let (status, value) = self.v1("GET", &format!("storage/project/{key}"), &[], "");
        (status == 200).then_some(value)
    }
}
