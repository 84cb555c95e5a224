//! Connects a daemon to its cluster. `docs/cluster.md` describes that.

mod forwarding;
mod migration;
mod settings;

use std::sync::{Arc, Weak};
use std::time::Duration;

use axum::{Extension, Router, middleware};
use futures_util::future::BoxFuture;
use serde_json::Value;
use tokio::sync::mpsc;
use worldd_chunk_store::{Database, RocksDatabase};
use worldd_cluster::{Forwarded, Local, Member};
use worldd_host::{Bulletin, Host, HostRequest, Input, Mission, News, Visit};

pub use self::migration::migrate;
use crate::data_dir::{ADMIN_TOKEN, CLUSTER_MARK, DataDir, read_text, write_private};
use crate::games::Games;
use crate::http::bodies::to_json;
use crate::keyring::{Keyring, Signer, TOKEN_KEY};
use crate::listeners::Ports;
use crate::net::Siblings;
use crate::runtime::{Event, Fellowship, Handle, Liaison};
use crate::{ClusterConfig, Config, Error, ErrorKind};

pub struct Cluster {
    joined: worldd_cluster::Cluster,
    config: ClusterConfig,
    missions: Option<mpsc::UnboundedReceiver<Mission>>,
}

/// The member as the rest of the daemon sees it, which does not keep it alive.
struct Membership(Weak<Member>);

/// The daemon as the member sees it.
struct Daemon {
    member: Weak<Member>,
    handle: Handle,
    keyring: Arc<Keyring>,
    games: Arc<Games>,
    siblings: Siblings,
    /// With no check of who asks.
    routes: Router,
}

impl Cluster {
    /// Also gives the data folder the cluster's keys. The first host's become those.
    pub fn connect(config: &Config, data: &DataDir, local: Arc<RocksDatabase>) -> Result<Self, Error> {
        if !local.worlds()?.is_empty() {
            let mend = "move them with `worldd migrate`, and give the host an empty folder";
            return Err(Error::new(
                ErrorKind::Conflict,
                format!("{} has worlds of its own; {mend}", data.0.display()),
            ));
        }
        let joined = worldd_cluster::Cluster::connect(&settings::read(&config.cluster, &data.0)?, local)?;
        let unusable =
            |error| Error::new(ErrorKind::Failed, format!("can't use {}: {error}", data.0.display()));
        data.admin_token().and_then(|_| Signer::open(data))?;
        for name in [ADMIN_TOKEN, TOKEN_KEY] {
            let own = read_text(&data.0.join(name)).map_err(unusable)?;
            let shared = joined.member.bucket.settle(&key_object(name), own.into())?;
            write_private(&data.0, name, shared).map_err(unusable)?;
        }
        write_private(&data.0, CLUSTER_MARK, config.cluster.bucket.clone().unwrap_or_default() + "\n")
            .map_err(unusable)?;
        Ok(Self { joined, config: config.cluster.clone(), missions: None })
    }

    pub fn database(&self) -> Arc<dyn Database> {
        self.joined.member.database.clone()
    }

    pub fn adopt(&mut self, host: Host) -> (Host, Liaison) {
        let (member, (missions, taken)) = (&self.joined.member, mpsc::unbounded_channel());
        self.missions = Some(taken);
        let host = host.in_cluster(member.tickets(), Duration::from_secs(self.config.idle_seconds.into()));
        (host, Liaison { missions, fellowship: Arc::new(Membership(Arc::downgrade(member))) })
    }

    /// Has each request answered by the host that it is for.
    pub fn route(&self, routes: Router) -> Router {
        let member = Extension(Arc::downgrade(&self.joined.member));
        routes.layer(middleware::from_fn(forwarding::route)).layer(member)
    }

    pub fn join(
        &mut self,
        ports: &Ports,
        handle: &Handle,
        (keyring, games): (&Arc<Keyring>, &Arc<Games>),
        routes: Router,
    ) -> Result<(), Error> {
        let member = Arc::downgrade(&self.joined.member);
        let address = settings::public_address(&self.config, self.joined.member.name(), ports)?;
        let (handle, keyring, games, siblings) =
            (handle.clone(), keyring.clone(), games.clone(), ports.siblings());
        let daemon = Daemon { member, handle, keyring, games, siblings, routes };
        self.joined.serve(address, Arc::new(daemon), self.missions.take().expect("the host has been adopted"))
    }
}

impl Membership {
    fn member(&self) -> Result<Arc<Member>, Error> {
        self.0.upgrade().ok_or_else(|| Error::new(ErrorKind::Unavailable, "the server has stopped"))
    }
}

impl Fellowship for Membership {
    fn holds_lease(&self) -> bool {
        self.member().is_ok_and(|member| member.holds_lease())
    }

    fn trouble(&self) -> Option<&'static str> {
        self.member().ok()?.trouble()
    }

    fn name(&self) -> Option<String> {
        Some(self.member().ok()?.name().into())
    }

    fn status(&self) -> Value {
        self.member().map(|member| member.status()).unwrap_or_default()
    }

    fn requests(&self) -> [u64; 3] {
        let count = |member: Arc<Member>| (member.bucket.requests(), member.etcd_requests());
        self.member().map(count).map(|([reads, writes], etcd)| [reads, writes, etcd]).unwrap_or_default()
    }

    fn share_key(&self, name: &str, key: &str) -> Result<(), Error> {
        let member = self.member()?;
        member.bucket.put(&key_object(name), format!("{key}\n").into())?;
        member.post(&Bulletin::Keys);
        Ok(())
    }

    fn drain<'a>(&'a self, host: &'a str) -> BoxFuture<'a, Result<Value, Error>> {
        Box::pin(async move { self.member()?.drain(host).await })
    }

    fn leave(&self) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            if let Ok(member) = self.member() {
                member.leave().await;
            }
        })
    }
}

impl Local for Daemon {
    fn visit(&self, visit: Visit) -> BoxFuture<'_, Result<Value, Error>> {
        Box::pin(async move { self.handle.request(HostRequest::Visit(visit)).await.map(to_json) })
    }

    fn tell(&self, news: News) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            match (&news, self.member.upgrade()) {
                (News::Hosts(_) | News::Joined(_), Some(member)) => {
                    member.addresses().iter().for_each(|host| self.siblings.add(&host.http));
                }
                (News::Bulletin(Bulletin::Keys), Some(member)) => {
                    let keyring = self.keyring.clone();
                    tokio::task::spawn_blocking(move || {
                        let read = |name: &str| {
                            Ok(member
                                .bucket
                                .get(&key_object(name))?
                                .map(|key| String::from_utf8_lossy(&key).into()))
                        };
                        keyring
                            .follow(&read)
                            .unwrap_or_else(|error| tracing::error!("the new keys can't be read: {error}"));
                    });
                }
                _ => {}
            }
            _ = self.handle.inbox.send(Event::Input(Input::Cluster(news))).await;
            self.handle.bell.ring();
        })
    }

    fn serve(&self, request: Forwarded) -> BoxFuture<'_, Forwarded> {
        Box::pin(forwarding::serve(self.member.clone(), self.routes.clone(), request))
    }

    fn state(&self) -> (u64, Option<String>) {
        (self.handle.telemetry.host().players, self.games.live().map(|package| package.game.hash.clone()))
    }
}

fn key_object(name: &str) -> String {
    format!("keys/{name}")
}
