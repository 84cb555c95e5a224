//! Lower bounds on what a way costs.

use glam::DVec3;

use crate::marks::Marks;

/// What a block of height adds to a move, up or down.
const HEIGHT_COST: f64 = 0.5;
/// The most that [`span`] exceeds a straight line by.
const STRETCH: f64 = 1.2;
/// How many of the links that beat walking are told apart. The nearest to the start are taken.
const SHORTCUTS: usize = 8;

/// What it costs to go between two points over plain ground, in the lattice's eight directions.
#[inline]
pub(crate) fn span(a: DVec3, b: DVec3) -> f64 {
    let apart = (a - b).abs();
    let (long, short) = if apart.x > apart.z { (apart.x, apart.z) } else { (apart.z, apart.x) };
    long + (std::f64::consts::SQRT_2 - 1.0) * short + HEIGHT_COST * apart.y
}

/// A*'s heuristic. It never falls by more than a move costs, even along a link, so no spot is expanded twice.
pub(crate) struct Estimate {
    start: DVec3,
    goal: DVec3,
    /// How far short of the goal a path may end.
    allowance: f64,
    least_cost: f64,
    /// Where shortcuts begin, by their distance from the start. The last stands for all that are farther.
    entries: [(f64, DVec3); SHORTCUTS + 1],
    /// The least that is left to pay at the beginning of any shortcut.
    beyond_entry: f64,
}

impl Estimate {
    /// A path ends within `radius` of `goal`, or at `end`.
    pub fn new(marks: &Marks, start: DVec3, goal: DVec3, radius: f64, end: Option<DVec3>) -> Self {
        let mut estimate = Self {
            start,
            goal,
            allowance: (STRETCH * radius).max(end.map_or(0.0, |end| span(end, goal))),
            least_cost: marks.least_cost(),
            entries: [(f64::INFINITY, start); SHORTCUTS + 1],
            beyond_entry: f64::INFINITY,
        };
        for way in marks.ways().iter().filter(|way| way.cost < marks.least_cost() * span(way.from, way.to)) {
            estimate.beyond_entry = estimate.beyond_entry.min(way.cost + estimate.direct(way.to));
            let distance = span(start, way.from);
            if let Some(place) = estimate.entries.iter().position(|(other, _)| distance < *other) {
                estimate.entries[place..].rotate_right(1);
                estimate.entries[place] = (distance, way.from);
            }
        }
        estimate
    }

    #[inline]
    pub fn at(&self, point: DVec3) -> f64 {
        let direct = self.direct(point);
        if direct <= self.beyond_entry {
            return direct;
        }
        let to_others = (self.entries[SHORTCUTS].0 - span(self.start, point)).max(0.0);
        let near = self.entries[..SHORTCUTS].iter().take_while(|(distance, _)| distance.is_finite());
        let to_entry = near.fold(to_others, |least, (_, entry)| least.min(span(point, *entry)));
        direct.min(self.least_cost * to_entry + self.beyond_entry)
    }

    #[inline]
    fn direct(&self, point: DVec3) -> f64 {
        self.least_cost * (span(point, self.goal) - self.allowance).max(0.0)
    }
}
