//! What a host of a cluster says of the others.

use std::net::SocketAddr;

use flatbuffers::{FlatBufferBuilder, WIPOffset};
use serde::{Deserialize, Serialize};

use crate::frame::{fixed, table};
use crate::{CertHash, ProtocolError, wire};

/// The most hosts that a client is told of.
pub const MAX_HOSTS: usize = 64;

/// How players reach one host.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct HostAddress {
    pub name: String,
    pub quic: SocketAddr,
    /// A URL with no path.
    pub http: String,
    pub certificate: CertHash,
}

/// Where a player is to go on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Redirect {
    pub host: HostAddress,
    pub room: String,
    pub ticket: String,
}

impl HostAddress {
    pub(crate) fn read(host: wire::Host<'_>) -> Result<Self, ProtocolError> {
        if !["http://", "https://"].iter().any(|scheme| host.http().starts_with(scheme)) {
            return Err("a host's URL must start with http:// or https://".into());
        }
        Ok(Self {
            name: host.name().unwrap_or_default().into(),
            quic: host.quic().parse().map_err(|_| "a host's address must be an IP address and a port")?,
            http: host.http().into(),
            certificate: CertHash::from_bytes(fixed("a certificate's hash", host.certificate())?),
        })
    }

    pub(crate) fn build<'a>(&self, b: &mut FlatBufferBuilder<'a>) -> WIPOffset<wire::Host<'a>> {
        table!(b, Host(HostArgs) {
            name: Some(b.create_string(&self.name)),
            quic: Some(b.create_string(&self.quic.to_string())),
            http: Some(b.create_string(&self.http)),
            certificate: Some(b.create_vector(self.certificate.bytes())),
        })
    }
}
