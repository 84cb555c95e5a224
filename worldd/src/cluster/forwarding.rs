//! Having an HTTP request answered by the host that has its world or its player. Who asks is checked where it arrives.

use std::sync::{Arc, Weak};
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Router};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::time::{Instant, sleep};
use tower::ServiceExt;
use worldd_cluster::{Forwarded, Member, Route};
use worldd_host::{Actor, world_name};

use crate::data_dir::random_bytes;
use crate::http::parts::{Failure, whole_body};
use crate::{Error, ErrorKind, PlayerId};

const RETRY_AFTER: Duration = Duration::from_millis(50);
const KEY: HeaderName = HeaderName::from_static("idempotency-key");

/// What a request is about.
enum Subject {
    World(String),
    Player(PlayerId),
}

#[derive(Serialize, Deserialize)]
struct Asked {
    method: String,
    uri: String,
    headers: Vec<(String, Vec<u8>)>,
    actor: Actor,
}

#[derive(Serialize, Deserialize)]
struct Answered {
    status: u16,
    headers: Vec<(String, Vec<u8>)>,
}

pub async fn route(
    Extension(member): Extension<Weak<Member>>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let path = request.uri().path();
    let Some(member) = member.upgrade().filter(|_| path.starts_with("/v1/")) else {
        return Ok(next.run(request).await);
    };
    // The tick of a host that is in doubt stands still.
    if !member.is_sure() && !["status", "logs", "timings", "cluster"].contains(&&path["/v1/".len()..]) {
        return Err(Error::new(ErrorKind::Unavailable, member.trouble().unwrap_or("try again")).into());
    }
    let Some((subject, actor)) = subject(path).zip(request.extensions().get::<Actor>().cloned()) else {
        return Ok(next.run(request).await);
    };
    // With a key, an edit whose host has died can be repeated at the next.
    let is_edit = matches!(subject, Subject::World(_))
        && matches!(path.split('/').nth(4), Some("edits" | "undo" | "redo" | "rollback" | "copy"));
    let (mut parts, body) = request.into_parts();
    if is_edit {
        parts
            .headers
            .entry(KEY)
            .or_insert(hex::encode(&random_bytes()[..16]).try_into().expect("it is ASCII"));
    }
    let (body, end) = (whole_body(body).await?, Instant::now() + member.patience());
    parts.headers.remove(header::AUTHORIZATION);
    let is_repeatable = is_edit || parts.method.is_safe() || parts.uri.path().ends_with("/hashes");
    let head = Asked {
        method: parts.method.to_string(),
        uri: parts.uri.to_string(),
        headers: listed(&parts.headers),
        actor,
    };
    let forwarded = Forwarded { head: json!(head), body: body.clone() };
    loop {
        let response = match find(&member, &subject).await {
            Ok(Route::Here(claim)) => {
                let answer = next.clone().run(Request::from_parts(parts.clone(), body.clone().into()));
                match claim {
                    // The work goes on if the caller hangs up, and so must the claim.
                    Some(claim) => tokio::spawn(async move { (answer.await, claim).0 })
                        .await
                        .unwrap_or_else(|error| refusal(Error::new(ErrorKind::Failed, error))),
                    None => answer.await,
                }
            }
            Ok(Route::At(host)) => match member.forward(&host, forwarded.clone()).await {
                Ok(answer) => response(answer).unwrap_or_else(|| StatusCode::BAD_GATEWAY.into_response()),
                Err(error) if is_repeatable && Instant::now() < end => {
                    refusal(Error::new(ErrorKind::Unavailable, error))
                }
                Err(error) => refusal(error),
            },
            Err(error) => refusal(error),
        };
        if response.status() != StatusCode::SERVICE_UNAVAILABLE || Instant::now() > end || !member.is_sure() {
            return Ok(response);
        }
        sleep(RETRY_AFTER).await;
    }
}

/// Answers a request that another host has forwarded.
pub async fn serve(member: Weak<Member>, routes: Router, Forwarded { head, body }: Forwarded) -> Forwarded {
    let answer = async {
        let moved = || Error::new(ErrorKind::Unavailable, "that has just gone to another host; try again");
        let (member, asked) =
            member.upgrade().zip(serde_json::from_value::<Asked>(head).ok()).ok_or_else(moved)?;
        let request =
            Request::builder().method(asked.method.parse::<Method>().unwrap_or_default()).uri(asked.uri);
        let mut request = request.extension(asked.actor).body(Body::from(body)).map_err(|_| moved())?;
        *request.headers_mut() = headers(asked.headers);
        // A world checks its own claim when it opens.
        let _claim = match subject(request.uri().path()) {
            Some(Subject::Player(player)) => match member.route_player(player).await? {
                Route::Here(claim) => claim,
                Route::At(_) => return Err(moved()),
            },
            _ => None,
        };
        Ok(routes.oneshot(request).await.into_response())
    };
    let (parts, body) = answer.await.unwrap_or_else(refusal).into_parts();
    let head = json!(Answered { status: parts.status.as_u16(), headers: listed(&parts.headers) });
    Forwarded { head, body: to_bytes(body, usize::MAX).await.unwrap_or_default() }
}

fn subject(path: &str) -> Option<Subject> {
    let segments: Vec<_> =
        path.split('/').skip(2).map(|it| percent_decode_str(it).decode_utf8_lossy()).collect();
    match segments.iter().map(|it| &**it).collect::<Vec<_>>()[..] {
        ["worlds", _, "regions", ..] => None,
        ["worlds", world, ..] => world_name(world).ok().map(Subject::World),
        ["storage", "players", player, ..] => PlayerId::from_hex(player.trim()).map(Subject::Player),
        _ => None,
    }
}

async fn find(member: &Arc<Member>, subject: &Subject) -> Result<Route, Error> {
    match subject {
        Subject::World(name) => member.route_world(name).await,
        Subject::Player(player) => member.route_player(*player).await,
    }
}

fn refusal(error: Error) -> Response {
    Failure(error).into_response()
}

fn response(Forwarded { head, body }: Forwarded) -> Option<Response> {
    let Answered { status, headers: listed } = serde_json::from_value(head).ok()?;
    let mut response = Response::new(body.into());
    (*response.status_mut(), *response.headers_mut()) = (StatusCode::from_u16(status).ok()?, headers(listed));
    Some(response)
}

fn listed(headers: &HeaderMap) -> Vec<(String, Vec<u8>)> {
    headers.iter().map(|(name, value)| (name.to_string(), value.as_bytes().into())).collect()
}

fn headers(listed: Vec<(String, Vec<u8>)>) -> HeaderMap {
    let read =
        |(name, value): (String, Vec<u8>)| Some((name.parse().ok()?, HeaderValue::from_bytes(&value).ok()?));
    listed.into_iter().filter_map(read).collect()
}
