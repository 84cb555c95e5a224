//! Charges Luau's built-in functions by the size of their input, before they run.

mod arguments;
mod patterns;

use std::ffi::{CStr, c_int};

use mlua::{Function, Lua, Table, ffi, lua_State};

use self::arguments::Arguments;
use crate::budget::{self, BYTES_PER_STEP};

/// One that takes time to work out spends steps as it goes, and returns the rest.
type Cost = fn(Arguments) -> u64;

/// The library, or nothing for a global; the function; its steps.
const COSTS: &[(&str, &CStr, Cost)] = &[
    ("string", c"find", |it| patterns::find(it.text(1), it.text(2), it.start(3), it.is_true(4))),
    ("string", c"match", |it| patterns::first(it.text(1), it.text(2), it.start(3))),
    ("string", c"gmatch", |_| 8),
    ("string", c"gsub", |it| patterns::replace(it.text(1), it.text(2), it.text(3), it.whole(4))),
    ("string", c"split", |it| it.size(1).saturating_mul(4 + it.size(2) / 128)),
    ("string", c"rep", |it| it.size(1).max(1) * it.count(2) / BYTES_PER_STEP),
    ("string", c"byte", |it| it.span(it.whole(2).unwrap_or(1))),
    ("string", c"format", |it| 16 * it.len() + it.size(1) + 4 * it.bytes() + it.bits()),
    ("string", c"pack", |it| it.size(1) + it.bytes() + padding(it.text(1)) / 4),
    ("string", c"unpack", |it| it.size(1)),
    ("string", c"packsize", |it| it.size(1)),
    ("string", c"lower", |it| it.size(1) / 4),
    ("string", c"upper", |it| it.size(1) / 4),
    ("string", c"reverse", |it| it.size(1) / 4),
    ("string", c"sub", |it| it.span(-1) / BYTES_PER_STEP),
    ("utf8", c"len", |it| it.span(-1) / 4),
    ("utf8", c"offset", |_| 0),
    ("utf8", c"codepoint", |it| it.span(it.whole(2).unwrap_or(1))),
    ("table", c"concat", |it| it.range(3, 4).saturating_mul(2 + it.size(2) / BYTES_PER_STEP)),
    ("table", c"sort", sort),
    ("table", c"insert", |it| if it.len() > 2 { it.size(1).saturating_sub(it.count(2)) / 4 } else { 0 }),
    ("table", c"remove", |it| if it.len() > 1 { it.size(1).saturating_sub(it.count(2)) / 4 } else { 0 }),
    ("table", c"move", move_items),
    ("table", c"create", |it| it.count(1) / 2),
    ("table", c"find", |it| it.size(1) / 2),
    ("table", c"clone", |it| it.size(1) / 2),
    ("table", c"clear", |it| it.size(1) / 4 + it.other_keys(2)),
    ("table", c"maxn", |it| it.size(1) / 2 + it.other_keys(2)),
    ("table", c"foreach", |it| 4 * it.size(1) + it.other_keys(6)),
    ("table", c"foreachi", |it| 4 * it.size(1)),
    ("table", c"unpack", |it| it.range(2, 3) / 2),
    ("", c"unpack", |it| it.range(2, 3) / 2),
    ("", c"tonumber", |it| 4 + it.size(1) / 4),
    ("", c"tostring", |_| 12),
    ("debug", c"traceback", |it| 16 * it.depth()),
    ("buffer", c"create", |it| it.count(1) / BYTES_PER_STEP),
    ("buffer", c"fromstring", Arguments::bytes),
    ("buffer", c"tostring", Arguments::bytes),
    ("buffer", c"readstring", |it| it.count(3) / BYTES_PER_STEP),
    ("buffer", c"writestring", |it| it.size(3) / BYTES_PER_STEP),
    ("buffer", c"copy", |it| it.count_or(5, it.size(3)) / (4 * BYTES_PER_STEP)),
    ("buffer", c"fill", |it| it.count_or(4, it.size(1)) / (4 * BYTES_PER_STEP)),
];

/// What the compiler must not call directly, since that would pass the charge by.
pub const NOT_INLINED: [&str; 8] = [
    "string.sub",
    "string.byte",
    "table.unpack",
    "table.create",
    "table.clear",
    "unpack",
    "tonumber",
    "tostring",
];

pub fn install(lua: &Lua) -> mlua::Result<()> {
    for (place, (library, name, _)) in COSTS.iter().enumerate() {
        let wrapper: ffi::lua_CFunction = match (*library, name.to_bytes()) {
            ("string", b"gmatch") => call_gmatch,
            ("string", b"unpack") | ("utf8", b"offset") => call_seeker,
            ("table", b"clone") => call_copier,
            ("", b"tostring") | ("string", b"format") => call_writer,
            _ => call,
        };
        let library: Table = if library.is_empty() { lua.globals() } else { lua.globals().get(*library)? };
        let original: Function = library.get(name.to_string_lossy())?;
        // SAFETY: the two arguments become the closure's upvalues, and the name is static.
        let charged: Function = unsafe {
            lua.exec_raw((original, place), |state| ffi::lua_pushcclosured(state, wrapper, name.as_ptr(), 2))?
        };
        library.set(name.to_string_lossy(), charged)?;
    }
    Ok(())
}

