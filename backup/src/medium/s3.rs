//! Backups in a bucket of S3, or of a service like it. A signed URL is as good as a key, so none is ever shown.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use rusty_s3::actions::ListObjectsV2;
use rusty_s3::{Credentials, S3Action, UrlStyle};
use serde::{Deserialize, Serialize};
use ureq::Timeout;
use ureq::http::{Method, Request, StatusCode};
use ureq::tls::{RootCerts, TlsConfig};
use url::{Host, Url};

use super::{MAX_FILE_BYTES, Medium};
use crate::BackupError;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// A large file gets the time that it needs at this rate, on top of that.
const SLOWEST_BYTES_PER_SECOND: u64 = 256 << 10;

/// The waits before a request is made again, after a failure that may pass.
const PAUSES: [Duration; 3] =
    [Duration::from_millis(100), Duration::from_millis(400), Duration::from_millis(1600)];

/// As long as clocks may differ.
const SIGNATURE_LIFE: Duration = Duration::from_secs(15 * 60);

/// How to reach a bucket. Nothing but this is ever asked for keys.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct S3Access {
    /// The service's URL. The default is Amazon's.
    pub endpoint: Option<String>,
    /// The default is `us-east-1`.
    pub region: Option<String>,
    /// The key's id.
    pub access_key: Option<String>,
    /// Its secret.
    pub secret_key: Option<String>,
    /// The token that goes with a temporary key.
    pub session_token: Option<String>,
}

impl S3Access {
    /// From the variables that Amazon's tools read.
    pub fn from_environment() -> Self {
        let first = |names: &[&str]| {
            let values = names.iter().filter_map(|name| std::env::var(name).ok());
            values.map(|value| value.trim().to_owned()).find(|value| !value.is_empty())
        };
        Self {
            endpoint: first(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"]),
            region: first(&["AWS_REGION", "AWS_DEFAULT_REGION"]),
            access_key: first(&["AWS_ACCESS_KEY_ID"]),
            secret_key: first(&["AWS_SECRET_ACCESS_KEY"]),
            session_token: first(&["AWS_SESSION_TOKEN"]),
        }
    }
}

impl fmt::Debug for S3Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("S3Access").field("region", &self.region).finish_non_exhaustive()
    }
}

pub struct Bucket {
    bucket: rusty_s3::Bucket,
    prefix: String,
    credentials: Credentials,
    agent: ureq::Agent,
    /// The bucket and its service, for errors.
    title: String,
}

impl Bucket {
    pub fn new(name: &str, prefix: &str, access: &S3Access) -> Result<Self, BackupError> {
        let invalid = |text: &str| BackupError::Invalid(text.into());
        let credentials = match access.clone() {
            S3Access { access_key: Some(key), secret_key: Some(secret), session_token, .. } => {
                match session_token {
                    Some(token) => Credentials::new_with_token(key, secret, token),
                    None => Credentials::new(key, secret),
                }
            }
            _ => {
                return Err(invalid("a bucket needs a key: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"));
            }
        };
        let region = access.region.as_deref().unwrap_or("us-east-1").trim().to_owned();
        if region.is_empty()
            || !region.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        {
            return Err(invalid("the S3 region must be a name such as us-east-1"));
        }
        // A name with a dot does not fit Amazon's certificate as a part of the host's.
        let is_in_host = access.endpoint.is_none() && !name.contains('.');
        let style = if is_in_host { UrlStyle::VirtualHost } else { UrlStyle::Path };
        let endpoint =
            access.endpoint.clone().unwrap_or_else(|| format!("https://s3.{region}.amazonaws.com"));
        let no_url =
            || invalid("the S3 endpoint must be a URL such as https://s3.example.org, with no password");
        let endpoint =
            Url::parse(endpoint.trim()).ok().filter(|url| url.password().is_none()).ok_or_else(no_url)?;
        let title = format!("the bucket {name} at {}", endpoint.origin().ascii_serialization());

        #[allow(deprecated, reason = "the daemon uses ring")]
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let mut config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_connections_per_host(crate::vault::REMOTE_LANES)
            .timeout_resolve(Some(CONNECT_TIMEOUT))
            .timeout_connect(Some(CONNECT_TIMEOUT));
        if is_this_machine(&endpoint) {
            config = config.proxy(None);
        }
        let bucket = rusty_s3::Bucket::new(endpoint, style, name.to_owned(), region).map_err(|_| no_url())?;
        Ok(Self { bucket, prefix: prefix.into(), credentials, agent: config.build().into(), title })
    }

