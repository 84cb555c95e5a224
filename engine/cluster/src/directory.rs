//! The hosts and the owners of rooms, as a watch of etcd has them. It may be a moment behind, so it only says where
//! to ask: what a host may do rests on its claims.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use etcd_client::{EventType, GetOptions, KeyValue, WatchOptions};
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, watch};
use worldd_host::Bulletin;
use worldd_protocol::HostAddress;

use crate::etcd::Link;
use crate::{Outcome, unavailable};

/// The keys that are watched. Those of players are not, since each matters to two hosts at most.
const WATCHED: &str = "live/";
pub const HOSTS: &str = "live/hosts/";
pub const ROOMS: &str = "live/rooms/";
pub const BULLETIN: &str = "live/bulletin";
pub const PLAYERS: &str = "players/";

const RETRY_AFTER: Duration = Duration::from_millis(100);

/// What a host says of itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Card {
    /// Where players reach it. A command that only uses the store has none.
    pub address: Option<HostAddress>,
    /// Where hosts reach it.
    pub peer: SocketAddr,
    /// Its label.
    pub region: String,
    /// That of worldd.
    pub version: String,
    /// The hash of its game.
    pub game: Option<String>,
    /// What its bucket goes by.
    pub store: String,
    /// How many it has.
    pub players: u64,
    /// Whether it takes no more rooms.
    pub is_draining: bool,
}

#[derive(Default)]
pub struct View {
    /// Each with its lease.
    pub hosts: BTreeMap<String, (Card, i64)>,
    /// The host of each.
    pub rooms: BTreeMap<String, String>,
    /// The revision of the last bulletin that was passed on.
    bulletin: i64,
}

pub enum Change {
    Hosts,
    Bulletin(Bulletin),
    /// Some bulletins may not have come.
    Gap,
}

#[derive(Clone)]
pub struct Directory(Arc<watch::Sender<View>>);

impl Directory {
    /// It must be called on the runtime that is to keep the watch.
    pub async fn follow(etcd: &Link) -> Outcome<(Self, mpsc::UnboundedReceiver<Change>)> {
        let (directory, (changes, heard)) = (Self(Arc::default()), mpsc::unbounded_channel());
        let mut revision = directory.read_all(etcd, &changes).await?;
        let (own, etcd) = (directory.clone(), etcd.clone());
        // Reading all again mends any break, also one that has outlasted etcd's history.
        tokio::spawn(async move {
            loop {
                let Err(error) = own.watch(&etcd, revision, &changes).await;
                tracing::debug!("the watch has ended: {error}");
                revision = loop {
                    tokio::time::sleep(RETRY_AFTER).await;
                    if let Ok(revision) = own.read_all(&etcd, &changes).await {
                        break revision;
                    }
                };
            }
        });
        Ok((directory, heard))
    }

    pub fn read<T>(&self, read: impl FnOnce(&View) -> T) -> T {
        read(&self.0.borrow())
    }

    pub async fn until(&self, holds: impl FnMut(&View) -> bool) {
        _ = self.0.subscribe().wait_for(holds).await;
    }

    async fn read_all(&self, etcd: &Link, changes: &mpsc::UnboundedSender<Change>) -> Outcome<i64> {
        let (prefix, options) = (etcd.key(WATCHED), GetOptions::new().with_prefix());
        let all = etcd
            .ask(|etcd| async move {
                etcd.kv_client().max_decoding_message_size(usize::MAX).get(prefix, Some(options)).await
            })
            .await?;
        let mut view = View::default();
        all.kvs().iter().for_each(|record| _ = view.apply(etcd, record, true));
        let bulletin = view.bulletin;
        if self.0.send_replace(view).bulletin != bulletin {
            _ = changes.send(Change::Gap);
        }
        _ = changes.send(Change::Hosts);
        Ok(all.header().map_or(0, |header| header.revision()))
    }

    async fn watch(
        &self,
        etcd: &Link,
        after: i64,
        changes: &mpsc::UnboundedSender<Change>,
    ) -> Outcome<std::convert::Infallible> {
        let (prefix, options) =
            (etcd.key(WATCHED), WatchOptions::new().with_prefix().with_start_revision(after + 1));
        let mut stream = etcd.ask(|mut etcd| async move { etcd.watch(prefix, Some(options)).await }).await?;
        loop {
            let news = stream.message().await.map_err(unavailable)?.filter(|news| !news.canceled());
            let news = news.ok_or_else(|| unavailable("etcd has cancelled it"))?;
            let mut made = Vec::new();
            self.0.send_modify(|view| {
                let events =
                    news.events().iter().filter_map(|it| Some((it.kv()?, it.event_type() == EventType::Put)));
                made.extend(events.filter_map(|(record, is_there)| view.apply(etcd, record, is_there)));
            });
            made.into_iter().for_each(|change| _ = changes.send(change));
        }
    }
}

impl View {
    /// The hosts that have players.
    pub fn serving(&self) -> impl Iterator<Item = (&String, &Card)> + Clone {
        self.hosts.iter().map(|(name, (card, _))| (name, card)).filter(|(_, card)| card.address.is_some())
    }

    /// What a later version has added is passed over.
    fn apply(&mut self, etcd: &Link, record: &KeyValue, is_there: bool) -> Option<Change> {
        let key = record.key_str().ok()?.strip_prefix(&etcd.key(""))?;
        if let Some(name) = key.strip_prefix(HOSTS) {
            match serde_json::from_slice(record.value()).ok().filter(|_| is_there) {
                Some(card) => self.hosts.insert(name.into(), (card, record.lease())),
                None => self.hosts.remove(name),
            };
            return Some(Change::Hosts);
        } else if let Some(name) = key.strip_prefix(ROOMS) {
            match is_there {
                true => self.rooms.insert(name.into(), record.value_str().ok()?.into()),
                false => self.rooms.remove(name),
            };
        } else if key == BULLETIN && is_there {
            self.bulletin = record.mod_revision();
            return Some(serde_json::from_slice(record.value()).map_or(Change::Gap, Change::Bulletin));
        }
        None
    }
}
