use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use worldd_blocks::{BlockState, Cuboid, turn_key};
use worldd_voxel::{BlockKey, BlockPos, Turn};

use crate::{BUILTIN, key};

const QUARTER: Turn = Turn { mirrored: false, quarters: 1 };
const MIRROR: Turn = Turn { mirrored: true, quarters: 0 };

#[test]
fn each_kind_of_property_turns() {
    for (given, turned, mirrored) in [
        ("facing=east,hinge=left", "facing=south,hinge=left", "facing=west,hinge=right"),
        ("axis=x,facing=up", "axis=z,facing=up", "axis=x,facing=up"),
        ("rotation=13,type=left", "rotation=1,type=left", "rotation=3,type=right"),
        ("shape=inner_left,type=top", "shape=inner_left,type=top", "shape=inner_right,type=top"),
        ("shape=north_south", "shape=east_west", "shape=north_south"),
        ("shape=north_east", "shape=south_east", "shape=north_west"),
        ("shape=ascending_west", "shape=ascending_north", "shape=ascending_east"),
        ("orientation=down_east", "orientation=down_south", "orientation=down_west"),
        ("east=low,north=tall,up=true", "south=low,east=tall,up=true", "west=low,north=tall,up=true"),
        ("south_west=true", "north_west=true", "south_east=true"),
        ("rotation=16,color=north", "rotation=16,color=north", "rotation=16,color=north"),
    ] {
        let [given, turned, mirrored] = [given, turned, mirrored].map(|list| key(&format!("a:b[{list}]")));
        assert_eq!([turn_key(&given, QUARTER), turn_key(&given, MIRROR)], [turned, mirrored]);
    }
}

#[test]
fn turns_compose_and_undo_for_any_key() {
    let names =
        "facing axis rotation shape hinge type orientation north east south_west east_north side_chain";
    let values = "north east up x z 0 03 +4 15 16 left right inner_left outer_right north_south south_north \
        north_east east_north ascending_east ascending_ up_west _east_ true";
    let (names, values): (Vec<_>, Vec<_>) = (names.split(' ').collect(), values.split(' ').collect());
    let mut random = Pcg64::seed_from_u64(1);
    let mut keys = BUILTIN.states().to_vec();
    for _ in 0..2000 {
        let mut pick =
            |name| random.random_bool(0.3).then(|| (name, values[random.random_range(0..values.len())]));
        let properties: Vec<_> = names.iter().copied().filter_map(&mut pick).collect();
        let short = BlockKey::new("a", properties.iter().copied()).unwrap();
        let longest = BlockKey::new(&"a".repeat(513 - short.as_str().len()), properties).unwrap();
        keys.push(if random.random_bool(0.05) { longest } else { short });
    }
    for key in keys {
        let repeat =
            |key: &BlockKey, turn, times| (0..times).fold(key.clone(), |key, _| turn_key(&key, turn));
        assert_eq!([&repeat(&key, QUARTER, 4), &repeat(&key, MIRROR, 2)], [&key; 2]);
        for turn in Turn::all() {
            let stepwise = repeat(&repeat(&key, MIRROR, u8::from(turn.mirrored)), QUARTER, turn.quarters);
            assert_eq!(turn_key(&key, turn), stepwise);
            assert_eq!(turn_key(&stepwise, turn.inverse()), key);
        }
    }
}

/// The corners of each quad and box after a turn, in 128ths from the cell's centre and in a fixed order.
fn outline(state: &BlockState, turn: Turn) -> [Vec<Vec<BlockPos>>; 3] {
    let sorted = |mut shapes: Vec<Vec<[f32; 3]>>| {
        let point = |at: [f32; 3]| turn.cell(at.map(|length| (length * 128.0 - 64.0) as i32).into());
        let mut shapes: Vec<Vec<_>> =
            shapes.drain(..).map(|shape| shape.into_iter().map(point).collect()).collect();
        shapes.iter_mut().for_each(|shape| shape.sort());
        shapes.sort();
        shapes
    };
    let corners = |b: &Cuboid| (0..8).map(|n| [0, 1, 2].map(|i| [b.min[i], b.max[i]][n >> i & 1])).collect();
    [
        sorted(state.look.quads.iter().map(|quad| quad.corners.into()).collect()),
        sorted(state.collision.iter().map(corners).collect()),
        sorted(state.selection.iter().map(corners).collect()),
    ]
}

#[test]
fn a_turned_key_has_the_turned_shape() {
    let imported = "oak_wall_sign[facing=east] stone_button[face=wall,facing=west] oak_fence_gate[facing=east,open=true] \
        vine[east=true,up=true] chain[axis=x] wall_torch[facing=south] andesite_wall[east=tall,north=low,up=true]";
    let imported = imported.split(' ').map(|text| key(&format!("minecraft:{text}")));
    for key in BUILTIN.states().iter().cloned().chain(imported) {
        let state = BUILTIN.describe(&key);
        for turn in Turn::all() {
            let turned = turn_key(&key, turn);
            assert!(key.name().contains(':') || BUILTIN.states().contains(&turned), "{turned}");
            assert_eq!(
                outline(&BUILTIN.describe(&turned), Turn::default()),
                outline(&state, turn),
                "{key} {turn:?}"
            );
        }
    }
}
