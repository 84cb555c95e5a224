//! The slash commands that every room has.

use glam::DVec3;
use serde_json::{Map, Value, json};
use worldd_protocol::{Action, ChatKind, ChatLine};
use worldd_schema::Transform;
use worldd_script::{Argument, ArgumentKind, ChatCommand, Plain};
use worldd_sim::To;
use worldd_voxel::{BlockBox, BlockPos};

use super::arguments::{Given, position, usage};
use super::{COMMAND_SHARE, moderation, too_fast};
use crate::access::Action as Need;
use crate::actions::Doer;
use crate::host::Caller;
use crate::inbox::Note;
use crate::world::World;
use crate::{Output, Role, RoomOp, check_in_world};

/// What a command takes.
#[derive(Clone, Copy)]
pub(super) enum Right {
    None,
    Teleport,
    Undo,
    Bulk,
    Moderator,
    Admin,
}

/// Each one's name and arguments, as `name:type` with `?` if it is optional. Those of a bulk edit are its op's fields.
const COMMANDS: [(&str, Right, &str); 26] = [
    ("help command?", Right::None, "Lists the commands, or explains one."),
    ("msg player text:text", Right::None, "Says something to one player, in any room."),
    ("team text:text", Right::None, "Says something to your team."),
    ("rooms", Right::None, "Lists the worlds and rooms."),
    ("join room", Right::None, "Goes to a world, a room, or any room of a kind."),
    ("leave", Right::None, "Goes back to the start."),
    (
        "time when? day_seconds:number?",
        Right::None,
        "Tells the time of day. An operator sets it: an hour, or dawn, day, noon, dusk or night; then how long a day takes, or 0.",
    ),
    ("tp where:text", Right::Teleport, "Teleports you to a player, or to x,y,z."),
    ("undo", Right::Undo, "Takes back your last edit."),
    ("redo", Right::Undo, "Takes back your last undo."),
    ("fill min:at max:at pattern mask:text?", Right::Bulk, "Fills a box."),
    ("replace min:at max:at mask pattern", Right::Bulk, "Fills the cells of a box that match."),
    ("walls min:at max:at pattern", Right::Bulk, "Fills the upright sides of a box."),
    ("sphere center:at radius:number pattern hollow:bool?", Right::Bulk, "Makes a ball."),
    ("cylinder center:at radius:number height:int pattern hollow:bool?", Right::Bulk, "Makes a cylinder."),
    ("line from:at to:at pattern radius:number?", Right::Bulk, "Draws a line."),
    ("raise min:at max:at by:int", Right::Bulk, "Raises the ground in a box."),
    ("lower min:at max:at by:int", Right::Bulk, "Lowers the ground in a box."),
    ("smooth min:at max:at passes:int?", Right::Bulk, "Smooths the ground in a box."),
    ("flatten min:at max:at height:int", Right::Bulk, "Levels the ground in a box."),
    ("move min:at max:at by:at", Right::Bulk, "Moves a box by x,y,z."),
    ("stack min:at max:at direction:east|west|up|down|north|south count:int", Right::Bulk, "Repeats a box."),
    ("rotate min:at max:at degrees:int", Right::Bulk, "Turns a box clockwise."),
    ("mirror min:at max:at axis:x|z", Right::Bulk, "Mirrors a box."),
    ("copy min:at max:at", Right::Bulk, "Makes a box your clipboard."),
    ("paste at:at? rotate:int?", Right::Bulk, "Pastes your clipboard."),
];

const HOURS: [(&str, f64); 6] =
    [("dawn", 6.0), ("day", 10.0), ("noon", 12.0), ("dusk", 18.0), ("night", 22.0), ("midnight", 0.0)];

impl World {
    /// Those that a role may not use are marked as for operators.
    pub(super) fn builtin_commands(&self, role: Role) -> Vec<ChatCommand> {
        let rules = role.rules(self.charter.room.rules);
        let command = |(signature, right, help): (&str, Right, &str)| {
            let need = match right {
                Right::None => None,
                Right::Teleport => Some(Need::Teleport),
                Right::Undo => Some(Need::Undo(rules)),
                Right::Bulk => Some(Need::BulkEdit(rules)),
                Right::Moderator => Some(Need::Moderate(Role::Visitor)),
                Right::Admin => Some(Need::Administer),
            };
            let mut words = signature.split(' ');
            let name = words.next().unwrap_or_default().into();
            ChatCommand {
                name,
                help: help.into(),
                for_operators: need
                    .is_some_and(|need| self.charter.policy.authorize(role, need, None).is_err()),
                args: words.map(argument).collect(),
            }
        };
        COMMANDS.into_iter().chain(moderation::COMMANDS).map(command).collect()
    }

