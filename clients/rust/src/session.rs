//! The client as a state machine, with no sockets and no clock: bytes go in, frames and events come out.
//!
//! The server's tests run it on a fake network. It is not part of the crate's stable interface.

mod game;
mod moving;
mod pings;
mod place;
mod requests;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use bytes::Bytes;
use worldd_blocks::TileHash;
use worldd_protocol::records::EntryHash;
use worldd_protocol::{
    Channel, ClientMessage, DATAGRAMS, DEFINITIONS, DENSE, Frame, FrameReader, HORIZON, HOSTS, Hello, LIGHT,
    MAX_MISSING, MAX_SERVER_FRAME_BYTES, OFFERS, ProtocolError, Rules, ServerMessage, VERSIONS, WORLD_GRID,
    Welcome,
};
use worldd_schema::NodeId;
use worldd_voxel::BlockKey;

use self::game::Writes;
use self::moving::Moves;
pub(crate) use self::moving::check_place;
use self::pings::Pings;
use self::place::Place;
use self::requests::{Answer, Guess, Unanswered};
use worldd_voxel::PlayerId;

use crate::event::Events;
use crate::roaming::Atlas;
use crate::walker::Walker;
use crate::{ChunkCache, Event, Mirror, Options, RequestId, Stats};

/// One player's dealings with a server, across any number of connections.
#[derive(Debug)]
pub struct Session {
    player: PlayerId,
    pub(crate) options: Options,
    link: LinkState,
    pub(crate) mirror: Mirror,
    pub(crate) place: Place,
    events: Events,
    pub(crate) rules: Rules,
    walker: Walker,
    last_request: u64,
    held: Option<BlockKey>,
    /// These are sent again on the next connection, under the same ids.
    unanswered: BTreeMap<u64, Unanswered>,
    /// The answer to the request that a caller waits for.
    pub(crate) awaited: Option<(RequestId, Option<Answer>)>,
    /// Only for a driver that follows a cluster.
    pub(crate) atlas: Option<Atlas>,
}

/// What holds for one connection only.
#[derive(Debug, Default)]
struct LinkState {
    /// 0 until the server's welcome.
    epoch: u32,
    datagrams: bool,
    has_horizon: bool,
    /// The compressed frames that the `Hello` has named.
    tables: Vec<(EntryHash, Vec<u8>)>,
    streams: [Stream; 3],
    outgoing: VecDeque<(Channel, Bytes)>,
    moves: Moves,
    writes: Writes,
    pings: Pings,
    /// Acknowledged edits whose guesses stay until this many updates have been read.
    confirmed: VecDeque<(u64, u64, Guess)>,
}

#[derive(Debug, Default)]
struct Stream {
    reader: FrameReader,
    /// A frame that has overtaken one that it depends on.
    early: Option<Frame<ServerMessage>>,
    /// The frames read in this epoch.
    count: u64,
}

impl Session {
    /// A session whose first request has an id above `last_request`. [`Session::start`] begins a connection.
    pub fn new(options: Options, last_request: u64) -> Self {
        Self {
            player: options.identity.player_id(),
            options,
            link: LinkState::default(),
            mirror: Mirror::default(),
            place: Place::default(),
            events: Events::default(),
            rules: Rules::default(),
            walker: Walker::default(),
            last_request,
            held: None,
            unanswered: BTreeMap::new(),
            awaited: None,
            atlas: None,
        }
    }

    /// Begins the login on a new connection.
    pub fn start(&mut self) {
        self.suspend();
        let Options { world, name, token, view_radius, datagrams, light, definitions, identity, .. } =
            self.options.clone();
        let bit = |wanted, bit| if wanted { bit } else { 0 };
        let capabilities = bit(datagrams, DATAGRAMS)
            | bit(light, LIGHT)
            | bit(definitions, DEFINITIONS)
            | bit(self.options.dense, DENSE)
            | bit(self.options.cache.is_some(), OFFERS)
            | bit(self.atlas.is_some(), HOSTS)
            | HORIZON;
        let public_key = identity.public_key();
        self.link.tables = self.options.cache.as_ref().map(ChunkCache::tables).unwrap_or_default();
        let tables = self.link.tables.iter().map(|(hash, _)| *hash).collect();
        let (world, ticket) =
            self.atlas.as_ref().and_then(|atlas| atlas.bound_for.clone()).unwrap_or((world, String::new()));
        let hello = Hello {
            versions: VERSIONS,
            capabilities,
            world,
            name,
            view_radius,
            public_key,
            token,
            tables,
            ticket,
        };
        self.link.send(Channel::Control, &ClientMessage::Hello(Box::new(hello)));
    }

