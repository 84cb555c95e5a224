//! A running daemon's worlds, through its HTTP API.

use std::time::{Duration, UNIX_EPOCH};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::request::Builder;
use ureq::http::{HeaderMap, Method, Request};
use worldd_data::ExportFormat;
use worldd_host::{AdminReply, AdminRequest, AnalyticsQuery, Change, HostRequest, OpList, world_name};
use worldd_protocol::Ack;

use super::bodies::*;
use crate::web::LoginLink;
use crate::world::Backend;
use crate::{BlockBox, Endpoint, Error, ErrorKind};

/// The largest file that can be exported.
const MAX_ANSWER_BYTES: u64 = worldd_formats::MAX_FILE_BYTES;

pub struct Remote {
    endpoint: Endpoint,
    agent: ureq::Agent,
}

impl Remote {
    pub fn new(endpoint: Endpoint) -> Self {
        // A proxy from the environment would be handed the admin token.
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).max_redirects(0);
        Self { endpoint, agent: config.timeout_connect(Some(Duration::from_secs(10))).build().into() }
    }

    pub fn login_link(&self) -> Result<LoginLink, Error> {
        let Endpoint { http, https, .. } = &self.endpoint;
        let mut link: LoginLink = self.run(Request::post(format!("{http}/v1/login-links")), &[0u8; 0])?;
        link.url = link.url.replacen(http, https.as_ref().unwrap_or(http), 1);
        Ok(link)
    }

    /// Calls a route under `/v1/`, with a body that is JSON or a file.
    pub fn call_route(&self, method: Method, route: &str, body: &[u8]) -> Result<Value, Error> {
        self.run(Request::builder().method(method).uri(format!("{}/v1/{route}", self.endpoint.http)), body)
    }

    /// Reads a route under `/v1/` whose answer is a file.
    pub fn fetch_route(&self, route: &str) -> Result<Vec<u8>, Error> {
        Ok(self.fetch(Request::get(format!("{}/v1/{route}", self.endpoint.http)), ())?.1)
    }

    fn get<T: DeserializeOwned>(&self, url: &str) -> Result<T, Error> {
        self.run(Request::get(url), ())
    }

    fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        url: &str,
        body: &impl Serialize,
    ) -> Result<T, Error> {
        self.run(Request::builder().method(method).uri(url), json(body))
    }

    fn run<T: DeserializeOwned>(&self, request: Builder, body: impl ureq::AsSendBody) -> Result<T, Error> {
        let (_, body) = self.fetch(request, body)?;
        self.parse(&body)
    }

    fn fetch(&self, request: Builder, body: impl ureq::AsSendBody) -> Result<(HeaderMap, Vec<u8>), Error> {
        let request =
            request.header("Authorization", format!("Bearer {}", self.endpoint.admin_token)).body(body);
        let response = self.agent.run(request.map_err(|error| self.failed(error))?);
        let (head, mut body) = response.map_err(|error| self.failed(error))?.into_parts();
        let body =
            body.with_config().limit(MAX_ANSWER_BYTES).read_to_vec().map_err(|error| self.failed(error))?;
        if head.status.is_success() {
            Ok((head.headers, body))
        } else {
            Err(self.parse::<ErrorAnswer>(&body)?.error)
        }
    }

    fn parse<T: DeserializeOwned>(&self, json: &[u8]) -> Result<T, Error> {
        serde_json::from_slice(json).map_err(|error| self.failed(error))
    }

    fn failed(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(ErrorKind::Failed, format!("no answer from the daemon at {}: {cause}", self.endpoint.http))
    }
}

impl Backend for Remote {
    fn is_remote(&self) -> bool {
        true
    }

