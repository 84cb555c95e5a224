//! Carrying out a host's missions.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::Value;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep};
use worldd_host::{Accomplished, AdminError, ErrorKind, Mission, News, Visit, Wish};
use worldd_protocol::Redirect;
use worldd_voxel::PlayerId;

use crate::directory::PLAYERS;
use crate::{Member, Outcome, failed, unavailable};

const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

/// Seats: their host, the room as it is described, and each player's way there.
struct Seats(String, Value, Vec<(PlayerId, Redirect)>);

impl Member {
    pub(crate) async fn carry_out(self: Arc<Self>, mut missions: UnboundedReceiver<Mission>) {
        while let Some(mission) = missions.recv().await {
            match mission {
                Mission::Release(player) => _ = self.players.lock().remove(&player),
                Mission::Post(bulletin) => self.network.claims.post(&bulletin),
                Mission::Resign => self.network.claims.term().into_iter().for_each(|term| term.end()),
                Mission::Vacated => self.vacated.notify_one(),
                slow => _ = tokio::spawn(self.clone().accomplish(slow)),
            }
        }
    }

    /// Tries again for as long as the cause may be a host whose lease has yet to end. So it must be safe to repeat.
    pub(crate) async fn persist<T, F: Future<Output = Outcome<T>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> Outcome<T> {
        let (term, end, mut pause) =
            (self.network.claims.term()?, Instant::now() + self.patience(), FIRST_PAUSE);
        loop {
            let outcome = tokio::select! {
                outcome = attempt() => outcome,
                () = term.ended() => return Err(unavailable("this host has lost its lease")),
            };
            match outcome {
                Err(error) if matches!(error.kind, ErrorKind::Unavailable | ErrorKind::Failed) => {
                    if Instant::now() > end {
                        return Err(unavailable(error));
                    }
                }
                outcome => return outcome,
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(2 * pause);
        }
    }

    async fn accomplish(self: Arc<Self>, mission: Mission) {
        let news = match mission {
            Mission::Claim(player) => News::Claimed(player, self.persist(|| self.claim(player)).await),
            Mission::Seat(id, wish) => {
                let seats = self.persist(|| self.seat(&wish)).await;
                News::Done(
                    id,
                    seats.map(|Seats(host, _, ways)| Accomplished::Seated(ways, host == self.name())),
                )
            }
            Mission::Move(id, players, wish) => {
                News::Done(id, self.move_party(players, wish).await.map(Accomplished::Answer))
            }
            Mission::AtOwner(id, room, visit) => {
                let attempt = || async {
                    let host = self.owner(&room).await?.unwrap_or_else(|| self.name().into());
                    self.visit(&host, visit.clone()).await
                };
                News::Done(id, self.persist(attempt).await.map(Accomplished::Answer))
            }
            Mission::AtEmptiest(id, name, visit) => {
                News::Done(id, self.make_room(id, name, visit).await.map(Accomplished::Answer))
            }
            Mission::Everywhere(id, visit) => {
                News::Done(id, Ok(Accomplished::Each(self.everywhere(visit).await.into_values().collect())))
            }
            Mission::Release(_) | Mission::Post(_) | Mission::Resign | Mission::Vacated => {
                unreachable!("these are done at once")
            }
        };
        self.tell(news).await;
    }

    async fn claim(self: &Arc<Self>, player: PlayerId) -> Outcome<()> {
        match self.network.claims.take(&format!("{PLAYERS}{player}")).await? {
            Ok(held) => {
                self.players.lock().insert(player, held);
                Ok(())
            }
            Err(host) => {
                self.visit(&host, Visit::Yield(player)).await?;
                Err(unavailable(format!("the host {host} still has that player")))
            }
        }
    }

    async fn seat(self: &Arc<Self>, wish: &Wish) -> Outcome<Seats> {
        let (host, room) = match wish.matching {
            Some(_) => self.matched(wish).await?,
            None => match self.locate(&wish.name).await? {
                (host, true) => (host, wish.name.clone()),
                _ => {
                    return Err(AdminError::new(
                        ErrorKind::NotFound,
                        format!("there is no world named {:?}", wish.name),
                    ));
                }
            },
        };
        let described = self.visit(&host, Visit::Open(room.clone(), false)).await?;
        if wish.matching.is_none() {
            self.visit(&host, Visit::Seat(wish.clone())).await?;
        }
        let address = self.network.directory.read(|view| view.hosts.get(&host)?.0.address.clone());
        let address = address.ok_or_else(|| unavailable(format!("the host {host} has left")))?;
        let ways = wish.party.iter().map(|player| (*player, self.notary.redirect(*player, &address, &room)));
        Ok(Seats(host, described, ways.collect()))
    }

    /// Nobody is sent unless all have a seat.
    async fn move_party(self: &Arc<Self>, players: Vec<String>, wish: Wish) -> Outcome<Value> {
        let mut hosts = BTreeMap::new();
        for text in players {
            let (host, id) = self.find(text).await?;
            hosts.insert(serde_json::from_value::<PlayerId>(id).map_err(failed)?, host);
        }
        let wish = Wish { party: hosts.keys().copied().collect(), ..wish };
        let Seats(there, room, ways) = self.persist(|| self.seat(&wish)).await?;
        let send = |(player, way)| {
            self.visit(&hosts[&player], Visit::Send(player, Box::new(way), hosts[&player] == there))
        };
        join_all(ways.into_iter().map(send).collect::<Vec<_>>())
            .await
            .into_iter()
            .try_fold(room, |room, sent| sent.map(|_| room))
    }

    /// The host that has a player, and their id.
    async fn find(self: &Arc<Self>, text: String) -> Outcome<(String, Value)> {
        let is_absent =
            |answer: &Outcome<Value>| answer.as_ref().is_err_and(|error| error.kind != ErrorKind::Conflict);
        let mut found = (self.name().to_owned(), self.visit(self.name(), Visit::Find(text.clone())).await);
        if is_absent(&found.1) {
            found = self
                .everywhere(Visit::Find(text))
                .await
                .into_iter()
                .find(|it| !is_absent(&it.1))
                .unwrap_or(found);
        }
        Ok((found.0, found.1?))
    }

    async fn make_room(self: &Arc<Self>, mission: u64, name: Option<String>, visit: Visit) -> Outcome<Value> {
        if let Some(name) = &name
            && self.owner(name).await?.is_some()
        {
            return Err(AdminError::new(
                ErrorKind::Conflict,
                format!("there is a world or a room named {name:?} already"),
            ));
        }
        let unnamed = format!(" {mission}");
        let made = self.visit(&self.place(&unnamed, true)?, visit).await;
        self.settle(&unnamed, made.as_ref().ok().and_then(|room| room["name"].as_str()));
        made
    }

    async fn everywhere(self: &Arc<Self>, visit: Visit) -> BTreeMap<String, Outcome<Value>> {
        let hosts: Vec<_> =
            self.network.directory.read(|view| view.serving().map(|(name, _)| name.clone()).collect());
        let answers =
            join_all(hosts.iter().map(|host| self.visit(host, visit.clone())).collect::<Vec<_>>()).await;
        hosts.into_iter().zip(answers).collect()
    }
}
