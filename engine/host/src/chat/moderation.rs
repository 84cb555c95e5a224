//! The slash commands of moderators and admins. The host carries them out, as it does the same from HTTP.

use serde_json::{Map, Value};

use super::arguments::next_word;
use super::builtin::Right;
use crate::AccessOp;

/// As the other built-in commands. The arguments are the fields of an [`AccessOp`].
pub const COMMANDS: [(&str, Right, &str); 20] = [
    ("players", Right::Moderator, "Lists who is playing, in any room."),
    ("player player", Right::Moderator, "Shows a player's role, mute and ban."),
    ("kick player reason:text?", Right::Moderator, "Ends a player's connection."),
    (
        "mute player terms:text?",
        Right::Moderator,
        "Silences a player. The terms are a span such as 2h, a reason, or both.",
    ),
    ("unmute player", Right::Moderator, "Lets a player talk again."),
    (
        "ban target terms:text?",
        Right::Moderator,
        "Bans a player, an address or a range. The terms are a span such as 7d, a reason, or both.",
    ),
    ("unban target", Right::Moderator, "Lifts a ban."),
    ("bans", Right::Moderator, "Lists the bans."),
    (
        "role player role:visitor|builder|moderator|admin|none",
        Right::Moderator,
        "Gives a player a role, or takes theirs away.",
    ),
    ("allow player", Right::Moderator, "Puts a player on the allow list."),
    ("disallow player", Right::Moderator, "Takes a player off the allow list."),
    ("allowlist enforced:bool?", Right::Moderator, "Shows the allow list. An admin turns it on or off."),
    ("regions", Right::Moderator, "Lists this world's protected regions."),
    (
        "protect name min:at max:at role:builder|moderator|admin?",
        Right::Moderator,
        "Keeps a box for its members, and for that role and above.",
    ),
    ("unprotect name", Right::Moderator, "Removes a region."),
    ("trust name player", Right::Moderator, "Makes a player a member of a region."),
    ("untrust name player", Right::Moderator, "Takes a member out of a region."),
    ("announce text:text", Right::Moderator, "Tells all players, in every room."),
    ("rebind player key", Right::Admin, "Gives a player another key, named by the id that it has now."),
    ("erase player", Right::Admin, "Removes all that is stored about a player, but for their builds."),
];

/// What a command asks, if it is one of these.
pub fn op(name: &str, given: &Map<String, Value>, world: &str) -> Result<Option<AccessOp>, String> {
    if !COMMANDS.iter().any(|(signature, ..)| signature.split(' ').next() == Some(name)) {
        return Ok(None);
    }
    let mut fields = given.clone();
    let op = match name {
        "allowlist" if fields.is_empty() => "allow_list",
        "allowlist" => "enforce_list",
        name => name,
    };
    fields.insert("op".into(), op.into());
    fields.retain(|key, value| key != "role" || value != "none");
    if matches!(name, "regions" | "protect" | "unprotect" | "trust" | "untrust") {
        fields.insert("world".into(), world.into());
    }
    if let Some(Value::String(terms)) = fields.remove("terms") {
        let mut rest = &*terms;
        let span = next_word(&mut rest).and_then(|word| humantime::parse_duration(&word.to_lowercase()).ok());
        fields.insert("seconds".into(), span.map(|span| span.as_secs()).into());
        fields.insert("reason".into(), if span.is_some() { rest } else { &terms }.into());
    }
    serde_json::from_value(fields.into()).map(Some).map_err(|error| error.to_string())
}
