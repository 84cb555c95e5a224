//! Which patches one client has, and which it is owed.

use std::collections::VecDeque;
use std::time::Duration;

use foldhash::HashMap;
use worldd_protocol::{Channel, PatchPos, PatchRecord, ServerMessage};
use worldd_replica::{Allowance, Outbox};
use worldd_voxel::ColumnPos;

use super::{Horizon, TOP_LEVEL};
use crate::chunk_frame::CHUNK_FRAME_BYTES;

/// How far the finest level reaches, in blocks. Each other reaches twice as far as the one before.
const FINEST_REACH: i32 = 384;

/// The patches are chosen anew when the view has moved this many columns, and dropped once they are twice as far out of reach.
const SLACK_COLUMNS: i32 = 2;

/// A patch or two a second. Otherwise each client would be sent the work of every builder within its horizon as it happens.
const UPDATE_BYTES_PER_SECOND: f64 = 2000.0;
const SAVED_UPDATES: Duration = Duration::from_secs(15);

/// How often a client that has all its patches looks for newer ones.
const CHECK_EVERY: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub struct HorizonFeed {
    /// What the client has asked for, in blocks.
    pub distance: u16,
    /// What `wanted` was chosen for.
    chosen_for: Option<(ColumnPos, u16)>,
    /// Coarsest first, then nearest first.
    wanted: Vec<PatchPos>,
    /// For each of those, the version that the client has, or 0.
    held: HashMap<PatchPos, u64>,
    dropped: Vec<PatchPos>,
    /// Those of which it has an old version, in the order in which that was noticed.
    outdated: VecDeque<PatchPos>,
    updates: Allowance,
    next_check: Duration,
}

impl HorizonFeed {
    pub fn new() -> Self {
        let (distance, chosen_for, wanted, held, dropped, outdated, next_check) = Default::default();
        let updates = Allowance::new(UPDATE_BYTES_PER_SECOND, SAVED_UPDATES);
        Self { distance, chosen_for, wanted, held, dropped, outdated, updates, next_check }
    }

    /// Whether its patches were chosen for another place or distance.
    pub fn is_outdated(&self, center: ColumnPos) -> bool {
        let is_close =
            |old: ColumnPos| (old.x - center.x).abs().max((old.z - center.z).abs()) < SLACK_COLUMNS;
        !self.chosen_for.is_some_and(|(old, distance)| is_close(old) && distance == self.distance)
    }

    /// Follows the centre of the view.
    pub fn look(&mut self, center: ColumnPos, horizon: &mut Horizon) {
        (self.chosen_for, self.next_check) = (Some((center, self.distance)), Duration::ZERO);
        let wanted = self.choose(center);
        let mut held = HashMap::default();
        for &pos in &wanted {
            held.insert(
                pos,
                self.held.remove(&pos).unwrap_or_else(|| {
                    horizon.watch(pos);
                    0
                }),
            );
        }
        self.outdated.retain(|pos| held.contains_key(pos));
        let old = std::mem::replace(&mut self.held, held);
        for pos in
            std::mem::replace(&mut self.wanted, wanted).into_iter().rev().filter(|pos| old.contains_key(pos))
        {
            self.dropped.extend((old[&pos] != 0).then_some(pos));
            horizon.release(pos);
        }
    }

    pub fn leave(&self, horizon: &mut Horizon) {
        self.wanted.iter().for_each(|pos| horizon.release(*pos));
    }

    /// Sends what is ready, for about `budget` bytes.
    pub fn send(&mut self, horizon: &Horizon, budget: u64, now: Duration, outbox: &mut Outbox) {
        if now < self.next_check {
            return;
        }
        self.next_check = now + CHECK_EVERY;
        let (stop_at, mut frame) = (outbox.queued_bytes + budget, Vec::new());
        self.dropped.drain(..).for_each(|pos| PatchRecord { pos, patch: &[] }.put(&mut frame));
        // Returns whether the budget had room.
        let mut put = |pos, patch| {
            let has_room = outbox.queued_bytes + (frame.len() as u64) < stop_at;
            if has_room {
                PatchRecord { pos, patch }.put(&mut frame);
            }
            if frame.len() >= CHUNK_FRAME_BYTES {
                outbox.push(Channel::Chunks, &ServerMessage::Horizon(std::mem::take(&mut frame).into()));
            }
            has_room
        };
        for &pos in &self.wanted {
            match (self.held[&pos], horizon.get(pos)) {
                (0, Some((patch, version))) if self.held.get(&parent(pos)) != Some(&0) && put(pos, patch) => {
                    self.held.insert(pos, version);
                }
                (0, _) => self.next_check = now,
                (held, Some((_, version))) if held != version && !self.outdated.contains(&pos) => {
                    self.outdated.push_back(pos)
                }
                _ => {}
            }
        }
        while let Some((&pos, (patch, version))) =
            self.outdated.front().and_then(|pos| Some((pos, horizon.get(*pos)?)))
            && self.updates.left(now) > 0.0
            && put(pos, patch)
        {
            self.updates.spend(patch.len() as f64);
            self.held.insert(pos, version);
            self.outdated.pop_front();
        }
        if !frame.is_empty() {
            outbox.push(Channel::Chunks, &ServerMessage::Horizon(frame.into()));
        }
    }

    fn choose(&self, center: ColumnPos) -> Vec<PatchPos> {
        let (distance, slack) = (i32::from(self.distance), 16 * SLACK_COLUMNS);
        let top = (0..TOP_LEVEL).find(|level| FINEST_REACH << level >= distance).unwrap_or(TOP_LEVEL);
        let mut wanted = Vec::new();
        for level in (0..=top).rev().filter(|_| distance > 0) {
            let (own, reach) = (PatchPos::of(level, center), distance.min(FINEST_REACH << level) + slack);
            let most = (reach + 2 * slack) / own.size() + 1;
            let square = (-most..=most)
                .flat_map(|x| (-most..=most).map(move |z| PatchPos { level, x: own.x + x, z: own.z + z }));
            let is_wanted = |pos: &PatchPos| {
                let reach = i64::from(if self.held.contains_key(pos) { reach + 2 * slack } else { reach });
                let has_parent = level == top || wanted.contains(&parent(*pos));
                pos.in_world() && distance_squared(*pos, center) <= reach * reach && has_parent
            };
            let mut found: Vec<_> = square.filter(is_wanted).collect();
            found.sort_by_key(|pos| distance_squared(*pos, center));
            wanted.extend(found);
        }
        wanted
    }
}

fn parent(pos: PatchPos) -> PatchPos {
    PatchPos { level: pos.level + 1, x: pos.x >> 1, z: pos.z >> 1 }
}

/// In blocks, from the middle of a column to the nearest point of a patch.
fn distance_squared(pos: PatchPos, column: ColumnPos) -> i64 {
    let gap = |(low, at): (i32, i32)| i64::from((16 * at + 8).clamp(low, low + pos.size()) - (16 * at + 8));
    pos.corner(0).into_iter().zip([column.x, column.z]).map(|axis| gap(axis).pow(2)).sum()
}
