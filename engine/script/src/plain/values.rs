//! To and from the values of traits and commands.

use worldd_game::suggest;
use worldd_schema::{DVec3, Kind, Name, Value};

use super::{Options, Outcome, Plain};

/// The key of a union's variant, and that of its content unless that is a record.
const VARIANT: &str = "type";
const CONTENT: &str = "value";

impl Plain {
    /// As a value of a kind. A record's fields that are left out are blank. Its limits are not checked yet.
    pub(crate) fn to_value(&self, kind: &Kind) -> Outcome<Value> {
        Ok(match (kind, self) {
            (Kind::Optional(_), Self::Nil) => Value::None,
            (Kind::Optional(of), _) => self.to_value(of)?,
            (Kind::Bool, _) => Value::Bool(self.flag()?),
            (Kind::Text { .. }, _) => Value::Text(self.text()?.into()),
            (Kind::Bytes { .. }, Self::Text(bytes) | Self::Buffer(bytes)) => Value::Bytes(bytes.to_vec()),
            (Kind::Bytes { .. }, _) => return Err(self.instead_of("a buffer")),
            (Kind::Node, _) => Value::Node(self.node()?),
            (Kind::Quaternion, _) => Value::Quaternion(self.quat()?),
            (Kind::Vector { .. }, Self::List(items)) => {
                Value::Vector(items.iter().map(Self::number).collect::<Outcome<_>>()?)
            }
            (Kind::Vector { length: 4, .. }, _) => Value::Vector(self.quat()?.to_array().into()),
            (Kind::Vector { length: 2, .. }, _) => return Err(self.instead_of("a list of two numbers")),
            (Kind::Vector { .. }, _) => Value::Vector(self.vec3()?.to_array().into()),
            (Kind::Enum(names), _) => Value::Enum(names[choose(self.text()?, names.iter())?].clone()),
            (Kind::List { of, .. }, _) => {
                Value::List(self.items()?.iter().map(|item| item.to_value(of)).collect::<Outcome<_>>()?)
            }
            (Kind::Record(fields), _) => self.to_record(fields, None)?,
            (Kind::Union(variants), _) => {
                let named = if let Self::Text(_) = self { self } else { self.get(VARIANT) };
                let named = named
                    .text()
                    .map_err(|_| self.instead_of("a variant's name, or a table with that as its type"))?;
                let (name, kind) = &variants[choose(named, variants.iter().map(|(name, _)| name))?];
                let content = match (kind, self) {
                    (_, Self::Text(_)) => kind.blank().ok_or("that variant needs a value")?,
                    (Kind::Record(fields), _) if is_flat(fields) => self.to_record(fields, Some(VARIANT))?,
                    _ => self.get(CONTENT).to_value(kind)?,
                };
                Value::Union(name.clone(), Box::new(content))
            }
            _ => kind.number(self.number()?),
        })
    }

    fn to_record(&self, fields: &[(Name, Kind)], also: Option<&str>) -> Outcome<Value> {
        let given = Options::new(self, fields.iter().map(|(name, _)| &**name).chain(also))?;
        let field = |(name, kind): &(Name, Kind)| {
            let value = given.get(name, |value| value.to_value(kind))?.or_else(|| kind.blank());
            Ok((name.clone(), value.ok_or_else(|| format!("{name} is missing"))?))
        };
        fields.iter().map(field).collect::<Outcome<_>>().map(Value::Record)
    }
}

impl From<Value> for Plain {
    fn from(value: Value) -> Self {
        let record =
            |fields: Vec<(Name, Value)>| fields.into_iter().map(|(name, value)| (name, Self::from(value)));
        match value {
            Value::Bool(flag) => flag.into(),
            Value::Vector(numbers) if numbers.len() == 3 => DVec3::from_slice(&numbers).into(),
            Value::Vector(numbers) => Self::list(numbers),
            Value::Quaternion(rotation) => rotation.into(),
            Value::Text(text) => text.into(),
            Value::Bytes(bytes) => Self::Buffer(bytes.into()),
            Value::Enum(name) => (*name).into(),
            Value::Node(id) => id.into(),
            Value::List(items) => Self::list(items),
            Value::Record(fields) => Self::record(record(fields)),
            Value::Union(name, content) => match *content {
                Value::Record(fields) if is_flat(&fields) => {
                    Self::record(record(fields).chain([(VARIANT.into(), (*name).into())]))
                }
                content => Self::record([(VARIANT, (*name).into()), (CONTENT, content.into())]),
            },
            other => other.as_f64().into(),
        }
    }
}

fn is_flat<T>(fields: &[(Name, T)]) -> bool {
    fields.iter().all(|(name, _)| name != VARIANT)
}

fn choose<'a>(typed: &str, names: impl Iterator<Item = &'a Name> + Clone) -> Outcome<usize> {
    let unknown = || format!("there is no {typed:.64?}{}", suggest(typed, names.clone().map(|name| &**name)));
    Ok(names.clone().position(|name| name == typed).ok_or_else(unknown)?)
}
