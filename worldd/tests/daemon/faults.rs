//! The real daemon and the real RocksDB, on a disk that is full or fails.

use rustix::io::Errno;
use worldd_client::{BlockPos, Error, RefusalCode};

use crate::people::join;
use crate::proof::disk::Disk;
use crate::support::{Api, Folder, block_on, wait_for};

const SET: &str = r#"{"ops": [{"op": "set", "at": [5, 1, 5], "block": "lamp"}]}"#;

fn readiness(api: &Api) -> u16 {
    api.raw("GET", "/readyz", &[], "").unwrap().0
}

#[test]
fn a_failing_disk_acknowledges_nothing_and_the_daemon_resumes_by_itself() {
    let failures: [fn(&Disk); 2] = [|disk| disk.fail_writes(Errno::NOSPC), |disk| disk.fail_syncs(Errno::IO)];
    for fail in failures {
        let folder = Folder::new();
        let disk = Disk::under(&folder);
        let daemon = disk.serve(&folder, "--generator flat");
        let (api, cell) = (&daemon.api, BlockPos::new(1, 1, 1));
        block_on(async {
            let mut ann = join(daemon.named("ann")).await;
            ann.set_block(cell, "glass").await.unwrap();
            fail(&disk);
            let (status, answer) = api.call("POST", "main/edits", Some("in flight"), SET).unwrap();
            assert_eq!((status, &answer["error"]["code"]), (500, &"failed".into()), "{answer}");
            assert_eq!((readiness(api), api.call("POST", "main/edits", None, SET).unwrap().0), (503, 503));

            let mut bob = join(daemon.named("bob")).await;
            assert_eq!(bob.world().block(cell).unwrap().as_str(), "glass");
            let Err(Error::Refused(refusal)) = bob.set_block(cell, "stone").await else {
                panic!("it was taken")
            };
            assert!(refusal.code == RefusalCode::Busy && refusal.reason.contains("disk"), "{refusal}");

            disk.mend();
            wait_for(|| (readiness(api) == 200).then_some(()));
            assert_eq!(api.call("POST", "main/edits", Some("in flight"), SET).unwrap().1["edit"], 2);
            assert_eq!(ann.set_block(cell.offset(0, 1, 0), "glass").await.unwrap().edit, 3);
        });
        drop(daemon);
        assert_eq!(
            folder.json("census --min 0,1,0 --max 9,9,9")["blocks"],
            serde_json::json!({"glass": 2, "lamp": 1})
        );
        assert_eq!(folder.json("verify")["damaged"], 0);
    }
}

#[test]
fn with_less_than_the_reserve_the_daemon_serves_and_is_not_ready() {
    let folder = Folder::new();
    std::fs::write(folder.0.path().join("worldd.toml"), "reserve_megabytes = 4000000000").unwrap();
    let daemon = folder.serve("--generator flat --config worldd.toml");
    assert_eq!(
        (readiness(&daemon.api), daemon.api.get("blocks/0,0,0")["block"].as_str()),
        (503, Some("grass"))
    );
    folder.assert_fails("fill --min 0,0,0 --max 1,1,1 stone", 1, "nearly full");
}
