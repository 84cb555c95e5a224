//! How many connections there may be before anybody has logged in, in all and from one address, and how many wrong
//! tokens. The host limits the players that it has welcomed.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use worldd_host::Allowance;

use super::addresses::{Ranges, subscriber};
use crate::telemetry::Telemetry;
use crate::{Error, ErrorKind, LimitConfig};

/// With this many addresses on record, the rates of those without a connection are forgotten.
const MAX_ADDRESSES: usize = 1 << 16;
const MINUTE: Duration = Duration::from_mins(1);

/// Telling a client why it is refused costs a handshake. Beyond these, it is only refused.
const EXPLANATIONS_AT_ONCE: usize = 64;
const EXPLANATIONS_PER_SECOND: f64 = 200.0;

/// How long a refused client has to take its answer.
pub const EXPLANATION_TIME: Duration = Duration::from_secs(2);

/// The log has one line about refusals in this time.
const LOG_PERIOD: Duration = Duration::from_secs(10);

/// The limit's name in the metrics, and what the client is told.
pub type Refusal = (&'static str, Error);

pub type TokenHash = [u8; 16];

/// What a connection is counted as.
#[derive(Clone, Copy)]
pub enum Door {
    Login,
    Http,
}

pub struct Admission {
    pub limits: LimitConfig,
    exempt: Ranges,
    /// What all addresses together may hold of the HTTP port, if they are not exempt.
    max_http: u32,
    explanations: Arc<Semaphore>,
    telemetry: Arc<Telemetry>,
    start: Instant,
    books: Mutex<Books>,
}

/// A connection's place, which it has until this is dropped.
pub struct Ticket {
    pub address: IpAddr,
    door: Door,
    /// None if the address is exempt.
    counted_by: Option<Arc<Admission>>,
}

struct Books {
    /// By door.
    open: [u32; 2],
    addresses: HashMap<IpAddr, Record>,
    next_sweep: Duration,
    explanations: Allowance,
    next_log: Duration,
    unlogged: u64,
}

#[derive(Clone, Copy, Default)]
struct Record {
    open: [u32; 2],
    connections: Debt,
    failures: Debt,
    last_wrong: Option<TokenHash>,
}

/// The time by which an address will have earned what it has used of a rate. It may be a minute ahead.
#[derive(Clone, Copy, Default)]
struct Debt(Duration);

impl Admission {
    /// An eighth of the HTTP port's places is kept for exempt addresses, so that the operator gets through a flood.
    pub fn new(
        limits: &LimitConfig,
        http_places: u32,
        telemetry: Arc<Telemetry>,
    ) -> Result<Arc<Self>, Error> {
        let books = Books {
            open: [0; 2],
            addresses: HashMap::new(),
            next_sweep: MINUTE,
            explanations: Allowance::new(EXPLANATIONS_PER_SECOND, Duration::from_secs(1)),
            next_log: Duration::ZERO,
            unlogged: 0,
        };
        Ok(Arc::new(Self {
            limits: limits.clone(),
            exempt: limits.exempt_ranges()?,
            max_http: http_places - http_places / 8,
            explanations: Arc::new(Semaphore::new(EXPLANATIONS_AT_ONCE)),
            telemetry,
            start: Instant::now(),
            books: Mutex::new(books),
        }))
    }

    /// The address must be proven, or a forger could use up another's share.
    pub fn admit(self: &Arc<Self>, door: Door, address: IpAddr) -> Result<Ticket, Error> {
        self.admit_at(door, address, self.start.elapsed()).map_err(|refusal| self.refused(address, refusal))
    }

    pub fn would_admit(&self, door: Door, address: IpAddr) -> bool {
        self.exempt.contains(address)
            || self.judge(&self.books.lock(), door, address, self.start.elapsed()).is_ok()
    }

    /// Whether a token from this address may be looked at. A right one is refused too, or the guessing could go on.
    pub fn check_tokens(&self, address: IpAddr) -> Result<(), Error> {
        let (record, rate) = (self.books.lock().get(address), self.limits.failed_tokens_per_minute);
        let wait = record.failures.wait(rate, self.start.elapsed());
        if wait.is_zero() || self.exempt.contains(address) {
            return Ok(());
        }
        let message = format!(
            "your address has sent over {rate} wrong tokens a minute (limits.failed_tokens_per_minute); \
             try again in {} s",
            wait.as_secs() + 1
        );
        Err(self.refused(address, ("failed_tokens_per_minute", Error::new(ErrorKind::RateLimited, message))))
    }

    /// The same token again is no new guess, so a program that goes on with an outdated one locks nobody out.
    pub fn token_failed(&self, address: IpAddr, token: Option<TokenHash>) {
        if self.exempt.contains(address) {
            return;
        }
        let (now, mut books) = (self.start.elapsed(), self.books.lock());
        let record = books.entry(address, now);
        if token.is_none() || std::mem::replace(&mut record.last_wrong, token) != token {
            record.failures.add(self.limits.failed_tokens_per_minute, now);
        }
    }

    /// Leave to spend a handshake on a client that is refused.
    pub fn may_explain(&self) -> Option<OwnedSemaphorePermit> {
        let permit = self.explanations.clone().try_acquire_owned().ok()?;
        self.books.lock().explanations.take(1.0, self.start.elapsed()).then_some(permit)
    }

    /// Counts a refusal, and notes it in the log at a pace that no flood can raise.
    pub fn refused(&self, address: IpAddr, (limit, error): Refusal) -> Error {
        self.telemetry.refused(limit);
        let (now, mut books) = (self.start.elapsed(), self.books.lock());
        books.unlogged += 1;
        if now >= books.next_log {
            books.next_log = now + LOG_PERIOD;
            let refusals = std::mem::take(&mut books.unlogged);
            drop(books);
            tracing::warn!(%address, refusals, "refused: {error}");
        }
        error
    }

    fn admit_at(self: &Arc<Self>, door: Door, address: IpAddr, now: Duration) -> Result<Ticket, Refusal> {
        if self.exempt.contains(address) {
            return Ok(Ticket { address, door, counted_by: None });
        }
        let mut books = self.books.lock();
        self.judge(&books, door, address, now)?;
        books.open[door as usize] += 1;
        let record = books.entry(address, now);
        record.open[door as usize] += 1;
        record.connections.add(self.limits.connections_per_minute, now);
        Ok(Ticket { address, door, counted_by: Some(self.clone()) })
    }

    fn judge(&self, books: &Books, door: Door, address: IpAddr, now: Duration) -> Result<(), Refusal> {
        let (limits, record) = (&self.limits, books.get(address));
        let (what, in_all, for_one) = match door {
            Door::Login => (
                "logins under way",
                ("logins", limits.logins),
                ("logins_per_address", limits.logins_per_address),
            ),
            Door::Http => (
                "HTTP connections",
                ("http_connections", self.max_http),
                ("http_connections_per_address", limits.http_connections_per_address),
            ),
        };
        let rate = limits.connections_per_minute;
        Err(if record.open[door as usize] >= for_one.1 {
            over(for_one.0, &format!("your address has {} {what}, which is the most", for_one.1))
        } else if !record.connections.wait(rate, now).is_zero() {
            over("connections_per_minute", &format!("your address connects over {rate} times a minute"))
        } else if books.open[door as usize] >= in_all.1 {
            over(in_all.0, &format!("the server has its most {what}"))
        } else {
            return Ok(());
        })
    }
}

/// A connection's refusal under a key of `limits`.
pub fn over(key: &'static str, cause: &str) -> Refusal {
    (key, Error::new(ErrorKind::Unavailable, format!("{cause} (limits.{key}); try again soon")))
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let Some(admission) = &self.counted_by else { return };
        let (door, mut books) = (self.door as usize, admission.books.lock());
        books.open[door] -= 1;
        books.addresses.entry(subscriber(self.address)).and_modify(|record| record.open[door] -= 1);
    }
}

