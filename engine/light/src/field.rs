//! Light spreading through a set of chunks. Both small updates and whole relights end in this.

use std::collections::VecDeque;

use foldhash::HashMap;
use worldd_voxel::ChunkPos;

use crate::chunk_light::{FULL, Plane, SKY, uniform_rows};
use crate::medium::Medium;
use crate::node::{Levels, Node};
use crate::row::Row;
use crate::row_set::{RowSet, Side};

/// The node that stands for every chunk that the field lacks. It is dark and opaque.
pub(crate) const NOWHERE: usize = 0;

pub(crate) static DARK: [Plane; 4] = [Plane::DARK; 4];
pub(crate) static OPEN_SKY: [Plane; 4] = [Plane::Uniform(FULL), Plane::DARK, Plane::DARK, Plane::DARK];

/// Gives a chunk's blocks and light when a field first reaches it, or `None` if they are not known.
pub(crate) type Open<'a> = &'a dyn Fn(ChunkPos) -> Option<(Medium<'a>, &'a [Plane; 4])>;

pub(crate) struct Field<'a> {
    pub nodes: Vec<Node<'a>>,
    pub channel: usize,
    /// Rows worked on so far.
    pub work: usize,
    /// Chunks whose light changed beside one that is not known.
    pub contacts: Vec<ChunkPos>,
    index: HashMap<ChunkPos, u32>,
    open: Open<'a>,
    queue: VecDeque<u32>,
}

impl<'a> Field<'a> {
    pub fn new(open: Open<'a>, capacity: usize) -> Self {
        let mut nodes = Vec::with_capacity(capacity + 1);
        nodes.push(Node::new(ChunkPos::default(), Medium::OPAQUE, &DARK, SKY));
        let index = HashMap::with_capacity_and_hasher(capacity, Default::default());
        Self { nodes, channel: SKY, work: 0, contacts: Vec::new(), index, open, queue: VecDeque::new() }
    }

    pub fn add(&mut self, pos: ChunkPos, medium: Medium<'a>, planes: &'a [Plane; 4]) -> usize {
        self.index.insert(pos, self.nodes.len() as u32);
        self.nodes.push(Node::new(pos, medium, planes, self.channel));
        self.nodes.len() - 1
    }

    /// The node of a chunk, which is opened if need be.
    pub fn find(&mut self, pos: ChunkPos) -> usize {
        if let Some(node) = self.index.get(&pos) {
            return *node as usize;
        }
        let found = match pos.in_world() {
            true => (self.open)(pos),
            false => Some((Medium::OPAQUE, if pos.y > *ChunkPos::Y_RANGE.end() { &OPEN_SKY } else { &DARK })),
        };
        found.map_or(NOWHERE, |(medium, planes)| self.add(pos, medium, planes))
    }

    /// The node on one side of another.
    #[inline]
    pub fn link(&mut self, node: usize, side: Side) -> usize {
        self.nodes[node].links[side as usize].map_or_else(|| self.make_link(node, side), |next| next as usize)
    }

    /// Feeds the hungry rows, then spreads light until nothing changes. Gives up, with `false`, past `max_work`.
    pub fn flood(&mut self, max_work: usize) -> bool {
        for node in 0..self.nodes.len() {
            if !self.nodes[node].hungry.is_empty() {
                self.feed(node);
            }
            self.enqueue(node);
        }
        while let Some(node) = self.queue.pop_front() {
            let node = node as usize;
            self.nodes[node].is_queued = false;
            let (raised, steps) = self.nodes[node].spread();
            self.work += steps;
            // Written out, so that each side gets a loop of its own.
            self.pass_on(node, Side::West, &raised);
            self.pass_on(node, Side::East, &raised);
            self.pass_on(node, Side::North, &raised);
            self.pass_on(node, Side::South, &raised);
            self.pass_on(node, Side::Down, &raised);
            self.pass_on(node, Side::Up, &raised);
            if self.work > max_work {
                return false;
            }
        }
        true
    }

    /// Keeps the channel's results, and moves to the next one that needs work, if any.
    pub fn next_channel(&mut self) -> bool {
        for node in &mut self.nodes {
            node.results[self.channel] = node.levels.written.take().map(Plane::new);
        }
        for channel in self.channel + 1..4 {
            // With the same light and the same lamps in every chunk that it reached, a channel would end the same.
            let repeats = |node: &Node| {
                node.medium.repeats(channel) && node.planes[channel].is(&node.planes[channel - 1])
            };
            if !self.nodes.iter().all(repeats) {
                self.nodes.iter_mut().for_each(|node| node.levels = Levels::new(node.planes[channel].rows()));
                self.channel = channel;
                return true;
            }
            self.nodes.iter_mut().for_each(|node| node.results[channel] = node.results[channel - 1].clone());
        }
        false
    }

    fn make_link(&mut self, node: usize, side: Side) -> usize {
        let pos = self.nodes[node].pos;
        let next = self.find(side.of(pos));
        self.nodes[node].links[side as usize] = Some(next as u32);
        if next == NOWHERE {
            self.contacts.push(pos);
        } else {
            self.nodes[next].links[side.opposite() as usize] = Some(node as u32);
        }
        next
    }

    fn feed(&mut self, node: usize) {
        let (before, rest) = self.nodes.split_at_mut(node);
        let Some((own, after)) = rest.split_first_mut() else { return };
        let sides = own.links.map(|link| match link.map(|next| next as usize) {
            None => uniform_rows(0),
            Some(next) if next < node => before[next].levels.rows(),
            Some(next) => after[next - node - 1].levels.rows(),
        });
        self.work += own.feed(self.channel, sides) / 2;
    }

    #[inline]
    fn enqueue(&mut self, index: usize) {
        let node = &mut self.nodes[index];
        if !node.raised.is_empty() && !std::mem::replace(&mut node.is_queued, true) {
            self.queue.push_back(index as u32);
        }
    }

    /// Offers the light of raised rows to the chunk on one side.
    #[inline(always)]
    fn pass_on(&mut self, node: usize, side: Side, raised: &RowSet) {
        let from = &self.nodes[node];
        if from.links[side as usize].is_none() {
            // A chunk that was never reached has already had all that the earlier levels could give.
            let mut gained = Row::splat(0);
            raised.each(Some(side), |row| {
                let before = Row::load(&from.levels.before[usize::from(row)]).max(Row::splat(1));
                gained = gained.max(from.levels.get(row).above(before));
            });
            if side.carry(gained).bits() == 0 {
                return;
            }
        }
        let next = self.link(node, side);
        let Ok([from, to]) = self.nodes.get_disjoint_mut([node, next]) else { return };
        if to.is_closed() {
            return;
        }
        let (levels, cost) = (from.levels.rows(), to.costs.rows());
        raised.each(
            Some(side),
            #[inline(always)]
            |row| {
                let next_row = side.next_row(row).0;
                let offered = side.carry(Row::load(&levels[usize::from(row)])).less(cost(next_row));
                let held = to.levels.get(next_row);
                if offered.exceeds(held) {
                    to.levels.set(next_row, held.max(offered));
                    to.raised.insert(next_row);
                }
            },
        );
        self.enqueue(next);
    }
}
