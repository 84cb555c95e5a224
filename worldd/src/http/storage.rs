//! The routes for a game's values and its analytics.

use std::time::UNIX_EPOCH;

use std::sync::Arc;

use axum::Extension;
use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, header};
use axum::response::IntoResponse;
use serde::Deserialize;
use serde_json::Value;
use worldd_data::{ExportFormat, StorageOp};
use worldd_host::{AnalyticsQuery, HostRequest};

use super::bodies::to_json;
use super::parts::{Failure, JsonBody, MAX_JSON_BYTES, Parameters, invalid, player_id, small_body};
use super::rooms::ask;
use super::routes::{Answer, Host};
use crate::games::Games;
use crate::runtime::Handle;
use crate::{Error, ErrorKind};

/// A player's shelf or the game's, and a key on it.
#[derive(Deserialize)]
pub struct Place {
    player: Option<String>,
    #[serde(default)]
    key: String,
}

pub async fn list(
    State(handle): Host,
    Path(place): Path<Place>,
    Query(mut query): Query<Parameters>,
) -> Answer {
    let (prefix, cursor, limit) =
        (query.take_text("prefix"), query.take_text("cursor"), query.take("limit")?);
    query.finish()?;
    Ok(Json(run(&handle, &place, StorageOp::List { prefix, cursor, limit }).await?).into_response())
}

pub async fn get(State(handle): Host, Path(place): Path<Place>) -> Answer {
    let found = run(&handle, &place, StorageOp::Get { key: place.key.clone() }).await?;
    if found["version"] == 0 {
        return Err(Error::new(ErrorKind::NotFound, format!("{} has no value", place.key)).into());
    }
    Ok((tag(&found), Json(&found["value"])).into_response())
}

pub async fn set(
    State(handle): Host,
    Path(place): Path<Place>,
    headers: HeaderMap,
    Extension(games): Extension<Arc<Games>>,
    body: Body,
) -> Answer {
    // The limits are on a value without its white space.
    let limits = games.loader.limits.storage;
    let most = 4 * limits.game_value_bytes.max(limits.player_value_bytes) as usize;
    let JsonBody::<Value>(value) = JsonBody::parse(small_body(body, most.max(MAX_JSON_BYTES)).await?).await?;
    let version = condition(&handle, &place, &headers).await?;
    let written = run(&handle, &place, StorageOp::Set { key: place.key.clone(), value, version }).await?;
    Ok((tag(&written), Json(written)).into_response())
}

pub async fn delete(State(handle): Host, Path(place): Path<Place>, headers: HeaderMap) -> Answer {
    let version = condition(&handle, &place, &headers).await?;
    Ok(Json(run(&handle, &place, StorageOp::Delete { key: place.key.clone(), version }).await?)
        .into_response())
}

pub async fn report(State(handle): Host, Query(mut query): Query<Parameters>) -> Answer {
    let by = query.take_text("by");
    ask(&handle, HostRequest::Analytics(AnalyticsQuery { by, ..events(query)? })).await
}

pub async fn export(State(handle): Host, Query(mut query): Query<Parameters>) -> Answer {
    let (format, kind) = match query.take::<String>("format")?.as_deref() {
        Some("jsonl") | None => (ExportFormat::JsonLines, "application/jsonl"),
        Some("csv") => (ExportFormat::Csv, "text/csv; charset=utf-8"),
        Some(_) => return Err(invalid("format: use jsonl or csv")),
    };
    let file =
        ask(&handle, HostRequest::Analytics(AnalyticsQuery { export: Some(format), ..events(query)? }))
            .await?;
    Ok(([(header::CONTENT_TYPE, kind)], file).into_response())
}

fn events(mut query: Parameters) -> Result<AnalyticsQuery, Failure> {
    let [since, until, name] = ["since", "until", "name"].map(|name| query.take_text(name));
    query.finish()?;
    let now = UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64);
    Ok(AnalyticsQuery {
        times: AnalyticsQuery::between(since.as_deref(), until.as_deref(), now)?,
        name,
        by: None,
        export: None,
    })
}

async fn run(handle: &Handle, place: &Place, op: StorageOp) -> Result<Value, Failure> {
    let player = place.player.as_deref().map(player_id).transpose()?;
    Ok(to_json(handle.request(HostRequest::Storage(player, op)).await?))
}

fn tag(answer: &Value) -> [(header::HeaderName, String); 1] {
    [(header::ETAG, format!("\"{}\"", answer["version"]))]
}

/// The version that the headers ask a key to have. One that no value has stands for a condition that fails.
async fn condition(handle: &Handle, place: &Place, headers: &HeaderMap) -> Result<Option<u64>, Failure> {
    let text =
        |name| headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).trim().to_owned());
    let asked = match (text(header::IF_MATCH), text(header::IF_NONE_MATCH).as_deref()) {
        (None, None) => return Ok(None),
        (None, Some("*")) => return Ok(Some(0)),
        (Some(asked), None) => asked,
        _ => return Err(invalid("a write takes If-Match with a version, or If-None-Match: *")),
    };
    let number = |tag: &str| tag.trim().trim_start_matches("W/").trim_matches('"').parse().ok();
    if let Some(version) = number(&asked) {
        return Ok(Some(version));
    }
    let now = run(handle, place, StorageOp::Get { key: place.key.clone() }).await?["version"].as_u64();
    let is_meant =
        |now: &u64| *now > 0 && (asked == "*" || asked.split(',').any(|tag| number(tag) == Some(*now)));
    let refusal = || {
        Error::new(ErrorKind::VersionConflict, format!("{} does not have the version {asked:.80}", place.key))
    };
    Ok(Some(now.filter(is_meant).ok_or_else(refusal)?))
}
