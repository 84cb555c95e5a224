//! The limits of the wire protocol and of connections.

use std::collections::btree_map::{BTreeMap, Entry};
use std::time::Instant;

use anyhow::{Result, anyhow, bail};
use bytes::Bytes;
use tokio::time::timeout;
use worldd_client::{BlockBox, BlockPos, ChatKind, ChunkPos, Endpoint, TileHash, Transform};
use worldd_protocol::*;

use super::{Judge, Outcome, PATIENCE};
use crate::block_on;
use crate::peer::{Peer, Stranger};

pub const CONFIG: &str = "players.max = 200\nplayers.per_address = 50\nguests.bulk_edits = true";

/// More than the daemon takes from one address, or in all.
const CROWD: usize = 1000;

/// The address of each member of a crowd.
type Addresses = fn(usize) -> u8;

pub fn run(judge: &mut Judge<'_>) -> Result<()> {
    let request = |action| ClientMessage::Request { request: 1, action }.encode(1);
    let edit = |cells: Vec<(BlockPos, String)>| request(Action::Edit { grid: 0, cells });
    let bulk = |op: &str| request(Action::Bulk(format!(r#"{{"ops": [{op}]}}"#)));
    let (origin, far) = (BlockPos::new(0, 0, 0), BlockPos::new(100_000, 100, 100_000));
    let declared = |length: usize| Bytes::copy_from_slice(&(length as u32).to_le_bytes());
    let tiles = (0..=MAX_TILES_PER_FETCH).map(|tile| format!("{tile:032x}").parse::<TileHash>());
    let after_login = [
        ("a frame of 256 KiB and more", declared(MAX_CLIENT_FRAME_BYTES)),
        ("a frame of 4 GiB", declared(u32::MAX as usize)),
        ("an edit of 5,000 cells", edit(vec![(origin, "air".into()); 5000])),
        (
            "a block key of 100 kB",
            bulk(&format!(r#"{{"op": "set", "at": [0, 0, 0], "block": "{}"}}"#, "a".repeat(100_000))),
        ),
        ("an edit out of reach", edit(vec![(far, "stone".into())])),
        (
            "a fill of 10¹² cells",
            bulk(r#"{"op": "fill", "min": [0, 0, 0], "max": [99999, 99, 99999], "pattern": "air"}"#),
        ),
        (
            "a sphere of radius 10⁹",
            bulk(r#"{"op": "sphere", "center": [0, 0, 0], "radius": 1e9, "pattern": "air"}"#),
        ),
        ("a copy of 10¹² cells", request(Action::Copy(BlockBox::new(origin, far)))),
        (
            "a teleport out of the world",
            ClientMessage::TeleportRequest(Transform::at([4e7, 0.0, 0.0])).encode(1),
        ),
        ("a chat line of 100 kB", ClientMessage::Say("a".repeat(100_000)).encode(1)),
        ("100 chat lines at once", ClientMessage::Say("a".into()).encode(1).repeat(100).into()),
        ("33 steps", ClientMessage::Steps { first: 1, commands: vec![0; MAX_STEPS + 1].into() }.encode(1)),
        ("257 tiles", ClientMessage::FetchTiles(tiles.collect::<Result<_, _>>()?).encode(1)),
        (
            "4,097 missing chunks",
            ClientMessage::Missing(vec![ChunkPos::default(); MAX_MISSING + 1]).encode(1),
        ),
    ];
    let before_login = [("a login frame of 4 KiB and more", declared(MAX_LOGIN_FRAME_BYTES))];

    // Each comes from an address of its own, so that none is refused for what an earlier one did.
    let frames =
        before_login.into_iter().map(|case| (case, false)).chain(after_login.map(|case| (case, true)));
    for (number, ((what, frame), logs_in)) in (1..).zip(frames) {
        judge.enter(
            what,
            attempt(judge.daemon.endpoint(), number, async |stranger| {
                let mut peer = if logs_in { stranger.join().await? } else { stranger.connect().await? };
                let start = Instant::now();
                _ = peer.output.write_all(&frame).await;
                let said = refusal(&mut peer).await;
                Ok((start.elapsed(), said))
            }),
        )?;
    }
    judge.enter(
        "a name of 1,000 bytes",
        attempt(judge.daemon.endpoint(), 100, async |stranger| {
            let (mut peer, start) = (stranger.connect().await?, Instant::now());
            let refused = peer.log_in(&"a".repeat(1000)).await.err().ok_or(anyhow!("it was let in"))?;
            Ok((start.elapsed(), refused.root_cause().to_string()))
        }),
    )?;

    let endpoint = judge.daemon.endpoint().clone();
    let crowds: [(&str, Addresses, bool); 3] = [
        ("unfinished logins from one address", |_| 101, false),
        ("players from one address", |_| 102, true),
        ("players in all", |count| 110 + (count % 100) as u8, true),
    ];
    for (what, address, logs_in) in crowds {
        judge.enter(what, block_on(crowd(&endpoint, address, logs_in)))?;
    }
    Ok(())
}

fn attempt(endpoint: &Endpoint, number: u8, act: impl AsyncFnOnce(&Stranger) -> Outcome) -> Outcome {
    block_on(async {
        let stranger = Stranger::new(endpoint, number)?;
        let outcome = timeout(PATIENCE, act(&stranger)).await.map_err(|_| anyhow!("no refusal came"));
        stranger.leave().await;
        outcome?
    })
}

async fn refusal(peer: &mut Peer) -> String {
    loop {
        match peer.next().await {
            Ok(
                ServerMessage::EditResult { outcome: Err(refusal), .. }
                | ServerMessage::TeleportRefused(refusal),
            ) => {
                return refusal.to_string();
            }
            Ok(ServerMessage::Chat(line)) if line.kind == ChatKind::Error => return line.text(),
            Ok(_) => {}
            Err(closed) => return closed.to_string(),
        }
    }
}

/// Brings in one after another, and times the first that is turned away.
async fn crowd(endpoint: &Endpoint, address: Addresses, logs_in: bool) -> Outcome {
    let (mut strangers, mut peers) = (BTreeMap::new(), Vec::new());
    let outcome = loop {
        let (number, start) = (address(peers.len()), Instant::now());
        if peers.len() == CROWD {
            bail!("{CROWD} were let in");
        } else if let Entry::Vacant(place) = strangers.entry(number) {
            place.insert(Stranger::new(endpoint, number)?);
        }
        let enter = async {
            let mut peer = strangers[&number].connect().await?;
            match logs_in {
                true => peer.log_in("").await?,
                false => _ = peer.greet(&Identity::generate(), "").await?,
            }
            anyhow::Ok(peer)
        };
        match timeout(PATIENCE, enter).await {
            Ok(Ok(peer)) => peers.push(peer),
            Ok(Err(error)) => {
                break Ok((start.elapsed(), format!("after {}: {}", peers.len(), error.root_cause())));
            }
            Err(_) => break Err(anyhow!("after {}, neither a welcome nor a refusal came", peers.len())),
        }
    };
    futures_util::future::join_all(strangers.values().map(Stranger::leave)).await;
    outcome
}
