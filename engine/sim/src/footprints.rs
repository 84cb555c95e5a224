//! Where a player has lately been, and the speed check on one whose client says where they are.

use std::collections::VecDeque;
use std::time::Duration;

use glam::DVec3;
use worldd_replica::Allowance;
use worldd_voxel::BlockPos;

/// Moves that a stalled network delivers at once must not look like one fast move.
const SAVED_TRAVEL: Duration = Duration::from_secs(2);

const PRINT_STEP: Duration = Duration::from_millis(125);

/// Places that a player has lately been at, and when. An edit that later moves have overtaken is judged by them.
#[derive(Debug)]
pub struct Footprints(VecDeque<(Duration, DVec3)>);

#[derive(Debug)]
pub struct SpeedCheck {
    sequence: u64,
    travel: Allowance,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Moved,
    Outdated,
    Impossible,
}

impl Footprints {
    pub fn new() -> Self {
        Self(VecDeque::with_capacity(SAVED_TRAVEL.div_duration_f64(PRINT_STEP) as usize + 1))
    }

    pub fn add(&mut self, position: DVec3, now: Duration) {
        if self.0.back().is_none_or(|(then, _)| now >= *then + PRINT_STEP) {
            while self.0.pop_front_if(|(then, _)| now >= *then + SAVED_TRAVEL).is_some() {}
            self.0.push_back((now, position));
        }
    }

    pub fn recent(&self, now: Duration) -> impl Iterator<Item = DVec3> {
        self.0.iter().filter(move |(then, _)| now < *then + SAVED_TRAVEL).map(|(_, position)| *position)
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

impl SpeedCheck {
    pub fn new(max_speed: f64) -> Self {
        Self { sequence: 0, travel: Allowance::new(max_speed, SAVED_TRAVEL) }
    }

    pub fn judge(&mut self, sequence: u64, from: DVec3, to: DVec3, now: Duration) -> Verdict {
        if sequence <= self.sequence {
            return Verdict::Outdated;
        }
        self.sequence = sequence;
        match BlockPos::containing(to).in_world() && self.travel.take(to.distance(from), now) {
            true => Verdict::Moved,
            false => Verdict::Impossible,
        }
    }
}
