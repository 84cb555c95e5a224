//! The limits on connections and requests. `docs/limits.md` lists the keys.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::within;
use crate::Error;
use crate::net::Ranges;

/// Room to paste the largest volume, if it has up to 16 kinds of block in a chunk and no pattern at all.
const BODY_BYTES: u64 = 256 << 20;

/// The limits on connections and requests. An address is one of IPv4, or a /64 of IPv6.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LimitConfig {
    /// The addresses or ranges that are free of `logins`, and of all limits for one address.
    pub exempt: Vec<String>,
    /// Players' connections that have not been welcomed yet.
    pub logins: u32,
    /// The same, from one address.
    pub logins_per_address: u32,
    /// Connections to the HTTP port that are not WebSockets.
    pub http_connections: u32,
    /// The same, from one address.
    pub http_connections_per_address: u32,
    /// New connections of any kind from one address.
    pub connections_per_minute: u32,
    /// Wrong tokens and login codes from one address.
    pub failed_tokens_per_minute: u32,
    /// With this many QUIC handshakes under way from addresses that may be forged, others must prove theirs first.
    pub unproven_handshakes: u32,
    /// The time for a handshake, and again for opening the control stream.
    pub handshake_seconds: u32,
    /// For how long a player's connection may be silent.
    pub idle_seconds: u32,
    /// The time for the head of the next HTTP request, and for which a body may fall behind.
    pub request_seconds: u32,
    /// How fast one player's control stream is read.
    pub stream_bytes_per_second: u32,
    /// How many frames of it are read, from a player without the admin token.
    pub frames_per_second: u32,
    /// The size of one HTTP body.
    pub body_bytes: u64,
    /// The size of all HTTP bodies under way. One that is alone may have `body_bytes` even beyond this.
    pub all_bodies_bytes: u64,
    /// How fast a body must come.
    pub slowest_body_bytes_per_second: u32,
}

impl Default for LimitConfig {
    fn default() -> Self {
        Self {
            exempt: vec!["127.0.0.1".into(), "::1".into()],
            logins: 2048,
            logins_per_address: 128,
            http_connections: 4096,
            // A browser opens up to six, and a school has one address.
            http_connections_per_address: 512,
            connections_per_minute: 6000,
            failed_tokens_per_minute: 60,
            unproven_handshakes: 256,
            handshake_seconds: 20,
            idle_seconds: 15,
            // Common clients give an idle connection up sooner, so they do not send into one that is closing.
            request_seconds: 20,
            stream_bytes_per_second: 4_000_000,
            frames_per_second: 1000,
            body_bytes: BODY_BYTES,
            all_bodies_bytes: 2 * BODY_BYTES,
            slowest_body_bytes_per_second: 8192,
        }
    }
}

impl LimitConfig {
    pub(super) fn check(&self) -> Result<(), Error> {
        for (key, value, range) in [
            ("logins", self.logins, 1..=1_000_000),
            ("logins_per_address", self.logins_per_address, 1..=1_000_000),
            ("http_connections", self.http_connections, 8..=1_000_000),
            ("http_connections_per_address", self.http_connections_per_address, 1..=1_000_000),
            ("connections_per_minute", self.connections_per_minute, 1..=1_000_000),
            ("failed_tokens_per_minute", self.failed_tokens_per_minute, 1..=1_000_000),
            ("unproven_handshakes", self.unproven_handshakes, 0..=1_000_000),
            ("handshake_seconds", self.handshake_seconds, 1..=600),
            // Keep-alives are 4 seconds apart.
            ("idle_seconds", self.idle_seconds, 5..=600),
            ("request_seconds", self.request_seconds, 1..=600),
            ("stream_bytes_per_second", self.stream_bytes_per_second, 100_000..=1_000_000_000),
            ("frames_per_second", self.frames_per_second, 50..=1_000_000),
            ("slowest_body_bytes_per_second", self.slowest_body_bytes_per_second, 1..=1_000_000_000),
        ] {
            within(&format!("limits.{key}"), value, range)?;
        }
        within("limits.body_bytes", self.body_bytes, 1 << 10..=2 << 30)?;
        within("limits.all_bodies_bytes", self.all_bodies_bytes, 1 << 10..=1 << 40)?;
        self.exempt_ranges().map(drop)
    }

    pub(crate) fn exempt_ranges(&self) -> Result<Ranges, Error> {
        Ranges::new("limits.exempt", &self.exempt)
    }

    pub(crate) fn handshake_time(&self) -> Duration {
        Duration::from_secs(self.handshake_seconds.into())
    }

    pub(crate) fn idle_time(&self) -> Duration {
        Duration::from_secs(self.idle_seconds.into())
    }

    pub(crate) fn request_time(&self) -> Duration {
        Duration::from_secs(self.request_seconds.into())
    }
}
