//! Keeps a pruning from removing the segments that a backup under way counts on. Each side writes its own lease and then
//! looks for the other's, so at least one of them gives way.

use std::time::{Duration, SystemTime};

use crate::manifest::millis;
use crate::{BackupError, Vault, segment};

const LEASES: &str = "leases";

const RENEWAL: Duration = Duration::from_secs(60);

/// A lease that has not been renewed for this long is a dead process's. Its holder gives up after half of that.
const LIFE: Duration = Duration::from_secs(30 * 60);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Writing,
    Pruning,
}

pub struct Lease<'a> {
    vault: &'a Vault,
    name: String,
    purpose: Purpose,
    renewed: SystemTime,
}

impl<'a> Lease<'a> {
    /// No two processes that run at once may be the same `holder`, so that one takes over what the last has left.
    pub fn take(vault: &'a Vault, holder: &str, purpose: Purpose) -> Result<Self, BackupError> {
        let own = hex::encode(&segment::hash(holder.as_bytes())[..16]);
        let name = format!("{LEASES}/{own}");
        let lease = Self { renewed: write(vault, &name, purpose)?, vault, name, purpose };
        for other in vault.medium.list(LEASES)? {
            if other == own || other.len() != own.len() || hex::decode(&other).is_err() {
                continue;
            }
            let name = format!("{LEASES}/{other}");
            let text = String::from_utf8(vault.medium.get(&name)?.unwrap_or_default()).unwrap_or_default();
            let (doing, since) = text.trim().split_once(' ').unwrap_or_default();
            let age = millis(SystemTime::now()).saturating_sub(since.parse().unwrap_or(0));
            if age < LIFE.as_millis() as u64
                && (purpose == Purpose::Pruning || doing == Purpose::Pruning.word())
            {
                return Err(BackupError::Busy(format!(
                    "another worldd is {doing:.20} backups in {}; try again later, or if it has died, remove {}",
                    vault.location,
                    vault.location.file(&name)
                )));
            }
        }
        Ok(lease)
    }

    /// Fails if others may have taken its holder for dead.
    pub fn keep(&mut self) -> Result<(), BackupError> {
        match self.renewed.elapsed().unwrap_or_default() {
            age if age > LIFE / 2 => {
                Err(BackupError::Failed("the work stood still for too long; run it again".into()))
            }
            age if age > RENEWAL => write(self.vault, &self.name, self.purpose).map(|now| self.renewed = now),
            _ => Ok(()),
        }
    }
}

/// Returns the time that it has written.
fn write(vault: &Vault, name: &str, purpose: Purpose) -> Result<SystemTime, BackupError> {
    let now = SystemTime::now();
    vault.medium.put(name, format!("{} {}\n", purpose.word(), millis(now)).as_bytes()).map(|()| now)
}

impl Purpose {
    fn word(self) -> &'static str {
        if self == Self::Writing { "writing" } else { "pruning" }
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        _ = self.vault.medium.delete(&self.name);
    }
}
