//! `endpoint.json`, in which a running daemon tells programs on its machine how to reach it.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

/// The file's name in a data folder.
pub const ENDPOINT_FILE: &str = "endpoint.json";

/// How to reach a running daemon. It writes this to `endpoint.json` in its data folder.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Endpoint {
    /// The address for players.
    pub quic: SocketAddr,
    /// The URL of the HTTP API for this machine, on loopback and without TLS.
    pub http: String,
    /// Its URL for other machines, if the daemon has a certificate for a name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub https: Option<String>,
    /// The hash that clients pin.
    pub cert_sha256: String,
    /// The operator's token.
    pub admin_token: String,
    /// The daemon's process id.
    pub pid: u32,
}

impl Endpoint {
    /// The endpoint of a daemon that has bound these addresses.
    #[doc(hidden)]
    pub fn new(
        quic: SocketAddr,
        http: SocketAddr,
        certificate: crate::CertHash,
        admin_token: String,
        pid: u32,
    ) -> Self {
        let (quic, http) = (reachable(quic), format!("http://{}", reachable(http)));
        Self { quic, http, https: None, cert_sha256: certificate.to_string(), admin_token, pid }
    }

    /// Reads the file in a daemon's data folder.
    pub fn read(data_dir: impl AsRef<Path>) -> io::Result<Self> {
        let path = data_dir.as_ref().join(ENDPOINT_FILE);
        let read = std::fs::read_to_string(&path).and_then(|text| Ok(serde_json::from_str(&text)?));
        read.map_err(|cause| {
            let hint = "is `worldd serve` running on that folder?";
            io::Error::new(cause.kind(), format!("can't read {}: {cause}; {hint}", path.display()))
        })
    }
}

// It leaves the token out.
impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint").field("quic", &self.quic).field("http", &self.http).finish_non_exhaustive()
    }
}

/// The address at which this machine reaches a listener, which may be on every address.
pub fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    address
}
