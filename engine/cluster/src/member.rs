//! One host's part in a cluster: joining, standing down when its lease is lost, joining again, and leaving.

use std::collections::{BTreeSet, HashMap};
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::{Notify, OnceCell};
use tokio::time::{Instant, sleep, timeout};
use worldd_bucket_store::{Access, Bucket, BucketDatabase, META, Tuning};
use worldd_chunk_store::Database;
use worldd_host::{AdminError, Bulletin, ErrorKind, Mission, News, Tickets, Visit};
use worldd_protocol::{CertHash, HostAddress, MAX_HOSTS};
use worldd_voxel::PlayerId;

use crate::calls::{Call, Local, Network};
use crate::claims::{Claims, Held};
use crate::directory::{Card, Change, Directory, HOSTS, ROOMS};
use crate::etcd::{Etcd, Link};
use crate::lease::Term;
use crate::peers::{self, Peers};
use crate::placement::Placed;
use crate::tickets::Notary;
use crate::{Outcome, failed, unavailable};

/// The object that hosts know each other by.
const SECRET: &str = "keys/cluster.pem";

/// How often a host says how many players it has, if that has changed.
const CARD_PERIOD: Duration = Duration::from_secs(1);

const RETRY_AFTER: Duration = Duration::from_millis(250);

/// How long a host that is told to stop takes to hand its worlds over.
const LEAVING_PATIENCE: Duration = Duration::from_secs(20);

/// How long the cluster's threads get to end.
const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(5);

/// How a host joins a cluster.
#[derive(Clone)]
pub struct Settings {
    /// No other host that runs may have it.
    pub name: String,
    /// Its label.
    pub region: String,
    /// Where it listens for other hosts.
    pub listen: SocketAddr,
    /// The address at which they reach that.
    pub advertise: IpAddr,
    /// How long it is taken to be alive after it was last heard from.
    pub lease: Duration,
    /// How to reach etcd.
    pub etcd: Etcd,
    /// How to reach the bucket.
    pub bucket: Access,
    /// How to use that.
    pub tuning: Tuning,
}

/// A member and its threads. Dropping it gives up the lease.
pub struct Cluster {
    /// The member.
    pub member: Arc<Member>,
    changes: Option<UnboundedReceiver<Change>>,
    /// The lease has a thread of its own, so that no load can make it late.
    runtimes: Vec<Runtime>,
}

/// One host's part in a cluster.
pub struct Member {
    /// The worlds.
    pub database: Arc<BucketDatabase>,
    /// Where they are.
    pub bucket: Arc<Bucket>,
    pub(crate) network: Arc<Network>,
    pub(crate) notary: Arc<Notary>,
    pub(crate) local: OnceLock<Arc<dyn Local>>,
    pub(crate) card: Mutex<Card>,
    pub(crate) placed: Mutex<Placed>,
    pub(crate) matching: [tokio::sync::Mutex<()>; 32],
    pub(crate) players: Mutex<HashMap<PlayerId, Arc<Held>>>,
    pub(crate) vacated: Notify,
    /// Held while the card is written, so that an old one never follows a new.
    publishing: tokio::sync::Mutex<()>,
    left: OnceCell<()>,
    lease: Duration,
    lease_runtime: Handle,
}

impl Cluster {
    /// Reaches the bucket and etcd, and takes no part yet. `local` takes the worlds that have no name.
    pub fn connect(settings: &Settings, local: Arc<dyn Database>) -> Result<Self, AdminError> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let start = |name, threads| {
            Builder::new_multi_thread().worker_threads(threads).thread_name(name).enable_all().build()
        };
        let runtimes = vec![
            start("cluster", (cores / 2).clamp(2, 8)).map_err(failed)?,
            start("lease", 1).map_err(failed)?,
        ];
        let [runtime, lease_runtime] = [0, 1].map(|index| runtimes[index].handle().clone());
        let bucket = Bucket::connect(&settings.bucket, settings.tuning.clone(), runtime.clone())?;
        let secret = bucket.settle(SECRET, peers::new_secret()?.into())?;

