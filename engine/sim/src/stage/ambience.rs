//! What all in a room see and read: its environment, and the game's chat lines.

use worldd_protocol::{ChatLine, Environment};

use super::{Stage, StageError, To};

const MAX_LINE_BYTES: usize = 4096;
const MAX_LINES_PER_TICK: usize = 4096;

/// A room's environment, as of a time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Weather {
    pub environment: Environment,
    pub since: f64,
    /// Whether clients have yet to hear of it.
    pub is_news: bool,
}

impl Stage {
    /// The time of day, sky, fog and sun.
    pub fn environment(&self) -> Environment {
        self.weather.environment.after(self.time() - self.weather.since)
    }

    /// Changes them for everyone. They are saved with the world.
    pub fn set_environment(&mut self, environment: Environment) -> Result<(), StageError> {
        environment.check().map_err(StageError::Invalid)?;
        self.weather = Weather { environment: environment.after(0.0), since: self.time(), is_news: true };
        Ok(())
    }

    /// Puts a line in players' chat. `markup` may have the tags of `docs/chat.md`, and each `{}` in it stands for
    /// the next of `inserts`, which is plain text whatever it holds.
    pub fn say(&mut self, to: To, markup: &str, inserts: &[&str]) -> Result<(), StageError> {
        let bytes = markup.len() + inserts.iter().map(|insert| insert.len()).sum::<usize>();
        if bytes > MAX_LINE_BYTES || self.lines.len() >= MAX_LINES_PER_TICK {
            return Err(StageError::Invalid(format!(
                "a game may say {MAX_LINES_PER_TICK} lines in a tick, of up to {MAX_LINE_BYTES} bytes each"
            )));
        }
        let mut line = ChatLine::default();
        line.spans = crate::markup::spans(markup, inserts);
        self.post_line(to, line);
        Ok(())
    }

    /// Sends a line as it is.
    #[doc(hidden)]
    pub fn post_line(&mut self, to: To, line: ChatLine) {
        self.lines.push((to, line));
    }
}
