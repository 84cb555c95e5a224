//! Palette entries as block keys.

use foldhash::HashMap;
use worldd_voxel::{BlockKey, BlockTable, CHUNK_CELLS, MAX_KEY_BYTES, MAX_STATES, StateId};

use super::BATCH_COLUMNS;
use super::error::Cause;
use super::layout::StoredPalette;
use crate::minecraft;
use crate::nbt::{self, Reader, Tag};

/// A palette can have unused entries, so it can be longer than a section has cells.
const MAX_PALETTE: usize = 2 * CHUNK_CELLS;
/// The most block states in a column, where a dense build has about a thousand.
const MAX_COLUMN_STATES: usize = 16_000;
const _: () = assert!(BATCH_COLUMNS * MAX_COLUMN_STATES < MAX_STATES, "a batch's table must never fill");
/// Minecraft's blocks have up to seven properties.
const MAX_PROPERTIES: usize = 64;
const MAX_CACHED_ENTRIES: usize = 8192;
const MAX_CACHED_ENTRY_BYTES: usize = 2 * MAX_KEY_BYTES;

/// The keys of the entries seen so far, by their NBT. The same few hundred recur all over a world.
#[derive(Default)]
pub(super) struct KeyCache {
    /// Apart from `compounds`, since the same bytes could be a value of either type.
    strings: HashMap<Box<[u8]>, BlockKey>,
    compounds: HashMap<Box<[u8]>, BlockKey>,
}

impl KeyCache {
    /// The ids of a palette's entries in a column's table, which gains those that are new.
    pub fn states(
        &mut self,
        mut palette: StoredPalette,
        table: &mut BlockTable,
    ) -> Result<Vec<StateId>, Cause> {
        if palette.length > MAX_PALETTE {
            return Err(Cause::TooMany { what: "entries in a palette", limit: MAX_PALETTE });
        }
        let cache = if palette.item == Tag::String {
            &mut self.strings
        } else {
            palette.item.require(Tag::Compound)?;
            &mut self.compounds
        };
        let mut states = Vec::with_capacity(palette.length);
        for _ in 0..palette.length {
            let entry = palette.reader.raw(palette.item)?;
            states.push(match cache.get(entry) {
                Some(key) => table.intern(key)?,
                None => {
                    let key = parse_entry(Reader::value(entry), palette.item)?;
                    remember(cache, entry, &key);
                    table.intern(&key)?
                }
            });
        }
        if table.keys().len() > MAX_COLUMN_STATES {
            return Err(Cause::TooMany { what: "block states", limit: MAX_COLUMN_STATES });
        }
        Ok(states)
    }
}

fn remember(cache: &mut HashMap<Box<[u8]>, BlockKey>, entry: &[u8], key: &BlockKey) {
    if cache.len() == MAX_CACHED_ENTRIES {
        cache.clear();
    }
    if entry.len() <= MAX_CACHED_ENTRY_BYTES {
        cache.insert(entry.into(), key.clone());
    }
}

/// An entry is `{Name, Properties}` up to 26.2. From 26.3 it is `{id, properties}`, or for a block's default
/// state a bare name, which is wrapped as `{"": name}` in a list that also has compounds.
fn parse_entry(mut nbt: Reader, tag: Tag) -> Result<BlockKey, Cause> {
    if tag == Tag::String {
        return key(nbt.string(tag)?, Vec::new());
    }
    let (mut block, mut properties) = (None, Vec::new());
    while let Some((name, tag)) = nbt.field()? {
        match name {
            b"Name" | b"id" | b"" => block = Some(nbt.string(tag)?),
            b"Properties" | b"properties" => {
                tag.require(Tag::Compound)?;
                while let Some((property, tag)) = nbt.field()? {
                    if properties.len() == MAX_PROPERTIES {
                        return Err(Cause::TooMany { what: "properties on a block", limit: MAX_PROPERTIES });
                    }
                    properties.push((nbt::text(property)?, nbt.string(tag)?));
                }
            }
            _ => nbt.skip(tag)?,
        }
    }
    key(block.unwrap_or_default(), properties)
}

fn key(name: &str, properties: Vec<(&str, &str)>) -> Result<BlockKey, Cause> {
    if name.trim().is_empty() {
        return Err(Cause::Lacks("the name of a block"));
    }
    Ok(minecraft::key(name, properties)?)
}
