//! The threads on which rooms take their turns. One that hangs holds up only its own thread, and one whose scripts
//! have run away is moved to threads that yield to all others.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use rayon::ThreadPool;
use rustix::time::{ClockId, clock_gettime};
use worldd_host::Turn;

use super::outlets::Outlets;
use super::{Bell, Handle, watchdog, workers};
use crate::insight::clock;
use crate::telemetry::Telemetry;

/// How long a room's scripts may run in one turn, whatever they have been charged.
const TURN_PATIENCE: Duration = Duration::from_secs(1);

const RUNAWAY_NICENESS: i32 = 19;

/// A room with fewer players serves them on its own thread.
const PLAYERS_FOR_THE_POOL: usize = 128;

pub struct Rooms {
    pub outlets: Outlets,
    /// For all rooms but runaways, and for those.
    lanes: Arc<[Lane; 2]>,
    finished: Mutex<Vec<Box<Turn>>>,
    pool: ThreadPool,
    period: Duration,
    telemetry: Arc<Telemetry>,
    bell: Arc<Bell>,
}

/// A turn, and when it was due.
type Due = (Box<Turn>, Instant);

#[derive(Default)]
struct Lane {
    /// With whether the lane is closed.
    waiting: Mutex<(VecDeque<Due>, bool)>,
    filled: Condvar,
}

impl Rooms {
    pub fn new(mut outlets: Outlets, pool: ThreadPool, handle: &Handle, period: Duration) -> Self {
        let (telemetry, bell) = (handle.telemetry.clone(), handle.bell.clone());
        let lanes = Arc::<[Lane; 2]>::default();
        telemetry.set_period(period);
        telemetry
            .watch_queue("turns", &lanes, |lanes| lanes.iter().map(|it| it.waiting.lock().0.len()).sum());
        telemetry.watch_channel("inbox", &handle.inbox);
        outlets.report_to(&telemetry);
        Self { outlets, lanes, finished: Mutex::default(), pool, period, telemetry, bell }
    }

    /// Runs a turn on this thread.
    pub fn run(&self, turn: &mut Turn, due: Instant) {
        let was_runaway = turn.is_runaway();
        let is_crowd = turn.players() > PLAYERS_FOR_THE_POOL && self.pool.current_num_threads() > 1;
        let mut run = || {
            let timed = clock::time(self.telemetry.profiler.is_on(), || turn.run(watchdog(TURN_PATIENCE)));
            let tick = (turn.is_tick() && !was_runaway).then(|| timed.began + timed.took - due);
            self.telemetry.turned(turn.name(), timed, tick);
        };
        if is_crowd && !was_runaway {
            self.pool.install(run)
        } else {
            run()
        }
        self.outlets.hand_out(turn.take_output());
    }

    /// Has the threads run some.
    pub fn start(&self, turns: Vec<Box<Turn>>, due: Instant) {
        let (runaways, others) =
            turns.into_iter().partition::<Vec<_>, _>(|turn| turn.is_runaway() || turn.is_slow);
        for (lane, turns) in self.lanes.iter().zip([others, runaways]).filter(|(_, turns)| !turns.is_empty())
        {
            let count = turns.len();
            lane.waiting.lock().0.extend(turns.into_iter().map(|turn| (turn, due)));
            (0..count).take_while(|_| lane.filled.notify_one()).for_each(drop);
        }
    }

    pub fn take_finished(&self) -> Vec<Box<Turn>> {
        std::mem::take(&mut self.finished.lock())
    }

    /// What each thread does, until [`Rooms::close`].
    pub fn serve(&self, is_for_runaways: bool) {
        if is_for_runaways {
            workers::yield_to_the_tick(RUNAWAY_NICENESS);
        }
        while let Some((mut turn, due)) = self.lanes[usize::from(is_for_runaways)].take() {
            let before = thread_time();
            self.run(&mut turn, due);
            // The budget does not see all that takes time. A crowd has a good reason to.
            turn.is_slow = thread_time() - before > 2 * self.period && turn.players() <= PLAYERS_FOR_THE_POOL;
            let has_news = turn.has_news();
            self.finished.lock().push(turn);
            if has_news {
                self.bell.ring();
            }
        }
    }

    pub fn close(&self) {
        for lane in &*self.lanes {
            lane.waiting.lock().1 = true;
            lane.filled.notify_all();
        }
        self.outlets.queues.iter().for_each(|queue| queue.close());
        self.outlets.callers.lock().clear();
    }
}

impl Lane {
    fn take(&self) -> Option<Due> {
        let mut waiting = self.waiting.lock();
        self.filled.wait_while(&mut waiting, |(turns, is_closed)| turns.is_empty() && !*is_closed);
        if waiting.1 { None } else { waiting.0.pop_front() }
    }
}

fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
