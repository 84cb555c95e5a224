//! Who is who. Every process of a run works out the same cast, and plays its own stretch of it.

use crate::net::Transport;
use crate::plan::Plan;
use crate::scenario::Walk;

#[derive(Clone, Debug)]
pub struct Casting {
    /// Among all players of the run.
    pub index: u32,
    /// The behaviour's name, and how many have it.
    pub behaviour: String,
    pub alike: u32,
    /// Its place among those who share its field, and their number.
    pub field: (u32, u32),
    pub transport: Transport,
    /// Whether it is a whole client, and is checked in full. The others skim.
    pub is_verified: bool,
}

/// The players of the plan's shard.
pub fn cast(plan: &Plan) -> Vec<Casting> {
    let settings = &plan.scenario.settings;
    let behaviours = deal(settings.behaviours.iter().map(|(name, behaviour)| (name, behaviour.weight.0)));
    let mut cast = Vec::from_iter((0..plan.players).zip(behaviours).map(|(index, name)| Casting {
        index,
        behaviour: name.clone(),
        alike: 0,
        field: (0, 0),
        transport: Transport::Quic,
        is_verified: false,
    }));

    let field_of = |player: &Casting| match settings.behaviours[&player.behaviour].walk {
        Walk::Stand => Walk::Spread as u8,
        walk => walk as u8,
    };
    cast.sort_by_key(field_of);
    for field in cast.chunk_by_mut(|a, b| field_of(a) == field_of(b)) {
        let size = field.len() as u32;
        (0..).zip(field).for_each(|(place, player)| player.field = (place, size));
    }

    // Dealt behaviour by behaviour, so that each has its share of every transport.
    cast.sort_by(|a, b| a.behaviour.cmp(&b.behaviour));
    let mut transports = deal(settings.transports.iter().map(|(transport, weight)| (*transport, weight.0)));
    for alike in cast.chunk_by_mut(|a, b| a.behaviour == b.behaviour) {
        let size = alike.len() as u32;
        for (player, transport) in alike.iter_mut().zip(&mut transports) {
            (player.alike, player.transport) = (size, transport);
        }
    }

    // The same for the sample.
    cast.retain(|player| plan.shard.stretch(plan.players).contains(&player.index));
    cast.sort_by(|a, b| (a.transport, &a.behaviour).cmp(&(b.transport, &b.behaviour)));
    let (size, sample) = (cast.len(), plan.shard.stretch(plan.verify).len().max(1).min(cast.len()));
    (0..sample).for_each(|pick| cast[pick * size / sample].is_verified = true);
    cast.sort_by_key(|player| player.index);
    cast
}

/// Deals without end, so that at any time each has had as near its share as can be.
fn deal<T: Copy>(weights: impl Iterator<Item = (T, f64)>) -> impl Iterator<Item = T> {
    let mut accounts = Vec::from_iter(weights.map(|(item, weight)| (item, weight, 0.0)));
    let total: f64 = accounts.iter().map(|(_, weight, _)| weight).sum();
    std::iter::from_fn(move || {
        accounts.iter_mut().for_each(|(_, weight, owed)| *owed += *weight);
        let (item, _, owed) = accounts.iter_mut().min_by(|a, b| b.2.total_cmp(&a.2))?;
        *owed -= total;
        Some(*item)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shard::Shard;

    fn count(cast: &[Casting], is_wanted: impl Fn(&Casting) -> bool) -> usize {
        cast.iter().filter(|player| is_wanted(player)).count()
    }

    #[test]
    fn weights_are_met_within_each_behaviour_and_the_sample_has_some_of_all() {
        let cast = cast(&Plan::of_flags("--scenario mixed --players 200 --verify 100"));
        assert_eq!(count(&cast, |player| player.behaviour == "builder"), 40);
        assert_eq!(count(&cast, |player| player.transport == Transport::WebTransport), 140);
        let is_rare =
            |player: &Casting| player.behaviour == "builder" && player.transport == Transport::WebSocket;
        assert_eq!(count(&cast, is_rare), 4);
        assert_eq!(count(&cast, |player| player.is_verified), 100);
        assert_eq!(count(&cast, |player| player.is_verified && is_rare(player)), 2);
    }

    #[test]
    fn shards_play_each_player_once_and_in_the_same_part() {
        let plan = Plan::of_flags("--scenario mixed --players 101 --verify 10");
        let shard = |number| cast(&Plan { shard: Shard { number, count: 3 }, ..plan.clone() });
        let (whole, pieces) = (cast(&plan), [1, 2, 3].map(shard).concat());
        let parts = |cast: &[Casting]| {
            Vec::from_iter(cast.iter().map(|it| (it.index, it.behaviour.clone(), it.field, it.transport)))
        };
        assert_eq!(parts(&whole), parts(&pieces));
        assert_eq!(count(&pieces, |player| player.is_verified), 10);
    }
}
