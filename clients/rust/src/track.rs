//! A node's last few places, from which it is shown between and beyond them. Times are the server's, in seconds.

use std::collections::VecDeque;

use worldd_schema::{DQuat, DVec3, NodeId, Transform};

use crate::clock::Clock;

/// A second's worth at the highest send rate.
const MAX_SAMPLES: usize = 64;

/// The longest that a body is taken to go on as it did.
const MAX_AHEAD: f64 = 0.75;

/// The longest that a node takes from one place to the next, however seldom it is sent.
const MAX_SPAN: f64 = 1.0;

/// A node that has fallen behind the clock takes this share of the true time between its places.
const CATCHING_UP: f64 = 0.9;

/// An error shrinks to a half in this time, and one of more than this many blocks is not hidden at all.
const ERROR_HALF_LIFE: f64 = 0.06;
const MAX_ERROR: f64 = 4.0;

/// What a transform is relative to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Frame {
    #[default]
    World,
    Parent(NodeId),
    Carrier(NodeId),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Placement {
    pub frame: Frame,
    pub local: Transform,
}

/// What the server has said of a node's motion.
#[derive(Clone, Copy, Debug)]
pub struct Report {
    pub time: f64,
    pub place: Placement,
    pub is_teleport: bool,
    /// The end of the rest that it moves from.
    pub began: Option<f64>,
    pub is_at_rest: bool,
}

#[derive(Debug)]
pub struct Track {
    /// Oldest first, and never empty.
    samples: VecDeque<Sample>,
    /// The time between the last two.
    gap: f64,
    is_at_rest: bool,
    error: Fading,
}

#[derive(Clone, Copy, Debug)]
struct Sample {
    time: f64,
    /// When it is shown, which is later for a node that is sent too seldom for the clock's delay.
    due: f64,
    place: Placement,
    is_teleport: bool,
}

/// The difference between where something was shown and where it has turned out to be, which fades away.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fading {
    shift: DVec3,
    turn: DQuat,
    /// By the client's clock.
    since: f64,
}

impl Track {
    pub fn new(time: f64, place: Placement, is_at_rest: bool) -> Self {
        let samples = [Sample { time, due: time, place, is_teleport: false }].into();
        Self { samples, gap: MAX_SPAN, is_at_rest, error: Fading::default() }
    }

    /// With `is_body`, what [`Track::present`] gives does not jump.
    pub fn push(&mut self, report: Report, clock: &Clock, is_body: bool) {
        let Report { time, place, is_teleport, began, is_at_rest } = report;
        let before = is_body.then(|| self.present(clock));
        let last = self.last();
        let began = began.or((self.is_at_rest && !is_at_rest).then_some(time - clock.period));
        if let Some(began) = began.filter(|began| *began > last.time) {
            let held = Sample { time: began, due: began.max(last.due), is_teleport: false, ..last };
            self.samples.push_back(held);
            self.gap = MAX_SPAN;
        }
        self.append(time, place, is_teleport, clock.shown());
        self.is_at_rest = is_at_rest;
        self.error = match before.filter(|before| before.frame == place.frame && !is_teleport) {
            Some(before) => Fading::between(before.local, self.ahead(clock.present()).local, clock.now),
            None => Fading::default(),
        };
    }

    /// The places on both sides of a shown time, and how far it is from the first to the second.
    pub fn around(&self, shown: f64) -> (Placement, Placement, f64) {
        let next = self.samples.partition_point(|sample| sample.due <= shown);
        let from = self.samples[next.saturating_sub(1)];
        match self.samples.get(next).filter(|to| next > 0 && !to.is_teleport) {
            Some(to) => (from.place, to.place, (shown - from.due) / (to.due - from.due)),
            None => (from.place, from.place, 0.0),
        }
    }

