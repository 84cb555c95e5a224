//! TOML files as trees in which every value knows its line. Keys and words may have any letter case.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::{GameError, suggest};

type Result<T> = std::result::Result<T, GameError>;

pub(crate) struct Document {
    file: PathBuf,
    text: String,
}

/// A value, with the key that it stands under.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    document: &'a Document,
    pub key: &'a str,
    offset: usize,
    pub value: &'a DeValue<'a>,
}

/// A table's entries in the order of the file, by their keys in lower case.
pub(crate) struct Table<'a> {
    pub node: Node<'a>,
    pub entries: Vec<(String, Node<'a>)>,
}

/// A file's text, with `\n` for every line end. It takes UTF-8, or UTF-16 with a byte order mark, which some Windows
/// programs write. The error is the first line that is neither.
pub fn decode_text(bytes: &[u8]) -> std::result::Result<String, usize> {
    let wide = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&rest.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes),
        _ => String::from_utf8(bytes.into())
            .map_err(|error| line_at(bytes, error.utf8_error().valid_up_to()))?,
    };
    // Text that is pasted from a web page brings its no-break spaces along.
    Ok(text.trim_start_matches('\u{feff}').replace('\u{a0}', " ").replace("\r\n", "\n").replace('\r', "\n"))
}

impl Document {
    pub fn new(file: PathBuf, bytes: &[u8]) -> Result<Self> {
        let message = "this line is not UTF-8; save the file as UTF-8".into();
        match decode_text(bytes) {
            Ok(text) => Ok(Self { file, text }),
            Err(line) => Err(GameError { file, line: Some(line), message }),
        }
    }

    pub fn parse(&self) -> Result<DeValue<'_>> {
        let table = DeTable::parse(&self.text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let line = self.text.lines().nth(line_at(self.text.as_bytes(), offset) - 1).unwrap_or_default();
            let start: String = line.trim().chars().take(60).collect();
            self.error(offset, format!("`{start}` is not valid TOML: {}", error.message()))
        })?;
        Ok(DeValue::Table(table.into_inner()))
    }

    pub fn root<'a>(&'a self, value: &'a DeValue<'a>) -> Node<'a> {
        Node { document: self, key: "the file", offset: 0, value }
    }

    fn error(&self, offset: usize, message: String) -> GameError {
        GameError { file: self.file.clone(), line: Some(line_at(self.text.as_bytes(), offset)), message }
    }
}

impl<'a> Node<'a> {
    pub fn error(&self, message: impl ToString) -> GameError {
        self.document.error(self.offset, message.to_string())
    }

    pub fn line(&self) -> usize {
        line_at(self.document.text.as_bytes(), self.offset)
    }

    /// An error on the line where a piece of this value's text first stands.
    pub fn error_at(&self, piece: &str, message: String) -> GameError {
        let rest = self.document.text.get(self.offset..).unwrap_or_default();
        let stands_alone = |(at, _): &(usize, &str)| {
            let is_gap = |next: Option<char>| next.is_none_or(|c| c.is_whitespace() || c == '"' || c == '\'');
            is_gap(rest[..*at].chars().next_back()) && is_gap(rest[at + piece.len()..].chars().next())
        };
        let found = rest.match_indices(piece).find(stands_alone);
        self.document.error(self.offset + found.map_or(0, |(at, _)| at), message)
    }

    /// The error for a value that is not what its key takes.
    pub fn expected(&self, what: &str) -> GameError {
        self.error(format!("{} takes {what}", self.key))
    }

