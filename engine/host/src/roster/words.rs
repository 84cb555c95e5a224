//! Requests and their answers in words, for the chat, the command line and the audit log. What users have typed stays quoted.

use std::fmt;

use serde_json::{Value, json};

use super::AccessOp;

impl fmt::Display for AccessOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let op = json!(self);
        f.write_str(text(&op["op"]))?;
        let mut fields =
            op.as_object().into_iter().flatten().filter(|(key, value)| *key != "op" && !value.is_null());
        fields.try_for_each(|(key, value)| write!(f, " {key}={value}"))
    }
}

impl AccessOp {
    /// Its answer, for people.
    pub fn describe(&self, answer: &Value) -> String {
        let player = who(answer);
        match self {
            Self::Players {} => lines(&answer["players"], "nobody is playing", |it| {
                let muted = if it["muted"] == true { ", muted" } else { "" };
                format!(
                    "{}: {} in {}, from {}{muted}",
                    who(it),
                    text(&it["role"]),
                    text(&it["room"]),
                    text(&it["address"])
                )
            }),
            Self::Roles {} => lines(&answer["players"], "nobody has been given a role", account),
            Self::Player { .. } | Self::Role { .. } | Self::Enrol { .. } => account(answer),
            Self::Rebind { .. } => format!("{player} now has the key {}", text(&answer["key"])),
            Self::Erase { .. } => format!("{} is erased", text(&answer["id"])),
            Self::Kick { .. } => format!("{player} is kicked"),
            Self::Mute { .. } => format!("{player} is muted{}", terms(&answer["mute"])),
            Self::Unmute { .. } => format!("{player} may talk"),
            Self::Bans {} => lines(&answer["bans"], "nobody is banned", ban),
            Self::Ban { .. } => ban(answer),
            Self::Unban { .. } => format!("{player} is no longer banned"),
            Self::AllowList {} => {
                format!("{}\n{}", enforcement(answer), lines(&answer["players"], "nobody is on it", who))
            }
            Self::EnforceList { .. } => enforcement(answer).into(),
            Self::Allow { .. } => format!("{player} is on the allow list"),
            Self::Disallow { .. } => format!("{player} is off the allow list"),
            Self::Regions { .. } => lines(&answer["regions"], "no region is protected", region),
            Self::Protect { .. } | Self::Trust { .. } | Self::Untrust { .. } => region(answer),
            Self::Unprotect { .. } => format!("{} is no longer protected", text(&answer["name"])),
            Self::Announce { .. } => format!("told {} players", answer["players"]),
            Self::Audit { .. } => lines(&answer["entries"], "the audit log is empty", |it| {
                format!(
                    "{} {} {}: {}",
                    text(&it["time"]),
                    it["actor"],
                    text(&it["act"]),
                    text(&it["outcome"])
                )
            }),
            Self::LoadTest { .. } => {
                format!("{} takes bots until {}", text(&answer["world"]), text(&answer["expires"]))
            }
        }
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("none")
}

fn lines(list: &Value, empty: &str, line: impl Fn(&Value) -> String) -> String {
    let lines: Vec<_> = list.as_array().into_iter().flatten().map(line).collect();
    if lines.is_empty() { empty.into() } else { lines.join("\n") }
}

fn who(it: &Value) -> String {
    let id = text(it.get("id").unwrap_or(&it["target"]));
    if it["name"].is_string() { format!("{} ({id})", it["name"]) } else { id.into() }
}

fn terms(sanction: &Value) -> String {
    let until = sanction["until"].as_str().map_or(String::new(), |until| format!(" until {until}"));
    let reason =
        Some(&sanction["reason"]).filter(|it| *it != "").map_or(String::new(), |it| format!(", for {it}"));
    format!("{until} by {}{reason}", sanction["by"])
}

fn ban(it: &Value) -> String {
    format!("{} is banned{}", who(it), terms(it))
}

fn account(it: &Value) -> String {
    let mut line = format!("{}: {}", who(it), it["role"].as_str().unwrap_or("no role of their own"));
    line.extend((it["allowed"] == true).then_some("; on the allow list"));
    line.extend(it["mute"].is_object().then(|| format!("; muted{}", terms(&it["mute"]))));
    line.extend(it["ban"].is_object().then(|| format!("; banned{}", terms(&it["ban"]))));
    line
}

fn enforcement(it: &Value) -> &'static str {
    if it["enforced"] == true {
        "only the allow list and staff may join"
    } else {
        "the allow list is not enforced"
    }
}

fn region(it: &Value) -> String {
    let corner = |name: &str| it[name].to_string().replace(['[', ']'], "");
    let members = it["members"].as_array().map_or(0, Vec::len);
    format!(
        "{}: {} to {}, for {}s and {members} members",
        text(&it["name"]),
        corner("min"),
        corner("max"),
        text(&it["role"])
    )
}