    /// Where it is at a time near or after its last place, if it goes on as it did.
    pub fn ahead(&self, time: f64) -> Placement {
        let last = self.last();
        let earlier = self.samples.iter().nth_back(1).filter(|earlier| {
            let is_continued = earlier.place.frame == last.place.frame && !last.is_teleport;
            is_continued && earlier.time < last.time && !self.is_at_rest
        });
        let Some(earlier) = earlier else { return last.place };
        let share = ((time - last.time).min(MAX_AHEAD) / (last.time - earlier.time)).max(-1.0);
        let (from, mut local) = (earlier.place.local, last.place.local);
        local.position += (local.position - from.position) * share;
        local.rotation = DQuat::from_scaled_axis(turn_between(from, local) * share) * local.rotation;
        Placement { local, ..last.place }
    }

    /// Where it is shown at the present, with what is left of its last correction.
    pub fn present(&self, clock: &Clock) -> Placement {
        let place = self.ahead(clock.present());
        Placement { local: self.error.added_to(place.local, clock.now), ..place }
    }

    fn last(&self) -> Sample {
        self.samples[self.samples.len() - 1]
    }

    fn append(&mut self, time: f64, place: Placement, is_teleport: bool, shown: f64) {
        let last = self.samples.back_mut().expect("a track is never empty");
        let gap = (time - last.time).min(MAX_SPAN);
        if gap <= 0.0 {
            (last.place, last.is_teleport) = (place, last.is_teleport || is_teleport);
            return;
        }
        let span = if last.due < shown {
            // It has had to wait there, so it starts from now. Only if that is its habit does it take its time.
            last.due = shown;
            gap.min(self.gap)
        } else {
            gap * CATCHING_UP
        };
        let due = time.max(last.due + span);
        self.gap = gap;
        self.samples.push_back(Sample { time, due, place, is_teleport });
        while self.samples.len() > MAX_SAMPLES || self.samples.len() > 2 && self.samples[1].due <= shown {
            self.samples.pop_front();
        }
    }
}

impl Frame {
    pub fn node(self) -> Option<NodeId> {
        match self {
            Self::World => None,
            Self::Parent(node) | Self::Carrier(node) => Some(node),
        }
    }

    pub fn parent(self) -> Option<NodeId> {
        if let Self::Parent(node) = self { Some(node) } else { None }
    }
}

impl Placement {
    pub fn in_world(local: Transform) -> Self {
        Self { frame: Frame::World, local }
    }

    /// Its transform in the world, given that of its frame's node.
    pub fn on(self, anchor: Transform) -> Transform {
        let Self { frame, local } = self;
        match frame {
            Frame::World => local,
            Frame::Parent(_) => anchor.then(local),
            Frame::Carrier(_) => {
                Transform::at(anchor.point(local.position)).looking(anchor.yaw() + local.yaw(), local.pitch)
            }
        }
    }
}

impl Fading {
    pub fn between(shown: Transform, right: Transform, now: f64) -> Self {
        let shift = shown.position - right.position;
        if shift.length() > MAX_ERROR {
            return Self::default();
        }
        Self { shift, turn: (shown.rotation * right.rotation.conjugate()).normalize(), since: now }
    }

    pub fn added_to(&self, mut right: Transform, now: f64) -> Transform {
        let halvings = (now - self.since) / ERROR_HALF_LIFE;
        if halvings < 16.0 {
            let left = (-halvings).exp2();
            right.position += self.shift * left;
            right.rotation = DQuat::IDENTITY.slerp(self.turn, left) * right.rotation;
        }
        right
    }
}

/// The transform that lies a `share` of the way from one to another.
pub fn mix(mut from: Transform, to: Transform, share: f64) -> Transform {
    if share >= 1.0 {
        return to;
    }
    if share > 0.0 {
        from.position += (to.position - from.position) * share;
        from.rotation = from.rotation.slerp(to.rotation, share);
        from.pitch += (to.pitch - from.pitch) * share;
    }
    from
}

/// The shorter turn from one to another, as its axis times its angle.
pub fn turn_between(from: Transform, to: Transform) -> DVec3 {
    let turn = (to.rotation * from.rotation.conjugate()).normalize();
    if turn.w < 0.0 { -turn } else { turn }.to_scaled_axis()
}
