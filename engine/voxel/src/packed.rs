//! Packed bytes: LEB128 varints (zigzag when signed) and length-prefixed strings of bytes.

use integer_encoding::VarInt;

use crate::ChunkPos;

/// Bytes that do not hold what they should.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct DecodeError(pub &'static str);

/// Appends packed values to a buffer.
pub trait Writer {
    /// Appends a varint.
    fn put_varint(&mut self, value: impl VarInt);

    /// Appends bytes after their length.
    fn put_sized(&mut self, bytes: &[u8]);

    /// Appends a position as its difference from the `last` of its list, which is small however far out the list lies.
    fn put_step(&mut self, last: &mut ChunkPos, pos: ChunkPos) {
        let last = std::mem::replace(last, pos);
        [pos.x - last.x, pos.y - last.y, pos.z - last.z].into_iter().for_each(|step| self.put_varint(step));
    }
}

impl Writer for Vec<u8> {
    #[inline]
    fn put_varint(&mut self, value: impl VarInt) {
        let mut buffer = [0; 10];
        match value.encode_var(&mut buffer) {
            1 => self.push(buffer[0]),
            length => self.extend_from_slice(&buffer[..length]),
        }
    }

    fn put_sized(&mut self, bytes: &[u8]) {
        self.put_varint(bytes.len());
        self.extend_from_slice(bytes);
    }
}

/// Reads packed values from untrusted bytes. It holds what is left.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    /// Whether everything has been read.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Reads a varint that fits `T`.
    #[inline]
    pub fn varint<T: VarInt>(&mut self) -> Result<T, DecodeError> {
        let (value, length) =
            T::decode_var(self.0).ok_or(DecodeError("a number is cut short or too large"))?;
        self.0 = &self.0[length..];
        Ok(value)
    }

    /// Reads a fixed number of bytes.
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], DecodeError> {
        let (head, rest) = self.0.split_first_chunk().ok_or(CUT_SHORT)?;
        self.0 = rest;
        Ok(*head)
    }

    /// Reads what [`Writer::put_sized`] wrote.
    pub fn sized(&mut self) -> Result<&'a [u8], DecodeError> {
        let length = self.varint()?;
        let (head, rest) = self.0.split_at_checked(length).ok_or(CUT_SHORT)?;
        self.0 = rest;
        Ok(head)
    }

    /// Reads what [`Writer::put_step`] wrote. The chunk may lie outside the world.
    pub fn step(&mut self, last: &mut ChunkPos) -> Result<ChunkPos, DecodeError> {
        let mut axis = |last: i32| self.varint().map(|step| last.wrapping_add(step));
        *last = ChunkPos::new(axis(last.x)?, axis(last.y)?, axis(last.z)?);
        Ok(*last)
    }
}

const CUT_SHORT: DecodeError = DecodeError("the data is cut short");
