//! The walking controller, shapes and rays through blocks.
