//! An estimate of the server's clock, made from the ticks that its frames name.

/// The earliest arrival of this many seconds, and up to as many before, sets the clock.
const WINDOW: f64 = 0.5;

/// A clock that is off by more seconds than this jumps.
const MAX_SLEW: f64 = 1.0;

/// The most seconds that are allowed for jitter, and that the present lies ahead of the frames.
const MAX_JITTER: f64 = 0.25;
const MAX_LEAD: f64 = 0.5;

/// All times are in seconds. The server's are its ticks divided by its tick rate.
#[derive(Debug)]
pub struct Clock {
    tick_rate: f64,
    /// The time between two sends.
    pub period: f64,
    /// The client's own time.
    pub now: f64,
    /// The server's time less the client's, for the least delayed frame of this window and of the one before.
    earliest: [f64; 2],
    window_end: f64,
    /// How much later than the earliest a frame comes on average.
    lateness: f64,
    /// How long after the newest frame's time the server executes a command that is made now.
    lead: f64,
    is_lead_measured: bool,
    /// The two times that are in use, less `now`. They only drift towards what is wanted, so that nothing jumps.
    shown: f64,
    present: f64,
}

impl Clock {
    pub fn new(tick_rate: u16, send_rate: u16, now: f64) -> Self {
        Self {
            tick_rate: tick_rate.max(1).into(),
            period: f64::from(send_rate.max(1)).recip(),
            now,
            earliest: [0.0; 2],
            window_end: f64::NEG_INFINITY,
            lateness: 0.0,
            lead: 0.0,
            is_lead_measured: false,
            shown: -now,
            present: -now,
        }
    }

    /// The server's time of a tick.
    pub fn seconds(&self, tick: u64) -> f64 {
        tick as f64 / self.tick_rate
    }

    /// The server's time at which other nodes are shown.
    pub fn shown(&self) -> f64 {
        self.now + self.shown
    }

    /// The same as a tick.
    pub fn shown_tick(&self) -> f64 {
        (self.shown() * self.tick_rate).max(0.0)
    }

    /// The server's time at which the player's predicted body is.
    pub fn present(&self) -> f64 {
        self.now + self.present
    }

    /// Time never runs back.
    pub fn advance(&mut self, now: f64) {
        let passed = now - self.now;
        if passed > 0.0 && self.window_end.is_finite() {
            let drift = |from: f64, to: f64| from + (to - from).clamp(-0.25, 0.25) * (2.0 * passed).min(1.0);
            let (shown, present) = self.wanted();
            (self.shown, self.present) = (drift(self.shown, shown), drift(self.present, present));
        }
        self.now = self.now.max(now);
    }

    /// Takes note of a frame that has just arrived.
    pub fn observe(&mut self, tick: u64) {
        let offset = self.seconds(tick) - self.now;
        let was_silent = self.now >= self.window_end + WINDOW;
        if self.now >= self.window_end {
            self.earliest = [offset, if was_silent { offset } else { self.earliest[0] }];
            self.window_end = self.now + WINDOW;
        }
        self.earliest[0] = self.earliest[0].max(offset);
        self.lateness += ((self.offset() - offset).min(MAX_JITTER) - self.lateness) / 16.0;

        // Nothing moves in a silence, so a jump after one does not show.
        let (shown, present) = self.wanted();
        let error = shown - self.shown;
        if was_silent || error.abs() > MAX_SLEW || error > MAX_JITTER {
            (self.shown, self.present) = (shown, present);
        }
    }

    /// Takes note that a command which was made at the client's time `made` had been executed by `tick`.
    pub fn executed(&mut self, made: f64, tick: u64) {
        let lead = (self.seconds(tick) - made - self.offset()).clamp(0.0, MAX_LEAD);
        let weight = if std::mem::replace(&mut self.is_lead_measured, true) { 0.125 } else { 1.0 };
        self.lead += (lead - self.lead) * weight;
    }

    /// The transport's round trip stands in for the lead until a command has been executed.
    pub fn set_round_trip(&mut self, seconds: f64) {
        if !self.is_lead_measured {
            self.lead = (seconds + self.period / 2.0).min(MAX_LEAD);
        }
    }

    /// How far behind the newest frame nodes are shown: enough to bridge one lost send.
    pub fn delay(&self) -> f64 {
        2.0 * self.period + (2.0 * self.lateness).min(MAX_JITTER)
    }

    fn offset(&self) -> f64 {
        self.earliest[0].max(self.earliest[1])
    }

    fn wanted(&self) -> (f64, f64) {
        (self.offset() - self.delay(), self.offset() + self.lead)
    }
}

impl Default for Clock {
    fn default() -> Self {
        Self::new(60, 20, 0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs for some sends of a server at 60 and 20 Hz. Returns the slowest and the fastest pace of the shown time.
    fn run(clock: &mut Clock, sends: u64, mut tick_of: impl FnMut(u64) -> u64) -> (f64, f64) {
        let (mut slowest, mut fastest) = (f64::MAX, f64::MIN);
        for send in 0..sends {
            let before = clock.shown();
            clock.advance(clock.now + 0.05);
            clock.observe(tick_of(send));
            let pace = (clock.shown() - before) / 0.05;
            (slowest, fastest) = (slowest.min(pace), fastest.max(pace));
        }
        (slowest, fastest)
    }

    fn settled() -> Clock {
        let mut clock = Clock::new(60, 20, 1e4);
        run(&mut clock, 100, |send| 600 + 3 * send);
        clock
    }

    #[test]
    fn a_steady_server_is_shown_two_sends_behind() {
        assert!((settled().shown_tick() - (897.0 - 6.0)).abs() < 1e-6);
    }

    #[test]
    fn jitter_lengthens_the_delay_and_hardly_changes_the_pace() {
        let mut clock = settled();
        let (slowest, fastest) = run(&mut clock, 200, |send| 900 + 3 * send - send * 5 % 7);
        assert!(slowest > 0.85 && fastest < 1.05, "{slowest} {fastest}");
        assert!((0.17..0.23).contains(&clock.delay()), "{}", clock.delay());
    }

    #[test]
    fn one_very_late_frame_does_not_set_the_clock_back() {
        let (slowest, _) = run(&mut settled(), 40, |send| if send == 9 { 600 } else { 900 + 3 * send });
        assert!(slowest > 0.9, "{slowest}");
    }

    #[test]
    fn dropped_ticks_slow_the_clock_and_never_turn_it_back() {
        let mut clock = settled();
        let (slowest, _) = run(&mut clock, 200, |send| 900 + 3 * send.saturating_sub(8));
        assert!(slowest > 0.49, "{slowest}");
        assert!((clock.shown_tick() - (1473.0 - 6.0)).abs() < 0.1, "{}", clock.shown_tick());

        // A server that keeps up only two thirds of its rate.
        let (slowest, _) = run(&mut clock, 400, |send| 1475 + 2 * send);
        assert!(slowest > 0.49, "{slowest}");
        assert!((clock.shown_tick() - 2273.0).abs() < 15.0, "{}", clock.shown_tick());
    }

    #[test]
    fn the_first_frame_after_a_silence_sets_the_clock() {
        let mut clock = settled();
        clock.advance(clock.now + 3600.0);
        clock.observe(1000);
        assert!((clock.shown_tick() - 994.0).abs() < 1e-6);
    }
}
