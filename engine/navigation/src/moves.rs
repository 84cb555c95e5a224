//! The ways from one spot to others.

use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};

use crate::Travel;
use crate::body::{ceil, floor};
use crate::estimate::span;
use crate::spots::{Fit, Spot, SpotId};
use crate::survey::Survey;

/// In turn, so that each two in a row flank a diagonal.
const SIDES: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];
/// What a jump and a leap cost, besides their length.
const JUMP_COST: f64 = 0.5;
const LEAP_COST: f64 = 2.0;
/// What a block costs a body that is on its way out of where it may not be.
const TRESPASS_COST: f64 = 100.0;
/// How many times more it costs to swim with the head under.
const DIVE_COST: f64 = 1.5;
/// The highest bank that a swimmer gets onto, from its waist. The controller allows a little more.
const BANK: f64 = 1.0625;
/// The longest leap, from spot to spot.
const MAX_LEAP: i32 = 12;
/// How far below its start a leap may end. Ground that is lower counts as a gap.
const LEAP_DROP: f64 = 1.0;
/// How far up and down from a point its spot is looked for.
const LOCATE_RISE: f64 = 1.0;
const LOCATE_DROP: f64 = 4.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub to: SpotId,
    pub by: Travel,
    pub cost: f64,
}

impl Survey<'_> {
    /// Replaces `out` by the moves from a spot at which the body rests.
    pub fn moves(&mut self, id: SpotId, out: &mut Vec<Move>) {
        out.clear();
        let from = self.spots[id];
        let rise = self.greatest_rise(&from);
        let level = SIDES.map(|side| self.sideways(&from, side, rise, out));
        for (index, side) in SIDES.into_iter().enumerate() {
            if let (Some(left), Some(right)) = (level[index], level[(index + 1) % 4]) {
                self.diagonal(&from, side + SIDES[(index + 1) % 4], [left, right], out);
            }
        }
        if !from.is_plain || from.fit != Fit::Stands {
            self.upright(&from, out);
        }
        if !self.marks.ways().is_empty() {
            self.links(id, out);
        }
    }

    /// The spot that best stands for a point.
    pub fn locate(&mut self, point: DVec3) -> Option<SpotId> {
        let lattice = point.xz() - self.body.middle;
        let (low, high) =
            (IVec2::new(floor(lattice.x), floor(lattice.y)), IVec2::new(ceil(lattice.x), ceil(lattice.y)));
        let mut best = (f64::INFINITY, None);
        for column in [low, IVec2::new(high.x, low.y), IVec2::new(low.x, high.y), high] {
            let Some(id) = self.rest_near(column, point.y) else { continue };
            let (spot, feet) = (self.spots[id], self.feet(id));
            let is_cut_off = !spot.is_plain && spot.is_supported && !self.can_walk(point, feet);
            let off =
                feet.xz().distance(point.xz()) + (feet.y - point.y).abs() + f64::from(u8::from(is_cut_off));
            if off < best.0 {
                best = (off, Some(id));
            }
        }
        best.1
    }

    /// The cost of a column, if it is plain and a body at height `y` is afloat there, or else at most a step over
    /// its ground, as `fit` says.
    #[inline]
    pub fn level(&mut self, column: IVec2, y: f64, fit: Fit) -> Option<f32> {
        let entry = self.spot(column, y);
        let (rest, cost) = self.settle(entry, if fit == Fit::Stands { y - self.body.step } else { y })?;
        (self.spots[entry].is_plain && self.spots[rest].is_plain && self.spots[rest].fit == fit)
            .then_some(cost)
    }

    fn rest_near(&mut self, column: IVec2, y: f64) -> Option<SpotId> {
        let entry = self.raise(column, y, y + LOCATE_RISE)?;
        let (id, _) = self.settle(entry, y - LOCATE_DROP)?;
        if self.spots[id].is_supported || id != entry {
            return Some(id);
        }
        // On a ladder or in a liquid any height will do, but paths run at whole heights and along the surface.
        let whole =
            self.raise(column, ceil(y).into(), y + 1.0).or_else(|| self.raise(column, floor(y).into(), y));
        Some(whole.and_then(|whole| self.settle(whole, y - 1.0)).map_or(id, |(id, _)| id))
    }

    fn greatest_rise(&mut self, from: &Spot) -> f64 {
        let body = self.body;
        let step = if from.is_supported || from.fit == Fit::Swims { body.step } else { 0.0 };
        step.max(match from.fit {
            Fit::Swims if !self.is_submerged(from) => body.waist + BANK,
            Fit::Climbs if body.climb_cost.is_finite() => f64::from(floor(from.y) + 1) - from.y,
            Fit::Stands => body.jump,
            _ => 0.0,
        })
    }

    /// Adds the moves to one side. Returns the spot there if a diagonal may pass it.
    #[inline]
    fn sideways(&mut self, from: &Spot, side: IVec2, rise: f64, out: &mut Vec<Move>) -> Option<SpotId> {
        let (column, body) = (from.column + side, self.body);
        // Stairs take two steps in one block.
        let entry = self.raise(column, from.y, from.y + rise.max(2.0 * body.step))?;
        let next = &self.spots[entry];
        // Most moves are over flat ground, and need none of what follows.
        if is_flat(from) && is_flat(next) && next.y == from.y && rise <= body.height {
            out.push(Move { to: entry, by: Travel::Walk, cost: next.cost.into() });
            return Some(entry);
        }
        let found = self.enter(from, entry, rise);
        out.extend(found);
        let to = found.map(|found| self.spots[found.to]);
        if to.is_none_or(|to| is_gap(from, &to)) && self.spots[entry].y == from.y {
            out.extend(self.leap(from, side));
        }
        // A body that jumps higher than it is tall may also get on top of what it fits under.
        let stride = body.height.max(0.5);
        let mut y = self.spots[entry].y + stride;
        while y < from.y + rise
            && let Some(ledge) = self.raise(column, y, from.y + rise)
        {
            if self.spots[ledge].is_supported {
                out.extend(self.enter(from, ledge, rise));
            }
            y = self.spots[ledge].y + stride;
        }
        let is_level = |to: Spot| from.is_plain && to.is_plain && to.fit == from.fit;
        found
            .filter(|found| matches!(found.by, Travel::Walk | Travel::Swim) && to.is_some_and(is_level))
            .map(|found| found.to)
    }

    /// The move that passes into the next column at `entry`, and ends wherever the body comes to rest there.
    #[inline]
    fn enter(&mut self, from: &Spot, entry: SpotId, greatest_rise: f64) -> Option<Move> {
        let (body, over) = (self.body, self.spots[entry].y);
        // A fall ends at the top of a ladder or a liquid, though the spot lies lower.
        let (id, cost) = self.settle(entry, over - body.drop - (body.waist + 0.25).max(1.0))?;
        let to = self.spots[id];
        let (rise, fall) = (over - from.y, over - to.y);
        let is_plain = from.is_plain && to.is_plain && self.spots[entry].is_plain;
        let (start, end) =
            lane(from.feet(body.middle), to.feet(body.middle), to.column - from.column, body.middle);
        let is_on_foot = |spot: &Spot| spot.is_supported && spot.fit != Fit::Swims;
        let is_afoot = is_on_foot(from) && is_on_foot(&to);
        if !is_plain && is_afoot && self.can_walk(start, end) {
            return self.priced(from, id, Travel::Walk, cost);
        }
        if rise > greatest_rise || to.fit == Fit::Stands && fall > body.drop {
            return None;
        }
        let by = match (from.fit, to.fit) {
            _ if fall > body.step => Travel::Drop,
            (Fit::Swims, _) => Travel::Swim,
            (Fit::Climbs, _) if !from.is_supported || rise > body.step => Travel::Climb,
            _ if rise > body.step => Travel::Jump,
            (_, Fit::Swims) => Travel::Swim,
            // A body on a corner of the lattice runs out of ground before its middle is on the ladder.
            _ if !to.is_supported => (body.middle != 0.0).then_some(Travel::Climb)?,
            _ if is_plain => Travel::Walk,
            _ => return None,
        };
        let (a, b, head) = (start.xz(), end.xz(), over + body.height);
        let is_clear = if is_plain {
            // Parts of blocks may hang anywhere over its cells.
            rise == 0.0
                || self.is_clear(body.between(a, a.midpoint(b), over.max(from.y + body.height), head))
                    && (rise <= body.height || self.is_clear(body.between(a, a, from.y, head)))
        } else {
            (!to.is_supported || !matches!(by, Travel::Climb | Travel::Swim) || self.can_reach(from, &to, a))
                && self.is_clear(body.between(a, b, over, head))
                && self.is_clear(body.between(a, a, from.y, head))
                && self.is_clear(body.between(b, b, to.y, head))
        };
        if is_clear { self.priced(from, id, by, cost) } else { None }
    }

    /// Whether a climber or a swimmer at `start` meets a ledge before its middle leaves the cell that holds it up.
    fn can_reach(&mut self, from: &Spot, ledge: &Spot, start: DVec2) -> bool {
        let (body, side) = (self.body, (ledge.column - from.column).as_dvec2());
        let is_high = ledge.y - from.y > body.step;
        if !is_high && (from.is_supported || from.fit == Fit::Swims) {
            return true;
        }
        // The controller feels for a wide body's ladder ahead of its middle.
        let along = start.dot(side);
        let on_ladder = along.ceil() - along - (body.radius - 0.5).max(0.0) - 1.0 / 32.0;
        let reach = if from.fit == Fit::Climbs { on_ladder.min(0.45) } else { 0.45 };
        let bottom = if is_high { from.y + body.step } else { ledge.y - 1.0 / 32.0 };
        reach > 0.0 && !self.is_clear(body.between(start, start + side * reach, bottom, ledge.y))
    }

    /// Both spots beside a diagonal must be as good to walk on as its ends, so that it cuts no corner.
    #[inline]
    fn diagonal(
        &mut self,
        from: &Spot,
        direction: IVec2,
        flanks: [SpotId; 2],
        out: &mut Vec<Move>,
    ) -> Option<()> {
        let step = if from.fit == Fit::Stands { self.body.step } else { 0.0 };
        let entry = self.raise(from.column + direction, from.y, from.y + step)?;
        let (id, _) = self.settle(entry, from.y - step).filter(|(id, _)| !self.spots[*id].is_expanded)?;
        let corners = [id, flanks[0], flanks[1]];
        let top = corners.iter().fold(from.y, |top, id| top.max(self.spots[*id].y));
        if top != from.y {
            self.level(from.column, top, from.fit)?;
        }
        let mut cost = 0f32;
        for id in corners {
            let spot = &self.spots[id];
            let is_known = spot.y == top && spot.is_plain && spot.fit == from.fit;
            cost = cost.max(if is_known { spot.cost } else { self.level(spot.column, top, from.fit)? });
        }
        out.extend(self.priced(
            from,
            id,
            if from.fit == Fit::Swims { Travel::Swim } else { Travel::Walk },
            cost,
        ));
        Some(())
    }

    /// A jump to the first ground beyond a gap.
    fn leap(&mut self, from: &Spot, side: IVec2) -> Option<Move> {
        let body = self.body;
        let is_firm = |spot: &Spot| spot.fit == Fit::Stands && spot.is_plain && !spot.is_slippery;
        let mut cost = 1f32;
        for distance in 1..=MAX_LEAP {
            if !is_firm(from) || !body.can_leap(distance.into(), 0.0) {
                break;
            }
            let entry = self.raise(from.column + side * distance, from.y, from.y + body.jump)?;
            let rest = self.settle(entry, from.y - LEAP_DROP.min(body.drop));
            let Some((id, last_cost)) = rest.filter(|(id, _)| !is_gap(from, &self.spots[*id])) else {
                cost = cost.max(self.spots[entry].cost);
                continue;
            };
            let to = self.spots[id];
            let (a, b) = (from.feet(body.middle).xz(), to.feet(body.middle).xz());
            let (ahead, head) = (side.as_dvec2(), from.y + body.apex + body.height);
            let can_land = distance > 1 && is_firm(&to) && body.can_leap(distance.into(), to.y - from.y);
            let is_clear = can_land
                && self.is_air(body.between(a, b, from.y.max(to.y), head))
                && (to.y == from.y
                    || self.is_clear(body.between(a + ahead, b - ahead, from.y.min(to.y), head)));
            return if is_clear { self.priced(from, id, Travel::Leap, cost.max(last_cost)) } else { None };
        }
        None
    }

    /// Adds the moves up and down a ladder or a liquid, and onto the end of a ladder.
    fn upright(&mut self, from: &Spot, out: &mut Vec<Move>) {
        let body = self.body;
        let (above, below) = (f64::from(floor(from.y) + 1), f64::from(ceil(from.y) - 1));
        let can_rise = from.fit != Fit::Stands || above - from.y <= body.jump;
        for y in [above, below].into_iter().skip(usize::from(!can_rise)) {
            let Some(entry) = self.raise(from.column, y, y.max(from.y)) else { continue };
            let Some((id, cost)) = self.settle(entry, from.y - body.drop.max(1.0)) else { continue };
            let to = self.spots[id];
            let by = match (from.fit, to.fit) {
                _ if to.y == from.y || (to.y > from.y) != (y > from.y) => continue,
                // A swimmer floats too low to reach a ladder over its head.
                (Fit::Swims, Fit::Climbs) if to.y > from.y => continue,
                (Fit::Climbs, _) | (_, Fit::Climbs) if body.climb_cost.is_finite() => Travel::Climb,
                (Fit::Swims, _) => Travel::Swim,
                _ => continue,
            };
            let (end, head) = (to.feet(body.middle).xz(), from.y.max(to.y) + body.height);
            if self.is_clear(body.between(end, end, from.y.min(to.y), head)) {
                out.extend(self.priced(from, id, by, cost));
            }
        }
    }

    fn links(&mut self, id: SpotId, out: &mut Vec<Move>) {
        let here = self.spots[id].lattice(self.body.middle);
        for way in self.marks.ways_near(here) {
            if (way.from.y - here.y).abs() > LOCATE_DROP || self.locate(way.from) != Some(id) {
                continue;
            }
            if let Some(to) = self.locate(way.to).filter(|to| self.spots[*to].cost.is_finite()) {
                let ends = span(here, way.from) + span(way.to, self.spots[to].lattice(self.body.middle));
                out.push(Move { to, by: Travel::Link(way.link), cost: way.cost + ends });
            }
        }
    }

    /// `None` if the body may not go there.
    #[inline]
    fn priced(&mut self, from: &Spot, id: SpotId, by: Travel, cost: f32) -> Option<Move> {
        let (body, to) = (self.body, self.spots[id]);
        let (effort, extra) = match by {
            _ if to.fit == Fit::Swims && self.is_submerged(&to) => (body.swim_cost * DIVE_COST, 0.0),
            _ if to.fit == Fit::Swims => (body.swim_cost, 0.0),
            Travel::Climb => (2.0 * body.climb_cost, 0.0),
            Travel::Jump => (1.0, JUMP_COST),
            Travel::Leap => (1.0, LEAP_COST),
            _ => (1.0, 0.0),
        };
        let mut each = effort * f64::from(cost);
        if each == f64::INFINITY {
            each = (from.cost == f32::INFINITY).then_some(TRESPASS_COST)?;
        }
        Some(Move { to: id, by, cost: each * span(from.lattice(0.0), to.lattice(0.0)) + extra })
    }

    fn is_submerged(&mut self, spot: &Spot) -> bool {
        self.is_liquid(spot.feet(self.body.middle) + DVec3::Y * self.body.height)
    }
}

/// The ends of a move to one side, put in line with whichever of them stands farther aside.
#[inline]
pub(crate) fn lane(from: DVec3, to: DVec3, side: IVec2, middle: f64) -> (DVec3, DVec3) {
    let across = if side.x == 0 { 0 } else { 2 };
    if from[across] == to[across] {
        return (from, to);
    }
    let aside = (DVec2::new(from[across], to[across]) - middle).map(|axis| (axis - axis.round()).abs());
    let (mut start, mut end) = (from, to);
    if aside.x > aside.y {
        end[across] = from[across];
    } else {
        start[across] = to[across];
    }
    (start, end)
}

fn is_flat(spot: &Spot) -> bool {
    spot.is_plain && matches!(spot.fit, Fit::Stands) && spot.cost < f32::INFINITY
}

/// Whether a leap would pass over a spot, and not end on it.
fn is_gap(from: &Spot, spot: &Spot) -> bool {
    spot.fit == Fit::Swims || spot.y < from.y - LEAP_DROP
}
