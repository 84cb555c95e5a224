//! Rust types as kinds and values.

use glam::{DQuat, DVec2, DVec3};

use crate::codec::valid_node;
use crate::derived::{record, take_field};
use crate::limits::{DEFAULT_MAX_BYTES, DEFAULT_MAX_ITEMS};
use crate::number::{integer, narrow};
use crate::quaternion::{is_rotation, not_a_rotation, to_unit};
use crate::{CommandSchema, Kind, Misfit, NodeId, Schema, Transform, Value};

/// A type that can be a field of a trait or a command. Derive it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be a field of a trait or a command",
    note = "add `#[derive(Data)]` to a type of your own; for `usize`, use `u32` or `u64`"
)]
pub trait Data: Sized {
    /// Whether a short array of it is a vector: it is a number that an `f64` holds exactly.
    #[doc(hidden)]
    const IS_COMPONENT: bool = false;

    /// Its type on the wire.
    fn kind() -> Kind;

    /// Its value, exactly.
    fn to_value(&self) -> Value;

    /// Reads a value, which may have been stored for an earlier form of the type. Any number that fits will
    /// do, extra fields are ignored, and missing ones take their defaults if there are any. NaN is refused.
    fn from_value(value: &Value) -> Result<Self, Misfit>;
}

/// Named, typed data on a node. Derive it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a node's trait",
    note = "add `#[derive(Clone, Default, Trait)]` to it"
)]
pub trait Trait: Default + Clone + Send + Sync + 'static {
    /// Its name and fields.
    fn schema() -> Schema;

    /// The value of the field with this index, or [`Value::None`] if there is no such field.
    fn get(&self, field: usize) -> Value;

    /// Sets the field with this index. On an error, nothing changes.
    fn set(&mut self, field: usize, value: &Value) -> Result<(), Misfit>;
}

/// A typed message between a client and the game. Derive it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a command",
    note = "add `#[derive(Command)]` to it"
)]
pub trait Command: Data + Send + 'static {
    /// Its name, kind and limits.
    fn schema() -> CommandSchema;
}

/// Bytes as one value. A `Vec<u8>` is a list, with a value for each byte.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bytes(pub Vec<u8>);

macro_rules! integers {
    ($($type:ty: $kind:ident, $value:ident;)*) => {$(
        impl Data for $type {
            const IS_COMPONENT: bool = <$type>::BITS <= 32;

            fn kind() -> Kind {
                Kind::$kind
            }

            fn to_value(&self) -> Value {
                Value::$value((*self).into())
            }

            fn from_value(value: &Value) -> Result<Self, Misfit> {
                integer(value, Self::MIN.into(), Self::MAX.into()).map(|number| number as Self)
            }
        }
    )*};
}

integers! {
    u8: U8, Uint;
    u16: Uint, Uint;
    u32: Uint, Uint;
    u64: Uint, Uint;
    i8: I8, Int;
    i16: Int, Int;
    i32: Int, Int;
    i64: Int, Int;
}

/// Implements `Data` from a kind and the two conversions.
macro_rules! data {
    ($type:ty, $kind:expr, |$this:ident| $to:expr, |$value:ident| $from:expr $(, $component:expr)?) => {
        impl Data for $type {
            $(const IS_COMPONENT: bool = $component;)?

            fn kind() -> Kind {
                $kind
            }

            fn to_value(&self) -> Value {
                let $this = self;
                $to
            }

            fn from_value($value: &Value) -> Result<Self, Misfit> {
                $from
            }
        }
    };
}

data!(f32, Kind::F32, |this| Value::Float((*this).into()), |value| narrow(float(value)?), true);
data!(f64, Kind::F64, |this| Value::Float(*this), |value| float(value), true);
data!((), Kind::Record(Vec::new()), |_this| Value::Record(Vec::new()), |value| record(value));
data!(bool, Kind::Bool, |this| Value::Bool(*this), |value| {
    value.as_bool().ok_or_else(|| Misfit::expected("a bool", value))
});
data!(String, Kind::Text { max_bytes: DEFAULT_MAX_BYTES }, |this| Value::Text(this.clone()), |value| {
    value.as_str().map(Into::into).ok_or_else(|| Misfit::expected("text", value))
});
data!(Bytes, Kind::Bytes { max_bytes: DEFAULT_MAX_BYTES }, |this| Value::Bytes(this.0.clone()), |value| {
    match value {
        Value::Bytes(bytes) => Ok(Self(bytes.clone())),
        Value::List(_) => Vec::from_value(value).map(Self),
        _ => Err(Misfit::expected("bytes", value)),
    }
});
data!(NodeId, Kind::Node, |this| Value::Node(*this), |value| {
    valid_node(value.as_node().ok_or_else(|| Misfit::expected("a node", value))?)
});
data!(DVec2, <[f64; 2]>::kind(), |this| this.to_array().to_value(), |value| {
    Data::from_value(value).map(Self::from_array)
});
data!(DVec3, <[f64; 3]>::kind(), |this| this.to_array().to_value(), |value| {
    Data::from_value(value).map(Self::from_array)
});
data!(DQuat, Kind::Quaternion, |this| Value::Quaternion(*this), |value| {
    let rotation = value.as_quat().ok_or_else(|| Misfit::expected("a quaternion", value))?;
    if is_rotation(rotation) { Ok(to_unit(rotation)) } else { Err(not_a_rotation()) }
});

