//! A bucket's worlds as one host has them.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use uuid::Uuid;
use worldd_chunk_store::{Batch, Database, Engine, Hold, Moment, StoreError, View};

use crate::catalog::{DbId, taken};
use crate::requests::{Answer, Ask, Freshness, Writing};
use crate::scratch::Scratch;
use crate::slate::Slate;
use crate::transaction::Transaction;
use crate::world::{Owned, Reached};
use crate::{Bucket, Claim, Claimed, META, Reply, Request, Tenure};

/// How soon an owner that can't be reached is looked for again.
const RETRY_AFTER: Duration = Duration::from_millis(50);

/// Fills a new SlateDB.
pub type Fill<'a> = &'a dyn Fn(DbId, &Arc<dyn Claim>) -> Result<(), StoreError>;

/// Worlds in a bucket. One that nobody here uses is closed, and free for any host.
pub struct BucketDatabase(Arc<Shared>);

pub struct Shared {
    pub bucket: Arc<Bucket>,
    /// For the worlds that have no name.
    pub local: Arc<dyn Database>,
    tenure: Arc<dyn Tenure>,
    /// Each is locked while it is being opened.
    open: Mutex<HashMap<String, Arc<Mutex<Weak<Slate>>>>>,
    /// What belongs to no world stays with the first host that needs it, unless that is leaving.
    meta: Mutex<Option<Arc<Slate>>>,
    is_leaving: AtomicBool,
    /// The numbers of the writers that are idle, and how many there are in all.
    writers: (Mutex<Vec<u32>>, AtomicU32),
}

enum Place {
    Here(Arc<Slate>),
    Elsewhere(String),
    Nowhere,
}

impl BucketDatabase {
    /// Nothing in `local` has to outlast the process.
    pub fn new(bucket: Arc<Bucket>, local: Arc<dyn Database>, tenure: Arc<dyn Tenure>) -> Self {
        let (open, meta, is_leaving, writers) = Default::default();
        Self(Arc::new(Shared { bucket, local, tenure, open, meta, is_leaving, writers }))
    }

    /// Does what another host has asked of a world's owner.
    pub fn serve(&self, name: &str, request: &Request) -> Reply {
        let answer = self.0.place(name).and_then(|place| match place {
            Place::Here(slate) => slate.answer(&request.0),
            Place::Elsewhere(_) => Ok(Answer::NotOwner),
            Place::Nowhere => Ok(Answer::NoWorld),
        });
        Reply(answer.unwrap_or_else(|error| match error {
            StoreError::Damaged(damage) => Answer::Damaged(damage),
            error => Answer::Failed(error.to_string()),
        }))
    }

    /// Lets go of what belongs to no world, and from now on keeps it no longer than a request takes.
    pub fn leave(&self) {
        self.0.is_leaving.store(true, Ordering::Relaxed);
        let meta = self.0.meta.lock().take();
        drop(meta);
    }

    /// Takes what belongs to no world, and says whether that was free or this host's.
    pub fn take_meta(&self) -> Result<bool, StoreError> {
        Ok(matches!(self.0.place(META)?, Place::Here(_)))
    }

    /// Nothing that is open takes another write.
    pub fn abandon(&self) {
        let open = std::mem::take(&mut *self.0.open.lock());
        // One that is being opened checks its claim afterwards.
        open.values().filter_map(|slate| slate.try_lock()?.upgrade()).for_each(|slate| slate.spoil());
        self.0.meta.lock().take().inspect(|meta| meta.spoil());
    }

    fn reached(&self, name: &str, freshness: Freshness) -> Reached {
        Reached { shared: self.0.clone(), name: name.into(), freshness }
    }
}

impl Shared {
    /// Makes a world under a name that is free, and opens it.
    pub fn add(self: &Arc<Self>, name: &str, fill: Fill<'_>) -> Result<Arc<dyn Engine>, StoreError> {
        let _claim = self.own(name)?;
        self.install(name, false, fill)?;
        match self.place(name)? {
            Place::Here(slate) => Ok(Arc::new(Owned { shared: self.clone(), slate })),
            _ => Err(StoreError::Engine(format!("{name} has gone to another host"))),
        }
    }

