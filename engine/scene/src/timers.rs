//! Timers, which count ticks and never read a clock.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use worldd_schema::NodeId;

use crate::error::at_most;
use crate::labels::check_name;
use crate::limits::{MAX_NODE_TIMERS, MAX_ROOM_TIMERS, MAX_TIMER_SECONDS};
use crate::{Changed, SavedTimer, Scene, SceneError};

/// Time is kept in parts of a tick. This many divide evenly by all small numbers, so that common periods never drift.
const TICK: u128 = 72_072_000;

pub(crate) const NODE_TIMERS: &str = "timers on a node";

/// A timer that has come due.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timer {
    /// The name that it was set under.
    pub name: String,
    /// The node that it belongs to, if any.
    pub node: Option<NodeId>,
}

impl Scene {
    /// Sets a timer to fire once, in the first later tick that is at least `seconds` after this one.
    ///
    /// It replaces any timer of the same name and node. A node's timers go, and are saved, with it.
    pub fn after(&mut self, seconds: f64, name: &str, node: Option<NodeId>) -> Result<(), SceneError> {
        self.set_timer(SavedTimer { name: name.into(), seconds, every: None }, node)
    }

    /// As [`Scene::after`], but it fires again every `seconds`, without drift and at most once in a tick.
    pub fn every(&mut self, seconds: f64, name: &str, node: Option<NodeId>) -> Result<(), SceneError> {
        self.set_timer(SavedTimer { name: name.into(), seconds, every: Some(seconds) }, node)
    }

    /// Stops a timer, and says whether there was one.
    pub fn cancel(&mut self, name: &str, node: Option<NodeId>) -> bool {
        let was_set = self.timers.remove(name, node);
        if was_set {
            self.mark_timers(node);
        }
        was_set
    }

    /// The seconds until a timer is due, if it is set.
    pub fn time_left(&self, name: &str, node: Option<NodeId>) -> Option<f64> {
        Some(self.seconds(self.timers.set.get(&node)?.get(name)?.due.saturating_sub(self.now())))
    }

    /// The next timer that is due, in order of time and then of setting. Those of nodes that are leaving don't fire.
    #[doc(hidden)]
    pub fn next_timer(&mut self) -> Option<Timer> {
        let now = self.now();
        loop {
            let timer = self.timers.queue.first_entry().filter(|first| first.key().0 <= now)?.remove();
            if timer.node.is_some_and(|node| !self.is_alive(node)) {
                // It stays set, to be saved if its node is being unloaded.
                continue;
            }
            let setting = self.timers.set.get_mut(&timer.node).and_then(|set| set.get_mut(&timer.name));
            match setting.and_then(|setting| Some((setting.period?, setting))) {
                Some((period, setting)) => {
                    setting.due = (setting.due + period).max(now + 1);
                    self.timers.queue.insert((setting.due, setting.order), timer.clone());
                }
                None => _ = self.timers.remove(&timer.name, timer.node),
            }
            self.mark_timers(timer.node);
            return Some(timer);
        }
    }

    /// The timers of a node or of the room, in order of setting.
    pub(crate) fn saved_timers(&self, node: Option<NodeId>) -> Vec<SavedTimer> {
        let mut set: Vec<_> = self.timers.set.get(&node).into_iter().flatten().collect();
        set.sort_by_key(|(_, setting)| setting.order);
        let save = |(name, setting): (&String, &Setting)| SavedTimer {
            name: name.clone(),
            seconds: self.seconds(setting.due.saturating_sub(self.now())),
            every: setting.period.map(|period| self.seconds(period)),
        };
        set.into_iter().map(save).collect()
    }

    /// Sets a timer that was checked.
    pub(crate) fn start_timer(&mut self, timer: SavedTimer, node: Option<NodeId>) {
        let parts = |seconds: f64| (seconds * self.parts_per_second()).round() as u128;
        // Never in this tick, or a timer that sets itself again would fire for ever.
        let due = self.now() + parts(timer.seconds).max(1);
        let period = timer.every.map(|seconds| parts(seconds).max(TICK));
        self.timers.insert(timer.name, node, due, period);
    }

