//! The log of what admins and moderators have done.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use worldd_chunk_store::{Drawer, StoreError};
use worldd_voxel::PlayerId;

use super::{AccessOp, Roster, clean};
use crate::history::time_text;
use crate::{Actor, AdminError, ErrorKind};

/// A new entry puts the oldest out.
const MAX_ENTRIES: u64 = 1_000_000;
const MAX_LISTED: u32 = 10_000;
const MAX_TEXT_BYTES: usize = 1024;

const COUNT: &str = "audit entries";

/// An act, and what came of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    actor: String,
    id: Option<PlayerId>,
    act: String,
    outcome: String,
}

impl Record {
    /// Neither text may hold a secret.
    pub fn new(actor: &Actor, act: &str, outcome: &str) -> Self {
        let [act, outcome] = [act, outcome].map(|text| clean(text, MAX_TEXT_BYTES));
        Self { actor: actor.name.clone(), id: actor.id, act, outcome }
    }

    pub(crate) fn of(actor: &Actor, op: &AccessOp, outcome: Result<&Value, &AdminError>) -> Self {
        let outcome = outcome.map_or_else(|error| format!("refused: {error}"), |answer| op.describe(answer));
        Self::new(actor, &op.to_string(), &outcome)
    }
}

impl Roster<'_> {
    pub(super) fn record(&mut self, record: Record) -> Result<(), StoreError> {
        let Record { actor, act, outcome, .. } = &record;
        tracing::info!(target: "audit", actor, outcome, "{act}");
        let number = self.filing.get(Drawer::Settings, COUNT)?.unwrap_or(0u64) + 1;
        self.filing.put(Drawer::Settings, COUNT, &number);
        self.filing.put(Drawer::Audit, &newest_first(number), &(number, self.clock, record));
        if let Some(old) = number.checked_sub(MAX_ENTRIES) {
            self.filing.remove(Drawer::Audit, &newest_first(old));
        }
        Ok(())
    }

    pub(super) fn audit(&self, limit: u32) -> Result<Value, AdminError> {
        if !(1..=MAX_LISTED).contains(&limit) {
            return Err(AdminError::new(
                ErrorKind::Invalid,
                format!("the limit is {limit}; use 1 to {MAX_LISTED}"),
            ));
        }
        let entry = |(_, (_, time, record)): (String, (u64, u64, Record))| {
            let mut entry = json!(record);
            entry["time"] = time_text(time).into();
            entry
        };
        let entries: Vec<_> =
            self.filing.list(Drawer::Audit, "", limit as usize)?.into_iter().map(entry).collect();
        Ok(json!({"entries": entries}))
    }
}

fn newest_first(number: u64) -> String {
    format!("{:016x}", !number)
}
