//! The report as one page that needs nothing else.

use std::fmt;

use super::plot::{Axis, Escaped, Line, Plot};
use super::{Distribution, NINES, Report};
use crate::window::Second;

impl Report {
    pub fn page(&self) -> String {
        fmt::from_fn(|f| write_page(f, self)).to_string()
    }
}

fn write_page(f: &mut fmt::Formatter<'_>, report: &Report) -> fmt::Result {
    let (title, verdict) = (report.title(), report.verdict());
    let title = Escaped(&title);
    writeln!(f, r#"<!doctype html><html lang="en"><meta charset="utf-8">"#)?;
    writeln!(f, r#"<meta name="viewport" content="width=device-width, initial-scale=1">"#)?;
    writeln!(f, "<title>worldd load test, {title}</title><style>\n{}</style>", include_str!("report.css"))?;
    writeln!(f, r#"<h1>{title} <span class="{verdict}">{verdict}</span></h1>"#)?;
    writeln!(
        f,
        "<p>worldd-loadtest {} against {}.</p>",
        env!("CARGO_PKG_VERSION"),
        Escaped(&report.address)
    )?;
    report.remarks().try_for_each(|remark| writeln!(f, "<p>{}</p>", Escaped(&remark)))?;
    if !report.failures.is_empty() {
        writeln!(f, "<h2>Failures</h2><ul>")?;
        report.failures.iter().try_for_each(|failure| writeln!(f, "<li>{}</li>", Escaped(failure)))?;
        writeln!(f, "</ul>")?;
    }
    write_tables(f, report)?;
    for (heading, plots) in
        [("Second by second", over_time(report)), ("Latency by percentile", by_percentile(report))]
    {
        writeln!(f, r#"<h2>{heading}</h2><div class="plots">"#)?;
        plots.iter().try_for_each(|plot| write!(f, "{plot}"))?;
        writeln!(f, "</div>")?;
    }
    writeln!(f, "</html>")
}

fn write_tables(f: &mut fmt::Formatter<'_>, report: &Report) -> fmt::Result {
    writeln!(f, r#"<div class="tables"><table>"#)?;
    for (name, figures) in report.facts() {
        writeln!(f, "<tr><th>{name}<td>{}", Escaped(&figures))?;
    }
    writeln!(f, r#"</table><table class="numbers"><tr><th>ms<th>p50<th>p95<th>p99<th>max<th>samples"#)?;
    for (name, Distribution { p50, p95, p99, max, count, .. }) in report.latencies() {
        writeln!(f, "<tr><th>{name}<td>{p50:.2}<td>{p95:.2}<td>{p99:.2}<td>{max:.2}<td>{count}")?;
    }
    writeln!(f, "</table></div>")
}

fn over_time(report: &Report) -> Vec<Plot> {
    let line = |name, figure: fn(&Second) -> Option<f64>| {
        let point = |second: &Second| Some((f64::from(second.second), figure(second)?));
        Line { name, points: report.series.iter().filter_map(point).collect() }
    };
    let plot =
        |title: &str, lines| Plot { title: title.into(), x: Axis::up_to(report.seconds.into(), " s"), lines };
    let single = |title, figure| plot(title, vec![line("", figure)]);
    let mut plots = vec![
        plot(
            "CPU, cores",
            vec![line("server", |s| s.server_cpu_cores), line("tester", |s| Some(s.tester_cpu_cores))],
        ),
        single("Server memory, MB", |s| Some(s.server_rss_bytes? as f64 / 1e6)),
        single("Sent to all players, Mbit/s", |s| Some(s.mbit_down)),
        single("Received per player, kB/s", |s| Some(s.bytes_per_player / 1e3)),
    ];
    if report.has_game() {
        let edits = vec![line("acknowledged", |s| s.edit_ack_p99_ms), line("seen", |s| s.edit_seen_p99_ms)];
        plots.extend([
            single("Server tick p99, ms", |s| s.tick_p99_ms),
            plot("Edit p99, ms", edits),
            single("View complete p99, ms", |s| s.view_complete_p99_ms),
            single("Edits acknowledged per second", |s| Some(s.edits_acked)),
            single("Chunks received per second", |s| Some(s.chunks_received)),
            single("Node updates per player and second", |s| Some(s.node_updates_per_player)),
        ]);
    }
    plots
}

fn by_percentile(report: &Report) -> Vec<Plot> {
    let labels: [_; NINES as usize + 1] = ["0%", "90%", "99%", "99.9%", "99.99%"];
    let x = Axis((0..=NINES).map(f64::from).zip(labels.map(String::from)).collect());
    let plot = |(name, distribution): (&str, &Distribution)| Plot {
        title: format!("{}{}, ms", name[..1].to_uppercase(), &name[1..]),
        x: x.clone(),
        lines: vec![Line { name: "", points: distribution.curve.clone() }],
    };
    report.latencies().map(plot).collect()
}