        let reach = settings.etcd.clone();
        let (etcd, (directory, changes)) = pollster::block_on(lease_runtime.spawn(async move {
            let etcd = Link::connect(&reach).await?;
            Directory::follow(&etcd).await.map(|followed| (etcd, followed))
        }))
        .map_err(failed)??;
        let _context = runtime.enter();
        let peers = Peers::bind(settings.listen, &secret, directory.clone())?;
        let card = Card {
            address: None,
            peer: (settings.advertise, peers.endpoint.local_addr().map_err(failed)?.port()).into(),
            region: settings.region.clone(),
            version: env!("CARGO_PKG_VERSION").into(),
            game: None,
            store: CertHash::of(&secret).to_string()[..16].into(),
            players: 0,
            is_draining: false,
        };
        let claims = Claims::new(settings.name.clone(), etcd, runtime.clone());
        let network = Arc::new(Network { claims, directory, peers, runtime: runtime.clone() });
        let member = Arc::new(Member {
            database: Arc::new(BucketDatabase::new(bucket.clone(), local, network.clone())),
            notary: Arc::new(Notary::new(&secret, &settings.name)),
            local: OnceLock::new(),
            card: Mutex::new(card),
            placed: Mutex::default(),
            matching: Default::default(),
            players: Mutex::default(),
            vacated: Notify::new(),
            publishing: Default::default(),
            left: OnceCell::new(),
            lease: settings.lease,
            lease_runtime,
            bucket,
            network,
        });
        let serving = member.clone();
        runtime.spawn(async move {
            let answering = serving.clone();
            serving.network.peers.serve(move |call| answering.clone().answer(call)).await;
        });
        Ok(Self { member, changes: Some(changes), runtimes })
    }

    /// Joins as a command that only uses the store.
    pub fn visit(&self) -> Result<(), AdminError> {
        self.member.network.wait(self.member.join()).map(drop)
    }

    /// Joins as a host, and does so again whenever the lease is lost.
    pub fn serve(
        &mut self,
        address: HostAddress,
        local: Arc<dyn Local>,
        missions: UnboundedReceiver<Mission>,
    ) -> Result<(), AdminError> {
        let (member, changes) = (self.member.clone(), self.changes.take().expect("it serves once"));
        let runtime = &member.network.runtime;
        member.card.lock().address = Some(address);
        member.local.get_or_init(|| local);
        runtime.spawn(member.clone().carry_out(missions));
        let term = member.network.wait(member.join())?;
        runtime.spawn(member.clone().pass_on(changes));
        runtime.spawn(member.clone().stay(term));
        Ok(())
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let Member { database, network, .. } = &*self.member;
        let term = network.claims.term.write().take();
        if term.as_ref().is_some_and(|term| term.is_sure()) {
            database.leave();
        }
        database.abandon();
        term.inspect(|term| network.wait(term.revoke(&network.claims.etcd)));
        network.peers.endpoint.close(0u8.into(), b"");
        // A task that is dropped later could close RocksDB while the process exits. The caller's thread may be one of
        // another runtime, on which none may be waited for.
        let runtimes = std::mem::take(&mut self.runtimes);
        let shut_down =
            move || runtimes.into_iter().for_each(|runtime| runtime.shutdown_timeout(SHUTDOWN_PATIENCE));
        _ = std::thread::spawn(shut_down).join();
    }
}

impl Member {
    /// This host's name.
    pub fn name(&self) -> &str {
        &self.network.claims.host
    }

    /// What checks the tickets of this host.
    pub fn tickets(&self) -> Arc<dyn Tickets> {
        self.notary.clone()
    }

    /// Whether it has its lease. This waits for as long as nobody can tell.
    pub fn holds_lease(&self) -> bool {
        self.network.claims.term().is_ok_and(|term| term.holds())
    }