    /// Every timer, in order of setting.
    pub(crate) fn exact_timers(&self) -> Vec<ExactTimer> {
        let all =
            self.timers.set.iter().flat_map(|(node, set)| set.iter().map(move |(name, it)| (node, name, it)));
        let mut all: Vec<_> = all.collect();
        all.sort_by_key(|(.., setting)| setting.order);
        let exact = |(node, name, setting): (&Option<NodeId>, &String, &Setting)| ExactTimer {
            name: name.clone(),
            node: *node,
            parts: setting.due.saturating_sub(self.now()) as u64,
            period: setting.period.map(|period| period as u64),
        };
        all.into_iter().map(exact).collect()
    }

    /// Sets those again, of a room that had some tick rate.
    pub(crate) fn resume_timers(&mut self, timers: &[ExactTimer], tick_rate: u16) {
        let own_rate = u128::from(self.tick_rate);
        let scaled = |parts: u64| u128::from(parts) * own_rate / u128::from(tick_rate.max(1));
        for ExactTimer { name, node, parts, period } in timers {
            if node.is_none_or(|node| self.contains(node)) {
                let period = period.map(|period| scaled(period).max(TICK));
                self.timers.insert(name.clone(), *node, self.now() + scaled(*parts), period);
            }
        }
    }

    fn set_timer(&mut self, timer: SavedTimer, node: Option<NodeId>) -> Result<(), SceneError> {
        timer.check()?;
        let (limit, what) = match node {
            Some(node) => self.require(node).map(|_| (MAX_NODE_TIMERS, NODE_TIMERS))?,
            None => (MAX_ROOM_TIMERS, "timers of no node"),
        };
        if let Some(set) = self.timers.set.get(&node).filter(|set| !set.contains_key(&timer.name)) {
            at_most(set.len() + 1, limit, what)?;
        }
        self.start_timer(timer, node);
        self.mark_timers(node);
        Ok(())
    }

    fn mark_timers(&mut self, node: Option<NodeId>) {
        if let Some(slot) = node.and_then(|node| self.slot(node)) {
            self.mark(slot, Changed::TIMERS);
        }
    }

    fn now(&self) -> u128 {
        u128::from(self.tick) * TICK
    }

    fn seconds(&self, parts: u128) -> f64 {
        (parts as f64 / self.parts_per_second()).min(MAX_TIMER_SECONDS)
    }

    fn parts_per_second(&self) -> f64 {
        f64::from(self.tick_rate) * TICK as f64
    }
}

impl SavedTimer {
    pub(crate) fn check(&self) -> Result<(), SceneError> {
        check_name(&self.name)?;
        let mut times = std::iter::once(self.seconds).chain(self.every);
        let bad = times.find(|seconds| !(0.0..=MAX_TIMER_SECONDS).contains(seconds));
        bad.map_or(Ok(()), |seconds| Err(SceneError::BadSeconds(seconds)))
    }
}

/// A timer in an image. Its times are in parts of a tick.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ExactTimer {
    name: String,
    node: Option<NodeId>,
    parts: u64,
    period: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Timers {
    set: BTreeMap<Option<NodeId>, BTreeMap<String, Setting>>,
    /// By `due` and `order`.
    queue: BTreeMap<(u128, u64), Timer>,
    settings: u64,
}

struct Setting {
    due: u128,
    order: u64,
    period: Option<u128>,
}

impl Timers {
    pub fn forget(&mut self, node: NodeId) {
        for setting in self.set.remove(&Some(node)).unwrap_or_default().values() {
            self.queue.remove(&(setting.due, setting.order));
        }
    }

    pub fn len(&self) -> usize {
        self.queue.len()
    }

    fn insert(&mut self, name: String, node: Option<NodeId>, due: u128, period: Option<u128>) {
        self.remove(&name, node);
        self.settings += 1;
        self.queue.insert((due, self.settings), Timer { name: name.clone(), node });
        self.set.entry(node).or_default().insert(name, Setting { due, order: self.settings, period });
    }

    fn remove(&mut self, name: &str, node: Option<NodeId>) -> bool {
        let Some(set) = self.set.get_mut(&node) else { return false };
        let Some(setting) = set.remove(name) else { return false };
        if set.is_empty() {
            self.set.remove(&node);
        }
        self.queue.remove(&(setting.due, setting.order));
        true
    }
}
