//! The chunks that a client is sent.

use std::sync::OnceLock;

use worldd_schema::DVec3;
use worldd_voxel::{BlockBox, BlockPos, ChunkPos};

/// The largest view radius, in chunks.
pub const MAX_VIEW_RADIUS: u8 = 32;

/// How far a player may stray from the centre chunk before the view follows, in blocks.
/// Without it, pacing along a border would load and unload the same chunks.
const SLACK: f64 = 2.0;

/// A ball of chunks: those whose centres are within `radius + ½` chunks of the centre's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct View {
    /// The chunk in the middle, which lies in the world.
    pub center: ChunkPos,
    /// At most [`MAX_VIEW_RADIUS`].
    pub radius: u8,
}

impl View {
    /// The view from a point, or from the nearest one in the world.
    pub fn around(point: DVec3, radius: u8) -> Self {
        Self { center: BlockPos::containing(in_world(point)).chunk(), radius: radius.min(MAX_VIEW_RADIUS) }
    }

    /// Whether a player at this point keeps this view.
    pub fn suits(self, point: DVec3) -> bool {
        let point = in_world(point);
        let middle = self.center.origin().corner() + 8.0;
        // The smallest ball lacks its centre's corner neighbours.
        (point - middle).abs().max_element() <= 8.0 + SLACK
            && self.contains(BlockPos::containing(point).chunk())
    }

    /// The square of a chunk's distance from the centre.
    #[inline]
    pub fn distance_squared(self, pos: ChunkPos) -> u64 {
        let square = |a: i32, b: i32| u64::from(a.abs_diff(b).min(1 << 30)).pow(2);
        square(pos.x, self.center.x) + square(pos.y, self.center.y) + square(pos.z, self.center.z)
    }

    /// Whether a chunk lies in the ball.
    #[inline]
    pub fn contains(self, pos: ChunkPos) -> bool {
        self.distance_squared(pos) <= u64::from(self.radius) * (u64::from(self.radius) + 1)
    }

    /// The ball's chunks from the `skip`th nearest on, with any that lie outside the world. Those over 3 chunks up count
    /// as 3 up: the sky costs little to load, and what loads together can be sent as one run.
    pub fn nearest_first(self, skip: usize) -> impl ExactSizeIterator<Item = ChunkPos> {
        let ChunkPos { x, y, z } = self.center;
        let offsets = offsets(self.radius).get(skip..).unwrap_or_default();
        offsets.iter().map(move |[dx, dy, dz]| {
            ChunkPos::new(x + i32::from(*dx), y + i32::from(*dy), z + i32::from(*dz))
        })
    }

    /// The number of the ball's chunks that lie in the world.
    pub fn chunk_count(self) -> usize {
        self.nearest_first(0).filter(|pos| pos.in_world()).count()
    }
}

/// A player can fly above the highest chunk, and fall below the lowest.
fn in_world(point: DVec3) -> DVec3 {
    point.max(BlockBox::WORLD.min().corner()).min(BlockBox::WORLD.max().corner())
}

fn offsets(radius: u8) -> &'static [[i8; 3]] {
    static BALLS: [OnceLock<Vec<[i8; 3]>>; MAX_VIEW_RADIUS as usize + 1] = [const { OnceLock::new() }; _];
    BALLS[usize::from(radius)].get_or_init(|| {
        let ball = View { center: ChunkPos::default(), radius };
        let pos = |offset: &[i8; 3]| ChunkPos::from(offset.map(i32::from));
        let axis = || -(radius as i8)..=radius as i8;
        let cube = axis().flat_map(|x| axis().flat_map(move |z| axis().map(move |y| [x, y, z])));
        let mut offsets: Vec<_> = cube.filter(|offset| ball.contains(pos(offset))).collect();
        offsets.sort_by_cached_key(|&[x, y, z]| ball.distance_squared(pos(&[x, y.min(3), z])));
        offsets
    })
}