    /// Why it should be sent no players or requests, if it should not.
    pub fn trouble(&self) -> Option<&'static str> {
        match self.is_sure() {
            true => self.card.lock().is_draining.then_some("this host is drained"),
            false => Some("this host can't reach etcd or the bucket, and has no lease that it can count on"),
        }
    }

    /// Whether it is sure of its lease.
    pub fn is_sure(&self) -> bool {
        self.network.claims.term().is_ok_and(|term| term.is_sure())
    }

    /// How long a request may wait for the rooms of a host that has died.
    pub fn patience(&self) -> Duration {
        self.lease + Duration::from_secs(10)
    }

    /// The requests to etcd so far.
    pub fn etcd_requests(&self) -> u64 {
        self.network.claims.etcd.requests()
    }

    /// Has every host hear of something.
    pub fn post(&self, bulletin: &Bulletin) {
        self.network.claims.post(bulletin);
    }

    /// Where players reach each host, also those that are drained.
    pub fn addresses(&self) -> Vec<HostAddress> {
        self.network
            .directory
            .read(|view| view.serving().filter_map(|(_, card)| card.address.clone()).collect())
    }

    /// The hosts and their rooms, as the HTTP API gives them.
    pub fn status(&self) -> Value {
        self.network.directory.read(|view| {
            let describe = |(name, card): (&String, &Card)| {
                let rooms = view.rooms.iter().filter(|(room, host)| *host == name && *room != META).map(|it| it.0);
                let address = card.address.as_ref();
                json!({
                    "name": name, "region": card.region, "version": card.version, "game": card.game,
                    "quic": address.map(|it| it.quic), "http": address.map(|it| &it.http),
                    "draining": card.is_draining, "players": card.players, "rooms": rooms.collect::<Vec<_>>(),
                })
            };
            json!({"host": self.name(), "hosts": view.serving().map(describe).collect::<Vec<_>>(), "meta": view.rooms.get(META)})
        })
    }

    /// Has a host hand its worlds over, and take no more until it is started again.
    pub async fn drain(self: &Arc<Self>, host: &str) -> Result<Value, AdminError> {
        let hosts: Vec<_> = self.addresses().into_iter().map(|it| it.name).collect();
        let (member, host) = (self.clone(), host.trim().to_ascii_lowercase());
        if !hosts.contains(&host) {
            return Err(AdminError::new(
                ErrorKind::NotFound,
                format!("there is no host {host:.70?} (hosts: {})", hosts.join(", ")),
            ));
        }
        self.run(async move { member.ask(&host, Call::Drain).await }).await
    }

    /// Hands all over that another host can take. The host is to stop afterwards.
    pub async fn leave(self: &Arc<Self>) {
        let member = self.clone();
        let leave = async move {
            if member.is_sure() {
                _ = timeout(LEAVING_PATIENCE, member.drain_here(true)).await;
            }
            // Its tick would wait for etcd.
            if !member.is_sure() {
                member.network.claims.term().inspect(|term| term.end())?;
            }
            Ok(())
        };
        self.left.get_or_init(|| async { _ = self.run(leave).await }).await;
    }

    pub(crate) async fn drain_here(self: &Arc<Self>, is_final: bool) -> Outcome<Value> {
        let is_heir = |(name, card): &(&String, &Card)| *name != self.name() && !card.is_draining;
        let heir =
            self.network.directory.read(|view| view.serving().find(is_heir).map(|(name, _)| name.clone()));
        let alone =
            || AdminError::new(ErrorKind::Conflict, "no other host could take its worlds; start one first");
        let heir = heir.ok_or_else(alone)?;
        self.card.lock().is_draining = true;
        self.publish(&*self.network.claims.term()?).await?;
        let had_meta = self.network.claims.held(&format!("{ROOMS}{META}")).is_some();
        self.aside(|member| {
            member.database.leave();
            Ok(())
        })
        .await?;
        let hand_over = || async {
            let is_taken = self.ask(&heir, Call::TakeMeta).await? == true;
            let is_gone =
                self.network.directory.read(|view| view.rooms.get(META).is_some_and(|it| it != self.name()));
            (is_taken || is_gone).then_some(()).ok_or_else(|| unavailable("it is still here"))
        };
        if had_meta {
            _ = timeout(self.lease / 2, self.persist(hand_over)).await;
        }
        self.local.get().ok_or_else(alone)?.visit(Visit::Drain(is_final)).await
    }

    pub(crate) async fn tell(&self, news: News) {
        if let Some(local) = self.local.get() {
            local.tell(news).await;
        }
    }

    async fn join(self: &Arc<Self>) -> Outcome<Arc<Term>> {
        let (claims, own) = (&self.network.claims, self.card.lock().clone());
        let stranger = self
            .network
            .directory
            .read(|view| view.hosts.iter().find(|it| it.1.0.store != own.store).map(|it| it.0.clone()));
        if let Some(host) = stranger {
            let mend = "give both the same cluster.bucket, or each cluster its own cluster.prefix";
            return Err(AdminError::new(
                ErrorKind::Conflict,
                format!("the host {host} uses another bucket; {mend}"),
            ));
        }
        let (etcd, length) = (claims.etcd.clone(), self.lease);
        let term = self
            .lease_runtime
            .spawn(async move { Term::begin(&etcd, length).await })
            .await
            .map_err(failed)??;
        let entered = async {
            let number = self.take_name(&term).await?;
            self.network
                .directory
                .until(|view| view.hosts.get(self.name()).is_some_and(|it| it.1 == term.lease))
                .await;
            self.tell(News::Worlds(self.worlds().await?)).await;
            *claims.term.write() = Some(term.clone());
            self.tell(News::Joined(number)).await;
            Ok(())
        };
        let entered = tokio::select! {
            entered = entered => entered,
            () = term.ended() => Err(unavailable("the lease has ended before this host could join")),
        };
        if entered.is_err() {
            term.revoke(&claims.etcd).await;
        }
        entered.map(|()| term)
    }

    /// This host's own last lease may have it still.
    async fn take_name(&self, term: &Term) -> Outcome<u64> {
        let end = Instant::now() + self.lease + Duration::from_secs(2);
        loop {
            match self.publish(term).await {
                Err(error) if error.kind == ErrorKind::Conflict && Instant::now() < end => {
                    sleep(RETRY_AFTER).await
                }
                outcome => return outcome,
            }
        }
    }

    /// Gives the revision of the write.
    async fn publish(&self, term: &Term) -> Outcome<u64> {
        let (_turn, mut card) = (self.publishing.lock().await, self.card.lock().clone());
        (card.players, card.game) = self.local.get().map(|local| local.state()).unwrap_or_default();
        let record = self
            .network
            .claims
            .put(term, &format!("{HOSTS}{}", self.name()), &json!(card).to_string())
            .await?;
        if record.lease != term.lease {
            let other = serde_json::from_str::<Card>(&record.value)
                .map_or(String::new(), |it| format!(", at {}", it.peer));
            let message =
                format!("another host is named {}{other}; give each its own cluster.name", self.name());
            return Err(AdminError::new(ErrorKind::Conflict, message));
        }
        let mut own = self.card.lock();
        (own.players, own.game) = (card.players, card.game);
        Ok(record.revision as u64)
    }

    async fn worlds(self: &Arc<Self>) -> Outcome<BTreeSet<String>> {
        Ok(self.aside(|member| Ok(member.bucket.worlds()?)).await?.into_iter().collect())
    }

    async fn stay(self: Arc<Self>, mut term: Arc<Term>) {
        loop {
            while timeout(CARD_PERIOD, term.ended()).await.is_err() {
                // With no commit to fail, it would keep the roster, and get every new world for being the emptiest.
                if let Err(error) = self.aside(|member| Ok(member.bucket.check()?)).await {
                    tracing::error!("{error}");
                    term.end();
                }
                let published =
                    self.network.directory.read(|view| view.hosts.get(self.name()).map(|it| it.0.clone()));
                let published = published.map(|card| ((card.players, card.game), card.is_draining));
                let is_draining = self.card.lock().is_draining;
                if published != self.local.get().map(|local| (local.state(), is_draining)) {
                    _ = self.publish(&term).await;
                }
            }
            // It was given up for good.
            if self.network.claims.term.read().is_none() {
                return;
            }
            tracing::error!("this host has lost its lease, and drops its rooms and players");
            self.database.abandon();
            self.tell(News::Deposed).await;
            term.revoke(&self.network.claims.etcd).await;
            self.vacated.notified().await;
            self.players.lock().clear();
            let mut last_cause = String::new();
            term = loop {
                let attempt = async {
                    self.aside(|member| Ok(member.database.reopen()?)).await?;
                    self.join().await
                };
                match attempt.await {
                    Ok(term) => break term,
                    Err(error) if error.message == last_cause => {}
                    Err(error) => {
                        tracing::warn!("this host can't join again yet: {error}");
                        last_cause = error.message;
                    }
                }
                sleep(RETRY_AFTER).await;
            };
            tracing::info!("this host has joined its cluster again");
        }
    }

    async fn pass_on(self: Arc<Self>, mut changes: UnboundedReceiver<Change>) {
        let (mut hosts, mut unlike) = (Vec::new(), BTreeSet::new());
        while let Some(change) = changes.recv().await {
            match change {
                Change::Bulletin(bulletin) => self.tell(News::Bulletin(bulletin)).await,
                Change::Gap => {
                    for bulletin in [Bulletin::Standing(None), Bulletin::Regions(None), Bulletin::Keys] {
                        self.tell(News::Bulletin(bulletin)).await;
                    }
                    if let Ok(worlds) = self.worlds().await {
                        self.tell(News::Worlds(worlds)).await;
                    }
                }
                Change::Hosts => {
                    self.warn_of_other_games(&mut unlike);
                    let mut now = self.addresses();
                    now.sort_by_key(|it| {
                        xxhash_rust::xxh3::xxh3_64(format!("{} {}", self.name(), it.name).as_bytes())
                    });
                    now.truncate(MAX_HOSTS);
                    if std::mem::replace(&mut hosts, now) != hosts {
                        self.tell(News::Hosts(hosts.clone())).await;
                    }
                }
            }
        }
    }

    fn warn_of_other_games(&self, known: &mut BTreeSet<String>) {
        let own = self.card.lock().clone();
        let is_unlike = |(name, card): &(&String, &Card)| {
            *name != self.name() && card.region == own.region && card.game != own.game
        };
        let unlike: BTreeSet<_> = self
            .network
            .directory
            .read(|view| view.serving().filter(is_unlike).map(|it| it.0.clone()).collect());
        for host in unlike.difference(known) {
            tracing::warn!(
                "the host {host} runs another version of the game, so its players and this one's are not matched"
            );
        }
        *known = unlike;
    }
}
