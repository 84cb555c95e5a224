//! The routes. Each turns a request into an [`AdminRequest`], and the host does the rest.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, post, put};
use axum::{Extension, Json, Router, middleware};
use worldd_formats::Format;
use worldd_host::{Actor, AdminReply, AdminRequest, Change, NewWorld, OpList};

use super::bodies::{BoxBody, ChunksBody, REPORT_HEADER, SpawnBody, to_json};
use super::parts::{EditKey, Failure, JsonBody, Parameters, aside, invalid, whole_body};
use super::{access, auth, backups, cluster, games, insight, rooms, storage};
use crate::backups::Backups;
use crate::games::Games;
use crate::keyring::Keyring;
use crate::runtime::Handle;
use crate::{BlockPos, Error, ErrorKind, Op, Rollback, SettingsChange};

/// How many changes to a cell are listed unless the caller says.
pub const HISTORY_ENTRIES: u32 = 20;

/// The daemon's tests fail if a route is not in this, or does not behave as it says.
const OPENAPI: &str = include_str!("../../../docs/openapi.json");

/// They do not check who asks: see [`guarded`].
pub fn routes(handle: Handle, keyring: Arc<Keyring>, games: Arc<Games>, backups: Arc<Backups>) -> Router {
    Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
        .route("/openapi.json", get(async || ([(header::CONTENT_TYPE, "application/json")], OPENAPI)))
        .route("/v1/tiles/{hash}", get(tile).with_state(games.clone()))
        .route("/v1/worlds/{world}", get(info).put(create).delete(rooms::delete))
        .route("/v1/worlds/{world}/spawn", put(spawn))
        .route("/v1/worlds/{world}/settings", put(settings))
        .route("/v1/worlds/{world}/table", get(table))
        .route("/v1/worlds/{world}/blocks/{at}", get(block))
        .route("/v1/worlds/{world}/history/{at}", get(history))
        .route("/v1/worlds/{world}/census", get(census))
        .route("/v1/worlds/{world}/hashes", post(hashes))
        .route("/v1/worlds/{world}/edits", post(edit))
        .route("/v1/worlds/{world}/edits/{edit}/undo", post(undo_edit))
        .route("/v1/worlds/{world}/undo", post(undo))
        .route("/v1/worlds/{world}/redo", post(redo))
        .route("/v1/worlds/{world}/rollback", post(rollback))
        .route("/v1/worlds/{world}/copy", post(copy))
        .route("/v1/worlds/{world}/clipboard", get(clipboard).put(set_clipboard))
        .route("/v1/worlds/{world}/jobs", get(jobs))
        .route("/v1/worlds/{world}/jobs/{job}", delete(cancel))
        .route("/v1/worlds/{world}/export", get(export))
        .route("/v1/worlds/{world}/map", get(map))
        .route("/v1/worlds/{world}/pregen", post(pregen))
        .route("/v1/worlds/{world}/verify", get(verify))
        .route("/v1/worlds/{world}/stats", get(stats))
        .route("/v1/worlds/{world}/compact", post(compact))
        .route("/v1/worlds/{world}/fork", post(rooms::fork))
        .route("/v1/worlds/{world}/snapshot", get(rooms::snapshot).put(rooms::restore))
        .route("/v1/rooms", get(rooms::list).post(rooms::create))
        .route("/v1/rooms/{room}/players", post(rooms::move_players))
        .route("/v1/rooms/{room}/lock", put(rooms::lock))
        .route("/v1/rooms/{room}/stop", post(rooms::stop))
        .route("/v1/match", post(rooms::match_players))
        .route("/v1/players/{player}/leave", post(rooms::leave))
        .route("/v1/storage/project", get(storage::list))
        .route("/v1/storage/project/{*key}", get(storage::get).put(storage::set).delete(storage::delete))
        .route("/v1/storage/players/{player}", get(storage::list))
        .route(
            "/v1/storage/players/{player}/{*key}",
            get(storage::get).put(storage::set).delete(storage::delete),
        )
        .route("/v1/analytics", get(storage::report))
        .route("/v1/analytics/events", get(storage::export))
        .route("/v1/game", get(games::describe).put(games::deploy))
        .route("/v1/game/try", post(games::try_out))
        .route("/v1/game/rollback", post(games::roll_back))
        .route("/v1/game/levels", get(games::levels))
        .route("/v1/game/levels/{*name}", get(games::level).put(games::write_level))
        .route("/content/{hash}", get(games::content))
        .route("/content/{hash}/{*path}", get(games::asset))
        .merge(access::routes())
        .merge(backups::routes())
        .merge(cluster::routes())
        .merge(insight::routes())
        .layer(Extension(games))
        .layer(Extension(backups))
        .layer(Extension(keyring))
        .fallback(async || Failure(Error::new(ErrorKind::NotFound, "there is no such route")))
        .with_state(handle)
}

