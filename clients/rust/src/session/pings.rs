//! How a session times the way to the server's tick and back.

use std::time::Duration;

use worldd_protocol::{Channel, ClientMessage};

use super::Session;

/// Only the last ping counts, since the server may answer no other.
#[derive(Debug, Default)]
pub struct Pings {
    last: u32,
    /// When it was sent, until it is answered.
    sent: Option<f64>,
    took: Option<Duration>,
}

impl Session {
    /// Sends a ping, as of the last time given.
    pub fn ping(&mut self) {
        let last = self.link.pings.last.wrapping_add(1);
        self.link.pings = Pings { last, sent: Some(self.mirror.clock.now), took: None };
        self.link.send(Channel::Control, &ClientMessage::Ping(last));
    }

    /// How long the answer to the last ping took, once it has come.
    pub fn ping_time(&self) -> Option<Duration> {
        self.link.pings.took
    }

    pub(super) fn ponged(&mut self, id: u32) {
        let pings = &mut self.link.pings;
        if let Some(sent) = pings.sent.take_if(|_| id == pings.last) {
            pings.took = Some(Duration::from_secs_f64(self.mirror.clock.now - sent));
        }
    }

    /// A new epoch has voided any that is on its way.
    pub(super) fn repeat_ping(&mut self) {
        if self.link.pings.sent.is_some() {
            self.ping();
        }
    }
}
