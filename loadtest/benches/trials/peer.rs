//! A QUIC client that sends what it is told to, also what no client library would.

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::{Context, Result, bail, ensure};
use quinn::{Connection, RecvStream, SendStream};
use worldd_client::{CertHash, Endpoint, Identity, tls};
use worldd_protocol::{
    ALPN, CAPABILITIES, ClientMessage, FrameReader, Hello, OFFERS, ServerMessage, VERSIONS,
};

/// One address on loopback, other than the one that the daemon trusts.
#[derive(Clone)]
pub struct Stranger {
    socket: quinn::Endpoint,
    server: SocketAddr,
    certificate: CertHash,
}

pub struct Peer {
    pub connection: Connection,
    pub output: SendStream,
    pub input: Input,
    certificate: CertHash,
}

/// The server's side of the control stream.
pub struct Input(RecvStream, FrameReader);

pub fn address(number: u8) -> SocketAddr {
    (Ipv4Addr::new(127, 0, 1, number), 0).into()
}

impl Stranger {
    pub fn new(endpoint: &Endpoint, number: u8) -> Result<Self> {
        ensure!(endpoint.quic.ip().is_loopback(), "trials stay on loopback");
        let (mut socket, certificate) =
            (quinn::Endpoint::client(address(number))?, endpoint.cert_sha256.parse()?);
        socket.set_default_client_config(tls::config(&[certificate], ALPN)?);
        Ok(Self { socket, server: endpoint.quic, certificate })
    }

    pub async fn connect(&self) -> Result<Peer> {
        let connection = self.socket.connect(self.server, "worldd")?.await?;
        let (output, input) = connection.open_bi().await?;
        Ok(Peer {
            connection,
            output,
            input: Input(input, FrameReader::default()),
            certificate: self.certificate,
        })
    }

    pub async fn join(&self) -> Result<Peer> {
        let mut peer = self.connect().await?;
        peer.log_in("").await?;
        Ok(peer)
    }

    /// Closes its connections, so that they take up no place.
    pub async fn leave(&self) {
        self.socket.close(0u8.into(), b"");
        self.socket.wait_idle().await;
    }
}

impl Peer {
    /// The first half of a login. Returns the challenge.
    pub async fn greet(&mut self, identity: &Identity, name: &str) -> Result<[u8; 32]> {
        let hello = Hello {
            ticket: String::new(),
            versions: VERSIONS,
            capabilities: CAPABILITIES & !OFFERS,
            world: String::new(),
            name: name.into(),
            view_radius: 0,
            public_key: identity.public_key(),
            token: String::new(),
            tables: Vec::new(),
        };
        self.output.write_all(&ClientMessage::Hello(Box::new(hello)).encode(0)).await?;
        let ServerMessage::Challenge { nonce } = self.next().await? else { bail!("no challenge came") };
        Ok(nonce)
    }

    /// As a guest whom the daemon has never met.
    pub async fn log_in(&mut self, name: &str) -> Result<()> {
        let identity = Identity::generate();
        let nonce = self.greet(&identity, name).await?;
        let signature = Box::new(identity.prove(self.certificate, &nonce));
        self.output.write_all(&ClientMessage::Proof { signature }.encode(0)).await?;
        while !matches!(self.next().await?, ServerMessage::Welcome(_)) {}
        Ok(())
    }

    /// The next message on the control stream, or else why the connection was closed.
    pub async fn next(&mut self) -> Result<ServerMessage> {
        match self.input.next().await {
            Ok(message) => Ok(message),
            Err(_) => Err(self.connection.closed().await.into()),
        }
    }

    pub async fn send(&mut self, message: ClientMessage) -> Result<()> {
        Ok(self.output.write_all(&message.encode(1)).await?)
    }

    /// Reads and drops the chunks and updates, so that the server keeps sending them.
    pub fn drain(&self) {
        let connection = self.connection.clone();
        tokio::spawn(async move {
            while let Ok(stream) = connection.accept_uni().await {
                tokio::spawn(drain(stream));
            }
        });
    }
}

impl Input {
    async fn next(&mut self) -> Result<ServerMessage> {
        loop {
            if let Some(frame) = self.1.next(usize::MAX)? {
                return Ok(ServerMessage::decode(&frame)?.message);
            }
            self.1.push(self.0.read_chunk(usize::MAX, true).await?.context("the stream has ended")?.bytes);
        }
    }

    pub fn drain(self) {
        tokio::spawn(drain(self.0));
    }
}

async fn drain(mut stream: RecvStream) {
    while let Ok(Some(_)) = stream.read_chunk(usize::MAX, false).await {}
}
