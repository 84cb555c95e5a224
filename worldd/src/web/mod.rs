//! What browsers need of the HTTP port: the viewer's files, the ways to connect, and the operator's login links.

mod guard;
mod links;
mod pages;
pub mod tcp;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::extract::State;
use axum::extract::ws::WebSocketUpgrade;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router, middleware};
use serde::Deserialize;
use serde_json::json;
use tokio::time::timeout;
use worldd_host::Policy;
use worldd_protocol::reachable;

pub use self::links::{LINK_LIFE, LoginLink, LoginLinks};
pub use self::pages::Pages;
pub use self::tcp::Places;
use crate::games::Games;
use crate::http::parts::{self, Failure, invalid};
use crate::net::{Gateway, PLAY_PATH, Site, websocket};
use crate::{Error, ErrorKind};

/// It is read before any token is shown.
const MAX_LOGIN_BYTES: usize = 1 << 10;

pub struct Web {
    pub gateway: Arc<Gateway>,
    pub quic: SocketAddr,
    pub policy: Policy,
    pub links: Arc<LoginLinks>,
    pub pages: Pages,
    pub games: Option<Arc<Games>>,
}

/// Adds these routes to the API's, and puts all behind the check of `Host` and `Origin`.
pub fn router(api: Router, web: Web) -> Router {
    let web = Arc::new(web);
    Router::new()
        .route("/connect", get(connect))
        .route(PLAY_PATH, get(play))
        .route("/login", post(login))
        .route("/v1/login-links", post(link))
        .route_layer(middleware::from_fn_with_state(web.policy.clone(), parts::guard))
        .with_state(web.clone())
        .fallback_service(api)
        .layer(middleware::from_fn_with_state(web.clone(), pages::serve))
        .layer(middleware::from_fn_with_state(web, guard::check))
}

type Shared = State<Arc<Web>>;

async fn connect(State(web): Shared, Extension(host): Extension<Site>, headers: HeaderMap) -> Response {
    let quic = match host.is_loopback() {
        // A browser tries only one of localhost's addresses over QUIC.
        true => web.gateway.sites.is_direct(&host).then(|| reachable(web.quic).to_string()),
        false => (!web.quic.ip().is_loopback()).then(|| format!("{}:{}", host.name, web.quic.port())),
    };
    let ways = json!({
        "websocket": format!("ws{}://{host}{PLAY_PATH}", tls_suffix(&headers)),
        "webtransport": quic.map(|quic| format!("https://{quic}{PLAY_PATH}")),
        "certificate_hashes": web.gateway.certificates.brief_hashes().map(|hash| hash.to_string()),
    });
    ([(header::CACHE_CONTROL, "no-store")], Json(ways)).into_response()
}

async fn play(
    State(web): Shared,
    Extension(host): Extension<Site>,
    upgrade: WebSocketUpgrade,
) -> Result<Response, Failure> {
    Ok(websocket::accept(upgrade, host.hash(), web.gateway.clone())?)
}

async fn login(State(web): Shared, body: Body) -> Result<Response, Failure> {
    #[derive(Deserialize)]
    struct Login {
        code: String,
    }
    let body = timeout(tcp::REQUEST_PATIENCE, to_bytes(body, MAX_LOGIN_BYTES)).await;
    let body = body.map_err(|_| invalid("the body did not come in time"))?;
    let body =
        body.map_err(|_| Error::new(ErrorKind::TooLarge, "the body is over 1 KiB, or was cut short"))?;
    let Login { code } =
        serde_json::from_slice(&body).map_err(|error| invalid(format!("the body is not valid: {error}")))?;
    web.links.redeem(code.trim())?;
    Ok(([(header::CACHE_CONTROL, "no-store")], Json(json!({"token": web.policy.admin_token})))
        .into_response())
}

async fn link(State(web): Shared, Extension(host): Extension<Site>, headers: HeaderMap) -> Json<LoginLink> {
    Json(web.links.make(&format!("http{}://{host}", tls_suffix(&headers))))
}

/// `s` if the request has come through a proxy that speaks TLS. A client that lies misleads only itself.
fn tls_suffix(headers: &HeaderMap) -> &'static str {
    let says_https = |name| headers.get(name).is_some_and(|value| value.as_bytes().starts_with(b"https"));
    if says_https("x-forwarded-proto") { "s" } else { "" }
}
