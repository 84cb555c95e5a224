//! Who a request is from.

use std::sync::Arc;

use axum::Json;
use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use worldd_host::{Actor, Claims, HostRequest, Record, Tokens};

use super::bodies::{ErrorAnswer, to_json};
use super::parts::{Failure, small_body};
use crate::keyring::Keyring;
use crate::runtime::Handle;
use crate::web::Peer;
use crate::{Error, ErrorKind, Role};

/// So that one who is no admin takes nothing of the memory that is set aside for uploads.
const MAX_PLAYER_BODY_BYTES: usize = 64 << 10;

/// Who judges a request by its sender's role.
#[derive(PartialEq)]
enum Judge {
    /// The host, which also records it.
    Roster,
    /// The world's room, as it does an edit on the wire.
    Room,
    /// Nobody, since it is for admins alone.
    None,
}

/// Finds out who is behind each request under `/v1/`, and records what an admin changes.
pub async fn guard(State(keyring): State<Arc<Keyring>>, mut request: Request, next: Next) -> Response {
    let (method, path) = (request.method().clone(), request.uri().path().to_owned());
    let Some(route) = path.strip_prefix("/v1/") else { return shape_errors(next.run(request).await).await };
    let route: Vec<_> = route.split('/').collect();
    let token =
        request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let token =
        token.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, it)| it.trim().to_owned());
    let actor = match identify(&keyring, token, request.extensions().get().copied(), (&method, &route)).await
    {
        Ok(actor) => actor,
        Err(error) if error.kind == ErrorKind::Unauthorized => {
            return ([(header::WWW_AUTHENTICATE, "Bearer")], Failure(error)).into_response();
        }
        Err(error) => return Failure(error).into_response(),
    };
    if actor.id.is_some() && actor.role != Role::Admin {
        let (parts, body) = request.into_parts();
        request = match small_body(body, MAX_PLAYER_BODY_BYTES).await {
            Ok(body) => Request::from_parts(parts, body.into()),
            Err(failure) => return failure.into_response(),
        };
    }
    request.extensions_mut().insert(actor.clone());
    let changes = !method.is_safe() && !matches!(route[..], ["worlds", _, "hashes"]);
    let daemon = keyring
        .daemon
        .get()
        .filter(|_| changes && actor.role == Role::Admin && judge(&route) != Judge::Roster);
    let Some(handle) = daemon.map(|daemon| daemon.handle.clone()) else {
        return shape_errors(next.run(request).await).await;
    };
    let mut entry =
        Entry { handle, actor, act: format!("{method} {path}"), outcome: "the caller did not wait".into() };
    let response = next.run(request).await;
    entry.outcome = response.status().to_string();
    drop(entry);
    shape_errors(response).await
}

/// It goes to the audit log when it is dropped, so also if the caller hangs up on an act that goes on without them.
struct Entry {
    handle: Handle,
    actor: Actor,
    act: String,
    outcome: String,
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.handle.record(Record::new(&self.actor, &self.act, &self.outcome));
    }
}

async fn identify(
    keyring: &Keyring,
    token: Option<String>,
    peer: Option<Peer>,
    (method, route): (&Method, &[&str]),
) -> Result<Actor, Error> {
    let missing = "send the header `Authorization: Bearer <admin_token>`, with the token from endpoint.json";
    let token = token.ok_or_else(|| Error::new(ErrorKind::Unauthorized, missing))?;
    if keyring.is_admin_token(&token) {
        return Ok(Actor::operator());
    }
    let claims = keyring.check(&token).map_err(|cause| Error::new(ErrorKind::Unauthorized, cause))?;
    let (daemon, Peer(address)) =
        keyring.daemon.get().zip(peer).expect("only a daemon has keys, and it knows its peers");
    let found = to_json(daemon.handle.request(HostRequest::Identify(claims.clone(), address)).await?);
    if let Claims::LoadTest { room, .. } = claims {
        let world = match (method, route) {
            (&Method::GET, ["worlds", world] | ["worlds", world, "blocks", _])
            | (_, ["worlds", world, "hashes"]) => *world,
            _ => "",
        };
        let refusal = || Error::new(ErrorKind::Forbidden, format!("a load test's token only reads {room}"));
        return (world == room)
            .then(|| Actor { id: None, name: room.clone(), role: Role::Visitor })
            .ok_or_else(refusal);
    }
    let actor: Actor = serde_json::from_value(found).map_err(|error| Error::new(ErrorKind::Failed, error))?;
    if judge(route) == Judge::None { actor.check_admin().map(|()| actor) } else { Ok(actor) }
}

fn judge(route: &[&str]) -> Judge {
    match route {
        ["players"] | ["players", _] | ["players", _, "kick" | "mute" | "role" | "key"] => Judge::Roster,
        ["roles" | "bans" | "allow-list" | "announcements" | "audit", ..] | ["worlds", _, "regions", ..] => {
            Judge::Roster
        }
        ["worlds", _, "edits" | "undo" | "redo" | "copy"] => Judge::Room,
        _ => Judge::None,
    }
}

/// Gives the framework's own errors the API's shape.
async fn shape_errors(response: Response) -> Response {
    let is_json =
        response.headers().get(header::CONTENT_TYPE).is_some_and(|value| value == "application/json");
    if response.status().as_u16() < 400 || is_json {
        return response;
    }
    let (mut parts, body) = response.into_parts();
    let text = to_bytes(body, 4096).await.unwrap_or_default();
    let message =
        if text.is_empty() { parts.status.to_string() } else { String::from_utf8_lossy(&text).into() };
    parts.headers.remove(header::CONTENT_TYPE);
    parts.headers.remove(header::CONTENT_LENGTH);
    let is_too_large = parts.status == StatusCode::PAYLOAD_TOO_LARGE;
    let kind = if is_too_large { ErrorKind::TooLarge } else { ErrorKind::Invalid };
    (parts, Json(ErrorAnswer { error: Error::new(kind, message) })).into_response()
}
