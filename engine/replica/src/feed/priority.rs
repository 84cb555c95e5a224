//! Chooses the movers of a send in which not all fit. It measures each, but looks closer only at a few, and sorts none.
//!
//! The nearest go every time. For the rest a cursor goes round the list, from where the last send left it. Each mover
//! that it passes earns credit, the more the nearer it is, and goes when it has enough. So none waits for ever.

use worldd_protocol::records::Handle;

use super::movement::Mover;
use crate::Replica;
use crate::room::Spot;

/// How many of the nearest movers go with every send, as long as they leave a quarter of the budget to the rest.
/// The promise is 32. One more is the player's own node, which moves like any other if their moves are trusted. The
/// rest are a margin: a client sees others late and itself early, so it ranks them a little differently.
const NEAREST: usize = 41;

/// What a send costs a mover. One just beyond the nearest earns it in a round, and one twice as far in two.
const FARE: u8 = 128;

/// A node that begins to move goes as soon as the cursor comes by.
pub const FIRST_CREDIT: u8 = FARE - 1;

/// No mover takes more than 16 rounds.
const LEAST_CREDIT: f32 = FARE as f32 / 16.0;

/// Within this many blocks, all movers count as equally near.
const NEAR: f32 = 8.0;

/// How many movers the cursor passes at once. The few after the one that it stops at earn twice.
const STRIDE: usize = 16;

/// What a client's choice carries from one send to the next.
#[derive(Debug, Default)]
pub struct Rota {
    cursor: Handle,
    /// The square of a distance within which the nearest probably lie. It only affects the speed.
    near_limit: f32,
}

#[derive(Debug, Default)]
pub struct Choice {
    /// A bit for each mover.
    chosen: Vec<u64>,
    distances_squared: Vec<f32>,
    /// Each a distance's bits above a mover's index.
    near: Vec<u64>,
}

impl Choice {
    /// Chooses movers whose `bytes` fit a budget, and at least one. Distances are from `own`.
    pub fn make(
        &mut self,
        movers: &mut [Mover],
        (replica, own): (&Replica, &Spot),
        bytes: impl Fn(&Mover) -> usize,
        budget: usize,
        rota: &mut Rota,
    ) {
        self.chosen.clear();
        self.chosen.resize(movers.len().div_ceil(64), 0);
        self.distances_squared.clear();
        self.distances_squared
            .extend(movers.iter().map(|mover| replica.spot(mover.handle).distance_squared(own)));
        let (spent, reach_squared) =
            self.choose_nearest(|index| bytes(&movers[index]), budget - budget / 4, &mut rota.near_limit);

        let (mut left, mut is_first) = (budget - spent, true);
        let start = movers.partition_point(|mover| mover.handle < rota.cursor);
        let count = movers.len();
        let strides = |from, to: usize| (from..to).step_by(STRIDE).map(move |at| (at, to.min(at + STRIDE)));
        // If a round leaves room, the next is twice as generous, so the fifth takes all that remain.
        for gain in [1.0, 2.0, 4.0, 8.0, 16.0] {
            for (first, end) in strides(start, count).chain(strides(0, start)) {
                let due =
                    earn(&mut movers[first..end], &self.distances_squared[first..end], reach_squared, gain);
                for index in ones(due).map(|bit| first + bit) {
                    let (mover, word, bit) =
                        (&mut movers[index], &mut self.chosen[index / 64], 1 << (index % 64));
                    let bytes = if *word & bit == 0 { bytes(mover) } else { 0 };
                    if bytes > left && !is_first {
                        rota.cursor = mover.handle;
                        return;
                    }
                    (left, is_first) = (left.saturating_sub(bytes), is_first && bytes == 0);
                    mover.credit -= FARE;
                    *word |= bit;
                }
            }
        }
    }

    /// The indices of the chosen movers, in order.
    #[inline]
    pub fn indices(&self) -> impl Iterator<Item = usize> {
        self.chosen
            .iter()
            .enumerate()
            .flat_map(|(number, word)| ones(*word).map(move |bit| number * 64 + bit))
    }

    /// Returns the bytes that they take, and the square of the distance that they reach.
    fn choose_nearest(
        &mut self,
        bytes: impl Fn(usize) -> usize,
        budget: usize,
        near_limit: &mut f32,
    ) -> (usize, f32) {
        let Self { chosen, distances_squared, near } = self;
        let (index, distance) =
            (|key: &u64| *key as u32 as usize, |key: &u64| f32::from_bits((*key >> 32) as u32));
        for limit in [*near_limit, f32::INFINITY] {
            near.clear();
            for (number, some) in distances_squared.chunks(32).enumerate() {
                // Gathering bits takes no branch, which would be a coin toss for each mover.
                let within = some
                    .iter()
                    .zip(0..32)
                    .fold(0u32, |bits, (at, bit)| bits | u32::from(*at <= limit) << bit);
                let indices =
                    ones(within.into()).map(|bit| number * 32 + bit).filter(|index| bytes(*index) > 0);
                near.extend(
                    indices.map(|index| u64::from(distances_squared[index].to_bits()) << 32 | index as u64),
                );
            }
            if near.len() >= NEAREST {
                *near_limit = distance(near.select_nth_unstable(NEAREST - 1).1) * 1.4 + 2.0;
                near.truncate(NEAREST);
                break;
            }
        }
        let mut spent: usize = near.iter().map(|key| bytes(index(key))).sum();
        if spent > budget {
            near.sort_unstable();
            while let Some(key) = near.pop_if(|_| spent > budget) {
                spent -= bytes(index(&key));
            }
        }
        near.iter().map(index).for_each(|index| chosen[index / 64] |= 1 << (index % 64));
        (spent, near.iter().map(distance).fold(NEAR * NEAR, f32::max))
    }
}

/// Gives movers their credit for a round, and returns a bit for each that has the fare.
#[inline]
fn earn(movers: &mut [Mover], distances_squared: &[f32], reach_squared: f32, gain: f32) -> u64 {
    movers.iter_mut().zip(distances_squared).zip(0..).fold(0, |due, ((mover, distance_squared), bit)| {
        let share = rough_root_of_ratio(reach_squared, *distance_squared) * f32::from(FARE);
        mover.credit = mover.credit.saturating_add((share.max(LEAST_CREDIT) * gain).min(FARE.into()) as u8);
        due | u64::from(mover.credit >= FARE) << bit
    })
}

/// The places of a word's set bits.
#[inline]
fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

/// The square root of `a / b` to within a tenth, since a positive float's bits are nearly its logarithm.
#[inline]
fn rough_root_of_ratio(a: f32, b: f32) -> f32 {
    f32::from_bits(1f32.to_bits().wrapping_add_signed((a.to_bits() as i32 - b.to_bits() as i32) / 2))
}
