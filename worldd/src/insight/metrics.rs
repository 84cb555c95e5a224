//! The metrics that are read when they are asked for, in Prometheus' text format.

use std::fmt::{Display, Write};
use std::time::Duration;

use worldd_protocol::Traffic;

use super::clock::PHASES;
use crate::telemetry::Telemetry;

const COUNTER: &str = "counter";
const GAUGE: &str = "gauge";

/// The exporter's counters hold whole numbers only, and it can't leave out a figure that is no longer known.
#[derive(Default)]
struct Text(String);

pub fn render(telemetry: &Telemetry) -> String {
    let (mut text, host) = (Text::default(), telemetry.host());
    for (name, help, value) in [
        ("worldd_edits_total", "Edits applied.", host.edits),
        ("worldd_chunks_loaded_total", "Chunks loaded or generated.", host.chunks_loaded),
        ("worldd_chunks_unreadable_total", "Chunks that could not be read.", host.chunks_unreadable),
        ("worldd_room_restarts_total", "Rooms restarted from their last commit.", host.room_restarts),
        ("worldd_refused_logins_total", "Logins that were refused.", host.refused_logins),
    ] {
        text.one(COUNTER, name, help, value);
    }
    let requests = ["bucket_read", "bucket_write", "etcd"].into_iter().zip(telemetry.cluster_requests());
    text.each(
        COUNTER,
        "worldd_cluster_requests_total",
        "Requests to the bucket and to etcd.",
        "kind",
        requests,
    );
    let (process, disk) = telemetry.machine();
    for (name, help, value) in [
        ("worldd_players", "Players connected.", Some(host.players)),
        (
            "worldd_overload_level",
            "How much is given up to keep the tick, from 0 to 3.",
            Some(host.overload.into()),
        ),
        ("worldd_rooms", "Worlds and rooms that are open.", Some(host.rooms)),
        ("worldd_script_bytes", "The memory of their scripts.", Some(host.script_bytes)),
        ("worldd_cached_chunks", "Chunks in memory.", Some(host.cached_chunks)),
        ("worldd_cached_bytes", "The memory that they take.", Some(host.cached_bytes)),
        ("worldd_read_only", "1 while the disk is full or failing.", Some(host.is_read_only.into())),
        ("worldd_store_bytes", "The size of the store's files.", disk.store_bytes),
        ("worldd_disk_free_bytes", "The space that is left on the store's disk.", disk.free_bytes),
        ("worldd_disk_bytes", "The size of that disk.", disk.total_bytes),
        (
            "worldd_backup_timestamp_seconds",
            "When the last backup succeeded, or 0.",
            Some(telemetry.backed_up_at.seconds()),
        ),
        (
            "worldd_certificate_expiry_timestamp_seconds",
            "When the operator's certificate expires, or 0.",
            Some(telemetry.certificate_ends_at.seconds()),
        ),
        ("process_start_time_seconds", "When the server started.", Some(telemetry.started_at.seconds())),
        ("process_resident_memory_bytes", "Resident memory.", process.resident_bytes),
        ("process_threads", "Threads.", process.threads),
        ("process_open_fds", "Open files and sockets.", process.open_files),
        ("process_max_fds", "The limit on those.", process.max_files),
    ] {
        value.into_iter().for_each(|value| text.one(GAUGE, name, help, value));
    }
    text.one(COUNTER, "process_cpu_seconds_total", "User and system time.", process.cpu_seconds);

    let (phases, bytes, files) = telemetry.with_ledger(|it, _| (it.phases, it.bytes, it.files.clone()));
    let phases = PHASES.into_iter().zip(phases.iter().map(Duration::as_secs_f64));
    text.each(COUNTER, "worldd_phase_seconds_total", "The time of all rooms' turns.", "phase", phases);
    let files = files.iter().map(|(file, time)| (&**file, time.as_secs_f64()));
    text.each(COUNTER, "worldd_script_seconds_total", "The time of scripts' handlers.", "file", files);
    let bytes = Traffic::NAMES.into_iter().zip(bytes);
    text.each(
        COUNTER,
        "worldd_frame_bytes_total",
        "The bytes of the frames made for clients.",
        "kind",
        bytes,
    );
    let help = "Connections that were turned away before their login.";
    text.each(COUNTER, "worldd_refused_connections_total", help, "reason", telemetry.refusals());
    text.each(GAUGE, "worldd_queue_length", "What waits in each queue.", "queue", telemetry.queues());
    text.each(GAUGE, "worldd_tasks", "Asynchronous tasks that are alive.", "runtime", telemetry.tasks());
    let version = [(env!("CARGO_PKG_VERSION"), 1)];
    text.each(GAUGE, "worldd_build_info", "Always 1, with the daemon's version.", "version", version);
    text.0
}

impl Text {
    fn one(&mut self, kind: &str, name: &str, help: &str, value: impl Display) {
        self.describe(kind, name, help);
        _ = writeln!(self.0, "{name} {value}");
    }

    fn each<'a>(
        &mut self,
        kind: &str,
        name: &str,
        help: &str,
        label: &str,
        values: impl IntoIterator<Item = (&'a str, impl Display)>,
    ) {
        self.describe(kind, name, help);
        for (text, value) in values {
            let text = text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
            _ = writeln!(self.0, "{name}{{{label}=\"{text}\"}} {value}");
        }
    }

    fn describe(&mut self, kind: &str, name: &str, help: &str) {
        _ = writeln!(self.0, "# HELP {name} {help}\n# TYPE {name} {kind}");
    }
}
