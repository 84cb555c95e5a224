//! Why a request was not carried out.

use serde::{Deserialize, Serialize};
use worldd_chunk_store::{MetaError, StoreError};
use worldd_data::{StorageCode, StorageError};
use worldd_edit::{EditError, EditErrorKind};
use worldd_protocol::{Refusal, RefusalCode};
use worldd_script::Failure;
use worldd_voxel::KeyError;

/// The kinds of failure that a caller may want to tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request or the configuration is malformed.
    Invalid,
    /// A block key is malformed or unknown.
    UnknownBlock,
    /// A place lies outside the world.
    OutOfBounds,
    /// The request is over a limit.
    TooLarge,
    /// The token is missing or wrong.
    Unauthorized,
    /// The caller's role does not allow it, or the request names a host that the daemon does not go by, or comes from
    /// another site's page.
    Forbidden,
    /// There is no such world, route, edit or player, or nothing to undo.
    NotFound,
    /// The world exists with other settings, or is in a state that does not allow this.
    Conflict,
    /// A stored value does not have the version that was named.
    VersionConflict,
    /// A game or a player has as many keys as they may.
    CapExceeded,
    /// Values are read or written too often.
    RateLimited,
    /// A room has no space for those players, or the daemon none for another room.
    Full,
    /// The edit was cancelled, and changed nothing.
    Cancelled,
    /// Another process has the data folder.
    Locked,
    /// A stored record can't be read.
    Damaged,
    /// The daemon is stopping, has too much to do, or has no room on its disk. Nothing was changed.
    Unavailable,
    /// The store, the disk or the network failed. An edit may or may not have been stored.
    #[serde(other)]
    Failed,
}

/// Why a request was not carried out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
#[non_exhaustive]
pub struct AdminError {
    /// The cause, for programs.
    #[serde(rename = "code")]
    pub kind: ErrorKind,
    /// The cause and the mend, for people.
    pub message: String,
}

impl AdminError {
    /// An error from its parts.
    pub fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub(crate) fn stopping() -> Self {
        Self::new(ErrorKind::Unavailable, "the server is stopping")
    }
}

impl From<Refusal> for AdminError {
    fn from(refusal: Refusal) -> Self {
        let kind = match refusal.code {
            RefusalCode::Bounds => ErrorKind::OutOfBounds,
            RefusalCode::Block => ErrorKind::UnknownBlock,
            RefusalCode::TooLarge => ErrorKind::TooLarge,
            RefusalCode::Damaged => ErrorKind::Damaged,
            RefusalCode::Denied => ErrorKind::Forbidden,
            RefusalCode::Invalid => ErrorKind::Invalid,
            RefusalCode::Rate => ErrorKind::RateLimited,
            RefusalCode::Nothing => ErrorKind::NotFound,
            RefusalCode::Cancelled => ErrorKind::Cancelled,
            _ => ErrorKind::Unavailable,
        };
        Self::new(kind, refusal.reason)
    }
}

impl From<EditError> for AdminError {
    fn from(error: EditError) -> Self {
        bad_edit(error).into()
    }
}

impl From<KeyError> for AdminError {
    fn from(error: KeyError) -> Self {
        Self::new(ErrorKind::UnknownBlock, error)
    }
}

impl From<StoreError> for AdminError {
    fn from(error: StoreError) -> Self {
        let kind = match error {
            StoreError::Damaged(_) | StoreError::Corrupt { .. } | StoreError::BeyondRepair { .. } => {
                ErrorKind::Damaged
            }
            StoreError::Unavailable(_) => ErrorKind::Unavailable,
            StoreError::Refused(_) => ErrorKind::Conflict,
            StoreError::Locked(_) => ErrorKind::Locked,
            StoreError::Newer { .. } | StoreError::Engine(_) => ErrorKind::Failed,
        };
        Self::new(kind, error)
    }
}

impl From<StorageError> for AdminError {
    fn from(error: StorageError) -> Self {
        let kind = match error.code {
            StorageCode::Invalid => ErrorKind::Invalid,
            StorageCode::VersionConflict => ErrorKind::VersionConflict,
            StorageCode::TooLarge => ErrorKind::TooLarge,
            StorageCode::RateLimited => ErrorKind::RateLimited,
            StorageCode::CapExceeded => ErrorKind::CapExceeded,
        };
        Self::new(kind, error)
    }
}

impl From<MetaError> for AdminError {
    fn from(error: MetaError) -> Self {
        match error {
            MetaError::Refused(error) => error.into(),
            MetaError::Store(error) => error.into(),
        }
    }
}

impl From<AdminError> for Failure {
    fn from(error: AdminError) -> Self {
        Self::new(error.kind, error.message)
    }
}

/// An error in an edit's operations, as a player is told of it.
pub(crate) fn bad_edit(error: EditError) -> Refusal {
    let code = match error.kind {
        EditErrorKind::UnknownBlock => RefusalCode::Block,
        EditErrorKind::OutOfBounds => RefusalCode::Bounds,
        EditErrorKind::TooLarge => RefusalCode::TooLarge,
        _ => RefusalCode::Invalid,
    };
    Refusal::new(code, error.message)
}

pub(crate) fn bad_block(error: KeyError) -> Refusal {
    Refusal::new(RefusalCode::Block, error)
}

pub(crate) fn vetoed() -> Refusal {
    Refusal::new(RefusalCode::Vetoed, "the game does not allow that")
}

pub(crate) fn unreadable(error: impl ToString) -> Refusal {
    Refusal::new(RefusalCode::Damaged, error)
}

/// Refuses work on more than `limit` chunks.
pub(crate) fn check_chunks(what: &str, chunks: u64, limit: u64) -> Result<(), Refusal> {
    if chunks > limit {
        let reason =
            format!("{what} touches {chunks} chunks of 16³ blocks, and the limit is {limit}; split it");
        return Err(Refusal::new(RefusalCode::TooLarge, reason));
    }
    Ok(())
}

pub fn absent_editor() -> Refusal {
    Refusal::new(RefusalCode::Denied, "only an admin edits a world without being in it, so join it first")
}
