//! What browsers need of the HTTP port: the viewer's files, the ways to connect, and the operator's login links.

mod bodies;
mod guard;
mod links;
mod pages;
mod privacy;
pub mod tcp;

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::body::Body;
use axum::extract::State;
use axum::extract::ws::WebSocketUpgrade;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router, middleware};
use serde::Deserialize;
use serde_json::json;
use worldd_protocol::reachable;

pub use self::links::{LINK_LIFE, LoginLink, LoginLinks};
pub use self::pages::Pages;
use self::privacy::Https;
pub use self::tcp::Places;
use crate::games::Games;
use crate::http::auth;
use crate::http::parts::{Failure, invalid, small_body};
use crate::keyring::Keyring;
use crate::net::{Gateway, PLAY_PATH, Ranges, Site, websocket};

/// It is read before any token is shown.
const MAX_LOGIN_BYTES: usize = 1 << 10;

/// The client's address, also behind a declared proxy. Every request has it as an extension.
#[derive(Clone, Copy, Debug)]
pub struct Peer(pub IpAddr);

pub struct Web {
    pub gateway: Arc<Gateway>,
    pub quic: SocketAddr,
    pub proxies: Ranges,
    pub keyring: Arc<Keyring>,
    pub links: Arc<LoginLinks>,
    pub pages: Pages,
    pub games: Option<Arc<Games>>,
}

/// Adds these routes to the API's, and puts all behind the checks of `Host` and `Origin`, of privacy and of bodies.
pub fn router(api: Router, web: Web) -> Router {
    let (bodies, web) = (bodies::Bodies::new(&web.gateway.admission.limits), Arc::new(web));
    Router::new()
        .route("/connect", get(connect))
        .route(PLAY_PATH, get(play))
        .route("/login", post(login))
        .route("/v1/login-links", post(link))
        .route_layer(middleware::from_fn_with_state(web.keyring.clone(), auth::guard))
        .with_state(web.clone())
        .fallback_service(api)
        .layer(middleware::from_fn_with_state(web.clone(), pages::serve))
        .layer(middleware::from_fn_with_state(web.clone(), privacy::check))
        .layer(middleware::from_fn_with_state(web, guard::check))
        .layer(middleware::from_fn_with_state(bodies, bodies::meter))
}

type Shared = State<Arc<Web>>;

async fn connect(
    State(web): Shared,
    Extension(host): Extension<Site>,
    Extension(https): Extension<Https>,
) -> Response {
    let quic = match host.is_loopback() {
        // A browser tries only one of localhost's addresses over QUIC.
        true => web.gateway.sites.is_direct(&host).then(|| reachable(web.quic).to_string()),
        false => (!web.quic.ip().is_loopback()).then(|| format!("{}:{}", host.name, web.quic.port())),
    };
    // Under one of its names the operator's certificate is shown, which a browser checks as it does for any site.
    let certificates = &web.gateway.certificates;
    let is_issued = !host.is_loopback() && certificates.offer().issued_for(Some(&host.name)).is_some();
    let hashes = certificates.brief_hashes().map(|hash| hash.to_string());
    let ways = json!({
        "websocket": format!("ws{}://{host}{PLAY_PATH}", https.suffix()),
        "webtransport": quic.map(|quic| format!("https://{quic}{PLAY_PATH}")),
        "certificate_hashes": if is_issued { &[][..] } else { &hashes[..] },
    });
    ([(header::CACHE_CONTROL, "no-store")], Json(ways)).into_response()
}

async fn play(
    State(web): Shared,
    Extension(host): Extension<Site>,
    Extension(Peer(address)): Extension<Peer>,
    upgrade: WebSocketUpgrade,
) -> Result<Response, Failure> {
    Ok(websocket::accept(upgrade, address, host.hash(), web.gateway.clone())?)
}

async fn login(State(web): Shared, body: Body) -> Result<Response, Failure> {
    #[derive(Deserialize)]
    struct Login {
        code: String,
    }
    let body = small_body(body, MAX_LOGIN_BYTES).await?;
    let Login { code } =
        serde_json::from_slice(&body).map_err(|error| invalid(format!("the body is not valid: {error}")))?;
    web.links.redeem(code.trim())?;
    Ok(([(header::CACHE_CONTROL, "no-store")], Json(json!({"token": web.keyring.admin_token()})))
        .into_response())
}

async fn link(
    State(web): Shared,
    Extension(host): Extension<Site>,
    Extension(https): Extension<Https>,
) -> Json<LoginLink> {
    Json(web.links.make(&format!("http{}://{host}", https.suffix())))
}
