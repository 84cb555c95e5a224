//! From a state's boxes and parts to its quads.

use worldd_voxel::Face;

use crate::def::Form;
use crate::geometry::{Pose, across, bounds, covered};
use crate::shape::STANDING_TORCH;
use crate::spec::Spec;
use crate::{Cuboid, DrawMode, Look, Part, Preset, Quad};

impl Spec<'_> {
    pub fn look(&self) -> Look {
        let mode = self.mode();
        if mode == DrawMode::Invisible {
            return Look::default();
        }
        let (mut quads, pose) = match (&self.settings.parts, self.preset) {
            (Some(parts), _) => (self.quads(parts), self.pose()),
            // The boxes turn and the tiles do not, so that a stair's grain lines up with its neighbours'.
            (None, Preset::Stairs) => (self.box_quads(self.posed(self.boxes())), Pose::Turned(0)),
            (None, _) => (self.preset_quads(), self.pose()),
        };
        for quad in &mut quads {
            quad.corners = quad.corners.map(|corner| pose.point(corner));
            quad.cull = cull(&quad.corners);
        }
        let covers = Face::ALL.into_iter().map(|face| {
            let lying = quads.iter().filter(|quad| quad.cull == Some(face) && is_rectangle(&quad.corners));
            covered(&lying.map(|quad| bounds(&quad.corners)).collect::<Vec<_>>()) & 1 << face as u8
        });
        Look { mode, hiding: self.hiding(), covers: covers.sum(), quads }
    }

    fn preset_quads(&self) -> Vec<Quad> {
        let sheet = |[x0, z0]: [f32; 2], [x1, z1]: [f32; 2]| {
            Part::quad([[x0, 1.0, z0], [x0, 0.0, z0], [x1, 0.0, z1], [x1, 1.0, z1]]).both_sides()
        };
        match self.preset {
            Preset::Plant => {
                self.quads(&[sheet([0.125; 2], [0.875; 2]), sheet([0.125, 0.875], [0.875, 0.125])])
            }
            Preset::Ladder => self.quads(&[sheet([1.0, 0.9375], [0.0, 0.9375])]),
            Preset::Torch => {
                // On a wall it shows the same piece of its tile as on the floor.
                let (mut quads, stick) = (self.box_quads(vec![STANDING_TORCH]), self.boxes()[0]);
                for corner in quads.iter_mut().flat_map(|quad| &mut quad.corners) {
                    *corner = [0, 1, 2].map(|i| corner[i] + stick.min[i] - STANDING_TORCH.min[i]);
                }
                quads
            }
            Preset::Door => self.door_quads(),
            _ => self.box_quads(self.boxes()),
        }
    }

    /// The tile's left edge is at the hinge, from whichever side the door is seen.
    fn door_quads(&self) -> Vec<Quad> {
        let (is_open, is_right) = (self.value("open") == "true", self.value("hinge") == "right");
        let from_hinge = |[x, _, z]: [f32; 3]| match (is_open, is_right) {
            (true, _) => 1.0 - z,
            (false, true) => 1.0 - x,
            (false, false) => x,
        };
        let panel = self.boxes()[0];
        let quad = |face: Face| {
            let corners = face_corners(&panel, face);
            let is_broad = across(face).0 == if is_open { 0 } else { 2 };
            let uv =
                corners.map(|at| if is_broad { [from_hinge(at), 1.0 - at[1]] } else { project(at, face) });
            self.texture(face).quad(corners, uv)
        };
        Face::ALL.map(quad).into()
    }

    fn box_quads(&self, boxes: Vec<Cuboid>) -> Vec<Quad> {
        self.quads(&boxes.into_iter().map(Part::cuboid).collect::<Vec<_>>())
    }

    fn quads(&self, parts: &[Part]) -> Vec<Quad> {
        let mut quads = Vec::new();
        for part in parts {
            let texture = |face| part.texture.clone().unwrap_or_else(|| self.texture(face));
            match part.form {
                Form::Cuboid(cuboid) => {
                    for face in Face::ALL.into_iter().filter(|face| self.shows(&cuboid, *face, parts)) {
                        let corners = face_corners(&cuboid, face);
                        quads.push(
                            texture(face).quad(corners, into_tile(corners.map(|at| project(at, face)))),
                        );
                    }
                }
                Form::Quad { corners, uv, both_sides } => {
                    let front = texture(nearest_face(&corners)).quad(corners, uv);
                    let mut back = front;
                    back.corners.reverse();
                    back.uv.reverse();
                    quads.extend([front].into_iter().chain(both_sides.then_some(back)));
                }
            }
        }
        quads
    }

    /// Whether a box's face has an area, and is not buried in another box.
    fn shows(&self, cuboid: &Cuboid, face: Face, parts: &[Part]) -> bool {
        let (axis, is_high) = across(face);
        let others = [(axis + 1) % 3, (axis + 2) % 3];
        let plane = if is_high { cuboid.max[axis] } else { cuboid.min[axis] };
        let buries = |part: &Part| {
            let Form::Cuboid(Cuboid { min, max }) = part.form else { return false };
            let lies_beyond = if is_high {
                min[axis] <= plane && plane < max[axis]
            } else {
                min[axis] < plane && plane <= max[axis]
            };
            lies_beyond && others.iter().all(|i| min[*i] <= cuboid.min[*i] && cuboid.max[*i] <= max[*i])
        };
        // A game may want one box seen through another.
        let is_see_through = self.settings.parts.is_some() && self.mode() != DrawMode::Opaque;
        others.iter().all(|i| cuboid.min[*i] < cuboid.max[*i])
            && (is_see_through || !parts.iter().any(buries))
    }
}

