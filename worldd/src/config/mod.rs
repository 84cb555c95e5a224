//! A daemon's settings, and the TOML file that holds them. `docs/configuration.md` lists every key.

mod backup;
pub(crate) mod cluster;
mod environment;
mod file;
mod games;
mod limits;
mod tls;
mod tokens;
mod web;

use std::fmt::Display;
use std::net::{SocketAddr, ToSocketAddrs};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use worldd_host::{Policy, RoomSettings};
use worldd_protocol::{MAX_HORIZON, MAX_VIEW_RADIUS, Rules};

pub use self::backup::BackupConfig;
pub use self::cluster::ClusterConfig;
pub use self::games::{AnalyticsConfig, RoomConfig, ScriptConfig};
pub use self::limits::LimitConfig;
pub use self::tls::TlsConfig;
pub use self::tokens::TokenConfig;
pub use self::web::WebConfig;
use crate::{Error, ErrorKind, Role, RoleLimits, SettingsChange, StorageLimits, WalkSettings};

/// A daemon's settings. Start from [`Config::default`] or [`Config::read`], and set fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Config {
    /// The folder for the store, the certificate and the admin token.
    pub data: PathBuf,
    /// A game's folder or packed file.
    pub game: Option<PathBuf>,
    /// The UDP address for players, as `HOST:PORT`.
    pub listen: String,
    /// The TCP address for the HTTP API, the viewer and WebSockets.
    pub http: String,
    /// Ticks per second.
    pub tick_rate: u16,
    /// Sends to each client per second; by default 20, or the tick rate if that is lower.
    pub send_rate: Option<u16>,
    /// The largest view radius, in chunks.
    pub view_radius: u8,
    /// How far the horizon may reach, in blocks. With 0 there is none.
    pub horizon: u16,
    /// The memory for chunks, in millions of bytes.
    pub cache_megabytes: u32,
    /// With less free on the disk, edits are refused. In millions of bytes.
    pub reserve_megabytes: u32,
    /// The world that is made at the start, if it does not exist.
    pub world: WorldConfig,
    /// The limits on players.
    pub players: PlayerConfig,
    /// Whether strangers may join, and what builders may do.
    pub guests: GuestConfig,
    /// The limits on builders' edits.
    pub builders: RoleLimits,
    /// The limits on moderators' edits.
    pub moderators: RoleLimits,
    /// The outside issuer whose tokens are taken.
    pub tokens: TokenConfig,
    /// How players walk.
    pub walking: WalkSettings,
    /// What a game's scripts may use.
    pub scripts: ScriptConfig,
    /// The limits on rooms.
    pub rooms: RoomConfig,
    /// The limits on what a game stores.
    pub storage: StorageLimits,
    /// What is kept of a game's events.
    pub analytics: AnalyticsConfig,
    /// What browsers are served, and which may connect.
    pub web: WebConfig,
    /// The certificate that the operator brings.
    pub tls: TlsConfig,
    /// The limits on connections and requests.
    pub limits: LimitConfig,
    /// Backups on a schedule.
    pub backup: BackupConfig,
    /// Being one of several hosts.
    pub cluster: ClusterConfig,
    /// The numbers of threads.
    pub threads: ThreadConfig,
}

/// The world that a daemon makes at its start. A generator or a seed that is given must match a world that exists.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct WorldConfig {
    /// Its name.
    pub name: String,
    /// Its generator; by default `terrain`.
    pub generator: Option<String>,
    /// Its seed; by default 0. A negative one stands for the unsigned number with the same bits.
    pub seed: Option<i64>,
    /// Whether it has light. This and all below are stored in the world, and stay as they are unless given.
    pub light: Option<bool>,
    /// The level, from 0 to 15, below which clients show no shade.
    pub ambient: Option<u8>,
    /// For how many days an edit can be undone. With 0, history is off.
    pub history_days: Option<u16>,
    /// How far walkers and bodies may go from 0, along X and along Z.
    pub border: Option<u32>,
    /// The height below which they have fallen out of the world.
    pub lowest: Option<i32>,
    /// Whether its chunks are stored in the dense code.
    pub dense: Option<bool>,
}

/// The limits on players.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PlayerConfig {
    /// The most at once.
    pub max: u32,
    /// The most from one address; by default 64, and any number from loopback.
    pub per_address: Option<u32>,
    /// How many whole views' worth of chunks each but an admin may take in. With 0 there is no limit.
    pub views_per_minute: u32,
    /// Whether clients say where their players are, instead of sending commands that the server runs.
    pub trusted_moves: bool,
    /// The highest speed of such moves, in blocks per second.
    pub max_speed: f64,
    /// What each is sent of chunks, deltas and node events.
    pub send_budget_bytes_per_second: u32,
    /// What each is sent of others' movement.
    pub movement_budget_bytes_per_second: u32,
    /// Whether chunks that no open path leads to are kept from them.
    pub hide_sealed_chunks: bool,
}