    pub fn install(&self, name: &str, replaces: bool, fill: Fill<'_>) -> Result<(), StoreError> {
        let claim = self.own(name)?;
        if !replaces && self.bucket.has_world(name)? {
            return Err(taken(name));
        }
        self.bucket.draft(name, |id| {
            fill(id, &claim).and_then(|()| claim.check())?;
            if replaces { self.rename(name, Some(id), &*claim) } else { self.bucket.give_name(name, id) }
        })?;
        self.tenure.announce(name, true);
        Ok(())
    }

    /// Has a world's owner answer. If it has none this host becomes that, and so shuts out any that has lost it.
    pub fn reach(&self, name: &str, ask: Ask) -> Result<Answer, StoreError> {
        let (request, end) = (Request(ask), Instant::now() + 2 * self.bucket.tuning.patience);
        loop {
            let answer = match self.place(name) {
                Ok(Place::Here(slate)) => slate.answer(&request.0),
                Ok(Place::Elsewhere(host)) => self.tenure.ask(&host, name, &request).map(|reply| reply.0),
                Ok(Place::Nowhere) => Ok(Answer::NoWorld),
                // This host has no lease.
                Err(StoreError::Unavailable(cause)) => return Err(StoreError::Engine(cause)),
                Err(error) => Err(error),
            };
            let cause = match answer {
                Ok(Answer::Damaged(damage)) | Err(StoreError::Damaged(damage)) => return Err(damage.into()),
                Ok(Answer::NotOwner) => "it keeps moving".into(),
                Ok(Answer::Failed(cause)) => cause,
                Ok(answer) => return Ok(answer),
                Err(error) => error.to_string(),
            };
            if Instant::now() > end {
                return Err(StoreError::Engine(format!("the owner of {name} can't be reached: {cause}")));
            }
            std::thread::sleep(RETRY_AFTER);
        }
    }

    /// False if a premise does not hold, or there is no such world.
    pub fn write(&self, name: &str, mut writing: Writing) -> Result<bool, StoreError> {
        let (idle, count) = &self.writers;
        let writer = idle.lock().pop().unwrap_or_else(|| count.fetch_add(1, Ordering::Relaxed));
        writing.receipt =
            (format!("{} {writer}", self.tenure.host()).into(), Uuid::new_v4().as_bytes().to_vec().into());
        let answer = self.reach(name, Ask::Write(writing));
        idle.lock().push(writer);
        Ok(matches!(answer?, Answer::Written(true)))
    }

    fn rename(&self, name: &str, new: Option<DbId>, claim: &dyn Claim) -> Result<(), StoreError> {
        let entry = self.entry(name);
        let mut open = entry.lock();
        *open = Weak::new();
        self.bucket.rename(name, new, claim)
    }

    fn own(&self, name: &str) -> Result<Arc<dyn Claim>, StoreError> {
        match self.tenure.claim(name)? {
            Claimed::Here(claim) => Ok(claim),
            Claimed::Elsewhere(host) => Err(StoreError::Unavailable(format!("{name} is on the host {host}"))),
        }
    }

    fn entry(&self, name: &str) -> Arc<Mutex<Weak<Slate>>> {
        let mut open = self.open.lock();
        if !open.contains_key(name) {
            open.retain(|_, entry| Arc::strong_count(entry) > 1 || entry.lock().strong_count() > 0);
        }
        open.entry(name.into()).or_default().clone()
    }

    fn place(&self, name: &str) -> Result<Place, StoreError> {
        let claim = match self.tenure.claim(name)? {
            Claimed::Here(claim) => claim,
            Claimed::Elsewhere(host) => return Ok(Place::Elsewhere(host)),
        };
        let entry = self.entry(name);
        let mut open = entry.lock();
        if let Some(slate) = open.upgrade().filter(|slate| !slate.is_spoilt()) {
            return Ok(Place::Here(slate));
        }
        let id = match self.bucket.find(name)? {
            Some(id) => id,
            None if name == META => {
                let id = DbId::random();
                self.bucket.give_name(name, id).map(|()| id)?
            }
            None => return Ok(Place::Nowhere),
        };
        let slate = Slate::open(&self.bucket, id, claim)?;
        *open = Arc::downgrade(&slate);
        if name == META && !self.is_leaving.load(Ordering::Relaxed) {
            *self.meta.lock() = Some(slate.clone());
        }
        Ok(Place::Here(slate))
    }
}

