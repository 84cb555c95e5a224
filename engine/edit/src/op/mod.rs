//! The ops that an edit is made of, as callers write them.

mod blocks;
mod fields;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use worldd_voxel::{BlockBox, BlockPos, Face, Volume};

pub(crate) use self::blocks::{Blocks, Unpacker};
pub(crate) use self::fields::{Fields, Kind, OneOrThree};
use crate::EditError;

/// One step of an edit. In JSON it is a flat object, such as `{"op": "set", "at": [0, 70, 0], "block": "stone"}`.
///
/// `docs/editing.md` describes the ops, patterns and masks. Building an op never fails: its text, its sizes and
/// any option that it does not take are checked when the edit is made.
///
/// ```
/// # use worldd_edit::Op;
/// let dome = Op::sphere([0, 70, 0], 12.0, "90%glass,10%lamp").hollow().mask("air");
/// assert_eq!(dome.name(), "sphere");
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(transparent)]
#[must_use]
pub struct Op(pub(crate) Fields);

/// The coordinate that a mirror reverses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Axis {
    /// Swaps east and west.
    X,
    /// Swaps north and south.
    Z,
}

impl Op {
    /// Sets one cell to a block key, or to `$active`.
    pub fn set(at: impl Into<BlockPos>, block: impl Into<String>) -> Self {
        Self(Fields { at: Some(at.into()), block: Some(block.into()), ..Fields::new(Kind::Set) })
    }

    /// Fills a box with a pattern.
    pub fn fill(area: BlockBox, pattern: impl Into<String>) -> Self {
        Self(Fields { pattern: Some(pattern.into()), ..Fields::over(Kind::Fill, area) })
    }

    /// Fills the cells of a box that match a mask.
    pub fn replace(area: BlockBox, mask: impl Into<String>, pattern: impl Into<String>) -> Self {
        Self(Fields { pattern: Some(pattern.into()), ..Fields::over(Kind::Replace, area) }).mask(mask)
    }

    /// Fills the four upright sides of a box.
    pub fn walls(area: BlockBox, pattern: impl Into<String>) -> Self {
        Self(Fields { pattern: Some(pattern.into()), ..Fields::over(Kind::Walls, area) })
    }

    /// Fills a ball, which reaches `radius` cells beyond its centre.
    pub fn sphere(center: impl Into<BlockPos>, radius: f64, pattern: impl Into<String>) -> Self {
        let (center, pattern) = (Some(center.into()), Some(pattern.into()));
        Self(Fields { center, pattern, ..Fields::new(Kind::Sphere) }).radius(radius)
    }

    /// Fills a ball with its own radius along x, y and z.
    pub fn ellipsoid(center: impl Into<BlockPos>, radii: [f64; 3], pattern: impl Into<String>) -> Self {
        Self(Fields { radius: Some(OneOrThree::Three(radii)), ..Self::sphere(center, 0.0, pattern).0 })
    }

    /// Fills an upright cylinder. `center` is the middle of its lowest layer.
    pub fn cylinder(
        center: impl Into<BlockPos>,
        radius: f64,
        height: u32,
        pattern: impl Into<String>,
    ) -> Self {
        Self(Fields {
            op: Kind::Cylinder,
            height: Some(height.into()),
            ..Self::sphere(center, radius, pattern).0
        })
    }

    /// Draws a line, one cell thick unless it is given a [`radius`](Self::radius).
    pub fn line(from: impl Into<BlockPos>, to: impl Into<BlockPos>, pattern: impl Into<String>) -> Self {
        let (from, to) = (Some(from.into()), Some(to.into()));
        Self(Fields { from, to, pattern: Some(pattern.into()), ..Fields::new(Kind::Line) })
    }

    /// Raises the ground within a box.
    pub fn raise(area: BlockBox, by: u32) -> Self {
        Self(Fields { by: Some(OneOrThree::One(by.into())), ..Fields::over(Kind::Raise, area) })
    }

    /// Lowers the ground within a box.
    pub fn lower(area: BlockBox, by: u32) -> Self {
        Self(Fields { op: Kind::Lower, ..Self::raise(area, by).0 })
    }

    /// Evens out the ground within a box, in one pass unless it is given more [`passes`](Self::passes).
    pub fn smooth(area: BlockBox) -> Self {
        Self(Fields::over(Kind::Smooth, area))
    }

    /// Brings the ground within a box to one height.
    pub fn flatten(area: BlockBox, height: i32) -> Self {
        Self(Fields { height: Some(height.into()), ..Fields::over(Kind::Flatten, area) })
    }

    /// Moves the blocks of a box, and leaves air unless told what to [`leave`](Self::leave).
    pub fn move_box(area: BlockBox, by: [i32; 3]) -> Self {
        Self(Fields { by: Some(OneOrThree::Three(by.map(i64::from))), ..Fields::over(Kind::Move, area) })
    }