impl Books {
    fn get(&self, address: IpAddr) -> Record {
        self.addresses.get(&subscriber(address)).copied().unwrap_or_default()
    }

    fn entry(&mut self, address: IpAddr, now: Duration) -> &mut Record {
        let is_full = self.addresses.len() >= MAX_ADDRESSES + self.open.iter().sum::<u32>() as usize;
        if is_full || now >= self.next_sweep {
            let owes = |record: &Record| record.connections.0.max(record.failures.0) > now;
            self.addresses.retain(|_, record| record.open != [0; 2] || (owes(record) && !is_full));
            self.next_sweep = now + MINUTE;
        }
        self.addresses.entry(subscriber(address)).or_default()
    }
}

impl Debt {
    fn add(&mut self, per_minute: u32, now: Duration) {
        self.0 = self.0.max(now) + MINUTE / per_minute;
    }

    /// How long until there is room for one more.
    fn wait(self, per_minute: u32, now: Duration) -> Duration {
        (self.0 + MINUTE / per_minute).saturating_sub(now + MINUTE)
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    fn refusal(admission: &Arc<Admission>, address: &str, seconds: u64) -> Option<String> {
        let admitted =
            admission.admit_at(Door::Login, address.parse().unwrap(), Duration::from_secs(seconds));
        admitted.err().map(|(_, error)| error.message)
    }

    #[test]
    fn places_are_counted_by_subscriber_and_in_all_and_come_back() {
        let limits = LimitConfig { logins: 3, logins_per_address: 2, ..LimitConfig::default() };
        let admission = Admission::new(&limits, 8, Telemetry::new().into()).unwrap();
        let enter = |address: &str| admission.admit(Door::Login, address.parse().unwrap()).unwrap();
        let first = ["2001:db8::1", "2001:db8::2"].map(enter);
        assert!(refusal(&admission, "2001:db8::3", 0).unwrap().contains("(limits.logins_per_address)"));
        let _other = enter("2001:db8:0:1::1");
        assert!(refusal(&admission, "192.0.2.1", 0).unwrap().contains("(limits.logins)"));
        assert_eq!(refusal(&admission, "127.0.0.1", 0), None);
        drop(first);
        assert_eq!(refusal(&admission, "2001:db8::3", 0), None);
    }

    #[test]
    fn a_rate_allows_a_minutes_worth_at_once_and_then_refills() {
        let limits = LimitConfig { connections_per_minute: 6, ..LimitConfig::default() };
        let admission = Admission::new(&limits, 8, Telemetry::new().into()).unwrap();
        let admitted =
            |seconds| (0..20).filter(|_| refusal(&admission, "192.0.2.1", seconds).is_none()).count();
        assert_eq!([0, 9, 10, 35, 65, 1000].map(admitted), [6, 0, 1, 2, 3, 6]);
    }

    #[test]
    fn a_wrong_token_counts_once_however_often_it_comes() {
        let limits = LimitConfig { failed_tokens_per_minute: 2, ..LimitConfig::default() };
        let admission = Admission::new(&limits, 8, Telemetry::new().into()).unwrap();
        let address = [192, 0, 2, 1].into();
        let may_go_on = |token| {
            admission.token_failed(address, Some([token; 16]));
            admission.check_tokens(address).is_ok()
        };
        assert_eq!([1, 1, 1, 2].map(may_go_on), [true, true, true, false]);
    }

    #[test]
    fn the_records_are_bounded_and_keep_who_is_connected() {
        let limits = LimitConfig { logins_per_address: 1, ..LimitConfig::default() };
        let admission = Admission::new(&limits, 8, Telemetry::new().into()).unwrap();
        let _held = admission.admit(Door::Login, [192, 0, 2, 1].into()).unwrap();
        for number in 0..3 * MAX_ADDRESSES as u32 {
            admission.admit_at(Door::Login, Ipv4Addr::from_bits(number).into(), Duration::ZERO).unwrap();
            assert!(admission.books.lock().addresses.len() <= MAX_ADDRESSES + 2);
        }
        assert_eq!(refusal(&admission, "192.0.2.2", 600), None);
        assert_eq!(admission.books.lock().addresses.len(), 2);
        assert!(refusal(&admission, "192.0.2.1", 600).is_some());
    }
}