    /// Whether the server has welcomed the player on this connection.
    pub fn is_playing(&self) -> bool {
        self.link.epoch > 0
    }

    /// The connection is over. Requests wait for the next.
    pub(crate) fn suspend(&mut self) {
        self.link = LinkState { pings: std::mem::take(&mut self.link.pings), ..LinkState::default() };
    }

    /// Asks for a sign of life, whose answer no caller waits for.
    pub(crate) fn probe(&mut self) {
        self.link.send(Channel::Control, &ClientMessage::Ping(0));
        self.repeat_ping();
    }

    /// Whether a stream should be read. One that waits for another is left to the transport's flow control.
    pub fn wants(&self, stream: Channel) -> bool {
        self.link.streams.get(stream as usize).is_none_or(|stream| stream.early.is_none())
    }

    /// Gives the session the time, counted from any start, and makes the frames that are due by then.
    pub fn advance(&mut self, now: Duration) {
        self.set_time(now);
        let now = self.mirror.clock.now;
        if let Some((_, channel)) = self.movement_due().filter(|(due, _)| self.is_playing() && *due <= now) {
            self.send_movement(channel);
        }
        self.send_writes(now);
    }

    /// When [`Session::advance`] next has a frame to make.
    pub fn next_due(&self) -> Option<Duration> {
        let times = [self.movement_due().map(|(due, _)| due), self.writes_due()];
        // A little later, so that no rounding makes it early.
        times
            .into_iter()
            .flatten()
            .reduce(f64::min)
            .filter(|_| self.is_playing())
            .map(|due| Duration::from_secs_f64(due + 1e-6))
    }

    /// Takes a datagram, or the next bytes of a stream, as of the last time given.
    pub fn receive(&mut self, channel: Channel, bytes: Bytes) -> Result<(), ProtocolError> {
        self.events.stats.bytes_received += bytes.len() as u64;
        let Some(stream) = self.link.streams.get_mut(channel as usize) else {
            return match ServerMessage::decode(&bytes)? {
                Frame { epoch, message: ServerMessage::Movement { tick, data, own } }
                    if epoch == self.link.epoch && self.is_playing() =>
                {
                    self.events.stats.movement_frame_bytes += bytes.len() as u64;
                    self.moved(tick, &data, &own)
                }
                _ => Ok(()),
            };
        };
        stream.reader.push(bytes);
        // Each stream waits only for those before it here.
        for channel in [Channel::Control, Channel::Chunks, Channel::Updates] {
            while let Some(message) = self.next_message(channel)? {
                self.handle(message)?;
            }
        }
        let updates = self.updates_read();
        while let Some((_, request, guess)) =
            self.link.confirmed.pop_front_if(|(before, ..)| *before <= updates)
        {
            guess.undo(request, &mut self.mirror);
        }
        Ok(())
    }

    /// Takes the end of a stream that was being read.
    pub fn receive_end(&self, channel: Channel) -> Result<(), ProtocolError> {
        match self.link.streams.get(channel as usize) {
            Some(stream) if stream.early.is_none() && !stream.reader.is_empty() => {
                Err("a stream ends within a frame".into())
            }
            _ => Ok(()),
        }
    }

    /// The next frame to send.
    pub fn next_frame(&mut self) -> Option<(Channel, Bytes)> {
        self.link.outgoing.pop_front()
    }

    /// The next event.
    pub fn next_event(&mut self) -> Option<Event> {
        self.events.pop()
    }

    /// What is in view.
    pub fn world(&self) -> &Mirror {
        &self.mirror
    }

    /// The limits that the server holds this player to.
    pub fn rules(&self) -> Rules {
        self.rules
    }

    /// Who the server takes the player for. With a signed token or a rebound key, that is not the id of their key.
    pub fn player_id(&self) -> PlayerId {
        self.player
    }

    /// Loses the next deltas on purpose, and perhaps all moves of other nodes, to show that a checker notices.
    pub fn lose(&mut self, deltas: u32, moves: bool) {
        (self.mirror.deltas_to_lose, self.mirror.loses_moves) = (deltas, moves);
    }

    /// The totals so far.
    pub fn stats(&self) -> Stats {
        self.events.stats
    }

    /// Whether every chunk of the view from where the player is has arrived.
    pub fn has_view(&self) -> bool {
        let radius = match self.options.view_radius {
            0 => self.rules.max_view_radius,
            asked => asked.min(self.rules.max_view_radius),
        };
        let position =
            if self.rules.trusted_moves { self.transform().wire_position() } else { self.body().position() };
        self.is_playing() && !self.is_teleporting() && self.mirror.holds_view(position, radius)
    }