pub fn guarded(routes: Router, keyring: Arc<Keyring>) -> Router {
    routes.layer(middleware::from_fn_with_state(keyring, auth::guard))
}

pub(super) type Answer = Result<Response, Failure>;
pub(super) type Host = State<Handle>;
type World = Path<String>;

async fn ready(State(handle): Host) -> Result<&'static str, Failure> {
    handle
        .unreadiness()
        .map_or(Ok("ready\n"), |trouble| Err(Error::new(ErrorKind::Unavailable, trouble).into()))
}

async fn metrics(State(handle): Host) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], handle.telemetry.render())
}

async fn info(State(handle): Host, Path(world): World) -> Answer {
    ask(&handle, &world, AdminRequest::Info).await
}

async fn create(State(handle): Host, Path(world): World, JsonBody(new): JsonBody<NewWorld>) -> Answer {
    ask(&handle, &world, AdminRequest::Create(new)).await
}

async fn spawn(State(handle): Host, Path(world): World, JsonBody(body): JsonBody<SpawnBody>) -> Answer {
    ask(&handle, &world, AdminRequest::SetSpawn(body.at)).await
}

async fn settings(
    State(handle): Host,
    Path(world): World,
    JsonBody(change): JsonBody<SettingsChange>,
) -> Answer {
    ask(&handle, &world, AdminRequest::Configure(change)).await
}

async fn tile(State(games): State<Arc<Games>>, Path(hash): Path<String>) -> Answer {
    let registry = games.blocks();
    let tile = registry.tile(hash.parse().map_err(invalid)?);
    Ok(png(worldd_game::tile_png(
        tile.ok_or_else(|| Error::new(ErrorKind::NotFound, "there is no such tile"))?,
    )))
}

async fn table(State(handle): Host, Path(world): World) -> Answer {
    ask_for_much(&handle, &world, AdminRequest::Table).await
}

async fn block(
    State(handle): Host,
    Path((world, at)): Path<(String, String)>,
    Query(mut query): Query<Parameters>,
) -> Answer {
    let lit = query.take("light")?.unwrap_or(true);
    query.finish()?;
    ask(&handle, &world, AdminRequest::Get(position(&at)?, lit)).await
}

async fn history(
    State(handle): Host,
    Path((world, at)): Path<(String, String)>,
    Query(mut query): Query<Parameters>,
) -> Answer {
    let limit = query.take("limit")?.unwrap_or(HISTORY_ENTRIES);
    query.finish()?;
    ask(&handle, &world, AdminRequest::History(position(&at)?, limit)).await
}

async fn census(State(handle): Host, Path(world): World, Query(mut query): Query<Parameters>) -> Answer {
    let area = query.take_box()?;
    query.finish()?;
    ask(&handle, &world, AdminRequest::Census(area)).await
}

async fn hashes(State(handle): Host, Path(world): World, JsonBody(body): JsonBody<ChunksBody>) -> Answer {
    ask(&handle, &world, AdminRequest::Hashes(body.chunks)).await
}

async fn edit(State(handle): Host, Path(world): World, key: Editor, body: Body) -> Answer {
    let JsonBody(OpList { mut ops }) = JsonBody::parse(whole_body(body).await?).await?;
    if ops.iter().any(|op| op.name() == "paste") {
        ops = aside(|| Ok(Op::unpack(&mut ops).map(|()| ops).map_err(Error::from)?)).await?;
    }
    change(&handle, &world, key, Change::Ops(ops)).await
}

async fn undo_edit(State(handle): Host, Path((world, edit)): Path<(String, u64)>, key: Editor) -> Answer {
    change(&handle, &world, key, Change::Undo(Some(edit))).await
}

async fn undo(State(handle): Host, Path(world): World, key: Editor) -> Answer {
    change(&handle, &world, key, Change::Undo(None)).await
}

async fn redo(State(handle): Host, Path(world): World, key: Editor) -> Answer {
    change(&handle, &world, key, Change::Redo).await
}

