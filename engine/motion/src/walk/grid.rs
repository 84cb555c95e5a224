//! The blocks that lie along the axes of the walker's frame.

use smallvec::SmallVec;
use worldd_voxel::NotLoaded;

use super::obstacle::{Block, boxes};
use crate::{Aabb, Cursor};

/// Room for the boxes around one walker. The caller holds it, since moving it would cost as much as filling it.
pub(super) type Boxes = SmallVec<[(Aabb, Block); 24]>;

pub(super) struct Grid<'a> {
    pub cursor: Cursor<'a>,
    /// The world's, if these are its blocks.
    border: Option<f64>,
    /// An area whose boxes are all in `known`, and whether a liquid or a ladder is near it.
    gathered: Option<(Aabb, bool)>,
    known: &'a mut Boxes,
}

impl<'a> Grid<'a> {
    #[inline]
    pub fn new(cursor: Cursor<'a>, border: Option<f64>, known: &'a mut Boxes) -> Self {
        Self { cursor, border, gathered: None, known }
    }

    /// Turns to a carrier's blocks. Nothing must have been gathered.
    pub fn of_carrier(self, cursor: Cursor<'a>) -> Self {
        Self { cursor, border: None, ..self }
    }

    /// Reads once the blocks that most of a step's questions are about. This changes no answer.
    #[inline]
    pub fn gather(&mut self, area: Aabb) {
        let mut fits = true;
        let has_medium = boxes(&mut self.cursor, self.border, area, |found, block| {
            // The border's boxes are cut to the area that is asked about.
            fits &= block.is_some() && self.known.len() < self.known.inline_size();
            if fits {
                self.known.push((found, block));
            }
        });
        self.gathered = has_medium.ok().filter(|_| fits).map(|has_medium| (area, has_medium));
    }

    /// Visits the boxes that overlap an area, and says whether a liquid or a ladder may be near.
    #[inline]
    pub fn boxes(&mut self, area: Aabb, mut visit: impl FnMut(Aabb, Block)) -> Result<bool, NotLoaded> {
        match &self.gathered {
            Some((all, has_medium)) if all.min.cmple(area.min).all() && area.max.cmple(all.max).all() => {
                self.known.iter().filter(|(found, _)| found.overlaps(&area)).for_each(|it| visit(it.0, it.1));
                Ok(*has_medium)
            }
            _ => self.read(area, &mut visit),
        }
    }

    #[inline(never)]
    fn read(&mut self, area: Aabb, visit: &mut dyn FnMut(Aabb, Block)) -> Result<bool, NotLoaded> {
        boxes(&mut self.cursor, self.border, area, visit)
    }
}
