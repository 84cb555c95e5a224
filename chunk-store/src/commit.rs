//! Writing a world.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use worldd_data::PlayerChanges;
use worldd_voxel::{BlockKey, ChunkPos, ColumnPos, PlayerId, Snapshot};

use crate::edits::put_places;
use crate::keys::{self, Key};
use crate::player_values::put_values;
use crate::records::{Stored, is_sound, numbered, seal, to_json};
use crate::stage::entries;
use crate::trees::put_nodes;
use crate::{
    Author, Batch, Database, EditKind, EditRecord, Engine, NodeWrites, Piece, PlayerRecord, Receipt,
    RequestKey, StoreError, Sweep, WorldMeta, WorldReader,
};

/// All that changed in a world over some whole ticks. It is stored atomically.
#[derive(Clone, Debug, Default)]
pub struct Commit {
    /// The settings and counters afterwards.
    pub meta: WorldMeta,
    /// The last entries of the block table, which now has `meta.block_states`.
    pub new_keys: Vec<BlockKey>,
    /// Chunks to store, whatever is there.
    pub edited: Vec<(ChunkPos, Arc<Snapshot>)>,
    /// Chunks to store only where nothing is stored yet, so that they can never replace an edit.
    pub generated: Vec<(ChunkPos, Arc<Snapshot>)>,
    /// Players' records.
    pub players: Vec<(PlayerId, PlayerRecord)>,
    /// Changes to players' values, in order.
    pub values: Vec<(PlayerId, PlayerChanges)>,
    /// Persistent nodes, and players' traits.
    pub nodes: NodeWrites,
    /// The answers to the requests that these changes come from.
    pub receipts: Vec<(RequestKey, Receipt)>,
    /// The edits, by number.
    pub edits: Vec<(u64, EditRecord)>,
    /// What each edit found in each chunk, from [`Before::encode`](crate::Before::encode).
    pub changes: Vec<(ChunkPos, u64, Vec<u8>)>,
    /// The names that players edit under.
    pub names: Vec<(PlayerId, String)>,
    /// History to remove.
    pub sweep: Sweep,
    /// Clipboards, each an encoded volume.
    pub clipboards: Vec<(Author, Vec<u8>)>,
    /// Columns' light, each with the revision of the world that it was made from.
    pub light: Vec<(ColumnPos, u64, Vec<u8>)>,
    /// Whether to drop all pieces that earlier commits staged.
    pub drop_staged: bool,
    /// Pieces of a job, by number, which no reader sees yet.
    pub staged: Vec<(u32, Piece)>,
    /// Pieces to move into place, from this commit or an earlier one, each after the number of its edit.
    pub moved: Vec<(u64, u32)>,
}

impl Commit {
    /// A commit of nothing but the settings.
    pub fn new(meta: WorldMeta) -> Self {
        Self { meta, ..Self::default() }
    }
}

/// Some of a world's keys and values, as they are stored.
pub type Records = Vec<(Bytes, Bytes)>;

/// One world in a database.
pub struct WorldStore {
    pub(crate) engine: Arc<dyn Engine>,
    /// Receipts before this generation have been removed. The lock also keeps commits apart, since each reads
    /// the column records that it updates.
    oldest_receipts: Mutex<u32>,
}

impl WorldStore {
    /// Opens a world, if the database has one of that name.
    pub fn open(database: &dyn Database, name: &str) -> Result<Option<Self>, StoreError> {
        Ok(database.open(name)?.map(Self::on))
    }

    /// Makes a world with no chunks, and air as its only block.
    pub fn create(database: &dyn Database, name: &str, meta: WorldMeta) -> Result<Self, StoreError> {
        let mut first = Batch::default();
        put(&mut first, Key::Meta, &to_json(&WorldMeta { block_states: 1, ..meta }));
        database.create(name, first).map(Self::on)
    }

    /// A world with no name and no records, for [`WorldStore::load`] or a first commit.
    pub fn scratch(database: &dyn Database) -> Result<Self, StoreError> {
        database.scratch().map(Self::on)
    }

    /// A copy as of the last finished commit. One with no name is never synced, and goes when it is dropped.
    pub fn fork(&self, name: Option<&str>) -> Result<Self, StoreError> {
        self.engine.fork(name).map(Self::on)
    }

