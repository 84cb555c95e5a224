//! Takes in whole chunks and their light, in all their forms.

use foldhash::HashMap;
use worldd_protocol::records::{CacheEntry, ChunkRecord, Layer, Offer, PositionList};
use worldd_protocol::{DENSE, LIGHT, OFFERS, ProtocolError};
use worldd_voxel::{ChunkPos, Reader, is_dense};

use crate::event::Events;
use crate::held::HeldChunk;
use crate::{Event, Mirror};

/// The most records that a frame may stand for.
const MAX_RECORDS: usize = 200_000;

impl Mirror {
    /// Returns the chunks that were offered and are not in the cache.
    pub(crate) fn add_chunks(
        &mut self,
        data: &[u8],
        light: &[u8],
        events: &mut Events,
    ) -> Result<Vec<ChunkPos>, ProtocolError> {
        events.stats.chunk_bytes += data.len() as u64;
        events.stats.light_bytes += light.len() as u64;
        let light = if self.skims { &[] } else { light };
        let (mut missing, mut left) = (Vec::new(), MAX_RECORDS);
        // The chunks of this frame, where that matters, each with its bytes if they are to be cached.
        let (mut entries, keeps_entries) = (HashMap::default(), !light.is_empty() || self.cache.is_some());
        self.each_record(Layer::Blocks, data, &mut left, |mirror, record| {
            let offer =
                mirror.is_granted(OFFERS).then(|| Offer::take(record.chunk, mirror.is_granted(LIGHT)));
            if let Some(offer) = offer.transpose()?.flatten() {
                missing.extend((!mirror.take_offer(record, offer, events)?).then_some(record.pos));
                return Ok(());
            } else if keeps_entries {
                let is_kept = mirror.cache.is_some() && is_dense(record.chunk);
                entries.insert(
                    record.pos,
                    is_kept.then(|| CacheEntry { chunk: record.chunk, light: &[] }.encode()),
                );
            }
            mirror.add_chunk(record, events)
        })?;
        self.each_record(Layer::Light, light, &mut left, |mirror, record| {
            let entry = entries.get_mut(&record.pos);
            let is_with_blocks = entry.is_some();
            entry.into_iter().flatten().for_each(|entry| entry.extend_from_slice(record.chunk));
            mirror.add_light(record, is_with_blocks, events)
        })?;
        self.cache.iter().for_each(|cache| entries.values().flatten().for_each(|entry| cache.put(entry)));
        Ok(missing)
    }

    fn is_granted(&self, capability: u32) -> bool {
        self.capabilities & capability != 0
    }

    /// Visits the records of a list, with its runs unrolled, and counts them off.
    fn each_record(
        &mut self,
        layer: Layer,
        list: &[u8],
        left: &mut usize,
        mut add: impl FnMut(&mut Self, ChunkRecord<'_>) -> Result<(), ProtocolError>,
    ) -> Result<(), ProtocolError> {
        let (mut reader, mut positions, has_runs) =
            (Reader(list), PositionList::default(), self.is_granted(DENSE));
        let mut add = |record: ChunkRecord<'_>| {
            *left = left.checked_sub(1).ok_or("a frame stands for too many chunks")?;
            add(self, record)
        };
        while !reader.is_empty() {
            let record = ChunkRecord::take(&mut positions, &mut reader)?;
            if has_runs { layer.unroll(record, &mut add) } else { add(record) }?;
        }
        Ok(())
    }

    /// Returns whether the cache has the entry.
    fn take_offer(
        &mut self,
        record: ChunkRecord<'_>,
        offer: Offer,
        events: &mut Events,
    ) -> Result<bool, ProtocolError> {
        self.check_in_view(record.pos)?;
        let Some(bytes) = self.cache.as_ref().and_then(|cache| cache.get(offer.hash)) else {
            self.drop_chunk(record.pos, events);
            self.missing.insert(record.pos);
            events.stats.cache_misses += 1;
            return Ok(false);
        };
        let entry = CacheEntry::decode(&bytes)?;
        self.add_chunk(ChunkRecord { chunk: entry.chunk, ..record }, events)?;
        if let Some(version) = offer.light_version {
            self.add_light(ChunkRecord { pos: record.pos, version, chunk: entry.light }, true, events)?;
        }
        events.stats.cache_hits += 1;
        Ok(true)
    }

    fn add_chunk(
        &mut self,
        ChunkRecord { pos, version, chunk }: ChunkRecord<'_>,
        events: &mut Events,
    ) -> Result<(), ProtocolError> {
        self.check_in_view(pos)?;
        self.missing.remove(&pos);
        if chunk.is_empty() {
            self.chunks.remove(&pos);
            self.light.remove(&pos);
            self.unreadable.insert(pos);
            events.push(Event::ChunkUnreadable(pos));
            return Ok(());
        }
        self.unreadable.remove(&pos);
        self.settle_light(pos);
        let held = if self.skims {
            HeldChunk::unchecked(version, chunk)
        } else {
            HeldChunk::new(version, chunk, &self.table)?
        };
        self.chunks.insert(pos, held);
        self.guesses.touch(pos);
        events.stats.chunks_received += 1;
        events.push(Event::ChunkLoaded(pos));
        Ok(())
    }

    pub(super) fn drop_chunk(&mut self, pos: ChunkPos, events: &mut Events) {
        if self.chunks.remove(&pos).is_some() {
            self.light.remove(&pos);
            events.push(Event::ChunkUnloaded(pos));
        } else {
            self.unreadable.remove(&pos);
            self.missing.remove(&pos);
        }
    }

    fn check_in_view(&self, pos: ChunkPos) -> Result<(), ProtocolError> {
        self.view
            .is_some_and(|(view, _)| view.contains(pos))
            .then_some(())
            .ok_or("a chunk lies outside the view".into())
    }
}
