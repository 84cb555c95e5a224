//! The bytes of a `Steps` message: runs of equal walking commands.

use smallvec::SmallVec;
use worldd_voxel::{Reader, Writer};

use crate::{MAX_STEPS, ProtocolError};

/// No session lasts this long, and so sums of command numbers never overflow.
const MAX_NUMBER: u64 = 1 << 53;

pub(crate) fn put_steps(commands: &[u64]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(64);
    for run in commands.chunk_by(|a, b| a == b) {
        bytes.put_varint(run.len());
        bytes.put_varint(run[0]);
    }
    bytes
}

pub(crate) fn take_steps(first: u64, bytes: &[u8]) -> Result<SmallVec<[u64; MAX_STEPS]>, ProtocolError> {
    if !(1..MAX_NUMBER).contains(&first) {
        return Err("a walking command's number must be from 1 and under 2^53".into());
    }
    let (mut reader, mut commands) = (Reader(bytes), SmallVec::new());
    while !reader.is_empty() {
        let (count, command): (usize, u64) = (reader.varint()?, reader.varint()?);
        if count == 0 || count > MAX_STEPS - commands.len() {
            return Err(ProtocolError(format!(
                "send at most {MAX_STEPS} walking commands in one frame, in runs that are not empty"
            )));
        }
        commands.resize(commands.len() + count, command);
    }
    Ok(commands)
}
