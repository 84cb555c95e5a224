//! The certificate for each QUIC handshake: the operator's for a client that asks by one of its names, and otherwise
//! the lasting one that native clients pin, or a short-lived one for browsers.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use rcgen::{CertificateParams, KeyPair, PKCS_ECDSA_P256_SHA256};
use rustls::NamedGroup;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivateKeyDer;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use worldd_protocol::{ALPN, CertHash};

use super::issued::{Issued, Renewing};
use crate::data_dir::Certificate;

/// Browsers take a certificate by its hash only if it is valid for under 14 days. One waits for a period and serves for
/// another, and the rest is for clocks that differ.
pub const LONGEST_RENEWAL: Duration = Duration::from_hours(6 * 24);
const VALID_BEFORE: Duration = Duration::from_hours(23);
const VALID_AFTER: Duration = Duration::from_hours(13 * 24);

/// The server name that always gets the pinned certificate.
const PINNED_NAME: &str = "worldd";

type Failure = Box<dyn std::error::Error>;

#[derive(Debug)]
pub struct Certificates {
    pub pinned: CertHash,
    pub issued: Option<Arc<Renewing>>,
    provider: Arc<CryptoProvider>,
    lasting: Arc<CertifiedKey>,
    period: Duration,
    /// The one that is served, and the next. A page is told of both, so a renewal can't come between its two requests.
    brief: Mutex<[Brief; 2]>,
}

/// The certificates as they were when a handshake began, so that its login knows which was shown, whatever is renewed.
#[derive(Debug)]
pub struct Offer {
    all: Arc<Certificates>,
    issued: Option<Arc<Issued>>,
}

#[derive(Clone, Debug)]
struct Brief {
    key: Arc<CertifiedKey>,
    made: SystemTime,
}

impl Certificates {
    pub fn new(
        certificate: Certificate,
        issued: Option<Arc<Renewing>>,
        period: Duration,
    ) -> Result<Self, Failure> {
        let provider = provider();
        let pinned = CertHash::of(&certificate.der);
        let lasting = Arc::new(CertifiedKey::from_der(vec![certificate.der], certificate.key, &provider)?);
        let now = SystemTime::now();
        let brief = Mutex::new([Brief::new(now, &provider)?, Brief::new(now, &provider)?]);
        Ok(Self { pinned, issued, provider, lasting, period, brief })
    }

    pub fn offer(self: &Arc<Self>) -> Arc<Offer> {
        Arc::new(Offer { all: self.clone(), issued: self.issued.as_ref().map(|issued| issued.current()) })
    }

    /// What a browser that connects soon may be served.
    pub fn brief_hashes(&self) -> [CertHash; 2] {
        self.brief_at(SystemTime::now()).map(|brief| CertHash::of(&brief.key.cert[0]))
    }

    /// They are renewed when they are asked for, by the wall clock, so a machine that has slept needs no timer.
    fn brief_at(&self, now: SystemTime) -> [Brief; 2] {
        let mut brief = self.brief.lock();
        let is_over = |brief: &Brief, age| {
            now.duration_since(brief.made)
                .map_or_else(|back| back.duration() > VALID_BEFORE / 2, |had| had >= age)
        };
        while is_over(&brief[1], self.period) || is_over(&brief[0], 2 * self.period) {
            match Brief::new(now, &self.provider) {
                Ok(fresh) => *brief = [brief[1].clone(), fresh],
                Err(error) => {
                    tracing::error!("can't renew the certificate for browsers: {error}");
                    break;
                }
            }
        }
        brief.clone()
    }
}

impl Offer {
    pub fn is_outdated(&self) -> bool {
        let both = self.issued.as_ref().zip(self.all.issued.as_ref());
        both.is_some_and(|(offered, renewing)| !Arc::ptr_eq(offered, &renewing.current()))
    }

    /// The operator's certificate, if it is shown under this server name.
    pub fn issued_for(&self, name: Option<&str>) -> Option<&Issued> {
        self.issued
            .as_deref()
            .filter(|issued| name.is_some_and(|name| name != PINNED_NAME && issued.covers(name)))
    }

    /// The hash of what a native client is shown under this server name.
    pub fn native_hash(&self, name: Option<&str>) -> CertHash {
        self.issued_for(name).map_or(self.all.pinned, |issued| CertHash::of(&issued.key.cert[0]))
    }
}

