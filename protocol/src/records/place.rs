//! Where a node is, in full.

use worldd_schema::{DVec3, Transform};
use worldd_voxel::{Reader, Writer};

use crate::ProtocolError;

const TELEPORTS: u8 = 3;
const ON_PARENT: u8 = 1 << 2;
const ON_CARRIER: u8 = 1 << 3;
const BEGAN: u8 = 1 << 4;
const ENDED: u8 = 1 << 5;
const TELEPORTED: u8 = 1 << 6;

/// A node's short name on the wire, from its `Enter` to its `Leave`. Another node may have it afterwards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Handle(pub u32);

/// What a transform is relative to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Anchor {
    /// Nothing. The node has no parent.
    #[default]
    World,
    /// The node's parent.
    Parent(Handle),
    /// What the node rides: its position is in that node's frame, and it stays upright, with its yaw counted from
    /// that node's. It has no parent.
    Carrier(Handle),
}

/// A node's place at the tick of its message.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Place {
    /// What `transform` is relative to.
    pub anchor: Anchor,
    /// Where it is.
    pub transform: Transform,
    /// How often it has been teleported, modulo 4. Don't glide between two places that differ in this.
    pub teleports: u8,
    /// Whether it was teleported since its last place in a `Nodes` message. Only those set it.
    pub teleported: bool,
    /// The last tick of the rest that its latest motion began from. It comes with the first few places of a motion.
    pub began: Option<u64>,
    /// If it is at rest, the tick at which it got here. Only `Nodes` messages set it.
    pub ended: Option<u64>,
}

impl Place {
    /// Appends the bytes, for a message of `tick`. The first is under 128.
    pub fn put(&self, tick: u64, out: &mut Vec<u8>) {
        let (anchor, handle) = match self.anchor {
            Anchor::World => (0, None),
            Anchor::Parent(handle) => (ON_PARENT, Some(handle)),
            Anchor::Carrier(handle) => (ON_CARRIER, Some(handle)),
        };
        let flag = |is_set: bool, bit: u8| if is_set { bit } else { 0 };
        let times = flag(self.began.is_some(), BEGAN) | flag(self.ended.is_some(), ENDED);
        out.push(self.teleports & TELEPORTS | anchor | times | flag(self.teleported, TELEPORTED));
        handle.into_iter().for_each(|handle| out.put_varint(handle.0));
        self.transform.encode(DVec3::ZERO, out);
        self.began.into_iter().chain(self.ended).for_each(|then| out.put_varint(tick.saturating_sub(then)));
    }

    /// Reads the bytes, from a message of `tick`.
    pub fn take(tick: u64, reader: &mut Reader<'_>) -> Result<Self, ProtocolError> {
        let [flags] = reader.array()?;
        let anchor = match flags & (ON_PARENT | ON_CARRIER | 128) {
            0 => Anchor::World,
            ON_PARENT => Anchor::Parent(Handle(reader.varint()?)),
            ON_CARRIER => Anchor::Carrier(Handle(reader.varint()?)),
            _ => return Err("a place has flags that mean nothing".into()),
        };
        let transform = Transform::decode(DVec3::ZERO, &mut reader.0)?;
        let mut time = |bit: u8| (flags & bit != 0).then(|| take_past_tick(tick, reader)).transpose();
        let (began, ended, teleported) = (time(BEGAN)?, time(ENDED)?, flags & TELEPORTED != 0);
        Ok(Self { anchor, transform, teleports: flags & TELEPORTS, teleported, began, ended })
    }
}

pub(super) fn take_past_tick(tick: u64, reader: &mut Reader<'_>) -> Result<u64, ProtocolError> {
    tick.checked_sub(reader.varint()?).ok_or_else(|| "a time lies before the first tick".into())
}
