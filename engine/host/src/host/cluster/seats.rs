//! Players' ways to rooms on any host: a seat is kept there, and they are sent to it once their values are stored.
//!
//! One host at a time has the claim to a player. It takes that before they enter a room, and gives it up once they have
//! gone and no room can write their values.

use std::time::Duration;

use serde_json::{Map, Value, json};
use worldd_protocol::{CloseCode, Redirect, ServerMessage};
use worldd_sim::ConnectionId;
use worldd_voxel::PlayerId;

use super::{Mission, Waiter, Wish};
use crate::host::guests::turned_away;
use crate::host::rooms::{MAX_DATA_BYTES, Pass, check_size};
use crate::host::{Host, State};
use crate::inbox::Word;
use crate::login::Rejection;
use crate::roster::Standing;
use crate::{AdminError, ErrorKind, WorldId};

/// How long a seat is kept.
const SEAT_LIFE: Duration = Duration::from_secs(30);

pub struct Seat {
    data: Value,
    until: Duration,
}

/// What a guest waits for who is to go to a room that may be on another host.
pub enum Journey {
    /// The world of this name has to close here.
    Held(String),
    /// A seat.
    Asked,
    /// They have to be out of their room, and their values stored.
    Bound(Box<Redirect>),
}

type Seats = Result<(Vec<(PlayerId, Redirect)>, bool), AdminError>;

impl Host {
    /// What a name that a player or a script has given stands for.
    pub(in crate::host) fn wish(
        &self,
        typed: &str,
        party: Vec<PlayerId>,
        pass: Pass,
        data: Value,
    ) -> Result<Wish, AdminError> {
        check_size("the data that goes with a player", &data, MAX_DATA_BYTES)?;
        let (name, is_kind) = self.destination(typed, pass, &None)?;
        Ok(Wish { name, matching: is_kind.then(Map::new), party, is_guest: pass == Pass::Guest, data })
    }

    /// Whether a login may go on here now. If not, it is taken up again once it may.
    pub(in crate::host) fn is_at_home(
        &mut self,
        connection: ConnectionId,
        standing: &Standing,
        (world, pass): (&str, Pass),
    ) -> Result<bool, Rejection> {
        let (Some(cluster), Some(login)) = (&self.cluster, self.logins.get(&connection)) else {
            return Ok(true);
        };
        let player = standing.player;
        let seat = login.seat.clone().or_else(|| cluster.tickets.check(login.ticket(), player, self.clock));
        let seat = seat.filter(|room| {
            self.running(room).is_some_and(|room| self.slots[&room].seats.contains_key(&player))
        });
        let wish = self.wish(world, vec![player], pass, Value::Null).map_err(turned_away)?;
        if seat.is_none() && self.running(&wish.name).is_none() {
            self.dispatch(Waiter::Login(connection, standing.clone()), |mission| {
                Mission::Seat(mission, wish)
            });
            return Ok(false);
        }
        self.logins.get_mut(&connection).into_iter().for_each(|login| login.seat.clone_from(&seat));
        let is_claimed = self.claim(player);
        self.cluster().unclaimed.extend((!is_claimed).then(|| (connection, standing.clone())));
        Ok(is_claimed)
    }

    /// Whether no other host can have a player. If one could, this asks for the claim.
    pub(in crate::host) fn claim(&mut self, player: PlayerId) -> bool {
        let Some(cluster) = &mut self.cluster else { return true };
        *cluster.claims.entry(player).or_insert_with(|| {
            self.out.missions.push(Mission::Claim(player));
            false
        })
    }

    /// The room in which a seat is kept for a player, and what they arrive with. It is there only once.
    pub(in crate::host) fn take_seat(&mut self, player: PlayerId, room: &str) -> Option<(WorldId, Value)> {
        let room = self.running(room)?;
        self.slot(room).seats.remove(&player).map(|seat| (room, seat.data))
    }

