//! Chat, and what the server says of the room.

use crate::{Client, Completions, Environment, Error, GameInfo, ScriptFault};

impl Client {
    /// The name of the room that the player is in. [`Event::Entered`](crate::Event::Entered) tells of another.
    pub fn room(&self) -> &str {
        self.session.room()
    }

    /// The room's sky, fog and sun, with the time of day as of when the client last ran.
    pub fn environment(&self) -> Environment {
        self.session.environment()
    }

    /// The game that the room runs, if it runs one.
    pub fn game(&self) -> Option<&GameInfo> {
        self.session.place.game.as_ref()
    }

    /// The last error in the game's scripts. Only operators are told, and everyone under `worldd dev`.
    pub fn script_fault(&self) -> Option<&ScriptFault> {
        self.session.place.fault.as_deref()
    }

    /// Says something to the room, or with a leading `/` runs a slash command. Answers and refusals come as
    /// [`Event::Chat`](crate::Event::Chat).
    pub fn say(&mut self, text: &str) -> Result<(), Error> {
        self.session.say(text)?;
        self.link.flush(&mut self.session);
        Ok(())
    }

    /// Asks how a slash command could go on. The answer is empty if the player enters a room meanwhile.
    pub async fn complete(&mut self, text: &str) -> Result<Completions, Error> {
        self.session.complete(text)?;
        self.link.flush(&mut self.session);
        loop {
            match self.session.completions() {
                Some(completions) => return Ok(completions),
                None => self.turn().await?,
            }
        }
    }
}
