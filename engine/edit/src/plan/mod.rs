//! Turning ops into steps: parsing their text, and checking their places and sizes.

mod paste;
mod values;

use foldhash::HashMap;
use worldd_blocks::Catalog;
use worldd_voxel::{BlockBox, BlockPos, Turn};

use self::paste::Pastes;
pub(crate) use self::paste::Translation;
pub(crate) use self::values::outside;
use self::values::{area, in_range, in_world, needed, radii, radius, turn};
use crate::dice::scramble;
use crate::mask::Mask;
use crate::nodes::NodePaste;
use crate::op::{Fields, Kind, OneOrThree};
use crate::pattern::Pattern;
use crate::placement::Placement;
use crate::shape::{Line, Round, Shape, Size};
use crate::step::{Filter, Paint, Sculpt, Source, Step, Tool, Transfer};
use crate::text::Cursor;
use crate::{Context, EditError, Op};
use crate::{MAX_CELLS, MAX_CHUNKS, MAX_COUNT, MAX_HEIGHT, MAX_OPS, MAX_PASSES, MAX_READING_OPS};

/// The steps of an edit, and what they share.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    pub steps: Vec<Step>,
    pub patterns: Vec<Pattern>,
    pub masks: Vec<Mask>,
    pub translations: Vec<Translation>,
    pub nodes: Vec<NodePaste>,
    /// The size of each step.
    pub sizes: Vec<Size>,
    pub reading_ops: usize,
}

impl Plan {
    pub fn new(ops: &[Op], catalog: &Catalog, context: &Context) -> Result<Self, EditError> {
        within("has", ops.len() as u64, "ops", MAX_OPS as u64)?;
        let mut planner = Planner {
            plan: Self::default(),
            catalog,
            context,
            total: Size::default(),
            seed: 0,
            patterns: HashMap::default(),
            masks: HashMap::default(),
            pastes: Pastes::default(),
        };
        for (index, op) in ops.iter().enumerate() {
            // Or else two ops with `%50` would pick the same half.
            planner.seed = op.0.seed.unwrap_or_else(|| scramble(context.seed) ^ index as u64);
            planner.add(&op.0).map_err(|error| error.in_op(index, op))?;
        }
        Ok(Self { translations: planner.pastes.translations, nodes: planner.pastes.nodes, ..planner.plan })
    }

    /// The turns of blocks that are in the world, in order.
    pub fn turns_in_place(&self) -> impl Iterator<Item = Turn> {
        self.steps.iter().filter_map(|step| match step {
            Step::Transfer(transfer) if matches!(transfer.source, Source::World { .. }) => {
                Some(transfer.placement.turn).filter(|turn| *turn != Turn::default())
            }
            _ => None,
        })
    }
}

struct Planner<'a> {
    plan: Plan,
    catalog: &'a Catalog,
    context: &'a Context,
    total: Size,
    /// That of the op at hand.
    seed: u64,
    /// The texts that are parsed already.
    patterns: HashMap<&'a str, usize>,
    masks: HashMap<&'a str, usize>,
    pastes: Pastes,
}

impl<'a> Planner<'a> {
    fn add(&mut self, op: &'a Fields) -> Result<(), EditError> {
        op.check()?;
        let filter = op.mask.as_deref().map(|text| self.filter(text)).transpose()?;
        match op.op {
            Kind::Set => {
                let cell = in_world(needed(op.at).into())?;
                let pattern = self.pattern("block", needed(op.block.as_deref()))?;
                if self.plan.patterns[pattern].keys.len() > 1 {
                    return Err(EditError::invalid("`block` is one block; for a mix, use fill"));
                }
                self.paint(Shape::Box(cell), pattern, filter, false)
            }
            Kind::Fill | Kind::Replace | Kind::Walls | Kind::Sphere | Kind::Cylinder | Kind::Line => {
                let (shape, pattern) = (shape(op)?, self.pattern("pattern", needed(op.pattern.as_deref()))?);
                self.paint(shape, pattern, filter, false)
            }
            Kind::Raise | Kind::Lower | Kind::Smooth | Kind::Flatten => {
                let area = area(op)?;
                self.count_reading_op()?;
                self.push(Step::Sculpt(Box::new(Sculpt { area, tool: tool(op, area)?, filter })))
            }
            Kind::Move | Kind::Rotate | Kind::Mirror => self.relocate(op, filter),
            Kind::Stack => self.stack(op, filter),
            Kind::Paste => match self.pastes.plan(op, self.context, filter)? {
                Some(transfer) => self.push(Step::Transfer(Box::new(transfer))),
                None => Ok(()),
            },
        }
    }

    /// Clears a box, then writes what it held to its new place.
    fn relocate(&mut self, op: &'a Fields, filter: Option<Filter>) -> Result<(), EditError> {
        let from = area(op)?;
        let placement = match op.by {
            Some(OneOrThree::Three(by)) => Placement::shifted(by),
            Some(_) => return Err(EditError::invalid("`by` is three numbers for a move, such as [0, 5, 0]")),
            None => Placement::turned(from, turn(op.axis, op.degrees)?, from.min()),
        };
        let (to, skip_air) = (in_world(placement.image(from))?, op.skip_air == Some(true));
        let source = Source::World { steps: self.plan.steps.len(), filter };
        let leave = self.pattern("pattern to leave", op.leave.as_deref().unwrap_or("air"))?;
        self.count_reading_op()?;
        if to != from {
            self.paint(Shape::Box(from), leave, filter, skip_air)?;
        }
        let transfer = Transfer { source, from, placement, stride: [0; 3], to, skip_air, filter: None };
        self.push(Step::Transfer(Box::new(transfer)))
    }

