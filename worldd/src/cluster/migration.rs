//! Copying worlds from a data folder to a cluster's bucket, or back.

use std::sync::Arc;

use serde_json::{Value, json};
use worldd_chunk_store::{Database, RocksDatabase, migrate as copy};

use super::settings;
use crate::data_dir::{DataDir, random_bytes};
use crate::{Config, Error, ErrorKind};

/// With no world named it takes all, and what belongs to none. The cluster may be running.
pub fn migrate(config: &Config, is_to_bucket: bool, world: Option<&str>) -> Result<Value, Error> {
    if !config.cluster.is_on() {
        return Err(Error::new(ErrorKind::Invalid, "name a file with a [cluster] table with --config"));
    }
    let data = DataDir(config.data.clone());
    data.check_single()?;
    let folder = RocksDatabase::open(&data.store())?;
    let scratch = tempfile::tempdir_in(&data.0).map_err(|error| Error::new(ErrorKind::Failed, error))?;
    let mut settings = settings::read(&config.cluster, scratch.path())?;
    settings.name = format!("migrate-{}", hex::encode(&random_bytes()[..4]));
    settings.listen.set_port(0);
    let cluster = worldd_cluster::Cluster::connect(
        &settings,
        Arc::new(RocksDatabase::open(&scratch.path().join("store"))?),
    )?;
    cluster.visit()?;

    let (folder, bucket): (Arc<dyn Database>, Arc<dyn Database>) =
        (Arc::new(folder), cluster.member.database.clone());
    let (from, to) = if is_to_bucket { (&folder, &bucket) } else { (&bucket, &folder) };
    let report = copy(from, to, world).map_err(|error| match Error::from(error) {
        error if error.kind == ErrorKind::Unavailable => {
            Error::new(error.kind, format!("{error} once it is closed, as by `worldd rooms stop`"))
        }
        error => error,
    })?;
    folder.flush()?;
    Ok(json!(report))
}
