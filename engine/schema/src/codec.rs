//! Values to and from the compact bytes that their kinds give them.

use crate::limits::{MAX_DEPTH, MAX_VALUE_BYTES, MAX_VALUE_PARTS};
use crate::number::{component, put_number, take_number};
use crate::quaternion::{is_rotation, not_a_rotation};
use crate::wire::*;
use crate::{Kind, Misfit, NodeId, Value};

impl Kind {
    /// Appends the value's bytes. On an error, `out` is left as it was.
    #[doc(hidden)]
    pub fn encode(&self, value: &Value, out: &mut Vec<u8>) -> Result<(), Misfit> {
        let start = out.len();
        let mut walk = Walk { parts: 0, start };
        walk.put(self, value, 1, out).inspect_err(|_| out.truncate(start))
    }

    /// Takes a value from the start of `bytes`. Work and memory are bounded, whatever they hold.
    #[doc(hidden)]
    pub fn decode(&self, bytes: &mut &[u8]) -> Result<Value, Misfit> {
        Walk { parts: 0, start: bytes.len() }.take(self, 1, bytes)
    }

    /// Reads a value that fills `bytes`.
    #[doc(hidden)]
    pub fn decode_all(&self, mut bytes: &[u8]) -> Result<Value, Misfit> {
        let value = self.decode(&mut bytes)?;
        match bytes.len() {
            0 => Ok(value),
            extra => Err(Misfit::new(format!("{extra} bytes follow the value"))),
        }
    }
}

/// One pass over a value. Both directions count alike, so whatever is encoded can be decoded.
struct Walk {
    parts: usize,
    /// The length of the output or input when the pass began.
    start: usize,
}

impl Walk {
    fn put(&mut self, kind: &Kind, value: &Value, depth: usize, out: &mut Vec<u8>) -> Result<(), Misfit> {
        self.enter(depth)?;
        let expected = |wanted| Misfit::expected(wanted, value);
        match kind {
            Kind::Bool => out.push(value.as_bool().ok_or_else(|| expected("a bool"))?.into()),
            Kind::Vector { length, of } => {
                let Value::Vector(numbers) = value else { return Err(expected("a vector")) };
                if numbers.len() != usize::from(*length) {
                    return Err(Misfit::new(format!("expected {length} numbers, found {}", numbers.len())));
                }
                for &number in numbers {
                    put_number(of, &Value::Float(component(of, &Value::Float(number))?), out)?;
                }
            }
            Kind::Quaternion => match value.as_quat().ok_or_else(|| expected("a quaternion"))? {
                rotation if is_rotation(rotation) => put_quaternion(rotation, out),
                _ => return Err(not_a_rotation()),
            },
            Kind::Text { max_bytes } => {
                let text = value.as_str().ok_or_else(|| expected("text"))?;
                at_most(text.len() as u64, *max_bytes, "bytes")?;
                put_sized(text.as_bytes(), out);
            }
            Kind::Bytes { max_bytes } => {
                let bytes = value.as_bytes().ok_or_else(|| expected("bytes"))?;
                at_most(bytes.len() as u64, *max_bytes, "bytes")?;
                put_sized(bytes, out);
            }
            Kind::Enum(names) => {
                let name = value.as_str().ok_or_else(|| expected("an enum"))?;
                let index = names.iter().position(|known| known == name).ok_or_else(|| no_variant(name))?;
                put_uint(index as u64, out);
            }
            Kind::Node => put_uint(valid_node(value.as_node().ok_or_else(|| expected("a node"))?)?.0, out),
            Kind::List { of, max_items } => {
                let items = value.as_list().ok_or_else(|| expected("a list"))?;
                at_most(items.len() as u64, *max_items, "items")?;
                put_uint(items.len() as u64, out);
                for (index, item) in items.iter().enumerate() {
                    self.put(of, item, depth + 1, out).map_err(|error| error.within(index))?;
                }
            }
            Kind::Record(fields) => {
                let Value::Record(values) = value else { return Err(expected("a record")) };
                for (index, (name, kind)) in fields.iter().enumerate() {
                    let in_place = values.get(index).filter(|(key, _)| key == name).map(|(_, value)| value);
                    let field = in_place.or_else(|| value.field(name)).ok_or_else(|| missing(name))?;
                    self.put(kind, field, depth + 1, out).map_err(|error| error.within(name))?;
                }
            }
            Kind::Union(variants) => {
                let (name, content) = value.as_variant().ok_or_else(|| expected("a union"))?;
                let index =
                    variants.iter().position(|(key, _)| key == name).ok_or_else(|| no_variant(name))?;
                put_uint(index as u64, out);
                self.put(&variants[index].1, content, depth + 1, out).map_err(|error| error.within(name))?;
            }
            Kind::Optional(_) if value.is_none() => out.push(0),
            Kind::Optional(of) => {
                out.push(1);
                self.put(of, value, depth + 1, out)?;
            }
            Kind::Opaque => out.extend(value.as_bytes().ok_or_else(|| expected("bytes"))?),
            _ => put_number(kind, value, out)?,
        }
        self.leave(out.len())
    }