/// Whether strangers may join, and what builders may do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct GuestConfig {
    /// Whether they may join; by default only if `listen` is a loopback address.
    pub enabled: Option<bool>,
    /// The role of a player who has been given none.
    pub role: Role,
    /// Whether they may teleport; by default likewise, unless the game has scripts.
    pub teleport: Option<bool>,
    /// How far from their eyes they may edit, in blocks.
    pub reach: f64,
    /// How many cells they may edit each second.
    pub cells_per_second: u32,
    /// Whether they may make bulk edits, anywhere.
    pub bulk_edits: bool,
    /// Whether they may undo and redo their own edits.
    pub undo: bool,
}

/// The numbers of threads. Each is by default worked out from the number of cores.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ThreadConfig {
    /// For loading and generating chunks.
    pub workers: Option<u16>,
    /// For QUIC.
    pub network: Option<u16>,
    /// For the part of a tick that serves clients.
    pub tick: Option<u16>,
    /// For rooms, when there are several.
    pub rooms: Option<u16>,
}

impl Default for Config {
    fn default() -> Self {
        let RoomSettings { rules, .. } = RoomSettings::default();
        Self {
            data: "worldd-data".into(),
            game: None,
            listen: "127.0.0.1:5566".into(),
            http: "127.0.0.1:5566".into(),
            tick_rate: rules.tick_rate,
            send_rate: None,
            view_radius: rules.max_view_radius,
            horizon: rules.max_horizon,
            cache_megabytes: 256,
            reserve_megabytes: 200,
            world: WorldConfig::default(),
            players: PlayerConfig::default(),
            guests: GuestConfig::default(),
            builders: RoleLimits::default(),
            moderators: RoleLimits::default(),
            tokens: TokenConfig::default(),
            walking: WalkSettings::default(),
            scripts: ScriptConfig::default(),
            rooms: RoomConfig::default(),
            storage: StorageLimits::default(),
            analytics: AnalyticsConfig::default(),
            web: WebConfig::default(),
            tls: TlsConfig::default(),
            limits: LimitConfig::default(),
            backup: BackupConfig::default(),
            cluster: ClusterConfig::default(),
            threads: ThreadConfig::default(),
        }
    }
}

impl Default for WorldConfig {
    fn default() -> Self {
        Self {
            name: "main".into(),
            generator: None,
            seed: None,
            light: None,
            ambient: None,
            history_days: None,
            border: None,
            lowest: None,
            dense: None,
        }
    }
}

impl Default for PlayerConfig {
    fn default() -> Self {
        let room = RoomSettings::default();
        Self {
            max: 10_000,
            per_address: None,
            views_per_minute: room.views_per_minute,
            trusted_moves: room.rules.trusted_moves,
            max_speed: room.rules.max_speed,
            send_budget_bytes_per_second: room.send_budget_bytes_per_second,
            movement_budget_bytes_per_second: room.movement_budget_bytes_per_second,
            hide_sealed_chunks: room.hides_sealed_chunks,
        }
    }
}

impl Default for GuestConfig {
    fn default() -> Self {
        let RoomSettings { rules, .. } = RoomSettings::default();
        let Rules { reach, cells_per_second, bulk_edits, undo, .. } = rules;
        Self { enabled: None, role: Role::Builder, teleport: None, reach, cells_per_second, bulk_edits, undo }
    }
}

