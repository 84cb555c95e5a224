//! Bans of players and of ranges of addresses.

use std::fmt;
use std::net::IpAddr;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use worldd_chunk_store::{Drawer, StoreError};
use worldd_voxel::PlayerId;

use super::Roster;
use crate::history::time_text;
use crate::{AdminError, ErrorKind};

const MAX_BANS: usize = 100_000;

/// A ban or a mute.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sanction {
    /// In milliseconds since 1970, unless it is for good.
    pub until: Option<u64>,
    pub reason: String,
    pub by: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Player(PlayerId),
    Range(IpNet),
}

impl Sanction {
    pub fn holds(&self, clock: u64) -> bool {
        self.until.is_none_or(|until| clock < until)
    }

    /// What its subject is told.
    pub fn explain(&self, state: &str) -> String {
        let until = self.until.map_or(String::new(), |until| format!(" until {}", time_text(until)));
        format!("you are {state}{until}{}{}", if self.reason.is_empty() { "" } else { ": " }, self.reason)
    }

    pub(super) fn describe(&self) -> Value {
        json!({"until": self.until.map(time_text), "reason": self.reason, "by": self.by})
    }
}

impl Target {
    /// An address, or a range such as `203.0.113.0/24`.
    pub fn range(text: &str) -> Option<IpNet> {
        let text = text.trim();
        let single = || text.parse::<IpAddr>().ok().map(|address| address.to_canonical().into());
        text.parse().ok().or_else(single).as_ref().map(IpNet::trunc)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Player(id) => id.fmt(f),
            Self::Range(range) => range.fmt(f),
        }
    }
}

impl Roster<'_> {
    pub(super) fn target(&self, text: &str) -> Result<Target, AdminError> {
        Target::range(text)
            .map_or_else(|| self.find(text).map(Target::Player), |range| Ok(Target::Range(range)))
    }

    pub(super) fn ban_of(&self, target: Target) -> Result<Option<Sanction>, StoreError> {
        Ok(self
            .filing
            .get::<Sanction>(Drawer::Bans, &target.to_string())?
            .filter(|ban| ban.holds(self.clock)))
    }

    /// A read for each length of prefix, however many bans there are.
    pub(super) fn ban_around(&self, address: IpAddr) -> Result<Option<Sanction>, StoreError> {
        let ranges = std::iter::successors(Some(IpNet::from(address)), IpNet::supernet);
        ranges.map(|range| self.ban_of(Target::Range(range))).find_map(Result::transpose).transpose()
    }

    /// It also clears away those that have ended.
    pub(super) fn ban(&mut self, target: Target, ban: &Sanction) -> Result<Value, AdminError> {
        let all = self.filing.list::<Sanction>(Drawer::Bans, "", usize::MAX)?;
        let (standing, ended): (Vec<_>, _) = all.into_iter().partition(|(_, ban)| ban.holds(self.clock));
        if standing.len() >= MAX_BANS {
            return Err(AdminError::new(
                ErrorKind::CapExceeded,
                format!("there are {MAX_BANS} bans, which is the limit"),
            ));
        }
        ended.iter().for_each(|(target, _)| self.filing.remove(Drawer::Bans, target));
        self.filing.put(Drawer::Bans, &target.to_string(), ban);
        Ok(self.describe_ban(&target.to_string(), ban)?)
    }

    pub(super) fn unban(&mut self, target: Target) -> Result<Value, AdminError> {
        let absent = || AdminError::new(ErrorKind::NotFound, format!("there is no ban of {target}"));
        let ban = self.ban_of(target)?.ok_or_else(absent)?;
        self.filing.remove(Drawer::Bans, &target.to_string());
        Ok(self.describe_ban(&target.to_string(), &ban)?)
    }

    pub(super) fn bans(&self) -> Result<Value, StoreError> {
        let all = self.filing.list::<Sanction>(Drawer::Bans, "", usize::MAX)?;
        let standing = all.iter().filter(|(_, ban)| ban.holds(self.clock));
        let bans: Result<Vec<_>, _> = standing.map(|(target, ban)| self.describe_ban(target, ban)).collect();
        Ok(json!({"bans": bans?}))
    }

    fn describe_ban(&self, target: &str, ban: &Sanction) -> Result<Value, StoreError> {
        let account = PlayerId::from_hex(target).map(|id| self.account(id)).transpose()?.flatten();
        let mut described = ban.describe();
        (described["target"], described["name"]) = (target.into(), json!(account.and_then(|it| it.name)));
        Ok(described)
    }
}
