//! A player's way to its start, along its route, and to a stop.

use anyhow::{Result, ensure};
use tokio::time::Instant;
use worldd_client::session::Session;
use worldd_client::{BlockPos, DVec3, WalkCommand};

use super::{Cause, Player, SETTLE_TIMEOUT};
use crate::gait::is_plunging;
use crate::ground::{self, Ground};
use crate::net::Connection;
use crate::scenario::{COMMANDS_PER_STEP, STEP};
use crate::target::JOIN_TIMEOUT;

/// How far above or below the spawn a player looks for the ground at its start, in blocks.
const GROUND_SEARCH: f64 = 192.0;

/// How many blocks a flyer goes between two looks at the ground.
const SURVEY_STRIDE: u32 = 4;

/// It heads for where its route will be this many steps later.
const LOOK_AHEAD: u32 = 6;

/// The most steps that a late player makes at once.
const MAX_LATE_STEPS: u32 = 6;

/// How many blocks along its way a trapped player is put.
const RESCUE_DISTANCE: f64 = 6.0;

/// A player that does not predict takes itself to be at rest once the server has not moved it for this many steps.
const STILL_STEPS: u32 = 6;

impl Player {
    /// Teleports to the start of the route, and then up or down to the ground. Where there is none, a flyer stays
    /// level with the spawn, and a walker starts from there.
    pub(super) async fn land(&mut self, connection: &mut Connection, mut due: Instant) -> Result<()> {
        let (spawn, mut place, mut is_final) = (self.home, self.route.place(0, self.home.y), false);
        loop {
            self.teleport(connection, place).await?;
            self.arrive(connection, due).await?;
            if is_final {
                (self.home, self.height) = (place, place.y);
                return Ok(());
            }
            let (height, is_found) = match self.ground(&connection.session, place) {
                Ground::At(height) => (height + self.route.altitude, true),
                Ground::Above(height) => (height, false),
                Ground::Unseen => (place.y - 16.0 * f64::from(self.stage.entrance.view_radius), false),
            };
            let gives_up = !is_found && (height - spawn.y).abs() > GROUND_SEARCH;
            place = match (gives_up, self.flies) {
                (false, _) => place.with_y(height),
                (true, true) => place.with_y(spawn.y),
                (true, false) => spawn,
            };
            (is_final, due) = (is_found || gives_up, Instant::now());
        }
    }

    /// Waits for the view at a new place, and keeps a flyer in the air meanwhile. Returns whether it came in time.
    pub(super) async fn arrive(&mut self, connection: &mut Connection, due: Instant) -> Result<bool> {
        self.watch_view(&connection.session, due, Cause::Arrival);
        let has_arrived = |player: &Self, session: &mut Session| {
            let body = session.body();
            let is_falling = player.flies && !body.is_flying() && session.pending_steps() == 0;
            // The server repeats the last command of a player who is silent.
            let is_held = !is_falling || session.walk(body.idle().fly(true));
            is_held && session.has_view()
        };
        self.wait(connection, Instant::now() + JOIN_TIMEOUT, has_arrived).await
    }

    /// Heads for the route's place at `step`, for some `steps`. Returns whether it had to wait for the server.
    pub(super) async fn advance(
        &mut self,
        connection: &mut Connection,
        step: u32,
        steps: u32,
    ) -> Result<bool> {
        let session = &mut connection.session;
        let (body, route) = (session.body(), self.away.unwrap_or(self.route));
        if route.stands() && !is_plunging(&body) {
            return Ok(false);
        }
        let flies = self.flies && self.away.is_none();
        if flies {
            self.survey(session);
        }
        let goal = route.place(step + LOOK_AHEAD, self.height);
        match self.gait.steer(&body, goal, flies, &mut self.random) {
            Some(command) => walk(session, command, steps.min(MAX_LATE_STEPS)),
            // What becomes of it in another room is up to the game.
            None if self.away.is_some() => {}
            None => return self.rescue(connection, goal).await.map(|()| true),
        }
        Ok(false)
    }

    /// Waits until the body is at rest. That it never is, is for the checker to report.
    pub(super) async fn stop(&mut self, connection: &mut Connection) -> Result<()> {
        self.stage.strides.note(self.seat.casting.index, false);
        let (end, mut place, mut still_steps) = (Instant::now() + SETTLE_TIMEOUT, DVec3::NAN, 0);
        while Instant::now() < end {
            let body = connection.session.body();
            if is_plunging(&body) {
                self.rescue(connection, body.position()).await?;
            }
            still_steps =
                if std::mem::replace(&mut place, body.position()) == place { still_steps + 1 } else { 0 };
            // A swimmer rests only on the bottom, and dives to get there sooner.
            let command = body.idle().fly(self.flies).crouch(body.is_swimming());
            let (session, is_sure) =
                (&mut connection.session, self.seat.casting.is_verified || still_steps >= STILL_STEPS);
            if !is_sure || !session.is_needless(command) {
                walk(session, command, 1);
            } else if session.is_at_rest() {
                break;
            }
            self.listen(connection, Instant::now() + STEP).await?;
        }
        Ok(())
    }

    async fn teleport(&mut self, connection: &mut Connection, to: DVec3) -> Result<()> {
        let mut transform = connection.session.transform();
        transform.position = to;
        connection.session.request_teleport(transform);
        let is_answered = |_: &Self, session: &mut Session| !session.is_teleporting();
        let is_answered = self.wait(connection, Instant::now() + JOIN_TIMEOUT, is_answered).await?;
        ensure!(is_answered, "a teleport had no answer within {JOIN_TIMEOUT:?}");
        let refusal = connection.session.take_teleport_refusal();
        refusal.map_or(Ok(()), |refusal| Err(worldd_client::Error::from(refusal).into()))
    }

    /// Puts it on the ground a little further on, or else back at its start.
    async fn rescue(&mut self, connection: &mut Connection, goal: DVec3) -> Result<()> {
        let from = connection.session.body().position();
        let ahead = from + (goal - from).with_y(0.0).clamp_length_max(RESCUE_DISTANCE);
        let to = match self.ground(&connection.session, ahead) {
            Ground::At(height) => ahead.with_y(height),
            Ground::Above(_) | Ground::Unseen => self.home,
        };
        self.seat.tally().rescues += 1;
        self.teleport(connection, to).await
    }

    fn survey(&mut self, session: &Session) {
        let place = session.body().position();
        let cell = BlockPos::containing(place);
        // Low flyers would only follow what they build.
        if self.route.altitude > 0.0
            && cell.x.abs_diff(self.surveyed.x).max(cell.z.abs_diff(self.surveyed.z)) >= SURVEY_STRIDE
        {
            self.surveyed = cell;
            if let Ground::At(height) | Ground::Above(height) = self.ground(session, place) {
                self.height = height + self.route.altitude;
            }
        }
    }

    fn ground(&self, session: &Session, at: DVec3) -> Ground {
        ground::find(session.world(), at, self.stage.entrance.view_radius)
    }
}

fn walk(session: &mut Session, command: WalkCommand, steps: u32) {
    (0..steps * COMMANDS_PER_STEP).for_each(|_| _ = session.walk(command));
}
