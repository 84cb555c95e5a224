//! Named cases, with levels worked out from the rules. `Host::finish` also checks every cell.

use worldd_light::Light;
use worldd_voxel::{BlockBox, ChunkPos, StateId};

use crate::host::{Host, Job};
use crate::world::*;

fn view() -> BlockBox {
    cells([-16, -16, -16], [31, 31, 31])
}

fn ground() -> Store {
    Store::default().with(cells([-48, -16, -48], [63, -1, 63]), STONE)
}

fn cave() -> Store {
    ground().with(cells([-48, 48, -48], [63, 48, 63]), STONE)
}

fn sky(level: u8) -> Light {
    Light::new(level, 0, 0, 0)
}

#[test]
fn lamps_shine_across_chunk_borders_and_colours_mix() {
    let mut host = Host::lit(cave(), view());
    host.set([15, 15, 15], RED_LAMP);
    host.set([16, 16, 20], BLUE_LAMP);
    host.finish();
    assert_eq!(host.light([15, 15, 15]), Light::new(0, 15, 0, 0));
    assert_eq!(host.light([16, 16, 16]), Light::new(0, 12, 0, 11));
    assert_eq!(host.light([1, 15, 15]), Light::new(0, 1, 0, 0));
    assert_eq!(host.light([0, 15, 15]), sky(0));
}

#[test]
fn removing_one_of_two_lamps_leaves_the_other() {
    let mut host = Host::lit(cave(), view());
    host.write([([5, 8, 8].into(), LAMP), ([11, 8, 8].into(), LAMP)], false);
    host.finish();
    assert_eq!(host.light([4, 8, 8]), Light::new(0, 14, 14, 14));
    host.set([5, 8, 8], AIR);
    host.finish();
    assert_eq!(host.light([4, 8, 8]), Light::new(0, 8, 8, 8));
}

#[test]
fn water_dims_the_sky() {
    let host = Host::lit(ground().with(cells([-32, 0, -32], [47, 9, 47]), WATER), cells([0; 3], [15; 3]));
    assert_eq!([10, 9, 8, 6, 5].map(|y| host.light([8, y, 8]).sky()), [15, 12, 9, 3, 0]);
}

#[test]
fn either_of_two_stacked_chunks_may_come_first() {
    for order in [[0, 1], [1, 0]] {
        let roofed = ground().with(cells([0, 20, 0], [15, 20, 15]), STONE);
        let mut host = Host::new(roofed.with(cells([8, 16, 8], [8, 16, 8]), RED_LAMP));
        for y in order {
            host.want(ChunkPos::new(0, y, 0));
            host.finish();
            host.evict_all();
        }
        assert_eq!(host.light([8, 14, 8]), Light::new(7, 13, 0, 0));
    }
}

#[test]
fn a_roof_far_above_shades_the_ground() {
    let (mut host, roof) =
        (Host::lit(ground(), cells([0; 3], [15; 3])), cells([-20, 1000, -20], [35, 1000, 35]));
    let mut after = |edit: &dyn Fn(&mut Host), level| {
        edit(&mut host);
        assert!(!host.is_all_lit());
        host.evict_all();
        host.finish();
        assert_eq!(host.light([8, 0, 8]), sky(level));
    };
    after(&|host| host.fill(roof, STONE), 0);
    after(&|host| host.set([8, 1000, 11], AIR), 12);
    after(&|host| host.fill(roof, AIR), 15);
    after(&|host| host.set([8, 1000, 8], STONE), 14);
    after(&|host| host.fill_store(roof, STONE), 0);
    after(&|host| host.fill_store(roof, AIR), 15);
}

#[test]
fn a_hole_in_a_high_roof_finds_the_unloaded_floor_below_it() {
    let roofs = [1000, 500].map(|y| cells([-16, y, -16], [31, y, 31]));
    let mut host = Host::lit(ground().with(roofs[0], STONE).with(roofs[1], STONE), cells([0; 3], [15; 3]));
    for (y, level) in [(1000, 0), (500, 15)] {
        host.set([8, y, 8], AIR);
        host.evict_all();
        host.finish();
        assert_eq!(host.light([8, 0, 8]), sky(level));
    }
}

#[test]
fn above_the_world_is_sky_and_the_rest_is_dark() {
    let mut top = Host::lit(Store::default(), cells([0, 2047, 0], [0, 2047, 0]));
    top.fill(cells([-16, 2047, -16], [31, 2047, 31]), WATER);
    top.finish();
    assert_eq!([2047, 2046].map(|y| top.light([8, y, 8]).sky()), [12, 11]);

    for corner in [BlockBox::WORLD.min(), BlockBox::WORLD.max()] {
        let mut host = Host::lit(Store::default(), BlockBox::from(corner).grown(20));
        assert_eq!(host.light(corner.into()), sky(15));
        host.set(corner.into(), RED_LAMP);
        host.finish();
        assert_eq!(host.light(corner.offset(-corner.x.signum(), 0, 0).into()), Light::new(15, 14, 0, 0));
        if corner.x > 0 {
            assert_eq!(host.light(corner.offset(1, 0, 0).into()), sky(0));
        }
        let outside = ChunkPos::new(i32::MAX, i32::MIN, 0);
        host.lighting.want(outside);
        host.lighting.invalidate(outside);
        host.lighting.release(outside);
        assert!(!host.lighting.is_busy() && host.lighting.light(outside).is_none());
    }
}

