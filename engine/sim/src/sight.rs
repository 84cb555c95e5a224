//! Which chunks of a view an open path leads to from the player.
//!
//! It knows of a chunk only which of its faces are joined, so it may find a path where there is none. It misses only
//! those that leave the view, or leave a chunk by the face that they entered by. No line of sight does either.

use std::collections::VecDeque;

use worldd_protocol::View;
use worldd_voxel::{ChunkPos, Face, Openings};

/// The most steps in one send.
const MAX_STEPS: usize = 32_768;

/// The 27 chunks around the centre are within the player's reach, whatever lies between.
pub const NEAR_SQUARED: u64 = 3;

/// How soon a player may see a chunk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// A path that never turns back leads there, as any line of sight is.
    InSight,
    /// Some other path does.
    AroundCorners,
    /// None has been found.
    #[default]
    Sealed,
}

#[derive(Clone, Copy, Debug, Default)]
struct Seen {
    rank: Rank,
    /// A bit for each face that a path has left by.
    exits: u8,
    openings: Option<Openings>,
}

/// A chunk, and the face that a path enters it by.
type Step = (ChunkPos, Face);

/// A search that goes on as chunks load.
#[derive(Debug)]
pub struct Sight {
    view: View,
    /// The chunk that the player is in.
    origin: ChunkPos,
    /// For the cube around the view.
    seen: Vec<Seen>,
    /// By rank. The second starts once the first has ended.
    steps: [VecDeque<Step>; 2],
}

impl Sight {
    pub fn new(view: View, origin: ChunkPos) -> Self {
        let seen = vec![Seen::default(); (2 * usize::from(view.radius) + 1).pow(3)];
        let mut sight = Self { view, origin, seen, steps: Default::default() };
        Face::ALL.into_iter().for_each(|face| sight.leave(origin, face, Rank::InSight));
        sight
    }

    /// Goes as far as it can. `openings` is `None` for a chunk that has yet to load.
    pub fn search(&mut self, openings: impl Fn(ChunkPos) -> Option<Openings>) {
        let mut budget = MAX_STEPS;
        for rank in [Rank::InSight, Rank::AroundCorners] {
            let mut waiting = Vec::new();
            while let Some((pos, entry)) = self.steps[rank as usize].pop_front_if(|_| budget > 0) {
                budget -= 1;
                let index = self.index(pos);
                let seen = &mut self.seen[index];
                (seen.rank, seen.openings) = (seen.rank.min(rank), seen.openings.or_else(|| openings(pos)));
                let Some(openings) = seen.openings else {
                    waiting.push((pos, entry));
                    continue;
                };
                let taken = seen.exits;
                for exit in Face::ALL
                    .into_iter()
                    .filter(|exit| taken >> *exit as u8 & 1 == 0 && openings.join(entry, *exit))
                {
                    self.seen[index].exits |= 1 << exit as u8;
                    self.leave(pos, exit, rank);
                }
            }
            self.steps[rank as usize].extend(waiting);
            if !self.steps[rank as usize].is_empty() {
                return;
            }
        }
    }

    /// The rank of a chunk of the view, as far as the search has come.
    pub fn rank(&self, pos: ChunkPos) -> Rank {
        if self.view.distance_squared(pos) <= NEAR_SQUARED {
            Rank::InSight
        } else {
            self.seen[self.index(pos)].rank
        }
    }

    /// The rank that more chunks may yet be found to have, or `Sealed` once the search has ended.
    pub fn frontier(&self) -> Rank {
        let open = [Rank::InSight, Rank::AroundCorners]
            .into_iter()
            .find(|rank| !self.steps[*rank as usize].is_empty());
        open.unwrap_or(Rank::Sealed)
    }

    /// What the search took a chunk's openings to be, if it has been there.
    pub fn assumed(&self, pos: ChunkPos) -> Option<Openings> {
        self.seen[self.index(pos)].openings
    }

    fn leave(&mut self, from: ChunkPos, exit: Face, rank: Rank) {
        let (axis, step) = (exit as usize / 2, 2 * (exit as i32 % 2) - 1);
        let (mut to, origin): ([i32; 3], [i32; 3]) = (from.into(), self.origin.into());
        let turns_back = (to[axis] - origin[axis]) * step < 0;
        to[axis] += step;
        if self.view.contains(to.into()) && ChunkPos::from(to).in_world() {
            let rank = if turns_back { Rank::AroundCorners } else { rank };
            self.steps[rank as usize].push_back((to.into(), exit.opposite()));
        }
    }

    fn index(&self, pos: ChunkPos) -> usize {
        let (View { center, radius }, side) = (self.view, 2 * usize::from(self.view.radius) + 1);
        let offsets = [pos.x - center.x, pos.z - center.z, pos.y - center.y];
        offsets.into_iter().fold(0, |index, offset| index * side + (offset + i32::from(radius)) as usize)
    }
}
