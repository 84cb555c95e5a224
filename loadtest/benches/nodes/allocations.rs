//! How often a tick asks for heap memory, while players walk in circles in groups of ten.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;

use anyhow::{Result, ensure};
use mimalloc::MiMalloc;
use worldd_client::session::Session;
use worldd_client::{Transform, WalkCommand};
use worldd_host::RoomSettings;

use crate::TICKS;
use crate::common::host::LocalHost;
use crate::common::{median, note, report};

/// Ticks in which buffers may still grow.
const WARM_UP: usize = 600;

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call is passed on as it is, and counting does not allocate.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are the same.
        unsafe { MiMalloc.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the pointer came from `alloc`.
        unsafe { MiMalloc.dealloc(pointer, layout) }
    }
}

pub fn run() -> Result<()> {
    let (few, many) = (count(10)?, count(1000)?);
    let mean = |ticks: &[f64]| ticks.iter().sum::<f64>() / ticks.len() as f64;
    note(
        "allocations in a tick, 10 and 1,000 players: mean",
        format!("{:.2}, {:.2}", mean(&few), mean(&many)),
    );
    let (few, many) = (median(few), median(many));
    report("  median", format!("{few}, {many}"), "the same", few == many);
    Ok(())
}

fn count(players: usize) -> Result<Vec<f64>> {
    let mut host = LocalHost::new(RoomSettings::default(), "flat", None)?;
    host.join(players, |options| options.view_radius(1))?;
    for (index, client) in host.clients.iter_mut().enumerate() {
        client.request_teleport(Transform::at([(index / 10) as f64 * 256.0 + 8.0, 1.0, 8.0]));
    }
    host.run_until(|host| host.clients.iter().all(Session::has_view))?;
    let mut tick = |tick: usize| {
        for (index, client) in host.clients.iter_mut().enumerate() {
            let command = WalkCommand::idle(index as f64 + tick as f64 / 30.0, 0.0).moving(0.0, 1.0);
            ensure!(
                client.walk(command.jump(tick % 100 == index % 100)) || tick < WARM_UP,
                "a player can't walk"
            );
        }
        host.measure(|| ALLOCATIONS.get() as f64)
    };
    let counts = (0..WARM_UP + TICKS).map(&mut tick).collect::<Result<Vec<_>>>()?;
    ensure!(
        host.clients
            .iter()
            .all(|client| client.world().nodes().len() == 9 && client.stats().movement_updates > 1000)
    );
    Ok(counts[WARM_UP..].to_vec())
}
