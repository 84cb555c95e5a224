//! Which names a daemon goes by, and which sites' pages may use it.
//!
//! A browser lets any page send requests to a local address, and says in `Origin` whose page it is. A page can also have
//! its own name resolve to that address, so that it seems to be ours; then `Host` gives it away.

use std::collections::VecDeque;
use std::fmt;
use std::net::IpAddr;
use std::sync::Arc;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};
use parking_lot::RwLock;
use worldd_protocol::CertHash;

use super::Renewing;
use crate::{Error, ErrorKind, WebConfig};

const ANY: &str = "*";

#[derive(Debug)]
pub struct Sites {
    /// Both in lower case.
    hosts: Vec<String>,
    origins: Vec<String>,
    http_port: u16,
    /// The daemon goes by its names too, but not by all that a wildcard covers.
    pub certificate: Option<Arc<Renewing>>,
    pub siblings: Siblings,
}

/// The sites of a cluster's hosts, which count as the daemon's own. One that has died stays, since its pages live on.
#[derive(Clone, Debug, Default)]
pub struct Siblings(Arc<RwLock<VecDeque<Site>>>);

impl Siblings {
    #[cfg(feature = "cluster")]
    pub fn add(&self, url: &str) {
        const MOST: usize = 4096;
        let mut sites = self.0.write();
        let site =
            url.split_once("://").and_then(|(_, site)| Site::parse(site)).filter(|it| !sites.contains(it));
        site.into_iter().for_each(|site| sites.push_front(site));
        sites.truncate(MOST);
    }

    fn has(&self, page: &Site) -> bool {
        let is_same =
            |site: &Site| site == page || site.is_loopback() && page.is_loopback() && site.port == page.port;
        self.0.read().iter().any(is_same)
    }
}

/// A host in lower case, with its port unless that is a scheme's default.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub name: String,
    port: Option<u16>,
}

impl Sites {
    pub fn new(config: &WebConfig, http_port: u16) -> Result<Self, Error> {
        let read = |key: &str, list: &[String], like: &str, spell: fn(&str) -> Option<String>| {
            let one = |typed: &String| {
                let text = typed.trim().to_ascii_lowercase();
                let spelled = if text == ANY { Some(text) } else { spell(&text) };
                let message = || format!("web.{key}: {typed:.80?} must be like {like:?}, or be {ANY:?}");
                spelled.ok_or_else(|| Error::new(ErrorKind::Invalid, message()))
            };
            list.iter().map(one).collect::<Result<Vec<_>, _>>()
        };
        let hosts = read("hosts", &config.hosts, "play.example.org", |text| Some(Site::parse(text)?.name))?;
        let origins = read("origins", &config.origins, "http://localhost:5173", |text| {
            let (scheme, site) = text.split_once("://")?;
            Some(format!("{scheme}://{}", Site::parse(site.trim_end_matches('/'))?))
        })?;
        Ok(Self { hosts, origins, http_port, certificate: None, siblings: Siblings::default() })
    }

    /// Judges an HTTP request, and returns its host.
    pub fn check_request(&self, headers: &HeaderMap) -> Result<Site, Error> {
        let host = headers.get(header::HOST).and_then(|host| Site::parse(host.to_str().ok()?));
        let host = self.check_host(host)?;
        self.check_origin(headers, |page| *page == host).map(|()| host)
    }

    /// Judges a WebTransport session. Its port is not that of the daemon's own pages.
    pub fn check_session(&self, host: Option<Site>, headers: &HeaderMap) -> Result<Site, Error> {
        let host = self.check_host(host)?;
        let is_own = |page: &Site| match (page.is_loopback(), page.port) {
            (true, _) => host.is_loopback() && self.is_direct(page),
            (false, port) => page.name == host.name && port.is_none_or(|port| port == self.http_port),
        };
        self.check_origin(headers, is_own).map(|()| host)
    }

    /// Whether a host has the daemon's own HTTP port, and not that of a tunnel.
    pub fn is_direct(&self, host: &Site) -> bool {
        host.port.map_or([80, 443].contains(&self.http_port), |port| port == self.http_port)
    }

    /// The other sites whose pages are allowed.
    pub fn origins(&self) -> &[String] {
        &self.origins
    }

    fn check_host(&self, host: Option<Site>) -> Result<Site, Error> {
        let host = host.ok_or_else(|| forbidden("the request names no valid host".into()))?;
        let is_certified = || self.certificate.iter().any(|it| it.current().names.contains(&host.name));
        // Only a name can be made to resolve to us after its page has loaded.
        if host.address().is_some()
            || host.is_loopback()
            || is_listed(&self.hosts, &host.name)
            || is_certified()
            || self.siblings.0.read().iter().any(|site| site.name == host.name)
        {
            return Ok(host);
        }
        Err(forbidden(format!(
            "this server does not go by {:.80?}; its operator can add that to web.hosts",
            host.name
        )))
    }

