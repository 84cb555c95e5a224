//! Rays and boxes, against a plain search of every cell.

use glam::DVec3;
use parry3d_f64::bounding_volume::Aabb as ParryBox;
use parry3d_f64::query::{Ray, RayCast};
use rand::SeedableRng;
use rand_pcg::Pcg64;
use worldd_motion::{Aabb, BlockHit, Chunks, Outline, Shapes, Terrain, block_boxes, cast_ray};
use worldd_voxel::{BlockBox, BlockPos, Chunk, ChunkPos, Face, Grid, NotLoaded, Snapshot, StateId};

use crate::properties::{room, vector};
use crate::world::*;

fn hits(
    world: &World,
    origin: DVec3,
    direction: DVec3,
    reach: f64,
    which: Outline,
) -> (Vec<BlockHit>, Option<NotLoaded>) {
    let mut hits = Vec::new();
    let result = cast_ray(world.blocks.terrain(), origin, direction, reach, which, &mut |hit| {
        hits.push(hit);
        true
    });
    (hits, result.err())
}

fn all_boxes(world: &World, which: Outline) -> Vec<(BlockPos, Aabb)> {
    let terrain = world.blocks.terrain();
    let cells = BlockBox::new([-9, -1, -9].into(), [8, 10, 8].into()).cells();
    let boxes = cells.flat_map(|cell| {
        let shape = terrain.shapes.get(terrain.block(cell).unwrap());
        let boxes = if which == Outline::Collision { shape.boxes } else { shape.selection };
        boxes.iter().map(move |own| (cell, own.moved(<[i32; 3]>::from(cell).map(f64::from).into())))
    });
    boxes.collect()
}

#[test]
fn a_ray_meets_what_a_plain_search_does_in_order() {
    for seed in 0..10 {
        let (world, random) = (room(seed, BlockPos::default()), &mut Pcg64::seed_from_u64(seed));
        let which = if seed % 2 == 0 { Outline::Collision } else { Outline::Selection };
        let boxes = all_boxes(&world, which);
        for _ in 0..100 {
            let ray = Ray::new(vector(random, 9.0), vector(random, 1.0).normalize());
            let distance = |it: &Aabb| ParryBox::new(it.min, it.max).cast_local_ray(&ray, 12.0, true);
            let mut plain: Vec<_> =
                boxes.iter().filter_map(|(cell, it)| Some((*cell, distance(it)?))).collect();
            plain.sort_by(|a, b| a.partial_cmp(b).unwrap());
            plain.dedup_by_key(|hit| hit.0);
            let (mut found, _) = hits(&world, ray.origin, ray.dir * 3.0, 12.0, which);
            assert!(found.is_sorted_by_key(|hit| hit.distance), "seed {seed}");
            found.sort_by_key(|hit| hit.cell);
            assert!(found.iter().map(|hit| hit.cell).eq(plain.iter().map(|hit| hit.0)), "seed {seed}");
            found.iter().zip(plain).for_each(|(hit, plain)| assert_near(hit.distance, plain.1, 1e-9));
        }
    }
}

#[test]
fn a_hit_names_its_face_and_a_fence_is_taller_to_bodies() {
    let mut world = World::flat();
    world.blocks.fill([3, 0, 0], [3, 0, 0], "oak_fence");
    let origin = DVec3::new(0.5, 1.25, 0.5);
    let [hit] = hits(&world, origin, EAST, 10.0, Outline::Collision).0[..] else { panic!() };
    assert_eq!((hit.cell, hit.face, hit.state), (BlockPos::new(3, 0, 0), Face::West, id("oak_fence")));
    assert_eq!((hit.point, hit.normal()), (DVec3::new(3.375, 1.25, 0.5), WEST));
    assert_eq!(hits(&world, origin, EAST, 10.0, Outline::Selection).0, []);
    // Along a seam, a ray meets one block and not none or four.
    let [hit] = hits(&world, DVec3::new(9.0, 5.0, 9.0), DVec3::NEG_Y, 9.0, Outline::Selection).0[..] else {
        panic!()
    };
    assert_eq!((hit.cell, hit.face, hit.distance), (BlockPos::new(9, -1, 9), Face::Up, 5.0));
}

#[test]
fn a_ray_stops_at_what_is_not_loaded_and_bad_ones_meet_nothing() {
    let mut world = World::flat();
    world.blocks.fill([10, 0, 8], [10, 0, 8], "stone").missing = vec![ChunkPos::new(1, 0, 0)];
    let origin = DVec3::new(0.5, 0.5, 8.5);
    let (found, error) = hits(&world, origin, EAST, 100.0, Outline::Collision);
    assert_eq!((found.len(), error), (1, Some(NotLoaded(ChunkPos::new(1, 0, 0)))));
    assert_eq!(
        cast_ray(world.blocks.terrain(), origin, EAST, 100.0, Outline::Collision, &mut |_| false),
        Ok(())
    );
    let (huge, nan) = (DVec3::splat(1e300), DVec3::NAN);
    for (origin, direction, reach) in [
        (nan, EAST, 9.0),
        (huge, EAST, 9.0),
        (origin, nan, 9.0),
        (origin, DVec3::ZERO, 9.0),
        (origin, EAST, f64::NAN),
        (origin, DVec3::Y * 1e300, f64::INFINITY),
    ] {
        assert_eq!(hits(&world, origin, direction, reach, Outline::Collision), (vec![], None));
    }
}

#[test]
fn the_boxes_in_an_area_are_those_of_a_plain_search() {
    let (world, random) = (room(1, BlockPos::default()), &mut Pcg64::seed_from_u64(1));
    let boxes = all_boxes(&world, Outline::Collision);
    for _ in 0..200 {
        // Quarters of a block make many boxes just touch.
        let min = (vector(random, 36.0)).round() / 4.0;
        let (max, mut found) = (min + vector(random, 12.0).abs().round() / 4.0, Vec::new());
        block_boxes(world.blocks.terrain(), min, max, &mut |cell, min, max| {
            found.push((cell, Aabb { min, max }))
        })
        .unwrap();
        let plain: Vec<_> =
            boxes.iter().filter(|(_, it)| it.min.cmple(max).all() && min.cmple(it.max).all()).collect();
        assert!(found.len() == plain.len() && plain.iter().all(|it| found.contains(it)), "{min} to {max}");
    }
    for corner in [DVec3::NAN, DVec3::splat(1e300), DVec3::splat(-1e300)] {
        assert_eq!(
            block_boxes(world.blocks.terrain(), corner, corner.abs(), &mut |_, _, _| panic!()),
            Ok(())
        );
    }
}

#[test]
fn a_grid_shows_unflushed_writes_and_air_outside_the_world() {
    let (mut grid, shapes) = (Grid::default(), Shapes::default());
    grid.insert(ChunkPos::new(0, 0, 0), Snapshot::new(Chunk::AIR).into());
    grid.edit().set_block(BlockPos::new(1, 2, 3), StateId(7)).unwrap();
    grid.edit().opened();
    let terrain = Terrain::new(&grid, &shapes);
    assert_eq!(terrain.block(BlockPos::new(1, 2, 3)), Ok(StateId(7)));
    assert_eq!(terrain.block(BlockPos::new(0, 2048, 0)), Ok(StateId::AIR));
    assert!(grid.chunk(ChunkPos::new(1, 0, 0)).is_none());
    assert_eq!((shapes.get(StateId(7)).boxes, shapes.get(StateId::AIR).boxes), (&[Aabb::CELL][..], &[][..]));
}
