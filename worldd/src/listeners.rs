//! A daemon's two ports, and the threads that serve them.

use std::io::{self, IsTerminal};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use axum::Router;
use tokio::runtime::Builder;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::mpsc::UnboundedReceiver;
use worldd_protocol::reachable;

use crate::config::address;
use crate::data_dir::Certificate;
use crate::games::Games;
use crate::keyring::Keyring;
use crate::net::{Admission, Gateway, Issued, Listener, Renewing, Site, Sites, cant_listen};
use crate::runtime::{Dispatch, Handle, block_on, spawn};
use crate::web::tcp::Port;
use crate::web::{self, LoginLinks, Pages, Places, Web};
use crate::{Config, Endpoint, Error, ErrorKind, WebConfig};

/// How long a stopped server waits for its last HTTP answers to be taken, and its WebSockets to close.
const HTTP_LINGER: Duration = Duration::from_millis(1500);

/// How often the certificate's files are read. Unlike a watch, that follows links and mounts that are replaced.
const CERTIFICATE_PERIOD: Duration = Duration::from_secs(2);

/// Ports that are bound, and not served yet.
pub struct Ports {
    /// It has no token.
    pub endpoint: Endpoint,
    pub links: Arc<LoginLinks>,
    /// The addresses for QUIC and for HTTP.
    pub bound: [SocketAddr; 2],
    quic: Listener,
    tcp: Vec<TcpListener>,
    sites: Sites,
    pages: Pages,
    config: Config,
}

/// The threads of the listeners. They end once the host has stopped.
pub type Listeners = Vec<JoinHandle<io::Result<()>>>;

impl Ports {
    pub fn bind(config: &Config, certificate: Certificate) -> Result<Self, Error> {
        let (listen, http) = (address("listen", &config.listen)?, address("http", &config.http)?);
        let pages = Pages::new(config.web.root.as_deref())?;
        let quic = Listener::bind(listen, certificate, config)?;
        let tcp = TcpListener::bind(http).map_err(|error| cant_listen("TCP", http, "--http", &error))?;
        let (quic_address, http) = (quic.address().map_err(failed)?, tcp.local_addr().map_err(failed)?);
        let (mut tcp, mut local, issued) = (vec![tcp], http, quic.certificates.issued.clone());
        // This machine's programs need a way in that is private without TLS.
        if !reachable(http).ip().to_canonical().is_loopback() {
            let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
            let listener = bind(http.port()).or_else(|_| bind(0)).map_err(failed)?;
            local = listener.local_addr().map_err(failed)?;
            tcp.push(listener);
        }
        if !http.ip().to_canonical().is_loopback() && issued.is_none() && config.tls.proxies.is_empty() {
            tracing::warn!(
                "HTTP on {http} is not encrypted, so only this machine may use the admin API and log in; \
                 set tls.certificate, or name a proxy in tls.proxies"
            );
        }
        let mut endpoint =
            Endpoint::new(quic_address, local, quic.certificates.pinned, String::new(), std::process::id());
        // Behind a proxy, the port is not the one that browsers use.
        let direct = issued.as_ref().filter(|_| config.tls.proxies.is_empty());
        endpoint.https = direct.and_then(|issued| https_url(&issued.current(), &config.web, http.port()));
        let mut sites = Sites::new(&config.web, http.port())?;
        sites.certificate = issued;
        Ok(Self {
            endpoint,
            links: Arc::default(),
            sites,
            config: config.clone(),
            quic,
            bound: [quic_address, http],
            tcp,
            pages,
        })
    }

    #[cfg(feature = "cluster")]
    pub fn siblings(&self) -> crate::net::Siblings {
        self.sites.siblings.clone()
    }

