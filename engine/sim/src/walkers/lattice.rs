//! Finds the walkers near a place. The scene's own grid holds all nodes, and can't be read while physics writes it.

use foldhash::HashMap;
use glam::DVec3;

const CELL_BITS: u32 = 3;

const NONE: u32 = u32::MAX;

type Cell = (i32, i32);

/// Squares of 8 by 8 blocks, each a linked list of slots, so that moving allocates nothing.
#[derive(Debug, Default)]
pub struct Lattice {
    heads: HashMap<Cell, u32>,
    links: Vec<Option<Link>>,
}

#[derive(Clone, Copy, Debug)]
struct Link {
    cell: Cell,
    previous: u32,
    next: u32,
}

impl Lattice {
    pub fn place(&mut self, slot: u32, at: DVec3) {
        let cell = cell_of(at);
        if self.links.len() <= slot as usize {
            self.links.resize(slot as usize + 1, None);
        }
        if self.links[slot as usize].is_some_and(|link| link.cell == cell) {
            return;
        }
        self.remove(slot);
        let next = self.heads.insert(cell, slot).unwrap_or(NONE);
        self.link(next).into_iter().for_each(|link| link.previous = slot);
        self.links[slot as usize] = Some(Link { cell, previous: NONE, next });
    }

    pub fn remove(&mut self, slot: u32) {
        let Some(Link { cell, previous, next }) = self.links.get_mut(slot as usize).and_then(Option::take)
        else {
            return;
        };
        self.link(next).into_iter().for_each(|link| link.previous = previous);
        match self.link(previous) {
            Some(link) => link.next = next,
            None if next == NONE => _ = self.heads.remove(&cell),
            None => _ = self.heads.insert(cell, next),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.heads.is_empty()
    }

    /// Visits at least those whose x and z lie in a box, in an order that depends only on the calls so far.
    pub fn near(&self, min: DVec3, max: DVec3, mut visit: impl FnMut(u32)) {
        let (min, max) = (cell_of(min), cell_of(max));
        let cells = (u64::from(max.0.abs_diff(min.0)) + 1) * (u64::from(max.1.abs_diff(min.1)) + 1);
        if self.is_empty() {
        } else if cells > self.links.len() as u64 {
            let is_inside = |(x, z): Cell| (min.0..=max.0).contains(&x) && (min.1..=max.1).contains(&z);
            let inside =
                (0..).zip(&self.links).filter(|(_, link)| link.is_some_and(|link| is_inside(link.cell)));
            inside.for_each(|(slot, _)| visit(slot));
        } else {
            for cell in (min.0..=max.0).flat_map(|x| (min.1..=max.1).map(move |z| (x, z))) {
                let mut slot = self.heads.get(&cell).copied().unwrap_or(NONE);
                while let Some(Some(link)) = self.links.get(slot as usize) {
                    visit(std::mem::replace(&mut slot, link.next));
                }
            }
        }
    }

    fn link(&mut self, slot: u32) -> Option<&mut Link> {
        self.links.get_mut(slot as usize)?.as_mut()
    }
}

fn cell_of(at: DVec3) -> Cell {
    (at.x.floor() as i32 >> CELL_BITS, at.z.floor() as i32 >> CELL_BITS)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn it_finds_what_a_plain_search_finds() {
        let (mut random, mut lattice, mut places) =
            (rand_pcg::Pcg64::seed_from_u64(1), Lattice::default(), [None; 60]);
        for _ in 0..5000 {
            let (slot, removes) = (random.random_range(0..places.len()), random.random_bool(0.2));
            let mut point =
                || DVec3::new(random.random_range(-50.0..50.0), 0.0, random.random_range(-50.0..50.0));
            let (at, a, b) = (point(), point(), point());
            places[slot] = (!removes).then_some(at);
            if removes {
                lattice.remove(slot as u32)
            } else {
                lattice.place(slot as u32, at)
            }

            let (min, max, mut found) = (a.min(b), a.max(b), Vec::new());
            let is_inside = |slot: &usize| places[*slot].is_some_and(|at: DVec3| at.clamp(min, max) == at);
            lattice.near(min, max, |slot| found.push(slot as usize));
            assert!(found.iter().all(|slot| places[*slot].is_some()));
            found.retain(is_inside);
            found.sort_unstable();
            assert_eq!(found, (0..places.len()).filter(is_inside).collect::<Vec<_>>());
        }
    }
}
