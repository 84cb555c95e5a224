//! Being one of several hosts.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use worldd_backup::Location;

use super::{invalid, within};
use crate::Error;

/// Being one of several hosts. It takes a build with the feature `cluster`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ClusterConfig {
    /// The URLs of etcd's members. With none, the daemon is on its own.
    pub etcd: Vec<String>,
    /// What the cluster's keys in etcd start with.
    pub prefix: String,
    /// The user in etcd, whose password is in `ETCD_PASSWORD`.
    pub etcd_user: Option<String>,
    /// A PEM file of the certificates that etcd's is checked against, in the place of the system's.
    pub etcd_authority: Option<PathBuf>,
    /// A PEM file with the certificate that this host shows to etcd.
    pub etcd_certificate: Option<PathBuf>,
    /// One with its key.
    pub etcd_key: Option<PathBuf>,
    /// Where the worlds are, as `s3://BUCKET/PREFIX`.
    pub bucket: Option<String>,
    /// The URL of the S3 service, instead of `AWS_ENDPOINT_URL`.
    pub s3_endpoint: Option<String>,
    /// Its region, instead of `AWS_REGION`.
    pub s3_region: Option<String>,
    /// A PEM file of certificates to trust for it, besides the system's.
    pub s3_authority: Option<PathBuf>,
    /// This host's name; by default the machine's.
    pub name: Option<String>,
    /// Its label. Players are matched within one region.
    pub region: String,
    /// The UDP address for other hosts.
    pub listen: String,
    /// The IP address or the name at which they reach this one; by default that of `listen`.
    pub advertise: Option<String>,
    /// Where players reach it over QUIC, as `HOST:PORT`; by default the daemon's `listen`.
    pub public_quic: Option<String>,
    /// The URL at which they reach its HTTP port; by default the daemon's `http`.
    pub public_http: Option<String>,
    /// How long after its last sign of life a host loses its worlds.
    pub lease_seconds: u16,
    /// How long a world stays open with nobody in it.
    pub idle_seconds: u32,
    /// The least time between two of a world's writes to the bucket.
    pub commit_millis: u16,
    /// The memory for the store's cache and its latest writes, in millions of bytes.
    pub memory_megabytes: u32,
    /// The cache in the data folder, in millions of bytes.
    pub disk_cache_megabytes: u32,
}

impl Default for ClusterConfig {
    fn default() -> Self {
        Self {
            etcd: Vec::new(),
            prefix: "worldd".into(),
            etcd_user: None,
            etcd_authority: None,
            etcd_certificate: None,
            etcd_key: None,
            bucket: None,
            s3_endpoint: None,
            s3_region: None,
            s3_authority: None,
            name: None,
            region: "default".into(),
            listen: "127.0.0.1:5567".into(),
            advertise: None,
            public_quic: None,
            public_http: None,
            lease_seconds: 5,
            idle_seconds: 30,
            commit_millis: 30,
            memory_megabytes: 256,
            disk_cache_megabytes: 1024,
        }
    }
}

impl ClusterConfig {
    pub(crate) fn is_on(&self) -> bool {
        !self.etcd.is_empty()
    }

    /// The bucket's name, and the prefix in it.
    pub(crate) fn location(&self) -> Result<(String, String), Error> {
        match self.bucket.as_deref().map(Location::parse) {
            Some(Ok(Location::S3(bucket, prefix))) => Ok((bucket, prefix)),
            Some(Err(error)) => Err(invalid(format!("cluster.bucket: {error}"))),
            _ => Err(invalid("cluster.bucket must be like \"s3://BUCKET/PREFIX\"".into())),
        }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        if !self.is_on() {
            let unused =
                || invalid("cluster.bucket is set, so name etcd's members in cluster.etcd too".into());
            return if self.bucket.is_some() { Err(unused()) } else { Ok(()) };
        }
        self.location()?;
        self.etcd.iter().try_for_each(|text| url("cluster.etcd", text).map(drop))?;
        self.public_http.iter().try_for_each(|text| url("cluster.public_http", text).map(drop))?;
        self.name.iter().try_for_each(|name| label("cluster.name", name).map(drop))?;
        label("cluster.region", &self.region)?;
        label("cluster.prefix", &self.prefix)?;
        if self.etcd_certificate.is_some() != self.etcd_key.is_some() {
            return Err(invalid("cluster.etcd_certificate and cluster.etcd_key go together".into()));
        }
        // A client looks for another host for 30 s.
        within("cluster.lease_seconds", self.lease_seconds, 2..=20)?;
        within("cluster.idle_seconds", self.idle_seconds, 1..=86_400)?;
        within("cluster.commit_millis", self.commit_millis, 0..=2000)?;
        within("cluster.memory_megabytes", self.memory_megabytes, 16..=1_000_000)?;
        within("cluster.disk_cache_megabytes", self.disk_cache_megabytes, 128..=10_000_000)
    }

    /// Makes its relative paths count from the config file's folder.
    pub(super) fn rebase(&mut self, folder: &Path) {
        let paths = [
            &mut self.etcd_authority,
            &mut self.etcd_certificate,
            &mut self.etcd_key,
            &mut self.s3_authority,
        ];
        paths.into_iter().flatten().for_each(|path| *path = folder.join(&path));
    }
}

/// In lower case.
pub(crate) fn label(key: &str, typed: &str) -> Result<String, Error> {
    let text = typed.trim().to_ascii_lowercase();
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
    let mend = || invalid(format!("{key} is {typed:.80?}; use 1 to 64 of a-z, 0-9, '.', '_' and '-'"));
    (is_plain && (1..=64).contains(&text.len())).then_some(text).ok_or_else(mend)
}

/// In lower case, with no path.
pub(crate) fn url(key: &str, typed: &str) -> Result<String, Error> {
    let text = typed.trim().trim_end_matches('/').to_ascii_lowercase();
    let site =
        text.strip_prefix("http://").or(text.strip_prefix("https://")).and_then(crate::net::Site::parse);
    let mend = || {
        invalid(format!(
            "{key} has {typed:.80?}, and must be like \"https://HOST:PORT\", with no path or password"
        ))
    };
    site.map(|_| text).ok_or_else(mend)
}
