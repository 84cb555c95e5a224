//! A QUIC connection to the one server whose certificate is pinned.
//!
//! The server's tests send raw bytes over it. It is not part of the crate's stable interface.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use quinn::crypto::rustls::QuicClientConfig;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, DigitallySignedStruct, SignatureScheme};
use worldd_protocol::{ALPN, CertHash, quic};

use crate::link::lost;
use crate::{Error, Socket};

/// Connects from a socket.
pub async fn connect(
    socket: &Socket,
    address: SocketAddr,
    pinned: CertHash,
) -> Result<quinn::Connection, Error> {
    let failed =
        |cause: &dyn std::fmt::Display| Error::Network(format!("can't connect to {address}: {cause}"));
    let (config, pin) = configure(&[pinned], ALPN).map_err(|error| failed(&error))?;
    socket.0.connect_with(config, address, "worldd").map_err(|error| failed(&error))?.await.map_err(|error| {
        pin.other
            .get()
            .map_or_else(|| lost(error), |&presented| Error::WrongCertificate { pinned, presented })
    })
}

/// The settings for a server that shows one of these certificates. With another ALPN than worldd's, packets are
/// acknowledged as QUIC does by default, and so as a browser would.
pub fn config(pinned: &[CertHash], alpn: &[u8]) -> Result<quinn::ClientConfig, Error> {
    let (config, _) = configure(pinned, alpn).map_err(|error| Error::Options(error.to_string()))?;
    Ok(config)
}

fn configure(
    pinned: &[CertHash],
    alpn: &[u8],
) -> Result<(quinn::ClientConfig, Arc<Pin>), Box<dyn std::error::Error>> {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, which docs/protocol.md states")]
    let mut provider = rustls::crypto::ring::default_provider();
    // The default sends a key for P-384 first, which the server does not take. That would cost a round trip.
    provider.kx_groups.sort_by_key(|group| group.name() != rustls::NamedGroup::X25519);
    let provider = Arc::new(provider);
    let algorithms = provider.signature_verification_algorithms;
    let pin = Arc::new(Pin { pinned: pinned.into(), other: OnceLock::new(), algorithms });
    let mut tls = rustls::ClientConfig::builder_with_provider(provider)
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .dangerous()
        .with_custom_certificate_verifier(pin.clone())
        .with_no_client_auth();
    tls.alpn_protocols = vec![alpn.to_vec()];
    tls.resumption = rustls::client::Resumption::disabled();

    let mut transport = quic::transport();
    transport.max_concurrent_bidi_streams(0u8.into()).max_concurrent_uni_streams(8u8.into());
    // A reader that was away wants the newest movement, not all of it.
    transport.datagram_receive_buffer_size(Some(32 << 10)).datagram_send_buffer_size(4 << 10);
    let tls = QuicClientConfig::try_from(tls)?;
    let mut config = if alpn == ALPN {
        quinn::ClientConfig::new(quic::PatientAcks::new(tls))
    } else {
        transport.ack_frequency_config(None);
        quinn::ClientConfig::new(Arc::new(tls))
    };
    config.transport_config(Arc::new(transport));
    Ok((config, pin))
}

/// Accepts a pinned certificate, whatever its names and dates, from a server that proves that it has the key.
#[derive(Debug)]
struct Pin {
    pinned: Vec<CertHash>,
    /// What the server showed instead.
    other: OnceLock<CertHash>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Pin {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let presented = CertHash::of(certificate);
        if self.pinned.contains(&presented) {
            return Ok(ServerCertVerified::assertion());
        }
        self.other.get_or_init(|| presented);
        Err(CertificateError::ApplicationVerificationFailure.into())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
