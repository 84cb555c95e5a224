//! A host in miniature, with a client that has only what `take_changes` tells it.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use worldd_light::{Blocks, ChunkLight, Light, Lighting, Need, Relight, Relit, Survey, Surveyed};
use worldd_light::{light_area, recompute};
use worldd_voxel::{BlockBox, BlockPos, ChunkPos, ColumnPos, Grid, Optics, StateId};

use crate::world::{Store, optics};

pub enum Job {
    Load(ChunkPos),
    Survey(Survey, Option<Vec<u8>>),
    Surveyed(Surveyed),
    Relight(Relight),
    Relit(Relit),
}

#[derive(Default)]
pub struct Host {
    pub lighting: Lighting,
    pub optics: Vec<Optics>,
    /// What workers see: it lacks the edits to chunks that are still loaded.
    pub store: Store,
    pub records: BTreeMap<ColumnPos, Vec<u8>>,
    pub jobs: Vec<Job>,
    pub wants: Vec<ChunkPos>,
    pub pins: BTreeSet<ChunkPos>,
    pub loaded: BTreeSet<ChunkPos>,
    pub counts: Counts,
    truth: Store,
    grid: Grid,
    unreadable: HashSet<ChunkPos>,
    client: BTreeMap<ChunkPos, (ChunkLight, u64)>,
    expected: BTreeMap<ChunkPos, ChunkLight>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts {
    pub surveys: usize,
    pub relights: usize,
    pub deltas: usize,
    pub wholes: usize,
}

impl Host {
    pub fn new(store: Store) -> Self {
        Self { optics: optics(), truth: store.clone(), store, ..Self::default() }
    }

    /// A host with the chunks of a box wanted and lit.
    pub fn lit(store: Store, area: BlockBox) -> Self {
        let mut host = Self::new(store);
        area.chunks().for_each(|pos| host.want(pos));
        host.finish();
        host
    }

    pub fn want(&mut self, pos: ChunkPos) {
        self.wants.push(pos);
        self.jobs.push(Job::Load(pos));
        self.lighting.want(pos);
    }

    pub fn release(&mut self, index: usize) {
        let pos = self.wants.swap_remove(index);
        self.lighting.release(pos);
        if !self.wants.contains(&pos) {
            self.client.remove(&pos);
        }
    }

    pub fn load(&mut self, pos: ChunkPos) {
        match self.store.get(pos) {
            Some(chunk) => self.grid.insert(pos, chunk),
            None => _ = self.unreadable.insert(pos),
        }
        self.loaded.insert(pos);
    }

    /// Saves and unloads a chunk, unless something needs it.
    pub fn evict(&mut self, pos: ChunkPos) {
        if !self.wants.contains(&pos) && !self.pins.contains(&pos.column().chunk(pos.y & !3)) {
            self.unload(pos);
        }
    }

    pub fn evict_all(&mut self) {
        self.loaded.clone().into_iter().for_each(|pos| self.evict(pos));
    }

    /// Makes one edit.
    pub fn write(&mut self, cells: impl IntoIterator<Item = (BlockPos, StateId)>, is_raw: bool) {
        let mut by_chunk = BTreeMap::<_, Vec<_>>::new();
        cells
            .into_iter()
            .for_each(|(at, state)| by_chunk.entry(at.chunk()).or_default().push((at.local(), state)));
        for (pos, cells) in by_chunk {
            self.load(pos);
            let mut editor = self.grid.edit();
            let Ok(mut chunk) = editor.chunk(pos) else { continue };
            cells.into_iter().for_each(|(at, state)| _ = chunk.set_chunk_block(at, state));
            if is_raw {
                chunk.replace(chunk.blocks().clone());
            }
        }
        let changes = self.grid.flush();
        for change in &changes.chunks {
            self.truth.chunks.insert(change.pos, Some(change.after.clone()));
            self.outdate(change.pos);
        }
        self.lighting.changed(
            &changes,
            &Blocks { grid: &self.grid, unreadable: &self.unreadable, optics: &self.optics },
        );
    }

    pub fn set(&mut self, at: [i32; 3], state: StateId) {
        self.write([(at.into(), state)], false);
    }

    pub fn fill(&mut self, area: BlockBox, state: StateId) {
        self.write(area.cells().map(|at| (at, state)), true);
    }

    /// Changes the store behind the room's back, as a job does.
    pub fn fill_store(&mut self, area: BlockBox, state: StateId) {
        self.truth.fill(area, state);
        for pos in area.chunks() {
            if self.loaded.contains(&pos) {
                self.jobs.push(Job::Load(pos));
            }
            self.unload(pos);
            self.store.chunks.insert(pos, self.truth.get(pos));
            self.outdate(pos);
            self.lighting.invalidate(pos);
        }
    }

    pub fn pregen(&mut self, area: BlockBox) {
        self.records.extend(light_area(area, &self.optics, &mut self.truth));
    }

