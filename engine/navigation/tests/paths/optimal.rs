//! The search against a plain Dijkstra, which has the manual's rules for a field of whole blocks.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use worldd_motion::WalkSettings;
use worldd_navigation::{Area, Link, Outcome, PathRequest};

use crate::world::{World, at, cells};

const SIDE: i32 = 16;

type Cell = [i32; 2];

struct Field {
    /// The height and the cost of each cell.
    ground: Vec<(i32, f64)>,
    links: Vec<(Cell, Cell, f64)>,
}

impl Field {
    fn get(&self, [x, z]: Cell) -> Option<(i32, f64)> {
        ((0..SIDE).contains(&x) && (0..SIDE).contains(&z)).then(|| self.ground[(x * SIDE + z) as usize])
    }

    fn move_cost(&self, [x, z]: Cell, [dx, dz]: Cell) -> Option<f64> {
        let (height, _) = self.get([x, z])?;
        let (next, cost) = self.get([x + dx, z + dz])?;
        if dx != 0 && dz != 0 {
            let ((left, left_cost), (right, right_cost)) = (self.get([x + dx, z])?, self.get([x, z + dz])?);
            return ([next, left, right] == [height; 3])
                .then(|| 2f64.sqrt() * cost.max(left_cost).max(right_cost));
        }
        let jump = if next > height { 0.5 } else { 0.0 };
        (-3..=1)
            .contains(&(next - height))
            .then(|| cost * (1.0 + 0.5 * f64::from((next - height).abs())) + jump)
    }

    fn cheapest(&self, from: Cell, goal: Cell) -> Option<f64> {
        let (mut open, mut done) = (vec![(0.0f64, from)], Vec::new());
        loop {
            open.sort_by(|a, b| b.0.total_cmp(&a.0));
            let (spent, cell) = open.pop().filter(|(spent, _)| spent.is_finite())?;
            if cell == goal {
                return Some(spent);
            } else if !done.contains(&cell) {
                done.push(cell);
                for side in (-1..=1).flat_map(|x| (-1..=1).map(move |z| [x, z])) {
                    let next = [cell[0] + side[0], cell[1] + side[1]];
                    open.extend(self.move_cost(cell, side).map(|cost| (spent + cost, next)));
                }
                let links = self
                    .links
                    .iter()
                    .filter(|link| link.0 == cell && self.get(link.1).unwrap().1.is_finite());
                open.extend(links.map(|link| (spent + link.2, link.1)));
            }
        }
    }
}

#[test]
fn paths_are_as_cheap_as_their_slack_promises() {
    let (mut found, mut missing) = (0, 0);
    for seed in 0..24 {
        let (mut random, mut world) = (Pcg64::seed_from_u64(seed), World::void());
        let mut field = Field { ground: Vec::new(), links: Vec::new() };
        for (x, z) in (0..SIDE).flat_map(|x| (0..SIDE).map(move |z| (x, z))) {
            let height = [0, 0, 0, 0, 0, 1, 1, 2, 3, 5][random.random_range(0..10)];
            let costs = [1.0, 1.0, 1.0, 1.0, 3.0, f32::INFINITY, if seed % 2 == 0 { 0.5 } else { 1.0 }];
            let cost = costs[random.random_range(0..costs.len())];
            world.fill([x, -1, z], [x, height - 1, z], "stone");
            world.navigator.add_area(Area::costly(cells([x, height, z], [x, height, z]), cost)).unwrap();
            field.ground.push((height, cost.into()));
        }
        let mut any_cell = || [(); 2].map(|()| random.random_range(0..SIDE));
        field.links = (0..seed).map(|n| (any_cell(), any_cell(), (n % 5) as f64)).collect();
        let feet = |cell: Cell| at(cell[0], field.get(cell).unwrap().0, cell[1]);
        for (from, to, cost) in &field.links {
            world.navigator.add_link(Link::carry(feet(*from), feet(*to)).cost(*cost as f32)).unwrap();
        }
        for (from, goal) in
            (0..20).map(|_| (any_cell(), any_cell())).filter(|it| field.get(it.0).unwrap().1.is_finite())
        {
            let best = field.cheapest(from, goal);
            for slack in [0.0, 0.25] {
                let request = PathRequest::to(feet(goal)).gaps(false).slack(slack);
                let path = world.find(WalkSettings::default(), feet(from), request);
                let is_right = best.map_or(path.outcome() == Outcome::NoWay, |best| {
                    path.is_complete() && (best - 1e-4..=best * (1.0 + slack) + 1e-4).contains(&path.cost())
                });
                assert!(is_right, "seed {seed}: {best:?} from {from:?} to {goal:?}, but {path:?}");
            }
            *if best.is_some() { &mut found } else { &mut missing } += 1;
        }
    }
    assert!(found > 100 && missing > 20, "{found} found and {missing} missing");
}
