//! Funnels and totals.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use serde_json::{Value, json};
use worldd_voxel::PlayerId;

use crate::{Event, EventKind};

/// Sums up events, which must be added oldest first.
#[derive(Debug, Default)]
pub struct Report {
    by: Option<String>,
    events: u64,
    funnels: BTreeMap<String, Funnel>,
    /// By kind, name, detail and group.
    totals: BTreeMap<(EventKind, String, String, Option<String>), Total>,
}

#[derive(Debug, Default)]
struct Funnel {
    labels: BTreeMap<usize, String>,
    /// The furthest step of each player and run, and the first group that it was given.
    passes: HashMap<(Option<PlayerId>, String), (usize, Option<String>)>,
}

#[derive(Debug, Default)]
struct Total {
    count: u64,
    sum: f64,
    players: HashSet<PlayerId>,
}

impl Report {
    /// A report that is broken down by a field, or by none.
    pub fn new(by: Option<String>) -> Self {
        Self { by, ..Self::default() }
    }

    /// Counts an event.
    pub fn add(&mut self, mut event: Event) {
        self.events += 1;
        let group = self.by.as_ref().and_then(|field| event.fields.remove(field));
        if event.kind == EventKind::Funnel {
            let (funnel, step) = (self.funnels.entry(event.name).or_default(), event.value as usize);
            if !event.detail.is_empty() {
                funnel.labels.insert(step, event.detail);
            }
            let pass = funnel.passes.entry((event.player, event.run)).or_default();
            *pass = (pass.0.max(step), pass.1.take().or(group));
        } else {
            let total = self.totals.entry((event.kind, event.name, event.detail, group)).or_default();
            (total.count, total.sum) = (total.count + 1, total.sum + event.value);
            total.players.extend(event.player);
        }
    }

    /// As the HTTP API gives it. One who has reached a step counts for all before it.
    pub fn finish(self) -> Value {
        let mut funnels = Vec::new();
        for (name, Funnel { labels, passes }) in self.funnels {
            let steps = passes.values().map(|(step, _)| *step).max().unwrap_or(0);
            let mut groups = BTreeMap::<_, Vec<u64>>::new();
            for (step, group) in passes.into_values() {
                groups.entry(group).or_insert_with(|| vec![0; steps])[..step]
                    .iter_mut()
                    .for_each(|it| *it += 1);
            }
            for (group, counts) in groups {
                let step = |(step, count)| json!({"step": step, "label": labels.get(&step), "count": count});
                let steps: Vec<_> = (1..).zip(counts).map(step).collect();
                funnels.push(json!({"name": name, "group": group, "steps": steps}));
            }
        }
        let totals = self.totals.into_iter().map(|((kind, name, detail, group), Total { count, sum, players })| {
            json!({"kind": kind, "name": name, "detail": detail, "group": group, "count": count, "sum": sum,
                   "players": players.len()})
        });
        json!({"events": self.events, "funnels": funnels, "totals": totals.collect::<Vec<_>>()})
    }
}
