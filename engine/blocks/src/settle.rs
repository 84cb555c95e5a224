//! Settling: fences join, stairs turn corners, and the halves of a door stay together.
//!
//! One pass is final, because no rule reads what another changes. Joins and corners read only a neighbour's
//! kind, facing and solid faces. The two cells of a door decide from the same facts, and a door only ever
//! takes or leaves a cell that nothing joins.

use std::borrow::Borrow;

use worldd_voxel::{BlockBox, BlockPos, Chunk, ChunkPos, Face, LocalPos, StateId};

use crate::declared::Declared;
use crate::geometry::left_of;
use crate::spec::Spec;
use crate::{Catalog, Preset};

/// How a state takes part in settling. States are numbered within their block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Inert,
    /// `alone` has no joins, and each side adds its stride.
    Joiner {
        kind: Preset,
        alone: u16,
        strides: [u16; 4],
        joins: [bool; 4],
    },
    /// Each later `shape` adds the stride.
    Stairs {
        facing: Face,
        is_top: bool,
        straight: u16,
        stride: u16,
    },
    Door {
        block: u32,
        is_upper: bool,
        partner: u16,
    },
}

impl Catalog {
    /// What settling changes in `part`, which lies in one chunk, in the order of the cells.
    ///
    /// `chunk` gives a chunk before and after the batch. If it gives `None`, what depends on that chunk is left
    /// alone. Only cells that changed, or touch one that did, settle. The result for a cell depends only on it and
    /// its six neighbours, so it is the same however a batch is cut into parts. Each chunk is asked for at most
    /// once, and only when it is needed.
    pub fn settle<C: Borrow<Chunk>>(
        &self,
        part: BlockBox,
        mut chunk: impl FnMut(ChunkPos) -> Option<(C, C)>,
    ) -> Vec<(LocalPos, StateId)> {
        let pos = part.min().chunk();
        let in_world = part.intersection(pos.bounds()).and_then(|part| part.intersection(BlockBox::WORLD));
        let Some(mut part) = in_world else { return Vec::new() };
        let Some(own) = chunk(pos) else { return Vec::new() };
        let mut view = View { pos, own, beside: Default::default(), chunk };

        let after: &Chunk = view.own.1.borrow();
        if !after.counts().any(|(state, _)| self.is_reactive(state)) {
            // All that can happen here is that a door in the chunk below grows into the lowest layer.
            let floor = BlockPos::new(part.max().x, pos.origin().y, part.max().z);
            let is_door = |(state, _)| matches!(self.entry(state).role, Role::Door { is_upper: false, .. });
            if part.min().y != floor.y
                || !after.counts().any(|(state, _)| self.is_free(state))
                || !Face::Down.beyond(floor).in_world()
                || !view.beside(Face::Down).is_some_and(|(_, below)| below.borrow().counts().any(is_door))
            {
                return Vec::new();
            }
            part = BlockBox::new(part.min(), floor);
        }

        let settle = |at: BlockPos| {
            let cell = view.own(at);
            let settled = self.settled(at, cell, &mut view)?;
            let mut touched = Face::ALL.into_iter().filter_map(|face| view.beyond(at, face));
            (settled != cell.after && (cell.changed() || touched.any(Cell::changed)))
                .then_some((at.local(), settled))
        };
        part.cells().filter_map(settle).collect()
    }

    /// What a cell should hold, or `None` to leave it alone.
    fn settled(&self, at: BlockPos, cell: Cell, view: &mut impl Around) -> Option<StateId> {
        let state = match self.entry(cell.after).role {
            Role::Joiner { kind, alone, strides, joins } => {
                let add = |side: usize| {
                    let face = Face::SIDES[side];
                    let joins = view.beyond(at, face).map_or(joins[side], |other| {
                        let other = self.entry(other.after);
                        other.is_solid(face.opposite())
                            || matches!(other.role, Role::Joiner { kind: k, .. } if k == kind)
                    });
                    u16::from(joins) * strides[side]
                };
                alone + (0..4).map(add).sum::<u16>()
            }
            Role::Stairs { facing, is_top, straight, stride } => {
                straight + stride * self.stair_shape(at, facing, is_top, view)?
            }
            Role::Door { is_upper: false, .. } => {
                let above = Face::Up.beyond(at).in_world().then(|| view.beyond(at, Face::Up));
                let Some(above) = above else { return Some(StateId::AIR) };
                return Some(self.door(cell, above?).map_or(StateId::AIR, |[lower, _]| lower));
            }
            Role::Door { is_upper: true, .. } => {
                return Some(
                    self.door(view.beyond(at, Face::Down)?, cell).map_or(StateId::AIR, |[_, upper]| upper),
                );
            }
            Role::Inert if self.is_free(cell.after) => {
                return Some(self.door(view.beyond(at, Face::Down)?, cell)?[1]);
            }
            Role::Inert => return None,
        };
        Some(self.sibling(cell.after, state.into()))
    }

