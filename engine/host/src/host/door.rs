//! Asking the roster who somebody is, and the limits on one address.

use std::collections::VecDeque;
use std::net::{IpAddr, Ipv6Addr};
use std::time::Duration;

use foldhash::HashMap;
use serde_json::json;
use worldd_protocol::CloseCode;
use worldd_sim::{Allowance, ConnectionId};
use worldd_voxel::PlayerId;

use super::{Caller, Host};
use crate::depot::Chore;
use crate::io::Task;
use crate::login::Rejection;
use crate::roster::{Errand, Knock, Settled, Standing};
use crate::{Actor, AdminError, CallId, Claims, ErrorKind, Secret};

/// A school class or two behind one router.
const PLAYERS_PER_ADDRESS: u32 = 64;

/// An address may claim as many names at once as it may have players, and as many again in this long.
const NAMES_RETURN_IN: Duration = Duration::from_hours(1);
const MAX_ADDRESSES: usize = 65_536;

const ERRANDS_PER_BATCH: usize = 512;

/// Beyond these, entries for the audit log are dropped while the disk is behind. All else has a bound of its own.
const MAX_WAITING: usize = 65_536;

#[derive(Default)]
pub struct Door {
    waiting: VecDeque<Errand>,
    is_asking: bool,
    claims: HashMap<IpAddr, Allowance>,
}

impl Host {
    pub(super) fn run_errand(&mut self, errand: Errand) {
        match errand {
            Errand::Record(record) if self.door.waiting.len() >= MAX_WAITING => {
                tracing::error!("the audit log is too far behind for {record:?}");
            }
            errand => self.door.waiting.push_back(errand),
        }
    }

    pub(super) fn ask_roster(&mut self) {
        let Door { waiting, is_asking, .. } = &mut self.door;
        if !waiting.is_empty() && !self.disk.is_closed() && !std::mem::replace(is_asking, true) {
            let batch = waiting.drain(..waiting.len().min(ERRANDS_PER_BATCH)).collect();
            self.chore(Task::Chore(Chore::Roster(batch, self.policy.clone(), self.clock)));
        }
    }

    pub(super) fn knock(&mut self, connection: ConnectionId) {
        let Some(mut knock) = self.logins.get(&connection).and_then(|login| login.knock()) else { return };
        if let Some(Claims::LoadTest { .. }) = knock.claims {
            let entered = self.admit_bot(&knock).and_then(|standing| self.log_in(connection, standing));
            return entered.unwrap_or_else(|rejection| self.close(connection, rejection));
        }
        let now = self.now;
        knock.may_claim =
            knock.has_admin_token || self.names_left(knock.address).is_none_or(|left| left.take(1.0, now));
        self.logins.get_mut(&connection).into_iter().for_each(|login| login.may_claim = knock.may_claim);
        self.run_errand(Errand::LogIn(connection, knock));
    }

    pub(super) fn identify(
        &mut self,
        call: CallId,
        claims: Claims,
        address: IpAddr,
    ) -> Result<(), AdminError> {
        let (claims, name) = (Some(claims), String::new());
        let knock = Knock { key: None, claims, has_admin_token: false, name, address, may_claim: false };
        if let Some(Claims::LoadTest { .. }) = knock.claims {
            self.load_test_of(&knock).map_err(unauthorized)?;
            self.answer(Caller::Call(call), Ok(json!(null)));
        } else {
            self.run_errand(Errand::Identify(call, knock));
        }
        Ok(())
    }

    pub(super) fn settled(&mut self, settled: Vec<Settled>) {
        self.door.is_asking = false;
        for one in settled {
            match one {
                Settled::LogIn(connection, standing) => self.judged(connection, standing),
                Settled::Identified(call, standing) => {
                    let actor =
                        |it: Standing| json!(Actor { id: Some(it.player), name: it.name, role: it.role });
                    self.answer(Caller::Call(call), standing.map(actor).map_err(unauthorized));
                }
                Settled::Acted(caller, op, outcome) => self.acted(caller, &op, outcome),
                Settled::Unstored => {}
            }
        }
    }

