//! What can be asked about players and their rights, alike from HTTP, the command line and the chat.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use worldd_voxel::BlockPos;

use crate::access::Action;
use crate::{AdminError, ErrorKind, Role};

/// A player is named by their id or their name, and a `target` may also be an address or a range of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
#[allow(missing_docs)]
pub enum AccessOp {
    Players {},
    Player {
        player: String,
    },
    Roles {},
    /// With none, they have a guest's again.
    Role {
        player: String,
        role: Option<Role>,
    },
    /// Finds the owner of a name, or makes one.
    Enrol {
        name: String,
        role: Option<Role>,
    },
    /// `key` is the id that the new key has by itself.
    Rebind {
        player: String,
        key: String,
    },
    Erase {
        player: String,
    },
    Kick {
        player: String,
        reason: Option<String>,
    },
    Mute {
        player: String,
        seconds: Option<u64>,
        reason: Option<String>,
    },
    Unmute {
        player: String,
    },
    Bans {},
    Ban {
        target: String,
        seconds: Option<u64>,
        reason: Option<String>,
    },
    Unban {
        target: String,
    },
    AllowList {},
    EnforceList {
        enforced: bool,
    },
    Allow {
        player: String,
    },
    Disallow {
        player: String,
    },
    Regions {
        world: String,
    },
    Protect {
        world: String,
        name: String,
        min: BlockPos,
        max: BlockPos,
        role: Option<Role>,
        /// With none, a region that is there keeps its own.
        members: Option<Vec<String>>,
    },
    Unprotect {
        world: String,
        name: String,
    },
    Trust {
        world: String,
        name: String,
        player: String,
    },
    Untrust {
        world: String,
        name: String,
        player: String,
    },
    Announce {
        text: String,
    },
    Audit {
        limit: u32,
    },
    LoadTest {
        world: String,
        players: u32,
        address: IpAddr,
        seconds: u64,
    },
}

impl AccessOp {
    /// What it takes, whoever it is about.
    pub(crate) fn action(&self) -> Action<'static> {
        match self {
            Self::Enrol { .. }
            | Self::Rebind { .. }
            | Self::Erase { .. }
            | Self::EnforceList { .. }
            | Self::Audit { .. }
            | Self::LoadTest { .. } => Action::Administer,
            Self::Role { role: Some(role), .. } => Action::Moderate(*role),
            _ => Action::Moderate(Role::Visitor),
        }
    }

    /// Whether it changes anything.
    pub(crate) fn is_act(&self) -> bool {
        !matches!(
            self,
            Self::Players {}
                | Self::Player { .. }
                | Self::Roles {}
                | Self::Bans {}
                | Self::AllowList {}
                | Self::Regions { .. }
                | Self::Audit { .. }
        )
    }

    /// The player whom it is about, and whether it takes a higher rank than theirs.
    pub(crate) fn subject(&mut self) -> Option<(&mut String, bool)> {
        match self {
            Self::Player { player }
            | Self::Allow { player }
            | Self::Trust { player, .. }
            | Self::Untrust { player, .. } => Some((player, false)),
            Self::Role { player, .. }
            | Self::Rebind { player, .. }
            | Self::Erase { player }
            | Self::Kick { player, .. }
            | Self::Mute { player, .. }
            | Self::Unmute { player }
            | Self::Disallow { player } => Some((player, true)),
            Self::Ban { target, .. } | Self::Unban { target } => {
                super::Target::range(target).is_none().then_some((target, true))
            }
            _ => None,
        }
    }
}

/// One line of up to so many bytes.
pub fn clean(text: &str, most: usize) -> String {
    let mut line = text.trim().replace(char::is_control, " ");
    line.truncate(line.floor_char_boundary(most));
    line
}

pub fn seconds_within(seconds: u64, most: u64) -> Result<u64, AdminError> {
    let message = || format!("{seconds} seconds is no span for that; give 1 to {most}");
    (1..=most)
        .contains(&seconds)
        .then_some(seconds)
        .ok_or_else(|| AdminError::new(ErrorKind::Invalid, message()))
}
