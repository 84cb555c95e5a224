//! A world's table of keys, with what each state means.

use std::sync::{Arc, OnceLock};

use worldd_voxel::{BlockKey, BlockTable, Face, KeyError, Optics, StateId, Walls};

use crate::declared::Declared;
use crate::settle::Role;
use crate::{BlockState, DrawMode, Registry, foreign};

/// A world's table with what each state means. Rooms and workers share it in an `Arc`.
///
/// An id that the table lacks acts as a placeholder.
#[derive(Clone, Debug)]
pub struct Catalog {
    registry: Arc<Registry>,
    table: BlockTable,
    optics: Vec<Optics>,
    walls: Arc<Walls>,
    entries: Vec<Entry>,
    /// The id of each of the registry's states.
    ids: Arc<[StateId]>,
    unknown: Entry,
}

/// What the rules need to know of a state.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub key: BlockKey,
    /// The place of its block in the registry, and its state of that block.
    pub declared: Option<(usize, usize)>,
    pub role: Role,
    pub is_replaceable: bool,
    pub is_usable: bool,
    /// A bit for each face that others can join or hang on.
    pub solid: u8,
    is_wall: bool,
    described: OnceLock<Arc<BlockState>>,
}

impl Catalog {
    /// Adds every declared state to a world's table.
    pub fn new(registry: Arc<Registry>, mut table: BlockTable) -> Result<Self, KeyError> {
        let ids = registry.states().iter().map(|key| table.intern(key)).collect::<Result<_, _>>()?;
        let (unknown, _) = Entry::new(&registry, &BlockKey::new("unknown:state", [])?);
        let (entries, optics): (Vec<_>, _) =
            table.keys().iter().map(|key| Entry::new(&registry, key)).unzip();
        let walls = Arc::new(Walls::new(entries.iter().map(|entry| entry.is_wall).collect()));
        Ok(Self { registry, table, optics, walls, entries, ids, unknown })
    }

    /// The keys and their ids.
    pub fn table(&self) -> &BlockTable {
        &self.table
    }

    /// The declared blocks.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// The id of a key, which is added if it is new.
    pub fn intern(&mut self, key: &BlockKey) -> Result<StateId, KeyError> {
        let id = self.table.intern(key)?;
        if id.index() == self.entries.len() {
            let (entry, optics) = Entry::new(&self.registry, key);
            Arc::make_mut(&mut self.walls).push(entry.is_wall);
            self.entries.push(entry);
            self.optics.push(optics);
        }
        Ok(id)
    }

    /// The key that a user's text means, without adding it.
    ///
    /// An undeclared key passes if the world already has it, or if it has a namespace (`minecraft:stone`).
    /// Any other is taken for a misspelling.
    pub fn resolve(&self, text: &str) -> Result<BlockKey, KeyError> {
        let key: BlockKey = text.parse()?;
        let is_kept = self.table.id(key.as_str()).is_some();
        if !self.registry.declares(key.name()) && (is_kept || key.name().contains(':')) {
            return Ok(key);
        }
        self.registry.complete(&key).or_else(|error| if is_kept { Ok(key) } else { Err(error) })
    }

    /// What each state does to light, by its id.
    pub fn optics(&self) -> &[Optics] {
        &self.optics
    }

    /// Which states can be neither seen nor walked through.
    pub fn walls(&self) -> &Arc<Walls> {
        &self.walls
    }

    /// All that a client needs of a state. It is built on first use.
    pub fn describe(&self, state: StateId) -> Arc<BlockState> {
        let entry = self.entry(state);
        entry.described.get_or_init(|| Arc::new(self.registry.describe(&entry.key))).clone()
    }

    /// The key that a state acts as: with defaults for properties added since it was stored, and without those
    /// that are gone.
    pub fn effective_key(&self, state: StateId) -> &BlockKey {
        &self.entry(state).key
    }

    /// Whether two states are equal but for the joins and the stair shape, which settling sets.
    pub fn same_block(&self, a: StateId, b: StateId) -> bool {
        let unsettled = |state| {
            let entry = self.entry(state);
            entry.declared.map(|(block, state)| (block, entry.role.unjoined().unwrap_or(state)))
        };
        a == b || unsettled(a).is_some_and(|a| Some(a) == unsettled(b))
    }

    /// Whether settling can change a state. A door also grows into the free cell above it.
    pub fn is_reactive(&self, state: StateId) -> bool {
        self.entry(state).role != Role::Inert
    }

    pub(crate) fn entry(&self, state: StateId) -> &Entry {
        self.entries.get(state.index()).unwrap_or(&self.unknown)
    }

    pub(crate) fn block(&self, state: StateId) -> Option<&Declared> {
        self.entry(state).declared.map(|(block, _)| &self.registry.blocks[block])
    }

    /// Another state of the same block. A stored key stays as it is if it already acts as that one.
    pub(crate) fn sibling(&self, of: StateId, state: usize) -> StateId {
        match self.entry(of).declared {
            Some((block, own)) if own != state => self.ids[self.registry.blocks[block].first + state],
            _ => of,
        }
    }

    /// A declared state with some values changed.
    pub(crate) fn with(&self, of: StateId, values: &[(&str, &str)]) -> StateId {
        let Some((block, state)) = self.entry(of).declared else { return of };
        let block = &self.registry.blocks[block];
        self.sibling(of, values.iter().fold(state, |state, (name, value)| block.with(state, name, value)))
    }

    pub(crate) fn value(&self, of: StateId, name: &str) -> &str {
        crate::spec::value(self.effective_key(of), name)
    }
}

impl Entry {
    pub fn is_solid(&self, face: Face) -> bool {
        self.solid >> face as u8 & 1 == 1
    }

    fn new(registry: &Registry, key: &BlockKey) -> (Self, Optics) {
        let declared = registry.locate(key);
        let spec = declared
            .map_or_else(|| foreign::spec(key), |(block, state)| registry.declared_spec(block, state));
        let entry = Self {
            key: spec.key.clone(),
            declared,
            role: declared
                .map_or(Role::Inert, |(block, state)| Role::new(&registry.blocks[block], state, &spec)),
            is_replaceable: spec.is_replaceable(),
            is_usable: spec.is_usable(),
            solid: spec.solid_faces(),
            is_wall: spec.mode() == DrawMode::Opaque
                && spec.settings.parts.is_none()
                && spec.solid_faces() == 63,
            described: OnceLock::new(),
        };
        (entry, spec.optics())
    }
}
