//! The tokens that a daemon signs itself. They only name a player, so the roster always has the last word.

use std::io;
use std::net::IpAddr;
use std::time::{Duration, UNIX_EPOCH};

use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation, get_current_timestamp};
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use worldd_host::{AccessOp, Claims, Secret};

use super::{WRONG, explain, keep_secret, new_secret};
use crate::data_dir::{DataDir, random_bytes, read_text};
use crate::{Error, ErrorKind, PlayerId, Role};

pub const FILE: &str = "token-key";
const MIN_KEY_BYTES: usize = 32;

/// Both the issuer and the audience.
const OURS: &str = "worldd";

const DAY_SECONDS: u64 = 86_400;
const MAX_SECONDS: u64 = 3660 * DAY_SECONDS;

pub struct Signer {
    data: DataDir,
    key: RwLock<Secret>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TokenRequest {
    pub name: String,
    pub role: Option<Role>,
    pub seconds: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LoadTokenRequest {
    pub world: Option<String>,
    pub players: u32,
    pub address: IpAddr,
    pub seconds: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct Body {
    iss: String,
    aud: String,
    /// A player's id, or a load test's room.
    sub: String,
    exp: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    load_test: Option<u64>,
}

impl Signer {
    pub fn open(data: &DataDir) -> Result<Self, Error> {
        let path = data.0.join(FILE);
        let unusable =
            |cause: String| Error::new(ErrorKind::Failed, format!("can't use {}: {cause}", path.display()));
        let key = match read_text(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => new_secret(data, FILE)?,
            read => read.map_err(|error| unusable(error.to_string()))?.trim().into(),
        };
        if key.len() < MIN_KEY_BYTES {
            return Err(unusable(format!(
                "a key needs {MIN_KEY_BYTES} characters; delete the file to get a new one"
            )));
        }
        Ok(Self { data: data.clone(), key: RwLock::new(key.into()) })
    }

    /// Makes every token so far useless, unless the key is the same.
    pub fn replace(&self, new: &str) -> Result<(), Error> {
        let mut key = self.key.write();
        if key.is(new) { Ok(()) } else { keep_secret(&self.data, FILE, new).map(|()| *key = new.into()) }
    }

    /// Makes every token so far useless.
    pub fn rotate(&self) -> Result<(), Error> {
        self.replace(&hex::encode(random_bytes()))
    }

    /// `ask` has the host carry an op out.
    pub fn issue(
        &self,
        TokenRequest { name, role, seconds }: TokenRequest,
        ask: impl FnOnce(AccessOp) -> Result<Value, Error>,
    ) -> Result<Value, Error> {
        let seconds = seconds.unwrap_or(30 * DAY_SECONDS);
        if !(1..=MAX_SECONDS).contains(&seconds) {
            return Err(Error::new(ErrorKind::Invalid, "a token lasts from a second to ten years"));
        }
        let (player, end) = (ask(AccessOp::Enrol { name, role })?, get_current_timestamp() + seconds);
        let expires = humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_secs(end)).to_string();
        Ok(json!({"token": self.sign(&player["id"], end, None), "expires": expires, "player": player}))
    }

    pub fn issue_for_load(
        &self,
        LoadTokenRequest { world, players, address, seconds }: LoadTokenRequest,
        ask: impl FnOnce(AccessOp) -> Result<Value, Error>,
    ) -> Result<Value, Error> {
        let (world, seconds) = (world.unwrap_or_default(), seconds.unwrap_or(1800));
        let test = ask(AccessOp::LoadTest { world, players, address, seconds })?;
        let until = test["until"].as_u64().unwrap_or_default();
        let token = self.sign(&test["world"], until.div_ceil(1000), Some(until));
        Ok(json!({"token": token, "expires": test["expires"], "world": test["world"]}))
    }

    pub(super) fn check(&self, token: &str) -> Result<Claims, String> {
        let mut rules = Validation::new(Algorithm::HS256);
        rules.leeway = 0;
        rules.set_issuer(&[OURS]);
        rules.set_audience(&[OURS]);
        let key = DecodingKey::from_secret(self.key.read().reveal().as_bytes());
        match jsonwebtoken::decode(token, &key, &rules).map_err(|error| explain(&error))?.claims {
            Body { sub: room, load_test: Some(until), .. } => Ok(Claims::LoadTest { room, until }),
            Body { sub, .. } => Ok(Claims::Enrolled(PlayerId::from_hex(&sub).ok_or(WRONG)?)),
        }
    }

    fn sign(&self, subject: &Value, exp: u64, load_test: Option<u64>) -> String {
        let sub = subject.as_str().unwrap_or_default().into();
        let (body, key) = (Body { iss: OURS.into(), aud: OURS.into(), sub, exp, load_test }, self.key.read());
        jsonwebtoken::encode(&Header::default(), &body, &EncodingKey::from_secret(key.reveal().as_bytes()))
            .expect("any key can sign plain data")
    }
}
