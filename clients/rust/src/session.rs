//! The client as a state machine, with no sockets and no clock: bytes go in, frames and events come out.
//!
//! The server's tests run it on a fake network. It is not part of the crate's stable interface.

mod requests;

use std::collections::{BTreeMap, VecDeque};

use bytes::Bytes;
use worldd_blocks::TileHash;
use worldd_protocol::{
    Channel, ClientMessage, DATAGRAMS, DEFINITIONS, Frame, FrameReader, Hello, LIGHT, MAX_SERVER_FRAME_BYTES,
    ProtocolError, Refusal, Rules, ServerMessage, VERSIONS, WORLD_GRID, Welcome,
};
use worldd_schema::Transform;
use worldd_voxel::BlockKey;

use self::requests::{Answer, Cells, Unanswered};
use crate::event::Events;
use crate::{Event, Mirror, Options, RequestId, Stats};

/// One player's dealings with a server, across any number of connections.
#[derive(Debug)]
pub struct Session {
    pub(crate) options: Options,
    link: LinkState,
    pub(crate) mirror: Mirror,
    events: Events,
    pub(crate) rules: Rules,
    transform: Transform,
    last_request: u64,
    held: Option<BlockKey>,
    /// These are sent again on the next connection, under the same ids.
    unanswered: BTreeMap<u64, Unanswered>,
    /// The answer to the request that a caller waits for.
    pub(crate) awaited: Option<(RequestId, Option<Answer>)>,
}

