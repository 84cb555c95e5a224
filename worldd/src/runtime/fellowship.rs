//! What a daemon needs of its cluster, if it has one.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::Value;
use tokio::sync::mpsc::UnboundedSender;
use worldd_host::Mission;

use crate::Error;

pub trait Fellowship: Send + Sync {
    /// Whether this host may answer now. It waits for as long as nobody can tell.
    fn holds_lease(&self) -> bool;

    /// Why it should be sent no players, if it should not.
    fn trouble(&self) -> Option<&'static str>;

    /// This host's.
    fn name(&self) -> Option<String>;

    fn status(&self) -> Value;

    /// So far: reads of the bucket, other requests to that, and requests to etcd.
    fn requests(&self) -> [u64; 3];

    /// Gives all hosts a new key, by the name of its file.
    fn share_key(&self, name: &str, key: &str) -> Result<(), Error>;

    fn drain<'a>(&'a self, host: &'a str) -> BoxFuture<'a, Result<Value, Error>>;

    /// Hands over what other hosts can take.
    fn leave(&self) -> BoxFuture<'_, ()>;
}

pub struct Liaison {
    pub missions: UnboundedSender<Mission>,
    pub fellowship: Arc<dyn Fellowship>,
}
