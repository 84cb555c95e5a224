//! Which host has a room, or is to get it.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::time::timeout;
use worldd_bucket_store::META;
use worldd_host::{AdminError, ErrorKind, Visit, Wish};
use worldd_voxel::PlayerId;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::calls::Call;
use crate::directory::{Card, PLAYERS, ROOMS, View};
use crate::{Member, Outcome, unavailable};

/// A room counts as much as this many players.
const ROOM_WEIGHT: u64 = 4;

/// A room that this host has placed counts as there for this long, even if the directory does not have it yet.
const PLACING_TIME: Duration = Duration::from_secs(3);

/// A host that takes longer to name a vacancy has none.
const VACANCY_PATIENCE: Duration = Duration::from_secs(1);

/// By room: its host, and when that was chosen.
pub type Placed = HashMap<String, (String, Instant)>;

/// Where a request is to be answered.
pub enum Route {
    /// Here, while this is kept.
    Here(Option<Arc<dyn Send + Sync>>),
    /// By the host of this name.
    At(String),
}

impl Member {
    /// The way to a world's owner. One that has none is opened at the least loaded host, where a new one is also to be made.
    pub async fn route_world(self: &Arc<Self>, name: &str) -> Result<Route, AdminError> {
        let (member, name) = (self.clone(), name.to_owned());
        let host = self.run(async move { member.locate(&name).await }).await?.0;
        Ok(if host == self.name() { Route::Here(None) } else { Route::At(host) })
    }

    /// The way to the host that has a player. One who is nowhere can't log in while the route is kept.
    pub async fn route_player(self: &Arc<Self>, player: PlayerId) -> Result<Route, AdminError> {
        let claims = self.network.claims.clone();
        let taken = self.run(async move { claims.take(&format!("{PLAYERS}{player}")).await }).await?;
        Ok(taken.map_or_else(Route::At, |held| Route::Here(Some(held))))
    }

    pub(crate) async fn owner(&self, name: &str) -> Outcome<Option<String>> {
        match self.network.directory.read(|view| view.rooms.get(name).cloned()) {
            None => self.network.claims.etcd.get(&format!("{ROOMS}{name}")).await,
            known => Ok(known),
        }
    }

    /// Also says whether there is such a room.
    pub(crate) async fn locate(self: &Arc<Self>, name: &str) -> Outcome<(String, bool)> {
        let (owner, own) = (self.owner(name).await?, name.to_owned());
        let is_serving =
            |host: &String| self.network.directory.read(|view| view.serving().any(|it| it.0 == host));
        match owner {
            Some(host) if is_serving(&host) => return Ok((host, true)),
            Some(host) => return Err(unavailable(format!("{name} is in use by {host}; try again"))),
            None => {}
        }
        let exists = self.aside(move |member| Ok(member.bucket.has_world(&own)?)).await?;
        let host = self.place(name, false)?;
        if exists {
            // A world that is damaged is there all the same, to be verified.
            let opened = self.visit(&host, Visit::Open(name.into(), true)).await;
            opened.err().filter(|error| error.kind == ErrorKind::Unavailable).map_or(Ok(()), Err)?;
        }
        Ok((host, exists))
    }

    /// The least loaded host of this one's region and game. Unless `is_strict`, any will do if there is none.
    pub(crate) fn place(&self, room: &str, is_strict: bool) -> Outcome<String> {
        let (own, mut placed) = (self.card.lock().clone(), self.placed.lock());
        placed.retain(|_, (_, time)| time.elapsed() < PLACING_TIME);
        self.network.directory.read(|view| {
            let mut loads: BTreeMap<_, _> =
                candidates(view, &own, is_strict).map(|(name, card)| (name, card.players)).collect();
            if own.is_draining {
                loads.remove(&self.network.claims.host);
            }
            if let Some((host, _)) = placed.get(room).filter(|(host, _)| loads.contains_key(host)) {
                return Ok(host.clone());
            }
            let coming =
                placed.iter().filter(|(room, _)| !view.rooms.contains_key(*room)).map(|(_, (host, _))| host);
            for host in
                view.rooms.iter().filter(|(room, _)| *room != META).map(|(_, host)| host).chain(coming)
            {
                loads.get_mut(host).into_iter().for_each(|load| *load += ROOM_WEIGHT);
            }
            let least = loads.into_iter().min_by_key(|(host, load)| (*load, lot(room, host)));
            let host = least.ok_or_else(no_host)?.0.clone();
            placed.insert(room.into(), (host.clone(), Instant::now()));
            Ok(host)
        })
    }

