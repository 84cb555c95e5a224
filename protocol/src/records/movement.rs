//! The entries of a `Movement` message.
//!
//! A short entry holds only the low bits of a position, and the reader takes the nearest that has them. So its bytes
//! are the same for every client, and as few at the world's edge as at its middle.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, TAU};

use worldd_schema::{DQuat, DVec3, Transform};
use worldd_voxel::{ChunkPos, Reader, Writer};

use super::place::take_past_tick;
use super::{Anchor, Handle, Place};
use crate::ProtocolError;

/// A short entry is right for a node whose chunk is at most this many from the header's `center` on each axis.
pub const SHORT_REACH: u32 = 15;

const STEPS_PER_BLOCK: f64 = 256.0;
const AXIS_BITS: u32 = 17;
const TELEPORTS_AT: u32 = 3 * AXIS_BITS;
const TURN_AT: u32 = TELEPORTS_AT + 2;
const ANGLE_BITS: u32 = 11;
const YAW_STEP: f64 = TAU / (1 << ANGLE_BITS) as f64;
const PITCH_STEP: f64 = FRAC_PI_2 / 127.0;
const PART_STEP: f64 = FRAC_1_SQRT_2 / 1023.0;

/// The forms of an entry, and the lengths of the short ones.
const LEVEL: u8 = 0;
const PITCHED: u8 = 1;
const ROTATED: u8 = 2;
const LONG: u8 = 3;
const SHORT_BYTES: [usize; 3] = [8, 9, 11];

/// The first bytes of the long entries that are not places.
const BEGAN: u8 = 128;
const FIELD: u8 = 129;

/// The start of a `Movement` message's data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MovementHeader {
    /// A client that has handled fewer `Nodes` frames in this epoch drops the entries, since it may still take a
    /// handle for an earlier node.
    pub nodes_before: u64,
    /// The chunk that short entries lie around.
    pub center: ChunkPos,
}

/// What a `Movement` message says of one node.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum MovementEntry<'a> {
    Place { handle: Handle, place: Place },
    Field { handle: Handle, trait_index: u8, field: u8, value: &'a [u8] },
}

/// An encoded place, without its handle.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct EntryBody {
    form: u8,
    length: u8,
    bytes: [u8; 44],
}

impl Default for EntryBody {
    fn default() -> Self {
        Self::short(LEVEL, 0)
    }
}

impl EntryBody {
    /// Encodes the anchor, transform and teleports of a place. Without `long`, it is short if it can be, which is
    /// coarser in its angles and holds only within [`SHORT_REACH`]. `scratch` is overwritten.
    pub fn new(place: &Place, long: bool, scratch: &mut Vec<u8>) -> Self {
        let Place { anchor, transform, teleports, .. } = *place;
        let (upright, pitch) = (transform.is_upright(), (transform.pitch / PITCH_STEP).round());
        if long || anchor != Anchor::World || pitch.abs() > if upright { 127.0 } else { 0.0 } {
            scratch.clear();
            Place { anchor, transform, teleports, ..Place::default() }.put(0, scratch);
            let mut body = Self { form: LONG, length: scratch.len() as u8, bytes: [0; _] };
            body.bytes[..scratch.len()].copy_from_slice(scratch);
            return body;
        }
        let [x, y, z] = transform.position.to_array().map(|axis| low_bits(axis * STEPS_PER_BLOCK, AXIS_BITS));
        let bits = x | y << AXIS_BITS | z << (2 * AXIS_BITS) | u128::from(teleports & 3) << TELEPORTS_AT;
        if !upright {
            return Self::short(ROTATED, bits | pack_rotation(transform.rotation) << TURN_AT);
        }
        let turn = low_bits(transform.yaw() / YAW_STEP, ANGLE_BITS) | low_bits(pitch, 8) << ANGLE_BITS;
        Self::short(if pitch == 0.0 { LEVEL } else { PITCHED }, bits | turn << TURN_AT)
    }

    /// How many bytes it takes.
    #[inline]
    pub fn size(&self) -> usize {
        self.length.into()
    }

    fn short(form: u8, bits: u128) -> Self {
        let mut body = Self { form, length: SHORT_BYTES[usize::from(form)] as u8, bytes: [0; _] };
        body.bytes[..16].copy_from_slice(&bits.to_le_bytes());
        body
    }
}

/// Makes the data of `Movement` messages. Entries go in by rising handle.
#[derive(Debug, Default)]
pub struct MovementWriter {
    data: Vec<u8>,
    last: u32,
}

impl MovementWriter {
    /// The most that a header takes.
    pub const HEADER_BYTES: usize = 20;

    /// The most that an entry takes besides its body or value, with the start of its motion.
    pub const ENTRY_BYTES: usize = 18;

    /// Starts anew.
    pub fn begin(&mut self, header: MovementHeader) {
        self.data.clear();
        self.last = 0;
        self.data.put_varint(header.nodes_before);
        self.data.put_step(&mut ChunkPos::default(), header.center);
    }

    /// Says that the node's motion began this many ticks ago. Its place must come next.
    pub fn began(&mut self, handle: Handle, ticks_ago: u64) {
        self.head(handle, LONG);
        self.data.push(BEGAN);
        self.data.put_varint(ticks_ago);
    }

    /// Appends a node's place.
    #[inline]
    pub fn place(&mut self, handle: Handle, body: &EntryBody) {
        self.head(handle, body.form);
        let end = self.data.len() + body.size();
        // A copy of a fixed length is a single move.
        match body.size() {
            ..=16 => self.data.extend_from_slice(&body.bytes[..16]),
            _ => self.data.extend_from_slice(&body.bytes),
        }
        self.data.truncate(end);
    }

