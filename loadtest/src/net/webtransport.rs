//! What WebTransport adds to a QUIC connection: an HTTP/3 request, and the session's number before all that is sent.

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use quinn_proto::{Connection, Dir, StreamId};
use tokio::time::Instant;
use web_transport_quinn::proto::{
    Capsule, ConnectError, ConnectRequest, ConnectResponse, Frame, Settings, StreamUni, VarInt,
};

use super::port::{Peer, closed};
use super::quic::read;

pub struct Tunnel {
    request: StreamId,
    /// What has followed the response. It is empty until the session is closed.
    farewell: Vec<u8>,
    /// What the client's two-way stream, the server's one-way streams and all datagrams start with.
    pub control_header: Vec<u8>,
    pub stream_header: Vec<u8>,
    datagram_header: Vec<u8>,
}

impl Tunnel {
    pub async fn open(peer: &Peer, url: &str, deadline: Instant) -> Result<Self> {
        let (mut settings, mut greeting, mut headers) = (Settings::default(), Vec::new(), Vec::new());
        settings.enable_webtransport(1);
        settings.encode(&mut greeting);
        ConnectRequest::new(url.parse::<url::Url>()?).encode(&mut headers)?;
        let ask = peer.wait(deadline, |visit| {
            open_with(visit.connection, Dir::Uni, &greeting)?;
            open_with(visit.connection, Dir::Bi, &headers).map(Some)
        });
        let (request, mut answer) = (ask.await?, Vec::new());
        let hear = peer.wait(deadline, |visit| {
            read(visit.connection, request, |bytes| answer.extend_from_slice(&bytes));
            let mut rest = &answer[..];
            match ConnectResponse::decode(&mut rest) {
                Err(ConnectError::UnexpectedEnd) => Ok(None),
                response => Ok(Some(response.map(|_| rest.to_vec())?)),
            }
        });
        let farewell = hear.await.with_context(|| format!("can't open {url}"))?;

        let session = u32::try_from(u64::from(request))?;
        let encode = |numbers: &[VarInt]| {
            let mut bytes = Vec::new();
            numbers.iter().for_each(|number| number.encode(&mut bytes));
            bytes
        };
        Ok(Self {
            request,
            farewell,
            control_header: encode(&[Frame::WEBTRANSPORT.0, VarInt::from_u32(session)]),
            stream_header: encode(&[StreamUni::WEBTRANSPORT.0, VarInt::from_u32(session)]),
            datagram_header: encode(&[VarInt::from_u32(session / 4)]),
        })
    }

    pub fn wrap(&self, frame: &[u8]) -> Bytes {
        [&self.datagram_header, frame].concat().into()
    }

    pub fn unwrap(&self, datagram: Bytes) -> Option<Bytes> {
        datagram.starts_with(&self.datagram_header).then(|| datagram.slice(self.datagram_header.len()..))
    }

    pub fn listen(&mut self, connection: &mut Connection) {
        read(connection, self.request, |bytes| self.farewell.extend_from_slice(&bytes));
    }

    pub fn ensure_open(&self) -> Result<()> {
        let mut bytes = &self.farewell[..];
        while let Ok((kind, mut payload)) = Frame::read(&mut bytes) {
            if let (Frame::DATA, Ok(Capsule::CloseWebTransportSession { reason, .. })) =
                (kind, Capsule::decode(&mut payload))
            {
                return Err(closed(&reason));
            }
        }
        Ok(())
    }
}

fn open_with(connection: &mut Connection, direction: Dir, bytes: &[u8]) -> Result<StreamId> {
    let stream =
        connection.streams().open(direction).context("the server allows too few streams for HTTP/3")?;
    ensure!(connection.send_stream(stream).write(bytes)? == bytes.len(), "the server's window is too small");
    Ok(stream)
}