    /// The host and the name of a room in which seats are now kept. One host matches each kind, so that two players
    /// who ask at once get one room.
    pub(crate) async fn matched(self: &Arc<Self>, wish: &Wish) -> Outcome<(String, String)> {
        let matcher =
            self.partners().into_iter().max_by_key(|host| lot(&wish.name, host)).ok_or_else(no_host)?;
        serde_json::from_value(self.ask(&matcher, Call::Match(wish.clone())).await?).map_err(crate::failed)
    }

    pub(crate) async fn match_here(self: &Arc<Self>, wish: Wish) -> Outcome<Value> {
        let _turn = self.matching[xxh3_64(wish.name.as_bytes()) as usize % self.matching.len()].lock().await;
        let (hosts, vacancy) = (self.partners(), Wish { data: Value::Null, ..wish.clone() });
        let ask = |host| timeout(VACANCY_PATIENCE, self.visit(host, Visit::Vacancy(vacancy.clone())));
        let vacancies = join_all(hosts.iter().map(String::as_str).map(ask).collect::<Vec<_>>()).await;
        let answered =
            hosts.iter().zip(vacancies).filter_map(|(host, it)| Some((it.ok()?.ok()?.as_u64()?, host)));
        // No room can have this name.
        let unnamed = format!("{} ", wish.name);
        let host = answered.max().map_or_else(|| self.place(&unnamed, true), |(_, host)| Ok(host.clone()))?;
        let room = self.visit(&host, Visit::Seat(wish)).await;
        self.settle(&unnamed, room.as_ref().ok().and_then(Value::as_str));
        Ok(json!([host, room?]))
    }

    /// A room that was placed before it had a name has got one, or has come to nothing.
    pub(crate) fn settle(&self, unnamed: &str, name: Option<&str>) {
        let mut placed = self.placed.lock();
        let choice = placed.remove(unnamed);
        placed.extend(name.map(String::from).zip(choice));
    }

    /// The hosts that this one's players may be matched on.
    fn partners(&self) -> Vec<String> {
        let own = self.card.lock().clone();
        self.network
            .directory
            .read(|view| candidates(view, &own, true).map(|(name, _)| name.clone()).collect())
    }
}

/// A host that is leaving keeps to nothing, or its players would have nowhere to go in the middle of an upgrade.
fn candidates<'a>(
    view: &'a View,
    own: &'a Card,
    is_strict: bool,
) -> impl Iterator<Item = (&'a String, &'a Card)> {
    let distance = |card: &Card| 2 * u8::from(card.region != own.region) + u8::from(card.game != own.game);
    let open = view.serving().filter(|(_, card)| !card.is_draining);
    let nearest =
        open.clone().map(|(_, card)| distance(card)).min().filter(|_| !is_strict || own.is_draining);
    open.filter(move |(_, card)| distance(card) == nearest.unwrap_or(0))
}

/// Every host draws the same.
fn lot(room: &str, host: &str) -> u64 {
    xxh3_64_with_seed(host.as_bytes(), xxh3_64(room.as_bytes()))
}

/// Trying again at once is of no use.
fn no_host() -> AdminError {
    AdminError::new(ErrorKind::Full, "no host of the cluster takes rooms now")
}