    /// Appends the value of a newest-wins field.
    pub fn field(&mut self, handle: Handle, trait_index: u8, field: u8, value: &[u8]) {
        self.head(handle, LONG);
        self.data.extend([FIELD, trait_index, field]);
        self.data.put_sized(value);
    }

    /// The data so far.
    #[inline]
    pub fn data(&self) -> &[u8] {
        &self.data
    }

    #[inline]
    fn head(&mut self, handle: Handle, form: u8) {
        let gap = handle.0 - std::mem::replace(&mut self.last, handle.0);
        match u64::from(gap) << 2 | u64::from(form) {
            head @ ..128 => self.data.push(head as u8),
            head => self.data.put_varint(head),
        }
    }
}

/// Reads the entries of a `Movement` message. It ends after an error.
#[derive(Clone, Debug)]
pub struct MovementReader<'a> {
    /// What precedes the entries.
    pub header: MovementHeader,
    tick: u64,
    last: u32,
    reader: Reader<'a>,
}

impl<'a> MovementReader<'a> {
    /// Reads the header. Empty data has no entries.
    pub fn new(tick: u64, data: &'a [u8]) -> Result<Self, ProtocolError> {
        let (mut reader, mut header) = (Reader(data), MovementHeader::default());
        if !reader.is_empty() {
            header.nodes_before = reader.varint()?;
            if !reader.step(&mut header.center)?.in_world() {
                return Err("movement is centred outside the world".into());
            }
        }
        Ok(Self { header, tick, last: 0, reader })
    }

    fn entry(&mut self) -> Result<MovementEntry<'a>, ProtocolError> {
        let mut began = None;
        loop {
            let head: u64 = self.reader.varint()?;
            self.last =
                u32::try_from(u64::from(self.last) + (head >> 2)).map_err(|_| "a handle is too large")?;
            let handle = Handle(self.last);
            let place = match (head as u8 & 3, self.reader.0.first().copied()) {
                (LONG, Some(BEGAN)) => {
                    self.reader.array::<1>()?;
                    began = Some(take_past_tick(self.tick, &mut self.reader)?);
                    continue;
                }
                (LONG, Some(FIELD)) => {
                    let [_, trait_index, field] = self.reader.array()?;
                    return Ok(MovementEntry::Field {
                        handle,
                        trait_index,
                        field,
                        value: self.reader.sized()?,
                    });
                }
                (LONG, _) => Place::take(self.tick, &mut self.reader)?,
                (form, _) => self.short(form)?,
            };
            return Ok(MovementEntry::Place {
                handle,
                place: Place { began: began.or(place.began), ..place },
            });
        }
    }

    fn short(&mut self, form: u8) -> Result<Place, ProtocolError> {
        let body =
            self.reader.0.split_off(..SHORT_BYTES[usize::from(form)]).ok_or("an entry is cut short")?;
        let mut bytes = [0; 16];
        bytes[..body.len()].copy_from_slice(body);
        let (bits, center) = (u128::from_le_bytes(bytes), self.header.center);
        let axis = |index: u32, chunk: i32| {
            let middle = (i64::from(chunk) * 16 + 8) * STEPS_PER_BLOCK as i64;
            let offset = signed((bits >> (index * AXIS_BITS)).wrapping_sub(middle as u128), AXIS_BITS);
            (middle as f64 + offset) / STEPS_PER_BLOCK
        };
        let (at, turn) =
            (DVec3::new(axis(0, center.x), axis(1, center.y), axis(2, center.z)), bits >> TURN_AT);
        let transform = match form {
            ROTATED => Transform::at(at).rotated(unpack_rotation(turn)),
            _ => Transform::at(at)
                .looking(signed(turn, ANGLE_BITS) * YAW_STEP, signed(turn >> ANGLE_BITS, 8) * PITCH_STEP),
        };
        Ok(Place { transform, teleports: (bits >> TELEPORTS_AT) as u8 & 3, ..Place::default() })
    }
}

impl<'a> Iterator for MovementReader<'a> {
    type Item = Result<MovementEntry<'a>, ProtocolError>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.reader.is_empty()).then(|| self.entry().inspect_err(|_| self.reader.0 = &[]))
    }
}

/// The lowest bits of the nearest whole number, in two's complement.
fn low_bits(value: f64, bits: u32) -> u128 {
    value.round() as i64 as u128 & ((1 << bits) - 1)
}

/// The number whose two's complement is the lowest bits.
fn signed(value: u128, bits: u32) -> f64 {
    ((value as i64) << (64 - bits) >> (64 - bits)) as f64
}

/// The index of the largest part, then the other three, with the sign that makes the largest positive.
fn pack_rotation(rotation: DQuat) -> u128 {
    let parts = rotation.to_array();
    let largest =
        (1..4).fold(0, |best, index| if parts[index].abs() > parts[best].abs() { index } else { best });
    let others = (0..4).rev().filter(|index| *index != largest);
    let steps = |index: usize| (parts[index] * parts[largest].signum() / PART_STEP).clamp(-1023.0, 1023.0);
    others.fold(0, |bits, index| bits << ANGLE_BITS | low_bits(steps(index), ANGLE_BITS)) << 2
        | largest as u128
}

fn unpack_rotation(bits: u128) -> DQuat {
    let (largest, mut parts) = (bits as usize & 3, [0.0; 4]);
    for (index, shift) in (0..4).filter(|index| *index != largest).zip(0..) {
        parts[index] = signed(bits >> (2 + shift * ANGLE_BITS), ANGLE_BITS) * PART_STEP;
    }
    parts[largest] = (1.0 - parts.iter().map(|part| part * part).sum::<f64>()).max(0.0).sqrt();
    DQuat::from_array(parts).normalize()
}
