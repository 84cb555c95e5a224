//! Worlds in a real MinIO.

#[path = "../../../chunk-store/tests/store/engines.rs"]
mod engines;
mod fixtures;
mod hosts;

use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use worldd_chunk_store::*;
use worldd_loadtest::services::{BUCKET, KEY};

use self::engines::records;
use self::hosts::Place;

fn put(key: u8, value: u8) -> Batch {
    Batch { puts: vec![(vec![key], vec![value])], ..Batch::default() }
}

#[test]
fn an_owner_that_does_not_know_it_was_replaced_stores_nothing() {
    let place = Place::new();
    let old = place.open().create("main", put(1, 1)).unwrap();
    let new = place.open().open("main").unwrap().unwrap();
    assert!(old.write(put(2, 2)).is_err());
    new.write(put(3, 3)).unwrap();
    drop((old, new));
    assert_eq!(
        records(&*place.open().open("main").unwrap().unwrap()),
        [(vec![1], vec![1]), (vec![3], vec![3])]
    );
}

#[test]
fn a_host_whose_claim_is_lost_before_it_opens_shuts_nobody_out() {
    let place = Place::new();
    drop(place.open().create("main", put(1, 1)).unwrap());
    let late = place.host().0;
    let _hold = late.hold("main").unwrap();
    let stale = place.table.claims.lock()["main"].clone();
    stale.upgrade().unwrap().is_lost.store(true, SeqCst);
    let new = place.open().open("main").unwrap().unwrap();
    place.table.claims.lock().insert("main".into(), stale);
    assert!(late.open("main").is_err());
    new.write(put(2, 2)).unwrap();
}

#[test]
fn another_hosts_world_is_read_written_and_forked_through_that_host() {
    let place = Place::new();
    let [owner, other] = [place.host().0, place.host().0];
    let many = (0..2000u16).map(|key| ([&[1], &key.to_be_bytes()[..]].concat(), vec![7; 900])).collect();
    let own = owner.create("main", Batch { puts: many, ..Batch::default() }).unwrap();
    assert!(matches!(other.hold("main"), Err(StoreError::Unavailable(_))) && other.delete("main").is_err());
    let reached = other.open("main").unwrap().unwrap();
    reached.write(put(2, 2)).unwrap();
    let fork = reached.fork(None).unwrap();
    assert!(records(&*own).len() == 2001 && records(&*reached) == records(&*own));
    own.write(put(2, 3)).unwrap();
    assert_eq!([&reached, &fork].map(|it| it.view().get(&[2]).unwrap().unwrap()), [[3], [2]]);
}

#[test]
fn transactions_of_three_hosts_each_count_once_though_answers_are_lost() {
    let place = Place::new();
    let hosts = [(); 3].map(|()| place.host().0);
    hosts[0].meta().write(put(1, 0)).unwrap();
    place.table.answers_to_lose.store(25, SeqCst);
    let count_up = &|meta: std::sync::Arc<dyn Engine>| {
        let count = meta.view().get(&[1]).unwrap().unwrap()[0];
        // Its scan sees its own write, and all that the count covers.
        meta.write(Batch {
            puts: vec![(vec![1], vec![count + 1]), (vec![2, count], vec![1])],
            ..Batch::default()
        })
        .unwrap();
        assert!(records(&*meta).len() > usize::from(count) + 1);
    };
    std::thread::scope(|scope| {
        for host in hosts.iter().chain(&hosts) {
            scope.spawn(move || (0..20).for_each(|_| host.transact(&mut |meta| count_up(meta)).unwrap()));
        }
    });
    assert_eq!(place.table.answers_to_lose.load(SeqCst), 0);
    assert_eq!(
        (hosts[1].meta().view().get(&[1]).unwrap(), records(&*hosts[2].meta()).len()),
        (Some(vec![120]), 121)
    );
}

