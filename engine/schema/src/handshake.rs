//! The bytes of [`Schemas`]. Every trait, field, command and kind has its length in front, so a later
//! version can add to the end of any of them, or add kinds.

use crate::check::at_most;
use crate::limits::{MAX_COMMANDS, MAX_DEPTH, MAX_FIELDS, MAX_SCHEMAS_BYTES, MAX_TRAITS};
use crate::wire::*;
use crate::{
    Audience, Authority, CommandSchema, Delivery, Field, Kind, Misfit, Name, Schema, Schemas, Sender,
};

impl Schemas {
    /// The bytes for a handshake. Fields that only the server sees keep their places, but not their kinds.
    #[doc(hidden)]
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        put_entries(&self.traits, put_trait, &mut out);
        put_entries(&self.commands, put_command, &mut out);
        out
    }

    /// Reads a handshake's bytes. A kind that this version can't use, or that holds one, is [`Kind::Opaque`].
    #[doc(hidden)]
    pub fn decode(mut bytes: &[u8]) -> Result<Self, Misfit> {
        at_most(bytes.len(), MAX_SCHEMAS_BYTES, "bytes of schemas")?;
        Ok(Self {
            traits: take_entries(&mut bytes, MAX_TRAITS, "traits", take_trait)?,
            commands: take_entries(&mut bytes, MAX_COMMANDS, "commands", take_command)?,
        })
    }
}

/// The kinds without parameters. Each one's tag is its index.
const PLAIN: [Kind; 15] = {
    use Kind::*;
    [Bool, U8, I8, U16, I16, U32, I32, U64, I64, Uint, Int, F32, F64, Quaternion, Node]
};
const QUANTIZED: u8 = 15;
const VECTOR: u8 = 16;
const TEXT: u8 = 17;
const BYTES: u8 = 18;
const ENUM: u8 = 19;
const LIST: u8 = 20;
const RECORD: u8 = 21;
const UNION: u8 = 22;
const OPTIONAL: u8 = 23;

fn put_entries<T>(entries: &[T], put: fn(&T, &mut Vec<u8>), out: &mut Vec<u8>) {
    put_uint(entries.len() as u64, out);
    for entry in entries {
        let mut body = Vec::new();
        put(entry, &mut body);
        put_sized(&body, out);
    }
}

fn take_entries<T>(
    bytes: &mut &[u8],
    max: usize,
    what: &str,
    take: fn(&mut &[u8]) -> Result<T, Misfit>,
) -> Result<Vec<T>, Misfit> {
    let entries = take_many(bytes, |bytes| take(&mut take_sized(bytes)?))?;
    at_most(entries.len(), max, what).map(|()| entries)
}

fn put_trait(schema: &Schema, out: &mut Vec<u8>) {
    put_sized(schema.name.as_bytes(), out);
    out.push(schema.saved.into());
    put_entries(&schema.fields, put_field, out);
}

fn take_trait(bytes: &mut &[u8]) -> Result<Schema, Misfit> {
    Ok(Schema {
        name: take_name(bytes)?,
        saved: take_byte(bytes)? & 1 == 1,
        fields: take_entries(bytes, MAX_FIELDS, "fields", take_field)?,
    })
}

fn put_field(field: &Field, out: &mut Vec<u8>) {
    put_sized(field.name.as_bytes(), out);
    out.extend([field.audience as u8, field.delivery as u8, field.authority as u8, field.rate]);
    put_kind(if field.audience == Audience::Server { &Kind::Opaque } else { &field.kind }, out);
}

fn take_field(bytes: &mut &[u8]) -> Result<Field, Misfit> {
    let name = take_name(bytes)?;
    let [audience, delivery, authority, rate] = take_array(bytes)?;
    Ok(Field {
        name,
        audience: match audience {
            1 => Audience::Owner,
            2 => Audience::Server,
            _ => Audience::Everyone,
        },
        delivery: if delivery == 1 { Delivery::Newest } else { Delivery::Reliable },
        authority: if authority == 1 { Authority::Owner } else { Authority::Server },
        rate,
        kind: take_usable_kind(bytes)?,
    })
}

