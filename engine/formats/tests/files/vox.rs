//! MagicaVoxel files, made here record by record.

use rand::SeedableRng;
use rand_pcg::Pcg64;
use worldd_formats::{Format, read};

use crate::common::*;

const WHITE: &str = "color:ffffff";
const HIDDEN: &[(&str, &str)] = &[("_hidden", "1")];

#[test]
fn the_default_palette_follows_its_rule() {
    let known = [
        (1, WHITE),
        (2, "color:ffffcc"),
        (7, "color:ffccff"),
        (37, "color:ccffff"),
        (215, "color:000033"),
        (216, "color:ee0000"),
        (218, "color:bb0000"),
        (226, "color:00ee00"),
        (245, "color:000011"),
        (255, "color:111111"),
    ];
    let voxels: Vec<_> = (0..=255).map(|index| [index, 2, 3, index]).collect();
    let found = placed(&[model([256, 4, 4], &voxels)]);
    known.into_iter().for_each(|(index, key)| assert_eq!(found[&[index, 3, -3]], key));
    assert_eq!(found.len(), 255, "index 0 is empty");
}

#[test]
fn an_index_map_changes_no_colour() {
    let palette = record("RGBA", &(0..=255).flat_map(|n| [n, 1, 2, 255]).collect::<Vec<_>>());
    let reversed = record("IMAP", &(0..=255).rev().collect::<Vec<_>>());
    assert_eq!(placed(&[dot(17), palette, reversed]), cells([([0, 0, -1], "color:100102")]));
}

#[test]
fn models_with_no_graph_overlap_unless_they_are_frames() {
    let models = [model([2, 1, 1], &[[0, 0, 0, 1], [1, 0, 0, 1]]), dot(2)].concat();
    assert_eq!(
        placed(std::slice::from_ref(&models)),
        cells([([0, 0, -1], "color:ffffcc"), ([1, 0, -1], WHITE)])
    );
    let frames = read(&file(&[record("PACK", &words(&[2])), models])).unwrap();
    assert_eq!(cells_of(&frames.volume), cells([([0, 0, -1], WHITE), ([1, 0, -1], WHITE)]));
    assert_eq!(frames.left_out, counts([("animation frames", 1)]));
}

/// The plain twin: matrices and floating point, on the centres of voxels.
#[test]
fn nested_rotations_match_plain_matrices() {
    let rotations: Vec<u8> =
        (0..128).filter(|r| r & 3 != 3 && r >> 2 & 3 != 3 && r & 3 != r >> 2 & 3).collect();
    let apply = |bits: u8, shift: [i32; 3], point: [f64; 3]| {
        let (mut matrix, first, second) = ([[0.0; 3]; 3], usize::from(bits & 3), usize::from(bits >> 2 & 3));
        for (row, column) in [first, second, 3 - first - second].into_iter().enumerate() {
            matrix[row][column] = if bits & 16 << row == 0 { 1.0 } else { -1.0 };
        }
        [0, 1, 2].map(|row| (0..3).map(|i| matrix[row][i] * point[i]).sum::<f64>() + f64::from(shift[row]))
    };
    let mut rng = Pcg64::seed_from_u64(1);
    for (outer, inner) in
        rotations.iter().flat_map(|outer| rotations.iter().map(move |inner| (*outer, *inner)))
    {
        let size = [(); 3].map(|()| 1 + below(&mut rng, 9) as u32);
        let [x, y, z] = size.map(|side| below(&mut rng, side as usize) as u8);
        let shifts = [(); 2].map(|()| [(); 3].map(|()| below(&mut rng, 100) as i32 - 50));
        let node = |id, bits: u8, [x, y, z]: [i32; 3]| {
            transform(id, &[], id + 1, 0, &[("_r", &bits.to_string()), ("_t", &format!("{x} {y} {z}"))])
        };
        let graph = [node(0, outer, shifts[0]), group(1, &[2]), node(2, inner, shifts[1]), shape(3, &[0])];
        let volume = read(&file(&[model(size, &[[x, y, z, 1]]), graph.concat()])).unwrap().volume;

        let centre = [0, 1, 2].map(|i| f64::from([x, y, z][i]) + 0.5 - f64::from(size[i] / 2));
        let [x, y, z] =
            apply(outer, shifts[0], apply(inner, shifts[1], centre)).map(|axis| axis.floor() as i32);
        assert_eq!(volume.bounds, area([x, z, -1 - y], [x, z, -1 - y]), "rotations {outer} and {inner}");
        assert_eq!(volume.get(volume.bounds.min()).0, 1);
    }
}

