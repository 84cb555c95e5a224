//! Settings from environment variables. `WORLDD_GUESTS_REACH` sets `guests.reach`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use worldd_voxel::nearest_name;

use super::file::{known_keys, spell};
use super::invalid;
use crate::{Config, Error};

const PREFIX: &str = "WORLDD_";
const CONFIG_FILE: &str = "WORLDD_CONFIG";

/// Names that resemble settings, and belong to the log, the clients, the build or the tests.
const OTHERS: [&str; 8] =
    ["LOG", "LOG_FORMAT", "CONFIG", "ADMIN_TOKEN", "CACHE", "SEEDS", "VIEWER", "WALKING_VECTORS"];

/// By name in upper case. One that is empty counts as not set.
type Variables = BTreeMap<String, OsString>;

impl Config {
    /// What a command runs with, but for its flags: a file, or else that of `WORLDD_CONFIG`, under the environment.
    pub(crate) fn load(file: Option<&Path>) -> Result<Self, Error> {
        let mut variables = ours(std::env::vars_os());
        let file = file.map(PathBuf::from).or(variables.remove(CONFIG_FILE).map(PathBuf::from));
        overlay(file.map_or(Ok(Self::default()), Self::read)?, &variables)
    }

    /// A line for each variable that seems meant as a setting, and is none. It is no error, since a container's
    /// platform makes up such names too.
    pub(crate) fn stray_variables() -> Vec<String> {
        strays(&ours(std::env::vars_os()))
    }
}

fn ours(all: impl IntoIterator<Item = (OsString, OsString)>) -> Variables {
    let named = all.into_iter().map(|(name, value)| (name.to_string_lossy().to_ascii_uppercase(), value));
    named.filter(|(name, value)| name.starts_with(PREFIX) && !value.is_empty()).collect()
}

fn variable(key: &str) -> String {
    format!("{PREFIX}{}", key.replace('.', "_").to_ascii_uppercase())
}

fn overlay(mut config: Config, variables: &Variables) -> Result<Config, Error> {
    let mut used = Vec::new();
    for key in known_keys() {
        let name = variable(&key);
        let Some(value) = variables.get(&name) else { continue };
        let text = value.to_str().ok_or_else(|| invalid(format!("{name} is not text in UTF-8")))?;
        config = with(&config, &key, text.trim()).map_err(|cause| invalid(format!("{name}: {cause}")))?;
        used.push(name);
    }
    let blame = |error: Error| invalid(format!("{error} (the environment sets {})", used.join(", ")));
    config.check().map_err(blame).map(|()| config)
}

/// A variable has no type, so each reading of it is tried in turn.
fn with(config: &Config, key: &str, text: &str) -> Result<Config, String> {
    let mut all = serde_json::to_value(config).map_err(|error| error.to_string())?;
    let (pointer, mut first_error) = (format!("/{}", key.replace('.', "/")), None);
    for reading in readings(text) {
        *all.pointer_mut(&pointer).ok_or("it can be set only in the file")? = reading;
        match Config::deserialize(&all) {
            Ok(config) => return Ok(config),
            Err(error) => _ = first_error.get_or_insert(error),
        }
    }
    Err(first_error.map_or_else(String::new, |error| error.to_string()))
}

fn readings(text: &str) -> impl Iterator<Item = Value> {
    let as_toml = text.parse::<toml::Value>().ok().filter(|value| !value.is_datetime());
    // JSON would turn `nan` into null, which unsets a key.
    let as_toml = as_toml.and_then(|value| serde_json::to_value(value).ok()).filter(|value| !value.is_null());
    let switch = match &*text.to_ascii_lowercase() {
        "true" | "on" | "yes" | "1" => Some(true.into()),
        "false" | "off" | "no" | "0" => Some(false.into()),
        _ => None,
    };
    let list = text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect();
    [as_toml, Some(text.into()), switch, Some(spell(text).into()), Some(list)].into_iter().flatten()
}

fn strays(variables: &Variables) -> Vec<String> {
    let known: Vec<_> = known_keys().iter().map(|key| variable(key).split_off(PREFIX.len())).collect();
    let names = || known.iter().map(String::as_str);
    let complaint = |name: &String| {
        let typed = &name[PREFIX.len()..];
        let is_known = names().chain(OTHERS).any(|known| known == typed);
        let nearest = nearest_name(typed, names()).filter(|_| !is_known)?;
        Some(format!("{name} is not a setting; did you mean {PREFIX}{nearest}?"))
    };
    variables.keys().filter_map(complaint).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(pairs: &[(&str, &str)]) -> Variables {
        ours(pairs.iter().map(|(name, value)| (name.into(), value.into())))
    }

    #[test]
    fn each_kind_of_value_is_read_as_people_write_it() {
        let variables = set(&[
            ("WORLDD_TICK_RATE", " 30\r"),
            ("worldd_guests_reach", "5"),
            ("WORLDD_GUESTS_ENABLED", "Yes"),
            ("WORLDD_WORLD_LIGHT", "0"),
            ("WORLDD_WORLD_NAME", "1999"),
            ("WORLDD_WORLD_SEED", "-7"),
            ("WORLDD_LISTEN", "[::1]:7"),
            ("WORLDD_DATA", "a, b"),
            ("WORLDD_WALKING_MODE", "No-Clip"),
            ("WORLDD_WEB_HOSTS", "a.example.org, b.example.org,"),
            ("WORLDD_TLS_PROXIES", "['10.0.0.0/8']"),
            ("WORLDD_LIMITS_EXEMPT", "[]"),
            ("WORLDD_HTTP", ""),
            ("VIEW_RADIUS", "1"),
        ]);
        let file = "tick_rate = 30\nlisten = '[::1]:7'\ndata = 'a, b'\nwalking.mode = 'no_clip'\n\
                    guests = {reach = 5.0, enabled = true}\nworld = {light = false, name = '1999', seed = -7}\n\
                    web.hosts = ['a.example.org', 'b.example.org']\ntls.proxies = ['10.0.0.0/8']\nlimits.exempt = []";
        assert_eq!(overlay(Config::default(), &variables).unwrap(), toml::from_str(file).unwrap());
    }

    #[test]
    fn every_key_has_a_variable_of_its_own() {
        let keys = known_keys();
        let names: BTreeMap<_, _> = keys.iter().map(|key| (variable(key), key)).collect();
        assert_eq!(names.len(), keys.len());
        assert!(OTHERS.iter().all(|other| !names.contains_key(&format!("{PREFIX}{other}"))));
    }

    #[test]
    fn a_mistake_names_its_variable() {
        for (name, value, part) in [
            ("WORLDD_TICK_RATE", "fast", "expected u16"),
            ("WORLDD_TICK_RATE", "5", "from 15 to 60"),
            ("WORLDD_SEND_RATE", "nan", "expected u16"),
            ("WORLDD_GUESTS_UNDO", "maybe", "expected a boolean"),
        ] {
            let error = overlay(Config::default(), &set(&[(name, value)])).unwrap_err().message;
            assert!(error.contains(name) && error.contains(part), "{error}");
        }
        let names = ["WORLDD_TICKRATE", "WORLDD_TICK_RATE", "WORLDD_LOG", "WORLDD_BIN", "WORLDD_SAMPLES"];
        assert_eq!(
            strays(&set(&names.map(|name| (name, "1")))),
            ["WORLDD_TICKRATE is not a setting; did you mean WORLDD_TICK_RATE?"]
        );
    }
}
