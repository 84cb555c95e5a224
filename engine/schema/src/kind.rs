use crate::{Misfit, Name, Value};

/// The type of a field or a command, which decides its bytes on the wire.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Kind {
    /// One byte, 0 or 1.
    Bool,
    /// One byte.
    U8,
    /// One byte, signed.
    I8,
    /// Two bytes.
    U16,
    /// Two bytes, signed.
    I16,
    /// Four bytes.
    U32,
    /// Four bytes, signed.
    I32,
    /// Eight bytes.
    U64,
    /// Eight bytes, signed.
    I64,
    /// A varint of up to 64 bits.
    Uint,
    /// A zigzag varint of up to 64 bits.
    Int,
    /// A finite float of four bytes.
    F32,
    /// A finite float of eight bytes.
    F64,
    /// One of `2^bits` evenly spaced numbers. A finite number outside the range is sent as the nearer end.
    Quantized {
        /// The lowest number.
        min: f64,
        /// The highest number.
        max: f64,
        /// From 1 to 32. They are sent in whole bytes.
        bits: u8,
    },
    /// A fixed count of numbers.
    Vector {
        /// From 2 to 4.
        length: u8,
        /// Any kind of number. Integers must lie within ±2^53.
        of: Box<Kind>,
    },
    /// A rotation in six bytes, good to a hundredth of a degree.
    Quaternion,
    /// UTF-8.
    Text {
        /// The greatest length.
        max_bytes: u32,
    },
    /// Any bytes.
    Bytes {
        /// The greatest length.
        max_bytes: u32,
    },
    /// One of these names.
    Enum(Vec<Name>),
    /// A reference to a node.
    Node,
    /// Any count of items, up to a limit.
    List {
        /// The items' kind.
        of: Box<Kind>,
        /// The greatest count.
        max_items: u32,
    },
    /// All of these fields.
    Record(Vec<(Name, Kind)>),
    /// One of these variants.
    Union(Vec<(Name, Kind)>),
    /// A value or nothing. It can't directly hold another optional.
    Optional(Box<Kind>),
    /// What a client has for a kind that is newer than it, or that the server keeps to itself. It decodes all
    /// the bytes that it is given as [`Value::Bytes`](crate::Value::Bytes). A game can't declare it.
    Opaque,
}

impl Kind {
    /// `length` numbers of the kind `of`.
    pub fn vector(length: u8, of: Kind) -> Self {
        Self::Vector { length, of: Box::new(of) }
    }

    /// Up to `max_items` items of the kind `of`.
    pub fn list(of: Kind, max_items: u32) -> Self {
        Self::List { of: Box::new(of), max_items }
    }

    /// A value of the kind `of`, or nothing.
    pub fn optional(of: Kind) -> Self {
        Self::Optional(Box::new(of))
    }

    /// A record with these fields.
    pub fn record<N: Into<Name>>(fields: impl IntoIterator<Item = (N, Kind)>) -> Self {
        Self::Record(fields.into_iter().map(|(name, kind)| (name.into(), kind)).collect())
    }

    /// The plainest value of the kind. A reference to a node has none, unless it is optional.
    #[doc(hidden)]
    pub fn blank(&self) -> Option<Value> {
        Some(match self {
            Self::Bool => Value::Bool(false),
            Self::U8 | Self::U16 | Self::U32 | Self::U64 | Self::Uint => Value::Uint(0),
            Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::Int => Value::Int(0),
            Self::F32 | Self::F64 => Value::Float(0.0),
            Self::Quantized { min, max, .. } => Value::Float(min.max(0.0).min(*max)),
            Self::Vector { length, of } => Value::Vector(vec![of.blank()?.as_f64()?; usize::from(*length)]),
            Self::Quaternion => Value::Quaternion(glam::DQuat::IDENTITY),
            Self::Text { .. } => Value::Text(String::new()),
            Self::Bytes { .. } | Self::Opaque => Value::Bytes(Vec::new()),
            Self::Enum(names) => Value::Enum(names.first()?.clone()),
            Self::Node => return None,
            Self::List { .. } => Value::List(Vec::new()),
            Self::Record(fields) => Value::Record(
                fields
                    .iter()
                    .map(|(name, kind)| Some((name.clone(), kind.blank()?)))
                    .collect::<Option<_>>()?,
            ),
            Self::Union(variants) => {
                let (name, kind) = variants.first()?;
                Value::Union(name.clone(), Box::new(kind.blank()?))
            }
            Self::Optional(_) => Value::None,
        })
    }

    /// A number as this kind would hold it. One that does not fit stays a float, which [`Kind::admit`] refuses.
    #[doc(hidden)]
    #[inline]
    pub fn number(&self, number: f64) -> Value {
        match self.integer_range() {
            Some((0, _)) if number as u64 as f64 == number => Value::Uint(number as u64),
            Some(_) if number as i64 as f64 == number => Value::Int(number as i64),
            _ => Value::Float(number),
        }
    }

    /// Says why a value is not of this kind, if it is not.
    #[doc(hidden)]
    pub fn admit(&self, value: &Value) -> Result<(), Misfit> {
        match (self, value) {
            (Self::Bool, Value::Bool(_)) | (Self::Int, Value::Int(_)) | (Self::Uint, Value::Uint(_)) => {
                Ok(())
            }
            (Self::F64 | Self::F32, Value::Float(number)) if number.abs() < 1e38 => Ok(()),
            _ => self.encode(value, &mut Vec::new()),
        }
    }

    /// The lowest and the highest value of a kind of integer.
    pub(crate) fn integer_range(&self) -> Option<(i128, i128)> {
        Some(match self {
            Self::U8 => (0, u8::MAX.into()),
            Self::I8 => (i8::MIN.into(), i8::MAX.into()),
            Self::U16 => (0, u16::MAX.into()),
            Self::I16 => (i16::MIN.into(), i16::MAX.into()),
            Self::U32 => (0, u32::MAX.into()),
            Self::I32 => (i32::MIN.into(), i32::MAX.into()),
            Self::U64 | Self::Uint => (0, u64::MAX.into()),
            Self::I64 | Self::Int => (i64::MIN.into(), i64::MAX.into()),
            _ => return None,
        })
    }

    pub(crate) fn is_number(&self) -> bool {
        self.integer_range().is_some() || matches!(self, Self::F32 | Self::F64 | Self::Quantized { .. })
    }
}
