//! The log: one line for each event, as text or JSON, and the latest lines for the dashboard.

use std::collections::VecDeque;
use std::fmt::{self, Write as _};
use std::io::Write;
use std::time::SystemTime;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Map, Value};
use tracing::field::{Field, Visit};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::layer::{Context, Layer};

/// Of scripts' lines, of the daemon's warnings and errors, and of the rest. So a flood of one kind spares the others.
const KEPT_LINES: usize = 500;
pub const MAX_LINES: usize = 3 * KEPT_LINES;

/// More of a message or of a field is cut.
const MAX_TEXT_BYTES: usize = 4096;

/// A process has one subscriber, so all its servers share this. It is `None` under another program's.
static KEPT: Mutex<Option<Kept>> = Mutex::new(None);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Text,
    /// Text with colours, in which a message may take several lines.
    Terminal,
    Json,
}

/// Writes events to standard error.
pub struct Log(Style);

#[derive(Clone, Serialize)]
pub struct Line {
    time: String,
    level: &'static str,
    target: &'static str,
    message: String,
    fields: Map<String, Value>,
}

#[derive(Clone, Serialize)]
pub struct Numbered {
    number: u64,
    #[serde(flatten)]
    line: Line,
}

#[derive(Default)]
struct Kept {
    count: u64,
    kinds: [VecDeque<Numbered>; 3],
}

/// The newest of the lines after a number, oldest first.
pub fn recent(after: u64, limit: usize) -> Option<Vec<Numbered>> {
    KEPT.lock().as_ref().map(|kept| kept.after(after, limit))
}

impl Log {
    pub fn new(style: Style) -> Self {
        KEPT.lock().get_or_insert_default();
        Self(style)
    }
}

impl<S: Subscriber> Layer<S> for Log {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let (level, target) = (*event.metadata().level(), event.metadata().target());
        let mut line = Line::new(level, target);
        event.record(&mut line);
        // With a full disk or a closed pipe, the daemon goes on without its log.
        _ = std::io::stderr().write_all(line.write(self.0).as_bytes());
        let kind = if target == "script" { 0 } else { 1 + usize::from(level <= Level::WARN) };
        KEPT.lock().get_or_insert_default().add(kind, line);
    }
}

impl Kept {
    fn add(&mut self, kind: usize, line: Line) {
        let lines = &mut self.kinds[kind];
        if lines.len() == KEPT_LINES {
            lines.pop_front();
        }
        self.count += 1;
        lines.push_back(Numbered { number: self.count, line });
    }

    fn after(&self, after: u64, limit: usize) -> Vec<Numbered> {
        let mut lines: Vec<_> = self.kinds.iter().flatten().filter(|line| line.number > after).collect();
        lines.sort_by_key(|line| line.number);
        lines[lines.len().saturating_sub(limit)..].iter().copied().cloned().collect()
    }
}

impl Line {
    fn new(level: Level, target: &'static str) -> Self {
        let level = match level {
            Level::ERROR => "error",
            Level::WARN => "warn",
            Level::INFO => "info",
            Level::DEBUG => "debug",
            _ => "trace",
        };
        let time = humantime::format_rfc3339_micros(SystemTime::now().max(SystemTime::UNIX_EPOCH));
        Self { time: time.to_string(), level, target, message: String::new(), fields: Map::new() }
    }

    fn write(&self, style: Style) -> String {
        let Self { time, level, message, fields, .. } = self;
        if style == Style::Json {
            return escaped(&serde_json::to_string(self).expect("a line is plain data"), "") + "\n";
        }
        let name = level.to_uppercase();
        let mut text = if style == Style::Terminal {
            let color = [("error", 31), ("warn", 33), ("info", 32)].into_iter().find(|(it, _)| it == level);
            let (color, message) = (color.map_or(34, |(_, color)| color), escaped(message, "\n    | "));
            format!("\x1b[2m{time}\x1b[0m \x1b[{color}m{name:>5}\x1b[0m {message}")
        } else {
            format!("{time} {name:>5} {}", escaped(message, "\\n"))
        };
        // Text is quoted, so that it can't pose as another field.
        fields
            .iter()
            .for_each(|(name, value)| _ = write!(text, " {name}={}", escaped(&value.to_string(), "")));
        text + "\n"
    }

    fn set(&mut self, field: &Field, value: impl Into<Value>) {
        self.fields.insert(field.name().into(), value.into());
    }
}

impl Visit for Line {
    fn record_str(&mut self, field: &Field, value: &str) {
        let end = value.floor_char_boundary(MAX_TEXT_BYTES);
        let text = format!("{}{}", &value[..end], if end < value.len() { "…" } else { "" });
        if field.name() == "message" { self.message = text } else { self.set(field, text) }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        // Text that `Debug` has quoted would be quoted twice.
        let text = format!("{value:?}");
        let bare = serde_json::from_str::<String>(&text).ok().filter(|_| field.name() != "message");
        self.record_str(field, &bare.unwrap_or(text));
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.set(field, value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.set(field, value);
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.set(field, value);
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.set(field, value);
    }
}

/// Spells out, as JSON does, whatever could end a line, steer a terminal or turn the text around.
fn escaped(text: &str, newline: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '\n' => safe.push_str(newline),
            '\0'..' ' | '\x7f'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                _ = write!(safe, "\\u{:04x}", u32::from(letter));
            }
            _ => safe.push(letter),
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_can_begin_a_line_or_steer_a_terminal() {
        let text = "a\n2027-01-01T00:00:00Z ERROR b\r\x1b[2J\u{85}\u{9b}\u{2028}\u{202e}\" role=admin é";
        let mut line = Line { time: "T".into(), message: text.into(), ..Line::new(Level::INFO, "script") };
        line.fields.insert("name".into(), text.into());
        let spelt = r"\u001b[2J\u0085\u009b\u2028\u202e";
        let (start, field) = ("2027-01-01T00:00:00Z ERROR b", r#"\" role=admin é""#);
        let end = format!(r#"{start}\u000d{spelt}" role=admin é name="a\n{start}\r{spelt}{field}"#);
        assert_eq!(line.write(Style::Text), format!("T  INFO a\\n{end}\n"));
        assert!(line.write(Style::Terminal).ends_with(&format!(" a\n    | {end}\n")));

        let json = line.write(Style::Json);
        assert!(json.trim_end().chars().all(|letter| letter == 'é' || (' '..='~').contains(&letter)));
        let read: Value = serde_json::from_str(&json).unwrap();
        assert_eq!([&read["message"], &read["fields"]["name"]], [text; 2]);
    }

    #[test]
    fn a_flood_of_one_kind_spares_the_others() {
        let mut kept = Kept::default();
        kept.add(2, Line::new(Level::WARN, "worldd"));
        (0..2000).for_each(|_| kept.add(0, Line::new(Level::ERROR, "script")));
        let numbers = |after, limit| kept.after(after, limit).iter().map(|it| it.number).collect::<Vec<_>>();
        assert_eq!(numbers(0, MAX_LINES), [1].into_iter().chain(1502..=2001).collect::<Vec<_>>());
        assert_eq!([numbers(1999, 9), numbers(0, 1)], [vec![2000, 2001], vec![2001]]);
    }
}
