//! How much a script may do. A step is a call, a return or a turn of a loop, and all other work is charged in steps.
//!
//! The count is kept by the thread, since Luau's callbacks have no place for data of ours.

use std::cell::Cell;
use std::ffi::{CStr, c_int, c_void};
use std::time::Duration;

use mlua::{Lua, ffi, lua_State};

/// Steps are handed out this many at a time, and the watchdog is asked in between.
const SLICE: i64 = 256;

/// About what is copied, hashed or compared in the time of a step.
pub const BYTES_PER_STEP: u64 = 16;

/// Making and collecting a table, a function or a coroutine.
const OBJECT_STEPS: i64 = 6;

/// Whether a shorter string is allocated depends on when the last one like it was collected.
const LONG_STRING_BYTES: usize = 512;

pub const SPENT: &CStr =
    c"the script has used up its budget of steps; spread the work over ticks with task.wait";
pub const LATE: &CStr = c"the script has run for too long, and the watchdog has stopped it";

/// What stops a script whose steps take far longer than they were charged for.
#[derive(Clone, Copy, Debug)]
pub enum Watchdog {
    /// Nothing.
    Off,
    /// A clock, once it shows this time.
    Deadline(fn() -> Duration, Duration),
    /// The check of this number, at which a recorded run was stopped.
    Check(u64),
}

#[derive(Clone, Copy)]
struct Watch {
    watchdog: Watchdog,
    checks: u64,
    fired_at: Option<u64>,
}

thread_local! {
    /// What is left of the slice, and of the rest. The budget is spent once their sum is negative.
    static LEFT: Cell<i64> = const { Cell::new(0) };
    static RESERVE: Cell<i64> = const { Cell::new(0) };
    static WATCH: Cell<Watch> = const { Cell::new(Watch { watchdog: Watchdog::Off, checks: 0, fired_at: None }) };
}

/// Runs something under a watchdog, and says at which check that stopped the scripts in it, if it did.
pub fn watched<T>(watchdog: Watchdog, run: impl FnOnce() -> T) -> (T, Option<u64>) {
    let outer = WATCH.replace(Watch { watchdog, checks: 0, fired_at: None });
    (run(), WATCH.replace(outer).fired_at)
}

/// Runs something on a budget, and leaves there what remains of it: a negative number once it is spent.
pub fn metered<T>(steps: &mut i64, run: impl FnOnce() -> T) -> T {
    let outer = (LEFT.replace(0), RESERVE.replace(*steps));
    let outcome = run();
    *steps = LEFT.replace(outer.0) + RESERVE.replace(outer.1);
    outcome
}

/// Takes some steps, and says whether there were that many. If not, the budget stays spent.
#[inline]
pub fn spend(steps: u64) -> bool {
    let left = LEFT.get() - steps.min(1 << 40) as i64;
    LEFT.set(left);
    left >= 0 || refill()
}

/// The same, with an error.
#[inline]
pub fn charge(steps: u64) -> mlua::Result<()> {
    if spend(steps) { Ok(()) } else { Err(mlua::Error::runtime(cause().to_string_lossy())) }
}

/// Gives back what was charged for work that turned out not to be needed.
pub fn refund(steps: u64) {
    if !is_spent() {
        RESERVE.set(RESERVE.get() + steps as i64);
    }
}

pub fn is_spent() -> bool {
    LEFT.get() + RESERVE.get() < 0
}

pub fn cause() -> &'static CStr {
    if WATCH.get().fired_at.is_some() { LATE } else { SPENT }
}

pub fn install(lua: &Lua) {
    // SAFETY: the state is alive, and mlua sets neither callback unless it is asked to.
    unsafe {
        let state = lua.state();
        let callbacks = &mut *ffi::lua_callbacks(state);
        callbacks.interrupt = Some(interrupt);
        callbacks.onallocate = Some(allocated);
    }
}

/// Takes some steps, or raises the error of a spent budget. The main thread runs only the prelude, which must be able
/// to report that, so it is never stopped.
///
/// # Safety
/// `state` must be running, and no Rust frame between here and Luau may have anything to drop.
#[inline]
pub unsafe fn spend_or_raise(state: *mut lua_State, steps: u64) {
    // SAFETY: as the caller has promised.
    unsafe {
        if !spend(steps) && ffi::lua_mainthread(state) != state {
            ffi::lua_rawcheckstack(state, 1);
            ffi::lua_pushstring_(state, cause().as_ptr());
            ffi::lua_error(state)
        }
    }
}

#[cold]
fn refill() -> bool {
    let (mut left, mut watch) = (LEFT.get() + RESERVE.get(), WATCH.get());
    watch.checks += 1;
    let is_late = match watch.watchdog {
        Watchdog::Off => false,
        Watchdog::Deadline(now, deadline) => now() >= deadline,
        Watchdog::Check(number) => watch.checks >= number,
    };
    if is_late {
        (left, watch.fired_at) = (-1, watch.fired_at.or(Some(watch.checks)));
    }
    let slice = left.clamp(-1, SLICE);
    LEFT.set(slice);
    RESERVE.set((left - slice).max(0));
    WATCH.set(watch);
    slice >= 0
}

/// Every later step raises the error again, so `pcall` can't keep a script going.
unsafe extern "C-unwind" fn interrupt(state: *mut lua_State, collecting: c_int) {
    if collecting < 0 {
        // SAFETY: Luau calls this with a running state, and outside the collector it may raise an error.
        unsafe { spend_or_raise(state, 1) }
    }
}

/// It may not raise an error, so the next step does.
unsafe extern "C-unwind" fn allocated(
    _: *mut lua_State,
    _: *mut c_void,
    _: usize,
    bytes: usize,
    _: u8,
    kind: c_int,
    _: c_int,
) {
    let steps = match kind {
        ffi::LUA_TTABLE | ffi::LUA_TFUNCTION => OBJECT_STEPS,
        ffi::LUA_TTHREAD => 8 * OBJECT_STEPS,
        ffi::LUA_TSTRING if bytes >= LONG_STRING_BYTES => (bytes as u64 / BYTES_PER_STEP) as i64,
        _ => return,
    };
    LEFT.set(LEFT.get() - steps);
}
