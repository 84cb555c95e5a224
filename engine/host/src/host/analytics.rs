//! Gathering the rooms' events, so that they take one write a second and a report has all of them.

use std::ops::RangeInclusive;
use std::time::Duration;

use worldd_data::{Event, ExportFormat};

use super::Host;
use crate::depot::Chore;
use crate::history::moment;
use crate::io::{Task, URGENT};
use crate::{AdminError, CallId, WorldId};

const GATHER_FOR: Duration = Duration::from_secs(1);
const DROP_OLD_EVERY: Duration = Duration::from_hours(1);
const MILLIS_PER_DAY: u64 = 86_400_000;

/// Beyond these, events are dropped while the disk is behind.
const MAX_GATHERED: usize = 1 << 20;

/// Which events to sum up or to export.
#[derive(Clone, Debug)]
pub struct AnalyticsQuery {
    /// In milliseconds since 1970.
    pub times: RangeInclusive<u64>,
    /// Only the funnel, the level, the currency or the event of this name.
    pub name: Option<String>,
    /// The field to break a report down by.
    pub by: Option<String>,
    /// The form of an export, or none for a report.
    pub export: Option<ExportFormat>,
}

#[derive(Default)]
pub struct Events {
    gathered: Vec<Event>,
    since: Duration,
    /// The reports that wait for those, and the ones that wait for the write which is under way, if one is.
    reports: Vec<(CallId, AnalyticsQuery)>,
    writing: Option<Vec<(CallId, AnalyticsQuery)>>,
    drop_old_at: Duration,
}

impl AnalyticsQuery {
    /// The times between two moments, each a while ago such as `2h` or a time in UTC. `now` is in milliseconds.
    pub fn between(
        since: Option<&str>,
        until: Option<&str>,
        now: u64,
    ) -> Result<RangeInclusive<u64>, AdminError> {
        let read = |text: Option<&str>, otherwise| text.map_or(Ok(otherwise), |text| moment(text, now));
        Ok(read(since, 0)?..=read(until, u64::MAX)?)
    }
}

impl Events {
    pub fn is_gathering(&self) -> bool {
        !self.gathered.is_empty()
    }

    /// Drops a player's events, and returns whether none is on its way to the store.
    pub fn forget(&mut self, player: worldd_voxel::PlayerId) -> bool {
        self.gathered.retain(|event| event.player != Some(player));
        self.writing.is_none()
    }

    pub fn is_stored(&self) -> bool {
        self.gathered.is_empty() && self.writing.is_none()
    }
}

impl Host {
    pub(super) fn gather_events(&mut self, room: WorldId, events: Vec<Event>) {
        if self.events.gathered.is_empty() {
            self.events.since = self.now;
        }
        if self.slots[&room].trial.is_none() && self.events.gathered.len() < MAX_GATHERED {
            self.events.gathered.extend(events);
        }
    }

    pub(super) fn ask_for_report(&mut self, call: CallId, query: AnalyticsQuery) {
        self.events.reports.push((call, query));
    }

    pub(super) fn store_events(&mut self) {
        let events = &mut self.events;
        let is_due = self.stopping || !events.reports.is_empty() || self.now >= events.since + GATHER_FOR;
        let is_held_back = self.disk.is_failing() && !self.stopping && events.reports.is_empty();
        if events.writing.is_some() || !is_due || is_held_back {
            return;
        }
        events.writing = Some(std::mem::take(&mut events.reports));
        if events.gathered.is_empty() {
            return self.events_stored();
        }
        let oldest =
            self.clock.saturating_sub(u64::from(self.settings.games.analytics_days) * MILLIS_PER_DAY);
        let keep_from = (self.now >= events.drop_old_at).then_some(oldest);
        keep_from.inspect(|_| events.drop_old_at = self.now + DROP_OLD_EVERY);
        let gathered = std::mem::take(&mut events.gathered);
        self.chore(Task::Chore(Chore::Events(gathered, keep_from)));
    }

    pub(super) fn events_stored(&mut self) {
        for (call, query) in self.events.writing.take().unwrap_or_default() {
            self.out.ask(URGENT, Task::Chore(Chore::Report(call, query)));
        }
    }
}
