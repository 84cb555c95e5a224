//! The primitives that all the codecs share. Each `take` advances its input.

use integer_encoding::VarInt;

use crate::Misfit;
pub use crate::quaternion::{put_quaternion, take_quaternion};

/// Appends a varint: seven bits a byte, the lowest first.
#[inline]
pub fn put_uint(value: u64, out: &mut Vec<u8>) {
    let mut buffer = [0; 10];
    let length = value.encode_var(&mut buffer);
    out.extend_from_slice(&buffer[..length]);
}

/// Appends a zigzag varint.
#[inline]
pub fn put_int(value: i64, out: &mut Vec<u8>) {
    put_uint(zigzag(value), out);
}

/// Appends a varint length, then the bytes.
pub fn put_sized(bytes: &[u8], out: &mut Vec<u8>) {
    put_uint(bytes.len() as u64, out);
    out.extend_from_slice(bytes);
}

/// Takes a varint.
#[inline]
pub fn take_uint(bytes: &mut &[u8]) -> Result<u64, Misfit> {
    let (value, length) =
        u64::decode_var(bytes).ok_or_else(|| Misfit::new("a varint is cut short or over 64 bits"))?;
    *bytes = &bytes[length..];
    Ok(value)
}

/// Takes a zigzag varint.
#[inline]
pub fn take_int(bytes: &mut &[u8]) -> Result<i64, Misfit> {
    take_uint(bytes).map(unzigzag)
}

/// Takes one byte.
pub fn take_byte(bytes: &mut &[u8]) -> Result<u8, Misfit> {
    take_array(bytes).map(|[byte]| byte)
}

/// Takes `N` bytes.
#[inline]
pub fn take_array<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], Misfit> {
    let (head, rest) = bytes.split_first_chunk().ok_or_else(cut_short)?;
    *bytes = rest;
    Ok(*head)
}

/// Takes a varint length, then that many bytes.
pub fn take_sized<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8], Misfit> {
    let length = usize::try_from(take_uint(bytes)?).map_err(|_| cut_short())?;
    bytes.split_off(..length).ok_or_else(cut_short)
}

/// Takes a varint length, then that many bytes of UTF-8.
pub fn take_text<'a>(bytes: &mut &'a [u8]) -> Result<&'a str, Misfit> {
    str::from_utf8(take_sized(bytes)?).map_err(|_| Misfit::new("the text is not UTF-8"))
}

/// Takes a little-endian integer of `width` bytes, which is at most 8.
pub(crate) fn take_narrow(width: usize, bytes: &mut &[u8]) -> Result<u64, Misfit> {
    let mut wide = [0; 8];
    wide[..width].copy_from_slice(bytes.split_off(..width).ok_or_else(cut_short)?);
    Ok(u64::from_le_bytes(wide))
}

/// Takes a count, then that many items of a byte or more each. Memory grows with the items that are really
/// there, not with the count.
pub(crate) fn take_many<T>(
    bytes: &mut &[u8],
    mut take: impl FnMut(&mut &[u8]) -> Result<T, Misfit>,
) -> Result<Vec<T>, Misfit> {
    (0..take_uint(bytes)?).map(|_| take(bytes)).collect()
}

pub(crate) fn take_name(bytes: &mut &[u8]) -> Result<crate::Name, Misfit> {
    Ok(take_text(bytes)?.to_owned().into())
}

pub(crate) fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

pub(crate) fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}

#[cold]
fn cut_short() -> Misfit {
    Misfit::new("the bytes are cut short")
}
