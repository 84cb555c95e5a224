//! Making, finding, matching and stopping rooms, for the operator, scripts and players.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use worldd_protocol::{ChatKind, ChatLine};
use worldd_voxel::PlayerId;

use super::{Caller, Host, RoomOp, Slot, State};
use crate::depot::{Chore, Origin, Trial};
use crate::io::Task;
use crate::{AdminError, ErrorKind, Role, WorldId, spelt_world_name, world_name};

const MAX_OPTIONS_BYTES: usize = 4 << 10;
pub const MAX_DATA_BYTES: usize = 16 << 10;

/// What `/join` and `/leave` take of a player's messages.
const MOVE_COST: f64 = 2.0;

/// The most rooms that `/rooms` shows.
const MAX_SHOWN: usize = 40;

/// Which rooms somebody may enter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    Any,
    /// Not those that are locked, closed, templates or trials.
    Guest,
}

impl From<Role> for Pass {
    fn from(role: Role) -> Self {
        if role == Role::Admin { Self::Any } else { Self::Guest }
    }
}

impl Host {
    pub(super) fn on_rooms(&mut self, caller: Caller, op: RoomOp) -> Result<(), AdminError> {
        if self.stopping {
            return Err(AdminError::stopping());
        } else if let Caller::Player(id) = caller {
            let Some(guest) = self.guests.get_mut(&id) else { return Ok(()) };
            guest.charge(
                if matches!(op, RoomOp::Move { .. } | RoomOp::Leave { .. }) { MOVE_COST } else { 0.5 },
                self.now,
            )?;
            if guest.is_bot() {
                return Err(AdminError::new(ErrorKind::Forbidden, "a load test stays in its own room"));
            }
        }
        let is_trial = matches!(caller, Caller::Script(room, _) if self.slots[&room].trial.is_some());
        match self.cluster.is_some() && !is_trial {
            true => self.on_all_rooms(caller, op, self.standpoint(caller)),
            false => self.on_own_rooms(caller, op),
        }
    }

    /// A caller's room, and which they may enter.
    fn standpoint(&self, caller: Caller) -> (Option<WorldId>, Pass) {
        match caller {
            Caller::Call(_) => (None, Pass::Any),
            Caller::Script(room, _) => (Some(room), Pass::Any),
            Caller::Player(id) => {
                self.guests.get(&id).map_or((None, Pass::Guest), |it| (it.at, it.arrival.role.into()))
            }
        }
    }

    pub(super) fn on_own_rooms(&mut self, caller: Caller, op: RoomOp) -> Result<(), AdminError> {
        let (here, pass) = self.standpoint(caller);
        // A game that is being tried deals with its own rooms alone. A player may always walk out of one.
        let trial = here
            .filter(|_| matches!(caller, Caller::Script(..)))
            .and_then(|room| self.slots[&room].trial.clone());
        let (room, party, data) = match op {
            RoomOp::List {} => {
                self.list(caller, pass, trial);
                return Ok(());
            }
            RoomOp::Create { kind, name, options } => {
                let mut slot = self.plan_room(&world_name(&kind)?, options.unwrap_or_default(), trial)?;
                if let Some(name) = name {
                    slot.name = world_name(&name)?;
                    self.check_free(&slot.name)?;
                }
                (self.open_room(slot), Vec::new(), Value::Null)
            }
            RoomOp::Match { players, kind, options, data } => {
                let party = self.party(&players, &data, here, &trial)?;
                (self.matched(&world_name(&kind)?, options.unwrap_or_default(), &party, trial)?, party, data)
            }
            RoomOp::Move { players, room, data } => {
                let party = self.party(&players, &data, here, &trial)?;
                (self.choose(&room, &party, pass, trial)?, party, data)
            }
            RoomOp::Leave { player, data } => {
                let party = self.party(&[player], &data, here, &trial)?;
                (self.choose("", &party, pass, trial)?, party, data)
            }
            RoomOp::Lock { room, locked } => {
                let id = self.reach(&room, &trial)?;
                self.slot(id).is_locked = locked;
                if self.cluster.is_some() && self.slots[&id].is_persistent {
                    let world = self.slots[&id].name.clone();
                    self.chore(Task::Chore(Chore::Lock(world, locked, caller, self.describe(id))));
                    return Ok(());
                }
                (id, Vec::new(), Value::Null)
            }
            RoomOp::Stop { room } if self.dormant.contains(&spelt_world_name(&room)?) => {
                match self.cluster.is_some() && trial.is_none() {
                    true => self.chore(Task::Chore(Chore::Lock(
                        spelt_world_name(&room)?,
                        false,
                        caller,
                        json!({}),
                    ))),
                    false => self.answer(caller, Ok(json!({}))),
                }
                return Ok(());
            }
            RoomOp::Stop { room } => {
                let id = self.reach(&room, &trial)?;
                match caller {
                    // It would keep its own room waiting.
                    Caller::Script(own, _) if own == id => self.answer(caller, Ok(json!({}))),
                    _ => self.slot(id).mourning.push(caller),
                }
                self.slot(id).is_dismissed = true;
                self.begin_to_stop(id);
                return Ok(());
            }
            RoomOp::Kick { player, reason } => {
                self.kick(self.member(&player, here, &trial)?, reason.as_deref());
                self.answer(caller, Ok(json!({})));
                return Ok(());
            }
        };
        if matches!(caller, Caller::Player(_)) && here == Some(room) {
            return Err(AdminError::new(ErrorKind::Conflict, "you are there already"));
        }
        party.into_iter().for_each(|player| self.send(player, room, data.clone()));
        self.answer_when_open(room, caller);
        Ok(())
    }

