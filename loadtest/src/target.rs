//! Which server to test, whether the tester may, and as whom.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tokio::time::timeout;
use ureq::http::Uri;
use worldd_client::{CertHash, Client, CloseCode, DVec3, Endpoint, Error, Identity, Options, Socket};

use crate::api::Api;
use crate::args::{Args, Usage};
use crate::ground::{self, Ground};
use crate::process::socket_count;
use crate::scenario::Scenario;

/// A server that is given a crowd may take this long to let a player in, or to send a first view.
pub const JOIN_TIMEOUT: Duration = Duration::from_secs(120);

/// A scout looks this many chunks above and below the spawn for the ground.
const SCOUT_RADIUS: u8 = 2;

/// A server that is on loopback, or whose credentials were given.
pub struct Target {
    quic: SocketAddr,
    http: String,
    certificate: Option<CertHash>,
    token: Option<String>,
}

/// How players get in, and what they find.
#[derive(Clone)]
pub struct Entrance {
    options: Options,
    sockets: Vec<Socket>,
    pub as_guests: bool,
    /// Whether players fly, as only operators can.
    pub flies: bool,
    has_ground: bool,
    pub spawn: DVec3,
    /// What was asked for, or the server's largest if that is less.
    pub view_radius: u8,
}

impl Target {
    /// The server that the flags name, if they name one. A refusal comes before any packet, even one to look up a name.
    pub fn named_by(args: &Args) -> Result<Option<Self>> {
        if let Some(data) = &args.data {
            return Self::at_endpoint(&Endpoint::read(data)?).map(Some);
        }
        let Some(server) = &args.server else { return Ok(None) };
        let http = args.http.clone().unwrap_or_else(|| format!("http://{server}"));
        Self::new(server, &http, args.cert_sha256, args.admin_token.as_deref()).map(Some)
    }

    pub fn at_endpoint(endpoint: &Endpoint) -> Result<Self> {
        let certificate = endpoint.cert_sha256.parse().context("endpoint.json has a bad cert_sha256")?;
        Self::new(&endpoint.quic.to_string(), &endpoint.http, Some(certificate), Some(&endpoint.admin_token))
    }

    fn new(server: &str, http: &str, certificate: Option<CertHash>, token: Option<&str>) -> Result<Self> {
        let token = token.map(str::trim).filter(|token| !token.is_empty()).map(String::from);
        let parts = server.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse::<u16>().ok()?)));
        let Some((host, port)) = parts.filter(|(host, port)| !host.is_empty() && *port != 0) else {
            bail!(Usage(format!("{server} is not HOST:PORT, as 127.0.0.1:5566 is")));
        };
        let url = http.parse::<Uri>().ok().filter(|url| url.scheme_str() == Some("http"));
        let Some((url, http_host)) = url.as_ref().and_then(|url| Some((url, url.host()?))) else {
            bail!(Usage(format!("{http} is not a plain HTTP URL, as http://127.0.0.1:5566 is")));
        };
        if let Some(remote) = [host, http_host].into_iter().find(|host| loopback(host).is_none())
            && (certificate.is_none() || token.is_none())
        {
            bail!(Usage(format!(
                "{remote} is not on loopback, and only a server's operator may load it; give --server with the \
                 --cert-sha256 and --admin-token from its endpoint.json"
            )));
        }

        let quic = match loopback(host) {
            Some(ip) => SocketAddr::new(ip, port),
            None => {
                let unknown = || format!("can't find the address of {server}");
                server.to_socket_addrs().with_context(unknown)?.next().with_context(unknown)?
            }
        };
        let http = match loopback(http_host) {
            Some(ip) => format!("http://{}{}", SocketAddr::new(ip, url.port_u16().unwrap_or(80)), url.path()),
            None => http.into(),
        };
        Ok(Self { quic, http, certificate, token })
    }

    pub fn address(&self) -> SocketAddr {
        self.quic
    }

    pub fn has_token(&self) -> bool {
        self.token.is_some()
    }

    pub fn api(&self) -> Api {
        Api::new(&self.http, self.token.as_deref())
    }

    /// Finds the way in, with one player at a time.
    pub async fn scout(&self, args: &Args) -> Result<Entrance> {
        let entrance = self.find_entrance(args.scenario, args.view_radius).await?;
        ensure!(
            entrance.has_ground || entrance.flies,
            "there is no ground at the spawn; give --admin-token, so that players can fly"
        );
        let sockets = (0..socket_count(args.players))
            .map(|_| Socket::for_server(self.quic))
            .collect::<Result<_, _>>()?;
        Ok(Entrance { sockets, ..entrance })
    }

    async fn find_entrance(&self, scenario: Scenario, view_radius: u8) -> Result<Entrance> {
        let guest = Options::new(self.quic, self.certificate().await?).view_radius(view_radius);
        // The token goes first: one that is merely present must not unlock a server that also takes guests.
        let operator = match &self.token {
            Some(token) => Some(try_entering(guest.clone().admin_token(token), false, view_radius).await?),
            None => None,
        };
        if let Some(operator) =
            operator.as_ref().filter(|found| scenario == Scenario::Explore || !found.has_ground)
        {
            return Ok(Entrance { flies: true, ..operator.clone() });
        }
        match try_entering(guest, true, view_radius).await {
            Err(denial @ (Error::Closed { code: CloseCode::Denied, .. } | Error::Refused(_))) => operator
                .with_context(|| {
                    format!("{denial}; give --admin-token, so that players can join and teleport")
                }),
            entrance => Ok(entrance?),
        }
    }

    /// Only a server on loopback can be without a hash, and is taken at its word.
    async fn certificate(&self) -> Result<CertHash> {
        if let Some(given) = self.certificate {
            return Ok(given);
        }
        match Client::connect(Options::new(self.quic, CertHash::of(&[]))).await {
            Err(Error::WrongCertificate { presented, .. }) => Ok(presented),
            Err(error) => Err(error.into()),
            Ok(_) => bail!("{} has an empty certificate", self.quic),
        }
    }
}

