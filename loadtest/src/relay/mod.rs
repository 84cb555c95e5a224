//! A slow, lossy network on loopback. Clients connect to the relay instead of the server, and each address that they
//! send from gets a link of its own.
//!
//! ```no_run
//! use std::time::Duration;
//!
//! use worldd_loadtest::relay::{Link, Relay};
//!
//! let link =
//!     Link { round_trip: Duration::from_millis(80), loss: 0.01, bandwidth_mbit: Some(10.0), ..Link::default() };
//! let relay = Relay::udp("127.0.0.1:5566".parse().unwrap(), link)?;
//! println!("connect to {}", relay.address());
//! println!("{} bytes have reached the clients", relay.counts().down.bytes);
//! # std::io::Result::Ok(())
//! ```

mod pipe;
mod tcp;
mod udp;

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::ops::AddAssign;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::runtime::Builder;
use tokio::sync::oneshot;

pub(crate) use self::pipe::{TCP_HEADERS, UDP_HEADERS};
pub(crate) use self::tcp::SEGMENT_BYTES;
pub(crate) use self::udp::socket_towards;

const MAX_WAIT: Duration = Duration::from_secs(10);

type Shared = Arc<Mutex<Counts>>;

/// What lies between one client and the server. The two directions are alike, and independent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    /// Half of it is added each way.
    pub round_trip: Duration,
    /// The share of packets that are lost, from 0 to 1. Over TCP such a packet comes a round trip late instead.
    pub loss: f64,
    /// In Mbit/s, IP headers included, or `None` for no limit.
    pub bandwidth_mbit: Option<f64>,
    /// How long a packet may wait for the bandwidth. Beyond it UDP is dropped, and TCP is not read.
    pub queue: Duration,
    /// With the same seed, the n-th link loses the same packets, counted in the order in which they come.
    pub seed: u64,
}

/// A relay on a thread of its own, so it needs no runtime. Dropping it cuts all its links.
#[derive(Debug)]
pub struct Relay {
    address: SocketAddr,
    counts: Shared,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

/// The totals of all links of a relay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    /// From the clients to the server.
    pub up: Flow,
    /// From the server to the clients.
    pub down: Flow,
}

/// The totals of one direction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Flow {
    /// The bytes that were delivered, without the headers of IP and of UDP or TCP.
    pub bytes: u64,
    /// The packets that were delivered.
    pub packets: u64,
    /// The packets that [`Link::loss`] hit.
    pub lost: u64,
    /// The packets that found the queue full.
    pub overflowed: u64,
    /// The packets that the relay delivered over 10 ms after their time, for want of CPU.
    pub late: u64,
}

impl Relay {
    /// Starts a relay for QUIC and WebTransport.
    pub fn udp(server: SocketAddr, link: Link) -> io::Result<Self> {
        let socket = udp::bind(Ipv4Addr::LOCALHOST.into())?;
        Self::start(socket.local_addr()?, link, move |counts| udp::serve(socket, server, link, counts))
    }

    /// Starts a relay for WebSocket.
    pub fn tcp(server: SocketAddr, link: Link) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        Self::start(listener.local_addr()?, link, move |counts| tcp::serve(listener, server, link, counts))
    }

    /// Where clients connect.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The totals so far.
    pub fn counts(&self) -> Counts {
        *self.counts.lock()
    }

    fn start<F>(address: SocketAddr, link: Link, serve: impl FnOnce(Shared) -> F) -> io::Result<Self>
    where
        F: Future<Output = io::Result<()>> + Send + 'static,
    {
        link.check().map_err(|problem| io::Error::new(io::ErrorKind::InvalidInput, problem))?;
        let (runtime, counts) = (Builder::new_current_thread().enable_all().build()?, Shared::default());
        runtime.spawn(serve(counts.clone()));
        let (stop, stopped) = oneshot::channel::<()>();
        let thread =
            thread::Builder::new().name("relay".into()).spawn(move || _ = runtime.block_on(stopped))?;
        Ok(Self { address, counts, running: Some((stop, thread)) })
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

impl Link {
    /// Says what is wrong with it, if anything is.
    pub fn check(&self) -> Result<(), String> {
        if !(0.0..=1.0).contains(&self.loss) {
            Err(format!("the loss is a share from 0 to 1, such as 0.01, and not {}", self.loss))
        } else if let Some(mbit) = self.bandwidth_mbit.filter(|mbit| !(0.001..=1e6).contains(mbit)) {
            Err(format!("the bandwidth must be from 0.001 to 1000000 Mbit/s, and not {mbit}"))
        } else if self.round_trip.max(self.queue) > MAX_WAIT {
            Err(format!("the delay and the queue may each be {} ms at most", MAX_WAIT.as_millis()))
        } else {
            Ok(())
        }
    }
}

/// A link that does nothing to the traffic.
impl Default for Link {
    fn default() -> Self {
        let queue = Duration::from_millis(100);
        Self { round_trip: Duration::ZERO, loss: 0.0, bandwidth_mbit: None, queue, seed: 1 }
    }
}

impl Counts {
    /// The share of the packets since an earlier total that were [late](Flow::late). Unless it is small, the links
    /// have been slower than they were asked to be.
    pub fn late_share_since(self, earlier: Self) -> f64 {
        let since = |total: fn(Flow) -> u64| {
            total(self.up) + total(self.down) - total(earlier.up) - total(earlier.down)
        };
        since(|flow| flow.late) as f64 / since(|flow| flow.packets).max(1) as f64
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        for (sum, flow) in [(&mut self.up, other.up), (&mut self.down, other.down)] {
            sum.bytes += flow.bytes;
            sum.packets += flow.packets;
            sum.lost += flow.lost;
            sum.overflowed += flow.overflowed;
            sum.late += flow.late;
        }
    }
}
