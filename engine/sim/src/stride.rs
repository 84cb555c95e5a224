//! In a large room, each player is looked at only on the ticks of their sends.
//!
//! Between two ticks, the other players push a player's state out of the CPU's caches, and fetching it again costs more than a
//! step does. Their commands arrive once for each send anyway.

use worldd_protocol::Rules;
use worldd_scene::Slot;

/// From this many players on, a room is large.
const LARGE_ROOM: usize = 256;

/// With fewer sends a second, the steps would be too coarse for a game's rules.
const MIN_SEND_RATE: u16 = 15;

/// How many ticks lie between two looks at a player.
#[derive(Clone, Copy, Debug)]
pub struct Stride(pub u64);

impl Stride {
    pub fn new(players: usize, Rules { tick_rate, send_rate, .. }: Rules) -> Self {
        let strides =
            players >= LARGE_ROOM && send_rate >= MIN_SEND_RATE && tick_rate.is_multiple_of(send_rate);
        Self(if strides { (tick_rate / send_rate).into() } else { 1 })
    }

    pub fn is_due(self, tick: u64, slot: Slot) -> bool {
        (tick + u64::from(slot.0)).is_multiple_of(self.0)
    }
}
