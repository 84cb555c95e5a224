//! Keeps a body on its way to a goal: when to plan, which leg to walk, and when to give up.

use glam::{DVec3, Vec3Swizzles};
use worldd_motion::{COMMAND_RATE, Terrain, WalkCommand, WalkSettings, WalkState};
use worldd_voxel::{BlockBox, BlockPos};

use crate::marks::Crossing;
use crate::steer::{Leg, Steered, is_held, wait};
use crate::turns::Ticket;
use crate::{LinkId, Navigator, Outcome, Path, PathRequest, Travel};

/// Times are in commands. How often it looks for changes, and the least between two searches for one goal.
const WATCH_PERIOD: u32 = 4;
/// It waits one command longer for this many expansions of its last search, so that a hopeless goal costs little.
const EXPANSIONS_PER_COMMAND: u32 = 32;
/// How long it may get nowhere before that is a setback.
const PATIENCE: u32 = COMMAND_RATE;
/// After this many setbacks within `SAME_PLACE` blocks of each other, it is stuck.
const SETBACKS: u8 = 3;
const SAME_PLACE: f64 = 3.0;
/// How long it rests when it is stuck or has no place to start from.
const REST: u32 = 2 * COMMAND_RATE;
/// A goal that moves this far at once is a new one, and not a quarry.
const NEW_GOAL: f64 = 2.0;

/// How a body is getting on.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Progress {
    /// It waits for a search, or for ground to start from.
    Planning,
    /// It is on its way.
    Walking,
    /// It waits at a [`Link::carry`](crate::Link::carry) for the game to take it over.
    AtLink {
        /// The link.
        link: LinkId,
        /// Where to put its feet.
        to: DVec3,
    },
    /// It has reached its goal.
    Arrived,
    /// It has a path, but something keeps it from getting on. It tries again every few seconds.
    Stuck,
    /// It is as near as it can get. It tries again when the blocks about it change.
    Unreachable,
}

/// Walks one body to a goal.
#[derive(Clone, Debug)]
pub struct Follower {
    request: PathRequest,
    progress: Progress,
    path: Path,
    /// The leg under way, and the waypoint at which it ends.
    leg: Option<Leg>,
    next: usize,
    /// The goal that the path was made for, and whether it needs making again.
    planned_goal: DVec3,
    is_stale: bool,
    ticket: Option<Ticket>,
    /// Commands until it may search, and until it next looks for changes.
    cooldown: u32,
    until_watch: u32,
    changes_seen: u64,
    /// Where the body was last, and where it was `stalled` commands ago.
    feet: DVec3,
    anchor: DVec3,
    stalled: u32,
    setbacks: u8,
    last_setback: DVec3,
}

impl Follower {
    /// A follower that plans with its first command.
    pub fn new(request: PathRequest) -> Self {
        Self {
            request,
            progress: Progress::Planning,
            path: Path::default(),
            leg: None,
            next: 0,
            planned_goal: request.goal,
            is_stale: true,
            ticket: None,
            cooldown: 0,
            until_watch: WATCH_PERIOD,
            changes_seen: 0,
            feet: DVec3::ZERO,
            anchor: DVec3::ZERO,
            stalled: 0,
            setbacks: 0,
            last_setback: DVec3::ZERO,
        }
    }

    /// Changes the request. It keeps its path while the goal has moved little for how far off it is.
    pub fn retarget(&mut self, request: PathRequest) {
        let is_alike = PathRequest { goal: request.goal, ..self.request } == request
            && request.goal.distance(self.request.goal) <= NEW_GOAL;
        self.request = request;
        if !is_alike {
            (self.cooldown, self.setbacks) = (0, 0);
            self.progress = Progress::Planning;
        }
        let has_left = self.progress == Progress::Arrived
            && self.path.end().is_some_and(|end| end.distance(self.feet) > 1.0);
        if !is_alike || has_left || self.has_goal_moved(self.feet.distance(request.goal) / 8.0) {
            self.make_stale();
        }
    }

    /// What it was last asked for.
    pub fn request(&self) -> &PathRequest {
        &self.request
    }

    /// How it is getting on, as of its last command.
    pub fn progress(&self) -> Progress {
        self.progress
    }

    /// Its latest path, with the part that it has walked.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Brings it into the cache. Called for many followers in a row, the misses overlap.
    #[inline]
    pub fn warm(&self) {
        let Self { request, leg, planned_goal, feet, anchor, cooldown, .. } = *self;
        std::hint::black_box((request, leg, planned_goal, feet, anchor, cooldown));
    }

    /// The body's next command.
    pub fn command(
        &mut self,
        state: &WalkState,
        body: &WalkSettings,
        terrain: Terrain<'_>,
        navigator: &mut Navigator,
    ) -> WalkCommand {
        self.feet = state.position();
        self.cooldown = self.cooldown.saturating_sub(1);
        self.until_watch -= 1;
        if self.until_watch == 0 {
            self.watch(body, navigator);
        }
        if self.is_stale
            && self.cooldown == 0
            && self.can_start(state)
            && navigator.turns.admit(&mut self.ticket)
        {
            self.plan(state, body, terrain, navigator);
        }
        while let Some(leg) = &self.leg {
            let steered = match (leg.by, leg.crossing) {
                (Travel::Link(_), None) => Steered::Astray,
                (_, Some(Crossing::Carry)) if leg.is_across(self.feet) => Steered::Done,
                (Travel::Link(link), Some(Crossing::Carry)) => {
                    self.progress = Progress::AtLink { link, to: leg.to };
                    // A lift may take its time, but not leave it somewhere else.
                    let is_left = state.carrier().is_none() && self.feet.distance(leg.from) > SAME_PLACE;
                    if is_left && self.has_stalled(state, body) {
                        Steered::Astray
                    } else {
                        Steered::Go(wait(state))
                    }
                }
                _ => match leg.steer(state, body, self.request.sprint, terrain) {
                    Steered::Go(_) if self.has_stalled(state, body) => Steered::Astray,
                    steered => steered,
                },
            };
            match steered {
                Steered::Go(command) => return command,
                Steered::Done => self.begin_leg(self.next + 1, state, navigator),
                Steered::Astray => self.set_back(),
            }
        }
        wait(state)
    }

