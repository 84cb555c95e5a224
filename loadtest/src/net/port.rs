//! A UDP socket and the QUIC connections on it.
//!
//! One task reads the socket, and hands each packet to its connection there and then. A connection's owner sends its
//! own packets and runs its timers, and is woken only for what it has asked to hear of.

use std::cell::RefCell;
use std::future::poll_fn;
use std::io::{self, IoSliceMut};
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, ensure};
use bytes::{Bytes, BytesMut};
use foldhash::HashMap;
use parking_lot::Mutex;
use quinn::udp::{self, BATCH_SIZE, RecvMeta, UdpSocketState};
use quinn_proto::{
    ClientConfig, Connection, ConnectionError, ConnectionHandle, DatagramEvent, EcnCodepoint, Endpoint,
    EndpointEvent, Event,
};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::task::AbortHandle;
use tokio::time::Instant;

use super::{Alarm, WireBytes};
use crate::relay::{UDP_HEADERS, socket_towards};

/// The kernel may join datagrams up to this size.
const MAX_JOINED_BYTES: usize = 64 << 10;

thread_local! {
    /// Shared by a thread's sockets, of which there may be thousands.
    static BUFFERS: RefCell<Vec<u8>> = RefCell::new(vec![0; BATCH_SIZE * MAX_JOINED_BYTES]);
}

/// Its connections end with it.
pub struct Port {
    shared: Arc<Shared>,
    reader: AbortHandle,
}

/// One connection. Dropping it closes that.
pub struct Peer {
    port: Arc<Port>,
    handle: ConnectionHandle,
}

/// A connection, while its owner works on it.
pub struct Visit<'a> {
    pub connection: &'a mut Connection,
    /// Whether something may have happened to a stream. The owner clears it.
    pub has_stream_news: &'a mut bool,
    /// The owner sets this if it may have caused something to be sent.
    pub has_output: bool,
}

struct Shared {
    /// Only its reading is watched, or each packet that is sent would wake the runtime.
    socket: AsyncFd<UdpSocket>,
    udp: UdpSocketState,
    state: Mutex<State>,
}

struct State {
    endpoint: Endpoint,
    slots: HashMap<ConnectionHandle, Box<Slot>>,
    packet: Vec<u8>,
}

struct Slot {
    connection: Connection,
    bytes: WireBytes,
    has_stream_news: bool,
    failure: Option<ConnectionError>,
    owner: Waker,
    /// When the owner will come by itself, and whether datagrams can wait for that.
    next_visit: Instant,
    is_lazy: bool,
}

impl Port {
    /// A socket from which `server` can be reached.
    pub fn open(server: SocketAddr) -> Result<Arc<Self>> {
        let open = || {
            let socket = socket_towards(server)?;
            let udp = UdpSocketState::new((&socket).into())?;
            // SAFETY: the socket owns its descriptor, and is only ever lent out by shared reference.
            let socket = unsafe { AsyncFd::register_with_interest(socket, Interest::READABLE) }?;
            io::Result::Ok((socket, udp))
        };
        let (socket, udp) = open().context("can't open a UDP socket")?;
        let endpoint = Endpoint::new(Arc::default(), None, !udp.may_fragment(), None);
        let state = Mutex::new(State { endpoint, slots: HashMap::default(), packet: Vec::new() });
        let shared = Arc::new(Shared { socket, udp, state });
        Ok(Arc::new(Self { reader: tokio::spawn(shared.clone().read()).abort_handle(), shared }))
    }

    /// Makes a connection, and waits for its handshake.
    pub async fn connect(
        self: Arc<Self>,
        config: ClientConfig,
        to: SocketAddr,
        deadline: Instant,
    ) -> Result<Peer> {
        let now = Instant::now();
        let handle = {
            let mut state = self.shared.state.lock();
            let (handle, connection) = state.endpoint.connect(now.into_std(), config, to, "worldd")?;
            let slot = Slot {
                connection,
                bytes: WireBytes::default(),
                has_stream_news: true,
                failure: None,
                owner: Waker::noop().clone(),
                next_visit: now,
                is_lazy: false,
            };
            state.slots.insert(handle, Box::new(slot));
            handle
        };
        let peer = Peer { port: self, handle };
        let is_open = |visit: &mut Visit<'_>| Ok((!visit.connection.is_handshaking()).then_some(()));
        peer.wait(deadline, is_open).await.with_context(|| format!("can't connect to {to}"))?;
        Ok(peer)
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        self.reader.abort();
    }
}

