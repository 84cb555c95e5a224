//! Group commit. While one commit is on its way to the disk, the next gathers all that changes.

use std::collections::BTreeMap;
use std::sync::Arc;

use worldd_chunk_store::{Commit, NodeWrites, PlayerRecord, WorldMeta};
use worldd_voxel::{BlockTable, ChunkPos, ColumnPos, PlayerId, Snapshot};

use crate::requests::RequestId;
use crate::residency::Slab;
use crate::{AdminError, AdminReply, CallId};

#[derive(Debug, Default)]
pub struct Ledger {
    pub open: Page,
    on_its_way: Option<Release>,
    /// How many commits are durable, since the world was opened.
    durable: u64,
    /// While this is above 0, the open page is not closed.
    pub holds: u32,
    /// Whether it never closes a page, since the store takes no writes.
    is_frozen: bool,
    /// Answers that wait until what they tell of is durable.
    pub reads: Vec<(Barrier, CallId, Result<AdminReply, AdminError>)>,
}

/// A moment in a ledger, which passes once all that was done before it is durable.
#[derive(Clone, Copy, Debug, Default)]
pub struct Barrier(u64);

/// What the next commit will hold.
#[derive(Debug, Default)]
pub struct Page {
    pub edited: BTreeMap<ChunkPos, Arc<Snapshot>>,
    /// These three are riders: they go with the next commit, and cause none.
    pub players: BTreeMap<PlayerId, PlayerRecord>,
    pub nodes: NodeWrites,
    pub has_new_meta: bool,
    /// All else. It is `None` while there is none.
    rest: Option<Commit>,
    pub release: Release,
}

/// What waits for a commit to be durable.
#[derive(Debug, Default)]
pub struct Release {
    /// One pin for each unsaved chunk, so that the cache can't drop it.
    pub pins: Vec<Slab>,
    pub players: Vec<PlayerId>,
    pub edited: Vec<ChunkPos>,
    pub generated: Vec<ChunkPos>,
    pub answers: Vec<(RequestId, AdminReply)>,
}

impl Ledger {
    pub fn new(is_frozen: bool) -> Self {
        Self { is_frozen, holds: is_frozen.into(), ..Self::default() }
    }

    /// Closes the open page, unless it is blank or a commit is on its way.
    pub fn close(&mut self, meta: &mut WorldMeta, table: &BlockTable) -> Option<Commit> {
        if self.is_frozen {
            // The history of a game's writes would pile up.
            self.open.rest = None;
        }
        if !self.is_due() {
            return None;
        }
        let Page { edited, players, nodes, rest, mut release, .. } = std::mem::take(&mut self.open);
        let new_keys = table.keys()[meta.block_states as usize..].to_vec();
        meta.block_states = table.keys().len() as u32;
        meta.revision += 1;
        (release.players, release.edited) =
            (players.keys().copied().collect(), edited.keys().copied().collect());
        release.generated = rest.iter().flat_map(|rest| &rest.generated).map(|(pos, _)| *pos).collect();
        self.on_its_way = Some(release);
        let (edited, players) = (edited.into_iter().collect(), players.into_iter().collect());
        Some(Commit { meta: meta.clone(), new_keys, edited, players, nodes, ..rest.unwrap_or_default() })
    }

    /// Whether the open page can be closed now.
    pub fn is_due(&self) -> bool {
        self.is_free() && !self.open.is_blank()
    }

    /// Whether nothing keeps the next commit from setting out.
    pub fn is_free(&self) -> bool {
        self.on_its_way.is_none() && self.holds == 0
    }

    /// The next commit, for all but its edited chunks, players and nodes. Asking for it makes sure that there is one.
    pub fn next(&mut self) -> &mut Commit {
        self.open.rest.get_or_insert_default()
    }

    pub fn committed(&mut self) -> Release {
        self.durable += 1;
        self.on_its_way.take().unwrap_or_default()
    }

    pub fn take_durable_reads(&mut self) -> impl Iterator<Item = (CallId, Result<AdminReply, AdminError>)> {
        self.reads
            .extract_if(.., |(barrier, ..)| self.durable >= barrier.0)
            .map(|(_, call, reply)| (call, reply))
    }

    pub fn barrier(&self) -> Barrier {
        Barrier(self.durable + u64::from(self.on_its_way.is_some()) + u64::from(!self.open.is_blank()))
    }

    /// The moment that passes with the next commit, whether or not anything has caused one yet.
    pub fn after_next(&self) -> Barrier {
        Barrier(self.durable + u64::from(self.on_its_way.is_some()) + 1)
    }

    pub fn has_riders(&self) -> bool {
        !self.open.players.is_empty() || !self.open.nodes.trees.is_empty() || self.open.has_new_meta
    }

    pub fn has_passed(&self, barrier: Barrier) -> bool {
        self.durable >= barrier.0
    }

    /// Whether the store does not have some edit to a column yet.
    pub fn holds_column(&self, column: ColumnPos) -> bool {
        let chunks = column.chunk(i32::MIN)..=column.chunk(i32::MAX);
        let on_its_way =
            |release: &Release| release.edited.binary_search_by_key(&column, |pos| pos.column()).is_ok();
        self.open.edited.range(chunks).next().is_some() || self.on_its_way.as_ref().is_some_and(on_its_way)
    }

    /// Whether the store does not have a player's latest record yet.
    pub fn holds_player(&self, id: PlayerId) -> bool {
        let on_its_way =
            self.on_its_way.as_ref().is_some_and(|release| release.players.binary_search(&id).is_ok());
        on_its_way || self.open.players.contains_key(&id)
    }

    pub fn is_settled(&self) -> bool {
        self.on_its_way.is_none() && self.open.is_blank()
    }
}

impl Page {
    fn is_blank(&self) -> bool {
        self.edited.is_empty() && self.rest.is_none() && self.release.answers.is_empty()
    }
}
