//! Guessing each cell from its earlier neighbours.

use super::coder::Coder;
use super::priors::{AHEAD, BEHIND, PLAIN_CELL, PLAIN_ROW};
use crate::CHUNK_CELLS;

/// How many cells back each neighbour lies, in the order of a mask's bits: W, N, D, NW, DW, DN, NE, DE and DS.
const BACK: [usize; 9] = [1, 16, 256, 17, 257, 272, 15, 255, 240];
const ORDER_OF_GUESSES: [usize; 9] = [0, 1, 2, 6, 8, 7, 3, 4, 5];
const ALL: usize = 511;

/// The neighbours that a cell lacks at each side of the chunk.
const WEST_SIDE: usize = 0b0_0001_1001;
const EAST_SIDE: usize = 0b0_1100_0000;
const NORTH_SIDE: usize = 0b0_0110_1010;
const SOUTH_SIDE: usize = 0b1_0000_0000;
const BOTTOM: usize = 0b1_1011_0100;

/// Room before the first cell, so that a neighbour outside the chunk can be read and then ignored.
pub const MARGIN: usize = 272;

/// A chunk's slots, after the margin.
pub type Cells = [u8; MARGIN + CHUNK_CELLS];

/// Slots share their weights with those a multiple of this away.
const SLOTS: usize = 32;

/// The chance of the rarer outcome, by 32nds of a bit of odds.
static RARE: [u16; 384] = {
    let (mut chances, mut step) = ([0; 384], 0);
    while step < chances.len() {
        chances[step] = ((1 << 21) / (32 + ((32 + step % 32) << (step / 32)))) as u16;
        step += 1;
    }
    chances
};

/// Writes or reads all cells. The slots must be numbered in the order of their first use.
pub fn code<C: Coder>(coder: C, cells: &mut Cells, slots: usize) -> C {
    let mut model = Model::new(coder, slots);
    // The slot of each row that has only one.
    let mut plain_rows = [None; 256];
    for row in 0..256 {
        let (start, y, z) = (MARGIN + 16 * row, row / 16, row % 16);
        let around = [(z > 0, 1), (y > 0, 16), (y > 0 && z > 0, 17), (y > 0 && z < 15, 15)];
        let mut around =
            around.into_iter().filter(|(is_in, _)| *is_in).map(|(_, back)| plain_rows[row - back]);
        let shared: Option<u8> =
            around.next().flatten().filter(|slot| around.all(|other| other == Some(*slot)));
        if let Some(slot) = shared {
            let is_plain = cells[start..start + 16] == [slot; 16];
            if decide_by(&mut model.coder, &mut model.row[usize::from(slot) % SLOTS], is_plain) {
                cells[start..start + 16].fill(slot);
                plain_rows[row] = shared;
                continue;
            }
        }
        let side = |is_at: bool, side| if is_at { side } else { 0 };
        let outside = side(y == 0, BOTTOM) | side(z == 0, NORTH_SIDE) | side(z == 15, SOUTH_SIDE);
        let window: &mut [u8; MARGIN + 16] =
            cells[start - MARGIN..].first_chunk_mut().expect("a row is in the chunk");
        for x in usize::from(row == 0)..16 {
            let outside = outside | side(x == 0, WEST_SIDE) | side(x == 15, EAST_SIDE);
            let neighbours = BACK.map(|back| window[MARGIN + x - back]);
            window[MARGIN + x] = model.cell(neighbours, outside, window[MARGIN + x]);
        }
        plain_rows[row] = Some(window[MARGIN]).filter(|slot| window[MARGIN..] == [*slot; 16]);
    }
    model.coder
}

struct Model<C> {
    coder: C,
    slots: usize,
    known: usize,
    row: [i32; SLOTS],
    plain: [i32; SLOTS],
    behind: [[i32; 64]; 2],
    ahead: [[i32; 64]; 2],
    pair: [[i32; SLOTS]; SLOTS],
    escape: [i32; 256],
}

