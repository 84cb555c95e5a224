//! A client's frames on their way to the host, at a bounded pace, whatever the transport.

use std::net::IpAddr;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use bytes::Bytes;
use tokio::sync::watch;
use worldd_host::{Allowance, ConnectionId, Input};
use worldd_protocol::{
    ClientMessage, CloseCode, DATAGRAMS, Frame, FrameReader, MAX_CLIENT_FRAME_BYTES, MAX_LOGIN_FRAME_BYTES,
    ProtocolError, short_hash,
};

use super::admission::TokenHash;
use super::{Admission, Ending, gone};
use crate::keyring::Keyring;
use crate::runtime::{Event, Handle};

/// What a frame counts for at least, in a stream's pace.
const SMALLEST_FRAME_COST: usize = 200;

/// For how long a client may save its frames up, as one does while its link stalls.
const FRAME_BURST: Duration = Duration::from_secs(5);

/// What it has saved up is read at up to this many times the usual rate, so that many bursts at once don't fill a tick.
const CATCHING_UP: f64 = 2.0;

/// How much of a rate that is not to be saved up may come at once.
const SLACK: Duration = Duration::from_millis(50);

/// Four times the highest tick rate.
const DATAGRAMS_PER_SECOND: f64 = 240.0;

#[derive(Clone)]
pub struct Inflow {
    pub id: ConnectionId,
    pub handle: Handle,
    /// While a client does not read its answers, its requests are not read either.
    pub clogged: watch::Receiver<bool>,
    pub has_datagrams: bool,
    pub address: IpAddr,
    pub admission: Arc<Admission>,
    pub keyring: Arc<Keyring>,
    pub showed_token: Arc<OnceLock<TokenHash>>,
}

/// The client's side of the control stream.
pub struct Requests {
    inflow: Inflow,
    reader: FrameReader,
    frames: u64,
    pace: Allowance,
    /// The usual rate, and the highest. None with the admin token.
    frame_paces: Option<[Allowance; 2]>,
    start: Instant,
}

pub struct Datagrams {
    inflow: Inflow,
    pace: Allowance,
    start: Instant,
}

impl Inflow {
    pub fn requests(self) -> Requests {
        let rate = self.admission.limits.stream_bytes_per_second;
        let pace = Allowance::new(rate.into(), SLACK);
        let frames = f64::from(self.admission.limits.frames_per_second);
        let frame_paces =
            Some([Allowance::new(frames, FRAME_BURST), Allowance::new(CATCHING_UP * frames, SLACK)]);
        Requests {
            inflow: self,
            reader: FrameReader::default(),
            frames: 0,
            pace,
            frame_paces,
            start: Instant::now(),
        }
    }

    pub fn datagrams(self) -> Datagrams {
        let pace = Allowance::new(DATAGRAMS_PER_SECOND, Duration::from_millis(250));
        Datagrams { inflow: self, pace, start: Instant::now() }
    }

    async fn pass_on(&mut self, mut frame: Frame<ClientMessage>) -> Result<(), Ending> {
        if let ClientMessage::Hello(hello) = &mut frame.message {
            if !self.has_datagrams {
                hello.capabilities &= !DATAGRAMS;
            }
            if !hello.token.trim().is_empty() {
                self.admission
                    .check_tokens(self.address)
                    .map_err(|error| (CloseCode::Denied, error.message))?;
                _ = self.showed_token.set(short_hash(hello.token.as_bytes()));
            }
        }
        if *self.clogged.borrow() {
            _ = self.clogged.wait_for(|clogged| !clogged).await;
        }
        // If the host has stopped, its reason is already on its way to the outflow.
        _ = self.handle.inbox.send(Event::Input(Input::Frame(self.id, frame))).await;
        Ok(())
    }
}

impl Requests {
    /// Takes the next bytes of the stream.
    pub async fn take(&mut self, piece: Bytes) -> Result<(), Ending> {
        self.inflow.handle.telemetry.received_bytes.increment(piece.len() as u64);
        self.reader.push(piece);
        let limit = |frames| if frames < 2 { MAX_LOGIN_FRAME_BYTES } else { MAX_CLIENT_FRAME_BYTES };
        while let Some(frame) = self.reader.next(limit(self.frames)).map_err(broken)? {
            self.frames += 1;
            let decoded = ClientMessage::decode(&frame).map_err(broken)?;
            if let ClientMessage::Hello(hello) = &decoded.message
                && !hello.token.trim().is_empty()
                && self.inflow.keyring.is_admin_token(hello.token.trim())
            {
                self.frame_paces = None;
            }
            self.inflow.pass_on(decoded).await?;
            self.pay(frame.len()).await;
        }
        Ok(())
    }

    /// Waits for as long as a frame of this size takes at the allowed pace.
    pub async fn pay(&mut self, bytes: usize) {
        self.pace.spend(bytes.max(SMALLEST_FRAME_COST) as f64);
        let now = self.start.elapsed();
        let frame_debts = self.frame_paces.iter_mut().flatten().map(|pace| {
            pace.spend(1.0);
            pace.debt(now)
        });
        let debt = frame_debts.fold(self.pace.debt(now), Duration::max);
        if !debt.is_zero() {
            tokio::time::sleep(debt).await;
        }
    }

    pub fn is_between_frames(&self) -> bool {
        self.reader.is_empty()
    }

    /// What it means if the stream ends here.
    pub fn end(&self) -> Ending {
        if self.is_between_frames() { gone(()) } else { broken("the stream ends within a frame") }
    }
}

impl Datagrams {
    pub async fn take(&mut self, datagram: &[u8]) -> Result<(), Ending> {
        self.inflow.handle.telemetry.received_bytes.increment(datagram.len() as u64);
        if self.pace.take(1.0, self.start.elapsed()) {
            let frame = ClientMessage::decode(datagram).map_err(broken)?;
            if !matches!(frame.message, ClientMessage::Steps { .. } | ClientMessage::Move { .. }) {
                return Err(broken("only Steps or a Move may go in a datagram"));
            }
            self.inflow.pass_on(frame).await?;
        }
        Ok(())
    }
}

pub fn broken(error: impl Into<ProtocolError>) -> Ending {
    (CloseCode::Protocol, error.into().0)
}
