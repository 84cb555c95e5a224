//! Getting out of blocks and bodies.

use glam::DVec3;
use worldd_voxel::NotLoaded;

use super::obstacle::Owner;
use super::piece::SKIN;
use super::space::{Space, Touch};
use crate::exact::{GRAIN, level, snap, snap3};

/// How far beyond its own radius a walker is moved to free it, in blocks.
pub(super) const ESCAPE_REACH: f64 = 1.0;

/// The distances at which each direction is tried.
const RINGS: u32 = 8;

impl Space<'_, '_> {
    /// The nearest free place for a walker that touches something, if there is one in reach.
    /// The way there crosses nothing that it is not already inside.
    pub fn escape(&mut self, at: DVec3, touch: Touch) -> Result<Option<DVec3>, NotLoaded> {
        let reach = self.size.radius + ESCAPE_REACH;
        let (mut eased, mut now) = (at, touch);
        for _ in 0..4 {
            let Some((gap, _)) = now.deepest.filter(|(gap, _)| !now.is_embedded && gap.width > -reach) else {
                break;
            };
            eased = self.slide(None, eased, snap3(gap.normal * (SKIN - gap.width)))?;
            now = self.touch(eased)?;
        }
        // In a space too tight for its skin, it stays where it is.
        if touch.is_free() && now.deepest.is_some() {
            return Ok(Some(at));
        }
        if now.is_free() && (eased - at).abs().max_element() <= reach {
            return Ok(Some(eased));
        }
        let aside = touch.deepest.and_then(|(gap, _)| level(gap.normal).try_normalize());
        let aside = aside.unwrap_or(DVec3::X);
        let mut found = self.search(at, reach, aside)?;
        if found.is_none() && touch.is_embedded && self.owner == Owner::World && !self.obstacles.is_empty() {
            // It is better inside a body than inside the world's blocks.
            let bodies = std::mem::take(self.obstacles);
            found = self.search(at, reach, aside)?;
            *self.obstacles = bodies;
        }
        Ok(found)
    }

    fn search(&mut self, at: DVec3, reach: f64, aside: DVec3) -> Result<Option<DVec3>, NotLoaded> {
        let sides = [[1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [1, -1], [-1, 1], [-1, -1]];
        let mut ways = [(DVec3::Y, reach); 11];
        for (way, [x, z]) in ways[1..].iter_mut().zip(sides) {
            way.0 = DVec3::new(x.into(), 0.0, z.into());
        }
        ways[9].0 = aside;
        // Any farther down, and it could pass through a floor that its legs are in.
        ways[10] = (DVec3::NEG_Y, snap(reach.min(self.size.height / 2.0)));
        for (direction, limit) in &mut ways {
            if let Some(hit) = self.sweep(at, snap3(*direction * *limit))? {
                *limit = snap((hit.at - at).dot(*direction) / direction.length_squared());
            }
        }
        let ring = |index: u32| snap(reach * f64::from(index) / f64::from(RINGS));
        for index in 0..RINGS {
            let mut best = None::<DVec3>;
            for (direction, limit) in ways.into_iter().filter(|(_, limit)| *limit > ring(index)) {
                let (mut inside, mut free) = (ring(index), ring(index + 1).min(limit));
                let mut is_free = |far: f64| {
                    self.touch(at + snap3(direction * far))
                        .map(|touch| !touch.is_embedded && touch.deepest.is_none())
                };
                if !is_free(free)? {
                    continue;
                }
                while free - inside > GRAIN {
                    let middle = snap((inside + free) / 2.0);
                    *(if is_free(middle)? { &mut free } else { &mut inside }) = middle;
                }
                let way = snap3(direction * free);
                if best.is_none_or(|best| way.length_squared() < best.length_squared()) {
                    best = Some(way);
                }
            }
            if let Some(way) = best {
                return Ok(Some(at + way));
            }
        }
        Ok(None)
    }
}