#[test]
fn hidden_things_are_counted_and_later_instances_win() {
    let at = |id, attributes, layer, child, place| transform(id, attributes, child, layer, &[("_t", place)]);
    let material = |index, kind| record("MATL", &[words(&[index]), dictionary(&[("_type", kind)])].concat());
    let contents = read(&file(&[
        [dot(1), dot(2), shape(20, &[0]), shape(21, &[1, 0])].concat(),
        group(0, &[2, 1, 3, 4, 5]),
        at(1, &[], 0, 20, "0 0 0"),
        at(2, &[], 0, 21, "0 0 0"),
        at(3, HIDDEN, 0, 20, "1 0 0"),
        at(4, &[], 7, 20, "2 0 0"),
        at(5, &[("_hidden", "0")], 0, 20, " 3  0 0 "),
        record("LAYR", &[words(&[7]), dictionary(HIDDEN), words(&[u32::MAX])].concat()),
        [material(1, "_glass"), material(2, "_diffuse"), material(99, "_metal")].concat(),
    ]))
    .unwrap();
    assert_eq!(cells_of(&contents.volume), cells([([0, 0, -1], WHITE), ([3, 0, -1], WHITE)]));
    assert_eq!(contents.left_out, counts([("hidden objects", 2), ("animation frames", 1), ("materials", 1)]));
}

#[test]
fn bad_graphs_are_named() {
    let fails = |nodes: &[Vec<u8>], parts| assert_fails(read(&file(&[dot(1), nodes.concat()])), parts);
    let moved = |frame| [transform(0, &[], 1, 0, &[frame]), shape(1, &[0])];
    fails(&[group(0, &[1]), group(1, &[0])], &["contains itself"]);
    fails(&[group(0, &[9])], &["node 9"]);
    fails(&[shape(0, &[4])], &["model 4"]);
    fails(&[shape(0, &[0]), shape(0, &[0])], &["nSHP", "malformed"]);
    fails(&moved(("_r", "0")), &["nTRN", "malformed"]);
    fails(&moved(("_t", "1 2")), &["nTRN", "malformed"]);
    fails(&moved(("_t", "0 -2147483648 0")), &["distance", "1000000000"]);
    fails(&(0..100_000).map(|id| group(id, &[id + 1])).collect::<Vec<_>>(), &["depth", "256"]);
}

#[test]
fn bombs_hit_limits() {
    let doubling =
        |levels| (0..levels).flat_map(|id| group(id, &[id + 1; 2])).chain(shape(levels, &[0])).collect();
    assert_fails(read(&file(&[dot(1), doubling(100)])), &["instances", "2097152"]);
    let heavy = model([1; 3], &vec![[0, 0, 0, 1]; 100_000]);
    assert_fails(read(&file(&[heavy, doubling(12)])), &["voxels", "268435456"]);

    let one_per_chunk: Vec<_> =
        area([0; 3], [15; 3]).cells().map(|at| [at.x, at.y, at.z].map(|n| n as u8 * 16)).collect();
    let sparse = model([256; 3], &one_per_chunk.iter().map(|[x, y, z]| [*x, *y, *z, 1]).collect::<Vec<_>>());
    let copies = (1..=17).flat_map(|id| transform(id, &[], 99, 0, &[("_t", &format!("{} 0 0", id * 256))]));
    let records = [sparse, group(0, &Vec::from_iter(1..=17)), copies.collect(), shape(99, &[0])];
    assert_fails(read(&file(&records)), &["chunks", "65536"]);
}

#[test]
fn other_blocks_become_their_colour() {
    let cells = cells([
        ([0; 3], "stone"),
        ([1, 0, 0], "color:12345"),
        ([2, 0, 0], "color:+12345"),
        ([3, 0, 0], WHITE),
    ]);
    let file = written(Format::Vox, &volume_of(area([0; 3], [3, 0, 0]), &cells));
    assert_eq!(file.lost, counts([("blocks written as plain colours", 3)]));
    assert_eq!(read(&file.bytes).unwrap().volume.census().blocks, counts([("color:808182", 3), (WHITE, 1)]));
}

