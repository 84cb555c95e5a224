//! The manifest's `[traits]` and `[commands]`. Their names and those of their fields are in lower case.

use worldd_schema::limits::{
    DEFAULT_MAX_BYTES, DEFAULT_MAX_ITEMS, MAX_COMMAND_BYTES, MAX_DEPTH, MAX_VALUE_BYTES,
};
use worldd_schema::{
    Audience, Authority, CommandSchema, DQuat, Delivery, Field, Kind, Name, Schema, Sender, Value,
};

use crate::document::{Node, Table, clean};
use crate::{GameError, suggest};

type Result<T> = std::result::Result<T, GameError>;

const KIND_KEYS: [&str; 9] = ["type", "of", "max", "min", "bits", "values", "fields", "variants", "optional"];

const PLAIN: [(&str, Kind); 15] = [
    ("bool", Kind::Bool),
    ("number", Kind::F64),
    ("int", Kind::Int),
    ("uint", Kind::Uint),
    ("u8", Kind::U8),
    ("i8", Kind::I8),
    ("u16", Kind::U16),
    ("i16", Kind::I16),
    ("u32", Kind::U32),
    ("i32", Kind::I32),
    ("u64", Kind::U64),
    ("i64", Kind::I64),
    ("f32", Kind::F32),
    ("f64", Kind::F64),
    ("quat", Kind::Quaternion),
];

const OTHERS: [&str; 10] =
    ["text", "bytes", "node", "vec2", "vec3", "quantized", "enum", "list", "record", "union"];

/// Something that the manifest declares.
#[derive(Clone, Debug, PartialEq)]
pub struct Declared<T> {
    /// Its line in the manifest.
    pub line: usize,
    /// What it is.
    pub what: T,
}

/// A trait that has no Rust type.
#[derive(Clone, Debug, PartialEq)]
pub struct DeclaredTrait {
    /// Its fields.
    pub schema: Schema,
    /// What each holds at first.
    pub defaults: Vec<Value>,
}

pub(crate) fn traits(section: Node<'_>) -> Result<Vec<Declared<DeclaredTrait>>> {
    let declare = |(name, node): (String, Node<'_>)| {
        let table = node.table(&["fields", "saved"])?;
        let fields = members(&table, "fields")?.into_iter().map(|(name, node)| field(name, node));
        let (fields, defaults): (Vec<_>, _) = fields.collect::<Result<_>>()?;
        let schema = Schema::new(name, fields).saved(table.get("saved").map_or(Ok(true), Node::flag)?);
        Ok(Declared { line: node.line(), what: DeclaredTrait { schema, defaults } })
    };
    section.any_table()?.entries.into_iter().map(declare).collect()
}

pub(crate) fn commands(section: Node<'_>) -> Result<Vec<Declared<CommandSchema>>> {
    let declare = |(name, node): (String, Node<'_>)| {
        let table = node.table(&["fields", "from", "rate", "max_bytes"])?;
        let mut command = CommandSchema::new(name, Kind::Record(kinds(&table, "fields", 1)?));
        let senders = [("client", Sender::Client), ("server", Sender::Server), ("both", Sender::Both)];
        command.from = table.get("from").map_or(Ok(command.from), |node| node.choice(&senders))?;
        command.rate = whole(&table, "rate", 1, u16::MAX.into())?.map_or(command.rate, |rate| rate as u16);
        command.max_bytes = whole(&table, "max_bytes", 1, MAX_COMMAND_BYTES)?.unwrap_or(command.max_bytes);
        Ok(Declared { line: node.line(), what: command })
    };
    section.any_table()?.entries.into_iter().map(declare).collect()
}

fn field(name: String, node: Node<'_>) -> Result<(Field, Value)> {
    let extras = ["default", "audience", "authority", "delivery", "rate"];
    let table = spelt_out(node, &extras)?;
    let mut field = Field::new(name, kind_of(&table, 1)?);
    let audiences =
        [("everyone", Audience::Everyone), ("owner", Audience::Owner), ("server", Audience::Server)];
    let authorities = [("server", Authority::Server), ("owner", Authority::Owner)];
    let deliveries = [("reliable", Delivery::Reliable), ("newest", Delivery::Newest)];
    field.audience = table.get("audience").map_or(Ok(field.audience), |node| node.choice(&audiences))?;
    field.authority = table.get("authority").map_or(Ok(field.authority), |node| node.choice(&authorities))?;
    field.delivery = table.get("delivery").map_or(Ok(field.delivery), |node| node.choice(&deliveries))?;
    field.rate = whole(&table, "rate", 0, u8::MAX.into())?.unwrap_or(0) as u8;
    let Some(given) = table.get("default") else {
        return field
            .kind
            .blank()
            .map(|blank| (field, blank))
            .ok_or_else(|| node.expected("a type that has a value"));
    };
    let default = value(&field.kind, given)?;
    field.kind.admit(&default).map_err(|cause| given.error(format!("the default does not fit: {cause}")))?;
    Ok((field, default))
}

/// `"u8"` stands for `{ type = "u8" }`.
fn spelt_out<'a>(node: Node<'a>, extras: &[&str]) -> Result<Table<'a>> {
    match node.value.is_table() {
        true => node.table(&[&KIND_KEYS[..], extras].concat()),
        false => Ok(Table { node, entries: vec![("type".into(), node)] }),
    }
}

