//! The client's ways to move its player.

use std::time::Duration;

use worldd_motion::{COMMAND_RATE, WalkCommand, WalkState};
use worldd_schema::{DVec3, Transform};

use crate::session::{Session, check_place};
use crate::{Client, Error};

const STEP: Duration = Duration::from_nanos(1_000_000_000 / COMMAND_RATE as u64);

/// A client that was not run for longer than this many steps does not make up for the rest.
const MAX_LATE_STEPS: u32 = 8;

/// How near [`Client::walk_to`] gets, in blocks.
const ARRIVED: f64 = 0.25;

/// It gives up after this many steps that bring it no nearer, or for which the ground is missing.
const MAX_VAIN_STEPS: u32 = 2 * COMMAND_RATE;
const MAX_WAITING_STEPS: u32 = 30 * COMMAND_RATE;

/// Makes the player's steps while the program does not.
#[derive(Debug, Default)]
pub struct Pilot {
    held: Option<WalkCommand>,
    course: Option<Course>,
    is_stuck: bool,
    next_step: Duration,
    /// Whether it has left out steps because they were needless.
    is_resting: bool,
}

#[derive(Debug)]
struct Course {
    goal: DVec3,
    nearest: f64,
    vain_steps: u32,
    waiting_steps: u32,
}

impl Client {
    /// Where the player's feet are, by prediction.
    pub fn position(&self) -> DVec3 {
        self.transform().position
    }

    /// Where the player is and looks, by prediction.
    pub fn transform(&self) -> Transform {
        self.session.transform()
    }

    /// The player's predicted body: its velocity, what it stands on, whether it swims, and so on.
    pub fn body(&self) -> WalkState {
        self.session.body()
    }

    /// Whether the player has stopped, and the server has executed all their steps.
    pub fn is_at_rest(&self) -> bool {
        self.session.is_at_rest()
    }

    /// Holds a command, as a player holds keys. The client steps it 60 times a second while any of its `async`
    /// methods runs, and sends nothing while it changes nothing. To stop, hold `client.body().idle()`.
    pub fn walk(&mut self, command: WalkCommand) -> Result<(), Error> {
        self.check_walking()?;
        self.catch_up();
        self.pilot.is_resting |= self.pilot.held.replace(command).is_none();
        self.pilot.course = None;
        Ok(())
    }

    /// Makes one step of 1/60 s, for a program with a frame loop of its own, and lets go of any held command.
    /// The step is predicted at once, and sent while an `async` method runs. It returns false and does nothing while
    /// the ground there has not arrived, or the server is a second behind.
    pub fn step(&mut self, command: WalkCommand) -> Result<bool, Error> {
        self.check_walking()?;
        self.pilot = Pilot::default();
        self.session.set_time(self.started.elapsed());
        Ok(self.session.walk(command))
    }

    /// Walks straight to within a quarter of a block of a point, jumping when blocked, and then holds an idle command.
    ///
    /// It keeps the held command's `sprint` and `fly`, and minds the point's height only in flight. After two seconds
    /// that bring it no nearer, it gives up with [`Error::Stuck`].
    pub async fn walk_to(&mut self, point: impl Into<DVec3>) -> Result<(), Error> {
        let goal = point.into();
        check_place(goal.into())?;
        let held = self.pilot.held.unwrap_or_default();
        self.walk(self.body().idle().sprint(held.sprint).fly(held.fly))?;
        self.pilot.course = Some(Course { goal, nearest: f64::INFINITY, vain_steps: 0, waiting_steps: 0 });
        self.run_until(|client| client.pilot.course.is_none()).await?;
        if self.pilot.is_stuck { Err(Error::Stuck(self.position())) } else { Ok(()) }
    }

    /// Moves the player, on a server with [`trusted_moves`](crate::Rules::trusted_moves). If that is faster than
    /// [`max_speed`](crate::Rules::max_speed), a [`Teleported`](crate::Event::Teleported) puts them back.
    pub fn move_to(&mut self, position: impl Into<DVec3>) -> Result<(), Error> {
        self.set_transform(self.facing_at(position.into()))
    }