    pub(super) fn answer_when_open(&mut self, room: WorldId, caller: Caller) {
        match self.slot(room).state {
            State::Starting => self.slot(room).awaiting.push(caller),
            _ => self.answer(caller, Ok(self.describe(room))),
        }
    }

    /// A room with space for a party: the one of a name, one of a kind, or with no name the one where the game starts.
    pub(super) fn choose(
        &mut self,
        typed: &str,
        party: &[PlayerId],
        pass: Pass,
        trial: Option<Arc<Trial>>,
    ) -> Result<WorldId, AdminError> {
        let (name, is_kind) = self.destination(typed, pass, &trial)?;
        if is_kind {
            return self.matched(&name, Map::new(), party, trial);
        }
        // A game that is being tried has forks in the place of the persistent worlds.
        let id = match &trial {
            Some(_) if self.is_persistent(&name) => {
                let fork = self.slots.iter().find(|(_, slot)| {
                    slot.source == name && is_in(slot, &trial) && slot.check_usable().is_ok()
                });
                match fork {
                    Some((id, _)) => *id,
                    None => {
                        self.plan_room(&name, Map::new(), trial.clone()).map(|slot| self.open_room(slot))?
                    }
                }
            }
            _ => self.reach(&name, &trial)?,
        };
        let slot = &self.slots[&id];
        slot.check_usable()?;
        if slot.is_unread {
            return Err(AdminError::new(
                ErrorKind::Unavailable,
                format!("{name} is being restored; try again"),
            ));
        }
        if pass == Pass::Guest
            && !is_open_to_guests(slot)
            && !party.iter().all(|id| slot.known.contains(id) || slot.members.contains_key(id))
        {
            return Err(closed(&name));
        } else if self.space(slot, party) < 0 {
            return Err(AdminError::new(
                ErrorKind::Full,
                format!("{name} is full: it takes {} players", self.capacity(slot)),
            ));
        }
        Ok(id)
    }

    /// The name that is meant, and whether it is a kind of room.
    pub(super) fn destination(
        &self,
        typed: &str,
        pass: Pass,
        trial: &Option<Arc<Trial>>,
    ) -> Result<(String, bool), AdminError> {
        let package = self.package_for(trial);
        let start =
            package.as_ref().and_then(|package| package.game.manifest.start.as_deref()).unwrap_or("main");
        let name = world_name(if typed.trim().is_empty() { start } else { typed })?;
        match package.as_ref().and_then(|package| package.game.manifest.rooms.get(&name)) {
            Some(place) if place.is_closed && pass == Pass::Guest && name != start => Err(closed(&name)),
            place => Ok((name, place.is_some())),
        }
    }

