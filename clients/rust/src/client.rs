//! The client.

use std::pin::Pin;
use std::time::{Duration, SystemTime};

use tokio::time::{Instant, Sleep, sleep, sleep_until, timeout};
use worldd_blocks::{Tile, TileHash};
use worldd_protocol::{CloseCode, Rules};
use worldd_schema::{NodeId, Transform};
use worldd_voxel::PlayerId;

use crate::link::Link;
use crate::roaming::{Atlas, Roaming};
use crate::session::Session;
use crate::walking::Pilot;
use crate::{Error, Event, Mirror, Options, Stats};

/// A player on a server.
///
/// There is no background task: the client reads from the server, and steps a held command, while one of its `async`
/// methods runs. While none does, the server holds back, and later sends the newest state.
/// [`Client::next_event`] and the methods that only
/// wait can be cancelled, as in `tokio::select!`, without losing anything.
///
/// In a cluster it follows its room from host to host by itself, and repeats the requests that have no answer.
#[derive(Debug)]
pub struct Client {
    pub(crate) session: Session,
    pub(crate) link: Link,
    roaming: Roaming,
    pub(crate) pilot: Pilot,
    /// The session's time counts from here.
    pub(crate) started: Instant,
    alarm: Pin<Box<Sleep>>,
}

impl Client {
    /// Connects and logs in. The chunks follow; see [`Client::wait_for_view`].
    pub async fn connect(options: Options) -> Result<Self, Error> {
        // Ids that rise from one run of a program to the next spare the server a look into its store.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let mut session = Session::new(options, now.as_micros() as u64);
        let started = Instant::now();
        let (link, roaming) = log_in(&mut session, started).await?;
        Ok(Self {
            session,
            link,
            roaming,
            pilot: Pilot::default(),
            started,
            alarm: Box::pin(sleep(Duration::ZERO)),
        })
    }

    /// Connects again as the same player, after an error or at any time.
    /// The held block and the requests without an answer are sent again, and none is applied twice. Steps,
    /// commands and writes are not.
    pub async fn reconnect(&mut self) -> Result<(), Error> {
        self.link.abort(CloseCode::Goodbye, "");
        (self.link, self.roaming) = log_in(&mut self.session, self.started).await?;
        Ok(())
    }

    /// Delivers what was sent, and leaves.
    pub async fn close(mut self) {
        self.session.confirm_move();
        self.session.send_writes(f64::INFINITY);
        self.link.flush(&mut self.session);
        self.link.close().await;
    }

    /// The chunks and nodes in view.
    pub fn world(&self) -> &Mirror {
        self.session.world()
    }

    /// Who the player is.
    pub fn player_id(&self) -> PlayerId {
        self.session.player_id()
    }

    /// The limits that the server holds this player to.
    pub fn rules(&self) -> Rules {
        self.session.rules
    }

    /// The address of the server, which in a cluster is that of the host which has the player's room.
    pub fn server(&self) -> std::net::SocketAddr {
        self.session.options.address
    }

    /// Whether the server took the [admin token](Options::admin_token), and so lifts a guest's limits.
    pub fn is_operator(&self) -> bool {
        self.session.rules.is_operator
    }

    /// What has been received so far.
    pub fn stats(&self) -> Stats {
        self.session.stats()
    }

    /// The time that a packet takes to the server and back, smoothed.
    pub fn round_trip(&self) -> Duration {
        self.link.round_trip()
    }

    /// Times one message to the server's next tick and back. Unlike [`Client::round_trip`] it shows a server that is
    /// slow, and when it returns the server has read all that was sent before it on the control stream.
    pub async fn ping(&mut self) -> Result<Duration, Error> {
        self.catch_up();
        self.session.ping();
        loop {
            match self.session.ping_time() {
                Some(time) => return Ok(time),
                None => self.turn().await?,
            }
        }
    }

    /// Where to draw a node, or `None` if it is not in view. The time is that at which the client last ran, so all
    /// nodes of one frame agree.
    ///
    /// Others are shown a little in the past, between the places that were sent. The player's own node is shown as
    /// predicted, and solid bodies near it are carried forward to its present. Children and riders go with what
    /// they are on.
    pub fn shown(&self, node: NodeId) -> Option<Transform> {
        self.session.shown(node)
    }

    /// Changes the view radius, up to [`Rules::max_view_radius`], which 0 also asks for.
    pub fn set_view_radius(&mut self, chunks: u8) {
        self.session.set_view_radius(chunks);
        self.link.flush(&mut self.session);
    }