fn put_command(command: &CommandSchema, out: &mut Vec<u8>) {
    put_sized(command.name.as_bytes(), out);
    out.push(command.from as u8);
    put_uint(command.max_bytes.into(), out);
    put_uint(command.rate.into(), out);
    put_kind(&command.kind, out);
}

fn take_command(bytes: &mut &[u8]) -> Result<CommandSchema, Misfit> {
    Ok(CommandSchema {
        name: take_name(bytes)?,
        from: match take_byte(bytes)? {
            0 => Sender::Client,
            1 => Sender::Server,
            _ => Sender::Both,
        },
        max_bytes: take_limit(bytes)?,
        rate: take_uint(bytes)?.try_into().unwrap_or(u16::MAX),
        kind: take_usable_kind(bytes)?,
    })
}

fn put_kind(kind: &Kind, out: &mut Vec<u8>) {
    let mut body = Vec::new();
    let mut start = |tag, number: u64| {
        body.push(tag);
        put_uint(number, &mut body);
    };
    match kind {
        Kind::Quantized { min, max, bits } => {
            body.extend([QUANTIZED, *bits]);
            body.extend([min, max].map(|end| end.to_le_bytes()).as_flattened());
        }
        Kind::Vector { length, of } => {
            body.extend([VECTOR, *length]);
            put_kind(of, &mut body);
        }
        Kind::Text { max_bytes } => start(TEXT, (*max_bytes).into()),
        Kind::Bytes { max_bytes } => start(BYTES, (*max_bytes).into()),
        Kind::Enum(names) => {
            start(ENUM, names.len() as u64);
            names.iter().for_each(|name| put_sized(name.as_bytes(), &mut body));
        }
        Kind::List { of, max_items } => {
            start(LIST, (*max_items).into());
            put_kind(of, &mut body);
        }
        Kind::Record(members) | Kind::Union(members) => {
            start(if matches!(kind, Kind::Record(_)) { RECORD } else { UNION }, members.len() as u64);
            for (name, kind) in members {
                put_sized(name.as_bytes(), &mut body);
                put_kind(kind, &mut body);
            }
        }
        Kind::Optional(of) => {
            body.push(OPTIONAL);
            put_kind(of, &mut body);
        }
        // An opaque kind has no tag.
        _ => body.extend(PLAIN.iter().position(|plain| plain == kind).map(|tag| tag as u8)),
    }
    put_sized(&body, out);
}

/// Nothing tells where a value of an unknown kind ends, so it spoils all that is around it.
fn take_usable_kind(bytes: &mut &[u8]) -> Result<Kind, Misfit> {
    take_kind(bytes, 1).map(|kind| if kind.check().is_ok() { kind } else { Kind::Opaque })
}

fn take_kind(bytes: &mut &[u8], depth: usize) -> Result<Kind, Misfit> {
    let body = &mut take_sized(bytes)?;
    if body.is_empty() || depth > MAX_DEPTH {
        return Ok(Kind::Opaque);
    }
    let inner = |bytes: &mut &[u8]| take_kind(bytes, depth + 1);
    let member =
        |bytes: &mut &[u8]| -> Result<(Name, Kind), Misfit> { Ok((take_name(bytes)?, inner(bytes)?)) };
    Ok(match take_byte(body)? {
        QUANTIZED => Kind::Quantized {
            bits: take_byte(body)?,
            min: f64::from_le_bytes(take_array(body)?),
            max: f64::from_le_bytes(take_array(body)?),
        },
        VECTOR => Kind::vector(take_byte(body)?, inner(body)?),
        TEXT => Kind::Text { max_bytes: take_limit(body)? },
        BYTES => Kind::Bytes { max_bytes: take_limit(body)? },
        ENUM => Kind::Enum(take_many(body, take_name)?),
        LIST => Kind::List { max_items: take_limit(body)?, of: Box::new(inner(body)?) },
        RECORD => Kind::Record(take_many(body, member)?),
        UNION => Kind::Union(take_many(body, member)?),
        OPTIONAL => Kind::optional(inner(body)?),
        tag => PLAIN.get(usize::from(tag)).cloned().unwrap_or(Kind::Opaque),
    })
}

fn take_limit(bytes: &mut &[u8]) -> Result<u32, Misfit> {
    Ok(take_uint(bytes)?.try_into().unwrap_or(u32::MAX))
}
