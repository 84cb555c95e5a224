//! The routes for rooms, players, forks and snapshots.

use axum::body::Body;
use axum::extract::{Path, State};
use serde::Deserialize;
use serde_json::{Map, Value};
use worldd_host::{AdminRequest, HostRequest, RoomOp};

use super::parts::{JsonBody, MAX_JSON_BYTES, invalid, small_body, whole_body};
use super::routes::{Answer, Host, respond};
use crate::runtime::Handle;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ForkBody {
    name: String,
}

pub async fn list(State(handle): Host) -> Answer {
    ask(&handle, HostRequest::Rooms(RoomOp::List {})).await
}

pub async fn create(State(handle): Host, body: Body) -> Answer {
    on_rooms(&handle, [("op", "create")], body).await
}

pub async fn match_players(State(handle): Host, body: Body) -> Answer {
    on_rooms(&handle, [("op", "match")], body).await
}

pub async fn move_players(State(handle): Host, Path(room): Path<String>, body: Body) -> Answer {
    on_rooms(&handle, [("op", "move"), ("room", &room)], body).await
}

pub async fn lock(State(handle): Host, Path(room): Path<String>, body: Body) -> Answer {
    on_rooms(&handle, [("op", "lock"), ("room", &room)], body).await
}

pub async fn stop(State(handle): Host, Path(room): Path<String>, body: Body) -> Answer {
    on_rooms(&handle, [("op", "stop"), ("room", &room)], body).await
}

pub async fn leave(State(handle): Host, Path(player): Path<String>, body: Body) -> Answer {
    on_rooms(&handle, [("op", "leave"), ("player", &player)], body).await
}

pub async fn fork(
    State(handle): Host,
    Path(world): Path<String>,
    JsonBody(ForkBody { name }): JsonBody<ForkBody>,
) -> Answer {
    ask(&handle, HostRequest::Fork { world, name }).await
}

pub async fn delete(State(handle): Host, Path(world): Path<String>) -> Answer {
    ask(&handle, HostRequest::Delete(world)).await
}

pub async fn snapshot(State(handle): Host, Path(world): Path<String>) -> Answer {
    Ok(respond(handle.call(&world, AdminRequest::Snapshot).await?))
}

pub async fn restore(State(handle): Host, Path(world): Path<String>, file: Body) -> Answer {
    ask(&handle, HostRequest::Restore(world, whole_body(file).await?)).await
}

pub async fn ask(handle: &Handle, request: HostRequest) -> Answer {
    Ok(respond(handle.request(request).await?))
}

/// The body has the op's fields, but for those that the route gives. It may be left out if none is needed.
async fn on_rooms<const N: usize>(handle: &Handle, given: [(&str, &str); N], body: Body) -> Answer {
    let bytes = small_body(body, MAX_JSON_BYTES).await?;
    let mut fields: Map<_, _> =
        if bytes.trim_ascii().is_empty() { Map::new() } else { JsonBody::parse(bytes).await?.0 };
    if let Some((name, _)) =
        given.into_iter().find(|(name, value)| fields.insert((*name).into(), (*value).into()).is_some())
    {
        return Err(invalid(format!("the body is not valid: unknown field `{name}`")));
    }
    let op = serde_json::from_value(Value::Object(fields));
    let op = op.map_err(|error| invalid(format!("the body is not valid: {:.300}", error.to_string())))?;
    ask(handle, HostRequest::Rooms(op)).await
}
