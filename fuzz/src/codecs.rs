//! The packed bytes inside frames and records. The first byte of an input picks the codec.

use worldd_light::ChunkLight;
use worldd_protocol::Patch;
use worldd_protocol::records::{CacheEntry, MovementReader, NodeRecord, Offer, OwnState};
use worldd_schema::{DVec3, Schemas, Transform, Value};
use worldd_voxel::{CHUNK_CELLS, CellSet, Chunk, LocalPos, Optics, Reader, StateId};
use worldd_voxel::{check_chunk, delta_cells, encode_delta};

use crate::{cases, joined, parts, tagged, unhex, vectors};

type Codec = fn(&[u8]) -> Option<()>;

const CODECS: [Codec; 9] = [chunk, delta, light, movement, nodes, patch, values, transform, offer];

const OPTICS: [Optics; 4] = [
    Optics::CLEAR,
    Optics::OPAQUE,
    Optics { emission: [15, 9, 2], opacity: 15 },
    Optics { emission: [0; 3], opacity: 2 },
];

pub fn run(input: &[u8]) -> bool {
    let Some((codec, bytes)) = input.split_first() else { return false };
    CODECS[usize::from(*codec) % CODECS.len()](bytes).is_some()
}

pub fn seeds() -> Vec<Vec<u8>> {
    let (file, mut seeds) = (vectors("values"), Vec::new());
    for chunk in [1, 2, 4, 16, 40, 300].map(hills) {
        seeds.extend([Some(chunk.encode()), chunk.encode_dense()].iter().flatten().map(|it| tagged(0, it)));
    }
    seeds.push(tagged(1, [0, 1, 5, 0x80, 1, 0x90, 1, 2]));

    let mut light = ChunkLight::decode(&[15]).unwrap();
    let rows = [[3, 1, 0x21, 0x43, 0, 0, 0, 0, 0, 0xff], [200, 6, 0x55, 0, 0, 0, 0, 0, 0, 0x0f]].concat();
    light.apply_delta(&rows).unwrap();
    seeds.push(tagged(2, joined(&[light.encoded(), &rows])));
    seeds.push(tagged(2, light.encode_over(&hills(4), &OPTICS)));

    // The vectors' frames have the real thing for the rest.
    for case in cases(&vectors("messages"), "server") {
        for (field, codecs) in [("data", &[3, 4, 5][..]), ("own", &[3]), ("light", &[2])] {
            let bytes = case["fields"][field].as_str().and_then(|text| hex::decode(text).ok());
            seeds
                .extend(bytes.iter().flat_map(|bytes| codecs.iter().map(move |codec| tagged(*codec, bytes))));
        }
    }
    seeds.push(tagged(5, Patch::default().encode()));
    let value =
        |case: &serde_json::Value| tagged(6, joined(&[unhex(&case["schemas"]), unhex(&case["bytes"])]));
    seeds.extend(cases(&file, "values").map(value));
    seeds.extend(cases(&file, "schemas").map(|case| tagged(6, unhex(&case["bytes"]))));
    seeds.extend(cases(&file, "transforms").map(|case| tagged(7, unhex(&case["bytes"]))));
    seeds.push(tagged(8, [0, 1, 15]));
    seeds
}

/// Slopes of that many states.
pub fn hills(states: u32) -> Chunk {
    let mut chunk = Chunk::AIR;
    for at in LocalPos::all().filter(|at| at.y() < (at.x() + at.z()) / 3) {
        chunk.set(at, StateId((at.index() as u32 / 3) % states));
    }
    chunk
}

fn chunk(bytes: &[u8]) -> Option<()> {
    let decoded = Chunk::decode(bytes);
    if check_chunk(bytes, 500).is_ok() {
        assert!(decoded.as_ref().is_ok_and(|chunk| chunk.fits_table(500)), "a bad chunk passed the check");
    }
    let chunk = decoded.ok()?;
    assert_eq!(chunk.counts().map(|(_, count)| count).sum::<usize>(), CHUNK_CELLS);
    assert!(Chunk::decode(&chunk.encode()).unwrap() == chunk);
    assert!(chunk.encode_dense().is_none_or(|dense| Chunk::decode(&dense).unwrap() == chunk));
    Some(())
}

fn delta(bytes: &[u8]) -> Option<()> {
    let read = |bytes: &[u8]| delta_cells(bytes).collect::<Result<Vec<_>, _>>();
    let (cells, mut chunk, mut changed) = (read(bytes).ok()?, Chunk::AIR, CellSet::EMPTY);
    for (at, state) in &cells {
        chunk.set(*at, *state);
        changed.insert(*at);
    }
    let mut written = Vec::new();
    encode_delta(&chunk, &changed, &mut written);
    assert_eq!(read(&written), Ok(cells));
    Some(())
}

/// A chunk's light, then deltas to it.
fn light(bytes: &[u8]) -> Option<()> {
    static BLOCKS: std::sync::LazyLock<Chunk> = std::sync::LazyLock::new(|| hills(4));
    let parts = parts(bytes);
    let decoded = ChunkLight::decode_over(parts[0], &BLOCKS, &OPTICS);
    assert_eq!(ChunkLight::check(parts[0]).is_ok(), decoded.is_ok());
    let mut light = decoded.ok()?;
    parts[1..].iter().try_for_each(|delta| light.apply_delta(delta)).ok()?;
    assert!(ChunkLight::decode(light.encoded()).unwrap() == light);
    assert!(
        ChunkLight::decode_over(&light.encode_over(&BLOCKS, &OPTICS), &BLOCKS, &OPTICS).unwrap() == light
    );
    Some(())
}

fn movement(bytes: &[u8]) -> Option<()> {
    _ = OwnState::take(bytes);
    MovementReader::new(1000, bytes).ok()?.try_for_each(|entry| entry.map(drop)).ok()
}

fn nodes(bytes: &[u8]) -> Option<()> {
    let mut reader = Reader(bytes);
    while !reader.is_empty() {
        NodeRecord::take(1000, &mut reader).ok()?;
    }
    Some(())
}

fn patch(bytes: &[u8]) -> Option<()> {
    let patch = Patch::decode(bytes).ok()?;
    assert_eq!(Patch::decode(&patch.encode()), Ok(patch));
    Some(())
}

/// Schemas, then a value of each kind in them.
fn values(bytes: &[u8]) -> Option<()> {
    let parts = parts(bytes);
    let bytes = *parts.last()?;
    _ = Value::take_tagged(&mut &*bytes);
    let schemas = Schemas::decode(parts[0]).ok()?;
    let fields = schemas.traits.iter().flat_map(|schema| &schema.fields).map(|field| &field.kind);
    for kind in fields.chain(schemas.commands.iter().map(|command| &command.kind)) {
        let (Ok(value), mut written) = (kind.decode(&mut &*bytes), Vec::new()) else { continue };
        if kind.encode(&value, &mut written).is_ok() {
            kind.decode_all(&written).expect("what was written can be read");
        }
    }
    Some(())
}

fn transform(mut bytes: &[u8]) -> Option<()> {
    let (transform, mut written) = (Transform::decode(DVec3::ZERO, &mut bytes).ok()?, Vec::new());
    assert!(transform.position.is_finite() && transform.rotation.is_finite());
    transform.encode(DVec3::ZERO, &mut written);
    Transform::decode(DVec3::ZERO, &mut &written[..]).expect("what was written can be read");
    Some(())
}

fn offer(bytes: &[u8]) -> Option<()> {
    _ = (Offer::take(bytes, false), Offer::take(bytes, true));
    CacheEntry::decode(bytes).ok().map(drop)
}
