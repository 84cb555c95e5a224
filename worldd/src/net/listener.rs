//! The QUIC listener.

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use quinn::congestion::BbrConfig;
use quinn::crypto::rustls::QuicServerConfig;
use quinn::{EndpointConfig, Incoming, ServerConfig, TokioRuntime, VarInt};
use ring::hmac;
use socket2::SockRef;
use tokio::sync::{Semaphore, mpsc};
use worldd_protocol::{ALPN, CloseCode, MAX_CLIENT_FRAME_BYTES, quic};

use super::certificates::Offer;
use super::quic::{Entry, explain, serve};
use super::{Certificates, Door, Gateway, Renewing, cant_listen, full, serving_provider};
use crate::data_dir::Certificate;
use crate::runtime::Dispatch;
use crate::{Config, Error, ErrorKind, LimitConfig};

/// The kernel's default drops packets when a thousand clients send in the same few milliseconds.
pub const SOCKET_BUFFER_BYTES: usize = 8 << 20;

/// The default send budget of 2 MB a second, over a round trip of 250 ms.
const SEND_WINDOW_BYTES: u64 = 512 << 10;

/// The first flight: what 10 Mbit/s carry in 32 ms, and most of the block definitions.
const INITIAL_WINDOW_BYTES: u64 = 40_000;

/// How long a stopping server waits for its goodbyes to arrive.
const GOODBYE: Duration = Duration::from_secs(2);

/// With this many peers, each packet would wake the thread anew. After a short nap it reads a batch at once, and the
/// tick takes its inputs only every 17 ms anyway.
const NAP_FROM_PEERS: usize = 100;
const NAP: Duration = Duration::from_millis(1);

/// First packets that wait to be judged, and what follows them meanwhile. Further ones are dropped, and sent again.
const MAX_INCOMING: usize = 8192;
const INCOMING_BYTES: u64 = 32 << 10;
const ALL_INCOMING_BYTES: u64 = 16 << 20;

/// The players' packets are read between turns of this many new connections.
const ARRIVALS_PER_TURN: u64 = 16;

pub struct Listener {
    socket: UdpSocket,
    endpoint: EndpointConfig,
    greeting: Greeting,
    pub certificates: Arc<Certificates>,
}

/// The settings for new connections, which are made again for each renewal of the operator's certificate.
struct Greeting {
    offer: Arc<Offer>,
    config: Arc<ServerConfig>,
}

