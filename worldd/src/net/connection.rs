//! One client's connection: frames in, at a bounded pace, until either end closes it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use quinn::{Connecting, Connection, RecvStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use worldd_host::{Allowance, ConnectionId, Input, LOGIN_TIMEOUT};
use worldd_protocol::{
    ClientMessage, CloseCode, FrameReader, MAX_CLIENT_FRAME_BYTES, MAX_LOGIN_FRAME_BYTES, ProtocolError,
};

use super::close_code;
use super::outflow::Outflow;
use super::peers::Peers;
use crate::data_dir::random_bytes;
use crate::runtime::{Event, Handle};

/// A stream is read at this pace at most, with each frame counted as 200 bytes or more.
const STREAM_BYTES_PER_SECOND: f64 = 4e6;
const SMALLEST_FRAME_COST: usize = 200;

/// Four times the highest tick rate.
const DATAGRAMS_PER_SECOND: f64 = 240.0;

/// Why a connection ends.
pub type Ending = (CloseCode, String);

pub async fn serve(id: ConnectionId, connecting: Connecting, handle: Handle, peers: Arc<Peers>) {
    let Ok(Ok(connection)) = tokio::time::timeout(LOGIN_TIMEOUT, connecting).await else { return };
    handle.telemetry.connections.increment(1);
    let open = async {
        let (answers, requests) = connection.accept_bi().await?;
        Ok::<_, quinn::ConnectionError>((
            requests,
            [answers, connection.open_uni().await?, connection.open_uni().await?],
        ))
    };
    let Ok(Ok((requests, streams))) = tokio::time::timeout(LOGIN_TIMEOUT, open).await else {
        return connection.close(
            close_code(CloseCode::Timeout),
            b"open the control stream, and allow two one-way streams",
        );
    };

    let from_host = peers.add(id, connection.clone());
    if handle.inbox.send(Event::Input(Input::Connected(id, random_bytes()))).await.is_err() {
        peers.remove(id);
    }
    let (mut outflow, clogged) = Outflow::new(streams);
    let inflow = Inflow { id, handle: handle.clone(), clogged, start: Instant::now() };
    // Tasks of their own, so that a datagram does not cost a look at every stream.
    let mut readers = JoinSet::new();
    readers.spawn(inflow.clone().read_datagrams(connection.clone()));
    readers.spawn(inflow.read_stream(requests));
    let (code, reason) = tokio::select! {
        biased;
        ending = outflow.run(id, &connection, from_host, &handle) => ending,
        ended = readers.join_next() => ended.and_then(|ended| ended.ok()?.err()).unwrap_or_else(|| gone(())),
    };
    readers.abort_all();
    peers.remove(id);
    _ = handle.inbox.send(Event::Input(Input::Disconnected(id))).await;
    tracing::debug!(peer = %connection.remote_address(), ?code, ?reason, "closed");
    if code != CloseCode::Goodbye {
        outflow.deliver_answers().await;
    }
    connection.close(close_code(code), reason.as_bytes());
}

pub fn gone<E>(_: E) -> Ending {
    (CloseCode::Goodbye, String::new())
}

#[derive(Clone)]
struct Inflow {
    id: ConnectionId,
    handle: Handle,
    /// While a client does not read its answers, its requests are not read either.
    clogged: watch::Receiver<bool>,
    start: Instant,
}

impl Inflow {
    async fn read_stream(mut self, mut stream: RecvStream) -> Result<(), Ending> {
        let (mut reader, mut frames) = (FrameReader::default(), 0u64);
        let mut pace = Allowance::new(STREAM_BYTES_PER_SECOND, Duration::from_millis(50));
        while let Some(piece) = stream.read_chunk(usize::MAX, true).await.map_err(gone)? {
            reader.push(piece.bytes);
            let limit = |frames| if frames < 2 { MAX_LOGIN_FRAME_BYTES } else { MAX_CLIENT_FRAME_BYTES };
            while let Some(frame) = reader.next(limit(frames)).map_err(broken)? {
                frames += 1;
                self.pass_on(&frame, |_| true).await?;
                pace.spend(frame.len().max(SMALLEST_FRAME_COST) as f64);
                let debt = pace.debt(self.start.elapsed());
                if !debt.is_zero() {
                    tokio::time::sleep(debt).await;
                }
            }
        }
        Err(if reader.is_empty() { gone(()) } else { broken("the stream ends within a frame".into()) })
    }

    async fn read_datagrams(mut self, connection: Connection) -> Result<(), Ending> {
        let mut pace = Allowance::new(DATAGRAMS_PER_SECOND, Duration::from_millis(250));
        loop {
            let datagram = connection.read_datagram().await.map_err(gone)?;
            if pace.take(1.0, self.start.elapsed()) {
                self.pass_on(&datagram, |message| {
                    matches!(message, ClientMessage::Steps { .. } | ClientMessage::Move { .. })
                })
                .await?;
            }
        }
    }

    async fn pass_on(
        &mut self,
        frame: &[u8],
        fits_channel: fn(&ClientMessage) -> bool,
    ) -> Result<(), Ending> {
        let frame = ClientMessage::decode(frame).map_err(broken)?;
        if !fits_channel(&frame.message) {
            return Err(broken("only Steps or a Move may go in a datagram".into()));
        }
        if *self.clogged.borrow() {
            _ = self.clogged.wait_for(|clogged| !clogged).await;
        }
        // If the host has stopped, its reason is already on its way to the outflow.
        _ = self.handle.inbox.send(Event::Input(Input::Frame(self.id, frame))).await;
        Ok(())
    }
}

fn broken(error: ProtocolError) -> Ending {
    (CloseCode::Protocol, error.0)
}
