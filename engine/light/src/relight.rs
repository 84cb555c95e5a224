//! Lights whole chunks from their blocks.

use std::fmt;

use worldd_voxel::{ChunkPos, Optics};

use crate::ChunkLight;
use crate::blocks::Content;
use crate::chunk_light::{FULL, Plane, Rows, SKY, boxed, uniform_rows};
use crate::field::{DARK, Field, OPEN_SKY};
use crate::medium::Medium;
use crate::row::Row;
use crate::row_set::{RowSet, Side};
use crate::sky::Shade;

/// Some neighbouring chunks to be lit on a worker.
pub struct Relight {
    pub(crate) ticket: u64,
    /// The targets and the 26 chunks around each, as far as the world has them. Each comes once.
    pub(crate) pieces: Vec<(ChunkPos, Piece)>,
    pub(crate) targets: Vec<ChunkPos>,
}

/// The result of a [`Relight`].
#[derive(Debug)]
pub struct Relit {
    pub(crate) ticket: u64,
    pub(crate) targets: Vec<ChunkPos>,
    /// The light of each target, unless a block was newer than the table of optics.
    pub(crate) lights: Option<Vec<ChunkLight>>,
}

/// What is known of a chunk.
pub(crate) enum Piece {
    /// Its exact light, which bounds the rest.
    Lit([Plane; 4]),
    Unlit(Content, Shade),
}

impl Relight {
    /// Does the work, and encodes the results so that the tick need not.
    pub fn run(self, optics: &[Optics]) -> Relit {
        let fits = self.pieces.iter().all(|(_, piece)| match piece {
            Piece::Unlit(Some(chunk), _) => chunk.fits_table(optics.len()),
            _ => true,
        });
        let lights = fits.then(|| self.lights(optics));
        for light in lights.iter().flatten() {
            light.encoded();
        }
        self.finish(lights)
    }

    pub(crate) fn finish(self, lights: Option<Vec<ChunkLight>>) -> Relit {
        Relit { ticket: self.ticket, targets: self.targets, lights }
    }

    /// The light of each target. Other unlit pieces lack some of their neighbours, and so come out too dark, but
    /// only further than light reaches from any target.
    pub(crate) fn lights(&self, optics: &[Optics]) -> Vec<ChunkLight> {
        let mut field = Field::new(&|_| None, self.pieces.len());
        let mut unlit = Vec::new();
        for (pos, piece) in &self.pieces {
            match piece {
                Piece::Lit(planes) => _ = field.add(*pos, Medium::OPAQUE, planes),
                Piece::Unlit(content, shade) => {
                    let medium = Medium::new(*pos, content.as_deref().map(|chunk| &**chunk), optics);
                    let planes = if matches!(shade, Shade::None) { &OPEN_SKY } else { &DARK };
                    let node = field.add(*pos, medium, planes);
                    if let Shade::Partial(layers) = shade {
                        field.nodes[node].levels.written = Some(sunlight(layers));
                    }
                    unlit.push(node);
                }
            }
        }
        loop {
            for &node in &unlit {
                let emits = field.nodes[node].medium.emits(field.channel);
                let chunk = &field.nodes[node];
                if emits || !chunk.is_closed() {
                    let has_sun = field.channel == SKY && !chunk.levels.is(0);
                    let sides = Side::ALL.map(|side| field.link(node, side));
                    if emits || has_sun || sides.iter().any(|next| !field.nodes[*next].levels.is(0)) {
                        field.nodes[node].hungry = RowSet::ALL;
                    }
                }
            }
            field.flood(usize::MAX);
            if !field.next_channel() {
                break;
            }
        }
        let light_of = |pos: &ChunkPos| {
            let node = field.find(*pos);
            ChunkLight::new(field.nodes[node].take_planes())
        };
        self.targets.iter().map(light_of).collect()
    }
}

impl fmt::Debug for Relight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Relight").field(&self.targets).finish()
    }
}

/// Full light in the cells under open sky.
fn sunlight(covered_layers: &[[u8; 16]; 16]) -> Box<Rows> {
    let mut rows = boxed(uniform_rows(0));
    for (y, layer) in rows.as_chunks_mut::<16>().0.iter_mut().enumerate() {
        for (row, covered) in layer.iter_mut().zip(covered_layers) {
            *row = Row::splat(FULL).without(Row::load(covered).above(Row::splat(y as u8))).bytes();
        }
    }
    rows
}
