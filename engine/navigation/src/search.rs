//! A* over spots.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{DVec3, Vec3Swizzles};
use worldd_voxel::{BlockBox, BlockPos};

use crate::estimate::{Estimate, span};
use crate::moves::Move;
use crate::spots::SpotId;
use crate::steer::ARRIVAL;
use crate::survey::Survey;
use crate::{Outcome, Path, PathRequest, Travel};

/// A search that has looked at this many spots is out of budget. It bounds memory whatever the body and the drop.
const MAX_SPOTS: usize = 1 << 19;
/// So is one that has read this many cells for each expansion of its budget, which only a giant does.
const MAX_READS_PER_EXPANSION: u64 = 8192;

/// Memory that is kept from one search to the next.
#[derive(Debug, Default)]
pub(crate) struct Search {
    /// The bits of each estimate, and then the spot's id inverted, so that of equals the newest goes first.
    open: BinaryHeap<Reverse<u64>>,
    moves: Vec<Move>,
    trail: Vec<SpotId>,
}

impl Search {
    pub fn run(&mut self, survey: &mut Survey<'_>, from: DVec3, request: &PathRequest, path: &mut Path) {
        path.reset(Outcome::NoStart);
        if let Some(start) = survey.locate(from) {
            let end = survey.locate(request.goal);
            let goal = end.map_or(request.goal, |end| request.goal.with_y(survey.spots[end].y));
            if from.distance(goal) <= request.within {
                path.outcome = Outcome::Complete;
                return path.push(from, Travel::Walk);
            }
            let mut last = self.explore(survey, start, (goal, end), request, path);
            let is_short = Some(last) == end && survey.feet(last).distance(goal) > request.within - ARRIVAL;
            path.cost = survey.spots[last].spent;
            self.trail.clear();
            self.trail.push(last);
            while last != start {
                last = survey.spots[last].parent;
                self.trail.push(last);
            }
            self.trail.reverse();
            survey.smooth(from, &self.trail, is_short.then_some(goal), path);
        }
        if !path.is_complete() {
            path.searched = Some(searched(survey, from));
        }
    }

    /// Returns the spot at which the path ends.
    fn explore(
        &mut self,
        survey: &mut Survey<'_>,
        start: SpotId,
        (goal, end): (DVec3, Option<SpotId>),
        request: &PathRequest,
        path: &mut Path,
    ) -> SpotId {
        let (middle, radius, weight) =
            (survey.body.middle, (request.within - ARRIVAL).max(0.0), 1.0 + request.slack);
        let place = |survey: &Survey<'_>, id| survey.spots[id].lattice(middle);
        let estimate = Estimate::new(
            survey.marks,
            place(survey, start),
            goal,
            radius,
            end.map(|end| place(survey, end)),
        );
        let mut nearest = (f64::INFINITY, start);
        survey.spots[start].spent = 0.0;
        self.open.clear();
        self.open.push(Reverse((!start).into()));
        path.outcome = Outcome::NoWay;
        while let Some(Reverse(key)) = self.open.pop() {
            let id = !(key as SpotId);
            if std::mem::replace(&mut survey.spots[id].is_expanded, true) {
                continue;
            }
            let (here, spent) = (place(survey, id), survey.spots[id].spent);
            if Some(id) == end || here.distance_squared(goal) <= radius * radius {
                path.outcome = Outcome::Complete;
                return id;
            }
            if span(here, goal) < nearest.0 {
                nearest = (span(here, goal), id);
            }
            if path.expansions == request.budget
                || survey.spots.all().len() > MAX_SPOTS
                || survey.reads > u64::from(request.budget.max(64)) * MAX_READS_PER_EXPANSION
            {
                path.outcome = Outcome::OutOfBudget;
                break;
            }
            path.expansions += 1;
            survey.moves(id, &mut self.moves);
            for &Move { to, by, cost } in &self.moves {
                let next = &mut survey.spots[to];
                if !next.is_expanded && spent + cost < next.spent {
                    (next.spent, next.parent, next.by) = (spent + cost, id, by);
                    let whole = (next.spent + weight * estimate.at(next.lattice(middle))) as f32;
                    self.open.push(Reverse(u64::from(whole.to_bits()) << 32 | u64::from(!to)));
                }
            }
        }
        nearest.1
    }
}

fn searched(survey: &Survey<'_>, from: DVec3) -> BlockBox {
    let points = survey.spots.all().iter().map(|spot| spot.lattice(survey.body.middle));
    let (min, max) = points.fold((from, from), |(min, max), point| (min.min(point), max.max(point)));
    let space = survey.body.between(min.xz(), max.xz(), min.y, max.y + survey.body.height + survey.body.jump);
    BlockBox::new(BlockPos::containing(space.min - 2.0), BlockPos::containing(space.max + 1.0))
}
