//! A short way into the functions that scripts call for each cell or node. It reads plain arguments straight from
//! Luau's stack, and leaves all else, and every error, to the same function as mlua has wrapped it.

use std::ffi::c_int;

use mlua::{FromLuaMulti, Function, IntoLuaMulti, Result, ffi, lua_State};
use worldd_schema::NodeId;

use super::Natives;
use crate::context::{self, Context};
use crate::plain::{Node, Outcome};
use crate::{Plain, budget};

const HOT_STEPS: u64 = 4;

/// A running C function's state. Luau gives it room for 20 values.
#[derive(Clone, Copy)]
pub struct Stack(*mut lua_State);

pub trait Arguments: Sized {
    /// `None` unless the values from this place on are just what is wanted.
    fn read(stack: Stack, place: c_int) -> Option<Self>;
}

pub trait Results {
    /// Returns how many it has pushed, or `None` if that would take memory.
    fn push(self, stack: Stack) -> Option<c_int>;
}

impl Natives<'_> {
    /// As [`Natives::add`]. `run` must capture nothing. It must change nothing if it fails or its results can't be
    /// pushed, since it is then called again.
    pub(super) fn add_hot<A, R, F>(&self, name: &str, run: F) -> Result<()>
    where
        A: FromLuaMulti + Arguments,
        R: IntoLuaMulti + Results,
        F: Fn(&mut Context<'_>, A) -> Outcome<R> + Copy + Send + 'static,
    {
        self.add(name, run)?;
        self.add_shortcut(name, run)
    }

    /// Puts such a way before a function that has been added, and that gives the same.
    pub(super) fn add_shortcut<A: Arguments, R: Results, F>(&self, name: &str, _run: F) -> Result<()>
    where
        F: Fn(&mut Context<'_>, A) -> Outcome<R> + Copy,
    {
        let wrapped: Function = self.table.raw_get(name)?;
        // SAFETY: the wrapped function is the one value on the stack, and becomes the closure's upvalue.
        let hot: Function =
            unsafe { self.lua.exec_raw(wrapped, |state| ffi::lua_pushcclosure(state, call::<A, R, F>, 1)) }?;
        self.table.raw_set(name, hot)
    }
}

unsafe extern "C-unwind" fn call<A: Arguments, R: Results, F>(state: *mut lua_State) -> c_int
where
    F: Fn(&mut Context<'_>, A) -> Outcome<R> + Copy,
{
    const { assert!(size_of::<F>() == 0, "a hot function captures nothing") };
    // SAFETY: `F` has no data, and `add_shortcut` was given a value of it.
    let (run, stack): (F, _) = (unsafe { std::mem::zeroed() }, Stack(state));
    let arguments = A::read(stack, 1).filter(|_| budget::spend(HOT_STEPS));
    let results = arguments.and_then(|arguments| context::with(|context| run(context, arguments).ok())?);
    if let Some(count) = results.and_then(|results| results.push(stack)) {
        return count;
    }
    // SAFETY: the state is running, and nothing here is left to drop if the call raises an error.
    unsafe {
        ffi::lua_pushvalue(state, ffi::lua_upvalueindex(1));
        ffi::lua_insert(state, 1);
        ffi::lua_call(state, ffi::lua_gettop(state) - 1, ffi::LUA_MULTRET);
        ffi::lua_gettop(state)
    }
}

impl Stack {
    #[inline]
    fn holds(self, place: c_int, kind: c_int) -> bool {
        // SAFETY: the state is running, and a place beyond the arguments has the type "none".
        unsafe { ffi::lua_type(self.0, place) == kind }
    }
}

impl Arguments for () {
    #[inline]
    fn read(_: Stack, _: c_int) -> Option<Self> {
        Some(())
    }
}

impl Arguments for f64 {
    #[inline]
    fn read(stack: Stack, place: c_int) -> Option<Self> {
        let mut is_number = 0;
        // SAFETY: as above. It takes a string that holds a number too, as mlua does.
        let number = unsafe { ffi::lua_tonumberx(stack.0, place, &mut is_number) };
        (is_number != 0).then_some(number)
    }
}

impl Arguments for bool {
    #[inline]
    fn read(stack: Stack, place: c_int) -> Option<Self> {
        // SAFETY: as above.
        Some(unsafe { ffi::lua_toboolean(stack.0, place) } != 0)
    }
}

impl Arguments for Node {
    #[inline]
    fn read(stack: Stack, place: c_int) -> Option<Self> {
        // SAFETY: as above. It gives null for any other type, and no node has the id 0.
        let id = unsafe { ffi::lua_tolightuserdata(stack.0, place) }.addr() as u64;
        (id != 0).then_some(Self(NodeId(id)))
    }
}

impl Arguments for Plain {
    #[inline]
    fn read(stack: Stack, place: c_int) -> Option<Self> {
        match stack.holds(place, ffi::LUA_TNUMBER) {
            true => f64::read(stack, place).map(Self::Number),
            false => {
                bool::read(stack, place).filter(|_| stack.holds(place, ffi::LUA_TBOOLEAN)).map(Self::Bool)
            }
        }
    }
}

macro_rules! whole_arguments {
    ($($type:ty),*) => {$(
        impl Arguments for $type {
            #[inline]
            fn read(stack: Stack, place: c_int) -> Option<Self> {
                f64::read(stack, place).filter(|number| f64::from(*number as u32) == *number).and_then(|number| (number as u32).try_into().ok())
            }
        }
    )*};
}

whole_arguments!(u8, u32, usize);

macro_rules! several_arguments {
    ($(($($type:ident $offset:literal),*))*) => {$(
        impl<$($type: Arguments),*> Arguments for ($($type,)*) {
            #[inline]
            fn read(stack: Stack, place: c_int) -> Option<Self> {
                Some(($($type::read(stack, place + $offset)?,)*))
            }
        }
    )*};
}

several_arguments!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4));

impl Results for () {
    #[inline]
    fn push(self, _: Stack) -> Option<c_int> {
        Some(0)
    }
}

impl Results for f64 {
    #[inline]
    fn push(self, stack: Stack) -> Option<c_int> {
        Plain::Number(self).push(stack)
    }
}

impl Results for bool {
    #[inline]
    fn push(self, stack: Stack) -> Option<c_int> {
        Plain::Bool(self).push(stack)
    }
}

impl Results for Plain {
    #[inline]
    fn push(self, Stack(state): Stack) -> Option<c_int> {
        // SAFETY: the state is running and has room, and none of these allocates.
        unsafe {
            match self {
                Self::Nil => ffi::lua_pushnil(state),
                Self::Bool(flag) => ffi::lua_pushboolean(state, flag.into()),
                Self::Number(number) => ffi::lua_pushnumber(state, number),
                _ => return None,
            }
        }
        Some(1)
    }
}

impl Results for (f64, f64, f64) {
    #[inline]
    fn push(self, stack: Stack) -> Option<c_int> {
        <[f64; 3]>::from(self).into_iter().map(|axis| axis.push(stack)).sum()
    }
}
