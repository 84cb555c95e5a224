//! What a block does to light.

use serde::{Deserialize, Serialize};

/// What a block state does to light. Every level runs from 0 to 15.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    bytemuck::Pod,
    bytemuck::Zeroable,
)]
#[repr(C)]
pub struct Optics {
    /// The red, green and blue light in its cell.
    pub emission: [u8; 3],
    /// What light loses on entering its cell, beyond the one level of any step. Above 0 it ends full skylight.
    pub opacity: u8,
}

impl Optics {
    /// As air.
    pub const CLEAR: Self = Self { emission: [0; 3], opacity: 0 };

    /// As stone.
    pub const OPAQUE: Self = Self { emission: [0; 3], opacity: 15 };
}
