//! Hosts that share the worlds of one bucket: their leases and claims in etcd, the placing of rooms, tickets, and
//! calls between them. `docs/cluster.md` says how it works. This crate never knows the tick.

mod calls;
mod claims;
mod concierge;
mod directory;
mod etcd;
mod lease;
mod member;
mod peers;
mod placement;
mod tickets;

pub use calls::{Forwarded, Local};
pub use directory::Card;
pub use etcd::Etcd;
pub use member::{Cluster, Member, Settings};
pub use placement::Route;

use worldd_host::{AdminError, ErrorKind};

type Outcome<T> = Result<T, AdminError>;

/// Nothing was changed.
fn unavailable(message: impl ToString) -> AdminError {
    AdminError::new(ErrorKind::Unavailable, message)
}

/// Something may have been.
fn failed(message: impl ToString) -> AdminError {
    AdminError::new(ErrorKind::Failed, message)
}
