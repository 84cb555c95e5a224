//! Finds nodes by place. Each column of 16 by 16 blocks that has nodes holds them in a linked list.

use foldhash::HashMap;
use worldd_schema::DVec3;

use crate::Slot;

const END: u32 = u32::MAX;

type Key = [i32; 2];

#[derive(Default)]
pub(crate) struct Grid {
    /// Each column's place in `cells`.
    places: HashMap<Key, u32>,
    /// A list as well as a map, so that a large box is searched in an order that no hash decides.
    cells: Vec<Cell>,
    /// By slot.
    links: Vec<Link>,
}

struct Cell {
    key: Key,
    first: u32,
}

#[derive(Clone, Copy, Default)]
struct Link {
    key: Key,
    previous: u32,
    next: u32,
}

impl Grid {
    pub fn insert(&mut self, slot: Slot, position: DVec3) {
        if self.links.len() <= slot.index() {
            self.links.resize(slot.index() + 1, Link::default());
            // Room for every node to have a column to itself, so that no move allocates. The map gets twice that,
            // since it clears its tombstones in place only while it is at most half full.
            let most = self.links.len() + 1;
            self.cells.reserve(most - self.cells.len());
            self.places.reserve(2 * most - self.places.len());
        }
        self.link(slot, key_of(position));
    }

    #[inline]
    pub fn shift(&mut self, slot: Slot, position: DVec3) {
        let key = key_of(position);
        if self.links[slot.index()].key != key {
            self.remove(slot);
            self.link(slot, key);
        }
    }

    pub fn remove(&mut self, slot: Slot) {
        let Link { key, previous, next } = self.links[slot.index()];
        if next != END {
            self.links[next as usize].previous = previous;
        }
        if previous != END {
            self.links[previous as usize].next = next;
        } else if next != END {
            self.cells[self.places[&key] as usize].first = next;
        } else if let Some(place) = self.places.remove(&key) {
            self.cells.swap_remove(place as usize);
            if let Some(moved) = self.cells.get(place as usize) {
                self.places.insert(moved.key, place);
            }
        }
    }

    /// Visits the nodes of the columns that a box touches.
    #[inline]
    pub fn near(&self, min: DVec3, max: DVec3, mut visit: impl FnMut(Slot)) {
        if !min.cmple(max).all() {
            return;
        }
        let (min, max) = (key_of(min), key_of(max));
        let (xs, zs) = (min[0]..=max[0], min[1]..=max[1]);
        let mut walk = |cell: &Cell| {
            let mut next = cell.first;
            while next != END {
                visit(Slot(next));
                next = self.links[next as usize].next;
            }
        };
        // Looking a column up costs about as much as passing over four.
        let columns = (i64::from(max[0] - min[0]) + 1) * (i64::from(max[1] - min[1]) + 1);
        if 4 * columns < self.cells.len() as i64 {
            let places = xs.flat_map(|x| zs.clone().filter_map(move |z| self.places.get(&[x, z])));
            places.for_each(|place| walk(&self.cells[*place as usize]));
        } else {
            self.cells
                .iter()
                .filter(|cell| xs.contains(&cell.key[0]) && zs.contains(&cell.key[1]))
                .for_each(walk);
        }
    }

    fn link(&mut self, slot: Slot, key: Key) {
        let place = *self.places.entry(key).or_insert_with(|| {
            self.cells.push(Cell { key, first: END });
            self.cells.len() as u32 - 1
        });
        let next = std::mem::replace(&mut self.cells[place as usize].first, slot.0);
        self.links[slot.index()] = Link { key, previous: END, next };
        if next != END {
            self.links[next as usize].previous = slot.0;
        }
    }
}

#[inline]
fn key_of(position: DVec3) -> Key {
    [position.x.floor() as i32 >> 4, position.z.floor() as i32 >> 4]
}
