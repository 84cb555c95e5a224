//! What the store needs of a cluster.

use std::sync::Arc;

use worldd_chunk_store::StoreError;

use crate::{Reply, Request};

/// The name under which what belongs to no world is claimed and stored. No world can have it.
pub const META: &str = ".meta";

/// Who owns what, and the way to them. Each call blocks.
pub trait Tenure: Send + Sync {
    /// What this host is called. No other that runs has the same name.
    fn host(&self) -> &str;

    /// Takes a name, unless another host has it. This host's claims to one name are one.
    fn claim(&self, name: &str) -> Result<Claimed, StoreError>;

    /// Has another host [serve](crate::BucketDatabase::serve) a request. After an error it may or may not have.
    fn ask(&self, host: &str, name: &str, request: &Request) -> Result<Reply, StoreError>;

    /// Tells the other hosts that a world has been made or deleted.
    fn announce(&self, name: &str, exists: bool);
}

/// Who has a name.
pub enum Claimed {
    /// This host, until the last such claim is dropped.
    Here(Arc<dyn Claim>),
    /// The host of this name.
    Elsewhere(String),
}

/// This host's right to a name.
pub trait Claim: Send + Sync {
    /// Fails if it has been lost, and waits for as long as nobody can tell.
    fn check(&self) -> Result<(), StoreError>;
}
