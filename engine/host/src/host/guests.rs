//! Connected players, and their ways from a login to a room and from one room to the next.
//!
//! A player has a seat in a room from the moment that they are sent there, so no room is ever overfilled. They leave
//! the old one once the new one is open, and enter that once their values have been handed over.

use std::time::Duration;

use serde_json::Value;
use worldd_data::PlayerValues;
use worldd_protocol::{ChatKind, ChatLine, ClientMessage, CloseCode, Frame};
use worldd_sim::{Allowance, ConnectionId, Parting};
use worldd_voxel::PlayerId;

use super::cluster::Journey;
use super::rooms::{Pass, is_in};
use super::{Host, Slot, State, stopping};
use crate::chat::{find_player, talking, too_fast};
use crate::inbox::{Arrival, Word, WorldInput};
use crate::login::{FIRST_EPOCH, Login, Rejection};
use crate::roster::{Knock, Standing};
use crate::{AdminError, Claims, ErrorKind, Role, WorldId};

pub struct Guest {
    /// What their next room is told.
    pub arrival: Arrival,
    /// What they have come with.
    pub knock: Knock,
    /// A room that has been given up with them in it, and may still send them frames.
    pub adrift_from: Option<WorldId>,
    /// The room that has them.
    pub at: Option<WorldId>,
    /// Whether that has been told to let them go.
    pub is_leaving: bool,
    pub bound_for: Option<WorldId>,
    pub journey: Option<Journey>,
    /// Whether they have been taken out of a room in the middle of an epoch, and so can enter none on this connection.
    pub is_uprooted: bool,
    /// Whether a room has failed them since they last entered one.
    is_diverted: bool,
    /// For what they type to the host. A room's own rates start afresh at each entry.
    typing: Allowance,
}

impl Guest {
    pub fn connection(&self) -> ConnectionId {
        self.arrival.connection
    }

    pub fn charge(&mut self, messages: f64, now: Duration) -> Result<(), AdminError> {
        let is_in_time = self.arrival.role == Role::Admin || self.typing.take(messages, now);
        is_in_time.then_some(()).ok_or_else(|| AdminError::new(ErrorKind::RateLimited, too_fast()))
    }

    pub fn is_bot(&self) -> bool {
        matches!(self.knock.claims, Some(Claims::LoadTest { .. }))
    }

    pub fn is_ready_to_enter(&self) -> bool {
        self.at.is_none() && self.adrift_from.is_none()
    }

    pub fn is_between_rooms(&self) -> bool {
        self.at.is_none() || self.is_leaving
    }
}

impl Host {
    pub(super) fn route(&mut self, connection: ConnectionId, frame: Frame<ClientMessage>) {
        let handled = match (self.playing.get(&connection), self.logins.get_mut(&connection)) {
            (Some(&(player, Some(room))), _) => {
                self.slot(room).inbox.push(WorldInput::Frame(player, frame));
                Ok(())
            }
            (Some((player, None)), _)
                if frame.epoch >= self.guests[player].arrival.epoch
                    && self.guests[player].adrift_from.is_none()
                    && !self.guests[player].is_uprooted =>
            {
                Err((CloseCode::Protocol, "wait for the Welcome".into()))
            }
            (None, Some(login)) => {
                login.receive(connection, frame.message, &self.settings.policy, &mut self.out)
            }
            _ => Ok(()),
        };
        handled.unwrap_or_else(|rejection| self.close(connection, rejection));
    }

    pub(super) fn drained(&mut self, connection: ConnectionId, bytes: u64) {
        match self.playing.get(&connection) {
            Some(&(player, Some(room))) => self.post(room, Word::Drained(player, connection, bytes)),
            Some(&(player, None)) => {
                let backlog = &mut self.guest(player).arrival.backlog;
                *backlog = backlog.saturating_sub(bytes);
            }
            None => {}
        }
    }

    pub(super) fn log_in(&mut self, connection: ConnectionId, standing: Standing) -> Result<(), Rejection> {
        let login = self
            .logins
            .get(&connection)
            .and_then(|it| it.knock().zip(it.arrival(connection, standing.clone())));
        let Some((knock, (mut world, arrival))) = login else { return Ok(()) };
        let (player, mut pass) = (arrival.player, Pass::from(arrival.role));
        if let Some(Claims::LoadTest { room, .. }) = &knock.claims {
            (world, pass) = (room.clone(), Pass::Any);
        } else if self.erasures.contains_key(&player) {
            return Err((
                CloseCode::Full,
                "what was stored of you is being erased; try again in a minute".into(),
            ));
        } else if arrival.role != Role::Admin {
            self.check_address(player, knock.address)?;
        }
        if !self.is_at_home(connection, &standing, (&world, pass))? {
            return Ok(());
        }
        let earlier = self.guests.get(&player).map(Guest::connection);
        if earlier.is_none() && arrival.role != Role::Admin && self.playing.len() >= self.settings.max_players
        {
            return Err((
                CloseCode::Full,
                format!("the server is full, with {} players", self.playing.len()),
            ));
        }
        let Login { seat, standings, .. } = &self.logins[&connection];
        let is_outdated = self.cluster.as_ref().is_some_and(|cluster| cluster.standings != *standings);
        let (room, data) = match seat.clone().and_then(|room| self.take_seat(player, &room)) {
            Some(seat) => seat,
            None => (self.choose(&world, &[player], pass, None).map_err(turned_away)?, Value::Null),
        };
        earlier.into_iter().for_each(|it| {
            self.close(it, (CloseCode::Replaced, "the same player has logged in again".into()))
        });
        tracing::debug!(%player, name = ?arrival.name, "logged in");
        self.logins.remove(&connection);
        self.playing.insert(connection, (player, None));
        self.guests.insert(
            player,
            Guest {
                arrival,
                knock,
                adrift_from: None,
                at: None,
                is_leaving: false,
                bound_for: None,
                journey: None,
                is_uprooted: false,
                is_diverted: false,
                typing: talking(),
            },
        );
        self.send(player, room, data);
        if is_outdated {
            self.recheck(player);
        }
        Ok(())
    }