    /// A throw-away room of one of the game's kinds, or a fork of a persistent world.
    pub(super) fn plan_room(
        &mut self,
        source: &str,
        options: Map<String, Value>,
        trial: Option<Arc<Trial>>,
    ) -> Result<Slot, AdminError> {
        check_size("a room's options", &options, MAX_OPTIONS_BYTES)?;
        self.check_writable()?;
        let (max_rooms, prefix) = (self.settings.games.max_rooms, if trial.is_some() { "try-" } else { "" });
        if self.slots.len() >= max_rooms
            && self.slots.values().filter(|slot| !slot.is_persistent).count() >= max_rooms
        {
            return Err(AdminError::new(
                ErrorKind::Full,
                format!("the server has {max_rooms} rooms, which is the limit"),
            ));
        }
        let host = self
            .cluster
            .as_ref()
            .and_then(|it| it.number)
            .map(|number| format!("{number}-"))
            .unwrap_or_default();
        let name = std::iter::repeat_with(|| {
            self.last_room += 1;
            format!("{prefix}{source:.40}-{host}{}", self.last_room)
        });
        let name = { name }
            .find(|name| !self.names.contains_key(name) && !self.dormant.contains(name))
            .unwrap_or_default();
        let mut slot = Slot { source: source.into(), options, ..self.new_slot(&name, false, trial) };
        let kinds: Vec<_> = slot
            .package
            .iter()
            .flat_map(|package| package.game.manifest.rooms.keys())
            .map(String::as_str)
            .collect();
        if kinds.contains(&source) {
            slot.kind = Some(source.into());
        } else if !self.is_persistent(source) {
            let mend = worldd_game::suggest(source, kinds);
            return Err(AdminError::new(
                ErrorKind::NotFound,
                format!("there is no kind of room, and no persistent world, named {source:?}{mend}"),
            ));
        }
        Ok(slot)
    }

    pub(super) fn open_room(&mut self, slot: Slot) -> WorldId {
        let origin = slot.kind.clone().map_or_else(|| Origin::Fork(slot.source.clone()), Origin::Kind);
        self.open(slot, origin)
    }

    pub(super) fn is_persistent(&self, name: &str) -> bool {
        self.dormant.contains(name) || self.names.get(name).is_some_and(|id| self.slots[id].is_persistent)
    }

    /// The fullest room that has space and these options, and that none of the party is in.
    pub(super) fn fullest(
        &self,
        source: &str,
        options: &Map<String, Value>,
        party: &[PlayerId],
        trial: &Option<Arc<Trial>>,
    ) -> Option<WorldId> {
        let needed = if party.is_empty() { 1 } else { 0 };
        let suits = |slot: &Slot| {
            (slot.source == source && slot.options == *options && !slot.is_locked && is_in(slot, trial))
                && slot.load_test.is_none()
                && slot.check_usable().is_ok()
                && self.space(slot, party) >= needed
                && !party.iter().any(|id| slot.members.contains_key(id))
        };
        let suitable = self.slots.iter().rev().filter(|(_, slot)| suits(slot));
        suitable.max_by_key(|(_, slot)| slot.taken_seats(&[])).map(|(id, _)| *id)
    }

    /// The fullest room that would do, or else a new one.
    pub(super) fn matched(
        &mut self,
        source: &str,
        options: Map<String, Value>,
        party: &[PlayerId],
        trial: Option<Arc<Trial>>,
    ) -> Result<WorldId, AdminError> {
        if let Some(id) = self.fullest(source, &options, party, &trial) {
            return Ok(id);
        }
        let slot = self.plan_room(source, options, trial)?;
        if self.space(&slot, party) < 0 {
            let message = format!(
                "a room of {source} takes {} players, and the party has {}",
                self.capacity(&slot),
                party.len()
            );
            return Err(AdminError::new(ErrorKind::Full, message));
        }
        Ok(self.open_room(slot))
    }

    /// The seats that would be left with a party in it.
    fn space(&self, slot: &Slot, party: &[PlayerId]) -> isize {
        self.capacity(slot) as isize - slot.taken_seats(party) as isize
    }

    pub(super) fn party(
        &self,
        players: &[String],
        data: &Value,
        here: Option<WorldId>,
        trial: &Option<Arc<Trial>>,
    ) -> Result<Vec<PlayerId>, AdminError> {
        check_size("the data that goes with a player", data, MAX_DATA_BYTES)?;
        let party: BTreeSet<_> =
            players.iter().map(|text| self.member(text, here, trial)).collect::<Result<_, _>>()?;
        match party.iter().find(|id| self.travellers.contains(id) || self.guests[id].journey.is_some()) {
            Some(id) => Err(AdminError::new(
                ErrorKind::Conflict,
                format!("{:?} is on their way to a room already", self.guests[id].arrival.name),
            )),
            None => Ok(party.into_iter().collect()),
        }
    }

