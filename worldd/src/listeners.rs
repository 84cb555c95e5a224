//! A daemon's two ports, and the threads that serve them.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use axum::Router;
use tokio::runtime::Builder;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc::UnboundedReceiver;
use worldd_host::Policy;

use crate::config::address;
use crate::data_dir::Certificate;
use crate::games::Games;
use crate::net::{Gateway, Listener, Sites, cant_listen};
use crate::runtime::{Dispatch, Handle, block_on, spawn};
use crate::web::{self, LoginLinks, Pages, Places, Web};
use crate::{Config, Endpoint, Error, ErrorKind};

/// How long a stopped server waits for its last HTTP answers to be taken, and its WebSockets to close.
const HTTP_LINGER: Duration = Duration::from_millis(1500);

/// Ports that are bound, and not served yet.
pub struct Ports {
    /// It has no token.
    pub endpoint: Endpoint,
    pub links: Arc<LoginLinks>,
    quic: Listener,
    quic_address: SocketAddr,
    tcp: TcpListener,
    sites: Sites,
    pages: Pages,
    max_players: u32,
    threads: usize,
}

/// The threads of the listeners. They end once the host has stopped.
pub type Listeners = Vec<JoinHandle<io::Result<()>>>;

impl Ports {
    pub fn bind(config: &Config, certificate: Certificate) -> Result<Self, Error> {
        let (listen, http) = (address("listen", &config.listen)?, address("http", &config.http)?);
        let pages = Pages::new(config.web.root.as_deref())?;
        let renewal = Duration::from_secs(config.web.certificate_renewal_seconds.into());
        let quic = Listener::bind(listen, certificate, renewal)?;
        let tcp = TcpListener::bind(http).map_err(|error| cant_listen("TCP", http, "--http", &error))?;
        if !http.ip().is_loopback() {
            tracing::warn!(
                "HTTP on {http} is not encrypted; keep it on a private network, or behind a TLS proxy"
            );
        }
        let (quic_address, http) = (quic.address().map_err(failed)?, tcp.local_addr().map_err(failed)?);
        Ok(Self {
            endpoint: Endpoint::new(
                quic_address,
                http,
                quic.certificates.pinned,
                String::new(),
                std::process::id(),
            ),
            links: Arc::default(),
            sites: Sites::new(&config.web, http.port())?,
            max_players: config.players.max,
            threads: config.threads.for_network(),
            quic,
            quic_address,
            tcp,
            pages,
        })
    }

    /// Connects players to whatever reads the handle's inbox and sends the `dispatches`, and serves `api` over HTTP.
    pub fn serve(
        self,
        handle: Handle,
        dispatches: UnboundedReceiver<Dispatch>,
        (api, policy, games): (Router, Policy, Option<Arc<Games>>),
        stop_on_signals: bool,
    ) -> Result<Listeners, Error> {
        let Self { links, quic, quic_address, tcp, sites, pages, max_players, threads, .. } = self;
        let Places { plain, websockets } = Places::claim();
        let gateway =
            Arc::new(Gateway::new(handle, quic.certificates.clone(), sites, max_players, websockets));
        let web = Web { gateway: gateway.clone(), quic: quic_address, policy, links, pages, games };
        Ok(vec![
            serve_quic(quic, gateway.clone(), dispatches, threads).map_err(failed)?,
            serve_http(tcp, plain, gateway, web::router(api, web), stop_on_signals).map_err(failed)?,
        ])
    }
}

fn failed(error: io::Error) -> Error {
    Error::new(ErrorKind::Failed, format!("can't start the listeners: {error}"))
}

fn serve_quic(
    listener: Listener,
    gateway: Arc<Gateway>,
    dispatches: UnboundedReceiver<Dispatch>,
    threads: usize,
) -> io::Result<JoinHandle<io::Result<()>>> {
    let mut builder = if threads == 1 { Builder::new_current_thread() } else { Builder::new_multi_thread() };
    builder.on_thread_park(Listener::nap(gateway.clone()));
    spawn("network", move || {
        let runtime = builder.worker_threads(threads).thread_name("network").enable_all().build();
        let served =
            runtime.and_then(|runtime| runtime.block_on(listener.serve(gateway.clone(), dispatches)));
        // A daemon that has lost its listener must not seem to run.
        block_on(gateway.handle.stop());
        served
    })
}

/// HTTP has a thread of its own, so that a large body never holds up QUIC's packets.
fn serve_http(
    listener: TcpListener,
    max_connections: u32,
    gateway: Arc<Gateway>,
    router: Router,
    stop_on_signals: bool,
) -> io::Result<JoinHandle<io::Result<()>>> {
    let handle = gateway.handle.clone();
    listener.set_nonblocking(true)?;
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let context = runtime.enter();
    let listener = tokio::net::TcpListener::from_std(listener)?;
    // Caught from here on, before anybody can know that the daemon runs.
    for kind in [SignalKind::interrupt(), SignalKind::terminate()].into_iter().filter(|_| stop_on_signals) {
        let (mut signals, handle) = (signal(kind)?, handle.clone());
        runtime.spawn(async move {
            signals.recv().await;
            tracing::info!("stopping");
            handle.stop().await;
            // A second one is from somebody who won't wait. It loses no acknowledged edit.
            signals.recv().await;
            std::process::exit(1);
        });
    }
    drop(context);

    let serve = async move {
        let served = async {
            web::tcp::serve(listener, router, max_connections, handle.clone()).await;
            gateway.websockets_closed().await;
        };
        let linger = async {
            handle.stopped().await;
            tokio::time::sleep(HTTP_LINGER).await;
        };
        tokio::select! {
            () = served => Ok(()),
            () = linger => Ok(()),
        }
    };
    spawn("http", move || runtime.block_on(serve))
}
