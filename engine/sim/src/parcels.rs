//! Chunks and their light in the dense forms, which workers make once for all clients.

use std::sync::Arc;

use foldhash::HashMap;
use worldd_blocks::Catalog;
use worldd_light::{ChunkLight, Lighting};
use worldd_protocol::records::CacheEntry;
use worldd_voxel::{ChunkPos, Grid, Snapshot};

/// For this many ticks after a change, a chunk goes as it is. The next change would probably undo the work.
const HOT_TICKS: u64 = 3600;

/// A few milliseconds of work.
const CHUNKS_PER_PACKING: usize = 64;

#[derive(Debug, Default)]
pub struct Parcels {
    all: HashMap<ChunkPos, Entry>,
    last_ticket: u64,
    heap_bytes: usize,
    pub orders: Vec<Packing>,
}

#[derive(Debug, Default)]
struct Entry {
    /// A [`CacheEntry`] of the chunk as it is now, or nothing.
    bytes: Box<[u8]>,
    /// The version of the light in it, or 0 if it has none.
    light: u64,
    hot_until: u64,
    /// That of the one result that counts, while a worker has it.
    ticket: Option<u64>,
}

/// What there is of a chunk for a client that takes the dense forms.
pub enum Parcel<'a> {
    Ready(CacheEntry<'a>),
    /// It is to go in the plain form.
    Hot,
    Coming,
    /// It has to be ordered.
    Absent,
}

/// Work for another thread, whose result is for [`Room::packed`](crate::Room::packed).
#[derive(Debug)]
pub struct Packing {
    catalog: Arc<Catalog>,
    items: Vec<Item>,
}

#[derive(Debug)]
struct Item {
    ticket: u64,
    pos: ChunkPos,
    chunk: (Arc<Snapshot>, u64),
    light: Option<(ChunkLight, u64)>,
    /// The chunk's bytes, if only its light is new.
    blocks: Option<Vec<u8>>,
}

/// The result of a [`Packing`].
#[derive(Debug)]
pub struct Packed {
    /// Each with its ticket and the versions of its blocks and its light.
    parcels: Vec<(ChunkPos, [u64; 3], Box<[u8]>)>,
}

impl Packing {
    /// Does the work.
    pub fn run(self) -> Packed {
        let pack = |Item { ticket, pos, chunk: (chunk, version), light, blocks }| {
            let light =
                light.map(|(light, version)| (light.encode_over(&chunk, self.catalog.optics()), version));
            let (light, light_version) = light.unwrap_or_default();
            let blocks = blocks.map_or_else(|| chunk.densest(), Into::into);
            (
                pos,
                [ticket, version, light_version],
                CacheEntry { chunk: &blocks, light: &light }.encode().into(),
            )
        };
        Packed { parcels: self.items.into_iter().map(pack).collect() }
    }
}

impl Parcels {
    /// A chunk's parcel, which must have the light of this version if one is given.
    pub fn get(&self, pos: ChunkPos, light: Option<u64>, tick: u64) -> Parcel<'_> {
        let Some(entry) = self.all.get(&pos) else { return Parcel::Absent };
        match CacheEntry::decode(&entry.bytes) {
            Ok(parcel) if light.is_none_or(|version| version == entry.light) => Parcel::Ready(parcel),
            _ if tick < entry.hot_until => Parcel::Hot,
            _ if entry.ticket.is_some() => Parcel::Coming,
            _ => Parcel::Absent,
        }
    }

    /// Has parcels made, in this order.
    pub fn order(
        &mut self,
        wanted: &[ChunkPos],
        grid: &Grid,
        lighting: Option<&Lighting>,
        catalog: &Arc<Catalog>,
    ) {
        for &pos in wanted {
            let Some((chunk, version)) = grid.snapshot(pos) else { continue };
            let entry = self.all.entry(pos).or_default();
            if entry.ticket.is_some() {
                continue;
            }
            self.last_ticket += 1;
            let ticket = *entry.ticket.insert(self.last_ticket);
            let light =
                lighting.and_then(|it| it.light(pos)).map(|(light, version)| (light.clone(), version));
            let blocks = CacheEntry::decode(&entry.bytes).ok().map(|old| old.chunk.into());
            let item = Item { ticket, pos, chunk: (chunk.clone(), version), light, blocks };
            match self.orders.last_mut().filter(|order| order.items.len() < CHUNKS_PER_PACKING) {
                Some(order) => order.items.push(item),
                None => self.orders.push(Packing { catalog: catalog.clone(), items: vec![item] }),
            }
        }
    }

    pub fn accept(&mut self, packed: Packed, grid: &Grid, lighting: Option<&Lighting>, tick: u64) {
        for (pos, [ticket, version, light], bytes) in packed.parcels {
            let Some(entry) = self.all.get_mut(&pos).filter(|entry| entry.ticket == Some(ticket)) else {
                continue;
            };
            entry.ticket = None;
            // Light that keeps changing would otherwise keep a chunk from ever being sent.
            if light != 0 && lighting.and_then(|it| it.light(pos)).is_none_or(|(_, now)| now != light) {
                entry.hot_until = tick + HOT_TICKS;
            }
            if grid.peek(pos).is_some_and(|(_, now)| now == version) {
                self.heap_bytes = self.heap_bytes + bytes.len() - entry.bytes.len();
                (entry.bytes, entry.light) = (bytes, light);
            }
        }
    }

    pub fn changed(&mut self, pos: ChunkPos, tick: u64) {
        if let Some(entry) = self.all.get_mut(&pos) {
            self.heap_bytes -= std::mem::take(&mut entry.bytes).len();
            entry.hot_until = tick + HOT_TICKS;
        }
    }

    pub fn remove(&mut self, pos: ChunkPos) {
        self.heap_bytes -= self.all.remove(&pos).map_or(0, |entry| entry.bytes.len());
    }

    /// Drops all, also those on their way.
    pub fn clear(&mut self) {
        *self = Self { last_ticket: self.last_ticket, ..Self::default() };
    }

    pub fn bytes(&self) -> usize {
        self.heap_bytes + 2 * self.all.len() * size_of::<(ChunkPos, Entry)>()
    }
}
