//! A player's chat, its commands to the game, and its visits to other rooms.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::{Result, bail};
use rand::RngExt;
use rand_pcg::Pcg32;
use tokio::time::Instant;
use worldd_client::session::Session;
use worldd_client::{ChatKind, ChatLine};

use super::Player;
use crate::beat::Beat;
use crate::neighbours::index_of;
use crate::net::Connection;
use crate::scenario::{Behaviour, STEP, STEPS_PER_SECOND};

const LEAVE: &str = "/leave";

/// A player that is still in the room asks to leave again after this many steps, and at the end this often.
const LEAVE_AGAIN_STEPS: u32 = 2 * STEPS_PER_SECOND;
const LEAVE_ATTEMPTS: u32 = 30;

/// How long it waits at the end for a match that it has asked for.
const LAST_MATCH: Duration = Duration::from_secs(10);

/// Older lines were withheld or refused.
const MAX_UNHEARD_LINES: usize = 64;

pub struct Voice {
    chat: Beat,
    commands: Vec<Beat>,
    matches: Beat,
    lines_said: u32,
    /// The number and the time of each line that has not come back yet.
    unheard: VecDeque<(u32, Instant)>,
    /// When the match that it waits for was due.
    asked: Option<Instant>,
    leave_step: Option<u32>,
}

impl Voice {
    pub fn new(behaviour: &Behaviour, random: &mut Pcg32) -> Self {
        let mut every =
            |seconds: Option<f64>| seconds.map_or(Beat::NEVER, |it| Beat::every(it, random.random()));
        Self {
            chat: every(behaviour.chat.as_ref().map(|chat| chat.every_seconds.0)),
            matches: every(behaviour.matchmaking.as_ref().map(|matchmaking| matchmaking.every_seconds.0)),
            commands: behaviour.commands.iter().map(|command| every(Some(command.every_seconds.0))).collect(),
            lines_said: 0,
            unheard: VecDeque::new(),
            asked: None,
            leave_step: None,
        }
    }

    pub fn skip_to(&mut self, step: u32) {
        self.commands
            .iter_mut()
            .chain([&mut self.chat, &mut self.matches])
            .for_each(|beat| _ = beat.skip_to(step));
    }

    /// A new connection gets no answer to what was said on the last.
    pub fn forget(&mut self) {
        (self.unheard, self.asked, self.leave_step) = Default::default();
    }
}

impl Player {
    /// Says and sends what is due at a step.
    pub(super) fn talk(&mut self, session: &mut Session, start: Instant, step: u32) -> Result<()> {
        let (voice, behaviour) = (&mut self.voice, &self.behaviour);
        if let Some((due, chat)) = voice.chat.take(step).zip(behaviour.chat.as_ref()) {
            let line = chat.lines[self.random.random_range(0..chat.lines.len())].trim();
            if line.starts_with('/') {
                session.say(line)?;
            } else {
                voice.lines_said += 1;
                session.say(&format!("{line} {}", voice.lines_said))?;
                voice.unheard.push_back((voice.lines_said, start + STEP * due));
                voice
                    .unheard
                    .retain(|(number, _)| ((voice.lines_said - number) as usize) < MAX_UNHEARD_LINES);
            }
            self.seat.tally().chat_sent += 1;
        }
        for (beat, command) in voice.commands.iter_mut().zip(&behaviour.commands) {
            if beat.take(step).is_some() {
                let sent =
                    command.value(session.world()).and_then(|it| Ok(session.send_value(&command.name, &it)?));
                let mut tally = self.seat.tally();
                tally.commands_sent += 1;
                sent.unwrap_or_else(|error| tally.commands_refused.add(format!("{error:#}")));
            }
        }
        if let Some((due, matchmaking)) = voice.matches.take(step).zip(behaviour.matchmaking.as_ref())
            && self.away.is_none()
        {
            session.say(&matchmaking.say)?;
            voice.asked.get_or_insert(start + STEP * due);
            voice.leave_step = Some(step + (matchmaking.stay_seconds.0 * f64::from(STEPS_PER_SECOND)) as u32);
            self.seat.tally().matches_asked += 1;
        }
        if self.away.is_some() && voice.leave_step.is_some_and(|leave| leave <= step) {
            session.say(LEAVE)?;
            voice.leave_step = Some(step + LEAVE_AGAIN_STEPS);
        }
        Ok(())
    }

    pub(super) fn heard(&mut self, line: &ChatLine) {
        let mut tally = self.seat.tally();
        if line.kind == ChatKind::Error {
            self.voice.asked = None;
            return tally.chat_refused.add(line.text());
        }
        tally.chat_received += 1;
        if index_of(&line.name) == Some(self.seat.casting.index as usize) {
            let number = line.text().rsplit(' ').next().and_then(|number| number.parse().ok());
            let place = self.voice.unheard.iter().position(|(said, _)| Some(*said) == number);
            if let Some((_, due)) = place.and_then(|place| self.voice.unheard.remove(place)) {
                tally.chat.record_since(due);
            }
        }
    }

    /// It has just changed rooms.
    pub(super) fn entered(&mut self) {
        if self.away.is_none() {
            self.voice.leave_step = None;
        } else if let Some(due) = self.voice.asked.take() {
            self.seat.tally().matched.record_since(due);
        }
    }

    /// Returns to the room that is checked.
    pub(super) async fn come_back(&mut self, connection: &mut Connection) -> Result<()> {
        self.wait(connection, Instant::now() + LAST_MATCH, |player, _| player.voice.asked.is_none()).await?;
        for _ in 0..LEAVE_ATTEMPTS {
            if self.away.is_none() {
                return Ok(());
            }
            connection.session.say(LEAVE)?;
            let until = Instant::now() + STEP * LEAVE_AGAIN_STEPS;
            self.wait(connection, until, |player, _| player.away.is_none()).await?;
        }
        bail!("{LEAVE} did not bring a player back to {}", self.stage.entrance.room)
    }
}
