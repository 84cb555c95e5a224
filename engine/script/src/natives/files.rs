//! A game's levels and tables.

use mlua::Result;
use worldd_game::{decode_text, suggest};

use super::Natives;
use crate::Plain;
use crate::budget::charge;
use crate::plain::Outcome;
use crate::sandbox::kept;

pub fn add(natives: &Natives<'_>) -> Result<()> {
    natives.add_pure("list_files", |lua, folder: Plain| {
        let (modules, folder) = (kept(lua).modules.clone(), spelt(folder.text()?));
        let prefix = if folder.is_empty() { folder } else { folder + "/" };
        charge(4 * (modules.data.len() + modules.assets.len()) as u64)?;
        let paths =
            modules.data.keys().chain(&modules.assets).filter(|path| spelt(path).starts_with(&prefix));
        Ok(Plain::list(paths.map(String::as_str).collect::<std::collections::BTreeSet<_>>()))
    })?;
    natives.add_pure("read_file", |lua, path: Plain| {
        let (modules, wanted) = (kept(lua).modules.clone(), spelt(path.text()?));
        charge(4 * modules.data.len() as u64)?;
        let (path, bytes) = modules.data.iter().find(|(path, _)| spelt(path) == wanted).ok_or_else(|| {
            let hint = suggest(&wanted, modules.data.keys().map(String::as_str));
            format!("there is no level or table {wanted:.200?}{hint}")
        })?;
        charge(bytes.len() as u64)?;
        let text = decode_text(bytes)
            .map_err(|line| format!("{path}:{line}: this line is not UTF-8; save the file as UTF-8"))?;
        if wanted.ends_with(".csv") { rows(path, &text) } else { json(path, &text) }
    })
}

fn spelt(path: &str) -> String {
    path.trim().replace('\\', "/").trim_start_matches("./").trim_end_matches('/').to_lowercase()
}

fn json(path: &str, text: &str) -> Outcome<Plain> {
    let value: serde_json::Value = serde_json::from_str(text)
        .map_err(|error| format!("{path}:{}: this is not valid JSON: {error}", error.line()))?;
    Ok(value.into())
}

/// Spreadsheets part their cells by commas, semicolons or tabs, and some say which in a line of its own.
fn rows(path: &str, text: &str) -> Outcome<Plain> {
    let head = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let is_said = head.trim_start().to_ascii_lowercase().starts_with("sep=");
    let count = |delimiter: &u8| head.bytes().filter(|byte| byte == delimiter).count();
    let delimiter = [b'\t', b';', b','].into_iter().max_by_key(count).unwrap_or(b',');
    if let Some(line) = open_quote(text, delimiter) {
        return Err(format!("{path}:{line}: the quote that opens on this line is never closed").into());
    }
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
    let (mut rows, mut skips, mut line, mut counted) = (Vec::new(), is_said, 1, 0);
    for record in reader.from_reader(text.as_bytes()).records() {
        let record = record.map_err(|error| format!("{path}:{line}: {error}"))?;
        // A record's position is before the empty lines that lead to it.
        let start = record.position().map_or(counted, |position| position.byte() as usize);
        let start = text.len() - text[start..].trim_start_matches('\n').len();
        line += text[counted..start].matches('\n').count();
        counted = start;
        if record.iter().any(|cell| !cell.is_empty()) && !std::mem::take(&mut skips) {
            rows.push(Plain::record([("line", (line as f64).into()), ("cells", Plain::list(&record))]));
        }
    }
    Ok(Plain::list(rows))
}

/// The reader would take all that follows such a quote for one cell, and rows would go missing unnoticed.
fn open_quote(text: &str, delimiter: u8) -> Option<usize> {
    let (mut line, mut opened, mut may_open) = (1, None, true);
    for byte in text.bytes() {
        line += usize::from(byte == b'\n');
        (opened, may_open) = match (opened, byte) {
            (None, b'"') if may_open => (Some(line), false),
            // Another quote at once stands for one within the cell.
            (Some(_), b'"') => (None, true),
            _ => (opened, byte == delimiter || byte == b'\n'),
        };
    }
    opened
}
