//! What a game lays over the blocks: costs, areas and links.

use std::collections::BTreeMap;

use glam::DVec3;
use serde::{Deserialize, Serialize};
use worldd_voxel::{BlockBox, MAX_STATES, StateId};

use crate::error::{check_cost, check_point, check_range};
use crate::estimate::span;
use crate::{MAX_COST, NavigationError};

/// The most areas that a navigator holds.
pub const MAX_AREAS: usize = 4096;
/// The most links that a navigator holds.
pub const MAX_LINKS: usize = 4096;

/// A box of cells that bodies keep out of, avoid or prefer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Area {
    pub(crate) cells: BlockBox,
    pub(crate) cost: f32,
}

/// Names an [`Area`] of a navigator. It is never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AreaId(#[doc(hidden)] pub u64);

/// A way between two places that the search takes on trust.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub(crate) from: DVec3,
    pub(crate) to: DVec3,
    pub(crate) crossing: Crossing,
    pub(crate) cost: Option<f32>,
    pub(crate) both_ways: bool,
}

/// Names a [`Link`] of a navigator. It is never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LinkId(#[doc(hidden)] pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Crossing {
    Walk,
    Jump,
    Carry,
}

impl Area {
    /// No path takes any part of a body into these cells. A body that is in them may leave.
    pub fn blocked(cells: BlockBox) -> Self {
        Self::costly(cells, f32::INFINITY)
    }

    /// Each block walked with some part of the body in these cells counts as `cost` blocks.
    pub fn costly(cells: BlockBox, cost: f32) -> Self {
        Self { cells, cost }
    }
}

impl Link {
    /// A follower walks straight from one end to the other.
    pub fn walk(from: impl Into<DVec3>, to: impl Into<DVec3>) -> Self {
        Self::new(from.into(), to.into(), Crossing::Walk)
    }

    /// A follower jumps from one end towards the other.
    pub fn jump(from: impl Into<DVec3>, to: impl Into<DVec3>) -> Self {
        Self::new(from.into(), to.into(), Crossing::Jump)
    }

    /// A follower waits at one end, as [`Progress::AtLink`](crate::Progress::AtLink), for the game to put it at the other.
    pub fn carry(from: impl Into<DVec3>, to: impl Into<DVec3>) -> Self {
        Self::new(from.into(), to.into(), Crossing::Carry)
    }

    /// Lets the link be crossed backwards too.
    pub fn both_ways(self) -> Self {
        Self { both_ways: true, ..self }
    }

    /// What crossing costs, in blocks of plain ground. The default is what as long a walk would.
    pub fn cost(self, cost: f32) -> Self {
        Self { cost: Some(cost), ..self }
    }

    fn new(from: DVec3, to: DVec3, crossing: Crossing) -> Self {
        Self { from, to, crossing, cost: None, both_ways: false }
    }
}

/// One direction of a link.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Way {
    pub link: LinkId,
    pub from: DVec3,
    pub to: DVec3,
    pub cost: f64,
}

#[derive(Debug, Default)]
pub(crate) struct Marks {
    /// By state. Zero is for one that was given no cost.
    block_costs: Vec<f32>,
    /// How many blocks and areas have each cost under 1, by its bits, which sort as the costs do.
    bargains: BTreeMap<u32, u32>,
    areas: BTreeMap<AreaId, Area>,
    links: BTreeMap<LinkId, Link>,
    /// Sorted by the x at which they start.
    ways: Vec<Way>,
    last_id: u64,
}

/// A navigator's costs, areas and links, as plain data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MarksImage {
    block_costs: Vec<f32>,
    areas: Vec<(AreaId, Area)>,
    links: Vec<(LinkId, Link)>,
    last_id: u64,
}

impl Marks {
    pub fn image(&self) -> MarksImage {
        MarksImage {
            block_costs: self.block_costs.clone(),
            areas: self.areas.clone().into_iter().collect(),
            links: self.links.clone().into_iter().collect(),
            last_id: self.last_id,
        }
    }

