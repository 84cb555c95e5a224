//! To and from JSON.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Outcome, Plain};

/// What to make of what JSON does not have.
#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    /// It is read again as tables: a vector has x, y and z, and an empty table is an object.
    Stored,
    /// It is read as one of our own types, which have lists for both.
    Arguments,
}

impl Plain {
    pub(crate) fn to_json(&self) -> Outcome<Value> {
        self.json(Dialect::Stored)
    }

    /// As one of our own types. Where that has a cell, a vector must be whole.
    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Outcome<T> {
        Ok(serde_json::from_value(
            self.unless_nil().map_or(Ok(json!([])), |given| given.json(Dialect::Arguments))?,
        )?)
    }

    fn json(&self, dialect: Dialect) -> Outcome<Value> {
        Ok(match self {
            Self::Nil => Value::Null,
            Self::Bool(flag) => json!(flag),
            Self::Number(value) => number(*value)?,
            Self::Text(_) => json!(self.text()?),
            Self::Vec3(it) if dialect == Dialect::Arguments => {
                json!([number(it.x)?, number(it.y)?, number(it.z)?])
            }
            Self::Vec3(it) => json!({"x": number(it.x)?, "y": number(it.y)?, "z": number(it.z)?}),
            Self::Quat(it) => {
                json!({"x": number(it.x)?, "y": number(it.y)?, "z": number(it.z)?, "w": number(it.w)?})
            }
            Self::List(items) if items.is_empty() && dialect == Dialect::Stored => json!({}),
            Self::List(items) => items.iter().map(|item| item.json(dialect)).collect::<Outcome<_>>()?,
            Self::Table(entries) => {
                let entry = |(key, value): &(Plain, Plain)| {
                    let key = key
                        .text()
                        .map_err(|_| "in JSON a table is a list with no gaps, or has strings as keys")?;
                    Ok((key.to_owned(), value.json(dialect)?))
                };
                Value::Object(entries.iter().map(entry).collect::<Outcome<_>>()?)
            }
            Self::Node(_) | Self::Buffer(_) => return Err(self.instead_of("something that JSON can hold")),
        })
    }
}

impl From<Value> for Plain {
    fn from(value: Value) -> Self {
        match value {
            Value::Null => Self::Nil,
            Value::Bool(flag) => flag.into(),
            Value::Number(number) => number.as_f64().into(),
            Value::String(text) => text.into(),
            Value::Array(items) => Self::list(items),
            Value::Object(entries) => {
                Self::Table(entries.into_iter().map(|(key, it)| (key.into(), it.into())).collect())
            }
        }
    }
}

fn number(number: f64) -> Outcome<Value> {
    match number {
        _ if !number.is_finite() => Err(format!("JSON can't hold {number}").into()),
        _ if number.fract() == 0.0 && number.abs() <= (1u64 << 53) as f64 => Ok(json!(number as i64)),
        _ => Ok(json!(number)),
    }
}
