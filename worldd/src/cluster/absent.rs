//! What stands in for the cluster in a build without that feature. There can be none of it.

use std::sync::Arc;

use axum::Router;
use serde_json::Value;
use worldd_chunk_store::{Database, RocksDatabase};
use worldd_host::Host;

use crate::data_dir::DataDir;
use crate::games::Games;
use crate::keyring::Keyring;
use crate::listeners::Ports;
use crate::runtime::{Handle, Liaison};
use crate::{Config, Error, ErrorKind};

pub enum Cluster {}

impl Cluster {
    pub fn connect(_: &Config, _: &DataDir, _: Arc<RocksDatabase>) -> Result<Self, Error> {
        Err(absent())
    }

    pub fn database(&self) -> Arc<dyn Database> {
        match *self {}
    }

    pub fn adopt(&mut self, _: Host) -> (Host, Liaison) {
        match *self {}
    }

    pub fn route(&self, _: Router) -> Router {
        match *self {}
    }

    pub fn join(
        &mut self,
        _: &Ports,
        _: &Handle,
        _: (&Arc<Keyring>, &Arc<Games>),
        _: Router,
    ) -> Result<(), Error> {
        match *self {}
    }
}

pub fn migrate(_: &Config, _: bool, _: Option<&str>) -> Result<Value, Error> {
    Err(absent())
}

fn absent() -> Error {
    let mend = "build it with `make build FEATURES=cluster`, or use a release archive";
    Error::new(ErrorKind::Invalid, format!("this worldd was built without the feature `cluster`; {mend}"))
}
