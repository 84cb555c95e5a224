//! Why an edit is refused.

/// An edit that can't be made. Nothing of it has been written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct EditError {
    /// The sort of fault.
    pub kind: EditErrorKind,
    /// The op, the cause and the mend. For a pattern or a mask, two more lines point at the character.
    pub message: String,
}

/// The sort of an [`EditError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditErrorKind {
    /// An op, a pattern or a mask is malformed.
    Invalid,
    /// A block's name, property or value does not exist.
    UnknownBlock,
    /// A place lies outside the world.
    OutOfBounds,
    /// A limit is passed.
    TooLarge,
}

impl EditError {
    pub(crate) fn new(kind: EditErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(EditErrorKind::Invalid, message)
    }

    pub(crate) fn too_large(message: impl Into<String>) -> Self {
        Self::new(EditErrorKind::TooLarge, message)
    }

    /// The error with the op that caused it, counted from 1.
    pub(crate) fn in_op(self, index: usize, op: &crate::Op) -> Self {
        Self::new(self.kind, format!("op {} ({}): {}", index + 1, op.name(), self.message))
    }
}