impl Listener {
    pub fn bind(address: SocketAddr, certificate: Certificate, config: &Config) -> Result<Self, Error> {
        let issued = Renewing::open(&config.tls)?;
        let socket =
            UdpSocket::bind(address).map_err(|error| cant_listen("UDP", address, "--listen", &error))?;
        if let Some([bytes, _]) =
            enlarge_buffers(&socket).ok().filter(|[bytes, _]| *bytes < SOCKET_BUFFER_BYTES)
        {
            tracing::warn!(
                "the UDP receive buffer has {bytes} bytes; for hundreds of players, run \
                 `sysctl -w net.core.rmem_max={SOCKET_BUFFER_BYTES}`"
            );
        }
        let endpoint = endpoint_config(&certificate);
        let unusable = |error| Error::new(ErrorKind::Failed, format!("can't use the certificate: {error}"));
        let renewal = Duration::from_secs(config.web.certificate_renewal_seconds.into());
        let certificates = Arc::new(Certificates::new(certificate, issued, renewal).map_err(unusable)?);
        let greeting = Greeting::new(&certificates, &config.limits).map_err(unusable)?;
        Ok(Self { socket, endpoint, greeting, certificates })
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
        let Self { socket, endpoint, mut greeting, certificates } = self;
        let server = Some(ServerConfig::clone(&greeting.config));
        let endpoint = quinn::Endpoint::new(endpoint, server, socket, Arc::new(TokioRuntime))?;
        let Gateway { peers, handle, admission, .. } = &*gateway;
        let unproven = Arc::new(Semaphore::new(admission.limits.unproven_handshakes as usize));
        let accept = async {
            for count in 1u64.. {
                let Some(incoming) = endpoint.accept().await else { break };
                if greeting.offer.is_outdated()
                    && let Ok(renewed) = Greeting::new(&certificates, &admission.limits)
                {
                    greeting = renewed;
                }
                greeting.receive(incoming, endpoint.open_connections(), &unproven, &gateway);
                if count.is_multiple_of(ARRIVALS_PER_TURN) {
                    tokio::task::yield_now().await;
                }
            }
        };
        tokio::select! {
            () = accept => {}
            () = peers.deliver(dispatches, &handle.telemetry) => {}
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

impl Greeting {
    fn new(
        certificates: &Arc<Certificates>,
        limits: &LimitConfig,
    ) -> Result<Self, Box<dyn std::error::Error>> {
        let offer = certificates.offer();
        Ok(Self { config: Arc::new(server_config(offer.clone(), limits)?), offer })
    }

    /// Decides on a first packet. `open` is the number of connections that there are.
    fn receive(&self, incoming: Incoming, open: usize, unproven: &Arc<Semaphore>, gateway: &Arc<Gateway>) {
        let (address, admission) = (incoming.remote_address().ip().to_canonical(), &gateway.admission);
        let most = gateway.max_connections as usize;
        let entry = if !incoming.remote_address_validated() {
            // A retry keeps no state, and only the address's real owner can answer it.
            let has_room = open < most / 2 && admission.would_admit(Door::Login, address);
            match unproven.clone().try_acquire_owned() {
                Ok(place) if has_room => Ok(Entry::Unproven(place)),
                _ => return incoming.retry().unwrap_or_default(),
            }
        } else if open >= most {
            Err(admission.refused(address, full()))
        } else {
            admission.admit(Door::Login, address).map(Entry::Admitted)
        };
        let (config, offer, gateway) = (self.config.clone(), self.offer.clone(), gateway.clone());
        match entry {
            Ok(entry) => {
                let Ok(connecting) = incoming.accept_with(config) else { return };
                tokio::spawn(serve(connecting, entry, offer, gateway));
            }
            Err(refusal) => {
                let Some(leave) = admission.may_explain() else { return incoming.refuse() };
                let Ok(connecting) = incoming.accept_with(config) else { return };
                tokio::spawn(async move {
                    explain(connecting, refusal, offer, gateway).await;
                    drop(leave);
                });
            }
        }
    }
}

/// Asks for large buffers, and returns the sizes that the system gives for receiving and for sending.
pub fn enlarge_buffers(socket: &UdpSocket) -> std::io::Result<[usize; 2]> {
    let buffers = SockRef::from(socket);
    _ = buffers.set_recv_buffer_size(SOCKET_BUFFER_BYTES);
    _ = buffers.set_send_buffer_size(SOCKET_BUFFER_BYTES);
    Ok([buffers.recv_buffer_size()?, buffers.send_buffer_size()?])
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

fn server_config(
    offer: Arc<Offer>,
    limits: &LimitConfig,
) -> Result<ServerConfig, Box<dyn std::error::Error>> {
    let mut tls = rustls::ServerConfig::builder_with_provider(serving_provider())
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_no_client_auth()
        .with_cert_resolver(offer);
    tls.alpn_protocols = vec![ALPN.into(), web_transport_quinn::ALPN.into()];
    tls.send_tls13_tickets = 0;

    let mut transport = quic::transport();
    // Cubic takes each lost packet for congestion, and at 3% loss a view takes it three times as long.
    let mut pacing = BbrConfig::default();
    pacing.initial_window(INITIAL_WINDOW_BYTES);
    transport.congestion_controller_factory(Arc::new(pacing));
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
        .max_idle_timeout(Some(limits.idle_time().try_into()?));
    let mut config = ServerConfig::with_crypto(quic::PatientAcks::new(QuicServerConfig::try_from(tls)?));
    config
        .transport_config(Arc::new(transport))
        .max_incoming(MAX_INCOMING)
        .incoming_buffer_size(INCOMING_BYTES)
        .incoming_buffer_size_total(ALL_INCOMING_BYTES);
    Ok(config)
}
