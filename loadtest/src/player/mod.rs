//! One synthetic player, from its first connection to its last.

mod editing;
mod listening;
mod moving;
mod talking;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use foldhash::HashMap;
use parking_lot::Mutex;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use tokio::time::{Instant, sleep_until, timeout};
use worldd_client::{BlockPos, DVec3, Options, RequestId, Stats};

use self::listening::{AwaitedView, Cause};
use self::talking::Voice;
use crate::beat::{Beat, absences};
use crate::cast::Casting;
use crate::check::Holding;
use crate::entrance::Entrance;
use crate::gait::Gait;
use crate::ledger::{Ledger, Write};
use crate::neighbours::{Neighbours, Strides, WATCHERS, name_of};
use crate::net::{Connection, Line};
use crate::plan::Plan;
use crate::route::{Route, scatter};
use crate::scenario::{Behaviour, STEP, STEPS_PER_SECOND, Walk};
use crate::sight::Sight;
use crate::swarm::{Order, Seat};
use crate::target::JOIN_TIMEOUT;

/// How long a player that has stopped waits for its last answers and chunks.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(60);

/// Lets a player that is behind catch up, and stay under a guest's rate while it does.
const MAX_EDITS_PER_STEP: usize = 2;

/// What all the players of a process share.
pub struct Stage {
    plan: Plan,
    entrance: Entrance,
    pub ledger: Mutex<Ledger>,
    strides: Strides,
    /// The few of a crowd who watch their neighbours.
    watchers: Vec<u32>,
    saboteur: Option<u32>,
}

pub struct Player {
    seat: Seat,
    line: Line,
    stage: Arc<Stage>,
    behaviour: Behaviour,
    options: Options,
    random: Pcg32,
    route: Route,
    /// Its route while it is in another room than the one that it started in.
    away: Option<Route>,
    gait: Gait,
    flies: bool,
    voice: Voice,
    neighbours: Option<Neighbours>,
    /// The world's spawn, and then where it has found ground to start on.
    home: DVec3,
    /// The height that it flies at, and the cell from which it last looked for the ground.
    height: f64,
    surveyed: BlockPos,
    /// Where it was at its last step.
    last_place: Option<DVec3>,
    edit_beat: Beat,
    /// When each edit without an answer was due, and what it writes.
    edits: HashMap<RequestId, (Instant, Vec<Write>)>,
    /// The views that it has asked for since it last had a whole one.
    awaited_views: Vec<AwaitedView>,
    /// The session's totals as last added to the tally.
    counted: Stats,
    is_measured: bool,
}

impl Stage {
    pub fn new(plan: &Plan, entrance: &Entrance, cast: &[Casting]) -> Self {
        let is_in_crowd =
            |player: &Casting| plan.scenario.settings.behaviours[&player.behaviour].walk == Walk::Crowd;
        let watchers = cast.iter().filter(|player| player.is_verified && is_in_crowd(player));
        let saboteur = cast.iter().find(|player| player.is_verified != plan.sabotage.is_cheap);
        Self {
            plan: plan.clone(),
            entrance: entrance.clone(),
            ledger: Mutex::default(),
            strides: Strides::new(plan.players),
            watchers: watchers.take(WATCHERS).map(|player| player.index).collect(),
            saboteur: saboteur.map(|player| player.index),
        }
    }
}

impl Player {
    pub fn new(seat: Seat, line: Line, stage: Arc<Stage>) -> Self {
        let (&Casting { index, alike, field, .. }, entrance) = (&seat.casting, &stage.entrance);
        let settings = &stage.plan.scenario.settings;
        let behaviour = settings.behaviours[&seat.casting.behaviour].clone();
        let (flies, mut random) = (entrance.flies(behaviour.fly), Pcg32::seed_from_u64(index.into()));
        let mut options =
            entrance.newcomer(name_of(index), flies).light(settings.light).horizon(stage.plan.horizon);
        // Another room may have other blocks.
        if settings.definitions || behaviour.matchmaking.is_some() {
            options = options.definitions(true);
        }
        let share =
            behaviour.total_edits_per_second.map_or(f64::INFINITY, |total| total.0 / f64::from(alike));
        Self {
            route: Route::new(behaviour.walk, field, entrance.spawn, entrance.view_radius, flies),
            edit_beat: Beat::every(behaviour.edits_per_second.0.min(share).recip(), scatter(index)[3]),
            voice: Voice::new(&behaviour, &mut random),
            neighbours: stage.watchers.contains(&index).then(Neighbours::default),
            home: entrance.spawn,
            height: entrance.spawn.y,
            away: None,
            gait: Gait::default(),
            surveyed: BlockPos::default(),
            last_place: None,
            edits: HashMap::default(),
            awaited_views: Vec::new(),
            counted: Stats::default(),
            is_measured: false,
            behaviour,
            options,
            random,
            flies,
            seat,
            line,
            stage,
        }
    }

    pub async fn play(mut self) {
        let outcome = self.live().await;
        self.seat.leave(outcome);
    }

    async fn live(&mut self) -> Result<()> {
        let mut connection = self.join().await?;
        while let Some(order) = self.next_order(&mut connection).await? {
            let (session, is_verified) = (&connection.session, self.seat.casting.is_verified);
            match order {
                Order::Start(start) => connection = self.perform(connection, start).await?,
                // The game has moved it, and only the first room is checked.
                _ if self.away.is_some() => {}
                Order::Show(reply) => _ = reply.send(Holding::of(session, is_verified)),
                Order::Look(reply) => _ = reply.send(Sight::of(session.world(), is_verified)),
            }
        }
        self.count_traffic(&mut connection);
        connection.close().await;
        Ok(())
    }

