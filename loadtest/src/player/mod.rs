//! One synthetic player, from its first connection to its last.

mod editing;
mod moving;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use foldhash::HashMap;
use parking_lot::Mutex;
use rand::SeedableRng;
use rand_pcg::Pcg32;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use worldd_client::{BlockPos, Client, DVec3, Event, Options, RequestId, Stats};
use worldd_protocol::View;

use crate::args::Args;
use crate::check::Holding;
use crate::gait::Gait;
use crate::ledger::{Ledger, Write};
use crate::neighbours::{Neighbours, Strides, WATCHERS, name_of};
use crate::scenario::{Role, STEP, STEPS_PER_SECOND, Scenario};
use crate::sight::Sight;
use crate::swarm::{Order, Seat};
use crate::target::{Entrance, JOIN_TIMEOUT};

/// How long a player that has stopped waits for its last answers and chunks.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(60);

/// Lets a player that is behind catch up, and stay under a guest's rate while it does.
const MAX_EDITS_PER_STEP: usize = 2;

pub struct Player {
    seat: Seat,
    role: Role,
    options: Options,
    view_radius: u8,
    seconds: u32,
    deltas_to_lose: u32,
    loses_moves: bool,
    ledger: Arc<Mutex<Ledger>>,
    random: Pcg32,
    gait: Gait,
    flies: bool,
    strides: Arc<Strides>,
    /// Only a few players of a crowd have these.
    neighbours: Option<Neighbours>,
    /// The world's spawn, and then where it has found ground to start on.
    home: DVec3,
    /// The height that it flies at, and the cell from which it last looked for the ground.
    height: f64,
    surveyed: BlockPos,
    /// When each edit without an answer was due, and what it writes.
    edits: HashMap<RequestId, (Instant, Vec<Write>)>,
    /// The views that it has asked for since it last had a whole one.
    awaited_views: Vec<AwaitedView>,
    /// The client's totals as last added to the tally.
    counted: Stats,
    is_measured: bool,
}

struct AwaitedView {
    view: View,
    due: Instant,
    cause: Cause,
}

#[derive(PartialEq)]
enum Cause {
    Arrival,
    Crossing,
}

impl Player {
    pub fn new(
        seat: Seat,
        args: &Args,
        entrance: &Entrance,
        ledger: Arc<Mutex<Ledger>>,
        strides: Arc<Strides>,
    ) -> Self {
        let Entrance { spawn, view_radius, flies, .. } = *entrance;
        Self {
            role: Role::new(args.scenario, seat.index, args.players, spawn, view_radius, flies),
            options: entrance.newcomer(name_of(seat.index), seat.index as usize),
            view_radius,
            seconds: args.seconds,
            deltas_to_lose: if seat.index == 0 { args.lose_deltas } else { 0 },
            loses_moves: seat.index == 0 && args.lose_moves,
            ledger,
            random: Pcg32::seed_from_u64(seat.index.into()),
            gait: Gait::default(),
            flies,
            strides,
            neighbours: (args.scenario == Scenario::Crowd && seat.index < WATCHERS).then(Neighbours::default),
            home: spawn,
            height: spawn.y,
            surveyed: BlockPos::default(),
            edits: HashMap::default(),
            awaited_views: Vec::new(),
            counted: Stats::default(),
            is_measured: false,
            seat,
        }
    }

    pub async fn play(mut self) {
        let outcome = self.live().await;
        self.seat.leave(outcome);
    }

    async fn live(&mut self) -> Result<()> {
        let mut client = self.join().await?;
        while let Some(order) = self.next_order(&mut client).await? {
            match order {
                Order::Start(start) => client = self.perform(client, start).await?,
                Order::Show(reply) => _ = reply.send(Holding::of(&client, self.view_radius)),
                Order::Look(reply) => _ = reply.send(Sight::of(&client)),
            }
        }
        self.count_traffic(&client);
        client.close().await;
        Ok(())
    }

    async fn join(&mut self) -> Result<Client> {
        let _turn = self.seat.turn_to_join().await;
        let due = Instant::now();
        let mut client = Client::connect(self.options.clone()).await?;
        let landed = timeout(JOIN_TIMEOUT, self.land(&mut client, due)).await;
        landed.map_err(|_| anyhow!("no whole view came within {JOIN_TIMEOUT:?}"))??;
        self.seat.joined(due);
        Ok(client)
    }

    /// Plays the measured seconds, and comes to rest.
    async fn perform(&mut self, mut client: Client, start: Instant) -> Result<Client> {
        client.lose_deltas(self.deltas_to_lose);
        if self.loses_moves {
            client.lose_moves();
        }
        self.count_traffic(&client);
        self.is_measured = true;
        let mut first = 0;
        for (leave, back) in self.role.absences(self.seconds) {
            // One that is still returning from the last storm misses this one.
            if first < leave {
                self.act(&mut client, start, first, leave).await?;
                client = self.leave_and_return(client, start + STEP * back).await?;
                first = steps_since(start) + 1;
            }
        }
        self.act(&mut client, start, first, self.seconds * STEPS_PER_SECOND).await?;
        self.count_traffic(&client);
        self.is_measured = false;
        // What is still missing after this is for the checker to report.
        self.stop(&mut client).await?;
        self.settle(&mut client, SETTLE_TIMEOUT).await?;
        self.seat.came_to_rest();
        Ok(client)
    }

