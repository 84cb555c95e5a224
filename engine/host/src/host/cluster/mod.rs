//! A host as one of several. It decides nothing for another: it sends [`Mission`]s out, and takes [`Visit`]s.

mod leaving;
mod messages;
mod seats;
mod sharing;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use serde_json::{Value, json};
use worldd_protocol::{Channel, HOSTS, HostAddress, ServerMessage};
use worldd_sim::{ConnectionId, Outgoing};
use worldd_voxel::PlayerId;

pub use self::messages::{Accomplished, Bulletin, Mission, News, Tickets, Visit, Wish};
pub use self::seats::{Journey, Seat};
use super::{Caller, Host};
use crate::roster::Standing;
use crate::{AccessOp, Actor, AdminError, CallId, ErrorKind};

/// How often a connection that waits for a room hears that the host is alive.
const HEARTBEAT: Duration = Duration::from_secs(1);

pub struct Cluster {
    tickets: Arc<dyn Tickets>,
    /// A persistent world that nobody has used for this long is closed.
    idle: Duration,
    /// `None` while it has no lease.
    pub number: Option<u64>,
    owes_vacated: bool,
    hosts: Vec<HostAddress>,
    heartbeat_at: Duration,
    /// How many bulletins have told of players' standing.
    pub standings: u64,
    waiters: BTreeMap<u64, Waiter>,
    last_mission: u64,
    /// The players whom this host has, or with false has asked for.
    claims: HashMap<PlayerId, bool>,
    /// Those of them who may have gone.
    pub leavers: BTreeSet<PlayerId>,
    /// The logins that wait for a claim.
    unclaimed: BTreeMap<ConnectionId, Standing>,
    /// The guests who have a [`Journey`].
    abroad: BTreeSet<PlayerId>,
    drain: Option<leaving::Drain>,
}

/// What is to be done when a mission ends.
enum Waiter {
    Login(ConnectionId, Standing),
    Guests(Vec<ConnectionId>),
    Rooms(Caller),
    Access(Caller, Actor, AccessOp),
    /// The first answer that is no error is the caller's.
    Any(Caller),
    Whisper(PlayerId, Box<worldd_protocol::ChatLine>),
    Erasure(Caller, PlayerId),
}

impl Host {
    /// Makes it one of a cluster. It takes nobody in until it has [joined](News::Joined).
    pub fn in_cluster(mut self, tickets: Arc<dyn Tickets>, idle: Duration) -> Self {
        self.cluster = Some(Cluster {
            tickets,
            idle,
            number: None,
            owes_vacated: false,
            hosts: Vec::new(),
            heartbeat_at: Duration::ZERO,
            standings: 0,
            waiters: BTreeMap::new(),
            last_mission: 0,
            claims: HashMap::default(),
            leavers: BTreeSet::new(),
            unclaimed: BTreeMap::new(),
            abroad: BTreeSet::new(),
            drain: None,
        });
        self
    }

    pub(super) fn hear(&mut self, news: News) {
        match news {
            News::Joined(number) => self.cluster().number = Some(number),
            News::Deposed => {
                self.depose();
                self.cluster().owes_vacated = true;
            }
            News::Hosts(hosts) => {
                self.cluster().hosts = hosts;
                let mut playing: Vec<_> = self.playing.keys().copied().collect();
                playing.sort_unstable();
                playing.into_iter().for_each(|connection| self.name_hosts(connection));
            }
            News::Worlds(worlds) => {
                self.dormant = worlds.into_iter().filter(|name| !self.names.contains_key(name)).collect();
            }
            News::Bulletin(bulletin) => self.read_bulletin(bulletin),
            News::Claimed(player, outcome) => self.claimed(player, outcome),
            News::Done(mission, outcome) => {
                let waiter = self.cluster().waiters.remove(&mission);
                waiter
                    .into_iter()
                    .zip([outcome])
                    .for_each(|(waiter, outcome)| self.accomplished(waiter, outcome));
            }
        }
    }

    pub(super) fn visit(&mut self, call: CallId, visit: Visit) -> Result<(), AdminError> {
        let (caller, is_leaving) = (Caller::Call(call), self.cluster().drain.is_some());
        let answer = match visit {
            Visit::Rooms(crate::RoomOp::Create { .. }) | Visit::Seat(Wish { matching: Some(_), .. })
                if is_leaving =>
            {
                return Err(leaving::refusal());
            }
            Visit::Rooms(op) => return self.on_own_rooms(caller, op),
            Visit::List(is_guest) => self.own_rooms(is_guest),
            Visit::Access(actor, mut op) => {
                self.check_access(&actor, &mut op).and_then(|()| self.act_here(&op))?
            }
            Visit::Whisper(to, line) => self.deliver_whisper(&to, *line)?,
            Visit::Forget(player) => {
                self.begin_erasure(caller, player, false);
                return Ok(());
            }
            Visit::Find(text) => json!(self.party(&[text], &Value::Null, None, &None)?[0]),
            Visit::Vacancy(wish) => self.vacancy(&wish),
            Visit::Seat(wish) => self.keep_seats(wish)?,
            Visit::Open(name, exists) => {
                if exists && !self.names.contains_key(&name) {
                    self.dormant.insert(name.clone());
                }
                let room = self.find(&name)?;
                self.slots[&room].check_usable()?;
                self.slot(room).empty_since = self.now;
                self.answer_when_open(room, caller);
                return Ok(());
            }
            Visit::Send(player, redirect, is_here) => {
                self.party(&[player.to_string()], &Value::Null, None, &None)?;
                self.set_off(player, *redirect, is_here);
                Value::Null
            }
            Visit::Yield(player) => self.yield_player(player),
            Visit::Drain(is_final) => {
                self.drain(caller, is_final);
                return Ok(());
            }
        };
        self.answer(caller, Ok(answer));
        Ok(())
    }

