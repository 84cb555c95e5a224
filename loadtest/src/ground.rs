//! Finding the ground in a player's mirror.

use worldd_client::{BlockPos, ChunkPos, DVec3, LocalPos, Mirror};

/// What a player can tell of the column that it is in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ground {
    /// Feet at this height stand on it.
    At(f64),
    /// The column is solid at the top of the view, which is at this height.
    Above(f64),
    /// The view holds none: it is far below, or the world has none here.
    Unseen,
}

/// Looks down from the top of the view. The top of a tree or of water counts too.
pub fn find(world: &Mirror, point: DVec3, view_radius: u8) -> Ground {
    let cell = BlockPos::containing(point);
    let (own, local, radius) = (cell.chunk(), cell.local(), i32::from(view_radius));
    let column = (own.y - radius..=own.y + radius).rev().filter_map(|y| world.chunk(ChunkPos { y, ..own }));
    for (depth, chunk) in column.enumerate().filter(|(_, chunk)| !chunk.is_empty()) {
        let mut cells = (0..16).rev().map(|y| LocalPos::new(local.x(), y, local.z()));
        if let Some(top) = cells.find(|at| chunk.block(*at) != "air") {
            let height = f64::from(chunk.pos().block(top).y + 1);
            return if (depth, top.y()) == (0, 15) { Ground::Above(height) } else { Ground::At(height) };
        }
    }
    Ground::Unseen
}