    /// The whole door that two stacked cells make, if they make one.
    fn door(&self, lower: Cell, upper: Cell) -> Option<[StateId; 2]> {
        let Role::Door { block, is_upper: false, partner } = self.entry(lower.after).role else {
            return None;
        };
        let can_grow = match self.entry(upper.after).role {
            Role::Door { block: other, is_upper: true, partner: wanted } if other == block => {
                return Some(match upper.changed() && !lower.changed() {
                    true => [self.sibling(lower.after, wanted.into()), upper.after],
                    false => [lower.after, self.sibling(upper.after, partner.into())],
                });
            }
            // The upper half of another door has lost its partner, and goes.
            Role::Door { is_upper, .. } => is_upper,
            _ => self.is_free(upper.after),
        };
        (can_grow && lower.changed()).then(|| [lower.after, self.sibling(lower.after, partner.into())])
    }

    /// The place of a stair's shape in `STAIR_SHAPES`.
    fn stair_shape(&self, at: BlockPos, facing: Face, is_top: bool, view: &mut impl Around) -> Option<u16> {
        let mut stair_at = |side: Face| {
            Some(match self.entry(view.beyond(at, side)?.after).role {
                Role::Stairs { facing, is_top: other, .. } if other == is_top => Some(facing),
                _ => None,
            })
        };
        let is_across = |other: &Face| *other != facing && *other != facing.opposite();
        let right = |other: Face| u16::from(other != left_of(facing));
        // A stair keeps its shape on a side where a straight run goes on.
        if let Some(other) = stair_at(facing)?.filter(is_across)
            && stair_at(other.opposite())? != Some(facing)
        {
            return Some(3 + right(other));
        }
        if let Some(other) = stair_at(facing.opposite())?.filter(is_across)
            && stair_at(other)? != Some(facing)
        {
            return Some(1 + right(other));
        }
        Some(0)
    }

    /// Whether a door may grow into a cell. Nothing joins such a cell, so no neighbour has to settle again.
    fn is_free(&self, state: StateId) -> bool {
        let entry = self.entry(state);
        entry.is_replaceable
            && entry.role == Role::Inert
            && Face::SIDES.iter().all(|side| !entry.is_solid(*side))
    }
}

impl Role {
    pub fn new(block: &Declared, state: usize, spec: &Spec<'_>) -> Self {
        let stride = |name| block.axis(name).map_or(0, |axis| axis.stride as u16);
        match block.preset {
            kind @ (Preset::Fence | Preset::Wall | Preset::Pane) => {
                let sides = Face::SIDES.map(Face::name);
                let alone = sides.iter().fold(state, |state, side| block.with(state, side, "false")) as u16;
                Self::Joiner {
                    kind,
                    alone,
                    strides: sides.map(stride),
                    joins: sides.map(|side| spec.value(side) == "true"),
                }
            }
            Preset::Stairs => Self::Stairs {
                facing: spec.facing(),
                is_top: spec.value("half") == "top",
                straight: block.with(state, "shape", "straight") as u16,
                stride: stride("shape"),
            },
            Preset::Door => {
                let is_upper = spec.value("half") == "upper";
                let partner = block.with(state, "half", if is_upper { "lower" } else { "upper" }) as u16;
                Self::Door { block: block.first as u32, is_upper, partner }
            }
            _ => Self::Inert,
        }
    }

    /// The state that it would have with no neighbours, if they shape it.
    pub fn unjoined(self) -> Option<usize> {
        match self {
            Self::Joiner { alone: state, .. } | Self::Stairs { straight: state, .. } => Some(state.into()),
            Self::Inert | Self::Door { .. } => None,
        }
    }
}

#[derive(Clone, Copy)]
struct Cell {
    before: StateId,
    after: StateId,
}

impl Cell {
    fn read<C: Borrow<Chunk>>((before, after): &(C, C), at: BlockPos) -> Self {
        Self { before: before.borrow().get(at.local()), after: after.borrow().get(at.local()) }
    }

    fn changed(self) -> bool {
        self.before != self.after
    }
}

trait Around {
    /// The neighbour of a cell, or `None` if its chunk is unknown. Beyond the world is air.
    fn beyond(&mut self, at: BlockPos, face: Face) -> Option<Cell>;
}

/// A chunk, and those of its six neighbours that have been asked for.
struct View<C, F> {
    pos: ChunkPos,
    own: (C, C),
    beside: [Option<Option<(C, C)>>; 6],
    chunk: F,
}

impl<C: Borrow<Chunk>, F: FnMut(ChunkPos) -> Option<(C, C)>> View<C, F> {
    fn own(&self, at: BlockPos) -> Cell {
        Cell::read(&self.own, at)
    }

    fn beside(&mut self, face: Face) -> Option<&(C, C)> {
        let BlockPos { x, y, z } = face.beyond(BlockPos::new(self.pos.x, self.pos.y, self.pos.z));
        self.beside[face as usize].get_or_insert_with(|| (self.chunk)(ChunkPos::new(x, y, z))).as_ref()
    }
}

impl<C: Borrow<Chunk>, F: FnMut(ChunkPos) -> Option<(C, C)>> Around for View<C, F> {
    fn beyond(&mut self, at: BlockPos, face: Face) -> Option<Cell> {
        match face.beyond(at) {
            next if next.chunk() == self.pos => Some(self.own(next)),
            next if !next.in_world() => Some(Cell { before: StateId::AIR, after: StateId::AIR }),
            next => self.beside(face).map(|pair| Cell::read(pair, next)),
        }
    }
}
