//! Block keys as a schematic's palette spells them.

use foldhash::HashMap;
use worldd_voxel::{BlockKey, BlockTable, KeyError, MAX_STATES, StateId};

use crate::nbt::{self, Reader};
use crate::{FileError, minecraft};

/// Put before each key that would otherwise be read back as another, and taken off once on reading.
const OURS: &str = "worldd:";

/// Lower indices are found in an array. Writers count from 0, or use Minecraft's own ids, so nearly all are.
const DENSE_INDICES: usize = 1 << 16;

/// A file's palette, and a table of the entries that cells have used so far.
pub(super) struct Palette {
    entries: HashMap<u32, BlockKey>,
    used: Vec<Option<StateId>>,
    pub table: BlockTable,
}

impl Palette {
    pub fn read(mut nbt: Reader) -> Result<Self, FileError> {
        let (mut entries, mut count) = (HashMap::default(), 0);
        while let Some((name, tag)) = nbt.field()? {
            count += 1;
            if count > MAX_STATES {
                return Err(too_many_states());
            }
            let key = parse(nbt::text(name)?).map_err(|error| FileError::damaged(error.to_string()))?;
            let index = nbt.int(tag)? as u32;
            if let Some(other) = entries.insert(index, key.clone()).filter(|other| *other != key) {
                return Err(FileError::damaged(format!(
                    "its palette gives {index} to both {other} and {key}"
                )));
            }
        }
        Ok(Self { entries, used: vec![None; DENSE_INDICES], table: BlockTable::default() })
    }

    #[inline]
    pub fn state(&mut self, index: u32) -> Result<StateId, FileError> {
        match self.used.get(index as usize) {
            Some(Some(state)) => Ok(*state),
            _ => self.look_up(index),
        }
    }

    #[cold]
    fn look_up(&mut self, index: u32) -> Result<StateId, FileError> {
        let missing = || FileError::damaged(format!("a cell holds {index}, which is not in its palette"));
        let key = self.entries.get(&index).ok_or_else(missing)?;
        let state = self.table.intern(key).map_err(|_| too_many_states())?;
        if let Some(used) = self.used.get_mut(index as usize) {
            *used = Some(state);
        }
        Ok(state)
    }
}

/// The palette entry that reads back as this key.
pub(super) fn spell(key: &BlockKey) -> String {
    let name = key.name();
    if key == "air" {
        "minecraft:air".into()
    } else if !name.contains(':') || name.starts_with(OURS) || minecraft::is_air(name) {
        format!("{OURS}{key}")
    } else {
        key.to_string()
    }
}

fn parse(entry: &str) -> Result<BlockKey, KeyError> {
    match entry.trim().split_at_checked(OURS.len()) {
        Some((prefix, ours)) if prefix.eq_ignore_ascii_case(OURS) => ours.parse(),
        _ => entry.parse().and_then(|key: BlockKey| minecraft::key(key.name(), key.properties())),
    }
}

fn too_many_states() -> FileError {
    FileError::too_large("the number of block states", MAX_STATES)
}
