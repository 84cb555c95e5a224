//! The HTTP port's connections. Each takes an open file, and they must leave the store those that it needs.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use axum::extract::connect_info::Connected;
use axum::serve::{IncomingStream, Listener};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// The store holds up to 512 tables open, and its logs.
const RESERVED_FILES: u64 = 768;
const MIN_CONNECTIONS: u64 = 64;
const MAX_FILES: u64 = 1 << 20;

/// The kernel takes no more than this beyond what is on its way, so that a WebSocket's backlog stays where the host
/// can see it and send the newest state instead.
#[cfg(target_os = "linux")]
const MAX_UNSENT_BYTES: u32 = 64 << 10;

/// Connections beyond its places wait in the kernel's queue.
pub struct BoundedListener {
    listener: TcpListener,
    places: Arc<Semaphore>,
}

pub struct Connection {
    stream: TcpStream,
    _place: OwnedSemaphorePermit,
}

/// The address that a connection came to.
#[derive(Clone, Copy, Debug)]
pub struct Arrival(pub Option<IpAddr>);

/// Raises the process's limit on open files as far as it may, and returns how many connections that leaves room for.
pub fn room_for_connections() -> usize {
    let limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.unwrap_or(MAX_FILES).min(MAX_FILES);
    if limit.current.is_some_and(|current| current < wanted) {
        _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit });
    }
    let files = getrlimit(Resource::Nofile).current.unwrap_or(MAX_FILES).min(MAX_FILES);
    files.saturating_sub(RESERVED_FILES).max(MIN_CONNECTIONS) as usize
}

impl BoundedListener {
    pub fn new(listener: TcpListener, places: usize) -> Self {
        Self { listener, places: Arc::new(Semaphore::new(places)) }
    }
}

impl Listener for BoundedListener {
    type Io = Connection;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Connection, SocketAddr) {
        let place = self.places.clone().acquire_owned().await.expect("nothing closes it");
        let (stream, peer) = Listener::accept(&mut self.listener).await;
        _ = stream.set_nodelay(true);
        #[cfg(target_os = "linux")]
        {
            _ = socket2::SockRef::from(&stream).set_tcp_notsent_lowat(MAX_UNSENT_BYTES);
        }
        (Connection { stream, _place: place }, peer)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }
}

impl Connected<IncomingStream<'_, BoundedListener>> for Arrival {
    fn connect_info(incoming: IncomingStream<'_, BoundedListener>) -> Self {
        Self(incoming.io().stream.local_addr().ok().map(|address| address.ip()))
    }
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(cx, into)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