    /// Finds a seat for some guests, who are closed if there is none.
    pub(in crate::host) fn relocate(&mut self, party: Vec<PlayerId>, to: &str) {
        let connections = party.iter().map(|player| self.guests[player].connection()).collect::<Vec<_>>();
        party.iter().for_each(|player| self.begin_journey(*player, Journey::Asked));
        match self.wish(to, party, Pass::Any, Value::Null) {
            Ok(wish) => self.dispatch(Waiter::Guests(connections), |mission| Mission::Seat(mission, wish)),
            Err(error) => self.guests_seated(&connections, &Err(error)),
        }
    }

    pub(super) fn vacancy(&self, wish: &Wish) -> Value {
        let room = self.fullest(&wish.name, &wish.matching.clone().unwrap_or_default(), &wish.party, &None);
        json!(room.map(|room| self.slots[&room].taken_seats(&[])))
    }

    pub(super) fn keep_seats(
        &mut self,
        Wish { name, matching, party, is_guest, data }: Wish,
    ) -> Result<Value, AdminError> {
        let room = match matching {
            Some(options) => self.matched(&name, options, &party, None)?,
            None => self.choose(&name, &party, if is_guest { Pass::Guest } else { Pass::Any }, None)?,
        };
        let (until, slot) = (self.now + SEAT_LIFE, self.slot(room));
        slot.seats.extend(party.into_iter().map(|player| (player, Seat { data: data.clone(), until })));
        Ok(json!(slot.name))
    }

    /// Also ends the seats that nobody has come for.
    pub(super) fn close_idle_worlds(&mut self) {
        let (now, idle, mut unused) = (self.now, self.cluster().idle, Vec::new());
        for (id, slot) in &mut self.slots {
            slot.seats.retain(|_, seat| seat.until > now);
            let is_busy =
                slot.gauge.has_backlog || slot.turn.as_ref().is_some_and(|turn| !turn.calls.is_empty());
            if slot.is_persistent && (is_busy || slot.taken_seats(&[]) > 0) {
                slot.empty_since = now;
            } else if slot.is_persistent && slot.empty_since + idle <= now {
                unused.extend(matches!(slot.state, State::Running | State::Broken(_)).then_some(*id));
            }
        }
        unused.into_iter().for_each(|id| self.begin_to_stop(id));
    }

    pub(super) fn login_seated(&mut self, connection: ConnectionId, standing: Standing, seats: Seats) {
        let Some(login) = self.logins.get_mut(&connection) else { return };
        match seats.map(|(mut ways, is_here)| (ways.remove(0).1, is_here)) {
            Ok((way, true)) => {
                login.seat = Some(way.room);
                self.log_in(connection, standing)
                    .unwrap_or_else(|rejection| self.close(connection, rejection));
            }
            Ok((way, false)) => self.redirect(connection, way),
            Err(error) => self.close(connection, turned_away(error)),
        }
    }

    pub(super) fn guests_seated(&mut self, connections: &[ConnectionId], seats: &Seats) {
        for connection in connections {
            let Some(&(player, _)) = self.playing.get(connection) else { continue };
            let way = seats
                .as_ref()
                .ok()
                .and_then(|(ways, is_here)| Some((ways.iter().find(|it| it.0 == player)?, is_here)));
            match way {
                _ if !matches!(self.guests[&player].journey, Some(Journey::Asked)) => {}
                Some(((_, way), is_here)) => self.set_off(player, way.clone(), *is_here),
                None => self.close(*connection, (CloseCode::Stopping, "the room has stopped".into())),
            }
        }
    }

