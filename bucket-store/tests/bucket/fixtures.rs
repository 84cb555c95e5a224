//! Each folder in `tests/fixtures` has the objects that a release has left in a bucket, which every later one must open.

use std::fs;
use std::path::{Path, PathBuf};

use futures_util::TryStreamExt;
use object_store::aws::AmazonS3Builder;
use object_store::{ObjectStore, ObjectStoreExt};
use worldd_chunk_store::{Batch, Database};
use worldd_loadtest::services::{BUCKET, KEY};

use crate::engines::records;
use crate::hosts::{PREFIX, Place, RUNTIME};
use crate::put;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

#[test]
fn the_buckets_of_all_releases_open() {
    if let Ok(version) = std::env::var("WORLDD_KEEP_FIXTURES") {
        make(&Path::new(FIXTURES).join(version));
    }
    for release in fs::read_dir(FIXTURES).unwrap().map(|entry| entry.unwrap().path()) {
        let place = Place::new();
        let (database, bucket) = place.host();
        for file in files(&release) {
            bucket
                .put(file.strip_prefix(&release).unwrap().to_str().unwrap(), fs::read(&file).unwrap().into())
                .unwrap();
        }
        database.tidy(&|| true).unwrap();
        assert_eq!(database.worlds().unwrap(), ["fork"]);
        let fork = database.open("fork").unwrap().unwrap();
        assert_eq!(records(&*fork), [(vec![2], vec![2]), (vec![3], vec![3])], "{release:?}");
        assert_eq!(records(&*database.meta()), [(vec![4], vec![4])], "{release:?}");
        fork.write(put(5, 5)).unwrap();
    }
}

/// A fork that needs the table of a deleted world, and whose own writes are only in its log.
fn make(folder: &Path) {
    let place = Place::new();
    let database = place.open();
    let original = database.create("main", put(1, 1)).unwrap();
    original.write(put(2, 2)).unwrap();
    let fork = original.fork(Some("fork")).unwrap();
    fork.write(Batch { deletions: vec![vec![1]], ..put(3, 3) }).unwrap();
    database.meta().write(put(4, 4)).unwrap();
    drop(original);
    database.delete("main").unwrap();

    let builder =
        AmazonS3Builder::new().with_endpoint(place.endpoint()).with_allow_http(true).with_bucket_name(BUCKET);
    let objects = builder.with_access_key_id(KEY[0]).with_secret_access_key(KEY[1]).build().unwrap();
    RUNTIME.block_on(async {
        for object in objects.list(None).try_collect::<Vec<_>>().await.unwrap() {
            let file = folder.join(object.location.as_ref().strip_prefix(PREFIX).unwrap());
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, objects.get(&object.location).await.unwrap().bytes().await.unwrap()).unwrap();
        }
    });
}

fn files(path: &Path) -> Vec<PathBuf> {
    fs::read_dir(path).map_or(vec![path.into()], |entries| {
        entries.flat_map(|entry| files(&entry.unwrap().path())).collect()
    })
}