    /// Puts a copy in the place of the world of a name, in one write, or makes it that world if there is none. Players'
    /// values belong to the database, so this world's give way to that one's. No room may have that one open.
    pub fn install(&self, database: &dyn Database, name: &str) -> Result<(), StoreError> {
        let values = keys::PLAYER_VALUES;
        let mut batch = Batch { removals: vec![values.start.into()..values.end.into()], ..Batch::default() };
        if let Some(old) = database.open(name)? {
            // Damage must not keep a world from being replaced.
            old.view().scan_past_damage(values, &mut |key, value| {
                batch.puts.extend(is_sound(key, value).then(|| (key.into(), value.into())));
                Ok(())
            })?;
        }
        self.engine.write(batch)?;
        self.engine.fork_over(name)
    }

    /// Hands over every record, some at a time, but for players' values, which belong to the database.
    pub fn dump(&self, take: &mut dyn FnMut(Records) -> Result<(), StoreError>) -> Result<(), StoreError> {
        const BATCH_BYTES: usize = 1 << 20;
        let (mut records, mut bytes) = (Vec::new(), 0);
        self.engine.view().scan(keys::ALL, &mut |key, value| {
            if !matches!(Key::parse(key), Some(Key::PlayerValue(..))) {
                records.push((Bytes::copy_from_slice(key), Bytes::copy_from_slice(value)));
                bytes += key.len() + value.len();
            }
            if bytes >= BATCH_BYTES {
                bytes = 0;
                take(std::mem::take(&mut records))?;
            }
            Ok(())
        })?;
        take(records)
    }

    /// Stores what [`WorldStore::dump`] gave, unchecked.
    pub fn load(&self, records: Records) -> Result<(), StoreError> {
        let puts = records.into_iter().map(|(key, value)| (key.into(), value.into()));
        let puts = puts.filter(|(key, _): &(Vec<u8>, _)| keys::ALL.contains(&&key[..])).collect();
        self.engine.write(Batch { puts, ..Batch::default() })
    }

    /// What the world takes on disk, with all that it shares with forks. `compact` first rewrites that without what is outdated.
    pub fn disk_bytes(&self, compact: bool) -> Result<u64, StoreError> {
        self.engine.disk_bytes(compact)
    }

    /// The world as of the last finished commit.
    pub fn read(&self) -> WorldReader<'_> {
        WorldReader::new(self.engine.view())
    }

    /// Stores a commit, and returns once it is durable.
    pub fn commit(&self, commit: &Commit) -> Result<(), StoreError> {
        let mut oldest_receipts = self.oldest_receipts.lock();
        let mut batch = Batch::default();
        put(&mut batch, Key::Meta, &to_json(&commit.meta));
        for (id, key) in (commit.meta.block_states - commit.new_keys.len() as u32..).zip(&commit.new_keys) {
            put(&mut batch, Key::Block(id), key.as_str().as_bytes());
        }
        self.put_chunks(commit, &mut batch)?;
        put_history(commit, &mut batch);
        put_nodes(&commit.nodes, &mut batch);
        commit.values.iter().for_each(|(id, changes)| put_values(*id, changes, &mut batch));
        commit
            .clipboards
            .iter()
            .for_each(|(author, volume)| put(&mut batch, Key::Clipboard(*author), volume));
        for (column, revision, light) in &commit.light {
            put(&mut batch, Key::Light(*column), &numbered(*revision, light));
        }
        for (id, record) in &commit.players {
            put(&mut batch, Key::Player(*id), &to_json(record));
        }
        for &(request, receipt) in &commit.receipts {
            put(
                &mut batch,
                Key::Receipt { generation: Receipt::generation(receipt.edit), request },
                &receipt.encode(),
            );
        }
        let keep_from = Receipt::generation(commit.meta.edits).saturating_sub(1);
        if std::mem::replace(&mut *oldest_receipts, keep_from) < keep_from {
            batch.removals.push(keys::receipts_before(keep_from));
        }
        self.engine.write(batch)
    }

    /// The world that an engine holds.
    pub fn on(engine: Arc<dyn Engine>) -> Self {
        Self { engine, oldest_receipts: Mutex::new(0) }
    }

    fn put_chunks(&self, commit: &Commit, batch: &mut Batch) -> Result<(), StoreError> {
        let reader = self.read();
        let mut columns = Columns { reader: &reader, revision: commit.meta.revision, known: BTreeMap::new() };
        if commit.drop_staged {
            batch.removals.push(keys::STAGE.start.into()..keys::STAGE.end.into());
        }
        let mut staged: BTreeMap<_, _> =
            commit.staged.iter().map(|(number, piece)| (*number, piece)).collect();
        for &(edit, number) in &commit.moved {
            let key = Key::Staged(number);
            let piece = match staged.remove(&number) {
                Some(piece) => Cow::Borrowed(&piece.bytes),
                None => {
                    batch.deletions.push(key.bytes());
                    Cow::Owned(reader.required(key, |bytes| Ok(bytes.to_vec()))?)
                }
            };
            let mut entries = entries(&piece).map_err(|cause| key.damage(cause))?;
            entries.iter().try_for_each(|entry| columns.put(entry.pos, entry.chunk, true, batch))?;
            entries.retain(|entry| !entry.before.is_empty());
            entries.iter().for_each(|entry| put(batch, Key::Change(entry.pos, edit), entry.before));
            if !entries.is_empty() {
                let mut places = Vec::new();
                put_places(entries.iter().map(|entry| entry.pos), &mut places);
                put(batch, Key::Places(edit, number), &places);
            }
        }
        staged.into_iter().for_each(|(number, piece)| put(batch, Key::Staged(number), &piece.bytes));

        for (chunks, edited) in [(&commit.edited, true), (&commit.generated, false)] {
            let dense = commit.meta.settings.dense;
            chunks
                .iter()
                .try_for_each(|(pos, chunk)| columns.put(*pos, chunk.stored(dense), edited, batch))?;
        }
        for (key, _) in commit.nodes.trees.iter().filter(|(_, tree)| tree.is_some()) {
            if let Some((_, stored)) = columns.get(key.chunk.column())? {
                stored.may_have_trees = true;
            }
        }
        for (key, _) in commit.nodes.pointers.iter().filter(|(_, is_put)| **is_put) {
            if let Some((_, stored)) = columns.get(key.chunk.column())? {
                stored.may_have_pointers = true;
            }
        }
        for (column, change) in columns.known {
            if let Some((_, after)) = change.filter(|(before, after)| before != after) {
                put(batch, Key::Column(column), &after.encode());
            }
        }
        Ok(())
    }
}

