//! One client's connection over QUIC, native or WebTransport, from its handshake until either end closes it.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::http::StatusCode;
use bytes::Bytes;
use quinn::crypto::rustls::HandshakeData;
use quinn::{Connecting, Connection};
use tokio::sync::{Mutex, OwnedSemaphorePermit};
use tokio::task::JoinSet;
use tokio::time::timeout;
use web_transport_quinn::{RecvStream, Request, SendStream, Session, SessionError};
use worldd_protocol::{ALPN, CertHash, Channel, CloseCode};

use super::certificates::Offer;
use super::inflow::{Datagrams, Requests};
use super::outflow::{LINGER, Outlet};
use super::sites::Site;
use super::{Door, EXPLANATION_TIME, Ending, Gateway, PLAY_PATH, Ticket, Transport, gone};
use crate::Error;

/// For how long a peer may hold an acknowledgement back, by QUIC's default.
const ACK_DELAY: Duration = Duration::from_millis(25);

/// What the listener has made of a connection before its handshake.
pub enum Entry {
    Admitted(Ticket),
    /// Its address may be forged, so it is judged afterwards. Until then it has one of the places for such handshakes.
    Unproven(OwnedSemaphorePermit),
}

/// A connection whose transport is ready.
struct Opened {
    session: Arc<Session>,
    transport: Transport,
    /// What the client's login must be bound to.
    binding: CertHash,
}

/// Takes a client through the handshake only to tell it why it is refused.
pub async fn explain(connecting: Connecting, refusal: Error, offer: Arc<Offer>, gateway: Arc<Gateway>) {
    let explain = async { dismiss(connecting.await.ok()?, refusal, &offer, &gateway).await };
    _ = timeout(EXPLANATION_TIME, explain).await;
}

async fn dismiss(connection: Connection, refusal: Error, offer: &Offer, gateway: &Gateway) -> Option<()> {
    let Opened { session, .. } = open(connection, offer, gateway).await?;
    session.close(CloseCode::Full.into(), refusal.message.as_bytes());
    session.closed().await;
    Some(())
}

async fn greet(
    connecting: Connecting,
    entry: Entry,
    offer: &Offer,
    gateway: &Gateway,
) -> Option<(Opened, Ticket)> {
    let address = connecting.remote_address().ip().to_canonical();
    let connection = connecting.await.ok()?;
    let ticket = match entry {
        Entry::Admitted(ticket) => Ok(ticket),
        Entry::Unproven(place) => {
            drop(place);
            gateway.admission.admit(Door::Login, address)
        }
    };
    match ticket {
        Ok(ticket) => Some((open(connection, offer, gateway).await?, ticket)),
        Err(refusal) => {
            _ = timeout(EXPLANATION_TIME, dismiss(connection, refusal, offer, gateway)).await;
            None
        }
    }
}

pub async fn serve(connecting: Connecting, entry: Entry, offer: Arc<Offer>, gateway: Arc<Gateway>) {
    let patience = gateway.admission.limits.handshake_time();
    let greeted = timeout(patience, Box::pin(greet(connecting, entry, &offer, &gateway))).await;
    let Ok(Some((Opened { session, transport, binding }, ticket))) = greeted else { return };
    let Ok(Ok((stream, mut streams))) = timeout(patience, Box::pin(Streams::open(session.clone()))).await
    else {
        return session
            .close(CloseCode::Timeout.into(), b"open the control stream, and allow two one-way streams");
    };

    let datagrams = (session.max_datagram_size() > 0).then(|| session.clone());
    let (inflow, mut outflow) = gateway.enter(transport, ticket, binding, datagrams).await;
    // Tasks of their own, so that a datagram does not cost a look at every stream.
    let mut readers = JoinSet::new();
    readers.spawn(read_datagrams(session.clone(), inflow.clone().datagrams()));
    let stream = Arc::new(Mutex::new(stream));
    readers.spawn(read_stream(stream.clone(), inflow.requests()));
    let ending = tokio::select! {
        biased;
        ending = outflow.run(&mut streams) => ending,
        ended = readers.join_next() => ended.and_then(|ended| ended.ok()?.err()).unwrap_or_else(|| gone(())),
    };
    readers.shutdown().await;
    // A busy browser can miss the session's code, which comes only just before the connection ends.
    _ = stream.lock().await.stop(ending.0.into());
    gateway.leave(&outflow, &ending).await;
    let (code, reason) = ending;
    tracing::debug!(peer = %session.remote_address(), ?code, ?reason, "closed");
    streams.deliver_answers().await;
    session.close(code.into(), reason.as_bytes());
    // A browser that saw its streams end first would not hear the reason.
    session.closed().await;
}

