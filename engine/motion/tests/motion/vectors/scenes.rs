//! The walks among blocks, one for each rule, and some at random.

use std::ops::Range;

use glam::{DQuat, DVec3};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use serde_json::Value;
use worldd_motion::{Shape, WalkCommand, WalkMode, WalkState};
use worldd_schema::Transform;

use super::recorder::{Fills, KEYS, Thing, Walk};
use crate::properties::vector;
use crate::world::{EAST, SOUTH, WEST, go, idle};

const FENCE: &str = "oak_fence[north=true,south=true]";
pub const PANE: &str = "glass_pane[north=true,south=true]";
pub const LADDER: &str = "ladder[facing=west]";
const STAIRS: &str = "oak_stairs[facing=east]";

pub fn among_blocks() -> Vec<Value> {
    let (east, hop) = (go(EAST), go(EAST).jump(true));
    let across = |x, y, key| flat().fill([x, y, -3], [x, y, 3], key);
    let stairs = (2..5).fold(flat(), |world, x| world.fill([x, x - 2, 0], [x, x - 2, 0], STAIRS));
    let lintel = across(2, 0, "carpet").fill([2, 2, 0], [2, 2, 0], "stone");
    let gap = flat().fill([2, -1, -3], [4, -1, 3], "air");
    let pillar = Fills::default().fill([0, -1, 0], [0, -1, 1], "stone");
    let tower = flat().fill([3, 0, -2], [9, 2, 2], "stone").fill([2, 0, 0], [2, 2, 0], LADDER);
    let pool = flat().fill([-4, 0, -3], [2, 2, 3], "water").fill([3, 0, -3], [9, 3, 3], "stone");
    let rock = flat().fill([0, 0, 0], [0, 0, 0], "stone").fill([6, 0, -4], [14, 3, 4], "stone");
    let cage = flat().fill([2, 0, -3], [2, 5, 3], PANE).fill([-3, 3, -3], [1, 3, 3], "oak_trapdoor");
    let wall = || flat().fill([3, 0, -3], [3, 9, 9], "stone");
    let edge = Fills::default().fill([29_999_990, -1, -30_000_000], [30_000_000, -1, -29_999_990], "stone");
    let walks = [
        on("walking, sprinting and stopping", flat()).run(30, east).run(30, east.sprint(true)).rest(),
        (0..8).fold(on("turning, with part of the stick", flat()), |walk, turn| {
            walk.run(5, idle().moving(f64::from(turn) / 7.0, 0.6).looking(f64::from(turn) * 0.9, 0.3))
        }),
        on("a jump", flat()).run(1, idle().jump(true)).run(20, idle()).run(8, east).rest(),
        on("sprinting jumps", flat()).run(90, hop.sprint(true)),
        on("a jump against a ceiling", across(0, 2, "stone")).run(30, idle().jump(true)),
        on("a late jump", gap.clone()).until(east, in_air).run(6, east).run(1, hop).until(east, grounded),
        on("a jump that is too late", gap).until(east, in_air).run(7, east).run(5, hop),
        on("an early jump", flat()).put([0.5, 1.0, 0.5]).run(12, idle()).run(1, hop).until(idle(), rising),
        on("a long fall", flat()).put([0.5, 70.0, 0.5]).run(50, east).rest(),
        on("a slab", across(2, 0, "oak_slab")).until(east, past(4.0)),
        on("stairs", stairs).until(east, past(4.5)).until(go(WEST), |it| it.position().y == 0.0),
        on("a carpet under a lintel", lintel).until(east, past(3.5)),
        on("a block takes a jump", across(2, 0, "stone")).run(30, east).until(hop, past(3.5)),
        on("a fence is too high", across(2, 0, FENCE)).run(75, hop).put([2.5, 2.0, 0.5]).rest(),
        on("a block beyond its cell", across(3, 0, "boulder")).run(30, east).until(hop, past(4.0)),
        on("along a wall", wall()).run(90, go(EAST + SOUTH)),
        on("crouching at an edge", pillar).run(150, go(EAST + SOUTH).crouch(true)).until(east, in_air),
        on("crouching under a roof", across(1, 1, "oak_slab[type=top]"))
            .until(east.crouch(true), past(1.2))
            .rest()
            .until(east, |it| !it.is_crouching()),
        on("ice", flat().fill([1, -1, -3], [19, -1, 3], "ice")).run(45, east).run(45, go(SOUTH)).rest(),
        on("slime", across(0, -1, "slime")).put([0.5, 2.0, 0.5]).until(idle(), rising).rest(),
        on("crouching on slime", across(0, -1, "slime")).put([0.5, 2.0, 0.5]).run(40, idle().crouch(true)),
        on("no friction", across(0, -1, "rubber")).run(30, east),
        on("a ladder", tower.clone())
            .until(east, |it| it.is_climbing() && it.position().y > 1.0)
            .run(5, idle().crouch(true))
            .run(10, idle())
            .run(10, idle().jump(true))
            .until(east, past(4.0)),
        on("thrown up a ladder", tower.clone()).put([2.5, 0.0, 0.5]).knock([0.0, 6.0, 0.0]).run(30, idle()),
        on("a wide walker on a ladder", tower).with(|it| it.width = 1.4).until(east, WalkState::is_climbing),
        on("swimming, and out onto a bank", pool)
            .put([-1.5, 4.0, 0.5])
            .until(idle(), WalkState::is_swimming)
            .run(45, idle())
            .run(15, idle().crouch(true))
            .run(90, idle().jump(true))
            .until(hop, past(3.5)),
        on("a puddle", across(1, 0, "shallow_water[level=5]")).until(east, past(2.5)),
        on("crawling under water", across(1, 1, "water"))
            .with(|it| (it.height, it.crouch_height) = (3.0, 0.5))
            .until(east.crouch(true), WalkState::is_swimming),
        ledge("pulling up from a ledge").rest().run(1, hop).until(east, grounded),
        ledge("dropping from a ledge").run(1, idle().crouch(true)).rest(),
        ledge("backing off a ledge").run(5, go(WEST)),
        on("knock-backs", cage).knock([9.0, 240.0, 0.0]).run(5, idle()).knock([240.0, -50.0, 3.0]).rest(),
        on("getting out of blocks", rock)
            .put([0.7, 0.0, 0.5])
            .rest()
            .put([3.5, -0.9, 0.5])
            .rest()
            .put([10.0, 0.0, 0.0])
            .rest(),
        on("flying without leave", flat()).run(15, hop.fly(true)),
        on("flying", wall())
            .with(|it| it.may_fly = true)
            .run(30, hop.fly(true))
            .run(20, go(SOUTH).fly(true).sprint(true).crouch(true))
            .run(10, idle().fly(true).jump(true))
            .rest(),
        on("the mode fly, at the ceiling", flat())
            .with(|it| it.mode = WalkMode::Fly)
            .put([0.5, 4092.0, 0.5])
            .run(30, hop)
            .rest(),
        on("the mode no_clip", wall())
            .with(|it| it.mode = WalkMode::NoClip)
            .border(6.0)
            .run(60, east.crouch(true)),
        on("the border", flat()).border(2.5).run(60, go(EAST - SOUTH * 0.7)).put([-6.2, 0.0, 3.0]).rest(),
        Walk::new("the world's far corner", edge)
            .put([29_999_997.3, 0.5, -29_999_997.9])
            .run(75, go(EAST - SOUTH * 0.6).jump(true))
            .rest(),
        on("a chunk ahead is not loaded", flat().without([1, 0, 0])).put([12.0, 0.0, 8.0]).stall(east),
        on("a chunk below is not loaded", flat().without([0, -1, 0])).put([8.0, 4.0, 8.0]).stall(idle()),
        on("settings beyond their ranges", flat())
            .with(|it| (it.width, it.walk_speed, it.ground_drag, it.air_drag) = (0.0, 500.0, 100.0, -1.0))
            .run(3, east)
            .run(3, hop)
            .run(9, idle()),
    ];
    walks.map(Walk::end).into()
}

