//! `worldd conformance`: its flags, and its verdict as text.

use std::time::Duration;

use clap::{Args, value_parser};
use serde_json::json;

use super::args::{Cli, address};
use super::{Report, print, target};
use crate::conformance::{self, Outcome, Patience, Step, Verdict};
use crate::data_dir::DataDir;
use crate::{Config, Endpoint, Error, ErrorKind};

#[derive(Args)]
pub struct ConformanceArgs {
    /// The UDP address; port 0 picks a free one [default: 127.0.0.1:5566]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    listen: Option<String>,
    /// The TCP address [default: 127.0.0.1:5566]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    http: Option<String>,
    /// How long to wait for a client
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = value_parser!(u32).range(1..=86_400))]
    wait: u32,
    /// How long to wait for each of its answers
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = value_parser!(u32).range(1..=86_400))]
    timeout: u32,
}

pub fn run(cli: &Cli, args: &ConformanceArgs) -> Result<Report, Error> {
    let mut config = Config::default();
    config.listen = args.listen.clone().unwrap_or(config.listen);
    config.http = args.http.clone().unwrap_or(config.http);
    // A client that has pinned this folder's daemon needs no new hash.
    let certificate = match target::existing(cli) {
        Ok(data) => data.certificate()?,
        Err(_) => {
            let failed =
                |error| Error::new(ErrorKind::Failed, format!("can't make a temporary folder: {error}"));
            DataDir(tempfile::tempdir().map_err(failed)?.path().into()).certificate()?
        }
    };
    let [for_client, for_answer] =
        [args.wait, args.timeout].map(|seconds| Duration::from_secs(seconds.into()));
    let listening = |endpoint: &Endpoint| _ = print(cli, invitation(endpoint));
    conformance::run(config, certificate, Patience { for_client, for_answer }, listening).map(report)
}

fn invitation(Endpoint { quic, http, cert_sha256, .. }: &Endpoint) -> Report {
    let text = format!(
        "worldd waits for one client, which must answer the command `probe` as docs/conformance.md says\n\
         \x20 WebSocket     {}/play\n\
         \x20 WebTransport  as {http}/connect says\n\
         \x20 QUIC          {quic}, certificate {cert_sha256}\n",
        http.replacen("http", "ws", 1)
    );
    Report::new(text, json!({"quic": quic, "http": http, "cert_sha256": cert_sha256}))
}

fn report(Verdict { transport, steps }: Verdict) -> Report {
    let line = |Step { name, see, outcome }: &Step| match outcome {
        Outcome::Passed => Some(format!("passed   {name}")),
        Outcome::Skipped { because } => Some(format!("skipped  {name}: {because}")),
        Outcome::Failed { expected, came } => {
            Some(format!("FAILED   {name}\n  expected  {expected}\n  came      {came}\n  see       {see}"))
        }
        Outcome::NotReached => None,
    };
    let failed = steps.iter().position(|step| matches!(step.outcome, Outcome::Failed { .. }));
    let mut lines = Vec::from_iter(steps.iter().filter_map(line));
    lines
        .extend(transport.filter(|_| failed.is_none()).map(|name| format!("the client passed, over {name}")));
    Report {
        failure: failed.map(|at| format!("step {} of {}, {:?}, failed", at + 1, steps.len(), steps[at].name)),
        ..Report::new(
            lines.join("\n"),
            json!({"passed": failed.is_none(), "transport": transport, "steps": steps}),
        )
    }
}
