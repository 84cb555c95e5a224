//! The ops done plainly, cell by cell, from their JSON and the manual.

use foldhash::HashMap;
use serde_json::Value;
use worldd_blocks::turn_key;
use worldd_edit::Op;
use worldd_voxel::{BlockBox, BlockKey, BlockPos, Face, StateId, Turn};

use crate::world::World;

/// What a mask means, given a cell's key and whether the cell is in the share `%40`.
type Meaning = fn(&str, bool) -> bool;

pub const MASKS: [(&str, Meaning); 7] = [
    ("#existing", |key, _| key != "air"),
    ("air", |key, _| key == "air"),
    ("%40", |_, share| share),
    ("!stone,dirt", |key, _| key != "stone" && key != "dirt"),
    ("oak_slab[type=top],x:stairs", |key, _| key == "oak_slab[type=top]" || key.starts_with("x:stairs")),
    ("stone,%40 !water", |key, share| (key == "stone" || share) && key != "water"),
    ("#existing !%40", |key, share| key != "air" && !share),
];

pub struct Twin<'a> {
    /// It has every key that the ops need.
    pub world: &'a World,
    pub written: HashMap<BlockPos, StateId>,
}

type Writes = Vec<(BlockPos, StateId)>;

fn field<T: serde::de::DeserializeOwned>(op: &Value, name: &str) -> T {
    serde_json::from_value(op[name].clone()).unwrap()
}

