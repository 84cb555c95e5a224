//! Forces on bodies, and casts.

use mlua::Result;
use worldd_motion::Shape;
use worldd_physics::{CastFilter, Hit, Ray, Space, Touched};
use worldd_schema::{DVec3, Data, NodeId};

use super::Natives;
use crate::Plain;
use crate::budget::charge;
use crate::context::Context;
use crate::plain::{Node, Options, Outcome, Point};

const CAST_STEPS: u64 = 100;

/// For each cell that a ray or a shape may pass.
const CELL_STEPS: f64 = 8.0;

struct Casting {
    filter: CastFilter,
    selects: bool,
    seen_by: Option<NodeId>,
}

pub fn add(natives: &Natives<'_>) -> Result<()> {
    natives.add("ray", |cx, (origin, direction, reach, options): (Point, Point, f64, Plain)| {
        let casting = Casting::read(&options)?;
        Ok(casting.space(cx).ray(&casting.ray(origin, direction, reach)?)?.map(hit))
    })?;
    natives.add("ray_all", |cx, (origin, direction, reach, options): (Point, Point, f64, Plain)| {
        let casting = Casting::read(&options)?;
        Ok(Plain::list(
            casting.space(cx).ray_all(&casting.ray(origin, direction, reach)?)?.into_iter().map(hit),
        ))
    })?;
    natives.add(
        "cast",
        |cx, (given, Point(from), Point(motion), options): (Plain, Point, Point, Plain)| {
            let (shape, casting) = (shape(&given, motion)?, Casting::read(&options)?);
            Ok(casting.space(cx).cast(&shape, from, motion, &casting.filter)?.map(hit))
        },
    )?;
    natives.add("overlaps", |cx, (given, Point(at), options): (Plain, Point, Plain)| {
        let (shape, casting) = (shape(&given, DVec3::ZERO)?, Casting::read(&options)?);
        Ok(Plain::list(
            casting
                .space(cx)
                .overlaps(&shape, at, &casting.filter)?
                .into_iter()
                .map(touched)
                .map(Plain::record),
        ))
    })?;
    natives.add("set_gravity", |cx, Point(gravity)| {
        charge(cx.stage.len() as u64)?;
        Ok(cx.stage.set_gravity(gravity)?)
    })?;

    natives.add("apply_force", |cx, (node, Point(force), at): (Node, Point, Option<Point>)| {
        let node = cx.body(node)?;
        Ok(cx.stage.apply_force(node, force, at.map(|at| at.0))?)
    })?;
    natives.add("apply_impulse", |cx, (node, Point(impulse), at): (Node, Point, Option<Point>)| {
        let node = cx.body(node)?;
        Ok(cx.stage.apply_impulse(node, impulse, at.map(|at| at.0))?)
    })?;
    natives.add("apply_torque", |cx, (node, Point(torque))| {
        let node = cx.body(node)?;
        Ok(cx.stage.apply_torque(node, torque)?)
    })?;
    natives.add("apply_angular_impulse", |cx, (node, Point(impulse))| {
        let node = cx.body(node)?;
        Ok(cx.stage.apply_angular_impulse(node, impulse)?)
    })?;
    natives.add("velocity", |cx, node| {
        let node = cx.body(node)?;
        let of_body = cx.stage.velocity(node).map(|velocity| (velocity.linear, velocity.angular));
        let (linear, angular) =
            of_body.or(cx.stage.walk_state(node).map(|it| (it.velocity(), DVec3::ZERO))).unwrap_or_default();
        Ok((Plain::from(linear), Plain::from(angular)))
    })?;
    natives.add("mass", |cx, node| cx.body(node).map(|node| cx.stage.mass(node)))?;
    natives.add("is_sleeping", |cx, node| cx.node(node).map(|node| cx.stage.is_sleeping(node)))?;
    natives.add("fault", |cx, node| {
        cx.body(node).map(|node| cx.stage.fault(node).map(|fault| fault.to_string()))
    })
}

/// The `node` and the `cell` of what was found.
pub fn touched(what: Touched) -> [(&'static str, Plain); 2] {
    let cell = if let Touched::Block { cell, .. } = what { Some(cell) } else { None };
    [("node", what.node().into()), ("cell", cell.into())]
}

impl Context<'_> {
    /// A node whose body may first have to be brought up to date, which has been paid for.
    fn body(&self, node: Node) -> Outcome<NodeId> {
        let node = self.node(node)?;
        charge(20 + 8 * self.stage.blocks(node).map_or(0, |blocks| blocks.chunks().len()) as u64)?;
        Ok(node)
    }
}

impl Casting {
    fn read(options: &Plain) -> Outcome<Self> {
        let options = Options::new(options, ["except", "groups", "sensors", "selects", "seen_by"])?;
        let mut filter = options.get("groups", Plain::whole)?.map_or(CastFilter::all(), CastFilter::only);
        filter.sensors = options.get("sensors", Plain::flag)?.unwrap_or(false);
        filter.except = options
            .get("except", |nodes| nodes.items()?.iter().map(Plain::node).collect())?
            .unwrap_or_default();
        let selects = options.get("selects", Plain::flag)?.unwrap_or(false);
        Ok(Self { filter, selects, seen_by: options.get("seen_by", Plain::node)? })
    }

    fn space<'a>(&self, cx: &'a mut Context<'_>) -> Space<'a> {
        match self.seen_by {
            Some(player) => cx.stage.space_seen_by(player),
            None => cx.stage.space(),
        }
    }

    fn ray(&self, Point(origin): Point, Point(direction): Point, reach: f64) -> Outcome<Ray> {
        charge(CAST_STEPS + (CELL_STEPS * reach.min(worldd_motion::MAX_REACH)) as u64)?;
        let mut ray = Ray::new(origin, direction, reach).filter(self.filter.clone());
        ray.selects = self.selects;
        Ok(ray)
    }
}

/// A shape that has been paid for, with the cells that it sweeps.
fn shape(given: &Plain, motion: DVec3) -> Outcome<Shape> {
    let shape = Shape::from_value(&given.to_value(&Shape::kind())?)?;
    let size = shape.build()?.map_or(DVec3::ZERO, |built| built.compute_local_aabb().extents()) + 2.0;
    let cells = size.element_product() * (1.0 + motion.length() / size.min_element());
    charge(CAST_STEPS + (CELL_STEPS * cells.min(1e9)) as u64)?;
    Ok(shape)
}

fn hit(hit: Hit) -> Plain {
    let sizes =
        [("point", hit.point.into()), ("normal", hit.normal.into()), ("distance", hit.distance.into())];
    Plain::record(touched(hit.what).into_iter().chain(sizes))
}
