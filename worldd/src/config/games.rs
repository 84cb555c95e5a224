//! The limits on a game.

use serde::{Deserialize, Serialize};
use worldd_host::GameSettings;
use worldd_script::ScriptLimits;

use super::within;
use crate::{Config, Error};

/// What each room's scripts may use.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ScriptConfig {
    /// The steps of one tick.
    pub steps_per_tick: u32,
    /// Their memory, in millions of bytes.
    pub memory_megabytes: u32,
}

/// The limits on rooms.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RoomConfig {
    /// The most throw-away rooms at once.
    pub max: u32,
}

/// What is kept of a game's events.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct AnalyticsConfig {
    /// For how many days.
    pub days: u16,
}

impl Default for ScriptConfig {
    fn default() -> Self {
        let ScriptLimits { steps_per_tick, memory_megabytes, .. } = ScriptLimits::default();
        Self { steps_per_tick, memory_megabytes }
    }
}

impl Default for RoomConfig {
    fn default() -> Self {
        Self { max: GameSettings::default().max_rooms as u32 }
    }
}

impl Default for AnalyticsConfig {
    fn default() -> Self {
        Self { days: GameSettings::default().analytics_days }
    }
}

impl Config {
    pub(super) fn check_games(&self) -> Result<(), Error> {
        let storage = &self.storage;
        let limits = [
            ("scripts.steps_per_tick", self.scripts.steps_per_tick, 10_000..=1_000_000_000),
            ("scripts.memory_megabytes", self.scripts.memory_megabytes, 1..=16_000),
            ("rooms.max", self.rooms.max, 0..=100_000),
            ("analytics.days", self.analytics.days.into(), 1..=3650),
            ("storage.game_keys", storage.game_keys, 0..=1_000_000_000),
            ("storage.game_value_bytes", storage.game_value_bytes, 1..=16 << 20),
            ("storage.game_writes_per_second", storage.game_writes_per_second, 1..=1_000_000),
            ("storage.game_reads_per_second", storage.game_reads_per_second, 1..=1_000_000),
            ("storage.player_keys", storage.player_keys, 0..=65_536),
            ("storage.player_value_bytes", storage.player_value_bytes, 1..=1 << 20),
            ("storage.player_writes_per_second", storage.player_writes_per_second, 1..=1_000_000),
            ("storage.player_reads_per_second", storage.player_reads_per_second, 1..=1_000_000),
        ];
        limits.into_iter().try_for_each(|(key, value, range)| within(key, value, range))
    }

    /// They have no game yet.
    pub(crate) fn games(&self) -> GameSettings {
        let ScriptConfig { steps_per_tick, memory_megabytes } = self.scripts;
        GameSettings {
            limits: ScriptLimits { steps_per_tick, memory_megabytes, storage: self.storage },
            max_rooms: self.rooms.max as usize,
            analytics_days: self.analytics.days,
            ..GameSettings::default()
        }
    }

    /// Takes a game's tick rate and view radius, each unless it is `fixed` or differs from the default.
    pub(crate) fn follow(&mut self, manifest: &worldd_game::Manifest, fixed: [bool; 2]) {
        let usual = Self::default();
        self.tick_rate = manifest
            .tick_rate
            .filter(|_| !fixed[0] && self.tick_rate == usual.tick_rate)
            .unwrap_or(self.tick_rate);
        self.view_radius = manifest
            .view_radius
            .filter(|_| !fixed[1] && self.view_radius == usual.view_radius)
            .unwrap_or(self.view_radius);
        self.send_rate = self.send_rate.map(|rate| rate.min(self.tick_rate));
    }
}
