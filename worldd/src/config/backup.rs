//! Backups on a schedule.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use worldd_backup::{Location, Retention, S3Access};

use super::{invalid, within};
use crate::Error;

const MAX_INTERVAL: Duration = Duration::from_secs(366 * 86_400);
const MAX_KEPT: u32 = 10_000;

/// Backups on a schedule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct BackupConfig {
    /// A folder, or `s3://BUCKET/PREFIX`. With none, there is no schedule.
    pub target: Option<String>,
    /// The time from one to the next, such as `30m` or `1d`.
    pub every: String,
    /// This many of the newest are kept.
    pub keep_last: u32,
    /// So is the newest of each of this many days.
    pub keep_days: u32,
    /// And of each of this many weeks.
    pub keep_weeks: u32,
    /// Whether they hold the server's keys.
    pub keys: bool,
    /// The URL of the S3 service, instead of `AWS_ENDPOINT_URL`.
    pub s3_endpoint: Option<String>,
    /// Its region, instead of `AWS_REGION`.
    pub s3_region: Option<String>,
}

impl Default for BackupConfig {
    fn default() -> Self {
        Self {
            target: None,
            every: "1h".into(),
            keep_last: 24,
            keep_days: 7,
            keep_weeks: 4,
            keys: false,
            s3_endpoint: None,
            s3_region: None,
        }
    }
}

impl BackupConfig {
    pub(crate) fn interval(&self) -> Result<Duration, Error> {
        let every = humantime::parse_duration(&self.every.trim().to_ascii_lowercase()).ok();
        every.filter(|every| (Duration::from_secs(1)..=MAX_INTERVAL).contains(every)).ok_or_else(|| {
            invalid(format!(
                "backup.every is {:.80?}, and must be from 1s to 366d, such as \"30m\"",
                self.every
            ))
        })
    }

    pub(crate) fn retention(&self) -> Retention {
        Retention { last: self.keep_last, days: self.keep_days, weeks: self.keep_weeks }
    }

    /// Keys come only from the environment, since a config file is often shared.
    pub(crate) fn s3(&self) -> S3Access {
        let mut access = S3Access::from_environment();
        access.endpoint = self.s3_endpoint.clone().or(access.endpoint);
        access.region = self.s3_region.clone().or(access.region);
        access
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let target = self.target.as_deref().map(Location::parse).transpose();
        target.map_err(|error| invalid(format!("backup.target: {error}")))?;
        self.interval()?;
        within("backup.keep_last", self.keep_last, 1..=MAX_KEPT)?;
        within("backup.keep_days", self.keep_days, 0..=MAX_KEPT)?;
        within("backup.keep_weeks", self.keep_weeks, 0..=MAX_KEPT)
    }

    /// Makes its relative paths count from the config file's folder.
    pub(super) fn rebase(&mut self, folder: &Path) {
        if let Some(Ok(Location::Folder(path))) = self.target.as_deref().map(Location::parse) {
            self.target = Some(folder.join(path).display().to_string());
        }
    }
}
