//! The world's blocks, in the three tiers, and bulk edits.

use std::sync::{Arc, OnceLock};

use foldhash::HashSet;
use mlua::{Buffer, Result};
use worldd_blocks::Catalog;
use worldd_edit::Op;
use worldd_game::suggest;
use worldd_voxel::{BlockBox, BlockPos, BlockTable, Chunk, LocalPos, StateId};

use super::Natives;
use crate::budget::{charge, refund};
use crate::context::Context;
use crate::plain::{Node, Options, Outcome, Point};
use crate::{Errand, Package, Plain};

/// What a chunk costs once it is written to: its copy, its delta, its light, its history and its commit.
const CHUNK_STEPS: u64 = 1000;

/// A bulk edit that runs within a tick may take 2 ms.
const EDIT_STEPS: u64 = 100_000;

/// Describing a block, and telling every client of it.
const NEW_KEY_STEPS: u64 = 20_000;

/// Comparing a misspelt block with every name.
const SUGGESTION_STEPS: u64 = 6000;

/// Each cell is looked up among the blocks that its chunk has.
const PALETTE_ENTRY_STEPS: u64 = 128;

/// A world's table never shrinks, so scripts leave room in it.
const MAX_KEYS: usize = 1 << 16;

pub fn add(natives: &Natives<'_>, package: &Arc<Package>) -> Result<()> {
    natives.add("block_id", |cx, block: Plain| Ok(cx.state_of(block.text()?)?.0))?;
    let (registry, catalog) = (package.blocks.clone(), OnceLock::new());
    natives.add_pure("check_block", move |_, block: Plain| {
        let catalog = catalog.get_or_init(|| Catalog::new(registry.clone(), BlockTable::default()));
        charge(SUGGESTION_STEPS)?;
        let key = catalog.as_ref().map_err(ToString::to_string)?.resolve(block.text()?)?;
        refund(SUGGESTION_STEPS);
        Ok(Plain::from(&key))
    })?;
    natives.add("block_key", |cx, id: Plain| Ok(Plain::from(cx.stage.key(cx.state(id.whole()?)?))))?;
    natives.add_hot("get_block", |cx, (x, y, z)| {
        Ok(Plain::from(cx.stage.state(cell([x, y, z])?).ok().map(|state| f64::from(state.0))))
    })?;
    natives.add_hot("set_block", |cx, (x, y, z, id, is_reported): (f64, f64, f64, u32, bool)| {
        let mark = cx.stage.last_write();
        cx.stage.set_state(cell([x, y, z])?, cx.state(id)?, is_reported)?;
        // The write is made, so it is the next step that fails.
        crate::budget::spend((cx.stage.last_write() - mark) * CHUNK_STEPS);
        Ok(())
    })?;
    natives.add("fill", |cx, (min, max, id)| {
        let area = charged(area(min, max)?, 1)?;
        Ok(cx.stage.fill_with(area, cx.state(id)?)?)
    })?;
    natives.add("read_chunk", |cx, Point(at)| {
        charge(CHUNK_STEPS)?;
        let ids = cx.stage.chunk(BlockPos::containing(at).chunk())?.map_states(|state| state.0.to_le_bytes());
        Ok(Plain::Buffer(ids.as_flattened().to_vec().into()))
    })?;
    natives.add("write_chunk", |cx, (Point(at), cells): (Point, Buffer)| {
        charge(4 * CHUNK_STEPS + cells.len() as u64 / 16)?;
        let cells = cells.to_vec();
        let runs = cells.as_chunks::<4>().0.chunk_by(|a, b| a == b).take(4096);
        charge(PALETTE_ENTRY_STEPS * runs.map(|run| run[0]).collect::<HashSet<_>>().len() as u64)?;
        let chunk = chunk_of(&cells, cx.stage.state_count())?;
        Ok(cx.stage.set_chunk(BlockPos::containing(at).chunk(), chunk)?)
    })?;

    natives.add("is_loaded", |cx, (min, max)| {
        let area = area(min, max)?;
        charge(area.chunk_count().saturating_mul(2))?;
        Ok(cx.stage.is_loaded(area))
    })?;
    natives.add("keep_loaded", |cx, (min, max)| {
        let area = area(min, max)?;
        charge(area.chunk_count().saturating_mul(100))?;
        cx.stage.let_unload(area);
        Ok(cx.stage.keep_loaded(area)?)
    })?;
    natives.add("let_unload", |cx, (min, max)| Ok(_ = cx.stage.let_unload(area(min, max)?)))?;

    natives.add("cut", |cx, (min, max)| {
        let area = charged(area(min, max)?, 4)?;
        cx.grow(area.chunk_count() as usize * 4096)?;
        Ok(Node(cx.stage.cut(area)?))
    })?;
    natives.add("stamp", |cx, node| {
        let node = cx.node(node)?;
        charge(cx.stage.blocks(node).map_or(0, |blocks| blocks.chunks().len()) as u64 * 8 * 4096)?;
        let area = cx.stage.stamp(node)?;
        Ok((Plain::from(area.min()), Plain::from(area.max())))
    })?;
    natives.add("own_block", |cx, (node, Point(at))| {
        Ok(cx.stage.blocks(cx.node(node)?).map_or(0, |blocks| blocks.get(BlockPos::containing(at)).0))
    })?;
    natives.add("fill_own", |cx, (node, min, max, id)| {
        let (node, area) = (cx.node(node)?, charged(area(min, max)?, 1)?);
        let mut blocks = cx.stage.blocks(node).cloned().unwrap_or_default();
        // Its body is made anew, and most of all the changed chunks' part of that.
        charge(100 * blocks.chunks().len() as u64 + 2 * CHUNK_STEPS * area.chunk_count())?;
        cx.grow(area.chunk_count() as usize * 4096)?;
        blocks.fill(area, cx.state(id)?)?;
        Ok(cx.stage.set_blocks(node, Some(blocks))?)
    })?;

    natives.add("edit", |cx, ops: Plain| {
        charge(EDIT_STEPS)?;
        cx.ask(Errand::Edit(ops.parse()?))
    })?;
    natives.add("undo", |cx, edit| cx.ask(Errand::Undo(edit)))?;
    let package = package.clone();
    natives.add("paste", move |cx, (path, Point(at), options): (Plain, Point, Plain)| {
        let (path, scenes) = (path.text()?.trim().replace('\\', "/"), &package.game.scenes);
        let missing =
            || format!("there is no scene {path:.200?}{}", suggest(&path, scenes.keys().map(String::as_str)));
        let (_, scene) =
            scenes.iter().find(|(known, _)| known.eq_ignore_ascii_case(&path)).ok_or_else(missing)?;
        charge(EDIT_STEPS)?;
        cx.grow(8 * scene.nodes.len())?;
        let (options, op) =
            (Options::new(&options, ["rotate", "skip_air"])?, Op::paste_volume(scene.clone()));
        let op = options.apply(op.at(BlockPos::containing(at)), "rotate", Plain::whole, Op::rotate)?;
        let op =
            options.apply(op, "skip_air", Plain::flag, |op, skips| if skips { op.skip_air() } else { op })?;
        cx.ask(Errand::Edit(vec![op]))
    })
}

