//! The open connections, and the sorting of a tick's output among them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use bytes::Bytes;
use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::sync::mpsc;
use web_transport_quinn::Session;
use worldd_host::{ConnectionId, Outgoing};
use worldd_protocol::{Channel, CloseCode};
use worldd_replica::Arena;

use crate::runtime::Dispatch;
use crate::telemetry::Telemetry;

/// quinn reads its socket for a fixed time in each round of the scheduler. Sending in turns of this many keeps that
/// from falling behind, and each connection's state is still in the cache when its packet is built.
const SENDS_PER_TURN: usize = 24;

/// What a connection's task is to do.
pub enum ToPeer {
    Frames(Vec<(Channel, Bytes)>),
    Close(CloseCode, String),
}

#[derive(Default)]
pub struct Peers {
    open: Mutex<HashMap<ConnectionId, Peer>>,
    last_id: AtomicU64,
}

struct Peer {
    datagrams: Option<Arc<Session>>,
    task: mpsc::UnboundedSender<ToPeer>,
}

impl Peers {
    pub fn add(&self, datagrams: Option<Arc<Session>>) -> (ConnectionId, mpsc::UnboundedReceiver<ToPeer>) {
        let id = ConnectionId(self.last_id.fetch_add(1, Ordering::Relaxed) + 1);
        let (task, from_host) = mpsc::unbounded_channel();
        self.open.lock().insert(id, Peer { datagrams, task });
        (id, from_host)
    }

    pub fn count(&self) -> usize {
        self.open.lock().len()
    }

    pub fn remove(&self, id: ConnectionId) {
        self.open.lock().remove(&id);
    }

    /// Delivers ticks' output until the host has stopped.
    pub async fn deliver(&self, mut dispatches: mpsc::UnboundedReceiver<Dispatch>, telemetry: &Telemetry) {
        while let Some(Dispatch { sends, closes, stale_at }) = dispatches.recv().await {
            telemetry.network_queue(dispatches.len());
            let mut sends = sends.into_iter();
            while sends.len() > 0 {
                let is_behind = stale_at.is_some_and(|time| Instant::now() > time);
                telemetry.sent_bytes.increment(self.send(sends.by_ref().take(SENDS_PER_TURN), is_behind));
                tokio::task::yield_now().await;
            }
            for (connection, code, reason) in closes {
                self.open
                    .lock()
                    .get(&connection)
                    .inspect(|peer| _ = peer.task.send(ToPeer::Close(code, reason)));
            }
        }
    }

    /// Returns the bytes of all frames. A send fails only if its connection has ended, which its task reports.
    fn send(&self, sends: impl Iterator<Item = Outgoing>, is_behind: bool) -> u64 {
        let (peers, mut bytes) = (self.open.lock(), 0);
        for Outgoing { connection, frames } in sends {
            let Some(Peer { datagrams, task }) = peers.get(&connection) else { continue };
            let size: u64 = frames.iter().map(|(_, frame)| frame.len() as u64).sum();
            if frames.iter().any(|(channel, _)| *channel != Channel::Datagram) {
                _ = task.send(ToPeer::Frames(frames.into_iter().map(unshared).collect()));
            } else if is_behind {
                continue;
            } else if let Some(session) = datagrams {
                // Most sends are movement alone, which never waits, and so need not wake the connection's task.
                frames.into_iter().for_each(|(_, frame)| _ = session.send_datagram(frame));
            }
            bytes += size;
        }
        bytes
    }

    /// Ends every task once it has done what it was told.
    pub fn clear(&self) {
        self.open.lock().clear();
    }
}

/// A small frame may be cut from a buffer that a whole tick shares, and a stream can keep it for as long as its
/// client does not read.
fn unshared((channel, frame): (Channel, Bytes)) -> (Channel, Bytes) {
    let is_shared =
        channel == Channel::Updates && frame.len() <= Arena::MAX_FRAME_BYTES && !frame.is_unique();
    (channel, if is_shared { Bytes::copy_from_slice(&frame) } else { frame })
}
