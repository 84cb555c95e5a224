//! The HTTP port's connections. Each takes an open file, and they must leave the store those that it needs.

use std::net::IpAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::header;
use axum::response::IntoResponse;
use axum::serve::Listener;
use futures_util::future::join_all;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use super::privacy::Link;
use crate::http::parts::Failure;
use crate::net::{Door, EXPLANATION_TIME, Gateway, Ranges, Renewing, over, serving_provider};
use crate::{Error, ErrorKind};

const MAX_HEAD_BYTES: usize = 64 << 10;

/// The store holds up to 512 tables open, and its logs. Connections that wait or are refused take up to 128.
const RESERVED_FILES: u64 = 768;
const MIN_CONNECTIONS: u64 = 64;
const MAX_FILES: u64 = 1 << 20;

/// When all places are taken, this many connections wait for one, for this long.
const QUEUE_LENGTH: usize = 64;
const QUEUE_TIME: Duration = Duration::from_millis(500);

/// The first byte of a TLS handshake, with which no HTTP request begins.
const TLS_HANDSHAKE: u8 = 22;

/// How many connections there may be at once.
#[derive(Clone, Copy)]
pub struct Places {
    /// For the API and the pages.
    pub plain: u32,
    pub websockets: u32,
    /// The process's limit on open files.
    pub files: u64,
}

impl Places {
    /// With fewer open files, the store may run out of them.
    pub const LEAST_FILES: u64 = RESERVED_FILES + MIN_CONNECTIONS;

    /// Raises the process's limit on open files as far as it may, and shares them out.
    pub fn claim(max_plain: u32) -> Self {
        let limit = getrlimit(Resource::Nofile);
        let wanted = limit.maximum.unwrap_or(MAX_FILES).min(MAX_FILES);
        if limit.current.is_some_and(|current| current < wanted) {
            _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit });
        }
        let files = getrlimit(Resource::Nofile).current.unwrap_or(MAX_FILES).min(MAX_FILES);
        let all = files.saturating_sub(RESERVED_FILES).max(MIN_CONNECTIONS) as u32;
        let plain = (all / 4).min(max_plain);
        Self { plain, websockets: all - plain, files }
    }
}

/// It speaks TLS to clients that do, if the operator has a certificate.
pub struct Port {
    router: Router,
    gateway: Arc<Gateway>,
    proxies: Ranges,
    tls: Option<TlsAcceptor>,
    max_connections: u32,
    places: Semaphore,
    queue: Arc<Semaphore>,
}

enum Stream {
    Plain(TcpStream),
    Tls(Box<TlsStream<TcpStream>>),
}

impl Port {
    pub fn new(
        router: Router,
        gateway: Arc<Gateway>,
        proxies: Ranges,
        max_connections: u32,
    ) -> Result<Arc<Self>, Error> {
        let tls = gateway.certificates.issued.clone().map(acceptor).transpose();
        let tls = tls.map_err(|error| Error::new(ErrorKind::Failed, format!("can't set up TLS: {error}")))?;
        let (places, queue) =
            (Semaphore::new(max_connections as usize), Arc::new(Semaphore::new(QUEUE_LENGTH)));
        Ok(Arc::new(Self { router, gateway, proxies, tls, max_connections, places, queue }))
    }

    /// Returns once the host has stopped, and the requests under way are answered.
    pub async fn serve(self: Arc<Self>, listeners: Vec<TcpListener>) {
        tokio::select! {
            _ = join_all(listeners.into_iter().map(|listener| self.accept(listener))) => {}
            () = self.gateway.handle.stopped() => {}
        }
        _ = self.places.acquire_many(self.max_connections).await;
    }

