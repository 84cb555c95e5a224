//! The routes for a cluster's hosts.

use axum::extract::{Path, State};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};

use super::routes::{Answer, Host};
use crate::runtime::{Fellowship, Handle};
use crate::{Error, ErrorKind};

pub fn routes() -> Router<Handle> {
    Router::new().route("/v1/cluster", get(status)).route("/v1/cluster/hosts/{host}/drain", post(drain))
}

async fn status(State(handle): Host) -> Answer {
    Ok(Json(cluster(&handle)?.status()).into_response())
}

async fn drain(State(handle): Host, Path(host): Path<String>) -> Answer {
    Ok(Json(cluster(&handle)?.drain(&host).await?).into_response())
}

fn cluster(handle: &Handle) -> Result<&dyn Fellowship, Error> {
    handle
        .cluster
        .as_deref()
        .ok_or_else(|| Error::new(ErrorKind::NotFound, "this daemon is on its own, in no cluster"))
}
