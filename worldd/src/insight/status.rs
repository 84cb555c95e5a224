//! A daemon's state at a glance, for `worldd status` and the dashboard.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::ledger::{RECENT_SECONDS, milliseconds};
use super::machine::{Disk, Process};
use crate::runtime::Handle;

#[derive(Debug, Serialize, Deserialize)]
pub struct Status {
    pub ready: bool,
    /// Why it is not.
    pub trouble: Option<String>,
    /// Its name, in a cluster.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    pub version: String,
    pub started_at: String,
    pub uptime_seconds: u64,
    pub players: u64,
    pub rooms: u64,
    pub tick: Tick,
    pub overload: u8,
    pub read_only: bool,
    pub room_restarts: u64,
    pub refused_logins: u64,
    pub refused_connections: u64,
    pub edits: u64,
    pub sent_bytes_per_second: u64,
    pub queues: BTreeMap<String, u64>,
    pub cache: Cache,
    pub script_bytes: u64,
    pub disk: Disk,
    pub process: Process,
    pub backed_up_at: Option<String>,
    pub certificate_ends_at: Option<String>,
}

/// The recent ticks of all rooms.
#[derive(Debug, Serialize, Deserialize)]
pub struct Tick {
    pub period_ms: f64,
    pub count: u64,
    pub mean_ms: f64,
    pub longest_ms: f64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Cache {
    pub chunks: u64,
    pub bytes: u64,
    pub loaded: u64,
    pub unreadable: u64,
}

impl Status {
    /// It does not ask the tick, so it also answers while that is stuck.
    pub fn of(handle: &Handle) -> Self {
        let telemetry = &handle.telemetry;
        let (host, (process, disk)) = (telemetry.host(), telemetry.machine());
        let (now, (ticks, bytes)) = telemetry.with_ledger(|ledger, now| (now, ledger.lately(now)));
        let trouble = handle.unreadiness();
        Self {
            ready: trouble.is_none(),
            trouble,
            host: handle.cluster.as_ref().and_then(|cluster| cluster.name()),
            version: env!("CARGO_PKG_VERSION").into(),
            started_at: telemetry.started_at.text().unwrap_or_default(),
            uptime_seconds: now,
            players: host.players,
            rooms: host.rooms,
            tick: Tick {
                period_ms: milliseconds(telemetry.period()),
                count: ticks.count,
                mean_ms: milliseconds(ticks.total.div_f64(ticks.count.max(1) as f64)),
                longest_ms: milliseconds(ticks.longest),
            },
            overload: host.overload,
            read_only: host.is_read_only,
            room_restarts: host.room_restarts,
            refused_logins: host.refused_logins,
            refused_connections: telemetry.refusals().values().sum(),
            edits: host.edits,
            sent_bytes_per_second: bytes / now.clamp(1, RECENT_SECONDS),
            queues: telemetry.queues().into_iter().map(|(name, length)| (name.into(), length)).collect(),
            cache: Cache {
                chunks: host.cached_chunks,
                bytes: host.cached_bytes,
                loaded: host.chunks_loaded,
                unreadable: host.chunks_unreadable,
            },
            script_bytes: host.script_bytes,
            disk,
            process,
            backed_up_at: telemetry.backed_up_at.text(),
            certificate_ends_at: telemetry.certificate_ends_at.text(),
        }
    }
}
