//! The daemon's HTTP API.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::Response;
use ureq::{Agent, Body};
use worldd_client::{BlockPos, ChunkPos, ContentHash};

use crate::Metrics;

/// How many calls may run at once and still each keep their connection alive.
pub const CONNECTIONS: usize = 16;

/// The server's limit.
const HASHES_PER_CALL: usize = 16_384;

/// A call may have to generate every chunk that it names.
const CALL_TIMEOUT: Duration = Duration::from_secs(120);

const METRICS_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Api {
    agent: Agent,
    url: String,
    authorization: String,
}

impl Api {
    pub fn new(url: &str, token: Option<&str>) -> Self {
        // A proxy or a redirect would take the token, and the load, to a host that nobody named.
        let config = Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        let config = config.max_idle_connections(CONNECTIONS).max_idle_connections_per_host(CONNECTIONS);
        Self {
            agent: config.timeout_global(Some(CALL_TIMEOUT)).build().into(),
            url: url.trim_end_matches('/').into(),
            authorization: format!("Bearer {}", token.unwrap_or_default()),
        }
    }

    pub fn metrics(&self) -> Result<Metrics> {
        let url = format!("{}/metrics", self.url);
        let request = self.agent.get(&url).config().timeout_global(Some(METRICS_TIMEOUT)).build();
        Ok(Metrics::parse(&body(&url, request.call())?))
    }

    /// The hashes of the server's chunks, in order.
    pub fn hashes(&self, chunks: &[ChunkPos]) -> Result<Vec<ContentHash>> {
        #[derive(Deserialize)]
        struct Answer {
            hashes: Vec<ContentHash>,
        }
        let (url, mut all) = (format!("{}/v1/worlds/main/hashes", self.url), Vec::new());
        for chunks in chunks.chunks(HASHES_PER_CALL) {
            let request = self.agent.post(&url).header("Authorization", &self.authorization);
            let text = body(&url, request.send_json(json!({ "chunks": chunks })))?;
            let Answer { hashes } = serde_json::from_str(&text).with_context(|| misshapen(&url))?;
            ensure!(hashes.len() == chunks.len(), misshapen(&url));
            all.extend(hashes);
        }
        Ok(all)
    }

    /// The key of the block in a cell.
    pub fn block(&self, at: BlockPos) -> Result<String> {
        #[derive(Deserialize)]
        struct Answer {
            block: String,
        }
        let url = format!("{}/v1/worlds/main/blocks/{at}?light=false", self.url);
        let text = body(&url, self.agent.get(&url).header("Authorization", &self.authorization).call())?;
        Ok(serde_json::from_str::<Answer>(&text).with_context(|| misshapen(&url))?.block)
    }
}

fn body(url: &str, response: Result<Response<Body>, ureq::Error>) -> Result<String> {
    let mut response = response.with_context(|| format!("can't reach {url}"))?;
    let text = response.body_mut().read_to_string().with_context(|| format!("can't read {url}"))?;
    if !response.status().is_success() {
        let error: Value = serde_json::from_str(&text).unwrap_or_default();
        let message = error["error"]["message"].as_str().unwrap_or("is that worldd's HTTP API?");
        bail!("{url} answered {}: {message}", response.status());
    }
    Ok(text)
}

fn misshapen(url: &str) -> String {
    format!("the answer of {url} is not worldd's")
}
