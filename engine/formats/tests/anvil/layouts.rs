//! Each version's way of storing blocks.

use fastnbt::Value;

use crate::outcome::Outcome;
use crate::writer::*;

#[test]
fn every_layout_gives_the_cells_written_at_every_index_width() {
    let sizes = [1, 2, 16, 17, 32, 33, 64, 65, 129, 256, 257, 513, 1025, 2049, 4097];
    let sections: Vec<_> = (0..).zip(sizes).map(|(y, states)| Section::random(y, states, y as u64)).collect();
    for layout in LAYOUTS {
        let outcome = Outcome::of_column(-1, -33, &column(layout, -1, -33, &sections));
        for section in &sections {
            let same = outcome.keys(-1, section.y, -33) == section.keys();
            assert!(same, "{layout:?} differs with a palette of {}", section.palette.len());
        }
    }
}

#[test]
fn spanning_indices_may_be_wider_than_the_palette_needs() {
    let sections = [Section::random(0, 9, 1)];
    for bits in [5, 14] {
        let data = pack(&sections[0].slots, bits, false);
        let column = with(column(Layout::V1_13, 0, 0, &sections), "Level/Sections/1/BlockStates", data);
        assert!(Outcome::of_column(0, 0, &column).keys(0, 0, 0) == sections[0].keys());
    }
}

#[test]
fn data_beside_a_palette_of_one_is_ignored() {
    let column = with(stone(0, 0), "sections/1/block_states/data", pack(&[0; 4096], 1, true));
    assert_eq!(Outcome::of_column(0, 0, &column).keys(0, 0, 0), ["minecraft:stone"; 4096]);
}

#[test]
fn columns_before_1_18_cover_sixteen_chunks() {
    let outcome =
        Outcome::of_column(0, 0, &column(Layout::V1_13, 0, 0, &[Section::filled(3, "minecraft:stone")]));
    assert_eq!(outcome.heights(), Vec::from_iter(0..=15));
    assert!(outcome.chunks.iter().all(|(pos, chunk)| chunk.is_empty() == (pos.y != 3)));

    assert_eq!(Outcome::of_column(0, 0, &column(Layout::V1_13, 0, 0, &[])).heights(), Vec::from_iter(0..=15));
    // Data packs could make 1.17 taller.
    let tall = column(Layout::S20w17a, 0, 0, &[Section::filled(-3, "minecraft:stone")]);
    assert_eq!(Outcome::of_column(0, 0, &tall).heights(), Vec::from_iter(-3..=15));
}

#[test]
fn later_columns_cover_their_own_sections() {
    let heights = |low, high, lowest: Option<i32>| {
        let sections = [Section::filled(high, "minecraft:air"), Section::filled(low, "minecraft:stone")];
        let column = with(column(Layout::V1_18, 0, 0, &sections), "yPos", lowest.map(Value::Int));
        Outcome::of_column(0, 0, &column).heights()
    };
    assert_eq!(heights(-4, 19, Some(-4)), Vec::from_iter(-4..=19));
    assert_eq!(heights(2, 7, None), Vec::from_iter(2..=7));
    assert_eq!(heights(2, 7, Some(-4)), Vec::from_iter(-4..=7));
    assert_eq!(heights(-128, 127, Some(-128)), Vec::from_iter(-128..=127));
}

#[test]
fn keys_have_a_namespace_and_all_air_is_one() {
    let stored = ["minecraft:air", "minecraft:cave_air", "void_air", "stone", "mod:air", "minecraft:stone"];
    let read = ["air", "air", "air", "minecraft:stone", "mod:air", "minecraft:stone"];
    for layout in LAYOUTS {
        let outcome = Outcome::of_column(0, 0, &column(layout, 0, 0, &[Section::cycling(0, &stored)]));
        assert_eq!(outcome.keys(0, 0, 0)[..6], read);
    }
}

#[test]
fn unused_palette_entries_stay_out_of_the_table() {
    let section =
        Section { slots: vec![1; 4096], ..Section::cycling(0, &["minecraft:dirt", "minecraft:sand"]) };
    let outcome = Outcome::of_column(0, 0, &column(Layout::V1_18, 0, 0, &[section]));
    assert_eq!(
        Vec::from_iter(outcome.table.keys().iter().map(|key| key.as_str())),
        ["air", "minecraft:sand"]
    );
}

#[test]
fn only_finished_columns_are_read() {
    let finished = ["full", "minecraft:full", "fullchunk", "postprocessed"];
    let unfinished = ["empty", "minecraft:features", "spawn", "heightmaps", "decorated", "mod:full"];
    let statuses = finished.into_iter().chain(unfinished).map(|status| Some(string(status))).chain([None]);
    let add = |region: Region, (x, status)| region.add(x, 0, &with(stone(x, 0), "Status", status));
    let outcome = Outcome::of_region("r.0.0.mca", &(0..).zip(statuses).fold(Region::new(), add));
    assert_eq!(outcome.columns(), [(0, 0), (1, 0), (2, 0), (3, 0)]);
    assert_eq!((outcome.unfinished, outcome.damaged.len()), (7, 0));
}

#[test]
fn columns_reach_the_edges_of_the_world() {
    for (x, z) in [(-1_875_000, 1_874_999), (1_874_999, -1_875_000)] {
        assert_eq!(Outcome::of_column(x, z, &stone(x, z)).columns(), [(x, z)]);
    }
}

#[test]
fn block_entities_and_entities_are_counted() {
    let things = |count| Value::List(vec![compound([]); count]);
    let old = column(Layout::V1_13, 0, 0, &[]);
    let old = with(with(old, "Level/TileEntities", things(2)), "Level/Entities", things(3));
    let new = with(column(Layout::V1_18, 1, 0, &[]), "block_entities", things(5));
    let unfinished = with(with(new.clone(), "xPos", Value::Int(2)), "Status", None);
    let region = Region::new().add(0, 0, &old).add(1, 0, &new).add(2, 0, &unfinished);
    let left_out = Outcome::of_region("r.0.0.mca", &region).left_out;
    assert_eq!(Vec::from_iter(left_out), [("block entities".into(), 7), ("entities".into(), 3)]);
}
