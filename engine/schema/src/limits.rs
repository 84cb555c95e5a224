//! The limits on schemas and values.

/// Traits in a game.
pub const MAX_TRAITS: usize = 256;
/// Commands in a game.
pub const MAX_COMMANDS: usize = 256;
/// Fields in a trait.
pub const MAX_FIELDS: usize = 64;
/// Fields in a record, and variants in an enum or a union.
pub const MAX_MEMBERS: usize = 4096;
/// Bytes in a name.
pub const MAX_NAME_BYTES: usize = 64;
/// Levels of kinds within kinds, counting the outermost.
pub const MAX_DEPTH: usize = 32;
/// Bytes of all of a game's schemas, as a client gets them.
pub const MAX_SCHEMAS_BYTES: usize = 256 << 10;
/// Bytes of one encoded value.
pub const MAX_VALUE_BYTES: usize = 4 << 20;
/// Values within one value, counting itself. A vector is one. Empty records take no bytes, so the limit on
/// bytes alone would not bound a decoder's work.
pub const MAX_VALUE_PARTS: usize = 1 << 18;
/// The highest `max_bytes` of a command.
pub const MAX_COMMAND_BYTES: u32 = 64 << 10;

/// Bytes in a `String` or [`Bytes`](crate::Bytes) whose field has no `max`.
pub const DEFAULT_MAX_BYTES: u32 = 4096;
/// Items in a `Vec` whose field has no `max`.
pub const DEFAULT_MAX_ITEMS: u32 = 1024;
