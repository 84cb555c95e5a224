//! What ops become once they are parsed and checked. An op is one step, or two if it also clears its source.

use std::sync::Arc;

use worldd_voxel::{BlockBox, Volume};

use crate::placement::Placement;
use crate::shape::{Shape, Size};

#[derive(Debug)]
pub(crate) enum Step {
    Paint(Paint),
    Transfer(Box<Transfer>),
    Sculpt(Box<Sculpt>),
}

/// One of the edit's masks, with the seed of its random shares.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Filter {
    pub mask: usize,
    pub seed: u64,
}

/// Fills a shape with one of the edit's patterns.
#[derive(Debug)]
pub(crate) struct Paint {
    pub shape: Shape,
    pub pattern: usize,
    pub seed: u64,
    pub filter: Option<Filter>,
    /// Whether it leaves air as it is.
    pub skip_air: bool,
}

/// Copies a box to another place.
#[derive(Debug)]
pub(crate) struct Transfer {
    pub source: Source,
    pub from: BlockBox,
    /// Where the first copy goes.
    pub placement: Placement,
    /// For a stack, how far each copy lies from the one before, along one axis. Otherwise zero.
    pub stride: [i64; 3],
    /// The box that the copies fill, as far as the world reaches.
    pub to: BlockBox,
    /// Whether it carries no air.
    pub skip_air: bool,
    /// Which cells it may overwrite.
    pub filter: Option<Filter>,
}

#[derive(Debug)]
pub(crate) enum Source {
    /// The world after this many steps, and which of its cells are carried.
    World { steps: usize, filter: Option<Filter> },
    /// A volume, and which of the edit's translations applies to it.
    Volume { volume: Arc<Volume>, translation: usize },
}

/// Moves the ground up or down in each x,z of a box.
#[derive(Debug)]
pub(crate) struct Sculpt {
    pub area: BlockBox,
    pub tool: Tool,
    /// Which ground moves, by its top cell.
    pub filter: Option<Filter>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Tool {
    Shift(i32),
    Flatten(i32),
    Smooth { passes: usize },
}

impl Step {
    /// Boxes in the world that cover all that it can change.
    pub fn writes(&self) -> Vec<BlockBox> {
        match self {
            Self::Paint(paint) => paint.shape.boxes(),
            Self::Transfer(transfer) => transfer.writes(),
            Self::Sculpt(sculpt) => vec![sculpt.area],
        }
    }

    pub fn size(&self) -> Size {
        match self {
            Self::Paint(paint) => paint.shape.size(),
            _ => Size::of(self.writes()),
        }
    }
}

impl Transfer {
    fn writes(&self) -> Vec<BlockBox> {
        match &self.source {
            Source::Volume { volume, .. } if self.skip_air => {
                let boxes = volume.chunks.keys().map(|pos| self.placement.image(pos.bounds()));
                let boxes: Vec<_> = boxes.filter_map(|area| area.intersection(self.to)).collect();
                // Shifted chunks each touch up to eight, so a dense volume is better served by its one box.
                let (sparse, whole) = (Size::of(boxes.iter().copied()), Size::of([self.to]));
                let is_dense = whole.chunks <= sparse.chunks && whole.cells <= 2 * sparse.cells;
                if is_dense { vec![self.to] } else { boxes }
            }
            _ => vec![self.to],
        }
    }
}
