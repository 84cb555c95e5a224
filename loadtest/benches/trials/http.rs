//! The HTTP API, as the operator.

use std::ops::Deref;

use anyhow::Result;
use serde_json::Value;
use worldd_client::{BlockPos, Endpoint};

#[derive(Clone)]
pub struct Api(worldd_loadtest::Api);

impl Api {
    pub fn new(endpoint: &Endpoint) -> Self {
        Self(worldd_loadtest::Api::new(&endpoint.http, Some(&endpoint.admin_token)))
    }

    pub fn census(&self, min: BlockPos, max: BlockPos) -> Result<Value> {
        self.call("GET", &format!("worlds/main/census?min={min}&max={max}"), "")
    }
}

impl Deref for Api {
    type Target = worldd_loadtest::Api;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