/// Its rotation is four floats, not a packed quaternion, so that it arrives exactly.
impl Data for Transform {
    fn kind() -> Kind {
        Kind::record([("position", DVec3::kind()), ("rotation", <[f64; 4]>::kind()), ("pitch", Kind::F64)])
    }

    fn to_value(&self) -> Value {
        Value::Record(vec![
            ("position".into(), self.position.to_value()),
            ("rotation".into(), self.rotation.to_array().to_value()),
            ("pitch".into(), self.pitch.to_value()),
        ])
    }

    fn from_value(value: &Value) -> Result<Self, Misfit> {
        record(value)?;
        Ok(Self {
            position: take_field(value, "position", || Some(DVec3::ZERO))?,
            rotation: take_field(value, "rotation", || Some(DQuat::IDENTITY))?,
            pitch: take_field(value, "pitch", || Some(0.0))?,
        })
    }
}

impl<T: Data> Data for Box<T> {
    fn kind() -> Kind {
        T::kind()
    }

    fn to_value(&self) -> Value {
        T::to_value(self)
    }

    fn from_value(value: &Value) -> Result<Self, Misfit> {
        T::from_value(value).map(Box::new)
    }
}

impl<T: Data> Data for Option<T> {
    fn kind() -> Kind {
        Kind::optional(T::kind())
    }

    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::None, T::to_value)
    }

    fn from_value(value: &Value) -> Result<Self, Misfit> {
        if value.is_none() { Ok(None) } else { T::from_value(value).map(Some) }
    }
}

impl<T: Data> Data for Vec<T> {
    fn kind() -> Kind {
        Kind::list(T::kind(), DEFAULT_MAX_ITEMS)
    }

    fn to_value(&self) -> Value {
        Value::List(self.iter().map(T::to_value).collect())
    }

    fn from_value(value: &Value) -> Result<Self, Misfit> {
        let item = |index: usize, item: &Value| T::from_value(item).map_err(|error| error.within(index));
        match value {
            Value::List(items) => items.iter().enumerate().map(|(i, value)| item(i, value)).collect(),
            Value::Vector(items) => {
                items.iter().enumerate().map(|(i, n)| item(i, &Value::Float(*n))).collect()
            }
            Value::Bytes(items) => {
                items.iter().enumerate().map(|(i, byte)| item(i, &byte.to_value())).collect()
            }
            _ => Err(Misfit::expected("a list", value)),
        }
    }
}

/// Two to four numbers are a vector, unless they are 64-bit integers. Any other array is a list that must
/// be full.
impl<T: Data, const N: usize> Data for [T; N] {
    fn kind() -> Kind {
        match is_vector::<T>(N) {
            true => Kind::vector(N as u8, T::kind()),
            false => Kind::list(T::kind(), N.try_into().unwrap_or(u32::MAX)),
        }
    }

    fn to_value(&self) -> Value {
        let items = self.iter().map(T::to_value);
        match is_vector::<T>(N) {
            true => Value::Vector(items.filter_map(|item| item.as_f64()).collect()),
            false => Value::List(items.collect()),
        }
    }

    fn from_value(value: &Value) -> Result<Self, Misfit> {
        let items = Vec::<T>::from_value(value)?;
        items
            .try_into()
            .map_err(|items: Vec<T>| Misfit::new(format!("expected {N} items, found {}", items.len())))
    }
}

fn is_vector<T: Data>(length: usize) -> bool {
    T::IS_COMPONENT && (2..=4).contains(&length)
}

/// Infinities pass: no client can send one, and a server's own field may well hold one for "no limit".
fn float(value: &Value) -> Result<f64, Misfit> {
    match value.as_f64().ok_or_else(|| Misfit::expected("a number", value))? {
        number if number.is_nan() => Err(Misfit::new("NaN is not a number")),
        number => Ok(number),
    }
}
