//! Files that other programs wrote, against figures from a separate reader.

use std::io::Write;
use std::path::PathBuf;

use serde_json::{Map, Value, from_value, json};
use worldd_formats::{Detected, Format, detect, read, read_file};

use crate::common::written;

#[test]
fn every_sample_is_detected_read_and_written_back() {
    let Some(samples) = std::env::var_os("WORLDD_SAMPLES").map(PathBuf::from) else {
        // The test harness would swallow what eprintln! wrote.
        std::io::stderr()
            .write_all(b"skipped the .schem and .vox samples: WORLDD_SAMPLES is not set\n")
            .unwrap();
        return;
    };
    let all: Map<String, Value> =
        serde_json::from_slice(&std::fs::read(samples.join("expected.json")).unwrap()).unwrap();
    assert!(all.keys().any(|name| name.ends_with(".schem")) && all.keys().any(|name| name.ends_with(".vox")));
    for (name, expected) in &all {
        let path = samples.join(name);
        let Ok(format) = Format::from_extension(&path) else {
            assert_eq!(detect(&path).unwrap(), Detected::Anvil, "{name}");
            continue;
        };
        assert_eq!(detect(&path).unwrap(), Detected::Volume(format), "{name}");
        let volume = read_file(&path).unwrap().volume;
        let census = json!(volume.census());
        for field in ["non_air", "min", "max"] {
            assert_eq!(census[field], expected[field], "{name}: {field}");
        }
        for (key, count) in expected["blocks"].as_object().unwrap() {
            assert_eq!(&census["blocks"][key], count, "{name}: {key}");
        }
        for probe in expected["probes"].as_array().unwrap() {
            let state = volume.get(from_value(probe["at"].clone()).unwrap());
            assert_eq!(volume.table.key(state).unwrap().as_str(), probe["block"], "{name}: {probe}");
        }
        for format in [format, Format::Scene] {
            let again = read(&written(format, &volume).bytes).unwrap().volume;
            assert_eq!(again.census(), volume.census(), "{name} as a {format}");
        }
    }
}
