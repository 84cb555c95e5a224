//! Modules, errors, printing, JSON and random numbers.

use mlua::chunk::ChunkMode;
use mlua::{LightUserData, LuaString, Result, Table, Value, ffi};
use worldd_game::suggest;
use worldd_scene::Random;

use super::{Natives, no_room};
use crate::budget::{self, charge};
use crate::plain::{Outcome, Types};
use crate::sandbox::{self, kept};
use crate::{Plain, context};

/// What the prelude may take beyond the limit, to report a script that has reached it.
const REPORTING_BYTES: usize = 1 << 20;

/// More of a message or of a printed line is cut.
const MAX_LINE_BYTES: usize = 1000;

/// One call keeps this many errors. A hook that fails for each of many nodes has the same one every time.
const MAX_FAULTS: usize = 4;

/// Unwinding, and reading the stack.
const FAILURE_STEPS: u64 = 2000;
const PRINT_STEPS: u64 = 2000;

/// A double holds every whole number up to this.
const MAX_WHOLE: f64 = (1u64 << 53) as f64;

pub fn add(natives: &Natives<'_>) -> Result<()> {
    natives.add_free("charge", |_, steps: u64| charge(steps))?;
    natives.add_free("message", |_, error: Value| Ok(error.as_error().map(sandbox::message)))?;
    natives.add_free("make_room", |lua, ()| {
        let limit = kept(lua).memory_bytes;
        lua.set_memory_limit(limit.max(lua.used_memory()) + REPORTING_BYTES)
    })?;
    natives.add_free("fail", |lua, (message, stack, called): (LuaString, LuaString, Option<String>)| {
        if kept(lua).faults.len() < MAX_FAULTS {
            let fault = sandbox::fault(
                lua,
                &shorten(without_repeats(&message.as_bytes())),
                &stack.to_string_lossy(),
                called.as_deref(),
            );
            kept(lua).faults.push(fault);
        }
        let limit = kept(lua).memory_bytes;
        lua.set_memory_limit(limit).map(|_| !budget::spend(FAILURE_STEPS))
    })?;
    natives.add_pure("print", |lua, line: LuaString| {
        charge(PRINT_STEPS)?;
        kept(lua).printed.push(shortened(&line).replace(|letter: char| letter.is_control(), " "));
        Ok(())
    })?;
    natives.add_pure("unknown", |_, (what, name, names): (String, LuaString, Vec<String>)| {
        let name = shortened(&name);
        Ok(format!("there is no {what} {name:.64?}{}", suggest(&name, names.iter().map(String::as_str))))
    })?;

    natives.add_free("set_types", |lua, (vec3, quat)| {
        lua.set_app_data(Types(vec3, quat));
        Ok(())
    })?;
    natives.add_free("set_node_type", |lua, node: Table| {
        lua.set_type_metatable::<LightUserData>(Some(node));
        Ok(())
    })?;
    natives.add_free("publish", |lua, globals: Table| {
        // No script can change what it leads to, so Luau may look its names up once.
        globals.set_safeenv(true);
        kept(lua).globals = Some(globals.clone());
        // It looks them up as a module loads, and in the thread's globals, whatever the module's own are.
        // SAFETY: the table is the one value on the stack.
        unsafe { lua.exec_raw::<()>(globals, |state| ffi::lua_replace(state, ffi::LUA_GLOBALSINDEX)) }
    })?;
    natives.add_pure("resolve", |lua, (from, path): (String, LuaString)| {
        Ok(kept(lua).modules.resolve(&from, &shortened(&path))?)
    })?;
    natives.add_pure("module", |lua, path: String| {
        let bytecode = kept(lua).modules.bytecode(&path);
        let (bytecode, globals) = bytecode.zip(kept(lua).globals.clone()).ok_or("there is no such script")?;
        charge(bytecode.len() as u64 / 4)?;
        let chunk = lua.load(&bytecode[..]).set_name(format!("={path}")).set_mode(ChunkMode::Binary);
        Ok(chunk.set_environment(globals).into_function()?)
    })?;

    natives.add_pure("encode", |_, value: Plain| {
        let text = value.to_json()?.to_string();
        Ok(charge(text.len() as u64 / 4).map(|()| text)?)
    })?;
    natives.add_pure("decode", |_, text: LuaString| {
        charge(2 * text.as_bytes().len() as u64)?;
        let text = text.as_bytes();
        let json = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        Ok(Plain::from(
            serde_json::from_slice::<serde_json::Value>(json)
                .map_err(|error| format!("that is no JSON: {error}"))?,
        ))
    })?;
    natives.add_pure("random", |lua, (low, high): (Option<f64>, Option<f64>)| {
        let own = kept(lua).random.as_mut().map(|random| draw(random, low.zip(high)));
        own.or_else(|| context::with(|context| draw(context.stage.random(), low.zip(high))))
            .ok_or_else(no_room)?
    })
}

fn draw(random: &mut Random, range: Option<(f64, f64)>) -> Outcome<f64> {
    match range.map(|(low, high)| (low.trunc(), high.trunc())) {
        None => Ok(random.f64()),
        Some((low, high)) if -MAX_WHOLE <= low && low <= high && high <= MAX_WHOLE => {
            Ok(random.range(low as i64..=high as i64) as f64)
        }
        Some((low, high)) => Err(format!("there is no whole number from {low} to {high}").into()),
    }
}

fn shortened(text: &LuaString) -> String {
    shorten(&text.as_bytes())
}

fn shorten(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_LINE_BYTES)]).into()
}

/// Each `coroutine.wrap` that an error passes puts its place in front, which in a recursion would hide the cause.
fn without_repeats(mut message: &[u8]) -> &[u8] {
    let Some(end) = message.windows(2).take(MAX_LINE_BYTES).position(|pair| pair == b": ") else {
        return message;
    };
    let (place, mut left) = (&message[..end + 2], MAX_LINE_BYTES);
    while left > 0 && message[place.len()..].starts_with(place) {
        (message, left) = (&message[place.len()..], left - 1);
    }
    message
}
