//! Writes a send's `Movement` frames, mostly by copying entries that all clients share.

use worldd_protocol::records::{EntryBody, Handle, MovementHeader, MovementWriter};
use worldd_protocol::{Channel, MAX_DATAGRAM_BYTES, Packed};

use super::priority::Choice;
use super::{Feed, Sending};
use crate::Replica;
use crate::room::{Hot, MAX_LOOSE_BYTES};

/// How many of a motion's entries say when it began, so that one of them is likely to arrive.
pub const BEGAN_MARKS: u8 = 3;

/// Guesses at what a mark takes, and an entry that is made for one client.
const MARK_BYTES: usize = 4;
const UNUSUAL_BYTES: usize = 20;

/// What a frame takes besides its entries, with what may be left over at its end.
const OVERHEAD_BYTES: usize = Packed::FRAMING_BYTES + MovementWriter::HEADER_BYTES + 16;

/// A held node with a place or a newest-wins field that has not come to rest.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mover {
    pub handle: Handle,
    /// The low bits of the stamp of its last entries.
    pub sent_at: u32,
    pub place: PlaceEntry,
    pub fields: FieldEntries,
    /// How many more entries are to say when its motion began.
    pub marks: u8,
    /// What it has saved up towards its next turn.
    pub credit: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PlaceEntry {
    #[default]
    None,
    Shared,
    /// One of its own, in the world's frame, because the client lacks the carrier or is too far away.
    Unusual,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FieldEntries {
    #[default]
    None,
    Public,
    Owners,
}

impl Mover {
    #[inline]
    fn has_new_fields(&self, hot: &Hot) -> bool {
        self.fields != FieldEntries::None && hot.fields_at.wrapping_sub(self.sent_at) as i32 > 0
    }

    /// It is 0 if there is nothing to send.
    #[inline]
    fn guess_bytes(&self, replica: &Replica, head_bytes: usize) -> usize {
        let (hot, mark) = (replica.hot(self.handle), if self.marks > 0 { MARK_BYTES } else { 0 });
        let place = match self.place {
            _ if self.sent_at == replica.clock.stamp as u32 => return 0,
            PlaceEntry::None => 0,
            PlaceEntry::Shared => head_bytes + hot.body.size() + mark,
            PlaceEntry::Unusual => UNUSUAL_BYTES + mark,
        };
        place + if self.has_new_fields(hot) { hot.field_bytes.into() } else { 0 }
    }
}

impl Feed {
    /// Lists a mover, or unlists it if it has nothing to send. One that was listed keeps its turn and its marks.
    pub(super) fn list_mover(&mut self, mover: Mover) {
        let is_listed = mover.place != PlaceEntry::None || mover.fields != FieldEntries::None;
        match self.movers.binary_search_by_key(&mover.handle, |listed| listed.handle) {
            Ok(index) if is_listed => {
                let Mover { sent_at, marks, credit, .. } = self.movers[index];
                self.movers[index] = Mover { sent_at, credit, marks: marks.max(mover.marks), ..mover };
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
        let mut choice = std::mem::take(&mut send.scratch.choice);
        let all_fit = self.choose(budget, &mut choice, send);
        let mut frames = Frames::new(channel, header, send);
        if all_fit {
            self.movers.iter_mut().for_each(|mover| frames.put(mover));
        } else if budget > 0 {
            choice.indices().for_each(|index| frames.put(&mut self.movers[index]));
        }
        frames.close();
        send.scratch.choice = choice;
    }

    /// Returns true, and makes no choice, if all movers fit.
    fn choose(&mut self, budget: usize, choice: &mut Choice, send: &Sending<'_>) -> bool {
        let (replica, movers) = (send.replica, &mut self.movers[..]);
        let overhead = budget.div_ceil(MAX_DATAGRAM_BYTES) * OVERHEAD_BYTES + send.scratch.own.len();
        let room = budget.saturating_sub(overhead).max(budget / 2);
        // A handle takes one byte if it is under 32 more than the one before, as most are in a crowd that came together.
        let span =
            movers.last().zip(movers.first()).map_or(0, |(last, first)| last.handle.0 - first.handle.0);
        let head_bytes = if span as usize <= movers.len().min(room / 10) * 8 { 1 } else { 2 };
        let bytes = |mover: &Mover| mover.guess_bytes(replica, head_bytes);
        if movers.len() <= room / 8 && movers.iter().map(bytes).sum::<usize>() <= room {
            return true;
        }
        let own = self.standpoint.handle.map(|own| *replica.spot(own)).unwrap_or_default();
        choice.make(movers, (replica, &own), bytes, room, &mut self.rota);
        false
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

    #[inline]
    fn put(&mut self, mover: &mut Mover) {
        let (hot, stamp) = (self.send.replica.hot(mover.handle), self.send.replica.clock.stamp as u32);
        match mover.place {
            // Its record has just said the same.
            _ if mover.sent_at == stamp => return,
            PlaceEntry::None => {}
            PlaceEntry::Shared if mover.marks == 0 => {
                self.writer(hot.body.size() + 5).place(mover.handle, &hot.body)
            }
            _ => self.put_special_place(mover, hot),
        }
        if mover.has_new_fields(hot) {
            self.put_fields(mover);
        }
        mover.sent_at = stamp;
    }

    #[inline(never)]
    fn put_special_place(&mut self, mover: &mut Mover, hot: &Hot) {
        let (node, tick) = (self.send.replica.node(mover.handle), self.send.replica.clock.tick);
        let (track, mut body) = (node.track_for(mover.place == PlaceEntry::Shared), hot.body);
        if mover.place == PlaceEntry::Unusual {
            body = EntryBody::new(&node.place_on(track), true, &mut self.send.scratch.bytes);
        }
        let writer = self.writer(body.size() + MovementWriter::ENTRY_BYTES);
        if let Some(began) = track.began.filter(|_| mover.marks > 0) {
            writer.began(mover.handle, tick - began);
        }
        mover.marks = mover.marks.saturating_sub(1);
        writer.place(mover.handle, &body);
    }

    #[inline(never)]
    fn put_fields(&mut self, mover: &Mover) {
        let (replica, is_owned) = (self.send.replica, mover.fields == FieldEntries::Owners);
        let sent_at =
            replica.clock.stamp - u64::from((replica.clock.stamp as u32).wrapping_sub(mover.sent_at));
        for shared in &replica.node(mover.handle).traits {
            let new = shared.fields.iter().filter(|field| field.is_loose && field.loose_at > sent_at);
            for field in new.filter(|field| is_owned || !field.rules.is_owner_only) {
                // A writer's may be a held value that is too large. That one follows reliably.
                let value = field.value_for(is_owned, self.send.turn.is_operator);
                if value.len() <= MAX_LOOSE_BYTES {
                    let writer = self.writer(value.len() + MovementWriter::ENTRY_BYTES);
                    writer.field(mover.handle, shared.index, field.rules.index, value);
                }
            }
        }
    }

    /// The data of a frame that can take this much more.
    #[inline]
    fn writer(&mut self, bytes: usize) -> &mut MovementWriter {
        if self.send.scratch.movement.data().len() + bytes > self.limit {
            self.close();
        }
        &mut self.send.scratch.movement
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
