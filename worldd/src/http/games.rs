//! The routes for the game: its versions, its levels and its assets.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::header;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use bytes::Bytes;
use serde_json::Value;

use super::parts::{JsonBody, Parameters, aside, small_body, whole_body};
use super::routes::{Answer, Host};
use crate::games::{self, Games, LevelText};
use crate::{Error, ErrorKind};

type Shared = Extension<Arc<Games>>;

pub async fn describe(Extension(games): Shared) -> Answer {
    slowly(move || games.describe()).await
}

pub async fn deploy(State(handle): Host, Extension(games): Shared, pack: Body) -> Answer {
    let pack = whole_body(pack).await?;
    slowly(move || games.deploy(&pack, &handle)).await
}

pub async fn try_out(
    State(handle): Host,
    Extension(games): Shared,
    Query(mut query): Query<Parameters>,
    pack: Body,
) -> Answer {
    let (pack, world) = (whole_body(pack).await?, query.take_text("world").unwrap_or_default());
    query.finish()?;
    slowly(move || games.try_out(&pack, world, &handle)).await
}

pub async fn roll_back(State(handle): Host, Extension(games): Shared) -> Answer {
    slowly(move || games.roll_back(&handle)).await
}

pub async fn levels(Extension(games): Shared) -> Answer {
    slowly(move || games.levels()).await
}

pub async fn level(Extension(games): Shared, Path(name): Path<String>) -> Answer {
    slowly(move || games.level(&name)).await
}

pub async fn write_level(Extension(games): Shared, Path(name): Path<String>, body: Body) -> Answer {
    // JSON spells a quote or a line's end in two bytes.
    let body = small_body(body, 2 * worldd_game::MAX_DATA_BYTES + 1024).await?;
    let JsonBody::<LevelText>(new) = JsonBody::parse(body).await?;
    slowly(move || games.write_level(&name, new)).await
}

pub async fn content(Extension(games): Shared, Path(hash): Path<String>) -> Answer {
    serve(games.find(|game| games::content(game, &hash.to_ascii_lowercase())))
}

/// By its path, so that a module or a model can name the files beside it.
pub async fn asset(Extension(games): Shared, Path((index, path)): Path<(String, String)>) -> Answer {
    let is_listed = |game: &worldd_game::Game| {
        game.index.1.eq_ignore_ascii_case(&index) && game.assets.contains_key(&path)
    };
    serve(games.find(|game| is_listed(game).then(|| (path.clone(), game.files[&path].clone()))))
}

fn serve(found: Option<(String, Bytes)>) -> Answer {
    let (path, content) =
        found.ok_or_else(|| Error::new(ErrorKind::NotFound, "the game has no such asset"))?;
    let headers = [
        (header::CONTENT_TYPE, mime_guess::from_path(path).first_or_octet_stream().to_string()),
        (header::CACHE_CONTROL, "public, max-age=31536000, immutable".into()),
        // An asset that is opened as a page gets no script and no origin.
        (header::CONTENT_SECURITY_POLICY, "sandbox".into()),
    ];
    Ok((headers, content).into_response())
}

async fn slowly(work: impl FnOnce() -> Result<Value, Error> + Send + 'static) -> Answer {
    Ok(Json(aside(|| Ok(work()?)).await?).into_response())
}
