//! A test's players. Each is a real client's session, whose frames pass to the host with no network between.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use ring::digest::{SHA256, digest};
use serde::Deserialize;
use serde_json::{Value, json};
use worldd_client::session::Session;
use worldd_client::{CertHash, Event, Identity, Options, RequestId};
use worldd_host::{ConnectionId, Input, Outgoing};
use worldd_protocol::{Channel, ClientMessage, FrameReader, MAX_CLIENT_FRAME_BYTES};
use worldd_script::Reply;

use super::rig::{Rig, TOKEN};
use crate::{BlockPos, Error, ErrorKind, NodeId, WalkCommand};

const VIEW_RADIUS: u8 = 3;
const STEP: Duration = Duration::from_nanos(1_000_000_000 / 60);

/// The most chat lines, and the most commands, that a bot remembers.
const MAX_HEARD: usize = 10_000;

/// What `testing.luau` asks.
#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Request {
    Pass,
    Restart,
    Snapshot {
        name: String,
    },
    Look {
        room: String,
    },
    Join {
        bot: String,
        world: Option<String>,
        operator: Option<bool>,
    },
    #[serde(untagged)]
    Deed {
        bot: String,
        #[serde(flatten)]
        deed: Deed,
    },
}

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Deed {
    Room,
    Say { text: String },
    Hear { text: String },
    Send { index: usize, data: Vec<u8> },
    Receive { index: usize },
    Edit { at: BlockPos, block: String },
    UseBlock { at: BlockPos },
    UseNode { node: u64 },
    Walk { command: f64, seconds: f64 },
    Hold { command: Option<f64> },
    Leave,
}

#[derive(Default)]
pub struct Bots {
    all: BTreeMap<String, Bot>,
    waiting: Vec<(u64, String, Wait)>,
    last_connection: u64,
}

struct Bot {
    session: Session,
    connection: ConnectionId,
    reader: FrameReader,
    /// Why its connection has ended, once it has.
    closed: Option<String>,
    lines: VecDeque<String>,
    commands: VecDeque<(String, crate::Value)>,
    answers: BTreeMap<RequestId, Option<String>>,
    /// The command that it holds, for how many more steps, and when the next is due.
    walking: (WalkCommand, u64, Duration),
}

enum Wait {
    Nothing(Value),
    Welcome(Value),
    Answer(RequestId),
    Walk,
}

impl Bots {
    pub fn begin(&mut self, errand: u64, request: Request, rig: &mut Rig) -> Result<(), Error> {
        let (name, wait) = match request {
            Request::Join { bot, world, operator } => {
                let id = self.join(&bot, world.unwrap_or_default(), operator == Some(true), rig);
                (bot, Wait::Welcome(id))
            }
            Request::Deed { bot: name, deed } => {
                let bot =
                    self.all.get_mut(&name).ok_or_else(|| refused(format!("{name} must join again")))?;
                let wait = bot.act(deed, rig).map_err(|cause| refused(format!("{name}: {cause}")))?;
                (name, wait)
            }
            Request::Snapshot { name } => {
                rig.copy_room(errand, name);
                return Ok(());
            }
            Request::Look { room } => {
                rig.host.stage(&room).ok_or_else(|| refused(format!("no room named {room:?} is open")))?;
                rig.focus = room;
                (String::new(), Wait::Nothing(Value::Null))
            }
            Request::Restart | Request::Pass => {
                self.all.clear();
                rig.restart()?;
                (String::new(), Wait::Nothing(Value::Null))
            }
        };
        self.waiting.push((errand, name, wait));
        Ok(())
    }

