//! The daemon's HTTP API.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rustls::crypto::CryptoProvider;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};
use worldd_client::{BlockPos, CertHash, ChunkPos, ContentHash};

use crate::Metrics;

/// How many calls may run at once and still each keep their connection alive.
pub const CONNECTIONS: usize = 16;

/// The server's limit.
const HASHES_PER_CALL: usize = 16_384;

/// A call may have to generate every chunk that it names.
const CALL_TIMEOUT: Duration = Duration::from_secs(120);

const METRICS_TIMEOUT: Duration = Duration::from_secs(10);

/// A daemon's HTTP API.
#[derive(Clone)]
pub struct Api {
    agent: Agent,
    url: String,
    authorization: String,
}

impl Api {
    /// The API at a URL.
    pub fn new(url: &str, token: Option<&str>) -> Self {
        // A proxy or a redirect would take the token, and the load, to a host that nobody named.
        let config = Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        let config = config.max_idle_connections(CONNECTIONS).max_idle_connections_per_host(CONNECTIONS);
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
        let config = config.tls_config(tls.unversioned_rustls_crypto_provider(provider()).build());
        Self {
            agent: config.timeout_global(Some(CALL_TIMEOUT)).build().into(),
            url: url.trim_end_matches('/').into(),
            authorization: format!("Bearer {}", token.unwrap_or_default()),
        }
    }

    /// Calls a route under `/v1/`, which must succeed.
    pub fn call(&self, method: &str, route: &str, content: &str) -> Result<Value> {
        self.call_with(method, route, None, content)
    }

    /// The same, with one more header.
    pub fn call_with(
        &self,
        method: &str,
        route: &str,
        header: Option<(&str, &str)>,
        content: &str,
    ) -> Result<Value> {
        let url = format!("{}/v1/{route}", self.url);
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(&url)
            .header("Authorization", &self.authorization);
        let request = header.into_iter().fold(request, |request, (name, value)| request.header(name, value));
        serde_json::from_str(&body(&url, self.agent.run(request.body(content)?))?)
            .with_context(|| misshapen(&url))
    }

    /// Whether it says that it is ready.
    pub fn is_ready(&self) -> bool {
        self.agent.get(format!("{}/readyz", self.url)).call().is_ok_and(|it| it.status() == 200)
    }

    /// Reads its `/metrics`.
    pub fn metrics(&self) -> Result<Metrics> {
        let url = format!("{}/metrics", self.url);
        let request = self.agent.get(&url).config().timeout_global(Some(METRICS_TIMEOUT)).build();
        Ok(Metrics::parse(&body(&url, request.call())?))
    }

    /// The hashes of the server's chunks, in order.
    pub fn hashes(&self, world: &str, chunks: &[ChunkPos]) -> Result<Vec<ContentHash>> {
        #[derive(Deserialize)]
        struct Answer {
            hashes: Vec<ContentHash>,
        }
        let (url, mut all) = (format!("{}/v1/worlds/{world}/hashes", self.url), Vec::new());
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
    pub fn block(&self, world: &str, at: BlockPos) -> Result<String> {
        #[derive(Deserialize)]
        struct Answer {
            block: String,
        }
        let url = format!("{}/v1/worlds/{world}/blocks/{at}?light=false", self.url);
        let text = body(&url, self.agent.get(&url).header("Authorization", &self.authorization).call())?;
        Ok(serde_json::from_str::<Answer>(&text).with_context(|| misshapen(&url))?.block)
    }

    /// The hashes of the certificates that WebTransport may show to a player who dials this address.
    pub fn web_certificates(&self, address: SocketAddr) -> Result<Vec<CertHash>> {
        #[derive(Deserialize)]
        struct Answer {
            certificate_hashes: Vec<String>,
        }
        let url = format!("{}/connect", self.url);
        let read = |response| {
            serde_json::from_str::<Answer>(&body(&url, response)?).with_context(|| misshapen(&url))
        };
        let mut answer = read(self.agent.get(&url).call())?;
        // Under its certificate's name a daemon shows that one, and gives no hashes.
        if answer.certificate_hashes.is_empty() {
            answer = read(self.agent.get(&url).header("Host", address.to_string()).call())?;
        }
        answer.certificate_hashes.iter().map(|hash| hash.parse().with_context(|| misshapen(&url))).collect()
    }

    /// One of the project's stored values.
    pub fn stored(&self, key: &str) -> Result<Option<Value>> {
        let url = format!("{}/v1/storage/project/{key}", self.url);
        match self.agent.get(&url).header("Authorization", &self.authorization).call() {
            Ok(response) if response.status() == 404 => Ok(None),
            response => serde_json::from_str(&body(&url, response)?).with_context(|| misshapen(&url)),
        }
    }

    /// Stores such a value, or removes it.
    pub fn store(&self, key: &str, value: Option<impl Serialize>) -> Result<()> {
        let url = format!("{}/v1/storage/project/{key}", self.url);
        let response = match value {
            Some(value) => self.agent.put(&url).header("Authorization", &self.authorization).send_json(value),
            None => self.agent.delete(&url).header("Authorization", &self.authorization).call(),
        };
        body(&url, response).map(drop)
    }
}

pub fn provider() -> Arc<CryptoProvider> {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, which docs/protocol.md states")]
    Arc::new(rustls::crypto::ring::default_provider())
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
