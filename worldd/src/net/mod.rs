//! The QUIC listener.

mod connection;
mod outflow;
mod peers;

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use quinn::crypto::rustls::QuicServerConfig;
use quinn::{EndpointConfig, ServerConfig, TokioRuntime, VarInt};
use ring::hmac;
use socket2::SockRef;
use tokio::sync::mpsc;
use worldd_host::ConnectionId;
use worldd_protocol::{ALPN, CloseCode, MAX_CLIENT_FRAME_BYTES, quic};

use self::peers::Peers;
use crate::data_dir::Certificate;
use crate::runtime::{Dispatch, Handle};
use crate::{Error, ErrorKind};

/// The kernel's default drops packets when a thousand clients send in the same few milliseconds.
const SOCKET_BUFFER_BYTES: usize = 8 << 20;

/// The default send budget of 2 MB a second, over a round trip of 250 ms.
const SEND_WINDOW_BYTES: u64 = 512 << 10;

/// Connections beyond the most players, for logins and for telling the rest that the server is full.
const SPARE_CONNECTIONS: usize = 1024;

/// How long a stopping server waits for its goodbyes to arrive.
const GOODBYE: Duration = Duration::from_secs(2);

/// With this many peers, each packet would wake the thread anew. After a short nap it reads a batch at once, and the
/// tick takes its inputs only every 17 ms anyway.
const NAP_FROM_PEERS: usize = 100;
const NAP: Duration = Duration::from_millis(1);

pub struct Listener {
    socket: UdpSocket,
    endpoint: EndpointConfig,
    server: ServerConfig,
    max_connections: usize,
    peers: Arc<Peers>,
}

impl Listener {
    pub fn bind(address: SocketAddr, certificate: Certificate, max_players: usize) -> Result<Self, Error> {
        let socket =
            UdpSocket::bind(address).map_err(|error| cant_listen("UDP", address, "--listen", &error))?;
        let buffers = SockRef::from(&socket);
        _ = buffers.set_recv_buffer_size(SOCKET_BUFFER_BYTES);
        _ = buffers.set_send_buffer_size(SOCKET_BUFFER_BYTES);
        if let Some(bytes) = buffers.recv_buffer_size().ok().filter(|bytes| *bytes < SOCKET_BUFFER_BYTES) {
            tracing::warn!(
                "the UDP receive buffer has {bytes} bytes; for hundreds of players, run \
                 `sysctl -w net.core.rmem_max={SOCKET_BUFFER_BYTES}`"
            );
        }
        let endpoint = endpoint_config(&certificate);
        let server = server_config(certificate)
            .map_err(|error| Error::new(ErrorKind::Failed, format!("can't use the certificate: {error}")))?;
        Ok(Self {
            socket,
            endpoint,
            server,
            max_connections: max_players + SPARE_CONNECTIONS,
            peers: Arc::default(),
        })
    }

    pub fn address(&self) -> std::io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// What its threads do before they wait for packets.
    pub fn nap(&self) -> impl Fn() + Send + Sync + use<> {
        let peers = self.peers.clone();
        move || {
            if peers.count() >= NAP_FROM_PEERS {
                std::thread::sleep(NAP);
            }
        }
    }

    /// Serves until the host has stopped.
    pub async fn serve(
        self,
        handle: Handle,
        dispatches: mpsc::UnboundedReceiver<Dispatch>,
    ) -> std::io::Result<()> {
        let endpoint =
            quinn::Endpoint::new(self.endpoint, Some(self.server), self.socket, Arc::new(TokioRuntime))?;
        let peers = self.peers;
        let accept = async {
            for id in 1.. {
                let Some(incoming) = endpoint.accept().await else { break };
                let open = endpoint.open_connections();
                if open >= self.max_connections {
                    incoming.refuse();
                } else if open >= self.max_connections / 2 && !incoming.remote_address_validated() {
                    // Forged source addresses must not take the places that are left.
                    _ = incoming.retry();
                } else if let Ok(connecting) = incoming.accept() {
                    tokio::spawn(connection::serve(
                        ConnectionId(id),
                        connecting,
                        handle.clone(),
                        peers.clone(),
                    ));
                }
            }
        };
        tokio::select! {
            () = accept => {}
            () = peers.deliver(dispatches, &handle.telemetry.sent_bytes) => {}
        }
        peers.clear();
        endpoint.set_server_config(None);
        if tokio::time::timeout(GOODBYE, endpoint.wait_idle()).await.is_err() {
            endpoint.close(close_code(CloseCode::Stopping), b"the server is stopping");
            _ = tokio::time::timeout(GOODBYE / 10, endpoint.wait_idle()).await;
        }
        Ok(())
    }
}

pub fn cant_listen(protocol: &str, address: SocketAddr, flag: &str, error: &std::io::Error) -> Error {
    Error::new(
        ErrorKind::Failed,
        format!("can't listen on {protocol} {address}: {error}; pick another address with {flag}"),
    )
}

fn close_code(code: CloseCode) -> VarInt {
    u32::from(code).into()
}

/// Keys that last across restarts let a restarted server reset its old connections, so their clients know at once.
fn endpoint_config(certificate: &Certificate) -> EndpointConfig {
    let secret = hmac::Key::new(hmac::HMAC_SHA256, certificate.key.secret_der());
    let reset_key = hmac::Key::new(hmac::HMAC_SHA256, hmac::sign(&secret, b"stateless reset").as_ref());
    let id_key = hmac::sign(&secret, b"connection ids")
        .as_ref()
        .first_chunk()
        .map_or(0, |key| u64::from_le_bytes(*key));
    let mut config = EndpointConfig::new(Arc::new(reset_key));
    config.cid_generator(move || Box::new(quinn_proto::HashedConnectionIdGenerator::from_key(id_key)));
    // The default of one reset in 20 ms would take 20 s to reach a thousand clients.
    config.min_reset_interval(Duration::from_micros(200));
    config
}

fn server_config(certificate: Certificate) -> Result<ServerConfig, Box<dyn std::error::Error>> {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, which docs/protocol.md states")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let mut tls = rustls::ServerConfig::builder_with_provider(provider)
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_no_client_auth()
        .with_single_cert(vec![certificate.der], certificate.key)?;
    tls.alpn_protocols = vec![ALPN.to_vec()];
    tls.send_tls13_tickets = 0;

    let mut transport = quic::transport();
    let receive_window = VarInt::from_u32(MAX_CLIENT_FRAME_BYTES as u32);
    transport
        .max_concurrent_bidi_streams(1u8.into())
        .max_concurrent_uni_streams(0u8.into())
        .stream_receive_window(receive_window)
        .receive_window(receive_window)
        .send_window(SEND_WINDOW_BYTES)
        // A few sends' worth. When one is full the oldest datagram goes, which newer movement has replaced.
        .datagram_receive_buffer_size(Some(8 << 10))
        .datagram_send_buffer_size(32 << 10)
        .max_idle_timeout(Some(Duration::from_secs(15).try_into()?));
    let mut config = ServerConfig::with_crypto(quic::PatientAcks::new(QuicServerConfig::try_from(tls)?));
    config.transport_config(Arc::new(transport));
    Ok(config)
}
