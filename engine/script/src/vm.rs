//! A sandbox in which a room's script has loaded.

use std::collections::BTreeMap;
use std::sync::Arc;

use mlua::{Function, Table};
use worldd_protocol::ScriptFault;

use crate::heard::Heard;
use crate::package::Modules;
use crate::prelude::Purpose;
use crate::sandbox::{Sandbox, message};
use crate::{Package, Plain, ScriptLimits, Setting, budget};

/// A script's declared tables, by their names.
pub type States = BTreeMap<String, Plain>;

/// `check` may read all of a game's levels, so it gets this many times the steps of a top level.
const CHECKING_SHARE: i64 = 10;

pub struct Vm {
    /// The prelude's one way in, for every hook.
    pub call: Function,
    /// The hooks that have a handler.
    pub heard: Heard,
    pub sandbox: Sandbox,
}

impl Vm {
    /// Runs a script's top level, which can't touch a room.
    pub fn load(
        purpose: Purpose,
        package: &Arc<Package>,
        modules: Arc<Modules>,
        script: &str,
        setting: &Setting,
        states: States,
    ) -> Result<Self, ScriptFault> {
        let failed = |error: mlua::Error| ScriptFault::new(script, 0, message(&error));
        let (setup, memory_bytes) = (setup(package, script, setting), setting.limits.memory_bytes());
        let sandbox =
            Sandbox::new(purpose, modules, memory_bytes, setup, |natives| natives.add_room(package, purpose));
        let sandbox = sandbox.map_err(failed)?;
        let states =
            budget::metered(&mut { i64::MAX / 2 }, || sandbox.lua.convert::<Table>(Plain::record(states)));
        let heard = budget::metered(&mut setting.limits.steps_to_start(), || {
            sandbox.entry.get::<Function>("load")?.call::<Option<BTreeMap<String, bool>>>(states?)
        });
        first_fault(&sandbox, script)?;
        let heard = heard
            .map_err(failed)?
            .into_iter()
            .flatten()
            .filter_map(|(hook, is_heard)| is_heard.then_some(hook));
        Ok(Self { call: sandbox.entry.get("call").map_err(failed)?, heard: heard.collect(), sandbox })
    }

    /// Runs the hook `check`.
    pub fn check(&self, script: &str, limits: ScriptLimits) -> Result<(), ScriptFault> {
        let ran = budget::metered(&mut (CHECKING_SHARE * limits.steps_to_start()), || {
            self.sandbox.entry.get::<Function>("check")?.call::<()>(())
        });
        first_fault(&self.sandbox, script)?;
        ran.map_err(|error| ScriptFault::new(script, 0, message(&error)))
    }

    /// Copies the declared tables, and says what could not be copied.
    pub fn states(&self, complain: &mut dyn FnMut(String)) -> States {
        let (mut states, lua) = (States::new(), &self.sandbox.lua);
        let copied = self.ask("states", |all: Table| {
            all.for_each(|name: String, table| {
                match Plain::salvage(table, lua) {
                    Ok((state, 0)) => _ = states.insert(name, state),
                    Ok((state, lost)) => {
                        complain(format!(
                            "the state {name:?} has lost {lost} functions or coroutines, which are no data"
                        ));
                        states.insert(name, state);
                    }
                    Err(error) => complain(format!("the state {name:?} starts afresh: {}", message(&error))),
                }
                Ok(())
            })
        });
        copied.unwrap_or_else(|error| complain(format!("the declared state is lost: {}", message(&error))));
        states
    }

    /// Where the calls are that wait, and how many at each place.
    pub fn suspended(&self) -> BTreeMap<String, usize> {
        let mut places = BTreeMap::new();
        let all: Vec<String> = self.ask("suspended", Ok).unwrap_or_default();
        all.into_iter().for_each(|place| *places.entry(place).or_default() += 1);
        places
    }

    /// Calls a function of the prelude that runs none of the script's code, outside its budget and its memory.
    pub fn ask<R: mlua::FromLuaMulti, T>(
        &self,
        name: &str,
        read: impl FnOnce(R) -> mlua::Result<T>,
    ) -> mlua::Result<T> {
        let limit = self.sandbox.lua.set_memory_limit(0)?;
        let ask = || read(self.sandbox.entry.get::<Function>(name)?.call(())?);
        let (answer, _) =
            budget::watched(budget::Watchdog::Off, || budget::metered(&mut { i64::MAX / 2 }, ask));
        self.sandbox.lua.set_memory_limit(limit).and(answer)
    }
}

fn first_fault(sandbox: &Sandbox, script: &str) -> Result<(), ScriptFault> {
    sandbox.take_faults().into_iter().next().map_or(Ok(()), |mut fault| {
        fault.file = if fault.file.is_empty() { script.into() } else { fault.file };
        Err(fault)
    })
}

fn setup(package: &Package, script: &str, setting: &Setting) -> Plain {
    let schemas = package.traits.schemas();
    let traits = schemas.traits.iter().map(|schema| {
        Plain::record([
            ("name", (*schema.name).into()),
            ("fields", Plain::list(schema.fields.iter().map(|field| &*field.name))),
        ])
    });
    Plain::record([
        ("script", script.into()),
        ("name", setting.name.as_str().into()),
        ("kinds", Plain::list(package.game.manifest.rooms.keys().map(String::as_str))),
        ("kind", setting.kind.as_deref().into()),
        ("options", serde_json::Value::Object(setting.options.clone()).into()),
        ("tick_rate", f64::from(setting.tick_rate).into()),
        ("traits", Plain::list(traits)),
        (
            "commands",
            Plain::record(
                (0u16..).zip(&schemas.commands).map(|(index, it)| (&it.name, f64::from(index).into())),
            ),
        ),
    ])
}
