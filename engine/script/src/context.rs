//! Lends a room's stage to the native functions, for the length of one call into a script.

use std::cell::Cell;
use std::ptr::null_mut;

use worldd_sim::Stage;

use crate::desk::Desk;

/// What a native function works on.
pub struct Context<'a> {
    pub stage: &'a mut Stage,
    pub desk: &'a mut Desk,
}

thread_local! {
    static LENT: Cell<*mut ()> = const { Cell::new(null_mut()) };
}

/// Puts the thread's pointer back, also in a panic.
struct Restore(*mut ());

impl Drop for Restore {
    #[inline]
    fn drop(&mut self) {
        LENT.set(self.0);
    }
}

pub fn lend<T>(mut context: Context<'_>, run: impl FnOnce() -> T) -> T {
    let _outer = Restore(LENT.replace((&raw mut context).cast()));
    run()
}

/// `None` if nothing is lent, as at a script's top level.
#[inline]
pub fn with<T>(run: impl FnOnce(&mut Context<'_>) -> T) -> Option<T> {
    let taken = Restore(LENT.replace(null_mut()));
    // SAFETY: a pointer is set only while `lend` runs further up this thread's stack, and holds the context without
    // using it. It is taken out meanwhile, so there is no second borrow, and `run` can't keep one of any lifetime.
    unsafe { taken.0.cast::<Context<'_>>().as_mut() }.map(run)
}
