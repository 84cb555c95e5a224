//! What a program can read of the nodes in view.

use std::fmt;

use worldd_schema::{NodeId, Schema, Schemas, Trait, Transform, Value};

use super::nodes::Entry;
use crate::track::Frame;
use crate::{ChunkView, Mirror};

/// A thing that is not a block, such as a player, a mob or a ship.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    world: &'a Mirror,
    entry: &'a Entry,
}

impl Mirror {
    /// A node in view.
    pub fn node(&self, id: NodeId) -> Option<Node<'_>> {
        Some(Node { world: self, entry: self.nodes.get(id)? })
    }

    /// The player's own node. It arrives just after the login.
    pub fn player(&self) -> Option<Node<'_>> {
        self.node(self.own_node?)
    }

    /// All nodes in view but the player's own, in no order.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = (NodeId, Node<'_>)> {
        let mut others = self.all_nodes().filter(|node| Some(node.id()) != self.own_node);
        (0..self.nodes.len() - usize::from(self.player().is_some())).map(move |_| {
            let node = others.next().expect("only the player's is left out");
            (node.id(), node)
        })
    }

    /// The node with a name. Of several, it is the oldest.
    pub fn find(&self, name: &str) -> Option<Node<'_>> {
        self.all_nodes().filter(|node| !name.is_empty() && node.name() == name).min_by_key(Node::id)
    }

    /// The nodes that have a tag, oldest first.
    pub fn tagged<'a>(&'a self, tag: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let mut nodes: Vec<_> = self.all_nodes().filter(|node| node.has_tag(tag)).collect();
        nodes.sort_unstable_by_key(Node::id);
        nodes.into_iter()
    }

    /// The game's traits and commands.
    pub fn schemas(&self) -> &Schemas {
        &self.schemas
    }

    /// The server's tick in the newest word of nodes. It stands still while nothing moves.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    pub(super) fn all_nodes(&self) -> impl Iterator<Item = Node<'_>> {
        self.nodes.iter().map(|entry| Node { world: self, entry })
    }
}

impl<'a> Node<'a> {
    /// Its id, which lasts as long as the node, also across connections.
    pub fn id(&self) -> NodeId {
        self.entry.id
    }

    /// Its name, which is empty if it has none. For a player's, see [`Node::player_name`].
    pub fn name(&self) -> &'a str {
        &self.entry.details.name
    }

    /// Its tags.
    pub fn tags(&self) -> impl ExactSizeIterator<Item = &'a str> + use<'a> {
        self.entry.details.tags.iter().map(String::as_str)
    }

    /// Whether it has a tag.
    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags().any(|own| own == tag)
    }

    /// Whether this player owns it, and so sees and writes the fields that are its owner's.
    pub fn is_ours(&self) -> bool {
        self.entry.details.is_ours
    }

    /// Its parent.
    pub fn parent(&self) -> Option<Self> {
        self.world.node(self.entry.place.frame.parent()?)
    }

    /// Its children that are in view, oldest first.
    pub fn children(&self) -> impl Iterator<Item = Self> + use<'a> {
        let world = self.world;
        self.entry.details.children.iter().filter_map(|child| world.node(*child))
    }

    /// The body that it rides.
    pub fn carrier(&self) -> Option<Self> {
        if let Frame::Carrier(carrier) = self.entry.place.frame { self.world.node(carrier) } else { None }
    }

    /// Where it is in the world, as the server last said. To draw it, use [`Client::shown`](crate::Client::shown).
    pub fn transform(&self) -> Transform {
        self.world.latest(self.entry.place)
    }

    /// The same in the frame of its parent or carrier, if it has one.
    pub fn local_transform(&self) -> Transform {
        self.entry.place.local
    }

    /// The schemas of its traits.
    pub fn traits(&self) -> impl Iterator<Item = &'a Schema> + use<'a> {
        let schemas = &self.world.schemas.traits;
        self.entry.details.traits.iter().map(|held| &schemas[usize::from(held.index)])
    }

    /// A field of one of its traits, such as `("player", "id")`, unless that is hidden from this player.
    /// This client's own writes show at once.
    pub fn field(&self, trait_name: &str, field: &str) -> Option<&'a Value> {
        let place = self.traits().position(|schema| schema.name == trait_name)?;
        let held = &self.entry.details.traits[place];
        held.fields[self.world.schemas.traits[usize::from(held.index)].field_index(field)?].shown()
    }

    /// A copy of its trait of the same name as `T`. Fields are matched by name too, and one that is hidden or that
    /// the server lacks has its default. It is `None` if the node has no such trait, or a value does not fit `T`.
    pub fn get<T: Trait>(&self) -> Option<T> {
        let (wanted, mut value) = (T::schema(), T::default());
        self.traits().find(|schema| schema.name == wanted.name)?;
        for (index, field) in wanted.fields.iter().enumerate() {
            if let Some(sent) = self.field(&wanted.name, &field.name) {
                value.set(index, sent).ok()?;
            }
        }
        Some(value)
    }

    /// Its player's name, if it is a player.
    pub fn player_name(&self) -> Option<&'a str> {
        self.field("player", "name")?.as_str()
    }

    /// The key of the block in its hand, if there is one.
    pub fn held(&self) -> Option<&'a str> {
        self.field("held", "block")?.as_str()
    }

    /// Whether it has blocks of its own and all have arrived. [`Mirror::block`] reads them, given `(id, position)`.
    pub fn has_blocks(&self) -> bool {
        self.entry.details.structure.as_ref().is_some_and(|structure| structure.is_whole)
    }

    /// The chunks of its own blocks, in its frame. All others are air.
    pub fn chunks(&self) -> impl Iterator<Item = ChunkView<'a>> + use<'a> {
        let table = &self.world.table;
        let chunks = self.entry.details.structure.iter().flat_map(|structure| structure.chunks());
        chunks.map(move |(pos, chunk)| ChunkView { pos, chunk, table, light: None })
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Node")
            .field("id", &self.id())
            .field("name", &self.name())
            .field("transform", &self.transform())
            .finish_non_exhaustive()
    }
}
