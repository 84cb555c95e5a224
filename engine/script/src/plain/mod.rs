//! A script's data outside Luau: arguments, results and declared state.

mod json;
mod lua;
mod options;
mod values;

use std::error::Error;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use worldd_schema::{DQuat, DVec3, NodeId};
use worldd_voxel::{BlockKey, BlockPos};

pub(crate) use self::lua::{Node, Point, Types};
pub(crate) use self::options::Options;

/// What a native function gives.
pub(crate) type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// Any value of Luau's but a function or a coroutine.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Plain {
    #[default]
    Nil,
    Bool(bool),
    Number(f64),
    Text(Bytes),
    Buffer(Bytes),
    Node(NodeId),
    Vec3(DVec3),
    Quat(DQuat),
    /// A table with the keys 1 to n. An empty one is this too.
    List(Vec<Plain>),
    /// Any other table.
    Table(Vec<(Plain, Plain)>),
}

impl Plain {
    /// A table with these keys.
    pub fn record<K: AsRef<str>>(fields: impl IntoIterator<Item = (K, Plain)>) -> Self {
        Self::Table(fields.into_iter().map(|(key, value)| (key.as_ref().into(), value)).collect())
    }

    pub(crate) fn list(items: impl IntoIterator<Item = impl Into<Plain>>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }

    pub(crate) fn number(&self) -> Outcome<f64> {
        if let Self::Number(number) = self { Ok(*number) } else { Err(self.instead_of("a number")) }
    }

    pub(crate) fn whole<T: TryFrom<i64>>(&self) -> Outcome<T> {
        let number = self.number()?;
        let whole = T::try_from(number as i64).ok().filter(|_| number as i64 as f64 == number);
        Ok(whole.ok_or_else(|| format!("{number} is no whole number within the range"))?)
    }

    pub(crate) fn flag(&self) -> Outcome<bool> {
        if let Self::Bool(flag) = self { Ok(*flag) } else { Err(self.instead_of("true or false")) }
    }

    pub(crate) fn text(&self) -> Outcome<&str> {
        let Self::Text(bytes) = self else { return Err(self.instead_of("a string")) };
        Ok(str::from_utf8(bytes).map_err(|_| "a string is not UTF-8")?)
    }

    pub(crate) fn node(&self) -> Outcome<NodeId> {
        if let Self::Node(id) = self { Ok(*id) } else { Err(self.instead_of("a node")) }
    }

    /// A `vec3`, or any table with x, y and z.
    pub(crate) fn vec3(&self) -> Outcome<DVec3> {
        match (self, ["x", "y", "z"].map(|key| self.get(key))) {
            (Self::Vec3(point), _) => Ok(*point),
            (_, [Self::Number(x), Self::Number(y), Self::Number(z)]) => Ok(DVec3::new(*x, *y, *z)),
            _ => Err(self.instead_of("a vec3")),
        }
    }

    pub(crate) fn quat(&self) -> Outcome<DQuat> {
        match (self, self.vec3(), self.get("w")) {
            (Self::Quat(rotation), ..) => Ok(*rotation),
            (_, Ok(axis), Self::Number(w)) => Ok(DQuat::from_xyzw(axis.x, axis.y, axis.z, *w)),
            _ => Err(self.instead_of("a quat")),
        }
    }

    pub(crate) fn items(&self) -> Outcome<&[Plain]> {
        if let Self::List(items) = self { Ok(items) } else { Err(self.instead_of("a list")) }
    }

    /// Those of a table with named keys. `nil` has none.
    pub(crate) fn entries(&self) -> Outcome<&[(Plain, Plain)]> {
        match self {
            Self::Table(entries) => Ok(entries),
            Self::List(items) if items.is_empty() => Ok(&[]),
            Self::Nil => Ok(&[]),
            _ => Err(self.instead_of("a table with named keys")),
        }
    }

    pub(crate) fn get(&self, key: &str) -> &Plain {
        let entries = if let Self::Table(entries) = self { &entries[..] } else { &[] };
        let found = entries.iter().find(|(own, _)| matches!(own, Self::Text(own) if own == key.as_bytes()));
        found.map_or(&Self::Nil, |(_, value)| value)
    }

    pub(crate) fn unless_nil(&self) -> Option<&Plain> {
        (!matches!(self, Self::Nil)).then_some(self)
    }

    pub(crate) fn instead_of(&self, wanted: &str) -> Box<dyn Error> {
        let found = match self {
            Self::Nil => "nil",
            Self::Bool(_) => "a boolean",
            Self::Number(_) => "a number",
            Self::Text(_) => "a string",
            Self::Buffer(_) => "a buffer",
            Self::Node(_) => "a node",
            Self::Vec3(_) => "a vec3",
            Self::Quat(_) => "a quat",
            Self::List(_) => "a list",
            Self::Table(_) => "a table",
        };
        format!("expected {wanted}, not {found}").into()
    }
}

macro_rules! from {
    ($($type:ty => $make:expr,)*) => {$(
        impl From<$type> for Plain {
            fn from(value: $type) -> Self {
                $make(value)
            }
        }
    )*};
}

from! {
    bool => Self::Bool,
    f64 => Self::Number,
    NodeId => Self::Node,
    DVec3 => Self::Vec3,
    DQuat => Self::Quat,
    BlockPos => |cell: BlockPos| Self::Vec3(cell.corner()),
    String => |text: String| Self::Text(text.into()),
    &str => |text: &str| Self::Text(Bytes::copy_from_slice(text.as_bytes())),
    &BlockKey => |key: &BlockKey| Self::from(key.as_str()),
}

impl<T: Into<Plain>> From<Option<T>> for Plain {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Nil, Into::into)
    }
}