async fn rollback(
    State(handle): Host,
    Path(world): World,
    key: Editor,
    JsonBody(body): JsonBody<Rollback>,
) -> Answer {
    change(&handle, &world, key, Change::Rollback(body)).await
}

async fn copy(
    State(handle): Host,
    Path(world): World,
    key: Editor,
    JsonBody(body): JsonBody<BoxBody>,
) -> Answer {
    change(&handle, &world, key, Change::Copy(body.into())).await
}

async fn clipboard(State(handle): Host, Path(world): World, Query(mut query): Query<Parameters>) -> Answer {
    let player = query.take_player()?;
    query.finish()?;
    ask_for_much(&handle, &world, AdminRequest::Clipboard(player)).await
}

async fn set_clipboard(
    State(handle): Host,
    Path(world): World,
    Query(mut query): Query<Parameters>,
    file: Body,
) -> Answer {
    // Read first, since a browser that is still sending takes an early answer for a broken connection.
    let (file, player) = (whole_body(file).await?, query.take_player()?);
    query.finish()?;
    ask_for_much(&handle, &world, AdminRequest::SetClipboard(player, file)).await
}

async fn jobs(State(handle): Host, Path(world): World) -> Answer {
    ask(&handle, &world, AdminRequest::Jobs).await
}

async fn cancel(State(handle): Host, Path((world, job)): Path<(String, u64)>) -> Answer {
    ask(&handle, &world, AdminRequest::Cancel(job)).await
}

async fn export(State(handle): Host, Path(world): World, Query(mut query): Query<Parameters>) -> Answer {
    let (area, name) = (query.take_box()?, query.take::<String>("format")?);
    query.finish()?;
    let format = Format::ALL.into_iter().find(|format| name.as_deref() == Some(format.extension()));
    let (area, format) = area
        .zip(format)
        .ok_or_else(|| invalid("an export takes min, max and format: schem, vox or scene"))?;
    ask(&handle, &world, AdminRequest::Export(area, format)).await
}

async fn map(State(handle): Host, Path(world): World, Query(mut query): Query<Parameters>) -> Answer {
    let (area, scale) = (query.take_box()?, query.take("scale")?);
    query.finish()?;
    ask(&handle, &world, AdminRequest::Map(area.ok_or_else(|| invalid("a map takes min and max"))?, scale))
        .await
}

async fn pregen(State(handle): Host, Path(world): World, JsonBody(body): JsonBody<BoxBody>) -> Answer {
    ask(&handle, &world, AdminRequest::Pregen(body.into())).await
}

async fn stats(State(handle): Host, Path(world): World) -> Answer {
    ask(&handle, &world, AdminRequest::Stats { compact: false }).await
}

async fn compact(State(handle): Host, Path(world): World) -> Answer {
    ask(&handle, &world, AdminRequest::Stats { compact: true }).await
}

async fn verify(State(handle): Host, Path(world): World) -> Answer {
    ask(&handle, &world, AdminRequest::Verify).await
}

/// Who edits, and their name for the edit.
type Editor = (Extension<Actor>, EditKey);

async fn change(
    handle: &Handle,
    world: &str,
    (Extension(actor), EditKey(key)): Editor,
    change: Change,
) -> Answer {
    ask(handle, world, AdminRequest::EditAs(actor, key, change)).await
}

async fn ask(handle: &Handle, world: &str, request: AdminRequest) -> Answer {
    Ok(respond(handle.call(world, request).await?))
}

/// For an answer that may be megabytes of JSON.
async fn ask_for_much(handle: &Handle, world: &str, request: AdminRequest) -> Answer {
    let reply = handle.call(world, request).await?;
    aside(|| Ok(respond(reply))).await
}

pub(super) fn respond(reply: AdminReply) -> Response {
    match reply {
        AdminReply::Png(bytes) => png(bytes),
        AdminReply::Bytes(bytes) => bytes.into_response(),
        AdminReply::File(bytes, report) => {
            ([(REPORT_HEADER, serde_json::json!(report).to_string())], bytes).into_response()
        }
        reply => Json(to_json(reply)).into_response(),
    }
}

fn png(bytes: Vec<u8>) -> Response {
    ([(header::CONTENT_TYPE, "image/png")], bytes).into_response()
}

fn position(text: &str) -> Result<BlockPos, Failure> {
    text.parse().map_err(invalid)
}
