//! Removing old backups, and then the segments that none needs.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use crate::lease::{Lease, Purpose};
use crate::manifest::{self, BACKUPS};
use crate::segment::{self, SEGMENTS};
use crate::{Backup, BackupError, Proceed, Vault};

const MILLIS_PER_DAY: u64 = 86_400_000;
const DELETIONS_PER_STEP: usize = 256;

/// Which backups stay. So do the newest, and the newest that has no damaged record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    /// This many of the newest.
    pub last: u32,
    /// The newest of each of the last so many days in UTC that have one.
    pub days: u32,
    /// Likewise for weeks, which start on Monday.
    pub weeks: u32,
}

/// What a pruning removed.
#[derive(Debug)]
#[non_exhaustive]
pub struct Pruned {
    /// The backups' ids.
    pub backups: Vec<String>,
    /// How many segments.
    pub segments: u64,
}

impl Retention {
    /// The ids of those that stay, of backups that are newest first.
    fn kept<'a>(self, backups: &[&'a Backup]) -> BTreeSet<&'a str> {
        let newest_of = |count: u32, period: fn(u64) -> u64| {
            let periods = backups.chunk_by(move |a, b| period(a.millis) == period(b.millis));
            periods.take(count as usize).map(|period| &period[0])
        };
        // 1970 began on a Thursday.
        let weeks = newest_of(self.weeks, |millis| (millis / MILLIS_PER_DAY + 3) / 7);
        let days = newest_of(self.days, |millis| millis / MILLIS_PER_DAY);
        let (last, sound) =
            (backups.iter().take(self.last.max(1) as usize), backups.iter().find(|it| it.damaged == 0));
        last.chain(days).chain(weeks).chain(sound).map(|backup| backup.id.as_str()).collect()
    }
}

impl Vault {
    /// Prunes the backups of one data folder, and leaves all others. `origin` and `holder` are as for a backup. It
    /// removes nothing unless it can tell what each of the rest needs.
    pub fn prune(
        &self,
        origin: &str,
        holder: &str,
        retention: Retention,
        proceed: Proceed<'_>,
    ) -> Result<Pruned, BackupError> {
        let mut lease = Lease::take(self, holder, Purpose::Pruning)?;
        let all = self.list()?.into_values().rev().collect::<Result<Vec<_>, _>>()?;
        let kept = retention.kept(&all.iter().filter(|backup| backup.origin == origin).collect::<Vec<_>>());
        let (staying, going): (Vec<_>, Vec<_>) =
            all.iter().partition(|backup| backup.origin != origin || kept.contains(&*backup.id));

        let (mut needed, mut seen) = (HashSet::new(), HashSet::new());
        for part in staying.iter().flat_map(|backup| backup.parts()).filter(|part| seen.insert(&part.index)) {
            proceed().and_then(|()| lease.keep())?;
            needed.extend(self.index(part)?.into_iter().map(|(_, hash)| hash).chain(part.index()));
        }
        going.iter().try_for_each(|backup| self.medium.delete(&manifest::file_name(&backup.id)))?;
        self.medium.sync(BACKUPS)?;

        let hashes = self.medium.list(SEGMENTS)?.into_iter().filter_map(|name| segment::parse_hash(&name));
        let unneeded: Vec<_> = hashes.filter(|hash| !needed.contains(hash)).collect();
        for step in unneeded.chunks(DELETIONS_PER_STEP) {
            proceed().and_then(|()| lease.keep())?;
            self.each(step, |hash| self.medium.delete(&segment::file_name(hash)))?;
        }
        [SEGMENTS, BACKUPS].into_iter().try_for_each(|kind| self.medium.sweep(kind))?;
        let backups = going.iter().rev().map(|backup| backup.id.clone()).collect();
        Ok(Pruned { backups, segments: unneeded.len() as u64 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Part;

    #[test]
    fn the_newest_of_each_period_stays_and_so_does_a_sound_one() {
        // Every 12 hours, back from noon on Tuesday, 2026-12-22.
        let noon = manifest::time_of("20261222-120000-000").unwrap();
        let backups: Vec<_> = (0..40)
            .map(|age| (noon - age * MILLIS_PER_DAY / 2, u64::from(age < 5)))
            .map(|(millis, damaged)| Backup {
                format: 1,
                store_format: 1,
                id: manifest::id_at(millis),
                millis,
                origin: String::new(),
                damaged,
                worlds: [].into(),
                meta: Part::default(),
                files: Part::default(),
                keys: None,
            })
            .collect();
        let kept = |last, days, weeks| {
            let kept = Retention { last, days, weeks }.kept(&backups.iter().collect::<Vec<_>>());
            kept.into_iter().map(|id| &id[6..11]).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(kept(0, 0, 0), "20-00 22-12");
        assert_eq!(kept(2, 2, 3), "13-12 20-00 20-12 21-12 22-00 22-12");
    }
}
