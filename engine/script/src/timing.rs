//! Marks each call of a script's handler with a `tracing` span, so that whoever has a clock can time it.

use std::cell::Cell;
use std::ffi::{CStr, c_int};

use mlua::{Function, Lua, ffi, lua_State};
use tracing::span::EnteredSpan;

use crate::sandbox::PRELUDE;

/// What a call counts as when it goes on after a wait.
const RESUMED: &str = "task";

/// A coroutine starts with up to three calls of the prelude's, which lead to the handler.
const OUTER_FRAMES: usize = 4;

thread_local! {
    static HOOK: Cell<Option<&'static str>> = const { Cell::new(None) };
    static RUNNING: Cell<Option<EnteredSpan>> = const { Cell::new(None) };
}

/// Lasts for one call into a sandbox.
pub struct Hook(Option<&'static str>);

impl Hook {
    pub fn begin(name: &'static str) -> Self {
        Self(HOOK.replace(Some(name)))
    }
}

impl Drop for Hook {
    fn drop(&mut self) {
        RUNNING.take();
        HOOK.set(self.0);
    }
}

/// The prelude calls this with each function or coroutine that it is about to run. The span lasts until the next.
pub fn marker(lua: &Lua) -> mlua::Result<Function> {
    // SAFETY: `mark` keeps to the rules of a C function, and returns no value.
    unsafe { lua.create_c_function(mark) }
}

unsafe extern "C-unwind" fn mark(state: *mut lua_State) -> c_int {
    // SAFETY: the state is running, and its argument keeps the function or the coroutine alive, and with it the name of
    // its source. Luau fills in the record, for which zeros are valid, and nothing is left to drop if it raises an error.
    let (hook, place) = unsafe {
        let place = |state, level| {
            let mut found: ffi::lua_Debug = std::mem::zeroed();
            if ffi::lua_getinfo(state, level, c"s".as_ptr(), &mut found) == 0 {
                return None;
            }
            let file = CStr::from_ptr(found.source).to_str().ok()?.trim_start_matches('=');
            (file != PRELUDE && found.linedefined >= 0).then_some((file, found.linedefined))
        };
        match ffi::lua_tothread(state, 1) {
            thread if thread.is_null() => (HOOK.get(), place(state, -1)),
            thread => {
                let mut levels = (0..ffi::lua_stackdepth(thread)).rev().take(OUTER_FRAMES);
                (HOOK.get().map(|_| RESUMED), levels.find_map(|level| place(thread, level)))
            }
        }
    };
    RUNNING.take();
    if let Some((hook, (file, line))) = hook.zip(place) {
        RUNNING.set(Some(tracing::trace_span!(target: "phase", "script", file, line, hook).entered()));
    }
    0
}