impl Database for BucketDatabase {
    fn worlds(&self) -> Result<Vec<String>, StoreError> {
        self.0.bucket.worlds()
    }

    fn open(&self, name: &str) -> Result<Option<Arc<dyn Engine>>, StoreError> {
        Ok(match self.0.place(name)? {
            Place::Here(slate) => Some(Arc::new(Owned { shared: self.0.clone(), slate })),
            Place::Elsewhere(_) if self.0.bucket.has_world(name)? => {
                Some(Arc::new(self.reached(name, Freshness::Durable)))
            }
            Place::Elsewhere(_) | Place::Nowhere => None,
        })
    }

    /// A crash may leave a few small objects behind, which nothing names.
    fn create(&self, name: &str, first: Batch) -> Result<Arc<dyn Engine>, StoreError> {
        let (shared, id) = (self.0.clone(), DbId::random());
        let (claim, entry) = (shared.own(name)?, shared.entry(name));
        let mut open = entry.lock();
        if shared.bucket.has_world(name)? {
            return Err(taken(name));
        }
        let world = Owned { slate: Slate::open(&shared.bucket, id, claim)?, shared };
        world.write(first).and_then(|()| self.0.bucket.give_name(name, id))?;
        *open = Arc::downgrade(&world.slate);
        self.0.tenure.announce(name, true);
        Ok(Arc::new(world))
    }

    fn scratch(&self) -> Result<Arc<dyn Engine>, StoreError> {
        Scratch::over(&self.0, None)
    }

    fn delete(&self, name: &str) -> Result<(), StoreError> {
        self.0.rename(name, None, &*self.0.own(name)?)?;
        self.0.tenure.announce(name, false);
        Ok(())
    }

    fn meta(&self) -> Arc<dyn Engine> {
        Arc::new(self.reached(META, Freshness::Durable))
    }

    fn tidy(&self, proceed: &dyn Fn() -> bool) -> Result<(), StoreError> {
        self.0.local.tidy(proceed).and_then(|()| self.0.bucket.tidy(proceed))
    }

    /// Each world is as of an instant of its own. What belongs to none comes last, so that a player's values are at
    /// home in it if they have left a world that does not have their latest.
    fn moment(&self) -> Result<Moment, StoreError> {
        let pin = |name: &str| {
            self.reached(name, Freshness::Durable).pin().map(|pin| pin.map(|it| Box::new(it) as _))
        };
        let mut worlds = BTreeMap::<_, Box<dyn View>>::new();
        for name in self.worlds()? {
            worlds.extend(pin(&name)?.map(|view| (name, view)));
        }
        Ok(Moment { worlds, meta: pin(META)?.expect("it is made when it is first asked for") })
    }

    fn reopen(&self) -> Result<(), StoreError> {
        self.abandon();
        self.0.local.reopen().and_then(|()| self.0.bucket.probe())
    }

    fn free_bytes(&self) -> Option<u64> {
        self.0.local.free_bytes()
    }

    fn is_shared(&self) -> bool {
        true
    }

    fn hold(&self, name: &str) -> Result<Hold, StoreError> {
        Ok(Box::new(self.0.own(name)?))
    }

    fn transact(&self, work: &mut dyn FnMut(Arc<dyn Engine>)) -> Result<(), StoreError> {
        let (began, patience) = (Instant::now(), self.0.bucket.tuning.patience);
        for lost in 0u32.. {
            let transaction = Transaction::new(self.reached(META, Freshness::Latest));
            work(transaction.clone());
            if self.0.write(META, transaction.finish()?)? {
                return Ok(());
            } else if lost > 8 && began.elapsed() > patience {
                break;
            }
            // Those who have collided wait for different times, up to 30 ms.
            std::thread::sleep(Duration::from_micros(Uuid::new_v4().as_u64_pair().1 % (500 << lost.min(6))));
        }
        Err(StoreError::Unavailable("too many hosts change the same values at once".into()))
    }
}
