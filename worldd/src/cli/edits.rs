//! The commands that make one edit of one operation. `docs/editing.md` describes the operations.

use clap::{Args, Subcommand};
use serde_json::json;
use worldd_host::{AdminReply, Change};

use super::Report;
use super::args::{Area, Cli, NewWorldArgs};
use super::progress::{follow, spinning};
use super::target::{Missing, check_ops, with_world};
use crate::http::bodies::to_json;
use crate::{Ack, Axis, BlockPos, Error, Face, Op};

#[derive(Subcommand)]
pub enum EditCommand {
    /// Set one cell
    Set {
        /// The cell
        #[arg(value_name = "X,Y,Z", allow_hyphen_values = true)]
        at: BlockPos,
        /// A block key, such as stone or 'oak_slab[type=top]'
        block: String,
        #[command(flatten)]
        new: NewWorldArgs,
    },
    /// Fill a box
    Fill {
        #[command(flatten)]
        area: Area,
        #[command(flatten)]
        paint: Paint,
    },
    /// Fill the cells of a box that match a mask
    Replace {
        #[command(flatten)]
        area: Area,
        /// What to replace, such as 'grass,dirt' or '!air'
        mask: String,
        /// What to put there
        pattern: String,
    },
    /// Fill the four upright sides of a box
    Walls {
        #[command(flatten)]
        area: Area,
        #[command(flatten)]
        paint: Paint,
    },
    /// Fill a ball
    Sphere {
        /// Its middle
        #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true)]
        center: BlockPos,
        /// One radius, or one for each axis
        #[arg(long, value_name = "R|X,Y,Z", value_parser = radii)]
        radius: [f64; 3],
        /// Only its shell
        #[arg(long)]
        hollow: bool,
        #[command(flatten)]
        paint: Paint,
    },
    /// Fill an upright cylinder
    Cylinder {
        /// The middle of its lowest layer
        #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true)]
        center: BlockPos,
        /// Its radius
        #[arg(long, value_name = "R")]
        radius: f64,
        /// Its number of layers
        #[arg(long, value_name = "N")]
        height: u32,
        /// Only its side
        #[arg(long)]
        hollow: bool,
        #[command(flatten)]
        paint: Paint,
    },
    /// Draw a line
    Line {
        /// One end
        #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true)]
        from: BlockPos,
        /// The other
        #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true)]
        to: BlockPos,
        /// How far it reaches to each side
        #[arg(long, value_name = "R", default_value_t = 0.0)]
        radius: f64,
        #[command(flatten)]
        paint: Paint,
    },
    /// Raise the ground within a box
    Raise(Lift),
    /// Lower the ground within a box
    Lower(Lift),
    /// Even out the ground within a box
    Smooth {
        #[command(flatten)]
        part: Part,
        /// How many times
        #[arg(long, value_name = "N", default_value_t = 1)]
        passes: u32,
    },
    /// Bring the ground within a box to one height
    Flatten {
        #[command(flatten)]
        part: Part,
        /// The y of its top block
        #[arg(long, value_name = "Y", allow_negative_numbers = true)]
        height: i32,
    },
    /// Make a box the clipboard, which the world keeps
    Copy(Area),
    /// Paste the clipboard
    Paste {
        /// Where its low corner goes [default: where it was]
        #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true)]
        at: Option<BlockPos>,
        #[command(flatten)]
        placing: Placing,
    },
    /// Move the blocks of a box
    Move {
        #[command(flatten)]
        part: Part,
        /// How far
        #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true)]
        by: BlockPos,
        /// The pattern to leave behind
        #[arg(long, value_name = "PATTERN", default_value = "air")]
        leave: String,
        /// Carry no air
        #[arg(long)]
        skip_air: bool,
    },
    /// Lay copies of a box in a row beside it
    Stack {
        #[command(flatten)]
        part: Part,
        /// north, east, south, west, up or down
        #[arg(long, value_parser = word::<Face>)]
        direction: Face,
        /// How many copies
        #[arg(long, value_name = "N", default_value_t = 1)]
        count: u32,
        /// Carry no air
        #[arg(long)]
        skip_air: bool,
    },
    /// Turn a box in place, keeping its low corner
    Rotate {
        #[command(flatten)]
        area: Area,
        /// A multiple of 90, clockwise as seen from above
        #[arg(long, allow_negative_numbers = true)]
        degrees: i32,
    },
    /// Mirror a box in place
    Mirror {
        #[command(flatten)]
        area: Area,
        /// x swaps east and west, z north and south
        #[arg(long, value_name = "x|z", value_parser = word::<Axis>)]
        axis: Axis,
    },
}

#[derive(Args)]
pub struct Paint {
    /// A block key such as 'oak_slab[type=top]', or a mix such as '10%stone,90%dirt'
    pattern: String,
    /// Only the cells that match, such as '#existing' or '!water %30'
    #[arg(long)]
    mask: Option<String>,
    /// Another roll of the mix and of the mask's shares
    #[arg(long, value_name = "N")]
    mix_seed: Option<u64>,
    #[command(flatten)]
    new: NewWorldArgs,
}

#[derive(Args)]
pub struct Part {
    #[command(flatten)]
    area: Area,
    /// Only the cells that match
    #[arg(long)]
    mask: Option<String>,
}

