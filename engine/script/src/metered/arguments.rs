//! The sizes of a built-in function's arguments, read as that function will read them. No script's code runs here.

use std::ffi::c_int;

use mlua::{ffi, lua_State};

use crate::budget::{self, BYTES_PER_STEP};

/// Those of the call that is running. Any positive place may be read.
#[derive(Clone, Copy)]
pub struct Arguments(*mut lua_State);

impl Arguments {
    /// # Safety
    /// `state` must be running a C function, which keeps its arguments for as long as this is used.
    pub unsafe fn of(state: *mut lua_State) -> Self {
        Self(state)
    }

    pub fn len(self) -> u64 {
        // SAFETY: as `of` was promised.
        unsafe { ffi::lua_gettop(self.0) as u64 }
    }

    /// The length of a string, a table or a buffer, and otherwise 0.
    pub fn size(self, place: c_int) -> u64 {
        let has_size = matches!(self.kind(place), ffi::LUA_TSTRING | ffi::LUA_TTABLE | ffi::LUA_TBUFFER);
        // SAFETY: as above, and none of these types is converted.
        if has_size { unsafe { ffi::lua_objlen(self.0, place) as u64 } } else { 0 }
    }

    /// A string. Anything else is empty.
    pub fn text(&self, place: c_int) -> &[u8] {
        if self.kind(place) != ffi::LUA_TSTRING {
            return &[];
        }
        let mut len = 0;
        // SAFETY: as above. The stack keeps the string alive, and Luau never moves one.
        unsafe { std::slice::from_raw_parts(ffi::lua_tolstring(self.0, place, &mut len).cast(), len) }
    }

    pub fn is_true(self, place: c_int) -> bool {
        // SAFETY: as above.
        unsafe { ffi::lua_toboolean(self.0, place) != 0 }
    }

    /// A number, cut to 32 bits by Luau itself, since a large one may come out negative.
    pub fn whole(self, place: c_int) -> Option<i64> {
        let mut is_number = 0;
        // SAFETY: as above.
        let whole = unsafe { ffi::lua_tointegerx_(self.0, place, &mut is_number) };
        (is_number != 0).then_some(whole.into())
    }

    pub fn count(self, place: c_int) -> u64 {
        self.count_or(place, 0)
    }

    pub fn count_or(self, place: c_int, default: u64) -> u64 {
        self.whole(place).map_or(default, |count| count.max(0) as u64)
    }

    /// The steps to copy all of them.
    pub fn bytes(self) -> u64 {
        (1..=self.len() as c_int).map(|place| self.size(place)).sum::<u64>() / BYTES_PER_STEP
    }

    /// How many bits the whole parts of all numbers have. Writing one out takes about a step for each.
    pub fn bits(self) -> u64 {
        let numbers = (1..=self.len() as c_int).filter(|place| self.kind(*place) == ffi::LUA_TNUMBER);
        // SAFETY: as above.
        let exponent = |place| unsafe { ffi::lua_tonumber(self.0, place) }.to_bits() >> 52 & 0x7ff;
        numbers.map(|place| exponent(place).saturating_sub(1023)).sum()
    }

    /// How many bytes of the first lie before a position in it.
    pub fn start(self, place: c_int) -> usize {
        (self.position(self.whole(place).unwrap_or(1)) - 1).max(0) as usize
    }

    /// How many bytes of the first lie from the second to the third, or else to `last`.
    pub fn span(self, last: i64) -> u64 {
        let end = self.position(self.whole(3).unwrap_or(last)).clamp(0, self.size(1) as i64);
        (end as u64).saturating_sub(self.start(2) as u64)
    }

    /// How many keys lie from one to another, which by default are the ends of the first.
    pub fn range(self, first: c_int, last: c_int) -> u64 {
        let last = self.whole(last).unwrap_or_else(|| self.size(1) as i64);
        (last + 1 - self.whole(first).unwrap_or(1)).max(0) as u64
    }

    /// Spends some steps for each key of the first beyond its list, and returns those for the gaps between.
    pub fn other_keys(self, steps: u64) -> u64 {
        let from = self.size(1) as c_int;
        (self.walk(from, |_| budget::spend(steps)) - from) as u64 / 4
    }

    /// The length of all strings in the first's list.
    pub fn item_bytes(self) -> u64 {
        let (mut left, mut bytes) = (self.size(1), 0);
        self.walk(0, |it| {
            bytes += it.text(-1).len() as u64;
            left = left.saturating_sub(1);
            left > 0
        });
        bytes
    }

    /// How many calls deep the first is, if it is a coroutine, or else the caller.
    pub fn depth(self) -> u64 {
        // SAFETY: as above. What is no coroutine gives null.
        unsafe {
            let thread = ffi::lua_tothread(self.0, 1);
            ffi::lua_stackdepth(if thread.is_null() { self.0 } else { thread }) as u64
        }
    }

    fn kind(self, place: c_int) -> c_int {
        // SAFETY: as above.
        unsafe { ffi::lua_type(self.0, place) }
    }

    /// One that is negative counts from the end of the first.
    fn position(self, given: i64) -> i64 {
        if given < 0 { self.size(1) as i64 + given + 1 } else { given }
    }

    /// Visits the first's slots from one on, with each value on top of the stack, and returns the slot after the last.
    fn walk(self, mut slot: c_int, mut goes_on: impl FnMut(Self) -> bool) -> c_int {
        let mut is_going = self.kind(1) == ffi::LUA_TTABLE;
        while is_going {
            // SAFETY: as above. It is a table, and a C function has room for the key and the value.
            unsafe {
                let next = ffi::lua_rawiter(self.0, 1, slot);
                if next < 0 {
                    break;
                }
                (slot, is_going) = (next, goes_on(self));
                ffi::lua_pop(self.0, 2);
            }
        }
        slot
    }
}
