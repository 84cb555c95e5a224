//! Writes frames from JSON by the text of the schema. It shares nothing with the generated code, lays tables out in the
//! opposite order, and can make what that code can't: frames of a later version, and frames that lack a field.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde_json::{Value as Json, json};

const SCHEMA: &str = include_str!("../../schema/wire.fbs");

pub const CLIENT: &str = "Client";
pub const SERVER: &str = "Server";

#[derive(Default)]
pub struct Schema {
    pub tables: BTreeMap<&'static str, Vec<Field>>,
    pub structs: BTreeMap<&'static str, Vec<Field>>,
    /// Each with the kind of its number, and its values.
    pub enums: BTreeMap<&'static str, (&'static str, Vec<&'static str>)>,
    unions: BTreeMap<&'static str, Vec<&'static str>>,
}

#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    kind: &'static str,
    is_optional: bool,
}

impl Schema {
    pub fn present() -> Self {
        let mut schema = Self::default();
        let words = |text: &'static str| text.split([' ', '\n', ':', ',']).filter(|word| !word.is_empty());
        for (head, body) in SCHEMA.split('}').filter_map(|declaration| declaration.split_once('{')) {
            let fields = || body.split(';').filter_map(Field::parse).collect();
            match Vec::from_iter(words(head.lines().last().unwrap()))[..] {
                ["table", name] => _ = schema.tables.insert(name, fields()),
                ["struct", name] => _ = schema.structs.insert(name, fields()),
                ["enum", name, kind] => _ = schema.enums.insert(name, (kind, words(body).collect())),
                ["union", name] => _ = schema.unions.insert(name, words(body).collect()),
                _ => panic!("can't read the declaration {head:?}"),
            }
        }
        schema
    }

    /// What a later version might be: every table has the fields `later_number` and `later_text`, and there is a
    /// message `Later`, far beyond the others.
    pub fn later() -> Self {
        let mut schema = Self::present();
        schema.tables.insert("Later", Vec::new());
        for fields in schema.tables.values_mut() {
            fields.extend(["later_number: ulong", "later_text: string"].into_iter().filter_map(Field::parse));
        }
        let messages = schema.unions.get_mut("ServerMessage").unwrap();
        messages.resize(199, "");
        messages.push("Later");
        schema
    }

    /// The messages of a side, in the order of their types.
    pub fn messages(&self, side: &str) -> &[&'static str] {
        &self.unions[&*format!("{side}Message")]
    }

    /// Fields that are `null`, not given or at their default are left out. An empty `message` has the type 0.
    pub fn frame(&self, side: &str, epoch: u32, message: &str, fields: &Json) -> Bytes {
        let root = json!({"epoch": epoch, "message": [message, fields], "later_number": 7});
        let mut out = vec![0; 8];
        let root = self.table(&format!("{side}Frame"), &root, &mut out);
        link(&mut out, 4, root);
        pad(&mut out, 4);
        let length = out.len() as u32 - 4;
        out[..4].copy_from_slice(&length.to_le_bytes());
        out.into()
    }

    /// What a reader finds in a table: all its fields, and no others.
    pub fn complete(&self, table: &str, given: &Json) -> Json {
        let field = |field: &Field| match (&given[field.name], item_of(field.kind)) {
            (Json::Array(items), Some(item)) if self.tables.contains_key(item) => {
                items.iter().map(|fields| self.complete(item, fields)).collect()
            }
            (Json::Null, _) if field.kind == "bool" => json!(false),
            (Json::Null, None) if !field.is_optional && self.scalar(field.kind, &json!(0)).is_some() => {
                json!(0)
            }
            (value, _) => value.clone(),
        };
        self.tables[table].iter().map(|it| (it.name.to_owned(), field(it))).collect()
    }

