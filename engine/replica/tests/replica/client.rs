//! A client that does just what `docs/protocol.md` says, and panics at anything that it forbids.

use std::collections::BTreeMap;

use bytes::Bytes;
use worldd_protocol::records::*;
use worldd_protocol::{Channel, MAX_DATAGRAM_BYTES, MAX_SERVER_FRAME_BYTES, ServerMessage};
use worldd_schema::{NodeId, Transform};
use worldd_voxel::{Chunk, ChunkPos, Reader, delta_cells};

/// By field: the tick of its value, and the value if there is one.
type Values = BTreeMap<u8, (u64, Vec<u8>)>;

#[derive(Debug)]
pub struct Node {
    pub id: NodeId,
    entered: u64,
    pub parent: Option<Handle>,
    pub place: Place,
    pub place_tick: u64,
    pub name: String,
    pub tags: Vec<String>,
    pub owned: bool,
    /// With the tick of each one's record.
    pub traits: BTreeMap<u8, (u64, Values)>,
    pub blocks: Option<BTreeMap<ChunkPos, (u64, Chunk)>>,
    pub is_whole: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Entered(NodeId),
    Left(NodeId),
    /// Each with its tick, and whether it came in a record.
    Placed(NodeId, u64, Place, bool),
    Field(NodeId, u8, u8, Vec<u8>, bool),
    Own(OwnState, Channel),
    Command(u8, Bytes),
    Chunk(ChunkPos),
    Delta(ChunkPos),
    WaitedForKeys(u64),
    Written(u64),
}

#[derive(Debug, Default)]
pub struct Client {
    pub nodes: BTreeMap<Handle, Node>,
    pub events: Vec<Event>,
    pub dropped_for_reuse: usize,
    nodes_frames: u64,
}

impl Client {
    pub fn node(&self, id: NodeId) -> Option<&Node> {
        self.nodes.values().find(|node| node.id == id)
    }

    pub fn world_transform(&self, node: &Node) -> Transform {
        let local = node.place.transform;
        match node.place.anchor {
            Anchor::World => local,
            Anchor::Parent(parent) => self.world_transform(&self.nodes[&parent]).then(local),
            Anchor::Carrier(carrier) => {
                let carrier = self.world_transform(&self.nodes[&carrier]);
                Transform::at(carrier.point(local.position)).looking(carrier.yaw() + local.yaw(), local.pitch)
            }
        }
    }

    pub fn receive(&mut self, channel: Channel, frame: &Bytes) {
        assert!(
            frame.len()
                <= if channel == Channel::Datagram { MAX_DATAGRAM_BYTES } else { MAX_SERVER_FRAME_BYTES }
        );
        match (ServerMessage::decode(frame).unwrap().message, channel) {
            (ServerMessage::Movement { tick, data, own }, _) => {
                assert!(!data.is_empty() || !own.is_empty());
                self.events
                    .extend((!own.is_empty()).then(|| Event::Own(OwnState::take(&own).unwrap(), channel)));
                let entries = MovementReader::new(tick, &data).unwrap();
                if entries.header.nodes_before > self.nodes_frames {
                    self.dropped_for_reuse += 1;
                } else {
                    entries.for_each(|entry| _ = self.entry(tick, entry.unwrap()));
                }
            }
            (ServerMessage::Nodes { tick, data }, Channel::Updates) => {
                let mut reader = Reader(&data);
                assert!(!reader.is_empty());
                while !reader.is_empty() {
                    self.record(tick, NodeRecord::take(tick, &mut reader).unwrap());
                }
                self.nodes_frames += 1;
            }
            (ServerMessage::Command { index, data }, Channel::Updates) => {
                self.events.push(Event::Command(index, data))
            }
            (ServerMessage::Chunks { grid, data, .. }, Channel::Updates) => {
                let (mut reader, mut positions) = (Reader(&data), PositionList::default());
                while !reader.is_empty() {
                    let ChunkRecord { pos, version, chunk } =
                        ChunkRecord::take(&mut positions, &mut reader).unwrap();
                    self.blocks(grid).insert(pos, (version, Chunk::decode(chunk).unwrap()));
                    self.events.push(Event::Chunk(pos));
                }
            }
            (ServerMessage::Deltas { grid, chunk_frames_before, data, .. }, Channel::Updates) => {
                self.events.push(Event::WaitedForKeys(chunk_frames_before));
                let mut reader = Reader(&data);
                while !reader.is_empty() {
                    let delta = DeltaRecord::take(&mut reader).unwrap();
                    let (version, chunk) = self.blocks(grid).get_mut(&delta.pos).unwrap();
                    assert_eq!(std::mem::replace(version, delta.to_version), delta.from_version);
                    delta_cells(delta.cells)
                        .map(Result::unwrap)
                        .for_each(|(at, state)| _ = chunk.set(at, state));
                    self.events.push(Event::Delta(delta.pos));
                }
            }
            other => panic!("unexpected {other:?}"),
        }
    }

