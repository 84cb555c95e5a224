//! Rays through blocks, bodies and characters.

use glam::DVec3;
use rapier3d_f64::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d_f64::parry::query::{self, RayCast, RayIntersection};
use worldd_motion::{MAX_REACH, Outline, Terrain, cast_ray};
use worldd_voxel::NotLoaded;

use super::keep_nearest;
use crate::collide::{pose_of, swept};
use crate::error::{FARTHEST, at_most, unit, within};
use crate::table::Entry;
use crate::{Body, CastFilter, Hit, PhysicsError, Space, Touched, characters};

/// A straight line to look along.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ray {
    /// Where it starts.
    pub origin: DVec3,
    /// Where it points. The length does not matter.
    pub direction: DVec3,
    /// How far it goes, in blocks.
    pub reach: f64,
    /// What it may find.
    pub filter: CastFilter,
    /// Whether it meets the parts of blocks that players point at, rather than those that stop bodies.
    pub selects: bool,
}

impl Ray {
    /// A ray that finds all but sensors.
    pub fn new(origin: impl Into<DVec3>, direction: impl Into<DVec3>, reach: f64) -> Self {
        Self {
            origin: origin.into(),
            direction: direction.into(),
            reach,
            filter: CastFilter::all(),
            selects: false,
        }
    }

    /// A ray from one point to another.
    pub fn between(from: impl Into<DVec3>, to: impl Into<DVec3>) -> Self {
        let (from, to) = (from.into(), to.into());
        Self::new(from, if from == to { DVec3::Y } else { to - from }, from.distance(to))
    }

    /// Finding only what a filter lets through.
    pub fn filter(self, filter: CastFilter) -> Self {
        Self { filter, ..self }
    }

    /// Meeting what players point at, such as flowers.
    pub fn selecting(self) -> Self {
        Self { selects: true, ..self }
    }

    fn line(&self) -> Result<query::Ray, PhysicsError> {
        at_most("a ray's origin", self.origin, FARTHEST)?;
        within("a ray's reach", self.reach, 0.0..=MAX_REACH)?;
        Ok(query::Ray::new(self.origin, unit("a ray's direction", self.direction)?))
    }

    fn outline(&self) -> Outline {
        if self.selects { Outline::Selection } else { Outline::Collision }
    }
}

/// Takes a hit, and says whether those behind it in the same grid are wanted.
type Visit<'a> = &'a mut dyn FnMut(Hit) -> bool;

