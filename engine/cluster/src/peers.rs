//! Calls between hosts: one stream of a QUIC connection each. Both ends show the one certificate that the bucket holds,
//! so a host is whoever can read that.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use quinn::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use quinn::{ClientConfig, Connection, Endpoint, RecvStream, SendStream, ServerConfig, TransportConfig};
use rustls::RootCertStore;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::calls::{Call, Said};
use crate::directory::Directory;
use crate::{Outcome, failed, unavailable};

/// It rises with any change that an older host could misread.
const ALPN: &[u8] = b"worldd-peer/1";
const NAME: &str = "worldd-peer";

/// Above the largest upload and the largest export.
const MAX_MESSAGE_BYTES: usize = 1 << 30;
const MAX_CALLS: u32 = 4096;
const CONNECT_PATIENCE: Duration = Duration::from_secs(2);
const IDLE_TIMEOUT: Duration = Duration::from_secs(8);

type Slot = tokio::sync::Mutex<Option<Connection>>;

pub struct Peers {
    pub endpoint: Endpoint,
    directory: Directory,
    /// By the host's lease.
    connections: Mutex<HashMap<i64, Arc<Slot>>>,
}

/// A certificate and its key, as PEM.
pub fn new_secret() -> Outcome<String> {
    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).map_err(failed)?;
    let certificate = rcgen::CertificateParams::new([NAME.to_owned()]).and_then(|it| it.self_signed(&key));
    Ok(certificate.map_err(failed)?.pem() + &key.serialize_pem())
}

impl Peers {
    pub fn bind(address: SocketAddr, secret: &[u8], directory: Directory) -> Outcome<Self> {
        let (server, client) =
            configs(secret).map_err(|error| failed(format!("the cluster's key is unusable: {error}")))?;
        let mut endpoint = Endpoint::server(server, address).map_err(|error| {
            failed(format!(
                "can't listen on UDP {address}: {error}; pick another address with cluster.listen"
            ))
        })?;
        endpoint.set_default_client_config(client);
        Ok(Self { endpoint, directory, connections: Mutex::default() })
    }

    /// It is given up once the host has lost its lease. Only an error of the kind `Failed` leaves the outcome unknown.
    pub async fn call(&self, host: &str, call: &Call) -> Outcome<Said> {
        let found = self.directory.read(|view| view.hosts.get(host).map(|(card, lease)| (card.peer, *lease)));
        let (address, lease) = found.ok_or_else(|| unavailable(format!("the host {host} has left")))?;
        let mut is_sent = false;
        let attempt = async {
            let (mut send, receive) =
                self.connection(address, lease).await?.open_bi().await.map_err(|it| it.to_string())?;
            is_sent = true;
            write(&mut send, call).await?;
            read(receive).await
        };
        let answer = tokio::select! {
            answer = attempt => answer,
            () = self.directory.until(|view| view.hosts.get(host).is_none_or(|it| it.1 != lease)) => Err("it has left".into()),
        };
        answer.unwrap_or_else(|cause: String| match is_sent {
            true => {
                Err(failed(format!("the host {host} has not answered ({cause}), so the outcome is unknown")))
            }
            false => Err(unavailable(format!("the host {host} can't be reached at {address}: {cause}"))),
        })
    }

    pub async fn serve<F>(&self, answer: impl Fn(Call) -> F + Clone + Send + Sync + 'static)
    where
        F: Future<Output = Outcome<Said>> + Send,
    {
        while let Some(incoming) = self.endpoint.accept().await {
            let answer = answer.clone();
            tokio::spawn(async move {
                let Ok(connection) = incoming.await else { return };
                while let Ok((mut send, receive)) = connection.accept_bi().await {
                    let answer = answer.clone();
                    tokio::spawn(async move {
                        let said = match read(receive).await {
                            Ok(call) => answer(call).await,
                            Err(cause) => Err(unavailable(format!(
                                "a host of another version can't read that: {cause}"
                            ))),
                        };
                        _ = write(&mut send, &said).await;
                    });
                }
            });
        }
    }

    async fn connection(&self, address: SocketAddr, lease: i64) -> Result<Connection, String> {
        let known = self.connections.lock().get(&lease).cloned();
        let slot = known.unwrap_or_else(|| {
            let mut connections = self.connections.lock();
            connections
                .retain(|lease, _| self.directory.read(|view| view.hosts.values().any(|it| it.1 == *lease)));
            connections.entry(lease).or_default().clone()
        });
        let connect = async {
            let mut slot = slot.lock().await;
            if let Some(open) = slot.as_ref().filter(|it| it.close_reason().is_none()) {
                return Ok(open.clone());
            }
            let connecting = self.endpoint.connect(address, NAME).map_err(|error| error.to_string())?;
            Ok(slot.insert(connecting.await.map_err(|error| error.to_string())?).clone())
        };
        tokio::time::timeout(CONNECT_PATIENCE, connect).await.unwrap_or_else(|_| Err("it is silent".into()))
    }
}

async fn write(stream: &mut SendStream, message: &impl Serialize) -> Result<(), String> {
    let mut bytes = Vec::new();
    let mut writer = rmp_serde::Serializer::new(&mut bytes).with_struct_map().with_human_readable();
    message.serialize(&mut writer).map_err(|error| error.to_string())?;
    stream.write_chunk(bytes.into()).await.map_err(|error| error.to_string())?;
    stream.finish().map_err(|error| error.to_string())
}

async fn read<T: DeserializeOwned>(mut stream: RecvStream) -> Result<T, String> {
    let bytes = stream.read_to_end(MAX_MESSAGE_BYTES).await.map_err(|error| error.to_string())?;
    T::deserialize(&mut rmp_serde::Deserializer::from_read_ref(&bytes).with_human_readable())
        .map_err(|it| it.to_string())
}

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, which docs/security.md states")]
fn configs(secret: &[u8]) -> Result<(ServerConfig, ClientConfig), Box<dyn std::error::Error>> {
    let (certificate, key) =
        (CertificateDer::from_pem_slice(secret)?, PrivateKeyDer::from_pem_slice(secret)?);
    let (provider, mut roots) = (Arc::new(rustls::crypto::ring::default_provider()), RootCertStore::empty());
    roots.add(certificate.clone())?;
    let roots = Arc::new(roots);
    let mut server = rustls::ServerConfig::builder_with_provider(provider.clone())
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_client_cert_verifier(
            WebPkiClientVerifier::builder_with_provider(roots.clone(), provider.clone()).build()?,
        )
        .with_single_cert(vec![certificate.clone()], key.clone_key())?;
    let mut client = rustls::ClientConfig::builder_with_provider(provider)
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_root_certificates(roots)
        .with_client_auth_cert(vec![certificate], key)?;
    (server.alpn_protocols, client.alpn_protocols) = (vec![ALPN.into()], vec![ALPN.into()]);

    let mut transport = TransportConfig::default();
    transport.max_concurrent_bidi_streams(MAX_CALLS.into()).initial_rtt(Duration::from_millis(20));
    transport.max_idle_timeout(Some(IDLE_TIMEOUT.try_into()?)).keep_alive_interval(Some(IDLE_TIMEOUT / 4));
    let transport = Arc::new(transport);
    let mut server = ServerConfig::with_crypto(Arc::new(QuicServerConfig::try_from(server)?));
    let mut client = ClientConfig::new(Arc::new(QuicClientConfig::try_from(client)?));
    server.transport_config(transport.clone());
    client.transport_config(transport);
    Ok((server, client))
}
