//! Where feeds find the nodes near them, and the notices of what happened there since they last looked.
//!
//! The world is cut into cells of 8 by 8 columns, which are hashed into a fixed number of buckets. Two cells that share
//! one only cost some skipping. Members and notices are chained through flat arrays, so a node that walks allocates
//! nothing, and a quiet bucket costs a send one load.

use std::collections::VecDeque;

use smallvec::SmallVec;
use worldd_protocol::View;
use worldd_protocol::records::Handle;
use worldd_schema::DVec3;
use worldd_voxel::{BlockPos, ChunkPos};

/// Nodes enter interest up to this many chunks away, however large the view.
pub const MAX_NODE_RADIUS: u8 = 8;

const CELL_SHIFT: u32 = 3;
const BUCKET_BITS: u32 = 12;

/// The bucket that every feed reads. Its members are all wide nodes, and its notices those of the always relevant.
const COMMON: u16 = 1 << BUCKET_BITS;

const NONE: u32 = u32::MAX;

/// The room that a tree takes, for interest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Area {
    /// Its root's.
    pub chunk: ChunkPos,
    /// How many chunks its structures reach beyond that.
    pub reach: u8,
}

impl Area {
    /// The reach of a tree that is always relevant.
    pub const EVERYWHERE: u8 = u8::MAX;

    /// Twice that of the largest structure.
    const MAX_REACH: f64 = 56.0;

    #[inline]
    pub fn chunk_of(position: DVec3) -> ChunkPos {
        BlockPos::containing(position).chunk()
    }

    pub fn reach_of(blocks: f64) -> u8 {
        (blocks / 16.0).ceil().clamp(1.0, Self::MAX_REACH) as u8
    }

    pub fn is_wide(self) -> bool {
        self.reach > 0
    }

    fn home(self) -> u16 {
        if self.is_wide() { COMMON } else { bucket(self.chunk.x >> CELL_SHIFT, self.chunk.z >> CELL_SHIFT) }
    }
}

/// How an area lies to a client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    Inside,
    /// The chunk's width beyond, in which a tree stays as it is, so that one on the border does not come and go.
    Edge,
    Outside,
}

/// The part of the board that one client reads.
#[derive(Debug)]
pub struct Window {
    pub view: View,
    buckets: SmallVec<[u16; 20]>,
}

impl Window {
    pub fn new(view: View) -> Self {
        let mut buckets: SmallVec<_> = buckets(view.center, view.radius.min(MAX_NODE_RADIUS) + 1).collect();
        buckets.push(COMMON);
        buckets.sort_unstable();
        buckets.dedup();
        Self { view, buckets }
    }

    #[inline]
    pub fn zone(&self, area: Area) -> Zone {
        let radius = u64::from(self.view.radius.min(MAX_NODE_RADIUS)) + u64::from(area.reach);
        match self.view.distance_squared(area.chunk) {
            distance if distance <= radius * (radius + 1) || area.reach == Area::EVERYWHERE => Zone::Inside,
            distance if distance <= (radius + 1) * (radius + 2) => Zone::Edge,
            _ => Zone::Outside,
        }
    }
}

#[derive(Debug, Default)]
pub struct Board {
    /// By bucket, and empty until the first node comes: the number of its last notice, and its first member.
    last_notices: Vec<u64>,
    first_members: Vec<u32>,
    /// By handle.
    members: Vec<Member>,
    /// Numbered from `expired + 1`.
    notices: VecDeque<Notice>,
    expired: u64,
}

#[derive(Clone, Copy, Debug)]
struct Member {
    area: Option<Area>,
    previous: u32,
    next: u32,
}

#[derive(Clone, Copy, Debug)]
struct Notice {
    /// The number of the one before it in its bucket.
    previous: u64,
    tick: u64,
    handle: Handle,
    from: Area,
    to: Area,
    /// Whether more has changed than the area.
    is_news: bool,
}

impl Board {
    /// The number of the last notice.
    pub fn posted(&self) -> u64 {
        self.expired + self.notices.len() as u64
    }

