//! `worldd import` on real files, which `WORLDD_SAMPLES` names the folder of.

use std::path::PathBuf;

use serde_json::{Value, json};
use worldd_client::{BlockPos, DVec3};

use crate::support::{Folder, block_on};

/// Each region file, copied into a fresh folder as `sample.mca`, with its expected figures.
fn samples() -> Vec<(Folder, Value)> {
    samples_of("mca", "sample.mca")
}

fn samples_of(extension: &str, name: &str) -> Vec<(Folder, Value)> {
    let Some(samples) = std::env::var_os("WORLDD_SAMPLES").map(PathBuf::from) else {
        println!("skipped: WORLDD_SAMPLES is not set");
        return Vec::new();
    };
    let expected: serde_json::Map<_, _> =
        serde_json::from_slice(&std::fs::read(samples.join("expected.json")).unwrap()).unwrap();
    let copy = |(path, figures): (String, Value)| {
        let folder = Folder::new();
        std::fs::copy(samples.join(path), folder.0.path().join(name)).unwrap();
        (folder, figures)
    };
    let regions: Vec<_> =
        expected.into_iter().filter(|(path, _)| path.ends_with(extension)).map(copy).collect();
    assert!(!regions.is_empty());
    regions
}

fn position(value: &Value) -> BlockPos {
    serde_json::from_value(value.clone()).unwrap()
}

#[test]
fn samples_import_to_their_figures_and_can_be_walked() {
    for (folder, expected) in samples() {
        assert_eq!(folder.json("import sample.mca")["non_air"], expected["non_air"]);
        let census = folder.json("census");
        ["non_air", "non_empty_chunks", "min", "max"]
            .iter()
            .for_each(|field| assert_eq!(census[field], expected[field]));
        expected["blocks"]
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(key, count)| assert_eq!(&census["blocks"][key], count));

        let daemon = folder.serve("");
        block_on(async {
            let mut client = daemon.join().await;
            let feet = BlockPos::containing(client.position());
            client.run_until(|client| client.body().on_ground()).await.unwrap();
            let ground = client.body().underfoot().and_then(|footing| footing.cell).unwrap();
            assert!(
                feet.y.abs_diff(ground.y) <= 2
                    && client.world().block(ground).unwrap().name().starts_with("minecraft:")
            );
            for _ in 0..4 {
                client.teleport(client.position() + DVec3::Z * 12.0).await.unwrap();
                client.wait_for_view().await.unwrap();
            }
            assert!(daemon.api.agrees_with(&client));
            for probe in expected["probes"].as_array().unwrap() {
                let at = position(&probe["at"]);
                client.teleport(<[i32; 3]>::from(at).map(f64::from)).await.unwrap();
                client.wait_for_view().await.unwrap();
                assert_eq!(client.world().block(at).unwrap().as_str(), probe["block"]);
            }
        });
    }
}

#[test]
fn builders_files_import_to_their_figures_whatever_their_names_and_survive_an_export() {
    for extension in ["schem", "vox"] {
        for (folder, expected) in samples_of(extension, "sample.MCA") {
            assert_eq!(folder.json("import sample.MCA")["non_air"], expected["non_air"]);
            let census = folder.json("census");
            ["non_air", "min", "max"].iter().for_each(|field| assert_eq!(census[field], expected[field]));
            for (key, count) in expected["blocks"].as_object().unwrap() {
                assert_eq!(&census["blocks"][key], count);
            }
            for probe in expected["probes"].as_array().unwrap() {
                assert_eq!(folder.json(&format!("get {}", position(&probe["at"])))["block"], probe["block"]);
            }
            if census["non_air"] != 0 {
                let [min, max] = ["min", "max"].map(|corner| position(&census[corner]));
                let at = if extension == "schem" { min } else { BlockPos::default() };
                folder.json(&format!("export --min {min} --max {max} out.{extension}"));
                folder.json(&format!("import out.{extension} --at {at} --world copy"));
                assert_eq!(folder.json("census --world copy")["hash"], census["hash"]);
            }
        }
    }
}