impl<C: Coder> Model<C> {
    fn new(coder: C, slots: usize) -> Self {
        let weight = |prior: i8| i32::from(prior) << 13;
        Self {
            coder,
            slots,
            known: 1,
            row: [weight(PLAIN_ROW); SLOTS],
            plain: [weight(PLAIN_CELL); SLOTS],
            behind: BEHIND.map(|priors| priors.map(weight)),
            ahead: AHEAD.map(|priors| priors.map(weight)),
            pair: [[0; SLOTS]; SLOTS],
            escape: [0; 256],
        }
    }

    #[inline(always)]
    fn cell(&mut self, neighbours: [u8; 9], outside: usize, truth: u8) -> u8 {
        let [west, north, down, ..] = neighbours;
        let first = match outside & 7 {
            0 | 1 if north == down => north,
            0 | 2 | 4 | 6 => west,
            1 | 5 => north,
            _ => down,
        };
        let down = if outside & 4 == 0 { usize::from(down) % SLOTS } else { SLOTS - 1 };
        let mut guessed = agreeing(neighbours, first) | outside;
        let is_right = match guessed {
            ALL => decide_by(&mut self.coder, &mut self.plain[usize::from(first) % SLOTS], truth == first),
            mask => self.guess(0, mask, (first, down), truth),
        };
        if is_right {
            return first;
        }
        for place in ORDER_OF_GUESSES {
            if guessed >> place & 1 == 0 {
                let mask = agreeing(neighbours, neighbours[place]) | outside;
                if self.guess(1, mask, (neighbours[place], down), truth) {
                    return neighbours[place];
                }
                guessed |= mask;
            }
        }
        self.escape(truth.into()) as u8
    }

    #[inline(always)]
    fn guess(&mut self, later: usize, mask: usize, (slot, down): (u8, usize), truth: u8) -> bool {
        let behind = &mut self.behind[later][mask & 63];
        let ahead = &mut self.ahead[later][mask & 7 | mask >> 3 & 56];
        let pair = &mut self.pair[usize::from(slot) % SLOTS][down % SLOTS];
        let (yes, error) = decide(&mut self.coder, *behind + *ahead + *pair, truth == slot);
        (*behind, *ahead, *pair) = (*behind + (error >> 4), *ahead + (error >> 4), *pair + (error >> 1));
        yes
    }

    #[inline(always)]
    fn escape(&mut self, truth: usize) -> usize {
        if self.known < self.slots && decide_by(&mut self.coder, &mut self.escape[0], truth == self.known) {
            self.known += 1;
            return self.known - 1;
        }
        let (mut slot, mut node) = (0, 1);
        for bit in (0..self.slots.next_power_of_two().ilog2()).rev() {
            let yes = slot + (1 << bit) < self.known
                && decide_by(&mut self.coder, &mut self.escape[node], truth >> bit & 1 == 1);
            (slot, node) = (slot | usize::from(yes) << bit, 2 * node + usize::from(yes));
        }
        slot
    }
}

/// A bit for each neighbour that has a slot. The first eight are compared as one word.
#[inline(always)]
fn agreeing([first_eight @ .., last]: [u8; 9], slot: u8) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let differences = u64::from_le_bytes(first_eight) ^ (ONES * u64::from(slot));
    let zeros = !(((differences & (0x7f * ONES)) + 0x7f * ONES) | differences) >> 7 & ONES;
    (zeros.wrapping_mul(0x0102_0408_1020_4080) >> 56) as usize | usize::from(last == slot) << 8
}

/// Returns the outcome, and how far off the odds were.
#[inline(always)]
fn decide(coder: &mut impl Coder, odds: i32, truth: bool) -> (bool, i32) {
    let rare = i32::from(RARE[((odds >> 11).unsigned_abs() as usize).min(RARE.len() - 1)]);
    let no = if odds >= 0 { rare } else { 65_536 - rare };
    let yes = coder.decide(no as u32, truth);
    (yes, if yes { no } else { no - 65_536 })
}

#[inline(always)]
fn decide_by(coder: &mut impl Coder, weight: &mut i32, truth: bool) -> bool {
    let (yes, error) = decide(coder, *weight, truth);
    *weight += error >> 1;
    yes
}