    /// Has the roster judge again one who is playing.
    pub(super) fn recheck(&mut self, player: PlayerId) {
        if let Some(guest) = self.guests.get(&player).filter(|guest| !guest.is_bot()) {
            self.run_errand(Errand::LogIn(guest.connection(), guest.knock.clone()));
        }
    }

    pub(super) fn check_address(&self, player: PlayerId, address: IpAddr) -> Result<(), Rejection> {
        let Some(most) = self.most_from(address) else { return Ok(()) };
        let others = self.guests.iter().filter(|(id, it)| **id != player && !it.is_bot());
        if others.filter(|(_, it)| household(it.knock.address) == household(address)).count() >= most as usize
        {
            return Err((
                CloseCode::Full,
                format!("your address has {most} players here, which is the limit"),
            ));
        }
        Ok(())
    }

    pub(super) fn replace_admin_token(&mut self, token: Secret) {
        self.settings.policy.admin_token = token;
        let logins = self.logins.iter().filter(|(_, login)| login.has_admin_token).map(|(id, _)| *id);
        let playing = self.guests.values().filter(|it| it.knock.has_admin_token).map(|it| it.connection());
        let mut holders: Vec<_> = logins.chain(playing).collect();
        holders.sort_unstable();
        for connection in holders {
            self.close(connection, (CloseCode::Denied, "the admin token has been replaced".into()));
        }
    }

    fn judged(&mut self, connection: ConnectionId, standing: Result<Standing, Rejection>) {
        if let Some(knock) = self.logins.get(&connection).and_then(|login| login.knock()) {
            // Only a new name counts.
            let has_claimed = standing.as_ref().is_ok_and(|standing| standing.has_claimed);
            if knock.may_claim && !knock.has_admin_token && !has_claimed {
                self.names_left(knock.address).into_iter().for_each(|left| left.spend(-1.0));
            }
            let entered = standing.and_then(|standing| self.log_in(connection, standing));
            entered.unwrap_or_else(|rejection| self.close(connection, rejection));
        } else if let Some(&(player, _)) = self.playing.get(&connection) {
            match standing {
                Ok(standing) if standing.player != player && self.cluster.is_some() => {
                    self.close(
                        connection,
                        (CloseCode::Denied, "an admin has bound this key to another player".into()),
                    );
                }
                Ok(Standing { role, mute, .. }) => {
                    if self.cluster.is_some() && self.guests[&player].arrival.mute != mute {
                        self.mute(player, mute);
                    }
                    self.give_role(player, role);
                }
                Err(rejection) => self.close(connection, rejection),
            }
        }
    }

    /// Unless the operator sets a limit, loopback has none: a load test or a proxy is there.
    fn most_from(&self, address: IpAddr) -> Option<u32> {
        self.policy.per_address.or((!address.is_loopback()).then_some(PLAYERS_PER_ADDRESS))
    }

    fn names_left(&mut self, address: IpAddr) -> Option<&mut Allowance> {
        let (most, claims) = (f64::from(self.most_from(address)?), &mut self.door.claims);
        if claims.len() >= MAX_ADDRESSES {
            claims.clear();
        }
        let fresh = || Allowance::new(most / NAMES_RETURN_IN.as_secs_f64(), NAMES_RETURN_IN);
        Some(claims.entry(household(address)).or_insert_with(fresh))
    }
}

/// One subscriber has a whole /64 of IPv6.
fn household(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V4(_) => address,
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
    }
}

fn unauthorized((code, reason): Rejection) -> AdminError {
    AdminError::new(
        if code == CloseCode::Denied { ErrorKind::Unauthorized } else { ErrorKind::Unavailable },
        reason,
    )
}
