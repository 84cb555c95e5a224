//! The QUIC listener.

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use quinn::crypto::rustls::QuicServerConfig;
use quinn::{EndpointConfig, ServerConfig, TokioRuntime, VarInt};
use ring::hmac;
use socket2::SockRef;
use tokio::sync::mpsc;
use worldd_protocol::{ALPN, CloseCode, MAX_CLIENT_FRAME_BYTES, quic};

use super::{Certificates, Gateway, IDLE_TIMEOUT, cant_listen};
use crate::data_dir::Certificate;
use crate::runtime::Dispatch;
use crate::{Error, ErrorKind};

/// The kernel's default drops packets when a thousand clients send in the same few milliseconds.
const SOCKET_BUFFER_BYTES: usize = 8 << 20;

/// The default send budget of 2 MB a second, over a round trip of 250 ms.
const SEND_WINDOW_BYTES: u64 = 512 << 10;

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
    pub certificates: Arc<Certificates>,
}

impl Listener {
    pub fn bind(address: SocketAddr, certificate: Certificate, renewal: Duration) -> Result<Self, Error> {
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
        let unusable = |error| Error::new(ErrorKind::Failed, format!("can't use the certificate: {error}"));
        let certificates = Arc::new(Certificates::new(certificate, renewal).map_err(unusable)?);
        let server = server_config(certificates.clone()).map_err(unusable)?;
        Ok(Self { socket, endpoint, server, certificates })
    }

    pub fn address(&self) -> std::io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// What its threads do before they wait for packets.
    pub fn nap(gateway: Arc<Gateway>) -> impl Fn() + Send + Sync {
        move || {
            if gateway.peers.count() >= NAP_FROM_PEERS {
                std::thread::sleep(NAP);
            }
        }
    }

    /// Serves until the host has stopped.
    pub async fn serve(
        self,
        gateway: Arc<Gateway>,
        dispatches: mpsc::UnboundedReceiver<Dispatch>,
    ) -> std::io::Result<()> {
        let endpoint =
            quinn::Endpoint::new(self.endpoint, Some(self.server), self.socket, Arc::new(TokioRuntime))?;
        let (Gateway { peers, handle, .. }, max_connections) = (&*gateway, gateway.max_connections as usize);
        let accept = async {
            while let Some(incoming) = endpoint.accept().await {
                let open = endpoint.open_connections();
                if open >= max_connections {
                    incoming.refuse();
                } else if open >= max_connections / 2 && !incoming.remote_address_validated() {
                    // Forged source addresses must not take the places that are left.
                    _ = incoming.retry();
                } else if let Ok(connecting) = incoming.accept() {
                    tokio::spawn(super::quic::serve(connecting, gateway.clone()));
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
            endpoint.close(u32::from(CloseCode::Stopping).into(), b"the server is stopping");
            _ = tokio::time::timeout(GOODBYE / 10, endpoint.wait_idle()).await;
        }
        Ok(())
    }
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

fn server_config(certificates: Arc<Certificates>) -> Result<ServerConfig, Box<dyn std::error::Error>> {
    let mut tls = rustls::ServerConfig::builder_with_provider(certificates.provider.clone())
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_no_client_auth()
        .with_cert_resolver(certificates);
    tls.alpn_protocols = vec![ALPN.into(), web_transport_quinn::ALPN.into()];
    tls.send_tls13_tickets = 0;

    let mut transport = quic::transport();
    let receive_window = VarInt::from_u32(MAX_CLIENT_FRAME_BYTES as u32);
    transport
        // HTTP/3 takes one two-way stream and three or four one-way ones. All share the one receive window.
        .max_concurrent_bidi_streams(2u8.into())
        .max_concurrent_uni_streams(4u8.into())
        .stream_receive_window(receive_window)
        .receive_window(receive_window)
        .send_window(SEND_WINDOW_BYTES)
        // A few sends' worth. When one is full the oldest datagram goes, which newer movement has replaced.
        .datagram_receive_buffer_size(Some(8 << 10))
        .datagram_send_buffer_size(32 << 10)
        .max_idle_timeout(Some(IDLE_TIMEOUT.try_into()?));
    let mut config = ServerConfig::with_crypto(quic::PatientAcks::new(QuicServerConfig::try_from(tls)?));
    config.transport_config(Arc::new(transport));
    Ok(config)
}
