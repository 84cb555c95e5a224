//! The shapes of bodies.

use glam::DVec3;
use parry3d_f64::math::Pose;
use parry3d_f64::shape::{SharedShape, TriMeshFlags};
use parry3d_f64::transformation::try_convex_hull;
use worldd_schema::{Data, Transform};

/// The shape of a body, in its node's frame. Boxes, spheres and capsules are centred on the node.
#[derive(Clone, Debug, PartialEq, Data)]
#[non_exhaustive]
pub enum Shape {
    /// A box.
    Box {
        /// Its whole length along each axis.
        size: DVec3,
    },
    /// A ball.
    Sphere {
        /// Its radius.
        radius: f64,
    },
    /// A rod along Y with round ends.
    Capsule {
        /// Its radius.
        radius: f64,
        /// Its length from tip to tip, at least twice the radius.
        height: f64,
    },
    /// The smallest convex shape around some points.
    Hull {
        /// From 4 to 256 points, not all in one plane.
        #[worldd(max = 256)]
        points: Vec<DVec3>,
    },
    /// A surface of triangles. It is hollow.
    Mesh {
        /// Up to 8,192 corners.
        #[worldd(max = 8192)]
        points: Vec<DVec3>,
        /// Up to 16,384 triangles, as indices into `points`.
        #[worldd(max = 16384)]
        triangles: Vec<[u32; 3]>,
    },
    /// Several convex shapes as one.
    Compound {
        /// From 1 to 256 parts.
        #[worldd(max = 256)]
        parts: Vec<Part>,
    },
    /// The node's own blocks.
    Blocks,
}

/// A convex shape. Each is as in [`Shape`].
#[derive(Clone, Debug, PartialEq, Data)]
#[non_exhaustive]
pub enum Primitive {
    /// A box.
    Box {
        /// Its whole length along each axis.
        size: DVec3,
    },
    /// A ball.
    Sphere {
        /// Its radius.
        radius: f64,
    },
    /// A rod along Y with round ends.
    Capsule {
        /// Its radius.
        radius: f64,
        /// Its length from tip to tip.
        height: f64,
    },
    /// The smallest convex shape around some points.
    Hull {
        /// From 4 to 256 points.
        #[worldd(max = 256)]
        points: Vec<DVec3>,
    },
}

/// One piece of a compound shape.
#[derive(Clone, Debug, PartialEq, Data)]
#[non_exhaustive]
pub struct Part {
    /// Its place in the node's frame.
    pub transform: Transform,
    /// Its shape.
    pub primitive: Primitive,
}

macro_rules! convex_constructors {
    ($($name:ident),*) => {$(
        impl $name {
            /// A box with these whole lengths.
            pub fn cuboid(size: impl Into<DVec3>) -> Self {
                Self::Box { size: size.into() }
            }

            /// A box with equal sides.
            pub fn cube(side: f64) -> Self {
                Self::cuboid(DVec3::splat(side))
            }

            /// A ball.
            pub fn sphere(radius: f64) -> Self {
                Self::Sphere { radius }
            }

            /// An upright rod with round ends, `height` from tip to tip.
            pub fn capsule(radius: f64, height: f64) -> Self {
                Self::Capsule { radius, height }
            }

            /// The smallest convex shape around some points.
            pub fn hull(points: impl IntoIterator<Item = impl Into<DVec3>>) -> Self {
                Self::Hull { points: points.into_iter().map(Into::into).collect() }
            }
        }
    )*};
}
convex_constructors!(Shape, Primitive);

impl Shape {
    /// A surface of triangles.
    pub fn mesh(
        points: impl IntoIterator<Item = impl Into<DVec3>>,
        triangles: impl IntoIterator<Item = [u32; 3]>,
    ) -> Self {
        Self::Mesh {
            points: points.into_iter().map(Into::into).collect(),
            triangles: triangles.into_iter().collect(),
        }
    }

    /// Convex shapes, each with its place.
    pub fn compound(parts: impl IntoIterator<Item = (impl Into<Transform>, Primitive)>) -> Self {
        let part = |(at, primitive)| Part { transform: Into::<Transform>::into(at), primitive };
        Self::Compound { parts: parts.into_iter().map(part).collect() }
    }

    /// Says why no body can have this shape, if none can.
    pub fn check(&self) -> Result<(), String> {
        self.build().map(drop)
    }

    /// The shape for parry and rapier, or `None` for [`Shape::Blocks`].
    #[doc(hidden)]
    pub fn build(&self) -> Result<Option<SharedShape>, String> {
        Ok(Some(match self {
            Self::Box { size } => cuboid(*size)?,
            Self::Sphere { radius } => sphere(*radius)?,
            Self::Capsule { radius, height } => capsule(*radius, *height)?,
            Self::Hull { points } => hull(points)?,
            Self::Mesh { points, triangles } => mesh(points, triangles)?,
            Self::Compound { parts } => {
                count("a compound", "parts", parts.len(), 1, MAX_PARTS)?;
                let named = |(index, part): (usize, &Part)| {
                    part.build().map_err(|why| format!("part {index}: {why}"))
                };
                SharedShape::compound(parts.iter().enumerate().map(named).collect::<Result<_, _>>()?)
            }
            Self::Blocks => return Ok(None),
        }))
    }
}