    pub(super) fn close(&mut self, connection: ConnectionId, (code, reason): Rejection) {
        self.stats.refused_logins += u64::from(self.logins.contains_key(&connection) && !self.stopping);
        self.forget(connection);
        self.out.closes.push((connection, code, reason));
    }

    pub(super) fn forget(&mut self, connection: ConnectionId) {
        self.logins.remove(&connection);
        let Some((player, _)) = self.playing.remove(&connection) else { return };
        let guest = self.guests.remove(&player).expect(PLAYING);
        self.travellers.remove(&player);
        self.cluster.iter_mut().for_each(|cluster| _ = cluster.leavers.insert(player));
        guest.at.into_iter().for_each(|room| self.post(room, Word::Depart(player)));
        guest.at.into_iter().chain(guest.bound_for).for_each(|room| self.unseat(player, room));
    }

    /// Gives a player a seat in a room that has one, and sets them on their way.
    pub(super) fn send(&mut self, player: PlayerId, room: WorldId, data: Value) {
        let guest = self.guest(player);
        if guest.at != Some(room) || guest.is_leaving {
            (guest.bound_for, guest.arrival.data) = (Some(room), data);
            let name = guest.arrival.name.clone();
            self.slot(room).members.insert(player, name);
            self.travellers.insert(player);
        }
    }

    /// Takes each traveller as far as they can go now.
    pub(super) fn usher(&mut self) {
        for player in self.travellers.iter().copied().filter(|_| !self.stopping).collect::<Vec<_>>() {
            let Guest { at, is_leaving, bound_for, adrift_from: None, .. } = self.guests[&player] else {
                continue;
            };
            let Some(room) = bound_for.filter(|room| self.slots[room].state == State::Running) else {
                continue;
            };
            match at {
                _ if self.is_straying(player, room) => {
                    self.close(
                        self.guests[&player].connection(),
                        (CloseCode::Stopping, "the load test is over".into()),
                    );
                }
                Some(_) if is_leaving => {}
                Some(old) => {
                    self.guest(player).is_leaving = true;
                    self.post(old, Word::Leave(player));
                }
                None if self.slots[&room].runs_scripts => self.fetch_values(player, room),
                None => self.let_in(player, room, None),
            }
        }
    }

    pub(super) fn let_in(&mut self, player: PlayerId, room: WorldId, values: Option<PlayerValues>) {
        let guest = self.guest(player);
        (guest.at, guest.bound_for, guest.is_diverted) = (Some(room), None, false);
        let arrival = Arrival { values, data: guest.arrival.data.take(), ..guest.arrival.clone() };
        self.playing.insert(arrival.connection, (player, Some(room)));
        self.travellers.remove(&player);
        let slot = self.slot(room);
        slot.known.extend((!slot.is_persistent).then_some(player));
        self.post(room, Word::Arrive(Box::new(arrival)));
    }

    pub(super) fn parted(&mut self, room: WorldId, connection: ConnectionId, parting: Parting) {
        let Some((player, at)) = self.playing.get_mut(&connection).filter(|(_, at)| *at == Some(room)) else {
            return;
        };
        *at = None;
        let player = *player;
        let guest = self.guest(player);
        (guest.at, guest.is_leaving) = (None, false);
        (guest.arrival.epoch, guest.arrival.backlog) = (parting.epoch + 1, parting.backlog);
        guest.arrival.view_radius = parting.view_radius;
        if guest.bound_for != Some(room) {
            self.unseat(player, room);
        }
    }

