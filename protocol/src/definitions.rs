//! Block definitions in a `Blocks` message.

use std::hash::Hash;
use std::sync::Arc;

use bytes::Bytes;
use flatbuffers::{FlatBufferBuilder, ForwardsUOffset, Vector, WIPOffset};
use foldhash::HashMap;
use worldd_blocks::{BlockState, Cuboid, DrawMode, Hiding, Quad, TileHash};
use worldd_voxel::{BlockKey, Optics};

use crate::frame::{put_face, root, table, take_face};
use crate::records::{CacheEntry, EntryHash};
use crate::{ProtocolError, ServerMessage, wire};

/// What sharing may add to the size of a server's frame.
pub(crate) const MAX_SHARED_BYTES: usize = 4 << 20;

/// A frame is closed once it would have this size with nothing shared. That leaves over 3 MiB for its last state,
/// which is far more than a registry accepts, and makes a frame about a millisecond's work.
const FRAME_WEIGHT: usize = 512 << 10;

const MODES: [(DrawMode, wire::DrawMode); 4] = [
    (DrawMode::Invisible, wire::DrawMode::Invisible),
    (DrawMode::Opaque, wire::DrawMode::Opaque),
    (DrawMode::Cutout, wire::DrawMode::Cutout),
    (DrawMode::Translucent, wire::DrawMode::Translucent),
];

const HIDINGS: [(Hiding, wire::Hiding); 3] = [
    (Hiding::Never, wire::Hiding::Never),
    (Hiding::Same, wire::Hiding::Same),
    (Hiding::All, wire::Hiding::All),
];

/// A `Blocks` frame with definitions, encoded once for any number of clients.
#[derive(Clone, Debug)]
pub struct DefinitionsFrame {
    /// The id after that of its last state.
    pub end: usize,
    frame: Bytes,
    /// Where in `frame` its epoch lies.
    epoch_at: usize,
    compressed: Bytes,
    hash: EntryHash,
}

impl DefinitionsFrame {
    /// Encodes as many of `states` as suit one frame. The first has the id `first`.
    pub fn new(first: usize, states: impl IntoIterator<Item = (BlockKey, Arc<BlockState>)>) -> Self {
        let (mut keys, mut definitions, mut total) = (Vec::new(), Vec::new(), 0);
        for (key, state) in states {
            total += weight(&key, &state);
            keys.push(key);
            definitions.push(state);
            if total >= FRAME_WEIGHT {
                break;
            }
        }
        let end = first + keys.len();
        // Any epoch but 0, which as the default would be left out.
        let frame = ServerMessage::Blocks { first: first as u32, keys, definitions }.encode(1);
        let table = root::<wire::ServerFrame<'_>>(&frame, MAX_SHARED_BYTES).expect("it was just built")._tab;
        let epoch_at = table.loc() + usize::from(table.vtable().get(wire::ServerFrame::VT_EPOCH));
        let compressed = Bytes::from(lz4_flex::block::compress(&frame));
        Self { end, frame, epoch_at, hash: CacheEntry::hash(&compressed), compressed }
    }

    /// The message for a client that takes dense forms, and has kept the frames with these hashes.
    pub fn compressed(&self, kept: &[EntryHash]) -> ServerMessage {
        let hash = kept.contains(&self.hash).then_some(self.hash);
        let data = if hash.is_some() { Bytes::new() } else { self.compressed.clone() };
        ServerMessage::Compressed { size: self.frame.len() as u32, data, hash }
    }

    /// The frame for a client in some epoch.
    pub fn in_epoch(&self, epoch: u32) -> Bytes {
        let field = self.epoch_at..self.epoch_at + 4;
        if self.frame[field.clone()] == epoch.to_le_bytes() {
            return self.frame.clone();
        }
        let mut frame = self.frame.to_vec();
        frame[field].copy_from_slice(&epoch.to_le_bytes());
        frame.into()
    }
}

type List<'a, T> = WIPOffset<Vector<'a, T>>;

