//! Who a request is from, and whether others could read it. The operator's routes are served only where they can't.

use std::net::IpAddr;
use std::sync::{Arc, Once};

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use worldd_protocol::short_hash;

use super::guard::PROBES;
use super::{Peer, Web};
use crate::http::parts::Failure;
use crate::net::{Ranges, Site};
use crate::{Error, ErrorKind};

/// The TCP connection that a request has come on.
#[derive(Clone, Copy)]
pub struct Link {
    pub peer: IpAddr,
    pub is_tls: bool,
}

/// Whether the client's own URL has `https`.
#[derive(Clone, Copy)]
pub struct Https(pub bool);

impl Https {
    /// What `http` and `ws` end in.
    pub fn suffix(self) -> &'static str {
        if self.0 { "s" } else { "" }
    }
}

pub async fn check(
    State(web): State<Arc<Web>>,
    Extension(link): Extension<Link>,
    mut request: Request,
    next: Next,
) -> Response {
    let (path, headers) = (request.uri().path(), request.headers());
    let (address, is_secret) =
        (web.proxies.client(link.peer, headers), path.starts_with("/v1/") || path == "/login");
    if link.peer.is_loopback() && headers.contains_key("x-forwarded-for") && !web.proxies.contains(link.peer)
    {
        static SAID: Once = Once::new();
        SAID.call_once(|| {
            tracing::warn!(
                "a proxy at {} is not in tls.proxies, so all its clients have that address",
                link.peer
            );
        });
    }
    if !link.is_private(&web.proxies, headers) {
        // Only this port is known to have TLS, and not that of a proxy.
        let has_tls = web.gateway.certificates.issued.is_some() && !link.peer.is_loopback();
        match request.extensions().get::<Site>() {
            _ if is_secret => return clear_text(has_tls),
            _ if !has_tls || PROBES.contains(&path) => {}
            Some(host) if matches!(*request.method(), Method::GET | Method::HEAD) => {
                let target = request.uri().path_and_query().map_or("/", |target| target.as_str());
                return Redirect::temporary(&format!("https://{host}{target}")).into_response();
            }
            _ => return clear_text(has_tls),
        }
    }

    // A login's code is in its body, so each counts as a new one.
    let token = headers.get(header::AUTHORIZATION).filter(|_| path != "/login");
    let token = token.map(|token| short_hash(token.as_bytes()));
    let shows_token = is_secret && (path == "/login" || token.is_some());
    let (admission, https) = (&web.gateway.admission, Https(link.is_tls || says(headers, "https")));
    if let Some(Err(refusal)) = shows_token.then(|| admission.check_tokens(address)) {
        return Failure(refusal).into_response();
    }
    request.extensions_mut().insert(Peer(address));
    request.extensions_mut().insert(https);
    let response = next.run(request).await;
    if shows_token && response.status() == StatusCode::UNAUTHORIZED {
        admission.token_failed(address, token);
    }
    response
}

impl Link {
    /// A proxy on this machine that nobody has declared may itself say that its client has no TLS.
    fn is_private(self, proxies: &Ranges, headers: &HeaderMap) -> bool {
        self.is_tls || proxies.contains(self.peer) || (self.peer.is_loopback() && !says(headers, "http"))
    }
}

/// Whether a proxy says that the client came with this scheme. A client that lies misleads only itself.
fn says(headers: &HeaderMap, scheme: &str) -> bool {
    let first = headers.get("x-forwarded-proto").and_then(|value| value.to_str().ok()?.split(',').next());
    first.is_some_and(|said| said.trim().eq_ignore_ascii_case(scheme))
}

fn clear_text(has_tls: bool) -> Response {
    let mend = if has_tls {
        "use https"
    } else {
        "the operator can set tls.certificate, or name a proxy in tls.proxies"
    };
    let message = format!("this is not served in clear text beyond the server's own machine; {mend}");
    Failure(Error::new(ErrorKind::Forbidden, message)).into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_tls_loopback_and_declared_proxies_are_private() {
        let proxies = Ranges::new("", &["10.0.0.0/8".into()]).unwrap();
        for (peer, is_tls, said, is_private) in [
            ("192.0.2.1", true, None, true),
            ("192.0.2.1", false, None, false),
            ("192.0.2.1", false, Some("https"), false),
            ("10.0.0.1", false, None, true),
            ("::1", false, None, true),
            ("127.0.0.1", false, Some("https, http"), true),
            ("127.0.0.1", false, Some("HTTP"), false),
        ] {
            let header = |said: &str| ("x-forwarded-proto".parse().unwrap(), said.parse().unwrap());
            let (link, headers) =
                (Link { peer: peer.parse().unwrap(), is_tls }, said.map(header).into_iter().collect());
            assert_eq!(link.is_private(&proxies, &headers), is_private, "{peer} says {said:?}");
        }
    }
}