impl ResolvesServerCert for Offer {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        if let Some(issued) = self.issued_for(hello.server_name()) {
            return Some(issued.key.clone());
        }
        if hello.alpn().is_none_or(|mut offered| offered.any(|name| name == ALPN)) {
            return Some(self.all.lasting.clone());
        }
        let [served, _] = self.all.brief_at(SystemTime::now());
        Some(served.key)
    }
}

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, which docs/protocol.md states")]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// For the listeners. rustls would have each client that knows P-384 start over with it, which takes a round trip more
/// and many times the CPU. Every client of TLS 1.3 must know P-256.
pub fn serving_provider() -> Arc<CryptoProvider> {
    let mut provider = Arc::unwrap_or_clone(provider());
    provider.kx_groups.retain(|group| group.name() != NamedGroup::secp384r1);
    Arc::new(provider)
}

impl Brief {
    fn new(made: SystemTime, provider: &CryptoProvider) -> Result<Self, Failure> {
        let mut params = CertificateParams::new(["worldd".to_owned()])?;
        (params.not_before, params.not_after) = ((made - VALID_BEFORE).into(), (made + VALID_AFTER).into());
        let pair = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
        let (chain, key) = (vec![params.self_signed(&pair)?.into()], PrivateKeyDer::from(pair));
        Ok(Self { key: Arc::new(CertifiedKey::from_der(chain, key, provider)?), made })
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rustls::{
        ClientConfig, ClientConnection, HandshakeKind, RootCertStore, ServerConfig, ServerConnection,
    };

    use super::*;
    use crate::data_dir::DataDir;

    #[test]
    fn a_client_that_also_knows_p384_is_served_with_the_key_that_it_sends_first() {
        let folder = tempfile::tempdir().unwrap();
        let lasting = DataDir(folder.path().into()).certificate().unwrap();
        let offer = Arc::new(Certificates::new(lasting, None, LONGEST_RENEWAL).unwrap()).offer();
        for first in [NamedGroup::X25519, NamedGroup::secp256r1] {
            let mut groups = Arc::unwrap_or_clone(provider());
            groups.kx_groups.sort_by_key(|group| group.name() != first);
            groups.kx_groups.retain(|group| [first, NamedGroup::secp384r1].contains(&group.name()));
            let client =
                ClientConfig::builder_with_provider(groups.into()).with_safe_default_protocol_versions();
            let client = client.unwrap().with_root_certificates(RootCertStore::empty()).with_no_client_auth();
            let mut hello = Vec::new();
            let mut client = ClientConnection::new(client.into(), "worldd".try_into().unwrap()).unwrap();
            client.write_tls(&mut hello).unwrap();

            let server =
                ServerConfig::builder_with_provider(serving_provider()).with_safe_default_protocol_versions();
            let server = server.unwrap().with_no_client_auth().with_cert_resolver(offer.clone());
            let mut server = ServerConnection::new(server.into()).unwrap();
            server.read_tls(&mut hello.as_slice()).unwrap();
            server.process_new_packets().unwrap();
            assert_eq!(server.handshake_kind(), Some(HandshakeKind::Full));
            assert_eq!(server.negotiated_key_exchange_group().map(|group| group.name()), Some(first));
        }
    }

    #[test]
    fn what_is_served_is_valid_and_was_announced_however_the_clock_jumps() {
        assert!(VALID_BEFORE + VALID_AFTER < Duration::from_hours(14 * 24));
        let folder = tempfile::tempdir().unwrap();
        let lasting = DataDir(folder.path().into()).certificate().unwrap();
        let certificates = Certificates::new(lasting, None, LONGEST_RENEWAL).unwrap();
        let (mut random, mut now) = (rand_pcg::Pcg64::seed_from_u64(1), SystemTime::now());
        for round in 0..200 {
            let hours = Duration::from_hours(random.random_range(0..if round % 5 == 0 { 900 } else { 72 }));
            now = if round % 11 == 0 { now - hours } else { now + hours };
            let announced = certificates.brief_at(now);
            let later = now + Duration::from_hours(1);
            let [served, _] = certificates.brief_at(later);
            assert!(announced.iter().any(|brief| brief.key.cert == served.key.cert), "round {round}");
            assert!(served.made - VALID_BEFORE < later && later < served.made + VALID_AFTER, "round {round}");
        }
    }
}