pub(crate) fn build_definitions<'a>(
    b: &mut FlatBufferBuilder<'a>,
    states: &[Arc<BlockState>],
) -> List<'a, ForwardsUOffset<wire::BlockState<'a>>> {
    let mut parts = Parts::default();
    let states: Vec<_> = states.iter().map(|state| parts.state(b, state)).collect();
    b.create_vector(&states)
}

pub(crate) fn read_definition(m: wire::BlockState<'_>) -> Result<Arc<BlockState>, ProtocolError> {
    let mut state = BlockState::default();
    // A mode or a rule from a later version is read as the one that hides no block from view.
    state.look.mode = MODES.iter().find(|pair| pair.1 == m.mode()).map_or(DrawMode::Cutout, |pair| pair.0);
    state.look.hiding = HIDINGS.iter().find(|pair| pair.1 == m.hiding()).map_or(Hiding::Never, |pair| pair.0);
    state.look.covers = m.covers();
    state.look.quads = m.quads().iter().map(read_quad).collect::<Result<_, _>>()?;
    state.collision = m.collision().iter().map(read_cuboid).collect::<Result<_, _>>()?;
    state.selection = m.selection().iter().map(read_cuboid).collect::<Result<_, _>>()?;
    state.optics = Optics { emission: m.emission().0, opacity: m.opacity() };
    if m.emission().0.into_iter().chain([m.opacity()]).any(|level| level > 15) {
        return Err("a block's emission or opacity is over 15".into());
    }
    [state.friction, state.bounce] = finite([m.friction(), m.bounce()])?;
    (state.climbable, state.liquid) = (m.climbable(), m.liquid());
    (state.usable, state.replaceable) = (m.usable(), m.replaceable());
    state.sounds.step = m.step_sound().into();
    state.sounds.place = m.place_sound().into();
    state.sounds.dig = m.dig_sound().into();
    (state.color, state.placeholder) = (m.color().0, m.placeholder());
    Ok(Arc::new(state))
}

/// No less than a state adds to a frame, with shared parts counted at each use.
fn weight(key: &BlockKey, state: &BlockState) -> usize {
    let BlockState { look, collision, selection, sounds, .. } = state;
    let text = key.as_str().len() + sounds.step.len() + sounds.place.len() + sounds.dig.len();
    256 + text + 176 * look.quads.len() + 24 * (collision.len() + selection.len())
}

/// The parts that a frame already holds, by their contents. The states of a block have most of them in common.
#[derive(Default)]
struct Parts<'a, 's> {
    corners: HashMap<[[u8; 20]; 4], List<'a, wire::Corner>>,
    quads: HashMap<QuadContents, WIPOffset<wire::Quad<'a>>>,
    looks: HashMap<Vec<u32>, List<'a, ForwardsUOffset<wire::Quad<'a>>>>,
    shapes: HashMap<Vec<[u8; 24]>, List<'a, wire::Cuboid>>,
    sounds: HashMap<&'s str, WIPOffset<&'a str>>,
}

/// The offset of a quad's corners, and its other fields.
type QuadContents = (u32, [u8; 16], [u8; 3], u16, Option<wire::Face>);