    /// Changes the view radius.
    pub fn set_view_radius(&mut self, radius: u8) {
        self.options.view_radius = radius;
        self.link.send(Channel::Control, &ClientMessage::SetViewRadius(radius));
    }

    /// Changes how far the horizon reaches.
    pub fn set_horizon(&mut self, distance: u16) {
        self.options.horizon = distance;
        if self.link.has_horizon {
            self.link.send(Channel::Control, &ClientMessage::SetHorizon(distance));
        }
    }

    /// Asks for the tiles that are neither in the mirror nor on their way. An event answers each.
    pub fn fetch_tiles(&mut self, hashes: impl IntoIterator<Item = TileHash>) {
        hashes.into_iter().for_each(|hash| self.mirror.tiles.want(hash));
        self.ask_for_tiles();
    }

    /// Whether a tile has been asked for, and has no answer yet.
    pub fn is_fetching(&self, hash: TileHash) -> bool {
        self.mirror.tiles.is_wanted(hash)
    }

    /// Gives the session the time, and makes no frame.
    pub(crate) fn set_time(&mut self, now: Duration) {
        self.mirror.clock.advance(now.as_secs_f64());
    }

    /// How many frames of the updates stream have been handled in this epoch.
    pub(crate) fn updates_read(&self) -> u64 {
        self.link.streams[Channel::Updates as usize].count
    }

    fn ask_for_tiles(&mut self) {
        while self.is_playing()
            && let Some(hashes) = self.mirror.tiles.next_fetch()
        {
            self.link.send(Channel::Control, &ClientMessage::FetchTiles(hashes));
        }
    }

    fn next_message(&mut self, channel: Channel) -> Result<Option<ServerMessage>, ProtocolError> {
        let chunk_frames = self.link.streams[Channel::Chunks as usize].count;
        let stream = &mut self.link.streams[channel as usize];
        loop {
            let frame = match stream.early.take() {
                Some(frame) => frame,
                None => match stream.reader.next(MAX_SERVER_FRAME_BYTES)? {
                    Some(bytes) => {
                        let frame = ServerMessage::decode(&bytes)?;
                        if let ServerMessage::Movement { .. } = frame.message {
                            self.events.stats.movement_frame_bytes += bytes.len() as u64;
                        }
                        frame
                    }
                    None => return Ok(None),
                },
            };
            let is_early = match &frame.message {
                ServerMessage::Welcome(welcome) => {
                    check_welcome(welcome, channel == Channel::Control && frame.epoch > self.link.epoch)?;
                    self.link.epoch = frame.epoch;
                    false
                }
                ServerMessage::Hosts(_) | ServerMessage::Redirect(_) if channel == Channel::Control => false,
                _ if frame.epoch < self.link.epoch => continue,
                ServerMessage::Deltas { chunk_frames_before, .. } if *chunk_frames_before > chunk_frames => {
                    true
                }
                _ => frame.epoch > self.link.epoch,
            };
            if is_early && channel == Channel::Control {
                return Err("a frame on the control stream waits for one that can't come before it".into());
            } else if is_early {
                stream.early = Some(frame);
                return Ok(None);
            }
            stream.count += 1;
            return Ok(Some(frame.message));
        }
    }

