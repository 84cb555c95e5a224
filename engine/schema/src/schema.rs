use crate::{Kind, Name};

/// All the traits and commands of a game, as they go to a client in the handshake. Messages refer to them
/// by index.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Schemas {
    /// Up to 256.
    pub traits: Vec<Schema>,
    /// Up to 256.
    pub commands: Vec<CommandSchema>,
}

impl Schemas {
    /// Schemas from their parts.
    pub fn new(traits: Vec<Schema>, commands: Vec<CommandSchema>) -> Self {
        Self { traits, commands }
    }

    /// The index of the trait with this name.
    pub fn trait_index(&self, name: &str) -> Option<usize> {
        self.traits.iter().position(|schema| schema.name == name)
    }

    /// The index of the command with this name.
    pub fn command_index(&self, name: &str) -> Option<usize> {
        self.commands.iter().position(|schema| schema.name == name)
    }
}

/// The shape of a trait: named, typed data on a node.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Schema {
    /// The trait's name.
    pub name: Name,
    /// Up to 64.
    pub fields: Vec<Field>,
    /// Whether it is saved with a persistent node.
    pub saved: bool,
}

impl Schema {
    /// A trait that is saved.
    pub fn new(name: impl Into<Name>, fields: impl IntoIterator<Item = Field>) -> Self {
        Self { name: name.into(), fields: fields.into_iter().collect(), saved: true }
    }

    /// Sets whether it is saved.
    pub fn saved(self, saved: bool) -> Self {
        Self { saved, ..self }
    }

    /// The index of the field with this name.
    pub fn field_index(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name == name)
    }
}

/// One field of a trait, and how it is replicated.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Field {
    /// The field's name.
    pub name: Name,
    /// Its type.
    pub kind: Kind,
    /// Who is sent it.
    pub audience: Audience,
    /// Sends a second, at most. 0 is with every send.
    pub rate: u8,
    /// How changes travel.
    pub delivery: Delivery,
    /// Who may write it.
    pub authority: Authority,
}

impl Field {
    /// A field that the server writes, and that goes to everyone, reliably, with every send.
    pub fn new(name: impl Into<Name>, kind: Kind) -> Self {
        Self {
            name: name.into(),
            kind,
            audience: Audience::default(),
            rate: 0,
            delivery: Delivery::default(),
            authority: Authority::default(),
        }
    }

    /// Sets who is sent it.
    pub fn audience(self, audience: Audience) -> Self {
        Self { audience, ..self }
    }

    /// Sets the most sends a second.
    pub fn rate(self, rate: u8) -> Self {
        Self { rate, ..self }
    }

    /// Sets how changes travel.
    pub fn delivery(self, delivery: Delivery) -> Self {
        Self { delivery, ..self }
    }

    /// Sets who may write it.
    pub fn authority(self, authority: Authority) -> Self {
        Self { authority, ..self }
    }
}

/// Who is sent a field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Audience {
    /// All who see the node.
    #[default]
    Everyone,
    /// The node's owner.
    Owner,
    /// No client.
    Server,
}

/// How changes to a field travel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Delivery {
    /// On a stream, in order.
    #[default]
    Reliable,
    /// The newest value wins, and some may be lost. One that stops changing always arrives.
    Newest,
}

/// Who may write a field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Authority {
    /// The server alone.
    #[default]
    Server,
    /// The node's owner too.
    Owner,
}

/// The shape and limits of a command: a typed message between a client and the game.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CommandSchema {
    /// The command's name.
    pub name: Name,
    /// Its type.
    pub kind: Kind,
    /// Who may send it.
    pub from: Sender,
    /// Its greatest size when encoded.
    pub max_bytes: u32,
    /// How many one client may send a second.
    pub rate: u16,
}

impl CommandSchema {
    /// A command that both ends may send, of up to 1,024 bytes, 20 times a second.
    pub fn new(name: impl Into<Name>, kind: Kind) -> Self {
        Self { name: name.into(), kind, from: Sender::default(), max_bytes: 1024, rate: 20 }
    }

    /// Sets who may send it.
    pub fn sent_by(self, from: Sender) -> Self {
        Self { from, ..self }
    }

    /// Sets its greatest size.
    pub fn max_bytes(self, max_bytes: u32) -> Self {
        Self { max_bytes, ..self }
    }

    /// Sets how many one client may send a second.
    pub fn rate(self, rate: u16) -> Self {
        Self { rate, ..self }
    }
}

/// Who may send a command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sender {
    /// Clients.
    Client,
    /// The server.
    Server,
    /// Both ends.
    #[default]
    Both,
}
