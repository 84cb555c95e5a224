//! Paths through live blocks, and following them.
