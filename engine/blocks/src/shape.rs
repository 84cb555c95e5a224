//! The boxes of each preset, in each state. Minecraft's keys are read by the same code.

use worldd_voxel::Face;

use crate::def::Form;
use crate::geometry::{Pose, bounds};
use crate::spec::Spec;
use crate::{Cuboid, Preset};

/// In sixteenths: too high to jump.
const FENCE_HEIGHT: i8 = 24;

/// The stick of a torch that stands on the floor.
pub(crate) const STANDING_TORCH: Cuboid = Cuboid { min: [0.4375, 0.0, 0.4375], max: [0.5625, 0.625, 0.5625] };

impl Spec<'_> {
    /// How the state lies. Shapes are given facing north, or upright.
    pub fn pose(&self) -> Pose {
        use Preset::{Column, Door, Facing, Ladder, Stairs, Torch, Trapdoor};
        match self.preset {
            Column if self.value("axis") == "x" => Pose::AlongX,
            Column if self.value("axis") == "z" => Pose::AlongZ,
            Door | Facing | Ladder | Stairs | Torch | Trapdoor => Pose::facing(self.facing()),
            _ => Pose::Turned(0),
        }
    }

    pub fn collision(&self) -> Vec<Cuboid> {
        let boxes = match (&self.settings.collision, &self.settings.parts, self.preset) {
            (Some(boxes), ..) => boxes.to_vec(),
            (.., Preset::Plant | Preset::Torch | Preset::PressurePlate) => Vec::new(),
            _ if self.is_liquid() => Vec::new(),
            (_, Some(parts), _) => {
                let cuboid = |form| if let Form::Cuboid(cuboid) = form { Some(cuboid) } else { None };
                parts.iter().filter_map(|part| cuboid(part.form)).collect()
            }
            (.., Preset::Fence) => self.joined(2, 2, FENCE_HEIGHT),
            (.., Preset::Wall) => self.joined(4, 3, FENCE_HEIGHT),
            _ => self.boxes(),
        };
        self.posed(boxes)
    }

    pub fn selection(&self) -> Vec<Cuboid> {
        let boxes = match (&self.settings.selection, &self.settings.parts, self.preset) {
            (Some(boxes), ..) => boxes.to_vec(),
            _ if self.is_liquid() => Vec::new(),
            (_, Some(parts), _) => {
                let (mut boxes, mut around) = (Vec::new(), None::<Cuboid>);
                for part in parts.iter() {
                    match part.form {
                        Form::Cuboid(cuboid) => boxes.push(cuboid),
                        Form::Quad { corners, .. } => {
                            let (new, old) = (bounds(&corners), around.unwrap_or(bounds(&corners)));
                            around = Some(bounds(&[new.min, new.max, old.min, old.max]));
                        }
                    }
                }
                boxes.into_iter().chain(around).collect()
            }
            (.., Preset::Fence) => self.joined(2, 2, 16),
            _ => self.boxes(),
        };
        self.posed(boxes)
    }

    pub fn posed(&self, boxes: Vec<Cuboid>) -> Vec<Cuboid> {
        let pose = self.pose();
        boxes.into_iter().map(|cuboid| pose.cuboid(cuboid)).collect()
    }

    /// The preset's own shape, before its pose.
    pub fn boxes(&self) -> Vec<Cuboid> {
        let layer = |low, high| vec![cuboid([0, low, 0], [16, high, 16])];
        let is = |name, value| self.value(name) == value;
        let south_panel = || vec![cuboid([0, 0, 13], [16, 16, 16])];
        match self.preset {
            Preset::Cube | Preset::Column | Preset::Facing | Preset::Leaves | Preset::Barrier => layer(0, 16),
            Preset::Slab if is("type", "double") => layer(0, 16),
            Preset::Slab if is("type", "top") => layer(8, 16),
            Preset::Slab => layer(0, 8),
            Preset::Stairs => self.stairs(),
            Preset::Fence => {
                let rails = [cuboid([7, 6, 0], [9, 9, 6]), cuboid([7, 12, 0], [9, 15, 6])];
                self.around(cuboid([6, 0, 6], [10, 16, 10]), &rails)
            }
            Preset::Wall => self.wall(),
            Preset::Pane => self.joined(1, 1, 16),
            Preset::Carpet => layer(0, 1),
            Preset::Door if is("open", "true") && is("hinge", "right") => {
                vec![cuboid([13, 0, 0], [16, 16, 16])]
            }
            Preset::Door if is("open", "true") => vec![cuboid([0, 0, 0], [3, 16, 16])],
            Preset::Door | Preset::Ladder => south_panel(),
            Preset::Trapdoor if is("open", "true") => south_panel(),
            Preset::Trapdoor if is("half", "top") => layer(13, 16),
            Preset::Trapdoor => layer(0, 3),
            Preset::PressurePlate => {
                let height = if is("powered", "true") { 1.0 / 32.0 } else { 1.0 / 16.0 };
                vec![Cuboid::new([0.0625, 0.0, 0.0625], [0.9375, height, 0.9375])]
            }
            Preset::Torch if self.facing() == Face::Up => vec![STANDING_TORCH],
            Preset::Torch => vec![cuboid([7, 3, 14], [9, 13, 16])],
            Preset::Plant => vec![cuboid([2, 0, 2], [14, 14, 14])],
            // Minecraft's levels from 8 up are falling, and fill the cell.
            Preset::Liquid => layer(
                0,
                16 - 2 * self.value("level").parse().ok().filter(|n| (0..8).contains(n)).unwrap_or(0),
            ),
        }
    }

    fn stairs(&self) -> Vec<Cuboid> {
        let (base, step) = if self.value("half") == "top" { (8, 0) } else { (0, 8) };
        let block = |[west, east]: [i8; 2], z: i8| cuboid([west, step, z], [east, step + 8, z + 8]);
        let mut boxes = vec![cuboid([0, base, 0], [16, base + 8, 16])];
        match self.value("shape") {
            "outer_left" => boxes.push(block([0, 8], 0)),
            "outer_right" => boxes.push(block([8, 16], 0)),
            "inner_left" => boxes.extend([block([0, 16], 0), block([0, 8], 8)]),
            "inner_right" => boxes.extend([block([0, 16], 0), block([8, 16], 8)]),
            _ => boxes.push(block([0, 16], 0)),
        }
        boxes
    }

    /// A straight run has no post, unless a Minecraft key asks for one.
    fn wall(&self) -> Vec<Cuboid> {
        let [north, east, south, west] = Face::SIDES.map(|side| self.joins(side));
        let is_straight = north == south && east == west && north != east;
        let has_post = self.value("up").parse().unwrap_or(!is_straight);
        let mut boxes = if has_post { vec![cuboid([4, 0, 4], [12, 16, 12])] } else { Vec::new() };
        for side in Face::SIDES.into_iter().filter(|side| self.joins(*side)) {
            let height = if self.value(side.name()) == "tall" { 16 } else { 14 };
            boxes.push(
                Pose::facing(side).cuboid(cuboid([5, 0, 0], [11, height, if has_post { 4 } else { 8 }])),
            );
        }
        boxes
    }

    /// A post and solid arms, by their half widths.
    fn joined(&self, post: i8, arm: i8, height: i8) -> Vec<Cuboid> {
        let arm = cuboid([8 - arm, 0, 0], [8 + arm, height, 8 - post]);
        self.around(cuboid([8 - post, 0, 8 - post], [8 + post, height, 8 + post]), &[arm])
    }

    /// A post, and the northern arm turned to each joined side.
    fn around(&self, post: Cuboid, arm: &[Cuboid]) -> Vec<Cuboid> {
        let sides = Face::SIDES.into_iter().filter(|side| self.joins(*side));
        let arms = sides.flat_map(|side| arm.iter().map(move |part| Pose::facing(side).cuboid(*part)));
        [post].into_iter().chain(arms).collect()
    }

    fn joins(&self, side: Face) -> bool {
        matches!(self.value(side.name()), "true" | "low" | "tall")
    }
}

fn cuboid(a: [i8; 3], b: [i8; 3]) -> Cuboid {
    Cuboid::sixteenths(a, b)
}
