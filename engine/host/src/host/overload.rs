//! Gives up more, level by level, while ticks overrun, and takes it back once they do not.

use worldd_protocol::CloseCode;
use worldd_sim::{ConnectionId, Strain};

use super::Host;
use crate::Claims;
use crate::login::Rejection;

/// The level is judged after this many beats. It rises if over a third have overrun, and falls if under a tenth have
/// in this many spans in a row.
const SPAN_BEATS: u32 = 60;
const CALM_SPANS: u32 = 3;

/// At the last level, one player is let in at every so many beats.
const BEATS_PER_JOIN: u64 = 6;

#[derive(Debug, Default)]
pub struct Governor {
    pub strain: Strain,
    beats: u32,
    overruns: u32,
    calm_spans: u32,
}

impl Governor {
    fn note(&mut self, has_overrun: bool) {
        (self.beats, self.overruns) = (self.beats + 1, self.overruns + u32::from(has_overrun));
        if self.beats < SPAN_BEATS {
            return;
        }
        let calm_spans = if 10 * self.overruns < SPAN_BEATS { self.calm_spans + 1 } else { 0 };
        let level =
            (self.strain as usize + usize::from(3 * self.overruns > SPAN_BEATS)).min(Strain::ALL.len() - 1);
        let strain = Strain::ALL[level.saturating_sub(usize::from(calm_spans == CALM_SPANS))];
        if strain != self.strain {
            tracing::info!(level = ?strain, "the overload has changed");
        }
        *self = Self { strain, calm_spans: calm_spans % CALM_SPANS, ..Self::default() };
    }
}

impl Host {
    /// Tells it whether the last beat's work took longer than a beat.
    pub fn note_beat(&mut self, has_overrun: bool) {
        self.governor.note(has_overrun);
    }

    /// Whether most rooms are still on a tick that has been followed by another beat. Runaway ones do not count.
    pub fn is_falling_behind(&self) -> bool {
        let rooms = || self.slots.values().filter(|slot| !slot.gauge.is_runaway);
        2 * rooms().filter(|slot| slot.is_lent && slot.is_due).count() > rooms().count()
    }

    /// Has the roster asked about a player whose proof has held, or has a guest wait.
    pub(super) fn admit(&mut self, connection: ConnectionId, claims: Option<Claims>) {
        let Some(login) = self.logins.get_mut(&connection) else { return };
        (login.claims, login.is_proved) = (claims, true);
        login.standings = self.cluster.as_ref().map_or(0, |cluster| cluster.standings);
        let has_admin_token = login.has_admin_token;
        self.name_hosts(connection);
        match !has_admin_token && (self.governor.strain == Strain::Joins || !self.queue.is_empty()) {
            true => self.queue.push_back(connection),
            false => self.knock(connection),
        }
    }

    /// At a beat, lets in those whose turn it is.
    pub(super) fn shorten_queue(&mut self) {
        self.queue.retain(|connection| self.logins.contains_key(connection));
        let most = match self.governor.strain {
            Strain::Joins => usize::from(self.stats.ticks.is_multiple_of(BEATS_PER_JOIN)),
            _ => 4,
        };
        for connection in self.queue.drain(..most.min(self.queue.len())).collect::<Vec<_>>() {
            self.knock(connection);
        }
    }

    /// Why a login has run out of time.
    pub(super) fn lateness(&self, connection: ConnectionId) -> Rejection {
        match self.queue.contains(&connection) {
            true => (CloseCode::Full, "the server is overloaded; try again in a minute".into()),
            false => (CloseCode::Timeout, "the login took too long".into()),
        }
    }
}
