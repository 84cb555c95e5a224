//! The player's own body: in datagrams while it changes, and once more on the stream when it stops.

use worldd_protocol::records::OwnState;
use worldd_protocol::{Channel, Packed};

use super::{Feed, Sending};

#[derive(Debug, Default)]
pub struct OwnFeed {
    /// What was last sent, and at which tick.
    sent: Vec<u8>,
    tick: u64,
    /// Whether that went in a datagram.
    may_be_lost: bool,
}

impl Feed {
    /// Sends the state on the stream if that is due, or leaves it in `scratch.own` if it is to go with the movement.
    pub(super) fn prepare_own(&mut self, send: &mut Sending<'_>) {
        let (clock, bytes, may_stream) =
            (send.replica.clock, &mut send.scratch.own, send.turn.stream_bytes > 0);
        bytes.clear();
        let Some(own) = send.turn.own.filter(|_| self.datagrams || may_stream) else { return };
        let named =
            own.state.carrier().into_iter().chain(own.state.underfoot().and_then(|footing| footing.carrier));
        if named.into_iter().all(|id| self.may_see(send.scene, id)) {
            own.put(bytes);
        } else {
            OwnState { state: own.state.without_carrier(), ..own }.put(bytes);
        }

        let feed = &mut self.own;
        // The first could overtake the `Welcome` in a datagram, and the client can't walk without it.
        let mut is_due = feed.sent.is_empty();
        if *bytes != feed.sent {
            feed.sent.clear();
            feed.sent.reserve(128);
            feed.sent.extend_from_slice(bytes);
            (feed.tick, feed.may_be_lost) = (clock.tick, self.datagrams);
            if !(is_due && may_stream) {
                return;
            }
        }
        is_due |= feed.may_be_lost && feed.tick + clock.rest_ticks <= clock.tick;
        if is_due && may_stream {
            feed.may_be_lost = false;
            send.pool.push(
                Channel::Updates,
                Packed::Movement { tick: clock.tick, data: &[], own: bytes },
                send.outbox,
            );
        }
        bytes.clear();
    }
}