    fn stack(&mut self, op: &Fields, filter: Option<Filter>) -> Result<(), EditError> {
        let (from, count) = (area(op)?, in_range("count", needed(op.count), 1..=MAX_COUNT)?);
        let [direction, min, max]: [[i32; 3]; 3] =
            [needed(op.direction).beyond(BlockPos::default()), from.min(), from.max()].map(Into::into);
        let stride = [0, 1, 2].map(|axis| i64::from(direction[axis] * (max[axis] - min[axis] + 1)));
        let placement = Placement::shifted(stride);
        let to = in_world(placement.image(from).union(placement.then(stride, count - 1).image(from)))?;
        let source = Source::World { steps: self.plan.steps.len(), filter: None };
        let skip_air = op.skip_air == Some(true);
        self.count_reading_op()?;
        self.push(Step::Transfer(Box::new(Transfer {
            source,
            from,
            placement,
            stride,
            to,
            skip_air,
            filter,
        })))
    }

    fn paint(
        &mut self,
        shape: Shape,
        pattern: usize,
        filter: Option<Filter>,
        skip_air: bool,
    ) -> Result<(), EditError> {
        self.push(Step::Paint(Paint { shape, pattern, seed: self.seed, filter, skip_air }))
    }

    fn push(&mut self, step: Step) -> Result<(), EditError> {
        let size = step.size();
        self.total = self.total.plus(size);
        within("writes", self.total.cells, "cells", MAX_CELLS)?;
        within("writes", self.total.chunks, "chunks", MAX_CHUNKS)?;
        self.plan.steps.push(step);
        self.plan.sizes.push(size);
        Ok(())
    }

    fn count_reading_op(&mut self) -> Result<(), EditError> {
        self.plan.reading_ops += 1;
        let noun = "ops that read other places (move, stack, rotate, mirror and the terrain tools)";
        within("has", self.plan.reading_ops as u64, noun, MAX_READING_OPS as u64)
    }

    fn pattern(&mut self, what: &'static str, text: &'a str) -> Result<usize, EditError> {
        if let Some(known) = self.patterns.get(text) {
            return Ok(*known);
        }
        let pattern = Pattern::parse(Cursor::new(what, text)?, self.catalog, self.context.active.as_ref())?;
        self.plan.patterns.push(pattern);
        Ok(*self.patterns.entry(text).or_insert(self.plan.patterns.len() - 1))
    }

    fn filter(&mut self, text: &'a str) -> Result<Filter, EditError> {
        if !self.masks.contains_key(text) {
            self.plan.masks.push(Mask::parse(Cursor::new("mask", text)?, self.catalog)?);
            self.masks.insert(text, self.plan.masks.len() - 1);
        }
        Ok(Filter { mask: self.masks[text], seed: self.seed })
    }
}

fn shape(op: &Fields) -> Result<Shape, EditError> {
    let hollow = op.hollow == Some(true);
    let round = match op.op {
        Kind::Sphere => Round::sphere(needed(op.center), radii(op)?, hollow),
        Kind::Cylinder => {
            let height = in_range("height", needed(op.height), 1..=MAX_HEIGHT)?;
            Round::cylinder(needed(op.center), radius(op)?, height as i32, hollow)
        }
        Kind::Line => {
            let (from, to) = (needed(op.from), needed(op.to));
            in_world(BlockBox::new(from, to))?;
            return Ok(Shape::Line(Box::new(Line::new(from, to, radius(op)?))));
        }
        Kind::Walls => return area(op).map(Shape::Walls),
        _ => return area(op).map(Shape::Box),
    };
    let round = round.ok_or_else(|| values::outside(format!("all of it, around {},", needed(op.center))))?;
    Ok(Shape::Round(Box::new(round)))
}

fn tool(op: &Fields, area: BlockBox) -> Result<Tool, EditError> {
    match (op.by, op.height) {
        (Some(OneOrThree::One(by)), _) => {
            let by = in_range("by", by, 0..=MAX_HEIGHT)? as i32;
            Ok(Tool::Shift(if op.op == Kind::Raise { by } else { -by }))
        }
        (Some(_), _) => Err(EditError::invalid("`by` is one number for the ground; to move a box, use move")),
        (_, Some(height)) => {
            let (low, high) = (area.min().y, area.max().y);
            let inside = i32::try_from(height).ok().filter(|height| (low..=high).contains(height));
            inside.map(Tool::Flatten).ok_or_else(|| {
                let cause = format!("`height` is {height}, but the box reaches from y {low} to {high}");
                EditError::invalid(format!("{cause}; make the box taller"))
            })
        }
        _ => {
            Ok(Tool::Smooth { passes: in_range("passes", op.passes.unwrap_or(1), 1..=MAX_PASSES)? as usize })
        }
    }
}

fn within(verb: &str, figure: u64, noun: &str, limit: u64) -> Result<(), EditError> {
    if figure <= limit {
        return Ok(());
    }
    let over = if figure == u64::MAX { "over " } else { "" };
    let cause =
        format!("the edit {verb} {over}{figure} {noun}, and the limit is {limit}; split it into several");
    Err(EditError::too_large(cause))
}