/// The column records that a commit touches.
struct Columns<'a> {
    reader: &'a WorldReader<'a>,
    revision: u64,
    /// Each one before and after, or `None` for a damaged one, which is kept as it is.
    known: BTreeMap<ColumnPos, Option<(Stored, Stored)>>,
}

impl Columns<'_> {
    fn get(&mut self, column: ColumnPos) -> Result<&mut Option<(Stored, Stored)>, StoreError> {
        Ok(match self.known.entry(column) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(match self.reader.stored(column) {
                Ok(stored) => Some((stored, stored)),
                Err(StoreError::Damaged(_)) => None,
                Err(error) => return Err(error),
            }),
        })
    }

    fn put(
        &mut self,
        pos: ChunkPos,
        chunk: &[u8],
        edited: bool,
        batch: &mut Batch,
    ) -> Result<(), StoreError> {
        let revision = self.revision;
        let column = self.get(pos.column())?;
        if edited || column.is_some_and(|(_, stored)| !stored.contains(pos.y)) {
            put(batch, Key::Chunk(pos), chunk);
            if let Some((_, stored)) = column {
                stored.insert(pos.y);
                stored.revision = if edited { revision } else { stored.revision };
            }
        }
        Ok(())
    }
}

fn put_history(commit: &Commit, batch: &mut Batch) {
    for (edit, record) in &commit.edits {
        put(batch, Key::Edit(*edit), &record.encode());
        let has_nodes = || commit.nodes.edits.iter().any(|(other, _)| other == edit);
        if record.cells > 0 || record.kind != EditKind::Edit || has_nodes() {
            put(batch, Key::Authored(record.author, *edit), &[]);
        }
    }
    commit.changes.iter().for_each(|(pos, edit, before)| put(batch, Key::Change(*pos, *edit), before));
    for (id, name) in &commit.names {
        let key = Key::Name(*id, crc32c::crc32c(name.as_bytes()));
        put(batch, key, &numbered(commit.meta.edited_at, name.as_bytes()));
    }
    batch.deletions.extend_from_slice(&commit.sweep.keys);
}

pub(crate) fn put(batch: &mut Batch, key: Key, payload: &[u8]) {
    let key = key.bytes();
    let value = seal(&key, payload);
    batch.puts.push((key, value));
}
