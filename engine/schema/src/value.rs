use std::borrow::Cow;
use std::fmt;

use glam::{DQuat, DVec2, DVec3};

/// The name of a trait, a command, a field or a variant.
pub type Name = Cow<'static, str>;

/// A node's lasting identity. It is never reused in a world, is never 0, and is under 2^53.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct NodeId(pub u64);

impl NodeId {
    /// The highest id. Languages whose only number is a double can hold it.
    pub const MAX: Self = Self((1 << 53) - 1);

    /// What a client gets for a reference to a node that is hidden from it. No node has this id.
    pub const HIDDEN: Self = Self(0);

    /// Whether a node could have this id.
    pub fn is_valid(self) -> bool {
        (1..=Self::MAX.0).contains(&self.0)
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The value of a field or a command. It describes itself, so stored data outlives changes to a schema.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// True or false.
    Bool(bool),
    /// A signed integer of any width.
    Int(i64),
    /// An unsigned integer of any width.
    Uint(u64),
    /// A float or a quantized number.
    Float(f64),
    /// Two to four numbers.
    Vector(Vec<f64>),
    /// A rotation.
    Quaternion(DQuat),
    /// Text.
    Text(String),
    /// Bytes.
    Bytes(Vec<u8>),
    /// One of an enum's names.
    Enum(Name),
    /// A reference to a node, which may be gone.
    Node(NodeId),
    /// Items of one kind.
    List(Vec<Value>),
    /// Named fields.
    Record(Vec<(Name, Value)>),
    /// A variant's name and its content.
    Union(Name, Box<Value>),
    /// An empty optional. A full one is its value.
    None,
}

impl Value {
    /// The truth value, if this is one.
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(value) = self { Some(*value) } else { None }
    }

    /// Any whole number that fits.
    pub fn as_i64(&self) -> Option<i64> {
        self.as_integer()?.try_into().ok()
    }

    /// Any whole number that fits.
    pub fn as_u64(&self) -> Option<u64> {
        self.as_integer()?.try_into().ok()
    }

    /// Any number, to the nearest float.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Float(value) => Some(value),
            Self::Int(value) => Some(value as f64),
            Self::Uint(value) => Some(value as f64),
            _ => None,
        }
    }

    /// A vector or list of two numbers.
    pub fn as_vec2(&self) -> Option<DVec2> {
        self.as_array().map(DVec2::from_array)
    }

    /// A vector or list of three numbers.
    pub fn as_vec3(&self) -> Option<DVec3> {
        self.as_array().map(DVec3::from_array)
    }

    /// A rotation, or four numbers in the order x, y, z, w.
    pub fn as_quat(&self) -> Option<DQuat> {
        match self {
            Self::Quaternion(rotation) => Some(*rotation),
            _ => self.as_array().map(DQuat::from_array),
        }
    }

    /// Text, or the name of an enum's value.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Enum(name) => Some(name),
            _ => None,
        }
    }

    /// The bytes, if these are bytes.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Self::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    /// The node that this refers to.
    pub fn as_node(&self) -> Option<NodeId> {
        if let Self::Node(id) = self { Some(*id) } else { None }
    }

    /// A list's items.
    pub fn as_list(&self) -> Option<&[Value]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    /// A union's variant and content. An enum's value, or text, is a variant that holds an empty record.
    pub fn as_variant(&self) -> Option<(&str, &Value)> {
        static EMPTY: Value = Value::Record(Vec::new());
        match self {
            Self::Union(name, content) => Some((name, content)),
            _ => Some((self.as_str()?, &EMPTY)),
        }
    }

    /// Whether this is an empty optional.
    pub fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    /// A record's field.
    pub fn field(&self, name: &str) -> Option<&Value> {
        let Self::Record(fields) = self else { return None };
        fields.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// Replaces every reference to a node, at any depth.
    #[doc(hidden)]
    pub fn map_nodes(&mut self, map: &mut impl FnMut(NodeId) -> NodeId) {
        match self {
            Self::Node(id) => *id = map(*id),
            Self::List(items) => items.iter_mut().for_each(|item| item.map_nodes(map)),
            Self::Record(fields) => fields.iter_mut().for_each(|(_, value)| value.map_nodes(map)),
            Self::Union(_, content) => content.map_nodes(map),
            _ => {}
        }
    }

    /// About how much memory it takes beyond its own size.
    #[doc(hidden)]
    pub fn heap_bytes(&self) -> usize {
        let whole = |value: &Self| size_of::<Self>() + value.heap_bytes();
        match self {
            Self::Vector(numbers) => 8 * numbers.len(),
            Self::Text(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            Self::Enum(name) => name.len(),
            Self::List(items) => items.iter().map(whole).sum(),
            Self::Record(fields) => fields.iter().map(|(name, value)| 24 + name.len() + whole(value)).sum(),
            Self::Union(name, content) => name.len() + whole(content),
            _ => 0,
        }
    }

    /// A whole number, in a type that holds both signed and unsigned ones.
    pub(crate) fn as_integer(&self) -> Option<i128> {
        match *self {
            Self::Int(value) => Some(value.into()),
            Self::Uint(value) => Some(value.into()),
            Self::Float(value) if value.fract() == 0.0 => Some(value as i128),
            _ => None,
        }
    }

    /// The sort of value, for an error message.
    pub(crate) fn sort(&self) -> &'static str {
        match self {
            Self::Bool(_) => "a bool",
            Self::Int(_) | Self::Uint(_) => "an integer",
            Self::Float(_) => "a float",
            Self::Vector(_) => "a vector",
            Self::Quaternion(_) => "a quaternion",
            Self::Text(_) => "text",
            Self::Bytes(_) => "bytes",
            Self::Enum(_) => "an enum",
            Self::Node(_) => "a node",
            Self::List(_) => "a list",
            Self::Record(_) => "a record",
            Self::Union(..) => "a union",
            Self::None => "nothing",
        }
    }

    fn as_array<const N: usize>(&self) -> Option<[f64; N]> {
        match self {
            Self::Vector(numbers) => numbers[..].try_into().ok(),
            Self::List(items) if items.len() == N => {
                let mut numbers = [0.0; N];
                for (number, item) in numbers.iter_mut().zip(items) {
                    *number = item.as_f64()?;
                }
                Some(numbers)
            }
            _ => None,
        }
    }
}
