//! The stored form of a value: each part has a tag, so it reads without a schema, and loses no bit.

use glam::DQuat;

use crate::codec::too_deep;
use crate::limits::MAX_DEPTH;
use crate::wire::*;
use crate::{Misfit, NodeId, Value};

impl Value {
    /// Appends the value exactly, even if no kind would take it.
    #[doc(hidden)]
    pub fn put_tagged(&self, out: &mut Vec<u8>) {
        out.push(self.tag());
        match self {
            Self::None | Self::Bool(_) => {}
            Self::Int(value) => put_int(*value, out),
            Self::Uint(value) | Self::Node(NodeId(value)) => put_uint(*value, out),
            Self::Float(value) => put_floats(&[*value], out),
            Self::Vector(numbers) => {
                put_uint(numbers.len() as u64, out);
                put_floats(numbers, out);
            }
            Self::Quaternion(rotation) => put_floats(&rotation.to_array(), out),
            Self::Text(text) => put_sized(text.as_bytes(), out),
            Self::Bytes(bytes) => put_sized(bytes, out),
            Self::Enum(name) => put_sized(name.as_bytes(), out),
            Self::List(items) => {
                put_uint(items.len() as u64, out);
                items.iter().for_each(|item| item.put_tagged(out));
            }
            Self::Record(fields) => {
                put_uint(fields.len() as u64, out);
                for (name, value) in fields {
                    put_sized(name.as_bytes(), out);
                    value.put_tagged(out);
                }
            }
            Self::Union(name, content) => {
                put_sized(name.as_bytes(), out);
                content.put_tagged(out);
            }
        }
    }

    /// Takes a value from the start of `bytes`. Memory is in proportion to the bytes that it takes.
    #[doc(hidden)]
    pub fn take_tagged(bytes: &mut &[u8]) -> Result<Self, Misfit> {
        take(bytes, 1)
    }

    fn tag(&self) -> u8 {
        match self {
            Self::None => NONE,
            Self::Bool(false) => FALSE,
            Self::Bool(true) => TRUE,
            Self::Int(_) => INT,
            Self::Uint(_) => UINT,
            Self::Float(_) => FLOAT,
            Self::Vector(_) => VECTOR,
            Self::Quaternion(_) => QUATERNION,
            Self::Text(_) => TEXT,
            Self::Bytes(_) => BYTES,
            Self::Enum(_) => ENUM,
            Self::Node(_) => NODE,
            Self::List(_) => LIST,
            Self::Record(_) => RECORD,
            Self::Union(..) => UNION,
        }
    }
}

const NONE: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const INT: u8 = 3;
const UINT: u8 = 4;
const FLOAT: u8 = 5;
const VECTOR: u8 = 6;
const QUATERNION: u8 = 7;
const TEXT: u8 = 8;
const BYTES: u8 = 9;
const ENUM: u8 = 10;
const NODE: u8 = 11;
const LIST: u8 = 12;
const RECORD: u8 = 13;
const UNION: u8 = 14;

fn take(bytes: &mut &[u8], depth: usize) -> Result<Value, Misfit> {
    if depth > MAX_DEPTH {
        return Err(too_deep());
    }
    let inner = |bytes: &mut &[u8]| take(bytes, depth + 1);
    Ok(match take_byte(bytes)? {
        NONE => Value::None,
        FALSE => Value::Bool(false),
        TRUE => Value::Bool(true),
        INT => Value::Int(take_int(bytes)?),
        UINT => Value::Uint(take_uint(bytes)?),
        FLOAT => Value::Float(take_float(bytes)?),
        VECTOR => Value::Vector(take_many(bytes, take_float)?),
        QUATERNION => {
            let mut part = || take_float(bytes);
            Value::Quaternion(DQuat::from_xyzw(part()?, part()?, part()?, part()?))
        }
        TEXT => Value::Text(take_text(bytes)?.into()),
        BYTES => Value::Bytes(take_sized(bytes)?.into()),
        ENUM => Value::Enum(take_name(bytes)?),
        NODE => Value::Node(NodeId(take_uint(bytes)?)),
        LIST => Value::List(take_many(bytes, inner)?),
        RECORD => Value::Record(take_many(bytes, |bytes| Ok((take_name(bytes)?, inner(bytes)?)))?),
        UNION => Value::Union(take_name(bytes)?, Box::new(inner(bytes)?)),
        tag => return Err(Misfit::new(format!("{tag} is not the tag of a value"))),
    })
}

fn put_floats(numbers: &[f64], out: &mut Vec<u8>) {
    numbers.iter().for_each(|number| out.extend(number.to_le_bytes()));
}

fn take_float(bytes: &mut &[u8]) -> Result<f64, Misfit> {
    take_array(bytes).map(f64::from_le_bytes)
}
