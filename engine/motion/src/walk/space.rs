//! All that is around a walker, in the frame that it moves in.

use glam::{DQuat, DVec3};
use parry3d_f64::math::Pose;
use smallvec::SmallVec;
use worldd_voxel::NotLoaded;

use super::Frame;
use super::grid::{Boxes, Grid};
use super::obstacle::{Block, Content, Obstacle, Owner, block_is};
use super::piece::{GRAZE, Gap, SKIN, Size};
use crate::exact::{level, snap, snap3};
use crate::{Aabb, BlockShape, Cursor, Form, Shapes, Solid, Solids, Terrain};

pub(super) struct Space<'a, 'b> {
    pub size: Size,
    /// The least upward part of the normal of a surface that it can stand on.
    pub floor_normal: f64,
    /// Whose frame it is.
    pub owner: Owner,
    /// The blocks that lie along the frame's axes: the world's, or an upright carrier's. They are met exactly.
    grid: Option<Grid<'b>>,
    shapes: &'a Shapes,
    pub obstacles: &'b mut Obstacles<'a>,
}

/// Room for the obstacles around one walker. More than these are rare, and go to the heap.
pub(super) type Obstacles<'a> = SmallVec<[Obstacle<'a>; 16]>;

/// Where a motion is stopped.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    /// The walker's feet.
    pub at: DVec3,
    pub normal: DVec3,
    pub owner: Owner,
    pub block: Block,
    /// The obstacle's velocity.
    pub velocity: DVec3,
    /// The height that the feet need to pass over it.
    pub top: f64,
    /// The height of its middle.
    pub middle: f64,
    /// Whether it is a box along the axes, which has no part lower than its `top`.
    pub is_aligned: bool,
}

/// What a walker overlaps.
#[derive(Clone, Copy, Default)]
pub(super) struct Touch {
    /// Whether it is inside a box along the axes.
    pub is_embedded: bool,
    /// Of the pieces that are well within its skin, the deepest, with its velocity.
    pub deepest: Option<(Gap, DVec3)>,
    /// Whether a liquid or a ladder may be near.
    pub has_medium: bool,
}

impl Touch {
    pub fn is_free(&self) -> bool {
        !self.is_embedded && self.deepest.is_none_or(|(gap, _)| gap.width >= -GRAZE)
    }
}

impl<'a, 'b> Space<'a, 'b> {
    /// The world's blocks alone.
    #[inline]
    pub fn of_world(
        terrain: Terrain<'a>,
        size: Size,
        boxes: &'b mut Boxes,
        obstacles: &'b mut Obstacles<'a>,
    ) -> Self {
        Self {
            size,
            floor_normal: 1.0,
            owner: Owner::World,
            grid: Some(Grid::new(Cursor::new(terrain), Some(terrain.bounds.border), boxes)),
            shapes: terrain.shapes,
            obstacles,
        }
    }

    /// Moves from the world's frame to a carrier's, for a rider at a point of the world.
    pub fn ride(&mut self, terrain: Terrain<'a>, carrier: &'a Solid<'a>, frame: &Frame, rider: DVec3) {
        self.owner = Owner::Body(carrier.id);
        let grid = self.grid.take();
        match (&carrier.form, frame.tilt) {
            (Form::Blocks(chunks), None) => {
                self.grid = grid.map(|grid| grid.of_carrier(Cursor::new(Terrain::new(chunks, self.shapes))))
            }
            (form, tilt) => self.obstacles.push(Obstacle {
                owner: self.owner,
                pose: Pose::from_parts(DVec3::ZERO, tilt.unwrap_or(DQuat::IDENTITY)),
                velocity: DVec3::ZERO,
                content: Content::Solid(*form),
            }),
        }
        let anchor = rider.floor();
        self.obstacles.push(Obstacle {
            owner: Owner::World,
            pose: Pose::from_parts(frame.point_from_world(anchor), frame.rotation_from_world()),
            velocity: frame.vector_from_world(-carrier.velocity_at(rider)),
            content: Content::World { terrain, anchor },
        });
    }