/// Every third has moving boxes and structures. Every second is far out.
pub fn at_random(seeds: Range<u64>, steps: u32) -> Vec<Value> {
    let walk = |seed: u64| {
        let random = &mut Pcg64::seed_from_u64(seed);
        let corner = if seed.is_multiple_of(2) { [0; 3] } else { [29_000_000, 0, -17_000_000] };
        let origin = DVec3::from(corner.map(f64::from));
        let mut walk = Walk::new(format!("at random, {seed}"), scattered(random, corner, 50)).with(|it| {
            *it = it.sized(random.random_range(0.2..1.5), random.random_range(0.5..2.5));
            (it.ledge_grab, it.may_fly, it.step_height) =
                (random.random(), true, random.random_range(0.3..1.1));
        });
        let raft = Fills::default().fill([-2, 0, -2], [1, 0, 1], "stone").fill([1, 1, -2], [1, 2, 1], STAIRS);
        let things = [Thing::Structure(raft.clone()), Thing::Structure(raft), Thing::Shape(Shape::cube(2.0))];
        for thing in things.into_iter().filter(|_| seed % 3 == 2) {
            let (axes, low) =
                (if random.random() { DVec3::ONE } else { DVec3::Y }, DVec3::new(1.0, 0.2, 1.0));
            let at = Transform::at(origin + vector(random, 4.0) * low + DVec3::Y);
            let at = at.rotated(DQuat::from_scaled_axis(vector(random, 2.0) * axes));
            walk = walk.moving(at, thing, vector(random, 0.4) * low, vector(random, 1.0) * axes);
        }
        for turn in 0..steps / 12 {
            if turn.is_multiple_of(15) {
                walk = walk.put(origin + vector(random, 4.0).with_y(random.random_range(0.0..4.0)));
            } else if random.random_bool(0.1) {
                walk = walk.knock(vector(random, 20.0));
            }
            let command = WalkCommand::unpack(random.random());
            walk = walk.run(12, command.crouch(random.random_bool(0.15)).fly(random.random_bool(0.1)));
        }
        walk.end()
    };
    seeds.map(walk).collect()
}

