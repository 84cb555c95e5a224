//! What all of a room's searches share.

use glam::DVec3;
use worldd_motion::{Terrain, WalkSettings};
use worldd_voxel::{BlockBox, BlockPos, StateId};

use crate::body::Body;
use crate::changes::Changes;
use crate::error::check_point;
use crate::marks::{Marks, MarksImage};
use crate::search::Search;
use crate::survey::{Notes, Survey};
use crate::turns::Turns;
use crate::{Area, AreaId, Link, LinkId, NavigationError, Outcome, Path, PathRequest};

/// About how many cells an ordinary body's expansion reads at most. A large body is charged by its reads.
const READS_PER_EXPANSION: u64 = 48;

/// A room's block costs, areas and links. Followers take a change to them as they do a change to blocks.
#[derive(Debug, Default)]
pub struct Navigator {
    pub(crate) marks: Marks,
    pub(crate) changes: Changes,
    pub(crate) turns: Turns,
    notes: Notes,
    search: Search,
}

impl Navigator {
    /// Makes each block walked on or in a state count as `cost` blocks. Infinity keeps paths off it.
    /// Air has no cost of its own.
    pub fn set_block_cost(&mut self, state: StateId, cost: f32) -> Result<(), NavigationError> {
        if self.marks.set_block_cost(state, cost)? {
            self.changes.note_everywhere();
        }
        Ok(())
    }

    /// Adds a blocked or costly area.
    pub fn add_area(&mut self, area: Area) -> Result<AreaId, NavigationError> {
        self.marks.add_area(area).inspect(|_| self.changes.note(area.cells))
    }

    /// Takes an area away, and returns it if it was there.
    pub fn remove_area(&mut self, id: AreaId) -> Option<Area> {
        self.marks.remove_area(id).inspect(|area| self.changes.note(area.cells))
    }

    /// Adds a link.
    pub fn add_link(&mut self, link: Link) -> Result<LinkId, NavigationError> {
        self.marks.add_link(link).inspect(|_| self.note_ends(&link))
    }

    /// Takes a link away, and returns it if it was there.
    pub fn remove_link(&mut self, id: LinkId) -> Option<Link> {
        self.marks.remove_link(id).inspect(|link| self.note_ends(link))
    }

    /// Its costs, areas and links.
    #[doc(hidden)]
    pub fn image(&self) -> MarksImage {
        self.marks.image()
    }

    /// A navigator with those, and no search under way.
    #[doc(hidden)]
    pub fn from_image(image: &MarksImage) -> Result<Self, NavigationError> {
        Ok(Self { marks: Marks::from_image(image)?, ..Self::default() })
    }

    /// Searches at once, outside the followers' budget.
    #[doc(hidden)]
    pub fn find(
        &mut self,
        terrain: Terrain<'_>,
        body: &WalkSettings,
        from: DVec3,
        request: &PathRequest,
    ) -> Path {
        let mut path = Path::default();
        self.find_into(terrain, body, from, request, &mut path);
        path
    }

    /// Gives followers this many expansions for a tick. Until the first call they have no limit.
    #[doc(hidden)]
    pub fn begin_tick(&mut self, expansions: u32) {
        self.turns.begin_tick(expansions);
    }

    /// Tells followers that cells have changed or loaded.
    #[doc(hidden)]
    pub fn blocks_changed(&mut self, area: BlockBox) {
        self.changes.note(area);
    }

    /// Returns the work that it took, in expansions.
    pub(crate) fn find_into(
        &mut self,
        terrain: Terrain<'_>,
        body: &WalkSettings,
        from: DVec3,
        request: &PathRequest,
        path: &mut Path,
    ) -> u32 {
        if request.check().and(check_point("the start", from)).is_err() {
            path.reset(Outcome::Invalid);
            return 0;
        }
        let body = Body::new(body, request);
        let mut survey = Survey::new(terrain, &body, &self.marks, &mut self.notes);
        self.search.run(&mut survey, from, request, path);
        path.expansions.max((survey.reads / READS_PER_EXPANSION) as u32)
    }

    fn note_ends(&mut self, link: &Link) {
        for end in [link.from, link.to].map(BlockPos::containing) {
            // Its spot may lie well below it.
            self.changes.note(BlockBox::new(end, end.offset(0, -4, 0)));
        }
    }
}
