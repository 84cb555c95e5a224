//! The check of nodes: does each player hold the others that it should see, where they are, and no more?

use std::thread;
use std::time::Duration;

use anyhow::Result;
use foldhash::HashMap;
use worldd_client::{BlockPos, DVec3, Mirror, NodeId};
use worldd_protocol::View;

use crate::check::{Findings, RETRY_PAUSES_MS};
use crate::process::ensure_uninterrupted;
use crate::swarm::{Order, Swarm};

/// Nodes are sent up to this many chunks away, however large the view.
pub const MAX_NODE_RADIUS: u8 = 8;

/// Places travel in 256ths of a block, and a player knows its own exactly.
const ROUNDING: f64 = 1.0 / 256.0;

/// What one player knows of itself and of the other players.
pub struct Sight {
    own: Option<Seen>,
    view: Option<View>,
    /// `None` if it skims, and so knows only its own place.
    others: Option<Vec<Seen>>,
}

struct Seen {
    /// Who it is. The same player has a new node after each return.
    player: u128,
    node: NodeId,
    position: DVec3,
}

/// Compares what each player holds with what the others know of themselves. The players must be at rest.
pub fn check(swarm: &Swarm) -> Result<Findings> {
    let (players, mut pauses) = (swarm.players(), RETRY_PAUSES_MS.into_iter());
    loop {
        ensure_uninterrupted()?;
        let findings = compare(&swarm.ask(&players, Order::Look));
        match pauses.next().filter(|_| findings.wrong > 0) {
            Some(pause) => thread::sleep(Duration::from_millis(pause)),
            None => return Ok(findings),
        }
    }
}

impl Sight {
    pub fn of(world: &Mirror, is_verified: bool) -> Self {
        let seen = |node: worldd_client::Node<'_>| {
            let player = u128::from_str_radix(node.field("player", "id")?.as_str()?, 16).ok()?;
            Some(Seen { player, node: node.id(), position: node.transform().position })
        };
        let others = is_verified.then(|| world.nodes().filter_map(|(_, node)| seen(node)).collect());
        Self { own: world.player().and_then(seen), view: world.view(), others }
    }
}

/// Whether a node must be in sight, and whether it may be: one that has entered stays for one more chunk.
pub fn is_in_sight(view: View, position: DVec3) -> (bool, bool) {
    let (chunk, radius) = (BlockPos::containing(position).chunk(), view.radius.min(MAX_NODE_RADIUS));
    let within = |radius| View { radius, ..view }.contains(chunk);
    (within(radius), within(radius + 1))
}

/// Players who are not this process's are nobody's concern.
fn compare(sights: &[(usize, Sight)]) -> Findings {
    let mut findings = Findings::default();
    let truths: Vec<_> =
        sights.iter().filter_map(|(index, sight)| Some((*index, sight.own.as_ref()?))).collect();
    let by_player: HashMap<_, _> = truths.iter().map(|(index, own)| (own.player, (*index, *own))).collect();
    for (index, Sight { own, view, others }) in sights {
        let Some(view) = view.filter(|_| own.is_some()) else {
            findings.fault(1, || format!("player {index} lacks its own node"));
            continue;
        };
        let Some(others) = others else { continue };
        for seen in others {
            let Some(&(other, truth)) = by_player.get(&seen.player) else { continue };
            if seen.node != truth.node || !is_in_sight(view, truth.position).1 {
                findings.fault(1, || format!("player {index} still holds a node of player {other}"));
            } else if !seen.position.abs_diff_eq(truth.position, ROUNDING) {
                let (held, true_place) = (seen.position, truth.position);
                findings
                    .fault(1, || format!("player {index} has player {other} at {held}, not {true_place}"));
            } else {
                findings.right += 1;
            }
        }
        let held: foldhash::HashSet<_> = others.iter().map(|seen| seen.node).collect();
        for (other, truth) in truths.iter().filter(|(other, _)| other != index) {
            let is_missing = is_in_sight(view, truth.position).0 && !held.contains(&truth.node);
            findings.fault(is_missing.into(), || format!("player {index} does not see player {other}"));
        }
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen(player: u8, x: f64) -> Seen {
        Seen { player: player.into(), node: NodeId(player.into()), position: DVec3::X * x }
    }

    /// What is found when the first of two players holds these, and the second stands at `x`.
    fn faults(x: f64, others: Vec<Seen>) -> Option<String> {
        let view = |x| Some(View::around(DVec3::X * x, 2));
        let first = Sight { own: Some(seen(1, 0.0)), view: view(0.0), others: Some(others) };
        let second = Sight { own: Some(seen(2, x)), view: view(1e3), others: None };
        compare(&[(0, first), (1, second)]).describe("faults")
    }

    #[test]
    fn each_kind_of_fault_is_found() {
        let says =
            |found: Option<String>, words| assert!(found.is_some_and(|it| it.contains(words)), "{words}");
        says(faults(40.0, vec![]), "does not see");
        says(faults(40.0, vec![seen(2, 40.01)]), "has player 1 at");
        says(faults(70.0, vec![seen(2, 70.0)]), "still holds");
        says(faults(40.0, vec![seen(2, 40.0), Seen { node: NodeId(9), ..seen(2, 40.0) }]), "still holds");
    }

    #[test]
    fn rounding_strangers_and_the_edge_of_sight_are_no_faults() {
        assert_eq!(faults(40.0, vec![seen(2, 40.001), seen(3, 500.0)]), None);
        assert_eq!([faults(50.0, vec![]), faults(50.0, vec![seen(2, 50.0)])], [None, None]);
    }
}