/// Stone with its top at 0.
pub fn flat() -> Fills {
    Fills::default().fill([-20, -1, -20], [20, -1, 20], "stone")
}

/// From -5 to 5, with its top at the origin, and a step along its east side.
pub fn deck() -> Fills {
    Fills::default().fill([-5, -1, -5], [4, -1, 4], "stone").fill([3, 0, -5], [4, 0, 4], "oak_slab")
}

/// A walker that has just caught a ledge.
pub fn ledge(name: &str) -> Walk {
    let walk = on(name, flat().fill([1, 0, -2], [9, 2, 2], "stone")).with(|it| it.ledge_grab = true);
    walk.run(1, go(EAST).jump(true)).until(go(EAST), WalkState::is_hanging)
}

/// A yard around a cell, with small heaps of every block.
pub fn scattered(random: &mut Pcg64, [x, y, z]: [i32; 3], heaps: u32) -> Fills {
    let yard = Fills::default().fill([x - 7, y - 1, z - 7], [x + 6, y + 2, z + 6], "stone");
    (0..heaps).fold(yard.fill([x - 6, y, z - 6], [x + 5, y + 2, z + 5], "air"), |world, _| {
        let low =
            [x + random.random_range(-6..5), y + random.random_range(-1..3), z + random.random_range(-6..5)];
        world.fill(
            low,
            low.map(|axis| axis + random.random_range(0..2)),
            KEYS[random.random_range(1..KEYS.len())],
        )
    })
}

pub fn on(name: &str, world: Fills) -> Walk {
    Walk::new(name, world).put([0.5, 0.0, 0.5])
}

pub fn past(x: f64) -> impl Fn(&WalkState) -> bool {
    move |state| state.position().x > x
}

fn grounded(state: &WalkState) -> bool {
    state.on_ground()
}

fn in_air(state: &WalkState) -> bool {
    !state.on_ground() && state.position().x > 1.0
}

pub fn rising(state: &WalkState) -> bool {
    state.velocity().y > 0.0
}
