//! Placing a held block against a face, and using a block.

use std::f64::consts::FRAC_PI_2;

use worldd_voxel::{BlockPos, Face, StateId};

use crate::geometry::left_of;
use crate::settle::Role;
use crate::{Catalog, Preset};

/// Where a player clicked, and which way they looked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Click {
    /// The clicked cell.
    pub against: BlockPos,
    /// Its clicked face.
    pub face: Face,
    /// Whether the click was in the upper half of the cell.
    pub upper_half: bool,
    /// The player's yaw, in radians.
    pub yaw: f64,
}

/// Why a block can't be placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PlaceError {
    /// A cell that the block needs holds another.
    #[error("the cell {0} is occupied; break its block first")]
    Occupied(BlockPos),
    /// A ladder or a torch has nothing to hold it.
    #[error("nothing can hold that block at {0}; place it against a full side")]
    Unsupported(BlockPos),
    /// A cell that the block needs is outside the world.
    #[error("the cell {0} is outside the world")]
    OutOfWorld(BlockPos),
    /// A cell that the block needs is not loaded.
    #[error("the cell {0} is not loaded; try again")]
    NotLoaded(BlockPos),
}

impl Catalog {
    /// The writes for placing `held` against a clicked face. They, and the cells that are read, lie within two
    /// cells of the clicked one. Joins and corners are left to [`Catalog::settle`].
    pub fn place(
        &self,
        held: StateId,
        click: Click,
        block: impl Fn(BlockPos) -> Option<StateId>,
    ) -> Result<Vec<(BlockPos, StateId)>, PlaceError> {
        let read = |at: BlockPos| match at.in_world() {
            true => block(at).ok_or(PlaceError::NotLoaded(at)),
            false => Err(PlaceError::OutOfWorld(at)),
        };
        let claim =
            |at| if self.entry(read(at)?).is_replaceable { Ok(()) } else { Err(PlaceError::Occupied(at)) };
        let preset = self.block(held).map_or(Preset::Cube, |block| block.preset);
        let clicked = read(click.against)?;

        let open_half = match click.face {
            Face::Up => "bottom",
            Face::Down => "top",
            _ => "",
        };
        if self.is_same_slab(held, clicked) && self.value(clicked, "type") == open_half {
            return Ok(vec![(click.against, self.with(clicked, &[("type", "double")]))]);
        }
        // A block that takes the clicked one's cell lies as if the floor had been clicked.
        let (at, face) = match self.entry(clicked).is_replaceable {
            true => (click.against, Face::Up),
            false => (click.face.beyond(click.against), click.face),
        };
        let there = read(at)?;
        if self.is_same_slab(held, there) && self.value(there, "type") != "double" {
            return Ok(vec![(at, self.with(there, &[("type", "double")]))]);
        }
        claim(at)?;

        let look = looked_at(click.yaw);
        let is_side = Face::SIDES.contains(&face);
        let half = if face == Face::Down || (is_side && click.upper_half) { "top" } else { "bottom" };
        let beside = |side: Face| read(side.beyond(at)).ok();
        let state = match preset {
            Preset::Column => self.with(held, &[("axis", ["x", "y", "z"][face as usize / 2])]),
            Preset::Facing => self.with(held, &[("facing", look.opposite().name())]),
            Preset::Slab => self.with(held, &[("type", half)]),
            Preset::Stairs => self.with(held, &[("facing", look.name()), ("half", half)]),
            Preset::Trapdoor => {
                let facing = if is_side { face } else { look.opposite() };
                self.with(held, &[("facing", facing.name()), ("half", half)])
            }
            Preset::Ladder | Preset::Torch => {
                let is_held = |facing: &Face| match (facing, beside(facing.opposite())) {
                    (Face::Down, _) | (_, None) => false,
                    (Face::Up, Some(floor)) => preset == Preset::Torch && self.can_stand_on(floor),
                    (_, Some(wall)) => self.entry(wall).is_solid(*facing),
                };
                let choices =
                    [face, look.opposite(), Face::Up, left_of(look), left_of(look).opposite(), look];
                let facing = choices.into_iter().find(is_held).ok_or(PlaceError::Unsupported(at))?;
                self.with(held, &[("facing", facing.name())])
            }
            Preset::Door => {
                let above = Face::Up.beyond(at);
                claim(above)?;
                let values =
                    [("facing", look.name()), ("hinge", self.hinge(look, beside)), ("half", "lower")];
                let lower = self.with(held, &values);
                return Ok(vec![(at, lower), (above, self.with(lower, &[("half", "upper")]))]);
            }
            _ => held,
        };
        Ok(vec![(at, state)])
    }

    /// The writes for using a block: a trapdoor, or both cells of a door, open or shut. Empty if it does nothing.
    pub fn use_block(
        &self,
        at: BlockPos,
        block: impl Fn(BlockPos) -> Option<StateId>,
    ) -> Vec<(BlockPos, StateId)> {
        let read = |at: BlockPos| at.in_world().then(|| block(at)).flatten();
        let opens = |state: &StateId| {
            self.entry(*state).is_usable
                && self
                    .block(*state)
                    .is_some_and(|block| matches!(block.preset, Preset::Door | Preset::Trapdoor))
        };
        let Some(state) = read(at).filter(opens) else { return Vec::new() };
        let open = [("open", if self.value(state, "open") == "true" { "false" } else { "true" })];
        let mut writes = vec![(at, self.with(state, &open))];
        if let Role::Door { block, is_upper, .. } = self.entry(state).role {
            let other_at = if is_upper { Face::Down } else { Face::Up }.beyond(at);
            let is_partner = |other: &StateId| matches!(self.entry(*other).role, Role::Door { block: b, is_upper: u, .. } if b == block && u != is_upper);
            writes.extend(read(other_at).filter(is_partner).map(|other| (other_at, self.with(other, &open))));
        }
        writes
    }

    fn is_same_slab(&self, a: StateId, b: StateId) -> bool {
        let both = self.block(a).zip(self.block(b));
        both.is_some_and(|(a, b)| a.preset == Preset::Slab && a.first == b.first)
    }

    fn can_stand_on(&self, floor: StateId) -> bool {
        let floor = self.entry(floor);
        floor.is_solid(Face::Up) || matches!(floor.role, Role::Joiner { .. })
    }

    /// Opposite to a door beside it, so that the two make a pair. Otherwise at the wall, or else on the left.
    fn hinge(&self, look: Face, beside: impl Fn(Face) -> Option<StateId>) -> &'static str {
        let (left, right) = (left_of(look), left_of(look).opposite());
        let is_door = |side| {
            let is_door = |state| matches!(self.entry(state).role, Role::Door { .. });
            beside(side).is_some_and(|state| is_door(state) && self.value(state, "facing") == look.name())
        };
        let is_wall =
            |side: Face| beside(side).is_some_and(|state| self.entry(state).is_solid(side.opposite()));
        if !is_door(right) && (is_door(left) || (is_wall(right) && !is_wall(left))) {
            "right"
        } else {
            "left"
        }
    }
}

/// The side nearest to a yaw. One that is not a number looks north.
fn looked_at(yaw: f64) -> Face {
    Face::SIDES[(-yaw / FRAC_PI_2).round().rem_euclid(4.0) as usize % 4]
}
