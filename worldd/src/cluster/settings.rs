//! From the `[cluster]` table and the environment to what a member needs.

use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use worldd_backup::S3Access;
use worldd_bucket_store::{Access, Tuning};
use worldd_cluster::{Etcd, Settings};
use worldd_protocol::HostAddress;

use crate::config::address;
use crate::config::cluster::{label, url};
use crate::data_dir::read_text;
use crate::listeners::Ports;
use crate::{ClusterConfig, Error, ErrorKind};

const PASSWORD: &str = "ETCD_PASSWORD";

/// `folder` takes the cache.
pub fn read(config: &ClusterConfig, folder: &Path) -> Result<Settings, Error> {
    let (lease, listen) =
        (Duration::from_secs(config.lease_seconds.into()), address("cluster.listen", &config.listen)?);
    let tuning = Tuning {
        commit_gap: Duration::from_millis(config.commit_millis.into()),
        patience: 2 * lease.max(Duration::from_secs(3)),
        memory_bytes: config.memory_megabytes as usize * 1_000_000,
        cache_folder: folder.join("cache"),
        cache_bytes: config.disk_cache_megabytes as usize * 1_000_000,
    };
    let machine = || rustix::system::uname().nodename().to_string_lossy().into_owned();
    Ok(Settings {
        name: label("cluster.name", &config.name.clone().unwrap_or_else(machine))?,
        region: label("cluster.region", &config.region)?,
        advertise: reachable(config, listen)?.ip(),
        etcd: etcd(config)?,
        bucket: bucket(config)?,
        listen,
        lease,
        tuning,
    })
}

pub fn public_address(config: &ClusterConfig, name: &str, ports: &Ports) -> Result<HostAddress, Error> {
    let ([quic, http], endpoint) = (ports.bound, &ports.endpoint);
    let quic = match &config.public_quic {
        Some(text) => address("cluster.public_quic", text)?,
        None => own_or_advertised(config, quic)?,
    };
    let http = match config.public_http.as_ref().or(endpoint.https.as_ref()) {
        Some(text) => url("cluster.public_http", text)?,
        None => format!("http://{}", own_or_advertised(config, http)?),
    };
    let certificate = endpoint.cert_sha256.parse().map_err(invalid)?;
    Ok(HostAddress { name: name.into(), quic, http, certificate })
}

fn own_or_advertised(config: &ClusterConfig, bound: SocketAddr) -> Result<SocketAddr, Error> {
    if bound.ip().is_unspecified() { reachable(config, bound) } else { Ok(bound) }
}

fn reachable(config: &ClusterConfig, bound: SocketAddr) -> Result<SocketAddr, Error> {
    match config.advertise.as_deref().map(str::trim) {
        Some(text) => match text.parse::<IpAddr>() {
            Ok(ip) => Ok((ip, bound.port()).into()),
            Err(_) => address("cluster.advertise", &format!("{text}:{}", bound.port())),
        },
        None if bound.ip().is_unspecified() => Err(invalid(format!(
            "nobody can be sent to {bound}; set cluster.advertise to this host's address"
        ))),
        None => Ok(bound),
    }
}

fn etcd(config: &ClusterConfig) -> Result<Etcd, Error> {
    let password = || {
        let password =
            std::env::var(PASSWORD).ok().map(|text| text.trim_end_matches(['\r', '\n']).to_owned());
        password.ok_or_else(|| invalid(format!("cluster.etcd_user is set, so set {PASSWORD} too")))
    };
    Ok(Etcd {
        endpoints: config.etcd.iter().map(|text| url("cluster.etcd", text)).collect::<Result<_, _>>()?,
        prefix: label("cluster.prefix", &config.prefix)?,
        user: config
            .etcd_user
            .as_ref()
            .map(|user| password().map(|it| (user.trim().into(), it)))
            .transpose()?,
        authority: pem("etcd_authority", &config.etcd_authority)?,
        identity: pem("etcd_certificate", &config.etcd_certificate)?.zip(pem("etcd_key", &config.etcd_key)?),
    })
}

fn bucket(config: &ClusterConfig) -> Result<Access, Error> {
    let ((name, prefix), found) = (config.location()?, S3Access::from_environment());
    let keyless = || invalid("cluster.bucket needs a key: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
    let (access_key, secret_key) = found.access_key.zip(found.secret_key).ok_or_else(keyless)?;
    let endpoint = config.s3_endpoint.clone().or(found.endpoint);
    Ok(Access {
        endpoint: endpoint.map(|text| url("cluster.s3_endpoint", &text)).transpose()?,
        region: label(
            "cluster.s3_region",
            &config.s3_region.clone().or(found.region).unwrap_or("us-east-1".into()),
        )?,
        session_token: found.session_token,
        authority: pem("s3_authority", &config.s3_authority)?,
        name,
        prefix,
        access_key,
        secret_key,
    })
}

fn pem(key: &str, path: &Option<PathBuf>) -> Result<Option<String>, Error> {
    let read = |path: &PathBuf| match read_text(path) {
        Ok(text) if text.contains("-----BEGIN ") => Ok(text),
        Ok(_) => Err(invalid(format!("cluster.{key}: {} is not a PEM file", path.display()))),
        Err(error) => Err(invalid(format!("cluster.{key}: can't read {}: {error}", path.display()))),
    };
    path.as_ref().map(read).transpose()
}

fn invalid(message: impl ToString) -> Error {
    Error::new(ErrorKind::Invalid, message)
}
