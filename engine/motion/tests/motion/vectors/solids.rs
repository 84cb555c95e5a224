//! The walks among bodies, structures and other characters.

use std::f64::consts::FRAC_PI_2;

use glam::{DQuat, DVec3};
use serde_json::Value;
use worldd_motion::{Primitive, Shape, WalkState};
use worldd_schema::Transform;

use super::recorder::{Fills, Thing, Walk};
use super::scenes::{LADDER, PANE, deck, flat, on, past, rising};
use crate::bodies::every_shape;
use crate::world::{EAST, SOUTH, WEST, go, idle};

pub fn walks() -> Vec<Value> {
    let (east, ahead, still) = (go(EAST), idle().moving(0.0, 1.0), DVec3::ZERO);
    let ship = || Thing::Structure(deck());
    let cuboid = |size: [f64; 3]| Thing::Shape(Shape::cuboid(size));
    let turned =
        |at: [f64; 3], axis: [f64; 3]| Transform::at(at).rotated(DQuat::from_scaled_axis(axis.into()));
    let plank = |name, angle| {
        on(name, flat()).solid(turned([2.0, 0.0, 0.0], [0.0, 0.0, angle]), cuboid([9.0, 0.2, 6.0]))
    };
    let quay = flat().fill([3, -1, -20], [20, -1, 20], "air");
    let sea = Fills::default().fill([-9, -5, -9], [19, -1, 9], "water");
    let hull = Fills::default().fill([0, -3, -2], [4, 0, 2], "stone").fill([1, -2, -1], [3, 0, 1], "air");
    let wedge =
        [[0.0, 0.0], [4.0, 0.0], [4.0, 2.0]].into_iter().flat_map(|[x, y]| [[x, y, -2.0], [x, y, 2.0]]);
    let table = Shape::compound([
        (turned([0.0, 0.2, 0.0], [0.0, 0.5, 0.0]), Primitive::cuboid([2.0, 0.4, 2.0])),
        (turned([1.5, 0.6, 0.0], [FRAC_PI_2, 0.0, 0.0]), Primitive::capsule(0.6, 4.0)),
    ]);
    let mut walks = vec![
        on("a ship that turns, and jumping off it", flat())
            .moving(turned([0.0, 3.0, 0.0], [0.0, 0.7, 0.0]), ship(), EAST * 3.0, DVec3::Y)
            .put([0.5, 3.2, 0.5])
            .until(idle(), riding)
            .rest()
            .run(45, idle().jump(true))
            .run(10, east)
            .until(ahead, |it| !riding(it))
            .run(10, ahead),
        on("between shore and ship", quay)
            .moving(turned([7.5, 0.3, 0.0], [0.0, 0.3, 0.0]), ship(), SOUTH * 0.2, still)
            .until(east, riding)
            .run(10, east)
            .until(go(WEST), |it| !riding(it)),
        on("the world sweeps a rider off", flat().fill([2, 4, -9], [2, 5, 9], PANE))
            .moving(turned([-1.0, 3.0, 0.0], [0.0, 0.4, 0.0]), ship(), EAST * 8.0, still)
            .put([0.5, 3.0, 0.5])
            .until(idle(), riding)
            .until(idle(), |it| !riding(it)),
        on("a rocking deck", flat())
            .moving(turned([0.0, 4.0, 0.0], [0.2, 0.1, -0.1]), ship(), still, DVec3::new(-0.2, 0.2, 0.1))
            .put([0.5, 4.5, 0.5])
            .until(idle(), riding)
            .run(15, idle())
            .run(45, east),
        on("a tumbling carrier", flat())
            .moving([0.0, 4.0, 0.0], cuboid([3.0; 3]), still, EAST * 1.6)
            .put([0.0, 5.6, 0.0])
            .until(idle(), riding)
            .until(idle().jump(true), |it| !riding(it)),
        on("a lift", flat())
            .moving([0.0, -0.3, 0.0], cuboid([3.0, 0.2, 3.0]), DVec3::Y * 2.0, still)
            .run(45, idle()),
        on("flying off a carrier", flat())
            .with(|it| it.may_fly = true)
            .moving([0.0, 0.2, 0.0], ship(), EAST * 2.0, DVec3::Y)
            .until(idle(), riding)
            .run(5, ahead.fly(true).jump(true)),
        on("a crate on its side", flat())
            .moving(turned([0.0, 2.0, 0.0], [FRAC_PI_2, 0.0, 0.0]), cuboid([2.0; 3]), still, DVec3::Y)
            .put([0.5, 3.2, 0.0])
            .until(idle(), riding)
            .run(15, idle().moving(0.3, 0.0)),
        Walk::new("a ship's ladder and its dry hold", sea)
            .solid(
                turned([2.0, 0.0, 0.0], [0.0, 0.05, 0.0]),
                Thing::Structure(hull.fill([-1, -1, 0], [-1, 0, 0], LADDER)),
            )
            .put([0.0, -0.8, 0.5])
            .until(east.jump(true), WalkState::is_climbing)
            .until(east, |it| it.position().y == -2.0),
        plank("a gentle slope", 0.6).until(east, |it| it.position().y > 1.0).rest(),
        plank("a steep slope", 1.1).run(30, east).put([3.0, 4.0, 0.0]).rest(),
        plank("wedged between steep sides", 1.1)
            .solid(turned([2.0, 0.0, 0.0], [0.0, 0.0, -1.1]), cuboid([9.0, 0.2, 6.0]))
            .put([2.3, 2.0, 0.0])
            .rest()
            .until(idle().jump(true), rising),
        on("a body that gives way", flat())
            .moving([2.0, 0.5, 0.5], cuboid([1.0; 3]), EAST * 2.0, still)
            .run(60, east),
        on("pressed against blocks", flat().fill([2, 0, -9], [2, 5, 9], "stone"))
            .moving([-1.0, 1.0, 0.2], cuboid([2.0; 3]), EAST * 3.0, still)
            .run(60, idle()),
        on("a sharp corner", flat())
            .solid(turned([2.0, 1.0, 0.0], [0.0, -0.3, 0.0]), cuboid([6.0, 2.0, 0.1]))
            .solid(turned([2.0, 1.0, 1.3], [0.0, 0.3, 0.0]), cuboid([6.0, 2.0, 0.1]))
            .run(45, east),
        on("a gap too tight for its skin", flat())
            .solid([0.5, 1.0, -0.3005], cuboid([4.0, 2.0, 1.0]))
            .solid([0.5, 1.0, 1.3005], cuboid([4.0, 2.0, 1.0]))
            .run(15, east),
        on("deep inside a body", flat()).solid([0.0; 3], cuboid([9.0, 6.0, 9.0])).until(east, riding),
        on("a slope under a ceiling", flat().fill([0, 3, -3], [9, 3, 3], "stone"))
            .solid(turned([2.0, 0.0, 0.0], [0.0, 0.0, 0.6]), cuboid([9.0, 0.2, 6.0]))
            .run(60, east),
        on("a carrier that tips on end", flat())
            .with(|it| it.max_slope = 10.0)
            .moving(turned([0.0, 4.0, 0.0], [0.4, 0.0, 0.0]), cuboid([4.0, 0.2, 4.0]), still, EAST)
            .put([0.0, 4.3, 0.0])
            .until(idle(), riding)
            .run(45, idle()),
        on("a character that does not block", flat()).solid([2.0, 0.0, 0.6], Thing::Character).run(30, east),
        on("a character that blocks", flat())
            .with(|it| it.blocks_characters = true)
            .solid([2.0, 0.0, 0.6], Thing::Character)
            .run(45, east)
            .put([2.1, 0.0, 0.6])
            .rest()
            .put([2.0, 2.0, 0.6])
            .rest(),
        on("a hull as a ramp", flat())
            .solid([1.5, 0.0, 0.0], Thing::Shape(Shape::hull(wedge)))
            .until(east, past(3.0)),
        on("a compound", flat())
            .solid([2.5, 0.0, 0.5], Thing::Shape(table))
            .until(east, riding)
            .run(24, east),
    ];
    for (name, shape) in ["box", "sphere", "capsule", "hull", "mesh"].into_iter().zip(every_shape()) {
        let walk = on(&format!("against and on a {name}"), flat());
        let walk = walk.moving([2.4, 1.0, 0.7], Thing::Shape(shape), WEST * 0.5, DVec3::Y * 0.2);
        walks.push(walk.run(20, east).put([2.3, 2.1, 0.6]).until(idle(), riding).run(8, east));
    }
    walks.into_iter().map(Walk::end).collect()
}

fn riding(state: &WalkState) -> bool {
    state.carrier().is_some()
}