    /// Halfway off a ladder is no better a place to start from than the air is.
    fn can_start(&self, state: &WalkState) -> bool {
        let is_leaving =
            |leg: &Leg| state.is_climbing() && leg.from.xz() != leg.to.xz() && leg.crossing.is_none();
        is_held(state) && !self.leg.as_ref().is_some_and(is_leaving)
    }

    fn plan(
        &mut self,
        state: &WalkState,
        body: &WalkSettings,
        terrain: Terrain<'_>,
        navigator: &mut Navigator,
    ) {
        let work = navigator.find_into(terrain, body, self.feet, &self.request, &mut self.path);
        navigator.turns.charge(work);
        (self.planned_goal, self.is_stale) = (self.request.goal, false);
        (self.cooldown, self.changes_seen) =
            (WATCH_PERIOD + work / EXPANSIONS_PER_COMMAND, navigator.changes.now());
        self.begin_leg(1, state, navigator);
    }

    fn begin_leg(&mut self, next: usize, state: &WalkState, navigator: &Navigator) {
        self.next = next;
        self.leg = (next < self.path.waypoints.len())
            .then(|| Leg::new(&self.path.waypoints, next, state.yaw(), &navigator.marks));
        if self.leg.is_some() {
            if self.progress != Progress::Stuck {
                self.progress = Progress::Walking;
            }
            return;
        }
        self.stalled = 0;
        // The search may have been cut short, but if it got the body anywhere then the next one sees farther.
        let can_go_on = self.path.outcome == Outcome::OutOfBudget && self.path.cost > 0.0;
        if can_go_on {
            self.cooldown = 0;
        }
        self.is_stale |= can_go_on || self.has_goal_moved(0.0);
        self.progress = match self.path.outcome {
            _ if self.is_stale => Progress::Planning,
            Outcome::Complete => Progress::Arrived,
            _ => Progress::Unreachable,
        };
        if self.path.outcome == Outcome::NoStart {
            // It may be carried or pushed to somewhere better, and no block tells of that.
            (self.is_stale, self.cooldown) = (true, REST);
        }
    }

    fn has_goal_moved(&self, allowed: f64) -> bool {
        self.request.goal.distance(self.planned_goal) > allowed.max(0.25)
    }

    fn make_stale(&mut self) {
        self.is_stale = true;
        if self.progress == Progress::Arrived {
            self.progress = Progress::Planning;
        }
    }

    /// Looks for changes to what is left of the path, or to what kept it from the goal.
    fn watch(&mut self, body: &WalkSettings, navigator: &Navigator) {
        let (changes, since) = (&navigator.changes, self.changes_seen);
        (self.until_watch, self.changes_seen) = (WATCH_PERIOD, changes.now());
        if since == changes.now() || self.progress == Progress::Arrived {
            return;
        }
        let side = body.width / 2.0 + 1.0;
        let is_touched = |a: DVec3, b: DVec3| {
            let (min, max) = (
                a.min(b) - DVec3::new(side, 2.0, side),
                a.max(b) + DVec3::new(side, body.height + 1.5, side),
            );
            changes.touch(BlockBox::new(BlockPos::containing(min), BlockPos::containing(max)), since)
        };
        let left = self.path.waypoints.get(self.next.saturating_sub(1)..).unwrap_or_default();
        self.is_stale = self.is_stale
            || self.path.searched.is_some_and(|searched| changes.touch(searched, since))
            || left.windows(2).any(|leg| match (leg[0].position, leg[1].position, leg[1].by) {
                (from, to, Travel::Link(_)) => is_touched(from, from) || is_touched(to, to),
                (from, to, _) => is_touched(from, to),
            });
    }

    /// It goes by where the body is and not by the path, which may be made anew again and again.
    fn has_stalled(&mut self, state: &WalkState, body: &WalkSettings) -> bool {
        self.stalled = self.stalled.saturating_add(1);
        if !is_held(state) {
            return false;
        }
        let slowest = if state.on_ground() { body.walk_speed } else { body.swim_speed.min(body.climb_speed) };
        let enough = (slowest / 4.0).min(0.25);
        if self.feet.distance_squared(self.anchor) > enough * enough {
            (self.anchor, self.stalled) = (self.feet, 0);
            if self.progress == Progress::Stuck && self.feet.distance(self.last_setback) > 1.0 {
                self.progress = Progress::Walking;
            }
        }
        self.stalled > PATIENCE
    }

    fn set_back(&mut self) {
        let is_again = self.feet.distance(self.last_setback) <= SAME_PLACE;
        self.setbacks = if is_again { self.setbacks.saturating_add(1) } else { 1 };
        (self.leg, self.is_stale, self.stalled, self.last_setback) = (None, true, 0, self.feet);
        (self.progress, self.cooldown) = if self.setbacks >= SETBACKS {
            (Progress::Stuck, REST)
        } else {
            (Progress::Planning, self.cooldown)
        };
    }
}
