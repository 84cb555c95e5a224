//! The HTTP port's connections. Each takes an open file, and they must leave the store those that it needs.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;

use crate::runtime::Handle;

/// How long a connection may be idle, or take over what it sends before any token is looked at. Common clients give
/// an idle connection up sooner, so they do not send into one that is closing.
pub const REQUEST_PATIENCE: Duration = Duration::from_secs(20);
const MAX_HEAD_BYTES: usize = 64 << 10;

/// The store holds up to 512 tables open, and its logs.
const RESERVED_FILES: u64 = 768;
const MIN_CONNECTIONS: u64 = 64;
const MAX_FILES: u64 = 1 << 20;
const MAX_PLAIN_CONNECTIONS: u32 = 4096;

/// How many connections there may be at once.
#[derive(Clone, Copy)]
pub struct Places {
    /// For the API and the pages. Further ones wait in the kernel's queue.
    pub plain: u32,
    pub websockets: u32,
}

impl Places {
    /// Raises the process's limit on open files as far as it may, and shares them out.
    pub fn claim() -> Self {
        let limit = getrlimit(Resource::Nofile);
        let wanted = limit.maximum.unwrap_or(MAX_FILES).min(MAX_FILES);
        if limit.current.is_some_and(|current| current < wanted) {
            _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit });
        }
        let files = getrlimit(Resource::Nofile).current.unwrap_or(MAX_FILES).min(MAX_FILES);
        let all = files.saturating_sub(RESERVED_FILES).max(MIN_CONNECTIONS) as u32;
        let plain = (all / 4).min(MAX_PLAIN_CONNECTIONS);
        Self { plain, websockets: all - plain }
    }
}

/// Returns once the host has stopped, and the requests under way are answered.
pub async fn serve(mut listener: TcpListener, router: Router, max_connections: u32, handle: Handle) {
    let places = Arc::new(Semaphore::new(max_connections as usize));
    let accept = async {
        while let Ok(place) = places.clone().acquire_owned().await {
            let ((stream, _), router, handle) =
                (Listener::accept(&mut listener).await, router.clone(), handle.clone());
            tokio::spawn(async move {
                converse(stream, router, handle).await;
                drop(place);
            });
        }
    };
    tokio::select! {
        () = accept => {}
        () = handle.stopped() => {}
    }
    drop(listener);
    _ = places.acquire_many(max_connections).await;
}

/// Returns also when the connection has become a WebSocket.
async fn converse(stream: TcpStream, router: Router, handle: Handle) {
    _ = stream.set_nodelay(true);
    #[cfg(target_os = "linux")]
    {
        let socket = socket2::SockRef::from(&stream);
        // So a WebSocket's backlog stays where the host can see it, and send the newest state instead.
        _ = socket.set_tcp_notsent_lowat(64 << 10);
        // Gives up on a peer that takes nothing of an answer.
        _ = socket.set_tcp_user_timeout(Some(Duration::from_mins(1)));
    }
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(REQUEST_PATIENCE).max_buf_size(MAX_HEAD_BYTES);
    let mut connection =
        pin!(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)).with_upgrades());
    tokio::select! {
        _ = connection.as_mut() => return,
        () = handle.stopped() => connection.as_mut().graceful_shutdown(),
    }
    _ = connection.await;
}
