//! The limits on one edit. `docs/editing.md` lists them.

/// The most cells that an edit writes. Each op counts, also where ops overlap.
pub const MAX_CELLS: u64 = 1 << 29;

/// The most chunks that an edit writes. Each op counts, also where ops overlap.
pub const MAX_CHUNKS: u64 = 1 << 20;

/// The most ops in an edit.
pub const MAX_OPS: usize = 65_536;

/// The most ops in an edit that read other cells than the one that they write. Each can multiply the chunks that
/// must be worked out to know one.
pub const MAX_READING_OPS: usize = 8;

/// The longest pattern or mask.
pub const MAX_TEXT_BYTES: usize = 16_384;

/// The most blocks in a pattern, and terms in a mask. A mix picks with one byte per cell.
pub const MAX_TERMS: usize = 256;

/// The most random shares in a mask. Their 64 outcomes are the bits of one word.
pub const MAX_SHARES: usize = 6;

/// The largest radius.
pub const MAX_RADIUS: f64 = 4096.0;

/// The most passes of smoothing. Each reaches one cell further, so a column needs only its neighbours.
pub const MAX_PASSES: i64 = 16;

/// The most copies in a stack.
pub const MAX_COUNT: i64 = 65_536;

/// The tallest cylinder, and the furthest that the ground moves: the height of the world.
pub const MAX_HEIGHT: i64 = 4096;
