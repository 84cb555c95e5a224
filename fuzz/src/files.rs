//! The files that can be imported. The wrappers do the compressing and the checksums, which a fuzzer can't.

use std::sync::LazyLock;

use fastnbt::{ByteArray, IntArray, Value};
use rayon::{ThreadPool, ThreadPoolBuilder};
use tempfile::NamedTempFile;
use worldd_formats::anvil::Save;
use worldd_formats::{Format, read, write};
use worldd_voxel::{BlockBox, BlockPos, ChunkPos, Volume};

use crate::anvil_writer::{self as anvil, LAYOUTS, METHODS, Region, Section, compound, nbt, string};
use crate::codecs::hills;
use crate::{gunzip, gzip, joined, parts, tagged};

const SCENE_HEAD: &[u8] = b"\x89SCENE\r\n\x01\0\0\0";

/// The first byte of an input that is a whole file, with no wrapper.
const WHOLE: u8 = 0;

/// A scene file with nodes, and what it holds.
static SCENE: LazyLock<(Vec<u8>, Volume)> = LazyLock::new(|| {
    let file = crate::rig::scene();
    let volume = read(&file).unwrap().volume;
    (file, volume)
});

/// A whole region, or for each of its columns the type of compression and then the record.
pub fn mca(input: &[u8]) -> bool {
    static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::with_suffix(".mca").unwrap());
    // With the caller as its only thread, nothing waits for another to wake.
    static POOL: LazyLock<ThreadPool> =
        LazyLock::new(|| ThreadPoolBuilder::new().num_threads(1).use_current_thread().build().unwrap());
    let region = match input {
        [WHOLE, file @ ..] => file.to_vec(),
        _ => {
            let records = (0..32).zip(parts(input).into_iter().filter_map(<[u8]>::split_first));
            records
                .fold(Region::new(), |region, (x, (method, record))| region.record(x, 0, *method, record))
                .0
        }
    };
    std::os::unix::fs::FileExt::write_all_at(FILE.as_file(), &region, 0).unwrap();
    FILE.as_file().set_len(region.len() as u64).unwrap();
    POOL.install(|| {
        let Ok(save) = Save::open(FILE.path()).map_err(|error| error.to_string()) else { return false };
        let (mut columns, mut has_chunks) = (0, false);
        for batch in save.batches() {
            columns += batch.columns;
            batch.damaged.iter().for_each(|damage| _ = damage.to_string());
            for (pos, chunk) in &batch.chunks {
                assert!(pos.in_world() && chunk.fits_table(batch.table.keys().len()));
                has_chunks = true;
            }
        }
        assert_eq!(columns, save.column_count());
        has_chunks
    })
}

pub fn mca_seeds() -> Vec<Vec<u8>> {
    let sections = [Section::random(0, 3, 1), Section::filled(1, "minecraft:air")];
    let column = |layout, x| nbt(&anvil::column(layout, x, 0, &sections));
    let plain = |nbt: Vec<u8>| tagged(anvil::UNCOMPRESSED, nbt);
    let mut seeds = Vec::from(LAYOUTS.map(|layout| plain(column(layout, 0))));
    seeds.push(plain(nbt(&anvil::column(LAYOUTS[0], 0, 0, &[Section::random(2, 20, 2)]))));
    seeds.push(joined(&[plain(nbt(&anvil::stone(0, 0))), plain(nbt(&anvil::numeric(Some(1343), 1, 0)))]));
    seeds.extend(METHODS.map(|method| tagged(method, anvil::compress(method, &nbt(&anvil::stone(0, 0))))));
    seeds.push(tagged(WHOLE, Region::new().add(0, 0, &anvil::stone(0, 0)).0));
    seeds
}

/// A `.schem`, which need not be compressed, or a `.vox`.
pub fn model(file: &[u8]) -> bool {
    let Ok(contents) = read(file).map_err(|error| error.to_string()) else { return false };
    let volume = contents.volume;
    for (pos, chunk) in &volume.chunks {
        assert!(
            volume.bounds.intersection(pos.bounds()).is_some() && chunk.fits_table(volume.table.keys().len())
        );
    }
    // A clipboard is stored in this form, so whatever can be read must survive it.
    if volume.chunks.len() <= 4 {
        let kept = Volume::decode(&volume.encode()).expect("what was written can be read");
        assert!(kept.bounds == volume.bounds && kept.non_air() == volume.non_air());
    }
    true
}