    fn take(&mut self, kind: &Kind, depth: usize, bytes: &mut &[u8]) -> Result<Value, Misfit> {
        self.enter(depth)?;
        let value = match kind {
            Kind::Bool => Value::Bool(take_bool(bytes)?),
            Kind::Vector { length, of } => {
                let numbers = (0..*length).map(|_| component(of, &take_number(of, bytes)?));
                Value::Vector(numbers.collect::<Result<_, _>>()?)
            }
            Kind::Quaternion => Value::Quaternion(take_quaternion(bytes)?),
            Kind::Text { max_bytes } => {
                let text = take_text(bytes)?;
                at_most(text.len() as u64, *max_bytes, "bytes")?;
                Value::Text(text.into())
            }
            Kind::Bytes { max_bytes } => {
                let content = take_sized(bytes)?;
                at_most(content.len() as u64, *max_bytes, "bytes")?;
                Value::Bytes(content.into())
            }
            Kind::Enum(names) => Value::Enum(take_choice(names, bytes)?.clone()),
            Kind::Node => Value::Node(valid_node(NodeId(take_uint(bytes)?))?),
            Kind::List { of, max_items } => {
                let count = take_uint(bytes)?;
                at_most(count, *max_items, "items")?;
                // Collecting results reserves nothing, so a false count costs no memory.
                let items =
                    (0..count).map(|index| self.take(of, depth + 1, bytes).map_err(|e| e.within(index)));
                Value::List(items.collect::<Result<_, _>>()?)
            }
            Kind::Record(fields) => {
                let mut values = Vec::with_capacity(fields.len());
                for (name, kind) in fields {
                    let value = self.take(kind, depth + 1, bytes).map_err(|error| error.within(name))?;
                    values.push((name.clone(), value));
                }
                Value::Record(values)
            }
            Kind::Union(variants) => {
                let (name, kind) = take_choice(variants, bytes)?;
                let content = self.take(kind, depth + 1, bytes).map_err(|error| error.within(name))?;
                Value::Union(name.clone(), Box::new(content))
            }
            Kind::Optional(of) => match take_bool(bytes)? {
                true => self.take(of, depth + 1, bytes)?,
                false => Value::None,
            },
            Kind::Opaque => Value::Bytes(std::mem::take(bytes).into()),
            _ => take_number(kind, bytes)?,
        };
        self.leave(bytes.len()).map(|()| value)
    }

    fn enter(&mut self, depth: usize) -> Result<(), Misfit> {
        self.parts += 1;
        if self.parts > MAX_VALUE_PARTS {
            return Err(Misfit::new(format!("the value has over {MAX_VALUE_PARTS} parts")));
        }
        if depth > MAX_DEPTH { Err(too_deep()) } else { Ok(()) }
    }

    fn leave(&self, length: usize) -> Result<(), Misfit> {
        if length.abs_diff(self.start) > MAX_VALUE_BYTES {
            return Err(Misfit::new(format!("the value has over {MAX_VALUE_BYTES} bytes")));
        }
        Ok(())
    }
}

pub(crate) fn too_deep() -> Misfit {
    Misfit::new(format!("it is nested over {MAX_DEPTH} deep"))
}

pub(crate) fn missing(field: &str) -> Misfit {
    Misfit::new("the field is missing").within(field)
}

/// The error for a variant that an enum or union does not have.
pub fn no_variant(name: &str) -> Misfit {
    Misfit::new(format!("there is no variant \"{name:.64}\""))
}

pub(crate) fn valid_node(id: NodeId) -> Result<NodeId, Misfit> {
    if id <= NodeId::MAX { Ok(id) } else { Err(Misfit::new(format!("{id} is not a node id"))) }
}

fn at_most(count: u64, max: u32, unit: &str) -> Result<(), Misfit> {
    if count > max.into() {
        return Err(Misfit::new(format!("{count} {unit} are over the limit of {max}")));
    }
    Ok(())
}

fn take_bool(bytes: &mut &[u8]) -> Result<bool, Misfit> {
    match take_byte(bytes)? {
        byte @ (0 | 1) => Ok(byte == 1),
        byte => Err(Misfit::new(format!("expected 0 or 1, found {byte}"))),
    }
}

fn take_choice<'a, T>(choices: &'a [T], bytes: &mut &[u8]) -> Result<&'a T, Misfit> {
    let index = take_uint(bytes)?;
    let choice = usize::try_from(index).ok().and_then(|index| choices.get(index));
    choice.ok_or_else(|| Misfit::new(format!("there is no variant {index}")))
}
