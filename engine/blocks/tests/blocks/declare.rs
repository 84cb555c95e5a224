use std::sync::Arc;

use worldd_blocks::{BlockDef, Catalog, Cuboid, MAX_DECLARED_STATES, Part, Preset, Property};
use worldd_voxel::StateId;

use crate::world::World;
use crate::{BUILTIN, catalog, describe, key};

#[test]
fn faults_are_named_and_change_nothing() {
    let new = || BlockDef::new("thing");
    let lit = || new().with("lit", Property::Bool);
    let mut registry = BUILTIN.clone();
    for (block, problem) in [
        (BlockDef::new(" Stone"), "already declared"),
        (BlockDef::new("two words"), "a-z"),
        (BlockDef::new("minecraft:stone"), "kept for imports"),
        (new().with("n", Property::Int(i32::MIN..=i32::MAX)), "limit is 4096"),
        (new().with("n", Property::words([])), "at least one value"),
        (new().with("n", Property::words(["a", "A"])), "twice"),
        (new().with("n", Property::words(["a,b"])), "a-z"),
        (new().preset(Preset::Slab).with("type", Property::Bool), "from its preset"),
        (new().with("facing", Property::words(["north", "south"])), "facing=east"),
        (lit().default_value("lit", "yes"), "false, true"),
        (lit().when("lot=true", |lit| lit), "it takes lit"),
        (lit().when("lit", |lit| lit), "lit=true"),
        (lit().when("lit=true,lit=false", |lit| lit), "twice"),
        (lit().when("lit=true", |lit| lit.preset(Preset::Slab)), "can't set the preset"),
        (lit().when("lit=true", |lit| lit.emission([16, 0, 0])), "0 to 15"),
        (new().friction(f32::NAN), "0 to 1"),
        (new().collision([Cuboid::new([0.0; 3], [f32::NAN; 3])]), "one block beyond"),
        (new().selection([Cuboid::FULL; 65]), "at most 64"),
        (new().look(vec![Part::cuboid(Cuboid::FULL); 65]), "limit is 384"),
    ] {
        let error = registry.declare(block).unwrap_err().to_string();
        assert!(error.contains(problem), "{error}");
    }
    assert_eq!(registry.states(), BUILTIN.states());

    let large =
        |n| BlockDef::new(&format!("b{n}")).with("a", Property::Int(1..=64)).with("b", Property::Int(1..=64));
    let error = (0..).find_map(|n| registry.declare(large(n)).err()).unwrap();
    assert!(error.problem.contains("65536") && registry.states().len() <= MAX_DECLARED_STATES);
}

#[test]
fn states_vary_and_take_their_defaults() {
    let crop = BlockDef::new("Crop").with("age", Property::Int(0..=3)).with("lit", Property::Bool);
    let crop = crop.default_value("age", "2").when("age = 3|2", |ripe| ripe.opacity(3).emission([1; 3]));
    let mut registry = BUILTIN.clone();
    registry.declare(crop.when("age=3,lit=true", |lit| lit.emission([9; 3]))).unwrap();
    let catalog = catalog(&registry);
    for (text, whole, opacity, level) in [
        (" CROP ", "crop[age=2,lit=false]", 3, 1),
        ("crop[lit=true, age=03]", "crop[age=3,lit=true]", 3, 9),
        ("crop[age=0,lit=true]", "crop[age=0,lit=true]", 15, 0),
    ] {
        assert_eq!(catalog.resolve(text), Ok(key(whole)));
        let optics = catalog.optics()[catalog.table().id(whole).unwrap().index()];
        assert_eq!((optics.opacity, optics.emission), (opacity, [level; 3]));
    }
    for (text, hint) in [
        ("stnoe", "\"stone\""),
        ("crop[age=4]", "0 to 3"),
        ("stone[a=b]", "none"),
        ("crop[agee=1]", "\"age\"?"),
    ] {
        let error = catalog.resolve(text).unwrap_err().to_string();
        assert!(error.contains(hint), "{error}");
    }
}

#[test]
fn a_stored_key_outlives_changes_to_its_declaration() {
    let with = |block| {
        let mut registry = BUILTIN.clone();
        registry.declare(block).unwrap();
        Arc::new(registry)
    };
    let rail = || BlockDef::new("rail").preset(Preset::Fence);
    let first = catalog(&with(rail().with("old", Property::Bool)));
    let stored = first.resolve("rail[old=true]").unwrap();
    let id = first.table().id(stored.as_str()).unwrap();

    let without = Catalog::new(Arc::new(BUILTIN.clone()), first.table().clone()).unwrap();
    assert!(without.describe(id).placeholder && !without.is_reactive(id));
    assert_eq!(without.resolve(stored.as_str()).as_ref(), Ok(&stored));

    let changed = rail()
        .with("lit", Property::Bool)
        .default_value("lit", "true")
        .when("lit=true", |lit| lit.emission([7; 3]));
    let catalog = Catalog::new(with(changed), without.table().clone()).unwrap();
    assert_eq!(catalog.table().key(id), Some(&stored));
    assert_eq!(*catalog.effective_key(id), catalog.resolve("rail").unwrap());
    assert_eq!(catalog.optics()[id.index()].emission, [7; 3]);

    // Settling rewrites it only when its joins change.
    let mut world = World { catalog, chunks: Default::default() };
    world.apply(&[([0; 3].into(), id)]);
    assert_eq!(world.text([0; 3]), stored.as_str());
    world.set(&[([1, 0, 0], "stone")]);
    assert_eq!(world.text([0; 3]), "rail[east=true,lit=true,north=false,south=false,west=false]");
}

#[test]
fn colours_and_unknown_keys_are_opaque_cubes() {
    let state = describe("color:12AB34");
    assert_eq!(
        (state.color, state.look.quads[0].tint, state.placeholder),
        ([0x12, 0xab, 0x34], [0x12, 0xab, 0x34], false)
    );
    assert_eq!(BUILTIN.tile(state.look.quads[0].tile).unwrap().bytes(), [255; 1024]);
    for text in [
        "color:12ab3",
        "color:gggggg",
        "mod:machine[facing=north]",
        "minecraft:no_such_thing",
        "minecraft:",
        "gone",
    ] {
        let state = describe(text);
        assert!(state.placeholder && state.optics.opacity == 15 && state.look.covers == 63, "{text}");
        assert!(BUILTIN.tile(state.look.quads[0].tile).is_some());
    }
    assert!(catalog(&BUILTIN).describe(StateId(u32::MAX)).placeholder);
}