pub fn schem_seeds() -> Vec<Vec<u8>> {
    let ours = write(Format::Schem, &sample(), &|_| [0; 3]).unwrap().bytes;
    let older = [1, 2].map(|version| {
        let palette = [("minecraft:cave_air", 0), ("minecraft:oak_log[axis=y]", 300)];
        let things = || Value::List(vec![compound([("Id", string("minecraft:chest"))])]);
        let sides = ["Width", "Height", "Length"].map(|side| (side, Value::Short(2)));
        nbt(&compound(sides.into_iter().chain([
            ("Version", Value::Int(version)),
            ("Offset", Value::IntArray(IntArray::new(vec![1, -2, 3]))),
            ("Palette", compound(palette.map(|(key, index)| (key, Value::Int(index))))),
            ("BlockData", Value::ByteArray(ByteArray::new(vec![0, 0, -84, 2, 0, 0, 0, -84, 2, 0]))),
            ("BlockEntities", things()),
            ("Entities", things()),
        ])))
    });
    older.into_iter().chain([gunzip(&ours), ours]).collect()
}

pub fn vox_seeds() -> Vec<Vec<u8>> {
    let words = |words: &[i32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let record = |tag: &str, body: &[u8]| [tag.as_bytes(), &words(&[body.len() as i32, 0]), body].concat();
    let dictionary = |pairs: &[[&str; 2]]| {
        let texts =
            pairs.as_flattened().iter().map(|text| [words(&[text.len() as i32]), (*text).into()].concat());
        [words(&[pairs.len() as i32]), texts.flatten().collect()].concat()
    };
    let file = |records: &[Vec<u8>]| {
        let body = records.concat();
        [b"VOX ", &words(&[150])[..], b"MAIN", &words(&[0, body.len() as i32]), &body].concat()
    };
    let transform = |id, frame: &[[&str; 2]]| {
        let parts =
            [words(&[id]), dictionary(&[["_hidden", "0"]]), words(&[id + 1, -1, 0, 1]), dictionary(frame)];
        record("nTRN", &parts.concat())
    };
    let model =
        [record("SIZE", &words(&[3, 2, 2])), record("XYZI", &[2, 0, 0, 0, 0, 0, 0, 1, 2, 1, 1, 9])].concat();
    let graph = [
        model.clone(),
        transform(0, &[]),
        record("nGRP", &words(&[1, 0, 2, 2, 2])),
        transform(2, &[["_r", "17"], ["_t", "-4 20 9"], ["_f", "0"]]),
        record("nSHP", &words(&[3, 0, 1, 0, 0])),
        record("LAYR", &[words(&[0]), dictionary(&[["_hidden", "0"]]), words(&[-1])].concat()),
        record("MATL", &[words(&[1]), dictionary(&[["_type", "_glass"]])].concat()),
    ];
    let ours = write(Format::Vox, &sample(), &|key| [key.as_str().len() as u8; 3]).unwrap().bytes;
    vec![ours, file(&graph), file(&[record("PACK", &words(&[2])), model.clone(), model])]
}

/// A whole scene file; or the volume in one; or the nodes in that.
pub fn scene(input: &[u8]) -> bool {
    let wrap =
        |volume: &[u8]| [SCENE_HEAD, &section(b"BLKS", &gzip(volume)), &section(b"END ", &[])].concat();
    match input {
        [WHOLE, file @ ..] => model(file),
        [1, volume @ ..] => model(&wrap(volume)),
        [_, nodes @ ..] => {
            let Ok(read) = worldd_scene::decode_nodes(nodes).map_err(|error| error.to_string()) else {
                return false;
            };
            let written = worldd_scene::encode_nodes(&read, true);
            assert_eq!(worldd_scene::decode_nodes(&written).map(|again| again.len()).ok(), Some(read.len()));
            model(&wrap(&Volume { nodes: nodes.into(), ..SCENE.1.clone() }.encode()))
        }
        [] => false,
    }
}

pub fn scene_seeds() -> Vec<Vec<u8>> {
    let (file, volume) = SCENE.clone();
    assert!(!volume.nodes.is_empty());
    vec![
        tagged(WHOLE, file),
        tagged(1, sample().encode()),
        tagged(1, volume.encode()),
        tagged(2, volume.nodes),
    ]
}

/// A few blocks in two chunks.
pub fn sample() -> Volume {
    static SAMPLE: LazyLock<Volume> = LazyLock::new(|| {
        let mut volume = Volume::new(BlockBox::new(BlockPos::new(-3, 0, 5), BlockPos::new(2, 3, 8)));
        for key in ["stone", "oak_slab[type=top]", "minecraft:oak_log[axis=x]"] {
            volume.table.intern(&key.parse().unwrap()).unwrap();
        }
        [-1, 0].into_iter().for_each(|x| volume.insert(ChunkPos::new(x, 0, 0), hills(4)));
        volume
    });
    SAMPLE.clone()
}

fn section(tag: &[u8; 4], payload: &[u8]) -> Vec<u8> {
    let covered = [tag, &(payload.len() as u64).to_le_bytes()[..], payload].concat();
    [&covered[..], &crc32c::crc32c(&covered).to_le_bytes()].concat()
}
