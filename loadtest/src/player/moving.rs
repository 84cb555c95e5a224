//! A player's way to its start, along its route, and to a stop.

use anyhow::Result;
use tokio::time::{Instant, sleep};
use worldd_client::{BlockPos, Client, DVec3};

use super::{Cause, Player, SETTLE_TIMEOUT};
use crate::gait::is_plunging;
use crate::ground::{self, Ground};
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

impl Player {
    /// Teleports to the start of the route, and then up or down to the ground. Where there is none, a flyer stays
    /// level with the spawn, and a walker starts from there.
    pub(super) async fn land(&mut self, client: &mut Client, due: Instant) -> Result<()> {
        self.stand(client)?;
        let (spawn, mut place) = (self.home, self.role.place(0, self.home.y));
        self.teleport(client, place, due).await?;
        loop {
            let (height, is_final) = match ground::find(client.world(), place, self.view_radius) {
                Ground::At(height) => (height + self.role.altitude, true),
                Ground::Above(height) => (height, false),
                Ground::Unseen => (place.y - 16.0 * f64::from(self.view_radius), false),
            };
            let gives_up = !is_final && (height - spawn.y).abs() > GROUND_SEARCH;
            place = match (gives_up, self.flies) {
                (false, _) => place.with_y(height),
                (true, true) => place.with_y(spawn.y),
                (true, false) => spawn,
            };
            self.teleport(client, place, Instant::now()).await?;
            if is_final || gives_up {
                (self.home, self.height) = (place, place.y);
                return Ok(());
            }
        }
    }

    /// Heads for the route's place at `step`, for some `steps`. Returns how far it went.
    pub(super) async fn advance(&mut self, client: &mut Client, step: u32, steps: u32) -> Result<f64> {
        let body = client.body();
        if self.flies {
            self.survey(client);
        }
        let (from, goal) = (body.position(), self.role.place(step + LOOK_AHEAD, self.height));
        let Some(command) = self.gait.steer(&body, goal, self.flies, &mut self.random) else {
            self.rescue(client, goal).await?;
            return Ok(0.0);
        };
        for _ in 0..steps.min(MAX_LATE_STEPS) * COMMANDS_PER_STEP {
            client.step(command)?;
        }
        let way = client.body().position() - from;
        // Less would be lost to rounding on the wire.
        self.strides.note(self.seat.index, way.length() > 0.02);
        Ok(way.with_y(0.0).length())
    }

    /// Waits until the body is at rest. That it never is, is for the checker to report.
    pub(super) async fn stop(&mut self, client: &mut Client) -> Result<()> {
        self.strides.note(self.seat.index, false);
        let end = Instant::now() + SETTLE_TIMEOUT;
        while Instant::now() < end {
            let body = client.body();
            if is_plunging(&body) {
                self.rescue(client, body.position()).await?;
            }
            // A swimmer rests only on the bottom, and dives to get there sooner.
            client.walk(body.idle().fly(self.flies).crouch(body.is_swimming()))?;
            self.listen(client, sleep(2 * STEP)).await?;
            if client.is_at_rest() {
                break;
            }
        }
        Ok(())
    }

    /// Keeps a flyer in the air. The server lets a walker stand without being told.
    pub(super) fn stand(&self, client: &mut Client) -> Result<()> {
        if self.flies {
            client.walk(client.body().idle().fly(true))?;
        }
        Ok(())
    }

    async fn teleport(&mut self, client: &mut Client, to: DVec3, due: Instant) -> Result<()> {
        client.teleport(to).await?;
        self.watch_view(client, due, Cause::Arrival);
        self.settle(client, JOIN_TIMEOUT).await?;
        Ok(())
    }

    /// Puts it on the ground a little further on, or else back at its start.
    async fn rescue(&mut self, client: &mut Client, goal: DVec3) -> Result<()> {
        let from = client.position();
        let ahead = from + (goal - from).with_y(0.0).clamp_length_max(RESCUE_DISTANCE);
        let to = match ground::find(client.world(), ahead, self.view_radius) {
            Ground::At(height) => ahead.with_y(height),
            Ground::Above(_) | Ground::Unseen => self.home,
        };
        self.seat.tally().rescues += 1;
        self.strides.note(self.seat.index, false);
        Ok(client.teleport(to).await?)
    }

    fn survey(&mut self, client: &Client) {
        let cell = BlockPos::containing(client.position());
        // Low flyers would only follow what they build.
        if self.role.altitude > 0.0
            && cell.x.abs_diff(self.surveyed.x).max(cell.z.abs_diff(self.surveyed.z)) >= SURVEY_STRIDE
        {
            self.surveyed = cell;
            if let Ground::At(height) | Ground::Above(height) =
                ground::find(client.world(), client.position(), self.view_radius)
            {
                self.height = height + self.role.altitude;
            }
        }
    }
}
