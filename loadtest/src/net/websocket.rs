//! A session's channels on a WebSocket.

use std::io::{self, ErrorKind, Read, Write};
use std::net::SocketAddr;
use std::sync::Arc;
use std::task::Context;

use anyhow::{Context as _, Result, anyhow};
use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ClientConnection};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::net::TcpStream;
use tungstenite::client::client_with_config;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{Error, HandshakeError, Message};
use worldd_client::session::Session;
use worldd_protocol::Channel;

use super::WireBytes;
use super::port::closed;
use crate::api::provider;
use crate::relay::{SEGMENT_BYTES, TCP_HEADERS};

/// It is cleared before each read, and most reads are small.
const READ_BUFFER_BYTES: usize = 4 << 10;

pub struct WebSocket {
    socket: tungstenite::WebSocket<Stream>,
    has_unsent: bool,
}

/// TLS to a server whose certificate the system trusts.
pub struct Secure(Arc<ClientConfig>, ServerName<'static>);

struct Stream {
    socket: Socket,
    tls: Option<ClientConnection>,
}

/// A socket that fails instead of waiting.
struct Socket {
    tcp: TcpStream,
    bytes: WireBytes,
}

impl Secure {
    pub fn to(authority: &str) -> Result<Self> {
        let host =
            authority.parse::<ureq::http::uri::Authority>()?.host().trim_matches(['[', ']']).to_owned();
        let config = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
        Ok(Self(Arc::new(config.with_platform_verifier()?.with_no_client_auth()), host.try_into()?))
    }
}

impl WebSocket {
    pub async fn open(address: SocketAddr, url: &str, secure: Option<&Secure>) -> Result<Self> {
        let tcp = TcpStream::connect(address).await.with_context(|| format!("can't connect to {address}"))?;
        tcp.set_nodelay(true)?;
        tcp.writable().await?;
        let config = WebSocketConfig::default().read_buffer_size(READ_BUFFER_BYTES);
        let tls = secure.map(|Secure(config, name)| ClientConnection::new(config.clone(), name.clone()));
        let stream = Stream { socket: Socket { tcp, bytes: WireBytes::default() }, tls: tls.transpose()? };
        let mut attempt = client_with_config(url, stream, Some(config));
        loop {
            match attempt {
                Ok((socket, _)) => return Ok(Self { socket, has_unsent: false }),
                Err(HandshakeError::Failure(error)) => return Err(anyhow!("can't open {url}: {error}")),
                // The request fits an empty socket, so it is the response that it waits for.
                Err(HandshakeError::Interrupted(handshake)) => {
                    handshake.get_ref().get_ref().socket.tcp.readable().await?;
                    attempt = handshake.handshake();
                }
            }
        }
    }

    /// Sends and receives all that can be. Returns whether anything came; if not, the task is woken when it does.
    pub fn exchange(&mut self, context: &mut Context<'_>, session: &mut Session) -> Result<bool> {
        let mut has_news = false;
        while !has_news && self.socket.get_ref().socket.tcp.poll_read_ready(context).is_ready() {
            while let Some(message) = unless_blocked(self.socket.read())? {
                match message {
                    Message::Binary(bytes) => {
                        let channel =
                            bytes.first().and_then(|number| Channel::STREAMS.get(usize::from(*number)));
                        if let Some(channel) = channel {
                            session
                                .receive(*channel, bytes.slice(1..))
                                .context("the server broke the protocol")?;
                            has_news = true;
                        }
                    }
                    Message::Close(close) => {
                        return Err(closed(&close.map(|it| it.reason).unwrap_or_default()));
                    }
                    _ => {}
                }
            }
        }
        while let Some((_, frame)) = session.next_frame() {
            // A message that is blocked has been queued.
            unless_blocked(self.socket.write(Message::Binary(frame)))?;
            self.has_unsent = true;
        }
        while self.has_unsent && self.socket.get_ref().socket.tcp.poll_write_ready(context).is_ready() {
            self.has_unsent = unless_blocked(self.socket.flush())?.is_none();
        }
        Ok(has_news)
    }

    pub fn take_bytes(&mut self) -> WireBytes {
        std::mem::take(&mut self.socket.get_mut().socket.bytes)
    }

    pub fn finish(&mut self) {
        _ = self.socket.close(None);
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match &mut self.tls {
            Some(tls) => rustls::Stream::new(tls, &mut self.socket).read(buffer),
            None => self.socket.read(buffer),
        }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.tls {
            Some(tls) => rustls::Stream::new(tls, &mut self.socket).write(bytes),
            None => self.socket.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.tls.as_mut().map_or(Ok(()), |tls| rustls::Stream::new(tls, &mut self.socket).flush())
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.tcp.try_read(buffer).inspect(|length| self.bytes.down += with_headers(*length))
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.tcp.try_write(bytes).inspect(|length| self.bytes.up += with_headers(*length))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn with_headers(bytes: usize) -> u64 {
    (bytes + bytes.div_ceil(SEGMENT_BYTES) * TCP_HEADERS) as u64
}

fn unless_blocked<T>(result: Result<T, Error>) -> Result<Option<T>> {
    match result {
        Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => Ok(None),
        result => result.map(Some).context("the connection was lost"),
    }
}
