//! The client under test, as the script talks to it: one frame at a time, waiting for each.

use std::time::{Duration, Instant};

use bytes::Bytes;
use tokio::sync::mpsc::{Receiver, UnboundedSender};
use worldd_host::{ConnectionId, Input};
use worldd_protocol::{
    Action, CertHash, Channel, ClientMessage, CloseCode, Frame, Hello, ServerMessage, WORLD_GRID,
};
use worldd_replica::Outbox;
use worldd_schema::{Kind, Value};

use super::{Patience, Stop, failure};
use crate::Endpoint;
use crate::net::Transport;
use crate::runtime::{Dispatch, Event};

/// The kind of the command `probe`, which carries questions and answers.
pub const TEXT: Kind = Kind::Text { max_bytes: 1000 };

/// Time for one stream to overtake another. It helps to catch and explain mistakes; no sound client depends on it.
const HEAD_START: Duration = Duration::from_millis(200);

pub struct Peer {
    pub endpoint: Endpoint,
    pub patience: Patience,
    pub login: Option<Login>,
    pub hello: Option<Box<Hello>>,
    outbox: Outbox,
    /// How many frames of the chunks channel the updates channel has been made to wait for.
    awaited: u64,
    events: Receiver<Event>,
    network: UnboundedSender<Dispatch>,
    timers: tokio::runtime::Runtime,
}

#[derive(Clone, Copy)]
pub struct Login {
    id: ConnectionId,
    pub transport: Transport,
    pub nonce: [u8; 32],
    pub binding: CertHash,
}

impl Peer {
    pub fn new(
        events: Receiver<Event>,
        network: UnboundedSender<Dispatch>,
        endpoint: Endpoint,
        patience: Patience,
    ) -> std::io::Result<Self> {
        let timers = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
        let outbox = Outbox::new(ConnectionId(0), 0);
        Ok(Self { endpoint, patience, login: None, hello: None, outbox, awaited: 0, events, network, timers })
    }

    /// Waits for a client, and returns whether one came.
    pub fn accept(&mut self) -> bool {
        if let Some(Event::Arrived { id, transport, nonce, binding, .. }) =
            self.next_event(Instant::now() + self.patience.for_client)
        {
            (self.login, self.outbox) = (Some(Login { id, transport, nonce, binding }), Outbox::new(id, 0));
        }
        self.login.is_some()
    }

    pub fn close(self, code: CloseCode, reason: String) {
        self.login.inspect(|login| self.dismiss(login.id, code, reason));
    }

    pub fn transport(&self) -> Option<Transport> {
        self.login.map(|login| login.transport)
    }

    /// Whether the client has asked for a capability.
    pub fn takes(&self, capability: u32) -> bool {
        self.hello.as_ref().is_some_and(|hello| hello.capabilities & capability != 0)
    }

    pub fn epoch(&self) -> u32 {
        self.outbox.epoch
    }

    /// The frames that follow are of the next epoch, and counted from 0.
    pub fn next_epoch(&mut self) {
        let id = self.login.map_or(ConnectionId(0), |login| login.id);
        (self.outbox, self.awaited) = (Outbox::new(id, self.epoch() + 1), 0);
    }

    pub fn count(&self, channel: Channel) -> u64 {
        self.outbox.count(channel)
    }

    pub fn send(&mut self, channel: Channel, message: ServerMessage) {
        self.send_frame(channel, message.encode(self.epoch()));
    }

    pub fn send_frame(&mut self, channel: Channel, frame: Bytes) {
        self.outbox.push_frame(channel, frame);
        _ = self.network.send(Dispatch {
            sends: Vec::from_iter(self.outbox.take()),
            closes: Vec::new(),
            stale_at: None,
        });
    }

    /// Sends a frame of the epoch before, which is not counted.
    pub fn send_outdated(&mut self, channel: Channel, message: ServerMessage) {
        let old = Outbox::new(self.login.map_or(ConnectionId(0), |login| login.id), self.epoch() - 1);
        let present = std::mem::replace(&mut self.outbox, old);
        self.send(channel, message);
        self.outbox = present;
    }

    /// Sends deltas that wait for all frames of the chunks channel so far, and for `ahead` that have yet to be sent.
    pub fn send_deltas(&mut self, ahead: u64, data: Bytes, light: Bytes) {
        self.awaited = self.count(Channel::Chunks) + ahead;
        let deltas =
            ServerMessage::Deltas { grid: WORLD_GRID, chunk_frames_before: self.awaited, data, light };
        self.send(Channel::Updates, deltas);
    }

    /// Lets what has been sent arrive before what follows.
    pub fn give_head_start(&self) {
        std::thread::sleep(HEAD_START);
    }

    /// The next frame, whatever it holds.
    pub fn next_frame(&mut self, expected: &str, deadline: Instant) -> Result<Frame<ClientMessage>, Stop> {
        let own = self.login.map(|login| login.id);
        loop {
            match self.next_event(deadline) {
                Some(Event::Input(Input::Frame(id, frame))) if Some(id) == own => return Ok(frame),
                Some(Event::Left(id, reason)) if Some(id) == own => {
                    return match reason.is_empty() {
                        true => {
                            failure(expected, "the end of the connection; the client may have printed why")
                        }
                        false => failure(expected, format!("what the server can't accept: {reason}")),
                    };
                }
                Some(Event::Arrived { id, .. }) => {
                    self.dismiss(
                        id,
                        CloseCode::Full,
                        "this server checks one client, on one connection".into(),
                    );
                }
                Some(_) => {}
                None => return failure(expected, format!("nothing within {:?}", self.patience.for_answer)),
            }
        }
    }

