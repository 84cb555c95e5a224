//! One direction of a link: a queue, a bottleneck, loss and a delay. It has no socket, and reads no clock.

use std::collections::VecDeque;
use std::time::Duration;

use rand::RngExt;
use rand_pcg::Pcg32;
use tokio::time::Instant;

use super::{Counts, Flow, Link, Shared};

/// That of Ethernet.
pub const MTU: usize = 1500;

/// The headers of IPv4 with those of UDP, and of TCP with timestamps.
pub const UDP_HEADERS: usize = 28;
pub const TCP_HEADERS: usize = 52;

/// Bounds the memory of a link that has a delay and no bandwidth.
const MAX_PACKETS: usize = 8192;

const LATE: Duration = Duration::from_millis(10);

pub struct Pipe {
    link: Link,
    random: Pcg32,
    /// When the bottleneck has sent all that it has taken.
    busy_until: Option<Instant>,
    /// Each with its time of arrival. None overtakes another.
    packets: VecDeque<(Instant, Vec<u8>)>,
    counts: Shared,
    flow: fn(&mut Counts) -> &mut Flow,
}

impl Pipe {
    /// The ways up and down of the link that is a relay's `number`-th.
    pub fn pair(link: Link, number: u64, counts: &Shared) -> [Self; 2] {
        let pipe = |direction: u64, flow| Self {
            link,
            // Streams of one state resemble each other, so the state differs too.
            random: Pcg32::new(
                link.seed ^ (2 * number + direction).wrapping_mul(0x9e37_79b9_7f4a_7c15),
                number,
            ),
            busy_until: None,
            packets: VecDeque::new(),
            counts: counts.clone(),
            flow,
        };
        [pipe(0, |counts| &mut counts.up), pipe(1, |counts| &mut counts.down)]
    }

    /// Takes a datagram, which may never come out.
    pub fn push_datagram(&mut self, now: Instant, bytes: &[u8]) {
        let is_lost = self.random.random_bool(self.link.loss);
        if self.is_full() || self.room_at().is_some_and(|room| room > now) {
            return self.count(|flow| flow.overflowed += 1);
        }
        let arrival = self.transmit(now, bytes.len() + UDP_HEADERS);
        if is_lost {
            self.count(|flow| flow.lost += 1);
        } else {
            self.packets.push_back((arrival, bytes.to_vec()));
        }
    }

    /// Takes a segment of a stream. One that is lost is sent again a round trip later, and holds up those behind it.
    pub fn push_segment(&mut self, now: Instant, bytes: &[u8]) {
        let mut arrival = self.transmit(now, bytes.len() + TCP_HEADERS);
        if self.random.random_bool(self.link.loss) {
            self.count(|flow| flow.lost += 1);
            arrival = self.transmit(now, bytes.len() + TCP_HEADERS) + self.link.round_trip;
        }
        let arrival = self.packets.back().map_or(arrival, |(last, _)| arrival.max(*last));
        self.packets.push_back((arrival, bytes.to_vec()));
    }

    /// From when the queue has room, if it has ever been used.
    pub fn room_at(&self) -> Option<Instant> {
        self.busy_until?.checked_sub(self.link.queue)
    }

    pub fn is_full(&self) -> bool {
        self.packets.len() >= MAX_PACKETS
    }

    /// When the next packet arrives.
    pub fn next_due(&self) -> Option<Instant> {
        self.packets.front().map(|(due, _)| *due)
    }

    /// The next packet, if it has arrived.
    pub fn pop(&mut self, now: Instant) -> Option<Vec<u8>> {
        let (due, bytes) = self.packets.pop_front_if(|(due, _)| *due <= now)?;
        self.count(|flow| {
            flow.packets += 1;
            flow.bytes += bytes.len() as u64;
            flow.late += u64::from(now - due > LATE);
        });
        Some(bytes)
    }

    /// Sends bytes through the bottleneck, and returns when they reach the other end.
    fn transmit(&mut self, now: Instant, bytes: usize) -> Instant {
        let seconds = self.link.bandwidth_mbit.map_or(0.0, |mbit| bytes as f64 * 8.0 / (mbit * 1e6));
        let sent = self.busy_until.map_or(now, |busy| busy.max(now)) + Duration::from_secs_f64(seconds);
        self.busy_until = Some(sent);
        sent + self.link.round_trip / 2
    }

    fn count(&self, change: impl FnOnce(&mut Flow)) {
        change((self.flow)(&mut self.counts.lock()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);

    /// Each packet's first byte, and the millisecond of its arrival.
    fn drain(pipe: &mut Pipe, start: Instant) -> Vec<(u8, u128)> {
        let next = || pipe.next_due().and_then(|due| Some((pipe.pop(due)?[0], (due - start).as_millis())));
        std::iter::from_fn(next).collect()
    }

    #[test]
    fn a_burst_is_paced_and_delayed_and_what_the_queue_cannot_hold_is_dropped() {
        // 1,250 bytes take 10 ms.
        let link = Link { round_trip: 80 * MS, bandwidth_mbit: Some(1.0), queue: 25 * MS, ..Link::default() };
        let (counts, start) = (Shared::default(), Instant::now());
        let [mut up, _] = Pipe::pair(link, 0, &counts);
        (0..5).for_each(|number| up.push_datagram(start, &[number; 1250 - UDP_HEADERS]));
        up.push_datagram(start + 100 * MS, &[5; 1250 - UDP_HEADERS]);
        assert_eq!(up.pop(start + 49 * MS), None);
        assert_eq!(drain(&mut up, start), [(0, 50), (1, 60), (2, 70), (5, 150)]);
        let up = Flow { bytes: 4 * 1222, packets: 4, overflowed: 2, ..Flow::default() };
        assert_eq!(*counts.lock(), Counts { up, down: Flow::default() });
    }

    #[test]
    fn a_packet_that_is_fetched_long_after_its_time_counts_as_late() {
        let (counts, start) = (Shared::default(), Instant::now());
        let [_, mut down] = Pipe::pair(Link::default(), 0, &counts);
        for wait in [0, 5, 10, 11] {
            down.push_datagram(start, &[0]);
            down.pop(start + wait * MS);
        }
        assert_eq!(counts.lock().late_share_since(Counts::default()), 0.25);
    }

    #[test]
    fn the_seed_the_link_and_the_direction_decide_what_is_lost() {
        let survivors = |seed, number, direction: usize| {
            let (link, start) = (Link { loss: 0.25, seed, ..Link::default() }, Instant::now());
            let pipe = &mut Pipe::pair(link, number, &Shared::default())[direction];
            (0..4000).for_each(|packet| pipe.push_datagram(start, &[packet as u8]));
            drain(pipe, start)
        };
        let first = survivors(1, 0, 0);
        assert!((2900..3100).contains(&first.len()), "{}", first.len());
        assert_eq!(first, survivors(1, 0, 0));
        for other in [survivors(2, 0, 0), survivors(1, 1, 0), survivors(1, 0, 1)] {
            assert_ne!(first, other);
        }
    }

    #[test]
    fn a_lost_segment_comes_a_round_trip_late_and_holds_up_the_next() {
        let (link, start) = (Link { round_trip: 80 * MS, loss: 1.0, ..Link::default() }, Instant::now());
        let [mut up, _] = Pipe::pair(link, 0, &Shared::default());
        up.push_segment(start, &[0]);
        up.link.loss = 0.0;
        up.push_segment(start + 10 * MS, &[1]);
        up.push_segment(start + 100 * MS, &[2]);
        assert_eq!(drain(&mut up, start), [(0, 120), (1, 120), (2, 140)]);
    }
}