    fn request(&self, request: HostRequest) -> Result<AdminReply, Error> {
        let call =
            |method, route: String, body: &[u8]| self.call_route(method, &route, body).map(AdminReply::Json);
        match request {
            HostRequest::Rooms(op) => {
                let mut body = serde_json::json!(op);
                let mut take = |name| {
                    body.as_object_mut()
                        .and_then(|fields| fields.remove(name))
                        .map(|it| escaped(it.as_str().unwrap_or_default()))
                };
                let (name, room, player) = (take("op").unwrap_or_default(), take("room"), take("player"));
                let (method, route) = match (&*name, room.unwrap_or_default()) {
                    ("list", _) => {
                        return self.get(&format!("{}/v1/rooms", self.endpoint.http)).map(AdminReply::Json);
                    }
                    ("create", _) => (Method::POST, "rooms".into()),
                    ("match", _) => (Method::POST, "match".into()),
                    ("move", room) => (Method::POST, format!("rooms/{room}/players")),
                    ("lock", room) => (Method::PUT, format!("rooms/{room}/lock")),
                    ("stop", room) => (Method::POST, format!("rooms/{room}/stop")),
                    (name, _) => (Method::POST, format!("players/{}/{name}", player.unwrap_or_default())),
                };
                call(method, route, &json(&body))
            }
            HostRequest::Fork { world, name } => call(
                Method::POST,
                format!("worlds/{}/fork", world_name(&world)?),
                &json(&serde_json::json!({"name": name})),
            ),
            HostRequest::Delete(world) => {
                call(Method::DELETE, format!("worlds/{}", world_name(&world)?), &[])
            }
            HostRequest::Restore(world, file) => {
                call(Method::PUT, format!("worlds/{}/snapshot", world_name(&world)?), &file)
            }
            HostRequest::Analytics(AnalyticsQuery { times, name, by, export }) => {
                let time = |millis: u64| {
                    humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(millis)).to_string()
                };
                let (since, until) =
                    (Some(time(*times.start())), (*times.end() < u64::MAX).then(|| time(*times.end())));
                let format =
                    export.map(|format| if format == ExportFormat::Csv { "csv" } else { "jsonl" }.to_owned());
                let given =
                    [("since", since), ("until", until), ("name", name), ("by", by), ("format", format)];
                let given: Vec<_> = given
                    .into_iter()
                    .filter_map(|(key, value)| Some(format!("{key}={}", escaped(&value?))))
                    .collect();
                let url = |route| format!("{}/v1/{route}?{}", self.endpoint.http, given.join("&"));
                match export {
                    Some(_) => {
                        Ok(AdminReply::Bytes(self.fetch(Request::get(url("analytics/events")), ())?.1))
                    }
                    None => self.get(&url("analytics")).map(AdminReply::Json),
                }
            }
            _ => Err(Error::new(ErrorKind::Invalid, "no command sends that to another process")),
        }
    }

    fn call(&self, world: &str, request: AdminRequest) -> Result<AdminReply, Error> {
        let url = format!("{}/v1/worlds/{}", self.endpoint.http, world_name(world)?);
        let at = |route: &str| format!("{url}/{route}");
        let no_code = || Error::new(ErrorKind::Invalid, "code can't be sent to another process");
        Ok(match request {
            AdminRequest::Create(new) => AdminReply::Info(self.send(Method::PUT, &url, &new)?),
            AdminRequest::Info => AdminReply::Info(self.get(&url)?),
            AdminRequest::SetSpawn(spawn) => {
                AdminReply::Info(self.send(Method::PUT, &at("spawn"), &SpawnBody { at: spawn })?)
            }
            AdminRequest::Configure(change) => {
                AdminReply::Info(self.send(Method::PUT, &at("settings"), &change)?)
            }
            AdminRequest::Get(cell, lit) => {
                let BlockAnswer { block, light } = self.get(&at(&format!("blocks/{cell}?light={lit}")))?;
                AdminReply::Cell(block.parse()?, light)
            }
            AdminRequest::Edit { key, change } => {
                let (route, body) = match change {
                    Change::Ops(ops) => ("edits".into(), json(&OpList { ops })),
                    Change::Copy(area) => ("copy".into(), json(&BoxBody::from(area))),
                    Change::Undo(Some(edit)) => (format!("edits/{edit}/undo"), Vec::new()),
                    Change::Undo(None) => ("undo".into(), Vec::new()),
                    Change::Redo => ("redo".into(), Vec::new()),
                    Change::Rollback(rollback) => ("rollback".into(), json(&rollback)),
                    Change::Run { .. } => return Err(no_code()),
                };
                let request = key
                    .into_iter()
                    .fold(Request::post(at(&route)), |post, key| post.header("Idempotency-Key", key));
                let EditAnswer { edit, changed, skipped } = self.run(request, body)?;
                AdminReply::Edited(Ack::new(edit, changed).skipping(skipped))
            }
            AdminRequest::Stage(_) => return Err(no_code()),
            AdminRequest::EditAs(..) => {
                return Err(Error::new(ErrorKind::Invalid, "a command edits as the operator"));
            }
            AdminRequest::Jobs => AdminReply::Jobs(self.get::<JobsAnswer>(&at("jobs"))?.jobs),
            AdminRequest::Cancel(job) => AdminReply::Jobs(
                self.run::<JobsAnswer>(Request::delete(at(&format!("jobs/{job}"))), ())?.jobs,
            ),
            AdminRequest::History(cell, limit) => AdminReply::History(
                self.get::<HistoryAnswer>(&at(&format!("history/{cell}?limit={limit}")))?.changes,
            ),
            AdminRequest::Export(area, format) => {
                let route = format!("export{}&format={}", query(area), format.extension());
                let (headers, file) = self.fetch(Request::get(at(&route)), ())?;
                AdminReply::File(
                    file,
                    self.parse(headers.get(REPORT_HEADER).map_or(&[], |report| report.as_bytes()))?,
                )
            }
            AdminRequest::Map(area, scale) => {
                let route = format!("map{}&scale={}", query(area), scale.unwrap_or(1));
                AdminReply::Png(self.fetch(Request::get(at(&route)), ())?.1)
            }
            AdminRequest::Table => {
                return Err(Error::new(ErrorKind::Invalid, "no command reads the block table"));
            }
            AdminRequest::Clipboard(_) | AdminRequest::SetClipboard(..) => {
                return Err(Error::new(ErrorKind::Invalid, "no command moves a clipboard between processes"));
            }
            AdminRequest::Pregen(area) => {
                let answer: PregenAnswer = self.send(Method::POST, &at("pregen"), &BoxBody::from(area))?;
                AdminReply::Pregenerated { generated: answer.generated, non_empty: answer.non_empty_chunks }
            }
            AdminRequest::Census(area) => {
                AdminReply::Census(self.get(&at(&format!("census{}", area.map_or(String::new(), query))))?)
            }
            AdminRequest::Hashes(chunks) => AdminReply::Hashes(
                self.send::<HashesAnswer>(Method::POST, &at("hashes"), &ChunksBody { chunks })?.hashes,
            ),
            AdminRequest::Snapshot => AdminReply::Bytes(self.fetch(Request::get(at("snapshot")), ())?.1),
            AdminRequest::Stats { compact: false } => AdminReply::Stats(self.get(&at("stats"))?),
            AdminRequest::Stats { compact: true } => {
                AdminReply::Stats(self.run(Request::post(at("compact")), ())?)
            }
            AdminRequest::Verify => AdminReply::Verified(self.get(&at("verify"))?),
        })
    }
}

fn escaped(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

fn query(area: BlockBox) -> String {
    format!("?min={}&max={}", area.min(), area.max())
}

fn json(body: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(body).expect("a body is plain data")
}
