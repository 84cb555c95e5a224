//! Reads a scenario's TOML. As in the daemon's own files, keys may be in any letter case, and have `-` for `_`.

use std::fs::File;
use std::io::Read;

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use super::Settings;
use super::number::Weight;
use crate::args::Usage;
use crate::net::Transport;

const MAX_FILE_BYTES: u64 = 1 << 20;

pub fn read(path: &str) -> Result<String, Usage> {
    let mut text = String::new();
    match File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_string(&mut text)) {
        Ok(bytes) if bytes as u64 > MAX_FILE_BYTES => {
            Err(Usage(format!("{path} is over 1 MiB, so it is no scenario")))
        }
        Ok(_) => Ok(text
            .trim_start_matches('\u{feff}')
            .replace("\r\n", "\n")
            .replace('\r', "\n")
            .replace('\u{a0}', " ")),
        Err(error) => Err(Usage(format!("can't read {path} as text in UTF-8: {error}"))),
    }
}

pub fn parse(text: &str) -> Result<Settings, String> {
    let explain = |mut error: toml::de::Error| {
        error.set_input(Some(text));
        error.to_string().trim_end().to_owned()
    };
    let mut root = DeTable::parse(text).map_err(explain)?;
    respell(root.get_mut())?;
    let mut settings = Settings::deserialize(Deserializer::from(root)).map_err(explain)?;
    if settings.transports.is_empty() {
        settings.transports.insert(Transport::Quic, Weight::default());
    }
    if !settings.behaviours.values().any(|behaviour| behaviour.weight.0 > 0.0) {
        return Err("it has no behaviour with a weight; add one, such as [behaviours.walker]".into());
    }
    if !settings.transports.values().any(|weight| weight.0 > 0.0) {
        return Err("every transport has the weight 0".into());
    }
    for (name, behaviour) in &settings.behaviours {
        behaviour.check().map_err(|problem| format!("behaviours.{name}: {problem}"))?;
    }
    settings
        .network
        .link()
        .iter()
        .try_for_each(|link| link.check())
        .map_err(|problem| format!("network: {problem}"))?;
    Ok(settings)
}

fn respell(table: &mut DeTable<'_>) -> Result<(), String> {
    for (typed, mut value) in std::mem::take(table) {
        let key =
            typed.get_ref().trim().to_lowercase().replace(['-', ' '], "_").replace("behaviors", "behaviours");
        match (&*key, value.get_mut()) {
            // These names are the game's.
            ("fields", _) => {}
            ("walk", DeValue::String(word)) => *word = word.trim().to_lowercase().into(),
            (_, DeValue::Table(inner)) => respell(inner)?,
            (_, DeValue::Array(items)) => {
                for item in items.iter_mut() {
                    if let DeValue::Table(inner) = item.get_mut() {
                        respell(inner)?;
                    }
                }
            }
            _ => {}
        }
        if table.insert(Spanned::new(typed.span(), key.clone().into()), value).is_some() {
            return Err(format!("{key} is given twice, in two spellings"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::{BUILT_IN, Walk};

    #[test]
    fn every_built_in_scenario_is_valid() {
        BUILT_IN.iter().for_each(|(name, text)| _ = parse(text).expect(name));
    }

    #[test]
    fn keys_and_words_may_be_spelled_loosely_but_a_games_names_stay() {
        let text = "View-Radius = 3\n[TRANSPORTS]\nWebSocket = 2\n[behaviors.a]\nWalk = ' Crowd'\n\
                    commands = [{ Name = 'Go', every_seconds = 1, fields = { HowFar = 1 } }]";
        let settings = parse(text).unwrap();
        assert_eq!((settings.view_radius.unwrap().0, settings.transports[&Transport::WebSocket].0), (3, 2.0));
        let behaviour = &settings.behaviours["a"];
        assert_eq!((behaviour.walk, &*behaviour.commands[0].name), (Walk::Crowd, "Go"));
        assert!(format!("{:?}", behaviour.commands).contains("HowFar"));
    }

    #[test]
    fn mistakes_are_named() {
        for (text, words) in [
            ("", "no behaviour"),
            ("[behaviours.a]\nweight = 0", "no behaviour"),
            ("[behaviours.a]\nweight = -1", "line 2"),
            ("[behaviours.a]\nwalk = 'run'", "`outward`"),
            ("[behaviours.a]\nedits = 1", "`edits_per_second`"),
            ("[behaviours.a]\nedits_per_second = nan", "from 0 to 20"),
            ("[behaviours.a]\nshare_cells = true", "need edits_per_second"),
            ("[behaviours.a]\nchat = { every_seconds = 0, lines = ['a'] }", "from 0.05"),
            ("[behaviours.a]\nchat = { every_seconds = 1, lines = [] }", "behaviours.a: chat.lines is empty"),
            ("[behaviours.a]\nrejoin = { every_seconds = 1, away_seconds = 1 }", "must be less"),
            ("[behaviours.a]\nmatch = { say = 'arena', every_seconds = 2, stay_seconds = 1 }", "/join arena"),
            ("players = 1.5\n[behaviours.a]", "not a whole number"),
            ("players = 1\nPLAYERS = 2\n[behaviours.a]", "given twice"),
            ("transports.tcp = 1\n[behaviours.a]", "`websocket`"),
            ("transports.quic = 0\n[behaviours.a]", "the weight 0"),
            ("network.loss = 5\n[behaviours.a]", "such as 0.01"),
            ("require = ['edit_ack_ms.p98 < 1']\n[behaviours.a]", "edit_ack_ms.p99"),
        ] {
            let problem = parse(text).expect_err(text);
            assert!(problem.contains(words), "{problem}");
        }
    }
}
