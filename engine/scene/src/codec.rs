//! The bytes of saved nodes. `docs/nodes.md` specifies them.

use std::sync::Arc;

use worldd_schema::{DQuat, DVec3, Name, NodeId, Transform, Value};
use worldd_voxel::{ChunkPos, DecodeError, PlayerId, Reader, Snapshot, Writer};

use crate::limits::{MAX_NODE_TIMERS, MAX_SAVED_NAMES, MAX_STRUCTURE_CHUNKS, MAX_TAGS, MAX_VIEWERS};
use crate::{NodeData, SavedTimer, SceneError, Structure, Visibility};

const VERSION: u8 = 1;

const ALWAYS_RELEVANT: u8 = 1;
const PERSISTENT: u8 = 2;
const HAS_OWNER: u8 = 4;
const HAS_TEAM: u8 = 8;
const HAS_BLOCKS: u8 = 16;

/// A chunk can take 200 times its bytes once it is decoded, so their memory has a bound of its own.
const MAX_BLOCK_BYTES: usize = 512 << 20;

/// Nodes as bytes, exactly. Without `with_blocks`, a node that has a structure comes back with an empty one.
pub fn encode_nodes(nodes: &[NodeData], with_blocks: bool) -> Vec<u8> {
    let mut out = vec![VERSION];
    put_list(nodes, &mut out, |node, out| put_node(node, with_blocks, out));
    out
}

/// Reads what [`encode_nodes`] wrote. Other bytes give an error or some nodes, which
/// [`check_nodes`](crate::check_nodes) may still refuse.
pub fn decode_nodes(bytes: &[u8]) -> Result<Vec<NodeData>, SceneError> {
    let mut reader = Reader(bytes);
    let [version] = reader.array()?;
    if version != VERSION {
        return Err(SceneError::Malformed(format!(
            "they are of version {version}, and this build reads {VERSION}"
        )));
    }
    let mut block_bytes = 0;
    let nodes = take_list(&mut reader, usize::MAX, |reader| take_node(reader, &mut block_bytes))?;
    if reader.is_empty() { Ok(nodes) } else { Err(DecodeError("bytes follow the last node").into()) }
}

impl From<DecodeError> for SceneError {
    fn from(error: DecodeError) -> Self {
        Self::Malformed(error.to_string())
    }
}

pub(crate) fn put_node(node: &NodeData, with_blocks: bool, out: &mut Vec<u8>) {
    let flags = [
        (node.always_relevant, ALWAYS_RELEVANT),
        (node.persistent, PERSISTENT),
        (node.owner.is_some(), HAS_OWNER),
        (node.team.is_some(), HAS_TEAM),
        (node.blocks.is_some(), HAS_BLOCKS),
    ];
    out.put_varint(node.id.0);
    out.put_varint(node.parent.map_or(0, |parent| parent.0));
    out.push(flags.iter().filter(|(is_set, _)| *is_set).map(|(_, bit)| bit).sum());
    out.put_sized(node.name.as_bytes());
    put_list(&node.tags, out, |tag, out| out.put_sized(tag.as_bytes()));
    put_transform(&node.transform, out);
    match &node.visibility {
        Visibility::Shared => out.push(0),
        Visibility::ServerOnly => out.push(1),
        Visibility::Players(players) => {
            out.push(2);
            put_list(players, out, |player, out| out.extend(player.0));
        }
        Visibility::Team(team) => {
            out.push(3);
            out.put_varint(*team);
        }
    }
    out.extend(node.owner.iter().flat_map(|owner| owner.0));
    if let Some(team) = node.team {
        out.put_varint(team);
    }
    put_list(&node.traits, out, |(name, fields), out| {
        out.put_sized(name.as_bytes());
        put_list(fields, out, |(name, value), out| {
            out.put_sized(name.as_bytes());
            value.put_tagged(out);
        });
    });
    put_timers(&node.timers, out);
    if let Some(blocks) = &node.blocks {
        let mut last = ChunkPos::default();
        put_list(
            blocks.chunks().iter().take(if with_blocks { usize::MAX } else { 0 }),
            out,
            |(pos, chunk), out| {
                out.put_step(&mut last, *pos);
                out.put_sized(chunk.encoded());
            },
        );
    }
}

pub(crate) fn put_transform(transform: &Transform, out: &mut Vec<u8>) {
    let numbers = transform.position.to_array().into_iter().chain(transform.rotation.to_array());
    out.extend(numbers.chain([transform.pitch]).flat_map(f64::to_le_bytes));
}

pub(crate) fn put_timers(timers: &[SavedTimer], out: &mut Vec<u8>) {
    put_list(timers, out, |timer, out| {
        out.put_sized(timer.name.as_bytes());
        out.extend(timer.seconds.to_le_bytes());
        out.push(timer.every.is_some().into());
        out.extend(timer.every.into_iter().flat_map(f64::to_le_bytes));
    });
}

