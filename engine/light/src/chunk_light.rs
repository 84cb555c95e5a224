//! The light of a cell and of a chunk.

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use worldd_voxel::LocalPos;

/// The brightest level.
pub(crate) const FULL: u8 = 15;

/// The channels are sky, red, green and blue, in that order.
pub(crate) const SKY: usize = 0;

/// A byte for each cell of a chunk, in rows along x. Row `16y + z` comes at that index.
pub(crate) type Rows = [[u8; 16]; 256];

/// The light in a cell: sky, red, green and blue, each from 0 to 15.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Light {
    sky: u8,
    r: u8,
    g: u8,
    b: u8,
}

impl Light {
    /// Light of these levels. One above 15 counts as 15.
    pub fn new(sky: u8, red: u8, green: u8, blue: u8) -> Self {
        let [sky, r, g, b] = [sky, red, green, blue].map(|level| level.min(FULL));
        Self { sky, r, g, b }
    }

    /// The light from the sky.
    pub const fn sky(self) -> u8 {
        self.sky
    }

    /// The red light from blocks.
    pub const fn red(self) -> u8 {
        self.r
    }

    /// The green light from blocks.
    pub const fn green(self) -> u8 {
        self.g
    }

    /// The blue light from blocks.
    pub const fn blue(self) -> u8 {
        self.b
    }
}

/// The light in each cell of a chunk.
#[derive(Clone)]
pub struct ChunkLight {
    /// One of the two is always there.
    planes: OnceLock<[Plane; 4]>,
    pub(crate) encoded: OnceLock<Box<[u8]>>,
}

impl ChunkLight {
    /// The light in a cell.
    pub fn get(&self, at: LocalPos) -> Light {
        let [sky, r, g, b] = self.planes().each_ref().map(|plane| plane.rows().as_flattened()[at.index()]);
        Light { sky, r, g, b }
    }

    /// Equal neighbouring channels, as under white lamps, come to share their cells.
    pub(crate) fn new(mut planes: [Plane; 4]) -> Self {
        for channel in 1..4 {
            if matches!(planes[channel], Plane::Mixed(_)) && planes[channel] == planes[channel - 1] {
                planes[channel] = planes[channel - 1].clone();
            }
        }
        Self { planes: planes.into(), encoded: OnceLock::new() }
    }

    /// One level of skylight, and no other light.
    pub(crate) fn of_sky(level: u8) -> Self {
        Self::new([Plane::Uniform(level), Plane::DARK, Plane::DARK, Plane::DARK])
    }

    #[inline]
    pub(crate) fn planes(&self) -> &[Plane; 4] {
        self.planes.get_or_init(|| {
            let light = Self::decode(self.encoded.get().expect("packed light has its bytes"));
            light.ok().and_then(|light| light.planes.into_inner()).expect("they were made or checked here")
        })
    }

    /// Frees the cells, which come back from the bytes when they are needed.
    pub(crate) fn pack(&mut self) {
        if self.planes.get().is_some_and(|planes| planes.iter().any(|plane| matches!(plane, Plane::Mixed(_))))
        {
            self.encoded();
            self.planes.take();
        }
    }

    /// Whether a channel is the one before it over again.
    pub(crate) fn repeats(&self, channel: usize) -> bool {
        channel > 0 && self.planes()[channel].is(&self.planes()[channel - 1])
    }

    /// The memory that the cells take, with a quarter more for an encoding that may not have been made yet.
    pub(crate) fn heap_bytes(&self) -> usize {
        let Some(planes) = self.planes.get() else { return self.encoded().len() };
        let is_own = |channel: &usize| matches!(planes[*channel], Plane::Mixed(_)) && !self.repeats(*channel);
        (0..4).filter(is_own).count() * size_of::<Rows>() * 5 / 4
    }
}

impl PartialEq for ChunkLight {
    fn eq(&self, other: &Self) -> bool {
        self.planes() == other.planes()
    }
}

impl Eq for ChunkLight {}

impl fmt::Debug for ChunkLight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ChunkLight({:02x?})", self.encoded())
    }
}

/// One channel of a chunk.
#[derive(Clone)]
pub(crate) enum Plane {
    Uniform(u8),
    /// At least two cells differ.
    Mixed(Arc<Cells>),
}

/// Boxed, so that a plane is worked on without atomics and then shared without a copy.
pub(crate) struct Cells(Box<Rows>);

impl Plane {
    pub const DARK: Self = Self::Uniform(0);

    pub fn new(rows: Box<Rows>) -> Self {
        let level = rows[0][0];
        // The far corner first: where light varies, it is the likeliest to differ.
        if rows[255][15] == level && *rows == *uniform_rows(level) {
            Self::Uniform(level)
        } else {
            Self::Mixed(Arc::new(Cells(rows)))
        }
    }

    #[inline]
    pub fn rows(&self) -> &Rows {
        match self {
            Self::Uniform(level) => uniform_rows(*level),
            Self::Mixed(cells) => &cells.0,
        }
    }

    /// Whether two planes are equal on sight, with no look at their cells.
    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self.rows(), other.rows())
    }
}

impl PartialEq for Plane {
    fn eq(&self, other: &Self) -> bool {
        self.is(other) || matches!((self, other), (Self::Mixed(a), Self::Mixed(b)) if a.0 == b.0)
    }
}

/// Rows of one level, always at the same address.
#[inline]
pub(crate) fn uniform_rows(level: u8) -> &'static Rows {
    static LEVELS: [Rows; 16] = {
        let mut levels = [[[0; 16]; 256]; 16];
        let mut level = 0;
        while level < 16 {
            levels[level] = [[level as u8; 16]; 256];
            level += 1;
        }
        levels
    };
    &LEVELS[usize::from(level & FULL)]
}

/// Copies rows straight onto the heap.
pub(crate) fn boxed(rows: &Rows) -> Box<Rows> {
    Box::<[_]>::from(&rows[..]).try_into().unwrap_or_else(|_| unreachable!("copying keeps the length"))
}

#[derive(Deserialize)]
struct Unchecked {
    sky: u8,
    r: u8,
    g: u8,
    b: u8,
}

impl TryFrom<Unchecked> for Light {
    type Error = &'static str;

    fn try_from(Unchecked { sky, r, g, b }: Unchecked) -> Result<Self, Self::Error> {
        if sky | r | g | b <= FULL {
            Ok(Self { sky, r, g, b })
        } else {
            Err("a light level must be from 0 to 15")
        }
    }
}