async fn open(connection: Connection, offer: &Offer, gateway: &Gateway) -> Option<Opened> {
    let hello = connection.handshake_data()?.downcast::<HandshakeData>().ok()?;
    if hello.protocol.as_deref()? == ALPN {
        let binding = offer.native_hash(hello.server_name.as_deref());
        return Some(Opened {
            session: Arc::new(Session::raw(connection)),
            transport: Transport::Quic,
            binding,
        });
    }
    let request = Request::accept(connection.clone()).await.ok()?;
    let port = request.url.port().map_or_else(String::new, |port| format!(":{port}"));
    let host = Site::parse(&format!("{}{port}", request.url.host_str().unwrap_or_default()));
    let allowed = gateway.sites.check_session(host, &request.headers);
    let status = match allowed {
        Ok(host) if request.url.path() == PLAY_PATH => {
            let session = Arc::new(request.ok().await.ok()?);
            return Some(Opened { session, transport: Transport::Http3, binding: host.hash() });
        }
        Ok(_) => StatusCode::NOT_FOUND,
        Err(error) => {
            tracing::debug!(peer = %connection.remote_address(), %error, "refused");
            StatusCode::FORBIDDEN
        }
    };
    request.reject(status).await.ok()?;
    _ = timeout(LINGER, connection.closed()).await;
    None
}

/// Waits until QUIC has sent all that it has taken. Before that, a full congestion window can hold the close back for good.
async fn fall_silent(connection: &Connection) {
    loop {
        let sent = connection.stats().frame_tx.stream;
        tokio::time::sleep(2 * connection.rtt() + ACK_DELAY).await;
        if connection.stats().frame_tx.stream == sent {
            return;
        }
    }
}

async fn read_stream(stream: Arc<Mutex<RecvStream>>, mut requests: Requests) -> Result<(), Ending> {
    let mut stream = stream.lock().await;
    while let Some(piece) = stream.read_chunk(usize::MAX, true).await.map_err(gone)? {
        requests.take(piece.bytes).await?;
    }
    Err(requests.end())
}

async fn read_datagrams(session: Arc<Session>, mut datagrams: Datagrams) -> Result<(), Ending> {
    loop {
        datagrams.take(&session.read_datagram().await.map_err(gone)?).await?;
    }
}

/// Each goes at its own pace.
struct Streams {
    session: Arc<Session>,
    /// By channel, each with what QUIC has had no room for.
    streams: [(SendStream, VecDeque<Bytes>); 3],
}

impl Streams {
    /// Also returns the client's side of the control stream.
    async fn open(session: Arc<Session>) -> Result<(RecvStream, Self), SessionError> {
        let (answers, requests) = session.accept_bi().await?;
        let streams = [answers, session.open_uni().await?, session.open_uni().await?];
        let mut streams = streams.map(|stream| (stream, VecDeque::new()));
        for (channel, (stream, unsent)) in Channel::STREAMS.into_iter().zip(&mut streams) {
            _ = stream.set_priority(-(channel as i32));
            unsent.extend((channel != Channel::Control).then(|| Bytes::from(vec![channel as u8])));
        }
        Ok((requests, Self { session, streams }))
    }

    /// Closing a connection drops what it has not delivered, and acknowledgements should not be lost so.
    async fn deliver_answers(&mut self) {
        let (control, unsent) = &mut self.streams[Channel::Control as usize];
        let deliver = async {
            control.write_all_chunks(unsent.make_contiguous()).await.ok()?;
            control.finish().ok()?;
            control.stopped().await.ok()?;
            fall_silent(&self.session).await;
            Some(())
        };
        _ = timeout(LINGER, deliver).await;
    }
}

impl Outlet for Streams {
    fn queue(&mut self, channel: Channel, frame: Bytes) {
        match self.streams.get_mut(channel as usize) {
            Some((_, unsent)) => unsent.push_back(frame),
            None => _ = self.session.send_datagram(frame),
        }
    }

    fn write(&mut self, cx: &mut Context<'_>) -> Result<usize, Ending> {
        let mut bytes = 0;
        for (stream, unsent) in &mut self.streams {
            while !unsent.is_empty() {
                let Poll::Ready(written) = pin!(stream.write_chunks(unsent.make_contiguous())).poll(cx)
                else {
                    break;
                };
                let written = written.map_err(gone)?;
                unsent.drain(..written.chunks);
                bytes += written.bytes;
            }
        }
        Ok(bytes)
    }

    fn unsent_answers(&self) -> usize {
        self.streams[Channel::Control as usize].1.len()
    }
}
