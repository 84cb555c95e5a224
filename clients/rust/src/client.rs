//! The client.

use std::pin::Pin;
use std::time::{Duration, SystemTime};

use tokio::time::{Instant, Sleep, sleep, timeout};
use worldd_blocks::{Tile, TileHash};
use worldd_protocol::{CloseCode, Rules};
use worldd_schema::{DVec3, Transform};
use worldd_voxel::PlayerId;

use crate::link::Link;
use crate::session::Session;
use crate::{Error, Event, Mirror, Options, Stats};

/// After this long without a move, the last one is repeated reliably.
const REST_AFTER: Duration = Duration::from_millis(200);

/// A player on a server.
///
/// There is no background task: the client reads from the server while one of its `async` methods runs. While none
/// does, the server holds back, and later sends the newest state. [`Client::next_event`] and the methods that only
/// wait can be cancelled, as in `tokio::select!`, without losing anything.
#[derive(Debug)]
pub struct Client {
    pub(crate) session: Session,
    pub(crate) link: Link,
    rest: Pin<Box<Sleep>>,
}

impl Client {
    /// Connects and logs in. The chunks follow; see [`Client::wait_for_view`].
    pub async fn connect(options: Options) -> Result<Self, Error> {
        // Ids that rise from one run of a program to the next spare the server a look into its store.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let mut session = Session::new(options, now.as_micros() as u64);
        let link = log_in(&mut session).await?;
        Ok(Self { session, link, rest: Box::pin(sleep(REST_AFTER)) })
    }

    /// Connects again as the same player, after an error or at any time.
    /// The held block and the requests without an answer are sent again, and none is applied twice.
    pub async fn reconnect(&mut self) -> Result<(), Error> {
        self.link.abort(CloseCode::Goodbye, "");
        self.link = log_in(&mut self.session).await?;
        Ok(())
    }

    /// Delivers what was sent, and leaves.
    pub async fn close(mut self) {
        self.session.confirm_move();
        self.link.flush(&mut self.session);
        self.link.close().await;
    }

    /// The chunks and nodes in view.
    pub fn world(&self) -> &Mirror {
        self.session.world()
    }

    /// Who the player is.
    pub fn player_id(&self) -> PlayerId {
        self.session.options.identity.player_id()
    }

    /// The limits that the server holds this player to.
    pub fn rules(&self) -> Rules {
        self.session.rules
    }

    /// What has been received so far.
    pub fn stats(&self) -> Stats {
        self.session.stats()
    }

    /// Where the player's feet are.
    pub fn position(&self) -> DVec3 {
        self.transform().position
    }

    /// Where the player is and looks.
    pub fn transform(&self) -> Transform {
        self.session.transform()
    }

    /// Moves the player. If that is faster than [`Rules::max_speed`], an [`Event::Teleported`] puts them back.
    pub fn move_to(&mut self, position: impl Into<DVec3>) {
        let Transform { yaw, pitch, .. } = self.transform();
        self.set_transform(Transform::at(position).looking(yaw, pitch));
    }

    /// Moves and turns the player.
    pub fn set_transform(&mut self, transform: Transform) {
        self.rest.as_mut().reset(Instant::now() + REST_AFTER);
        self.session.set_transform(transform);
        self.link.flush(&mut self.session);
    }

    /// Puts the player anywhere, if the server allows it.
    pub async fn teleport(&mut self, position: impl Into<DVec3>) -> Result<(), Error> {
        let (position, Transform { yaw, pitch, .. }) = (position.into(), self.transform());
        if !position.is_finite() {
            return Err(Error::Invalid(format!("{position} is not a place")));
        }
        self.session.request_teleport(Transform::at(position).looking(yaw, pitch));
        self.run_until(|client| !client.session.is_teleporting()).await?;
        self.session.take_teleport_refusal().map_or(Ok(()), |refusal| Err(refusal.into()))
    }

    /// Changes the view radius, up to [`Rules::max_view_radius`], which 0 also asks for.
    pub fn set_view_radius(&mut self, chunks: u8) {
        self.session.set_view_radius(chunks);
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
                None => self.step().await?,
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
            self.step().await?;
        }
        Ok(())
    }

    /// Keeps the mirror up to date for a while. Events wait to be read.
    pub async fn run_for(&mut self, duration: Duration) -> Result<(), Error> {
        timeout(duration, self.run_until(|_| false)).await.unwrap_or(Ok(()))
    }

    /// Loses the next deltas on purpose, to show that a checker notices. Not part of the stable interface.
    #[doc(hidden)]
    pub fn lose_deltas(&mut self, count: u32) {
        self.session.mirror.deltas_to_lose = count;
    }

    pub(crate) async fn step(&mut self) -> Result<(), Error> {
        tokio::select! {
            biased;
            () = &mut self.rest, if self.session.is_move_unsure() => {
                self.session.confirm_move();
                self.link.flush(&mut self.session);
                Ok(())
            }
            stepped = self.link.step(&mut self.session) => stepped,
        }
    }
}

async fn log_in(session: &mut Session) -> Result<Link, Error> {
    let (address, limit) = (session.options.address, session.options.connect_timeout);
    let attempt = async {
        let mut link = Link::open(&session.options).await?;
        session.start();
        while !session.is_playing() {
            link.step(session).await?;
        }
        Ok(link)
    };
    let late = |_| {
        Error::Network(format!(
            "{address} did not answer within {limit:?}; is a worldd server running there?"
        ))
    };
    timeout(limit, attempt).await.map_err(late)?
}
