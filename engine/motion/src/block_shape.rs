//! What movement needs to know of each block state.

use glam::DVec3;
use worldd_blocks::{BlockState, Cuboid, MAX_BOXES};
use worldd_voxel::StateId;

use crate::exact::{snap, within};

/// The friction of ordinary ground, on which a walker's drag is as its settings say.
pub const ORDINARY_FRICTION: f64 = 0.6f32 as f64;

/// A box along the axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Aabb {
    /// The lowest corner.
    pub min: DVec3,
    /// The highest corner.
    pub max: DVec3,
}

/// How much of its cell a block stops bodies in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    /// None of it.
    Empty,
    /// Exactly all of it.
    Full,
    /// Some boxes, which may reach up to one block beyond it.
    Parts,
}

/// One block state. Boxes are counted from the cell's lowest corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BlockShape<'a> {
    /// What `boxes` amounts to.
    pub fill: Fill,
    /// What bodies can't enter. A full block has one.
    pub boxes: &'a [Aabb],
    /// What a player can point at.
    pub selection: &'a [Aabb],
    /// Its grip, from 0 to 1.
    pub friction: f64,
    /// The share of its speed that a falling body gets back.
    pub bounce: f64,
    /// Whether a body in its cell can climb.
    pub climbable: bool,
    /// Whether it is a liquid.
    pub liquid: bool,
    /// The height of a liquid's surface in its cell, and 0 for other blocks.
    pub depth: f64,
}

/// The shape of each [`StateId`]. An id beyond the table is a full cube, except that air is always empty.
#[derive(Clone, Debug, Default)]
pub struct Shapes {
    entries: Vec<Entry>,
    boxes: Vec<Aabb>,
    collision_overhang: Aabb,
    selection_overhang: Aabb,
}

impl Aabb {
    /// A whole cell.
    pub const CELL: Self = Self { min: DVec3::ZERO, max: DVec3::ONE };

    /// The same box somewhere else.
    #[inline]
    pub fn moved(self, by: DVec3) -> Self {
        Self { min: self.min + by, max: self.max + by }
    }

    /// Whether two boxes share some volume. Touching is not enough.
    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        self.min.cmplt(other.max).all() && other.min.cmplt(self.max).all()
    }

    #[inline]
    pub(crate) fn grown(self, by: f64) -> Self {
        Self { min: self.min - by, max: self.max + by }
    }

    /// All that the box passes through in a motion.
    #[inline]
    pub(crate) fn swept(self, motion: DVec3) -> Self {
        Self { min: self.min + motion.min(DVec3::ZERO), max: self.max + motion.max(DVec3::ZERO) }
    }

    pub(crate) fn centre(&self) -> DVec3 {
        (self.min + self.max) * 0.5
    }
}

impl Shapes {
    /// The number of states.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether it has no state yet.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Adds the state with the next id. Values beyond the limits of a block's declaration are cut to them.
    pub fn push(&mut self, state: &BlockState) {
        let start = self.boxes.len();
        append(&mut self.boxes, &state.collision, &mut self.collision_overhang);
        let middle = self.boxes.len();
        append(&mut self.boxes, &state.selection, &mut self.selection_overhang);
        let fill = match self.boxes[start..middle] {
            [] => Fill::Empty,
            [Aabb::CELL] => Fill::Full,
            _ => Fill::Parts,
        };
        let surface = state.look.quads.iter().flat_map(|quad| quad.corners).map(|at| at[1]).reduce(f32::max);
        self.entries.push(Entry {
            start: start as u32,
            boxes: (middle - start) as u8,
            selection: (self.boxes.len() - middle) as u8,
            fill,
            climbable: state.climbable,
            liquid: state.liquid,
            friction: within(state.friction.into(), 0.0, 1.0) as f32,
            bounce: within(state.bounce.into(), 0.0, 1.0) as f32,
            depth: if state.liquid { within(surface.unwrap_or(1.0).into(), 0.0, 1.0) as f32 } else { 0.0 },
        });
    }

    /// The shape of a state.
    #[inline]
    pub fn get(&self, state: StateId) -> BlockShape<'_> {
        let Some(entry) = self.entries.get(state.index()) else {
            return if state == StateId::AIR { AIR } else { UNKNOWN };
        };
        let (boxes, rest) = self.boxes[entry.start as usize..].split_at(entry.boxes.into());
        BlockShape {
            fill: entry.fill,
            boxes,
            selection: &rest[..entry.selection.into()],
            friction: entry.friction.into(),
            bounce: entry.bounce.into(),
            climbable: entry.climbable,
            liquid: entry.liquid,
            depth: entry.depth.into(),
        }
    }

    /// How far any state's collision boxes reach beyond their cell: `min` is at most 0 and `max` at least 0.
    #[inline]
    pub fn overhang(&self) -> Aabb {
        self.collision_overhang
    }

    pub(crate) fn selection_overhang(&self) -> Aabb {
        self.selection_overhang
    }
}

impl<'a> FromIterator<&'a BlockState> for Shapes {
    fn from_iter<T: IntoIterator<Item = &'a BlockState>>(states: T) -> Self {
        let mut shapes = Self::default();
        states.into_iter().for_each(|state| shapes.push(state));
        shapes
    }
}

/// A state's collision boxes lie at `start`, and its selection boxes after them.
#[derive(Clone, Copy, Debug)]
struct Entry {
    start: u32,
    boxes: u8,
    selection: u8,
    fill: Fill,
    climbable: bool,
    liquid: bool,
    friction: f32,
    bounce: f32,
    depth: f32,
}

const UNKNOWN: BlockShape<'static> = BlockShape {
    fill: Fill::Full,
    boxes: &[Aabb::CELL],
    selection: &[Aabb::CELL],
    friction: ORDINARY_FRICTION,
    bounce: 0.0,
    climbable: false,
    liquid: false,
    depth: 0.0,
};

const AIR: BlockShape<'static> = BlockShape { fill: Fill::Empty, boxes: &[], selection: &[], ..UNKNOWN };

fn append(boxes: &mut Vec<Aabb>, cuboids: &[Cuboid], overhang: &mut Aabb) {
    let corner = |at: [f32; 3]| DVec3::from(at.map(|axis| snap(within(axis.into(), -1.0, 2.0))));
    for cuboid in cuboids.iter().take(MAX_BOXES) {
        let (a, b) = (corner(cuboid.min), corner(cuboid.max));
        let (min, max) = (a.min(b), a.max(b));
        *overhang = Aabb { min: overhang.min.min(min), max: overhang.max.max(max - 1.0) };
        boxes.push(Aabb { min, max });
    }
}
