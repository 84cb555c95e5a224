//! Chat lines, and the completion of slash commands.

use flatbuffers::{FlatBufferBuilder, WIPOffset};
use serde::{Deserialize, Serialize};
use worldd_voxel::PlayerId;

use crate::frame::{fixed, table};
use crate::{ProtocolError, wire};

/// The most bytes that a player may say at once.
pub const MAX_CHAT_BYTES: usize = 1024;

/// One message in a player's chat.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChatLine {
    /// Whom it is from and for.
    pub kind: ChatKind,
    /// The player who said it, if one did.
    pub player: Option<PlayerId>,
    /// That player's name, or nothing.
    pub name: String,
    /// The name of the player that a private message is for, or nothing.
    pub to: String,
    /// Its text, which is never markup.
    pub spans: Vec<ChatSpan>,
}

/// The kinds of [`ChatLine`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChatKind {
    /// From the game, or the answer to a slash command.
    #[default]
    Notice,
    /// From a player, to all in the room.
    Room,
    /// From a player, to their team.
    Team,
    /// From one player to another. Both get it.
    Private,
    /// Why something that the player typed was refused.
    Error,
}

/// A run of text in one style.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChatSpan {
    /// The text.
    pub text: String,
    /// Its red, green and blue, unless it has the client's own colour.
    pub color: Option<[u8; 3]>,
    /// Whether it is bold.
    pub bold: bool,
    /// Whether it is in italics.
    pub italic: bool,
}

/// The ways in which a slash command could go on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Completions {
    /// Each can replace the last word.
    pub options: Vec<String>,
    /// How the command is used, or nothing.
    pub usage: String,
}

impl ChatLine {
    /// A line of one plain span, from no player.
    #[doc(hidden)]
    pub fn plain(kind: ChatKind, text: impl Into<String>) -> Self {
        Self { kind, spans: vec![ChatSpan { text: text.into(), ..ChatSpan::default() }], ..Self::default() }
    }

    /// Its text, without styles.
    pub fn text(&self) -> String {
        self.spans.iter().map(|span| span.text.as_str()).collect()
    }

    pub(crate) fn build<'a>(&self, b: &mut FlatBufferBuilder<'a>) -> WIPOffset<wire::ChatLine<'a>> {
        let span = |span: &ChatSpan| {
            let (color, text) = (span.color.map(wire::Color), Some(b.create_string(&span.text)));
            table!(b, Span(SpanArgs) { text, color: color.as_ref(), bold: span.bold, italic: span.italic })
        };
        let spans: Vec<_> = self.spans.iter().map(span).collect();
        table!(b, ChatLine(ChatLineArgs) {
            kind: match self.kind {
                ChatKind::Notice => wire::ChatKind::Notice,
                ChatKind::Room => wire::ChatKind::Room,
                ChatKind::Team => wire::ChatKind::Team,
                ChatKind::Private => wire::ChatKind::Private,
                ChatKind::Error => wire::ChatKind::Error,
            },
            player: self.player.map(|id| b.create_vector(&id.0)),
            name: (!self.name.is_empty()).then(|| b.create_string(&self.name)),
            to: (!self.to.is_empty()).then(|| b.create_string(&self.to)),
            spans: Some(b.create_vector(&spans)),
        })
    }

    pub(crate) fn read(m: wire::ChatLine<'_>) -> Result<Self, ProtocolError> {
        let span = |span: wire::Span<'_>| ChatSpan {
            text: span.text().into(),
            color: span.color().map(|color| color.0),
            bold: span.bold(),
            italic: span.italic(),
        };
        Ok(Self {
            kind: match m.kind() {
                wire::ChatKind::Room => ChatKind::Room,
                wire::ChatKind::Team => ChatKind::Team,
                wire::ChatKind::Private => ChatKind::Private,
                wire::ChatKind::Error => ChatKind::Error,
                _ => ChatKind::Notice,
            },
            player: m.player().map(|id| fixed("a player id", id).map(PlayerId)).transpose()?,
            name: m.name().unwrap_or_default().into(),
            to: m.to().unwrap_or_default().into(),
            spans: m.spans().iter().map(span).collect(),
        })
    }
}

impl Completions {
    #[doc(hidden)]
    pub fn new(options: Vec<String>, usage: String) -> Self {
        Self { options, usage }
    }
}
