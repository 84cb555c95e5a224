//! Which way each player's packets go: over which transport, from which socket, and through which relay.

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, Result};
use quinn_proto::ClientConfig;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, timeout_at};
use worldd_client::{CertHash, Options, tls};
use worldd_protocol::ALPN;

use super::Link;
use super::port::{Peer, Port};
use super::quic::Quic;
use super::websocket::{Secure, WebSocket};
use super::webtransport::Tunnel;
use crate::cast::Casting;
use crate::plan::Plan;
use crate::relay::{self, Counts, Relay};
use crate::target::Target;

/// A socket each would cost the tester more than the players do, and with many more their first views overflow it.
const PLAYERS_PER_SOCKET: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(clippy::enum_variant_names, reason = "WebTransport is its name")]
pub enum Transport {
    Quic,
    WebTransport,
    WebSocket,
}

/// Holds the relays, which last as long as it does.
pub struct Dialer {
    /// One for each player, in the cast's order.
    pub lines: Vec<Line>,
    relays: Vec<Relay>,
}

/// One player's way to the server. It serves all of their connections.
#[derive(Clone)]
pub struct Line {
    way: Arc<Way>,
    port: Option<Arc<Port>>,
}

/// What the players of one transport share.
struct Way {
    /// The server's, or its relay's.
    address: SocketAddr,
    tls: Option<ClientConfig>,
    /// A WebSocket's TLS.
    secure: Option<Secure>,
    url: Option<String>,
    /// What the login is bound to.
    binding: CertHash,
}

impl Transport {
    pub const ALL: [Self; 3] = [Self::Quic, Self::WebTransport, Self::WebSocket];
}

impl fmt::Display for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Dialer {
    /// Must be called within the players' runtime.
    pub fn new(target: &Target, certificate: CertHash, plan: &Plan, cast: &[Casting]) -> Result<Self> {
        let (mut lines, mut relays) = (vec![None; cast.len()], Vec::new());
        for transport in Transport::ALL {
            let players =
                Vec::from_iter((0..cast.len()).filter(|player| cast[*player].transport == transport));
            let Some(first) = players.first() else { continue };
            let mut way = Way::new(target, certificate, transport)?;
            if let Some(link) = plan.link() {
                // Each relay of a run loses other packets.
                let link = relay::Link { seed: link.seed ^ u64::from(cast[*first].index) << 32, ..link };
                let start = if way.tls.is_some() { Relay::udp } else { Relay::tcp };
                let relay = start(way.address, link).context("can't start the relay")?;
                way.address = relay.address();
                relays.push(relay);
            }
            let way = Arc::new(way);
            for players in players.chunks(players_per_socket(plan)) {
                let port = way.tls.as_ref().map(|_| Port::open(way.address)).transpose()?;
                let line = Line { way: way.clone(), port };
                players.iter().for_each(|player| lines[*player] = Some(line.clone()));
            }
        }
        Ok(Self { lines: lines.into_iter().flatten().collect(), relays })
    }

    /// How many sockets a cast needs.
    pub fn sockets(plan: &Plan, cast: &[Casting]) -> usize {
        let streams = cast.iter().filter(|player| player.transport == Transport::WebSocket).count();
        let (ports, relayed) =
            ((cast.len() - streams).div_ceil(players_per_socket(plan)), cast.len() + streams);
        streams + ports + plan.link().map_or(0, |_| relayed)
    }

    /// What the relays have carried, if there are any.
    pub fn relayed(&self) -> Option<Counts> {
        self.relays.iter().map(Relay::counts).reduce(|mut sum, counts| {
            sum += counts;
            sum
        })
    }
}

impl Line {
    /// A QUIC connection with nothing on it.
    pub async fn bare(&self, deadline: Instant) -> Result<Peer> {
        let (port, tls) =
            self.port.clone().zip(self.way.tls.clone()).context("this transport is not QUIC")?;
        port.connect(tls, self.way.address, deadline).await
    }

    pub(super) async fn dial(&self, deadline: Instant) -> Result<Link> {
        let Way { address, tls, secure, url, .. } = &*self.way;
        if let (None, Some(url)) = (tls, url) {
            let socket = timeout_at(deadline, WebSocket::open(*address, url, secure.as_ref())).await;
            return Ok(Link::WebSocket(Box::new(socket.with_context(|| format!("{url} did not answer"))??)));
        }
        let peer = self.bare(deadline).await?;
        let tunnel = match url {
            Some(url) => Some(Tunnel::open(&peer, url, deadline).await?),
            None => None,
        };
        Ok(Link::Quic(Box::new(Quic::open(peer, tunnel, deadline).await?)))
    }

    pub(super) fn bind(&self, options: Options) -> Options {
        options.binding(self.way.binding)
    }
}

impl Way {
    /// It dials only the target's own addresses, whatever `/connect` names.
    fn new(target: &Target, certificate: CertHash, transport: Transport) -> Result<Self> {
        let on_the_web = |address: SocketAddr, scheme: &str, host: &str| {
            let bound = host.strip_suffix(":80").or(host.strip_suffix(":443")).unwrap_or(host);
            let (url, binding) = (format!("{scheme}://{host}/play"), CertHash::of(bound.as_bytes()));
            Self { address, tls: None, secure: None, url: Some(url), binding }
        };
        Ok(match transport {
            Transport::Quic => {
                let tls = Some(tls::config(&[certificate], ALPN)?);
                Self { address: target.address(), tls, secure: None, url: None, binding: certificate }
            }
            Transport::WebTransport => {
                let address = target.address();
                let hashes =
                    target.api().web_certificates(address).context("WebTransport needs the HTTP API")?;
                let tls = tls::config(&hashes, web_transport_quinn::ALPN.as_bytes())?;
                Self { tls: Some(tls), ..on_the_web(address, "https", &address.to_string()) }
            }
            Transport::WebSocket => match (target.http_address()?, target.tls_authority()) {
                (address, Some(host)) => {
                    let host = host.to_ascii_lowercase();
                    Self { secure: Some(Secure::to(&host)?), ..on_the_web(address, "wss", &host) }
                }
                (address, None) => on_the_web(address, "ws", &address.to_string()),
            },
        })
    }
}

/// The relay tells players apart by their sockets.
fn players_per_socket(plan: &Plan) -> usize {
    if plan.link().is_some() { 1 } else { PLAYERS_PER_SOCKET }
}
