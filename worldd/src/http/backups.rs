//! Backups, and bringing them back.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, Query};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::parts::{JsonBody, MAX_JSON_BYTES, Parameters, aside, small_body};
use super::routes::Answer;
use crate::Error;
use crate::backups::Backups;
use crate::runtime::Handle;

type Shared = Extension<Arc<Backups>>;

pub fn routes() -> Router<Handle> {
    Router::new()
        .route("/v1/backups", get(list).post(back_up))
        .route("/v1/worlds/{world}/restore", post(restore))
        .route("/v1/worlds/{world}/repair", post(repair))
        .route("/v1/worlds/{world}/trim", post(trim))
}

async fn list(Extension(backups): Shared, Query(mut query): Query<Parameters>) -> Answer {
    let source = query.take_text("source");
    query.finish()?;
    Ok(Json(aside(move || Ok(backups.list(source.as_deref())?)).await?).into_response())
}

async fn back_up(Extension(backups): Shared, body: Body) -> Answer {
    slowly(body, move |request| backups.back_up(request)).await
}

async fn restore(Extension(backups): Shared, Path(world): Path<String>, body: Body) -> Answer {
    slowly(body, move |request| backups.restore(&world, request)).await
}

async fn repair(Extension(backups): Shared, Path(world): Path<String>, body: Body) -> Answer {
    slowly(body, move |request| backups.repair(&world, request)).await
}

async fn trim(Extension(backups): Shared, Path(world): Path<String>, body: Body) -> Answer {
    slowly(body, move |request| backups.trim(&world, request)).await
}

/// No body is as `{}`.
async fn slowly<T: DeserializeOwned + Default + Send + 'static>(
    body: Body,
    work: impl FnOnce(&T) -> Result<Value, Error> + Send + 'static,
) -> Answer {
    let body = small_body(body, MAX_JSON_BYTES).await?;
    let request = if body.trim_ascii().is_empty() { T::default() } else { JsonBody::parse(body).await?.0 };
    Ok(Json(aside(move || Ok(work(&request)?)).await?).into_response())
}