#[test]
fn writers_share_requests_and_a_world_at_rest_makes_none() {
    let place = Place::new();
    let (database, bucket) = place.host();
    let world = database.create("main", put(1, 1)).unwrap();
    let before = bucket.requests()[1];
    std::thread::scope(|scope| {
        (1..=100).map(|key| (key, &world)).for_each(|(key, world)| {
            _ = scope.spawn(move || (0..4).for_each(|value| world.write(put(key, value)).unwrap()))
        });
    });
    assert!(
        bucket.requests()[1] - before < 200,
        "400 writes took {} requests",
        bucket.requests()[1] - before
    );
    assert!(records(&*world).iter().all(|(_, value)| *value == [3]));
    std::thread::sleep(Duration::from_secs(3));
    let at_rest = bucket.requests();
    std::thread::sleep(Duration::from_secs(3));
    assert_eq!(bucket.requests(), at_rest);
}

#[test]
fn the_next_owner_fetches_each_small_table_and_each_object_of_the_log_once() {
    let place = Place::new();
    let old = place.open().create("main", put(0, 0)).unwrap();
    let (tables, logs) = (8, 24);
    for key in 1..=tables + logs {
        old.write(put(key, key)).unwrap();
        if key <= tables {
            old.disk_bytes(false).unwrap();
        }
    }
    place.table.claims.lock().clear();
    let (database, bucket) = place.host();
    let before = bucket.requests()[0];
    let new = database.open("main").unwrap().unwrap();
    (0..=tables + logs).for_each(|key| assert_eq!(new.view().get(&[key]).unwrap(), Some(vec![key])));
    // Finding the manifest and the log's end takes about two dozen.
    let reads = bucket.requests()[0] - before;
    assert!(reads <= u64::from(tables + logs) + 28, "{reads}");
}

#[test]
fn more_than_the_memory_budget_goes_to_tables_which_are_merged() {
    let place = Place::new();
    let world = place.open().create("main", put(1, 1)).unwrap();
    let noise: Vec<u8> =
        (0..3 << 20).map(|index: u32| (index.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
    world.write(Batch { puts: vec![(vec![2], noise.clone())], ..Batch::default() }).unwrap();
    let one = world.disk_bytes(false).unwrap();
    for _ in 0..20 {
        world.write(Batch { puts: vec![(vec![2], noise.clone())], ..Batch::default() }).unwrap();
        world.disk_bytes(false).unwrap();
    }
    let end = Instant::now() + Duration::from_secs(120);
    while world.disk_bytes(false).unwrap() > 14 * one {
        assert!(
            Instant::now() < end,
            "it stays at {} times its size",
            world.disk_bytes(false).unwrap() / one
        );
        std::thread::sleep(Duration::from_millis(100));
    }
    assert_eq!(records(&*world), [(vec![1], vec![1]), (vec![2], noise)]);
}

#[test]
fn a_world_that_is_only_ever_open_for_one_write_is_compacted_too() {
    let place = Place::new();
    let database = place.open();
    let noise: Vec<u8> =
        (0..64 << 10).map(|index: u32| (index.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
    let batch = || Batch { puts: vec![(vec![2], noise.clone())], ..Batch::default() };
    let one = database.create("main", batch()).unwrap().disk_bytes(false).unwrap();
    (0..45).for_each(|_| database.open("main").unwrap().unwrap().write(batch()).unwrap());
    assert!(database.open("main").unwrap().unwrap().disk_bytes(false).unwrap() < 36 * one);

    database.delete("main").unwrap();
    assert_eq!(database.worlds().unwrap(), [""; 0]);
    assert_eq!(records(&*database.create("main", put(1, 1)).unwrap()), [(vec![1], vec![1])]);
}

#[test]
fn a_wrong_key_or_bucket_and_a_later_layout_are_named() {
    let place = Place::new();
    let error = |name, secret| place.connect(name, secret, 0).err().unwrap().to_string();
    assert!(error(BUCKET, "wrong").contains("SignatureDoesNotMatch"));
    assert!(error("absent", KEY[1]).contains("NoSuchBucket"));
    place.connect(BUCKET, KEY[1], 0).unwrap().put("layout", "2\n".into()).unwrap();
    assert!(error(BUCKET, KEY[1]).contains("layout 2"));
}