fn put_list<I>(items: I, out: &mut Vec<u8>, mut put: impl FnMut(I::Item, &mut Vec<u8>))
where
    I: IntoIterator<IntoIter: ExactSizeIterator>,
{
    let items = items.into_iter();
    out.put_varint(items.len());
    items.for_each(|item| put(item, out));
}

fn take_node(reader: &mut Reader<'_>, block_bytes: &mut usize) -> Result<NodeData, SceneError> {
    let (id, parent, [flags]) = (reader.varint()?, reader.varint()?, reader.array()?);
    if flags >= 2 * HAS_BLOCKS {
        return Err(DecodeError("a node has an unknown flag").into());
    }
    let has = |bit: u8| flags & bit != 0;
    // The fields are read in the order in which they are written here.
    Ok(NodeData {
        id: NodeId(id),
        parent: (parent != 0).then_some(NodeId(parent)),
        always_relevant: has(ALWAYS_RELEVANT),
        persistent: has(PERSISTENT),
        name: take_text(reader)?,
        tags: take_list(reader, MAX_TAGS, take_text)?,
        transform: take_transform(reader)?,
        visibility: match reader.array()? {
            [0] => Visibility::Shared,
            [1] => Visibility::ServerOnly,
            [2] => {
                Visibility::Players(take_list(reader, MAX_VIEWERS, |reader| Ok(PlayerId(reader.array()?)))?)
            }
            [3] => Visibility::Team(reader.varint()?),
            _ => return Err(DecodeError("a node has an unknown visibility").into()),
        },
        owner: has(HAS_OWNER).then(|| reader.array().map(PlayerId)).transpose()?,
        team: has(HAS_TEAM).then(|| reader.varint()).transpose()?,
        traits: take_list(reader, MAX_SAVED_NAMES, |reader| {
            Ok((take_text(reader)?.into(), take_list(reader, MAX_SAVED_NAMES, take_field)?))
        })?,
        timers: take_list(reader, MAX_NODE_TIMERS, take_timer)?,
        blocks: has(HAS_BLOCKS).then(|| take_blocks(reader, block_bytes)).transpose()?,
    })
}

fn take_field(reader: &mut Reader<'_>) -> Result<(Name, Value), SceneError> {
    let name = take_text(reader)?;
    let value =
        Value::take_tagged(&mut reader.0).map_err(|cause| SceneError::Malformed(cause.to_string()))?;
    Ok((name.into(), value))
}

fn take_timer(reader: &mut Reader<'_>) -> Result<SavedTimer, SceneError> {
    let (name, seconds, [repeats]) = (take_text(reader)?, take_float(reader)?, reader.array()?);
    Ok(SavedTimer { name, seconds, every: (repeats != 0).then(|| take_float(reader)).transpose()? })
}

fn take_blocks(reader: &mut Reader<'_>, block_bytes: &mut usize) -> Result<Structure, SceneError> {
    let (mut blocks, mut last) = (Structure::new(), ChunkPos::default());
    take_list(reader, MAX_STRUCTURE_CHUNKS, |reader| {
        let (pos, chunk) = (reader.step(&mut last)?, Snapshot::decode(reader.sized()?)?);
        *block_bytes += size_of::<Snapshot>() + chunk.heap_bytes();
        if *block_bytes > MAX_BLOCK_BYTES {
            return Err(DecodeError("their blocks take over 512 MiB").into());
        }
        blocks.insert_chunk(pos, Arc::new(chunk))
    })?;
    Ok(blocks)
}

fn take_transform(reader: &mut Reader<'_>) -> Result<Transform, DecodeError> {
    let mut next = || take_float(reader);
    let mut transform = Transform::at(DVec3::new(next()?, next()?, next()?));
    transform.rotation = DQuat::from_xyzw(next()?, next()?, next()?, next()?);
    transform.pitch = next()?;
    Ok(transform)
}

fn take_float(reader: &mut Reader<'_>) -> Result<f64, DecodeError> {
    reader.array().map(f64::from_le_bytes)
}

fn take_text(reader: &mut Reader<'_>) -> Result<String, SceneError> {
    Ok(str::from_utf8(reader.sized()?).map_err(|_| DecodeError("a name is not UTF-8"))?.into())
}

/// Memory is taken only as items are read, and each takes a byte or more, so a false count costs nothing.
fn take_list<T>(
    reader: &mut Reader<'_>,
    limit: usize,
    mut take: impl FnMut(&mut Reader<'_>) -> Result<T, SceneError>,
) -> Result<Vec<T>, SceneError> {
    let count: usize = reader.varint()?;
    if count > limit {
        return Err(DecodeError("a list is over its limit").into());
    }
    (0..count).map(|_| take(reader)).collect()
}
