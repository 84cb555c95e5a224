//! The settings for browsers.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::within;
use crate::Error;
use crate::net::{LONGEST_RENEWAL, Sites};

const LONGEST_RENEWAL_SECONDS: u32 = LONGEST_RENEWAL.as_secs() as u32;

/// What browsers are served, and which may connect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct WebConfig {
    /// The names that the daemon goes by, besides `localhost` and IP addresses; `*` for any.
    pub hosts: Vec<String>,
    /// The other sites whose pages may use it, such as `http://localhost:5173`; `*` for any.
    pub origins: Vec<String>,
    /// A folder to serve at `/` instead of the viewer. It is read at the start.
    pub root: Option<PathBuf>,
    /// How often the certificate for WebTransport is replaced.
    pub certificate_renewal_seconds: u32,
}

impl Default for WebConfig {
    fn default() -> Self {
        Self {
            hosts: Vec::new(),
            origins: Vec::new(),
            root: None,
            certificate_renewal_seconds: LONGEST_RENEWAL_SECONDS,
        }
    }
}

impl WebConfig {
    pub(super) fn check(&self) -> Result<(), Error> {
        within(
            "web.certificate_renewal_seconds",
            self.certificate_renewal_seconds,
            1..=LONGEST_RENEWAL_SECONDS,
        )?;
        Sites::new(self, 0).map(drop)
    }
}
