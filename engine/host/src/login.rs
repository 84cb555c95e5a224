//! A connection's way from its first frame to a room.

use std::net::IpAddr;
use std::time::Duration;

use serde_json::Value;
use worldd_protocol::{
    CAPABILITIES, CertHash, Channel, ClientMessage, CloseCode, Hello, ServerMessage, VERSIONS, player_id,
};
use worldd_sim::{ConnectionId, Outgoing};

use crate::inbox::Arrival;
use crate::io::{Proof, Task, URGENT};
use crate::roster::{Knock, Standing, check_name};
use crate::{Claims, Output, Policy, Secret};

/// A connection that has not logged in by then is closed.
pub const LOGIN_TIMEOUT: Duration = Duration::from_secs(20);

/// The epoch of a connection's first room.
pub const FIRST_EPOCH: u32 = 1;

pub type Rejection = (CloseCode, String);

#[derive(Debug)]
pub struct Login {
    pub deadline: Duration,
    nonce: [u8; 32],
    server: CertHash,
    address: IpAddr,
    /// Without its token, which is beside it until it has been checked.
    hello: Option<(Box<Hello>, Secret)>,
    pub has_admin_token: bool,
    pub claims: Option<Claims>,
    /// Whether it may take a name that is free.
    pub may_claim: bool,
    proof_sent: bool,
    pub is_proved: bool,
    /// The room in which a seat is kept for it.
    pub seat: Option<String>,
    /// How many changes of standing the cluster had told of when the roster was asked.
    pub standings: u64,
}

impl Login {
    pub fn new(nonce: [u8; 32], server: CertHash, address: IpAddr, now: Duration) -> Self {
        Self {
            deadline: now + LOGIN_TIMEOUT,
            nonce,
            server,
            address,
            hello: None,
            has_admin_token: false,
            claims: None,
            may_claim: false,
            proof_sent: false,
            is_proved: false,
            seat: None,
            standings: 0,
        }
    }

    pub fn receive(
        &mut self,
        connection: ConnectionId,
        message: ClientMessage,
        policy: &Policy,
        out: &mut Output,
    ) -> Result<(), Rejection> {
        match (message, &self.hello) {
            (ClientMessage::Hello(mut hello), None) => {
                check(&hello)?;
                let token = Secret::from(std::mem::take(&mut hello.token).trim());
                self.has_admin_token = policy.is_admin_token(token.reveal());
                self.hello = Some((hello, token));
                let challenge = ServerMessage::Challenge { nonce: self.nonce }.encode(0);
                out.sends.push(Outgoing {
                    connection,
                    frames: [(Channel::Control, challenge)].into_iter().collect(),
                });
            }
            (ClientMessage::Proof { signature }, Some((hello, token))) if !self.proof_sent => {
                self.proof_sent = true;
                let (public_key, server) = (hello.public_key, self.server);
                let token =
                    Some(token.clone()).filter(|token| !self.has_admin_token && !token.reveal().is_empty());
                let proof = Proof { public_key, server, nonce: self.nonce, signature: *signature, token };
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

    pub fn capabilities(&self) -> Option<u32> {
        self.hello.as_ref().map(|(hello, _)| hello.capabilities)
    }

    pub fn ticket(&self) -> &str {
        self.hello.as_ref().map_or("", |(hello, _)| &hello.ticket)
    }

    /// Once the proof has held: what the roster is asked.
    pub fn knock(&self) -> Option<Knock> {
        let (hello, _) = self.hello.as_ref()?;
        Some(Knock {
            key: Some(player_id(&hello.public_key)),
            claims: self.claims.clone(),
            has_admin_token: self.has_admin_token,
            name: hello.name.trim().into(),
            address: self.address,
            may_claim: self.may_claim,
        })
    }

    /// Once the roster has answered: the world asked for, and who is to enter it.
    pub fn arrival(&self, connection: ConnectionId, standing: Standing) -> Option<(String, Arrival)> {
        let ((hello, _), Standing { player, name, role, mute, .. }) = (self.hello.as_ref()?, standing);
        let arrival = Arrival {
            connection,
            player,
            name,
            role,
            mute,
            version: *hello.versions.end().min(VERSIONS.end()),
            capabilities: hello.capabilities & CAPABILITIES,
            tables: hello.tables.clone(),
            view_radius: hello.view_radius,
            epoch: FIRST_EPOCH,
            backlog: 0,
            values: None,
            data: Value::Null,
        };
        Some((hello.world.clone(), arrival))
    }
}

fn check(hello: &Hello) -> Result<(), Rejection> {
    if hello.versions.start().max(VERSIONS.start()) > hello.versions.end().min(VERSIONS.end()) {
        let reason =
            format!("this server speaks protocol versions {VERSIONS:?}, and the client {:?}", hello.versions);
        return Err((CloseCode::Version, reason));
    }
    check_name(hello.name.trim()).map_err(|reason| (CloseCode::Denied, reason))
}
