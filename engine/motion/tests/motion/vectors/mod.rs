//! Makes `protocol/vectors/walking.json`, which other controllers follow. `docs/prediction.md` gives the format.

mod cases;
mod recorder;
mod scenes;
mod solids;

use std::path::Path;
use std::{env, fs};

use serde_json::Value;

#[test]
fn the_file_is_up_to_date() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../protocol/vectors/walking.json");
    let walks = [scenes::among_blocks(), solids::walks(), scenes::at_random(0..6, 360)];
    let fresh = file(walks.concat());
    assert!(fresh.len() < 200_000, "the vectors have grown to {} bytes", fresh.len());
    if env::var_os("WORLDD_BLESS").is_some() {
        fs::write(&path, &fresh).unwrap();
    }
    let is_fresh = fs::read_to_string(&path).is_ok_and(|kept| kept == fresh);
    assert!(is_fresh, "{} is stale: run this test with WORLDD_BLESS=1, and update the ports", path.display());
}

#[test]
#[ignore = "writes target/tmp/walking.json, for a longer trial of a port"]
fn many_walks() {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("walking.json");
    fs::write(path, file(scenes::at_random(0..300, 1000))).unwrap();
}

/// Each case has a line, so that a diff names those that changed.
fn file(walks: Vec<Value>) -> String {
    let lists = [
        ("blocks", recorder::table()),
        ("commands", cases::commands()),
        ("states", cases::states()),
        ("rays", cases::rays()),
        ("walks", walks),
    ];
    let lists = lists.map(|(name, cases)| {
        let lines: Vec<_> = cases.into_iter().map(line).collect();
        format!("\"{name}\": [\n{}\n]", lines.join(",\n"))
    });
    format!("{{\n{}\n}}\n", lists.join(",\n"))
}

/// The name comes first. The other keys are sorted, whatever features of `serde_json` the build has.
fn line(mut case: Value) -> String {
    let name = case.as_object_mut().unwrap().remove("name").unwrap();
    case.sort_all_objects();
    format!("{{\"name\":{name},{}", &case.to_string()[1..])
}
