//! A session's channels on a QUIC connection, bare or within WebTransport.

use std::task::Context;

use anyhow::{Context as _, Result};
use bytes::{Buf, Bytes, BytesMut};
use quinn_proto::{Connection, Dir, StreamId};
use tokio::time::Instant;
use worldd_client::session::Session;
use worldd_protocol::Channel;

use super::port::{Peer, Visit};
use super::webtransport::Tunnel;

pub struct Quic {
    pub peer: Peer,
    streams: Streams,
    /// What a visit has read. The session takes it afterwards, so that it does not decode under the socket's lock.
    arrived: Vec<(Channel, Bytes)>,
}

struct Streams {
    tunnel: Option<Tunnel>,
    control: StreamId,
    /// Control bytes that QUIC has had no room for.
    unsent: BytesMut,
    is_finishing: bool,
    incoming: Vec<(StreamId, Role)>,
}

enum Role {
    /// Its first bytes, which are too few to tell.
    Unknown(Vec<u8>),
    Carries(Channel),
    Ignored,
}

impl Quic {
    pub async fn open(peer: Peer, tunnel: Option<Tunnel>, deadline: Instant) -> Result<Self> {
        let control = peer.wait(deadline, |visit| Ok(visit.connection.streams().open(Dir::Bi))).await;
        let control = control.context("can't open the control stream")?;
        let unsent = tunnel.as_ref().map_or(&[][..], |tunnel| &tunnel.control_header).into();
        let incoming = vec![(control, Role::Carries(Channel::Control))];
        let streams = Streams { tunnel, control, unsent, is_finishing: false, incoming };
        Ok(Self { peer, streams, arrived: Vec::new() })
    }

    /// Sends and receives all that can be. Returns whether anything came, and by when to call again.
    pub fn exchange(
        &mut self,
        context: &Context<'_>,
        session: &mut Session,
        now: Instant,
        until: Instant,
        is_lazy: bool,
    ) -> Result<(bool, Instant)> {
        let ((), due) = self.peer.visit(context, (now, until), is_lazy, |visit| {
            self.streams.send(visit, session);
            self.streams.receive(visit, session, &mut self.arrived);
        });
        let has_news = !self.arrived.is_empty();
        for (channel, bytes) in self.arrived.drain(..) {
            session.receive(channel, bytes).context("the server broke the protocol")?;
        }
        // The end is told only after all that came before it.
        if has_news {
            return Ok((true, now));
        }
        self.streams.tunnel.as_ref().map_or(Ok(()), Tunnel::ensure_open)?;
        Ok((false, due?))
    }

    /// Ends the control stream, which the server answers by closing.
    pub fn finish(&mut self) {
        self.streams.is_finishing = true;
    }
}

impl Streams {
    fn send(&mut self, visit: &mut Visit<'_>, session: &mut Session) {
        while let Some((channel, frame)) = session.next_frame() {
            if channel == Channel::Datagram {
                let frame = self.tunnel.iter().fold(frame, |frame, tunnel| tunnel.wrap(&frame));
                _ = visit.connection.datagrams().send(frame, true);
                visit.has_output = true;
            } else {
                self.unsent.extend_from_slice(&frame);
            }
        }
        if !self.unsent.is_empty()
            && let Ok(length) = visit.connection.send_stream(self.control).write(&self.unsent)
        {
            self.unsent.advance(length);
            visit.has_output = true;
        }
        if self.is_finishing && self.unsent.is_empty() {
            visit.has_output |= visit.connection.send_stream(self.control).finish().is_ok();
        }
    }

    fn receive(&mut self, visit: &mut Visit<'_>, session: &Session, arrived: &mut Vec<(Channel, Bytes)>) {
        if std::mem::take(visit.has_stream_news) {
            while let Some(stream) = visit.connection.streams().accept(Dir::Uni) {
                self.incoming.push((stream, Role::Unknown(Vec::new())));
            }
            if let Some(tunnel) = &mut self.tunnel {
                tunnel.listen(visit.connection);
            }
            let header = self.tunnel.as_ref().map_or(&[][..], |tunnel| &tunnel.stream_header);
            for (stream, role) in &mut self.incoming {
                if matches!(role, Role::Carries(channel) if !session.wants(*channel)) {
                    // It waits for another stream, and is tried again after that.
                    *visit.has_stream_news = true;
                } else {
                    visit.has_output |=
                        read(visit.connection, *stream, |bytes| arrived.extend(role.take(header, bytes)));
                }
            }
        }
        while let Some(datagram) = visit.connection.datagrams().recv() {
            let frame = self.tunnel.iter().try_fold(datagram, |datagram, tunnel| tunnel.unwrap(datagram));
            arrived.extend(frame.map(|frame| (Channel::Datagram, frame)));
        }
    }
}

impl Role {
    /// A one-way stream of ours starts with `header` and its channel's number.
    fn take(&mut self, header: &[u8], bytes: Bytes) -> Option<(Channel, Bytes)> {
        match self {
            Self::Carries(channel) => Some((*channel, bytes)),
            Self::Ignored => None,
            Self::Unknown(start) => {
                start.extend_from_slice(&bytes);
                let number = *start.get(header.len())?;
                let rest = Bytes::copy_from_slice(&start[header.len() + 1..]);
                let channel = [Channel::Updates, Channel::Chunks].into_iter().find(|it| *it as u8 == number);
                *self = channel.filter(|_| start.starts_with(header)).map_or(Self::Ignored, Self::Carries);
                self.take(header, rest)
            }
        }
    }
}

/// Reads all that has come on a stream. Returns whether the server should be told that there is room again.
pub fn read(connection: &mut Connection, stream: StreamId, mut take: impl FnMut(Bytes)) -> bool {
    let mut stream = connection.recv_stream(stream);
    let Ok(mut chunks) = stream.read(true) else { return false };
    while let Ok(Some(chunk)) = chunks.next(usize::MAX) {
        take(chunk.bytes);
    }
    chunks.finalize().should_transmit()
}
