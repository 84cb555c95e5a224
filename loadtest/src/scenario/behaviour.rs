//! What one kind of player does.

use serde::Deserialize;
use worldd_protocol::MAX_CHAT_BYTES;

use super::GameCommand;
use super::number::{EditRate, Rate, Seconds, Weight};

/// A player numbers each line, so as to know it when it comes back.
const MAX_LINE_BYTES: usize = MAX_CHAT_BYTES - 12;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Behaviour {
    pub weight: Weight,
    pub walk: Walk,
    pub fly: bool,
    pub edits_per_second: EditRate,
    /// The most that all players of this behaviour make together.
    pub total_edits_per_second: Option<Rate>,
    /// Whether each edit also writes a cell that the players beside it write.
    pub share_cells: bool,
    pub chat: Option<Chat>,
    pub commands: Vec<GameCommand>,
    #[serde(rename = "match")]
    pub matchmaking: Option<Matchmaking>,
    pub rejoin: Option<Rejoin>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Walk {
    #[default]
    Spread,
    Crowd,
    Group,
    Outward,
    Stand,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Chat {
    pub every_seconds: Seconds,
    pub lines: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Matchmaking {
    /// What the player types to be matched.
    pub say: String,
    pub every_seconds: Seconds,
    pub stay_seconds: Seconds,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rejoin {
    pub every_seconds: Seconds,
    pub away_seconds: Seconds,
    #[serde(default)]
    pub together: bool,
}

impl Behaviour {
    /// Finds what no single value shows.
    pub(super) fn check(&self) -> Result<(), String> {
        let mut lines =
            self.chat.iter().flat_map(|chat| &chat.lines).chain(self.matchmaking.iter().map(|it| &it.say));
        let problem = if self.chat.as_ref().is_some_and(|chat| chat.lines.is_empty()) {
            "chat.lines is empty; give a line, or leave chat out".into()
        } else if lines.any(|line| line.trim().is_empty() || line.len() > MAX_LINE_BYTES) {
            format!("what a player says must have 1 to {MAX_LINE_BYTES} bytes")
        } else if self.matchmaking.as_ref().is_some_and(|it| !it.say.trim_start().starts_with('/')) {
            "match.say must be a slash command, such as \"/join arena\"".into()
        } else if self.matchmaking.as_ref().is_some_and(|it| it.stay_seconds.0 >= it.every_seconds.0) {
            "match.stay_seconds must be less than match.every_seconds".into()
        } else if self.rejoin.is_some_and(|it| it.away_seconds.0 >= it.every_seconds.0) {
            "rejoin.away_seconds must be less than rejoin.every_seconds".into()
        } else if self.edits_per_second.0 == 0.0
            && (self.share_cells || self.total_edits_per_second.is_some())
        {
            "share_cells and total_edits_per_second need edits_per_second".into()
        } else {
            return Ok(());
        };
        Err(problem)
    }
}
