//! Boxes in which only some may build.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use worldd_voxel::{BlockBox, BlockPos, PlayerId};

use super::Role;

/// A protected box.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region {
    /// Its name in its world.
    pub name: String,
    /// Its lowest corner.
    pub min: BlockPos,
    /// Its highest.
    pub max: BlockPos,
    /// The lowest role that builds in it without being a member.
    pub role: Role,
    /// Who else may.
    pub members: BTreeSet<PlayerId>,
}

impl Region {
    /// The smallest one around a cell decides, so that a plot can lie in a protected town.
    pub(super) fn ruling(regions: &[Self], cell: BlockPos) -> Option<&Self> {
        regions
            .iter()
            .filter(|region| region.area().contains(cell))
            .min_by_key(|region| region.area().volume())
    }

    pub(super) fn admits(&self, player: PlayerId, role: Role) -> bool {
        role >= self.role || self.members.contains(&player)
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.area().intersection(other.area()).is_some()
    }

    pub(super) fn area(&self) -> BlockBox {
        BlockBox::new(self.min, self.max)
    }
}