    /// Lays `count` copies of a box in a row beside it.
    pub fn stack(area: BlockBox, direction: Face, count: u32) -> Self {
        Self(Fields {
            direction: Some(direction),
            count: Some(count.into()),
            ..Fields::over(Kind::Stack, area)
        })
    }

    /// Turns a box clockwise as seen from above, by a multiple of 90 degrees. Its low corner stays where it is.
    pub fn rotate_box(area: BlockBox, degrees: i32) -> Self {
        Self(Fields { degrees: Some(degrees), ..Fields::over(Kind::Rotate, area) })
    }

    /// Mirrors a box in place.
    pub fn mirror_box(area: BlockBox, axis: Axis) -> Self {
        Self(Fields { axis: Some(axis), ..Fields::over(Kind::Mirror, area) })
    }

    /// Pastes the author's clipboard, where it was copied unless it is given a place with [`at`](Self::at).
    pub fn paste() -> Self {
        Self(Fields::new(Kind::Paste))
    }

    /// Pastes these blocks.
    #[doc(hidden)]
    pub fn paste_volume(volume: Arc<Volume>) -> Self {
        Self(Fields { blocks: Some(Blocks::Unpacked(volume)), ..Fields::new(Kind::Paste) })
    }

    /// Keeps the op to the cells that match a mask.
    pub fn mask(self, mask: impl Into<String>) -> Self {
        Self(Fields { mask: Some(mask.into()), ..self.0 })
    }

    /// Fixes the op's mixes and random shares.
    pub fn seed(self, seed: u64) -> Self {
        Self(Fields { seed: Some(seed), ..self.0 })
    }

    /// Writes only the shell of a sphere, or the side of a cylinder.
    pub fn hollow(self) -> Self {
        Self(Fields { hollow: Some(true), ..self.0 })
    }

    /// Thickens a line.
    pub fn radius(self, radius: f64) -> Self {
        Self(Fields { radius: Some(OneOrThree::One(radius)), ..self.0 })
    }

    /// Smooths this many times.
    pub fn passes(self, passes: u32) -> Self {
        Self(Fields { passes: Some(passes.into()), ..self.0 })
    }

    /// Has a move leave a pattern behind.
    pub fn leave(self, pattern: impl Into<String>) -> Self {
        Self(Fields { leave: Some(pattern.into()), ..self.0 })
    }

    /// Has a paste, a move or a stack carry no air.
    pub fn skip_air(self) -> Self {
        Self(Fields { skip_air: Some(true), ..self.0 })
    }

    /// Puts the low corner of a paste here, once it is mirrored and turned.
    pub fn at(self, at: impl Into<BlockPos>) -> Self {
        Self(Fields { at: Some(at.into()), ..self.0 })
    }

    /// Turns a paste clockwise as seen from above, by a multiple of 90 degrees.
    pub fn rotate(self, degrees: i32) -> Self {
        Self(Fields { rotate: Some(degrees), ..self.0 })
    }

    /// Mirrors a paste, before it is turned.
    pub fn mirror(self, axis: Axis) -> Self {
        Self(Fields { mirror: Some(axis), ..self.0 })
    }

    /// Has a paste keep its states exactly, without joining them to their neighbours.
    /// This holds only in an edit of nothing but such pastes.
    pub fn unsettled(self) -> Self {
        Self(Fields { settle: Some(false), ..self.0 })
    }

    /// The op's name in JSON.
    pub fn name(&self) -> &'static str {
        self.0.op.name()
    }

    /// Whether it pastes the author's clipboard.
    #[doc(hidden)]
    pub fn needs_clipboard(&self) -> bool {
        self.0.op == Kind::Paste && self.0.blocks.is_none()
    }

    /// Whether it sets one cell.
    #[doc(hidden)]
    pub fn is_set(&self) -> bool {
        self.0.op == Kind::Set
    }

    /// Decodes the blocks that came inline in JSON. Making the edit would do so too, but perhaps within a tick.
    #[doc(hidden)]
    pub fn unpack(ops: &mut [Self]) -> Result<(), EditError> {
        let mut unpacker = Unpacker::default();
        for (index, op) in ops.iter_mut().enumerate() {
            let Some(blocks) = &op.0.blocks else { continue };
            let volume = unpacker.unpack(blocks).map_err(|error| error.in_op(index, op))?;
            op.0.blocks = Some(Blocks::Unpacked(volume));
        }
        Ok(())
    }
}

impl<'de> Deserialize<'de> for Op {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let fields = Fields::deserialize(deserializer)?;
        fields.check().map_err(serde::de::Error::custom)?;
        Ok(Self(fields))
    }
}
