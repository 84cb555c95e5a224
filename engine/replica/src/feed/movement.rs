//! Writes a send's `Movement` frames, mostly by copying entries that all clients share.

use worldd_protocol::records::{EntryBody, Handle, MovementHeader, MovementWriter};
use worldd_protocol::{Channel, MAX_DATAGRAM_BYTES, Packed};

use super::priority::{Candidate, Cut};
use super::{Feed, Sending};
use crate::room::{Hot, MAX_LOOSE_BYTES};

/// How many of a motion's entries say when it began, so that one of them is likely to arrive.
pub const BEGAN_MARKS: u8 = 3;

/// Guesses: what an entry's handle takes, a mark, and an entry that is made for one client.
const HEAD_BYTES: usize = 2;
const MARK_BYTES: usize = 3;
const UNUSUAL_BYTES: usize = 20;

/// What a frame takes besides its entries, with what may be left over at its end.
const OVERHEAD_BYTES: usize = Packed::FRAMING_BYTES + MovementWriter::HEADER_BYTES + 16;

/// A held node with a place or a newest-wins field that has not come to rest.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mover {
    pub handle: Handle,
    /// The low bits of the stamp of its last entries.
    pub sent_at: u32,
    pub has_place: bool,
    pub has_fields: bool,
    pub is_owned: bool,
    /// Whether the shared entry will not do, because the client lacks the carrier or is too far away.
    pub is_unusual: bool,
    /// How many more entries are to say when its motion began.
    pub marks: u8,
}

impl Mover {
    #[inline]
    fn has_new_fields(&self, hot: &Hot) -> bool {
        self.has_fields && hot.fields_at.wrapping_sub(self.sent_at) as i32 > 0
    }

    #[inline]
    fn guess_bytes(&self, hot: &Hot) -> usize {
        let body = if self.is_unusual { UNUSUAL_BYTES } else { hot.body.size() };
        let place = HEAD_BYTES + body + if self.marks > 0 { MARK_BYTES } else { 0 };
        usize::from(self.has_place) * place
            + if self.has_new_fields(hot) { hot.field_bytes.into() } else { 0 }
    }
}

impl Feed {
    /// Lists a mover, or unlists it if it has nothing to send. One that was listed keeps its turn and its marks.
    pub(super) fn list_mover(&mut self, mover: Mover) {
        let is_listed = mover.has_place || mover.has_fields;
        match self.movers.binary_search_by_key(&mover.handle, |listed| listed.handle) {
            Ok(index) if is_listed => {
                let Mover { sent_at, marks, .. } = self.movers[index];
                self.movers[index] = Mover { sent_at, marks: marks.max(mover.marks), ..mover };
            }
            Ok(index) => _ = self.movers.remove(index),
            Err(index) if is_listed => self.movers.insert(index, mover),
            Err(_) => {}
        }
    }

    pub(super) fn send_movement(&mut self, send: &mut Sending<'_>) {
        let (replica, turn) = (send.replica, &send.turn);
        let header = MovementHeader {
            nodes_before: self.guard.frames_needed(replica.clock.tick),
            center: turn.view.center,
        };
        if self.movers.is_empty() && send.scratch.own.is_empty() || !self.datagrams && turn.stream_bytes == 0
        {
            return;
        }
        let (channel, budget) = match self.datagrams {
            true => (Channel::Datagram, turn.movement_bytes),
            false => {
                let share = send.stream_bytes_left().max(turn.stream_bytes.div_ceil(4));
                (Channel::Updates, turn.movement_bytes.min(share.try_into().unwrap_or(usize::MAX)))
            }
        };
        let mut cut = self.choose(budget, send);
        let candidates = std::mem::take(&mut send.scratch.ranking.candidates);
        let mut frames = Frames::new(channel, header, send);
        for (index, mover) in self.movers.iter_mut().enumerate().filter(|_| budget > 0) {
            let hot = replica.hot(mover.handle);
            let Some(cut) = &mut cut else {
                if mover.sent_at != replica.clock.stamp as u32 {
                    frames.put(mover, hot);
                }
                continue;
            };
            let Candidate { bytes, level, .. } = candidates[index];
            if level > cut.level && bytes > 0 {
                cut.spare_bytes += bytes as isize - frames.put(mover, hot) as isize;
            } else if level == cut.level && bytes > 0 && (bytes as isize <= cut.spare_bytes || cut.forces_one)
            {
                cut.spare_bytes -= frames.put(mover, hot) as isize;
                cut.forces_one = false;
            }
        }
        frames.close();
        send.scratch.ranking.candidates = candidates;
    }