impl Space<'_> {
    /// The first thing that a ray meets. It is an error if a chunk before that has not loaded.
    pub fn ray(&self, ray: &Ray) -> Result<Option<Hit>, PhysicsError> {
        let (line, mut nearest) = (ray.line()?, None);
        let missing = self.through_world(ray, &line, &mut |hit| nearest.replace(hit).is_some()).err();
        let clear = missing.map_or(ray.reach, |NotLoaded(pos)| {
            // A block may reach one cell out of its chunk.
            let chunk = Aabb::new(pos.origin().corner(), pos.origin().corner() + 16.0);
            let entry = |bounds: Aabb| bounds.cast_local_ray(&line, ray.reach, true);
            entry(chunk).or_else(|| entry(chunk.loosened(1.0))).unwrap_or(ray.reach)
        });
        self.through_nodes(ray, &line, nearest.map_or(clear, |hit| hit.distance), &mut |hit| {
            keep_nearest(&mut nearest, hit);
            false
        });
        missing.filter(|_| nearest.is_none()).map_or(Ok(nearest), |missing| Err(missing.into()))
    }

    /// Each block, body and character that a ray meets, nearest first. All its chunks must have loaded.
    pub fn ray_all(&self, ray: &Ray) -> Result<Vec<Hit>, PhysicsError> {
        let (line, mut hits) = (ray.line()?, Vec::new());
        let mut visit = |hit| {
            hits.push(hit);
            true
        };
        self.through_world(ray, &line, &mut visit)?;
        self.through_nodes(ray, &line, ray.reach, &mut visit);
        hits.sort_by(|a, b| a.distance.total_cmp(&b.distance).then(a.what.cmp(&b.what)));
        Ok(hits)
    }

    /// Whether a ray meets anything. It is an error if it meets nothing, and a chunk on its way has not loaded.
    pub fn ray_any(&self, ray: &Ray) -> Result<bool, PhysicsError> {
        let (line, is_hit) = (ray.line()?, std::cell::Cell::new(false));
        let mut visit = |_| {
            is_hit.set(true);
            false
        };
        let loaded = self.through_world(ray, &line, &mut visit);
        if !is_hit.get() {
            self.through_nodes(ray, &line, ray.reach, &mut visit);
        }
        if is_hit.get() { Ok(true) } else { Ok(loaded.map(|()| false)?) }
    }

    fn through_world(&self, ray: &Ray, line: &query::Ray, visit: Visit<'_>) -> Result<(), NotLoaded> {
        if !ray.filter.has(Body::TERRAIN) {
            return Ok(());
        }
        cast_ray(self.terrain, line.origin, line.dir, ray.reach, ray.outline(), &mut |hit| {
            let what = Touched::Block { structure: None, cell: hit.cell };
            visit(Hit { what, point: hit.point, normal: hit.normal(), distance: hit.distance })
        })
    }

    fn through_nodes(&self, ray: &Ray, line: &query::Ray, reach: f64, visit: Visit<'_>) {
        let hit_on = |what, hit: RayIntersection| {
            let normal = if hit.time_of_impact > 0.0 { hit.normal } else { -line.dir };
            Hit { what, point: line.point_at(hit.time_of_impact), normal, distance: hit.time_of_impact }
        };
        // A structure's bounds are those of its solid blocks, on which a flower may stand.
        let slack = if ray.selects { 2.0 } else { 0.0 };
        for (_, entry) in
            self.table.passing(|bounds| bounds.loosened(slack).intersects_local_ray(line, reach))
        {
            if !ray.filter.finds(entry) {
                continue;
            }
            if entry.body.shape == worldd_motion::Shape::Blocks {
                self.through_structure(entry, ray, line, reach, visit);
            } else if let Some(hit) =
                entry.shape.cast_ray_and_get_normal(&pose_of(&entry.transform), line, reach, true)
            {
                visit(hit_on(Touched::Body(entry.id()), hit));
            }
        }
        if ray.filter.has(Body::CHARACTERS) {
            characters::within(
                self.characters,
                &swept(&Aabb::new(line.origin, line.origin), line.dir * reach),
                |character| {
                    let hit = character.bounds().cast_local_ray_and_get_normal(line, reach, true);
                    if let Some(hit) = hit.filter(|_| ray.filter.finds_character(&character)) {
                        visit(hit_on(Touched::Character(character.id), hit));
                    }
                },
            );
        }
    }

    fn through_structure(&self, entry: &Entry, ray: &Ray, line: &query::Ray, reach: f64, visit: Visit<'_>) {
        let (Some(blocks), pose) = (self.blocks_of(entry), pose_of(&entry.transform)) else { return };
        let local = line.inverse_transform_by(&pose);
        let Some((enter, leave)) = entry.shape.compute_local_aabb().loosened(2.0).clip_ray_parameters(&local)
        else {
            return;
        };
        let (terrain, length) = (Terrain::new(&blocks, self.terrain.shapes), leave.min(reach) - enter);
        // All of a structure is loaded.
        _ = cast_ray(terrain, local.point_at(enter), local.dir, length, ray.outline(), &mut |hit| {
            let what = Touched::Block { structure: Some(entry.id()), cell: hit.cell };
            visit(Hit {
                what,
                point: pose * hit.point,
                normal: pose.rotation * hit.normal(),
                distance: enter + hit.distance,
            })
        });
    }
}
