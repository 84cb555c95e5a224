//! What a slash command takes.

use serde::{Deserialize, Deserializer};

const MAX_ARGUMENTS: usize = 16;
const MAX_TEXT_BYTES: usize = 200;
const MAX_CHOICES: usize = 256;

/// A slash command.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChatCommand {
    /// Its name, without the slash.
    #[serde(skip)]
    pub name: String,
    /// A line about it.
    pub help: String,
    /// Whether it is for operators alone.
    #[serde(rename = "permission", deserialize_with = "is_operator")]
    pub for_operators: bool,
    /// What follows its name.
    pub args: Vec<Argument>,
}

/// One thing that a command takes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Argument {
    /// What it is called.
    pub name: String,
    /// How it is read.
    #[serde(rename = "type")]
    pub kind: ArgumentKind,
    /// The only words that it may be, if there are any.
    pub choices: Vec<String>,
    /// Whether it may be left out, with all that follow.
    pub optional: bool,
}

/// The types of [`Argument`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum ArgumentKind {
    Int,
    Number,
    #[default]
    Word,
    /// The rest of the line.
    Text,
    Bool,
    /// One who is in the room.
    Player,
    Block,
    Position,
}

impl ChatCommand {
    pub(crate) fn check(&self) -> Result<(), String> {
        let is_word = |text: &String| {
            (1..=32).contains(&text.len())
                && text.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter))
        };
        let words = self.args.iter().flat_map(|argument| argument.choices.iter().chain([&argument.name]));
        let is_misplaced =
            |pair: &[Argument]| pair[0].kind == ArgumentKind::Text || pair[0].optional && !pair[1].optional;
        if let Some(word) = words.chain([&self.name]).find(|word| !is_word(word)) {
            Err(format!(
                "{word:.40?} can't name a command, an argument or a choice: use up to 32 letters, digits, _ and -"
            ))
        } else if self.help.len() > MAX_TEXT_BYTES
            || self.args.len() > MAX_ARGUMENTS
            || self.args.iter().any(|argument| argument.choices.len() > MAX_CHOICES)
        {
            Err(format!(
                "a command may have {MAX_TEXT_BYTES} bytes of help, and {MAX_ARGUMENTS} arguments of {MAX_CHOICES} choices"
            ))
        } else if self.args.windows(2).any(is_misplaced) {
            Err("a text must be the last argument, and only optional ones may follow one that is optional"
                .into())
        } else {
            Ok(())
        }
    }
}

fn is_operator<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    match String::deserialize(deserializer)?.as_str() {
        "anyone" => Ok(false),
        "operator" => Ok(true),
        other => Err(serde::de::Error::unknown_variant(other, &["anyone", "operator"])),
    }
}
