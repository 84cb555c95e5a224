//! Reading the parts that patterns and masks share, with errors that point at the character.

use std::fmt::Display;

use worldd_blocks::Catalog;
use worldd_voxel::{BlockKey, KeyError};

use crate::{EditError, EditErrorKind, MAX_TERMS, MAX_TEXT_BYTES};

/// How many characters an error shows on each side of the one at fault.
const SHOWN_CHARACTERS: usize = 40;

/// A place in a pattern or a mask. Spaces before a token are skipped.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    /// What the text is, for errors.
    what: &'static str,
    text: &'a str,
    rest: &'a str,
}

/// A block key as it was typed, with the places of its parts.
pub(crate) struct TypedKey<'a> {
    pub key: BlockKey,
    start: Cursor<'a>,
    properties: Vec<(Cursor<'a>, &'a str, &'a str)>,
}

impl<'a> Cursor<'a> {
    pub fn new(what: &'static str, text: &'a str) -> Result<Self, EditError> {
        if text.len() > MAX_TEXT_BYTES {
            let bytes = text.len();
            return Err(EditError::too_large(format!(
                "the {what} has {bytes} bytes, and the limit is {MAX_TEXT_BYTES}"
            )));
        }
        Ok(Self { what, text, rest: text })
    }

    /// The place of the next token.
    pub fn next_token(self) -> Self {
        Self { rest: self.rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}'), ..self }
    }

    pub fn is_at_end(self) -> bool {
        self.next_token().rest.is_empty()
    }

    pub fn is_at_space(self) -> bool {
        self.rest.starts_with(char::is_whitespace)
    }

    /// Takes a symbol if it comes next.
    pub fn eat(&mut self, symbol: char) -> bool {
        self.next_token().rest.strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    /// Takes a name, a value or a number. It is empty if none comes next.
    pub fn word(&mut self) -> &'a str {
        let rest = self.next_token().rest;
        self.rest = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_-.:/+".contains(c));
        &rest[..rest.len() - self.rest.len()]
    }

    /// Takes a decimal number from 0 to `max`.
    pub fn number(&mut self, noun: &str, max: f64) -> Result<f64, EditError> {
        let start = *self;
        let digits = Some(self.word()).filter(|word| word.chars().all(|c| c.is_ascii_digit() || c == '.'));
        let number = digits.and_then(|digits| digits.parse().ok()).filter(|number| *number <= max);
        number
            .ok_or_else(|| start.invalid(format!("a {noun} is a number from 0 to {max}, such as 30 or 2.5")))
    }

    /// Takes `name` or `name[property=value,…]`.
    pub fn key(&mut self) -> Result<TypedKey<'a>, EditError> {
        let start = *self;
        let name = self.needed_word("a block's name")?;
        let mut properties = Vec::<(Self, &str, &str)>::new();
        if self.eat('[') {
            while !self.eat(']') {
                let place = *self;
                let property = self.needed_word("a property's name or `]`")?;
                if properties.iter().any(|(_, earlier, _)| earlier.eq_ignore_ascii_case(property)) {
                    return Err(place.invalid("this property is given twice"));
                }
                if !self.eat('=') {
                    return Err(self.expected("`=` and the property's value"));
                }
                properties.push((place, property, self.needed_word("the property's value")?));
                if !self.eat(',') && !self.next_token().rest.starts_with(']') {
                    return Err(self.expected("`,` or `]`"));
                }
            }
        }
        let key = BlockKey::new(name, properties.iter().map(|(_, property, value)| (*property, *value)));
        Ok(TypedKey { key: key.map_err(|error| start.invalid(error))?, start, properties })
    }

    /// Refuses one more term if there are this many already.
    pub fn check_room(self, terms: usize) -> Result<(), EditError> {
        if terms < MAX_TERMS {
            return Ok(());
        }
        let cause = format!("this is term {}, and the limit is {MAX_TERMS}", terms + 1);
        Err(self.error(EditErrorKind::TooLarge, cause))
    }

    pub fn expected(self, wanted: &str) -> EditError {
        match self.next_token().rest.chars().next() {
            Some(found) => self.invalid(format!("expected {wanted}, not {found:?}")),
            None => self.invalid(format!("expected {wanted}, but the {} ends", self.what)),
        }
    }

    pub fn invalid(self, cause: impl Display) -> EditError {
        self.error(EditErrorKind::Invalid, cause)
    }

    /// An error that gives the column of the next token, then the text with a caret under it.
    pub fn error(self, kind: EditErrorKind, cause: impl Display) -> EditError {
        let column = self.text.chars().count() - self.next_token().rest.chars().count();
        let hidden = column.saturating_sub(SHOWN_CHARACTERS);
        let mut characters = self.text.chars().skip(hidden).map(|c| if c.is_control() { ' ' } else { c });
        let shown: String = characters.by_ref().take(column - hidden + SHOWN_CHARACTERS).collect();
        let dots = |is_cut| if is_cut { "..." } else { "" };
        let (head, tail) = (dots(hidden > 0), dots(characters.next().is_some()));
        let indent = " ".repeat(head.len() + column - hidden);
        let (what, column) = (self.what, column + 1);
        EditError::new(kind, format!("{what}, column {column}: {cause}\n  {head}{shown}{tail}\n  {indent}^"))
    }

    fn needed_word(&mut self, wanted: &str) -> Result<&'a str, EditError> {
        Some(self.word()).filter(|word| !word.is_empty()).ok_or_else(|| self.expected(wanted))
    }
}

impl TypedKey<'_> {
    /// The state that it means, with defaults for the properties that it leaves out.
    pub fn resolve(&self, catalog: &Catalog) -> Result<BlockKey, EditError> {
        catalog.resolve(self.key.as_str()).map_err(|error| {
            let fails_alone = |(_, property, value): &&(_, _, _)| {
                catalog.resolve(&format!("{}[{property}={value}]", self.key.name())).is_err()
            };
            let culprit = match error {
                KeyError::UnknownState { .. } => self.properties.iter().find(fails_alone),
                _ => None,
            };
            culprit.map_or(self.start, |(place, ..)| *place).error(EditErrorKind::UnknownBlock, error)
        })
    }
}