/// Each item is compared about log n times. Long strings that start alike take long over that.
fn sort(it: Arguments) -> u64 {
    let rounds = u64::from(it.size(1).max(1).ilog2());
    if budget::spend(4 * it.size(1) * rounds) { rounds * it.item_bytes() / 64 } else { 0 }
}

/// Outside a list, each key is hashed.
fn move_items(it: Arguments) -> u64 {
    let target = it.size(if it.len() > 4 { 5 } else { 1 });
    let is_listed = it.count(2) >= 1 && it.count(3) <= it.size(1) && (1..=target + 1).contains(&it.count(4));
    it.range(2, 3) * if is_listed { 1 } else { 16 }
}

/// The most that a format of `string.pack` asks for with its sizes.
fn padding(format: &[u8]) -> u64 {
    let size =
        |digits: &[u8]| digits.iter().take(10).fold(0, |size, digit| 10 * size + u64::from(digit - b'0'));
    format.split(|byte| !byte.is_ascii_digit()).map(size).fold(0, u64::saturating_add)
}

unsafe extern "C-unwind" fn call(state: *mut lua_State) -> c_int {
    // SAFETY: `install` gave the closure its upvalues. None of the originals has upvalues or a continuation, so each
    // can run in this frame. Nothing here needs dropping when an error passes through.
    unsafe {
        let place = ffi::lua_tonumber(state, ffi::lua_upvalueindex(2)) as usize;
        budget::spend_or_raise(state, COSTS[place].2(Arguments::of(state)));
        ffi::lua_tocfunction(state, ffi::lua_upvalueindex(1)).map_or(0, |original| original(state))
    }
}

/// For one that reads a string from its third argument up to its last result. Only that shows how far it has gone.
unsafe extern "C-unwind" fn call_seeker(state: *mut lua_State) -> c_int {
    // SAFETY: as in `call`.
    unsafe {
        let it = Arguments::of(state);
        let (size, is_backwards) = (it.size(1).max(it.size(2)) as i64, it.whole(2).is_some_and(|n| n < 0));
        let from = it.whole(3).unwrap_or(if is_backwards { size } else { 1 });
        let results = call(state);
        let to = it.whole(-1).unwrap_or(if is_backwards { 0 } else { size });
        budget::spend(to.abs_diff(if from < 0 { size + from } else { from }) / 4);
        results
    }
}

/// A copy is as large as its table has ever been, and only the memory that it takes shows that.
unsafe extern "C-unwind" fn call_copier(state: *mut lua_State) -> c_int {
    // SAFETY: as in `call`.
    unsafe {
        let before = ffi::lua_totalbytes(state, -1);
        let results = call(state);
        budget::spend(ffi::lua_totalbytes(state, -1).saturating_sub(before) as u64 / (2 * BYTES_PER_STEP));
        results
    }
}

/// For one that would write a value's address, which differs from run to run. It is given the type's name instead.
unsafe extern "C-unwind" fn call_writer(state: *mut lua_State) -> c_int {
    // SAFETY: as in `call`, and a C function has room for one more value.
    unsafe {
        let it = Arguments::of(state);
        // Otherwise a format takes no such value, and must still say so.
        let takes_any = it.len() == 1 || it.text(1).windows(2).any(|pair| pair == b"%*");
        for place in (1..=it.len() as c_int).filter(|_| takes_any) {
            let kind = ffi::lua_type(state, place);
            if !matches!(kind, ffi::LUA_TTABLE | ffi::LUA_TFUNCTION | ffi::LUA_TTHREAD | ffi::LUA_TBUFFER) {
                continue;
            } else if ffi::luaL_getmetafield_(state, place, c"__tostring".as_ptr()) == 0 {
                ffi::lua_pushstring_(state, ffi::lua_typename(state, kind));
                ffi::lua_replace(state, place);
            } else {
                ffi::lua_pop(state, 1);
            }
        }
        call(state)
    }
}

/// Its iterator does the work.
unsafe extern "C-unwind" fn call_gmatch(state: *mut lua_State) -> c_int {
    // SAFETY: as in `call`. The original leaves its iterator on top, which becomes the upvalue of ours.
    unsafe {
        call(state);
        ffi::lua_pushcclosured(state, next_match, c"gmatch".as_ptr(), 1);
        1
    }
}

unsafe extern "C-unwind" fn next_match(state: *mut lua_State) -> c_int {
    // SAFETY: as in `call`, and a C function has room for 20 values.
    unsafe {
        ffi::lua_settop(state, 0);
        ffi::lua_pushvalue(state, ffi::lua_upvalueindex(1));
        // Those of Luau's iterator are the text, the pattern, and how far it has come.
        (1..=3).for_each(|upvalue| _ = ffi::lua_getupvalue(state, 1, upvalue));
        let it = Arguments::of(state);
        budget::spend_or_raise(state, 4 + patterns::next(it.text(2), it.text(3), it.count(4) as usize));
        ffi::lua_settop(state, 1);
        ffi::lua_call(state, 0, ffi::LUA_MULTRET);
        ffi::lua_gettop(state)
    }
}
