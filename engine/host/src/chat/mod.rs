//! What players type: messages, and slash commands.

mod arguments;
mod builtin;
mod moderation;

use std::time::Duration;

use worldd_protocol::{Ack, ChatKind, ChatLine, Completions, MAX_CHAT_BYTES, Refusal, ServerMessage};
use worldd_script::{ChatCommand, Plain};
use worldd_sim::{Allowance, To};
use worldd_voxel::PlayerId;

pub use self::arguments::find_player;
use self::arguments::{next_word, usage};
use crate::actions::Doer;
use crate::inbox::Note;
use crate::world::World;
use crate::{Actor, Output, Record, Role};

const MESSAGES_PER_SECOND: f64 = 2.0;
const ROOM_MESSAGES_PER_SECOND: f64 = 20.0;
const COMPLETIONS_PER_SECOND: f64 = 20.0;

/// How much of each rate can be saved up.
const BURST: Duration = Duration::from_secs(5);

/// A slash command counts as this much of a message.
const COMMAND_SHARE: f64 = 0.25;

const MAX_COMPLETIONS: usize = 32;

#[derive(Debug)]
pub struct Chat {
    talking: Allowance,
    last_number: u64,
}

/// One player's rates.
#[derive(Debug)]
pub struct Voice {
    talking: Allowance,
    completing: Allowance,
    /// Whether they have been told that they are too fast, since they last were not.
    is_warned: bool,
}

/// A command that a player may run.
struct Offered {
    command: ChatCommand,
    is_builtin: bool,
}

impl Default for Chat {
    fn default() -> Self {
        Self { talking: Allowance::new(ROOM_MESSAGES_PER_SECOND, BURST), last_number: 0 }
    }
}

impl Default for Voice {
    fn default() -> Self {
        Self {
            talking: talking(),
            completing: Allowance::new(COMPLETIONS_PER_SECOND, BURST),
            is_warned: false,
        }
    }
}

impl Chat {
    /// A name for an edit that has been typed.
    pub fn next_number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }
}

impl World {
    pub fn player_says(&mut self, doer: Doer, text: &str, out: &mut Output) {
        let voice = &mut self.players.get_mut(&doer.id).expect("only a player in the room talks").voice;
        let is_command = text.trim_start().starts_with('/');
        let is_in_time = voice.talking.take(if is_command { COMMAND_SHARE } else { 1.0 }, doer.now);
        let was_warned = std::mem::replace(&mut voice.is_warned, !is_in_time);
        let outcome = if !is_in_time {
            if was_warned { Ok(()) } else { Err(too_fast()) }
        } else if text.len() > MAX_CHAT_BYTES {
            Err(format!("a message may have {MAX_CHAT_BYTES} bytes"))
        } else {
            let text = text.replace(char::is_control, " ");
            match text.trim().strip_prefix('/') {
                Some(line) => self.run_command(doer, line, out),
                None => self.talk(doer, To::All, text.trim()),
            }
        };
        outcome.unwrap_or_else(|cause| self.tell(doer.id, ChatLine::plain(ChatKind::Error, cause)));
    }

    pub fn complete(&mut self, doer: Doer, number: u32, text: &str) {
        let voice = &mut self.players.get_mut(&doer.id).expect("only a player in the room types").voice;
        let is_allowed = voice.completing.take(1.0, doer.now) && text.len() <= MAX_CHAT_BYTES;
        let line = text.trim_start().strip_prefix('/').filter(|_| is_allowed);
        let mut completions = line.map(|line| self.completions(doer, line)).unwrap_or_default();
        completions.options.truncate(MAX_COMPLETIONS);
        self.room.answer_completions(doer.viewer, ServerMessage::Completions(number, completions));
    }

    pub fn tell(&mut self, id: PlayerId, line: ChatLine) {
        if let Some(node) = self.room.stage().player(id) {
            self.room.stage().post_line(To::Player(node), line);
        }
    }

    pub fn tell_of_edit(&mut self, id: PlayerId, outcome: Result<Ack, Refusal>) {
        let line = match outcome {
            Ok(Ack { changed: 1, .. }) => ChatLine::plain(ChatKind::Notice, "1 block"),
            Ok(Ack { changed, .. }) => ChatLine::plain(ChatKind::Notice, format!("{changed} blocks")),
            Err(refusal) => ChatLine::plain(ChatKind::Error, refusal.reason),
        };
        self.tell(id, line);
    }

    pub fn announce(&mut self, text: String) {
        self.room.stage().post_line(To::All, ChatLine::plain(ChatKind::Notice, text));
    }