impl Entrance {
    /// The options for a player whom the server has never met.
    pub fn newcomer(&self, name: String, index: usize) -> Options {
        let socket = self.sockets[index % self.sockets.len()].clone();
        self.options
            .clone()
            .socket(socket)
            .identity(Identity::generate())
            .name(name)
            .connect_timeout(JOIN_TIMEOUT)
    }
}

async fn try_entering(options: Options, as_guests: bool, view_radius: u8) -> Result<Entrance, Error> {
    let own = options.clone().identity(Identity::generate()).name("scout").view_radius(SCOUT_RADIUS);
    let mut scout = Client::connect(own).await?;
    let (spawn, view_radius) = (scout.position(), view_radius.min(scout.rules().max_view_radius));
    let look = async {
        scout.teleport(spawn).await?;
        scout.wait_for_view().await
    };
    let looked = timeout(JOIN_TIMEOUT, look).await;
    let has_ground = ground::find(scout.world(), spawn, SCOUT_RADIUS) != Ground::Unseen;
    // One table of shapes serves all players, and none of them draws anything.
    let options = options.shapes_of(scout.world()).interpolation(false);
    scout.close().await;
    looked.map_err(|_| Error::Network("the server does not answer a teleport with a view".into()))??;
    Ok(Entrance { options, sockets: Vec::new(), as_guests, flies: false, has_ground, spawn, view_radius })
}

/// The loopback address that a host stands for. The unspecified one is that of a daemon that listens everywhere.
fn loopback(host: &str) -> Option<IpAddr> {
    if host.eq_ignore_ascii_case("localhost") {
        return Some(Ipv4Addr::LOCALHOST.into());
    }
    match host.trim_matches(['[', ']']).parse::<IpAddr>().ok()?.to_canonical() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Some(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Some(Ipv6Addr::LOCALHOST.into()),
        ip => ip.is_loopback().then_some(ip),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    // `Target::new` opens no socket, and looks up no address literal, so none of these is ever contacted.

    #[test]
    fn a_server_off_loopback_needs_both_credentials() {
        let (hash, token) = (Some(CertHash::of(b"a")), Some("secret"));
        for (server, http) in [
            ("192.0.2.1:5566", "http://192.0.2.1:5566"),
            ("192.0.2.1:5566", "http://127.0.0.1:5566"),
            ("127.0.0.1:5566", "http://192.0.2.1:5566"),
            ("127.0.0.1:5566", "http://127.0.0.1@192.0.2.1"),
            ("[2001:db8::1]:5566", "http://[::1]:5566"),
            ("[::ffff:192.0.2.1]:5566", "http://[::1]:5566"),
        ] {
            for (hash, token) in [(None, None), (hash, None), (None, token), (hash, Some(" "))] {
                let refusal = Target::new(server, http, hash, token).err().expect(server);
                assert!(
                    refusal.is::<Usage>() && refusal.to_string().contains("not on loopback"),
                    "{refusal}"
                );
            }
            assert!(Target::new(server, http, hash, token).is_ok());
        }
    }

    #[test]
    fn loopback_has_several_spellings() {
        for (given, meant) in [
            ("127.0.0.2:7", "127.0.0.2:7"),
            ("localhost:7", "127.0.0.1:7"),
            ("0.0.0.0:7", "127.0.0.1:7"),
            ("[::]:7", "[::1]:7"),
        ] {
            let target = Target::new(given, &format!("http://{given}"), None, None).unwrap();
            assert_eq!((target.quic.to_string(), target.http), (meant.into(), format!("http://{meant}/")));
        }
    }
}