impl Peer {
    /// Runs the timers and `work`, and sends what comes of them. Returns `work`'s result, and by when to come again,
    /// which is `until` at the latest. News wakes the task sooner, but a datagram does not if it `is_lazy`.
    pub fn visit<T>(
        &self,
        context: &Context<'_>,
        (now, until): (Instant, Instant),
        is_lazy: bool,
        work: impl FnOnce(&mut Visit<'_>) -> T,
    ) -> (T, Result<Instant>) {
        let shared = &self.port.shared;
        let State { endpoint, slots, packet } = &mut *shared.state.lock();
        let slot = slots.get_mut(&self.handle).expect("it stays until its peer is dropped");
        let is_due = slot.connection.poll_timeout().is_some_and(|due| due <= now.into_std());
        if is_due {
            slot.connection.handle_timeout(now.into_std());
        }
        let Slot { connection, has_stream_news, .. } = &mut **slot;
        let mut visit = Visit { connection, has_stream_news, has_output: is_due };
        let result = work(&mut visit);
        if visit.has_output {
            shared.drive(endpoint, self.handle, slot, packet, now);
        }
        slot.owner.clone_from(context.waker());
        slot.next_visit = slot.connection.poll_timeout().map_or(until, |due| until.min(due.into()));
        slot.is_lazy = is_lazy;
        (result, slot.failure.as_ref().map_or(Ok(slot.next_visit), |failure| Err(explain(failure))))
    }

    /// Visits until `work` has a result.
    pub async fn wait<T>(
        &self,
        deadline: Instant,
        mut work: impl FnMut(&mut Visit<'_>) -> Result<Option<T>>,
    ) -> Result<T> {
        let mut alarm = Alarm::default();
        poll_fn(|context| {
            loop {
                let now = Instant::now();
                let (result, due) = self.visit(context, (now, deadline), false, |visit| {
                    visit.has_output = true;
                    work(visit)
                });
                let due = due?;
                if let Some(result) = result? {
                    return Poll::Ready(Ok(result));
                }
                in_time(now, deadline)?;
                std::task::ready!(alarm.poll(context, due));
            }
        })
        .await
    }

    pub fn round_trip(&self) -> Duration {
        self.with_slot(|slot| slot.connection.rtt())
    }

    /// The bytes since the last call.
    pub fn take_bytes(&self) -> WireBytes {
        self.with_slot(|slot| std::mem::take(&mut slot.bytes))
    }

    fn with_slot<T>(&self, look: impl FnOnce(&mut Slot) -> T) -> T {
        look(self.port.shared.state.lock().slots.get_mut(&self.handle).expect("it stays until it is dropped"))
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        let (shared, now) = (&self.port.shared, Instant::now());
        let State { endpoint, slots, packet } = &mut *shared.state.lock();
        if let Some(mut slot) = slots.remove(&self.handle) {
            slot.connection.close(now.into_std(), 0u8.into(), Bytes::new());
            shared.drive(endpoint, self.handle, &mut slot, packet, now);
            endpoint.handle_event(self.handle, EndpointEvent::drained());
        }
    }
}

impl Shared {
    async fn read(self: Arc<Self>) {
        while let Ok(mut ready) = self.socket.readable().await {
            if BUFFERS.with_borrow_mut(|buffers| self.read_batch(buffers)) < BATCH_SIZE {
                // The socket is empty, which spares the call that would say so.
                ready.clear_ready();
            } else {
                tokio::task::yield_now().await;
            }
        }
    }

    /// Returns how many of the buffers were filled.
    fn read_batch(&self, buffers: &mut [u8]) -> usize {
        let mut pieces = buffers.chunks_exact_mut(MAX_JOINED_BYTES);
        let mut slices: [_; BATCH_SIZE] =
            std::array::from_fn(|_| IoSliceMut::new(pieces.next().expect("there is one for each")));
        let mut metas = [RecvMeta::default(); BATCH_SIZE];
        let count = self.udp.recv(self.socket.get_ref().into(), &mut slices, &mut metas).unwrap_or(0);

        let (now, State { endpoint, slots, packet }) = (Instant::now(), &mut *self.state.lock());
        let mut touched = Vec::new();
        for (meta, slice) in metas.iter().zip(&slices).take(count) {
            let ecn = meta.ecn.and_then(|ecn| EcnCodepoint::from_bits(ecn as u8));
            for datagram in slice[..meta.len].chunks(meta.stride.max(1)) {
                let bytes = BytesMut::from(datagram);
                let event = endpoint.handle(now.into_std(), meta.addr, meta.dst_ip, ecn, bytes, packet);
                if let Some(DatagramEvent::ConnectionEvent(handle, event)) = event
                    && let Some(slot) = slots.get_mut(&handle)
                {
                    slot.bytes.down += (datagram.len() + UDP_HEADERS) as u64;
                    slot.connection.handle_event(event);
                    touched.push(handle);
                }
            }
        }
        touched.dedup();
        for handle in touched {
            let slot = slots.get_mut(&handle).expect("it was there just now");
            let has_news = self.drive(endpoint, handle, slot, packet, now);
            if has_news || slot.connection.poll_timeout().is_some_and(|due| due < slot.next_visit.into_std())
            {
                slot.owner.wake_by_ref();
            }
        }
        count
    }

    /// Sends a connection's packets. Returns whether it has news that its owner waits for.
    fn drive(
        &self,
        endpoint: &mut Endpoint,
        handle: ConnectionHandle,
        slot: &mut Slot,
        packet: &mut Vec<u8>,
        now: Instant,
    ) -> bool {
        let connection = &mut slot.connection;
        while let Some(event) = connection.poll_endpoint_events() {
            // Until the peer is dropped, the endpoint must not give its handle to another.
            if !event.is_drained()
                && let Some(answer) = endpoint.handle_event(handle, event)
            {
                connection.handle_event(answer);
            }
        }
        packet.clear();
        while let Some(transmit) = connection.poll_transmit(now.into_std(), 1, packet) {
            let transmit = udp::Transmit {
                destination: transmit.destination,
                ecn: transmit.ecn.and_then(|ecn| udp::EcnCodepoint::from_bits(ecn as u8)),
                contents: &packet[..transmit.size],
                segment_size: None,
                src_ip: None,
            };
            // QUIC takes a packet that could not be sent as lost.
            _ = self.udp.try_send(self.socket.get_ref().into(), &transmit);
            slot.bytes.up += (transmit.contents.len() + UDP_HEADERS) as u64;
            packet.clear();
        }
        let mut has_news = false;
        while let Some(event) = connection.poll() {
            match event {
                Event::DatagramReceived if slot.is_lazy => continue,
                Event::DatagramReceived => {}
                Event::ConnectionLost { reason } => {
                    (slot.failure, slot.has_stream_news) = (Some(reason), true)
                }
                _ => slot.has_stream_news = true,
            }
            has_news = true;
        }
        has_news
    }
}

fn in_time(now: Instant, deadline: Instant) -> Result<()> {
    ensure!(now < deadline, "the server did not answer in time");
    Ok(())
}

fn explain(failure: &ConnectionError) -> anyhow::Error {
    match failure {
        ConnectionError::ApplicationClosed(close) => closed(&String::from_utf8_lossy(&close.reason)),
        other => anyhow!("the connection was lost: {other}"),
    }
}

pub fn closed(reason: &str) -> anyhow::Error {
    anyhow!("the server closed the connection: {reason}")
}
