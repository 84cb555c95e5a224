//! What a server says of the game that it runs.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The game that a room runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GameInfo {
    /// Its name.
    pub name: String,
    /// The SHA-256 of the index of its assets, in hexadecimal. The HTTP port serves that at `/content/{hash}`.
    pub content: String,
}

/// An error in a game's scripts or files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ScriptFault {
    /// The file, from the game's folder, or nothing.
    pub file: String,
    /// The line, counted from 1, or 0.
    pub line: u32,
    /// The cause.
    pub message: String,
    /// The calls that led there, one to a line, or nothing.
    pub stack: String,
}

impl GameInfo {
    #[doc(hidden)]
    pub fn new(name: impl Into<String>, content: impl Into<String>) -> Self {
        Self { name: name.into(), content: content.into() }
    }
}

impl ScriptFault {
    /// A fault with no stack.
    #[doc(hidden)]
    pub fn new(file: impl Into<String>, line: u32, message: impl Into<String>) -> Self {
        Self { file: file.into(), line, message: message.into(), stack: String::new() }
    }
}

impl fmt::Display for ScriptFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.file.as_str(), self.line) {
            ("", _) => {}
            (file, 0) => write!(f, "{file}: ")?,
            (file, line) => write!(f, "{file}:{line}: ")?,
        }
        f.write_str(&self.message)?;
        self.stack.lines().try_for_each(|call| write!(f, "\n    at {call}"))
    }
}