    /// Ranks the movers, unless all fit.
    fn choose(&mut self, budget: usize, send: &mut Sending<'_>) -> Option<Cut> {
        let (replica, ranking) = (send.replica, &mut send.scratch.ranking);
        let overhead = budget.div_ceil(MAX_DATAGRAM_BYTES) * OVERHEAD_BYTES + send.scratch.own.len();
        let room = budget.saturating_sub(overhead).max(budget / 2);
        let mut sums = self.movers.iter().scan(0, |sum, mover| {
            *sum += mover.guess_bytes(replica.hot(mover.handle));
            Some(*sum)
        });
        if sums.all(|sum| sum <= room) {
            return None;
        }
        let own = self.standpoint.handle.map(|own| *replica.hot(own)).unwrap_or_default();
        ranking.candidates.clear();
        ranking.candidates.extend(self.movers.iter().map(|mover| {
            let (hot, waited) =
                (replica.hot(mover.handle), (replica.clock.stamp as u32).wrapping_sub(mover.sent_at));
            let bytes = if waited == 0 { 0 } else { mover.guess_bytes(hot).min(u16::MAX.into()) };
            Candidate::new(hot.distance_squared(&own), waited, bytes as u16)
        }));
        Some(ranking.cut(room, &mut self.near_limit))
    }
}

/// The frames of one send, as they fill. The first also carries the player's own state.
struct Frames<'s, 'a> {
    send: &'s mut Sending<'a>,
    channel: Channel,
    header: MovementHeader,
    header_bytes: usize,
    /// The most data that the open frame can take.
    limit: usize,
}

impl<'s, 'a> Frames<'s, 'a> {
    fn new(channel: Channel, header: MovementHeader, send: &'s mut Sending<'a>) -> Self {
        send.scratch.movement.begin(header);
        let limit = MAX_DATAGRAM_BYTES - Packed::FRAMING_BYTES - send.scratch.own.len();
        Self { channel, header, header_bytes: send.scratch.movement.data().len(), limit, send }
    }

    /// Returns about how many bytes it took.
    #[inline]
    fn put(&mut self, mover: &mut Mover, hot: &Hot) -> usize {
        let mut bytes = 0;
        if mover.has_place && (mover.is_unusual || mover.marks > 0) {
            bytes += self.put_unusual_place(mover, hot);
        } else if mover.has_place {
            let start = self.make_room(hot.body.size() + 5);
            self.send.scratch.movement.place(mover.handle, &hot.body);
            bytes += self.send.scratch.movement.data().len() - start;
        }
        if mover.has_new_fields(hot) {
            bytes += self.put_fields(mover);
        }
        mover.sent_at = self.send.replica.clock.stamp as u32;
        bytes
    }

    #[inline(never)]
    fn put_unusual_place(&mut self, mover: &mut Mover, hot: &Hot) -> usize {
        let (node, tick) = (self.send.replica.node(mover.handle), self.send.replica.clock.tick);
        let (track, mut body) = (node.track_for(!mover.is_unusual), hot.body);
        if mover.is_unusual {
            body = EntryBody::new(&node.place_on(track), true, &mut self.send.scratch.bytes);
        }
        let start = self.make_room(body.size() + MovementWriter::ENTRY_BYTES);
        let writer = &mut self.send.scratch.movement;
        if let Some(began) = track.began.filter(|_| mover.marks > 0) {
            writer.began(mover.handle, tick - began);
        }
        mover.marks = mover.marks.saturating_sub(1);
        writer.place(mover.handle, &body);
        writer.data().len() - start
    }

    #[inline(never)]
    fn put_fields(&mut self, mover: &Mover) -> usize {
        let (replica, mut bytes) = (self.send.replica, 0);
        let sent_at =
            replica.clock.stamp - u64::from((replica.clock.stamp as u32).wrapping_sub(mover.sent_at));
        for shared in &replica.node(mover.handle).traits {
            let new = shared.fields.iter().filter(|field| field.is_loose && field.loose_at > sent_at);
            for field in new.filter(|field| mover.is_owned || !field.rules.is_owner_only) {
                // The owner's may be a held value that is too large. It follows reliably.
                let Some(value) =
                    Some(field.value_for(mover.is_owned)).filter(|value| value.len() <= MAX_LOOSE_BYTES)
                else {
                    continue;
                };
                let start = self.make_room(value.len() + MovementWriter::ENTRY_BYTES);
                self.send.scratch.movement.field(mover.handle, shared.index, field.rules.index, value);
                bytes += self.send.scratch.movement.data().len() - start;
            }
        }
        bytes
    }

    /// Returns the length of the open frame's data, which can take this much more.
    #[inline]
    fn make_room(&mut self, bytes: usize) -> usize {
        if self.send.scratch.movement.data().len() + bytes > self.limit {
            self.close();
        }
        self.send.scratch.movement.data().len()
    }

    fn close(&mut self) {
        let Sending { replica, pool, scratch, outbox, .. } = &mut *self.send;
        let data =
            Some(scratch.movement.data()).filter(|data| data.len() > self.header_bytes).unwrap_or_default();
        if !data.is_empty() || !scratch.own.is_empty() {
            pool.push(
                self.channel,
                Packed::Movement { tick: replica.clock.tick, data, own: &scratch.own },
                outbox,
            );
        }
        scratch.own.clear();
        scratch.movement.begin(self.header);
        self.limit = MAX_DATAGRAM_BYTES - Packed::FRAMING_BYTES;
    }
}
