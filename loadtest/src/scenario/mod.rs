//! Scenarios: what the players do, and how they come. Even the built-in ones are files, in `loadtest/scenarios`.

mod behaviour;
mod command;
mod file;
mod number;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

pub use self::behaviour::{Behaviour, Rejoin, Walk};
pub use self::command::GameCommand;
pub use self::number::Rate;
use self::number::{Distance, Weight, Whole};
use crate::args::{MAX_PLAYERS, MAX_SECONDS, Usage};
use crate::net::Transport;
use crate::plan::Network;
use crate::requirement::Requirement;

/// Players send their commands once a step, and all that they do is timed in steps.
pub const STEPS_PER_SECOND: u32 = 20;
pub const STEP: Duration = Duration::from_millis(1000 / STEPS_PER_SECOND as u64);
pub const COMMANDS_PER_STEP: u32 = 60 / STEPS_PER_SECOND;

pub const FLOOR: &str = "floor";

const BUILT_IN: [(&str, &str); 7] = [
    ("spread", include_str!("../../scenarios/spread.toml")),
    ("crowd", include_str!("../../scenarios/crowd.toml")),
    ("explore", include_str!("../../scenarios/explore.toml")),
    ("build", include_str!("../../scenarios/build.toml")),
    ("join-storm", include_str!("../../scenarios/join-storm.toml")),
    ("mixed", include_str!("../../scenarios/mixed.toml")),
    // It has no game, so its players have nothing to do.
    (FLOOR, "[behaviours.bare]"),
];

/// It travels between processes as its text.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Source", try_from = "Source")]
pub struct Scenario {
    pub source: Source,
    pub settings: Settings,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    /// A built-in one's name, or a file's path as it was given.
    pub name: String,
    pub text: String,
}

/// A file's keys. Flags override those that have one.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub players: Option<Whole<MAX_PLAYERS>>,
    pub seconds: Option<Whole<MAX_SECONDS>>,
    pub view_radius: Option<Whole<{ worldd_protocol::MAX_VIEW_RADIUS as u32 }>>,
    pub horizon: Option<Distance>,
    pub arrivals_per_second: Option<Rate>,
    pub light: bool,
    pub definitions: bool,
    game: Option<PathBuf>,
    pub require: Vec<Requirement>,
    pub network: Network,
    pub transports: BTreeMap<Transport, Weight>,
    pub behaviours: BTreeMap<String, Behaviour>,
}

impl Scenario {
    /// The built-in scenario of this name, or else the file at this path.
    pub fn named(name: &str) -> Result<Self> {
        let source = match BUILT_IN.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            Some((name, text)) => Source { name: (*name).into(), text: (*text).into() },
            None if Path::new(name).exists() => Source { name: name.into(), text: file::read(name)? },
            None => {
                let names = BUILT_IN.map(|(name, _)| name).join(", ");
                bail!(Usage(format!("the scenario {name} is neither a file nor one of {names}")))
            }
        };
        Ok(source.try_into()?)
    }

    pub fn is_floor(&self) -> bool {
        self.source.name == FLOOR
    }

    /// The game's folder, which a file names from its own.
    pub fn game(&self) -> Option<PathBuf> {
        Some(Path::new(&self.source.name).with_file_name("").join(self.settings.game.as_ref()?))
    }
}

impl TryFrom<Source> for Scenario {
    type Error = Usage;

    fn try_from(source: Source) -> Result<Self, Usage> {
        let settings =
            file::parse(&source.text).map_err(|problem| Usage(format!("{}: {problem}", source.name)))?;
        Ok(Self { source, settings })
    }
}

impl From<Scenario> for Source {
    fn from(scenario: Scenario) -> Self {
        scenario.source
    }
}
