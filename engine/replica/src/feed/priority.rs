//! Chooses the movers of one send when not all fit, in a few passes and with no sort.
//!
//! The nearest go every time. The rest go by how long they have waited over how far away they are, so each is sent in
//! the end, and one twice as far half as often.

/// How many of the nearest movers go with every send, as long as they leave a quarter of the budget to the rest.
/// It is 32 and the player's own node, which moves like any other if their moves are trusted.
const NEAREST: usize = 33;

/// Distances count only within these bounds, in square blocks, so that no mover goes over 16 times as often as another.
const NEAR: f32 = 8.0 * 8.0;
const FAR: f32 = 128.0 * 128.0;

/// The level of the nearest, which no score reaches.
const FIRST: u8 = u8::MAX;

#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub distance_squared: f32,
    /// A guess at what its entries take, which is 0 if it has none.
    pub bytes: u16,
    pub level: u8,
}

impl Candidate {
    /// `waited` is in ticks, and at least 1 if there are `bytes`.
    #[inline]
    pub fn new(distance_squared: f32, waited: u32, bytes: u16) -> Self {
        let waited = waited.min(1 << 24) as f32;
        let score = waited * waited * FAR / distance_squared.clamp(NEAR, FAR);
        // A float's top bits are its logarithm, here in quarters of an octave.
        let level = (score.to_bits() >> 21).saturating_sub(1f32.to_bits() >> 21);
        Self { distance_squared, bytes, level: level as u8 }
    }
}

/// Which candidates go: all above a level, and those on it while bytes are to spare.
#[derive(Clone, Copy, Debug)]
pub struct Cut {
    pub level: u8,
    pub spare_bytes: isize,
    /// Whether the first on the level goes even if it does not fit, because otherwise only the nearest would.
    pub forces_one: bool,
}

#[derive(Debug, Default)]
pub struct Ranking {
    /// One for each mover.
    pub candidates: Vec<Candidate>,
    /// Each a distance's bits above a candidate's index.
    near: Vec<u64>,
}

impl Ranking {
    /// `near_limit` carries a guess at how far the nearest reach from one send to the next. It only affects the speed.
    pub fn cut(&mut self, budget: usize, near_limit: &mut f32) -> Cut {
        let mut left = budget - self.promote_nearest(budget - budget / 4, near_limit);
        let mut bytes = [0u32; 256];
        self.candidates
            .iter()
            .for_each(|candidate| bytes[usize::from(candidate.level)] += u32::from(candidate.bytes));
        let (mut level, before) = (FIRST - 1, left);
        while level > 0 && bytes[usize::from(level)] as usize <= left {
            left -= bytes[usize::from(level)] as usize;
            level -= 1;
        }
        Cut { level, spare_bytes: left as isize, forces_one: left == before }
    }

    /// Returns the bytes that they take.
    fn promote_nearest(&mut self, budget: usize, near_limit: &mut f32) -> usize {
        let Self { candidates, near } = self;
        for limit in [*near_limit, f32::INFINITY] {
            near.clear();
            let within =
                candidates.iter().zip(0u64..).filter(|(c, _)| c.distance_squared <= limit && c.bytes > 0);
            near.extend(within.map(|(c, index)| u64::from(c.distance_squared.to_bits()) << 32 | index));
            if near.len() >= NEAREST {
                let furthest = *near.select_nth_unstable(NEAREST - 1).1;
                *near_limit = f32::from_bits((furthest >> 32) as u32) * 1.5 + 4.0;
                near.truncate(NEAREST);
                break;
            }
        }
        let index = |key: &u64| *key as u32 as usize;
        let mut bytes: usize = near.iter().map(|key| usize::from(candidates[index(key)].bytes)).sum();
        if bytes > budget {
            near.sort_unstable();
            while let Some(key) = near.pop_if(|_| bytes > budget) {
                bytes -= usize::from(candidates[index(&key)].bytes);
            }
        }
        near.iter().for_each(|key| candidates[index(key)].level = FIRST);
        bytes
    }
}