    fn table(&self, name: &str, given: &Json, out: &mut Vec<u8>) -> usize {
        // The bytes of each slot, and what they are to point at.
        let mut slots = Vec::new();
        for Field { name, kind, is_optional } in &self.tables[name] {
            let (mut kind, mut value) = (*kind, &given[name]);
            if let Some(members) = self.unions.get(kind) {
                (kind, value) = (value[0].as_str().unwrap(), &value[1]);
                let index = members.iter().position(|member| *member == kind && !kind.is_empty());
                slots.push((Vec::from_iter(index.map(|index| index as u8 + 1)), None));
            }
            let is_default = !is_optional && (*value == 0 || *value == false);
            slots.push(
                match (value.is_null() || is_default).then(Vec::new).or_else(|| self.inline(kind, value)) {
                    Some(bytes) => (bytes, None),
                    None => (vec![0; 4], Some((kind, value))),
                },
            );
        }
        pad(out, 2);
        let (vtable, vtable_size) = (out.len(), 4 + 2 * slots.len());
        out.resize(vtable + vtable_size, 0);
        pad(out, 4);
        let (table, mut entries) = (out.len(), Vec::new());
        out.extend(((table - vtable) as u32).to_le_bytes());
        for (bytes, _) in &slots {
            pad(out, bytes.len().clamp(1, 8).next_power_of_two());
            entries.push(if bytes.is_empty() { 0 } else { out.len() - table });
            out.extend(bytes);
        }
        let numbers = [vtable_size, out.len() - table].into_iter().chain(entries.iter().copied());
        let numbers = Vec::from_iter(numbers.flat_map(|number| (number as u16).to_le_bytes()));
        out[vtable..][..vtable_size].copy_from_slice(&numbers);
        for ((_, target), entry) in slots.into_iter().zip(entries) {
            if let Some((kind, value)) = target {
                let at = self.object(kind, value, out);
                link(out, table + entry, at);
            }
        }
        table
    }

    fn object(&self, kind: &str, value: &Json, out: &mut Vec<u8>) -> usize {
        let (count, bytes, items) = match (kind, item_of(kind), value) {
            ("string", _, Json::String(text)) => (text.len(), [text.as_bytes(), &[0]].concat(), &[][..]),
            ("[ubyte]", _, Json::String(digits)) => (digits.len() / 2, hex::decode(digits).unwrap(), &[][..]),
            (_, Some(item), Json::Array(items)) if self.structs.contains_key(item) => {
                (items.len(), items.iter().flat_map(|it| self.inline(item, it).unwrap()).collect(), &[][..])
            }
            (_, Some(_), Json::Array(items)) => (items.len(), vec![0; 4 * items.len()], &items[..]),
            _ => return self.table(kind, value, out),
        };
        pad(out, 4);
        let (start, mut at) = (out.len(), 0);
        out.extend((count as u32).to_le_bytes().into_iter().chain(bytes));
        for (index, item) in items.iter().enumerate() {
            // Equal neighbours share an offset.
            if index == 0 || *item != items[index - 1] {
                at = self.object(item_of(kind).unwrap(), item, out);
            }
            link(out, start + 4 + 4 * index, at);
        }
        start
    }

    /// No struct of the schema has padding.
    fn inline(&self, kind: &str, value: &Json) -> Option<Vec<u8>> {
        let member = |field: &Field| self.inline(field.kind, &value[field.name]).unwrap();
        match self.structs.get(kind) {
            Some(fields) => Some(fields.iter().flat_map(member).collect()),
            None if kind.starts_with("[ubyte:") => Some(hex::decode(value.as_str()?).unwrap()),
            None => self.scalar(kind, value),
        }
    }

    fn scalar(&self, kind: &str, value: &Json) -> Option<Vec<u8>> {
        let width = match self.enums.get(kind).map_or(kind, |(kind, _)| kind) {
            "bool" => return Some(vec![u8::from(*value == true)]),
            "float" => return Some((value.as_f64()? as f32).to_le_bytes().into()),
            "double" => return Some(value.as_f64()?.to_le_bytes().into()),
            "ubyte" => 1,
            "ushort" => 2,
            "int" | "uint" => 4,
            "ulong" => 8,
            _ => return None,
        };
        let number: i128 = value.to_string().trim_matches('"').parse().unwrap();
        Some(number.to_le_bytes()[..width].into())
    }
}

impl Field {
    fn parse(text: &'static str) -> Option<Self> {
        let (name, rest) = text.trim().lines().last()?.split_once(':')?;
        let kind = rest.split_whitespace().next()?;
        Some(Self { name: name.trim(), kind, is_optional: rest.ends_with("= null") })
    }
}

fn item_of(kind: &str) -> Option<&str> {
    kind.strip_prefix('[')?.strip_suffix(']')
}

fn pad(out: &mut Vec<u8>, to: usize) {
    out.resize(out.len().next_multiple_of(to), 0);
}

fn link(out: &mut [u8], from: usize, to: usize) {
    out[from..][..4].copy_from_slice(&((to - from) as u32).to_le_bytes());
}
