//! The player's own body: predicted at once, and put right by what the server says of it.

use std::collections::VecDeque;

use worldd_motion::{WalkCommand, WalkState, step};
use worldd_protocol::records::OwnState;
use worldd_protocol::{ClientMessage, MAX_STEPS, ProtocolError};
use worldd_schema::Transform;

use crate::Mirror;
use crate::mirror::{Cause, Ground, Obstacles};

/// As many commands as the server queues.
const MAX_UNEXECUTED: usize = 64;

/// After this many seconds without a command, the server may have begun idle steps of its own.
const PAUSE: f64 = 0.25;

#[derive(Debug, Default)]
pub struct Walker {
    /// After the last command that could be predicted.
    pub state: WalkState,
    /// Where the player was put, until the state says otherwise. The state rounds it.
    put_at: Option<Transform>,
    pub teleports: u32,
    /// The server's state after the command `executed`. It is `None` from a teleport until its state arrives.
    confirmed: Option<WalkState>,
    executed: u64,
    tick: u64,
    /// The commands after `executed`.
    steps: VecDeque<Step>,
    /// The last command, and the client's time of it.
    last: Option<(u64, f64)>,
}

#[derive(Debug)]
struct Step {
    command: u64,
    /// When it was made, and the server's time at which it should run.
    made: f64,
    time: f64,
    /// `None` while the ground for it is missing.
    after: Option<WalkState>,
    /// Whether the server may have moved the body by itself just before.
    is_in_doubt: bool,
}

impl Walker {
    pub fn transform(&self, world: &Mirror) -> Transform {
        if let Some(seated) = world.player().filter(|player| player.parent().is_some()) {
            return seated.transform();
        }
        self.put_at.unwrap_or_else(|| self.state.transform(&Obstacles { world, time: world.clock.present() }))
    }

    pub fn unexecuted(&self) -> usize {
        self.steps.len()
    }

    /// The last command, without its moving and jumping. The server idles a silent player so.
    pub fn idle(&self) -> WalkCommand {
        self.last.map_or(self.state.idle(), |last| WalkCommand::unpack(last.0).moving(0.0, 0.0).jump(false))
    }

    /// Puts the body somewhere at rest. Commands that are on their way will run from there.
    pub fn put(&mut self, at: Transform, world: &mut Mirror) {
        (self.state, self.put_at, self.confirmed) = (WalkState::new(at), Some(at), None);
        self.steps.iter_mut().for_each(|step| step.after = None);
        world.predict(&self.state, Cause::Teleport);
    }

    /// Runs a command, and unless moves are trusted keeps it for the server. Returns false if it can't run yet.
    pub fn walk(&mut self, command: WalkCommand, is_trusted: bool, world: &mut Mirror) -> bool {
        let is_ready = is_trusted || self.steps.len() < MAX_UNEXECUTED && self.resume(world);
        let (made, time, command) = (world.clock.now, world.clock.present(), command.pack());
        let Some(after) = is_ready.then(|| stepped(self.state, command, time, world)).flatten() else {
            return false;
        };
        let has_paused = self.last.replace((command, made)).is_none_or(|(_, then)| made - then > PAUSE);
        if !is_trusted {
            let is_in_doubt = has_paused || world.settings().is_none();
            self.steps.push_back(Step { command, made, time, after: Some(after), is_in_doubt });
        }
        (self.state, self.put_at) = (after, None);
        world.predict(&after, Cause::Step);
        true
    }

    /// Whether a command would tell the server nothing new.
    pub fn is_needless(&self, command: WalkCommand, is_trusted: bool, world: &Mirror) -> bool {
        let packed = command.pack();
        let is_held =
            command.crouch(false).fly(false).is_idle() && self.last.is_none_or(|last| last.0 == packed);
        // A trusted rider has to report each place that the carrier takes them to.
        let is_same =
            |after: WalkState| if is_trusted { after == self.state } else { after.agrees_with(&self.state) };
        is_held && stepped(self.state, packed, world.clock.present(), world).is_some_and(is_same)
    }

