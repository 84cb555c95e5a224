//! The JSON of the HTTP API, shared by the routes and by the commands that call them.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use worldd_host::{AdminReply, Clipboard};
use worldd_voxel::{BlockBox, BlockPos, ChunkPos, ContentHash};

use crate::{CellHistory, Error, JobInfo, Light};

/// The header in which an export says what it wrote, as JSON.
pub const REPORT_HEADER: &str = "worldd-report";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BoxBody {
    pub min: BlockPos,
    pub max: BlockPos,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SpawnBody {
    pub at: BlockPos,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ChunksBody {
    pub chunks: Vec<ChunkPos>,
}

#[derive(Serialize, Deserialize)]
pub struct BlockAnswer {
    pub block: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub light: Option<Light>,
}

#[derive(Serialize, Deserialize)]
pub struct EditAnswer {
    pub edit: u64,
    pub changed: u64,
    pub skipped: u64,
}

#[derive(Serialize, Deserialize)]
pub struct JobsAnswer {
    pub jobs: Vec<JobInfo>,
}

#[derive(Serialize, Deserialize)]
pub struct HistoryAnswer {
    pub changes: Vec<CellHistory>,
}

#[derive(Serialize, Deserialize)]
pub struct PregenAnswer {
    pub generated: u64,
    pub non_empty_chunks: u64,
}

#[derive(Serialize, Deserialize)]
pub struct HashesAnswer {
    pub hashes: Vec<ContentHash>,
}

#[derive(Serialize, Deserialize)]
pub struct ErrorAnswer {
    pub error: Error,
}

/// A reply as its route, and the command's `--json`, show it.
pub fn to_json(reply: AdminReply) -> Value {
    match reply {
        AdminReply::Info(info) => json!(info),
        AdminReply::Cell(key, light) => json!(BlockAnswer { block: key.to_string(), light }),
        AdminReply::Edited(ack) => {
            json!(EditAnswer { edit: ack.edit, changed: ack.changed, skipped: ack.skipped })
        }
        AdminReply::Clipboard(clipboard) => {
            let Clipboard { bounds, non_air, nodes, lost, has_air, colors, encoded } = &*clipboard;
            let (min, max, blocks) = (bounds.min(), bounds.max(), BASE64_STANDARD.encode(encoded));
            let mut answer = json!({"min": min, "max": max, "non_air": non_air, "nodes": nodes});
            (answer["lost"], answer["colors"], answer["blocks"]) =
                (json!(lost), json!(colors), blocks.into());
            if let Some(has_air) = has_air {
                answer["has_air"] = json!(has_air);
            }
            answer
        }
        AdminReply::Jobs(jobs) => json!(JobsAnswer { jobs }),
        AdminReply::History(changes) => json!(HistoryAnswer { changes }),
        AdminReply::File(_, report) => json!(report),
        AdminReply::Png(bytes) | AdminReply::Bytes(bytes) => json!({"bytes": bytes.len()}),
        AdminReply::Json(answer) => answer,
        AdminReply::Table(states) => {
            let states = states.iter().map(|(key, state)| json!({"key": key.as_str(), "state": **state}));
            json!({"blocks": states.collect::<Vec<_>>()})
        }
        AdminReply::Pregenerated { generated, non_empty } => {
            json!(PregenAnswer { generated, non_empty_chunks: non_empty })
        }
        AdminReply::Ran => json!({}),
        AdminReply::Census(census) => json!(census),
        AdminReply::Hashes(hashes) => json!(HashesAnswer { hashes }),
        AdminReply::Stats(stats) => json!(stats),
        AdminReply::Verified(verified) => json!(verified),
    }
}

impl From<BlockBox> for BoxBody {
    fn from(area: BlockBox) -> Self {
        Self { min: area.min(), max: area.max() }
    }
}

impl From<BoxBody> for BlockBox {
    fn from(body: BoxBody) -> Self {
        Self::new(body.min, body.max)
    }
}