    /// The answer's body, or `None` if there is no such object.
    fn call(&self, method: Method, url: &Url, body: &[u8]) -> Result<Option<Vec<u8>>, BackupError> {
        let mut pauses = PAUSES.into_iter();
        loop {
            let cause = match self.exchange(method.clone(), url, body) {
                Ok((status, body)) if status.is_success() => return Ok(Some(body)),
                Ok((status, body)) => {
                    let text = String::from_utf8_lossy(&body);
                    // The rest of the answer may repeat the request.
                    let [code, message] = ["Code", "Message"].map(|name| element(&text, name));
                    let mend = match code {
                        "NoSuchKey" => return Ok(None),
                        "NoSuchBucket" => "; make the bucket first",
                        "InvalidAccessKeyId" | "SignatureDoesNotMatch" | "AccessDenied" => {
                            "; check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and the key's rights"
                        }
                        "PermanentRedirect" | "AuthorizationQueryParametersError" => "; check AWS_REGION",
                        _ => "",
                    };
                    let cause = format!("{} answered {status}: {code:.80} {message:.200?}{mend}", self.title);
                    if !status.is_server_error() && ![408, 429].contains(&status.as_u16()) {
                        return Err(BackupError::Failed(cause));
                    }
                    cause
                }
                Err(ureq::Error::BadUri(_)) => format!("{} has no valid URL", self.title),
                // Asking again would keep a daemon that stops waiting for minutes.
                Err(ureq::Error::Timeout(step)) if step != Timeout::Connect => {
                    return Err(BackupError::Failed(format!(
                        "{} does not answer in time ({step})",
                        self.title
                    )));
                }
                Err(error) => format!("can't reach {}: {error}", self.title),
            };
            std::thread::sleep(pauses.next().ok_or(BackupError::Failed(cause))?);
        }
    }

    fn exchange(&self, method: Method, url: &Url, body: &[u8]) -> Result<(StatusCode, Vec<u8>), ureq::Error> {
        let patience =
            |bytes: u64| Some(REQUEST_TIMEOUT + Duration::from_secs(bytes / SLOWEST_BYTES_PER_SECOND));
        let request = Request::builder().method(method).uri(url.as_str()).body(body.to_vec())?;
        let request = self
            .agent
            .configure_request(request)
            .timeout_send_request(Some(REQUEST_TIMEOUT))
            .timeout_send_body(patience(body.len() as u64))
            .timeout_recv_response(patience(body.len() as u64))
            .timeout_recv_body(patience(64 << 20));
        let (head, mut body) = self.agent.run(request.build())?.into_parts();
        Ok((head.status, body.with_config().limit(MAX_FILE_BYTES).read_to_vec()?))
    }

    fn key(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }
}

impl Medium for Bucket {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>, BackupError> {
        let url = self.bucket.get_object(Some(&self.credentials), &self.key(name)).sign(SIGNATURE_LIFE);
        self.call(Method::GET, &url, &[])
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Result<(), BackupError> {
        let url = self.bucket.put_object(Some(&self.credentials), &self.key(name)).sign(SIGNATURE_LIFE);
        self.call(Method::PUT, &url, bytes).map(drop)
    }

    fn delete(&self, name: &str) -> Result<(), BackupError> {
        let url = self.bucket.delete_object(Some(&self.credentials), &self.key(name)).sign(SIGNATURE_LIFE);
        self.call(Method::DELETE, &url, &[]).map(drop)
    }

    fn list(&self, kind: &str) -> Result<Vec<String>, BackupError> {
        let (prefix, mut names, mut token) = (self.key(&format!("{kind}/")), Vec::new(), None::<String>);
        loop {
            let mut action = self.bucket.list_objects_v2(Some(&self.credentials));
            action.with_prefix(&*prefix);
            token.iter().for_each(|token| action.with_continuation_token(token.clone()));
            let body = self.call(Method::GET, &action.sign(SIGNATURE_LIFE), &[])?.unwrap_or_default();
            let page = ListObjectsV2::parse_response(&String::from_utf8_lossy(&body)).ok();
            let page = page.filter(|page| token.is_none() || page.next_continuation_token != token);
            let page = page.ok_or_else(|| {
                BackupError::Failed(format!("{} does not answer as S3 does; check the endpoint", self.title))
            })?;
            names
                .extend(page.contents.iter().filter_map(|it| it.key.strip_prefix(&prefix)).map(String::from));
            token = page.next_continuation_token;
            if token.is_none() {
                return Ok(names);
            }
        }
    }

    fn sync(&self, _: &str) -> Result<(), BackupError> {
        Ok(())
    }

    fn sweep(&self, _: &str) -> Result<(), BackupError> {
        Ok(())
    }

    fn is_remote(&self) -> bool {
        true
    }
}

/// The text of the first element of a name, or none.
fn element<'a>(xml: &'a str, name: &str) -> &'a str {
    xml.split_once(&format!("<{name}>")).and_then(|(_, rest)| rest.split('<').next()).unwrap_or_default()
}

fn is_this_machine(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}