fn kind(node: Node<'_>, depth: usize) -> Result<Kind> {
    match depth < MAX_DEPTH {
        true => kind_of(&spelt_out(node, &[])?, depth + 1),
        false => Err(node.error(format!("types may be nested {MAX_DEPTH} deep"))),
    }
}

fn kind_of(table: &Table<'_>, depth: usize) -> Result<Kind> {
    let named = table.need("type", "\"number\"")?;
    let typed = clean(named.text().map_err(|_| named.expected("a type, such as \"number\" or \"text\""))?);
    let name = typed.trim_end_matches('?').trim_end();
    let most =
        |default| Ok::<_, GameError>(whole(table, "max", 1, MAX_VALUE_BYTES as u32)?.unwrap_or(default));
    let (kind, keys): (_, &[&str]) = match name {
        "text" => (Kind::Text { max_bytes: most(DEFAULT_MAX_BYTES)? }, &["max"]),
        "bytes" => (Kind::Bytes { max_bytes: most(DEFAULT_MAX_BYTES)? }, &["max"]),
        // Any node may go, and a field needs a value to start with.
        "node" => (Kind::optional(Kind::Node), &[]),
        "vec2" | "vec3" => {
            let of = table.get("of").map_or(Ok(Kind::F64), |of| kind(of, depth))?;
            (Kind::vector(if name == "vec2" { 2 } else { 3 }, of), &["of"])
        }
        "quantized" => {
            let (min, max) = (table.need("min", "0")?.number()?, table.need("max", "1")?.number()?);
            let bits = table.need("bits", "8")?.whole(1..=32)? as u8;
            (Kind::Quantized { min, max, bits }, &["min", "max", "bits"])
        }
        "enum" => {
            let values = table.need("values", "[\"red\", \"blue\"]")?.list()?;
            (
                Kind::Enum(values.into_iter().map(|it| it.word().map(Name::from)).collect::<Result<_>>()?),
                &["values"],
            )
        }
        "list" => {
            let of = match kind(table.need("of", "\"number\"")?, depth)? {
                // A list in Luau has no gaps.
                Kind::Optional(of) => *of,
                of => of,
            };
            (Kind::list(of, most(DEFAULT_MAX_ITEMS)?), &["of", "max"])
        }
        "record" => (Kind::Record(kinds(table, "fields", depth)?), &["fields"]),
        "union" => (Kind::Union(kinds(table, "variants", depth)?), &["variants"]),
        _ => match PLAIN.into_iter().find(|(known, _)| *known == name) {
            Some((_, kind)) => (kind, &[]),
            None => {
                let names = PLAIN.into_iter().map(|(name, _)| name).chain(OTHERS);
                return Err(named.error(format!("there is no type {name:?}{}", suggest(name, names))));
            }
        },
    };
    let is_stray = |key: &str| KIND_KEYS[1..8].contains(&key) && !keys.contains(&key);
    if let Some((key, node)) = table.entries.iter().find(|(key, _)| is_stray(key)) {
        return Err(node.error(format!("the type {name} takes no {key}")));
    }
    let is_optional = typed.ends_with('?') || table.get("optional").map_or(Ok(false), Node::flag)?;
    Ok(if is_optional && !matches!(kind, Kind::Optional(_)) { Kind::optional(kind) } else { kind })
}

fn members<'a>(table: &Table<'a>, key: &str) -> Result<Vec<(String, Node<'a>)>> {
    Ok(table.get(key).map(Node::any_table).transpose()?.map(|table| table.entries).unwrap_or_default())
}

fn kinds(table: &Table<'_>, key: &str, depth: usize) -> Result<Vec<(Name, Kind)>> {
    members(table, key)?.into_iter().map(|(name, node)| Ok((name.into(), kind(node, depth)?))).collect()
}

fn whole(table: &Table<'_>, key: &str, least: u32, most: u32) -> Result<Option<u32>> {
    table.get(key).map(|node| Ok(node.whole(least as i32..=most as i32)? as u32)).transpose()
}

fn value(kind: &Kind, node: Node<'_>) -> Result<Value> {
    let numbers = || node.list()?.into_iter().map(Node::number).collect::<Result<Vec<_>>>();
    Ok(match (kind, kind.blank()) {
        (Kind::Optional(of), _) => value(of, node)?,
        (Kind::Bool, _) => Value::Bool(node.flag()?),
        (Kind::Text { .. }, _) => {
            Value::Text(node.value.as_str().ok_or_else(|| node.expected("text, in quotes"))?.into())
        }
        (Kind::Enum(_), _) => Value::Enum(node.word()?.into()),
        (Kind::Vector { .. }, _) => Value::Vector(numbers()?),
        (Kind::Quaternion, _) => {
            Value::Quaternion(DQuat::from_array(node.array("[x, y, z, w]", Node::number)?))
        }
        (Kind::List { of, .. }, _) => {
            Value::List(node.list()?.into_iter().map(|item| value(of, item)).collect::<Result<_>>()?)
        }
        (Kind::Record(fields), Some(Value::Record(mut values))) => {
            let table = node.table(&fields.iter().map(|(name, _)| &**name).collect::<Vec<_>>())?;
            for ((name, kind), (_, held)) in fields.iter().zip(&mut values) {
                table.get(name).map_or(Ok(()), |node| value(kind, node).map(|given| *held = given))?;
            }
            Value::Record(values)
        }
        (_, Some(Value::Float(_) | Value::Int(_) | Value::Uint(_))) => kind.number(node.number()?),
        _ => return Err(node.error("a field of this type takes no default")),
    })
}
