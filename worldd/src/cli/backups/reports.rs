//! What the commands for backups and damage print.

use indicatif::DecimalBytes;
use serde_json::{Value, json};
use worldd_chunk_store::Repair;

use crate::Verified;
use crate::cli::Report;

pub fn backed_up(made: Value) -> Report {
    let mut lines = vec![format!(
        "backup {} holds {}, {}; {} were new",
        text(&made["id"]),
        names(&made["worlds"]),
        if made["keys"] == true { "and the server's keys" } else { "without the server's keys" },
        size(&made["added_bytes"])
    )];
    lines
        .extend((made["rewritten"] != 0).then(|| format!("wrote {} damaged files again", made["rewritten"])));
    lines.extend(items(&made["pruned"]).next().map(|_| format!("pruned {}", names(&made["pruned"]))));
    let damage = (made["damaged"] != 0).then(|| {
        format!(
            "the store has {} damaged records, and so has this backup; run `worldd verify`",
            made["damaged"]
        )
    });
    let unpruned =
        made["prune_error"].as_str().map(|error| format!("the backup is made, but none was pruned: {error}"));
    Report { failure: damage.or(unpruned), ..Report::new(lines.join("\n"), made) }
}

pub fn listed(list: Value) -> Report {
    let line = |backup: &Value| {
        let (id, origin) = (text(&backup["id"]), text(&backup["origin"]));
        let mut line =
            format!("{id}  of {origin}  {:>10}  {}", size(&backup["bytes"]), names(&backup["worlds"]));
        line.extend((backup["keys"] == true).then_some("; with keys"));
        line.extend((backup["damaged"] != 0).then(|| format!("; {} damaged records", backup["damaged"])));
        line
    };
    let mut lines: Vec<_> = items(&list["backups"]).map(line).collect();
    lines.extend(items(&list["unreadable"]).map(|it| format!("{}  {}", text(&it["id"]), text(&it["cause"]))));
    lines.sort();
    if lines.is_empty() {
        let unset = "the daemon has no backup.target".into();
        lines.push(list["source"].as_str().map_or(unset, |source| format!("there is no backup in {source}")));
    }
    lines.extend(list["schedule"]["error"].as_str().map(Into::into));
    lines.extend(list["schedule"]["next"].as_str().map(|next| format!("the next is due at {next}")));
    let unreadable = items(&list["unreadable"]).count();
    let failure = (unreadable > 0).then(|| format!("{unreadable} of the backups can't be restored whole"));
    Report { failure, ..Report::new(lines.join("\n"), list) }
}

pub fn restored(done: Value, is_whole: bool) -> Report {
    let when = format!("as of {}, from the backup {}", text(&done["time"]), text(&done["backup"]));
    let has = |field: &str| done[field].as_u64().filter(|count| *count > 0);
    let mut lines = vec![match done["edit"].as_u64() {
        Some(edit) => format!("edit {edit} changed {} blocks, and the box is {when}", done["changed"]),
        None => format!("restored {} {when}; {} chunks checked", names(&done["worlds"]), done["chunks"]),
    }];
    lines.extend(has("undone_edits").map(|count| format!("{count} later edits were taken back")));
    lines.extend(
        has("skipped_chunks").map(|count| format!("{count} chunks were not generated yet then, and stay")),
    );
    if is_whole && done["keys"] != true {
        lines.push(
            "it has no keys, so the daemon will make a new certificate, admin token and token key".into(),
        );
    }
    let failure = has("damaged").map(|count| {
        format!("{count} records were damaged before that backup was made; mend them with `worldd verify --repair`")
    });
    Report { failure, ..Report::new(lines.join("\n"), done) }
}

/// Of a check, with what was mended before it.
pub fn verified(found: Value) -> Report {
    let mut lines = Vec::new();
    if let Some(old) = found["rebuilt"]["set_aside"].as_str() {
        let count = &found["rebuilt"]["from_backup"];
        lines.push(format!(
            "the database was made anew, with {count} records from a backup; the old files are in {old}"
        ));
    }
    lines.extend(items(&found["mended"]).map(|mended| {
        let how = match (mended["backup"].as_str(), mended["exact"] == true) {
            (Some(id), true) => format!("from the backup {id}"),
            (Some(id), false) => format!("as it was in the backup {id}; any later change to it is lost"),
            (None, true) => "by making it anew".into(),
            (None, false) => "by generating it afresh; what was built there is lost".into(),
        };
        format!("mended {} {how}", text(&mended["place"]))
    }));
    lines.extend(found["kept"].as_str().map(|path| format!("the damaged bytes are in {path}")));
    let Verified { chunks, nodes, damaged, places, .. } =
        serde_json::from_value(found.clone()).unwrap_or_default();
    lines.extend(places.iter().map(ToString::to_string));
    lines.push(format!("{chunks} chunks and {nodes} nodes checked, {damaged} records damaged"));
    let mend = match found["repaired"].is_null() {
        true => "mend them with `worldd verify --repair --from SOURCE`",
        false => "name backups that have them with --from, let chunks be generated afresh with --regenerate",
    };
    let failure = places.first().map(|first| {
        format!("{damaged} damaged; first, {first}. They are kept as they are: {mend}, or give them up with `worldd repair`")
    });
    Report { failure, ..Report::new(lines.join("\n"), found) }
}

pub fn repaired(repair: &Repair) -> Report {
    let mut text =
        String::from(if repair.log_cut { "the edits after the damage in the log are lost\n" } else { "" });
    for (world, Verified { damaged, places, .. }) in &repair.dropped {
        text.extend(places.iter().map(|damage| format!("{damage}\n")));
        text += &format!("dropped {damaged} damaged records of the world {world:?}\n");
    }
    let set_aside = repair.set_aside.as_ref().map(|path| path.display().to_string());
    text += &set_aside.as_ref().map_or("nothing is damaged, so nothing was changed".into(), |path| {
        format!("the old files are in {path}")
    });
    Report::new(
        text,
        json!({"repaired": set_aside.is_some(), "log_cut": repair.log_cut, "dropped": repair.dropped, "set_aside": set_aside}),
    )
}

pub fn trimmed(done: Value, is_dry: bool) -> Report {
    let share = format!("{} of {} stored chunks", done["dropped"], done["chunks"]);
    let freed = size(&done["freed_bytes"]);
    Report::new(
        if is_dry { format!("would drop {share}") } else { format!("dropped {share}, which freed {freed}") },
        done,
    )
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().escape_debug().collect::<String>().replace("\\'", "'")
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn names(list: &Value) -> String {
    let names: Vec<_> = items(list).map(text).collect();
    if names.is_empty() { "no world".into() } else { names.join(", ") }
}

fn size(bytes: &Value) -> String {
    DecimalBytes(bytes.as_u64().unwrap_or(0)).to_string()
}
