//! The queue that worker threads take from, most urgent first.

use std::collections::BTreeMap;

use foldhash::HashMap;
use parking_lot::{Condvar, Mutex};
use worldd_host::{Ticket, Work};

/// Its length is bounded by the host: by what each client may be owed, and by the operator's calls.
#[derive(Default)]
pub struct WorkQueue {
    state: Mutex<State>,
    filled: Condvar,
}

#[derive(Default)]
struct State {
    /// By priority, and then in the order of their arrival.
    waiting: BTreeMap<(u32, u64), Work>,
    places: HashMap<Ticket, (u32, u64)>,
    arrivals: u64,
    closed: bool,
}

impl WorkQueue {
    /// Adds work, and drops the cancelled work that has not been started.
    pub fn update(&self, added: Vec<Work>, cancelled: &[Ticket]) {
        if added.is_empty() && cancelled.is_empty() {
            return;
        }
        let (mut state, count) = (self.state.lock(), added.len());
        for work in added {
            state.arrivals += 1;
            let place = (work.priority, state.arrivals);
            state.places.insert(work.ticket, place);
            state.waiting.insert(place, work);
        }
        for ticket in cancelled {
            if let Some(place) = state.places.remove(ticket) {
                state.waiting.remove(&place);
            }
        }
        drop(state);
        (0..count).take_while(|_| self.filled.notify_one()).for_each(drop);
    }

    /// Waits for the next work. `None` once the queue is closed.
    pub fn take(&self) -> Option<Work> {
        let mut state = self.state.lock();
        self.filled.wait_while(&mut state, |state| state.waiting.is_empty() && !state.closed);
        let (_, work) = if state.closed { None } else { state.waiting.pop_first() }?;
        state.places.remove(&work.ticket);
        Some(work)
    }

    pub fn length(&self) -> usize {
        self.state.lock().waiting.len()
    }

    pub fn close(&self) {
        self.state.lock().closed = true;
        self.filled.notify_all();
    }
}

/// Lowers this thread's priority, so that a burst of generation does not delay the tick or the network.
pub fn yield_to_the_tick(nice: i32) {
    // Elsewhere the call would apply to the whole process.
    if cfg!(target_os = "linux") {
        _ = rustix::process::nice(nice);
    }
}

/// Lets this thread run only on a core that has nothing else to do. One that is merely nice may finish its slice first.
pub fn yield_to_all() {
    yield_to_the_tick(19);
    #[cfg(target_os = "linux")]
    // SAFETY: a `sched_param` is plain numbers, which this policy wants at 0, and it is only read during the call.
    unsafe {
        libc::sched_setscheduler(0, libc::SCHED_IDLE, &std::mem::zeroed());
    }
}