impl Context<'_> {
    #[inline]
    fn state(&self, id: u32) -> Outcome<StateId> {
        if (id as usize) < self.stage.state_count() {
            Ok(StateId(id))
        } else {
            Err(format!("no block has the id {id}").into())
        }
    }

    pub(super) fn state_of(&mut self, block: &str) -> Outcome<StateId> {
        let count = self.stage.state_count();
        charge(100 + block.len() as u64)?;
        if count >= MAX_KEYS && !self.stage.has_key(block) {
            return Err(format!("scripts can't add a block to a world that has {MAX_KEYS}").into());
        }
        let state = self.stage.state_id(block).inspect_err(|_| _ = crate::budget::spend(SUGGESTION_STEPS))?;
        crate::budget::spend((self.stage.state_count() - count) as u64 * NEW_KEY_STEPS);
        Ok(state)
    }
}

/// A chunk from a buffer of ids, each under `states`.
pub fn chunk_of(cells: &[u8], states: usize) -> Outcome<Chunk> {
    if cells.len() != 4 * 4096 {
        return Err(format!("a chunk's buffer has 16384 bytes, not {}", cells.len()).into());
    }
    let mut chunk = Chunk::default();
    for (at, id) in LocalPos::all().zip(cells.as_chunks().0.iter().map(|id| u32::from_le_bytes(*id))) {
        if id as usize >= states {
            return Err(format!(
                "the cell {},{},{} holds {id}, which is the id of no block",
                at.x(),
                at.y(),
                at.z()
            )
            .into());
        }
        chunk.set(at, StateId(id));
    }
    chunk.compact();
    Ok(chunk)
}

#[inline]
fn cell(point: [f64; 3]) -> Outcome<BlockPos> {
    match point.iter().all(|axis| axis.abs() < 1e9) {
        true => Ok(BlockPos::containing(point)),
        false => Err(format!("{point:?} is no place in the world").into()),
    }
}

pub fn area(Point(min): Point, Point(max): Point) -> Outcome<BlockBox> {
    Ok(BlockBox::new(cell(min.into())?, cell(max.into())?))
}

/// A box whose cells and chunks have been paid for.
pub fn charged(area: BlockBox, steps_per_cell: u64) -> Outcome<BlockBox> {
    let steps = area
        .volume()
        .saturating_mul(steps_per_cell)
        .saturating_add(area.chunk_count().saturating_mul(CHUNK_STEPS));
    match charge(steps) {
        Ok(()) => Ok(area),
        Err(_) => Err(format!(
            "a box of {} cells is over the budget of steps; blocks.edit takes any size",
            area.volume()
        )
        .into()),
    }
}
