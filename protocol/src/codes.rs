//! Why a connection was closed or a request refused.

use crate::wire;

/// Declares an enum whose values have the names and numbers of one in the FlatBuffers schema.
macro_rules! wire_enum {
    ($(#[$doc:meta])* $name:ident: $number:ty { $($(#[$value_doc:meta])* $value:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$value_doc])* $value,)*
            /// A code from a later version of the protocol.
            #[non_exhaustive]
            Unknown($number),
        }

        impl From<$number> for $name {
            fn from(number: $number) -> Self {
                match wire::$name(number) {
                    $(wire::$name::$value => Self::$value,)*
                    _ => Self::Unknown(number),
                }
            }
        }

        impl From<$name> for $number {
            fn from(code: $name) -> Self {
                match code {
                    $($name::$value => wire::$name::$value.0,)*
                    $name::Unknown(number) => number,
                }
            }
        }
    };
}

wire_enum! {
    /// Why a connection was closed.
    CloseCode: u32 {
        /// The peer is done.
        Goodbye,
        /// A frame was malformed or out of turn.
        Protocol,
        /// The two ends share no protocol version.
        Version,
        /// The login was not accepted.
        Denied,
        /// The server has no world of that name.
        NoWorld,
        /// The server has as many players as it takes.
        Full,
        /// The same player logged in again.
        Replaced,
        /// The server is stopping.
        Stopping,
        /// The login took too long.
        Timeout,
        /// The server could not read or write its store.
        Failed,
        /// An operator or the game has removed the player.
        Kicked,
        /// The room is on another host of a cluster.
        Moved,
    }
}

wire_enum! {
    /// Why a request was refused.
    RefusalCode: u8 {
        /// The player may not do this.
        Denied,
        /// A cell is too far from the player.
        Reach,
        /// The player edits too fast.
        Rate,
        /// A place lies outside the world.
        Bounds,
        /// A block key is malformed or unknown.
        Block,
        /// The request has too many cells.
        TooLarge,
        /// Too many requests are waiting, or a large edit has reserved the place.
        Busy,
        /// What is stored at that place can't be read.
        Damaged,
        /// The request is malformed.
        Invalid,
        /// The request was cancelled.
        Cancelled,
        /// There is nothing to undo, redo, paste or use.
        Nothing,
        /// The game did not allow it.
        Vetoed,
        /// Another block is in the way.
        Occupied,
    }
}

/// The answer to a request that changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
#[non_exhaustive]
pub struct Refusal {
    /// The cause, for programs.
    pub code: RefusalCode,
    /// The cause, for people.
    pub reason: String,
}

impl Refusal {
    /// A refusal from its parts.
    pub fn new(code: RefusalCode, reason: impl ToString) -> Self {
        Self { code, reason: reason.to_string() }
    }
}
