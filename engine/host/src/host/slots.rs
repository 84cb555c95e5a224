//! The life of a room in a host: asked for, open, stopping and gone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value, json};
use worldd_game::{Place, Terrain};
use worldd_script::Package;
use worldd_voxel::PlayerId;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::cluster::Seat;
use super::load_tests::LoadTest;
use super::restarts::Lineage;
use super::{Caller, Host, TIDY_AFTER};
use crate::depot::{Opened, Origin, Trial};
use crate::error::absent_editor;
use crate::inbox::{Word, WorldInput};
use crate::io::{Read, Task, URGENT};
use crate::turn::Gauge;
use crate::world::{Charter, World};
use crate::{
    Actor, AdminError, AdminRequest, CallId, ErrorKind, NewWorld, Policy, Role, Turn, WorldId, world_name,
};

const EMPTY_SECONDS: u32 = 10;

/// A room that nobody has entered yet stays at least this long, and one in which a game is tried this long.
const UNUSED_SECONDS: u32 = 60;
const TRIAL_SECONDS: u32 = 600;

pub struct Slot {
    pub name: String,
    pub state: State,
    pub is_persistent: bool,
    pub kind: Option<String>,
    /// The kind or the world that a throw-away room was asked for by.
    pub source: String,
    pub options: Map<String, Value>,
    pub is_locked: bool,
    pub package: Option<Arc<Package>>,
    pub trial: Option<Arc<Trial>>,
    pub load_test: Option<LoadTest>,
    pub lineage: Lineage,
    /// Whether it takes no more turns, and only waits for those under way and its last commit.
    pub is_given_up: bool,
    /// How many of its commits have come back.
    pub commits: u64,
    pub runs_scripts: bool,
    /// Whether it has opened as a world that a kind of room is forked from. Only operators enter it, and no script runs.
    pub is_template: bool,
    /// Whether it comes from a snapshot that has yet to say what sort of room it is.
    pub is_unread: bool,
    /// Those who are in it or on their way to it, with their names.
    pub members: BTreeMap<PlayerId, String>,
    /// Those whom a host of the cluster is sending to it.
    pub seats: BTreeMap<PlayerId, Seat>,
    /// Those who have been in a throw-away room, and so may come back though it is locked or closed.
    pub known: BTreeSet<PlayerId>,
    pub empty_since: Duration,
    /// Those who wait for it to open, and those who wait for it to be gone.
    pub awaiting: Vec<Caller>,
    pub mourning: Vec<Caller>,
    pub is_to_be_deleted: bool,
    /// Whether somebody has stopped it. In a cluster, only that or a deletion ends its lock.
    pub is_dismissed: bool,
    /// `None` until it has opened, while it is lent out, and once it has closed.
    pub turn: Option<Box<Turn>>,
    pub is_lent: bool,
    pub is_due: bool,
    pub has_visitor: bool,
    pub inbox: Vec<WorldInput>,
    pub gauge: Gauge,
}

#[derive(Clone, Debug, PartialEq)]
pub enum State {
    Starting,
    Running,
    /// Its players are being sent elsewhere.
    Emptying,
    Stopping,
    /// It can only be verified or deleted.
    Broken(AdminError),
}

impl Slot {
    pub fn is_open(&self) -> bool {
        self.turn.is_some() || self.is_lent
    }

    /// Whether somebody is entering or leaving, and should not have to wait for ticks.
    pub fn is_awaited(&self) -> bool {
        self.has_visitor || self.gauge.has_arrivals || self.state == State::Starting
    }

    /// How many seats would be taken with a party in it.
    pub fn taken_seats(&self, party: &[PlayerId]) -> usize {
        let newcomers = party.iter().filter(|id| !self.seats.contains_key(id));
        self.members.len()
            + self.seats.keys().chain(newcomers).filter(|id| !self.members.contains_key(id)).count()
    }

    pub fn place(&self) -> Option<&Place> {
        self.package.as_ref().map(|package| package.place(self.kind.as_deref()))
    }

    /// The name that its protected regions are kept under: a throw-away room has those of its kind or its original.
    pub fn guarded_as(&self) -> &str {
        if self.source.is_empty() { &self.name } else { &self.source }
    }