    /// Lists the nodes with a notice after number `seen` that matters to a window. Fails if such may have expired.
    pub fn news(&self, window: &Window, seen: u64, out: &mut Vec<Handle>) -> bool {
        if seen < self.expired || seen == self.posted() {
            return seen >= self.expired;
        }
        for bucket in &window.buckets {
            let mut number = self.last_notices[usize::from(*bucket)];
            while number > seen {
                let notice = &self.notices[(number - self.expired - 1) as usize];
                let zone = window.zone(notice.to);
                if notice.is_news && zone != Zone::Outside || zone != window.zone(notice.from) {
                    out.push(notice.handle);
                }
                number = notice.previous;
            }
        }
        true
    }

    /// Lists those of the nodes in and around a window whose areas `pick` accepts.
    pub fn members(&self, window: &Window, pick: impl Fn(Area) -> bool, out: &mut Vec<Handle>) {
        for bucket in &window.buckets {
            let mut next = self.first_members.get(usize::from(*bucket)).copied().unwrap_or(NONE);
            while let Some(member) = self.members.get(next as usize) {
                if member.area.is_some_and(&pick) {
                    out.push(Handle(next));
                }
                next = member.next;
            }
        }
    }

    /// Files a node under its area, or under none if it is gone, and posts a notice where it was and where it is.
    pub fn post(&mut self, handle: Handle, area: Option<Area>, is_news: bool, tick: u64) {
        self.last_notices.resize(usize::from(COMMON) + 1, 0);
        self.first_members.resize(usize::from(COMMON) + 1, NONE);
        let old = self.file(handle.0, area);
        let Some((from, to)) = old.or(area).zip(area.or(old)) else { return };
        let before = self.posted();
        let mut post = |bucket: u16| {
            let previous = self.last_notices[usize::from(bucket)];
            if previous <= before {
                self.notices.push_back(Notice { previous, tick, handle, from, to, is_news });
                self.last_notices[usize::from(bucket)] = self.posted();
            }
        };
        if from.reach.max(to.reach) == Area::EVERYWHERE {
            post(COMMON);
        } else {
            buckets(from.chunk, from.reach).chain(buckets(to.chunk, to.reach)).for_each(post);
        }
    }

    /// Drops the notices from before a tick.
    pub fn expire(&mut self, tick: u64) {
        while self.notices.pop_front_if(|notice| notice.tick < tick).is_some() {
            self.expired += 1;
        }
    }

    /// Returns the area that it had.
    fn file(&mut self, index: u32, area: Option<Area>) -> Option<Area> {
        let unfiled = Member { area: None, previous: NONE, next: NONE };
        self.members.resize(self.members.len().max(index as usize + 1), unfiled);
        let Member { area: old, previous, next } = self.members[index as usize];
        self.members[index as usize].area = area;
        if old.map(Area::home) == area.map(Area::home) {
            return old;
        }
        if let Some(old) = old {
            match self.members.get_mut(previous as usize) {
                Some(member) => member.next = next,
                None => self.first_members[usize::from(old.home())] = next,
            }
            self.members.get_mut(next as usize).into_iter().for_each(|member| member.previous = previous);
        }
        if let Some(home) = area.map(Area::home) {
            let next = std::mem::replace(&mut self.first_members[usize::from(home)], index);
            self.members[index as usize] = Member { area, previous: NONE, next };
            self.members.get_mut(next as usize).into_iter().for_each(|member| member.previous = index);
        }
        old
    }
}

/// The buckets of the cells within `reach` chunks of one.
fn buckets(center: ChunkPos, reach: u8) -> impl Iterator<Item = u16> {
    let cells = move |at: i32| (at - i32::from(reach)) >> CELL_SHIFT..=(at + i32::from(reach)) >> CELL_SHIFT;
    cells(center.x).flat_map(move |x| cells(center.z).map(move |z| bucket(x, z)))
}

/// The factors are those of the plastic number's sequence, which keeps the cells of any patch well apart.
fn bucket(x: i32, z: i32) -> u16 {
    let mixed = (x as u32).wrapping_mul(0xc13f_a9a9).wrapping_add((z as u32).wrapping_mul(0x91e1_0da5));
    (mixed >> (32 - BUCKET_BITS)) as u16
}
