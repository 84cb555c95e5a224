//! Which server to test, and whether the tester may.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use ureq::http::Uri;
use worldd_client::{CertHash, Client, Endpoint, Error, Options};

use crate::api::Api;
use crate::args::{Args, Usage};

/// A server that is given a crowd may take this long to let a player in, or to send a first view.
pub const JOIN_TIMEOUT: Duration = Duration::from_secs(120);

/// A server that is on loopback, or whose credentials were given.
#[derive(Clone, Serialize, Deserialize)]
pub struct Target {
    quic: SocketAddr,
    http: String,
    /// In hexadecimal.
    certificate: Option<String>,
    token: Option<String>,
    /// Whether the token is one for a load test, and not the operator's.
    is_load_test: bool,
}

impl Target {
    /// The server that the flags name, if they name one. A refusal comes before any packet, even one to look up a name.
    pub fn named_by(args: &Args) -> Result<Option<Self>> {
        let load_token = args.load_token.as_deref().map(str::trim).filter(|token| !token.is_empty());
        let target = match (&args.data, &args.server) {
            (Some(data), _) => Self::at_endpoint(&Endpoint::read(data)?)?,
            (None, Some(server)) => {
                let http = args.http.clone().unwrap_or_else(|| usual_url(server));
                Self::new(server, &http, args.cert_sha256, load_token.or(args.admin_token.as_deref()))?
            }
            (None, None) if load_token.is_some() => {
                bail!(Usage("a load-test token is for one server; name that with --server or --data".into()))
            }
            (None, None) => return Ok(None),
        };
        let token = load_token.map(String::from).or(target.token);
        Ok(Some(Self { token, is_load_test: load_token.is_some(), ..target }))
    }

    pub fn at_endpoint(endpoint: &Endpoint) -> Result<Self> {
        let certificate = endpoint.cert_sha256.parse().context("endpoint.json has a bad cert_sha256")?;
        Self::new(&endpoint.quic.to_string(), &endpoint.http, Some(certificate), Some(&endpoint.admin_token))
    }

    pub fn new(server: &str, http: &str, certificate: Option<CertHash>, token: Option<&str>) -> Result<Self> {
        let token = token.map(str::trim).filter(|token| !token.is_empty()).map(String::from);
        let parts = server.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse::<u16>().ok()?)));
        let Some((host, port)) = parts.filter(|(host, port)| !host.is_empty() && *port != 0) else {
            bail!(Usage(format!("{server} is not HOST:PORT, as 127.0.0.1:5566 is")));
        };
        let url = http.parse::<Uri>().ok().filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
        let Some((url, http_host)) = url.as_ref().and_then(|url| Some((url, url.host()?))) else {
            bail!(Usage(format!("{http} is not an HTTP or HTTPS URL, as http://127.0.0.1:5566 is")));
        };
        if let Some(remote) = [host, http_host].into_iter().find(|host| loopback(host).is_none())
            && (certificate.is_none() || token.is_none())
        {
            bail!(Usage(format!(
                "{remote} is not on loopback, and only a server's operator may load it; give --server with the \
                 --cert-sha256 from its endpoint.json, and with --load-token or --admin-token"
            )));
        }

        let quic = match loopback(host) {
            Some(ip) => SocketAddr::new(ip, port),
            None => {
                let unknown = || format!("can't find the address of {server}");
                server.to_socket_addrs().with_context(unknown)?.next().with_context(unknown)?
            }
        };
        // A certificate is checked against the name.
        let http = match loopback(http_host).filter(|_| url.scheme_str() == Some("http")) {
            Some(ip) => format!("http://{}{}", SocketAddr::new(ip, url.port_u16().unwrap_or(80)), url.path()),
            None => http.into(),
        };
        Ok(Self {
            quic,
            http,
            certificate: certificate.map(|hash| hash.to_string()),
            token,
            is_load_test: false,
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.quic
    }

    pub fn token(&self) -> Option<&str> {
        self.token.as_deref()
    }

    pub fn is_load_test(&self) -> bool {
        self.is_load_test
    }

    /// The host and port of the HTTP API as they were named, if it speaks TLS.
    pub fn tls_authority(&self) -> Option<&str> {
        self.http.get(..8).filter(|scheme| scheme.eq_ignore_ascii_case("https://"))?;
        self.http[8..].split('/').next()
    }

    /// Where the HTTP API listens, and with it WebSocket.
    pub fn http_address(&self) -> Result<SocketAddr> {
        let unknown = || format!("can't find the address of {}", self.http);
        let addresses = url::Url::parse(&self.http)?.socket_addrs(|| None).with_context(unknown)?;
        // `localhost` may have two, of which the daemon listens on one.
        let alike = addresses.iter().find(|address| address.is_ipv4() == self.quic.is_ipv4());
        alike.or(addresses.first()).copied().with_context(unknown)
    }

    pub fn api(&self) -> Api {
        Api::new(&self.http, self.token.as_deref())
    }

    /// Only a server on loopback can be without a hash, and is taken at its word.
    pub async fn certificate(&self) -> Result<CertHash> {
        if let Some(given) = &self.certificate {
            return Ok(given.parse()?);
        }
        match Client::connect(Options::new(self.quic, CertHash::of(&[]))).await {
            Err(Error::WrongCertificate { presented, .. }) => Ok(presented),
            Err(error) => Err(error.into()),
            Ok(_) => bail!("{} has an empty certificate", self.quic),
        }
    }
}

/// Off loopback, a daemon serves its API only over TLS.
fn usual_url(server: &str) -> String {
    let is_local = server.rsplit_once(':').is_some_and(|(host, _)| loopback(host).is_some());
    format!("{}://{server}", if is_local { "http" } else { "https" })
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
    fn no_token_leaves_loopback_in_the_clear_unless_that_is_asked_for() {
        let urls = ["192.0.2.1:7", "[2001:db8::1]:7", "[::1]:7"].map(usual_url);
        assert_eq!(urls, ["https://192.0.2.1:7", "https://[2001:db8::1]:7", "http://[::1]:7"]);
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