    /// Runs a tick of the host, with all that the bots send and are sent.
    pub fn exchange(&mut self, rig: &mut Rig) -> Result<(), Error> {
        let broken = |error: worldd_protocol::ProtocolError| Error::new(ErrorKind::Failed, error.0);
        self.all
            .values_mut()
            .filter(|bot| bot.closed.is_none())
            .try_for_each(|bot| bot.send(rig))
            .map_err(broken)?;
        let output = rig.tick();
        for Outgoing { connection, frames } in output.sends {
            let Some(bot) = self.all.values_mut().find(|bot| bot.connection == connection) else { continue };
            let mut frames: Vec<_> = frames.into_iter().collect();
            frames.sort_by_key(|(channel, _)| *channel != Channel::Control);
            for (channel, frame) in frames {
                rig.inputs.extend(
                    (channel != Channel::Datagram).then(|| Input::Drained(connection, frame.len() as u64)),
                );
                bot.session.receive(channel, frame).map_err(broken)?;
            }
            bot.listen();
        }
        for (connection, _, reason) in output.closes {
            self.all
                .values_mut()
                .filter(|bot| bot.connection == connection)
                .for_each(|bot| bot.closed = Some(reason.clone()));
        }
        Ok(())
    }

    /// Takes the answers that are ready. Each turns the test to its bot's room.
    pub fn answers(&mut self, rig: &mut Rig) -> Vec<(u64, Reply)> {
        let mut ready = Vec::new();
        self.waiting.retain_mut(|(errand, name, wait)| {
            let bot = self.all.get_mut(name);
            let room = bot.as_ref().map(|bot| bot.session.room().to_owned()).filter(|room| !room.is_empty());
            let answer = match (wait, bot) {
                (Wait::Nothing(value), _) => Some(Ok(value.take())),
                (Wait::Answer(request), Some(bot)) if bot.answers.contains_key(request) => {
                    Some(Ok(json!(bot.answers.remove(request))))
                }
                (_, Some(Bot { closed: Some(reason), .. })) => {
                    Some(Err(refused(format!("{name} is disconnected: {reason}"))))
                }
                (_, None) => Some(Err(refused(format!("{name} must join again")))),
                (Wait::Welcome(id), Some(bot)) => bot.session.has_view().then(|| Ok(id.take())),
                (Wait::Walk, Some(bot)) => {
                    (bot.walking.1 == 0 && bot.session.pending_steps() == 0).then_some(Ok(Value::Null))
                }
                (Wait::Answer(_), _) => None,
            };
            let Some(answer) = answer else { return true };
            room.into_iter().for_each(|room| rig.focus = room);
            ready.push((*errand, answer.map_err(Into::into)));
            false
        });
        ready
    }

    /// Returns the player's id.
    fn join(&mut self, name: &str, world: String, is_operator: bool, rig: &mut Rig) -> Value {
        let secret = digest(&SHA256, name.as_bytes()).as_ref().try_into().expect("a SHA-256 has 32 bytes");
        let (identity, server) = (Identity::from_secret(secret), CertHash::of(b"test"));
        let id = json!(identity.player_id());
        let options =
            Options::new(([127, 0, 0, 1], 0).into(), server).identity(identity).name(name).world(world);
        let options =
            options.admin_token(if is_operator { TOKEN } else { "" }).view_radius(VIEW_RADIUS).light(false);
        self.last_connection += 1;
        // Its requests must not pass for repeats of those that it made before.
        let (mut session, connection) =
            (Session::new(options, self.last_connection << 32), ConnectionId(self.last_connection));
        session.start();
        rig.inputs.push(Input::Connected(connection, [0; 32], server, std::net::Ipv4Addr::LOCALHOST.into()));
        let (reader, lines, commands, answers, walking) = Default::default();
        self.all.insert(
            name.into(),
            Bot { session, connection, reader, closed: None, lines, commands, answers, walking },
        );
        id
    }
}

