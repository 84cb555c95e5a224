//! The room as a whole: its players, its environment, its chat and its commands.

use mlua::Result;
use worldd_sim::To;
use worldd_voxel::PlayerId;

use super::Natives;
use crate::budget::charge;
use crate::context::Context;
use crate::plain::{Node, Options, Outcome};
use crate::sandbox::kept;
use crate::{ChatCommand, Errand, Plain};

/// For each player that a message goes to.
const MESSAGE_STEPS: u64 = 60;
const MAX_CHAT_COMMANDS: usize = 256;

pub fn add(natives: &Natives<'_>) -> Result<()> {
    natives.add_hot("tick", |cx, ()| Ok(cx.stage.tick() as f64))?;
    natives.add_hot("time", |cx, ()| Ok(cx.stage.time()))?;
    natives.add("players", |cx, ()| Ok(Plain::list(cx.stage.players())))?;
    natives.add("player", |cx, id: Plain| {
        Ok(Plain::from(PlayerId::from_hex(id.text()?).and_then(|id| cx.stage.player(id))))
    })?;
    natives.add("player_id", |cx, node| Ok(cx.player(node)?.map(|id| id.to_string())))?;
    natives.add("is_operator", |cx, node| {
        Ok(cx.player(node)?.and_then(|id| cx.desk.guests.get(&id)).is_some_and(|it| it.is_operator))
    })?;
    natives.add("spawn_point", |cx, ()| Ok(Plain::from(cx.stage.spawn_point())))?;
    natives.add("hash", |cx, ()| {
        charge(100 * cx.stage.len() as u64)?;
        charge(cx.stage.bytes() as u64 / 32)?;
        Ok(format!("{:016x}", cx.stage.state_hash()))
    })?;
    natives.add("rooms", |cx, op: Plain| cx.ask(Errand::Rooms(op.to_json()?)))?;

    natives.add("environment", |cx, ()| {
        let it = cx.stage.environment();
        let numbers = [
            ("time", it.time),
            ("day_seconds", it.day_seconds),
            ("fog_distance", it.fog_distance),
            ("sun_bearing", it.sun_bearing),
        ];
        let text = |[red, green, blue]: [u8; 3]| format!("#{red:02x}{green:02x}{blue:02x}");
        let colors = [("sky", it.sky), ("fog", it.fog), ("sun", it.sun)]
            .map(|(key, color)| (key, color.map(text).into()));
        Ok(Plain::record(numbers.map(|(key, number)| (key, number.into())).into_iter().chain(colors)))
    })?;
    natives.add("set_environment", |cx, changes: Plain| {
        let changes = Options::new(
            &changes,
            ["time", "day_seconds", "sky", "fog", "fog_distance", "sun", "sun_bearing"],
        )?;
        let mut it = cx.stage.environment();
        let numbers = [
            ("time", &mut it.time),
            ("day_seconds", &mut it.day_seconds),
            ("fog_distance", &mut it.fog_distance),
            ("sun_bearing", &mut it.sun_bearing),
        ];
        for (key, number) in numbers {
            *number = changes.get(key, Plain::number)?.unwrap_or(*number);
        }
        for (key, held) in [("sky", &mut it.sky), ("fog", &mut it.fog), ("sun", &mut it.sun)] {
            *held = changes.get(key, color)?.unwrap_or(*held);
        }
        Ok(cx.stage.set_environment(it)?)
    })?;

    natives.add("send", |cx, (to, index, value): (Plain, usize, Plain)| {
        let schema = &cx.stage.registry().schemas().commands[index];
        let value =
            value.to_value(&schema.kind).map_err(|cause| format!("the command {}: {cause}", schema.name))?;
        let to = cx.read_to(&to)?;
        Ok(cx.stage.send_value(to, index, value)?)
    })?;
    natives.add("say", |cx, (to, markup, inserts): (Plain, Plain, Plain)| {
        let inserts: Vec<_> = inserts.items()?.iter().map(Plain::text).collect::<Outcome<_>>()?;
        let to = cx.read_to(&to)?;
        charge(2 * markup.text()?.len() as u64)?;
        Ok(cx.stage.say(to, markup.text()?, &inserts)?)
    })?;
    natives.add_pure("chat_command", |lua, (name, given): (Plain, Plain)| {
        let name = name.text()?.trim().trim_start_matches('/').to_lowercase();
        let (command, commands) =
            (ChatCommand { name: name.clone(), ..given.parse()? }, &mut kept(lua).commands);
        command.check()?;
        if commands.contains_key(&name) {
            return Err(format!("the command /{name} is declared twice").into());
        } else if commands.len() == MAX_CHAT_COMMANDS {
            return Err(format!("a script may have {MAX_CHAT_COMMANDS} slash commands").into());
        }
        commands.insert(name.clone(), command);
        Ok(name)
    })
}

impl Context<'_> {
    /// Also charges for them.
    fn read_to(&self, given: &Plain) -> Outcome<To> {
        let everyone = self.desk.guests.len();
        let (to, count) = match given {
            Plain::Text(word) if word == "all" => (To::All, everyone),
            Plain::Node(node) => (To::Player(*node), 1),
            Plain::List(nodes) => {
                (To::Players(nodes.iter().map(Plain::node).collect::<Outcome<_>>()?), nodes.len())
            }
            Plain::Table(_) => {
                (To::Team(Options::new(given, ["team"])?.need("team", Plain::whole)?), everyone)
            }
            _ => return Err("a message goes to \"all\", a player, a list of players or { team = n }".into()),
        };
        // One who has just left is passed over, since a script that has waited can't know.
        let named = match &to {
            To::Player(node) => std::slice::from_ref(node),
            To::Players(nodes) => nodes,
            _ => &[],
        };
        for node in named.iter().filter(|node| self.stage.is_alive(**node)) {
            self.need_player(Node(*node))?;
        }
        Ok(charge(MESSAGE_STEPS * (1 + count as u64)).map(|()| to)?)
    }
}

fn color(given: &Plain) -> Outcome<Option<[u8; 3]>> {
    let digits = given.text().ok().and_then(|text| text.trim().strip_prefix('#'));
    let digits =
        digits.filter(|digits| digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
    match digits.and_then(|digits| u32::from_str_radix(digits, 16).ok()).map(u32::to_be_bytes) {
        Some([_, red, green, blue]) => Ok(Some([red, green, blue])),
        None if *given == Plain::Bool(false) => Ok(None),
        None => Err("a colour is like \"#ff8800\", or false".into()),
    }
}
