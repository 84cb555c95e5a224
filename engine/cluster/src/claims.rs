//! Claims: keys in etcd that one host has at a time, under its lease.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use etcd_client::{Compare, CompareOp, PutOptions, Txn, TxnOp, TxnOpResponse};
use parking_lot::{Mutex, RwLock};
use tokio::runtime::Handle;
use worldd_bucket_store::Claim;
use worldd_chunk_store::StoreError;
use worldd_host::Bulletin;
use xxhash_rust::xxh3::xxh3_64;

use crate::directory::BULLETIN;
use crate::etcd::Link;
use crate::lease::Term;
use crate::{Outcome, unavailable};

const STRIPES: usize = 512;
const RETRY_AFTER: Duration = Duration::from_millis(200);

pub struct Claims {
    pub host: String,
    pub etcd: Link,
    pub term: RwLock<Option<Arc<Term>>>,
    runtime: Handle,
    held: Mutex<HashMap<String, Weak<Held>>>,
    /// One is locked while any of its keys is being taken or given up.
    turns: Vec<tokio::sync::Mutex<()>>,
}

/// It is given up when it is dropped.
pub struct Held {
    claims: Arc<Claims>,
    term: Arc<Term>,
    name: String,
    /// That of its key, if the write has been answered.
    revision: Option<i64>,
}

/// A key as it is in etcd.
pub struct Record {
    pub value: String,
    pub lease: i64,
    pub revision: i64,
}

impl Claims {
    pub fn new(host: String, etcd: Link, runtime: Handle) -> Arc<Self> {
        let turns = std::iter::repeat_with(Default::default).take(STRIPES).collect();
        Arc::new(Self { host, etcd, term: RwLock::new(None), runtime, held: Mutex::default(), turns })
    }

    pub fn term(&self) -> Outcome<Arc<Term>> {
        self.term
            .read()
            .clone()
            .filter(|term| !term.has_ended())
            .ok_or_else(|| unavailable("this host has no lease"))
    }

    pub fn held(&self, name: &str) -> Option<Arc<Held>> {
        let held = self.held.lock().get(name)?.upgrade();
        held.filter(|held| !held.term.has_ended())
    }

    /// The claim, or else the name of the host that has it.
    pub async fn take(self: &Arc<Self>, name: &str) -> Outcome<Result<Arc<Held>, String>> {
        let _turn = self.turn(name).lock().await;
        if let Some(held) = self.held(name) {
            return Ok(Ok(held));
        }
        // Made first, so that a write whose answer is lost is taken back.
        let mut held = Held { claims: self.clone(), term: self.term()?, name: name.into(), revision: None };
        let record = self.put(&held.term, name, &self.host).await?;
        if record.lease != held.term.lease {
            held.name.clear();
            return Ok(Err(record.value));
        }
        held.revision = Some(record.revision);
        let held = Arc::new(held);
        self.held.lock().insert(name.into(), Arc::downgrade(&held));
        Ok(Ok(held))
    }

    /// Writes a key unless it is under another lease, and gives it as it is then.
    pub async fn put(&self, term: &Term, name: &str, value: &str) -> Outcome<Record> {
        let key = self.etcd.key(name);
        let (put, get) = (
            TxnOp::put(&*key, value, Some(PutOptions::new().with_lease(term.lease))),
            TxnOp::get(&*key, None),
        );
        for condition in [
            Compare::create_revision(&*key, CompareOp::Equal, 0),
            Compare::lease(&*key, CompareOp::Equal, term.lease),
        ] {
            let txn =
                Txn::new().when([condition]).and_then([put.clone(), get.clone()]).or_else([get.clone()]);
            let answer = self.etcd.ask(|mut etcd| async move { etcd.txn(txn).await }).await?;
            let Some(TxnOpResponse::Get(found)) = answer.op_responses().pop() else { break };
            if let Some(found) =
                found.kvs().first().filter(|it| answer.succeeded() || it.lease() != term.lease)
            {
                let value = String::from_utf8_lossy(found.value()).into_owned();
                return Ok(Record { value, lease: found.lease(), revision: found.mod_revision() });
            }
        }
        Err(unavailable(format!("{name} is changing hands")))
    }

    /// Has every host hear of something, however long etcd takes.
    pub fn post(self: &Arc<Self>, bulletin: &Bulletin) {
        let (claims, json) = (self.clone(), serde_json::to_string(bulletin).expect("it is plain data"));
        self.runtime.spawn(async move {
            let (key, json) = (&*claims.etcd.key(BULLETIN), &*json);
            while claims.etcd.ask(|mut etcd| async move { etcd.put(key, json, None).await }).await.is_err() {
                tokio::time::sleep(RETRY_AFTER).await;
            }
        });
    }

    fn turn(&self, name: &str) -> &tokio::sync::Mutex<()> {
        &self.turns[xxh3_64(name.as_bytes()) as usize % STRIPES]
    }

    /// The deletion names a revision, so that however late it arrives it can't hit a later claim.
    async fn give_up(&self, term: &Term, name: &str, mut revision: Option<i64>) -> Outcome<()> {
        let (_turn, key) = (self.turn(name).lock().await, &*self.etcd.key(name));
        if self.held.lock().get(name).is_some_and(|held| held.strong_count() > 0) {
            return Ok(());
        }
        self.held.lock().remove(name);
        if term.has_ended() {
            return Ok(());
        } else if revision.is_none() {
            let found = self.etcd.ask(|mut etcd| async move { etcd.get(key, None).await }).await?;
            revision = found.kvs().iter().find(|it| it.lease() == term.lease).map(|it| it.mod_revision());
        }
        let Some(revision) = revision else { return Ok(()) };
        let txn = Txn::new()
            .when([Compare::mod_revision(key, CompareOp::Equal, revision)])
            .and_then([TxnOp::delete(key, None)]);
        self.etcd.ask(|mut etcd| async move { etcd.txn(txn).await }).await.map(drop)
    }
}

impl Claim for Held {
    fn check(&self) -> Result<(), StoreError> {
        self.term
            .holds()
            .then_some(())
            .ok_or_else(|| StoreError::Engine("this host has lost its lease".into()))
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        let (claims, term, name, revision) =
            (self.claims.clone(), self.term.clone(), std::mem::take(&mut self.name), self.revision);
        if !name.is_empty() {
            self.claims.runtime.spawn(async move {
                while claims.give_up(&term, &name, revision).await.is_err() {
                    tokio::time::sleep(RETRY_AFTER).await;
                }
            });
        }
    }
}
