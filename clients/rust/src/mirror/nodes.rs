//! The nodes in view.

use worldd_protocol::ProtocolError;
use worldd_protocol::records::{NodeRecord, take_movement};
use worldd_schema::{DVec3, Transform, Value};
use worldd_voxel::Reader;

use crate::event::Events;
use crate::{Event, Mirror};

/// A node, for as long as the client stays connected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub(crate) u64);

/// A thing that is not a block, such as another player.
#[derive(Clone, Debug)]
pub struct Node {
    transform: Transform,
    /// The values of its other traits, as `(trait, field, value)`.
    fields: Vec<(String, String, Value)>,
    /// The server's tick of `transform`.
    tick: u64,
}

impl Node {
    /// Where it is.
    pub fn transform(&self) -> Transform {
        self.transform
    }

    /// A field of one of its traits other than `transform`, such as `("player", "id")`.
    pub fn field(&self, trait_name: &str, field: &str) -> Option<&Value> {
        self.fields
            .iter()
            .find(|(owner, name, _)| owner == trait_name && name == field)
            .map(|(.., value)| value)
    }

    /// Its name, if it is a player.
    pub fn player_name(&self) -> Option<&str> {
        if let Value::Text(name) = self.field("player", "name")? { Some(name) } else { None }
    }

    /// The key of the block in its hand, if there is one.
    pub fn held(&self) -> Option<&str> {
        if let Value::Text(key) = self.field("held", "block")? { Some(key) } else { None }
    }

    /// Takes a transform unless a later one has overtaken it.
    fn advance(&mut self, id: NodeId, tick: u64, transform: Transform, events: &mut Events) {
        if tick >= self.tick {
            self.tick = tick;
            if std::mem::replace(&mut self.transform, transform) != transform {
                events.stats.node_updates += 1;
                events.push(Event::NodeMoved(id));
            }
        }
    }
}

impl Mirror {
    pub(crate) fn update_nodes(
        &mut self,
        tick: u64,
        data: &[u8],
        events: &mut Events,
    ) -> Result<(), ProtocolError> {
        let mut reader = Reader(data);
        while !reader.is_empty() {
            let record = NodeRecord::take(&mut reader)?;
            let id = NodeId(record.id);
            if record.traits.is_empty() {
                self.nodes.remove(&id).inspect(|_| events.push(Event::NodeRemoved(id)));
            } else if record.id != self.own_node {
                let node = self.decode_node(&record, tick)?;
                if let Some(known) = self.nodes.get_mut(&id) {
                    if std::mem::replace(&mut known.fields, node.fields) != known.fields {
                        events.push(Event::NodeChanged(id));
                    }
                    known.advance(id, tick, node.transform, events);
                } else {
                    self.nodes.insert(id, node);
                    events.stats.node_updates += 1;
                    events.push(Event::NodeAppeared(id));
                }
            }
        }
        Ok(())
    }

    pub(crate) fn move_nodes(
        &mut self,
        tick: u64,
        data: &[u8],
        events: &mut Events,
    ) -> Result<(), ProtocolError> {
        take_movement(data, |id, transform| {
            if let Some(node) = self.nodes.get_mut(&NodeId(id)) {
                node.advance(NodeId(id), tick, transform, events);
            }
        })
    }

    fn decode_node(&self, record: &NodeRecord<'_>, tick: u64) -> Result<Node, ProtocolError> {
        let mut node = Node { transform: Transform::default(), fields: Vec::new(), tick };
        for &(schema, mut bytes) in &record.traits {
            let schema = self.schemas.get(schema).ok_or("a node has a trait that was not announced")?;
            if schema.name == "transform" {
                node.transform = Transform::decode(DVec3::ZERO, &mut bytes)?;
            } else {
                let values = schema.fields.iter().zip(schema.decode(bytes)?);
                node.fields
                    .extend(values.map(|((field, _), value)| (schema.name.clone(), field.clone(), value)));
            }
        }
        Ok(node)
    }
}