impl Config {
    /// Reads a TOML file. A relative `data`, `game` or `web.root` in it counts from the file's folder.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let read = || {
            let table = file::read_table(path)?;
            let has_data = table.contains_key("data");
            let mut config: Self = table
                .try_into()
                .map_err(|error: toml::de::Error| error.to_string().trim().replace('\n', " "))?;
            if has_data {
                config.data = path.parent().unwrap_or(path).join(config.data);
            }
            config.game = config.game.map(|game| path.parent().unwrap_or(path).join(game));
            config.web.root = config.web.root.map(|root| path.parent().unwrap_or(path).join(root));
            config.tokens.rebase(path.parent().unwrap_or(path));
            config.tls.rebase(path.parent().unwrap_or(path));
            config.backup.rebase(path.parent().unwrap_or(path));
            config.cluster.rebase(path.parent().unwrap_or(path));
            config.check().map_err(|error| error.message)?;
            Ok(config)
        };
        read().map_err(|cause: String| invalid(format!("{}: {cause}", path.display())))
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let Self { players, guests, threads, .. } = self;
        within("tick_rate", self.tick_rate, 15..=60)?;
        within("send_rate", self.send_rate.unwrap_or(1), 1..=self.tick_rate)?;
        within("view_radius", self.view_radius, 1..=MAX_VIEW_RADIUS)?;
        within("horizon", self.horizon, 0..=MAX_HORIZON)?;
        within("players.max", players.max, 1..=1_000_000)?;
        within("players.max_speed", players.max_speed, 1.0..=1e6)?;
        within(
            "players.send_budget_bytes_per_second",
            players.send_budget_bytes_per_second,
            10_000..=1_000_000_000,
        )?;
        within(
            "players.movement_budget_bytes_per_second",
            players.movement_budget_bytes_per_second,
            1000..=200_000,
        )?;
        within("guests.reach", guests.reach, 0.0..=512.0)?;
        within("guests.cells_per_second", guests.cells_per_second, 8..=1_000_000)?;
        for (key, count) in [
            ("threads.workers", threads.workers),
            ("threads.network", threads.network),
            ("threads.tick", threads.tick),
            ("threads.rooms", threads.rooms),
        ] {
            within(key, count.unwrap_or(1), 1..=1024)?;
        }
        self.web.check()?;
        within("players.per_address", players.per_address.unwrap_or(1), 1..=1_000_000)?;
        if guests.role > Role::Builder {
            return Err(invalid(format!("guests.role is {}, and must be visitor or builder", guests.role)));
        }
        self.tokens.check()?;
        self.tls.check()?;
        self.limits.check()?;
        self.backup.check()?;
        self.cluster.check()?;
        self.check_games()?;
        self.walking.check().map_err(|error| invalid(format!("walking.{error}")))?;
        self.world.settings().check().map_err(|error| invalid(format!("world.{error}")))?;
        worldd_host::world_name(&self.world.name).map(drop)
    }

    pub(crate) fn room(&self) -> RoomSettings {
        let mut room = RoomSettings::default();
        let rules = &mut room.rules;
        rules.send_rate = self.send_rate.unwrap_or(rules.send_rate.min(self.tick_rate));
        (rules.tick_rate, rules.max_view_radius) = (self.tick_rate, self.view_radius);
        (rules.max_speed, rules.reach) = (self.players.max_speed, self.guests.reach);
        (rules.trusted_moves, rules.max_horizon) = (self.players.trusted_moves, self.horizon);
        rules.cells_per_second = self.guests.cells_per_second;
        (rules.bulk_edits, rules.undo) = (self.guests.bulk_edits, self.guests.undo);
        room.send_budget_bytes_per_second = self.players.send_budget_bytes_per_second;
        room.movement_budget_bytes_per_second = self.players.movement_budget_bytes_per_second;
        (room.walking, room.hides_sealed_chunks) = (self.walking, self.players.hide_sealed_chunks);
        room.views_per_minute = self.players.views_per_minute;
        room.parallel = self.threads.for_tick() > 1;
        room
    }
}

impl WorldConfig {
    pub(crate) fn settings(&self) -> SettingsChange {
        let mut change = SettingsChange::default();
        (change.light, change.ambient, change.history_days) = (self.light, self.ambient, self.history_days);
        (change.border, change.lowest, change.dense) = (self.border, self.lowest, self.dense);
        change
    }
}

impl Config {
    /// Unless they are set, guests' rights hold only where no other machine is meant to reach either port.
    pub(crate) fn policy(&self) -> Result<Policy, Error> {
        let ports = [address("listen", &self.listen)?, address("http", &self.http)?];
        let is_private = ports.iter().all(|port| port.ip().to_canonical().is_loopback())
            && self.web.hosts.is_empty()
            && self.tls.proxies.is_empty();
        let allowed = |setting: Option<bool>| setting.unwrap_or(is_private);
        Ok(Policy {
            admin_token: Default::default(),
            guest_role: self.guests.role,
            builders: self.builders.clone(),
            moderators: self.moderators.clone(),
            per_address: self.players.per_address,
            guests: allowed(self.guests.enabled),
            guests_teleport: allowed(self.guests.teleport),
        })
    }
}

impl ThreadConfig {
    pub(crate) fn for_workers(&self) -> usize {
        self.workers.map_or(cores(), usize::from)
    }

    /// One thread does a given amount of QUIC for less CPU than several do.
    pub(crate) fn for_network(&self) -> usize {
        self.network.map_or((cores() / 2).max(1), usize::from)
    }