    /// Connects players to whatever reads the handle's inbox and sends the `dispatches`, and serves `api` over HTTP.
    pub fn serve(
        self,
        handle: Handle,
        dispatches: UnboundedReceiver<Dispatch>,
        (api, keyring, games): (Router, Arc<Keyring>, Option<Arc<Games>>),
        stop_on_signals: bool,
    ) -> Result<Listeners, Error> {
        let Self { links, quic, bound: [quic_address, _], tcp, sites, pages, config, .. } = self;
        let Places { plain, websockets, .. } = Places::claim(config.limits.http_connections);
        let (admission, proxies) =
            (Admission::new(&config.limits, plain, handle.telemetry.clone())?, config.tls.proxy_ranges()?);
        let certificates = quic.certificates.clone();
        let gateway = Arc::new(Gateway::new(
            handle,
            certificates,
            sites,
            admission,
            keyring.clone(),
            config.players.max,
            websockets,
        ));
        let web = Web {
            gateway: gateway.clone(),
            quic: quic_address,
            proxies: proxies.clone(),
            keyring,
            links,
            pages,
            games,
        };
        let port = Port::new(web::router(api, web), gateway.clone(), proxies, plain)?;
        Ok(vec![
            serve_quic(quic, gateway.clone(), dispatches, config.threads.for_network()).map_err(failed)?,
            serve_http(tcp, port, gateway, stop_on_signals).map_err(failed)?,
        ])
    }
}

/// The daemon's URL under the first of `web.hosts` that the certificate is for, or else under its first own name.
fn https_url(issued: &Issued, web: &WebConfig, port: u16) -> Option<String> {
    let listed = web.hosts.iter().filter_map(|host| Some(Site::parse(host.trim())?.name));
    let own = issued.names.iter().filter(|name| !name.starts_with('*')).cloned();
    let name = listed.filter(|name| issued.covers(name)).chain(own).next()?;
    Some(if port == 443 { format!("https://{name}") } else { format!("https://{name}:{port}") })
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
        let served = runtime.and_then(|runtime| {
            gateway.handle.telemetry.watch_tasks("network", runtime.handle());
            runtime.block_on(listener.serve(gateway.clone(), dispatches))
        });
        // A daemon that has lost its listener must not seem to run.
        block_on(gateway.handle.stop());
        served
    })
}

/// HTTP has a thread of its own, so that a large body never holds up QUIC's packets.
fn serve_http(
    listeners: Vec<TcpListener>,
    port: Arc<Port>,
    gateway: Arc<Gateway>,
    stop_on_signals: bool,
) -> io::Result<JoinHandle<io::Result<()>>> {
    let handle = gateway.handle.clone();
    let runtime = Builder::new_current_thread().enable_all().build()?;
    handle.telemetry.watch_tasks("http", runtime.handle());
    let context = runtime.enter();
    let listeners = listeners.into_iter().map(|listener| {
        listener.set_nonblocking(true).and_then(|()| tokio::net::TcpListener::from_std(listener))
    });
    let listeners = listeners.collect::<io::Result<_>>()?;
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
    // From a terminal, SIGHUP means that the terminal has gone. From a service manager it must never end the daemon.
    let issued = gateway.certificates.issued.clone();
    let takes_hangups = stop_on_signals && (issued.is_some() || !io::stdin().is_terminal());
    let hangups = takes_hangups.then(|| signal(SignalKind::hangup())).transpose()?;
    if let Some(issued) = issued {
        handle.telemetry.certificate_ends_at.set(issued.current().until);
        runtime.spawn(follow(issued, hangups, handle.clone()));
    }
    drop(context);

    let serve = async move {
        let served = async {
            port.serve(listeners).await;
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

/// Serves what the certificate's files hold, as they change.
async fn follow(certificate: Arc<Renewing>, mut hangups: Option<Signal>, handle: Handle) {
    loop {
        let (reloading, hangup) = (certificate.clone(), async { hangups.as_mut()?.recv().await });
        let is_asked = tokio::select! {
            Some(()) = hangup => true,
            () = tokio::time::sleep(CERTIFICATE_PERIOD) => false,
        };
        _ = tokio::task::spawn_blocking(move || reloading.reload(is_asked)).await;
        handle.telemetry.certificate_ends_at.set(certificate.current().until);
    }
}
