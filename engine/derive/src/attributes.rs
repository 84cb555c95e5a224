//! Reads `#[worldd(..)]`.

use heck::ToSnakeCase;
use quote::{ToTokens, format_ident};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::{Attribute, Error, Expr, ExprLit, Ident, Lit, LitStr, Path, Result, UnOp};

/// What an attribute is on.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Data,
    Trait,
    Command,
    Variant,
    DataField,
    TraitField,
}

/// All that the attributes on one item say. Numbers are expressions, so that they can be constants.
#[derive(Default)]
pub struct Attributes {
    pub name: Option<LitStr>,
    pub root: Option<Path>,
    pub from: Option<Ident>,
    pub max_bytes: Option<Expr>,
    pub rate: Option<Expr>,
    pub max: Option<Expr>,
    /// The min, the max and the bits.
    pub quantize: Option<[Expr; 3]>,
    keys: Vec<String>,
}

impl Attributes {
    pub fn parse(attributes: &[Attribute], place: Place) -> Result<Self> {
        let mut parsed = Self::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("worldd")) {
            attribute.parse_nested_meta(|meta| parsed.read(&meta, place))?;
        }
        Ok(parsed)
    }

    pub fn has(&self, key: &str) -> bool {
        self.keys.iter().any(|known| known == key)
    }

    /// The given name, or else that of a type or a variant in snake case.
    pub fn name_or(&self, ident: &Ident) -> Result<String> {
        self.checked_name(ident.unraw().to_string().to_snake_case(), ident)
    }

    /// The given name, or else `default`, which came from `source`.
    pub fn checked_name(&self, default: String, source: &dyn ToTokens) -> Result<String> {
        let (name, source) = self.name.as_ref().map_or((default, source), |name| (name.value(), name));
        let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.:".contains(&byte);
        if (1..=64).contains(&name.len()) && name.bytes().all(allowed) {
            return Ok(name);
        }
        let problem =
            "a name is 1 to 64 ASCII letters, digits and the marks _ - . : (set one with `name = \"..\"`)";
        Err(Error::new_spanned(source, problem))
    }

    fn read(&mut self, meta: &ParseNestedMeta, place: Place) -> Result<()> {
        let key = meta.path.to_token_stream().to_string();
        let (what, keys) = place.keys();
        if !keys.contains(&&*key) {
            return Err(meta.error(format!("{what} has no attribute `{key}`; it takes {}", keys.join(", "))));
        }
        if self.has(&key) {
            return Err(meta.error(format!("`{key}` is given twice")));
        }
        match &*key {
            "name" => self.name = Some(meta.value()?.parse()?),
            "crate" => self.root = Some(meta.value()?.parse()?),
            "from" => self.from = Some(sender(meta)?),
            "max_bytes" => self.max_bytes = Some(integer(meta, 0, 65_536)?),
            "rate" if place == Place::Command => self.rate = Some(integer(meta, 1, 65_535)?),
            "rate" => self.rate = Some(integer(meta, 0, 255)?),
            "max" => self.max = Some(meta.value()?.parse()?),
            "quantize" => self.quantize = Some(quantize(meta)?),
            _ if meta.input.is_empty() || meta.input.peek(syn::Token![,]) => {}
            _ => return Err(meta.error(format!("`{key}` takes no value"))),
        }
        self.keys.push(key);
        match CONFLICTS.iter().find(|(a, b)| self.has(a) && self.has(b)) {
            Some((a, b)) => Err(meta.error(format!("`{a}` and `{b}` can't go together"))),
            None => Ok(()),
        }
    }
}

const CONFLICTS: [(&str, &str); 5] = [
    ("fixed", "quantize"),
    ("server_only", "owner_only"),
    ("server_only", "owner_writes"),
    ("server_only", "newest"),
    ("server_only", "rate"),
];

impl Place {
    fn keys(self) -> (&'static str, &'static [&'static str]) {
        const FIELD: &[&str] = &[
            "name",
            "fixed",
            "quantize",
            "max",
            "rate",
            "newest",
            "owner_writes",
            "owner_only",
            "server_only",
        ];
        match self {
            // Data has no name, but the same struct may also derive `Trait`.
            Self::Data => ("`Data`", &["name", "unsaved", "crate"]),
            Self::Trait => ("a trait", &["name", "unsaved", "crate"]),
            Self::Command => ("a command", &["name", "from", "max_bytes", "rate", "crate"]),
            Self::Variant => ("a variant", &["name"]),
            Self::DataField => ("a field that is not directly in a trait", &FIELD[..4]),
            Self::TraitField => ("a trait's field", FIELD),
        }
    }
}

fn sender(meta: &ParseNestedMeta) -> Result<Ident> {
    let input = meta.value()?;
    let problem = input.error("`from` is `client`, `server` or `both`, without quotes");
    match input.parse::<Ident>().map(|ident| ident.to_string()).as_deref() {
        Ok("client") => Ok(format_ident!("Client")),
        Ok("server") => Ok(format_ident!("Server")),
        Ok("both") => Ok(format_ident!("Both")),
        _ => Err(problem),
    }
}

fn quantize(meta: &ParseNestedMeta) -> Result<[Expr; 3]> {
    const USAGE: &str = "write `quantize(min = 0.0, max = 1.0, bits = 8)`, with each of the three once";
    if !meta.input.peek(syn::token::Paren) {
        return Err(meta.error(USAGE));
    }
    let (mut min, mut max, mut bits) = (None, None, None);
    meta.parse_nested_meta(|part| {
        match &*part.path.to_token_stream().to_string() {
            "min" if min.is_none() => min = Some(part.value()?.parse()?),
            "max" if max.is_none() => max = Some(part.value()?.parse()?),
            "bits" if bits.is_none() => bits = Some(integer(&part, 1, 32)?),
            _ => return Err(part.error(USAGE)),
        }
        Ok(())
    })?;
    let (Some(min), Some(max), Some(bits)) = (min, max, bits) else { return Err(meta.error(USAGE)) };
    if literal(&min).zip(literal(&max)).is_some_and(|(min, max)| min >= max) {
        return Err(meta.error("`min` must be below `max`"));
    }
    Ok([min, max, bits])
}

/// A literal is checked here, and a constant when the schema is registered.
fn integer(meta: &ParseNestedMeta, min: u32, max: u32) -> Result<Expr> {
    let value = meta.value()?.parse()?;
    if literal(&value).is_some_and(|number| number < min.into() || number > max.into()) {
        let key = meta.path.to_token_stream();
        return Err(Error::new_spanned(value, format!("`{key}` is from {min} to {max}")));
    }
    Ok(value)
}

fn literal(expression: &Expr) -> Option<f64> {
    match expression {
        Expr::Lit(ExprLit { lit: Lit::Int(number), .. }) => number.base10_parse().ok(),
        Expr::Lit(ExprLit { lit: Lit::Float(number), .. }) => number.base10_parse().ok(),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => literal(&unary.expr).map(|number| -number),
        _ => None,
    }
}