    async fn accept(self: &Arc<Self>, mut listener: TcpListener) {
        // While the queue is full too, connections wait in the kernel's.
        while let Ok(turn) = self.queue.clone().acquire_owned().await {
            let ((stream, peer), port) = (Listener::accept(&mut listener).await, self.clone());
            let (peer, admission) = (peer.ip().to_canonical(), &self.gateway.admission);
            // A proxy has the connections of all its clients.
            let ticket =
                (!self.proxies.contains(peer)).then(|| admission.admit(Door::Http, peer)).transpose();
            tokio::spawn(async move {
                let refusal = match &ticket {
                    Err(refusal) => refusal.clone(),
                    Ok(_) => match timeout(QUEUE_TIME, port.places.acquire()).await {
                        Ok(_place) => {
                            drop(turn);
                            return port.converse(stream, peer, port.router.clone()).await;
                        }
                        Err(_) => {
                            let refusal =
                                over("http_connections", "the server has its most HTTP connections");
                            port.gateway.admission.refused(peer, refusal)
                        }
                    },
                };
                drop((turn, ticket));
                port.explain(stream, peer, refusal).await;
            });
        }
    }

    /// Answers the connection's first request with a refusal.
    async fn explain(&self, stream: TcpStream, peer: IpAddr, refusal: Error) {
        let Some(_leave) = self.gateway.admission.may_explain() else { return };
        let headers = [(header::CONNECTION, "close"), (header::RETRY_AFTER, "1")];
        let router = Router::new().fallback(async move || (headers, Failure(refusal)).into_response());
        _ = timeout(EXPLANATION_TIME, self.converse(stream, peer, router)).await;
    }

    /// Returns also when the connection has become a WebSocket.
    async fn converse(&self, stream: TcpStream, peer: IpAddr, router: Router) {
        _ = stream.set_nodelay(true);
        #[cfg(target_os = "linux")]
        {
            let socket = socket2::SockRef::from(&stream);
            // So a WebSocket's backlog stays where the host can see it, and send the newest state instead.
            _ = socket.set_tcp_notsent_lowat(64 << 10);
            // Gives up on a peer that takes nothing of an answer.
            _ = socket.set_tcp_user_timeout(Some(Duration::from_mins(1)));
        }
        let stream = tokio::select! {
            biased;
            stream = timeout(self.gateway.admission.limits.handshake_time(), self.secure(stream)) => stream,
            () = self.gateway.handle.stopped() => return,
        };
        match stream {
            Ok(Ok(Stream::Plain(stream))) => self.speak(stream, Link { peer, is_tls: false }, router).await,
            Ok(Ok(Stream::Tls(stream))) => self.speak(stream, Link { peer, is_tls: true }, router).await,
            Ok(Err(error)) => tracing::debug!(%peer, %error, "a TLS handshake failed"),
            Err(_) => {}
        }
    }

    async fn secure(&self, stream: TcpStream) -> std::io::Result<Stream> {
        let mut first = [0];
        match &self.tls {
            Some(tls) if stream.peek(&mut first).await? == 1 && first == [TLS_HANDSHAKE] => {
                Ok(Stream::Tls(Box::new(tls.accept(stream).await?)))
            }
            _ => Ok(Stream::Plain(stream)),
        }
    }

    async fn speak(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        link: Link,
        router: Router,
    ) {
        let router = TowerToHyperService::new(router);
        let service = service_fn(move |mut request: hyper::Request<hyper::body::Incoming>| {
            request.extensions_mut().insert(link);
            router.call(request)
        });
        let (mut http, patience) = (http1::Builder::new(), self.gateway.admission.limits.request_time());
        http.timer(TokioTimer::new()).header_read_timeout(patience).max_buf_size(MAX_HEAD_BYTES);
        let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service).with_upgrades());
        tokio::select! {
            _ = connection.as_mut() => return,
            () = self.gateway.handle.stopped() => connection.as_mut().graceful_shutdown(),
        }
        _ = connection.await;
    }
}

fn acceptor(certificate: Arc<Renewing>) -> Result<TlsAcceptor, rustls::Error> {
    let mut tls = rustls::ServerConfig::builder_with_provider(serving_provider())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_cert_resolver(certificate);
    tls.alpn_protocols = vec![b"http/1.1".into()];
    Ok(Arc::new(tls).into())
}
