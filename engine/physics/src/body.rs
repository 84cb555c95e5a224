//! The traits that make a node a rigid body.

use glam::DVec3;
use worldd_motion::Shape;
use worldd_schema::{Data, Trait};

use crate::PhysicsError;
use crate::error::within;

/// The longest side of a shape that is dynamic, or that is cast. All the blocks around one are read at each step.
pub(crate) const MAX_MOVING_SIDE: f64 = 64.0;
pub(crate) const MASSES: std::ops::RangeInclusive<f64> = 1e-6..=1e12;

/// Makes a node a rigid body.
#[derive(Clone, Debug, PartialEq, Trait)]
#[non_exhaustive]
pub struct Body {
    /// What moves it.
    pub kind: BodyKind,
    /// Its shape, in the node's frame.
    pub shape: Shape,
    /// Whether it stops nothing, and only reports the bodies and characters that are in it.
    pub sensor: bool,
    /// The groups that it is in, as bits 0 to 29. It must be in one.
    pub groups: u32,
    /// The groups that it meets, with [`Body::TERRAIN`] and [`Body::CHARACTERS`]. Two bodies collide if each meets
    /// a group of the other.
    pub collides_with: u32,
    /// In kilograms. Without one, it follows from the density.
    #[worldd(server_only)]
    pub mass: Option<f64>,
    /// In kilograms for each cubic block.
    #[worldd(server_only)]
    pub density: f64,
    /// Its grip. Ordinary ground has 0.6.
    #[worldd(server_only)]
    pub friction: f64,
    /// The share of its speed that it gets back from a blow, from 0 to 1.
    #[worldd(server_only)]
    pub restitution: f64,
    /// How fast it slows down by itself, for each second.
    #[worldd(server_only)]
    pub linear_damping: f64,
    /// The same for its spin.
    #[worldd(server_only)]
    pub angular_damping: f64,
    /// How much of the world's gravity it feels.
    #[worldd(server_only)]
    pub gravity_scale: f64,
    /// Whether the game hears of its contacts. It always hears of a sensor's.
    #[worldd(server_only)]
    pub reports_contacts: bool,
}

/// What moves a [`Body`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Data)]
#[non_exhaustive]
pub enum BodyKind {
    /// Nothing. If its node is moved, it jumps there.
    #[default]
    Static,
    /// The game, by a [`Velocity`] or by moving its node. It pushes dynamic bodies, and nothing stops it.
    Kinematic,
    /// Gravity, contacts, joints and forces.
    Dynamic,
}

/// How fast a body moves, in the world's frame. A dynamic body is given one, which each step brings up to date.
#[derive(Clone, Copy, Debug, Default, PartialEq, Trait)]
#[non_exhaustive]
pub struct Velocity {
    /// In blocks a second: of the centre of mass, or for a kinematic body of the node.
    #[worldd(server_only)]
    pub linear: DVec3,
    /// Along the axis that it spins about, in radians a second.
    #[worldd(server_only)]
    pub angular: DVec3,
}

impl Body {
    /// The group of the world's blocks.
    pub const TERRAIN: u32 = 1 << 30;
    /// The group of players and mobs.
    pub const CHARACTERS: u32 = 1 << 31;
    /// All the groups that a body may be in.
    pub const BODIES: u32 = Self::TERRAIN - 1;

    /// A body that falls and is pushed.
    pub fn dynamic(shape: Shape) -> Self {
        Self { kind: BodyKind::Dynamic, shape, ..Self::default() }
    }

    /// A body that the game moves.
    pub fn kinematic(shape: Shape) -> Self {
        Self { kind: BodyKind::Kinematic, shape, ..Self::default() }
    }

    /// A body that stays where it is.
    pub fn fixed(shape: Shape) -> Self {
        Self { shape, ..Self::default() }
    }

    /// A space that reports what is in it, and that goes where its node does.
    pub fn sensor(shape: Shape) -> Self {
        Self { sensor: true, ..Self::kinematic(shape) }
    }

    /// With this mass, whatever its size.
    pub fn mass(self, kilograms: f64) -> Self {
        Self { mass: Some(kilograms), ..self }
    }

    /// With this density, and the mass that follows from it.
    pub fn density(self, density: f64) -> Self {
        Self { density, mass: None, ..self }
    }

    /// With this grip.
    pub fn friction(self, friction: f64) -> Self {
        Self { friction, ..self }
    }

