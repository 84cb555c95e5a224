//! Puts the chunks that a client is owed in frames, each in the shortest form that it can have in time.

use worldd_protocol::records::{CacheEntry, ChunkRecord, Layer, Offer};
use worldd_protocol::{Channel, DEFINITIONS, DENSE, OFFERS};
use worldd_replica::Outbox;
use worldd_voxel::{Chunk, ChunkPos, StateId, is_dense};

use super::{ChunkFeed, Holding};
use crate::chunk_frame::{CHUNK_FRAME_BYTES, ChunkFrame};
use crate::parcels::Parcel;
use crate::sight::{NEAR_SQUARED, Rank};
use crate::viewer::Outlook;

/// About what a record takes besides its bytes, and what an offer does.
const RECORD_BYTES: usize = 6;
const OFFER_BYTES: usize = 10;

/// A client is stalled if a send leaves this many chunks, and a few more for each that it takes.
const MANY_LEFT: usize = 256;
const LEFT_PER_SENT: usize = 2;

/// The most sends that a stalled client sits out.
const MAX_REST: usize = 8;

const DARKNESS: &[u8] = &[0];

/// A chunk that is ready to go.
struct Delivery<'a> {
    blocks: ChunkRecord<'a>,
    /// With a first copy, for a client that takes light.
    light: Option<ChunkRecord<'a>>,
    manner: Manner,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Manner {
    Whole,
    Offered,
    StandIn,
}

impl ChunkFeed {
    /// While the workers are behind, a look through all that a client lacks takes long and finds little. So stalled
    /// clients take turns at it, about one in each tick.
    pub(super) fn send_blocks(&mut self, outlook: &Outlook<'_>, budget: u64, outbox: &mut Outbox) {
        if self.resting > 0 {
            self.resting -= 1;
            return;
        }
        let (queued, sent) = (outbox.queued_bytes, self.send_ready(outlook, budget, outbox));
        let has_budget = outbox.queued_bytes - queued < budget / 2;
        self.is_stalled =
            has_budget && self.loading.len() + self.owed.len() >= MANY_LEFT + LEFT_PER_SENT * sent;
        if self.is_stalled {
            self.resting = outlook.stalled.saturating_sub(1).min(MAX_REST);
        }
    }

    /// Returns how many chunks it has sent.
    fn send_ready(&mut self, outlook: &Outlook<'_>, budget: u64, outbox: &mut Outbox) -> usize {
        let (candidates, frontier) = self.candidates(outlook);
        self.is_behind = frontier == Rank::InSight;
        if candidates.is_empty() {
            return 0;
        }
        let hides = outlook.settings.hides_sealed_chunks;
        let stand_in =
            hides.then(|| Chunk::filled(outlook.catalog.walls().first().unwrap_or(StateId::AIR)).encode());
        let mut deliveries = self.choose(&candidates, outlook, budget as usize, stand_in.as_deref());
        let in_sight = candidates.partition_point(|(rank, _)| *rank == Rank::InSight);
        self.is_behind |= deliveries.len() < in_sight;

        // After the nearest come those of one block, in the order that makes runs of them.
        let near = deliveries.partition_point(|it| self.view.distance_squared(it.blocks.pos) <= NEAR_SQUARED);
        let has_runs = self.capabilities & DENSE != 0;
        if has_runs {
            deliveries[near..].sort_by_key(|it| {
                if Layer::Blocks.is_plain(it.blocks.chunk) { Ok(it.blocks.pos) } else { Err(()) }
            });
        }
        let (mut frame, sent) = (ChunkFrame::new(has_runs), deliveries.len());
        for (delivery, count) in deliveries.into_iter().zip(1..) {
            self.deliver(delivery, &mut frame, outbox.count(Channel::Chunks) + 1);
            if frame.len() >= CHUNK_FRAME_BYTES || count == near && self.sight.is_some() {
                frame.send(outbox);
            }
        }
        frame.send(outbox);
        self.owed.retain(|pos| !matches!(self.holdings[pos], Holding::Current { .. } | Holding::Hidden));
        sent
    }

