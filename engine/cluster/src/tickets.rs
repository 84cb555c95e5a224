//! The tickets that send a player from one host to another: their claims as JSON, and an HMAC of that.

use std::time::{Duration, UNIX_EPOCH};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use ring::hmac;
use serde::{Deserialize, Serialize};
use worldd_host::Tickets;
use worldd_protocol::{CertHash, HostAddress, Redirect};
use worldd_voxel::PlayerId;

const LIFE: Duration = Duration::from_secs(30);

pub struct Notary {
    key: hmac::Key,
    host: String,
}

#[derive(Serialize, Deserialize)]
struct Ticket {
    player: PlayerId,
    room: String,
    host: String,
    address: std::net::SocketAddr,
    certificate: CertHash,
    /// In milliseconds since 1970.
    until: u64,
}

impl Notary {
    pub fn new(secret: &[u8], host: &str) -> Self {
        let key = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret), b"worldd tickets 1");
        Self { key: hmac::Key::new(hmac::HMAC_SHA256, key.as_ref()), host: host.into() }
    }

    pub fn redirect(&self, player: PlayerId, host: &HostAddress, room: &str) -> Redirect {
        let until = (UNIX_EPOCH.elapsed().unwrap_or_default() + LIFE).as_millis() as u64;
        let (address, certificate) = (host.quic, host.certificate);
        let ticket =
            Ticket { player, room: room.into(), host: host.name.clone(), address, certificate, until };
        let json = serde_json::to_vec(&ticket).expect("it is plain data");
        let ticket = format!("{}.{}", BASE64.encode(&json), BASE64.encode(hmac::sign(&self.key, &json)));
        Redirect { host: host.clone(), room: room.into(), ticket }
    }
}

impl Tickets for Notary {
    fn check(&self, ticket: &str, player: PlayerId, clock: u64) -> Option<String> {
        let (json, tag) = ticket.split_once('.')?;
        let json = BASE64.decode(json).ok()?;
        hmac::verify(&self.key, &json, &BASE64.decode(tag).ok()?).ok()?;
        let ticket: Ticket = serde_json::from_slice(&json).ok()?;
        (ticket.player == player && ticket.host == self.host && clock < ticket.until).then_some(ticket.room)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ticket_is_for_one_player_one_host_and_a_short_while() {
        let (player, now) = (PlayerId([1; 16]), UNIX_EPOCH.elapsed().unwrap().as_millis() as u64);
        let quic = "127.0.0.1:1".parse().unwrap();
        let host =
            HostAddress { name: "b".into(), quic, http: String::new(), certificate: CertHash::of(b"") };
        let ticket = |secret: &[u8], room| Notary::new(secret, "a").redirect(player, &host, room).ticket;
        let (good, notary) = (ticket(b"ours", "arena"), Notary::new(b"ours", "b"));
        assert_eq!(notary.check(&good, player, now).as_deref(), Some("arena"));

        assert_eq!(notary.check(&good, PlayerId([2; 16]), now), None);
        assert_eq!(notary.check(&good, player, now + 600_000), None);
        assert_eq!(Notary::new(b"ours", "c").check(&good, player, now), None);
        assert_eq!(notary.check(&ticket(b"theirs", "arena"), player, now), None);
        let other = ticket(b"ours", "vault");
        let mixed = format!("{}.{}", other.split_once('.').unwrap().0, good.split_once('.').unwrap().1);
        assert_eq!(notary.check(&mixed, player, now), None);
    }
}
