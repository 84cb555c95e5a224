//! Events as JSON lines or CSV.

use serde_json::json;

use crate::Event;
use crate::analytics::MAX_FIELDS;

const COLUMNS: [&str; 8 + 2 * MAX_FIELDS] = [
    "time", "room", "player", "kind", "name", "detail", "value", "run", "field_1", "value_1", "field_2",
    "value_2", "field_3", "value_3",
];

const IN_MEMORY: &str = "writing to memory does not fail";

/// The forms of an export.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ExportFormat {
    JsonLines,
    Csv,
}

/// Makes a file of events.
#[derive(Debug)]
pub struct Exporter {
    format: ExportFormat,
    /// The file so far.
    pub bytes: Vec<u8>,
}

impl Exporter {
    /// A file of no events.
    pub fn new(format: ExportFormat) -> Self {
        let mut exporter = Self { format, bytes: Vec::new() };
        if format == ExportFormat::Csv {
            exporter.row(COLUMNS.map(str::to_owned));
        }
        exporter
    }

    /// Appends an event.
    pub fn add(&mut self, event: &Event) {
        if self.format == ExportFormat::JsonLines {
            serde_json::to_writer(&mut self.bytes, event).expect(IN_MEMORY);
            return self.bytes.push(b'\n');
        }
        let Event { time, room, player, kind, name, detail, value, run, fields } = event;
        let (player, kind) = (player.map(|id| id.to_string()).unwrap_or_default(), json!(kind));
        let head = [time.to_string(), text(room), player, text(kind.as_str().unwrap_or_default())];
        let middle = [text(name), text(detail), value.to_string(), text(run)];
        let fields = fields.iter().flat_map(|(name, value)| [text(name), text(value)]);
        self.row(head.into_iter().chain(middle).chain(fields).chain(std::iter::repeat(String::new())));
    }

    fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        let mut writer = csv::WriterBuilder::new().buffer_capacity(256).from_writer(&mut self.bytes);
        writer.write_record(cells.into_iter().take(COLUMNS.len())).expect(IN_MEMORY);
    }
}

/// A spreadsheet would run a cell that starts like a formula. An apostrophe keeps it text.
fn text(cell: &str) -> String {
    let is_formula =
        cell.starts_with(['\t', '\r', '\n']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{cell}", if is_formula { "'" } else { "" })
}
