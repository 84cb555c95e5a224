//! What can go wrong with a backup.

use worldd_chunk_store::{Damage, StoreError};

/// A failure to make or read a backup.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BackupError {
    /// The place is named wrongly.
    #[error("{0}")]
    Invalid(String),
    /// Another process is in the way.
    #[error("{0}")]
    Busy(String),
    /// One of a backup's files is gone, or is not what was written.
    #[error("the backup's file {file} is damaged: {cause}")]
    Damaged {
        /// Its path or URL.
        file: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The disk, the network or the service failed.
    #[error("{0}")]
    Failed(String),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<BackupError> for StoreError {
    fn from(error: BackupError) -> Self {
        match error {
            BackupError::Damaged { file, cause } => {
                Damage::new(format!("the backup's file {file}"), cause).into()
            }
            BackupError::Store(error) => error,
            other => Self::Engine(other.to_string()),
        }
    }
}