    pub fn tick(&mut self) {
        self.lighting.settle(&Blocks {
            grid: &self.grid,
            unreadable: &self.unreadable,
            optics: &self.optics,
        });
        for need in self.lighting.take_needs() {
            match need {
                Need::Pin(pos) => {
                    assert!(pos.in_world() && self.pins.insert(pos));
                    self.jobs.extend((0..4).map(|up| Job::Load(pos.column().chunk(pos.y + up))));
                }
                Need::Unpin(pos) => assert!(self.pins.remove(&pos)),
                Need::Survey(survey) => {
                    let stored = self.records.get(&survey.column()).cloned();
                    self.jobs.push(Job::Survey(survey, stored));
                    self.counts.surveys += 1;
                }
                Need::Relight(relight) => {
                    self.jobs.push(Job::Relight(relight));
                    self.counts.relights += 1;
                }
            }
        }
        for change in self.lighting.take_changes() {
            let Some((light, version)) = self.client.get_mut(&change.pos) else { continue };
            match change.delta {
                Some(delta) if *version == change.from_version => {
                    let before = light.clone();
                    light.apply_delta(&delta).unwrap();
                    assert!(*light != before, "a change that changes nothing");
                    *version = change.to_version;
                    self.counts.deltas += 1;
                }
                Some(_) => assert!(*version > change.to_version, "a change is missing"),
                None => {
                    self.client.remove(&change.pos);
                    self.counts.wholes += 1;
                }
            }
        }
        for pos in &self.wants {
            let Some((light, version)) = self.lighting.light(*pos) else { continue };
            let held = self
                .client
                .entry(*pos)
                .or_insert_with(|| (ChunkLight::decode(light.encoded()).unwrap(), version));
            assert!(held.0 == *light && held.1 == version, "the client's copy of {pos} differs");
        }
    }

    /// Takes a job one step on: it runs, or its result arrives.
    pub fn advance(&mut self, job: Job, known_states: usize) {
        let optics = &self.optics[..known_states.min(self.optics.len())];
        match job {
            Job::Load(pos) => self.load(pos),
            Job::Survey(survey, stored) => {
                self.jobs.push(Job::Surveyed(survey.run(optics, &mut self.store, stored)))
            }
            Job::Surveyed(done) => self.lighting.surveyed(done),
            Job::Relight(relight) => self.jobs.push(Job::Relit(relight.run(optics))),
            Job::Relit(done) => self.lighting.relit(done),
        }
    }

    pub fn advance_all(&mut self) {
        std::mem::take(&mut self.jobs).into_iter().for_each(|job| self.advance(job, usize::MAX));
    }

    /// Runs until nothing is left to do, by when all must be lit and right, and every pin returned.
    pub fn finish(&mut self) {
        for _ in 0..200 {
            self.tick();
            if self.jobs.is_empty() && !self.lighting.is_busy() {
                assert!(self.is_all_lit(), "it went idle with chunks unlit");
                assert_eq!(self.pins, BTreeSet::new());
                return self.check();
            }
            self.advance_all();
        }
        panic!("it never went idle");
    }

    pub fn is_all_lit(&self) -> bool {
        self.wants.iter().all(|pos| self.lighting.light(*pos).is_some())
    }

    /// Whatever light is given out must equal the recomputation.
    pub fn check(&mut self) {
        let lit = self.wants.iter().filter_map(|pos| Some((*pos, self.lighting.light(*pos)?.0)));
        for (pos, light) in lit.clone() {
            if !self.expected.contains_key(&pos) {
                let near = lit.clone().map(|(other, _)| other).filter(|other| other.y.abs_diff(pos.y) < 8);
                let area = near.map(ChunkPos::bounds).fold(pos.bounds(), BlockBox::union);
                self.expected.extend(recompute(area, &self.optics, &mut self.truth));
            }
            assert_same(pos, light, &self.expected[&pos]);
        }
    }

    pub fn light(&self, at: [i32; 3]) -> Light {
        let at = BlockPos::from(at);
        self.lighting.light(at.chunk()).expect("it is not lit").0.get(at.local())
    }

    fn unload(&mut self, pos: ChunkPos) {
        if let Some((chunk, _)) = self.grid.snapshot(pos).filter(|_| self.truth.chunks.contains_key(&pos)) {
            self.store.chunks.insert(pos, Some(chunk.clone()));
        }
        self.grid.remove(pos);
        self.unreadable.remove(&pos);
        self.loaded.remove(&pos);
    }

    fn outdate(&mut self, pos: ChunkPos) {
        self.expected.clear();
        self.records.retain(|column, _| column.x.abs_diff(pos.x) > 1 || column.z.abs_diff(pos.z) > 1);
    }
}

pub fn assert_same(pos: ChunkPos, light: &ChunkLight, expected: &ChunkLight) {
    if light != expected {
        for at in pos.bounds().cells() {
            assert_eq!(light.get(at.local()), expected.get(at.local()), "at {at}");
        }
        panic!("chunks with the same cells are not equal");
    }
}