/// What holds for one connection only.
#[derive(Debug, Default)]
struct LinkState {
    /// 0 until the server's welcome.
    epoch: u32,
    datagrams: bool,
    streams: [Stream; 3],
    outgoing: VecDeque<(Channel, Bytes)>,
    teleports: u32,
    teleports_asked: u32,
    teleport_refusal: Option<Refusal>,
    sequence: u64,
    /// Whether the last move went out only as a datagram.
    move_unsure: bool,
    /// Acknowledged edits whose guesses stay until this many updates have been read.
    confirmed: VecDeque<(u64, u64, Cells)>,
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
            options,
            link: LinkState::default(),
            mirror: Mirror::default(),
            events: Events::default(),
            rules: Rules::default(),
            transform: Transform::default(),
            last_request,
            held: None,
            unanswered: BTreeMap::new(),
            awaited: None,
        }
    }

    /// Begins the login on a new connection.
    pub fn start(&mut self) {
        self.link = LinkState::default();
        let Options { world, name, token, view_radius, datagrams, light, definitions, identity, .. } =
            self.options.clone();
        let bit = |wanted, bit| if wanted { bit } else { 0 };
        let capabilities = bit(datagrams, DATAGRAMS) | bit(light, LIGHT) | bit(definitions, DEFINITIONS);
        let public_key = identity.public_key();
        let hello = Hello { versions: VERSIONS, capabilities, world, name, view_radius, public_key, token };
        self.link.send(Channel::Control, &ClientMessage::Hello(Box::new(hello)));
    }

    /// Whether the server has welcomed the player on this connection.
    pub fn is_playing(&self) -> bool {
        self.link.epoch > 0
    }

    /// Whether a stream should be read. One that waits for another is left to the transport's flow control.
    pub fn wants(&self, stream: Channel) -> bool {
        self.link.streams.get(stream as usize).is_none_or(|stream| stream.early.is_none())
    }

    /// Takes a datagram, or the next bytes of a stream.
    pub fn receive(&mut self, channel: Channel, bytes: Bytes) -> Result<(), ProtocolError> {
        self.events.stats.bytes_received += bytes.len() as u64;
        let Some(stream) = self.link.streams.get_mut(channel as usize) else {
            return match ServerMessage::decode(&bytes)? {
                Frame { epoch, message: ServerMessage::Movement { tick, data } }
                    if epoch == self.link.epoch =>
                {
                    self.mirror.move_nodes(tick, &data, &mut self.events)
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
        while let Some((_, request, cells)) =
            self.link.confirmed.pop_front_if(|(before, ..)| *before <= updates)
        {
            self.mirror.guesses.remove(request, &cells);
        }
        Ok(())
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

    /// The totals so far.
    pub fn stats(&self) -> Stats {
        self.events.stats
    }

    /// Where the player is.
    pub fn transform(&self) -> Transform {
        self.transform
    }

    /// Whether every chunk of the view from where the player is has arrived.
    pub fn has_view(&self) -> bool {
        let radius = match self.options.view_radius {
            0 => self.rules.max_view_radius,
            asked => asked.min(self.rules.max_view_radius),
        };
        self.is_playing()
            && !self.is_teleporting()
            && self.mirror.holds_view(self.transform.wire_position(), radius)
    }

    /// Moves the player. A position that is not finite is ignored.
    pub fn set_transform(&mut self, transform: Transform) {
        if self.is_playing() && transform.position.is_finite() {
            self.transform = transform;
            self.link.move_unsure = self.link.datagrams;
            self.send_move(if self.link.datagrams { Channel::Datagram } else { Channel::Control });
        }
    }

    /// Whether the last move may have been lost.
    pub fn is_move_unsure(&self) -> bool {
        self.link.move_unsure
    }

    /// Repeats the last move reliably, if it may have been lost. Call it once the player has stopped.
    pub fn confirm_move(&mut self) {
        if std::mem::take(&mut self.link.move_unsure) {
            self.send_move(Channel::Control);
        }
    }

    /// Asks to be put somewhere.
    pub fn request_teleport(&mut self, to: Transform) {
        self.link.teleports_asked += 1;
        self.link.teleport_refusal = None;
        self.link.send(Channel::Control, &ClientMessage::TeleportRequest(to));
    }

    /// Whether a request to teleport has no answer yet.
    pub fn is_teleporting(&self) -> bool {
        self.link.teleports_asked > 0
    }

    /// Why the last request to teleport was refused, if it was.
    pub fn take_teleport_refusal(&mut self) -> Option<Refusal> {
        self.link.teleport_refusal.take()
    }

    /// Changes the view radius.
    pub fn set_view_radius(&mut self, radius: u8) {
        self.options.view_radius = radius;
        self.link.send(Channel::Control, &ClientMessage::SetViewRadius(radius));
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

    fn send_move(&mut self, channel: Channel) {
        self.link.sequence += 1;
        let LinkState { sequence, teleports: teleport, .. } = self.link;
        self.link.send(channel, &ClientMessage::Move { sequence, teleport, transform: self.transform });
    }

    fn next_message(&mut self, channel: Channel) -> Result<Option<ServerMessage>, ProtocolError> {
        let chunk_frames = self.link.streams[Channel::Chunks as usize].count;
        let stream = &mut self.link.streams[channel as usize];
        loop {
            let frame = match stream.early.take() {
                Some(frame) => frame,
                None => match stream.reader.next(MAX_SERVER_FRAME_BYTES)? {
                    Some(bytes) => ServerMessage::decode(&bytes)?,
                    None => return Ok(None),
                },
            };
            if frame.epoch < self.link.epoch {
                continue;
            }
            let is_early = match frame.message {
                ServerMessage::Welcome(_) if channel == Channel::Control => {
                    self.link.epoch = frame.epoch;
                    false
                }
                ServerMessage::Deltas { chunk_frames_before, .. } if chunk_frames_before > chunk_frames => {
                    true
                }
                _ => frame.epoch > self.link.epoch,
            };
            if is_early {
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
            ServerMessage::Teleport { id, requested, transform } => {
                (self.link.teleports, self.link.move_unsure, self.transform) = (id, false, transform);
                self.link.teleports_asked = self.link.teleports_asked.saturating_sub(requested.into());
                events.stats.corrections += u64::from(!requested);
                events.push(Event::Teleported(transform));
            }
            ServerMessage::TeleportRefused(refusal) => {
                self.link.teleports_asked = self.link.teleports_asked.saturating_sub(1);
                self.link.teleport_refusal = Some(refusal);
            }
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
                mirror.add_chunks(&data, events)?;
                mirror.add_light(&light, events)?;
            }
            ServerMessage::Deltas { grid: WORLD_GRID, data, light, .. } => {
                mirror.apply_deltas(&data, events)?;
                mirror.apply_light_deltas(&light, events)?;
            }
            ServerMessage::Nodes { tick, data } => mirror.update_nodes(tick, &data, events)?,
            ServerMessage::Movement { tick, data } => mirror.move_nodes(tick, &data, events)?,
            ServerMessage::Chunks { .. } | ServerMessage::Deltas { .. } | ServerMessage::Unknown => {}
        }
        Ok(())
    }

    fn enter(&mut self, welcome: Welcome) {
        let link = &mut self.link;
        link.streams.iter_mut().for_each(|stream| stream.count = 0);
        (link.teleports, link.teleports_asked, link.move_unsure) = (0, 0, false);
        link.datagrams = welcome.capabilities & DATAGRAMS != 0;
        link.confirmed.clear();
        (self.rules, self.transform) = (welcome.rules, welcome.transform);
        self.mirror.reset(welcome, &mut self.events);
        self.repeat_requests();
        self.mirror.tiles.ask_again();
        self.ask_for_tiles();
    }
}

impl LinkState {
    fn send(&mut self, channel: Channel, message: &ClientMessage) {
        self.outgoing.push_back((channel, message.encode(self.epoch)));
    }
}
