//! To and from Luau. No metamethod is called, and reading is charged as it goes.

use std::cmp::Ordering;
use std::ffi::c_void;

use bytes::Bytes;
use mlua::{Error, FromLua, IntoLua, LightUserData, Lua, Result, Table, Value};
use worldd_schema::{DQuat, DVec3, NodeId};

use super::Plain;
use crate::budget::{BYTES_PER_STEP, charge};

const MAX_DEPTH: usize = 32;
const MAX_BYTES: usize = 16 << 20;

/// Reading or making one entry of a table.
const ENTRY_STEPS: u64 = 16;

const _: () = assert!(usize::BITS >= 64, "a node's id is kept in a pointer");

/// The metatables of vectors and rotations.
pub struct Types(pub Table, pub Table);

/// A node as a script holds it: a light userdata whose address is the id. So it takes no memory, and a table that it
/// is a key of has the same order in every run.
#[derive(Clone, Copy)]
pub struct Node(pub NodeId);

/// A `vec3` as an argument.
#[derive(Clone, Copy)]
pub struct Point(pub DVec3);

impl FromLua for Node {
    #[inline]
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        match value {
            Value::LightUserData(address) => Ok(Self(NodeId(address.0.addr() as u64))),
            other => Err(Error::runtime(format!(
                "expected a node, not {}; call a node's methods with a colon, as in node:position()",
                other.type_name().replace("integer", "number")
            ))),
        }
    }
}

impl IntoLua for Node {
    fn into_lua(self, _: &Lua) -> Result<Value> {
        Ok(Value::LightUserData(LightUserData(std::ptr::without_provenance_mut::<c_void>(self.0.0 as usize))))
    }
}

impl FromLua for Point {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        let point = Plain::from_lua(value, lua)?.vec3().map_err(Error::runtime)?;
        Some(Self(point))
            .filter(|_| point.is_finite())
            .ok_or_else(|| Error::runtime(format!("{point} is not finite")))
    }
}

impl FromLua for Plain {
    #[inline]
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        match value {
            Value::Number(number) => Ok(Self::Number(number)),
            Value::Integer(whole) => Ok(Self::Number(whole as f64)),
            value => Reading { lua, bytes: 0, skipped: None }.read(value, 0),
        }
    }
}

impl Plain {
    /// Leaves out what is no data, and counts that.
    pub(crate) fn salvage(value: Value, lua: &Lua) -> Result<(Self, usize)> {
        let mut reading = Reading { lua, bytes: 0, skipped: Some(0) };
        Ok((reading.read(value, 0)?, reading.skipped.unwrap_or(0)))
    }
}

impl IntoLua for Plain {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        let typed = |numbers: &[f64]| {
            let table =
                lua.create_table_from(["x", "y", "z", "w"].into_iter().zip(numbers.iter().copied()))?;
            let types = lua.app_data_ref::<Types>();
            table.set_metatable(
                types.map(|types| if numbers.len() == 3 { types.0.clone() } else { types.1.clone() }),
            )?;
            Ok::<_, Error>(Value::Table(table))
        };
        match self {
            Self::Nil => Ok(Value::Nil),
            Self::Bool(flag) => Ok(Value::Boolean(flag)),
            Self::Number(number) => Ok(Value::Number(number)),
            Self::Text(bytes) => lua.create_string(bytes).map(Value::String),
            Self::Buffer(bytes) => lua.create_buffer(bytes).map(Value::Buffer),
            Self::Node(id) => Node(id).into_lua(lua),
            Self::Vec3(point) => typed(&point.to_array()),
            Self::Quat(rotation) => typed(&rotation.to_array()),
            Self::List(items) => {
                crate::budget::spend(items.len() as u64 * ENTRY_STEPS / 4);
                lua.create_sequence_from(items).map(Value::Table)
            }
            Self::Table(entries) => {
                crate::budget::spend(entries.len() as u64 * ENTRY_STEPS);
                lua.create_table_from(entries.into_iter().filter(|(_, value)| value.unless_nil().is_some()))
                    .map(Value::Table)
            }
        }
    }
}

