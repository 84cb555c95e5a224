//! Block keys, the census, and volumes.

use worldd_voxel::*;

#[test]
fn keys_are_read_loosely() {
    for (typed, key) in
        [(" Stone ", "stone"), ("stone[]", "stone"), ("a:Kelp [ B = 1, a=2 ]", "a:kelp[a=2,b=1]")]
    {
        assert_eq!(typed.parse::<BlockKey>().unwrap().as_str(), key);
    }
}

#[test]
fn a_malformed_key_is_explained() {
    for (typed, part) in [
        ("oak_slab[type=top", "must end with ]"),
        ("oak_slab[type=top,type=top]", "twice"),
        ("oak_slab[top]", "name=value"),
        ("", "one or more"),
        ("a:<b>", "one or more"),
        (&"x:".repeat(300), "512 bytes"),
    ] {
        let error = typed.parse::<BlockKey>().unwrap_err().to_string();
        assert!(error.contains(part), "{typed}: {error}");
    }
}

#[test]
fn a_volume_keeps_to_its_box_and_survives_its_encoding_and_any_damage_to_it() {
    let mut volume = Volume::new(BlockBox::new([-3, 0, 0].into(), [17, 1, 0].into()));
    let stone = volume.table.intern(&"stone".parse().unwrap()).unwrap();
    (-2..=2).for_each(|x| volume.insert(ChunkPos::new(x, 0, 0), Chunk::filled(stone)));
    assert_eq!((volume.non_air(), volume.chunks.len()), (42, 3));
    let bytes = volume.encode();
    assert_eq!(Volume::decode(&bytes).unwrap().census(), volume.census());
    for (index, flip) in (0..bytes.len()).flat_map(|index| [(index, 1), (index, 0x80)]) {
        assert!(Volume::decode(&bytes[..index]).is_err());
        let mut damaged = bytes.clone();
        damaged[index] ^= flip;
        Volume::decode(&damaged)
            .iter()
            .for_each(|volume| assert_eq!(volume.census().non_air, volume.non_air()));
    }
}

#[test]
fn a_census_depends_on_keys_and_places_only() {
    let census = |keys: [&str; 2], cells: &[(&str, [i32; 3])], area| {
        let (mut table, mut chunk, mut census) = (BlockTable::default(), Chunk::AIR, Census::default());
        keys.iter().for_each(|key| _ = table.intern(&key.parse().unwrap()));
        cells.iter().for_each(|(key, at)| _ = chunk.set(BlockPos::from(*at).local(), table.id(key).unwrap()));
        census.add(ChunkPos::new(-1, 0, 0), &chunk, &table, area).unwrap();
        census
    };
    let (a, b) = (("a", [-1, 2, 3]), ("b", [-16, 9, 0]));
    let both = census(["a", "b"], &[a, b], BlockBox::WORLD);
    assert_eq!((both.non_air, both.min, both.max), (2, Some([-16, 2, 0].into()), Some([-1, 9, 3].into())));
    assert_eq!(both, census(["b", "a"], &[b, a], BlockBox::WORLD));
    assert_ne!(both.hash, census(["a", "b"], &[("a", b.1), ("b", a.1)], BlockBox::WORLD).hash);
    let near_a = BlockBox::new([-4, 0, 0].into(), [20, 5, 5].into());
    assert_eq!(census(["a", "b"], &[a, b], near_a), census(["a", "b"], &[a], BlockBox::WORLD));
}
