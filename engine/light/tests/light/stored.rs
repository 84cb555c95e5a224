//! Light made ahead of time.

use worldd_light::{Light, light_area};
use worldd_voxel::{BlockBox, ColumnPos, Optics};

use crate::host::Host;
use crate::world::*;

fn area() -> BlockBox {
    cells([0, 0, 0], [31, 31, 15])
}

fn scene() -> Store {
    let ground = Store::default().with(cells([-16, -16, -16], [47, 3, 31]), STONE);
    ground.with(cells([10, 900, 0], [20, 900, 40]), STONE).with(cells([-2, 8, 8], [-2, 8, 8]), RED_LAMP)
}

fn start(prepare: impl FnOnce(&mut Host)) -> Host {
    let mut host = Host::new(scene());
    host.pregen(area());
    prepare(&mut host);
    area().chunks().for_each(|pos| host.want(pos));
    host.finish();
    host
}

#[test]
fn stored_light_saves_the_relight_and_the_neighbours() {
    let host = start(|host| host.optics.push(Optics::OPAQUE));
    assert_eq!((host.counts.surveys, host.counts.relights, host.loaded.len()), (2, 0, 4));
    assert_eq!(host.light([11, 8, 8]), Light::new(13, 2, 0, 0));
}

#[test]
fn changed_optics_outdate_a_record() {
    let host = start(|host| host.optics[RED_LAMP.index()].emission = [0, 10, 0]);
    assert_eq!(host.light([0, 8, 8]), Light::new(15, 0, 8, 0));
}

#[test]
fn an_edit_beside_the_column_outdates_a_record_that_is_on_its_way() {
    for steps in 0..3 {
        let host = start(|host| {
            host.want(area().min().chunk());
            host.tick();
            (0..steps).for_each(|_| host.advance_all());
            host.set([-2, 8, 8], AIR);
        });
        assert_eq!(host.light([0, 8, 8]), Light::new(15, 0, 0, 0));
    }
}

#[test]
fn a_shadow_in_a_column_that_was_never_surveyed_reaches_stored_light() {
    let mut host = start(|host| {
        host.fill_store(cells([-16, 600, -16], [-2, 600, 31]), STONE);
        host.fill_store(cells([0, 600, -16], [47, 600, 31]), STONE);
        host.pregen(area());
    });
    assert_eq!(host.light([0, 10, 4]).sky(), 14);
    host.fill(cells([-1, 600, -16], [-1, 600, 31]), STONE);
    host.finish();
    assert_eq!(host.light([0, 10, 4]).sky(), 0);
}

#[test]
fn damaged_and_misplaced_records_are_ignored() {
    let (here, there) = (ColumnPos::new(0, 0), ColumnPos::new(1, 0));
    let damages: [fn(&mut Vec<u8>); 4] =
        [Vec::clear, |bytes| bytes[0] += 1, |bytes| bytes[40] ^= 1, |bytes| bytes.truncate(30)];
    for damage in damages {
        assert!(start(|host| damage(host.records.get_mut(&here).unwrap())).counts.relights > 0);
    }
    assert!(start(|host| _ = host.records.insert(here, host.records[&there].clone())).counts.relights > 0);
}

#[test]
fn a_state_beyond_the_optics_gives_empty_records() {
    let records = light_area(area(), &optics()[..2], &mut scene());
    assert_eq!(records, area().columns().map(|column| (column, Vec::new())).collect::<Vec<_>>());
}

#[test]
fn a_tall_area_is_lit_in_tiles_with_one_call_for_each_column() {
    let tall = cells([0, -2048, 0], [111, 2047, 15]);
    let store = Store::default()
        .with(cells([70, 0, -5], [90, 20, 20]), STONE)
        .with(cells([79, -1, 0], [79, -1, 0]), LAMP);
    let mut source = store.clone();
    assert!(light_area(tall, &optics(), &mut source).iter().map(|record| record.0).eq(tall.columns()));
    assert_eq!(source.calls, 2 * 6, "each of the two tiles reads the six columns that hold blocks");

    let mut host = Host::new(store);
    host.pregen(tall);
    cells([64, -16, 0], [95, 15, 15]).chunks().for_each(|pos| host.want(pos));
    host.finish();
    assert_eq!((host.counts.relights, host.light([80, -1, 0]).red()), (0, 14));
}