    pub fn check_usable(&self) -> Result<(), AdminError> {
        match &self.state {
            State::Starting | State::Running => Ok(()),
            State::Broken(error) => Err(error.clone()),
            _ => {
                Err(AdminError::new(ErrorKind::Unavailable, format!("{} is stopping; try again", self.name)))
            }
        }
    }
}

impl Host {
    pub(super) fn slot(&mut self, id: WorldId) -> &mut Slot {
        self.slots.get_mut(&id).expect("a slot stays until all that names it is over")
    }

    pub(super) fn post(&mut self, id: WorldId, word: Word) {
        if let Some(slot) = self.slots.get_mut(&id) {
            slot.has_visitor |= matches!(word, Word::Arrive(_) | Word::Leave(_));
            slot.inbox.push(WorldInput::Word(word));
        }
    }

    pub(super) fn capacity(&self, slot: &Slot) -> usize {
        if let Some(test) = &slot.load_test {
            return test.players as usize;
        }
        let usual =
            slot.package.as_ref().filter(|_| !slot.is_persistent).map(|it| it.game.manifest.players_per_room);
        let own = slot
            .place()
            .and_then(|place| place.players)
            .filter(|_| slot.is_persistent || slot.kind.is_some());
        own.or(usual)
            .map_or(if slot.is_persistent { self.settings.max_players } else { 10 }, |count| count as usize)
    }

    /// A room as the HTTP API and scripts are told of it.
    pub(super) fn describe(&self, id: WorldId) -> Value {
        let slot = &self.slots[&id];
        let state = match slot.state {
            State::Starting => "starting",
            State::Running => "running",
            State::Emptying | State::Stopping => "stopping",
            State::Broken(_) => "broken",
        };
        let players: Vec<_> = slot.members.iter().map(|(id, name)| json!({"id": id, "name": name})).collect();
        json!({
            "name": slot.name, "kind": slot.kind, "persistent": slot.is_persistent, "state": state,
            "options": slot.options, "capacity": self.capacity(slot), "locked": slot.is_locked, "players": players,
            "game": slot.package.as_ref().map(|package| &package.game.hash), "ticks": slot.gauge.ticks,
        })
    }

    pub(super) fn describe_dormant(&self, name: &str) -> Value {
        let own = self.settings.games.package.as_ref().and_then(|package| package.place(None).players);
        json!({
            "name": name, "kind": null, "persistent": true, "state": "stopped", "options": {},
            "capacity": own.map_or(self.settings.max_players, |count| count as usize), "locked": false, "players": [],
            "game": null, "ticks": 0,
        })
    }

    /// The world or the room of a name, in any state. A persistent one that has been stopped opens again.
    pub(super) fn find(&mut self, name: &str) -> Result<WorldId, AdminError> {
        if let Some(id) = self.names.get(name) {
            return Ok(*id);
        } else if self.dormant.contains(name) {
            self.check_staying()?;
            self.dormant.remove(name);
            return Ok(self.open(self.new_slot(name, true, None), Origin::Stored));
        }
        let lasting =
            self.slots.values().filter(|slot| slot.is_persistent).map(|slot| &slot.name).chain(&self.dormant);
        let names = lasting
            .map(String::as_str)
            .take(50)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect::<Vec<_>>()
            .join(", ");
        let others = if names.is_empty() { "none yet".into() } else { names };
        Err(AdminError::new(
            ErrorKind::NotFound,
            format!("there is no world named {name:?} (worlds: {others})"),
        ))
    }

    pub(super) fn is_taken(&self, name: &str) -> bool {
        self.names.contains_key(name) || self.dormant.contains(name)
    }

    /// Fails unless a new world could have this name.
    pub(super) fn check_free(&self, name: &str) -> Result<(), AdminError> {
        let is_kind =
            self.settings.games.package.as_ref().is_some_and(|it| it.game.manifest.rooms.contains_key(name));
        match (self.is_taken(name), is_kind) {
            (false, false) => Ok(()),
            (true, _) => Err(AdminError::new(
                ErrorKind::Conflict,
                format!("there is a world or a room named {name:?} already"),
            )),
            (_, true) => Err(AdminError::new(
                ErrorKind::Conflict,
                format!("{name:?} is one of the game's kinds of room"),
            )),
        }
    }

