//! The routes for players, roles, bans, regions and tokens. The host judges each by its sender's role.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, Query};
use axum::http::{Method, header};
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, get, on, post};
use axum::{Extension, Json, Router};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value, json};
use worldd_host::{AccessOp, Actor, HostRequest};

use super::bodies::to_json;
use super::parts::{Failure, JsonBody, Parameters, aside, invalid, small_body};
use super::routes::{Answer, Host};
use crate::Error;
use crate::keyring::{Keyring, LoadTokenRequest, Signer, TokenRequest};
use crate::runtime::{Handle, block_on};

/// Room for a region's members.
const MAX_BODY_BYTES: usize = 64 << 10;

/// How many entries of the audit log are listed unless the caller says.
pub const AUDIT_ENTRIES: u32 = 100;

/// Each op's route. Its other fields are the body.
pub const ROUTES: [(&str, Method, &str); 22] = [
    ("players", Method::GET, "/v1/players"),
    ("player", Method::GET, "/v1/players/{player}"),
    ("erase", Method::DELETE, "/v1/players/{player}"),
    ("kick", Method::POST, "/v1/players/{player}/kick"),
    ("role", Method::PUT, "/v1/players/{player}/role"),
    ("rebind", Method::PUT, "/v1/players/{player}/key"),
    ("mute", Method::PUT, "/v1/players/{player}/mute"),
    ("unmute", Method::DELETE, "/v1/players/{player}/mute"),
    ("roles", Method::GET, "/v1/roles"),
    ("bans", Method::GET, "/v1/bans"),
    ("ban", Method::POST, "/v1/bans"),
    ("unban", Method::DELETE, "/v1/bans/{*target}"),
    ("allow_list", Method::GET, "/v1/allow-list"),
    ("enforce_list", Method::PUT, "/v1/allow-list"),
    ("allow", Method::PUT, "/v1/allow-list/{player}"),
    ("disallow", Method::DELETE, "/v1/allow-list/{player}"),
    ("regions", Method::GET, "/v1/worlds/{world}/regions"),
    ("protect", Method::PUT, "/v1/worlds/{world}/regions/{name}"),
    ("unprotect", Method::DELETE, "/v1/worlds/{world}/regions/{name}"),
    ("trust", Method::PUT, "/v1/worlds/{world}/regions/{name}/members/{player}"),
    ("untrust", Method::DELETE, "/v1/worlds/{world}/regions/{name}/members/{player}"),
    ("announce", Method::POST, "/v1/announcements"),
];

pub fn routes() -> Router<Handle> {
    let router = ROUTES
        .into_iter()
        .fold(Router::new(), |all, (op, method, path)| Router::route(all, path, serve(op, method)));
    router
        .route("/v1/audit", get(audit))
        .route("/v1/tokens", post(token))
        .route("/v1/load-tokens", post(load_token))
        .route("/v1/admin-token", post(rotate_admin_token))
        .route("/v1/token-key", post(rotate_token_key))
}

/// The other way round: the method, the route under `/v1/` and the body for an op.
pub fn request_for(op: &AccessOp) -> (Method, String, Vec<u8>) {
    let mut fields: Map<_, _> = serde_json::from_value(json!(op)).expect("an op is an object");
    let name = fields.remove("op").unwrap_or_default();
    let Some((_, method, path)) = ROUTES.into_iter().find(|(op, ..)| name == *op) else {
        return (Method::GET, format!("audit?limit={}", fields["limit"]), Vec::new());
    };
    let fill = |segment: &str| match segment
        .strip_prefix('{')
        .and_then(|name| fields.remove(name.trim_matches(['*', '}'])))
    {
        Some(Value::String(text)) => utf8_percent_encode(&text, NON_ALPHANUMERIC).to_string(),
        _ => segment.into(),
    };
    let route = path["/v1/".len()..].split('/').map(fill).collect::<Vec<_>>().join("/");
    (method, route, if fields.is_empty() { Vec::new() } else { json!(fields).to_string().into() })
}

fn serve(op: &'static str, method: Method) -> MethodRouter<Handle> {
    let handler =
        async move |host: Host, Extension(actor), Path(given): Path<Vec<(String, String)>>, body: Body| {
            let bytes = small_body(body, MAX_BODY_BYTES).await?;
            let mut fields: Map<_, _> =
                if bytes.trim_ascii().is_empty() { Map::new() } else { JsonBody::parse(bytes).await?.0 };
            for (name, value) in given.into_iter().chain([("op".into(), op.into())]) {
                if fields.insert(name.clone(), value.into()).is_some() {
                    return Err(invalid(format!("the body is not valid: unknown field `{name}`")));
                }
            }
            // Otherwise an empty body would take a role away.
            if op == "role" && !fields.contains_key("role") {
                return Err(invalid("the body is not valid: missing field `role`"));
            }
            let parsed = serde_json::from_value(fields.into());
            let parsed = parsed
                .map_err(|error| invalid(format!("the body is not valid: {:.300}", error.to_string())))?;
            let answer = ask(&host, actor, parsed).await?;
            Ok::<_, Failure>(Json(if op == "kick" { json!({}) } else { answer }))
        };
    on(method.try_into().expect("it is an ordinary method"), handler)
}

async fn audit(
    host: Host,
    Extension(actor): Extension<Actor>,
    Query(mut query): Query<Parameters>,
) -> Answer {
    let limit = query.take("limit")?.unwrap_or(AUDIT_ENTRIES);
    query.finish()?;
    Ok(Json(ask(&host, actor, AccessOp::Audit { limit }).await?).into_response())
}

type Keys = Extension<Arc<Keyring>>;

async fn token(
    host: Host,
    keys: Keys,
    Extension(actor): Extension<Actor>,
    JsonBody(body): JsonBody<TokenRequest>,
) -> Answer {
    secret(move || signer(&keys).issue(body, |op| block_on(ask(&host, actor, op)))).await
}

async fn load_token(
    host: Host,
    keys: Keys,
    Extension(actor): Extension<Actor>,
    JsonBody(body): JsonBody<LoadTokenRequest>,
) -> Answer {
    secret(move || signer(&keys).issue_for_load(body, |op| block_on(ask(&host, actor, op)))).await
}

async fn rotate_admin_token(keys: Keys) -> Answer {
    secret(move || Ok(json!({"admin_token": keys.rotate_admin_token()?}))).await
}

async fn rotate_token_key(keys: Keys) -> Answer {
    secret(move || keys.rotate_token_key().map(|()| json!({}))).await
}

async fn secret(make: impl FnOnce() -> Result<Value, Error> + Send + 'static) -> Answer {
    Ok(([(header::CACHE_CONTROL, "no-store")], Json(aside(|| Ok(make()?)).await?)).into_response())
}

fn signer(keys: &Keyring) -> &Signer {
    keys.signer.as_ref().expect("a daemon signs tokens")
}

async fn ask(handle: &Handle, actor: Actor, op: AccessOp) -> Result<Value, Error> {
    handle.request(HostRequest::Access(actor, op)).await.map(to_json)
}