    /// Those that are ready, as far as a budget reaches. None overtakes a chunk of a better rank.
    fn choose<'a>(
        &mut self,
        candidates: &[(Rank, ChunkPos)],
        outlook: &Outlook<'a>,
        budget: usize,
        stand_in: Option<&'a [u8]>,
    ) -> Vec<Delivery<'a>> {
        let (mut deliveries, mut bytes, mut awaited) =
            (Vec::with_capacity(candidates.len()), 0, Rank::Sealed);
        for &(rank, pos) in candidates {
            if bytes >= budget || rank > awaited {
                break;
            }
            let Some(delivery) = self.prepare(pos, outlook, stand_in.filter(|_| rank == Rank::Sealed)) else {
                awaited = rank;
                continue;
            };
            let records = [Some(delivery.blocks), delivery.light].into_iter().flatten();
            bytes += match delivery.manner {
                Manner::Offered => RECORD_BYTES + OFFER_BYTES,
                _ => records.map(|record| RECORD_BYTES + record.chunk.len()).sum(),
            };
            deliveries.push(delivery);
        }
        // In a loop this short, the cache misses overlap.
        let lines = deliveries.iter().flat_map(|it| it.blocks.chunk.iter().step_by(64));
        std::hint::black_box(lines.fold(0, |all, byte| all | byte));
        deliveries
    }

    /// `None` while a first copy waits for its light or its parcel.
    fn prepare<'a>(
        &mut self,
        pos: ChunkPos,
        outlook: &Outlook<'a>,
        stand_in: Option<&'a [u8]>,
    ) -> Option<Delivery<'a>> {
        let record = |version, chunk| ChunkRecord { pos, version, chunk };
        let Some((snapshot, version)) = outlook.grid.peek(pos) else {
            let unreadable = Delivery { blocks: record(0, &[][..]), light: None, manner: Manner::Whole };
            return outlook.unreadable.contains(&pos).then_some(unreadable);
        };
        let holding = self.holdings[&pos];
        let lighting = outlook.lighting.filter(|_| self.light.is_some() && holding != Holding::Stale);
        if let Some(chunk) = stand_in {
            let light = lighting.map(|_| record(0, DARKNESS));
            return Some(Delivery { blocks: record(version, chunk), light, manner: Manner::StandIn });
        }
        let light = match lighting {
            Some(lighting) => {
                Some(lighting.light(pos).map(|(light, version)| record(version, light.encoded()))?)
            }
            None => None,
        };
        let plain = Delivery { blocks: record(version, snapshot.encoded()), light, manner: Manner::Whole };
        let to_derive =
            light.filter(|light| self.capabilities & DEFINITIONS != 0 && !Layer::Light.is_plain(light.chunk));
        if self.capabilities & DENSE == 0 || Layer::Blocks.is_plain(plain.blocks.chunk) && to_derive.is_none()
        {
            return Some(plain);
        }
        let is_urgent = holding == Holding::Stale || self.view.distance_squared(pos) <= NEAR_SQUARED;
        match outlook.parcels.get(pos, to_derive.map(|light| light.version), outlook.scene.tick()) {
            Parcel::Ready(parcel) => {
                let may_offer = self.capabilities & OFFERS != 0 && holding == Holding::Owed && !is_urgent;
                Some(Delivery {
                    blocks: record(version, parcel.chunk),
                    light: to_derive.map(|light| record(light.version, parcel.light)).or(light),
                    manner: if may_offer && is_dense(parcel.chunk) { Manner::Offered } else { Manner::Whole },
                })
            }
            Parcel::Hot => Some(plain),
            Parcel::Coming => is_urgent.then_some(plain),
            Parcel::Absent => {
                self.unpacked.extend((holding != Holding::Stale).then_some(pos));
                is_urgent.then_some(plain)
            }
        }
    }

    /// Adds a chunk to a frame, which is the `number`th.
    fn deliver(
        &mut self,
        Delivery { blocks, light, manner }: Delivery<'_>,
        frame: &mut ChunkFrame,
        number: u64,
    ) {
        if manner == Manner::Offered {
            let entry = CacheEntry { chunk: blocks.chunk, light: light.map_or(&[], |light| light.chunk) };
            let (hash, mut offer) = (CacheEntry::hash(&entry.encode()), Vec::new());
            Offer { hash, light_version: light.map(|light| light.version) }.put(&mut offer);
            frame.put(Layer::Blocks, ChunkRecord { chunk: &offer, ..blocks });
        } else {
            frame.put(Layer::Blocks, blocks);
            light.into_iter().for_each(|light| frame.put(Layer::Light, light));
        }
        if manner == Manner::StandIn {
            self.holdings.insert(blocks.pos, Holding::Hidden);
            return self.hidden.push(blocks.pos);
        }
        if self.holdings.insert(blocks.pos, Holding::Current { frame: number }) == Some(Holding::Stale) {
            self.replaced_in = Some(number);
        }
        if let Some((feed, light)) = self.light.as_mut().zip(light) {
            feed.sent(blocks.pos, light.version, number);
        }
    }
}