impl Twin<'_> {
    pub fn get(&self, at: BlockPos) -> StateId {
        self.written.get(&at).copied().unwrap_or_else(|| self.world.state(at))
    }

    pub fn apply(&mut self, op: &Value) {
        let area = || BlockBox::new(field(op, "min"), field(op, "max"));
        let writes = match op["op"].as_str().unwrap() {
            "set" => self.paint(op, "block", vec![field(op, "at")]),
            "fill" | "replace" => self.paint(op, "pattern", area().cells().collect()),
            "walls" => {
                let (min, max) = (area().min(), area().max());
                let is_wall =
                    |at: &BlockPos| [min.x, max.x].contains(&at.x) || [min.z, max.z].contains(&at.z);
                self.paint(op, "pattern", area().cells().filter(is_wall).collect())
            }
            "sphere" | "cylinder" => self.paint(op, "pattern", round(op)),
            "line" => self.paint(op, "pattern", line(op)),
            "move" | "rotate" | "mirror" => self.relocate(op, area()),
            "stack" => self.stack(op, area()),
            "paste" => self.paste(op),
            _ => self.sculpt(op, area()),
        };
        self.written.extend(writes);
    }

    fn key(&self, state: StateId) -> &BlockKey {
        self.world.catalog.table().key(state).unwrap()
    }

    /// A world in which a fill has made the same random choices as an op. Other tests check those choices.
    fn choices(&self, op: &Value, cells: &[BlockPos], fill: impl Fn(BlockBox) -> Op) -> World {
        let hull = cells.iter().map(|at| at.chunk().bounds()).reduce(BlockBox::union);
        let fill = hull.map(|hull| fill(hull).seed(field(op, "seed")));
        World { chunks: Default::default(), ..self.world.clone() }.after(fill.as_slice())
    }

    fn masked(&self, op: &Value, mut cells: Vec<BlockPos>) -> Vec<BlockPos> {
        let Some((_, meaning)) = MASKS.iter().find(|(text, _)| op["mask"] == *text) else { return cells };
        let share = self.choices(op, &cells, |hull| Op::fill(hull, "stone").mask("%40"));
        cells.retain(|at| meaning(self.key(self.get(*at)).as_str(), share.state(*at) != StateId::AIR));
        cells
    }

    fn patterned(&self, op: &Value, pattern: &str, cells: &[BlockPos]) -> Writes {
        let Some(pattern) = op[pattern].as_str() else {
            return cells.iter().map(|at| (*at, StateId::AIR)).collect();
        };
        let choices = self.choices(op, cells, |hull| Op::fill(hull, pattern));
        cells.iter().map(|at| (*at, choices.state(*at))).collect()
    }

    fn paint(&self, op: &Value, pattern: &str, cells: Vec<BlockPos>) -> Writes {
        self.patterned(op, pattern, &self.masked(op, cells))
    }

    /// Where a cell of a box lands, counted from the low corner, and as what.
    fn turned(&self, key: &BlockKey, at: BlockPos, area: BlockBox, how: [&Value; 2]) -> (BlockPos, StateId) {
        let (min, max) = (area.min(), area.max());
        let (mut x, mut z, mut last_x, mut last_z) =
            (at.x - min.x, at.z - min.z, max.x - min.x, max.z - min.z);
        let mut key = key.clone();
        match how[0].as_str() {
            Some("x") => (x, key) = (last_x - x, turn_key(&key, Turn { mirrored: true, quarters: 0 })),
            Some(_) => (z, key) = (last_z - z, turn_key(&key, Turn { mirrored: true, quarters: 2 })),
            None => {}
        }
        for _ in 0..how[1].as_i64().unwrap_or(0).rem_euclid(360) / 90 {
            (x, z, last_x, last_z) = (last_z - z, x, last_z, last_x);
            key = turn_key(&key, Turn { mirrored: false, quarters: 1 });
        }
        (BlockPos::new(x, at.y - min.y, z), self.world.catalog.table().id(key.as_str()).unwrap())
    }

    fn relocate(&self, op: &Value, area: BlockBox) -> Writes {
        let mut cells = self.masked(op, area.cells().collect());
        cells.retain(|at| op["skip_air"] != true || self.get(*at) != StateId::AIR);
        let [x, y, z] = field::<Option<[i32; 3]>>(op, "by").unwrap_or_default();
        let corner = area.min().offset(x, y, z);
        let mut writes = self.patterned(op, "leave", &cells);
        for at in cells {
            let (to, state) = self.turned(self.key(self.get(at)), at, area, [&op["axis"], &op["degrees"]]);
            writes.push((corner.offset(to.x, to.y, to.z), state));
        }
        writes
    }

    fn land(&self, op: &Value, mut writes: HashMap<BlockPos, StateId>) -> Writes {
        writes.retain(|_, state| op["skip_air"] != true || *state != StateId::AIR);
        self.masked(op, writes.keys().copied().collect()).into_iter().map(|at| (at, writes[&at])).collect()
    }

    fn stack(&self, op: &Value, area: BlockBox) -> Writes {
        let (min, max, step) = (area.min(), area.max(), field::<Face>(op, "direction").beyond([0; 3].into()));
        let [x, y, z] =
            [step.x * (max.x - min.x + 1), step.y * (max.y - min.y + 1), step.z * (max.z - min.z + 1)];
        let copy = |n: i32| area.cells().map(move |at| (at.offset(n * x, n * y, n * z), self.get(at)));
        self.land(op, (1..=field(op, "count")).flat_map(copy).collect())
    }

    fn paste(&self, op: &Value) -> Writes {
        let volume = self.world.context.clipboard.as_ref().unwrap();
        let corner = field::<Option<BlockPos>>(op, "at").unwrap_or(volume.bounds.min());
        let writes = volume.bounds.cells().map(|at| {
            let key = volume.table.key(volume.get(at)).unwrap();
            let (to, state) = self.turned(key, at, volume.bounds, [&op["mirror"], &op["rotate"]]);
            (corner.offset(to.x, to.y, to.z), state)
        });
        self.land(op, writes.collect())
    }

    fn is_ground(&self, state: StateId) -> bool {
        let name = self.key(state).name();
        ["stone", "dirt", "grass"].contains(&name) || name.starts_with("x:")
    }

    fn sculpt(&self, op: &Value, area: BlockBox) -> Writes {
        let (low, high) = (area.min().y, area.max().y);
        let ground = area.cells().filter(|at| self.is_ground(self.get(*at)));
        let heights: HashMap<_, _> = ground.map(|at| ((at.x, at.z), at.y)).collect();
        let mut smoothed: HashMap<_, _> = heights.iter().map(|(spot, y)| (*spot, y * 256)).collect();
        for _ in 0..op["passes"].as_i64().unwrap_or(1) {
            let blur = |(&(x, z), own): (&(i32, i32), &i32)| {
                let ring = (0..9).map(|n| (n % 3 - 1, n / 3 - 1));
                let near = |(dx, dz): (i32, i32)| {
                    (2 - dx.abs()) * (2 - dz.abs()) * smoothed.get(&(x + dx, z + dz)).unwrap_or(own)
                };
                ((x, z), (ring.map(near).sum::<i32>() + 8).div_euclid(16))
            };
            smoothed = smoothed.iter().map(blur).collect();
        }
        let tops = heights.iter().map(|((x, z), y)| BlockPos::new(*x, *y, *z)).collect();
        let mut writes = Vec::new();
        for top in self.masked(op, tops) {
            let target = match op["op"].as_str().unwrap() {
                "raise" => top.y + field::<i32>(op, "by"),
                "lower" => top.y - field::<i32>(op, "by"),
                "flatten" => field(op, "height"),
                _ => (smoothed[&(top.x, top.z)] + 128).div_euclid(256),
            };
            let cells = (low..=high).map(|y| BlockPos { y, ..top });
            let old: Vec<_> = cells.clone().map(|at| self.get(at)).collect();
            let [height, target] = [top.y, target.clamp(low, high)].map(|y| (y - low) as usize);
            writes.extend(cells.zip(self.reshaped(&old, height, target)));
        }
        writes
    }

    /// Splices the ground longer or shorter under its soil, then lets liquids back to where they were.
    fn reshaped(&self, old: &[StateId], height: usize, target: usize) -> Vec<StateId> {
        if target == height {
            return old.to_vec();
        }
        let bed =
            height - old[..height].iter().rev().take(4).take_while(|state| self.is_ground(**state)).count();
        let mut new = old.to_vec();
        if target > height {
            new.splice(bed..bed, vec![old[bed]; target - height]);
        } else {
            new.drain(bed.saturating_sub(height - target)..bed.max(height - target));
        }
        new.resize(old.len(), StateId::AIR);
        let is_open = |state: StateId| ["air", "water"].contains(&self.key(state).name());
        let level = (height..old.len()).rfind(|y| self.key(old[*y]).name() == "water");
        for y in (target + 1..old.len()).filter(|y| is_open(new[*y])).collect::<Vec<_>>() {
            let flooded = level.filter(|level| y <= *level).map_or(StateId::AIR, |level| old[level]);
            new[y] = if y > height && is_open(old[y]) { old[y] } else { flooded };
        }
        new
    }
}

