//! A node's place over time.

use worldd_protocol::records::Anchor;
use worldd_schema::Transform;

use super::{Clock, Stamp};

/// Far below what the wire can tell apart, and above the rounding of a change of frame at the world's edge.
const NOISE: f64 = 1e-7;

#[derive(Clone, Copy, Debug, Default)]
pub struct Track {
    pub anchor: Anchor,
    pub transform: Transform,
    pub is_moving: bool,
    /// The last tick of the rest before its latest motion.
    pub began: Option<u64>,
    /// The tick of its last change.
    pub moved: u64,
    /// When it last came to rest.
    pub rested_at: Stamp,
}

impl Track {
    /// Takes the place of this tick. Returns whether feeds must hear of it, because a motion began or its anchor changed.
    pub fn go(&mut self, anchor: Anchor, transform: Transform, jumped: bool, clock: Clock) -> bool {
        let Transform { position, rotation, pitch, .. } = self.transform;
        let is_same = position.abs_diff_eq(transform.position, NOISE)
            && rotation.abs_diff_eq(transform.rotation, NOISE)
            && (pitch - transform.pitch).abs() <= NOISE;
        if is_same && anchor == self.anchor && !jumped {
            return false;
        }
        let is_news = !self.is_moving || anchor != self.anchor;
        if !self.is_moving {
            self.began = Some(clock.tick.saturating_sub(1));
        }
        (self.anchor, self.transform, self.is_moving, self.moved) = (anchor, transform, true, clock.tick);
        is_news
    }

    /// Tells its latest motion from those before.
    pub fn motion(&self) -> u32 {
        self.began.map_or(0, |began| (began as u32).wrapping_add(1))
    }

    /// Returns whether it has just come to rest.
    pub fn settle(&mut self, clock: Clock) -> bool {
        let rests = self.is_moving && self.moved + clock.rest_ticks <= clock.tick;
        if rests {
            (self.is_moving, self.rested_at) = (false, clock.stamp);
        }
        rests
    }
}