    /// With this bounce.
    pub fn restitution(self, restitution: f64) -> Self {
        Self { restitution, ..self }
    }

    /// Slowing down by itself.
    pub fn damping(self, linear: f64, angular: f64) -> Self {
        Self { linear_damping: linear, angular_damping: angular, ..self }
    }

    /// Feeling this much of gravity.
    pub fn gravity_scale(self, gravity_scale: f64) -> Self {
        Self { gravity_scale, ..self }
    }

    /// In these groups.
    pub fn groups(self, groups: u32) -> Self {
        Self { groups, ..self }
    }

    /// Meeting only these groups.
    pub fn collides_with(self, collides_with: u32) -> Self {
        Self { collides_with, ..self }
    }

    /// Telling the game of its contacts.
    pub fn reports_contacts(self) -> Self {
        Self { reports_contacts: true, ..self }
    }

    /// Says why this body would be left out of the simulation, if it would.
    pub fn check(&self) -> Result<(), PhysicsError> {
        let shape = self.shape.build().map_err(PhysicsError::Invalid)?;
        self.check_with(shape.map(|shape| shape.compute_local_aabb().extents()))
    }

    /// Checks all but the shape, of which it needs only the size. A structure has none that matters.
    pub(crate) fn check_with(&self, size: Option<DVec3>) -> Result<(), PhysicsError> {
        if let Some(size) = size.filter(|_| self.kind == BodyKind::Dynamic) {
            within("a dynamic shape's longest side", size.max_element(), 0.0..=MAX_MOVING_SIDE)?;
        }
        if self.groups & Self::BODIES == 0 {
            return Err(PhysicsError::Invalid("a body must be in at least one of the groups 0 to 29".into()));
        }
        self.mass.map_or(Ok(()), |mass| within("a body's mass", mass, MASSES))?;
        within("a body's density", self.density, 1e-3..=1e6)?;
        within("a body's friction", self.friction, 0.0..=100.0)?;
        within("a body's restitution", self.restitution, 0.0..=1.0)?;
        within("a body's linear_damping", self.linear_damping, 0.0..=1e6)?;
        within("a body's angular_damping", self.angular_damping, 0.0..=1e6)?;
        within("a body's gravity_scale", self.gravity_scale, -1e3..=1e3)
    }

    pub(crate) fn meets(&self, other: &Self) -> bool {
        self.collides_with & other.groups & Self::BODIES != 0
            && other.collides_with & self.groups & Self::BODIES != 0
    }

    /// Whether it is solid to one of the built-in groups.
    pub(crate) fn stops(&self, group: u32) -> bool {
        !self.sensor && self.collides_with & group != 0
    }
}

impl Default for Body {
    /// A static cube the size of a block.
    fn default() -> Self {
        Self {
            kind: BodyKind::Static,
            shape: Shape::default(),
            sensor: false,
            groups: 1,
            collides_with: u32::MAX,
            mass: None,
            density: 100.0,
            friction: 0.6,
            restitution: 0.0,
            linear_damping: 0.0,
            angular_damping: 0.05,
            gravity_scale: 1.0,
            reports_contacts: false,
        }
    }
}

impl Velocity {
    /// In blocks a second.
    pub(crate) const MAX_SPEED: f64 = 400.0;
    /// In radians a second. Rapier turns a body by at most an eighth of a circle in a step.
    pub(crate) const MAX_SPIN: f64 = 45.0;

    /// Moving without turning.
    pub fn new(linear: impl Into<DVec3>) -> Self {
        Self { linear: linear.into(), angular: DVec3::ZERO }
    }

    /// The same, with a spin.
    pub fn spinning(self, angular: impl Into<DVec3>) -> Self {
        Self { angular: angular.into(), ..self }
    }

    pub(crate) fn is_finite(self) -> bool {
        self.linear.is_finite() && self.angular.is_finite()
    }

    /// The same directions, within the limits.
    pub(crate) fn limited(self) -> Self {
        // The first cut keeps the length from overflowing.
        let limit = |vector: DVec3, most| {
            (vector / (vector.abs().max_element() / 1e9).max(1.0)).clamp_length_max(most)
        };
        Self { linear: limit(self.linear, Self::MAX_SPEED), angular: limit(self.angular, Self::MAX_SPIN) }
    }
}