impl Default for Shape {
    /// A cube the size of a block.
    fn default() -> Self {
        Self::cube(1.0)
    }
}

impl From<Primitive> for Shape {
    fn from(primitive: Primitive) -> Self {
        match primitive {
            Primitive::Box { size } => Self::Box { size },
            Primitive::Sphere { radius } => Self::Sphere { radius },
            Primitive::Capsule { radius, height } => Self::Capsule { radius, height },
            Primitive::Hull { points } => Self::Hull { points },
        }
    }
}

const MIN_LENGTH: f64 = 0.001;
const MAX_LENGTH: f64 = 1024.0;
const MAX_HULL_POINTS: usize = 256;
const MAX_MESH_POINTS: usize = 8192;
const MAX_TRIANGLES: usize = 16384;
const MAX_PARTS: usize = 256;

impl Part {
    fn build(&self) -> Result<(Pose, SharedShape), String> {
        let Transform { position, rotation, .. } = self.transform;
        within_reach(&[position])?;
        if !(rotation.length().is_normal() && rotation.length() > 1e-6) {
            return Err(format!("{rotation} is not a rotation"));
        }
        let shape = match &self.primitive {
            Primitive::Box { size } => cuboid(*size),
            Primitive::Sphere { radius } => sphere(*radius),
            Primitive::Capsule { radius, height } => capsule(*radius, *height),
            Primitive::Hull { points } => hull(points),
        };
        Ok((Pose::from_parts(position, rotation.normalize()), shape?))
    }
}

fn cuboid(size: DVec3) -> Result<SharedShape, String> {
    let half = |side| length("a box's side", side).map(|side| side / 2.0);
    Ok(SharedShape::cuboid(half(size.x)?, half(size.y)?, half(size.z)?))
}

fn sphere(radius: f64) -> Result<SharedShape, String> {
    length("a sphere's radius", radius).map(SharedShape::ball)
}

fn capsule(radius: f64, height: f64) -> Result<SharedShape, String> {
    let straight = length("a capsule's height", height)? / 2.0 - length("a capsule's radius", radius)?;
    if straight < 0.0 {
        return Err(format!(
            "a capsule's height is {height}, but must be at least twice its radius of {radius}"
        ));
    }
    Ok(if straight == 0.0 { SharedShape::ball(radius) } else { SharedShape::capsule_y(straight, radius) })
}

fn hull(points: &[DVec3]) -> Result<SharedShape, String> {
    count("a hull", "points", points.len(), 4, MAX_HULL_POINTS)?;
    within_reach(points)?;
    // The farthest point from a point, then from the line through both, then from the plane through all three.
    let mut apart: Vec<_> = points.iter().map(|point| *point - points[0]).collect();
    for _ in 0..3 {
        let far = apart.iter().copied().max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
        let far =
            far.filter(|far| far.length() >= MIN_LENGTH).ok_or("a hull's points all lie in one plane")?;
        apart.iter_mut().for_each(|point| *point = point.reject_from(far));
    }
    let (corners, faces) =
        try_convex_hull(points).map_err(|error| format!("a hull can't be made: {error}"))?;
    SharedShape::convex_mesh(corners, &faces).ok_or_else(|| "a hull's faces are too thin".into())
}

fn mesh(points: &[DVec3], triangles: &[[u32; 3]]) -> Result<SharedShape, String> {
    count("a mesh", "points", points.len(), 3, MAX_MESH_POINTS)?;
    count("a mesh", "triangles", triangles.len(), 1, MAX_TRIANGLES)?;
    within_reach(points)?;
    if let Some(index) = triangles.iter().flatten().find(|index| **index as usize >= points.len()) {
        return Err(format!("a mesh's triangle names point {index}, but it has only {}", points.len()));
    }
    // Exported meshes often have some triangles without area, which have no normal.
    let has_area = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|index| points[index as usize]);
        (b - a).cross(c - a).length() > 1e-10
    };
    let triangles: Vec<_> = triangles.iter().copied().filter(has_area).collect();
    if triangles.is_empty() {
        return Err("none of a mesh's triangles has an area".into());
    }
    SharedShape::trimesh_with_flags(points.to_vec(), triangles, TriMeshFlags::MERGE_DUPLICATE_VERTICES)
        .map_err(|error| format!("a mesh can't be made: {error}"))
}

fn length(what: &str, value: f64) -> Result<f64, String> {
    let is_in_range = (MIN_LENGTH..=MAX_LENGTH).contains(&value);
    if is_in_range {
        Ok(value)
    } else {
        Err(format!("{what} is {value}, but must be from {MIN_LENGTH} to {MAX_LENGTH}"))
    }
}

fn count(owner: &str, what: &str, count: usize, least: usize, most: usize) -> Result<(), String> {
    let is_in_range = (least..=most).contains(&count);
    if is_in_range {
        Ok(())
    } else {
        Err(format!("{owner} has {count} {what}, but must have from {least} to {most}"))
    }
}

fn within_reach(points: &[DVec3]) -> Result<(), String> {
    match points.iter().find(|point| !point.abs().cmple(DVec3::splat(MAX_LENGTH)).all()) {
        Some(point) => {
            Err(format!("{point} must lie within {MAX_LENGTH} blocks of the node along each axis"))
        }
        None => Ok(()),
    }
}