#[derive(Args)]
pub struct Lift {
    #[command(flatten)]
    part: Part,
    /// By how many blocks
    #[arg(long, value_name = "N")]
    by: u32,
}

#[derive(Args, Default, PartialEq)]
pub struct Placing {
    /// Turn it by a multiple of 90, clockwise as seen from above, keeping its low corner
    #[arg(long, value_name = "DEGREES", allow_negative_numbers = true)]
    pub rotate: Option<i32>,
    /// Mirror it first: x swaps east and west, z north and south
    #[arg(long, value_name = "x|z", value_parser = word::<Axis>)]
    pub mirror: Option<Axis>,
    /// Leave its air out
    #[arg(long)]
    skip_air: bool,
    /// Write only over the cells that match
    #[arg(long)]
    mask: Option<String>,
}

pub fn run(cli: &Cli, command: &EditCommand) -> Result<Report, Error> {
    use EditCommand::*;
    let (op, new) = match command {
        Set { at, block, new } => (Op::set(*at, block), Some(new)),
        Fill { area, paint } => paint.of(|pattern| Op::fill(area.bounds(), pattern)),
        Replace { area, mask, pattern } => (Op::replace(area.bounds(), mask, pattern), None),
        Walls { area, paint } => paint.of(|pattern| Op::walls(area.bounds(), pattern)),
        Sphere { center, radius, hollow, paint } => {
            paint.of(|pattern| when(Op::ellipsoid(*center, *radius, pattern), *hollow, Op::hollow))
        }
        Cylinder { center, radius, height, hollow, paint } => {
            paint.of(|pattern| when(Op::cylinder(*center, *radius, *height, pattern), *hollow, Op::hollow))
        }
        Line { from, to, radius, paint } => paint.of(|pattern| Op::line(*from, *to, pattern).radius(*radius)),
        Raise(Lift { part, by }) => part.of(|area| Op::raise(area, *by)),
        Lower(Lift { part, by }) => part.of(|area| Op::lower(area, *by)),
        Smooth { part, passes } => part.of(|area| Op::smooth(area).passes(*passes)),
        Flatten { part, height } => part.of(|area| Op::flatten(area, *height)),
        Paste { at, placing } => (with(placing.of(Op::paste()), *at, Op::at), None),
        Move { part, by, leave, skip_air } => {
            part.of(|area| when(Op::move_box(area, (*by).into()).leave(leave), *skip_air, Op::skip_air))
        }
        Stack { part, direction, count, skip_air } => {
            part.of(|area| when(Op::stack(area, *direction, *count), *skip_air, Op::skip_air))
        }
        Rotate { area, degrees } => (Op::rotate_box(area.bounds(), *degrees), None),
        Mirror { area, axis } => (Op::mirror_box(area.bounds(), *axis), None),
        Copy(area) => {
            let copied = with_world(cli, None, Missing::Fail, |world| {
                spinning("copying", || world.copy(area.bounds()))
            })?;
            return Ok(Report::new(format!("{copied} blocks copied"), json!({"non_air": copied})));
        }
    };
    let ops = vec![op];
    new.map_or(Ok(()), |_| check_ops(cli, &ops))?;
    let missing = new.map_or(Missing::Fail, |new| Missing::Create(new, "terrain"));
    with_world(cli, None, missing, |world| follow(world, Change::Ops(ops))).map(report)
}

pub fn report(ack: Ack) -> Report {
    let blocks = format!("{} block{}", ack.changed, if ack.changed == 1 { "" } else { "s" });
    let mut text = match ack.edit {
        0 => format!("{blocks} would change"),
        edit => format!("edit {edit}: {blocks} changed"),
    };
    if ack.skipped > 0 {
        text += &format!("; {} left alone, since they have been changed again", ack.skipped);
    }
    Report::new(text, to_json(AdminReply::Edited(ack)))
}

impl Paint {
    fn of(&self, make: impl FnOnce(&str) -> Op) -> (Op, Option<&NewWorldArgs>) {
        (
            with(with(make(&self.pattern), self.mask.as_ref(), Op::mask), self.mix_seed, Op::seed),
            Some(&self.new),
        )
    }
}

impl Part {
    fn of(&self, make: impl FnOnce(crate::BlockBox) -> Op) -> (Op, Option<&NewWorldArgs>) {
        (with(make(self.area.bounds()), self.mask.as_ref(), Op::mask), None)
    }
}

impl Placing {
    pub fn of(&self, paste: Op) -> Op {
        let turned = with(with(paste, self.rotate, Op::rotate), self.mirror, Op::mirror);
        with(when(turned, self.skip_air, Op::skip_air), self.mask.as_ref(), Op::mask)
    }
}

fn with<T>(op: Op, value: Option<T>, set: impl Fn(Op, T) -> Op) -> Op {
    value.into_iter().fold(op, set)
}

fn when(op: Op, flag: bool, set: fn(Op) -> Op) -> Op {
    if flag { set(op) } else { op }
}

fn word<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(text.trim().to_ascii_lowercase().into())
}

fn radii(text: &str) -> Result<[f64; 3], &'static str> {
    match text.split(',').map(|radius| radius.trim().parse().ok()).collect::<Option<Vec<_>>>().as_deref() {
        Some(&[radius]) => Ok([radius; 3]),
        Some(&[x, y, z]) => Ok([x, y, z]),
        _ => Err("write one number, or three as X,Y,Z"),
    }
}
