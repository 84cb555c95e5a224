//! A world's append-only table of block keys.

use foldhash::HashMap;

use crate::{BlockKey, KeyError};

/// The most block states that a world can have. Minecraft has about 30,000.
pub const MAX_STATES: usize = 1 << 20;

/// A place in a world's [`BlockTable`]. It means nothing in another world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StateId(pub u32);

impl StateId {
    /// The empty cell, which is the first entry of every table.
    pub const AIR: Self = Self(0);

    /// The id as an index.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// The keys that a world's [`StateId`]s stand for. An entry never changes or goes away.
#[derive(Clone, Debug)]
pub struct BlockTable {
    keys: Vec<BlockKey>,
    hashes: Vec<u64>,
    ids: HashMap<BlockKey, StateId>,
}

impl Default for BlockTable {
    fn default() -> Self {
        let mut table = Self { keys: Vec::new(), hashes: Vec::new(), ids: HashMap::default() };
        table.push(BlockKey::air());
        table
    }
}

impl BlockTable {
    /// The id of a key, which is added if it is new.
    pub fn intern(&mut self, key: &BlockKey) -> Result<StateId, KeyError> {
        match self.id(key.as_str()) {
            Some(id) => Ok(id),
            None if self.keys.len() >= MAX_STATES => Err(KeyError::TableFull),
            None => Ok(self.push(key.clone())),
        }
    }

    /// The id of a key in its canonical spelling.
    pub fn id(&self, key: &str) -> Option<StateId> {
        self.ids.get(key).copied()
    }

    /// The key of an id.
    pub fn key(&self, id: StateId) -> Option<&BlockKey> {
        self.keys.get(id.index())
    }

    /// Every key, in the order of their ids.
    pub fn keys(&self) -> &[BlockKey] {
        &self.keys
    }

    /// A hash of an id's key, the same in every world.
    pub(crate) fn key_hash(&self, id: StateId) -> Option<u64> {
        self.hashes.get(id.index()).copied()
    }

    fn push(&mut self, key: BlockKey) -> StateId {
        let id = StateId(self.keys.len() as u32);
        self.hashes.push(xxhash_rust::xxh3::xxh3_64(key.as_str().as_bytes()));
        self.ids.insert(key.clone(), id);
        self.keys.push(key);
        id
    }
}