    pub(super) fn run_builtin(
        &mut self,
        doer: Doer,
        name: &str,
        given: Given,
        out: &mut Output,
    ) -> Result<(), String> {
        let fields: Map<_, _> = given.into_iter().map(|(name, value)| (name, field(value))).collect();
        if let Some(op) = moderation::op(name, &fields, &self.name)? {
            out.notes.push(Note::Access(doer.id, op));
            return Ok(());
        }
        let text = |name: &str| fields.get(name).and_then(Value::as_str).map(str::to_owned);
        let (player, needed) = (doer.id.to_string(), |name| text(name).unwrap_or_default());
        let mut ask_host = |op| {
            out.notes.push(Note::Rooms(Caller::Player(doer.id), op));
            Ok(())
        };
        let action = match name {
            "help" => return self.help(doer, text("command")),
            "rooms" => return ask_host(RoomOp::List {}),
            "join" => {
                return ask_host(RoomOp::Move {
                    players: vec![player],
                    room: needed("room"),
                    data: Value::Null,
                });
            }
            "leave" => return ask_host(RoomOp::Leave { player, data: Value::Null }),
            "time" => {
                return self.time(doer, text("when"), fields.get("day_seconds").and_then(Value::as_f64));
            }
            "tp" => return self.teleport(doer, &needed("where")),
            "msg" => {
                self.check_not_muted(doer.id).and_then(|()| self.charge_as_message(doer))?;
                out.notes.push(Note::Whisper { from: doer.id, to: needed("player"), text: needed("text") });
                return Ok(());
            }
            "team" => {
                let team =
                    self.room.scene().team(self.room.player_node(doer.viewer)).ok_or("you are in no team")?;
                return self
                    .charge_as_message(doer)
                    .and_then(|()| self.talk(doer, To::Team(team), &needed("text")));
            }
            "undo" => Action::Undo,
            "redo" => Action::Redo,
            "copy" => {
                let corner =
                    |name| serde_json::from_value(fields[name].clone()).map_err(|error| error.to_string());
                Action::Copy(BlockBox::new(corner("min")?, corner("max")?))
            }
            _ => {
                let mut op = Value::Object(fields);
                op["op"] = name.into();
                Action::Bulk(json!({"ops": [op]}).to_string())
            }
        };
        self.player_asks(doer, None, action, out);
        Ok(())
    }

    fn charge_as_message(&mut self, doer: Doer) -> Result<(), String> {
        let voice = self.players.get_mut(&doer.id).map(|player| &mut player.voice);
        voice
            .is_some_and(|voice| voice.talking.take(1.0 - COMMAND_SHARE, doer.now))
            .then_some(())
            .ok_or_else(too_fast)
    }

    fn help(&mut self, doer: Doer, about: Option<String>) -> Result<(), String> {
        let text = match about {
            Some(name) => {
                let command = self.find_command(doer, &name.trim_start_matches('/').to_lowercase())?.command;
                format!("{}\n{}", usage(&command), command.help)
            }
            None => {
                let names: Vec<_> =
                    self.commands(doer).0.iter().map(|it| format!("/{}", it.command.name)).collect();
                format!("{}\n/help and a name explains one.", names.join(" "))
            }
        };
        self.tell(doer.id, ChatLine::plain(ChatKind::Notice, text.trim_end()));
        Ok(())
    }

    fn time(&mut self, doer: Doer, when: Option<String>, day_seconds: Option<f64>) -> Result<(), String> {
        let mut environment = self.room.stage().environment();
        if let Some(when) = when {
            if self.charter.policy.authorize(self.players[&doer.id].role, Need::Administer, None).is_err() {
                return Err("only an operator sets the time".into());
            }
            let named =
                HOURS.iter().find(|(name, _)| name.eq_ignore_ascii_case(&when)).map(|(_, hour)| *hour);
            let (hours, minutes) = when.split_once(':').unwrap_or((&when, "0"));
            let typed =
                hours.parse::<f64>().ok().zip(minutes.parse::<u8>().ok().filter(|minutes| *minutes < 60));
            let hour = named.or(typed.map(|(hours, minutes)| hours + f64::from(minutes) / 60.0));
            environment.time =
                hour.ok_or("a time is an hour such as 7 or 18:30, or dawn, day, noon, dusk or night")?;
            environment.day_seconds = day_seconds.unwrap_or(environment.day_seconds);
            self.room.stage().set_environment(environment).map_err(|error| error.to_string())?;
        }
        let minutes = (environment.time * 60.0).round() as u32 % (24 * 60);
        self.tell(
            doer.id,
            ChatLine::plain(ChatKind::Notice, format!("it is {:02}:{:02}", minutes / 60, minutes % 60)),
        );
        Ok(())
    }

    fn teleport(&mut self, doer: Doer, place: &str) -> Result<(), String> {
        let (from, mut rest) = (self.room.transform(doer.viewer), place);
        let to = match position(&mut rest, from.position).ok().filter(|_| rest.trim().is_empty()) {
            // Whole numbers name a cell.
            Some(point) if point.x.fract() == 0.0 && point.z.fract() == 0.0 => {
                point + DVec3::new(0.5, 0.0, 0.5)
            }
            Some(point) => point,
            None => {
                let other = self.player_named(place.trim_matches('"'))?;
                self.room.scene().transform(other).map_or(from.position, |other| other.position)
            }
        };
        check_in_world(BlockPos::containing(to).into()).map_err(|refusal| refusal.reason)?;
        if to.x.abs().max(to.z.abs()) > self.meta.settings.border.into() {
            return Err(format!("that is beyond the border of {}", self.meta.settings.border));
        }
        let node = self.room.player_node(doer.viewer);
        self.room
            .scene_mut()
            .teleport(node, Transform::at(to).looking(from.yaw(), from.pitch))
            .map_err(|error| error.to_string())
    }
}

fn argument(text: &str) -> Argument {
    let (text, optional) = text.strip_suffix('?').map_or((text, false), |text| (text, true));
    let (name, kind) = text.split_once(':').unwrap_or((text, ""));
    let choices = kind.split('|').filter(|_| kind.contains('|')).map(str::to_owned).collect();
    let kind = match kind {
        "at" => ArgumentKind::Position,
        kind => serde_json::from_value(kind.into()).unwrap_or_default(),
    };
    Argument { name: name.into(), kind, choices, optional }
}

/// An argument as an op has it.
fn field(value: Plain) -> Value {
    match value {
        Plain::Bool(flag) => flag.into(),
        Plain::Number(number) if number.fract() == 0.0 => (number as i64).into(),
        Plain::Number(number) => number.into(),
        Plain::Vec3(point) => json!(BlockPos::containing(point)),
        Plain::Text(text) => String::from_utf8_lossy(&text).into(),
        _ => Value::Null,
    }
}
