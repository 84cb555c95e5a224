//! Planning pastes, with the work on a volume or a table done once however often it is pasted.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use worldd_blocks::turn_key;
use worldd_voxel::{BlockBox, BlockKey, BlockPos, LocalPos, StateId, Turn, Volume};

use super::values::{outside, turn};
use crate::nodes::NodePaste;
use crate::op::{Fields, Unpacker};
use crate::placement::Placement;
use crate::selection::Selection;
use crate::step::{Filter, Source, Transfer};
use crate::{Context, EditError};

/// How many of the latest translations a paste tries to share. One table can be turned in eight ways.
const TRIED_TRANSLATIONS: usize = 8;

/// What the ids of some volumes with equal tables stand for, once turned.
#[derive(Debug)]
pub(crate) struct Translation {
    /// The first of the volumes.
    volume: Arc<Volume>,
    turn: Turn,
    /// Which ids some cell holds. A clipboard's table may have all the keys of a world.
    used: Vec<bool>,
}

impl Translation {
    pub fn key(&self, state: StateId) -> BlockKey {
        let key = &self.volume.table.keys()[state.index()];
        if self.turn == Turn::default() { key.clone() } else { turn_key(key, self.turn) }
    }

    pub fn used(&self) -> impl Iterator<Item = StateId> {
        (0..).zip(&self.used).filter(|(_, used)| **used).map(|(id, _)| StateId(id))
    }

    pub fn is_turned(&self) -> bool {
        self.turn != Turn::default()
    }
}

#[derive(Default)]
pub(super) struct Pastes {
    pub translations: Vec<Translation>,
    pub nodes: Vec<NodePaste>,
    unpacker: Unpacker,
    /// By the volume's address. The volume is held, so that no other can get the same one.
    known: HashMap<*const Volume, Known>,
}

struct Known {
    _volume: Arc<Volume>,
    translations: HashMap<Turn, usize>,
    /// The box of all that is not air, once it has been needed.
    content: Option<Option<BlockBox>>,
}

impl Pastes {
    /// `None` if it has only air, and all of that lies outside the world.
    pub fn plan(
        &mut self,
        op: &Fields,
        context: &Context,
        filter: Option<Filter>,
    ) -> Result<Option<Transfer>, EditError> {
        let volume = match (&op.blocks, &context.clipboard) {
            (Some(blocks), _) => self.unpacker.unpack(blocks)?,
            (None, Some(clipboard)) => clipboard.clone(),
            (None, None) => return Err(EditError::invalid("the clipboard is empty; copy something first")),
        };
        let (from, turn) = (volume.bounds, turn(op.mirror, op.rotate)?);
        let known = self.known.entry(Arc::as_ptr(&volume)).or_insert_with(|| Known {
            _volume: volume.clone(),
            translations: HashMap::default(),
            content: None,
        });
        let translation = match known.translations.get(&turn) {
            Some(translation) => *translation,
            None => {
                *known.translations.entry(turn).or_insert(translate(&mut self.translations, &volume, turn)?)
            }
        };
        let placement = Placement::turned(from, turn, op.at.unwrap_or(from.min()));
        let to = placement.image(from);
        if !to.in_world()
            && let Some(content) = *known.content.get_or_insert_with(|| content(&volume))
            && !placement.image(content).in_world()
        {
            return Err(outside(format!("the pasted blocks' box, {},", placement.image(content))));
        }
        if !volume.nodes.is_empty() {
            self.nodes.push(NodePaste { volume: volume.clone(), placement, is_foreign: op.blocks.is_some() });
        }
        let (source, skip_air) = (Source::Volume { volume, translation }, op.skip_air == Some(true));
        let to = to.intersection(BlockBox::WORLD);
        Ok(to.map(|to| Transfer { source, from, placement, stride: [0; 3], to, skip_air, filter }))
    }
}

/// Finds or adds the translation of a volume, and marks the ids that it uses.
fn translate(
    translations: &mut Vec<Translation>,
    volume: &Arc<Volume>,
    turn: Turn,
) -> Result<usize, EditError> {
    let corners: [[i32; 3]; 2] = [volume.bounds.min().into(), volume.bounds.max().into()];
    if corners.as_flattened().iter().any(|axis| axis.unsigned_abs() > 1 << 30) {
        return Err(outside(format!("the volume's own box, {},", volume.bounds)));
    }
    let keys = volume.table.keys();
    let mut latest = translations.iter().enumerate().rev().take(TRIED_TRANSLATIONS);
    let shared = latest.find(|(_, other)| other.turn == turn && other.volume.table.keys() == keys);
    let index = shared.map_or(translations.len(), |(index, _)| index);
    if index == translations.len() {
        translations.push(Translation { volume: volume.clone(), turn, used: vec![false; keys.len()] });
    }
    for state in volume.chunks.values().flat_map(|chunk| chunk.palette()) {
        let used = translations[index].used.get_mut(state.index());
        *used.ok_or_else(|| EditError::invalid("a chunk of the volume names a block that has no key"))? =
            true;
    }
    Ok(index)
}

/// The smallest box with all that is not air. Only the outermost chunks can widen it.
fn content(volume: &Volume) -> Option<BlockBox> {
    let filled = || volume.chunks.iter().filter(|(_, chunk)| !chunk.is_empty());
    let hull = filled().map(|(pos, _)| pos.bounds()).reduce(BlockBox::union)?;
    let edges: HashSet<(usize, i32)> =
        [hull.min(), hull.max()].iter().flat_map(|corner| axes(corner.chunk())).collect();
    let outermost = filled().filter(|(pos, _)| axes(**pos).any(|axis| edges.contains(&axis)));
    let boxes = outermost.flat_map(|(pos, chunk)| {
        let cells = Selection::of_states(chunk, |state| state != StateId::AIR);
        let rows = cells.0.into_iter().enumerate().filter(|(_, bits)| *bits != 0);
        rows.map(|(row, bits)| {
            let cell = |x: u32| -> BlockPos { pos.block(LocalPos::from_index(row * 16 + x as usize)) };
            BlockBox::new(cell(bits.trailing_zeros()), cell(bits.ilog2()))
        })
    });
    boxes.reduce(BlockBox::union)
}

fn axes(pos: impl Into<[i32; 3]>) -> impl Iterator<Item = (usize, i32)> {
    pos.into().into_iter().enumerate()
}
