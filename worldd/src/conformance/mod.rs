//! A server that takes one client through a script, and says where it goes wrong. `docs/conformance.md` describes it.

mod frames;
mod login;
mod nodes;
mod peer;
mod world;

use std::time::Duration;

use axum::Router;
use serde::Serialize;
use tokio::sync::mpsc;
use worldd_protocol::CloseCode;

use self::peer::Peer;
use crate::data_dir::Certificate;
use crate::listeners::Ports;
use crate::runtime::Handle;
use crate::{Config, Endpoint, Error, ErrorKind};

type Run = fn(&mut Peer) -> Result<(), Stop>;

/// Each step's name, and its section of `docs/protocol.md`. A step relies on what those before it have sent.
const SCRIPT: [(&str, &str, Run); 19] = [
    ("connection", "transports", login::connection),
    ("hello", "hello", login::hello),
    ("proof", "proof", login::proof),
    ("welcome", "welcome", world::welcome),
    ("chunk positions", "chunks", world::positions),
    ("palettes", "chunks", world::palettes),
    ("deltas", "deltas", world::deltas),
    ("unknown messages", "evolving-the-protocol", world::unknown_messages),
    ("unknown fields", "evolving-the-protocol", world::unknown_fields),
    ("a large frame", "frames", world::large_frame),
    ("order between channels", "order-between-channels", world::order),
    ("edits", "requests", world::edits),
    ("light", "light", world::light),
    ("nodes", "nodes", nodes::places),
    ("movement", "movement", nodes::movement),
    ("traits", "the-game", nodes::traits),
    ("structures", "structures", nodes::structures),
    ("unloading", "view", world::unloading),
    ("a new epoch", "epochs", world::new_epoch),
];

#[derive(Serialize)]
pub struct Step {
    pub name: &'static str,
    pub see: String,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Serialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failed { expected: String, came: String },
    Skipped { because: String },
    NotReached,
}

pub struct Verdict {
    /// That of the client, if one came.
    pub transport: Option<&'static str>,
    pub steps: Vec<Step>,
}

/// How long the server waits.
#[derive(Clone, Copy)]
pub struct Patience {
    pub for_client: Duration,
    pub for_answer: Duration,
}

/// Why a step does not pass.
enum Stop {
    Failed { expected: String, came: String },
    Skipped(String),
}

/// Serves one client. `listening` is called once it can connect.
pub fn run(
    mut config: Config,
    certificate: Certificate,
    patience: Patience,
    listening: impl FnOnce(&Endpoint),
) -> Result<Verdict, Error> {
    // There is nothing here to keep from another site, and a page under test may be served from anywhere.
    (config.web.hosts, config.web.origins) = (vec!["*".into()], vec!["*".into()]);
    let ports = Ports::bind(&config, certificate)?;
    let (endpoint, (handle, events), (network, dispatches)) =
        (ports.endpoint.clone(), Handle::new(), mpsc::unbounded_channel());
    let mut peer = Peer::new(events, network, endpoint.clone(), patience)
        .map_err(|error| Error::new(ErrorKind::Failed, format!("can't start the script: {error}")))?;
    let listeners = ports.serve(handle, dispatches, (Router::new(), Default::default(), None), false)?;
    listening(&endpoint);

    let mut failed = None;
    let steps = SCRIPT.map(|(name, section, run)| {
        let outcome = match failed.is_none().then(|| run(&mut peer)) {
            Some(Ok(())) => Outcome::Passed,
            Some(Err(Stop::Skipped(because))) => Outcome::Skipped { because },
            Some(Err(Stop::Failed { expected, came })) => {
                failed = Some(name);
                Outcome::Failed { expected, came }
            }
            None => Outcome::NotReached,
        };
        Step { name, see: format!("docs/protocol.md#{section}"), outcome }
    });
    let transport = peer.transport().map(|transport| transport.name());
    match failed {
        Some(step) => {
            peer.close(CloseCode::Protocol, format!("the step {step:?} failed; the server prints why"))
        }
        None => peer.close(CloseCode::Goodbye, "passed".into()),
    }
    listeners.into_iter().for_each(|thread| _ = thread.join());
    Ok(Verdict { transport, steps: steps.into() })
}

fn failure<T>(expected: impl ToString, came: impl ToString) -> Result<T, Stop> {
    Err(Stop::Failed { expected: expected.to_string(), came: came.to_string() })
}