    fn check_origin(&self, headers: &HeaderMap, is_own: impl Fn(&Site) -> bool) -> Result<(), Error> {
        let Some(origin) = headers.get(header::ORIGIN) else { return Ok(()) };
        let origin = String::from_utf8_lossy(origin.as_bytes()).to_ascii_lowercase();
        let page = origin.strip_prefix("http://").or(origin.strip_prefix("https://")).and_then(Site::parse);
        if page.as_ref().is_some_and(|page| is_own(page) || self.siblings.has(page))
            || is_listed(&self.origins, &origin)
        {
            return Ok(());
        }
        Err(forbidden(format!(
            "pages of {origin:.80?} may not use this server; its operator can add that to web.origins"
        )))
    }
}

impl Site {
    /// Reads `HOST` or `HOST:PORT`.
    pub fn parse(text: &str) -> Option<Self> {
        let authority: Authority = text.parse().ok().filter(|_| !text.contains(['@', '*']))?;
        let is_whole = authority.port().is_some() || authority.host() == text;
        let port = authority.port_u16().filter(|port| ![80, 443].contains(port));
        (is_whole && !authority.host().is_empty())
            .then(|| Self { name: authority.host().to_ascii_lowercase(), port })
    }

    /// What a login through this host is bound to, in place of a certificate.
    pub fn hash(&self) -> CertHash {
        CertHash::of(self.to_string().as_bytes())
    }

    pub fn is_loopback(&self) -> bool {
        let is_named = self.name == "localhost" || self.name.ends_with(".localhost");
        is_named || self.address().is_some_and(|address| address.is_loopback())
    }

    fn address(&self) -> Option<IpAddr> {
        self.name.trim_matches(['[', ']']).parse().ok()
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

fn is_listed(list: &[String], name: &str) -> bool {
    list.iter().any(|listed| listed == name || listed == ANY)
}

fn forbidden(message: String) -> Error {
    Error::new(ErrorKind::Forbidden, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sites(hosts: &[&str], origins: &[&str]) -> Result<Sites, Error> {
        let owned = |list: &[&str]| list.iter().map(|text| text.to_string()).collect();
        Sites::new(&WebConfig { hosts: owned(hosts), origins: owned(origins), ..WebConfig::default() }, 5566)
    }

    #[test]
    fn only_own_and_listed_names_and_pages_pass() {
        let sites = sites(&[" Play.Example.org:8080 "], &["HTTPS://Game.Example.org:443/"]).unwrap();
        // A host and an origin, and whether they pass over HTTP and over WebTransport.
        for (host, origin, http, session) in [
            ("localhost:5566", None, true, true),
            ("LOCALHOST:5566", Some("http://localhost:5566"), true, true),
            ("[::1]:5566", Some("http://[::1]:5566"), true, true),
            ("127.0.0.1:7000", Some("http://localhost:5566"), false, true),
            ("localhost:8080", Some("http://localhost:8080"), true, false),
            ("192.0.2.7:5566", Some("http://192.0.2.7:5566"), true, true),
            ("play.example.org", Some("https://play.example.org"), true, true),
            ("localhost:5566", Some("https://game.example.org"), true, true),
            ("localhost:5566", Some("http://game.example.org"), false, false),
            ("localhost:5566", Some("http://localhost:3000"), false, false),
            ("localhost:5566", Some("http://localhost"), false, false),
            ("localhost:5566", Some("null"), false, false),
            ("localhost:5566", Some("http://localhost.example.org:5566"), false, false),
            ("192.0.2.7:5566", Some("http://localhost:5566"), false, false),
            ("other.example.org:5566", Some("http://other.example.org:5566"), false, false),
            ("192.0.2.7:5566", Some("http://192.0.2.8:5566"), false, false),
            ("other.example.org", None, false, false),
            ("other.example.org@localhost", None, false, false),
            ("localhost:port", None, false, false),
        ] {
            let mut headers = HeaderMap::from_iter([(header::HOST, host.parse().unwrap())]);
            headers.extend(origin.map(|origin| (header::ORIGIN, origin.parse().unwrap())));
            let passes = (
                sites.check_request(&headers).is_ok(),
                sites.check_session(Site::parse(host), &headers).is_ok(),
            );
            assert_eq!(passes, (http, session), "{host} from {origin:?}");
        }
    }

    #[test]
    fn a_malformed_entry_is_named() {
        for host in ["https://example.org", "*.example.org", ""] {
            assert!(sites(&[host], &[]).unwrap_err().message.starts_with(&format!("web.hosts: {host:?}")));
        }
        for origin in ["example.org", "https://example.org/game"] {
            assert!(
                sites(&[], &[origin]).unwrap_err().message.starts_with(&format!("web.origins: {origin:?}"))
            );
        }
    }
}
