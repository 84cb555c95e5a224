//! Funnels and totals as text, and exports as files.

use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use clap::Args;
use serde_json::{Value, json};
use worldd_data::ExportFormat;
use worldd_host::{AdminReply, AnalyticsQuery, HostRequest};

use super::args::Cli;
use super::{Report, target};
use crate::http::bodies::to_json;
use crate::world::save;
use crate::{Error, ErrorKind};

#[derive(Args)]
pub struct AnalyticsArgs {
    /// A while ago such as 2h or 7d, or a time in UTC such as 2026-12-25
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// The same, for the end
    #[arg(long, value_name = "WHEN")]
    until: Option<String>,
    /// Only this funnel, level, currency or event
    #[arg(long)]
    name: Option<String>,
    /// Break the figures down by a field
    #[arg(long, value_name = "FIELD", conflicts_with = "export")]
    by: Option<String>,
    /// Write the events themselves to a .jsonl or .csv file
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
}

pub fn run(cli: &Cli, args: &AnalyticsArgs) -> Result<Report, Error> {
    let now = UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64);
    let times = AnalyticsQuery::between(args.since.as_deref(), args.until.as_deref(), now)?;
    let query = AnalyticsQuery { times, name: args.name.clone(), by: args.by.clone(), export: None };
    let Some(file) = &args.export else {
        let report = to_json(target::request(cli, HostRequest::Analytics(query))?);
        return Ok(Report::new(text(&report), report));
    };
    let format = match file.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref()
    {
        Some("csv") => ExportFormat::Csv,
        Some("jsonl" | "ndjson") => ExportFormat::JsonLines,
        _ => {
            return Err(Error::new(
                ErrorKind::Invalid,
                format!("{} must end in .jsonl or .csv", file.display()),
            ));
        }
    };
    save(file, || {
        let request = HostRequest::Analytics(AnalyticsQuery { export: Some(format), ..query });
        let AdminReply::Bytes(bytes) = target::request(cli, request)? else {
            unreachable!("an export is a file")
        };
        let report = Report::new(
            format!("wrote {}, {} bytes", file.display(), bytes.len()),
            json!({"bytes": bytes.len()}),
        );
        Ok((bytes, report))
    })
}

/// Names may come from players, so they stay quoted.
fn text(report: &Value) -> String {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let quoted = |value: &Value| {
        if value.as_str().is_some_and(|text| !text.is_empty()) { format!(" {value}") } else { String::new() }
    };
    let group =
        |row: &Value| if row["group"].is_null() { String::new() } else { format!(" for {}", row["group"]) };
    let mut lines = vec![format!("{} events", report["events"])];
    for funnel in list(&report["funnels"]) {
        lines.push(format!("funnel {}{}", funnel["name"], group(&funnel)));
        let count = |step: &Value| step["count"].as_u64().unwrap_or(0);
        let first = count(&funnel["steps"][0]).max(1) as f64;
        let line = |step: &Value| {
            format!(
                "{:>10} {:>4.0}%  step {}{}",
                count(step),
                100.0 * count(step) as f64 / first,
                step["step"],
                quoted(&step["label"])
            )
        };
        lines.extend(list(&funnel["steps"]).iter().map(line));
    }
    for row in list(&report["totals"]) {
        let (kind, sum) = (row["kind"].as_str().unwrap_or_default(), row["sum"].as_f64().unwrap_or(0.0));
        let what = format!("{kind} {}{}{}", row["name"], quoted(&row["detail"]), group(&row));
        lines.push(format!("{what}: {} times, {sum} in all, {} players", row["count"], row["players"]));
    }
    lines.join("\n")
}
