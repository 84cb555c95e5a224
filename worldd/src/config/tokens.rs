//! The outside issuer whose tokens a daemon takes.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::invalid;
use crate::keyring::ALGORITHMS;
use crate::{Error, Role};

/// The outside issuer whose tokens a daemon takes. The first three go together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct TokenConfig {
    /// What a token's `iss` must be.
    pub issuer: Option<String>,
    /// What its `aud` must be or list.
    pub audience: Option<String>,
    /// The issuer's public keys: the path or the `https://` URL of a JSON Web Key Set.
    pub key_set: Option<String>,
    /// What a token may be signed with.
    pub algorithms: Vec<String>,
    /// The claim that has a player's name.
    pub name_claim: String,
    /// The claim that has their role, if the issuer is trusted with that.
    pub role_claim: Option<String>,
    /// Their role otherwise.
    pub role: Role,
}

impl Default for TokenConfig {
    fn default() -> Self {
        Self {
            issuer: None,
            audience: None,
            key_set: None,
            algorithms: ["RS256", "ES256", "EdDSA"].map(Into::into).into(),
            name_claim: "preferred_username".into(),
            role_claim: None,
            role: Role::Builder,
        }
    }
}

impl TokenConfig {
    pub(crate) fn key_set_url(&self) -> Option<&str> {
        self.key_set.as_deref().map(str::trim).filter(|place| place.contains("://"))
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let given = [&self.issuer, &self.audience, &self.key_set]
            .map(|it| it.as_ref().is_some_and(|it| !it.trim().is_empty()));
        let is_known =
            |name: &&String| ALGORITHMS.iter().any(|known| known.eq_ignore_ascii_case(name.trim()));
        // Whoever could change the keys on their way could be anybody.
        let is_safe = |url: &str| {
            let uri = url.parse::<ureq::http::Uri>().unwrap_or_default();
            let is_local = matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]"));
            uri.scheme_str() == Some("https") || uri.scheme_str() == Some("http") && is_local
        };
        Err(invalid(if given != [true; 3] && (given != [false; 3] || self.key_set.is_some()) {
            "tokens.issuer, tokens.audience and tokens.key_set go together; give all three".into()
        } else if let Some(name) = self.algorithms.iter().find(|name| !is_known(name)) {
            format!("tokens.algorithms has {name:?}; use some of {}", ALGORITHMS.join(", "))
        } else if self.key_set_url().is_some_and(|url| !is_safe(url)) {
            "tokens.key_set is a file or an https:// URL".into()
        } else {
            return Ok(());
        }))
    }

    /// Makes its relative path count from the config file's folder.
    pub(super) fn rebase(&mut self, folder: &Path) {
        if self.key_set_url().is_none() {
            self.key_set = self.key_set.take().map(|path| folder.join(path.trim()).display().to_string());
        }
    }
}