    /// More than the cores, so that a few rooms which hang leave threads for the others.
    pub(crate) fn for_rooms(&self) -> usize {
        self.rooms.map_or(cores().max(4), usize::from)
    }

    pub(crate) fn for_tick(&self) -> usize {
        self.tick.map_or((cores() / 4).max(1), usize::from)
    }
}

/// The address that a setting names.
pub(crate) fn address(key: &str, text: &str) -> Result<SocketAddr, Error> {
    let found = text.trim().to_socket_addrs().map(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    found
        .ok()
        .flatten()
        .ok_or_else(|| invalid(format!("{key} is {text:?}, which is not an address such as 127.0.0.1:5566")))
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

fn within<T: PartialOrd + Display>(key: &str, value: T, range: RangeInclusive<T>) -> Result<(), Error> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(invalid(format!("{key} is {value}, and must be from {} to {}", range.start(), range.end())))
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::Invalid, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: impl AsRef<[u8]>) -> Result<Config, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        Config::read(&file).map_err(|error| error.message)
    }

    #[test]
    fn ordinary_variation_reads_the_same() {
        let clean = read("tick_rate = 30\n[guests]\nreach = 5.0\n").unwrap();
        assert_eq!((clean.tick_rate, clean.guests.reach), (30, 5.0));
        let loose = "\u{feff}Tick-Rate=30  \r\n\r\n [ GUESTS ]\r\n\treach = 5";
        assert_eq!(read(loose), Ok(clean.clone()));
        assert_eq!(read(loose.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), Ok(clean));
        assert_eq!(read(""), Ok(Config::default()));
        assert_eq!(read("walking.mode = ' No-Clip'").unwrap().walking.mode, crate::WalkMode::NoClip);
    }

    #[test]
    fn a_mistake_is_named_with_its_mend() {
        for (text, part) in [
            ("tick_rat = 30", "did you mean \"tick_rate\""),
            ("seed = 1", "did you mean \"world.seed\""),
            ("sead = 1", "did you mean \"world.seed\""),
            ("[guest]\nreach = 1", "did you mean \"guests\""),
            ("[players]\nview_radius = 3", "did you mean \"view_radius\""),
            ("zzzzzz = 1", "the keys are"),
            ("guests = true", "is a section"),
            ("tick_rate = 30\nTICK_RATE = 40", "given twice"),
            ("tick_rate = 5", "from 15 to 60"),
            ("tick_rate = 20\nsend_rate = 30", "from 1 to 20"),
            ("tick_rate = \"fast\"", "tick_rate"),
            ("[players]\nmax_speed = nan", "players.max_speed"),
            ("\ntick_rate = ", "line 2"),
        ] {
            let error = read(text).unwrap_err();
            assert!(error.contains(part), "{text}: {error}");
        }
    }

    #[test]
    fn guests_are_on_by_default_only_on_loopback() {
        let allows = |text: &str| {
            let policy = read(text).unwrap().policy().unwrap();
            (policy.guests, policy.guests_teleport)
        };
        assert_eq!(["", "listen = '[::1]:1'"].map(allows), [(true, true); 2]);
        let open = [
            "listen = '0.0.0.0:1'",
            "listen = '[::]:1'",
            "http = '0.0.0.0:1'",
            "web.hosts = ['example.org']",
        ];
        assert_eq!(open.map(allows), [(false, false); 4]);
        assert_eq!(allows("listen = '0.0.0.0:1'\nguests.enabled = true"), (true, false));
        assert_eq!(allows("guests.enabled = false"), (false, true));
    }

    #[test]
    fn the_reference_has_every_key_and_default() {
        let page =
            |name| std::fs::read_to_string(format!("{}/../docs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let walking = page("walking.md");
        let defaults = serde_json::to_value(Config::default()).unwrap();
        for key in file::known_keys() {
            if let Some(name) = key.strip_prefix("walking.") {
                assert!(walking.contains(&format!("`{name}`")), "docs/walking.md lacks {name}");
                continue;
            }
            let default = defaults.pointer(&format!("/{}", key.replace('.', "/"))).unwrap();
            let row =
                if default.is_null() { format!("| `{key}` |") } else { format!("| `{key}` | `{default}` |") };
            let name = match key.split('.').next() {
                Some("tls") => "tls.md",
                Some("limits") => "limits.md",
                Some("builders" | "moderators" | "tokens") => "access.md",
                Some("backup") => "backups.md",
                Some("cluster") => "cluster.md",
                _ => "configuration.md",
            };
            assert!(page(name).contains(&row), "docs/{name} lacks the row {row}");
        }
    }
}