    /// The game that is being tried, or else the live one.
    pub(super) fn package_for(&self, trial: &Option<Arc<Trial>>) -> Option<Arc<Package>> {
        trial.as_ref().map(|trial| &trial.package).or(self.settings.games.package.as_ref()).cloned()
    }

    pub(super) fn new_slot(&self, name: &str, is_persistent: bool, trial: Option<Arc<Trial>>) -> Slot {
        Slot {
            name: name.into(),
            state: State::Starting,
            is_persistent,
            kind: None,
            source: String::new(),
            options: Map::new(),
            is_locked: false,
            package: self.package_for(&trial),
            trial,
            load_test: None,
            lineage: Lineage::default(),
            is_given_up: false,
            commits: 0,
            runs_scripts: false,
            is_template: is_persistent
                && self.settings.games.package.as_ref().is_some_and(|it| is_template(it, name)),
            is_unread: false,
            members: BTreeMap::new(),
            seats: BTreeMap::new(),
            known: BTreeSet::new(),
            empty_since: self.now,
            awaiting: Vec::new(),
            mourning: Vec::new(),
            is_to_be_deleted: false,
            is_dismissed: false,
            turn: None,
            is_lent: false,
            is_due: false,
            has_visitor: false,
            inbox: Vec::new(),
            gauge: Gauge::default(),
        }
    }

    /// The store is asked for it once nothing stands in the way.
    pub(super) fn open(&mut self, mut slot: Slot, origin: Origin) -> WorldId {
        slot.lineage.exists |= slot.is_persistent && matches!(origin, Origin::Stored);
        slot.lineage.origin = Some(origin);
        let id = WorldId(self.next_id);
        self.add(id, slot);
        id
    }

    pub(super) fn administer(
        &mut self,
        call: CallId,
        world: &str,
        request: AdminRequest,
    ) -> Result<(), AdminError> {
        if self.stopping {
            return Err(AdminError::stopping());
        }
        self.check_member()?;
        let name = world_name(world)?;
        if let (AdminRequest::Create(new), false) = (&request, self.is_taken(&name)) {
            self.check_free(&name)?;
            self.check_writable()?;
            self.check_staying()?;
            self.open(self.new_slot(&name, true, None), Origin::New(self.terrain(&name, new)));
        }
        if let AdminRequest::EditAs(Actor { id: Some(player), role, .. }, ..) = &request {
            let room = self.guests.get(player).and_then(|guest| guest.at);
            if *role != Role::Admin && room.is_none_or(|room| self.slots[&room].name != name) {
                return Err(absent_editor().into());
            }
        }
        let id = self.find(&name)?;
        if self.slots[&id].is_persistent {
            self.slot(id).empty_since = self.now;
        }
        match (self.slot(id).check_usable(), request) {
            (Ok(()), request) => self.slot(id).inbox.push(WorldInput::Admin(call, request)),
            (Err(_), AdminRequest::Verify) if !self.slot(id).is_open() => {
                _ = self.out.ask(URGENT, Task::Read(id, call, Read::Verify))
            }
            (Err(error), _) => return Err(error),
        }
        Ok(())
    }

    pub(super) fn opened(&mut self, id: WorldId, name: String, opened: Result<Box<Opened>, AdminError>) {
        self.take_in(id, name, opened);
        self.restart_if_outdated(id);
    }

