//! Players' connections, over native QUIC, WebTransport and WebSocket.

mod addresses;
mod admission;
mod certificates;
mod inflow;
mod issued;
mod listener;
mod outflow;
mod peers;
mod quic;
mod sites;
pub mod websocket;

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use tokio::sync::{Semaphore, watch};
use web_transport_quinn::Session;
use worldd_protocol::{CertHash, CloseCode};

pub use self::addresses::Ranges;
pub use self::admission::{Admission, Door, EXPLANATION_TIME, Ticket, over};
pub use self::certificates::{Certificates, LONGEST_RENEWAL, provider, serving_provider};
use self::inflow::Inflow;
pub use self::issued::{Issued, Renewing};
pub use self::listener::{Listener, SOCKET_BUFFER_BYTES, enlarge_buffers};
use self::outflow::{Login, Outflow};
use self::peers::Peers;
#[cfg(feature = "cluster")]
pub use self::sites::Siblings;
pub use self::sites::{Site, Sites};
use crate::data_dir::random_bytes;
use crate::keyring::Keyring;
use crate::runtime::{Event, Handle};
use crate::{Error, ErrorKind};

/// Where WebSockets and WebTransport sessions are opened.
pub const PLAY_PATH: &str = "/play";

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
    pub admission: Arc<Admission>,
    keyring: Arc<Keyring>,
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
        admission: Arc<Admission>,
        keyring: Arc<Keyring>,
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
            admission,
            keyring,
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
        ticket: Ticket,
        binding: CertHash,
        datagrams: Option<Arc<Session>>,
    ) -> (Inflow, Outflow) {
        self.handle.telemetry.connections.increment(1);
        let (has_datagrams, address) = (datagrams.is_some(), ticket.address);
        let (id, from_host) = self.peers.add(datagrams);
        let arrived = Event::Arrived { id, transport, address, nonce: random_bytes(), binding };
        if self.handle.inbox.send(arrived).await.is_err() {
            self.peers.remove(id);
        }
        self.handle.bell.ring();
        let ((flag, clogged), showed_token) = (watch::channel(false), Arc::new(OnceLock::new()));
        let (handle, admission) = (self.handle.clone(), self.admission.clone());
        let login = Some(Login { ticket, frames: 0, showed_token: showed_token.clone() });
        (
            Inflow {
                id,
                handle: handle.clone(),
                clogged,
                has_datagrams,
                address,
                admission,
                keyring: self.keyring.clone(),
                showed_token,
            },
            Outflow { id, handle, from_host, clogged: flag, login },
        )
    }

    async fn leave(&self, outflow: &Outflow, (code, reason): &Ending) {
        // Also if the client has hung up, since the lack of a challenge tells it as much as the refusal would.
        let may_be_wrong = matches!(code, CloseCode::Denied | CloseCode::Goodbye | CloseCode::Protocol);
        if let Some(login) = &outflow.login
            && may_be_wrong
            && let Some(token) = login.showed_token.get()
        {
            self.admission.token_failed(login.ticket.address, Some(*token));
        }
        self.peers.remove(outflow.id);
        _ = self.handle.inbox.send(Event::Left(outflow.id, reason.clone())).await;
    }
}

/// Why a connection is refused when there are as many as there may be.
fn full() -> admission::Refusal {
    ("connections", Error::new(ErrorKind::Unavailable, "the server has its most connections; try again soon"))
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
