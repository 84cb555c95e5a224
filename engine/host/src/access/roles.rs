//! The four ranks, and what each may edit.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use worldd_protocol::Rules;
use worldd_voxel::{BlockKey, PlayerId};

use super::{Action, Policy};
use crate::AdminError;

/// The most cells in one edit from an admin. It fits a frame.
const ADMIN_EDIT_CELLS: u32 = 4096;

/// A player's rank. Each may do all that those before it may.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", try_from = "String")]
#[non_exhaustive]
pub enum Role {
    /// Walks and talks.
    Visitor,
    /// Builds.
    #[default]
    Builder,
    /// Makes bulk edits, and deals with visitors, builders and regions.
    Moderator,
    /// Does anything.
    Admin,
}

/// What the players of a role may edit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RoleLimits {
    /// The most cells in the boxes of one bulk edit or copy.
    pub max_edit_volume: Option<u64>,
    /// The names of the only blocks that they may place, unless it is empty. One `*` in a name stands for any text.
    pub blocks: Vec<String>,
    /// The names of those that they may not.
    pub denied_blocks: Vec<String>,
}

/// Somebody who makes a request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Actor {
    /// `None` for the holder of the admin token.
    pub id: Option<PlayerId>,
    /// What they are called.
    pub name: String,
    /// Their rank.
    pub role: Role,
}

impl Role {
    /// The limits that apply to it, given a builder's.
    pub(crate) fn rules(self, mut rules: Rules) -> Rules {
        if self != Self::Builder {
            (rules.bulk_edits, rules.undo) = (self > Self::Builder, self > Self::Builder);
        }
        if self == Self::Admin {
            (rules.reach, rules.cells_per_second) = (f64::INFINITY, u32::MAX);
            (rules.max_edit_cells, rules.is_operator) = (ADMIN_EDIT_CELLS, true);
        }
        rules
    }
}

impl FromStr for Role {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Recordings may have the second names.
        match &*text.trim().to_ascii_lowercase() {
            "visitor" => Ok(Self::Visitor),
            "builder" | "guest" => Ok(Self::Builder),
            "moderator" => Ok(Self::Moderator),
            "admin" | "operator" => Ok(Self::Admin),
            _ => Err(format!("a role is visitor, builder, moderator or admin, not {text:.40?}")),
        }
    }
}

impl TryFrom<String> for Role {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["visitor", "builder", "moderator", "admin"][*self as usize])
    }
}

impl RoleLimits {
    /// Anybody who builds may also break.
    pub(super) fn allows(&self, block: &BlockKey) -> bool {
        let name = block.name();
        let matches = |listed: &String| {
            let listed = listed.trim().to_ascii_lowercase();
            match listed.split_once('*') {
                Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
                None => listed == name,
            }
        };
        let is_listed = self.blocks.is_empty() || self.blocks.iter().any(matches);
        name == "air" || is_listed && !self.denied_blocks.iter().any(matches)
    }
}

impl Actor {
    /// The holder of the admin token, or of the data folder.
    pub fn operator() -> Self {
        Self { id: None, name: crate::history::OPERATOR.into(), role: Role::Admin }
    }

    /// Fails unless they may do anything.
    pub fn check_admin(&self) -> Result<(), AdminError> {
        Ok(Policy::default().authorize(self.role, Action::Administer, None)?)
    }
}
