//! Random sequences of all that a host can do. `WORLDD_SEEDS=1000` runs more.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use worldd_voxel::{BlockBox, BlockPos, ChunkPos, StateId};

use crate::host::Host;
use crate::world::*;

#[test]
fn light_always_equals_a_recomputation() {
    let seeds = std::env::var("WORLDD_SEEDS").map_or(5, |seeds| seeds.parse().unwrap());
    let (mut deltas, mut wholes, mut relights) = (0, 0, 0);
    for seed in 0..seeds {
        println!("seed {seed}");
        let counts = Run::new(seed).play().counts;
        (deltas, wholes, relights) =
            (deltas + counts.deltas, wholes + counts.wholes, relights + counts.relights);
    }
    assert!(
        deltas > 0 && wholes > 0 && relights > 0,
        "{deltas} deltas, {wholes} wholes, {relights} relights"
    );
}

struct Run {
    random: Pcg64,
    /// Where chunks are wanted.
    view: BlockBox,
}

impl Run {
    fn new(seed: u64) -> Self {
        let last = BlockBox::WORLD.max().chunk();
        let corners =
            [[-1, -1, -1], [-1, 3, -2], [0, 125, 0], [last.x - 2, -128, last.z - 2], [-last.x, 0, 5]];
        let corner = ChunkPos::from(corners[seed as usize % corners.len()]).origin();
        Self { random: Pcg64::seed_from_u64(seed), view: BlockBox::new(corner, corner.offset(47, 47, 47)) }
    }

    fn play(&mut self) -> Host {
        let mut host = Host::new(self.store());
        if self.random.random_bool(0.5) {
            host.pregen(self.view);
        }
        let share = if self.random.random_bool(0.7) { 1.0 } else { 0.5 };
        self.view.chunks().filter(|_| self.random.random_bool(share)).for_each(|pos| host.want(pos));
        for _ in 0..6 {
            for _ in 0..self.random.random_range(1..80) {
                self.step(&mut host);
            }
            host.check();
            host.finish();
            // With all lit, these take the incremental path.
            for _ in 0..3 {
                (0..self.random.random_range(1..4)).for_each(|_| self.edit_small(&mut host));
                host.tick();
                host.check();
            }
        }
        while !host.wants.is_empty() {
            host.release(0);
        }
        host.finish();
        assert_eq!(host.lighting.bytes(), 0);
        host
    }

    fn store(&mut self) -> Store {
        let (mut store, reach) = (Store::default(), self.view.grown(16));
        if self.random.random_bool(0.7) {
            let y = self.cell(0).y;
            let state = [STONE, WATER][self.random.random_range(0..2)];
            store.fill(BlockBox::new(BlockPos { y, ..reach.min() }, BlockPos { y, ..reach.max() }), state);
        }
        for _ in 0..20 {
            store.fill(self.area(16, 40), self.state());
            store.fill(self.cell(16).into(), self.state());
        }
        if self.random.random_bool(0.3) {
            store.chunks.insert(self.cell(16).chunk(), None);
        }
        store
    }

    fn step(&mut self, host: &mut Host) {
        match self.random.random_range(0..40) {
            0..3 => host.want(self.cell(0).chunk()),
            3 if !host.wants.is_empty() => host.release(self.random.random_range(0..host.wants.len())),
            4..7 => self.edit_small(host),
            7 => host.fill(self.area(16, 30), self.state()),
            8 => host.fill(self.above(20), self.state()),
            9 => host.write([(self.above(1).min(), self.state())], false),
            10 if self.random.random() => host.fill_store(self.area(16, 20), self.state()),
            10 => host.fill_store(self.above(20), self.state()),
            11..14 => host.evict_all(),
            14 => host.load(self.cell(32).chunk()),
            15 if self.random.random_bool(0.3) => {
                let cells: Vec<_> = self.area(0, 14).cells().collect();
                let noise = cells.into_iter().map(|at| (at, StateId(self.random.random_range(0..312))));
                host.write(noise.collect::<Vec<_>>(), self.random.random());
            }
            16..28 => host.tick(),
            _ => {
                for job in std::mem::take(&mut host.jobs) {
                    if self.random.random_bool(0.6) {
                        host.advance(job, if self.random.random_bool(0.1) { 4 } else { usize::MAX });
                    } else {
                        host.jobs.insert(self.random.random_range(0..=host.jobs.len()), job);
                    }
                }
            }
        }
    }

    fn edit_small(&mut self, host: &mut Host) {
        let mut cells = Vec::new();
        for _ in 0..self.random.random_range(1..4) {
            let (margin, side) = [(-12, 1), (-12, 4), (-12, 9), (4, 1)][self.random.random_range(0..4)];
            let (area, state) = (self.area(margin, side), self.state());
            cells.extend(area.cells().map(|at| (at, state)));
        }
        host.write(cells, self.random.random_bool(0.2));
    }

    fn state(&mut self) -> StateId {
        match self.random.random_range(0..3) {
            0 => AIR,
            1 => StateId(self.random.random_range(1..4)),
            _ => StateId(self.random.random_range(1..12)),
        }
    }

    fn cell(&mut self, margin: i32) -> BlockPos {
        let area = self.view.grown(margin);
        let [min, max]: [[i32; 3]; 2] = [area.min().into(), area.max().into()];
        std::array::from_fn::<_, 3, _>(|axis| self.random.random_range(min[axis]..=max[axis])).into()
    }

    fn area(&mut self, margin: i32, max_side: i32) -> BlockBox {
        let corner = self.cell(margin);
        let [x, y, z] = [(); 3].map(|()| self.random.random_range(1 - max_side..max_side));
        BlockBox::new(corner, corner.offset(x, y, z)).intersection(BlockBox::WORLD).unwrap()
    }

    /// A flat box at one of two heights far above, so that later edits meet it again.
    fn above(&mut self, max_side: i32) -> BlockBox {
        let y = (self.view.max().y + [40, 1000][self.random.random_range(0..2)]).min(BlockBox::WORLD.max().y);
        let area = self.area(8, max_side);
        BlockBox::new(BlockPos { y, ..area.min() }, BlockPos { y, ..area.max() })
    }
}
