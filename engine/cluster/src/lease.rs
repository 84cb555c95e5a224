//! A host's lease, and how long it may count on that by its own clock.

use std::sync::Arc;
use std::time::{Duration, Instant};

use etcd_client::{LeaseKeepAliveStream, LeaseKeeper};
use parking_lot::{Condvar, Mutex};
use tokio::sync::watch;
use tokio::time::sleep;

use crate::Outcome;
use crate::etcd::Link;

/// A host that can't tell whether it still has its lease stands still for this long, and then gives it up.
const MAX_DOUBT: Duration = Duration::from_secs(30);

const RETRY_AFTER: Duration = Duration::from_millis(100);

/// The time of one lease. Once it has ended it never goes on.
pub struct Term {
    pub lease: i64,
    /// Counted from before a renewal was asked for, so it comes before etcd's own end. `None` once it has ended.
    sure_until: Mutex<Option<Instant>>,
    renewed: Condvar,
    ended: watch::Sender<bool>,
}

impl Term {
    /// It must be called on the runtime that is to renew it.
    pub async fn begin(etcd: &Link, length: Duration) -> Outcome<Arc<Self>> {
        let asked = Instant::now();
        let granted =
            etcd.ask(|mut etcd| async move { etcd.lease_grant(length.as_secs() as i64, None).await }).await?;
        let term = Arc::new(Self {
            lease: granted.id(),
            sure_until: Mutex::new(Some(asked + sure_part(length))),
            renewed: Condvar::new(),
            ended: watch::Sender::new(false),
        });
        tokio::spawn(term.clone().keep(etcd.clone(), length));
        Ok(term)
    }

    /// Whether it holds now. This waits for as long as nobody can tell.
    pub fn holds(&self) -> bool {
        let mut until = self.sure_until.lock();
        while let Some(end) = until.filter(|end| *end <= Instant::now()) {
            if self.renewed.wait_until(&mut until, end + MAX_DOUBT).timed_out() {
                return false;
            }
        }
        until.is_some()
    }

    /// The same, but false while nobody can tell.
    pub fn is_sure(&self) -> bool {
        self.sure_until.lock().is_some_and(|end| Instant::now() < end)
    }

    pub fn has_ended(&self) -> bool {
        *self.ended.borrow()
    }

    pub fn end(&self) {
        *self.sure_until.lock() = None;
        self.renewed.notify_all();
        self.ended.send_replace(true);
    }

    pub async fn ended(&self) {
        _ = self.ended.subscribe().wait_for(|has_ended| *has_ended).await;
    }

    /// Ends it, and spares the others the wait for that.
    pub async fn revoke(&self, etcd: &Link) {
        self.end();
        _ = etcd.ask(|mut etcd| async move { etcd.lease_revoke(self.lease).await }).await;
    }

    async fn keep(self: Arc<Self>, etcd: Link, length: Duration) {
        let (mut stream, mut pause) = (None, length / 5);
        loop {
            sleep(pause).await;
            let asked = Instant::now();
            let Some(end) = *self.sure_until.lock() else { return };
            match self.renew(&etcd, &mut stream).await {
                Ok(true) if Instant::now() < end + MAX_DOUBT => {
                    self.sure_until.lock().iter_mut().for_each(|until| *until = asked + sure_part(length));
                    self.renewed.notify_all();
                    pause = length / 5;
                }
                Err(error) if asked < end + MAX_DOUBT => {
                    if std::mem::replace(&mut pause, RETRY_AFTER) != RETRY_AFTER {
                        tracing::warn!("the lease can't be renewed: {error}");
                    }
                }
                _ => return self.end(),
            }
        }
    }

    /// False if etcd no longer knows it.
    async fn renew(
        &self,
        etcd: &Link,
        stream: &mut Option<(LeaseKeeper, LeaseKeepAliveStream)>,
    ) -> Outcome<bool> {
        etcd.ask(|mut etcd| async move {
            let Some((mut keeper, mut answers)) = stream.take() else {
                // Opening the stream renews it once.
                return match etcd.lease_keep_alive(self.lease).await {
                    Err(etcd_client::Error::LeaseKeepAliveError(cause)) if cause.contains("not found") => {
                        Ok(false)
                    }
                    opened => opened.map(|opened| stream.replace(opened).is_none()),
                };
            };
            keeper.keep_alive().await?;
            let ended = || etcd_client::Error::LeaseKeepAliveError("the stream has ended".into());
            let answer = answers.message().await?.ok_or_else(ended)?;
            *stream = Some((keeper, answers));
            Ok(answer.ttl() > 0)
        })
        .await
    }
}

/// Clocks may run at different speeds.
fn sure_part(length: Duration) -> Duration {
    length * 9 / 10
}
