//! A connection's way from its first frame to a room.

use std::time::Duration;

use serde_json::Value;
use worldd_protocol::{
    CertHash, Channel, ClientMessage, CloseCode, DATAGRAMS, DEFINITIONS, Hello, LIGHT, ServerMessage,
    VERSIONS, player_id,
};
use worldd_sim::{ConnectionId, Outgoing};

use crate::access::{Action, Actor};
use crate::inbox::Arrival;
use crate::io::{Proof, Task, URGENT};
use crate::{HostSettings, Output};

/// A connection that has not logged in by then is closed.
pub const LOGIN_TIMEOUT: Duration = Duration::from_secs(20);

/// The epoch of a connection's first room.
pub const FIRST_EPOCH: u32 = 1;

const MAX_NAME_BYTES: usize = 64;

pub type Rejection = (CloseCode, String);

#[derive(Debug)]
pub struct Login {
    pub deadline: Duration,
    nonce: [u8; 32],
    server: CertHash,
    hello: Option<(Box<Hello>, Actor)>,
    proof_sent: bool,
}

impl Login {
    pub fn new(nonce: [u8; 32], server: CertHash, now: Duration) -> Self {
        Self { deadline: now + LOGIN_TIMEOUT, nonce, server, hello: None, proof_sent: false }
    }

    pub fn receive(
        &mut self,
        connection: ConnectionId,
        message: ClientMessage,
        settings: &HostSettings,
        out: &mut Output,
    ) -> Result<(), Rejection> {
        match (message, &self.hello) {
            (ClientMessage::Hello(hello), None) => {
                let actor = admit(&hello, settings)?;
                self.hello = Some((hello, actor));
                let challenge = ServerMessage::Challenge { nonce: self.nonce }.encode(0);
                out.sends.push(Outgoing {
                    connection,
                    frames: [(Channel::Control, challenge)].into_iter().collect(),
                });
            }
            (ClientMessage::Proof { signature }, Some((hello, _))) if !self.proof_sent => {
                self.proof_sent = true;
                let (public_key, server) = (hello.public_key, self.server);
                let proof = Proof { public_key, server, nonce: self.nonce, signature: *signature };
                out.ask(URGENT, Task::CheckProof(connection, Box::new(proof)));
            }
            _ => {
                return Err((
                    CloseCode::Protocol,
                    "a login is Hello, Challenge, Proof, Welcome, in that order".into(),
                ));
            }
        }
        Ok(())
    }

    /// Once the proof has held: the world asked for, and who is to enter it.
    pub fn arrival(&self, connection: ConnectionId) -> Option<(String, Arrival)> {
        let (hello, actor) = self.hello.as_ref()?;
        let player = player_id(&hello.public_key);
        let name = match hello.name.trim() {
            "" => format!("guest-{:.6}", player.to_string()),
            name => name.into(),
        };
        let arrival = Arrival {
            connection,
            player,
            name,
            actor: *actor,
            version: *hello.versions.end().min(VERSIONS.end()),
            capabilities: hello.capabilities & (DATAGRAMS | LIGHT | DEFINITIONS),
            view_radius: hello.view_radius,
            epoch: FIRST_EPOCH,
            backlog: 0,
            values: None,
            data: Value::Null,
        };
        Some((hello.world.clone(), arrival))
    }
}

fn admit(hello: &Hello, settings: &HostSettings) -> Result<Actor, Rejection> {
    if hello.versions.start().max(VERSIONS.start()) > hello.versions.end().min(VERSIONS.end()) {
        let reason =
            format!("this server speaks protocol versions {VERSIONS:?}, and the client {:?}", hello.versions);
        return Err((CloseCode::Version, reason));
    }
    let name = hello.name.trim();
    if name.len() > MAX_NAME_BYTES || name.contains(char::is_control) {
        return Err((
            CloseCode::Denied,
            format!("a name has up to {MAX_NAME_BYTES} bytes, and no control characters"),
        ));
    }
    let actor = match hello.token.trim() {
        "" => Actor::Guest,
        token if settings.policy.is_admin_token(token) => Actor::Operator,
        _ => return Err((CloseCode::Denied, "the admin token is wrong".into())),
    };
    settings
        .policy
        .authorize(actor, Action::Join, None)
        .map_err(|refusal| (CloseCode::Denied, refusal.reason))?;
    Ok(actor)
}
