//! One direction of a fake connection. Streams are late and cut anywhere; datagrams are also lost, repeated and
//! reordered.

use std::collections::VecDeque;

use bytes::Bytes;
use rand::RngExt;
use rand_pcg::Pcg64;
use worldd_protocol::Channel;

#[derive(Clone, Copy, Default)]
pub struct Weather {
    /// The longest delay of the network, of work and of a sync.
    pub max_delay_ticks: u64,
    /// Added to every delay of the network.
    pub latency_ticks: u64,
    pub datagram_loss: f64,
}

#[derive(Default)]
pub struct Wire {
    streams: [VecDeque<(u64, Bytes)>; 3],
    datagrams: Vec<(u64, Bytes)>,
}

impl Wire {
    pub fn send(
        &mut self,
        channel: Channel,
        mut frame: Bytes,
        tick: u64,
        weather: Weather,
        random: &mut Pcg64,
    ) {
        let due = |random: &mut Pcg64| {
            tick + weather.latency_ticks + random.random_range(0..=weather.max_delay_ticks)
        };
        if let Some(stream) = self.streams.get_mut(channel as usize) {
            let head = frame.split_to(random.random_range(0..frame.len()));
            stream.extend([(due(random), head), (due(random), frame)]);
        } else if !random.random_bool(weather.datagram_loss) {
            let copies = 1 + usize::from(random.random_bool(weather.datagram_loss));
            self.datagrams.extend((0..copies).map(|_| (due(random), frame.clone())));
        }
    }

    pub fn receive(&mut self, channel: Channel, tick: u64) -> Option<Bytes> {
        let arrived = match self.streams.get_mut(channel as usize) {
            Some(stream) => stream.pop_front_if(|(due, _)| *due <= tick),
            None => self
                .datagrams
                .iter()
                .position(|(due, _)| *due <= tick)
                .map(|index| self.datagrams.remove(index)),
        };
        arrived.map(|(_, bytes)| bytes)
    }

    /// The bytes on the streams, which a real server would be holding.
    pub fn backlog(&self) -> usize {
        self.streams.iter().flatten().map(|(_, bytes)| bytes.len()).sum()
    }

    pub fn lose_datagrams(&mut self) {
        self.datagrams.clear();
    }
}