    /// Sends a guest to the seat that is kept for them.
    pub(super) fn set_off(&mut self, player: PlayerId, way: Redirect, is_here: bool) {
        let may_stay = is_here && !self.guests[&player].is_uprooted;
        if let Some((room, data)) = may_stay.then(|| self.take_seat(player, &way.room)).flatten() {
            // A new role has passed them by meanwhile.
            if self.guest(player).journey.take().is_some() {
                self.recheck(player);
            }
            return self.send(player, room, data);
        }
        self.begin_journey(player, Journey::Bound(Box::new(way)));
        let guest = self.guest(player);
        if let Some(room) = guest.at.filter(|_| !std::mem::replace(&mut guest.is_leaving, true)) {
            self.post(room, Word::Leave(player));
        }
    }

    pub(super) fn begin_journey(&mut self, player: PlayerId, journey: Journey) {
        self.guest(player).journey = Some(journey);
        self.cluster().abroad.insert(player);
    }

    pub(super) fn tend_journeys(&mut self) {
        let mut free = std::collections::BTreeMap::<_, Vec<_>>::new();
        for player in self.cluster().abroad.clone() {
            match self.guests.get(&player).and_then(|guest| Some((guest, guest.journey.as_ref()?))) {
                None => _ = self.cluster().abroad.remove(&player),
                Some((_, Journey::Held(world))) if !self.names.contains_key(world) => {
                    free.entry(world.clone()).or_default().push(player);
                }
                Some((guest, Journey::Bound(way)))
                    if guest.is_ready_to_enter() && !self.storage.holds(player) =>
                {
                    self.redirect(guest.connection(), Redirect::clone(way));
                }
                Some(_) => {}
            }
        }
        for (world, party) in free {
            // The start may be a kind of room that has no space for all.
            party
                .chunks(if world.is_empty() { 1 } else { party.len() })
                .for_each(|it| self.relocate(it.into(), &world));
        }
    }

    pub(super) fn claimed(&mut self, player: PlayerId, outcome: Result<(), AdminError>) {
        let cluster = self.cluster();
        let waiting: Vec<_> =
            cluster.unclaimed.extract_if(.., |_, standing| standing.player == player).collect();
        match (&outcome, cluster.claims.remove(&player)) {
            (Ok(()), Some(_)) => {
                cluster.claims.insert(player, true);
                cluster.leavers.insert(player);
            }
            (Ok(()), None) => self.out.missions.push(Mission::Release(player)),
            (Err(error), _) => self.give_up_erasure(player, error),
        }
        for (connection, standing) in waiting {
            let entered =
                outcome.clone().map_err(|error| turned_away(AdminError::new(ErrorKind::Unavailable, error)));
            entered
                .and_then(|()| self.log_in(connection, standing))
                .unwrap_or_else(|it| self.close(connection, it));
        }
    }

    pub(super) fn release_leavers(&mut self) {
        let Some(cluster) = &mut self.cluster else { return };
        for player in cluster
            .leavers
            .extract_if(.., |player| !self.storage.holds(*player) && !self.erasures.contains_key(player))
        {
            if !self.guests.contains_key(&player) && cluster.claims.get(&player) == Some(&true) {
                cluster.claims.remove(&player);
                self.out.missions.push(Mission::Release(player));
            }
        }
    }

    pub(super) fn yield_player(&mut self, player: PlayerId) -> Value {
        if let Some(guest) = self.guests.get(&player) {
            self.close(
                guest.connection(),
                (CloseCode::Replaced, "the same player has logged in again".into()),
            );
        }
        Value::Null
    }

    fn running(&self, name: &str) -> Option<WorldId> {
        let is_running = |id: &WorldId| self.slots[id].state == State::Running;
        self.names.get(name).copied().filter(is_running)
    }

    fn redirect(&mut self, connection: ConnectionId, way: Redirect) {
        let reason = format!(
            "{} is on the host {}, at {} and {}",
            way.room, way.host.name, way.host.quic, way.host.http
        );
        self.send_outside_epochs(connection, &ServerMessage::Redirect(Box::new(way)));
        self.forget(connection);
        self.out.closes.push((connection, CloseCode::Moved, reason));
    }
}