    /// Adds the solids in an area of the world around a walker, which is at `feet` there.
    #[inline]
    pub fn add_solids(
        &mut self,
        solids: &'a dyn Solids,
        (area, feet): (Aabb, DVec3),
        carrier: Option<&(Solid<'_>, Frame)>,
        with_characters: bool,
    ) {
        solids.near(area.min, area.max, &mut |solid| {
            // What `near` lends lasts only for this call.
            let (owner, form) = match solid.form {
                Form::Character { .. } if !with_characters => return,
                Form::Character { width, height } => {
                    (Owner::Character, Some(Form::Character { width, height }))
                }
                _ if Owner::Body(solid.id) == self.owner => return,
                _ => (Owner::Body(solid.id), solids.get(solid.id).map(|solid| solid.form)),
            };
            let Some(form) = form.filter(|_| solid.transform.is_finite()) else { return };
            let (mut position, mut rotation) =
                (solid.transform.position, solid.transform.rotation.normalize());
            let mut velocity = solid.velocity_at(feet);
            if let Some((carrier, frame)) = carrier {
                (position, rotation) =
                    (frame.point_from_world(position), frame.rotation_from_world() * rotation);
                velocity = frame.vector_from_world(velocity - carrier.velocity_at(feet));
            }
            let pose = Pose::from_parts(position, rotation);
            self.obstacles.push(Obstacle { owner, pose, velocity, content: Content::Solid(form) });
        });
    }

    pub fn shapes(&self) -> &'a Shapes {
        self.shapes
    }

    /// Prepares for questions about a walker that is about to make a motion, give or take what a step can change.
    #[inline]
    pub fn expect(&mut self, feet: DVec3, motion: DVec3) {
        if let Some(grid) = &mut self.grid {
            let area = self.size.at(feet).swept(motion).grown(1.0 / 32.0);
            grid.gather(area.swept(DVec3::Y / 8.0));
        }
    }

    pub fn touch(&mut self, feet: DVec3) -> Result<Touch, NotLoaded> {
        let (area, mut touch) = (self.size.at(feet), Touch::default());
        if let Some(grid) = &mut self.grid {
            touch.has_medium = grid.boxes(area, |_, _| touch.is_embedded = true)?;
        }
        for obstacle in self.obstacles.iter() {
            touch.has_medium = true;
            obstacle.pieces(self.shapes, (feet, area.moved(-feet)), &mut |piece, _| {
                let gap = piece.gap(DVec3::ZERO, self.size);
                if gap.width < touch.deepest.map_or(0.75 * SKIN, |(deepest, _)| deepest.width) {
                    touch.deepest = Some((gap, obstacle.velocity));
                }
            })?;
        }
        Ok(touch)
    }

    /// The first thing that a motion meets. What the walker is already inside does not stop it.
    #[inline]
    pub fn sweep(&mut self, feet: DVec3, motion: DVec3) -> Result<Option<Hit>, NotLoaded> {
        self.sweep_among(None, feet, motion)
    }

