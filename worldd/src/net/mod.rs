//! Players' connections, over native QUIC, WebTransport and WebSocket.

mod certificates;
mod inflow;
mod listener;
mod outflow;
mod peers;
mod quic;
mod sites;
pub mod websocket;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Semaphore, watch};
use web_transport_quinn::Session;
use worldd_host::ConnectionId;
use worldd_protocol::{CertHash, CloseCode};

pub use self::certificates::{Certificates, LONGEST_RENEWAL};
use self::inflow::Inflow;
pub use self::listener::Listener;
use self::outflow::Outflow;
use self::peers::Peers;
pub use self::sites::{Site, Sites};
use crate::data_dir::random_bytes;
use crate::runtime::{Event, Handle};
use crate::{Error, ErrorKind};

/// Where WebSockets and WebTransport sessions are opened.
pub const PLAY_PATH: &str = "/play";

const IDLE_TIMEOUT: Duration = Duration::from_secs(15);

/// Connections of each transport beyond the most players, for logins and for telling the rest that the server is full.
const SPARE_CONNECTIONS: u32 = 1024;

/// Why a connection ends.
type Ending = (CloseCode, String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    Quic,
    Http3,
    WebSocket,
}

impl Transport {
    pub fn name(self) -> &'static str {
        match self {
            Self::Quic => "QUIC",
            Self::Http3 => "WebTransport",
            Self::WebSocket => "WebSocket",
        }
    }
}

/// What all connections share.
pub struct Gateway {
    pub handle: Handle,
    pub certificates: Arc<Certificates>,
    pub sites: Sites,
    peers: Peers,
    max_connections: u32,
    max_websockets: u32,
    websockets: Arc<Semaphore>,
}

impl Gateway {
    pub fn new(
        handle: Handle,
        certificates: Arc<Certificates>,
        sites: Sites,
        max_players: u32,
        max_websockets: u32,
    ) -> Self {
        let max_connections = max_players + SPARE_CONNECTIONS;
        let max_websockets = max_connections.min(max_websockets);
        let websockets = Arc::new(Semaphore::new(max_websockets as usize));
        Self {
            handle,
            certificates,
            sites,
            peers: Peers::default(),
            max_connections,
            max_websockets,
            websockets,
        }
    }

    /// Returns once every WebSocket has said its goodbye.
    pub async fn websockets_closed(&self) {
        _ = self.websockets.acquire_many(self.max_websockets).await;
    }

    /// Tells the host of a connection, whose login must cover `binding`.
    async fn enter(
        &self,
        transport: Transport,
        binding: CertHash,
        datagrams: Option<Arc<Session>>,
    ) -> (Inflow, Outflow) {
        self.handle.telemetry.connections.increment(1);
        let has_datagrams = datagrams.is_some();
        let (id, from_host) = self.peers.add(datagrams);
        if self
            .handle
            .inbox
            .send(Event::Arrived { id, transport, nonce: random_bytes(), binding })
            .await
            .is_err()
        {
            self.peers.remove(id);
        }
        self.handle.bell.ring();
        let (flag, clogged) = watch::channel(false);
        (
            Inflow { id, handle: self.handle.clone(), clogged, has_datagrams },
            Outflow { id, handle: self.handle.clone(), from_host, clogged: flag },
        )
    }

    async fn leave(&self, id: ConnectionId, reason: &str) {
        self.peers.remove(id);
        _ = self.handle.inbox.send(Event::Left(id, reason.into())).await;
    }
}

pub fn cant_listen(protocol: &str, address: SocketAddr, flag: &str, error: &std::io::Error) -> Error {
    Error::new(
        ErrorKind::Failed,
        format!("can't listen on {protocol} {address}: {error}; pick another address with {flag}"),
    )
}

fn gone<E>(_: E) -> Ending {
    (CloseCode::Goodbye, String::new())
}
