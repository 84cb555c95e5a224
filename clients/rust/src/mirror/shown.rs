//! Where nodes are in the world: as last sent, as they are drawn, and as they will be.

use worldd_motion::{COMMAND_RATE, WalkState};
use worldd_schema::{DVec3, NodeId, Transform};

use super::nodes::Entry;
use super::solids::distance;
use crate::Mirror;
use crate::track::{Fading, Frame, Placement, mix};

/// The most anchors that are followed for one node. Carriers from different ticks can form a loop.
const MAX_ANCHORS: u32 = 256;

/// A body within the first distance of the player is shown at the present, and one beyond the second in the past.
const NEAR: f64 = 4.0;
const FAR: f64 = 12.0;

/// The player's own place.
#[derive(Debug, Default)]
pub struct Pose {
    /// As the server last said.
    confirmed: Option<Placement>,
    predicted: Placement,
    /// The same in the world, for when its carrier is not known.
    position: DVec3,
    /// The way back to where the last step started, and its time.
    stride: DVec3,
    stepped: f64,
    error: Fading,
}

/// Why the player's predicted place has changed.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Step,
    Correction,
    Teleport,
}

impl Mirror {
    /// Where to draw a node at the last time given.
    pub(crate) fn shown(&self, id: NodeId) -> Option<Transform> {
        self.shown_within(id, &mut { MAX_ANCHORS })
    }

    pub(super) fn latest(&self, place: Placement) -> Transform {
        self.compose(place, &|anchor| anchor.place, MAX_ANCHORS)
    }

    /// Where a node is at a time near the present, if all goes on as it did.
    pub(super) fn ahead(&self, entry: &Entry, time: f64) -> Transform {
        let place = |entry: &Entry| entry.track.as_ref().map_or(entry.place, |track| track.ahead(time));
        self.compose(place(entry), &place, MAX_ANCHORS)
    }

    /// Takes what the server says of the player's body.
    pub(crate) fn confirm(&mut self, state: &WalkState) {
        self.pose.confirmed = Some(self.placement(state));
        self.place_own_node();
    }

    /// Unless the player's node has a parent, the server sends the body's state instead of its place.
    pub(super) fn place_own_node(&mut self) {
        let place =
            self.pose.confirmed.filter(|place| place.frame.node().is_none_or(|id| self.node(id).is_some()));
        let own = self.own_node.and_then(|id| self.nodes.get_mut(id));
        if let Some((own, place)) = own.filter(|own| own.place.frame.parent().is_none()).zip(place) {
            let (id, old) = (own.id, std::mem::replace(&mut own.place, place));
            self.nodes.relink(id, old.frame, place.frame);
        }
    }

    /// Takes the player's predicted body.
    pub(crate) fn predict(&mut self, state: &WalkState, cause: Cause) {
        let (old, new, now) = (self.pose.predicted, self.placement(state), self.clock.now);
        let is_smooth = self.interpolates && cause != Cause::Teleport;
        let is_stride = is_smooth && cause == Cause::Step && old.frame == new.frame;
        let before = (is_smooth && !is_stride).then(|| self.own_shown(&mut { MAX_ANCHORS }));
        (self.pose.predicted, self.pose.position) = (new, state.position());
        if is_stride {
            (self.pose.stride, self.pose.stepped) = (old.local.position - new.local.position, now);
            return;
        }
        (self.pose.stride, self.pose.error) = Default::default();
        if let Some(before) = before {
            // Where the player looks is never in doubt, and must not lag.
            let after = self.own_shown(&mut { MAX_ANCHORS });
            self.pose.error = Fading::between(before.position.into(), after.position.into(), now);
        }
    }

    fn placement(&self, state: &WalkState) -> Placement {
        match state.riding().filter(|(carrier, _)| self.node(*carrier).is_some()) {
            Some((carrier, local)) => Placement { frame: Frame::Carrier(carrier), local },
            None => Placement::in_world(state.transform(&())),
        }
    }

    fn compose(&self, place: Placement, place_of: &dyn Fn(&Entry) -> Placement, depth: u32) -> Transform {
        match place.frame.node().and_then(|anchor| self.nodes.get(anchor)).filter(|_| depth > 0) {
            Some(anchor) => place.on(self.compose(place_of(anchor), place_of, depth - 1)),
            None => place.local,
        }
    }

    fn shown_within(&self, id: NodeId, anchors: &mut u32) -> Option<Transform> {
        *anchors = anchors.checked_sub(1)?;
        let entry = self.nodes.get(id);
        if Some(id) == self.own_node && entry.is_none_or(|own| own.place.frame.parent().is_none()) {
            return Some(self.own_shown(anchors));
        }
        let entry = entry?;
        let shown = match &entry.track {
            None => self.resolve(entry.place, anchors),
            Some(track) => {
                let (from, to, share) = track.around(self.clock.shown());
                let past = self.between(from, to, share, anchors);
                let place = past.map(|past| (past, self.nearness(entry)));
                place.and_then(|(past, nearness)| match nearness {
                    0.0 => Some(past),
                    _ => Some(mix(past, self.resolve(track.present(&self.clock), anchors)?, nearness)),
                })
            }
        };
        // An anchor of an earlier place may have left.
        Some(shown.unwrap_or_else(|| self.latest(entry.place)))
    }

    fn own_shown(&self, anchors: &mut u32) -> Transform {
        let Pose { predicted: mut place, position, stride, stepped, error, .. } = self.pose;
        let now = self.clock.now;
        place.local.position += stride * (1.0 - (now - stepped) * f64::from(COMMAND_RATE)).max(0.0);
        let mut lost = place.local;
        lost.position = position;
        error.added_to(self.resolve(place, anchors).unwrap_or(lost), now)
    }

    fn resolve(&self, place: Placement, anchors: &mut u32) -> Option<Transform> {
        place
            .frame
            .node()
            .map_or(Some(place.local), |anchor| Some(place.on(self.shown_within(anchor, anchors)?)))
    }

    fn between(&self, from: Placement, to: Placement, share: f64, anchors: &mut u32) -> Option<Transform> {
        if from.frame == to.frame {
            return self.resolve(Placement { local: mix(from.local, to.local, share), ..to }, anchors);
        }
        Some(mix(self.resolve(from, anchors)?, self.resolve(to, anchors)?, share))
    }

    /// How far a node is shown at the present, from 0 to 1. The player must see a body where they would meet it.
    fn nearness(&self, entry: &Entry) -> f64 {
        let Some((_, bounds)) = self.form(entry) else { return 0.0 };
        let player = match self.player().filter(|player| player.parent().is_some()) {
            Some(seated) => seated.transform(),
            None => self.latest(self.pose.predicted),
        };
        let away = distance(bounds, self.latest(entry.place), player.position);
        ((FAR - away) / (FAR - NEAR)).clamp(0.0, 1.0)
    }
}
