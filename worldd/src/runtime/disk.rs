//! Watching the free space of the store's disk.

use std::convert::Infallible;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use worldd_host::{Depot, Input};

use super::{Event, Handle};

const LOOK_EVERY: Duration = Duration::from_millis(500);

/// It returns once the sender has gone. An idle host is woken only if the space matters.
pub fn watch(depot: &Depot, reserve_bytes: u64, handle: &Handle, ended: &Receiver<Infallible>) {
    while ended.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
        if let Some(free) =
            depot.free_bytes().filter(|free| *free < reserve_bytes || handle.trouble().is_some())
        {
            _ = handle.inbox.blocking_send(Event::Input(Input::FreeSpace(free)));
        }
    }
}
