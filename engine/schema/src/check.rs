//! The rules that a game's schemas must keep.

use std::collections::BTreeSet;

use crate::codec::too_deep;
use crate::limits::*;
use crate::number::not_numbers;
use crate::{Audience, Authority, CommandSchema, Kind, Misfit, Name, Schema, Schemas};

impl Schemas {
    /// Checks every trait and command, their count and size, and that no name is taken twice.
    pub fn check(&self) -> Result<(), Misfit> {
        check_names(self.traits.iter().map(|schema| &schema.name), MAX_TRAITS, "traits")?;
        check_names(self.commands.iter().map(|schema| &schema.name), MAX_COMMANDS, "commands")?;
        self.traits.iter().try_for_each(Schema::check)?;
        self.commands.iter().try_for_each(CommandSchema::check)?;
        at_most(self.encode().len(), MAX_SCHEMAS_BYTES, "bytes of schemas")
    }
}

impl Schema {
    /// Checks the trait's names, kinds and settings.
    pub fn check(&self) -> Result<(), Misfit> {
        check_name(&self.name)?;
        let within = |error: Misfit| error.within(&self.name);
        check_names(self.fields.iter().map(|field| &field.name), MAX_FIELDS, "fields").map_err(within)?;
        for field in &self.fields {
            let checked = match (field.audience, field.authority) {
                (Audience::Server, Authority::Owner) => {
                    Err(Misfit::new("an owner can't write a field that only the server sees"))
                }
                _ => field.kind.check(),
            };
            checked.map_err(|error| within(error.within(&field.name)))?;
        }
        Ok(())
    }
}

impl CommandSchema {
    /// Checks the command's name, kind and limits.
    pub fn check(&self) -> Result<(), Misfit> {
        check_name(&self.name)?;
        let checked = match self.rate {
            0 => Err(Misfit::new("a command's rate must be at least 1")),
            _ => at_most(self.max_bytes as usize, MAX_COMMAND_BYTES as usize, "bytes"),
        };
        checked.and_then(|()| self.kind.check()).map_err(|error| error.within(&self.name))
    }
}

impl Kind {
    /// Checks the kind's names, limits and depth.
    pub fn check(&self) -> Result<(), Misfit> {
        check_kind(self, 1)
    }
}

pub(crate) fn check_quantized(min: f64, max: f64, bits: u8) -> Result<(), Misfit> {
    if !(1..=32).contains(&bits) {
        return Err(Misfit::new(format!("a quantized number has 1 to 32 bits, not {bits}")));
    }
    if !(min < max && (max - min).is_finite()) {
        return Err(Misfit::new(format!("{min:?} to {max:?} is not a finite, rising range")));
    }
    Ok(())
}

pub(crate) fn at_most(count: usize, max: usize, what: &str) -> Result<(), Misfit> {
    if count > max { Err(Misfit::new(format!("{count} {what} are over the limit of {max}"))) } else { Ok(()) }
}

fn check_kind(kind: &Kind, depth: usize) -> Result<(), Misfit> {
    if depth > MAX_DEPTH {
        return Err(too_deep());
    }
    let check_members = |members: &[(Name, Kind)], what| {
        check_names(members.iter().map(|(name, _)| name), MAX_MEMBERS, what)?;
        members.iter().try_for_each(|(name, kind)| check_kind(kind, depth + 1).map_err(|e| e.within(name)))
    };
    let no_variants = || Err(Misfit::new("an enum or a union needs a variant"));
    match kind {
        Kind::Quantized { min, max, bits } => check_quantized(*min, *max, *bits),
        Kind::Vector { length: 2..=4, of } if of.is_number() => check_kind(of, depth + 1),
        Kind::Vector { length: 2..=4, .. } => Err(not_numbers()),
        Kind::Vector { length, .. } => Err(Misfit::new(format!("a vector has 2 to 4 numbers, not {length}"))),
        Kind::Text { max_bytes } | Kind::Bytes { max_bytes } => {
            at_most(*max_bytes as usize, MAX_VALUE_BYTES, "bytes")
        }
        Kind::Enum(names) if names.is_empty() => no_variants(),
        Kind::Enum(names) => check_names(names.iter(), MAX_MEMBERS, "variants"),
        Kind::List { of, max_items } => {
            at_most(*max_items as usize, MAX_VALUE_PARTS, "items")?;
            check_kind(of, depth + 1)
        }
        Kind::Record(fields) => check_members(fields, "fields"),
        Kind::Union(variants) if variants.is_empty() => no_variants(),
        Kind::Union(variants) => check_members(variants, "variants"),
        // A value could not tell an empty one from a full one that holds an empty one.
        Kind::Optional(of) if matches!(**of, Kind::Optional(_)) => {
            Err(Misfit::new("an optional can't directly hold an optional"))
        }
        Kind::Optional(of) => check_kind(of, depth + 1),
        Kind::Opaque => Err(Misfit::new("the type contains itself, or its kind is opaque")),
        _ => Ok(()),
    }
}

fn check_names<'a>(
    names: impl ExactSizeIterator<Item = &'a Name>,
    max: usize,
    what: &str,
) -> Result<(), Misfit> {
    at_most(names.len(), max, what)?;
    let mut seen = BTreeSet::new();
    for name in names {
        check_name(name)?;
        if !seen.insert(name) {
            return Err(Misfit::new(format!("two {what} are named \"{name}\"")));
        }
    }
    Ok(())
}

fn check_name(name: &str) -> Result<(), Misfit> {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.:".contains(&byte);
    if (1..=MAX_NAME_BYTES).contains(&name.len()) && name.bytes().all(allowed) {
        return Ok(());
    }
    Err(Misfit::new(format!(
        "\"{name:.80}\" is not a name: use 1 to {MAX_NAME_BYTES} ASCII letters, digits and the marks _ - . :"
    )))
}
