//! Following a cluster: to the host that a redirect names, or to any other when one falls silent.

use std::net::SocketAddr;
use std::time::Duration;

use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};
use worldd_protocol::{CertHash, CloseCode, HostAddress, Redirect};

use crate::Error;
use crate::link::Link;
use crate::session::Session;

const PING_AFTER: Duration = Duration::from_secs(1);
const SILENCE: Duration = Duration::from_secs(3);
const BETWEEN_TRIES: Duration = Duration::from_millis(250);
const PATIENCE: Duration = Duration::from_secs(30);

/// What a session has heard of a cluster.
#[derive(Debug, Default)]
pub struct Atlas {
    pub hosts: Vec<HostAddress>,
    pub redirect: Option<Box<Redirect>>,
    /// The room to ask for and the ticket, in the place of what the options name.
    pub bound_for: Option<(String, String)>,
}

/// All of its state is here, so that a step can be dropped at any point.
#[derive(Debug)]
pub struct Roaming {
    /// Since when it has had no welcome, and how many hosts it has tried.
    search: Option<(Instant, usize)>,
    opening: Option<JoinHandle<Result<Link, Error>>>,
    bytes_heard: u64,
    /// When the host is next pinged, or with true given up.
    alarm: (Instant, bool),
}

impl Roaming {
    pub fn new() -> Self {
        Self { search: None, opening: None, bytes_heard: 0, alarm: (Instant::now() + PING_AFTER, false) }
    }

    /// When [`Roaming::check`] next has something to do.
    pub fn due(&self, session: &Session) -> Option<Instant> {
        (self.opening.is_none() && (self.search.is_some() || is_cluster(session))).then_some(self.alarm.0)
    }

    /// As [`Link::step`], but it may replace the link.
    pub async fn step(
        &mut self,
        link: &mut Link,
        session: &mut Session,
        started: Instant,
    ) -> Result<(), Error> {
        let stepped = match &mut self.opening {
            None => link.step(session, started).await,
            Some(opening) => {
                let opened = opening.await.unwrap_or_else(|error| Err(Error::Network(error.to_string())));
                (self.opening, self.alarm) = (None, (Instant::now() + SILENCE, true));
                opened.map(|opened| {
                    *link = opened;
                    session.start();
                })
            }
        };
        if let Some(redirect) = session.atlas.as_mut().and_then(|atlas| atlas.redirect.take()) {
            let Redirect { host, room, ticket } = *redirect;
            session.atlas.get_or_insert_default().bound_for = Some((room, ticket));
            let cause = Error::Network("the cluster keeps sending the player on".into());
            return self.set_out(link, session, Some((host.quic, host.certificate)), cause);
        } else if let Err(error) = stepped {
            return self.failed(link, session, error);
        }
        if session.is_playing() && self.search.take().is_some() {
            session.set_round_trip(link.round_trip());
            session.atlas.get_or_insert_default().bound_for = None;
        }
        if std::mem::replace(&mut self.bytes_heard, session.stats().bytes_received) != self.bytes_heard {
            // The timer is not set anew for every frame.
            let soon = Instant::now() + PING_AFTER;
            if self.alarm.1 || self.alarm.0 + PING_AFTER / 10 < soon {
                self.alarm = (soon, false);
            }
        }
        Ok(())
    }

    /// For when there is nothing to read. A program that has not run for a while gives its host the full time.
    pub fn check(&mut self, link: &mut Link, session: &mut Session) -> Result<(), Error> {
        if self.due(session).is_none_or(|due| due > Instant::now()) {
            return Ok(());
        } else if self.alarm.1 {
            return self.failed(link, session, silent(session.options.address));
        }
        self.alarm = (Instant::now() + SILENCE - PING_AFTER, true);
        session.probe();
        Ok(())
    }

    fn failed(&mut self, link: &mut Link, session: &mut Session, error: Error) -> Result<(), Error> {
        let (is_cluster, room) = (is_cluster(session), session.place.name.clone());
        let bound_for = &mut session.atlas.get_or_insert_default().bound_for;
        match error {
            _ if !is_cluster => return Err(error),
            Error::Closed { code: CloseCode::NoWorld, .. } if bound_for.take().is_some() => {}
            Error::Closed { code: CloseCode::Stopping | CloseCode::Timeout | CloseCode::Moved, .. }
            | Error::Network(_)
            | Error::WrongCertificate { .. } => {
                if self.search.is_none() && !room.is_empty() {
                    *bound_for = Some((room, String::new()));
                }
            }
            _ => return self.give_up(link, session, error),
        }
        self.set_out(link, session, None, error)
    }

    fn set_out(
        &mut self,
        link: &mut Link,
        session: &mut Session,
        to: Option<(SocketAddr, CertHash)>,
        cause: Error,
    ) -> Result<(), Error> {
        let (since, tries) = self.search.unwrap_or((Instant::now(), 0));
        if since.elapsed() > PATIENCE {
            return self.give_up(link, session, cause);
        }
        link.abort(CloseCode::Goodbye, "");
        session.suspend();
        let (options, hosts) = (&session.options, session.atlas.iter().flat_map(|atlas| &atlas.hosts));
        let (here, first) = ((options.address, options.certificate), options.identity.public_key()[0].into());
        let others: Vec<_> =
            hosts.map(|host| (host.quic, host.certificate)).filter(|it| it.0 != here.0).collect();
        let other = || others.iter().cycle().nth(tries.wrapping_add(first) % others.len().max(1)).copied();
        (session.options.address, session.options.certificate) = to.or_else(other).unwrap_or(here);
        let (options, pause) = (
            session.options.clone(),
            if tries == 0 || to.is_some() && tries < 4 { Duration::ZERO } else { BETWEEN_TRIES },
        );
        self.search = Some((since, tries + 1));
        self.opening = Some(tokio::spawn(async move {
            if !pause.is_zero() {
                sleep(pause).await;
            }
            timeout(SILENCE, Link::open(&options)).await.unwrap_or_else(|_| Err(silent(options.address)))
        }));
        Ok(())
    }

    /// Every later step fails in the same way.
    fn give_up(&mut self, link: &mut Link, session: &mut Session, error: Error) -> Result<(), Error> {
        (self.search, session.atlas) = (None, Some(Atlas::default()));
        link.fail(error.clone());
        Err(error)
    }
}

fn is_cluster(session: &Session) -> bool {
    session.atlas.as_ref().is_some_and(|atlas| !atlas.hosts.is_empty())
}

fn silent(address: SocketAddr) -> Error {
    Error::Network(format!("{address} has been silent for {SILENCE:?}"))
}
