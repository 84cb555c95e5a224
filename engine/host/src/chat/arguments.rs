//! Reading and completing what follows a command's name.

use glam::DVec3;
use worldd_schema::NodeId;
use worldd_script::{Argument, ArgumentKind, ChatCommand, Plain};
use worldd_voxel::PlayerId;

use crate::actions::Doer;
use crate::world::World;

/// The shortest start of an id that names a player.
const MIN_ID_DIGITS: usize = 6;

/// Arguments by their names, without those that were left out.
pub type Given = Vec<(String, Plain)>;

/// Takes a word off the front. Double quotes keep one with spaces together.
pub fn next_word<'a>(line: &mut &'a str) -> Option<&'a str> {
    let text = line.trim_start();
    let quoted = text.strip_prefix('"').and_then(|inner| inner.split_once('"'));
    let (word, rest) =
        quoted.unwrap_or_else(|| text.split_at(text.find(char::is_whitespace).unwrap_or(text.len())));
    *line = rest;
    (!text.is_empty()).then_some(word)
}

pub fn usage(command: &ChatCommand) -> String {
    let argument = |Argument { name, kind, choices, optional }: &Argument| {
        let shown = match kind {
            ArgumentKind::Position => format!("{name}: x,y,z"),
            ArgumentKind::Bool => format!("{name}: yes|no"),
            _ if (1..=8).contains(&choices.len()) => choices.join("|"),
            _ => name.clone(),
        };
        if *optional { format!(" [{shown}]") } else { format!(" <{shown}>") }
    };
    format!("/{}{}", command.name, command.args.iter().map(argument).collect::<String>())
}

/// The one among some players whom a text names: by their id or its start, or by their name in any letter case.
pub fn find_player<'a>(
    text: &str,
    players: impl Iterator<Item = (PlayerId, &'a str)>,
) -> Result<PlayerId, String> {
    let wanted = text.trim().to_lowercase();
    let by_id = |id: &PlayerId| wanted.len() >= MIN_ID_DIGITS && id.to_string().starts_with(&wanted);
    let mut found: Vec<_> =
        players.filter(|(id, name)| name.to_lowercase() == wanted || by_id(id)).map(|(id, _)| id).collect();
    // Nobody can pass for another by taking that one's id as their name.
    if found.iter().any(by_id) {
        found.retain(by_id);
    }
    found.sort_unstable();
    match found[..] {
        [id] => Ok(id),
        [] => Err(format!("there is no player {text:.70?} here")),
        _ => {
            let ids: Vec<_> = found.iter().take(8).map(|id| format!("{:.8}", id.to_string())).collect();
            Err(format!("several players go by {text:.70?}; name one by their id: {}", ids.join(", ")))
        }
    }
}

/// `x,y,z` or `x y z`, where `~` and `~2` count from `here`. A lone `~` is that place.
pub fn position(line: &mut &str, here: DVec3) -> Result<DVec3, String> {
    let malformed = || "a position is x,y,z, where ~ stands for your own".to_owned();
    let is_gap = |letter: char| letter == ',' || letter.is_whitespace();
    let text = line.trim_start();
    let mut words = text.split_whitespace();
    let is_number =
        |word: &str| !word.contains(',') && (word.starts_with('~') || word.parse::<f64>().is_ok());
    if words.next() == Some("~") && words.take(2).filter(|word| is_number(word)).count() < 2 {
        *line = &text[1..];
        return Ok(here);
    }
    let (mut point, mut rest) = (here, text);
    for axis in 0..3 {
        rest = rest.trim_start_matches(is_gap);
        let (word, after) = rest.split_at(rest.find(is_gap).unwrap_or(rest.len()));
        point[axis] = match word.strip_prefix('~') {
            Some("") => here[axis],
            Some(offset) => here[axis] + number(offset).ok_or_else(malformed)?,
            None => number(word).ok_or_else(malformed)?,
        };
        rest = after;
    }
    *line = rest;
    Ok(point)
}

fn number(word: &str) -> Option<f64> {
    word.parse().ok().filter(|number: &f64| number.abs() <= 1e15)
}

impl World {
    pub(super) fn read_arguments(
        &mut self,
        doer: Doer,
        command: &ChatCommand,
        mut line: &str,
    ) -> Result<Given, String> {
        let mut given = Given::new();
        for argument in &command.args {
            match line.trim() {
                "" if argument.optional => break,
                "" => return Err(format!("{} is missing", argument.name)),
                _ => given.push((argument.name.clone(), self.read_argument(doer, argument, &mut line)?)),
            }
        }
        match line.trim() {
            "" => Ok(given),
            rest => Err(format!("{rest:.40?} is too much")),
        }
    }

