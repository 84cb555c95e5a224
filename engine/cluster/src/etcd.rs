//! The connection to etcd.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use etcd_client::{Certificate, Client, ConnectOptions, Identity, TlsOptions};

use crate::{Outcome, unavailable};

/// A member of etcd that hangs leaves time to ask another within a lease.
pub const PATIENCE: Duration = Duration::from_millis(1500);

/// How to reach etcd.
#[derive(Clone, Default)]
pub struct Etcd {
    /// Its members' URLs.
    pub endpoints: Vec<String>,
    /// What every key starts with.
    pub prefix: String,
    /// A name and a password.
    pub user: Option<(String, String)>,
    /// Certificates to trust in the place of the system's, as PEM.
    pub authority: Option<String>,
    /// This host's certificate and key, as PEM.
    pub identity: Option<(String, String)>,
}

#[derive(Clone)]
pub struct Link {
    client: Client,
    prefix: Arc<str>,
    title: Arc<str>,
    requests: Arc<AtomicU64>,
}

impl Link {
    pub async fn connect(etcd: &Etcd) -> Outcome<Self> {
        // etcd hangs up on one who pings more often than every 5 s.
        let mut options = ConnectOptions::new()
            .with_connect_timeout(PATIENCE)
            .with_keep_alive(Duration::from_secs(6), 2 * PATIENCE)
            .with_require_leader(true);
        if let Some((name, password)) = &etcd.user {
            options = options.with_user(name, password).with_auto_token_refresh(true);
        }
        if etcd.endpoints.iter().any(|url| url.starts_with("https://")) {
            let mut tls = match &etcd.authority {
                Some(pem) => TlsOptions::new().ca_certificate(Certificate::from_pem(pem)),
                None => TlsOptions::new().with_native_roots(),
            };
            if let Some((certificate, key)) = &etcd.identity {
                tls = tls.identity(Identity::from_pem(certificate, key));
            }
            options = options.with_tls(tls);
        }
        let title: Arc<str> = format!("etcd at {}", etcd.endpoints.join(", ")).into();
        let client = within(&title, 4 * PATIENCE, Client::connect(&etcd.endpoints, Some(options))).await?;
        Ok(Self { client, prefix: format!("{}/", etcd.prefix).into(), title, requests: Arc::default() })
    }

    pub fn key(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// After an error, what was asked may have been done.
    pub async fn ask<T, F>(&self, request: impl FnOnce(Client) -> F) -> Outcome<T>
    where
        F: Future<Output = Result<T, etcd_client::Error>>,
    {
        self.requests.fetch_add(1, Ordering::Relaxed);
        within(&self.title, PATIENCE, request(self.client.clone())).await
    }

    /// The text under a name.
    pub async fn get(&self, name: &str) -> Outcome<Option<String>> {
        let key = self.key(name);
        let found = self.ask(|mut etcd| async move { etcd.get(key, None).await }).await?;
        Ok(found.kvs().first().map(|it| String::from_utf8_lossy(it.value()).into_owned()))
    }

    pub fn requests(&self) -> u64 {
        self.requests.load(Ordering::Relaxed)
    }
}

async fn within<T>(
    title: &str,
    patience: Duration,
    request: impl Future<Output = Result<T, etcd_client::Error>>,
) -> Outcome<T> {
    match tokio::time::timeout(patience, request).await {
        Ok(Err(etcd_client::Error::GRpcStatus(status))) => {
            Err(unavailable(format!("{title}: {}", status.message())))
        }
        Ok(answer) => answer.map_err(|error| unavailable(format!("{title}: {error}"))),
        Err(_) => Err(unavailable(format!("{title} has not answered in {patience:?}"))),
    }
}