#[test]
fn an_import_can_be_moved_and_goes_into_a_running_world() {
    let Some((folder, expected)) = samples().pop() else { return };
    let _daemon = folder.serve("--generator void");
    let imported = folder.json("import sample.mca --at -5,7,-1001 --keep-spawn");
    let census = folder.json("census");
    assert_eq!([&imported["non_air"], &census["non_air"]], [&expected["non_air"]; 2]);
    assert_eq!(position(&census["min"]), position(&expected["min"]).offset(-5, 7, -1001));
    assert_eq!(folder.json("spawn")["spawn"], json!([0, 64, 0]));
    folder.assert_fails("import sample.mca --at 0,2000,0 --world high", 1, "outside the world");
}

#[test]
fn a_damaged_chunk_is_named_and_the_rest_is_imported() {
    let Some((folder, expected)) = samples().into_iter().next() else { return };
    let path = folder.0.path().join("sample.mca");
    let mut bytes = std::fs::read(&path).unwrap();
    let entry =
        bytes[..4096].as_chunks().0.iter().map(|entry| u32::from_be_bytes(*entry)).find(|entry| *entry != 0);
    bytes[(entry.unwrap() as usize >> 8) * 4096 + 20..][..8].fill(0xff);
    std::fs::write(&path, bytes).unwrap();
    folder.assert_fails("import sample.mca", 1, "skipped: ");
    assert!(
        folder.json("census")["non_air"].as_u64().unwrap() > expected["non_air"].as_u64().unwrap() * 9 / 10
    );
}

#[test]
fn an_empty_region_file_is_an_empty_region() {
    let folder = Folder::new();
    std::fs::write(folder.0.path().join("r.0.0.mca"), []).unwrap();
    assert_eq!(folder.json("import r.0.0.mca")["non_air"], 0);
    assert_eq!(folder.json("spawn")["generator"], "void");
}

#[test]
fn a_dense_import_has_the_same_blocks_in_a_third_of_the_bytes() {
    for (folder, expected) in samples() {
        folder.json("import sample.mca --world plain");
        folder.json("import sample.mca --dense");
        assert_eq!(folder.json("census"), folder.json("census --world plain"));
        let [dense, plain] =
            ["main", "plain"].map(|world| folder.json(&format!("stats --compact --world {world}")));
        let each = |stats: &Value| {
            stats["disk_bytes"].as_f64().unwrap() / expected["non_empty_chunks"].as_f64().unwrap()
        };
        let wire = &dense["wire_bytes_per_non_empty_chunk"];
        assert_eq!(
            (wire, &dense["non_empty_chunks"]),
            (&plain["wire_bytes_per_non_empty_chunk"], &expected["non_empty_chunks"])
        );
        assert!((150.0..260.0).contains(&wire["dense"].as_f64().unwrap()), "{wire}");
        assert!(
            (150.0..330.0).contains(&each(&dense)) && each(&plain) > 2.0 * each(&dense),
            "{dense} {plain}"
        );
    }
}

#[test]
fn a_dense_world_is_served_edited_and_measured_like_any_other() {
    let (folder, area) = (Folder::new(), "--min -40,0,-40 --max 40,100,40");
    folder.json(&format!("pregen {area} --dense"));
    folder.json(&format!("pregen {area} --world plain"));
    let disk = |world| folder.json(&format!("stats --world {world}"))["disk_bytes"].as_u64().unwrap();
    assert!(3 * disk("main") < 2 * disk("plain"));
    let stopped = folder.json("stats");
    let daemon = folder.serve("--view-radius 2");
    assert_eq!(
        folder.json("stats")["wire_bytes_per_non_empty_chunk"],
        stopped["wire_bytes_per_non_empty_chunk"]
    );
    for world in ["main", "plain"] {
        folder.json(&format!("fill --min 0,20,0 --max 20,70,3 glass --world {world}"));
    }
    assert_eq!(folder.json("census"), folder.json("census --world plain"));
    block_on(async {
        for dense in [false, true] {
            let mut client = worldd_client::Client::connect(daemon.options().dense(dense)).await.unwrap();
            client.wait_for_view().await.unwrap();
            assert!(daemon.api.agrees_with(&client));
        }
    });
    assert_eq!(
        (&folder.json("verify")["damaged"], &folder.json("settings --dense off")["dense"]),
        (&json!(0), &json!(false))
    );
}
