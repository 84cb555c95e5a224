//! What a room's scripts keep outside Luau, and what they ask of the host.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use worldd_data::{Event, PlayerValues, StorageOp};
use worldd_edit::Op;
use worldd_scene::Query;
use worldd_schema::NodeId;
use worldd_sim::Allowance;
use worldd_voxel::PlayerId;

use crate::ScriptLimits;

/// The events that a room may record in a second.
pub const EVENTS_PER_SECOND: f64 = 1000.0;

const SECOND: Duration = Duration::from_secs(1);

/// Something that a script waits for.
#[derive(Debug)]
pub enum Errand {
    /// A bulk edit.
    Edit(Vec<Op>),
    /// The undoing of one.
    Undo(u64),
    /// Something with the game's own values.
    Storage(StorageOp),
    /// Something that a test does with a player's values.
    PlayerStorage(PlayerId, StorageOp),
    /// Something with rooms, as the host reads it.
    Rooms(Value),
    /// Something with a test's players, as the test's runner reads it.
    Test(Value),
}

/// What came of an [`Errand`].
pub type Reply = Result<Value, Failure>;

/// Why an errand was refused.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// The cause, for programs.
    pub code: String,
    /// The cause, for people.
    pub message: String,
}

pub struct Desk {
    pub limits: ScriptLimits,
    pub errands: Vec<(u64, Errand)>,
    pub last_errand: u64,
    pub unanswered: usize,
    pub guests: BTreeMap<PlayerId, Guest>,
    pub events: Vec<Event>,
    pub recording: Allowance,
    /// The scene's query for each that the script has declared.
    pub queries: Vec<Query>,
    /// What the call at hand has spawned.
    pub spawned: Vec<NodeId>,
    /// Whether that call may read nodes that are on their way out.
    pub sees_the_leaving: bool,
    /// What the scene took when it was last measured, and what scripts may have added since.
    pub scene_bytes: usize,
    pub added_bytes: usize,
}

/// A player who is in the room, or about to be.
pub struct Guest {
    pub values: PlayerValues,
    pub is_operator: bool,
    /// What the room before sent along, until `join` has had it.
    pub data: Value,
    pub reads: Allowance,
    pub writes: Allowance,
}

impl Failure {
    /// One whose code is the JSON name of a variant.
    pub fn new(code: impl Serialize, message: impl ToString) -> Self {
        Self {
            code: serde_json::json!(code).as_str().unwrap_or("failed").into(),
            message: message.to_string(),
        }
    }
}

impl Desk {
    pub fn new(limits: ScriptLimits) -> Self {
        Self {
            limits,
            errands: Vec::new(),
            last_errand: 0,
            unanswered: 0,
            guests: BTreeMap::new(),
            events: Vec::new(),
            recording: Allowance::new(EVENTS_PER_SECOND, SECOND),
            queries: Vec::new(),
            spawned: Vec::new(),
            sees_the_leaving: false,
            scene_bytes: 0,
            added_bytes: 0,
        }
    }

    pub fn admit(&mut self, id: PlayerId, values: PlayerValues, is_operator: bool, data: Value) {
        let rates =
            [self.limits.storage.player_reads_per_second, self.limits.storage.player_writes_per_second];
        let [reads, writes] = rates.map(|rate| Allowance::new(rate.into(), SECOND));
        self.guests.insert(id, Guest { values, is_operator, data, reads, writes });
    }
}
