//! Clusters of the real program, on a real etcd and a real MinIO.

mod failover;
mod joining;
mod moving;
mod outages;
mod rig;
mod sharing;
mod storing;
mod tap;