    /// A table that may hold only these keys, which may have `-` for `_`.
    pub fn table(self, allowed: &[&str]) -> Result<Table<'a>> {
        let table = self.keyed(|key| clean(key).replace('-', "_"))?;
        match table.entries.iter().find(|(key, _)| !allowed.contains(&key.as_str())) {
            Some((key, node)) => Err(node.error(format!(
                "{} has no key {key:?}{}",
                self.key,
                suggest(key, allowed.iter().copied())
            ))),
            None => Ok(table),
        }
    }

    /// A table whose keys are the user's own names.
    pub fn any_table(self) -> Result<Table<'a>> {
        self.keyed(clean)
    }

    fn keyed(self, spell: impl Fn(&str) -> String) -> Result<Table<'a>> {
        let entries: Vec<_> = self.children()?.into_iter().map(|node| (spell(node.key), node)).collect();
        let mut seen = BTreeSet::new();
        if let Some((key, node)) = entries.iter().find(|(key, _)| !seen.insert(key)) {
            return Err(node.error(format!("{key:?} is given twice, in two spellings; remove one")));
        }
        Ok(Table { node: self, entries })
    }

    /// A table's values in the order of the file, with their keys as written.
    pub fn children(self) -> Result<Vec<Self>> {
        let table = self.value.as_table().ok_or_else(|| self.expected("a table"))?;
        let child = |(key, value): (&'a Spanned<std::borrow::Cow<'a, str>>, &'a Spanned<DeValue<'a>>)| Self {
            key: key.get_ref(),
            offset: key.span().start,
            value: value.get_ref(),
            ..self
        };
        let mut children: Vec<_> = table.iter().map(child).collect();
        children.sort_by_key(|child| child.offset);
        Ok(children)
    }

    pub fn list(self) -> Result<Vec<Self>> {
        let items = self.value.as_array().ok_or_else(|| self.expected("a list, in [ ]"))?;
        Ok(items
            .iter()
            .map(|item| Self { offset: item.span().start, value: item.get_ref(), ..self })
            .collect())
    }

    /// A list of exactly `N` values.
    pub fn array<T, const N: usize>(self, what: &str, read: impl FnMut(Self) -> Result<T>) -> Result<[T; N]> {
        let items = self.list().map_err(|_| self.expected(what))?;
        let values: Vec<_> = items.into_iter().map(read).collect::<Result<_>>()?;
        values.try_into().map_err(|_| self.expected(what))
    }

    pub fn text(self) -> Result<&'a str> {
        self.value.as_str().map(str::trim).ok_or_else(|| self.expected("text, in quotes"))
    }

    pub fn flag(self) -> Result<bool> {
        self.value.as_bool().ok_or_else(|| self.expected("true or false, with no quotes"))
    }

    pub fn number(self) -> Result<f64> {
        let number = match self.value {
            DeValue::Integer(whole) => {
                i64::from_str_radix(whole.as_str(), whole.radix()).ok().map(|n| n as f64)
            }
            DeValue::Float(float) => float.as_str().parse().ok(),
            _ => None,
        };
        number
            .filter(|number: &f64| number.is_finite())
            .ok_or_else(|| self.expected("a number, with no quotes"))
    }

    pub fn whole(self, range: RangeInclusive<i32>) -> Result<i32> {
        let (number, (low, high)) = (self.number()?, range.into_inner());
        let fits = number.fract() == 0.0 && (f64::from(low)..=f64::from(high)).contains(&number);
        fits.then_some(number as i32)
            .ok_or_else(|| self.expected(&format!("a whole number from {low} to {high}")))
    }

    /// A property's value as a key spells it.
    pub fn word(self) -> Result<String> {
        match self.value {
            DeValue::Boolean(flag) => Ok(flag.to_string()),
            DeValue::Integer(_) => Ok(self.whole(i32::MIN..=i32::MAX)?.to_string()),
            _ => self.text().map(clean),
        }
    }

    /// One of some names.
    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let word = clean(self.text()?).replace([' ', '-'], "_");
        let names = choices.iter().map(|(name, _)| *name);
        let unknown = || self.error(format!("there is no {} {word:?}{}", self.key, suggest(&word, names)));
        choices.iter().find(|(name, _)| *name == word).map(|(_, value)| *value).ok_or_else(unknown)
    }

    pub fn color(self) -> Result<[u8; 3]> {
        match self.rgba()? {
            [red, green, blue, 255] => Ok([red, green, blue]),
            _ => Err(self.expected("a colour with no alpha, such as \"#ff8800\"")),
        }
    }

    /// `#rgb`, `#rrggbb` or `#rrggbbaa`.
    pub fn rgba(self) -> Result<[u8; 4]> {
        let fault = || self.expected("a colour, such as \"#ff8800\"");
        let text = self.text().map_err(|_| fault())?;
        let digits = text.strip_prefix('#').unwrap_or(text);
        let digits = match digits.len() {
            3 => digits.chars().flat_map(|digit| [digit; 2]).chain(['f'; 2]).collect(),
            6 => format!("{digits}ff"),
            _ => digits.to_owned(),
        };
        let mut color = [0; 4];
        hex::decode_to_slice(digits, &mut color).map_err(|_| fault())?;
        Ok(color)
    }

    /// The value at the end of a path of keys and list places, or the last one on the way that exists.
    pub fn follow(self, path: &[String]) -> Self {
        let Some((step, rest)) = path.split_first() else { return self };
        let by_key = self.any_table().ok().and_then(|table| table.get(step));
        let by_place = || self.list().ok()?.get(step.parse::<usize>().ok()?).copied();
        by_key.or_else(by_place).map_or(self, |next| next.follow(rest))
    }
}

impl<'a> Table<'a> {
    pub fn get(&self, key: &str) -> Option<Node<'a>> {
        self.entries.iter().find(|(known, _)| known == key).map(|(_, node)| *node)
    }

    pub fn need(&self, key: &str, example: &str) -> Result<Node<'a>> {
        self.get(key)
            .ok_or_else(|| self.node.error(format!("{} needs {key}, as in {key} = {example}", self.node.key)))
    }

    /// The only one of these keys that it holds.
    pub fn one_of<'k>(&self, keys: &[&'k str]) -> Result<(&'k str, Node<'a>)> {
        let mut held = keys.iter().filter_map(|key| Some((*key, self.get(key)?)));
        match (held.next(), held.next()) {
            (Some(only), None) => Ok(only),
            _ => Err(self.node.expected(&format!("exactly one of {}", keys.join(", ")))),
        }
    }
}

pub(crate) fn clean(word: &str) -> String {
    word.trim().to_ascii_lowercase()
}

fn line_at(bytes: &[u8], offset: usize) -> usize {
    1 + bytes.iter().take(offset).filter(|byte| **byte == b'\n').count()
}