    /// What the last word could be.
    pub(super) fn complete_argument(&mut self, doer: Doer, command: &ChatCommand, line: &str) -> Vec<String> {
        let (mut before, start) = line.rsplit_once(' ').unwrap_or(("", line));
        let mut arguments = command.args.iter();
        while !before.trim().is_empty() {
            match arguments.next().map(|argument| self.read_argument(doer, argument, &mut before)) {
                Some(Ok(_)) => {}
                _ => return Vec::new(),
            }
        }
        let Some(argument) = arguments.next() else { return Vec::new() };
        let quoted = |name: &str| if name.contains(' ') { format!("\"{name}\"") } else { name.into() };
        let mut options: Vec<String> = match (argument.kind, &*argument.name) {
            _ if !argument.choices.is_empty() => argument.choices.clone(),
            (ArgumentKind::Bool, _) => vec!["no".into(), "yes".into()],
            (ArgumentKind::Position, _) => vec!["~,~,~".into()],
            (ArgumentKind::Player, _) | (_, "player" | "where") => {
                self.names().map(|(_, name)| quoted(name)).collect()
            }
            (ArgumentKind::Block, _) | (_, "pattern" | "mask") => {
                self.room.catalog().registry().names().map(Into::into).collect()
            }
            (_, "command") => self.commands(doer).0.into_iter().map(|it| it.command.name).collect(),
            (_, "room") => self.open_kinds(),
            _ => Vec::new(),
        };
        let start = start.trim_start_matches('"').to_lowercase();
        options.retain(|option| option.trim_start_matches('"').to_lowercase().starts_with(&start));
        options.sort();
        options.dedup();
        options
    }

    pub(super) fn player_named(&mut self, text: &str) -> Result<NodeId, String> {
        let id = find_player(text, self.names())?;
        Ok(self.room.stage().player(id).expect("one who has a viewer has a node"))
    }

    fn names(&self) -> impl Iterator<Item = (PlayerId, &str)> {
        self.players.iter().filter_map(|(id, player)| Some((*id, self.room.player_name(player.viewer()?))))
    }

    fn open_kinds(&self) -> Vec<String> {
        let kinds = self.scripting.package.iter().flat_map(|package| &package.game.manifest.rooms);
        kinds.filter(|(_, place)| !place.is_closed).map(|(kind, _)| kind.clone()).collect()
    }

    fn read_argument(&mut self, doer: Doer, argument: &Argument, line: &mut &str) -> Result<Plain, String> {
        let word = match argument.kind {
            ArgumentKind::Text => return Ok(std::mem::take(line).trim().into()),
            ArgumentKind::Position => {
                return position(line, self.room.transform(doer.viewer).position).map(Into::into);
            }
            _ => next_word(line).unwrap_or_default(),
        };
        let instead_of = |what: &str| format!("{} must be {what}, not {word:.40?}", argument.name);
        Ok(match argument.kind {
            ArgumentKind::Int => number(word)
                .filter(|it| it.fract() == 0.0)
                .ok_or_else(|| instead_of("a whole number"))?
                .into(),
            ArgumentKind::Number => number(word).ok_or_else(|| instead_of("a number"))?.into(),
            ArgumentKind::Bool => match &*word.to_lowercase() {
                "yes" | "true" | "on" => true.into(),
                "no" | "false" | "off" => false.into(),
                _ => return Err(instead_of("yes or no")),
            },
            ArgumentKind::Player => self.player_named(word)?.into(),
            ArgumentKind::Block => {
                let key = self.room.catalog().resolve(word).map_err(|error| error.to_string())?;
                // A script would add it to the table, which guests must not be able to fill.
                self.usable_key(self.players[&doer.id].role, key.as_str())
                    .map_err(|refusal| refusal.reason)?
                    .as_str()
                    .into()
            }
            _ if argument.choices.is_empty() => word.into(),
            _ => {
                let choice =
                    argument.choices.iter().find(|choice| choice.to_lowercase() == word.to_lowercase());
                choice.ok_or_else(|| instead_of("one of its choices"))?.as_str().into()
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_position_reads_in_each_of_its_spellings() {
        let read = |mut line: &'static str| {
            position(&mut line, DVec3::new(10.0, 20.0, 30.0)).map(|at| (at.to_array(), line))
        };
        assert_eq!(read("1,-2,3.5 stone"), Ok(([1.0, -2.0, 3.5], " stone")));
        assert_eq!(read(" 1, 2 3"), Ok(([1.0, 2.0, 3.0], "")));
        assert_eq!(read("~ ~-1 4"), Ok(([10.0, 19.0, 4.0], "")));
        assert_eq!(read("~ ~2,~,~ stone"), Ok(([10.0, 20.0, 30.0], " ~2,~,~ stone")));
        assert_eq!(read("~ 5 stone"), Ok(([10.0, 20.0, 30.0], " 5 stone")));
        assert!(["1,2", "1,2,nan", "1,2,1e99", "é", "~x,1,2"].into_iter().all(|line| read(line).is_err()));
    }

    #[test]
    fn an_id_goes_before_a_name_that_copies_it() {
        let [one, two] = [1, 2].map(|byte| PlayerId([byte; 16]));
        assert_eq!(find_player("010101", [(one, "ann"), (two, "010101")].into_iter()), Ok(one));
        assert_eq!(find_player(" ANN", [(one, "Ann"), (two, "bo")].into_iter()), Ok(one));
        assert!(
            find_player("ann", [(one, "ann"), (two, "Ann")].into_iter()).unwrap_err().contains("02020202")
        );
    }
}
