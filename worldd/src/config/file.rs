//! Reading a config file, in any of the spellings that people and their editors give it.

use std::path::Path;

use toml::{Table, Value};
use worldd_voxel::nearest_name;

use crate::Config;
use crate::data_dir::read_text;

pub fn read_table(path: &Path) -> Result<Table, String> {
    let text = read_text(path).map_err(|error| format!("can't read it: {error}"))?;
    let table = text.parse().map_err(|error: toml::de::Error| error.to_string())?;
    canonical(table, "", &known_keys())
}

/// Spells each key as the reference does, and refuses one that it does not have.
fn canonical(table: Table, prefix: &str, known: &[String]) -> Result<Table, String> {
    let mut spelled = Table::new();
    for (typed, value) in table {
        let key = spell(&typed);
        let path = format!("{prefix}{key}");
        let is_section =
            known.iter().any(|name| name.strip_prefix(&path).is_some_and(|rest| rest.starts_with('.')));
        let value = match value {
            Value::Table(section) if is_section => {
                Value::Table(canonical(section, &format!("{path}."), known)?)
            }
            _ if is_section => {
                return Err(format!("{path} is a section: write [{path}] and put its keys below"));
            }
            Value::String(word) if path == "walking.mode" => Value::String(spell(&word)),
            value if known.contains(&path) && !key.contains('.') => value,
            _ => return Err(unknown_key(&path, &key, known)),
        };
        if spelled.insert(key, value).is_some() {
            return Err(format!("{path} is given twice"));
        }
    }
    Ok(spelled)
}

pub fn spell(typed: &str) -> String {
    typed.trim().to_ascii_lowercase().replace('-', "_")
}

fn unknown_key(path: &str, key: &str, known: &[String]) -> String {
    let names = || known.iter().map(String::as_str);
    let last_part = |name: &str| name.rsplit('.').next().unwrap_or(name).to_owned();
    let misplaced = |key: &str| names().find(|name| last_part(name) == key);
    let sections = names().filter_map(|name| Some(name.split_once('.')?.0));
    let parts: Vec<_> = names().map(last_part).collect();
    let nearest = misplaced(key)
        .or_else(|| nearest_name(path, names().chain(sections)))
        .or_else(|| misplaced(nearest_name(key, parts.iter().map(String::as_str))?));
    match nearest {
        Some(nearest) => format!("there is no key {path:?}; did you mean {nearest:?}?"),
        None => format!("there is no key {path:?}; the keys are {}", known.join(", ")),
    }
}

/// Every key, as `key` or `section.key`. JSON keeps the unset ones, which TOML would leave out.
pub fn known_keys() -> Vec<String> {
    let defaults = serde_json::to_value(Config::default()).expect("a config is plain data");
    let keys = |(name, value): (&String, &serde_json::Value)| match value.as_object() {
        Some(section) => section.keys().map(|key| format!("{name}.{key}")).collect(),
        None => vec![name.clone()],
    };
    defaults.as_object().into_iter().flatten().flat_map(keys).collect()
}
