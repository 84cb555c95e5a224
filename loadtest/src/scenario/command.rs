//! A game's own commands, whose values are read by the schemas that the server announces.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use toml::{Table, Value as Toml};
use worldd_client::{Kind, Mirror, Sender, Value};

use super::number::Seconds;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GameCommand {
    pub name: String,
    pub every_seconds: Seconds,
    #[serde(default)]
    fields: Table,
}

impl GameCommand {
    /// What the player with this mirror sends, or why the game would not take it.
    pub fn value(&self, world: &Mirror) -> Result<Value> {
        let sendable = || world.schemas().commands.iter().filter(|schema| schema.from != Sender::Server);
        let Some(schema) = sendable().find(|schema| schema.name == *self.name) else {
            let names = list(sendable().map(|schema| &*schema.name));
            bail!("the game has no command {} that players may send; it has {names}", self.name);
        };
        let value = convert(&Toml::Table(self.fields.clone()), &schema.kind, world).and_then(|value| {
            let mut bytes = Vec::new();
            schema.kind.encode(&value, &mut bytes)?;
            ensure!(bytes.len() <= schema.max_bytes as usize, "it takes over {} bytes", schema.max_bytes);
            Ok(value)
        });
        value.with_context(|| format!("the command {} does not fit", self.name))
    }
}

/// Ranges and lengths are left to the encoder.
fn convert(given: &Toml, kind: &Kind, world: &Mirror) -> Result<Value> {
    let number = |given: &Toml| given.as_float().or(given.as_integer().map(|whole| whole as f64));
    let misfit = || anyhow!("{given} is no {}", format!("{kind:?}").to_lowercase());
    Ok(match (kind, given) {
        (Kind::Optional(kind), _) => convert(given, kind, world)?,
        (Kind::Record(fields), Toml::Table(table)) => {
            if let Some(stray) = table.keys().find(|key| fields.iter().all(|(name, _)| *name != ***key)) {
                bail!("it has no field {stray}; it has {}", list(fields.iter().map(|(name, _)| &**name)));
            }
            let field = |(name, kind): &(worldd_client::Name, Kind)| {
                let value = match table.get(&**name) {
                    Some(given) => convert(given, kind, world),
                    None => kind.blank().context("it must be given"),
                };
                Ok((name.clone(), value.with_context(|| format!("the field {name}"))?))
            };
            Value::Record(fields.iter().map(field).collect::<Result<_>>()?)
        }
        (Kind::Union(variants), Toml::Table(table)) if table.len() == 1 => {
            let mut chosen =
                variants.iter().filter_map(|(name, kind)| Some((name, kind, table.get(&**name)?)));
            let (name, kind, given) = chosen.next().ok_or_else(misfit)?;
            Value::Union(name.clone(), Box::new(convert(given, kind, world)?))
        }
        (Kind::List { of, .. }, Toml::Array(items)) => {
            Value::List(items.iter().map(|item| convert(item, of, world)).collect::<Result<_>>()?)
        }
        (Kind::Vector { .. } | Kind::Quaternion, Toml::Array(items)) => {
            let numbers: Vec<_> = items.iter().map(number).collect::<Option<_>>().ok_or_else(misfit)?;
            match (kind, &numbers[..]) {
                (Kind::Quaternion, &[x, y, z, w]) => {
                    Value::Quaternion(worldd_client::DQuat::from_xyzw(x, y, z, w))
                }
                _ => Value::Vector(numbers),
            }
        }
        (Kind::Node, Toml::String(name)) => {
            let node = if name == "self" { world.player() } else { world.find(name) };
            Value::Node(node.with_context(|| format!("no node {name} is in sight"))?.id())
        }
        (Kind::Enum(_), Toml::String(name)) => Value::Enum(name.clone().into()),
        (Kind::Bytes { .. }, Toml::String(text)) => Value::Bytes(text.clone().into()),
        (_, Toml::String(text)) => Value::Text(text.clone()),
        (_, Toml::Boolean(truth)) => Value::Bool(*truth),
        _ => kind.number(number(given).ok_or_else(misfit)?),
    })
}

fn list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    Some(Vec::from_iter(names).join(", ")).filter(|names| !names.is_empty()).unwrap_or("none".into())
}
