//! Who is at each end: the server's pinned certificate and the player's key.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use ring::digest::{SHA256, digest};
use ring::rand::SystemRandom;
use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use worldd_voxel::PlayerId;

/// The SHA-256 of a server's certificate, which clients pin.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct CertHash([u8; 32]);

impl CertHash {
    /// The hash of a certificate in DER.
    pub fn of(certificate: &[u8]) -> Self {
        Self(sha256(certificate))
    }

    pub(crate) fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    pub(crate) fn bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl serde::Serialize for CertHash {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for CertHash {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl fmt::Display for CertHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for CertHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CertHash({self})")
    }
}

/// Text that is not a certificate hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a certificate hash is 64 hexadecimal digits: the cert_sha256 that the server prints when it starts")]
#[non_exhaustive]
pub struct ParseCertHashError;

impl FromStr for CertHash {
    type Err = ParseCertHashError;

    /// Takes either letter case, and the colons that OpenSSL prints.
    fn from_str(text: &str) -> Result<Self, ParseCertHashError> {
        hex::FromHex::from_hex(text.trim().replace(':', "")).map(Self).map_err(|_| ParseCertHashError)
    }
}

/// A player's Ed25519 key. Keep its secret to be the same player next time.
#[derive(Clone)]
pub struct Identity {
    secret: [u8; 32],
    pair: Arc<Ed25519KeyPair>,
}

impl Identity {
    /// A new player.
    pub fn generate() -> Self {
        let secret =
            ring::rand::generate(&SystemRandom::new()).expect("the system has a source of randomness");
        Self::from_secret(secret.expose())
    }

    /// The player with this secret.
    pub fn from_secret(secret: [u8; 32]) -> Self {
        let pair = Ed25519KeyPair::from_seed_unchecked(&secret).expect("any 32 bytes are a seed");
        Self { secret, pair: Arc::new(pair) }
    }

    /// The secret.
    pub fn secret(&self) -> [u8; 32] {
        self.secret
    }

    /// The public key.
    pub fn public_key(&self) -> [u8; 32] {
        self.pair.public_key().as_ref().try_into().expect("an Ed25519 key has 32 bytes")
    }

    /// The id under which servers know this player.
    pub fn player_id(&self) -> PlayerId {
        player_id(&self.public_key())
    }

    /// Answers one server's challenge. The answer is of no use at a server with another certificate.
    #[doc(hidden)]
    pub fn prove(&self, server: CertHash, nonce: &[u8; 32]) -> [u8; 64] {
        self.pair
            .sign(&statement(server, nonce))
            .as_ref()
            .try_into()
            .expect("an Ed25519 signature has 64 bytes")
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Identity({})", self.player_id())
    }
}

/// Checks what [`Identity::prove`] made.
pub fn verify_proof(public_key: &[u8; 32], server: CertHash, nonce: &[u8; 32], signature: &[u8; 64]) -> bool {
    UnparsedPublicKey::new(&ED25519, public_key).verify(&statement(server, nonce), signature).is_ok()
}

/// The id of the player with this key.
pub fn player_id(public_key: &[u8; 32]) -> PlayerId {
    PlayerId(short_hash(public_key))
}

/// The first 16 bytes of a SHA-256.
pub fn short_hash(bytes: &[u8]) -> [u8; 16] {
    let hash = sha256(bytes);
    std::array::from_fn(|index| hash[index])
}

fn statement(server: CertHash, nonce: &[u8; 32]) -> Vec<u8> {
    [&b"worldd login 1"[..], &server.0, nonce].concat()
}

fn sha256(bytes: &[u8]) -> [u8; 32] {
    digest(&SHA256, bytes).as_ref().try_into().expect("SHA-256 has 32 bytes")
}
