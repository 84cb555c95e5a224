//! Mending a damaged store from its backups.

use serde_json::json;
use worldd_chunk_store::{ALL_KEYS, Batch, Database, RocksDatabase};

use super::*;

/// The keys of the chunk 0,5,0, which has a part of the build, and of its column and that one's light.
const CHUNK: &[u8] = &[1, 128, 0, 0, 128, 0, 0, 1, 0, 0, 133];
const COLUMN: &[u8] = &[1, 128, 0, 0, 128, 0, 0, 0, 0, 0];
const LIGHT: &[u8] = &[1, 128, 0, 0, 128, 0, 0, 2, 0, 0];
const BLOCK_KEY: &[u8] = &[0, 1, 0, 0, 0, 2];

impl Folder {
    /// Changes the first record from a key on, in the world or in what belongs to none. Returns its new value in hex.
    fn spoil(&self, world: Option<&str>, key: &[u8]) -> String {
        let database = RocksDatabase::open(&self.data().join("store")).unwrap();
        let (engine, mut puts) =
            (world.map_or(database.meta(), |name| database.open(name).unwrap().unwrap()), Vec::new());
        let mut first = |found: &[u8], value: &[u8]| {
            assert!(found.starts_with(key));
            puts.push((found.to_vec(), [&value[..1], &[!value[1]], &value[2..]].concat()));
            Ok(false)
        };
        engine.view().scan_while(key..ALL_KEYS.end, &mut first).unwrap();
        let value = hex::encode(&puts[0].1);
        engine.write(Batch { puts, ..Batch::default() }).map(|()| value).unwrap()
    }
}

#[test]
fn damaged_records_are_mended_from_a_backup_and_their_bytes_kept() {
    for is_running in [false, true] {
        let folder = built();
        let (hash, sound) = (folder.hash_of(AREA), folder.json("backup vault")["id"].take());
        // Another chunk of that column.
        folder.json("fill --min 0,200,0 --max 0,200,0 lamp");
        let mut spoilt = vec![folder.spoil(Some("main"), CHUNK)];
        assert_eq!(folder.failing_json("backup vault --keep-last 1")["pruned"], json!([]));
        spoilt.extend([COLUMN, LIGHT].map(|key| folder.spoil(Some("main"), key)));
        spoilt.extend((!is_running).then(|| folder.spoil(Some("main"), BLOCK_KEY)));

        let _daemon = is_running.then(|| folder.serve(""));
        let left = folder.failing_json("verify --repair");
        assert_eq!((&left["repaired"], &left["damaged"]), (&json!(1), &json!(spoilt.len() - 1)));
        let repaired = folder.json("verify --repair --from vault");
        let mended = repaired["mended"].as_array().unwrap();
        let chunk = mended.iter().find(|it| it["chunk"] == json!([0, 5, 0])).unwrap();
        assert_eq!(
            (&chunk["backup"], &chunk["exact"], mended.len()),
            (&sound, &json!(true), spoilt.len() - 1)
        );
        assert_eq!((folder.hash_of(AREA), &folder.json("get 0,200,0")["block"]), (hash, &json!("lamp")));
        let kept =
            [left, repaired].map(|it| fs::read_to_string(it["kept"].as_str().unwrap()).unwrap()).concat();
        assert!(spoilt.iter().all(|value| kept.contains(value)));
    }
}

#[test]
fn a_chunk_that_was_edited_since_its_backup_is_said_to_be_older() {
    let folder = built();
    let (hash, block) = (folder.hash_of(AREA), folder.json("get 1,81,1")["block"].take());
    folder.json("backup vault");
    folder.json("fill --min 1,81,1 --max 1,81,1 lamp");
    folder.spoil(Some("main"), CHUNK);
    assert!(folder.run("verify --repair --from vault").stdout.contains("any later change to it is lost"));
    assert_eq!(folder.hash_of(AREA), hash);
    let history = folder.json("history 1,81,1")["changes"].take();
    assert_eq!((history.as_array().unwrap().len(), &history[0]["after"]), (1, &block));
}

#[test]
fn a_chunk_is_generated_afresh_only_by_consent() {
    let (folder, untouched) = (Folder::new(), "--min 0,80,0 --max 15,95,15");
    let hash = folder.hash_of(&format!("{untouched} --seed 5"));
    folder.json("backup vault");
    folder.json(&format!("fill {untouched} glass"));
    let spoilt = folder.spoil(Some("main"), CHUNK);
    folder.assert_fails("verify --repair --from vault", 1, "--regenerate");
    assert!(!folder.data().join("damaged").exists());
    let repaired = folder.json("verify --repair --from vault --regenerate");
    assert_eq!((&repaired["mended"][0]["exact"], folder.hash_of(untouched)), (&json!(false), hash));
    assert!(fs::read_to_string(repaired["kept"].as_str().unwrap()).unwrap().contains(&spoilt));
}

#[test]
fn a_value_of_the_game_is_mended_too() {
    let folder = built();
    let value = |method, body| folder.serve("").api.ok(method, "storage/project/score", body);
    value("PUT", "41");
    folder.json("backup vault");
    folder.spoil(None, b"\0score");
    assert_eq!(folder.json("verify --repair --from vault")["repaired"], 1);
    assert_eq!(value("GET", ""), 41);
}

#[test]
fn a_flipped_bit_in_a_table_file_is_mended_without_losing_later_edits() {
    // The first lies among the records of the whole world, and the others in regions.
    for percent in [3, 20, 50] {
        let folder = Folder::new();
        folder.json("pregen --seed 5 --min -96,16,-96 --max 95,95,95");
        folder.json("stats --compact");
        folder.json("backup vault");
        // One in each column, in a chunk that the backup does not have.
        folder.json("fill --min -96,300,-96 --max 95,300,95 glass");
        let hash = folder.hash_of("");
        let table = largest_file(&folder.data().join("store/rocksdb"), ".sst");
        flip(&table, percent);
        let bytes = fs::read(&table).unwrap();
        folder.assert_fails("verify", 1, "damaged");
        folder.assert_fails("verify --repair", 1, "--from");
        assert!(fs::read(&table).unwrap() == bytes);

        let repaired = folder.json("verify --repair --from vault");
        assert_eq!(folder.hash_of(""), hash, "{repaired}");
        let aside = Path::new(repaired["rebuilt"]["set_aside"].as_str().unwrap());
        assert!(fs::read(aside.join("rocksdb").join(table.file_name().unwrap())).unwrap() == bytes);
        assert_eq!(folder.json("undo")["changed"], 192 * 192);
    }
}

#[test]
fn a_world_whose_settings_are_damaged_is_replaced_by_its_backup() {
    let folder = built();
    let hash = folder.hash_of("");
    folder.json("backup vault");
    folder.spoil(Some("main"), &[0, 0]);
    let _daemon = folder.serve("--world other --generator void");
    folder.assert_fails("verify --repair --from vault", 1, "--world main --replace");
    folder.json("restore vault --world main --replace");
    assert_eq!(folder.hash_of(""), hash);
}
