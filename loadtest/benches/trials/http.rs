//! The HTTP API, as the operator.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use worldd_client::{BlockPos, Endpoint};

#[derive(Clone)]
pub struct Api {
    agent: ureq::Agent,
    endpoint: Endpoint,
}

impl Api {
    pub fn new(endpoint: &Endpoint) -> Self {
        let config = ureq::Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        Self {
            agent: config.timeout_global(Some(Duration::from_secs(120))).build().into(),
            endpoint: endpoint.clone(),
        }
    }

    pub fn is_ready(&self) -> bool {
        self.agent.get(format!("{}/readyz", self.endpoint.http)).call().is_ok_and(|it| it.status() == 200)
    }

    /// Calls a route under `/v1/`, which must succeed.
    pub fn call(&self, method: &str, route: &str, body: &str) -> Result<Value> {
        let request =
            ureq::http::Request::builder().method(method).uri(format!("{}/v1/{route}", self.endpoint.http));
        let request = request.header("Authorization", format!("Bearer {}", self.endpoint.admin_token));
        let mut response =
            self.agent.run(request.body(body)?).with_context(|| format!("{method} {route}"))?;
        let text = response.body_mut().read_to_string()?;
        ensure!(response.status().is_success(), "{method} {route}: {text}");
        Ok(serde_json::from_str(&text)?)
    }

    pub fn census(&self, min: BlockPos, max: BlockPos) -> Result<Value> {
        self.call("GET", &format!("worlds/main/census?min={min}&max={max}"), "")
    }
}