#[test]
fn an_unreadable_chunk_is_opaque() {
    let mut store = ground();
    store.chunks.insert(ChunkPos::new(0, 1, 0), None);
    let host = Host::lit(store, view());
    assert_eq!([host.light([8, 20, 8]), host.light([2, 0, 8])], [sky(0), sky(12)]);
}

#[test]
fn small_edits_update_and_large_ones_relight_within_the_tick() {
    let mut host = Host::lit(ground(), view().grown(16));
    let lit = |host: &Host| host.wants.iter().filter(|pos| host.lighting.light(**pos).is_some()).count();
    let (before, all) = (host.counts, host.wants.len());
    host.set([0, 0, 0], STONE);
    assert_eq!(lit(&host), all - 1, "an update touches only the chunk that changes");
    host.tick();
    assert_eq!((host.counts.deltas, host.counts.wholes), (1, 0));

    host.fill(cells([0; 3], [15; 3]), STONE);
    assert_eq!(lit(&host), all - 18, "a relight takes all in reach but the solid floor");
    host.tick();
    assert_eq!((host.counts.deltas, host.counts.wholes), (1, 1));
    assert!(host.is_all_lit() && host.jobs.is_empty());
    assert_eq!(host.counts.relights, before.relights);
    host.check();
}

#[test]
fn edits_that_leave_the_light_alone_make_no_change() {
    let mut host = Host::lit(ground(), view());
    let before = host.counts;
    host.set([8, -1, 8], COBBLE);
    host.fill(cells([0, -16, 0], [15, -1, 15]), COBBLE);
    host.set([500, 0, 0], LAMP);
    assert!(host.is_all_lit() && !host.lighting.is_busy());
    host.set([8, 8, 8], LAMP);
    host.set([8, 8, 8], AIR);
    host.finish();
    assert_eq!(host.counts, before);
}

#[test]
fn an_edit_in_every_tick_starves_nothing() {
    let roof = cells([-16, 1000, -16], [31, 1000, 31]);
    let edits: [fn(&mut Host, StateId); 3] = [
        |host, state| host.set([8, 1000, 8], state),
        |host, state| host.set([20, 4, 8], state),
        |host, state| host.fill(cells([0; 3], [15; 3]), state),
    ];
    for edit in edits {
        let mut host = Host::new(ground().with(roof, STONE));
        host.want(ChunkPos::new(0, 0, 0));
        for tick in 0..40 {
            edit(&mut host, [WATER, AIR][tick % 2]);
            host.tick();
            assert!(tick < 30 || host.is_all_lit(), "unlit in tick {tick}");
            host.advance_all();
        }
        host.check();
    }
}

#[test]
fn a_chunk_may_be_edited_saved_and_evicted_while_a_survey_is_out() {
    for runs_first in [true, false] {
        let mut host = Host::new(ground());
        host.want(ChunkPos::new(0, 0, 0));
        host.tick();
        assert!(host.jobs.iter().any(|job| matches!(job, Job::Survey(..))));
        if runs_first {
            host.advance_all();
        }
        host.set([8, 700, 8], STONE);
        host.fill_store(cells([4, 300, 4], [4, 300, 4]), STONE);
        host.evict_all();
        host.finish();
        assert_eq!([host.light([8, 0, 8]), host.light([4, 0, 4])], [sky(14); 2]);
    }
}

#[test]
fn more_than_a_tick_can_do_goes_to_the_workers() {
    let area = cells([-48, 0, -48], [63, 47, 63]);
    let mut host = Host::lit(cave(), area);
    let before = host.counts.relights;
    let lamps = area.chunks().flat_map(|pos| {
        [(0, LAMP), (5, RED_LAMP), (9, BLUE_LAMP)].map(|(n, lamp)| (pos.origin().offset(n, n, n), lamp))
    });
    host.write(lamps, false);
    host.tick();
    assert!(host.counts.relights > before && !host.is_all_lit());
    host.finish();
}

#[test]
fn releasing_a_chunk_that_waits_returns_its_pins() {
    let mut host = Host::new(ground());
    host.want(ChunkPos::new(0, 0, 0));
    host.want(ChunkPos::new(0, 0, 0));
    while host.pins.is_empty() {
        host.advance_all();
        host.tick();
    }
    for pins in [18, 0] {
        host.release(0);
        host.tick();
        assert_eq!(host.pins.len(), pins);
    }
    host.finish();
    assert_eq!(host.lighting.bytes(), 0);
}
