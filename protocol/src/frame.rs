//! Frames: a 32-bit little-endian length, then a FlatBuffer.

use std::cell::RefCell;

use bytes::{Bytes, BytesMut};
use flatbuffers::{FlatBufferBuilder, Follow, Vector, Verifiable, VerifierOptions, WIPOffset};
use worldd_schema::{DVec3, Misfit, Transform};
use worldd_voxel::{DecodeError, Face};

use crate::wire;

/// A way for frames to travel. Only frames on the same stream keep their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// The two-way stream that the client opens, for login, requests and answers.
    Control = 0,
    /// The server's stream of deltas, nodes, their blocks and commands. Its first byte is this number.
    Updates = 1,
    /// The server's stream of block keys, views and chunks. Its first byte is this number.
    Chunks = 2,
    /// Datagrams, which may be lost, repeated or reordered.
    Datagram = 3,
}

impl Channel {
    /// The reliable channels, most urgent first, each at the index of its number.
    pub const STREAMS: [Self; 3] = [Self::Control, Self::Updates, Self::Chunks];
}

/// A message and the epoch in which its ids and versions hold. Login messages have epoch 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame<M> {
    /// The epoch.
    pub epoch: u32,
    /// The message.
    pub message: M,
}

/// The peer broke the protocol.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ProtocolError(pub String);

impl From<&str> for ProtocolError {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<DecodeError> for ProtocolError {
    fn from(error: DecodeError) -> Self {
        Self(error.to_string())
    }
}

impl From<Misfit> for ProtocolError {
    fn from(error: Misfit) -> Self {
        Self(error.to_string())
    }
}

/// Cuts a stream's bytes into frames.
#[derive(Debug, Default)]
pub struct FrameReader {
    /// The start of a frame that has not all arrived.
    partial: BytesMut,
    /// What follows it.
    fresh: Bytes,
}

impl FrameReader {
    /// Adds bytes from the stream.
    pub fn push(&mut self, bytes: Bytes) {
        self.partial.extend_from_slice(&self.fresh);
        self.fresh = bytes;
    }

    /// Whether the stream could end here without cutting a frame.
    pub fn is_empty(&self) -> bool {
        self.partial.is_empty() && self.fresh.is_empty()
    }

    /// The next whole frame, length included. One over `limit` fails as soon as its length is known.
    pub fn next(&mut self, limit: usize) -> Result<Option<Bytes>, ProtocolError> {
        if self.partial.is_empty() {
            // Most frames lie within one piece, and need no copy.
            return Ok(whole_frame(&self.fresh, limit)?.map(|length| self.fresh.split_to(length)));
        }
        self.partial.extend_from_slice(&std::mem::take(&mut self.fresh));
        Ok(whole_frame(&self.partial, limit)?.map(|length| self.partial.split_to(length).freeze()))
    }
}

fn whole_frame(bytes: &[u8], limit: usize) -> Result<Option<usize>, ProtocolError> {
    let Some(prefix) = bytes.first_chunk() else { return Ok(None) };
    let length = (u32::from_le_bytes(*prefix) as usize).saturating_add(4);
    if length > limit {
        return Err(ProtocolError(format!("a frame of {length} bytes is over the limit of {limit}")));
    }
    Ok((bytes.len() >= length).then_some(length))
}

/// Verifies a frame and returns its root table. Sharing may add `shared_bytes` to four times its size.
pub(crate) fn root<'a, T>(frame: &'a [u8], shared_bytes: usize) -> Result<T::Inner, ProtocolError>
where
    T: Follow<'a> + Verifiable + 'a,
{
    if whole_frame(frame, usize::MAX)? != Some(frame.len()) {
        return Err("a frame's length is not what it says".into());
    }
    // Offsets may share their targets, so a small buffer can pose as a huge one.
    let options = VerifierOptions {
        max_depth: 16,
        max_apparent_size: 4 * frame.len() + shared_bytes,
        ..Default::default()
    };
    flatbuffers::size_prefixed_root_with_opts::<T>(&options, frame).map_err(|error| {
        ProtocolError(format!(
            "a frame is not valid: {}",
            error.to_string().lines().next().unwrap_or_default()
        ))
    })
}

/// Makes a frame of the root table that `build` returns, with one allocation.
pub(crate) fn build_frame<T>(build: impl FnOnce(&mut FlatBufferBuilder<'static>) -> WIPOffset<T>) -> Bytes {
    lend_frame(build, Bytes::copy_from_slice)
}

/// The same, for a caller that has a place for the bytes. `keep` must not make a frame itself.
pub(crate) fn lend_frame<T, R>(
    build: impl FnOnce(&mut FlatBufferBuilder<'static>) -> WIPOffset<T>,
    keep: impl FnOnce(&[u8]) -> R,
) -> R {
    BUILDER.with_borrow_mut(|builder| {
        builder.reset();
        let root = build(builder);
        builder.finish_size_prefixed(root, None);
        keep(builder.finished_data())
    })
}

thread_local!(static BUILDER: RefCell<FlatBufferBuilder<'static>> = RefCell::default());

pub(crate) fn fixed<const N: usize>(field: &str, bytes: Vector<'_, u8>) -> Result<[u8; N], ProtocolError> {
    bytes.bytes().try_into().map_err(|_| ProtocolError(format!("{field} must have {N} bytes")))
}

/// Copies bytes in one go, where `create_vector` takes them one by one. The zero that it puts after them is only padding.
pub(crate) fn put_bytes<'a>(builder: &mut FlatBufferBuilder<'a>, bytes: &[u8]) -> WIPOffset<Vector<'a, u8>> {
    WIPOffset::new(builder.create_byte_string(bytes).value())
}

pub(crate) fn put_transform<'a>(
    builder: &mut FlatBufferBuilder<'a>,
    transform: &Transform,
) -> Option<WIPOffset<Vector<'a, u8>>> {
    let mut bytes = Vec::with_capacity(24);
    transform.encode(DVec3::ZERO, &mut bytes);
    Some(builder.create_vector(&bytes))
}

pub(crate) fn take_transform(bytes: Vector<'_, u8>) -> Result<Transform, ProtocolError> {
    Ok(Transform::decode(DVec3::ZERO, &mut bytes.bytes())?)
}

pub(crate) fn put_face(face: Face) -> wire::Face {
    wire::Face(face as u8)
}

pub(crate) fn take_face(face: wire::Face) -> Result<Face, ProtocolError> {
    Face::ALL.get(usize::from(face.0)).copied().ok_or_else(|| "a face must be one of the six".into())
}

/// Builds the table `$name` from fields whose offsets were made beforehand.
macro_rules! table {
    ($builder:ident, $name:ident($args:ident) { $($field:ident $(: $value:expr)?),* $(,)? }) => {{
        let args = wire::$args { $($field $(: $value)?),* };
        wire::$name::create($builder, &args)
    }};
}
pub(crate) use table;
