//! Carries a session's bytes over one QUIC connection.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use bytes::{Buf, Bytes, BytesMut};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use quinn::{Connection, ConnectionError, ReadError, RecvStream, SendStream};
use tokio::time::Instant;
use worldd_protocol::{Channel, CloseCode};

use crate::session::Session;
use crate::{Error, Options, Socket, tls};

/// How long a closing client waits for its last frames to arrive.
const LINGER: Duration = Duration::from_secs(1);

type Read = Pin<Box<dyn Future<Output = Result<Arrival, ReadError>> + Send + Sync>>;

enum Arrival {
    /// A new stream, and its first byte.
    Opened(RecvStream, Option<u8>),
    Bytes(Channel, RecvStream, Bytes),
    /// A stream has ended. The reason comes with the connection's end.
    Ended(Channel),
}

#[derive(Debug)]
pub struct Link {
    socket: Socket,
    connection: Connection,
    control: SendStream,
    /// Control bytes that QUIC has had no room for.
    pub unsent: BytesMut,
    /// Each is polled only when it has news, so that a datagram does not cost a look at every stream.
    reads: FuturesUnordered<Read>,
    /// The streams that are not being read.
    resting: Vec<(Channel, RecvStream)>,
    /// Why the connection has ended. It is reported once all that came before has been read.
    failure: Option<Error>,
}

impl Link {
    pub async fn open(options: &Options) -> Result<Self, Error> {
        let socket = options.socket.clone().map_or_else(|| Socket::for_server(options.address), Ok)?;
        let connection = tls::connect(&socket, options.address, options.certificate).await?;
        let (control, answers) = connection.open_bi().await.map_err(lost)?;
        let (reads, resting) =
            ([next_stream(connection.clone())].into_iter().collect(), vec![(Channel::Control, answers)]);
        Ok(Self { socket, connection, control, unsent: BytesMut::new(), reads, resting, failure: None })
    }

    /// Hands QUIC the session's frames, as far as it takes them without waiting. A failure shows in the next step.
    pub fn flush(&mut self, session: &mut Session) {
        while let Some((channel, frame)) = session.next_frame() {
            match channel {
                Channel::Datagram => _ = self.connection.send_datagram(frame),
                _ => self.unsent.extend_from_slice(&frame),
            }
        }
        if !self.unsent.is_empty() {
            let written =
                Pin::new(&mut self.control).poll_write(&mut Context::from_waker(Waker::noop()), &self.unsent);
            if let Poll::Ready(Ok(length)) = written {
                self.unsent.advance(length);
            }
        }
    }

    /// Waits for one thing to be read or written. Dropping the future loses nothing.
    /// The session's time counts from `started`.
    pub async fn step(&mut self, session: &mut Session, started: Instant) -> Result<(), Error> {
        self.flush(session);
        let wanted = self.resting.extract_if(.., |(channel, _)| session.wants(*channel));
        self.reads.extend(wanted.map(|(channel, stream)| next_bytes(channel, stream)));
        if let Some(failure) = self.failure.as_ref().filter(|_| self.reads.is_empty()) {
            return Err(failure.clone());
        }

        let is_open = self.failure.is_none();
        let received = tokio::select! {
            biased;
            written = self.control.write(&self.unsent), if is_open && !self.unsent.is_empty() => {
                written.map(|length| self.unsent.advance(length)).map_err(|error| error.to_string()).map(|()| None)
            }
            Some(arrival) = self.reads.next() => {
                arrival.map(|arrival| self.arrived(arrival)).map_err(|error| error.to_string())
            }
            datagram = self.connection.read_datagram(), if is_open => {
                datagram.map(|bytes| Some((Channel::Datagram, Some(bytes)))).map_err(|error| error.to_string())
            }
        };
        match received {
            Ok(Some((channel, bytes))) => {
                session.set_time(started.elapsed());
                let taken = match bytes {
                    Some(bytes) => session.receive(channel, bytes),
                    None => session.receive_end(channel),
                };
                taken.inspect_err(|error| self.abort(CloseCode::Protocol, &error.0))?;
                self.flush(session);
            }
            Err(cause) if is_open => {
                self.failure = Some(self.connection.close_reason().map_or(Error::Network(cause), lost));
                self.abort(CloseCode::Protocol, "a stream was reset");
            }
            _ => {}
        }
        Ok(())
    }

    /// Delivers what is left, then says goodbye.
    pub async fn close(mut self) {
        let deliver = async {
            self.control.write_all(&self.unsent).await.ok()?;
            self.control.finish().ok()?;
            // The server answers the end of the stream by closing, once it has read all of it.
            Some(self.connection.closed().await)
        };
        if !matches!(tokio::time::timeout(LINGER, deliver).await, Ok(Some(_))) {
            self.abort(CloseCode::Goodbye, "");
            _ = tokio::time::timeout(LINGER, self.socket.0.wait_idle()).await;
        }
    }

    pub fn round_trip(&self) -> Duration {
        self.connection.rtt()
    }

    /// Ends it, with this as the reason.
    pub fn fail(&mut self, error: Error) {
        self.abort(CloseCode::Goodbye, "");
        self.failure = Some(error);
    }

    pub fn abort(&self, code: CloseCode, reason: &str) {
        self.connection.close(u32::from(code).into(), reason.as_bytes());
    }

    /// Returns what the session must hear of: a stream's next bytes, or none at its end.
    fn arrived(&mut self, arrival: Arrival) -> Option<(Channel, Option<Bytes>)> {
        match arrival {
            Arrival::Bytes(channel, stream, bytes) => {
                self.resting.push((channel, stream));
                return Some((channel, Some(bytes)));
            }
            Arrival::Opened(stream, number) => {
                self.reads.push(next_stream(self.connection.clone()));
                // A stream that this version does not know is dropped.
                let known = [Channel::Updates, Channel::Chunks]
                    .into_iter()
                    .find(|channel| number == Some(*channel as u8));
                self.resting.extend(known.map(|channel| (channel, stream)));
            }
            Arrival::Ended(channel) => return Some((channel, None)),
        }
        None
    }
}

pub fn lost(error: ConnectionError) -> Error {
    match error {
        ConnectionError::ApplicationClosed(close) => Error::Closed {
            code: u32::try_from(close.error_code.into_inner()).unwrap_or(u32::MAX).into(),
            reason: String::from_utf8_lossy(&close.reason).into_owned(),
        },
        other => Error::Network(format!("the connection was lost: {other}")),
    }
}

fn next_bytes(channel: Channel, mut stream: RecvStream) -> Read {
    Box::pin(async move {
        let mut pieces = [const { Bytes::new() }; 16];
        Ok(match stream.read_chunks(&mut pieces).await? {
            Some(1) => Arrival::Bytes(channel, stream, std::mem::take(&mut pieces[0])),
            Some(count) => Arrival::Bytes(channel, stream, pieces[..count].concat().into()),
            None => Arrival::Ended(channel),
        })
    })
}

fn next_stream(connection: Connection) -> Read {
    Box::pin(async move {
        let (mut stream, mut first) = (connection.accept_uni().await?, [0]);
        let read = stream.read(&mut first).await?;
        Ok(Arrival::Opened(stream, read.map(|_| first[0])))
    })
}
