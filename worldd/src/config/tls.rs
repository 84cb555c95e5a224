//! The certificate that the operator brings. `docs/tls.md` lists the keys.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::invalid;
use crate::Error;
use crate::net::Ranges;

/// The certificate that the operator brings, or the proxies that have it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct TlsConfig {
    /// A PEM file with the certificate and then its chain. It is read again when it changes.
    pub certificate: Option<PathBuf>,
    /// A PEM file with its private key; by default the same file.
    pub key: Option<PathBuf>,
    /// The addresses or ranges of proxies that speak TLS for the daemon, and set `X-Forwarded-For`.
    pub proxies: Vec<String>,
}

impl TlsConfig {
    pub(super) fn check(&self) -> Result<(), Error> {
        if self.key.is_some() && self.certificate.is_none() {
            return Err(invalid("tls.key is set, so tls.certificate must name its certificate".into()));
        }
        self.proxy_ranges().map(drop)
    }

    pub(crate) fn proxy_ranges(&self) -> Result<Ranges, Error> {
        Ranges::new("tls.proxies", &self.proxies)
    }

    /// The files of the certificate and of its key.
    pub(crate) fn files(&self) -> Option<[&Path; 2]> {
        let certificate = self.certificate.as_deref()?;
        Some([certificate, self.key.as_deref().unwrap_or(certificate)])
    }

    /// Makes its relative paths count from the config file's folder.
    pub(super) fn rebase(&mut self, folder: &Path) {
        for path in [&mut self.certificate, &mut self.key].into_iter().flatten() {
            *path = folder.join(&path);
        }
    }
}
