//! The second storage engine: a SlateDB for each world, in an S3-compatible bucket that several hosts share.
//! `docs/storage.md` gives the layout. This crate never knows how hosts agree on an owner, or how they reach each other.

mod bucket;
mod catalog;
mod database;
mod pin;
mod read_ahead;
mod requests;
mod scratch;
mod slate;
mod tenure;
mod transaction;
mod upkeep;
mod world;

pub use bucket::{Access, Bucket, Tuning};
pub use database::BucketDatabase;
pub use requests::{Reply, Request};
pub use tenure::{Claim, Claimed, META, Tenure};
