//! Where the output of a host and of its rooms goes, from any thread.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::sync::mpsc::UnboundedSender;
use worldd_chunk_store::Commit;
use worldd_host::{CallId, Output, Report, WorldId};

use super::workers::WorkQueue;
use super::{Caller, Dispatch, Liaison};
use crate::telemetry::Telemetry;
use crate::{Error, ErrorKind};

/// What the metrics call the queue of each lane.
const LANE_NAMES: [&str; 6] = ["chunks", "bulk", "plans", "reads", "rooms", "values"];
const LANES: usize = LANE_NAMES.len();

pub struct Outlets {
    /// By lane.
    pub queues: [Arc<WorkQueue>; LANES],
    pub callers: Arc<Mutex<HashMap<CallId, Caller>>>,
    commits: Sender<(WorldId, Commit)>,
    network: UnboundedSender<Dispatch>,
    liaison: Option<Liaison>,
    /// For how long movement is worth sending.
    freshness: Duration,
    telemetry: Option<Arc<Telemetry>>,
}

impl Outlets {
    pub fn new(
        commits: Sender<(WorldId, Commit)>,
        network: UnboundedSender<Dispatch>,
        liaison: Option<Liaison>,
        period: Duration,
    ) -> Self {
        Self {
            queues: Default::default(),
            callers: Arc::default(),
            commits,
            network,
            liaison,
            freshness: 2 * period,
            telemetry: None,
        }
    }

    pub fn report_to(&mut self, telemetry: &Arc<Telemetry>) {
        for (name, queue) in LANE_NAMES.into_iter().zip(&self.queues) {
            telemetry.watch_queue(name, queue, WorkQueue::length);
        }
        telemetry.watch_queue("calls", &self.callers, |callers| callers.lock().len());
        self.telemetry = Some(telemetry.clone());
    }

    /// A send fails only if its receiver has gone, and the host hears of that in its own way.
    pub fn hand_out(&self, output: Output) {
        let Output { commits, mut sends, closes, mut replies, work, cancelled, reports, missions, .. } =
            output;
        if let Some(Liaison { missions: cluster, fellowship }) = &self.liaison {
            missions.into_iter().for_each(|mission| _ = cluster.send(mission));
            // Another host may have the rooms by now.
            if (!sends.is_empty() || !replies.is_empty()) && !fellowship.holds_lease() {
                let unknown =
                    Error::new(ErrorKind::Failed, "this host has lost its lease, so the outcome is unknown");
                let is_harmless = |reply: &Result<_, Error>| {
                    reply.as_ref().is_err_and(|it| it.kind == ErrorKind::Unavailable)
                };
                replies
                    .iter_mut()
                    .filter(|it| !is_harmless(&it.1))
                    .for_each(|it| it.1 = Err(unknown.clone()));
                sends.clear();
            }
        }
        self.telemetry.iter().for_each(|telemetry| telemetry.handed_out(&sends, commits.len()));
        commits.into_iter().for_each(|commit| _ = self.commits.send(commit));
        if !sends.is_empty() || !closes.is_empty() {
            _ = self.network.send(Dispatch {
                sends,
                closes,
                stale_at: Some(Instant::now() + self.freshness),
            });
        }
        for (call, reply) in replies {
            let caller = self.callers.lock().remove(&call);
            caller.map(|caller| caller.reply.send(reply));
        }
        let mut lanes = [const { Vec::new() }; LANES];
        work.into_iter().for_each(|work| lanes[work.lane() as usize].push(work));
        self.queues.iter().zip(lanes).for_each(|(queue, added)| queue.update(added, &cancelled));
        for (room, report) in reports {
            match report {
                Report::Fault(fault) => tracing::error!(target: "script", "{room}: {fault}"),
                Report::Printed(line) => tracing::info!(target: "script", "{room}: {line}"),
            }
        }
    }
}
