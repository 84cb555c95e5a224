//! What a game records of what its players do.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use worldd_voxel::PlayerId;

pub(crate) const MAX_FIELDS: usize = 3;
const MAX_TEXT_BYTES: usize = 128;
const MAX_STEPS: f64 = 100.0;

/// One thing that has happened.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Event {
    /// In milliseconds since 1970.
    pub time: u64,
    /// Where.
    pub room: String,
    /// To whom.
    pub player: Option<PlayerId>,
    /// What sort of thing.
    pub kind: EventKind,
    /// The funnel, the level, the currency or the event.
    pub name: String,
    /// A step's label, the status of progress, or what currency was gained from or spent on.
    pub detail: String,
    /// The step, the amount, or any number.
    pub value: f64,
    /// Which of a player's passes through a funnel it belongs to.
    pub run: String,
    /// What reports can be broken down by.
    pub fields: BTreeMap<String, String>,
}

/// The sorts of [`Event`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum EventKind {
    Funnel,
    Progress,
    Gained,
    Spent,
    #[default]
    Custom,
}

impl Event {
    /// Says what is wrong with it, if anything.
    pub fn check(&self) -> Result<(), String> {
        let fields = self.fields.iter().flat_map(|(name, value)| [name, value]);
        let is_step = self.value.fract() == 0.0 && (1.0..=MAX_STEPS).contains(&self.value);
        if self.name.is_empty() {
            Err("an event needs a name".into())
        } else if [&self.name, &self.detail, &self.run]
            .into_iter()
            .chain(fields)
            .any(|it| it.len() > MAX_TEXT_BYTES)
        {
            Err(format!("each text of an event may have {MAX_TEXT_BYTES} bytes"))
        } else if self.fields.len() > MAX_FIELDS {
            Err(format!("an event may have {MAX_FIELDS} fields, and this has {}", self.fields.len()))
        } else if !(-1e15..=1e15).contains(&self.value) {
            Err(format!("{} is no amount", self.value))
        } else if self.kind == EventKind::Funnel && !is_step {
            Err(format!("a funnel's step is a whole number from 1 to {MAX_STEPS}, not {}", self.value))
        } else if matches!(self.kind, EventKind::Gained | EventKind::Spent) && self.value < 0.0 {
            Err("an amount of currency can't be negative".into())
        } else {
            Ok(())
        }
    }
}
