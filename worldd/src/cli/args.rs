//! The commands and their flags.

use std::path::PathBuf;

use clap::builder::{BoolishValueParser, PossibleValuesParser};
use clap::{Args, Parser, Subcommand, value_parser};
use worldd_voxel::{BlockBox, BlockPos};

use super::edits::EditCommand;
use super::games::GameCommand;
use super::history::HistoryCommand;
use super::import::ImportArgs;
use super::rooms::RoomCommand;
pub use super::serve::ServeArgs;
use crate::{Error, SettingsChange, World};

/// A voxel world server. World commands work the same whether or not it is running.
#[derive(Parser)]
#[command(name = "worldd", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// The data folder [default: $WORLDD_DATA, or worldd-data]
    #[arg(long, global = true, value_name = "DIR")]
    pub data: Option<PathBuf>,
    /// The world [default: main]
    #[arg(long, global = true, value_name = "NAME", value_parser = worldd_host::world_name)]
    pub world: Option<String>,
    /// A game's folder or packed file; a daemon that is running uses its own
    #[arg(long, global = true, value_name = "GAME")]
    pub game: Option<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    pub json: bool,
    #[command(flatten)]
    pub logs: super::logs::LogArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the daemon
    Serve(ServeArgs),
    #[command(flatten)]
    Game(GameCommand),
    #[command(flatten)]
    Room(RoomCommand),
    #[command(flatten)]
    Access(super::access::AccessCommand),
    /// Sum up or export the events that a game has recorded
    Analytics(super::analytics::AnalyticsArgs),
    /// Generate, light and store every chunk that touches a box; run it again to resume
    Pregen {
        #[command(flatten)]
        area: Area,
        /// How many threads generate [default: one for each core]
        #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
        threads: Option<u16>,
        #[command(flatten)]
        storing: Storing,
        #[command(flatten)]
        new: NewWorldArgs,
    },
    /// Read a .schem, .vox or .scene file, or a Minecraft region file, region folder or save folder
    Import(ImportArgs),
    /// Write a box to a .schem, .vox or .scene file
    Export {
        #[command(flatten)]
        area: Area,
        /// The file, whose extension picks the format
        file: PathBuf,
        #[command(flatten)]
        new: NewWorldArgs,
    },
    /// Draw a box from above
    Map {
        #[command(flatten)]
        area: Area,
        /// The PNG file to write
        file: PathBuf,
        /// Pixels to a block
        #[arg(long, value_name = "N", default_value_t = 1)]
        scale: u32,
        #[command(flatten)]
        new: NewWorldArgs,
    },
    /// Read one cell, and its light
    Get {
        /// The cell
        #[arg(value_name = "X,Y,Z", allow_hyphen_values = true)]
        at: BlockPos,
        #[command(flatten)]
        new: NewWorldArgs,
    },
    /// Count the blocks of a box, or with no box all that are stored
    Census {
        #[command(flatten)]
        area: OptionalArea,
        #[command(flatten)]
        new: NewWorldArgs,
    },
    #[command(flatten)]
    Edit(EditCommand),
    #[command(flatten)]
    History(HistoryCommand),
    /// Print a link that logs a browser in as the operator, once
    Link {
        /// Where browsers reach the daemon, such as https://play.example.org [default: its HTTP address]
        #[arg(long, value_name = "URL")]
        #[allow(rustdoc::bare_urls, reason = "it is the text of --help")]
        url: Option<String>,
    },
    /// Take one client through a script, and say where it breaks the protocol
    Conformance(super::conformance::ConformanceArgs),
    /// List the large edits that are under way
    Jobs,
    /// Cancel a large edit
    Cancel {
        /// Its number in `worldd jobs`
        job: u64,
    },
    /// Show or change the settings that are stored in a world
    Settings {
        /// Whether it has light
        #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
        light: Option<bool>,
        /// The level below which clients show no shade
        #[arg(long, value_name = "0-15")]
        ambient: Option<u8>,
        /// For how long an edit can be undone; 0 turns history off, and drops what there is
        #[arg(long, value_name = "DAYS")]
        history_days: Option<u16>,
        /// How far walkers and bodies may go from 0, along X and along Z
        #[arg(long, value_name = "BLOCKS")]
        border: Option<u32>,
        /// The height below which they have fallen out of the world
        #[arg(long, value_name = "Y", allow_negative_numbers = true)]
        lowest: Option<i32>,
        /// Whether chunks are stored in the dense code from now on
        #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
        dense: Option<bool>,
        #[command(flatten)]
        new: NewWorldArgs,
    },
    /// Show or set the cell in which new players stand
    Spawn {
        /// The new spawn
        #[arg(value_name = "X,Y,Z", allow_hyphen_values = true)]
        at: Option<BlockPos>,
    },
    /// Measure what the world costs on disk and on the wire
    Stats {
        /// First rewrite its files without what is outdated
        #[arg(long)]
        compact: bool,
    },
    #[command(flatten)]
    Backup(super::backups::BackupCommand),
    #[command(flatten)]
    Cluster(super::cluster::ClusterCommand),
    #[command(flatten)]
    Machine(super::machine::MachineCommand),
    #[command(flatten)]
    Insight(super::insight::InsightCommand),
}

#[derive(Args)]
pub struct Area {
    /// One corner
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true)]
    min: BlockPos,
    /// The opposite corner
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true)]
    max: BlockPos,
}

#[derive(Args)]
pub struct OptionalArea {
    /// One corner
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, requires = "max")]
    min: Option<BlockPos>,
    /// The opposite corner
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, requires = "min")]
    max: Option<BlockPos>,
}

#[derive(Args)]
pub struct NewWorldArgs {
    /// The seed of a new world [default: 0]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = seed)]
    pub seed: Option<u64>,
    /// The generator of a new world [default: terrain, or void for import]
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(worldd_worldgen::BUILTIN))]
    pub generator: Option<String>,
}

#[derive(Args)]
pub struct Storing {
    /// Turn on the world's setting `dense`, so that its chunks take a quarter of the space and longer to load
    #[arg(long)]
    dense: bool,
}

impl Storing {
    pub fn apply(&self, world: &World) -> Result<(), Error> {
        let mut change = SettingsChange::default();
        change.dense = Some(true);
        if self.dense { world.configure(change).map(drop) } else { Ok(()) }
    }
}

impl Area {
    pub fn bounds(&self) -> BlockBox {
        BlockBox::new(self.min, self.max)
    }
}

impl OptionalArea {
    pub fn bounds(&self) -> Option<BlockBox> {
        self.min.zip(self.max).map(|(min, max)| BlockBox::new(min, max))
    }
}

pub fn address(text: &str) -> Result<String, Error> {
    crate::config::address("the value", text).map(|_| text.into())
}

fn seed(text: &str) -> Result<u64, &'static str> {
    let text = text.trim();
    text.parse()
        .or_else(|_| text.parse().map(i64::cast_unsigned))
        .map_err(|_| "a seed is a whole number of 64 bits")
}