    /// Sends all who are in a room, or on their way to it, back to the start, or closes their connections.
    pub(super) fn evacuate(&mut self, room: WorldId) {
        for player in self.slot(room).members.keys().copied().collect::<Vec<_>>() {
            let guest = self.guest(player);
            let (connection, is_new) =
                (guest.connection(), guest.is_ready_to_enter() && guest.arrival.epoch == FIRST_EPOCH);
            if guest.bound_for.take_if(|bound_for| *bound_for == room).is_some() {
                let (at, stays) = (guest.at, !guest.is_between_rooms());
                self.travellers.remove(&player);
                if at != Some(room) {
                    self.slot(room).members.remove(&player);
                }
                // One who was bound here from a room that is itself being emptied can't stay there.
                if stays && at.is_some_and(|at| self.slots[&at].state != State::Emptying) {
                    continue;
                }
            } else if guest.bound_for.is_some() || guest.journey.is_some() {
                continue;
            }
            // A trial ends with its last room.
            let trial = &self.slots[&room].trial;
            let is_going_on = |slot: &Slot| is_in(slot, trial) && slot.check_usable().is_ok();
            let trial = trial.clone().filter(|_| self.slots.values().any(is_going_on));
            let is_stranded = std::mem::replace(&mut self.guest(player).is_diverted, true);
            let is_start = |(name, _): (String, bool)| name == self.slots[&room].name;
            let is_dead_end =
                self.cluster.is_some() && self.destination("", Pass::Any, &trial).is_ok_and(is_start);
            let may_go_on = !is_new && !is_stranded && !self.stopping && !is_dead_end;
            if may_go_on && self.cluster.is_some() && trial.is_none() && !self.guests[&player].is_bot() {
                self.relocate(vec![player], "");
                continue;
            }
            match may_go_on.then(|| self.choose("", &[player], Pass::Any, trial)) {
                _ if is_new && self.cluster.is_some() => {
                    self.close(connection, (CloseCode::Stopping, "the room has stopped".into()))
                }
                Some(Ok(start)) => self.send(player, start, Value::Null),
                _ if self.stopping => self.close(connection, stopping()),
                None if is_new => {
                    self.close(connection, (CloseCode::Failed, "that world can't be opened".into()))
                }
                _ => self.close(connection, (CloseCode::Stopping, "the room has stopped".into())),
            }
        }
    }

    /// A connected player, by their id or their name. Of several with that name, one in the room `near` is meant.
    pub(super) fn find_guest(&self, text: &str, near: Option<WorldId>) -> Result<PlayerId, AdminError> {
        if let Some(id) = PlayerId::from_hex(text.trim()).filter(|id| self.guests.contains_key(id)) {
            return Ok(id);
        }
        let all = || self.guests.iter().map(|(id, guest)| (*id, &*guest.arrival.name));
        let nearby = |error| {
            find_player(text, all().filter(|(id, _)| near.is_some() && self.guests[id].at == near))
                .map_err(|_| error)
        };
        find_player(text, all()).or_else(nearby).map_err(|cause| AdminError::new(ErrorKind::NotFound, cause))
    }

    pub(super) fn whisper(&mut self, from: PlayerId, to: &str, text: String) {
        let Some(charged) = self.guests.get_mut(&from).map(|sender| sender.charge(1.0, self.now)) else {
            return;
        };
        let sender = &self.guests[&from];
        let mut line = ChatLine::plain(ChatKind::Private, text);
        (line.player, line.name) = (Some(from), sender.arrival.name.clone());
        match charged.and_then(|()| self.find_guest(to, sender.at)) {
            Ok(to) if sender.is_bot() && !self.guests[&to].is_bot() => {}
            Err(error) if error.kind == ErrorKind::NotFound && self.cluster.is_some() && !sender.is_bot() => {
                self.whisper_everywhere(from, to, line);
            }
            Ok(to) => {
                line.to.clone_from(&self.guests[&to].arrival.name);
                [from, to]
                    .into_iter()
                    .skip(usize::from(from == to))
                    .for_each(|player| self.tell(player, line.clone()));
            }
            Err(error) => self.tell(from, ChatLine::plain(ChatKind::Error, error.message)),
        }
    }

    pub(super) fn tell(&mut self, player: PlayerId, line: ChatLine) {
        if let Some(room) = self.guests.get(&player).and_then(|guest| guest.at) {
            self.post(room, Word::Tell(player, Box::new(line)));
        }
    }

    pub(super) fn guest(&mut self, player: PlayerId) -> &mut Guest {
        self.guests.get_mut(&player).expect(PLAYING)
    }

    pub(super) fn unseat(&mut self, player: PlayerId, room: WorldId) {
        let (now, slot) = (self.now, self.slot(room));
        slot.members.remove(&player);
        slot.empty_since = now;
        self.stop_if_emptied(room);
    }
}

/// Why a login gets no room.
pub fn turned_away(error: AdminError) -> Rejection {
    match error.kind {
        ErrorKind::Invalid | ErrorKind::NotFound => {
            (CloseCode::NoWorld, "there is no world of that name".into())
        }
        ErrorKind::Full => (CloseCode::Full, error.message),
        ErrorKind::Forbidden => (CloseCode::Denied, error.message),
        ErrorKind::Unavailable => (CloseCode::Stopping, error.message),
        _ => (CloseCode::Failed, "that world can't be opened".into()),
    }
}

const PLAYING: &str = "a player is a guest for as long as their connection plays";