    fn member(
        &self,
        text: &str,
        here: Option<WorldId>,
        trial: &Option<Arc<Trial>>,
    ) -> Result<PlayerId, AdminError> {
        let id = self.find_guest(text, here)?;
        let is_within_reach =
            trial.is_none() || self.guests[&id].at.is_some_and(|room| is_in(&self.slots[&room], trial));
        is_within_reach.then_some(id).ok_or_else(out_of_trial)
    }

    fn reach(&mut self, room: &str, trial: &Option<Arc<Trial>>) -> Result<WorldId, AdminError> {
        let id = self.find(&spelt_world_name(room)?)?;
        (trial.is_none() || is_in(&self.slots[&id], trial)).then_some(id).ok_or_else(out_of_trial)
    }

    fn list(&mut self, caller: Caller, pass: Pass, trial: Option<Arc<Trial>>) {
        let is_shown = |slot: &Slot| match caller {
            Caller::Script(..) => is_in(slot, &trial),
            _ => pass == Pass::Any || is_open_to_guests(slot),
        };
        let shown = self.names.values().filter(|id| is_shown(&self.slots[id])).map(|id| self.describe(*id));
        let rooms = match caller {
            Caller::Player(_) => shown.take(MAX_SHOWN).collect(),
            _ => shown
                .chain(self.dormant.iter().filter(|_| trial.is_none()).map(|it| self.describe_dormant(it)))
                .collect(),
        };
        self.show_rooms(caller, rooms);
    }

    pub(super) fn show_rooms(&mut self, caller: Caller, rooms: Vec<Value>) {
        let Caller::Player(player) = caller else { return self.answer(caller, Ok(json!({"rooms": rooms}))) };
        let (_, pass) = self.standpoint(caller);
        let line = |room: &Value| {
            let players = room["players"].as_array().map_or(&[][..], Vec::as_slice);
            let mark = if players.iter().any(|it| it["id"] == json!(player)) { " (here)" } else { "" };
            format!(
                "{}: {} of {}{mark}",
                room["name"].as_str().unwrap_or_default(),
                players.len(),
                room["capacity"]
            )
        };
        let mut lines: Vec<_> = rooms.iter().take(MAX_SHOWN).map(line).collect();
        let kinds = self.settings.games.package.iter().flat_map(|package| &package.game.manifest.rooms);
        let kinds = kinds.filter(|(_, place)| pass == Pass::Any || !place.is_closed).take(MAX_SHOWN);
        lines.extend(kinds.map(|(kind, _)| format!("/join {kind} finds you a room of that kind")));
        let text = if lines.is_empty() { "no room is open to you".into() } else { lines.join("\n") };
        self.tell(player, ChatLine::plain(ChatKind::Notice, text));
    }
}

/// Whether a room is part of a trial, or with none of the live game.
pub(super) fn is_in(slot: &Slot, trial: &Option<Arc<Trial>>) -> bool {
    slot.trial.as_ref().map(Arc::as_ptr) == trial.as_ref().map(Arc::as_ptr)
}

pub(super) fn is_open_to_guests(slot: &Slot) -> bool {
    let is_closed = slot.kind.is_some() && slot.place().is_some_and(|place| place.is_closed);
    !(slot.is_locked || slot.trial.is_some() || slot.load_test.is_some() || slot.is_template || is_closed)
}

fn closed(name: &str) -> AdminError {
    AdminError::new(
        ErrorKind::Forbidden,
        format!("{name} is closed: only the game or an operator sends players there"),
    )
}

fn out_of_trial() -> AdminError {
    AdminError::new(
        ErrorKind::Forbidden,
        "a game that is being tried can't reach the live game's rooms and players",
    )
}

pub(super) fn check_size(what: &str, value: &impl serde::Serialize, most: usize) -> Result<(), AdminError> {
    match serde_json::to_vec(value).map_or(0, |json| json.len()) {
        bytes if bytes > most => Err(AdminError::new(
            ErrorKind::TooLarge,
            format!("{what} may have {most} bytes of JSON, not {bytes}"),
        )),
        _ => Ok(()),
    }
}
