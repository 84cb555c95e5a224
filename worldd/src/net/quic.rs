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
use tokio::sync::Mutex;
use tokio::task::JoinSet;
use tokio::time::timeout;
use web_transport_quinn::{RecvStream, Request, SendStream, Session, SessionError};
use worldd_host::LOGIN_TIMEOUT;
use worldd_protocol::{ALPN, CertHash, Channel, CloseCode};

use super::inflow::{Datagrams, Requests};
use super::outflow::{LINGER, Outlet};
use super::sites::Site;
use super::{Ending, Gateway, PLAY_PATH, Transport, gone};

/// For how long a peer may hold an acknowledgement back, by QUIC's default.
const ACK_DELAY: Duration = Duration::from_millis(25);

pub async fn serve(connecting: Connecting, gateway: Arc<Gateway>) {
    let Ok(Ok(connection)) = timeout(LOGIN_TIMEOUT, connecting).await else { return };
    let Ok(Some((session, server))) = timeout(LOGIN_TIMEOUT, Box::pin(admit(connection, &gateway))).await
    else {
        return;
    };
    let Ok(Ok((stream, mut streams))) =
        timeout(LOGIN_TIMEOUT, Box::pin(Streams::open(session.clone()))).await
    else {
        return session
            .close(CloseCode::Timeout.into(), b"open the control stream, and allow two one-way streams");
    };

    let has_datagrams = session.max_datagram_size() > 0;
    let transport = if server == gateway.certificates.pinned { Transport::Quic } else { Transport::Http3 };
    let (inflow, mut outflow) =
        gateway.enter(transport, server, has_datagrams.then(|| session.clone())).await;
    // Tasks of their own, so that a datagram does not cost a look at every stream.
    let mut readers = JoinSet::new();
    readers.spawn(read_datagrams(session.clone(), inflow.clone().datagrams()));
    let stream = Arc::new(Mutex::new(stream));
    readers.spawn(read_stream(stream.clone(), inflow.requests()));
    let (code, reason) = tokio::select! {
        biased;
        ending = outflow.run(&mut streams) => ending,
        ended = readers.join_next() => ended.and_then(|ended| ended.ok()?.err()).unwrap_or_else(|| gone(())),
    };
    readers.shutdown().await;
    // A busy browser can miss the session's code, which comes only just before the connection ends.
    _ = stream.lock().await.stop(code.into());
    gateway.leave(outflow.id, &reason).await;
    tracing::debug!(peer = %session.remote_address(), ?code, ?reason, "closed");
    streams.deliver_answers().await;
    session.close(code.into(), reason.as_bytes());
    // A browser that saw its streams end first would not hear the reason.
    session.closed().await;
}

/// Also returns what the client's login must be bound to.
async fn admit(connection: Connection, gateway: &Gateway) -> Option<(Arc<Session>, CertHash)> {
    if connection.handshake_data()?.downcast::<HandshakeData>().ok()?.protocol? == ALPN {
        return Some((Arc::new(Session::raw(connection)), gateway.certificates.pinned));
    }
    let request = Request::accept(connection.clone()).await.ok()?;
    let port = request.url.port().map_or_else(String::new, |port| format!(":{port}"));
    let host = Site::parse(&format!("{}{port}", request.url.host_str().unwrap_or_default()));
    let allowed = gateway.sites.check_session(host, &request.headers);
    let status = match allowed {
        Ok(host) if request.url.path() == PLAY_PATH => {
            return Some((Arc::new(request.ok().await.ok()?), host.hash()));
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
