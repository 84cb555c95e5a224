//! Which faces of a chunk are joined by cells that can be seen or walked through.

use xxhash_rust::xxh3::xxh3_64;

use crate::{Chunk, Face, StateId};

/// Which states fill their cell and hide all behind it.
#[derive(Clone, Debug)]
pub struct Walls {
    is_wall: Vec<bool>,
    stamp: u64,
}

impl Walls {
    /// From whether each state is one, in the order of the ids.
    pub fn new(is_wall: Vec<bool>) -> Self {
        Self { stamp: xxh3_64(bytemuck::cast_slice(&is_wall)) >> 16 | 1, is_wall }
    }

    /// Adds the next state.
    pub fn push(&mut self, is_wall: bool) {
        self.is_wall.push(is_wall);
    }

    /// The wall with the lowest id.
    pub fn first(&self) -> Option<StateId> {
        self.is_wall.iter().position(|is_wall| *is_wall).map(|id| StateId(id as u32))
    }

    pub(crate) fn states(&self) -> usize {
        self.is_wall.len()
    }

    /// 48 bits that differ for walls that give some state another meaning.
    pub(crate) fn stamp(&self) -> u64 {
        self.stamp
    }

    fn has(&self, state: StateId) -> bool {
        self.is_wall.get(state.index()) == Some(&true)
    }
}

/// A bit for each of the 15 pairs of a chunk's faces, set if an open path within the chunk joins them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Openings(pub(crate) u16);

impl Openings {
    /// As for air.
    pub const ALL: Self = Self(0x7fff);

    /// Whether something that enters by one face can leave by another.
    #[inline]
    pub fn join(self, a: Face, b: Face) -> bool {
        a != b && self.0 & pair(a as usize, b as usize) != 0
    }

    pub(crate) fn of(chunk: &Chunk, walls: &Walls) -> Self {
        match chunk.palette().iter().filter(|state| walls.has(**state)).count() {
            0 => return Self::ALL,
            count if count == chunk.palette().len() => return Self::default(),
            _ => {}
        }
        let cells = chunk.map_states(|state| u8::from(!walls.has(state)));
        let eight =
            |cells: &[u8; 8]| (u64::from_le_bytes(*cells).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u16;
        let halves = cells.as_chunks().0;
        let mut open = std::array::from_fn(|row| eight(&halves[2 * row]) | eight(&halves[2 * row + 1]) << 8);
        let (mut pairs, mut stack) = (0, Vec::new());
        for row in 0..256 {
            let is_outer = [row / 16, row % 16].iter().any(|axis| axis % 15 == 0);
            while let seeds @ 1.. = open[row] & if is_outer { u16::MAX } else { 0x8001 } {
                stack.push((row, 1 << seeds.trailing_zeros()));
                let faces = flood(&mut open, &mut stack);
                let touched = || (0..6).filter(move |face| faces >> face & 1 == 1);
                touched().for_each(|a| touched().filter(|b| *b < a).for_each(|b| pairs |= pair(a, b)));
            }
        }
        Self(pairs)
    }
}

#[inline]
fn pair(a: usize, b: usize) -> u16 {
    1 << (a.max(b) * (a.max(b) - 1) / 2 + a.min(b))
}

/// Closes all cells that those on the stack lead to, and returns a bit for each face that they touch.
fn flood(open: &mut [u16; 256], stack: &mut Vec<(usize, u16)>) -> u8 {
    let mut faces = 0;
    while let Some((row, seeds)) = stack.pop() {
        // A carry runs from a seed to the end of its stretch of open cells.
        let along = |cells: u16, seeds: u16| (cells.wrapping_add(seeds & cells) ^ cells | seeds) & cells;
        let filled =
            along(open[row], seeds) | along(open[row].reverse_bits(), seeds.reverse_bits()).reverse_bits();
        if filled == 0 {
            continue;
        }
        open[row] &= !filled;
        faces |=
            u8::from(filled & 1 != 0) << Face::West as u8 | u8::from(filled >> 15 != 0) << Face::East as u8;
        let (y, z) = (row / 16, row % 16);
        let sides = [
            (y == 0, -16, Face::Down),
            (y == 15, 16, Face::Up),
            (z == 0, -1, Face::North),
            (z == 15, 1, Face::South),
        ];
        for (is_last, step, face) in sides {
            let next = row.wrapping_add_signed(step);
            if is_last {
                faces |= 1 << face as u8;
            } else if open[next] & filled != 0 {
                stack.push((next, filled));
            }
        }
    }
    faces
}