    /// Moves and turns the player in the same way. Both let go of any held command.
    pub fn set_transform(&mut self, transform: Transform) -> Result<(), Error> {
        self.session.set_time(self.started.elapsed());
        self.session.set_transform(transform)?;
        self.pilot = Pilot::default();
        self.link.flush(&mut self.session);
        Ok(())
    }

    /// Puts the player anywhere, if the server allows it.
    pub async fn teleport(&mut self, position: impl Into<DVec3>) -> Result<(), Error> {
        let to = self.facing_at(position.into());
        check_place(to)?;
        self.session.request_teleport(to);
        self.run_until(|client| !client.session.is_teleporting()).await?;
        self.session.take_teleport_refusal().map_or(Ok(()), |refusal| Err(refusal.into()))
    }

    fn facing_at(&self, position: DVec3) -> Transform {
        let mut transform = self.transform();
        transform.position = position;
        transform
    }

    fn check_walking(&self) -> Result<(), Error> {
        if self.session.options.definitions || self.session.options.shapes.is_some() {
            return Ok(());
        }
        Err(Error::Invalid("walking needs the shapes of blocks, so leave Options::definitions on".into()))
    }
}

impl Pilot {
    /// When it next has a step to make.
    pub fn due(&self, session: &Session) -> Option<Duration> {
        let is_needed =
            |held: &WalkCommand| !self.is_resting || self.course.is_some() || !session.is_needless(*held);
        self.held.filter(is_needed).map(|_| self.next_step)
    }

    /// Makes the steps that are due.
    pub fn run(&mut self, session: &mut Session, now: Duration) {
        let earliest = if self.is_resting { now } else { now.saturating_sub(STEP * MAX_LATE_STEPS) };
        self.next_step = self.next_step.max(earliest);
        while let Some(held) = self.held.filter(|_| self.next_step <= now) {
            self.is_resting = self.course.is_none() && session.is_needless(held);
            if self.is_resting {
                return;
            }
            self.next_step += STEP;
            let Some(course) = &mut self.course else {
                session.walk(held);
                continue;
            };
            let command = course.steer(session, held);
            match command.map(|command| session.walk(command)) {
                Some(true) => (course.vain_steps, course.waiting_steps) = (course.vain_steps + 1, 0),
                Some(false) => course.waiting_steps += 1,
                None => {}
            }
            self.is_stuck = course.vain_steps > MAX_VAIN_STEPS || course.waiting_steps > MAX_WAITING_STEPS;
            if command.is_none() || self.is_stuck {
                self.held = Some(session.body().idle().sprint(held.sprint).fly(held.fly));
                self.course = None;
            }
        }
    }
}

impl Course {
    /// The next command, or `None` at the goal.
    fn steer(&mut self, session: &Session, held: WalkCommand) -> Option<WalkCommand> {
        let (body, way) = (session.body(), self.goal - session.transform().position);
        let (level, rise) = (way.with_y(0.0).length(), if body.is_flying() { way.y } else { 0.0 });
        // A flyer learns only with its first step whether it may fly.
        let is_decided = body.is_flying() || !held.fly || self.nearest.is_finite();
        if level <= ARRIVED && rise.abs() <= ARRIVED && is_decided {
            return None;
        }
        let left = level + rise.abs();
        if left < self.nearest - 0.05 {
            (self.nearest, self.vain_steps) = (left, 0);
        }
        // It slows down in time, so as not to slide past.
        let effort = if level > ARRIVED {
            (level * if body.is_flying() { 0.5 } else { 1.5 }).clamp(0.2, 1.0)
        } else {
            0.0
        };
        let is_blocked = level > ARRIVED && self.vain_steps > 8;
        let command = WalkCommand::toward(way).moving(0.0, effort).sprint(held.sprint).fly(held.fly);
        let jumps = is_blocked || body.is_swimming() || rise > ARRIVED;
        Some(command.jump(jumps).crouch(!jumps && rise < -ARRIVED))
    }
}
