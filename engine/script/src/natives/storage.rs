//! Stored values and analytics.

use mlua::Result;
use worldd_data::{Event, EventKind, StorageError, StorageOp};
use worldd_voxel::PlayerId;

use super::Natives;
use crate::budget::charge;
use crate::plain::{Node, Outcome};
use crate::{Errand, Failure, Plain, Reply};

/// Writing an event down, and counting it.
const RECORD_STEPS: u64 = 100;

type Recorded = (Option<Node>, Plain, Plain, Plain, f64, Plain, Plain);

pub fn add(natives: &Natives<'_>) -> Result<()> {
    natives.add("storage", |cx, op: Plain| cx.ask(Errand::Storage(read_op(&op)?)))?;
    natives.add("player_storage", |cx, (id, op): (String, Plain)| {
        let (op, now, limits) = (read_op(&op)?, cx.now(), cx.desk.limits.storage);
        let guest = PlayerId::from_hex(&id)
            .and_then(|id| cx.desk.guests.get_mut(&id))
            .ok_or("that player has left the room")?;
        let (allowance, rate) = match op.writes() {
            true => (&mut guest.writes, limits.player_writes_per_second),
            false => (&mut guest.reads, limits.player_reads_per_second),
        };
        charge(500)?;
        let outcome = match allowance.take(1.0, now) {
            true => op.run(&mut guest.values, limits.of_player()),
            false => Err(StorageError::too_fast(&op, rate)),
        };
        Ok(<(Plain, Plain)>::from(answer(outcome.map_err(|error| Failure::new(error.code, error.message)))))
    })?;
    natives.add("record", |cx, (player, kind, name, detail, value, fields, run): Recorded| {
        let field = |(name, value): &(Plain, Plain)| Ok((name.text()?.to_owned(), label(value)?));
        let event = Event {
            player: player.map(|node| cx.need_player(node)).transpose()?,
            kind: kind.parse()?,
            name: name.text()?.into(),
            detail: label(&detail)?,
            value,
            run: label(&run)?,
            fields: fields.entries()?.iter().map(field).collect::<Outcome<_>>()?,
            ..Event::default()
        };
        event.check()?;
        if event.player.is_none() && event.kind != EventKind::Custom {
            return Err("this needs a player; only analytics.event takes none".into());
        }
        charge(RECORD_STEPS)?;
        let now = cx.now();
        if !cx.desk.recording.take(1.0, now) {
            return Err(
                format!("a room may record {} events a second", crate::desk::EVENTS_PER_SECOND).into()
            );
        }
        cx.desk.events.push(event);
        Ok(())
    })
}

/// A result and a failure, of which one is `nil`.
pub fn answer(reply: Reply) -> [Plain; 2] {
    match reply {
        Ok(result) => [result.into(), Plain::Nil],
        Err(Failure { code, message }) => {
            [Plain::Nil, Plain::record([("code", code.into()), ("message", message.into())])]
        }
    }
}

pub fn read_op(op: &Plain) -> Outcome<StorageOp> {
    for (key, is_text) in [("prefix", true), ("cursor", true), ("version", false), ("limit", false)] {
        let check = |it: &Plain| if is_text { it.text().map(drop) } else { it.whole::<u64>().map(drop) };
        op.get(key).unless_nil().map(check).transpose().map_err(|cause| format!("{key}: {cause}"))?;
    }
    Ok(serde_json::from_value(op.to_json()?)?)
}

fn label(given: &Plain) -> Outcome<String> {
    match given {
        Plain::Nil => Ok(String::new()),
        Plain::Number(number) => Ok(number.to_string()),
        Plain::Bool(flag) => Ok(flag.to_string()),
        _ => given.text().map(str::to_owned),
    }
}
