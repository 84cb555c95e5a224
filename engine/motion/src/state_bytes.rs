//! A walker's state as bytes. `docs/protocol.md` gives the layout.

use glam::DVec3;
use worldd_schema::NodeId;
use worldd_voxel::{BlockPos, DecodeError, Reader, StateId, Writer};

use crate::command::QUARTER_TURN;
use crate::exact::GRAIN;
use crate::state::{MAX_POSITION, Ride, Seen, Stance};
use crate::terrain::cell_at;
use crate::{Footing, MAX_SPEED, WalkState};

const STANCES: [Stance; 5] =
    [Stance::Walking, Stance::Swimming, Stance::Climbing, Stance::Hanging, Stance::Flying];
const STANCE_BITS: u16 = 7;
const CROUCHING: u16 = 1 << 3;
const JUMP_HELD: u16 = 1 << 4;
const AT_REST: u16 = 1 << 5;
const ON_GROUND: u16 = 1 << 6;
const ON_BLOCK: u16 = 1 << 7;
const RIDING: u16 = 1 << 8;
const BY_SIDE: u16 = 1 << 9;
const ON_CARRIER: u16 = 1 << 10;
const TURNED: u16 = 1 << 11;
const BUFFERED: u16 = 1 << 12;

impl WalkState {
    /// Appends the state, exactly.
    #[doc(hidden)]
    pub fn put(&self, out: &mut Vec<u8>) {
        let block = self.footing.and_then(|footing| Some((footing.cell?, footing.state)));
        let flags = [
            (CROUCHING, self.crouching),
            (JUMP_HELD, self.jump_held),
            (AT_REST, self.at_rest),
            (ON_GROUND, self.footing.is_some()),
            (ON_BLOCK, block.is_some()),
            (RIDING, self.ride.is_some()),
            (BY_SIDE, self.ride.is_some_and(|ride| ride.by_side)),
            (ON_CARRIER, self.footing.is_some_and(|footing| footing.carrier.is_some())),
            (TURNED, self.turn != 0),
            (BUFFERED, self.buffer != 0),
        ];
        let flags =
            flags.into_iter().fold(self.stance as u16, |all, (bit, is_set)| all | (bit * u16::from(is_set)));
        out.extend(flags.to_le_bytes());
        put_vector(self.position, out);
        put_vector(self.velocity, out);
        out.extend(self.yaw.to_le_bytes());
        out.extend(self.pitch.to_le_bytes());
        out.push(self.coyote);
        if self.buffer != 0 {
            out.push(self.buffer);
        }
        if self.turn != 0 {
            out.extend(self.turn.to_le_bytes());
        }
        if self.is_hanging() {
            out.extend(self.grip.map(|axis| axis as u8));
        }
        if let Some((cell, state)) = block {
            let feet = cell_at(self.position);
            let apart =
                [cell.x.wrapping_sub(feet.x), cell.y.wrapping_sub(feet.y), cell.z.wrapping_sub(feet.z)];
            apart.into_iter().for_each(|axis| out.put_varint(axis));
            out.put_varint(state.0);
        }
        if let Some(Ride { carrier, seen, .. }) = self.ride {
            out.put_varint(carrier.0);
            put_vector(seen.position, out);
            put_vector(seen.velocity, out);
            out.extend(seen.heading.to_le_bytes());
            out.extend(seen.skew.to_le_bytes());
        }
    }

    /// Takes a state from the start of any bytes.
    #[doc(hidden)]
    pub fn take(bytes: &mut &[u8]) -> Result<Self, DecodeError> {
        let reader = &mut Reader(bytes);
        let flags = u16::from_le_bytes(reader.array()?);
        let has = |bit: u16| flags & bit != 0;
        let needs = |bit, other| !has(bit) || has(other);
        let is_sound = flags < BUFFERED << 1
            && needs(ON_BLOCK, ON_GROUND)
            && needs(ON_CARRIER, ON_GROUND)
            && needs(ON_CARRIER, RIDING);
        let stance = STANCES.get(usize::from(flags & STANCE_BITS)).filter(|_| is_sound);
        let mut state = Self {
            stance: *stance.ok_or(DecodeError("a walker's flags make no sense"))?,
            crouching: has(CROUCHING),
            jump_held: has(JUMP_HELD),
            at_rest: has(AT_REST),
            position: take_vector(reader, MAX_POSITION)?,
            velocity: take_vector(reader, MAX_SPEED)?,
            yaw: take_angle(reader)?,
            pitch: take_angle(reader)?.clamp(-QUARTER_TURN, QUARTER_TURN),
            coyote: u8::from_le_bytes(reader.array()?),
            buffer: if has(BUFFERED) { u8::from_le_bytes(reader.array()?) } else { 0 },
            turn: if has(TURNED) { take_angle(reader)? } else { 0 },
            ..Self::default()
        };
        if state.is_hanging() {
            state.grip = reader.array()?.map(|axis| axis as i8);
        }
        let mut footing = Footing::default();
        if has(ON_BLOCK) {
            let feet = cell_at(state.position);
            let mut axis = |feet: i32| reader.varint().map(|apart| feet.wrapping_add(apart));
            footing.cell = Some(BlockPos::new(axis(feet.x)?, axis(feet.y)?, axis(feet.z)?));
            footing.state = StateId(reader.varint()?);
        }
        if has(RIDING) {
            let carrier = NodeId(reader.varint()?);
            let seen = Seen {
                position: take_vector(reader, MAX_POSITION)?,
                velocity: take_vector(reader, MAX_SPEED)?,
                heading: take_angle(reader)?,
                skew: take_angle(reader)?,
            };
            state.ride = Some(Ride { carrier, by_side: has(BY_SIDE), seen });
            footing.carrier = has(ON_CARRIER).then_some(carrier);
        }
        state.footing = has(ON_GROUND).then_some(footing);
        *bytes = reader.0;
        Ok(state)
    }
}

fn put_vector(vector: DVec3, out: &mut Vec<u8>) {
    vector.to_array().into_iter().for_each(|axis| out.put_varint((axis / GRAIN) as i64));
}

fn take_vector(reader: &mut Reader<'_>, limit: f64) -> Result<DVec3, DecodeError> {
    let mut axis = || reader.varint().map(|grains: i64| grains as f64 * GRAIN);
    let vector = DVec3::new(axis()?, axis()?, axis()?);
    let is_in_range = vector.abs().max_element() <= limit;
    is_in_range.then_some(vector).ok_or(DecodeError("a walker's position or speed is out of range"))
}

fn take_angle(reader: &mut Reader<'_>) -> Result<i16, DecodeError> {
    reader.array().map(i16::from_le_bytes)
}
