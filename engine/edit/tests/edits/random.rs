//! Random edits against their plain twin.

use std::collections::BTreeSet;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use worldd_edit::{Axis, Op};
use worldd_voxel::{BlockBox, BlockPos, Face, LocalPos};

use crate::twin::{MASKS, Twin};
use crate::world::{World, area, chunks_of, volume};

const PATTERNS: [&str; 6] = [
    "stone",
    "air",
    "water",
    "stone,dirt",
    "70%air,oak_slab[type=top],oak_slab,5%x:stairs[facing=east,shape=inner_left],9%grass",
    "poppy,x:stairs[facing=north,shape=straight],x:beam[axis=x],8%air",
];

#[test]
fn edits_equal_their_twin_however_they_are_cut() {
    let start = landscape();
    for seed in 0..250 {
        let rng = &mut Pcg64::seed_from_u64(seed);
        let mut world = start.clone();
        let bounds = random_box(rng);
        let kinds = *[2, 20, 600].choose(rng).unwrap();
        let cells = bounds.cells().filter(|at| at.chunk().x != 0 || seed % 2 == 0).filter_map(|at| {
            let key = format!("x:stairs[facing=west,n={}]", rng.random_range(0..kinds));
            rng.random_bool(0.6).then(|| (at, key.parse().unwrap()))
        });
        world.context.clipboard = Some(volume(bounds, cells));
        let ops: Vec<_> = (0..rng.random_range(1..=6)).map(|_| random_op(rng)).collect();
        let edit = world.prepare(&ops);
        let mut twin = Twin { world: &world, written: Default::default() };
        ops.iter().for_each(|op| twin.apply(&serde_json::to_value(op).unwrap()));

        let writes = edit.writes();
        let mut changed = twin.written.iter().filter(|(at, state)| world.state(**at) != **state);
        assert!(changed.all(|(at, _)| writes.iter().any(|area| area.contains(*at))), "seed {seed}: {ops:?}");
        let written = chunks_of(writes);
        let readable: BTreeSet<_> = written.union(&chunks_of(edit.reads())).copied().collect();
        let before = |pos| {
            assert!(readable.contains(&pos), "seed {seed} reads {pos}");
            world.chunk(pos)
        };
        let mut order: Vec<_> = written.iter().map(|pos| (rng.random::<u32>(), *pos)).collect();
        order.sort();
        for part in order.chunks(rng.random_range(1..40)) {
            let mut evaluation = edit.on(&world.catalog, &before);
            for (_, pos) in part {
                let after = evaluation.after(*pos).unwrap_or_else(|| world.chunk(*pos));
                let wrong = LocalPos::all().find(|at| after.get(*at) != twin.get(pos.block(*at)));
                assert_eq!(wrong.map(|at| pos.block(at)), None, "seed {seed}: {ops:?}");
            }
        }
        let mut evaluation = edit.on(&world.catalog, &|_| panic!("a chunk that no op writes is read"));
        let mut others = area([-70; 3], [70; 3]).chunks().filter(|pos| !written.contains(pos));
        assert!(others.all(|pos| evaluation.after(pos).is_none()), "seed {seed}");
    }
}

/// Hills with a lake, caves and plants.
fn landscape() -> World {
    World::with(&[
        Op::fill(area([-40, -40, -40], [40, 2, 40]), "water"),
        Op::fill(area([-40, -40, -40], [40, -6, 40]), "20%stone,3%dirt,air"),
        Op::sphere([10, -8, 5], 20.0, "dirt,stone,grass"),
        Op::sphere([10, -7, 5], 20.0, PATTERNS[5]).mask("air,water"),
    ])
}

fn random_pos(rng: &mut Pcg64) -> BlockPos {
    let grain = *[1, 1, 16].choose(rng).unwrap();
    [(); 3].map(|()| rng.random_range(-20..20) / grain * grain).into()
}

fn random_box(rng: &mut Pcg64) -> BlockBox {
    let sizes: &[i32] = [&[1, 2, 3, 7, 20][..], &[5, 11, 18, 27], &[16, 16, 32]].choose(rng).unwrap();
    let (min, [x, y, z]) = (random_pos(rng), [(); 3].map(|()| sizes.choose(rng).unwrap() - 1));
    BlockBox::new(min, min.offset(x, y, z))
}

fn random_op(rng: &mut Pcg64) -> Op {
    let (area, at, pattern) = (random_box(rng), random_pos(rng), *PATTERNS.choose(rng).unwrap());
    let radius = f64::from(rng.random_range(0..90)) / 4.0;
    let (axis, degrees) = (*[Axis::X, Axis::Z].choose(rng).unwrap(), 90 * rng.random_range(-4..5));
    let [first, second, third, fourth] = rng.random::<[bool; 4]>();
    let maybe = |op: Op, on: bool, option: &dyn Fn(Op) -> Op| if on { option(op) } else { op };
    let op = match rng.random_range(0..18) {
        0 => Op::set(at, "dirt"),
        1 => Op::fill(area, pattern),
        2 => Op::walls(area, pattern),
        3 => maybe(Op::sphere(at, radius, pattern), first, &Op::hollow),
        // Reaches that are powers of two apart keep the arithmetic exact.
        4 => maybe(Op::ellipsoid(at, [13.5, 3.0, 6.5], pattern), first, &Op::hollow),
        5 => maybe(Op::cylinder(at, radius, rng.random_range(1..20), pattern), first, &Op::hollow),
        6 => maybe(Op::line(at, random_pos(rng), pattern), first, &|op| op.radius(radius)),
        7 => Op::raise(area, rng.random_range(0..20)),
        8 => Op::lower(area, rng.random_range(0..20)),
        9 => Op::smooth(area).passes(rng.random_range(1..=16)),
        10 => Op::flatten(area, rng.random_range(area.min().y..=area.max().y)),
        11 => {
            maybe(maybe(Op::move_box(area, at.into()), first, &Op::skip_air), second, &|op| op.leave(pattern))
        }
        12 => {
            let count = rng.random_range(1..=(20_000 / area.volume() as u32).clamp(2, 40));
            maybe(Op::stack(area, *Face::ALL.choose(rng).unwrap(), count), first, &Op::skip_air)
        }
        13 => return Op::rotate_box(area, degrees),
        14 => return Op::mirror_box(area, axis),
        _ => {
            let op = maybe(maybe(Op::paste(), first, &Op::skip_air), second, &|op| op.at(at));
            maybe(maybe(op, third, &|op| op.rotate(degrees)), third && fourth, &|op| op.mirror(axis))
        }
    };
    let mask = MASKS.choose(rng).unwrap().0;
    maybe(op.seed(rng.random()), rng.random_bool(0.4), &|op| op.mask(mask))
}