/// Top left, bottom left, bottom right and top right, as seen from outside. North is at the top of `Up`.
fn face_corners(&Cuboid { min: [x0, y0, z0], max: [x1, y1, z1] }: &Cuboid, face: Face) -> [[f32; 3]; 4] {
    match face {
        Face::West => [[x0, y1, z0], [x0, y0, z0], [x0, y0, z1], [x0, y1, z1]],
        Face::East => [[x1, y1, z1], [x1, y0, z1], [x1, y0, z0], [x1, y1, z0]],
        Face::Down => [[x0, y0, z1], [x0, y0, z0], [x1, y0, z0], [x1, y0, z1]],
        Face::Up => [[x0, y1, z0], [x0, y1, z1], [x1, y1, z1], [x1, y1, z0]],
        Face::North => [[x1, y1, z0], [x1, y0, z0], [x0, y0, z0], [x0, y1, z0]],
        Face::South => [[x0, y1, z1], [x0, y0, z1], [x1, y0, z1], [x1, y1, z1]],
    }
}

/// Where a point lies in the tile on a face of the cell.
fn project([x, y, z]: [f32; 3], face: Face) -> [f32; 2] {
    match face {
        Face::West => [z, 1.0 - y],
        Face::East => [1.0 - z, 1.0 - y],
        Face::Down => [x, 1.0 - z],
        Face::Up => [x, z],
        Face::North => [1.0 - x, 1.0 - y],
        Face::South => [x, 1.0 - y],
    }
}

/// Slides the face of a box that juts out of its cell back onto the tile, and stretches the tile if it must.
fn into_tile(uv: [[f32; 2]; 4]) -> [[f32; 2]; 4] {
    let (low, high) = (uv[0], uv[2]);
    let slide = |i: usize| (-low[i]).max(0.0) - (high[i] - 1.0).max(0.0);
    let fit = |at: f32, i: usize| match high[i] - low[i] {
        size if size > 1.0 => (at - low[i]) / size,
        _ => (at + slide(i)).clamp(0.0, 1.0),
    };
    uv.map(|[u, v]| [fit(u, 0), fit(v, 1)])
}

/// The face that a quad looks towards most.
fn nearest_face([a, b, c, d]: &[[f32; 3]; 4]) -> Face {
    let (p, q) = ([0, 1, 2].map(|i| c[i] - a[i]), [0, 1, 2].map(|i| d[i] - b[i]));
    let normal = [0, 1, 2].map(|i| p[(i + 1) % 3] * q[(i + 2) % 3] - p[(i + 2) % 3] * q[(i + 1) % 3]);
    let axis = (0..3).max_by(|i, j| normal[*i].abs().total_cmp(&normal[*j].abs())).unwrap_or(0);
    Face::ALL[axis * 2 + usize::from(normal[axis] > 0.0)]
}

/// The face of the cell that a quad lies within and looks out of.
fn cull(corners: &[[f32; 3]; 4]) -> Option<Face> {
    let face = nearest_face(corners);
    let (axis, is_high) = across(face);
    let is_inside = corners.as_flattened().iter().all(|length| (0.0..=1.0).contains(length));
    (is_inside && corners.iter().all(|corner| corner[axis] == f32::from(u8::from(is_high)))).then_some(face)
}

fn is_rectangle(corners: &[[f32; 3]; 4]) -> bool {
    let differences = |a: usize, b: usize| (0..3).filter(|i| corners[a][*i] != corners[b % 4][*i]).count();
    (0..4).all(|at| differences(at, at + 1) == 1 && differences(at, at + 2) == 2)
}
