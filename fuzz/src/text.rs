//! What people type: block keys, positions, patterns, masks and ops. The first byte of an input picks which.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use worldd_blocks::{Catalog, Registry, turn_key};
use worldd_edit::{Context, Edit, Op};
use worldd_voxel::{BlockBox, BlockKey, BlockPos, BlockTable, Snapshot, Turn};

use crate::codecs::hills;
use crate::{files, tagged};

static CATALOG: LazyLock<Catalog> =
    LazyLock::new(|| Catalog::new(Arc::new(Registry::builtin()), BlockTable::default()).unwrap());

pub fn run(input: &[u8]) -> bool {
    let Some((sort, Ok(text))) = input.split_first().map(|(sort, rest)| (sort, str::from_utf8(rest))) else {
        return false;
    };
    let area = BlockBox::new(BlockPos::new(-1, 0, 0), BlockPos::new(1, 1, 1));
    match sort % 5 {
        0 => key(text),
        1 => text.parse::<BlockPos>().inspect(|at| assert_eq!(at.to_string().parse(), Ok(*at))).is_ok(),
        2 => edit(&[Op::fill(area, text)]),
        3 => edit(&[Op::replace(area, text, "glass")]),
        _ => serde_json::from_str::<Vec<Op>>(text).is_ok_and(|ops| edit(&ops)),
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let keys = [
        "stone",
        " Oak_Slab [ type = top ]",
        "oak_fence[west=true,east=false]",
        "color:ff8800",
        "minecraft:oak_stairs[facing=east,half=top,shape=inner_left,waterlogged=true]",
        "minecraft:rail[shape=ascending_north]",
        "minecraft:oak_sign[rotation=13]",
        "minecraft:red_candle[candles=3,lit=true]",
        "minecraft:snow[layers=4]",
        "minecraft:water[level=7]",
    ];
    let patterns = ["10%stone,89.5%dirt,$active", "oak_slab[type=top],air"];
    let masks = ["#existing !air,water %30", "oak_slab[type=top],!minecraft:oak_log %0.5"];
    let lists: [&[&str]; 4] = [&keys, &["-5, 70,+9"], &patterns, &masks];
    let typed = (0..).zip(lists).flat_map(|(sort, list)| list.iter().map(move |text| tagged(sort, text)));

    let pasted = serde_json::to_string(&Op::paste_volume(files::sample().into()).rotate(90)).unwrap();
    let manual = include_str!("../../docs/editing.md").lines().map(str::trim);
    let ops = manual.filter(|line| line.starts_with("{\"op\"")).chain([&*pasted]);
    typed.chain(ops.map(|op| tagged(4, format!("[{op}]")))).collect()
}

fn key(text: &str) -> bool {
    _ = CATALOG.resolve(text).map_err(|error| error.to_string());
    let Ok(key) = text.parse::<BlockKey>() else { return false };
    assert_eq!(key.as_str().parse(), Ok(key.clone()));
    CATALOG.registry().describe(&key);
    let turned = turn_key(&key, Turn { mirrored: true, quarters: 1 });
    assert_eq!(turned.as_str().parse(), Ok(turned.clone()));
    true
}

/// Checks the ops, and works out the first and last chunks of what they write.
fn edit(ops: &[Op]) -> bool {
    static GROUND: LazyLock<Arc<Snapshot>> = LazyLock::new(|| Arc::new(Snapshot::new(hills(4))));
    static CONTEXT: LazyLock<Context> = LazyLock::new(|| Context {
        seed: 1,
        active: "sand".parse().ok(),
        clipboard: Some(files::sample().into()),
    });
    let edit = match Edit::new(ops, &CATALOG, &CONTEXT) {
        Ok(edit) => edit,
        Err(error) => return error.to_string().is_empty(),
    };
    _ = (edit.is_quick(), edit.pasted_nodes());
    let (writes, reads) = (edit.writes(), edit.reads());
    assert!(writes.iter().all(|area| area.in_world()));
    if writes.iter().chain(&reads).map(|area| area.chunk_count()).sum::<u64>() <= 64 {
        let mut catalog = std::borrow::Cow::Borrowed(&*CATALOG);
        for key in edit.missing_keys(&CATALOG) {
            catalog.to_mut().intern(&key).unwrap();
        }
        let corners = writes.iter().flat_map(|area| [area.min().chunk(), area.max().chunk()]);
        let before = |_| GROUND.clone();
        let mut evaluation = edit.on(&catalog, &before);
        for chunk in
            corners.take(4).collect::<BTreeSet<_>>().into_iter().filter_map(|pos| evaluation.after(pos))
        {
            assert!(chunk.fits_table(catalog.table().keys().len()));
        }
    }
    true
}
