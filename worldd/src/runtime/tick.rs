//! The loop that keeps a host's beat, and hands each room its turn.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant, UNIX_EPOCH};

use parking_lot::Mutex;
use tokio::sync::mpsc;
use worldd_host::{CallId, Depot, Host, Input, Pace};

use super::rooms::Rooms;
use super::{Bell, Event, Handle, crashed};
use crate::Error;
use crate::telemetry::Telemetry;

/// How often the host runs between two beats, while somebody logs in or changes rooms.
const HASTE: Duration = Duration::from_millis(1);

pub struct Ticker {
    host: Host,
    inputs: Vec<Input>,
    period: Duration,
    telemetry: Arc<Telemetry>,
    bell: Arc<Bell>,
    depot: Arc<Depot>,
    rooms: Arc<Rooms>,
    trouble: Arc<Mutex<Option<&'static str>>>,
    last_call: u64,
    /// Its receiver hears when the tick has ended.
    _alive: Sender<Infallible>,
}

impl Ticker {
    pub fn new(
        host: Host,
        inputs: Vec<Input>,
        period: Duration,
        handle: &Handle,
        (depot, rooms): (Arc<Depot>, Arc<Rooms>),
        alive: Sender<Infallible>,
    ) -> Self {
        let (telemetry, bell) = (handle.telemetry.clone(), handle.bell.clone());
        Self {
            host,
            inputs,
            period,
            telemetry,
            bell,
            depot,
            rooms,
            trouble: handle.trouble.clone(),
            last_call: 0,
            _alive: alive,
        }
    }

    pub fn run(mut self, mut events: mpsc::Receiver<Event>) -> Result<(), Error> {
        let start = Instant::now();
        let mut due = start;
        loop {
            // With nobody connected there is no beat to keep, so a tick runs when there is something for it.
            match self.host.pace() {
                Pace::Idle if self.inputs.is_empty() => {
                    self.accept(events.blocking_recv().unwrap_or(Event::Input(Input::Stop)))?;
                    due = Instant::now();
                }
                Pace::Idle | Pace::Hurried => due = Instant::now(),
                Pace::Steady if self.host.is_awaited() => {
                    self.bell.wait_until(due.min(Instant::now() + HASTE))
                }
                Pace::Steady => self.bell.wait_until(due),
            }
            let began = Instant::now();
            self.rooms.take_finished().into_iter().for_each(|turn| self.host.finish(turn));
            for _ in 0..events.len() {
                events.try_recv().map_or(Ok(()), |event| self.accept(event))?;
            }
            let clock = Input::Clock(UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64));
            self.host.receive(began - start, [clock].into_iter().chain(self.inputs.drain(..)));
            let is_behind = began >= due && self.host.is_falling_behind();
            // Before any refusal that it causes can be heard.
            *self.trouble.lock() = self.host.trouble();
            self.give_turns(began, began >= due);

            let mut output = self.host.take_output();
            let stopped = output.stopped.take();
            self.rooms.outlets.hand_out(output);
            if let Some(stopped) = stopped {
                return Ok(stopped?);
            } else if began >= due {
                self.host.note_beat(is_behind || Instant::now() > due + self.period);
                self.telemetry.ticked(self.host.stats());
                // Lost time is not made up, which would only cause the next overrun.
                due = (due + self.period).max(Instant::now());
            }
        }
    }

    fn give_turns(&mut self, began: Instant, is_beat: bool) {
        let can_delay_nobody = self.host.has_one_room() || self.host.pace() != Pace::Steady;
        let turns = self.host.turns(is_beat);
        if !can_delay_nobody || turns.iter().any(|turn| turn.is_runaway()) {
            return self.rooms.start(turns, began);
        }
        for mut turn in turns {
            self.rooms.run(&mut turn, began);
            self.host.finish(turn);
        }
    }

    fn accept(&mut self, event: Event) -> Result<(), Error> {
        let input = match event {
            Event::Input(input) => input,
            Event::Arrived { id, nonce, binding, address, .. } => {
                Input::Connected(id, nonce, binding, address)
            }
            Event::Left(id, _) => Input::Disconnected(id),
            Event::Call(input, caller) => {
                self.last_call += 1;
                self.rooms.outlets.callers.lock().insert(CallId(self.last_call), caller);
                input(CallId(self.last_call))
            }
            Event::Crashed => return Err(crashed()),
        };
        self.inputs.push(input);
        Ok(())
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.depot.abandon();
        self.rooms.close();
    }
}
