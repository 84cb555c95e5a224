//! How a player waits, and what it makes of the news meanwhile.

use std::time::Duration;

use anyhow::Result;
use tokio::time::Instant;
use worldd_client::Event;
use worldd_client::session::Session;
use worldd_protocol::View;

use super::{Player, SETTLE_TIMEOUT};
use crate::net::Connection;
use crate::swarm::Order;

pub struct AwaitedView {
    view: View,
    due: Instant,
    cause: Cause,
}

#[derive(PartialEq)]
pub enum Cause {
    Arrival,
    Crossing,
}

impl Player {
    /// Handles the news until a time.
    pub(super) async fn listen(&mut self, connection: &mut Connection, until: Instant) -> Result<()> {
        self.wait(connection, until, |_, _| false).await.map(drop)
    }

    /// Waits until every edit has its answer and the view is whole. Returns whether that happened in time.
    pub(super) async fn settle(&mut self, connection: &mut Connection, limit: Duration) -> Result<bool> {
        let is_settled = |_: &Self, session: &mut Session| session.pending_edits() == 0 && session.has_view();
        self.wait(connection, Instant::now() + limit, is_settled).await
    }

    /// Handles the news until a condition holds, or else until a time. Returns whether it holds.
    pub(super) async fn wait(
        &mut self,
        connection: &mut Connection,
        until: Instant,
        is_done: impl Fn(&Self, &mut Session) -> bool,
    ) -> Result<bool> {
        let mut has_time = true;
        loop {
            self.handle_all(&mut connection.session);
            match is_done(self, &mut connection.session) {
                false if has_time => has_time = connection.turn(until).await?,
                is_done => return Ok(is_done),
            }
        }
    }

    pub(super) async fn next_order(&mut self, connection: &mut Connection) -> Result<Option<Order>> {
        loop {
            self.handle_all(&mut connection.session);
            tokio::select! {
                biased;
                turned = connection.turn(Instant::now() + SETTLE_TIMEOUT) => turned.map(drop)?,
                order = self.seat.orders.recv() => return Ok(order),
            }
        }
    }

    /// Starts a clock if the player's new place calls for a new view. Each border that it crosses while it waits
    /// starts another, or a long wait would count only once.
    pub(super) fn watch_view(&mut self, session: &Session, due: Instant, cause: Cause) {
        let position = session.body().position();
        if session.has_view() {
            self.view_completed();
        } else if !self.awaited_views.last().is_some_and(|awaited| awaited.view.suits(position)) {
            let view = View::around(position, self.stage.entrance.view_radius);
            self.awaited_views.push(AwaitedView { view, due, cause });
        }
    }

    fn handle_all(&mut self, session: &mut Session) {
        while let Some(event) = session.next_event() {
            self.handle(event, session);
        }
        if !self.awaited_views.is_empty() && session.has_view() {
            self.view_completed();
        }
    }

    fn handle(&mut self, event: Event, session: &Session) {
        match event {
            Event::BlockChanged(at, block) if self.away.is_none() => {
                let due = self.stage.ledger.lock().sighting(at, block.as_str(), self.seat.casting.index);
                due.inspect(|due| self.seat.tally().edit_seen.record_since(*due));
            }
            Event::NodeMoved(node) => self.neighbours.iter_mut().for_each(|near| near.moved(node)),
            Event::EditAnswered(request, outcome) => self.answered(request, outcome),
            Event::Teleported(_) => self.last_place = None,
            Event::Chat(line) => self.heard(&line),
            Event::Refused(_, refusal) => {
                self.seat.tally().commands_refused.add(format!("{:?}", refusal.code))
            }
            Event::Entered(room) => {
                let is_away = *room != self.stage.entrance.room;
                self.away = is_away.then(|| self.route.in_room(session.body().position()));
                self.last_place = None;
                self.entered();
                self.awaited_views.clear();
                self.watch_view(session, Instant::now(), Cause::Arrival);
            }
            _ => {}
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
}
