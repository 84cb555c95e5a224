//! The limits on declarations, and what is wrong with one that is refused.

use crate::Cuboid;
use crate::def::{Form, Settings};

/// The most states of one block. Minecraft's largest has 1,296.
pub const MAX_BLOCK_STATES: usize = 4096;

/// The most states of all declared blocks. Every client is sent their keys.
pub const MAX_DECLARED_STATES: usize = 65_536;

/// The most quads in a look. A box counts as six.
pub const MAX_QUADS: usize = 384;

/// The most boxes in a collision or a selection shape.
pub const MAX_BOXES: usize = 64;

/// The most `when` conditions of one block.
pub const MAX_VARIATIONS: usize = 256;

const MAX_SOUND_BYTES: usize = 128;

/// Why a block can't be declared.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("block {block:?}: {problem}")]
#[non_exhaustive]
pub struct DeclareError {
    /// The block's name.
    pub block: String,
    /// What is wrong, and how to mend it.
    pub problem: String,
    /// The way to the fault, in the words of a block file: `["when", "0", "opacity"]`.
    #[doc(hidden)]
    pub path: Vec<String>,
}

impl DeclareError {
    /// A fault in a block that is named later.
    pub(crate) fn at(path: &[&str], problem: impl ToString) -> Self {
        let path = path.iter().map(|step| (*step).to_owned()).collect();
        Self { block: String::new(), problem: problem.to_string(), path }
    }
}

/// Refuses values that a client or the light could not use.
pub(crate) fn check(settings: &Settings) -> Result<(), DeclareError> {
    let require = |holds: bool, setting: &str, rule: std::fmt::Arguments<'_>| match holds {
        true => Ok(()),
        false => Err(DeclareError::at(&[setting], format!("{setting} {rule}"))),
    };
    let is_lit_right = settings.emission.is_none_or(|levels| levels.iter().all(|level| *level <= 15));
    require(is_lit_right, "emission", format_args!("takes three levels from 0 to 15"))?;
    require(settings.opacity.is_none_or(|level| level <= 15), "opacity", format_args!("runs from 0 to 15"))?;
    for (name, share) in [("friction", settings.friction), ("bounce", settings.bounce)] {
        require(
            share.is_none_or(|share| (0.0..=1.0).contains(&share)),
            name,
            format_args!("runs from 0 to 1"),
        )?;
    }
    if let Some(sounds) = &settings.sounds {
        let fit = [&sounds.step, &sounds.place, &sounds.dig].iter().all(|name| name.len() <= MAX_SOUND_BYTES);
        require(fit, "sounds", format_args!("have names of at most {MAX_SOUND_BYTES} bytes"))?;
    }

    let reach = "may reach at most one block beyond the cell";
    for (name, boxes) in [("collision", &settings.collision), ("selection", &settings.selection)] {
        let boxes = boxes.as_deref().unwrap_or_default();
        require(boxes.len() <= MAX_BOXES, name, format_args!("takes at most {MAX_BOXES} boxes"))?;
        require(
            boxes.iter().all(is_near),
            name,
            format_args!("{reach}, and a box's min can't pass its max"),
        )?;
    }
    let mut quads = 0;
    for part in settings.parts.as_deref().unwrap_or_default() {
        match &part.form {
            Form::Cuboid(cuboid) => {
                require(
                    is_near(cuboid),
                    "look",
                    format_args!("{reach}, and a box's min can't pass its max"),
                )?;
                quads += 6;
            }
            Form::Quad { corners, uv, both_sides } => {
                require(corners.iter().all(is_point_near), "look", format_args!("{reach}"))?;
                let is_inside = uv.as_flattened().iter().all(|share| (0.0..=1.0).contains(share));
                require(is_inside, "look", format_args!("has a uv outside its tile"))?;
                quads += 1 + usize::from(*both_sides);
            }
        }
    }
    require(
        quads <= MAX_QUADS,
        "look",
        format_args!("has {quads} quads (six to a box), and the limit is {MAX_QUADS}"),
    )
}

fn is_near(cuboid: &Cuboid) -> bool {
    is_point_near(&cuboid.min) && is_point_near(&cuboid.max) && (0..3).all(|i| cuboid.min[i] <= cuboid.max[i])
}

fn is_point_near(point: &[f32; 3]) -> bool {
    point.iter().all(|length| (-1.0..=2.0).contains(length))
}
