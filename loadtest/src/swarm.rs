//! The players' tasks, as the thread that directs a run sees them.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::{Mutex, MutexGuard};
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};

use crate::cast::Casting;
use crate::check::Holding;
use crate::plan::Plan;
use crate::process::ensure_uninterrupted;
use crate::progress::Progress;
use crate::scenario::STEP;
use crate::sight::Sight;
use crate::tally::Tally;

/// Enough to keep a server busy, and few enough that a join is timed without a queue before it.
const JOINING_AT_ONCE: usize = 48;

const POLL: Duration = Duration::from_millis(20);

pub struct Swarm {
    runtime: Handle,
    tally: Arc<Mutex<Tally>>,
    /// The number of the first player. The others follow it.
    first: usize,
    orders: Vec<mpsc::UnboundedSender<Order>>,
    tasks: Vec<JoinHandle<()>>,
}

/// What a player is told. The end of the orders tells it to leave.
pub enum Order {
    /// Take step 0 at this time.
    Start(Instant),
    Show(oneshot::Sender<Holding>),
    Look(oneshot::Sender<Sight>),
}

/// One player's end of the swarm. Dropping it before the orders end counts as a failure, so none goes unnoticed.
pub struct Seat {
    pub casting: Casting,
    pub orders: mpsc::UnboundedReceiver<Order>,
    tally: Arc<Mutex<Tally>>,
    arrival: Arrival,
    state: State,
    failure: Option<String>,
}

enum Arrival {
    /// When fewer than a number of others are joining.
    Door(Arc<Semaphore>),
    At(Instant),
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Joining,
    Playing,
    Resting,
}

impl Swarm {
    /// Has `launch` start a task for each of the cast, and waits until each has joined or failed to.
    pub fn gather(
        runtime: &Handle,
        plan: &Plan,
        cast: &[Casting],
        launch: impl Fn(Seat, usize) -> JoinHandle<()>,
    ) -> Result<Self> {
        let (tally, begun, shard) = (Arc::<Mutex<Tally>>::default(), Instant::now(), plan.shard);
        let door = Arc::new(Semaphore::new(JOINING_AT_ONCE.div_ceil(shard.count as usize)));
        let launch = |(place, casting): (usize, &Casting)| {
            let (sender, orders) = mpsc::unbounded_channel();
            // The shards take turns.
            let turn = place as u32 * shard.count + shard.number - 1;
            let arrival = plan
                .arrival_interval
                .map_or(Arrival::Door(door.clone()), |it| Arrival::At(begun + it * turn));
            let (casting, tally) = (casting.clone(), tally.clone());
            (
                sender,
                launch(Seat { casting, orders, tally, arrival, state: State::Joining, failure: None }, place),
            )
        };
        let (orders, tasks) = cast.iter().enumerate().map(launch).unzip();
        let first = shard.stretch(plan.players).start as usize;
        let swarm = Self { runtime: runtime.clone(), tally, first, orders, tasks };
        swarm.wait("joining", || {
            let tally = swarm.tally();
            tally.joined + tally.connect_failures.count
        })?;
        Ok(swarm)
    }

    /// Their numbers among all the players of the run.
    pub fn players(&self) -> Vec<usize> {
        (self.first..self.first + self.size()).collect()
    }

    /// For how long the players' threads have had work, on average.
    pub fn busy_seconds(&self) -> f64 {
        let (metrics, threads) = (self.runtime.metrics(), self.runtime.metrics().num_workers());
        (0..threads).map(|thread| metrics.worker_total_busy_duration(thread).as_secs_f64()).sum::<f64>()
            / threads as f64
    }

    pub fn size(&self) -> usize {
        self.tasks.len()
    }

    pub fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock()
    }

    /// Sets the players off, each a little after the one before, so that their sends fill a step evenly.
    pub fn start(&self, at: Instant) {
        for (index, orders) in self.orders.iter().enumerate() {
            _ = orders.send(Order::Start(at + STEP.mul_f64(index as f64 / self.size() as f64)));
        }
    }

    /// Waits until all have stopped, and have their answers and views or have given up on them.
    pub fn wait_for_rest(&self) -> Result<()> {
        self.wait("stopping", || self.size() as u64 - self.tally().playing)
    }

    /// What some players answer to an order, leaving out those that have dropped out.
    pub fn ask<T>(&self, players: &[usize], order: fn(oneshot::Sender<T>) -> Order) -> Vec<(usize, T)> {
        let ask = |&player: &usize| {
            let (reply, answer) = oneshot::channel();
            _ = self.orders[player - self.first].send(order(reply));
            (player, answer)
        };
        let asked: Vec<_> = players.iter().map(ask).collect();
        asked
            .into_iter()
            .filter_map(|(player, reply)| Some((player, self.runtime.block_on(reply).ok()?)))
            .collect()
    }

    /// Lets all leave, and returns what they counted.
    pub fn dismiss(mut self) -> Result<Tally> {
        self.orders.clear();
        self.wait("leaving", || self.tasks.iter().filter(|task| task.is_finished()).count() as u64)?;
        Ok(std::mem::take(&mut self.tally()))
    }

    /// Players give up by themselves on whatever they wait for, so this needs no deadline.
    fn wait(&self, stage: &'static str, done: impl Fn() -> u64) -> Result<()> {
        let mut progress = Progress::new(stage, self.size() as u64);
        loop {
            ensure_uninterrupted()?;
            match done() {
                done if done >= self.size() as u64 => return Ok(()),
                done => progress.show(done, "players"),
            }
            std::thread::sleep(POLL);
        }
    }
}

impl Seat {
    pub fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock()
    }

    /// Waits for this player's turn to join, which lasts until the permit is dropped. Also returns when that was due.
    pub async fn turn_to_join(&self) -> (Option<OwnedSemaphorePermit>, Instant) {
        match &self.arrival {
            Arrival::Door(door) => (door.clone().acquire_owned().await.ok(), Instant::now()),
            Arrival::At(due) => {
                sleep_until(*due).await;
                (None, *due)
            }
        }
    }

    pub fn joined(&mut self, due: Instant) {
        self.state = State::Playing;
        let mut tally = self.tally();
        tally.joined += 1;
        tally.playing += 1;
        tally.verified += u64::from(self.casting.is_verified);
        *tally.behaviours.entry(self.casting.behaviour.clone()).or_default() += 1;
        *tally.transports.entry(self.casting.transport.to_string()).or_default() += 1;
        tally.join.record_since(due);
    }

    pub fn came_to_rest(&mut self) {
        self.state = State::Resting;
        self.tally().playing -= 1;
    }

    /// Gives up the seat, with the reason if the player did not get to the end.
    pub fn leave(mut self, outcome: Result<()>) {
        self.failure = outcome.err().map(|error| format!("{error:#}"));
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let unexplained = || (!self.orders.is_closed()).then(|| "the player's task ended early".into());
        let Some(reason) = self.failure.take().or_else(unexplained) else { return };
        let mut tally = self.tally();
        tally.playing -= u64::from(self.state == State::Playing);
        match self.state {
            State::Joining => tally.connect_failures.add(reason),
            State::Playing | State::Resting => tally.disconnects.add(reason),
        }
    }
}