    /// As [`Space::sweep`], against all or only one owner's obstacles.
    pub fn sweep_among(
        &mut self,
        only: Option<Owner>,
        feet: DVec3,
        motion: DVec3,
    ) -> Result<Option<Hit>, NotLoaded> {
        let (size, body) = (self.size, self.size.at(feet));
        let mut first = None::<(Rank, Hit)>;
        let (is_drop, floor_normal) =
            (motion.x == 0.0 && motion.z == 0.0 && motion.y < 0.0, self.floor_normal);
        // Of things that are met at once, a drop prefers the floor under the middle, and other motions the highest.
        let preference = |normal: DVec3, centre: DVec3, top: f64| match is_drop {
            true if normal.y >= floor_normal => level(centre).length_squared(),
            true => f64::INFINITY,
            false => -top,
        };
        if let Some(grid) = self.grid.as_mut().filter(|_| only.is_none_or(|only| only == self.owner)) {
            let mut area = body.swept(motion);
            if is_drop {
                area.max.y = feet.y;
            }
            grid.boxes(area, |found, block| {
                let Some((share, is_corner, normal)) = enter(body, motion, found) else { return };
                let (centre, top) = (found.centre(), found.max.y);
                let rank = (share, is_corner, preference(normal, centre - feet, top - feet.y));
                if first.as_ref().is_none_or(|(best, _)| rank < *best) {
                    let (at, owner, velocity) = (feet + snap3(motion * share), self.owner, DVec3::ZERO);
                    first = Some((
                        rank,
                        Hit { at, normal, owner, block, velocity, top, middle: centre.y, is_aligned: true },
                    ));
                }
            })?;
        }
        for obstacle in self.obstacles.iter().filter(|it| only.is_none_or(|only| only == it.owner)) {
            let Obstacle { owner, velocity, .. } = *obstacle;
            obstacle.pieces(
                self.shapes,
                (feet, size.at(DVec3::ZERO).swept(motion)),
                &mut |piece, block| {
                    let Some((share, normal)) = piece.sweep(motion, size) else { return };
                    let (bottom, top) = piece.heights();
                    let rank = (share, false, preference(normal, piece.centre(), top));
                    if first.as_ref().is_none_or(|(best, _)| rank < *best) {
                        let (at, top, middle) = (
                            feet + snap3(motion * share),
                            feet.y + snap(top + SKIN),
                            feet.y + (bottom + top) / 2.0,
                        );
                        first = Some((
                            rank,
                            Hit { at, normal, owner, block, velocity, top, middle, is_aligned: false },
                        ));
                    }
                },
            )?;
        }
        Ok(first.map(|(_, hit)| hit))
    }

    /// Whether the frame's owner has something beside the walker or at most 16 blocks below, within a margin.
    pub fn is_over_own(&mut self, feet: DVec3, margin: f64) -> Result<bool, NotLoaded> {
        let area =
            Size { radius: self.size.radius + margin, ..self.size }.at(feet).swept(DVec3::NEG_Y * 16.0);
        let mut is_over = false;
        if let Some(grid) = &mut self.grid {
            grid.boxes(area, |_, _| is_over = true)?;
        }
        for obstacle in self.obstacles.iter().filter(|obstacle| obstacle.owner == self.owner) {
            obstacle.pieces(self.shapes, (feet, area.moved(-feet)), &mut |_, _| is_over = true)?;
        }
        Ok(is_over)
    }

    /// Whose block at a point passes a test. The frame's own come first.
    pub fn find(
        &mut self,
        point: DVec3,
        test: fn(BlockShape<'_>, f64) -> bool,
    ) -> Result<Option<Owner>, NotLoaded> {
        if let Some(grid) = &mut self.grid
            && block_is(&mut grid.cursor, point, test)?
        {
            return Ok(Some(self.owner));
        }
        for obstacle in self.obstacles.iter() {
            if obstacle.block_is(self.shapes, point, test)? {
                return Ok(Some(obstacle.owner));
            }
        }
        Ok(None)
    }
}

/// The share of the motion; whether only a corner is met, as at the seam of a wall; and a preference. Least wins.
type Rank = (f64, bool, f64);

/// When a moving box enters another that its path's bounds overlap, whether by a corner, and the normal.
#[inline]
fn enter(body: Aabb, motion: DVec3, other: Aabb) -> Option<(f64, bool, DVec3)> {
    let (mut enter, mut leave, mut is_corner, mut normal) = (f64::NEG_INFINITY, 1.0, false, DVec3::ZERO);
    for axis in [1, 0, 2] {
        let pace = motion[axis];
        if pace == 0.0 {
            continue;
        }
        let (low, high) = (other.min[axis] - body.max[axis], other.max[axis] - body.min[axis]);
        let (near, far) = if pace > 0.0 { (low / pace, high / pace) } else { (high / pace, low / pace) };
        if near > enter {
            (enter, is_corner, normal) = (near, false, DVec3::ZERO);
            normal[axis] = if pace > 0.0 { -1.0 } else { 1.0 };
        } else if near == enter {
            is_corner = true;
        }
        if far < leave {
            leave = far;
        }
    }
    (enter >= 0.0 && enter < leave).then_some((enter, is_corner, normal))
}