    fn take_in(&mut self, id: WorldId, name: String, opened: Result<Box<Opened>, AdminError>) {
        if !self.slots.contains_key(&id) {
            self.add(id, self.new_slot(&name, true, None));
        }
        let (is_made, is_persistent) =
            (opened.is_ok() || self.slot(id).lineage.exists, self.slot(id).is_persistent);
        // In a cluster it may have been deleted by another host, or be there, or have met a failing bucket.
        let may_pass = self.cluster.is_some() && opened.is_err();
        let is_made =
            is_made && !(may_pass && opened.as_ref().is_err_and(|error| error.kind == ErrorKind::NotFound));
        self.slot(id).is_locked |= opened.as_ref().is_ok_and(|opened| opened.is_locked);
        let state = opened.and_then(|opened| Ok((opened.state?, opened.image, opened.tape, opened.regions)));
        let (state, image, mut tape, regions) = match self.check_crashes(id).and(state) {
            Ok(opened) => opened,
            // The store was being reopened under it.
            Err(_) if is_made && is_persistent && self.is_outdated(id) => return,
            Err(error) => {
                self.give_up(id, &error);
                return match is_made && is_persistent && !may_pass && self.slot(id).mourning.is_empty() {
                    true => {
                        tracing::error!(world = name, "the world can't be opened: {error}");
                        self.slot(id).state = State::Broken(error);
                    }
                    false => {
                        self.slot(id).is_persistent &= is_made;
                        // Its maker has been told that it does not exist, and may try again at once.
                        if !self.slot(id).is_persistent {
                            self.names.remove(&name);
                        }
                        self.closed(id);
                    }
                };
            }
        };
        let (trouble, is_frozen) = (self.trouble().map(str::to_owned), self.disk.is_failing());
        let (settings, slot) = (&self.settings, self.slots.get_mut(&id).expect("it has been added"));
        slot.is_unread = false;
        if let Some(image) = &image {
            (slot.kind, slot.options, slot.is_persistent) =
                (image.kind.clone(), image.options.clone(), image.is_persistent);
        }
        let may_run_scripts = settings.games.runs_scripts && self.game.is_none() && !slot.is_template;
        let has_scripts =
            slot.package.as_ref().is_some_and(|package| package.has_scripts() || settings.games.shows_faults);
        slot.runs_scripts = may_run_scripts && has_scripts;
        let charter = Charter {
            name: name.clone(),
            kind: slot.kind.clone(),
            options: slot.options.clone(),
            is_persistent: slot.is_persistent,
            salt: if slot.is_persistent { 0 } else { xxh3_64_with_seed(name.as_bytes(), self.clock) },
            room: settings.room.clone(),
            policy: match slot.load_test {
                // Bots go to their places by teleports.
                Some(_) => Arc::new(Policy { guests_teleport: true, ..settings.policy.clone() }),
                None => self.policy.clone(),
            },
            regions,
            trouble,
            is_frozen,
            is_shared: self.cluster.is_some(),
            limits: settings.games.limits,
            may_run_scripts,
            runs_scripts: slot.runs_scripts,
            shows_faults: settings.games.shows_faults,
        };
        let world =
            World::new(id, charter, state, slot.package.clone(), self.game.as_ref().map(|make| make(&name)));
        tape.iter_mut().for_each(|tape| tape.add_opening(&world));
        let turn = Turn::new(world, tape);
        (slot.gauge, slot.turn) = (turn.gauge, Some(turn));
        if self.file_fault.is_some() {
            slot.inbox.insert(0, WorldInput::Word(Word::Fault(self.file_fault.clone())));
        }
        match image {
            Some(image) => slot.inbox.insert(0, WorldInput::Word(Word::Restore(image))),
            None => self.restored(id, Ok(())),
        }
    }

    /// A room is ready. If its snapshot does not fit the game, it goes on with what was stored of it.
    pub(super) fn restored(&mut self, id: WorldId, outcome: Result<(), String>) {
        let (now, slot) = (self.now, self.slot(id));
        if slot.state == State::Starting {
            (slot.state, slot.empty_since) = (State::Running, now);
        }
        let failed = |cause| {
            format!("{} has the snapshot's blocks and persistent nodes, but not the rest: {cause}", slot.name)
        };
        let outcome = outcome.map_err(|cause| AdminError::new(ErrorKind::Conflict, failed(cause)));
        for caller in std::mem::take(&mut slot.awaiting) {
            self.answer(caller, outcome.clone().map(|()| self.describe(id)));
        }
    }

    /// Sends a room's players elsewhere, and then stops it.
    pub(super) fn begin_to_stop(&mut self, id: WorldId) {
        match self.slot(id).state {
            State::Starting | State::Running => {
                self.slot(id).state = State::Emptying;
                self.evacuate(id);
                self.stop_if_emptied(id);
            }
            State::Broken(_) => self.closed(id),
            State::Emptying | State::Stopping => {}
        }
    }

    pub(super) fn stop_if_emptied(&mut self, id: WorldId) {
        if self.slot(id).state == State::Emptying && self.slot(id).members.is_empty() {
            self.stop_now(id);
        }
    }

