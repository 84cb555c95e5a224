//! The kinds of block that come with a shape, properties and rules.

use worldd_voxel::Face;

use crate::Property;

/// A stair's `shape`s, in the order of their places.
pub(crate) const STAIR_SHAPES: [&str; 5] =
    ["straight", "inner_left", "inner_right", "outer_left", "outer_right"];

/// A kind of block: its properties, its shape in each state, and how it is placed and settles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Preset {
    /// A full cell.
    #[default]
    Cube,
    /// A full cell that lies along an `axis`, as a log.
    Column,
    /// A full cell with a `facing`. Its north face is its front, and is placed towards the player.
    Facing,
    /// Half a cell, or two halves: `type`.
    Slab,
    /// Steps that turn corners: `facing`, `half`, `shape`.
    Stairs,
    /// A post with rails: `north`, `east`, `south`, `west`.
    Fence,
    /// A thick fence, with the same properties.
    Wall,
    /// A thin sheet, with the same properties as a fence.
    Pane,
    /// A thin layer on the floor.
    Carpet,
    /// Two cells that act as one: `facing`, `half`, `hinge`, `open`.
    Door,
    /// A hatch: `facing`, `half`, `open`.
    Trapdoor,
    /// A plate that a game can press: `powered`.
    PressurePlate,
    /// A climbable sheet on a wall: `facing`.
    Ladder,
    /// A stick on the floor or a wall: `facing`.
    Torch,
    /// Two crossed sheets that bodies pass through.
    Plant,
    /// A full cell with holes, which dims light.
    Leaves,
    /// A liquid that does not flow. `level` 0 fills the cell, and 7 an eighth of it.
    Liquid,
    /// A full cell that can't be seen.
    Barrier,
}

impl Preset {
    /// Every preset, with its name in block files.
    pub const ALL: &[(&str, Self)] = &[
        ("cube", Self::Cube),
        ("column", Self::Column),
        ("facing", Self::Facing),
        ("slab", Self::Slab),
        ("stairs", Self::Stairs),
        ("fence", Self::Fence),
        ("wall", Self::Wall),
        ("pane", Self::Pane),
        ("carpet", Self::Carpet),
        ("door", Self::Door),
        ("trapdoor", Self::Trapdoor),
        ("pressure_plate", Self::PressurePlate),
        ("ladder", Self::Ladder),
        ("torch", Self::Torch),
        ("plant", Self::Plant),
        ("leaves", Self::Leaves),
        ("liquid", Self::Liquid),
        ("barrier", Self::Barrier),
    ];

    pub(crate) fn properties(self) -> Vec<(&'static str, Property)> {
        let sides = Face::SIDES.map(Face::name);
        let facing = || ("facing", Property::words(sides));
        let half = |words: [&str; 2]| ("half", Property::words(words));
        let open = ("open", Property::Bool);
        match self {
            Self::Column => vec![("axis", Property::words(["y", "x", "z"]))],
            Self::Facing | Self::Ladder => vec![facing()],
            Self::Slab => vec![("type", Property::words(["bottom", "top", "double"]))],
            Self::Stairs => vec![facing(), half(["bottom", "top"]), ("shape", Property::words(STAIR_SHAPES))],
            Self::Fence | Self::Wall | Self::Pane => sides.map(|side| (side, Property::Bool)).into(),
            Self::Door => {
                vec![facing(), half(["lower", "upper"]), ("hinge", Property::words(["left", "right"])), open]
            }
            Self::Trapdoor => vec![facing(), half(["bottom", "top"]), open],
            Self::PressurePlate => vec![("powered", Property::Bool)],
            Self::Torch => vec![("facing", Property::words(["up"].into_iter().chain(sides)))],
            Self::Liquid => vec![("level", Property::Int(0..=7))],
            Self::Cube | Self::Carpet | Self::Plant | Self::Leaves | Self::Barrier => Vec::new(),
        }
    }
}