    fn handle(&mut self, message: ServerMessage) -> Result<(), ProtocolError> {
        let (mirror, events) = (&mut self.mirror, &mut self.events);
        match message {
            ServerMessage::Challenge { nonce } => {
                let signature = Box::new(self.options.identity.prove(self.options.certificate, &nonce));
                self.link.send(Channel::Control, &ClientMessage::Proof { signature });
            }
            ServerMessage::Welcome(welcome) => self.enter(*welcome),
            ServerMessage::Teleport { id, requested, transform } => self.teleported(id, requested, transform),
            ServerMessage::TeleportRefused(refusal) => self.teleport_refused(refusal),
            ServerMessage::Bounds(bounds) => mirror.bounds = bounds,
            ServerMessage::EditResult { request, updates_before, outcome } => {
                self.answered(request, Answer { updates_before, outcome })
            }
            ServerMessage::Progress { request, done, total } => {
                if self.unanswered.contains_key(&request) {
                    events.push(Event::Progress { request: RequestId(request), done, total });
                }
            }
            ServerMessage::Blocks { first, keys, definitions } => {
                mirror.add_keys(first, &keys, definitions)?
            }
            ServerMessage::Tiles(tiles) => {
                tiles.iter().try_for_each(|(hash, pixels)| mirror.tiles.arrived(*hash, pixels, events))?;
                self.ask_for_tiles();
            }
            ServerMessage::View { view, unload } => mirror.set_view(view, &unload, events)?,
            ServerMessage::Chunks { grid: WORLD_GRID, data, light } => {
                for missing in mirror.add_chunks(&data, &light, events)?.chunks(MAX_MISSING) {
                    self.link.send(Channel::Control, &ClientMessage::Missing(missing.into()));
                }
            }
            ServerMessage::Deltas { grid: WORLD_GRID, data, light, .. } => {
                mirror.apply_deltas(&data, events)?;
                mirror.apply_light_deltas(&light, events)?;
            }
            ServerMessage::Chunks { grid, data, .. } => {
                mirror.add_structure_chunks(NodeId(grid), &data, events)?
            }
            ServerMessage::Deltas { grid, data, .. } => {
                mirror.apply_structure_deltas(NodeId(grid), &data, events)?
            }
            ServerMessage::Nodes { tick, data } => {
                if let Some(count) = mirror.update_nodes(tick, &data, events)? {
                    self.written(count);
                }
            }
            ServerMessage::Movement { tick, data, own } => self.moved(tick, &data, &own)?,
            ServerMessage::Command { index, data } => self.commanded(index, &data)?,
            ServerMessage::Refused { what, refusal } => self.refused(what, refusal)?,
            ServerMessage::Pong(id) => self.ponged(id),
            ServerMessage::Chat(line) => events.push(Event::Chat(line)),
            ServerMessage::Completions(id, completions) => self.completed(id, completions),
            ServerMessage::Environment(environment) => {
                self.place.environment = (environment, mirror.clock.now)
            }
            ServerMessage::Game(game) => self.place.game = Some(game),
            ServerMessage::Fault(fault) => self.place.fault = fault,
            ServerMessage::Horizon(patches) => mirror.add_patches(&patches, events)?,
            ServerMessage::Compressed { size, data, hash } => {
                let kept = |hash| {
                    self.link.tables.iter().find(|(named, _)| *named == hash).map(|(_, data)| &data[..])
                };
                let data = hash
                    .map_or(Some(&data[..]), kept)
                    .ok_or("a table's hash is not one that the client has named")?;
                let blocks = ServerMessage::expand(data, size)?;
                self.options.cache.iter().for_each(|cache| cache.put_table(data));
                self.handle(blocks)?;
            }
            ServerMessage::Hosts(hosts) => {
                self.atlas.iter_mut().for_each(|atlas| atlas.hosts.clone_from(&hosts))
            }
            ServerMessage::Redirect(to) => {
                self.atlas.iter_mut().for_each(|atlas| atlas.redirect = Some(to.clone()))
            }
            ServerMessage::Unknown => {}
        }
        Ok(())
    }

    fn enter(&mut self, welcome: Welcome) {
        let left =
            std::mem::replace(&mut self.place, Place { name: welcome.room.clone(), ..Place::default() });
        let has_moved = !left.name.is_empty() && left.name != welcome.room;
        if has_moved {
            self.abandon_requests();
        }
        let link = &mut self.link;
        link.streams.iter_mut().for_each(|stream| stream.count = 0);
        (link.moves, link.writes, self.walker) = Default::default();
        link.datagrams = welcome.capabilities & DATAGRAMS != 0;
        link.has_horizon = welcome.capabilities & HORIZON != 0;
        link.confirmed.clear();
        (self.rules, self.player) = (welcome.rules, welcome.player);
        let start = welcome.transform;
        self.mirror.reset(welcome, &self.options, &mut self.events);
        self.walker.put(start, &mut self.mirror);
        if has_moved {
            self.events.push(Event::Entered(self.place.name.as_str().into()));
        }
        self.repeat_requests();
        self.repeat_ping();
        if self.options.horizon > 0 {
            self.set_horizon(self.options.horizon);
        }
        self.mirror.tiles.ask_again();
        self.ask_for_tiles();
    }
}

impl LinkState {
    fn movement_channel(&self) -> Channel {
        if self.datagrams { Channel::Datagram } else { Channel::Control }
    }

    fn send(&mut self, channel: Channel, message: &ClientMessage) {
        // What lasts is sent again at the welcome.
        if self.epoch > 0 || matches!(message, ClientMessage::Hello(_) | ClientMessage::Proof { .. }) {
            self.outgoing.push_back((channel, message.encode(self.epoch)));
        }
    }
}

fn check_welcome(Welcome { version, rules, .. }: &Welcome, starts_epoch: bool) -> Result<(), ProtocolError> {
    if !starts_epoch {
        Err("a welcome must start a later epoch, on the control stream".into())
    } else if !VERSIONS.contains(version) {
        Err(ProtocolError(format!("the server chose the version {version}, which was not offered")))
    } else if rules.tick_rate == 0 || rules.send_rate == 0 {
        Err("a tick rate or a send rate is 0".into())
    } else {
        Ok(())
    }
}
