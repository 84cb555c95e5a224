//! All that one tester has measured, in a form that adds up with that of others without loss.

use std::net::SocketAddr;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use worldd_protocol::short_hash;

use crate::args::Usage;
use crate::check::Findings;
use crate::plan::{Network, Plan};
use crate::relay::Counts;
use crate::requirement::Requirement;
use crate::scenario::Settings;
use crate::tally::Tally;
use crate::window::Window;

#[derive(Default, Serialize, Deserialize)]
pub struct Part {
    pub setup: Setup,
    /// The numbers of the shards that are in it.
    pub shards: Vec<u32>,
    pub tally: Tally,
    pub window: Window,
    pub relayed: Option<Counts>,
    pub nodes: Findings,
    pub chunks: Findings,
    pub edits: Findings,
    /// Beyond what the figures show.
    pub failures: Vec<String>,
    pub notes: Vec<String>,
    /// What a shard leaves to the merge.
    pub require: Vec<Requirement>,
}

/// What was run.
#[derive(Default, Serialize, Deserialize)]
pub struct Setup {
    pub scenario: String,
    pub address: String,
    pub players: u32,
    pub seconds: u32,
    pub view_radius: u8,
    pub horizon: u16,
    pub network: Network,
    pub shard_count: u32,
    /// The same for all shards that played together, and for no others.
    pub run: u64,
}

impl Part {
    /// The whole of a run, from all its parts in any order.
    pub fn merge(mut parts: Vec<Self>) -> Result<Self, Usage> {
        parts.sort_by(|a, b| a.shards.cmp(&b.shards));
        let numbers = Vec::from_iter(parts.iter().flat_map(|part| part.shards.clone()));
        let mut parts = parts.into_iter();
        let mut whole = parts.next().unwrap_or_default();
        let Setup { run, shard_count, .. } = whole.setup;
        if parts.as_slice().iter().any(|part| part.setup.run != run) {
            return Err(Usage("the reports are of shards that did not play together".into()));
        }
        if !numbers.iter().copied().eq(1..=shard_count) {
            return Err(Usage(format!(
                "each of the {shard_count} shards is needed once, and these are {numbers:?}"
            )));
        }
        parts.for_each(|part| whole.absorb(part));
        Ok(whole)
    }

    /// A check's findings. One that could not be made is entered as a failure.
    pub fn enter(&mut self, subject: &str, findings: Result<Findings>) -> Findings {
        let fail = |error: &anyhow::Error| {
            self.failures.push(format!("the {subject} could not be checked: {error:#}"))
        };
        findings.inspect_err(fail).unwrap_or_default()
    }

    fn absorb(&mut self, other: Self) {
        self.shards.extend(other.shards);
        self.window.absorb(other.window, [self.tally.joined, other.tally.joined]);
        self.tally.absorb(other.tally);
        other.relayed.inspect(|counts| *self.relayed.get_or_insert_default() += *counts);
        self.nodes.absorb(other.nodes);
        self.chunks.absorb(other.chunks);
        self.edits.absorb(other.edits);
        for (own, lines) in [(&mut self.failures, other.failures), (&mut self.notes, other.notes)] {
            let new = Vec::from_iter(lines.into_iter().filter(|line| !own.contains(line)));
            own.extend(new);
        }
    }
}

impl Setup {
    pub fn new(plan: &Plan, address: SocketAddr, view_radius: u8) -> Self {
        Self {
            scenario: plan.scenario.source.name.clone(),
            address: address.to_string(),
            players: plan.players,
            seconds: plan.seconds,
            view_radius,
            horizon: plan.horizon,
            network: plan.network,
            shard_count: plan.shard.count,
            run: 0,
        }
    }
}

/// Tells apart plans whose shards would not make one run.
pub fn fingerprint(plan: &Plan) -> String {
    let Plan { scenario, players, seconds, view_radius, arrival_interval, network, shard, .. } = plan;
    let Settings { light, definitions, transports, behaviours, .. } = &scenario.settings;
    let scenario = (light, definitions, plan.horizon, transports, behaviours);
    let facts = (scenario, players, seconds, view_radius, arrival_interval, network, shard.count);
    format!("{:032x}", u128::from_le_bytes(short_hash(format!("{facts:?}").as_bytes())))
}