    pub(super) fn stop_now(&mut self, id: WorldId) {
        if matches!(self.slot(id).state, State::Starting | State::Running | State::Emptying) {
            self.slot(id).state = State::Stopping;
            self.post(id, Word::Stop);
        }
    }

    pub(super) fn stop_empty_rooms(&mut self) {
        let is_over = |slot: &Slot| {
            let own = slot.place().and_then(|place| place.empty_seconds).unwrap_or(EMPTY_SECONDS);
            let least = if slot.trial.is_some() && slot.kind.is_none() {
                TRIAL_SECONDS
            } else {
                if slot.known.is_empty() { UNUSED_SECONDS } else { 0 }
            };
            self.now >= slot.empty_since + Duration::from_secs(own.max(least).into())
        };
        let is_empty = |slot: &Slot| {
            !slot.is_persistent
                && slot.load_test.is_none()
                && slot.state == State::Running
                && slot.taken_seats(&[]) == 0
        };
        let over: Vec<_> = self
            .slots
            .iter()
            .filter(|(_, slot)| is_empty(slot) && is_over(slot))
            .map(|(id, _)| *id)
            .collect();
        over.into_iter().for_each(|id| self.stop_now(id));
    }

    /// A room has saved all, and its store can be let go.
    pub(super) fn closed(&mut self, id: WorldId) {
        self.slot(id).state = State::Stopping;
        self.give_up(id, &AdminError::new(ErrorKind::Unavailable, "the room has stopped"));
        let slot = self.slot(id);
        (slot.turn, slot.gauge, slot.is_given_up) = (None, Gauge::default(), false);
        let deleted = (slot.is_to_be_deleted && slot.is_persistent).then(|| slot.name.clone());
        let unlocks = slot.is_locked && slot.is_persistent && (slot.is_dismissed || slot.is_to_be_deleted);
        let unlocked = unlocks.then(|| slot.name.clone()).filter(|_| self.cluster.is_some());
        self.chore(Task::Close { id, deleted, unlocked });
    }

    pub(super) fn cleared(&mut self, id: WorldId, outcome: Result<(), AdminError>) {
        let slot = self.slots.remove(&id).expect("a slot stays until its store is closed");
        if self.names.get(&slot.name) == Some(&id) {
            self.names.remove(&slot.name);
        }
        if slot.is_persistent && !(slot.is_to_be_deleted && outcome.is_ok()) {
            self.dormant.insert(slot.name);
        } else {
            self.tidy_at.get_or_insert(self.now + TIDY_AFTER);
        }
        slot.mourning.into_iter().for_each(|caller| self.answer(caller, outcome.clone().map(|()| json!({}))));
    }

    fn add(&mut self, id: WorldId, slot: Slot) {
        self.next_id = self.next_id.max(id.0 + 1);
        self.names.insert(slot.name.clone(), id);
        self.slots.insert(id, slot);
    }

    /// Answers all that waits for a room which will take no more turns.
    fn give_up(&mut self, id: WorldId, error: &AdminError) {
        let slot = self.slot(id);
        slot.state = State::Stopping;
        let (inbox, awaiting) = (std::mem::take(&mut slot.inbox), std::mem::take(&mut slot.awaiting));
        inbox.iter().filter_map(WorldInput::call).for_each(|call| self.out.fail(call, error.clone()));
        self.waive_reloads(id);
        awaiting.into_iter().for_each(|caller| self.answer(caller, Err(error.clone())));
        self.evacuate(id);
    }

    /// What a new world holds. One that is asked for with a generator has nothing of the game's.
    fn terrain(&self, name: &str, new: &NewWorld) -> Terrain {
        let package = self
            .settings
            .games
            .package
            .as_ref()
            .filter(|it| new.generator.is_none() && !is_template(it, name));
        let mut terrain = package.map(|package| package.place(None).terrain.clone()).unwrap_or_default();
        (terrain.generator, terrain.seed) =
            (new.generator.clone().or(terrain.generator), new.seed.or(terrain.seed));
        terrain
    }
}

pub fn is_template(package: &Package, world: &str) -> bool {
    let is_start = package.game.manifest.start.as_deref().unwrap_or("main") == world;
    !is_start && package.game.manifest.rooms.values().any(|place| place.fork_of.as_deref() == Some(world))
}