impl<'a, 's> Parts<'a, 's> {
    fn state(
        &mut self,
        b: &mut FlatBufferBuilder<'a>,
        state: &'s BlockState,
    ) -> WIPOffset<wire::BlockState<'a>> {
        let BlockState { look, optics, sounds, .. } = state;
        let quads: Vec<_> = look.quads.iter().map(|quad| self.quad(b, quad)).collect();
        let offsets = quads.iter().map(|quad| quad.value()).collect();
        let (emission, color) = (wire::Color(optics.emission), wire::Color(state.color));
        table!(b, BlockState(BlockStateArgs) {
            mode: MODES.iter().find(|pair| pair.0 == look.mode).expect("MODES lists every mode").1,
            hiding: HIDINGS.iter().find(|pair| pair.0 == look.hiding).expect("HIDINGS lists every rule").1,
            covers: look.covers,
            quads: Some(once(&mut self.looks, offsets, || b.create_vector(&quads))),
            collision: Some(self.shape(b, &state.collision)),
            selection: Some(self.shape(b, &state.selection)),
            emission: Some(&emission),
            opacity: optics.opacity,
            friction: state.friction,
            bounce: state.bounce,
            climbable: state.climbable,
            liquid: state.liquid,
            usable: state.usable,
            replaceable: state.replaceable,
            step_sound: Some(self.sound(b, &sounds.step)),
            place_sound: Some(self.sound(b, &sounds.place)),
            dig_sound: Some(self.sound(b, &sounds.dig)),
            color: Some(&color),
            placeholder: state.placeholder,
        })
    }

    fn quad(&mut self, b: &mut FlatBufferBuilder<'a>, quad: &Quad) -> WIPOffset<wire::Quad<'a>> {
        let corners =
            [0, 1, 2, 3].map(|n| wire::Corner::new(&point(quad.corners[n]), quad.uv[n][0], quad.uv[n][1]));
        let corners = once(&mut self.corners, corners.map(|corner| corner.0), || b.create_vector(&corners));
        let (tile, tint) = (wire::TileHash(quad.tile.0), wire::Color(quad.tint));
        let (frame_millis, cull) = (quad.frame_millis, quad.cull.map(put_face));
        once(&mut self.quads, (corners.value(), tile.0, tint.0, frame_millis, cull), || {
            table!(b, Quad(QuadArgs) {
                corners: Some(corners),
                tile: Some(&tile),
                tint: Some(&tint),
                frame_millis,
                cull,
            })
        })
    }

    fn shape(&mut self, b: &mut FlatBufferBuilder<'a>, boxes: &[Cuboid]) -> List<'a, wire::Cuboid> {
        let boxes: Vec<_> =
            boxes.iter().map(|it| wire::Cuboid::new(&point(it.min), &point(it.max))).collect();
        once(&mut self.shapes, boxes.iter().map(|it| it.0).collect(), || b.create_vector(&boxes))
    }

    fn sound(&mut self, b: &mut FlatBufferBuilder<'a>, name: &'s str) -> WIPOffset<&'a str> {
        once(&mut self.sounds, name, || b.create_string(name))
    }
}

fn once<K: Eq + Hash, V: Copy>(built: &mut HashMap<K, V>, contents: K, build: impl FnOnce() -> V) -> V {
    *built.entry(contents).or_insert_with(build)
}

fn point([x, y, z]: [f32; 3]) -> wire::Point {
    wire::Point::new(x, y, z)
}

fn read_quad(m: wire::Quad<'_>) -> Result<Quad, ProtocolError> {
    if m.corners().len() != 4 {
        return Err("a quad must have four corners".into());
    }
    let mut quad = Quad::default();
    for (n, corner) in m.corners().iter().enumerate() {
        (quad.corners[n], quad.uv[n]) = (read_point(corner.at())?, finite([corner.u(), corner.v()])?);
    }
    (quad.tile, quad.tint, quad.frame_millis) = (TileHash(m.tile().0), m.tint().0, m.frame_millis());
    quad.cull = m.cull().map(take_face).transpose()?;
    Ok(quad)
}

fn read_cuboid(m: &wire::Cuboid) -> Result<Cuboid, ProtocolError> {
    let mut cuboid = Cuboid::default();
    (cuboid.min, cuboid.max) = (read_point(m.min())?, read_point(m.max())?);
    Ok(cuboid)
}

fn read_point(point: &wire::Point) -> Result<[f32; 3], ProtocolError> {
    finite([point.x(), point.y(), point.z()])
}

fn finite<const N: usize>(numbers: [f32; N]) -> Result<[f32; N], ProtocolError> {
    let all_finite = numbers.iter().all(|number| number.is_finite());
    all_finite.then_some(numbers).ok_or_else(|| "a block's definition has a number that is not finite".into())
}
