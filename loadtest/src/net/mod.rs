//! A player's connection: the client's own session, over any of the three transports.
//!
//! The client's `Client` is not used, since it has only native QUIC, and wakes three tasks for each packet.

mod dialer;
mod port;
mod quic;
mod websocket;
mod webtransport;

use std::future::poll_fn;
use std::ops::AddAssign;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, Sleep, sleep_until};
use worldd_client::Options;
use worldd_client::session::Session;

pub use self::dialer::{Dialer, Line, Transport};
pub use self::port::Peer;
use self::quic::Quic;
use self::websocket::WebSocket;
use crate::scenario::STEP;
use crate::target::JOIN_TIMEOUT;

/// How long a closing connection waits for its last frames to arrive.
const LINGER: Duration = Duration::from_secs(1);

pub struct Connection {
    pub session: Session,
    link: Link,
    /// The session's time counts from here.
    started: Instant,
    alarm: Alarm,
    /// Whether movement may wait for the player's next step.
    is_lazy: bool,
}

/// The bytes of whole packets, IP headers included. Over TCP they are estimated, and lack bare acknowledgements.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct WireBytes {
    pub down: u64,
    pub up: u64,
}

/// One timer that is set again and again.
pub struct Alarm(Pin<Box<Sleep>>);

enum Link {
    Quic(Box<Quic>),
    WebSocket(Box<WebSocket>),
}

impl Connection {
    /// Connects and logs in.
    pub async fn open(line: &Line, options: Options, skims: bool) -> Result<Self> {
        let (started, deadline) = (Instant::now(), Instant::now() + JOIN_TIMEOUT);
        let link = line.dial(deadline).await?;
        // Ids that rise from one connection to the next spare the server a look into its store.
        let first_request = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        let mut session = Session::new(line.bind(options).skim(skims), first_request);
        session.start();
        let mut connection = Self { session, link, started, alarm: Alarm::default(), is_lazy: skims };
        while !connection.session.is_playing() {
            ensure!(connection.turn(deadline).await?, "the login took over {JOIN_TIMEOUT:?}");
        }
        if let Link::Quic(quic) = &connection.link {
            connection.session.set_round_trip(quic.peer.round_trip());
        }
        Ok(connection)
    }

    /// Sends what the session has made, and waits for news. Returns false once it is `until`.
    /// Dropping the future loses nothing.
    pub async fn turn(&mut self, until: Instant) -> Result<bool> {
        poll_fn(|context| {
            loop {
                let (now, session) = (Instant::now(), &mut self.session);
                session.advance(now - self.started);
                let due = session.next_due().map_or(until, |due| until.min(self.started + due));
                let (has_news, due) = match &mut self.link {
                    Link::Quic(quic) => {
                        quic.exchange(context, session, now, due, self.is_lazy && due <= now + STEP)?
                    }
                    Link::WebSocket(socket) => (socket.exchange(context, session)?, due),
                };
                if has_news || now >= until {
                    return Poll::Ready(Ok(now < until));
                }
                std::task::ready!(self.alarm.poll(context, due));
            }
        })
        .await
    }

    /// The bytes since the last call.
    pub fn take_bytes(&mut self) -> WireBytes {
        match &mut self.link {
            Link::Quic(quic) => quic.peer.take_bytes(),
            Link::WebSocket(socket) => socket.take_bytes(),
        }
    }

    /// Says goodbye, and waits for the server to close its end.
    pub async fn close(mut self) {
        match &mut self.link {
            Link::Quic(quic) => quic.finish(),
            Link::WebSocket(socket) => socket.finish(),
        }
        let deadline = Instant::now() + LINGER;
        while matches!(self.turn(deadline).await, Ok(true)) {}
    }
}

impl Alarm {
    pub fn poll(&mut self, context: &mut Context<'_>, due: Instant) -> Poll<()> {
        if due != self.0.deadline() {
            self.0.as_mut().reset(due);
        }
        self.0.as_mut().poll(context)
    }
}

impl Default for Alarm {
    fn default() -> Self {
        Self(Box::pin(sleep_until(Instant::now())))
    }
}

impl AddAssign for WireBytes {
    fn add_assign(&mut self, other: Self) {
        self.down += other.down;
        self.up += other.up;
    }
}
