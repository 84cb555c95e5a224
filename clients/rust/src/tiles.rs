//! The tiles that a client has, and those that it waits for. A hash means the same in every epoch.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use worldd_blocks::{Tile, TileHash};
use worldd_protocol::{MAX_PENDING_TILES, MAX_TILES_PER_FETCH, ProtocolError};

use crate::Event;
use crate::event::Events;

#[derive(Debug, Default)]
pub struct Tiles {
    known: HashMap<TileHash, Tile>,
    wanted: HashSet<TileHash>,
    /// The wanted tiles in order. The server has been asked for the first `asked`.
    queue: VecDeque<TileHash>,
    asked: usize,
}

impl Tiles {
    pub fn get(&self, hash: TileHash) -> Option<&Tile> {
        self.known.get(&hash)
    }

    pub fn is_wanted(&self, hash: TileHash) -> bool {
        self.wanted.contains(&hash)
    }

    pub fn want(&mut self, hash: TileHash) {
        if !self.known.contains_key(&hash) && self.wanted.insert(hash) {
            self.queue.push_back(hash);
        }
    }

    /// The next hashes to ask for, if the protocol's limits allow any.
    pub fn next_fetch(&mut self) -> Option<Vec<TileHash>> {
        let end = self.queue.len().min(MAX_PENDING_TILES).min(self.asked + MAX_TILES_PER_FETCH);
        let start = std::mem::replace(&mut self.asked, end);
        (start < end).then(|| self.queue.range(start..end).copied().collect())
    }

    /// A new epoch has voided what was asked.
    pub fn ask_again(&mut self) {
        self.asked = 0;
    }

    pub fn arrived(
        &mut self,
        hash: TileHash,
        pixels: &[u8],
        events: &mut Events,
    ) -> Result<(), ProtocolError> {
        let place = self.queue.range(..self.asked).position(|asked| *asked == hash);
        let place = place.ok_or("a tile was not asked for")?;
        if pixels.is_empty() {
            events.push(Event::TileUnknown(hash));
        } else {
            let tile = Tile::from_bytes(pixels).ok().filter(|tile| tile.hash() == hash);
            self.known.insert(hash, tile.ok_or("a tile's pixels do not match its hash")?);
            events.push(Event::TileArrived(hash));
        }
        self.queue.remove(place);
        self.wanted.remove(&hash);
        self.asked -= 1;
        Ok(())
    }
}
