//! The blocks that a game declares.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use worldd_voxel::{BlockKey, KeyError, nearest_name};

use crate::declared::Declared;
use crate::spec::Spec;
use crate::{BlockDef, BlockState, DeclareError, MAX_DECLARED_STATES, Tile, TileHash, foreign};

/// The blocks that a game declares. [`Registry::builtin`] makes one.
#[derive(Clone, Debug)]
pub struct Registry {
    pub(crate) blocks: Vec<Declared>,
    names: BTreeMap<String, usize>,
    /// Names that blocks once had.
    former_names: BTreeMap<String, usize>,
    states: Vec<BlockKey>,
    tiles: OnceLock<BTreeMap<TileHash, Tile>>,
}

impl Registry {
    /// The built-in blocks.
    pub fn builtin() -> Self {
        let mut registry = Self {
            blocks: Vec::new(),
            names: BTreeMap::new(),
            former_names: BTreeMap::new(),
            states: Vec::new(),
            tiles: OnceLock::new(),
        };
        for block in crate::builtin::blocks() {
            registry.declare(block).expect("the built-in blocks are valid");
        }
        registry
    }

    /// Adds a block. If that fails, nothing changes.
    pub fn declare(&mut self, block: BlockDef) -> Result<(), DeclareError> {
        let name = block.name.clone();
        self.add(block).map_err(|error| DeclareError { block: name.chars().take(80).collect(), ..error })
    }

    /// Makes the keys of a block that is no longer declared act as those of one that is.
    pub fn rename(&mut self, old: &str, new: &str) -> Result<(), String> {
        if self.names.contains_key(old) || old == "air" {
            return Err(format!("{old:?} is still a block, so it can't be the old name of another"));
        }
        let unknown = || KeyError::unknown_block(new, nearest_name(new, self.names())).to_string();
        let block = *self.names.get(new).ok_or_else(unknown)?;
        self.former_names.insert(old.into(), block);
        Ok(())
    }

    /// Every state of every declared block, in the order of declaration.
    pub fn states(&self) -> &[BlockKey] {
        &self.states
    }

    /// The name of every declared block, sorted.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.keys().map(String::as_str)
    }

    /// Whether a block of this name is declared.
    pub fn declares(&self, name: &str) -> bool {
        self.block_named(name).is_some()
    }

    /// Checks a key against its block's declaration, and fills in the properties that it leaves out.
    pub fn complete(&self, key: &BlockKey) -> Result<BlockKey, KeyError> {
        let unknown = || KeyError::unknown_block(key.name(), nearest_name(key.name(), self.names()));
        let block = &self.blocks[self.block_named(key.name()).ok_or_else(unknown)?];
        Ok(self.states[block.first + block.strict(key)?].clone())
    }

    /// What any key means: a declared one, one of Minecraft's, `color:rrggbb`, or else a placeholder.
    pub fn describe(&self, key: &BlockKey) -> BlockState {
        self.spec(key).describe()
    }

    /// The tile with this hash, if any look uses it. The first call paints them all.
    pub fn tile(&self, hash: TileHash) -> Option<&Tile> {
        self.tile_map().get(&hash)
    }

    /// Every tile that a look can use, in the order of their hashes.
    pub fn tiles(&self) -> impl Iterator<Item = &Tile> {
        self.tile_map().values()
    }

    /// The place of a key's block, and the state of it that the key acts as.
    pub(crate) fn locate(&self, key: &BlockKey) -> Option<(usize, usize)> {
        self.block_named(key.name()).map(|block| (block, self.blocks[block].lenient(key)))
    }

    pub(crate) fn spec<'a>(&'a self, key: &'a BlockKey) -> Spec<'a> {
        self.locate(key).map_or_else(|| foreign::spec(key), |(block, state)| self.declared_spec(block, state))
    }

    pub(crate) fn declared_spec(&self, block: usize, state: usize) -> Spec<'_> {
        let block = &self.blocks[block];
        block.spec(state, &self.states[block.first + state])
    }

    fn block_named(&self, name: &str) -> Option<usize> {
        self.names.get(name).or_else(|| self.former_names.get(name)).copied()
    }

    fn add(&mut self, def: BlockDef) -> Result<(), DeclareError> {
        if self.declares(&def.name) {
            return Err(DeclareError::at(
                &[],
                "a block of this name is already declared; choose another name",
            ));
        }
        if def.name.starts_with("minecraft:") || def.name.starts_with("color:") {
            return Err(DeclareError::at(
                &[],
                "minecraft: and color: are kept for imports; choose another name",
            ));
        }
        let block = Declared::new(def, self.states.len())?;
        let keys = block.keys().map_err(|error| DeclareError::at(&["properties"], error))?;
        if self.states.len() + keys.len() > MAX_DECLARED_STATES {
            let problem =
                format!("with it, all blocks have over {MAX_DECLARED_STATES} states, which is the limit");
            return Err(DeclareError::at(&[], problem));
        }
        self.states.extend(keys);
        self.names.insert(block.name.clone(), self.blocks.len());
        self.blocks.push(block);
        self.tiles.take();
        Ok(())
    }

    fn tile_map(&self) -> &BTreeMap<TileHash, Tile> {
        self.tiles.get_or_init(|| {
            let declared =
                self.blocks.iter().flat_map(Declared::all_settings).flat_map(|own| own.all_textures());
            let tiles = declared.chain(foreign::WHITE.all()).map(|texture| texture.tile());
            tiles.map(|tile| (tile.hash(), tile.clone())).collect()
        })
    }
}
