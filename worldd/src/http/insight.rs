//! The routes that show a daemon's inside: its status, timings, log and profile.

use std::ops::RangeInclusive;
use std::time::Duration;

use axum::extract::{Query, State};
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;
use tokio::time::{Instant, sleep_until};

use super::parts::{Failure, Parameters, aside, invalid};
use super::routes::{Answer, Host};
use crate::insight::ledger::HISTORY_SECONDS;
use crate::insight::status::Status;
use crate::insight::{log, profile};
use crate::runtime::Handle;

/// How soon a profile ends once it is full, or the server stops.
const PROFILE_STEP: Duration = Duration::from_millis(100);

pub fn routes() -> Router<Handle> {
    Router::new()
        .route("/v1/status", get(status))
        .route("/v1/timings", get(timings))
        .route("/v1/logs", get(logs))
        .route("/v1/profile", get(record))
}

async fn status(State(handle): Host) -> Answer {
    aside(move || Ok(Json(Status::of(&handle)).into_response())).await
}

async fn timings(State(handle): Host, Query(mut query): Query<Parameters>) -> Answer {
    let seconds = take_within(&mut query, "seconds", 0..=HISTORY_SECONDS)?.unwrap_or(60);
    query.finish()?;
    let (ledger, now) = handle.telemetry.with_ledger(|ledger, now| (ledger.clone(), now));
    aside(move || Ok(Json(ledger.report(now, seconds)).into_response())).await
}

async fn logs(Query(mut query): Query<Parameters>) -> Answer {
    let after = query.take("after")?.unwrap_or(0);
    let limit = take_within(&mut query, "limit", 1..=log::MAX_LINES as u64)?.unwrap_or(200);
    query.finish()?;
    aside(move || {
        let lines = log::recent(after, limit as usize);
        Ok(Json(json!({"kept": lines.is_some(), "lines": lines.unwrap_or_default()})).into_response())
    })
    .await
}

async fn record(State(handle): Host, Query(mut query): Query<Parameters>) -> Answer {
    let seconds = take_within(&mut query, "seconds", 1..=profile::MAX_SECONDS.into())?;
    query.finish()?;
    let end = Instant::now() + Duration::from_secs(seconds.unwrap_or(profile::DEFAULT_SECONDS.into()));
    let recording = handle.telemetry.profiler.start()?;
    while Instant::now() < end && !recording.is_full() && !handle.is_stopping() {
        sleep_until(end.min(Instant::now() + PROFILE_STEP)).await;
    }
    let profile = recording.finish();
    aside(|| Ok(([(header::CONTENT_TYPE, "application/json")], profile.into_json()).into_response())).await
}

fn take_within(
    query: &mut Parameters,
    name: &str,
    range: RangeInclusive<u64>,
) -> Result<Option<u64>, Failure> {
    match query.take(name) {
        Ok(value) if value.is_none_or(|value| range.contains(&value)) => Ok(value),
        _ => Err(invalid(format!("{name}: give a whole number from {} to {}", range.start(), range.end()))),
    }
}