    fn check_not_muted(&self, id: PlayerId) -> Result<(), String> {
        let mute = self.players[&id].mute.as_ref().filter(|mute| mute.holds(self.clock));
        mute.map_or(Ok(()), |mute| Err(mute.explain("muted")))
    }

    fn talk(&mut self, Doer { id, viewer, now }: Doer, to: To, text: &str) -> Result<(), String> {
        self.check_not_muted(id)?;
        let (node, mut text) = (self.room.player_node(viewer), text.to_owned());
        if text.is_empty() || !self.room.allows(|game, stage| game.allow_chat(stage, node, &mut text)) {
            return Ok(());
        } else if !self.chat.talking.take(1.0, now) {
            return Err(format!(
                "the room's chat takes {ROOM_MESSAGES_PER_SECOND} messages a second; try again"
            ));
        }
        text.truncate(text.floor_char_boundary(MAX_CHAT_BYTES));
        let kind = if matches!(to, To::All) { ChatKind::Room } else { ChatKind::Team };
        let mut line = ChatLine::plain(kind, text.replace(char::is_control, " "));
        (line.player, line.name) = (Some(id), self.room.player_name(viewer).into());
        self.room.stage().post_line(to, line);
        Ok(())
    }

    fn run_command(&mut self, doer: Doer, mut line: &str, out: &mut Output) -> Result<(), String> {
        let name = next_word(&mut line).unwrap_or("help").to_lowercase();
        let Offered { command, is_builtin } = self.find_command(doer, &name)?;
        let given = self
            .read_arguments(doer, &command, line)
            .map_err(|cause| format!("{cause}; use {}", usage(&command)))?;
        // The roster records what is asked of it, and history has the edits.
        if !is_builtin && command.for_operators || is_builtin && name == "time" && !given.is_empty() {
            let (id, role) = (Some(doer.id), self.players[&doer.id].role);
            let actor = Actor { id, name: self.room.player_name(doer.viewer).into(), role };
            let record = Record::new(&actor, &format!("/{name}{line}"), &format!("typed in {}", self.name));
            out.notes.extend((role == Role::Admin).then_some(Note::Audit(record)));
        }
        if is_builtin {
            return self.run_builtin(doer, &name, given, out);
        }
        let node = self.room.player_node(doer.viewer);
        let has_run = self
            .scripts()
            .is_some_and(|(scripts, stage)| scripts.chat_command(stage, &name, node, Plain::record(given)));
        has_run.then_some(()).ok_or_else(|| format!("/{name} has failed, by an error in the game"))
    }

    fn find_command(&mut self, doer: Doer, name: &str) -> Result<Offered, String> {
        let (mut offered, withheld) = self.commands(doer);
        if let Some(place) = offered.iter().position(|it| it.command.name == name) {
            return Ok(offered.swap_remove(place));
        } else if withheld.iter().any(|it| it.command.name == name) {
            return Err(format!("you may not use /{name}"));
        }
        let nearest = worldd_voxel::nearest_name(name, offered.iter().map(|it| it.command.name.as_str()));
        let mend = nearest.map_or("/help lists them".into(), |nearest| format!("did you mean /{nearest}?"));
        Err(format!("there is no command /{name:.40}; {mend}"))
    }

    /// Those that a player may run, and the others. One of the game's hides a built-in one of its name.
    fn commands(&mut self, doer: Doer) -> (Vec<Offered>, Vec<Offered>) {
        let own = self.scripts().map(|(scripts, _)| scripts.chat_commands()).unwrap_or_default();
        let role = self.players[&doer.id].role;
        let mut builtin = self.builtin_commands(role);
        builtin.retain(|command| own.iter().all(|other| other.name != command.name));
        let offered = |is_builtin| move |command| Offered { command, is_builtin };
        let all = own.into_iter().map(offered(false)).chain(builtin.into_iter().map(offered(true)));
        all.partition(|it| role == Role::Admin || !it.command.for_operators)
    }

    fn completions(&mut self, doer: Doer, mut line: &str) -> Completions {
        if !line.contains(' ') {
            let names = self.commands(doer).0.into_iter().map(|it| format!("/{}", it.command.name));
            let start = format!("/{}", line.to_lowercase());
            return Completions::new(names.filter(|name| name.starts_with(&start)).collect(), String::new());
        }
        let name = next_word(&mut line).unwrap_or_default().to_lowercase();
        let found = self.find_command(doer, &name);
        found
            .map(|it| Completions::new(self.complete_argument(doer, &it.command, line), usage(&it.command)))
            .unwrap_or_default()
    }
}

/// One player's messages.
pub fn talking() -> Allowance {
    Allowance::new(MESSAGES_PER_SECOND, BURST)
}

pub fn too_fast() -> String {
    format!("you may say {MESSAGES_PER_SECOND} things a second; wait a moment")
}
