//! Links that log a browser in as the operator. Each works once, so one in a log or a browser's history is worth nothing.

use std::collections::VecDeque;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use worldd_protocol::short_hash;

use crate::data_dir::random_bytes;
use crate::{Error, ErrorKind};

pub const LINK_LIFE: Duration = Duration::from_mins(15);

/// A newer link puts the oldest out.
const MAX_LINKS: usize = 256;

/// Those that are unused: each the hash of its code, so that comparing tells nothing of the code, and its end. That is
/// by the wall clock, which goes on while a machine sleeps.
#[derive(Default)]
pub struct LoginLinks(Mutex<VecDeque<([u8; 16], SystemTime)>>);

#[derive(Serialize, Deserialize)]
pub struct LoginLink {
    pub url: String,
    pub expires_in_seconds: u64,
}

impl LoginLinks {
    /// The code is in the fragment, which a browser sends to no server or proxy.
    pub fn make(&self, site: &str) -> LoginLink {
        let (code, mut links) = (hex::encode(&random_bytes()[..16]), self.0.lock());
        if links.len() == MAX_LINKS {
            links.pop_front();
        }
        links.push_back((short_hash(code.as_bytes()), SystemTime::now() + LINK_LIFE));
        LoginLink { url: format!("{site}/#login={code}"), expires_in_seconds: LINK_LIFE.as_secs() }
    }

    /// Makes every link worthless.
    pub fn clear(&self) {
        self.0.lock().clear();
    }

    pub fn redeem(&self, code: &str) -> Result<(), Error> {
        self.redeem_at(code, SystemTime::now())
    }

    fn redeem_at(&self, code: &str, now: SystemTime) -> Result<(), Error> {
        let (hash, mut links) = (short_hash(code.as_bytes()), self.0.lock());
        let link = links.iter().position(|(listed, _)| *listed == hash).and_then(|at| links.remove(at));
        let message = "this link has been used or has expired; `worldd link` prints a new one";
        link.filter(|(_, end)| now < *end)
            .map(drop)
            .ok_or_else(|| Error::new(ErrorKind::Unauthorized, message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_expires_and_the_oldest_makes_room() {
        let links = LoginLinks::default();
        let codes: Vec<_> = (0..=MAX_LINKS).map(|_| links.make("").url.replace("/#login=", "")).collect();
        assert!(links.redeem(&codes[0]).is_err());
        assert!(links.redeem_at(&codes[1], SystemTime::now() + LINK_LIFE).is_err());
        assert!(links.redeem_at(&codes[2], SystemTime::now() + LINK_LIFE / 2).is_ok());
    }
}
