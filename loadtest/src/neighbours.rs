//! How fully a player in a crowd is kept up with those nearest to it.

use std::sync::atomic::{AtomicU32, Ordering};

use worldd_client::session::Session;
use worldd_client::{Node, NodeId};

use crate::scenario::STEPS_PER_SECOND;

/// How many players watch their neighbours, and how many each watches.
pub const WATCHERS: usize = 4;
const NEAREST: usize = 32;

/// A player counts as moving once it has not stood still for this many steps, so that the server knows of it too.
const MOVING_STEPS: u32 = STEPS_PER_SECOND / 2;

/// For how many steps each player has been moving. Only they know, since a watcher can't tell a neighbour that stands
/// from one that it is not told of.
pub struct Strides(Vec<AtomicU32>);

#[derive(Default)]
pub struct Neighbours {
    /// The nearest at the last look, each with how often it has been updated since.
    nearest: Vec<(NodeId, u64)>,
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
            self.nearest[place].1 += 1;
        }
    }

    /// Chooses the nearest anew. Of those who are still among them, returns how many updates have come and were due.
    pub fn look(&mut self, session: &Session, strides: &Strides) -> (f64, f64) {
        let (world, rules) = (session.world(), session.rules());
        let ticks = world.tick().saturating_sub(std::mem::replace(&mut self.tick, world.tick()));
        let sends = ticks as f64 * f64::from(rules.send_rate) / f64::from(rules.tick_rate);

        // The server goes by its own place for the player, which trails the predicted one.
        let at = world.player().map_or(session.body().position(), |own| own.transform().position);
        let mut others: Vec<_> =
            world.nodes().map(|(_, node)| (node.transform().position.distance(at), node)).collect();
        others.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let is_moving = |(_, node): &&(f64, Node<'_>)| {
            node.player_name().and_then(index_of).is_some_and(|player| strides.is_moving(player))
        };
        let mut nearest: Vec<_> =
            others.iter().take(NEAREST).filter(is_moving).map(|(_, node)| (node.id(), 0)).collect();
        nearest.sort_unstable();

        let before = std::mem::replace(&mut self.nearest, nearest);
        let stayed = before.iter().filter(|(node, _)| self.nearest.binary_search(&(*node, 0)).is_ok());
        stayed.fold((0.0, 0.0), |(came, due), (_, times)| (came + *times as f64, due + sends))
    }
}

pub fn name_of(player: u32) -> String {
    format!("load-{player}")
}

pub fn index_of(name: &str) -> Option<usize> {
    name.strip_prefix("load-")?.parse().ok()
}