    /// Moves and edits from the step `first` until the step `end` is due.
    async fn act(&mut self, client: &mut Client, start: Instant, first: u32, end: u32) -> Result<()> {
        let Role { first_edit_step, steps_per_edit, .. } = self.role;
        let mut next_edit =
            first_edit_step + first.saturating_sub(first_edit_step).next_multiple_of(steps_per_edit);
        let mut next = first;
        while next < end {
            self.listen(client, sleep_until(start + STEP * next)).await?;
            // A late player makes up for only a few steps, but owes every edit.
            let step = steps_since(start).clamp(next, end - 1);
            let distance = self.advance(client, step, step + 1 - next).await?;
            self.watch_view(client, start + STEP * next, Cause::Crossing);
            for _ in 0..MAX_EDITS_PER_STEP {
                if next_edit <= step && self.edit(client, start + STEP * next_edit).await? {
                    next_edit += steps_per_edit;
                }
            }
            self.count_traffic(client);
            let (came, due) =
                self.neighbours.as_mut().map_or((0.0, 0.0), |near| near.look(client, &self.strides));
            let mut tally = self.seat.tally();
            tally.neighbour_updates = (tally.neighbour_updates.0 + came, tally.neighbour_updates.1 + due);
            tally.distance += distance;
            tally.lag.record_since(start + STEP * next);
            tally.steps += 1;
            tally.sightings += client.world().nodes().len() as u64;
            next = step + 1;
        }
        self.seat.tally().edits_unsent += u64::from(end.saturating_sub(next_edit).div_ceil(steps_per_edit));
        self.listen(client, sleep_until(start + STEP * end)).await
    }

    async fn leave_and_return(&mut self, mut client: Client, due: Instant) -> Result<Client> {
        self.settle(&mut client, SETTLE_TIMEOUT).await?;
        self.count_traffic(&client);
        client.close().await;
        sleep_until(due).await;

        let mut client = Client::connect(self.options.clone()).await?;
        self.counted = Stats::default();
        self.stand(&mut client)?;
        self.watch_view(&client, due, Cause::Arrival);
        ensure!(self.settle(&mut client, JOIN_TIMEOUT).await?, "no whole view came after a return");
        let mut tally = self.seat.tally();
        tally.returns += 1;
        tally.join.record_since(due);
        Ok(client)
    }

    /// Waits until every edit has its answer and the view is whole. Returns whether that happened in time.
    async fn settle(&mut self, client: &mut Client, limit: Duration) -> Result<bool> {
        let mut deadline = pin!(sleep(limit));
        while client.pending_edits() > 0 || !client.has_view() {
            tokio::select! {
                biased;
                () = &mut deadline => return Ok(false),
                event = client.next_event() => self.handle_all(event?, client),
            }
        }
        Ok(true)
    }

    async fn next_order(&mut self, client: &mut Client) -> Result<Option<Order>> {
        loop {
            tokio::select! {
                biased;
                event = client.next_event() => self.handle_all(event?, client),
                order = self.seat.orders.recv() => return Ok(order),
            }
        }
    }

    /// Handles events until something else is ready.
    async fn listen(&mut self, client: &mut Client, until: impl Future<Output = ()>) -> Result<()> {
        let mut until = pin!(until);
        loop {
            tokio::select! {
                biased;
                event = client.next_event() => self.handle_all(event?, client),
                () = &mut until => return Ok(()),
            }
        }
    }

    fn handle_all(&mut self, first: Event, client: &mut Client) {
        self.handle(first);
        while let Some(event) = client.try_next_event() {
            self.handle(event);
        }
        if !self.awaited_views.is_empty() && client.has_view() {
            self.view_completed();
        }
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::BlockChanged(at, block) => {
                let due = self.ledger.lock().sighting(at, block.as_str(), self.seat.index);
                due.inspect(|due| self.seat.tally().edit_seen.record_since(*due));
            }
            Event::NodeMoved(node) => self.neighbours.iter_mut().for_each(|near| near.moved(node)),
            Event::EditAnswered(request, outcome) => {
                let Some((due, writes)) = self.edits.remove(&request) else { return };
                for write in writes {
                    self.ledger.lock().answer(write, outcome.as_ref().ok().map(|ack| ack.edit));
                }
                let mut tally = self.seat.tally();
                match outcome {
                    Ok(_) => {
                        tally.edits_acked += 1;
                        tally.edit_ack.record_since(due);
                    }
                    Err(refusal) => tally.edits_refused.add(format!("{:?}", refusal.code)),
                }
            }
            _ => {}
        }
    }

    /// Starts a clock if the player's new place calls for a new view. Each border that it crosses while it waits
    /// starts another, or a long wait would count only once.
    fn watch_view(&mut self, client: &Client, due: Instant, cause: Cause) {
        let position = client.position();
        if client.has_view() {
            self.view_completed();
        } else if !self.awaited_views.last().is_some_and(|awaited| awaited.view.suits(position)) {
            self.awaited_views.push(AwaitedView {
                view: View::around(position, self.view_radius),
                due,
                cause,
            });
        }
    }

    fn view_completed(&mut self) {
        for AwaitedView { due, cause, .. } in self.awaited_views.drain(..) {
            let mut tally = self.seat.tally();
            tally.view_complete.record_since(due);
            if cause == Cause::Crossing {
                tally.crossing.record_since(due);
            }
        }
    }

    fn count_traffic(&mut self, client: &Client) {
        let before = std::mem::replace(&mut self.counted, client.stats());
        let mut tally = self.seat.tally();
        tally.total.add(before, self.counted);
        if self.is_measured {
            tally.window.add(before, self.counted);
        }
    }
}

fn steps_since(start: Instant) -> u32 {
    start.elapsed().div_duration_f64(STEP) as u32
}