#[test]
fn over_255_colours_become_the_nearest_that_is_kept() {
    let (mut rng, bounds) = (Pcg64::seed_from_u64(2), area([0; 3], [39, 0, 39]));
    let mut color = |x| if x < 10 { WHITE.into() } else { format!("color:{:06x}", below(&mut rng, 1 << 24)) };
    let before: Cells = bounds.cells().map(|at| (at.into(), color(at.x))).collect();
    let file = written(Format::Vox, &volume_of(bounds, &before));
    let volume = read(&file.bytes).unwrap().volume;
    let (after, kept) = (cells_of(&volume), volume.census().blocks);

    let rgb = |key: &str| i32::from_str_radix(&key[6..], 16).unwrap().to_be_bytes().map(i32::from);
    let distance = |a: &str, b: &str| rgb(a).iter().zip(rgb(b)).map(|(a, b)| (a - b).pow(2)).sum::<i32>();
    for (at, key) in &before {
        assert_eq!(Some(distance(key, &after[at])), kept.keys().map(|other| distance(key, other)).min());
        assert!(distance(key, &after[at]) < 40 * 40);
    }
    assert!(kept.len() == 255 && kept.contains_key(WHITE));
    let changed = before.iter().filter(|(at, key)| after[*at] != **key).count() as u64;
    assert_eq!(file.lost, counts([("blocks given the nearest of 255 colours", changed)]));
}

#[test]
fn models_are_split_only_past_256() {
    for (width, expected) in [(256, vec![256]), (600, vec![256, 256, 88])] {
        let bounds = area([-7, 3, 3], [width - 8, 3, 3]);
        let row = bounds.cells().map(|at| (at.into(), WHITE.to_owned())).collect();
        let bytes = written(Format::Vox, &volume_of(bounds, &row)).bytes;
        let sizes = bytes.windows(16).filter(|record| record.starts_with(b"SIZE"));
        let widths: Vec<_> = sizes.map(|record| u16::from_le_bytes([record[12], record[13]])).collect();
        assert_eq!(widths, expected);
    }
}

fn placed(records: &[Vec<u8>]) -> Cells {
    cells_of(&read(&file(records)).unwrap().volume)
}

fn file(records: &[Vec<u8>]) -> Vec<u8> {
    let children = records.concat();
    [b"VOX ", &words(&[200])[..], b"MAIN", &words(&[0, children.len() as u32]), &children].concat()
}

fn dot(index: u8) -> Vec<u8> {
    model([1; 3], &[[0, 0, 0, index]])
}

fn model(size: [u32; 3], voxels: &[[u8; 4]]) -> Vec<u8> {
    let voxels = [&words(&[voxels.len() as u32]), voxels.as_flattened()].concat();
    [record("SIZE", &words(&size)), record("XYZI", &voxels)].concat()
}

fn transform(
    id: u32,
    attributes: &[(&str, &str)],
    child: u32,
    layer: u32,
    frame: &[(&str, &str)],
) -> Vec<u8> {
    let parts =
        [words(&[id]), dictionary(attributes), words(&[child, u32::MAX, layer, 1]), dictionary(frame)];
    record("nTRN", &parts.concat())
}

fn group(id: u32, children: &[u32]) -> Vec<u8> {
    record("nGRP", &[words(&[id, 0, children.len() as u32]), words(children)].concat())
}

fn shape(id: u32, models: &[u32]) -> Vec<u8> {
    let frames = models.iter().flat_map(|model| words(&[*model, 0]));
    record("nSHP", &[words(&[id, 0, models.len() as u32]), frames.collect()].concat())
}

fn record(id: &str, content: &[u8]) -> Vec<u8> {
    [id.as_bytes(), &words(&[content.len() as u32, 0]), content].concat()
}

fn dictionary(pairs: &[(&str, &str)]) -> Vec<u8> {
    let strings = pairs.iter().flat_map(|(key, value)| [key, value]);
    let sized = strings.flat_map(|text| [words(&[text.len() as u32]), text.as_bytes().to_vec()].concat());
    words(&[pairs.len() as u32]).into_iter().chain(sized).collect()
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
