//! Charges Luau's built-in functions by the size of their input, before they run.

use std::ffi::{CStr, c_int};

use mlua::{Function, Lua, Table, ffi, lua_State};

use crate::budget::{self, BYTES_PER_STEP};

type Cost = fn(Arguments) -> u64;

/// The library, or nothing for a global; the function; its steps.
const COSTS: &[(&str, &CStr, Cost)] = &[
    ("string", c"find", |it| search(it.size(1).saturating_sub(it.count(3)), it.size(2))),
    ("string", c"split", |it| it.size(1) + search(it.size(1), it.size(2))),
    ("string", c"rep", |it| it.size(1).max(1).saturating_mul(it.count(2)) / BYTES_PER_STEP),
    ("string", c"gsub", |it| it.size(1) / 4),
    ("string", c"match", |it| it.size(2) / 4),
    ("string", c"byte", |it| it.size(1).min(it.count(3).saturating_sub(it.count(2)))),
    ("string", c"format", |it| 16 * it.len() + it.bytes()),
    ("string", c"pack", |it| it.size(1) + it.bytes()),
    ("string", c"unpack", |it| it.size(1)),
    ("string", c"packsize", |it| it.size(1)),
    ("string", c"lower", |it| it.size(1) / 4),
    ("string", c"upper", |it| it.size(1) / 4),
    ("string", c"reverse", |it| it.size(1) / 4),
    ("string", c"sub", |it| it.span() / BYTES_PER_STEP),
    ("utf8", c"len", |it| it.size(1) / 4),
    ("utf8", c"offset", |it| it.size(1).min(it.number(2).abs() as u64) / 4),
    ("utf8", c"codepoint", |it| it.size(1).min(it.count(3).saturating_sub(it.count(2)))),
    ("table", c"concat", |it| 2 * it.size(1)),
    ("table", c"sort", |it| 2 * it.size(1) * u64::from(it.size(1).max(1).ilog2())),
    ("table", c"insert", |it| if it.len() > 2 { it.size(1).saturating_sub(it.count(2)) / 4 } else { 0 }),
    ("table", c"remove", |it| if it.len() > 1 { it.size(1).saturating_sub(it.count(2)) / 4 } else { 0 }),
    ("table", c"move", |it| (it.number(3) - it.number(2)) as u64 / 2),
    ("table", c"create", |it| it.count(1) / 2),
    ("table", c"find", |it| it.size(1) / 2),
    ("table", c"clone", |it| it.size(1) / 2),
    ("table", c"clear", |it| it.size(1) / 4),
    ("table", c"maxn", |it| it.size(1) / 2),
    ("table", c"unpack", |it| it.size(1).max(it.count(3)) / 2),
    ("", c"unpack", |it| it.size(1).max(it.count(3)) / 2),
    ("", c"tonumber", |it| 4 + it.size(1) / 4),
    ("", c"tostring", |_| 8),
    ("buffer", c"create", |it| it.count(1) / BYTES_PER_STEP),
    ("buffer", c"fromstring", Arguments::bytes),
    ("buffer", c"tostring", Arguments::bytes),
    ("buffer", c"readstring", |it| it.count(3) / BYTES_PER_STEP),
    ("buffer", c"writestring", |it| it.size(3) / BYTES_PER_STEP),
    ("buffer", c"copy", |it| if it.len() > 4 { it.count(5) } else { it.size(3) } / (4 * BYTES_PER_STEP)),
    ("buffer", c"fill", |it| if it.len() > 3 { it.count(4) } else { it.size(1) } / (4 * BYTES_PER_STEP)),
];

/// The place of `string.find` in that list.
const FIND: usize = 0;

/// What the compiler must not call directly, since that would pass the charge by.
pub const NOT_INLINED: [&str; 5] = ["string.sub", "string.byte", "table.unpack", "unpack", "tonumber"];

pub fn install(lua: &Lua) -> mlua::Result<()> {
    for (place, (library, name, _)) in COSTS.iter().enumerate() {
        let library: Table = if library.is_empty() { lua.globals() } else { lua.globals().get(*library)? };
        let original: Function = library.get(name.to_string_lossy())?;
        // SAFETY: the two arguments become the closure's upvalues, and the name is static.
        let charged: Function = unsafe {
            lua.exec_raw((original, place), |state| ffi::lua_pushcclosured(state, call, name.as_ptr(), 2))?
        };
        library.set(name.to_string_lossy(), charged)?;
    }
    Ok(())
}

/// At worst, each place in the text is compared with all of the other.
fn search(text: u64, sought: u64) -> u64 {
    text / 8 + text.saturating_mul(sought) / 128
}

/// Those of the call that is running.
#[derive(Clone, Copy)]
struct Arguments(*mut lua_State);

impl Arguments {
    fn len(self) -> u64 {
        // SAFETY: one is made only within `call`, of its state.
        unsafe { ffi::lua_gettop(self.0) as u64 }
    }

    /// The length of a string, a table or a buffer, and otherwise 0.
    fn size(self, place: c_int) -> u64 {
        // SAFETY: as above. Any positive place may be read, and none of these types runs code or is converted.
        unsafe {
            let has_size =
                matches!(ffi::lua_type(self.0, place), ffi::LUA_TSTRING | ffi::LUA_TTABLE | ffi::LUA_TBUFFER);
            if has_size { ffi::lua_objlen(self.0, place) as u64 } else { 0 }
        }
    }

    fn number(self, place: c_int) -> f64 {
        // SAFETY: as above. What is no number gives 0.
        unsafe { ffi::lua_tonumber(self.0, place) }
    }

    fn count(self, place: c_int) -> u64 {
        self.number(place) as u64
    }

    fn bytes(self) -> u64 {
        (1..=self.len() as c_int).map(|place| self.size(place)).sum::<u64>() / BYTES_PER_STEP
    }

    /// How much of a string `string.sub` takes.
    fn span(self) -> u64 {
        let size = self.size(1) as f64;
        let place = |given: f64| if given < 0.0 { size + given } else { given }.clamp(0.0, size);
        ((if self.len() > 2 { place(self.number(3)) } else { size }) - place(self.number(2))) as u64
    }
}

unsafe extern "C-unwind" fn call(state: *mut lua_State) -> c_int {
    // SAFETY: `install` gave the closure its upvalues. None of the originals has upvalues or a continuation, so each
    // can run in this frame. Nothing here needs dropping when an error passes through.
    unsafe {
        let (arguments, place) =
            (Arguments(state), ffi::lua_tonumber(state, ffi::lua_upvalueindex(2)) as usize);
        if !budget::spend(COSTS[place].2(arguments)) {
            budget::raise(state)
        }
        let Some(original) = ffi::lua_tocfunction(state, ffi::lua_upvalueindex(1)) else { return 0 };
        let from = arguments.count(3);
        let results = original(state);
        // A search that ends early is cheap, or walking through a text would cost the square of its length.
        if place == FIND && results >= 2 {
            let end = arguments.count(arguments.len() as c_int - results + 2).max(from);
            budget::refund(search(arguments.size(1).saturating_sub(end), arguments.size(2)));
        }
        results
    }
}
