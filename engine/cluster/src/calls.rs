//! What hosts ask of each other, and how this one answers.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use worldd_bucket_store::{Claimed, Reply, Request, Tenure};
use worldd_chunk_store::StoreError;
use worldd_host::{AdminError, Bulletin, News, Visit, Wish};

use crate::claims::Claims;
use crate::directory::{Directory, ROOMS};
use crate::peers::Peers;
use crate::{Member, Outcome, failed, unavailable};

/// The daemon that a member is part of.
pub trait Local: Send + Sync {
    /// Has its host do something.
    fn visit(&self, visit: Visit) -> BoxFuture<'_, Result<Value, AdminError>>;

    /// Tells its host something, after all that it was told before.
    fn tell(&self, news: News) -> BoxFuture<'_, ()>;

    /// Answers an HTTP request that another host has let in.
    fn serve(&self, request: Forwarded) -> BoxFuture<'_, Forwarded>;

    /// How many players it has, and the hash of its game.
    fn state(&self) -> (u64, Option<String>);
}

/// An HTTP request, or the answer to one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Forwarded {
    /// All but the body, in a form that only the daemon knows.
    pub head: Value,
    /// The body.
    pub body: Bytes,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Call {
    Visit(Visit),
    Store(String, Request),
    /// For the host that matches this kind of room.
    Match(Wish),
    Http(Forwarded),
    TakeMeta,
    Drain,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Said {
    Json(Value),
    Store(Reply),
    Http(Forwarded),
}

/// The cluster as the store sees it.
pub struct Network {
    pub claims: Arc<Claims>,
    pub directory: Directory,
    pub peers: Peers,
    pub runtime: tokio::runtime::Handle,
}

impl Network {
    pub fn wait<F: Future>(&self, future: F) -> F::Output {
        let _context = self.runtime.enter();
        pollster::block_on(tokio::task::coop::unconstrained(future))
    }
}

impl Tenure for Network {
    fn host(&self) -> &str {
        &self.claims.host
    }

    fn claim(&self, name: &str) -> Result<Claimed, StoreError> {
        let (key, refused) =
            (format!("{ROOMS}{name}"), |error: AdminError| StoreError::Unavailable(error.message));
        if let Some(held) = self.claims.held(&key) {
            return Ok(Claimed::Here(held));
        }
        self.claims.term().map_err(refused)?;
        if let Some(host) =
            self.directory.read(|view| view.rooms.get(name).cloned()).filter(|it| it != self.host())
        {
            return Ok(Claimed::Elsewhere(host));
        }
        let taken = self.wait(self.claims.take(&key)).map_err(refused)?;
        Ok(taken.map_or_else(Claimed::Elsewhere, |held| Claimed::Here(held)))
    }

    fn ask(&self, host: &str, name: &str, request: &Request) -> Result<Reply, StoreError> {
        // What a transaction has read by now, it has read under a lease. The owner checks that nothing has changed since.
        if !self.claims.term().is_ok_and(|term| term.holds()) {
            return Err(StoreError::Engine("this host has lost its lease".into()));
        }
        match self.wait(self.peers.call(host, &Call::Store(name.into(), request.clone()))) {
            Ok(Said::Store(reply)) => Ok(reply),
            other => Err(StoreError::Engine(other.map_or_else(|it| it, |_| misread()).message)),
        }
    }

    fn announce(&self, name: &str, exists: bool) {
        self.claims.post(&Bulletin::World(name.into(), exists));
    }
}

impl Member {
    /// Has any host answer, this one too.
    pub(crate) async fn call(self: &Arc<Self>, host: &str, call: Call) -> Outcome<Said> {
        if host == self.name() {
            self.clone().answer(call).await
        } else {
            self.network.peers.call(host, &call).await
        }
    }

    pub(crate) async fn ask(self: &Arc<Self>, host: &str, call: Call) -> Outcome<Value> {
        match self.call(host, call).await? {
            Said::Json(answer) => Ok(answer),
            _ => Err(misread()),
        }
    }

    pub(crate) async fn visit(self: &Arc<Self>, host: &str, visit: Visit) -> Outcome<Value> {
        self.ask(host, Call::Visit(visit)).await
    }

    /// Has another host answer an HTTP request. Only an error of the kind `Failed` leaves the outcome unknown.
    pub async fn forward(self: &Arc<Self>, host: &str, request: Forwarded) -> Result<Forwarded, AdminError> {
        let (member, host) = (self.clone(), host.to_owned());
        match self.run(async move { member.call(&host, Call::Http(request)).await }).await? {
            Said::Http(answer) => Ok(answer),
            _ => Err(misread()),
        }
    }

    pub(crate) fn answer(self: Arc<Self>, call: Call) -> BoxFuture<'static, Outcome<Said>> {
        Box::pin(async move {
            let local = || self.local.get().ok_or_else(|| unavailable("that host has no rooms"));
            Ok(match call {
                Call::Visit(visit) => Said::Json(local()?.visit(visit).await?),
                Call::Store(name, request) => {
                    // One who asks by an outdated directory must not make this host take a world back.
                    let held = self.network.claims.held(&format!("{ROOMS}{name}"));
                    let _held = held.ok_or_else(|| unavailable(format!("{name} is no longer here")))?;
                    Said::Store(self.aside(move |member| Ok(member.database.serve(&name, &request))).await?)
                }
                Call::Match(wish) => Said::Json(self.match_here(wish).await?),
                Call::Http(request) => Said::Http(local()?.serve(request).await),
                Call::TakeMeta => {
                    Said::Json(self.aside(|member| Ok(member.database.take_meta()?)).await?.into())
                }
                Call::Drain => Said::Json(self.drain_here(false).await?),
            })
        })
    }

    /// Runs work that blocks.
    pub(crate) async fn aside<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Outcome<T> + Send + 'static,
    ) -> Outcome<T> {
        let member = self.clone();
        self.network.runtime.spawn_blocking(move || work(&member)).await.map_err(failed)?
    }

    /// Runs work on the cluster's threads, whoever waits for it.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl Future<Output = Outcome<T>> + Send + 'static,
    ) -> Outcome<T> {
        self.network.runtime.spawn(work).await.map_err(failed)?
    }
}

fn misread() -> AdminError {
    failed("another host has given the wrong kind of answer")
}
