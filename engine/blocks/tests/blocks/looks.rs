use worldd_blocks::{BlockDef, BlockState, Cuboid, DrawMode, Hiding, Part, Style, Texture, Tile, TileHash};
use worldd_voxel::Face;

use crate::{BUILTIN, describe, key};

#[test]
fn the_fixed_blocks_have_their_properties_and_light() {
    assert!(BUILTIN.states().len() < 700);
    for (text, opacity, emission) in [
        ("air", 0, [0; 3]),
        ("stone", 15, [0; 3]),
        ("oak_log", 15, [0; 3]),
        ("glass", 0, [0; 3]),
        ("water", 1, [0; 3]),
        ("oak_leaves", 1, [0; 3]),
        ("tall_grass", 0, [0; 3]),
        ("barrier", 0, [0; 3]),
        ("oak_slab[type=top]", 2, [0; 3]),
        ("oak_slab[type=double]", 15, [0; 3]),
        ("snow_layer[layers=1]", 0, [0; 3]),
        ("oak_fence[east=false,north=false,south=false,west=false]", 0, [0; 3]),
        ("lamp", 15, [15; 3]),
        ("red_lamp", 15, [15, 0, 0]),
        ("blue_lamp", 15, [0, 0, 15]),
        ("lava", 1, [15, 9, 3]),
    ] {
        assert!(BUILTIN.states().contains(&key(text)), "{text}");
        let optics = describe(text).optics;
        assert_eq!((optics.opacity, optics.emission), (opacity, emission), "{text}");
    }
}

#[test]
fn every_built_in_state_can_be_drawn() {
    let catalog = crate::catalog(&BUILTIN);
    for key in BUILTIN.states() {
        let id = catalog.table().id(key.as_str()).unwrap();
        let state = catalog.describe(id);
        assert_eq!(state.optics, catalog.optics()[id.index()]);
        assert_eq!(state.look.quads.is_empty(), ["air", "barrier"].contains(&key.name()), "{key}");
        for quad in &state.look.quads {
            let tile = BUILTIN.tile(quad.tile).unwrap();
            assert_eq!(quad.frame_millis > 0, tile.frames() > 1, "{key}");
            assert!(quad.uv.as_flattened().iter().all(|share| (0.0..=1.0).contains(share)), "{key}");
        }
        let json = serde_json::to_string(&*state).unwrap();
        assert_eq!(serde_json::from_str::<BlockState>(&json).unwrap(), *state);
    }
}

#[test]
fn blocks_cover_the_faces_that_they_fill() {
    for (text, faces, hiding) in [
        ("stone", &Face::ALL[..], Hiding::All),
        ("oak_beam[axis=x]", &Face::ALL, Hiding::All),
        ("glass", &Face::ALL, Hiding::Same),
        ("oak_leaves", &Face::ALL, Hiding::Never),
        ("oak_slab[type=top]", &[Face::Up], Hiding::All),
        ("oak_stairs[facing=east]", &[Face::Down, Face::East], Hiding::All),
        ("oak_stairs[shape=inner_left]", &[Face::Down, Face::North, Face::West], Hiding::All),
        ("oak_stairs[half=top,shape=outer_left]", &[Face::Up], Hiding::All),
        ("oak_door[facing=east]", &[Face::West], Hiding::Never),
        ("oak_fence[north=true]", &[], Hiding::All),
    ] {
        let look = describe(text).look;
        assert_eq!(
            (look.covers, look.hiding),
            (faces.iter().map(|face| 1 << *face as u8).sum(), hiding),
            "{text}"
        );
    }
}

#[test]
fn a_column_shows_its_ends_along_its_axis() {
    let tile_on =
        |text, face| describe(text).look.quads.iter().find(|quad| quad.cull == Some(face)).unwrap().tile;
    let rings = tile_on("oak_log", Face::Up);
    assert_eq!(
        [tile_on("oak_beam[axis=x]", Face::West), tile_on("oak_beam[axis=z]", Face::South)],
        [rings; 2]
    );
    assert_ne!(tile_on("oak_beam[axis=x]", Face::Up), rings);
    assert_eq!(tile_on("oven[facing=east]", Face::East), tile_on("oven", Face::North));
}

#[test]
fn collision_and_selection_differ_where_they_should() {
    let [fence, plant, water, barrier] = ["oak_fence", "poppy", "water", "barrier"].map(describe);
    assert_eq!((fence.collision[0].max[1], fence.selection[0].max[1]), (1.5, 1.0));
    assert_eq!((plant.collision.len(), plant.selection.len()), (0, 1));
    assert!(water.liquid && water.replaceable && water.collision.is_empty() && water.selection.is_empty());
    assert_eq!((barrier.look.mode, barrier.collision), (DrawMode::Invisible, vec![Cuboid::FULL]));
    assert!(describe("ladder").climbable && describe("oak_door").usable && describe("slime").bounce > 0.5);
    assert_eq!(describe("shallow_water[level=4]").look.quads[0].corners[0][1], 0.5);
}

#[test]
fn a_look_of_parts_keeps_its_tiles_tints_and_turns() {
    let tile = Tile::from_bytes(&[7; 2048]).unwrap();
    let texture = Texture::new(tile.clone()).tint([1, 2, 3]).turned(1).frame_millis(50);
    let south = [[0.0, 1.0, 1.0], [0.0, 0.0, 1.0], [1.0, 0.0, 1.0], [1.0, 1.0, 1.0]];
    let mut registry = BUILTIN.clone();
    assert_eq!(registry.tile(tile.hash()), None);
    registry
        .declare(BlockDef::new("poster").look([Part::quad(south).texture(texture).both_sides()]))
        .unwrap();
    assert_eq!(registry.tile(tile.hash()), Some(&tile));

    let state = registry.describe(&key("poster"));
    let [front, back] = state.look.quads[..] else { panic!("{state:?}") };
    assert_eq!((front.tile, front.tint, front.frame_millis), (tile.hash(), [1, 2, 3], 50));
    assert_eq!(front.uv[0], [0.0, 1.0], "a clockwise turn brings the tile's bottom left to the top left");
    assert_eq!((front.cull, back.cull, state.look.covers), (Some(Face::South), None, 1 << Face::South as u8));
    assert_eq!((state.collision.len(), state.selection.len(), state.optics.opacity), (0, 1, 0));
}

#[test]
fn tiles_are_named_by_their_bytes() {
    // The start of the SHA-256 of 1,024 zero bytes.
    let hash = Tile::from_bytes(&[0; 1024]).unwrap().hash();
    assert_eq!(hash.to_string(), "5f70bf18a086007016e948b04aed3b82");
    assert_eq!(hash.to_string().to_uppercase().parse(), Ok(hash));
    assert!("5f70".parse::<TileHash>().is_err());
    assert!([0, 1000, 65 * 1024].iter().all(|size| Tile::from_bytes(&vec![0; *size]).is_err()));
}

#[test]
fn each_style_paints_its_own_tile_every_time() {
    for color in [[0; 3], [255; 3], [200, 90, 30]] {
        let paint =
            |(_, style): &(&str, Style)| Texture::painted_with(*style, color, [9, 99, 199]).tile().hash();
        let hashes: Vec<_> = Style::ALL.iter().map(paint).collect();
        assert_eq!(hashes, Style::ALL.iter().map(paint).collect::<Vec<_>>());
        let distinct = hashes.iter().collect::<std::collections::BTreeSet<_>>().len();
        assert!(color[0] == 0 || distinct == hashes.len(), "{color:?}");
    }
}