/// In whole numbers, for radii in quarters.
fn round(op: &Value) -> Vec<BlockPos> {
    let (center, height): (BlockPos, Option<i32>) = (field(op, "center"), field(op, "height"));
    let radii: [f64; 3] = op["radius"].as_f64().map_or_else(|| field(op, "radius"), |radius| [radius; 3]);
    let [a, b, c] = radii.map(|radius| ((4.0 * radius) as i64 + 2).pow(2));
    let is_inside = |at: BlockPos| {
        let y = if height.is_some() { 0 } else { at.y - center.y };
        let [x, y, z] = [at.x - center.x, y, at.z - center.z].map(|distance| i64::from(4 * distance).pow(2));
        x * b * c + y * a * c + z * a * b < a * b * c
    };
    let is_shell = |at| Face::ALL.iter().any(|face| !is_inside(face.beyond(at)));
    let cells =
        BlockBox::from(center).grown(radii.into_iter().fold(0.0, f64::max) as i32 + height.unwrap_or(0) + 1);
    let cells =
        cells.cells().filter(|at| height.is_none_or(|height| (0..height).contains(&(at.y - center.y))));
    cells.filter(|at| is_inside(*at) && (op["hollow"] != true || is_shell(*at))).collect()
}

fn line(op: &Value) -> Vec<BlockPos> {
    let (from, to): ([i32; 3], [i32; 3]) = (field(op, "from"), field(op, "to"));
    let delta = [0, 1, 2].map(|axis| i64::from(to[axis] - from[axis]));
    let steps = delta.iter().fold(1, |steps, length| length.abs().max(steps));
    let spine = |step: i64| {
        [0, 1, 2]
            .map(|axis| from[axis] + ((step * delta[axis]) as f64 / steps as f64 + 0.5).floor() as i32)
            .into()
    };
    let mut cells: Vec<BlockPos> = (0..=steps).map(spine).collect();
    let Some(radius) = op["radius"].as_f64().filter(|radius| *radius > 0.0) else { return cells };
    let dot = |a: [i64; 3], b: [i64; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    let (length, reach) = (dot(delta, delta).max(1), ((4.0 * radius) as i64 + 2).pow(2));
    cells.extend(BlockBox::new(from.into(), to.into()).grown(radius as i32 + 2).cells().filter(|at| {
        let point = [at.x - from[0], at.y - from[1], at.z - from[2]].map(i64::from);
        let along = dot(point, delta).clamp(0, length);
        let aside = [0, 1, 2].map(|axis| point[axis] * length - along * delta[axis]);
        16 * dot(aside, aside) < reach * length * length
    }));
    cells
}
