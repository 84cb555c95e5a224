//! The acknowledgement waits for the sync itself. `kill -9` can't show that, since the kernel keeps what was written.

use std::io::{ErrorKind, Read};

use serde_json::json;
use worldd_client::{BlockPos, Client, Event};

use super::disk::Disk;
use crate::support::{Daemon, Folder, block_on};

const CELL: BlockPos = BlockPos::new(1, 3, 1);

/// The edit that first uses a key stores it. So the sync that is held is the one that covers the edit.
const KEY: &str = "proof:not_yet_durable";

#[test]
fn a_players_answer_waits_for_the_sync() {
    let folder = Folder::new();
    let disk = Disk::under(&folder);
    let daemon = disk.serve(&folder, "--generator flat");
    block_on(async {
        let mut watcher = daemon.join().await;
        let mut author =
            Client::connect(daemon.options().admin_token(&daemon.api.endpoint.admin_token)).await.unwrap();
        author.wait_for_view().await.unwrap();

        disk.hold_syncs(KEY);
        let request = author.send_edit([(CELL, KEY)]).await.unwrap();
        author.ping().await.unwrap();
        watcher.run_until(sees_edit).await.unwrap();
        while !disk.is_holding() {
            author.ping().await.unwrap();
            assert_eq!(author.pending_edits(), 1, "it was answered with no sync");
        }
        pass_ticks(&daemon, &mut author).await;
        assert_eq!(author.pending_edits(), 1, "it was answered during its sync");

        disk.release_syncs();
        loop {
            if let Event::EditAnswered(answered, answer) = author.next_event().await.unwrap() {
                break assert_eq!((answered, answer.unwrap().changed), (request, 1));
            }
        }
    });
}

#[test]
fn an_http_answer_waits_for_the_sync() {
    let folder = Folder::new();
    let disk = Disk::under(&folder);
    let daemon = disk.serve(&folder, "--generator flat");
    block_on(async {
        let mut watcher = daemon.join().await;
        disk.hold_syncs(KEY);
        let body = json!({"ops": [{"op": "set", "at": CELL, "block": KEY}]}).to_string();
        let mut call = daemon.dial(&format!(
            "POST /v1/worlds/main/edits HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\
             Authorization: Bearer {}\r\nContent-Length: {}\r\n\r\n{body}",
            daemon.api.endpoint.admin_token,
            body.len()
        ));
        call.set_nonblocking(true).unwrap();
        let is_silent = || call.peek(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
        watcher.run_until(sees_edit).await.unwrap();
        while !disk.is_holding() {
            watcher.ping().await.unwrap();
            assert!(is_silent(), "it was answered with no sync");
        }
        pass_ticks(&daemon, &mut watcher).await;
        assert!(is_silent(), "it was answered during its sync");

        disk.release_syncs();
        let mut answer = String::new();
        call.set_nonblocking(false).unwrap();
        call.read_to_string(&mut answer).unwrap();
        assert!(answer.starts_with("HTTP/1.1 200") && answer.contains(r#""changed":1"#), "{answer}");
    });
}

fn sees_edit(client: &Client) -> bool {
    client.world().block(CELL).is_ok_and(|key| key == KEY)
}

/// Gives an early answer every chance. A pong comes on the same stream as a player's answers, behind them.
async fn pass_ticks(daemon: &Daemon, client: &mut Client) {
    let ticks = || daemon.api.metric("worldd_tick_seconds_count");
    let start = ticks();
    while ticks() < start + 30.0 {
        client.ping().await.unwrap();
    }
    client.ping().await.unwrap();
}
