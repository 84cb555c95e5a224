//! Taking back all that a player, or everybody, has done since some time.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use worldd_chunk_store::{Author, EditKind, StoreError, WorldReader};
use worldd_protocol::{Refusal, RefusalCode};
use worldd_voxel::{BlockBox, BlockPos, ChunkPos, nearest_name};

use super::undo::{nothing, oldest};
use super::{OPERATOR, Revert, time_text};
use crate::error::{check_chunks, unreadable};

/// Four of the largest edits. Their list takes some hundreds of megabytes.
const MAX_CHUNKS: u64 = 1 << 22;

/// Which edits to take back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rollback {
    since: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    player: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    min: Option<BlockPos>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    max: Option<BlockPos>,
    #[serde(default)]
    pub(crate) dry_run: bool,
}

/// A while ago or a time in UTC, in milliseconds since 1970.
pub fn moment(text: &str, now: u64) -> Result<u64, Refusal> {
    let text = text.trim();
    let millis = |span: Duration| u64::try_from(span.as_millis()).unwrap_or(u64::MAX);
    let midnight = if text.len() == "2026-12-25".len() { "T00:00:00" } else { "" };
    let time = humantime::parse_rfc3339_weak(&(text.to_ascii_uppercase() + midnight));
    match humantime::parse_duration(&text.to_ascii_lowercase()) {
        Ok(span) => Ok(now.saturating_sub(millis(span))),
        Err(_) => time.ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).map(millis).ok_or_else(|| {
            invalid(format!("{text:.80?} is neither a while, such as 2h or 1d 30m, nor a time in UTC, such as 2026-12-25T18:30:00Z"))
        }),
    }
}

impl Rollback {
    /// All edits since a while ago, such as `90s` or `1h 30m`, or since a time in UTC, such as `2026-12-25T18:30:00Z`.
    pub fn since(when: &str) -> Self {
        Self { since: when.into(), player: None, min: None, max: None, dry_run: false }
    }

    /// Only those of a player, by their id or by a name that they have edited under.
    pub fn player(self, player: &str) -> Self {
        Self { player: Some(player.into()), ..self }
    }

    /// Only in a box.
    pub fn within(self, area: BlockBox) -> Self {
        Self { min: Some(area.min()), max: Some(area.max()), ..self }
    }

    /// Counts the cells, and changes none.
    pub fn dry_run(self) -> Self {
        Self { dry_run: true, ..self }
    }

    pub(crate) fn area(&self) -> Result<Option<BlockBox>, Refusal> {
        match (self.min, self.max) {
            (Some(min), Some(max)) => Ok(Some(BlockBox::new(min, max))),
            (None, None) => Ok(None),
            _ => Err(invalid("a rollback takes both min and max, or neither")),
        }
    }

    /// The time to go back to, in milliseconds since 1970.
    pub(crate) fn start(&self, now: u64) -> Result<u64, Refusal> {
        match moment(&self.since, now)? {
            start if start > now => {
                Err(invalid(format!("{} is in the future; times are in UTC", self.since.trim())))
            }
            start => Ok(start),
        }
    }

    /// Plans to take back the edits from the time `since` to the edit `until`.
    pub(crate) fn plan(
        &self,
        reader: &WorldReader<'_>,
        since: u64,
        until: u64,
    ) -> Result<(Revert, Vec<ChunkPos>), Refusal> {
        let first = oldest(reader)?.max(reader.first_edit_since(since).map_err(unreadable)?);
        let complete_since = reader.meta().map_err(unreadable)?.history_since;
        if self.player.is_none() && since < complete_since {
            // The world would come out as a mix of two times.
            return Err(invalid(format!(
                "this world's history reaches back only to {}",
                time_text(complete_since)
            )));
        }
        let author = self.player.as_ref().map(|name| find_author(reader, name.trim(), first)).transpose()?;
        let (area, mut chunks) = (self.area()?.unwrap_or(BlockBox::WORLD), BTreeSet::new());
        let visit = |edit, record| {
            let changed = reader.chunks_of(edit, record)?.into_iter();
            chunks.extend(changed.filter(|pos| area.intersection(pos.bounds()).is_some()));
            Ok(chunks.len() as u64 <= MAX_CHUNKS)
        };
        match author {
            Some(author) => reader.edits_by(author, first..=until, visit),
            None => reader.edits(first..=until, visit),
        }
        .map_err(unreadable)?;
        check_chunks("the rollback", chunks.len() as u64, MAX_CHUNKS)?;
        let (kind, settles) =
            (EditKind::Rollback(first, author), author.is_some() || area != BlockBox::WORLD);
        Ok((Revert { edits: first..=until, author, area, kind, settles }, chunks.into_iter().collect()))
    }
}

/// Names are not unique, so one that several have used is refused, unless only one of them has edited since `first`.
fn find_author(reader: &WorldReader<'_>, typed: &str, first: u64) -> Result<Author, Refusal> {
    let players = reader.names(None).map_err(unreadable)?.into_iter();
    let names: Vec<_> = players
        .map(|(id, name, _)| (Author::Player(id), name))
        .chain([(Author::Operator, OPERATOR.into())])
        .collect();
    let wanted = typed.to_lowercase();
    // An id comes first, since anybody can take another's id as their name.
    if let Some(id) = u128::from_str_radix(&wanted, 16).ok().map(|id| Author::from_bytes(id.to_be_bytes()))
        && wanted.len() == 32
        && names.iter().any(|(author, _)| *author == id)
    {
        return Ok(id);
    }
    let named = names.iter().filter(|(_, name)| name.to_lowercase() == wanted);
    let edits = named.map(|(author, _)| Ok((*author, count_edits(reader, *author, first)?)));
    let edits: BTreeMap<_, _> = edits.collect::<Result<_, StoreError>>().map_err(unreadable)?;
    let active: Vec<_> = edits.iter().filter(|(_, edits)| **edits > 0).collect();
    match (&active[..], edits.keys().next()) {
        (&[(author, _)], _) | ([], Some(author)) => Ok(*author),
        ([], None) => {
            let nearest = nearest_name(typed, names.iter().map(|(_, name)| name.as_str()));
            let hint = nearest.map_or(String::new(), |name| format!("; did you mean {name:?}?"));
            Err(nothing(format!("nobody has edited this world as {typed:.80?}{hint}")))
        }
        _ => {
            let ids: Vec<_> =
                active.iter().take(20).map(|(author, edits)| format!("{author} ({edits} edits)")).collect();
            Err(invalid(format!(
                "{} players have edited as {typed:?} in that time; name one by id: {}",
                active.len(),
                ids.join(", ")
            )))
        }
    }
}

fn count_edits(reader: &WorldReader<'_>, author: Author, first: u64) -> Result<u64, StoreError> {
    let mut count = 0;
    reader.edits_by(author, first..=u64::MAX, |_, _| {
        count += 1;
        Ok(true)
    })?;
    Ok(count)
}

fn invalid(reason: impl ToString) -> Refusal {
    Refusal::new(RefusalCode::Invalid, reason)
}
