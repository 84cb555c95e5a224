//! The loop that ticks a host on time, and hands out what each tick returns.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant, UNIX_EPOCH};

use foldhash::HashMap;
use tokio::sync::mpsc;
use worldd_chunk_store::Commit;
use worldd_host::{CallId, Depot, Host, Input, Output, Pace, WorldId};

use super::workers::WorkQueue;
use super::{Caller, Dispatch, Event, crashed};
use crate::telemetry::Telemetry;
use crate::{Config, Error};

pub struct Ticker {
    host: Host,
    inputs: Vec<Input>,
    period: Duration,
    telemetry: Arc<Telemetry>,
    depot: Arc<Depot>,
    outlets: Outlets,
    callers: HashMap<CallId, Caller>,
    last_call: u64,
}

/// Where a tick's output goes.
pub struct Outlets {
    /// By lane.
    pub queues: [Arc<WorkQueue>; 4],
    pub commits: Sender<(WorldId, Commit)>,
    pub network: mpsc::UnboundedSender<Dispatch>,
}

impl Ticker {
    pub fn new(
        host: Host,
        inputs: Vec<Input>,
        config: &Config,
        telemetry: Arc<Telemetry>,
        depot: Arc<Depot>,
        outlets: Outlets,
    ) -> Self {
        let period = Duration::from_secs(1) / u32::from(config.tick_rate);
        Self { host, inputs, period, telemetry, depot, outlets, callers: HashMap::default(), last_call: 0 }
    }

    pub fn run(mut self, mut events: mpsc::Receiver<Event>) -> Result<(), Error> {
        let start = Instant::now();
        let mut due = start;
        loop {
            // With nobody connected there is no beat to keep, so a tick runs when there is something for it.
            match self.host.pace() {
                Pace::Idle => {
                    self.accept(events.blocking_recv().unwrap_or(Event::Input(Input::Stop)))?;
                    due = Instant::now();
                }
                Pace::Hurried => due = Instant::now(),
                Pace::Steady => {}
            }
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            let began = Instant::now();
            for _ in 0..events.len() {
                events.try_recv().map_or(Ok(()), |event| self.accept(event))?;
            }
            let clock = Input::Clock(UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64));
            let mut output = self.host.tick(began - start, [clock].into_iter().chain(self.inputs.drain(..)));
            let stopped = output.stopped.take();
            self.telemetry.ticked(began.elapsed(), self.host.stats());
            self.hand_out(output);
            if let Some(stopped) = stopped {
                return Ok(stopped?);
            }

            let ended = Instant::now();
            due += self.period;
            if ended > due {
                // The lost time is not made up, which would only cause the next overrun.
                self.telemetry.overruns.increment(1);
                due = ended;
            }
        }
    }

    fn accept(&mut self, event: Event) -> Result<(), Error> {
        let input = match event {
            Event::Input(input) => input,
            Event::Arrived { id, nonce, binding, .. } => Input::Connected(id, nonce, binding),
            Event::Left(id, _) => Input::Disconnected(id),
            Event::Call(world, request, caller) => {
                self.last_call += 1;
                self.callers.insert(CallId(self.last_call), caller);
                Input::Admin(CallId(self.last_call), world, request)
            }
            Event::Crashed => return Err(crashed()),
        };
        self.inputs.push(input);
        Ok(())
    }

    /// A send fails only if its receiver has gone, and the host hears of that in its own way.
    fn hand_out(&mut self, output: Output) {
        let Outlets { queues, commits, network } = &self.outlets;
        output.commits.into_iter().for_each(|commit| _ = commits.send(commit));
        if !output.sends.is_empty() || !output.closes.is_empty() {
            _ = network.send(Dispatch { sends: output.sends, closes: output.closes });
        }
        for (call, reply) in output.replies {
            if let Some(caller) = self.callers.remove(&call) {
                _ = caller.reply.send(reply);
            }
        }
        let mut lanes = [const { Vec::new() }; 4];
        output.work.into_iter().for_each(|work| lanes[work.lane() as usize].push(work));
        queues.iter().zip(lanes).for_each(|(queue, added)| queue.update(added, &output.cancelled));
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.depot.abandon();
        self.outlets.queues.iter().for_each(|queue| queue.close());
    }
}