    /// The newest commands that the server has not executed.
    pub fn message(&self) -> ClientMessage {
        let skipped = self.steps.len().saturating_sub(MAX_STEPS);
        let commands = self.steps.iter().skip(skipped).map(|step| step.command).collect();
        ClientMessage::Steps { first: self.executed + 1 + skipped as u64, commands }
    }

    /// Takes the server's word. Returns whether a prediction was wrong.
    pub fn reconcile(&mut self, tick: u64, own: OwnState, world: &mut Mirror) -> Result<bool, ProtocolError> {
        let OwnState { executed, teleports, state } = own;
        if tick < self.tick || executed < self.executed || is_later(self.teleports, teleports) {
            return Ok(false);
        }
        if executed - self.executed > self.steps.len() as u64 {
            return Err("the server has executed a command that was never sent".into());
        }
        let count = (executed - self.executed) as usize;
        let is_teleport = teleports != self.teleports || self.confirmed.is_none();
        let is_in_doubt = self.steps.is_empty()
            || self.steps.iter().take(count.max(1)).any(|step| step.is_in_doubt)
            || world.settings().is_none();
        let last = self.steps.drain(..count).next_back();
        let expected = last.as_ref().map_or(self.confirmed, |step| step.after);
        last.inspect(|step| world.clock.executed(step.made, tick));
        (self.confirmed, self.executed, self.teleports, self.tick) = (Some(state), executed, teleports, tick);
        world.confirm(&state);

        let agrees = !is_teleport && expected.is_some_and(|expected| expected.agrees_with(&state));
        if agrees && self.steps.is_empty() {
            // It has the newer word of where the carrier is.
            self.state = state;
            if state.carrier().is_some() && state.is_at_rest() {
                // The carrier may have arrived only now, and no step will come to put the player on it.
                world.predict(&state, Cause::Correction);
            }
        } else if !agrees {
            (self.state, self.put_at) = (state, None);
            self.steps.iter_mut().for_each(|step| step.after = None);
            self.replay(world);
            world.predict(&self.state, if is_teleport { Cause::Teleport } else { Cause::Correction });
        }
        Ok(!agrees && !is_teleport && !is_in_doubt && expected.is_some())
    }

    /// Goes on with a replay that had to wait for the ground. Returns whether the prediction is up to date.
    fn resume(&mut self, world: &mut Mirror) -> bool {
        let is_behind = |walker: &Self| walker.steps.back().is_some_and(|step| step.after.is_none());
        if self.confirmed.is_some() && is_behind(self) {
            self.replay(world);
            world.predict(&self.state, Cause::Correction);
        }
        self.confirmed.is_some() && !is_behind(self)
    }

    fn replay(&mut self, world: &Mirror) {
        for step in self.steps.iter_mut().filter(|step| step.after.is_none()) {
            step.after = stepped(self.state, step.command, step.time, world);
            let Some(after) = step.after else { return };
            self.state = after;
        }
    }
}

/// Whether one count of teleports comes after another.
pub fn is_later(count: u32, than: u32) -> bool {
    count.wrapping_sub(than).cast_signed() > 0
}

/// What a command makes of a state, unless something that it needs has not arrived.
fn stepped(mut state: WalkState, command: u64, time: f64, world: &Mirror) -> Option<WalkState> {
    if world.skims {
        return Some(state);
    }
    if !world.can_walk() || world.player().is_none() {
        return None;
    }
    // The server runs a seated player's commands without moving them.
    let Some(settings) = world.settings() else { return Some(state) };
    if state.carrier().is_some_and(|carrier| !world.has_body(carrier)) {
        return None;
    }
    let (ground, obstacles) = (Ground(world), Obstacles { world, time });
    step(&mut state, WalkCommand::unpack(command), settings, world.terrain(&ground), &obstacles).ok()?;
    Some(state)
}
