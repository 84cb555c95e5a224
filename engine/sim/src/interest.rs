//! A room's nodes, in a grid of cells. What a cell has to tell is encoded once, whoever sees it.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use glam::DVec3;
use worldd_protocol::records::{NodeRecord, put_movement};
use worldd_schema::{Kind, Schema, Transform, Value};
use worldd_voxel::{BlockKey, BlockPos, ColumnPos, PlayerId};

/// Groups this small fill datagrams with little left over.
const NODES_PER_GROUP: usize = 20;

/// The traits that nodes can have. Records name them by index.
pub fn trait_schemas() -> Vec<Schema> {
    let player = Schema::new("player", [("id", Kind::Text), ("name", Kind::Text)]);
    vec![Transform::schema(), player, Schema::new("held", [("block", Kind::Text)])]
}

/// Two by two columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CellPos(pub i32, pub i32);

impl CellPos {
    pub fn of(column: ColumnPos) -> Self {
        Self(column.x >> 1, column.z >> 1)
    }

    fn containing(point: DVec3) -> Self {
        Self::of(BlockPos::containing(point).chunk().column())
    }
}

/// A node, and the revision of its reliable state. Comparing two lists of these tells what a client must be sent.
pub type Member = (u64, u32);

#[derive(Debug, Default)]
pub struct Interest {
    nodes: HashMap<u64, Node>,
    cells: HashMap<CellPos, Cell>,
    /// The nodes that have not come to rest.
    moving: BTreeSet<u64>,
    last_id: u64,
}

#[derive(Debug)]
struct Node {
    transform: Transform,
    player: Vec<u8>,
    /// An empty hand takes no trait.
    held: Option<BlockKey>,
    revision: u32,
    /// The tick of its last move, unless it has come to rest.
    moved: Option<u64>,
    record: OnceLock<Vec<u8>>,
}

#[derive(Debug, Default)]
pub struct Cell {
    /// Sorted. Copied on write, so a client's copy is still current if it is the same allocation.
    pub members: Arc<Vec<Member>>,
    movement: OnceLock<Vec<Vec<u8>>>,
}

impl Interest {
    pub fn add_player(&mut self, id: PlayerId, name: &str, transform: Transform) -> u64 {
        let mut player = Vec::new();
        [id.to_string(), name.into()].into_iter().for_each(|text| Value::Text(text).encode(&mut player));
        self.last_id += 1;
        self.nodes.insert(
            self.last_id,
            Node { transform, player, held: None, revision: 0, moved: None, record: OnceLock::new() },
        );
        self.enter(CellPos::containing(transform.position), (self.last_id, 0));
        self.last_id
    }

    pub fn remove(&mut self, id: u64) {
        if let Some(node) = self.nodes.remove(&id) {
            self.moving.remove(&id);
            self.exit(CellPos::containing(node.transform.position), id);
        }
    }

    pub fn move_to(&mut self, id: u64, transform: Transform, tick: u64) {
        let Some(node) = self.nodes.get_mut(&id).filter(|node| node.transform != transform) else { return };
        let from = CellPos::containing(std::mem::replace(&mut node.transform, transform).position);
        node.record.take();
        if node.moved.replace(tick).is_none() {
            self.moving.insert(id);
        }
        let (to, member) = (CellPos::containing(transform.position), (id, node.revision));
        if from != to {
            self.exit(from, id);
            self.enter(to, member);
        } else if let Some(cell) = self.cells.get_mut(&to) {
            cell.movement.take();
        }
    }

    pub fn hold(&mut self, id: u64, held: Option<BlockKey>) {
        let Some(node) = self.nodes.get_mut(&id).filter(|node| node.held != held) else { return };
        (node.held, node.revision) = (held, node.revision.wrapping_add(1));
        node.record.take();
        let (cell, member) = (CellPos::containing(node.transform.position), (id, node.revision));
        self.enter(cell, member);
    }

    pub fn position(&self, id: u64) -> Option<DVec3> {
        self.nodes.get(&id).map(|node| node.transform.position)
    }

    /// Puts the nodes that have not moved since a tick to rest. Their last place, which datagrams may have lost,
    /// then goes out reliably.
    pub fn settle(&mut self, still_since: u64) {
        let is_still = |id: &u64| self.nodes[id].moved.is_some_and(|moved| moved <= still_since);
        for id in self.moving.extract_if(.., is_still).collect::<Vec<_>>() {
            let node = self.nodes.get_mut(&id).expect("a moving node exists");
            (node.moved, node.revision) = (None, node.revision.wrapping_add(1));
            let (cell, member) = (CellPos::containing(node.transform.position), (id, node.revision));
            self.enter(cell, member);
        }
    }

    pub fn cell(&self, pos: CellPos) -> Option<&Cell> {
        self.cells.get(&pos)
    }

    /// The whole state of a member of some cell.
    pub fn record(&self, id: u64) -> &[u8] {
        let node = &self.nodes[&id];
        node.record.get_or_init(|| {
            let (mut transform, mut held, mut record) = (Vec::new(), Vec::new(), Vec::new());
            node.transform.encode(DVec3::ZERO, &mut transform);
            let mut traits = vec![(0, &transform[..]), (1, &node.player[..])];
            if let Some(key) = &node.held {
                Value::Text(key.to_string()).encode(&mut held);
                traits.push((2, &held));
            }
            NodeRecord { id, traits }.put(&mut record);
            record
        })
    }

    /// The places of a cell's moving nodes, in groups that each fit a datagram.
    pub fn movement<'a>(&self, pos: CellPos, cell: &'a Cell) -> &'a [Vec<u8>] {
        cell.movement.get_or_init(|| {
            let nodes = cell.members.iter().map(|(id, _)| (*id, &self.nodes[id]));
            let moving: Vec<_> =
                nodes.filter(|(_, node)| node.moved.is_some()).map(|(id, n)| (id, n.transform)).collect();
            let encode = |group| {
                let mut bytes = Vec::with_capacity(64);
                put_movement(pos.0 * 32, pos.1 * 32, group, &mut bytes);
                bytes
            };
            moving.chunks(NODES_PER_GROUP).map(encode).collect()
        })
    }

    /// Adds a member to a cell, or updates its revision there.
    fn enter(&mut self, pos: CellPos, member: Member) {
        let cell = self.cells.entry(pos).or_default();
        cell.movement.take();
        let members = Arc::make_mut(&mut cell.members);
        match members.binary_search_by_key(&member.0, |(id, _)| *id) {
            Ok(index) => members[index] = member,
            Err(index) => members.insert(index, member),
        }
    }

    fn exit(&mut self, pos: CellPos, id: u64) {
        let Some(cell) = self.cells.get_mut(&pos) else { return };
        cell.movement.take();
        Arc::make_mut(&mut cell.members).retain(|(member, _)| *member != id);
        if cell.members.is_empty() {
            self.cells.remove(&pos);
        }
    }
}
