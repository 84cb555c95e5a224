//! A checked list of ops, and what its host must know before it runs.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use worldd_blocks::{Catalog, turn_key};
use worldd_voxel::{BlockBox, BlockKey, ChunkPos, Snapshot, Volume};

use crate::index::Index;
use crate::plan::Plan;
use crate::shape::Size;
use crate::step::{Filter, Source, Step};
use crate::{EditError, Evaluation, Op, PastedNodes};

/// What ops may refer to, besides the world.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// The seed for ops that name none. Each of them gets its own from it.
    pub seed: u64,
    /// The block that `$active` stands for.
    pub active: Option<BlockKey>,
    /// What a paste without `blocks` pastes.
    pub clipboard: Option<Arc<Volume>>,
}

/// Ops that have passed every check. They apply in order, each seeing the earlier ones.
#[derive(Debug)]
pub struct Edit {
    pub(crate) plan: Plan,
    /// Made on first use, since its cost grows with the boxes.
    index: OnceLock<Index>,
    settles: bool,
}

impl Edit {
    /// Parses the ops and checks the limits. The cost grows with their text and their volumes, not their boxes.
    pub fn new(ops: &[Op], catalog: &Catalog, context: &Context) -> Result<Self, EditError> {
        let settles = ops.is_empty() || ops.iter().any(|op| op.0.settle != Some(false));
        Ok(Self { plan: Plan::new(ops, catalog, context)?, index: OnceLock::new(), settles })
    }

    /// Boxes in the world that cover every cell that can change. They may overlap.
    pub fn writes(&self) -> Vec<BlockBox> {
        self.plan.steps.iter().flat_map(Step::writes).collect()
    }

    /// The boxes that it copies from. Whatever else it reads lies in the chunks of [`Edit::writes`].
    pub fn reads(&self) -> Vec<BlockBox> {
        let sources = self.plan.steps.iter().filter_map(|step| match step {
            Step::Transfer(transfer) if matches!(transfer.source, Source::World { .. }) => {
                Some(transfer.from)
            }
            _ => None,
        });
        sources.collect()
    }

    /// Whether what it writes should join up with its neighbours. Only pastes can ask not to, and all must.
    pub fn settles(&self) -> bool {
        self.settles
    }

    /// Whether [`Edit::missing_keys`] and all of its chunks take under about 2 ms, and it pastes no nodes.
    pub fn is_quick(&self) -> bool {
        const QUICK_MICROS: u64 = 2000;
        let plan = &self.plan;
        // Chained reads multiply, and a turn in place goes through the world's whole table.
        if plan.reading_ops > 1 || !plan.nodes.is_empty() || plan.turns_in_place().next().is_some() {
            return false;
        }
        let patterns = plan.patterns.iter().map(|pattern| pattern.keys.len());
        let pasted =
            plan.translations.iter().map(|keys| keys.used().count() * if keys.is_turned() { 4 } else { 1 });
        let steps = plan.steps.iter().zip(&plan.sizes).map(|(step, size)| self.micros(step, *size));
        steps.fold(patterns.chain(pasted).sum::<usize>() as u64, u64::saturating_add) <= QUICK_MICROS
    }

    /// The keys that must be interned before [`Edit::on`], in sorted order.
    pub fn missing_keys(&self, catalog: &Catalog) -> Vec<BlockKey> {
        let is_missing = |key: &BlockKey| catalog.table().id(key.as_str()).is_none();
        let named = self.plan.patterns.iter().flat_map(|pattern| pattern.keys.iter().cloned());
        let pasted = self.plan.translations.iter().flat_map(|keys| keys.used().map(|state| keys.key(state)));
        let mut missing: BTreeSet<_> = named.chain(pasted).filter(is_missing).collect();
        // What a box holds is not known yet, so a turn must be ready for any key, also one that an earlier op makes.
        for turn in self.plan.turns_in_place() {
            let turned = catalog.table().keys().iter().chain(&missing).map(|key| turn_key(key, turn));
            missing.extend(turned.filter(is_missing).collect::<Vec<_>>());
        }
        missing.into_iter().collect()
    }

    /// The nodes of each paste that has any. They are decoded and checked only now, which may take long.
    pub fn pasted_nodes(&self) -> Result<Vec<PastedNodes>, EditError> {
        crate::nodes::place_all(&self.plan.nodes)
    }

    /// The edit applied to a world. `before` gives any chunk of [`Edit::writes`] and [`Edit::reads`] as it was before
    /// the edit, and may be asked for one several times. The catalog must have the [`Edit::missing_keys`] by now.
    pub fn on<'a>(
        &'a self,
        catalog: &'a Catalog,
        before: &'a dyn Fn(ChunkPos) -> Arc<Snapshot>,
    ) -> Evaluation<'a> {
        Evaluation::new(&self.plan, self.index.get_or_init(|| Index::new(&self.plan.steps)), catalog, before)
    }

    /// A high guess at the time that a step takes.
    fn micros(&self, step: &Step, size: Size) -> u64 {
        let masking =
            |filter: Option<Filter>| filter.map_or(0, |filter| self.plan.masks[filter.mask].micros());
        let per_chunk = match step {
            Step::Paint(paint) if size.cells == 1 => 2 + masking(paint.filter),
            Step::Paint(paint) => {
                24 + self.plan.patterns[paint.pattern].keys.len() as u64 + masking(paint.filter)
            }
            Step::Transfer(transfer) => match transfer.source {
                Source::World { filter, .. } => 50 + masking(transfer.filter) + 8 * masking(filter),
                Source::Volume { .. } => 50 + masking(transfer.filter),
            },
            // Telling ground from plants may have to draw blocks for the first time.
            Step::Sculpt(_) => u64::MAX,
        };
        size.chunks.saturating_mul(per_chunk)
    }
}