    fn blocks(&mut self, grid: u64) -> &mut BTreeMap<ChunkPos, (u64, Chunk)> {
        self.nodes.values_mut().find(|node| node.id.0 == grid).unwrap().blocks.as_mut().unwrap()
    }

    fn entry(&mut self, tick: u64, entry: MovementEntry<'_>) -> Option<()> {
        let held = |handle: Handle| self.nodes.get(&handle).filter(|node| node.entered <= tick);
        match entry {
            MovementEntry::Place { handle, place } => {
                anchor_of(place).map_or(Some(()), |anchor| held(anchor).map(drop))?;
                held(handle).filter(|node| node.parent == parent_of(place))?;
                self.place(tick, handle, place, false);
            }
            MovementEntry::Field { handle, trait_index, field, value } => {
                held(handle)?.traits.get(&trait_index)?;
                self.field(tick, handle, [trait_index, field], value, false);
            }
        }
        Some(())
    }

    fn record(&mut self, tick: u64, record: NodeRecord<'_>) {
        match record {
            NodeRecord::Enter { handle, id, place } => {
                assert!(
                    self.node(id).is_none() && anchor_of(place).is_none_or(|to| self.nodes.contains_key(&to))
                );
                let (parent, name, tags, traits) =
                    (parent_of(place), String::new(), Vec::new(), BTreeMap::new());
                let (entered, place_tick, owned, blocks, is_whole) = (tick, tick, false, None, false);
                let node = Node {
                    id,
                    entered,
                    parent,
                    place,
                    place_tick,
                    name,
                    tags,
                    owned,
                    traits,
                    blocks,
                    is_whole,
                };
                assert!(self.nodes.insert(handle, node).is_none());
                self.events.push(Event::Entered(id));
            }
            NodeRecord::Leave { handle } => {
                self.events.push(Event::Left(self.nodes.remove(&handle).unwrap().id));
                // Their places are wrong now, which shows unless the server sends new ones.
                for node in self.nodes.values_mut().filter(|node| anchor_of(node.place) == Some(handle)) {
                    (node.parent, node.place.anchor) = (None, Anchor::World);
                }
            }
            NodeRecord::Place { handle, place } => {
                assert!(anchor_of(place).is_none_or(|anchor| self.nodes.contains_key(&anchor)));
                let mut ancestors = std::iter::successors(parent_of(place), |above| self.nodes[above].parent);
                assert!(!ancestors.any(|above| above == handle), "a node is its own ancestor");
                self.place(tick, handle, place, true);
            }
            NodeRecord::Labels { handle, name, tags } => {
                let node = self.held(handle);
                (node.name, node.tags) = (name.into(), tags.into_iter().map(Into::into).collect());
            }
            NodeRecord::Owned { handle, owned } => self.held(handle).owned = owned,
            NodeRecord::Trait { handle, trait_index, present } => {
                let traits = &mut self.held(handle).traits;
                _ = if present {
                    traits.insert(trait_index, (tick, Values::new()))
                } else {
                    traits.remove(&trait_index)
                };
            }
            NodeRecord::Field { handle, trait_index, field, value } => {
                self.field(tick, handle, [trait_index, field], value, true);
            }
            NodeRecord::Blocks { handle, blocks: Blocks::Whole } => self.held(handle).is_whole = true,
            NodeRecord::Blocks { handle, blocks } => {
                let node = self.held(handle);
                (node.blocks, node.is_whole) = ((blocks == Blocks::Coming).then(BTreeMap::new), false);
            }
            NodeRecord::Written { count } => self.events.push(Event::Written(count)),
        }
    }

    fn place(&mut self, tick: u64, handle: Handle, place: Place, reliable: bool) {
        let node = self.nodes.get_mut(&handle).unwrap();
        if std::mem::replace(&mut node.parent, parent_of(place)) != node.parent || tick >= node.place_tick {
            (node.place, node.place_tick) = (place, tick);
            self.events.push(Event::Placed(node.id, tick, place, reliable));
        }
    }

    fn field(
        &mut self,
        tick: u64,
        handle: Handle,
        [trait_index, field]: [u8; 2],
        value: &[u8],
        reliable: bool,
    ) {
        let node = self.nodes.get_mut(&handle).unwrap();
        let (since, values) = node.traits.get_mut(&trait_index).unwrap();
        if tick >= values.get(&field).map_or(*since, |(tick, _)| *tick) {
            values.insert(field, (tick, value.to_vec()));
            self.events.push(Event::Field(node.id, trait_index, field, value.to_vec(), reliable));
        }
    }

    fn held(&mut self, handle: Handle) -> &mut Node {
        self.nodes.get_mut(&handle).unwrap()
    }
}

pub fn anchor_of(place: Place) -> Option<Handle> {
    match place.anchor {
        Anchor::World => None,
        Anchor::Parent(handle) | Anchor::Carrier(handle) => Some(handle),
    }
}

fn parent_of(place: Place) -> Option<Handle> {
    anchor_of(place).filter(|handle| place.anchor == Anchor::Parent(*handle))
}