impl Bot {
    fn act(&mut self, deed: Deed, rig: &mut Rig) -> Result<Wait, Box<dyn std::error::Error>> {
        if let Some(reason) =
            self.closed.as_ref().filter(|_| !matches!(deed, Deed::Hear { .. } | Deed::Receive { .. }))
        {
            return Err(format!("it is disconnected: {reason}").into());
        }
        let schema = |index: usize| {
            self.session.world().schemas().commands.get(index).cloned().ok_or("there is no such command")
        };
        Ok(Wait::Nothing(match deed {
            Deed::Room => self.session.room().into(),
            Deed::Say { text } => self.session.say(&text).map(|()| Value::Null)?,
            Deed::Hear { text } => {
                json!(std::iter::from_fn(|| self.lines.pop_front()).find(|line| line.contains(&text)))
            }
            Deed::Send { index, data } => {
                let schema = schema(index)?;
                self.session
                    .send_value(&schema.name, &schema.kind.decode_all(&data[1..])?)
                    .map(|()| Value::Null)?
            }
            Deed::Receive { index } => {
                let (schema, mut data) = (schema(index)?, Vec::new());
                let found = self
                    .commands
                    .iter()
                    .position(|(name, _)| *name == *schema.name)
                    .and_then(|at| self.commands.remove(at));
                json!(
                    found.map(|(_, value)| schema.kind.encode(&value, &mut data)).transpose()?.map(|()| data)
                )
            }
            Deed::Edit { at, block } => {
                return Ok(Wait::Answer(self.session.edit(vec![(at, block.parse()?)])?));
            }
            Deed::UseBlock { at } => return Ok(Wait::Answer(self.session.use_block(at)?)),
            Deed::UseNode { node } => return Ok(Wait::Answer(self.session.use_node(NodeId(node))?)),
            Deed::Walk { command, seconds } => {
                self.walking = (
                    WalkCommand::unpack(command as u64),
                    (seconds / STEP.as_secs_f64()).round() as u64,
                    rig.now(),
                );
                return Ok(Wait::Walk);
            }
            Deed::Hold { command } => {
                let due = if self.walking.1 > 0 { self.walking.2 } else { rig.now() };
                let steps = if command.is_some() { u64::MAX } else { 0 };
                self.walking = (WalkCommand::unpack(command.unwrap_or_default() as u64), steps, due);
                Value::Null
            }
            Deed::Leave => {
                rig.inputs.push(Input::Disconnected(self.connection));
                self.closed = Some("it has left".into());
                Value::Null
            }
        }))
    }

    fn send(&mut self, rig: &mut Rig) -> Result<(), worldd_protocol::ProtocolError> {
        let (command, steps, due) = &mut self.walking;
        while *steps > 0 && *due <= rig.now() {
            *due += STEP;
            *steps -= u64::from(self.session.walk(*command));
        }
        self.session.advance(rig.now());
        while let Some((channel, bytes)) = self.session.next_frame() {
            let mut frames = Vec::new();
            match channel {
                Channel::Datagram => frames.push(bytes),
                _ => self.reader.push(bytes),
            }
            while let Some(frame) = self.reader.next(MAX_CLIENT_FRAME_BYTES)? {
                frames.push(frame);
            }
            frames.iter().try_for_each(|frame| {
                ClientMessage::decode(frame).map(|it| rig.inputs.push(Input::Frame(self.connection, it)))
            })?;
        }
        self.listen();
        Ok(())
    }

    fn listen(&mut self) {
        while let Some(event) = self.session.next_event() {
            match event {
                Event::Chat(line) if line.name.is_empty() => self.lines.push_back(line.text()),
                Event::Chat(line) => self.lines.push_back(format!("{}: {}", line.name, line.text())),
                Event::Command(command) => {
                    self.commands.push_back((command.name().into(), command.value().clone()))
                }
                Event::EditAnswered(request, answer) => {
                    _ = self.answers.insert(request, answer.err().map(|it| it.reason))
                }
                _ => {}
            }
        }
        self.lines.drain(..self.lines.len().saturating_sub(MAX_HEARD));
        self.commands.drain(..self.commands.len().saturating_sub(MAX_HEARD));
    }
}

fn refused(cause: String) -> Error {
    Error::new(ErrorKind::Invalid, cause)
}
