//! Noise for generators.

use foldhash::HashMap;
use mlua::{Lua, Result};
use noise::{NoiseFn, Perlin};
use worldd_voxel::LocalPos;

use super::Natives;
use crate::Plain;
use crate::budget::charge;
use crate::plain::Outcome;
use crate::sandbox::kept;

const MAX_OCTAVES: u32 = 8;
const MAX_KEPT_SEEDS: usize = 64;
const SAMPLE_STEPS: u64 = 3;

/// Each octave is shifted by this much more, or all would be 0 at the same whole places.
const SHIFT: f64 = 0.381_966;

/// Shuffling the table of a seed takes far longer than a sample.
#[derive(Default)]
pub struct Noises(HashMap<u32, Perlin>);

struct Field {
    source: Perlin,
    scale: f64,
    octaves: u32,
}

pub fn add(natives: &Natives<'_>) -> Result<()> {
    natives.add_pure(
        "noise",
        |lua, (seed, scale, octaves, x, y, z): (f64, f64, u32, f64, Option<f64>, f64)| {
            Ok(Field::new(lua, (seed, scale, octaves), 1, [x, y.unwrap_or(0.0), z])?.at(x, y, z))
        },
    )?;
    natives.add_pure(
        "noise_cells",
        |lua, (seed, scale, octaves, is_solid, x, y, z): (f64, f64, u32, bool, f64, f64, f64)| {
            let count = if is_solid { 4096 } else { 256 };
            let field = Field::new(lua, (seed, scale, octaves), count, [x, y, z])?;
            let sample = |at: LocalPos| {
                field.at(
                    x + f64::from(at.x()),
                    is_solid.then(|| y + f64::from(at.y())),
                    z + f64::from(at.z()),
                )
            };
            Ok(Plain::Buffer(
                LocalPos::all().take(count).flat_map(|at| (sample(at) as f32).to_le_bytes()).collect(),
            ))
        },
    )
}

impl Field {
    fn new(
        lua: &Lua,
        (seed, scale, octaves): (f64, f64, u32),
        samples: usize,
        near: [f64; 3],
    ) -> Outcome<Self> {
        if !(1..=MAX_OCTAVES).contains(&octaves) || !(0.01..=1e9).contains(&scale) {
            return Err(
                format!("a noise has 1 to {MAX_OCTAVES} octaves, and a scale from 0.01 to 1e9").into()
            );
        } else if !near.iter().all(|axis| axis.abs() <= 1e12) {
            return Err("a noise can't be read that far out".into());
        }
        charge(SAMPLE_STEPS * u64::from(octaves) * samples as u64)?;
        let (seed, sources) = (seed as i64 as u32, &mut kept(lua).noises.0);
        if sources.len() == MAX_KEPT_SEEDS {
            sources.clear();
        }
        Ok(Self { source: *sources.entry(seed).or_insert_with(|| Perlin::new(seed)), scale, octaves })
    }

    fn at(&self, x: f64, y: Option<f64>, z: f64) -> f64 {
        let (mut sum, mut weights) = (0.0, 0.0);
        for octave in 0..self.octaves {
            let fineness = f64::from(1 << octave);
            let place = |axis: f64| axis * fineness / self.scale + SHIFT * f64::from(octave + 1);
            sum += y.map_or_else(
                || self.source.get([x, z].map(place)),
                |y| self.source.get([x, y, z].map(place)),
            ) / fineness;
            weights += 1.0 / fineness;
        }
        sum / weights
    }
}
