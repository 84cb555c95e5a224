//! Lighting a map with a sun in the north-west.

use std::array;

use super::{Canvas, OPAQUE_DEPTH, Spot};

/// How far a ray of sun falls on its way across one block, from corner to corner: it stands about 35° high.
const SUN_DROP: f32 = 1.0;
/// What is left of each colour in full shadow, where only the blue sky shines.
const SHADOW: [f32; 3] = [0.60, 0.65, 0.78];
/// How far under the edge of a shadow, in blocks, it reaches half its strength.
const PENUMBRA: f32 = 1.2;
/// The depth of liquid, in blocks, that hides all but 1/e of its bed.
const CLARITY: f32 = 4.5;
/// Colours with a channel above this leave too little room to be lit.
const HIGHLIGHT: u8 = 210;
/// How much one block of glass tints.
const GLASS_TINT: f32 = 0.45;

type Rgb = [f32; 3];

/// Shades a canvas row by row, from the north.
pub(super) struct Shader<'a> {
    canvas: &'a Canvas,
    /// For the last row, the heights below which each spot keeps the sun from those behind it.
    reach: Vec<f32>,
}

/// The look of one block.
pub(super) struct Shaded {
    color: Rgb,
    alpha: u8,
    /// Factors for its west, north, east and south edges, which show steps when a block is several pixels wide.
    edges: [f32; 4],
}

impl<'a> Shader<'a> {
    pub fn new(canvas: &'a Canvas) -> Self {
        Self { canvas, reach: vec![f32::NEG_INFINITY; canvas.width] }
    }

    /// Rows are to be asked for in order.
    pub fn row(&mut self, z: usize) -> Vec<Shaded> {
        let width = self.canvas.width;
        let (mut west, mut north_west) = (f32::NEG_INFINITY, f32::NEG_INFINITY);
        let mut row = Vec::with_capacity(width);
        for (x, spot) in self.canvas.spots[z * width..][..width].iter().enumerate() {
            let north = self.reach[x];
            let (reach, shadow) = if spot.has_height() {
                // Taking in the neighbours to both sides blurs a shadow, the more the farther it falls.
                let height = f32::from(spot.surface);
                let over = |reach: f32, steps: f32| (reach - steps * SUN_DROP - height).max(0.0);
                let under = 0.7 * over(north_west, 1.0) + 0.15 * (over(west, 0.5) + over(north, 0.5));
                (height + under, under / (under + PENUMBRA))
            } else {
                (north_west - SUN_DROP, 0.0)
            };
            (self.reach[x], west, north_west) = (reach, reach, north);
            row.push(self.shade(x, z, spot, shadow));
        }
        row
    }

    fn shade(&self, x: usize, z: usize, spot: &Spot, shadow: f32) -> Shaded {
        let tint = 1.0 - (1.0 - GLASS_TINT).powi(spot.panes.min(3).into());
        let glass = spot.glass.map(f32::from);
        if !spot.has_height() {
            return Shaded { color: glass, alpha: (255.0 * tint) as u8, edges: [1.0; 4] };
        }
        // How much higher a neighbour's floor is. Beyond the map and over nothing, the ground is taken to be level.
        let rise = |east: isize, south: isize| {
            let x = x.checked_add_signed(east).filter(|x| *x < self.canvas.width)?;
            let other = self.canvas.spots.get(z.checked_add_signed(south)? * self.canvas.width + x)?;
            other.has_height().then(|| f32::from(other.floor - spot.floor))
        };
        let rise = |east, south| rise(east, south).unwrap_or(0.0);
        let steps = [rise(-1, 0), rise(0, -1), rise(1, 0), rise(0, 1)];

        // Single steps give texture, and the slope over several blocks gives hills their form.
        let fine = squash(-(steps[0] + steps[1]) / 1.5);
        let facing = |far| {
            rise(far, 0) + rise(0, far) + rise(far, far) - rise(-far, 0) - rise(0, -far) - rise(-far, -far)
        };
        let broad = squash((facing(2) + facing(4)) / 30.0);
        let hollow = squash(steps.iter().map(|step| step.max(0.0)).sum::<f32>() / 8.0);
        let light = 1.0 + 0.14 * fine + 0.26 * broad - 0.12 * hollow;
        // Snow is dimmed a little, or its sunny slopes would all be the same white.
        let brightest = f32::from(spot.solid.into_iter().fold(HIGHLIGHT, u8::max));
        let exposure = 1.0 - 0.7 * (brightest - f32::from(HIGHLIGHT)) / brightest;
        let mut color = spot.solid.map(|channel| f32::from(channel) * light * exposure);
        let mut edges = array::from_fn(|side| {
            let is_sunward = side < 2;
            1.0 + 0.16 * squash(if is_sunward { -steps[side] } else { steps[side].min(0.0) })
        });

        let mut shadow = shadow;
        if spot.depth > 0 {
            let depth = f32::from(spot.depth);
            let darkness = 1.08 - 0.55 * (depth / f32::from(OPAQUE_DEPTH)).sqrt();
            let liquid = spot.liquid.map(|channel| f32::from(channel) * darkness * (1.0 + 0.06 * broad));
            let veil = if spot.has_solid { 1.0 - 0.6 * (-depth / CLARITY).exp() } else { 1.0 };
            (color, edges, shadow) = (mix(color, liquid, veil), [1.0; 4], 0.7 * shadow);
        }
        let color = mix(color, glass, tint);
        Shaded { color: mix(color, array::from_fn(|i| color[i] * SHADOW[i]), shadow), alpha: u8::MAX, edges }
    }
}

impl Shaded {
    /// One of the block's `scale` by `scale` pixels.
    pub fn pixel(&self, across: usize, down: usize, scale: usize) -> [u8; 4] {
        let border = (scale + 5) / 8;
        let is_on = [across < border, down < border, across >= scale - border, down >= scale - border];
        let light: f32 =
            self.edges.iter().zip(is_on).filter(|(_, is_on)| *is_on).map(|(edge, _)| edge).product();
        let [r, g, b] = self.color.map(|channel| (channel * light + 0.5) as u8);
        [r, g, b, self.alpha]
    }
}

/// Brings any number smoothly within ±1, so that a cliff is not blinding.
fn squash(value: f32) -> f32 {
    value / (1.0 + value * value).sqrt()
}

fn mix(from: Rgb, to: Rgb, share: f32) -> Rgb {
    array::from_fn(|i| from[i] + (to[i] - from[i]) * share)
}