    pub fn from_image(image: &MarksImage) -> Result<Self, NavigationError> {
        let mut marks = Self::default();
        for (state, cost) in (0..).zip(&image.block_costs).filter(|(_, cost)| **cost != 0.0) {
            marks.set_block_cost(StateId(state), *cost)?;
        }
        for (id, area) in &image.areas {
            marks.last_id = id.0.saturating_sub(1);
            marks.add_area(*area)?;
        }
        for (id, link) in &image.links {
            marks.last_id = id.0.saturating_sub(1);
            marks.add_link(*link)?;
        }
        Ok(Self { last_id: image.last_id.min(1 << 53), ..marks })
    }

    /// Returns whether that is a change.
    pub fn set_block_cost(&mut self, state: StateId, cost: f32) -> Result<bool, NavigationError> {
        check_cost("a block's cost", cost)?;
        check_range("the block's state", state.0.into(), 0.0, (MAX_STATES - 1) as f64)?;
        if self.block_costs.len() <= state.index() {
            self.block_costs.resize(state.index() + 1, 0.0);
        }
        let before = std::mem::replace(&mut self.block_costs[state.index()], cost);
        self.forget_cost(before);
        self.note_cost(cost);
        Ok(before != cost)
    }

    pub fn add_area(&mut self, area: Area) -> Result<AreaId, NavigationError> {
        check_cost("an area's cost", area.cost)?;
        if self.areas.len() == MAX_AREAS {
            return Err(NavigationError::TooMany { what: "areas", limit: MAX_AREAS });
        }
        self.last_id += 1;
        self.areas.insert(AreaId(self.last_id), area);
        self.note_cost(area.cost);
        Ok(AreaId(self.last_id))
    }

    pub fn remove_area(&mut self, id: AreaId) -> Option<Area> {
        self.areas.remove(&id).inspect(|area| self.forget_cost(area.cost))
    }

    pub fn add_link(&mut self, link: Link) -> Result<LinkId, NavigationError> {
        check_point("a link's start", link.from)?;
        check_point("a link's end", link.to)?;
        check_range("a link's cost", link.cost.unwrap_or(0.0).into(), 0.0, MAX_COST.into())?;
        if self.links.len() == MAX_LINKS {
            return Err(NavigationError::TooMany { what: "links", limit: MAX_LINKS });
        }
        self.last_id += 1;
        let id = LinkId(self.last_id);
        self.links.insert(id, link);
        for (from, to) in
            [(link.from, link.to), (link.to, link.from)].into_iter().take(1 + usize::from(link.both_ways))
        {
            let place = self.ways.partition_point(|way| way.from.x <= from.x);
            self.ways
                .insert(place, Way { link: id, from, to, cost: link.cost.map_or(span(from, to), f64::from) });
        }
        Ok(id)
    }

    pub fn remove_link(&mut self, id: LinkId) -> Option<Link> {
        self.ways.retain(|way| way.link != id);
        self.links.remove(&id)
    }

    /// Zero if the state was given none.
    #[inline]
    pub fn block_cost(&self, state: StateId) -> f32 {
        self.block_costs.get(state.index()).copied().unwrap_or(0.0)
    }

    /// The least that walking one block can cost.
    pub fn least_cost(&self) -> f64 {
        self.bargains.first_key_value().map_or(1.0, |(bits, _)| f32::from_bits(*bits).into())
    }

    pub fn areas(&self) -> impl ExactSizeIterator<Item = &Area> {
        self.areas.values()
    }

    pub fn link(&self, id: LinkId) -> Option<&Link> {
        self.links.get(&id)
    }

    pub fn ways(&self) -> &[Way] {
        &self.ways
    }

    /// The ways that start within a block of a point along x and z, at any height.
    pub fn ways_near(&self, point: DVec3) -> impl Iterator<Item = &Way> {
        let first = self.ways.partition_point(|way| way.from.x < point.x - 1.0);
        let strip = self.ways[first..].iter().take_while(move |way| way.from.x <= point.x + 1.0);
        strip.filter(move |way| (way.from.z - point.z).abs() <= 1.0)
    }

    fn note_cost(&mut self, cost: f32) {
        if cost < 1.0 {
            *self.bargains.entry(cost.to_bits()).or_default() += 1;
        }
    }

    fn forget_cost(&mut self, cost: f32) {
        match self.bargains.get_mut(&cost.to_bits()) {
            Some(1) => drop(self.bargains.remove(&cost.to_bits())),
            Some(count) => *count -= 1,
            None => {}
        }
    }
}
