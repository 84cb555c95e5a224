//! The room as a whole: its name, game, environment and chat.

use worldd_protocol::{Channel, ClientMessage, MAX_CHAT_BYTES};

use super::Session;
use crate::{Completions, Environment, Error, GameInfo, ScriptFault};

/// What holds for one epoch.
#[derive(Debug, Default)]
pub(crate) struct Place {
    pub name: String,
    pub game: Option<GameInfo>,
    pub fault: Option<Box<ScriptFault>>,
    /// With the session's time when it came.
    pub environment: (Environment, f64),
    /// The id of the last `Complete`, and whether it has no answer yet.
    pub asked: (u32, bool),
    pub completions: Completions,
}

impl Session {
    /// The room's name.
    pub fn room(&self) -> &str {
        &self.place.name
    }

    /// The room's environment now.
    pub fn environment(&self) -> Environment {
        let (environment, since) = self.place.environment;
        environment.after(self.mirror.clock.now - since)
    }

    /// Sends a chat message or a slash command.
    pub fn say(&mut self, text: &str) -> Result<(), Error> {
        self.link.send(Channel::Control, &ClientMessage::Say(checked(text)?));
        Ok(())
    }

    /// Asks for completions, in place of any earlier question.
    pub fn complete(&mut self, text: &str) -> Result<(), Error> {
        let (id, text) = (self.place.asked.0.wrapping_add(1), checked(text)?);
        self.place.asked = (id, true);
        self.link.send(Channel::Control, &ClientMessage::Complete { id, text });
        Ok(())
    }

    /// Takes the answer, once there is one.
    pub fn completions(&mut self) -> Option<Completions> {
        (!self.place.asked.1).then(|| std::mem::take(&mut self.place.completions))
    }

    pub(super) fn completed(&mut self, id: u32, completions: Completions) {
        if self.place.asked == (id, true) {
            (self.place.asked.1, self.place.completions) = (false, completions);
        }
    }
}

fn checked(text: &str) -> Result<String, Error> {
    match text.len() {
        0..=MAX_CHAT_BYTES => Ok(text.into()),
        bytes => {
            Err(Error::Invalid(format!("a message may have {MAX_CHAT_BYTES} bytes, and this has {bytes}")))
        }
    }
}