    /// Changes how far the [horizon](Options::horizon) reaches, in blocks.
    pub fn set_horizon(&mut self, distance: u16) {
        self.session.set_horizon(distance);
        self.link.flush(&mut self.session);
    }

    /// The tile with a hash, or `None` if the server has none. It is fetched once, checked and then kept.
    pub async fn tile(&mut self, hash: TileHash) -> Result<Option<&Tile>, Error> {
        self.fetch_tiles([hash]);
        self.run_until(|client| !client.session.is_fetching(hash)).await?;
        Ok(self.world().tile(hash))
    }

    /// Asks for any number of tiles without waiting. Each that is not yet kept is answered by an
    /// [`Event::TileArrived`] or an [`Event::TileUnknown`].
    pub fn fetch_tiles(&mut self, hashes: impl IntoIterator<Item = TileHash>) {
        self.session.fetch_tiles(hashes);
        self.link.flush(&mut self.session);
    }

    /// The number of edits and other requests that have no answer yet.
    pub fn pending_edits(&self) -> usize {
        self.session.pending_edits()
    }

    /// Whether every chunk in view from where the player is has arrived.
    pub fn has_view(&self) -> bool {
        self.session.has_view()
    }

    /// Waits until [`Client::has_view`].
    pub async fn wait_for_view(&mut self) -> Result<(), Error> {
        self.session.confirm_move();
        self.run_until(Self::has_view).await
    }

    /// The next event. An error means that the connection has ended; see [`Client::reconnect`].
    pub async fn next_event(&mut self) -> Result<Event, Error> {
        loop {
            match self.session.next_event() {
                Some(event) => return Ok(event),
                None => self.turn().await?,
            }
        }
    }

    /// The next event, if one is already waiting.
    pub fn try_next_event(&mut self) -> Option<Event> {
        self.session.next_event()
    }

    /// Keeps the mirror up to date until a condition holds. Events wait to be read.
    pub async fn run_until(&mut self, mut done: impl FnMut(&Self) -> bool) -> Result<(), Error> {
        while !done(self) {
            self.turn().await?;
        }
        Ok(())
    }

    /// Keeps the mirror up to date for a while. Events wait to be read.
    pub async fn run_for(&mut self, duration: Duration) -> Result<(), Error> {
        timeout(duration, self.run_until(|_| false)).await.unwrap_or(Ok(()))?;
        self.catch_up();
        Ok(())
    }

    /// Waits for one thing to arrive or to become due. Dropping the future loses nothing.
    pub(crate) async fn turn(&mut self) -> Result<(), Error> {
        let due = [self.pilot.due(&self.session), self.session.next_due()].into_iter().flatten().min();
        let due = due.map(|due| self.started + due);
        // The timer would take a millisecond to notice.
        if due.is_none_or(|due| due > Instant::now()) {
            let due = due.into_iter().chain(self.roaming.due(&self.session)).min();
            if let Some(due) = due.filter(|due| *due != self.alarm.deadline()) {
                self.alarm.as_mut().reset(due);
            }
            tokio::select! {
                biased;
                stepped = self.roaming.step(&mut self.link, &mut self.session, self.started) => stepped?,
                () = &mut self.alarm, if due.is_some() => self.roaming.check(&mut self.link, &mut self.session)?,
            }
        }
        self.catch_up();
        Ok(())
    }

    /// Makes the steps and sends the frames that are due.
    pub(crate) fn catch_up(&mut self) {
        let now = self.started.elapsed();
        self.session.set_time(now);
        self.pilot.run(&mut self.session, now);
        self.session.advance(now);
        self.link.flush(&mut self.session);
    }
}

async fn log_in(session: &mut Session, started: Instant) -> Result<(Link, Roaming), Error> {
    session.atlas = Some(Atlas::default());
    let (address, limit) = (session.options.address, session.options.connect_timeout);
    let attempt = async {
        let (mut link, mut roaming) = (Link::open(&session.options).await?, Roaming::new());
        session.start();
        while !session.is_playing() {
            let due = roaming.due(session);
            tokio::select! {
                biased;
                stepped = roaming.step(&mut link, session, started) => stepped?,
                () = sleep_until(due.unwrap_or(started)), if due.is_some() => roaming.check(&mut link, session)?,
            }
        }
        session.set_round_trip(link.round_trip());
        Ok((link, roaming))
    };
    let late = |_| {
        Error::Network(format!(
            "{address} did not answer within {limit:?}; is a worldd server running there?"
        ))
    };
    timeout(limit, attempt).await.map_err(late)?
}
