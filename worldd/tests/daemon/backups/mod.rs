//! Backups of a real store.

mod bucket;
mod damage;
mod parts;
mod whole;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::support::Folder;

/// Generated ground, some of it stored.
const AREA: &str = "--min -40,0,-40 --max 40,110,40";

/// A data folder with terrain and a build. Its backups go to `vault`.
fn built() -> Folder {
    let folder = Folder::new();
    folder.json("pregen --seed 5 --min -32,16,-32 --max 31,95,31");
    folder.json("fill --min -10,70,-10 --max 10,90,10 30%glass,70%oak_planks");
    folder
}

impl Folder {
    /// Another data folder, whose `vault` is this one's.
    fn elsewhere(&self) -> Self {
        let other = Self::new();
        std::os::unix::fs::symlink(self.vault(), other.vault()).unwrap();
        other
    }

    fn vault(&self) -> PathBuf {
        self.0.path().join("vault")
    }

    fn hash_of(&self, flags: &str) -> Value {
        self.json(format!("census {flags}").trim())["hash"].take()
    }

    /// What a command prints, though it fails.
    #[track_caller]
    fn failing_json(&self, line: &str) -> Value {
        let ran = self.run(&format!("{line} --json"));
        assert_eq!(ran.status, 1, "{line}: {}", ran.stdout);
        serde_json::from_str(&ran.stdout).unwrap()
    }
}

/// A time between what came before and what comes after.
fn mark() -> String {
    std::thread::sleep(Duration::from_millis(100));
    let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
    std::thread::sleep(Duration::from_millis(100));
    time
}

fn largest_file(folder: &Path, ending: &str) -> PathBuf {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = files.filter(|path| path.to_str().unwrap().ends_with(ending));
    files.max_by_key(|path| path.metadata().unwrap().len()).unwrap()
}

/// Flips a bit, some percent of the way into a file.
fn flip(path: &Path, percent: usize) {
    let mut bytes = fs::read(path).unwrap();
    let place = bytes.len() * percent / 100;
    bytes[place] ^= 4;
    fs::write(path, bytes).unwrap();
}