struct Reading<'a> {
    lua: &'a Lua,
    bytes: usize,
    skipped: Option<usize>,
}

impl Reading<'_> {
    fn read(&mut self, value: Value, depth: usize) -> Result<Plain> {
        Ok(match value {
            Value::Nil => Plain::Nil,
            Value::Boolean(flag) => Plain::Bool(flag),
            Value::Integer(whole) => Plain::Number(whole as f64),
            Value::Number(number) => Plain::Number(number),
            Value::LightUserData(address) => Plain::Node(NodeId(address.0.addr() as u64)),
            Value::String(text) => {
                let bytes = text.as_bytes();
                self.take(bytes.len()).map(|()| Plain::Text(Bytes::copy_from_slice(&bytes)))?
            }
            Value::Buffer(buffer) => {
                self.take(buffer.len()).map(|()| Plain::Buffer(buffer.to_vec().into()))?
            }
            Value::Table(_) if depth == MAX_DEPTH => {
                return Err(Error::runtime(format!(
                    "a table holds itself, or is nested over {MAX_DEPTH} deep"
                )));
            }
            Value::Table(table) => self.table(&table, depth)?,
            other => match &mut self.skipped {
                Some(skipped) => {
                    *skipped += 1;
                    Plain::Nil
                }
                None => return Err(Error::runtime(format!("a {} is no data", other.type_name()))),
            },
        })
    }

    fn table(&mut self, table: &Table, depth: usize) -> Result<Plain> {
        if let (Some(own), Some(types)) = (table.metatable(), self.lua.app_data_ref::<Types>())
            && (own == types.0 || own == types.1)
        {
            charge(2 * ENTRY_STEPS)?;
            let [x, y, z] = [table.raw_get("x")?, table.raw_get("y")?, table.raw_get("z")?];
            return Ok(match own == types.0 {
                true => Plain::Vec3(DVec3::new(x, y, z)),
                false => Plain::Quat(DQuat::from_xyzw(x, y, z, table.raw_get("w")?)),
            });
        }
        let mut entries = Vec::new();
        table.for_each(|key: Value, value: Value| {
            self.take(size_of::<(Plain, Plain)>()).and_then(|()| charge(ENTRY_STEPS))?;
            let entry = (self.read(key, depth + 1)?, self.read(value, depth + 1)?);
            entries.extend(
                Some(entry).filter(|(key, value)| key.unless_nil().and(value.unless_nil()).is_some()),
            );
            Ok(())
        })?;
        entries.sort_by(|(a, _), (b, _)| order(a, b));
        Ok(match (1..).zip(&entries).all(|(place, (key, _))| *key == Plain::Number(f64::from(place))) {
            true => Plain::List(entries.into_iter().map(|(_, value)| value).collect()),
            false => Plain::Table(entries),
        })
    }

    fn take(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes;
        if self.bytes > MAX_BYTES {
            return Err(Error::runtime(format!("the data takes over {} MiB", MAX_BYTES >> 20)));
        }
        charge(bytes as u64 / BYTES_PER_STEP)
    }
}

/// Tables that are made from equal data are then alike in their order too.
fn order(a: &Plain, b: &Plain) -> Ordering {
    let rank = |key: &Plain| match key {
        Plain::Number(_) => 0,
        Plain::Text(_) => 1,
        Plain::Node(_) => 2,
        Plain::Bool(flag) => 3 + u8::from(*flag),
        _ => 5,
    };
    match (a, b) {
        (Plain::Number(a), Plain::Number(b)) => a.total_cmp(b),
        (Plain::Text(a), Plain::Text(b)) => a.cmp(b),
        (Plain::Node(a), Plain::Node(b)) => a.cmp(b),
        _ => rank(a).cmp(&rank(b)),
    }
}