    /// Fails if it is in a cluster, and has no lease.
    pub(super) fn check_member(&self) -> Result<(), AdminError> {
        match self.cluster {
            Some(Cluster { number: None, .. }) => Err(AdminError::new(ErrorKind::Unavailable, NO_LEASE)),
            _ => Ok(()),
        }
    }

    pub(super) fn is_on_a_mission(&self) -> bool {
        self.cluster.as_ref().is_some_and(|cluster| !cluster.waiters.is_empty() || !cluster.abroad.is_empty())
    }

    pub(super) fn tend_cluster(&mut self) {
        let Some(cluster) = &mut self.cluster else { return };
        if cluster.heartbeat_at <= self.now {
            cluster.heartbeat_at = self.now + HEARTBEAT;
            let proved = self.logins.iter().filter(|(_, login)| login.is_proved);
            let mut waiting: BTreeSet<_> = proved.map(|(id, _)| *id).collect();
            let travelling = cluster.abroad.iter().chain(&self.travellers);
            waiting.extend(travelling.filter_map(|player| Some(self.guests.get(player)?.connection())));
            waiting.into_iter().for_each(|connection| self.name_hosts(connection));
            self.close_idle_worlds();
        }
        self.tend_journeys();
        self.tend_leaving();
        self.release_leavers();
    }

    /// Tells a client where else it can go, if it wants to know.
    pub(super) fn name_hosts(&mut self, connection: ConnectionId) {
        if let Some(cluster) = &self.cluster {
            self.send_outside_epochs(connection, &ServerMessage::Hosts(cluster.hosts.clone()));
        }
    }

    fn send_outside_epochs(&mut self, connection: ConnectionId, message: &ServerMessage) {
        let playing =
            self.playing.get(&connection).map(|(player, _)| self.guests[player].arrival.capabilities);
        let capabilities = playing.or_else(|| self.logins.get(&connection)?.capabilities());
        if capabilities.is_some_and(|capabilities| capabilities & HOSTS != 0) {
            let frames = [(Channel::Control, message.encode(0))].into_iter().collect();
            self.out.sends.push(Outgoing { connection, frames });
        }
    }

    fn cluster(&mut self) -> &mut Cluster {
        self.cluster.as_mut().expect("only a host of a cluster hears of one")
    }

    fn dispatch(&mut self, waiter: Waiter, mission: impl FnOnce(u64) -> Mission) {
        let cluster = self.cluster();
        cluster.last_mission += 1;
        cluster.waiters.insert(cluster.last_mission, waiter);
        let mission = mission(cluster.last_mission);
        self.out.missions.push(mission);
    }

    fn accomplished(&mut self, waiter: Waiter, outcome: Result<Accomplished, AdminError>) {
        let (mut seats, mut answers) = (None, Vec::new());
        match outcome {
            Ok(Accomplished::Seated(ways, is_here)) => seats = Some((ways, is_here)),
            Ok(Accomplished::Answer(answer)) => answers.push(Ok(answer)),
            Ok(Accomplished::Each(each)) => answers = each,
            Err(error) => answers.push(Err(error)),
        }
        let mut seats = || {
            seats.take().ok_or_else(|| sharing::any(answers.clone()).err().unwrap_or_else(leaving::refusal))
        };
        match waiter {
            Waiter::Login(connection, standing) => self.login_seated(connection, standing, seats()),
            Waiter::Guests(connections) => self.guests_seated(&connections, &seats()),
            Waiter::Any(caller) => self.answer(caller, sharing::any(answers)),
            Waiter::Rooms(caller) => self.rooms_listed(caller, answers),
            Waiter::Access(caller, actor, op) => {
                self.conclude_access(caller, &actor, &op, sharing::merge(&op, answers))
            }
            Waiter::Whisper(from, line) => self.whispered(from, *line, sharing::any(answers)),
            Waiter::Erasure(caller, player) => match answers.into_iter().find_map(Result::err) {
                Some(error) => self.answer(caller, Err(error)),
                None => self.begin_erasure(caller, player, true),
            },
        }
    }
}

pub const NO_LEASE: &str =
    "this host has no lease in its cluster; it takes part again once it reaches etcd and the bucket";