    async fn join(&mut self) -> Result<Connection> {
        let (_turn, due) = self.seat.turn_to_join().await;
        let mut connection = self.connect().await?;
        let landed = timeout(JOIN_TIMEOUT, self.land(&mut connection, due)).await;
        landed.map_err(|_| anyhow!("no whole view came within {JOIN_TIMEOUT:?}"))??;
        self.seat.joined(due);
        Ok(connection)
    }

    async fn connect(&mut self) -> Result<Connection> {
        let skims = !self.seat.casting.is_verified;
        let connection = Connection::open(&self.line, self.options.clone(), skims).await?;
        let (room, start) = (connection.session.room(), &self.stage.entrance.room);
        ensure!(
            room == start,
            "players must all start in one world, but the game has put them in {start} and {room}"
        );
        (self.counted, self.away, self.last_place) = Default::default();
        self.voice.forget();
        Ok(connection)
    }

    /// Plays the measured seconds, and comes to rest.
    async fn perform(&mut self, mut connection: Connection, start: Instant) -> Result<Connection> {
        let Plan { seconds, sabotage, .. } = self.stage.plan;
        if self.stage.saboteur == Some(self.seat.casting.index) {
            connection.session.lose(sabotage.lose_deltas, sabotage.lose_moves);
        }
        self.count_traffic(&mut connection);
        self.is_measured = true;
        let (mut first, phase) = (0, self.random.random());
        for (leave, back) in
            self.behaviour.rejoin.into_iter().flat_map(|rejoin| absences(rejoin, phase, seconds))
        {
            // One that is still returning from its last absence misses this one.
            if first <= leave {
                self.act(&mut connection, start, first, leave).await?;
                connection = self.leave_and_return(connection, start + STEP * back).await?;
                first = steps_since(start) + 1;
            }
        }
        self.act(&mut connection, start, first, seconds * STEPS_PER_SECOND).await?;
        self.count_traffic(&mut connection);
        self.is_measured = false;
        self.come_back(&mut connection).await?;
        // What is still missing after this is for the checker to report.
        self.stop(&mut connection).await?;
        self.settle(&mut connection, SETTLE_TIMEOUT).await?;
        self.seat.came_to_rest();
        Ok(connection)
    }

    /// Plays from the step `first` until the step `end` is due.
    async fn act(&mut self, connection: &mut Connection, start: Instant, first: u32, end: u32) -> Result<()> {
        self.edit_beat.skip_to(first);
        self.voice.skip_to(first);
        let mut next = first;
        while next < end {
            let due = start + STEP * next;
            self.listen(connection, due).await?;
            // A late player makes up for only a few steps, but owes every edit.
            let step = steps_since(start).clamp(next, end - 1);
            self.count_step(connection, due);
            let has_waited = self.advance(connection, step, step + 1 - next).await?;
            let session = &mut connection.session;
            self.watch_view(session, due, Cause::Crossing);
            if self.away.is_some() {
                self.edit_beat.skip_to(step + 1);
            }
            for _ in 0..MAX_EDITS_PER_STEP {
                if let Some(owed) = self.edit_beat.due(step)
                    && self.edit(session, start + STEP * owed)?
                {
                    self.edit_beat.advance();
                }
            }
            self.talk(session, start, step)?;
            // Time that was spent waiting for the server is no lag of the tester's.
            next = 1 + if has_waited { steps_since(start).max(step) } else { step };
        }
        self.seat.tally().edits_unsent += u64::from(self.edit_beat.skip_to(end));
        self.listen(connection, start + STEP * end).await
    }

    async fn leave_and_return(&mut self, mut connection: Connection, due: Instant) -> Result<Connection> {
        self.settle(&mut connection, SETTLE_TIMEOUT).await?;
        self.count_traffic(&mut connection);
        connection.close().await;
        sleep_until(due).await;

        let mut connection = self.connect().await?;
        ensure!(self.arrive(&mut connection, due).await?, "no whole view came after a return");
        let mut tally = self.seat.tally();
        tally.returns += 1;
        tally.join.record_since(due);
        Ok(connection)
    }

    fn count_step(&mut self, connection: &mut Connection, due: Instant) {
        self.count_traffic(connection);
        let session = &connection.session;
        let place = session.body().position();
        let way = self.last_place.replace(place).map_or(DVec3::ZERO, |last| place - last);
        // Less would be lost to rounding on the wire.
        self.stage.strides.note(self.seat.casting.index, way.length() > 0.02);
        let (came, owed) =
            self.neighbours.as_mut().map_or((0.0, 0.0), |near| near.look(session, &self.stage.strides));
        let mut tally = self.seat.tally();
        tally.neighbour_updates += came;
        tally.neighbour_updates_due += owed;
        tally.distance += way.with_y(0.0).length();
        tally.lag.record_since(due);
        tally.steps += 1;
        tally.sightings += session.world().nodes().len() as u64;
    }

    fn count_traffic(&mut self, connection: &mut Connection) {
        let before = std::mem::replace(&mut self.counted, connection.session.stats());
        let (wire, is_verified) = (connection.take_bytes(), self.seat.casting.is_verified);
        let mut tally = self.seat.tally();
        tally.total.add(before, self.counted, wire, is_verified);
        if self.is_measured {
            tally.window.add(before, self.counted, wire, is_verified);
        }
    }
}

fn steps_since(start: Instant) -> u32 {
    start.elapsed().div_duration_f64(STEP) as u32
}