    /// The next command or request. What a client may send of its own accord is answered or passed over.
    pub fn next_message(&mut self, expected: &str) -> Result<ClientMessage, Stop> {
        let deadline = Instant::now() + self.patience.for_answer;
        loop {
            let Frame { epoch, message } = self.next_frame(expected, deadline)?;
            let is_answer = matches!(message, ClientMessage::Command { .. } | ClientMessage::Request { .. });
            // Other frames may have been on their way since the epoch before.
            if epoch != self.epoch() && (is_answer || !(1..self.epoch()).contains(&epoch)) {
                let expected = format!("the epoch {} of the last Welcome in each later frame", self.epoch());
                return failure(expected, format!("{} in epoch {epoch}", describe(&message)));
            }
            match message {
                ClientMessage::Ping(id) if epoch == self.epoch() => {
                    self.send(Channel::Control, ServerMessage::Pong(id))
                }
                ClientMessage::Hello(_) | ClientMessage::Proof { .. } => {
                    return failure(expected, describe(&message));
                }
                _ if is_answer => return Ok(message),
                _ => {}
            }
        }
    }

    /// Sends a question, which the client gets only once it has handled all the streams' frames so far.
    pub fn ask(&mut self, question: &str) {
        if self.awaited < self.count(Channel::Chunks) {
            self.send_deltas(0, Bytes::new(), Bytes::new());
        }
        self.send(Channel::Updates, ServerMessage::Command { index: 0, data: text(question).into() });
    }

    pub fn answer(&mut self, question: &str, expected: &str) -> Result<String, Stop> {
        let expected = format!("{expected}; as a Command with the index 0 and a sized text");
        let message = self.next_message(&expected)?;
        let answer = match &message {
            ClientMessage::Command { index: 0, data, .. } => TEXT.decode_all(data).ok(),
            _ => None,
        };
        let Some(Value::Text(answer)) = answer else { return failure(expected, describe(&message)) };
        let topic = question.split(' ').next().unwrap_or_default();
        if answer == "?" && !["block", "edit"].contains(&topic) {
            return Err(Stop::Skipped(format!("the client does not answer {topic:?}")));
        }
        Ok(answer)
    }

    /// Asks a question whose answer follows from the frames so far. `since` says how.
    pub fn check(&mut self, question: &str, right: &str, since: &str) -> Result<(), Stop> {
        self.ask(question);
        self.judge(question, right, since)
    }

    /// The same for a question that has been asked.
    pub fn judge(&mut self, question: &str, right: &str, since: &str) -> Result<(), Stop> {
        let expected = format!("{right:?} for {question:?}, since {since}");
        let answer = self.answer(question, &expected)?;
        if answer == right {
            return Ok(());
        }
        self.give_head_start();
        self.ask(question);
        let late = match self.answer(question, &expected).is_ok_and(|again| again == right) {
            true => {
                ", and the right answer when asked again. Does the updates channel wait for chunk_frames_before?"
            }
            false => "",
        };
        failure(expected, format!("{answer:?}{late}"))
    }

    /// Asks until the answer is right, for what comes on a channel that a question can overtake. `each_time` may send.
    pub fn check_soon(
        &mut self,
        (question, right, since): (&str, &str, &str),
        mut each_time: impl FnMut(&mut Self),
    ) -> Result<(), Stop> {
        let deadline = Instant::now() + self.patience.for_answer;
        let expected = format!("{right:?} for {question:?}, since {since}");
        loop {
            each_time(self);
            self.ask(question);
            match self.answer(question, &expected)? {
                answer if answer == right => return Ok(()),
                _ if Instant::now() < deadline => self.give_head_start(),
                answer => return failure(expected, format!("{answer:?}")),
            }
        }
    }

    fn next_event(&mut self, deadline: Instant) -> Option<Event> {
        let events = &mut self.events;
        let event = async { tokio::time::timeout_at(deadline.into(), events.recv()).await };
        // A timeout lets through what is ready, so it would never end a flood.
        (Instant::now() < deadline).then(|| self.timers.block_on(event).ok()?)?
    }

    fn dismiss(&self, id: ConnectionId, code: CloseCode, reason: String) {
        _ = self.network.send(Dispatch {
            sends: Vec::new(),
            closes: vec![(id, code, reason)],
            stale_at: None,
        });
    }
}

/// The bytes of a value of text.
pub fn text(text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    worldd_schema::wire::put_sized(text.as_bytes(), &mut bytes);
    bytes
}

/// A message for people, on one short line and without a token.
pub fn describe(message: &ClientMessage) -> String {
    let whole = match message {
        ClientMessage::Hello(_) => "a Hello".into(),
        ClientMessage::Proof { .. } => "a Proof".into(),
        ClientMessage::Command { index, data, .. } => {
            format!("a Command with the index {index} and the data {}", hex::encode(data))
        }
        ClientMessage::Request { request, action: Action::Edit { grid, cells } } => {
            let cells = Vec::from_iter(cells.iter().map(|(at, key)| format!("{at} to {key:?}")));
            format!("an Edit with the id {request} that sets [{}] in grid {grid}", cells.join(", "))
        }
        other => format!("{other:?}"),
    };
    format!("{whole:.300}")
}
