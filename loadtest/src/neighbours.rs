//! How fully a player in a crowd is kept up with those nearest to it.

use std::sync::atomic::{AtomicU32, Ordering};

use worldd_client::{Client, NodeId};

use crate::scenario::STEPS_PER_SECOND;

/// How many players watch their neighbours, and how many each watches.
pub const WATCHERS: u32 = 4;
const NEAREST: usize = 32;

/// A player counts as moving once it has not stood still for this many steps, so that the server knows of it too.
const MOVING_STEPS: u32 = STEPS_PER_SECOND / 2;

/// For how many steps each player has been moving. Only they know, since a watcher can't tell a neighbour that stands
/// from one that it is not told of.
pub struct Strides(Vec<AtomicU32>);

#[derive(Default)]
pub struct Neighbours {
    /// The nearest at the last look, each with its index and how often it has been updated since.
    nearest: Vec<(NodeId, usize, u64)>,
    tick: u64,
}

impl Strides {
    pub fn new(players: u32) -> Self {
        Self((0..players).map(|_| AtomicU32::new(0)).collect())
    }

    pub fn note(&self, player: u32, has_moved: bool) {
        let steps = &self.0[player as usize];
        steps.store(if has_moved { steps.load(Ordering::Relaxed) + 1 } else { 0 }, Ordering::Relaxed);
    }

    fn is_moving(&self, player: usize) -> bool {
        self.0.get(player).is_some_and(|steps| steps.load(Ordering::Relaxed) >= MOVING_STEPS)
    }
}

impl Neighbours {
    pub fn moved(&mut self, node: NodeId) {
        if let Ok(place) = self.nearest.binary_search_by_key(&node, |(node, ..)| *node) {
            self.nearest[place].2 += 1;
        }
    }

    /// Chooses the nearest anew. Returns how many updates of the old ones have come, and how many were due.
    pub fn look(&mut self, client: &Client, strides: &Strides) -> (f64, f64) {
        let (world, rules, at) = (client.world(), client.rules(), client.position());
        let ticks = world.tick().saturating_sub(std::mem::replace(&mut self.tick, world.tick()));
        let sends = ticks as f64 * f64::from(rules.send_rate) / f64::from(rules.tick_rate);
        let still_moving = self.nearest.iter().filter(|(_, player, _)| strides.is_moving(*player));
        let counts =
            still_moving.fold((0.0, 0.0), |(came, due), (.., times)| (came + *times as f64, due + sends));

        let mut others: Vec<_> =
            world.nodes().map(|(_, node)| (node.transform().position.distance(at), node)).collect();
        others.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let players =
            others.iter().filter_map(|(_, node)| Some((node.id(), index_of(node.player_name()?)?, 0)));
        self.nearest = players.filter(|(_, player, _)| strides.is_moving(*player)).take(NEAREST).collect();
        self.nearest.sort_unstable();
        counts
    }
}

pub fn name_of(player: u32) -> String {
    format!("load-{player}")
}

fn index_of(name: &str) -> Option<usize> {
    name.strip_prefix("load-")?.parse().ok()
}
