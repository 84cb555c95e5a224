//! The records of a `Nodes` message.

use worldd_schema::NodeId;
use worldd_voxel::{Reader, Writer};

use super::{Handle, Place};
use crate::ProtocolError;

/// One change to what a client knows. Each handle but that of an `Enter` names a node that the client holds.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum NodeRecord<'a> {
    /// A new node. It has no name, tags, traits or blocks yet, and is not the client's.
    Enter { handle: Handle, id: NodeId, place: Place },
    /// The node is gone, with its blocks. Any that are still anchored to it stay where they are in the world.
    Leave { handle: Handle },
    /// Its place. The anchor also says what its parent is from now on.
    Place { handle: Handle, place: Place },
    /// Its name and all its tags.
    Labels { handle: Handle, name: &'a str, tags: Vec<&'a str> },
    /// Whether the client owns it.
    Owned { handle: Handle, owned: bool },
    /// Whether it has a trait. Either way the trait's values are forgotten, as of the message's tick.
    Trait { handle: Handle, trait_index: u8, present: bool },
    /// The value of a field of one of its traits.
    Field { handle: Handle, trait_index: u8, field: u8, value: &'a [u8] },
    /// Whether it has blocks of its own.
    Blocks { handle: Handle, blocks: Blocks },
    /// The values so far take in this many of the client's `Write` messages in this epoch, refused ones included.
    Written { count: u64 },
}

/// How much a client has of a node's own blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocks {
    /// The node has none. Forget any.
    None = 0,
    /// Forget any, and expect chunks.
    Coming = 1,
    /// Every chunk has been sent. The rest are air.
    Whole = 2,
}

impl<'a> NodeRecord<'a> {
    /// Appends the record, for a message of `tick`.
    pub fn put(&self, tick: u64, out: &mut Vec<u8>) {
        let mut head = |kind: u8, handle: &Handle| {
            out.push(kind);
            out.put_varint(handle.0);
        };
        match self {
            Self::Enter { handle, id, place } => {
                head(0, handle);
                out.put_varint(id.0);
                place.put(tick, out);
            }
            Self::Leave { handle } => head(1, handle),
            Self::Place { handle, place } => {
                head(2, handle);
                place.put(tick, out);
            }
            Self::Labels { handle, name, tags } => {
                head(3, handle);
                out.put_sized(name.as_bytes());
                out.put_varint(tags.len());
                tags.iter().for_each(|tag| out.put_sized(tag.as_bytes()));
            }
            Self::Owned { handle, owned } => {
                head(4, handle);
                out.push(u8::from(*owned));
            }
            Self::Trait { handle, trait_index, present } => {
                head(5, handle);
                out.extend([*trait_index, u8::from(*present)]);
            }
            Self::Field { handle, trait_index, field, value } => {
                head(6, handle);
                out.extend([*trait_index, *field]);
                out.put_sized(value);
            }
            Self::Blocks { handle, blocks } => {
                head(7, handle);
                out.push(*blocks as u8);
            }
            Self::Written { count } => {
                out.push(8);
                out.put_varint(*count);
            }
        }
    }

    /// Reads a record, from a message of `tick`.
    pub fn take(tick: u64, reader: &mut Reader<'a>) -> Result<Self, ProtocolError> {
        let [kind] = reader.array()?;
        if kind == 8 {
            return Ok(Self::Written { count: reader.varint()? });
        }
        let handle = Handle(reader.varint()?);
        Ok(match kind {
            0 => Self::Enter { handle, id: NodeId(reader.varint()?), place: Place::take(tick, reader)? },
            1 => Self::Leave { handle },
            2 => Self::Place { handle, place: Place::take(tick, reader)? },
            3 => {
                let (name, count): (_, usize) = (take_text(reader)?, reader.varint()?);
                Self::Labels {
                    handle,
                    name,
                    tags: (0..count).map(|_| take_text(reader)).collect::<Result<_, _>>()?,
                }
            }
            4 => Self::Owned { handle, owned: reader.array()? != [0] },
            5 => {
                let [trait_index, present] = reader.array()?;
                Self::Trait { handle, trait_index, present: present != 0 }
            }
            6 => {
                let [trait_index, field] = reader.array()?;
                Self::Field { handle, trait_index, field, value: reader.sized()? }
            }
            7 => {
                let blocks = match reader.array()? {
                    [0] => Blocks::None,
                    [1] => Blocks::Coming,
                    [2] => Blocks::Whole,
                    _ => return Err("a node's blocks are in a state that means nothing".into()),
                };
                Self::Blocks { handle, blocks }
            }
            _ => return Err(ProtocolError(format!("there is no node record of kind {kind}"))),
        })
    }
}

fn take_text<'a>(reader: &mut Reader<'a>) -> Result<&'a str, ProtocolError> {
    str::from_utf8(reader.sized()?).map_err(|_| "a node's name or tag is not UTF-8".into())
}
