//! What one process does in a run: its players join, play, rest and are checked.

use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;
use worldd_client::BlockPos;

use crate::cast::cast;
use crate::check::{self, Reference};
use crate::entrance::Entrance;
use crate::net::Dialer;
use crate::part::{Part, Setup};
use crate::plan::Plan;
use crate::player::{Player, Stage};
use crate::swarm::Swarm;
use crate::target::Target;
use crate::{floor, sight, window};

#[derive(Serialize, Deserialize)]
pub struct Played {
    pub part: Part,
    /// What the cells that were edited must hold. They have not been checked yet.
    pub expected: Vec<(BlockPos, String)>,
}

/// Plays the plan's shard. There is no entrance to the floor's server. `meet` waits for the other shards.
pub fn play(
    plan: &Plan,
    runtime: &Handle,
    target: &Target,
    entrance: Option<&Entrance>,
    meet: &mut dyn FnMut() -> Result<()>,
) -> Result<Played> {
    let (cast, api) = (cast(plan), target.api());
    let certificate = runtime.block_on(target.certificate())?;
    let dialer = runtime.block_on(async { Dialer::new(target, certificate, plan, &cast) })?;
    let stage = entrance.map(|entrance| Arc::new(Stage::new(plan, entrance, &cast)));
    meet()?;
    let swarm = Swarm::gather(runtime, plan, &cast, |seat, place| {
        let line = dialer.lines[place].clone();
        match &stage {
            Some(stage) => runtime.spawn(Player::new(seat, line, stage.clone()).play()),
            None => runtime.spawn(floor::play(seat, line, plan.seconds)),
        }
    })?;
    meet()?;
    // One reader is enough, and more would cost the server something.
    let read_server = (plan.shard.number == 1).then_some(|| api.metrics());
    let before = dialer.relayed().unwrap_or_default();
    let mut window = window::measure(&swarm, plan.seconds, read_server)?;
    window.relay_late_share = dialer.relayed().map_or(0.0, |after| after.late_share_since(before));
    swarm.wait_for_rest()?;
    meet()?;

    let view_radius = entrance.map_or(plan.view_radius, |entrance| entrance.view_radius);
    let setup = Setup::new(plan, target.address(), view_radius);
    let mut part = Part { setup, shards: vec![plan.shard.number], window, ..Part::default() };
    if let Some(entrance) = entrance {
        part.nodes = part.enter("nodes", sight::check(&swarm));
        let reference = Reference::new(target, entrance, runtime);
        part.chunks = part.enter("chunks", reference.and_then(|reference| check::chunks(&swarm, &reference)));
    }
    (part.tally, part.relayed) = (swarm.dismiss()?, dialer.relayed());
    let expected = stage.map(|stage| stage.ledger.lock().expected()).unwrap_or_default();
    Ok(Played { part, expected: expected.into_iter().map(|(at, block)| (at, block.into())).collect() })
}
