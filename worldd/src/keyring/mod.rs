//! What a daemon checks tokens against: the admin token, the key that signs its own, and an outside issuer's keys.

mod issuer;
mod own;

use std::sync::{Arc, OnceLock};

use jsonwebtoken::Algorithm;
use jsonwebtoken::errors::ErrorKind as Flaw;
use parking_lot::{Mutex, RwLock};
use worldd_host::{Claims, HostRequest, Secret, Tokens};

pub use self::issuer::ALGORITHMS;
use self::issuer::Issuer;
pub use self::own::{FILE as TOKEN_KEY, LoadTokenRequest, Signer, TokenRequest};
use crate::data_dir::{ADMIN_TOKEN, DataDir, random_bytes, write_private};
use crate::runtime::{Handle, block_on};
use crate::web::LoginLinks;
use crate::{Endpoint, Error, ErrorKind, TokenConfig};

const WRONG: &str =
    "the token is wrong: it is neither the admin token nor one that this server or its issuer has signed";

/// The default one takes no token at all.
#[derive(Default)]
pub struct Keyring {
    admin_token: RwLock<Secret>,
    pub signer: Option<Signer>,
    issuer: Option<Arc<Issuer>>,
    pub daemon: OnceLock<Daemon>,
}

/// All that has to hear of a new admin token.
pub struct Daemon {
    pub handle: Handle,
    pub data: DataDir,
    pub links: Arc<LoginLinks>,
    pub endpoint: Mutex<Endpoint>,
}

impl Keyring {
    pub fn open(data: &DataDir, tokens: &TokenConfig) -> Result<Self, Error> {
        Ok(Self {
            admin_token: RwLock::new(data.admin_token()?.into()),
            signer: Some(Signer::open(data)?),
            issuer: Issuer::start(tokens)?,
            daemon: OnceLock::new(),
        })
    }

    pub fn admin_token(&self) -> String {
        self.admin_token.read().reveal().into()
    }

    pub fn is_admin_token(&self, token: &str) -> bool {
        self.admin_token.read().is(token)
    }

    /// Returns the new one, once the old one is good for nothing.
    pub fn rotate_admin_token(&self) -> Result<String, Error> {
        let token = self.new_key(ADMIN_TOKEN)?;
        self.replace_admin_token(&token).map(|()| token)
    }

    /// Makes every token that this server has signed useless.
    pub fn rotate_token_key(&self) -> Result<(), Error> {
        let key = self.new_key(TOKEN_KEY)?;
        self.signer.iter().try_for_each(|signer| signer.replace(&key))
    }

    /// Takes the keys that the cluster has now, by the names of their files.
    #[cfg(feature = "cluster")]
    pub fn follow(&self, read: &dyn Fn(&str) -> Result<Option<String>, Error>) -> Result<(), Error> {
        self.signer
            .as_ref()
            .zip(read(TOKEN_KEY)?)
            .map_or(Ok(()), |(signer, key)| signer.replace(key.trim()))?;
        read(ADMIN_TOKEN)?.map_or(Ok(()), |token| self.replace_admin_token(token.trim()))
    }

    fn new_key(&self, name: &str) -> Result<String, Error> {
        let (key, daemon) =
            (hex::encode(random_bytes()), self.daemon.get().expect("only a daemon has routes"));
        daemon.handle.cluster.iter().try_for_each(|cluster| cluster.share_key(name, &key)).map(|()| key)
    }

    fn replace_admin_token(&self, token: &str) -> Result<(), Error> {
        let Daemon { handle, data, links, endpoint } = self.daemon.get().expect("only a daemon has routes");
        let mut endpoint = endpoint.lock();
        if self.is_admin_token(token) {
            return Ok(());
        }
        keep_secret(data, ADMIN_TOKEN, token)?;
        (endpoint.admin_token, *self.admin_token.write()) = (token.into(), token.into());
        links.clear();
        block_on(handle.request(HostRequest::AdminToken(token.into())))?;
        data.publish(&endpoint)
    }
}

impl Tokens for Keyring {
    fn check(&self, token: &str) -> Result<Claims, String> {
        let header = jsonwebtoken::decode_header(token).map_err(|_| WRONG)?;
        match header.alg {
            Algorithm::HS256 => self.signer.as_ref().ok_or(WRONG)?.check(token),
            _ => self.issuer.as_ref().ok_or(WRONG)?.check(token, &header),
        }
    }
}

/// Replaces a file of the data folder with a random text, and returns that.
pub fn new_secret(data: &DataDir, name: &str) -> Result<String, Error> {
    let secret = hex::encode(random_bytes());
    keep_secret(data, name, &secret).map(|()| secret)
}

fn keep_secret(data: &DataDir, name: &str, secret: &str) -> Result<(), Error> {
    let failed = |error| {
        Error::new(ErrorKind::Failed, format!("can't write {}: {error}", data.0.join(name).display()))
    };
    write_private(&data.0, name, format!("{secret}\n")).map_err(failed)
}

/// It never repeats any of the token.
fn explain(error: &jsonwebtoken::errors::Error) -> String {
    match error.kind() {
        Flaw::ExpiredSignature => "the token has expired; get a new one".into(),
        Flaw::ImmatureSignature => "the token is not good yet".into(),
        Flaw::InvalidIssuer => "the token is from another issuer than this server's".into(),
        Flaw::InvalidAudience => "the token is for another audience than this server".into(),
        Flaw::MissingRequiredClaim(claim) => format!("the token lacks the claim {claim}"),
        _ => WRONG.into(),
    }
}
