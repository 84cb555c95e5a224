//! The order in which a client is sent the chunks that it is owed.

use glam::{DVec3, Vec3};
use worldd_voxel::{BlockPos, ChunkPos, Openings};

use super::{ChunkFeed, Holding};
use crate::sight::{NEAR_SQUARED, Rank, Sight};
use crate::viewer::Outlook;

/// So few chunks go within a round trip in any order, and are not worth a search. A step at the default radius brings fewer.
const FEW: usize = 512;

/// Others' edits make a client's search start again at most once in this many ticks.
const SEARCH_TICKS: u64 = 15;

/// The most chunks that one send considers.
const MAX_CANDIDATES: usize = 2048;

/// Distances count from where the player will be in this many seconds, but at most this many chunks ahead.
const LEAD_SECONDS: f64 = 1.5;
const MAX_LEAD: f64 = 3.0;

/// Where a player is, looks and goes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Focus {
    chunk: ChunkPos,
    forward: Vec3,
    /// In chunks.
    lead: Vec3,
}

impl Focus {
    pub fn new(position: DVec3, forward: DVec3, velocity: DVec3) -> Self {
        let lead = (velocity * LEAD_SECONDS / 16.0).clamp_length_max(MAX_LEAD).as_vec3();
        Self { chunk: BlockPos::containing(position).chunk(), forward: forward.as_vec3(), lead }
    }

    /// Lower goes first. A chunk straight behind counts as twice as far as one straight ahead.
    fn score(&self, offset: Vec3) -> f32 {
        (offset - self.lead).length_squared() * (2.5 - 1.5 * offset.normalize_or_zero().dot(self.forward))
    }
}

impl ChunkFeed {
    pub fn aim(&mut self, mut focus: Focus, hides_sealed: bool) {
        focus.chunk = if self.view.contains(focus.chunk) { focus.chunk } else { self.view.center };
        self.sight.take_if(|_| hides_sealed && focus.chunk != self.focus.chunk);
        self.focus = focus;
    }

    /// The owed chunks that may go now, most urgent first, and the rank that others may yet join.
    pub(super) fn candidates(&mut self, outlook: &Outlook<'_>) -> (Vec<(Rank, ChunkPos)>, Rank) {
        let is_there =
            |pos: &mut ChunkPos| outlook.grid.peek(*pos).is_some() || outlook.unreadable.contains(pos);
        self.owed.extend(self.loading.extract_if(.., is_there));
        self.search(outlook);
        let frontier = self.sight.as_ref().map_or(Rank::Sealed, |sight| sight.frontier());
        let ChunkPos { x, y, z } = self.view.center;
        let key = |&pos: &ChunkPos| {
            let rank = match &self.sight {
                // An answer may wait for what the client already shows.
                Some(sight) if sight.rank(pos) > Rank::InSight && self.holdings[&pos] != Holding::Stale => {
                    sight.rank(pos)
                }
                _ => Rank::InSight,
            };
            let score = match self.view.distance_squared(pos) {
                near @ ..=NEAR_SQUARED => near as u32,
                _ => (1.0
                    + self.focus.score(Vec3::from([pos.x - x, pos.y - y, pos.z - z].map(|it| it as f32))))
                .to_bits(),
            };
            (rank <= frontier).then_some((rank, score, pos))
        };
        let mut keyed: Vec<_> = self.owed.iter().filter_map(key).collect();
        if keyed.len() > MAX_CANDIDATES {
            keyed.select_nth_unstable(MAX_CANDIDATES);
            keyed.truncate(MAX_CANDIDATES);
        }
        keyed.sort_unstable();
        (keyed.into_iter().map(|(rank, _, pos)| (rank, pos)).collect(), frontier)
    }

    fn search(&mut self, outlook: &Outlook<'_>) {
        let (hides, tick) = (outlook.settings.hides_sealed_chunks, outlook.scene.tick());
        let pending = self.owed.len() + self.loading.len() + self.view.nearest_first(self.scanned).len();
        if !hides && pending <= if self.sight.is_some() { 0 } else { FEW } {
            self.sight = None;
            return;
        }
        let openings = |pos| match outlook.grid.snapshot(pos) {
            // Changes are told of only in chunks that are watched.
            _ if hides && !self.holdings.contains_key(&pos) => None,
            Some((chunk, _)) => Some(chunk.openings(outlook.catalog.walls())),
            None => outlook.unreadable.contains(&pos).then_some(Openings::default()),
        };
        if let Some(sight) = self.sight.as_ref().filter(|_| hides) {
            let has_changed =
                |pos: &ChunkPos| sight.assumed(*pos).is_some_and(|old| openings(*pos) != Some(old));
            self.is_sight_outdated |= self.changes.iter().any(has_changed);
        }
        self.changes.clear();
        let has_ended = self.sight.as_ref().is_some_and(|sight| sight.frontier() == Rank::Sealed);
        if self.sight.is_none() || hides && has_ended && self.is_sight_outdated && tick >= self.next_search_at
        {
            self.sight = Some(Box::new(Sight::new(self.view, self.focus.chunk)));
            (self.is_sight_outdated, self.next_search_at) = (false, tick + SEARCH_TICKS);
        }
        let Some(sight) = self.sight.as_mut().filter(|sight| sight.frontier() < Rank::Sealed) else { return };
        sight.search(openings);
        for pos in self.hidden.extract_if(.., |pos| sight.rank(*pos) < Rank::Sealed) {
            self.holdings.insert(pos, Holding::Again);
            self.owed.push(pos);
        }
    }
}
