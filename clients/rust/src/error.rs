//! What can go wrong for a client.

use worldd_protocol::{CertHash, CloseCode, ProtocolError, Refusal};
use worldd_schema::DVec3;
use worldd_voxel::{KeyError, NotLoaded};

/// A failure to connect, the end of a connection, or a request that was not carried out.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The options can't be used, or no server runs on the data folder.
    #[error("{0}")]
    Options(String),
    /// The server could not be reached, or the connection was lost.
    #[error("{0}")]
    Network(String),
    /// The server is not the one that was pinned.
    #[error("the server's certificate has the hash {presented}, not the pinned {pinned}")]
    #[non_exhaustive]
    WrongCertificate {
        /// The hash in the options.
        pinned: CertHash,
        /// The hash of what the server showed.
        presented: CertHash,
    },
    /// The server closed the connection.
    #[error("the server closed the connection: {reason}")]
    #[non_exhaustive]
    Closed {
        /// Why, for programs.
        code: CloseCode,
        /// Why, for people.
        reason: String,
    },
    /// The server sent something that the protocol does not allow.
    #[error("the server broke the protocol: {0}")]
    Protocol(String),
    /// The server refused a request. The connection goes on.
    #[error("the server refused: {0}")]
    Refused(#[from] Refusal),
    /// A request could not be sent as it was given. The connection goes on.
    #[error("{0}")]
    Invalid(String),
    /// A walk to a point got no further than this. The connection goes on.
    #[error("the player is stuck at {0:.2}")]
    Stuck(DVec3),
    /// A cell is out of view, or has not arrived yet.
    #[error(transparent)]
    NotLoaded(#[from] NotLoaded),
}

impl From<ProtocolError> for Error {
    fn from(error: ProtocolError) -> Self {
        Self::Protocol(error.0)
    }
}

impl From<KeyError> for Error {
    fn from(error: KeyError) -> Self {
        Self::Invalid(error.to_string())
    }
}
