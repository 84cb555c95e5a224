//! The tokens of an outside issuer, and its key set, which is read again from time to time.

use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Weak};
use std::time::Duration;

use jsonwebtoken::jwk::{AlgorithmParameters, Jwk};
use jsonwebtoken::{Algorithm, DecodingKey, Header, Validation};
use parking_lot::RwLock;
use serde_json::Value;
use ureq::tls::{RootCerts, TlsConfig};
use worldd_host::Claims;
use worldd_protocol::short_hash;

use super::{WRONG, explain};
use crate::data_dir::read_text;
use crate::{Error, ErrorKind, PlayerId, Role, TokenConfig, runtime};

/// None has a shared secret, so a public key can't be passed off as one.
pub const ALGORITHMS: [&str; 9] =
    ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "EdDSA"];

const REFRESH_EVERY: Duration = Duration::from_mins(5);

/// A token that names an unknown key has the set read at once, but no more often than this.
const REFRESH_AT_MOST_EVERY: Duration = Duration::from_secs(5);

const FETCH_PATIENCE: Duration = Duration::from_secs(10);
const MAX_SET_BYTES: u64 = 1 << 20;
const MAX_KEYS: usize = 64;

/// How far the issuer's clock may be off.
const LEEWAY_SECONDS: u64 = 30;

pub struct Issuer {
    config: TokenConfig,
    keys: RwLock<Vec<(Jwk, DecodingKey)>>,
    hurry: SyncSender<()>,
}

impl Issuer {
    /// A file that can't be read is an error. An issuer that is down must not keep the daemon from starting.
    pub fn start(config: &TokenConfig) -> Result<Option<Arc<Self>>, Error> {
        if config.key_set.is_none() {
            return Ok(None);
        }
        let (hurry, hurried) = sync_channel(1);
        let issuer = Arc::new(Self { config: config.clone(), keys: RwLock::default(), hurry });
        match issuer.refresh() {
            Err(error) if config.key_set_url().is_none() => return Err(error),
            read => read.unwrap_or_else(|error| tracing::warn!("{error}")),
        }
        let weak: Weak<Self> = Arc::downgrade(&issuer);
        let follow = move || {
            while hurried.recv_timeout(REFRESH_EVERY) != Err(RecvTimeoutError::Disconnected) {
                let read = weak.upgrade().map_or(Ok(()), |issuer| issuer.refresh());
                read.unwrap_or_else(|error| tracing::warn!("{error}; the keys from before stay"));
                std::thread::sleep(REFRESH_AT_MOST_EVERY);
            }
        };
        runtime::spawn("key set", follow).map_err(|error| Error::new(ErrorKind::Failed, error))?;
        Ok(Some(issuer))
    }

    pub fn check(&self, token: &str, header: &Header) -> Result<Claims, String> {
        let TokenConfig { issuer, audience, algorithms, name_claim, role_claim, role, .. } = &self.config;
        let algorithm = format!("{:?}", header.alg);
        if !algorithms.iter().any(|listed| listed.trim().eq_ignore_ascii_case(&algorithm)) {
            return Err(format!("this server takes no token that is signed with {algorithm}"));
        }
        let (issuer, mut rules) = (issuer.as_deref().unwrap_or_default().trim(), Validation::new(header.alg));
        (rules.leeway, rules.validate_nbf) = (LEEWAY_SECONDS, true);
        rules.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        rules.set_issuer(&[issuer]);
        rules.set_audience(&[audience.as_deref().unwrap_or_default().trim()]);

        let claims = self.decode(token, header, &rules)?;
        let subject =
            claims["sub"].as_str().filter(|subject| !subject.is_empty()).ok_or("the token has no subject")?;
        let id = PlayerId(short_hash(format!("vouched\0{issuer}\0{subject}").as_bytes()));
        let name = claims[name_claim.trim()].as_str().map(worldd_host::fit_name);
        // It may be a list, which may hold other systems' roles too.
        let listed = role_claim.as_ref().map_or(&Value::Null, |claim| &claims[claim.trim()]);
        let listed = listed.as_array().map_or(std::slice::from_ref(listed), Vec::as_slice);
        let is_exact = |name: &&str| name.parse::<Role>().is_ok_and(|role| role.to_string() == *name);
        let highest =
            listed.iter().filter_map(Value::as_str).filter(is_exact).filter_map(|it| it.parse().ok()).max();
        Ok(Claims::Vouched { id, name, role: highest.or(Some(*role)) })
    }

    fn decode(&self, token: &str, header: &Header, rules: &Validation) -> Result<Value, String> {
        let fits = |jwk: &Jwk| {
            let algorithm = jwk.common.key_algorithm.map(|it| it.to_string().parse::<Algorithm>().ok());
            (header.kid.is_none() || header.kid == jwk.common.key_id)
                && algorithm.is_none_or(|it| it == Some(header.alg))
        };
        let mut refusal = None;
        for (_, key) in self.keys.read().iter().filter(|(jwk, _)| fits(jwk)) {
            match jsonwebtoken::decode(token, key, rules) {
                Ok(token) => return Ok(token.claims),
                Err(error) => refusal = refusal.filter(|said| said != WRONG).or(Some(explain(&error))),
            }
        }
        Err(refusal.unwrap_or_else(|| {
            _ = self.hurry.try_send(());
            "the token names a key that its issuer has not published; if that is new, try again".into()
        }))
    }

    fn refresh(&self) -> Result<(), Error> {
        let unusable =
            |cause: String| Error::new(ErrorKind::Invalid, format!("can't use tokens.key_set: {cause}"));
        let text = match (self.config.key_set_url(), self.config.key_set.as_deref().unwrap_or_default()) {
            (Some(url), _) => fetch(url).map_err(|error| unusable(error.to_string()))?,
            (None, path) => read_text(path.as_ref()).map_err(|error| unusable(format!("{path}: {error}")))?,
        };
        let set: Value =
            serde_json::from_str(&text).map_err(|error| unusable(format!("it is no JSON: {error}")))?;
        let usable = |key: &Value| {
            let jwk: Jwk = serde_json::from_value(key.clone()).ok().filter(|_| key["use"] != "enc")?;
            let is_public = !matches!(jwk.algorithm, AlgorithmParameters::OctetKey(_));
            DecodingKey::from_jwk(&jwk).ok().filter(|_| is_public).map(|key| (jwk, key))
        };
        let keys: Vec<_> = set["keys"].as_array().into_iter().flatten().filter_map(usable).collect();
        if !(1..=MAX_KEYS).contains(&keys.len()) {
            return Err(unusable(format!(
                "its \"keys\" must list 1 to {MAX_KEYS} public keys for signatures"
            )));
        }
        *self.keys.write() = keys;
        Ok(())
    }
}

fn fetch(url: &str) -> Result<String, ureq::Error> {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(crate::net::provider());
    let config = ureq::Agent::config_builder().tls_config(tls.build()).timeout_global(Some(FETCH_PATIENCE));
    let agent: ureq::Agent = config.max_redirects(0).proxy(None).build().into();
    agent.get(url).call()?.body_mut().with_config().limit(MAX_SET_BYTES).read_to_string()
}
