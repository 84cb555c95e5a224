//! What is to be run: a scenario, with the flags laid over it.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::args::{Args, Usage};
use crate::relay::Link;
use crate::scenario::Scenario;
use crate::shard::Shard;

#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    pub scenario: Scenario,
    /// Of all shards, as is `verify`.
    pub players: u32,
    pub verify: u32,
    pub seconds: u32,
    pub view_radius: u8,
    pub horizon: u16,
    /// The time between two players' arrivals. Without one, each comes when there is room at the door.
    pub arrival_interval: Option<Duration>,
    pub network: Network,
    pub game: Option<PathBuf>,
    pub shard: Shard,
    pub processes: u32,
    /// In each process.
    pub threads: usize,
    pub sabotage: Sabotage,
}

/// Each player's link, as flags and as a scenario's table `network`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(deny_unknown_fields)]
pub struct Network {
    /// Add this much to each round trip
    #[arg(long, value_name = "MS")]
    pub delay_ms: Option<u32>,

    /// Lose this share of the packets each way, such as 0.01
    #[arg(long, value_name = "SHARE")]
    pub loss: Option<f64>,

    /// Limit each player to this many Mbit/s each way
    #[arg(long, value_name = "MBIT")]
    pub bandwidth_mbit: Option<f64>,

    /// Drop a packet that would wait longer than this for the bandwidth [default: 100]
    #[arg(long, value_name = "MS")]
    pub queue_ms: Option<u32>,

    /// Picks the packets that are lost [default: 1]
    #[arg(long, value_name = "N")]
    pub loss_seed: Option<u32>,
}

/// What one player does wrong on purpose, to show that the checker notices.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Sabotage {
    pub lose_deltas: u32,
    pub lose_moves: bool,
    pub is_cheap: bool,
}

impl Plan {
    pub fn new(args: &Args) -> Result<Self> {
        let scenario = Scenario::named(&args.scenario)?;
        let (settings, is_elsewhere) = (&scenario.settings, args.data.is_some() || args.server.is_some());
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let plan = Self {
            players: args.players.or(settings.players.map(|it| it.0)).unwrap_or(100),
            verify: args.verify,
            seconds: args.seconds.or(settings.seconds.map(|it| it.0)).unwrap_or(10),
            view_radius: args.view_radius.or(settings.view_radius.map(|it| it.0 as u8)).unwrap_or(4),
            horizon: args.horizon.or(settings.horizon.map(|it| it.0 as u16)).unwrap_or(0),
            arrival_interval: (args.arrivals_per_second.or(settings.arrivals_per_second))
                .map(|rate| Duration::from_secs_f64(rate.0.recip())),
            network: args.network.over(settings.network),
            game: args.game.clone().or(scenario.game()),
            shard: args.shard.unwrap_or_default(),
            processes: args.processes,
            // One core is left to a server on the same machine.
            threads: args.threads.map_or(((cores - 1) / args.processes as usize).max(1), usize::from),
            sabotage: Sabotage {
                lose_deltas: args.lose_deltas,
                lose_moves: args.lose_moves,
                is_cheap: args.lose_cheaply,
            },
            scenario,
        };
        plan.link().iter().try_for_each(Link::check).map_err(Usage)?;
        let (players, testers) = (plan.players, plan.processes.max(plan.shard.count));
        let problem = if plan.scenario.is_floor()
            && (is_elsewhere || plan.game.is_some() || args.shard.is_some())
        {
            "the floor scenario starts a server of its own; leave out --data, --server, --game and --shard"
                .into()
        } else if args.shard.is_some() && !is_elsewhere {
            "all shards must test the same server; name it with --server or --data".into()
        } else if players < testers {
            format!("{testers} processes or shards need at least as many --players, and there are {players}")
        } else if args.ramp_to.is_some_and(|most| most < players) {
            format!("--ramp-to is less than the {players} --players that the ramp starts from")
        } else {
            return Ok(plan);
        };
        bail!(Usage(problem))
    }

    /// What the relay does, if one is needed.
    pub fn link(&self) -> Option<Link> {
        self.network.link()
    }

    #[cfg(test)]
    pub fn of_flags(flags: &str) -> Self {
        Self::new(&clap::Parser::parse_from(["tester"].into_iter().chain(flags.split(' ')))).unwrap()
    }
}

impl Network {
    pub fn link(&self) -> Option<Link> {
        let (plain, millis) = (Link::default(), |ms: u32| Duration::from_millis(ms.into()));
        (*self != Self::default()).then(|| Link {
            round_trip: self.delay_ms.map_or(plain.round_trip, millis),
            loss: self.loss.unwrap_or(plain.loss),
            bandwidth_mbit: self.bandwidth_mbit,
            queue: self.queue_ms.map_or(plain.queue, millis),
            seed: self.loss_seed.map_or(plain.seed, u64::from),
        })
    }

    fn over(self, under: Self) -> Self {
        Self {
            delay_ms: self.delay_ms.or(under.delay_ms),
            loss: self.loss.or(under.loss),
            bandwidth_mbit: self.bandwidth_mbit.or(under.bandwidth_mbit),
            queue_ms: self.queue_ms.or(under.queue_ms),
            loss_seed: self.loss_seed.or(under.loss_seed),
        }
    }
}
