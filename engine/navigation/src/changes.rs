//! When each place last changed. An edit costs the same for any number of followers, and a follower's
//! check costs the same for any number of edits.

use worldd_voxel::BlockBox;

/// Places are cubes of 8 cells a side.
const REGION_SHIFT: i32 = 3;
const SLOT_BITS: u32 = 12;
/// A box of more regions than this stands for the whole world.
const MAX_REGIONS: u64 = 4096;

/// It may report a change that did not happen, and never misses one.
#[derive(Debug, Default)]
pub(crate) struct Changes {
    now: u64,
    everywhere: u64,
    /// Empty until the first change.
    slots: Vec<Slot>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Slot {
    region: [i32; 3],
    changed: u64,
    /// The last change to any other region that shares this slot.
    others_changed: u64,
}

impl Changes {
    /// Counts the changes so far.
    #[inline]
    pub fn now(&self) -> u64 {
        self.now
    }

    pub fn note(&mut self, cells: BlockBox) {
        let Some(regions) = regions(cells) else { return self.note_everywhere() };
        self.now += 1;
        self.slots.resize(1 << SLOT_BITS, Slot::default());
        for region in regions {
            let slot = &mut self.slots[slot_of(region)];
            let others_changed = if slot.region == region { slot.others_changed } else { slot.changed };
            *slot = Slot { region, changed: self.now, others_changed };
        }
    }

    pub fn note_everywhere(&mut self) {
        self.now += 1;
        self.everywhere = self.now;
    }

    /// Whether any of the cells may have changed since [`Self::now`] was `since`.
    pub fn touch(&self, cells: BlockBox, since: u64) -> bool {
        let has_changed = |region| {
            let slot = &self.slots[slot_of(region)];
            since < if slot.region == region { slot.changed } else { slot.others_changed }
        };
        since < self.now
            && (since < self.everywhere || regions(cells).is_none_or(|mut all| all.any(has_changed)))
    }
}

/// `None` if there are too many.
fn regions(cells: BlockBox) -> Option<impl Iterator<Item = [i32; 3]>> {
    let shrink = |corner| <[i32; 3]>::from(corner).map(|axis| axis >> REGION_SHIFT).into();
    let regions = BlockBox::new(shrink(cells.min()), shrink(cells.max()));
    (regions.volume() <= MAX_REGIONS).then(|| regions.cells().map(Into::into))
}

fn slot_of([x, y, z]: [i32; 3]) -> usize {
    let mixed = (x as u32).wrapping_mul(0x9e37_79b1)
        ^ (y as u32).wrapping_mul(0x85eb_ca6b)
        ^ (z as u32).wrapping_mul(0xc2b2_ae35);
    (mixed >> (32 - SLOT_BITS)) as usize
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_pcg::Pcg64;
    use worldd_voxel::BlockPos;

    use super::*;

    #[test]
    fn misses_no_change_and_invents_few() {
        let mut random = Pcg64::seed_from_u64(1);
        let mut any_box = || {
            let corner = BlockPos::from([(); 3].map(|()| random.random_range(-150..150)));
            BlockBox::new(corner, corner.offset(random.random_range(0..20), 3, random.random_range(0..20)))
        };
        let (mut changes, mut plain, mut invented, mut real) = (Changes::default(), Vec::new(), 0, 0);
        for _ in 0..5000 {
            plain.push(any_box());
            changes.note(plain[plain.len() - 1]);
            let (asked, since) = (any_box(), plain.len().saturating_sub(20));
            let is_touched = plain[since..].iter().any(|cells| cells.intersection(asked).is_some());
            let is_reported = changes.touch(asked, since as u64);
            assert!(is_reported || !is_touched);
            real += u32::from(is_touched);
            invented += u32::from(is_reported && !is_touched);
        }
        assert!(real > 10 && invented < 250, "{real} real and {invented} invented");
    }

    #[test]
    fn a_huge_change_touches_everything_once() {
        let (mut changes, cell) = (Changes::default(), BlockPos::new(5, 5, 5).into());
        changes.note(BlockBox::WORLD);
        assert!(changes.touch(cell, 0));
        assert!(!changes.touch(cell, changes.now()));
    }
}
