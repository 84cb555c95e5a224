//! Where to connect, and as whom.

use std::fmt;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use worldd_motion::Shapes;
use worldd_protocol::{CertHash, Endpoint, Identity, reachable};

use crate::{ChunkCache, Error, Mirror, Socket};

/// How to connect. There is no way to skip the check of the server's certificate.
#[derive(Clone)]
pub struct Options {
    pub(crate) address: SocketAddr,
    pub(crate) certificate: CertHash,
    pub(crate) identity: Identity,
    pub(crate) world: String,
    pub(crate) name: String,
    pub(crate) token: String,
    pub(crate) view_radius: u8,
    pub(crate) datagrams: bool,
    pub(crate) light: bool,
    pub(crate) definitions: bool,
    pub(crate) dense: bool,
    pub(crate) cache: Option<ChunkCache>,
    pub(crate) horizon: u16,
    pub(crate) shapes: Option<Arc<Shapes>>,
    pub(crate) interpolation: bool,
    pub(crate) skims: bool,
    pub(crate) connect_timeout: Duration,
    pub(crate) socket: Option<Socket>,
}

impl Options {
    /// A new guest at the server that has this address and this certificate.
    pub fn new(address: SocketAddr, certificate: CertHash) -> Self {
        Self {
            address: reachable(address),
            certificate,
            identity: Identity::generate(),
            world: String::new(),
            name: String::new(),
            token: String::new(),
            view_radius: 0,
            datagrams: true,
            light: false,
            definitions: true,
            dense: true,
            cache: None,
            horizon: 0,
            shapes: None,
            interpolation: true,
            skims: false,
            connect_timeout: Duration::from_secs(10),
            socket: None,
        }
    }

    /// A new guest at the daemon that runs on a data folder of this machine.
    pub fn from_data_dir(data_dir: impl AsRef<Path>) -> Result<Self, Error> {
        let endpoint = Endpoint::read(data_dir).map_err(|error| Error::Options(error.to_string()))?;
        let certificate = endpoint.cert_sha256.parse().map_err(|error| Error::Options(format!("{error}")))?;
        Ok(Self::new(endpoint.quic, certificate))
    }

    /// The player to be. A world remembers where each player left it.
    pub fn identity(self, identity: Identity) -> Self {
        Self { identity, ..self }
    }

    /// The world or the room to enter, or a kind of room to be matched into, instead of where the game starts.
    pub fn world(self, world: impl Into<String>) -> Self {
        Self { world: world.into(), ..self }
    }

    /// The name that others see, of up to 64 bytes.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// The daemon's admin token, which lets the player in where guests are off, and lifts a guest's limits.
    pub fn admin_token(self, token: impl Into<String>) -> Self {
        Self { token: token.into(), ..self }
    }

    /// Logs in with a signed token, from `worldd token` or from the server's issuer.
    pub fn token(self, token: impl Into<String>) -> Self {
        self.admin_token(token)
    }

    /// The view radius in chunks, if less than the server's.
    pub fn view_radius(self, view_radius: u8) -> Self {
        Self { view_radius, ..self }
    }

    /// Whether movement goes in datagrams, as it does by default, or on a stream.
    pub fn datagrams(self, datagrams: bool) -> Self {
        Self { datagrams, ..self }
    }

    /// Whether chunks come with their light, for [`Mirror::light`](crate::Mirror::light). By default they don't.
    pub fn light(self, light: bool) -> Self {
        Self { light, ..self }
    }

    /// Whether blocks come with their looks and shapes, as they do by default. Walking needs them, and so does
    /// [`Mirror::state`].
    pub fn definitions(self, definitions: bool) -> Self {
        Self { definitions, shapes: None, ..self }
    }

    /// Whether chunks come in the dense code, as they do by default. They then take a quarter of the bytes, and some tens of
    /// microseconds each when they are first looked at.
    pub fn dense(self, dense: bool) -> Self {
        Self { dense, ..self }
    }

    /// Keeps dense chunks, so that only those which have changed are sent when the player comes back to a place.
    pub fn cache(self, cache: ChunkCache) -> Self {
        Self { cache: Some(cache), ..self }
    }

    /// Asks for the land beyond the view, out to this many blocks or the server's limit. By default there is none.
    /// See [`Mirror::patches`].
    pub fn horizon(self, horizon: u16) -> Self {
        Self { horizon, ..self }
    }

    /// Walks by the shapes that another client of the same world has, and asks for no definitions. Blocks that the
    /// world gains later are full cubes. Not part of the stable interface.
    #[doc(hidden)]
    pub fn shapes_of(self, world: &Mirror) -> Self {
        Self { definitions: false, shapes: Some(world.shapes.clone()), ..self }
    }

    /// Whether the client keeps the last few places of each node, as it does by default. Without them it does less
    /// work, but [`Client::shown`](crate::Client::shown) jumps from each to the next, and walking onto or into a
    /// moving body is predicted less well.
    pub fn interpolation(self, interpolation: bool) -> Self {
        Self { interpolation, ..self }
    }

    /// Makes a client that costs the server the same and itself little, for load tests. It predicts nothing, drops
    /// light and others' moves and traits, and decodes a chunk only when it is read, with a panic if that fails. Not part
    /// of the stable interface.
    #[doc(hidden)]
    pub fn skim(self, skims: bool) -> Self {
        Self { skims, ..self }
    }

    /// What a login over another transport than native QUIC is bound to. Not part of the stable interface.
    #[doc(hidden)]
    pub fn binding(self, certificate: CertHash) -> Self {
        Self { certificate, ..self }
    }

    /// A socket to share with other clients, instead of a new one for each connection.
    pub fn socket(self, socket: Socket) -> Self {
        Self { socket: Some(socket), ..self }
    }

    /// How long to try to connect and log in, instead of 10 seconds.
    pub fn connect_timeout(self, connect_timeout: Duration) -> Self {
        Self { connect_timeout, ..self }
    }
}

// It leaves the token out.
impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("address", &self.address)
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
