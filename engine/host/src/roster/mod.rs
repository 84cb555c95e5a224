//! Who the players are, and what they may do, as the meta store has it.
//!
//! A host has one batch of [`Errand`]s out at a time, and takes their results in order. So a login is never let in
//! by a state from before a ban that the host has already acted on.

mod accounts;
mod acts;
mod audit;
mod bans;
mod names;
mod ops;
mod regions;
mod words;

use std::sync::Arc;

use serde_json::Value;
use worldd_chunk_store::{Database, Filing, StoreError};
use worldd_protocol::CloseCode;
use worldd_sim::ConnectionId;
use worldd_voxel::PlayerId;

pub use self::accounts::{Claims, Knock, Standing, Tokens};
pub use self::acts::MAX_REASON_BYTES;
pub use self::audit::Record;
pub use self::bans::{Sanction, Target};
pub use self::names::{check_name, fit_name, marked};
pub use self::ops::{AccessOp, clean, seconds_within};
pub use self::regions::of_world as regions_of;
use crate::host::Caller;
use crate::login::Rejection;
use crate::{Actor, AdminError, CallId, Policy, Region, Role};

#[derive(Clone, Debug)]
pub enum Errand {
    LogIn(ConnectionId, Knock),
    Identify(CallId, Knock),
    Act(Caller, Actor, AccessOp),
    Record(Record),
}

impl Errand {
    /// For when the host that has the roster can't be reached.
    pub fn fail(self, error: &StoreError) -> Settled {
        let rejection = (CloseCode::Stopping, "your account can't be reached now".into());
        match self {
            Self::LogIn(connection, _) => Settled::LogIn(connection, Err(rejection)),
            Self::Identify(call, _) => Settled::Identified(call, Err(rejection)),
            Self::Act(caller, _, op) => Settled::Acted(caller, op, Err(error.clone().into())),
            Self::Record(record) => {
                tracing::error!("{record:?} may not be in the audit log: {error}");
                Settled::Unstored
            }
        }
    }
}

/// What has come of an [`Errand`].
#[derive(Debug)]
pub enum Settled {
    LogIn(ConnectionId, Result<Standing, Rejection>),
    Identified(CallId, Result<Standing, Rejection>),
    Acted(Caller, AccessOp, Result<(Value, Effect), AdminError>),
    /// A write has failed that nobody waits for.
    Unstored,
}

/// What a stored change means for those who are playing.
#[derive(Debug)]
pub enum Effect {
    None,
    Role(PlayerId, Role),
    Mute(PlayerId, Option<Sanction>),
    Ban(Target, Sanction),
    /// Whoever is playing must be judged again. Only these need be, if it names any.
    Recheck(Option<PlayerId>),
    Rebound([PlayerId; 2]),
    Regions(String, Arc<[Region]>),
    Erase(PlayerId),
}

pub struct Roster<'a> {
    pub filing: Filing<'a>,
    pub database: &'a dyn Database,
    pub policy: &'a Policy,
    /// In milliseconds since 1970.
    pub clock: u64,
}

impl Roster<'_> {
    pub fn run(mut self, errands: Vec<Errand>) -> Vec<Settled> {
        let mut settled = Vec::new();
        let adopted = self.adopt_names();
        self.store(adopted, &mut settled);
        for errand in errands {
            match errand {
                Errand::LogIn(connection, knock) => {
                    settled.push(Settled::LogIn(connection, self.judge(&knock)))
                }
                Errand::Identify(call, knock) => settled.push(Settled::Identified(call, self.judge(&knock))),
                Errand::Record(record) => {
                    let recorded = self.record(record);
                    recorded
                        .unwrap_or_else(|error| tracing::error!("an act is not in the audit log: {error}"));
                }
                Errand::Act(caller, actor, op) => {
                    self.store(Ok(()), &mut settled);
                    let outcome = self.act(&actor, &op);
                    settled.push(Settled::Acted(caller, op, outcome));
                }
            }
        }
        self.store(Ok(()), &mut settled);
        settled
    }

    /// A disk that takes no new names keeps nobody out: they have their name with a mark.
    fn store(&mut self, made: Result<(), StoreError>, settled: &mut Vec<Settled>) {
        if let Err(error) = made.and_then(|()| self.filing.store()) {
            tracing::warn!("new names and audit entries can't be stored: {error}");
            self.filing.discard();
            for one in settled.iter_mut().rev().take_while(|one| !matches!(one, Settled::Acted(..))) {
                if let Settled::LogIn(_, Ok(standing @ Standing { has_claimed: true, .. })) = one {
                    (standing.name, standing.has_claimed) = (marked(&standing.name, standing.player), false);
                }
            }
            settled.push(Settled::Unstored);
        }
    }

    fn judge(&mut self, knock: &Knock) -> Result<Standing, Rejection> {
        self.admit(knock).unwrap_or_else(|error| {
            tracing::error!("{error}");
            Err((CloseCode::Failed, "your account can't be read".into()))
        })
    }

    /// An act and its entry in the audit log are stored together.
    fn act(&mut self, actor: &Actor, op: &AccessOp) -> Result<(Value, Effect), AdminError> {
        let outcome = self.carry_out(actor, op).inspect_err(|_| self.filing.discard());
        if op.is_act() {
            self.record(Record::of(actor, op, outcome.as_ref().map(|(answer, _)| answer)))?;
            let stored = self.filing.store();
            return outcome.and_then(|outcome| Ok(stored.map(|()| outcome)?));
        }
        outcome
    }
}
