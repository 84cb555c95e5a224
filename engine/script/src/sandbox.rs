//! One Luau state with its prelude: no files, no clock, and only so much memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use mlua::chunk::ChunkMode;
use mlua::{AppDataRefMut, Error, Lua, LuaOptions, StdLib, Table};
use worldd_protocol::ScriptFault;
use worldd_scene::{NamedFilter, Random};

use crate::natives::{self, Noises};
use crate::package::Modules;
use crate::prelude::Purpose;
use crate::{ChatCommand, Plain, budget, kit, metered};

/// The name of the prelude's chunk, as stacks show it.
pub const PRELUDE: &str = "[worldd]";

/// What the prelude itself takes, on top of a script's limit.
const PRELUDE_BYTES: usize = 1 << 20;

/// What the native functions keep in a state.
pub struct Kept {
    pub modules: Arc<Modules>,
    /// What every module sees as its globals.
    pub globals: Option<Table>,
    pub memory_bytes: usize,
    pub faults: Vec<ScriptFault>,
    pub printed: Vec<String>,
    pub noises: Noises,
    /// A generator's own random source.
    pub random: Option<Random>,
    /// What the script has declared.
    pub filters: Vec<NamedFilter>,
    pub commands: BTreeMap<String, ChatCommand>,
}

pub struct Sandbox {
    /// What the prelude has returned.
    pub entry: Table,
    pub lua: Lua,
}

impl Sandbox {
    /// `add_natives` adds to those that every sandbox has.
    pub fn new(
        purpose: Purpose,
        modules: Arc<Modules>,
        memory_bytes: usize,
        setup: Plain,
        add_natives: impl FnOnce(&natives::Natives<'_>) -> mlua::Result<()>,
    ) -> mlua::Result<Self> {
        let libraries = [
            StdLib::TABLE,
            StdLib::STRING,
            StdLib::UTF8,
            StdLib::BIT,
            StdLib::MATH,
            StdLib::BUFFER,
            StdLib::DEBUG,
        ];
        let lua = Lua::new_with(
            libraries.into_iter().fold(StdLib::COROUTINE, |all, one| all | one),
            LuaOptions::new(),
        )?;
        let memory_bytes = memory_bytes + PRELUDE_BYTES;
        lua.set_app_data(Kept {
            modules,
            globals: None,
            memory_bytes,
            faults: Vec::new(),
            printed: Vec::new(),
            noises: Noises::default(),
            random: None,
            filters: Vec::new(),
            commands: BTreeMap::new(),
        });
        metered::install(&lua)?;
        lua.sandbox(true)?;

        let natives = natives::Natives::common(&lua)?;
        add_natives(&natives)?;
        let prelude =
            lua.load(purpose.bytecode()).set_name(format!("={PRELUDE}")).set_mode(ChunkMode::Binary);
        let entry = budget::metered(&mut { i64::MAX / 2 }, || prelude.call((natives.table, setup)))?;
        budget::install(&lua);
        lua.set_memory_limit(memory_bytes)?;
        Ok(Self { entry, lua })
    }

    pub fn kept(&self) -> AppDataRefMut<'_, Kept> {
        kept(&self.lua)
    }

    /// Notes an error that the prelude could not report itself, which is one of memory.
    pub fn note(&self, error: &Error) {
        let fault = fault(&self.lua, &message(error), "", None);
        self.kept().faults.push(fault);
    }

    /// Takes the faults so far. After one of memory, all that can be freed is.
    pub fn take_faults(&self) -> Vec<ScriptFault> {
        let faults = std::mem::take(&mut self.kept().faults);
        let limit = self.kept().memory_bytes;
        if faults.iter().any(|fault| fault.message.starts_with(OUT_OF_MEMORY)) {
            _ = self.lua.gc_collect();
        }
        if !faults.is_empty() {
            _ = self.lua.set_memory_limit(limit);
        }
        faults
    }
}

const OUT_OF_MEMORY: &str = "not enough memory";

pub fn kept(lua: &Lua) -> AppDataRefMut<'_, Kept> {
    lua.app_data_mut()
        .expect("each state is given one, which no native function holds while it calls another")
}

/// An error of a native function, without mlua's wrapping.
pub fn message(error: &Error) -> String {
    match error {
        Error::CallbackError { cause, .. } => message(cause),
        Error::BadArgument { cause, .. } => message(cause),
        Error::FromLuaConversionError { from, to, .. } => {
            let wanted = match to.as_str() {
                "f64" => "a number",
                "String" | "string" => "a string",
                "buffer" => "a buffer",
                "usize" | "u64" | "u32" | "u8" => "a whole number that is not negative",
                other => other,
            };
            format!("expected {wanted}, not {}", from.replace("integer", "number"))
        }
        Error::MemoryError(_) => OUT_OF_MEMORY.into(),
        Error::RuntimeError(text) | Error::SyntaxError { message: text, .. } => text.clone(),
        other => other.to_string(),
    }
}

/// `stack` has the script's own calls, and `called` is the function of the API that the innermost has called.
pub fn fault(lua: &Lua, text: &str, stack: &str, called: Option<&str>) -> ScriptFault {
    let text = text.split("\nstack traceback").next().unwrap_or(text);
    // A fault in a level has a JSON path, and no line.
    let in_data = text.split_once(": ").filter(|(file, _)| kept(lua).modules.data.contains_key(*file));
    let own = in_data
        .map(|(file, rest)| (file, 0, rest))
        .or(place(text).filter(|(file, ..)| *file == PRELUDE || kept(lua).modules.has(file)));
    // The game's own line says more than one of the kit's.
    let is_games = |(file, ..): &(&str, u32, &str)| *file != PRELUDE && !file.starts_with(kit::FOLDER);
    let (file, line) = own
        .filter(is_games)
        .or(stack.lines().filter_map(place).find(is_games))
        .or(place(stack))
        .map_or(("", 0), |(file, line, _)| (file, line));
    let mut message = own.map_or(text, |(.., rest)| rest).replace(|letter: char| letter.is_control(), " ");
    if message.starts_with(OUT_OF_MEMORY) {
        let limit = (kept(lua).memory_bytes - PRELUDE_BYTES) / 1_000_000;
        message = format!("{OUT_OF_MEMORY}: a room's scripts may take {limit} MB, garbage included");
    } else if let Some(name) = called.filter(|name| !name.starts_with("__") && !budget::is_spent())
        && !kept(lua).modules.data.contains_key(file)
    {
        message = format!("{name}: {message}");
    }
    let mut fault = ScriptFault::new(
        file,
        line,
        if message.trim().is_empty() { "an error with no message".into() } else { message },
    );
    fault.stack = stack.into();
    fault
}

/// The file, the line and the rest of `file:line: rest` or `file:line rest`.
pub fn place(text: &str) -> Option<(&str, u32, &str)> {
    let (file, rest) = text.split_once(':')?;
    let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
    Some((file, rest[..digits].parse().ok()?, rest[digits..].trim_start_matches(':').trim_start()))
}
