//! The host's frames on their way into one connection, whatever the transport.

use std::future::poll_fn;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use tokio::sync::{mpsc, watch};
use worldd_host::{ConnectionId, Input};
use worldd_protocol::{Channel, CloseCode};

use super::admission::TokenHash;
use super::peers::ToPeer;
use super::{Ending, Ticket};
use crate::runtime::{Event, Handle};

/// How long a closing connection waits for its last answers to arrive.
pub const LINGER: Duration = Duration::from_secs(1);

/// The host hears of progress in steps of this size, which is small beside the backlog that it allows.
const DRAINED_STEP_BYTES: usize = 32 << 10;

/// With this many frames of answers unsent, the client's requests wait.
const MAX_UNSENT_ANSWERS: usize = 1024;

/// The host sends a challenge, and nothing more unless the proof holds.
const FRAMES_OF_A_LOGIN: usize = 1;

/// A transport's sending side.
pub trait Outlet {
    fn queue(&mut self, channel: Channel, frame: Bytes);

    /// Hands over what the transport has room for, and returns the bytes of frames that it took.
    fn write(&mut self, cx: &mut Context<'_>) -> Result<usize, Ending>;

    fn unsent_answers(&self) -> usize;
}

pub struct Outflow {
    pub id: ConnectionId,
    pub handle: Handle,
    pub from_host: mpsc::UnboundedReceiver<ToPeer>,
    /// It is up while too many answers are unsent.
    pub clogged: watch::Sender<bool>,
    /// Until the client is welcomed.
    pub login: Option<Login>,
}

pub struct Login {
    pub ticket: Ticket,
    /// How many the host has sent.
    pub frames: usize,
    pub showed_token: Arc<OnceLock<TokenHash>>,
}

impl Outflow {
    pub async fn run(&mut self, outlet: &mut impl Outlet) -> Ending {
        loop {
            let mut written = 0;
            if let Err(ending) = poll_fn(|cx| self.poll(cx, outlet, &mut written)).await {
                return ending;
            }
            _ = self.handle.inbox.send(Event::Input(Input::Drained(self.id, written as u64))).await;
        }
    }

    /// Ready once the bytes written are worth a report.
    fn poll(
        &mut self,
        cx: &mut Context<'_>,
        outlet: &mut impl Outlet,
        written: &mut usize,
    ) -> Poll<Result<(), Ending>> {
        while let Poll::Ready(message) = self.from_host.poll_recv(cx) {
            let frames = match message {
                Some(ToPeer::Frames(frames)) => frames,
                Some(ToPeer::Close(code, reason)) => return Poll::Ready(Err((code, reason))),
                None => return Poll::Ready(Err((CloseCode::Stopping, "the server has stopped".into()))),
            };
            self.login.take_if(|login| {
                login.frames += frames.len();
                login.frames > FRAMES_OF_A_LOGIN
            });
            frames.into_iter().for_each(|(channel, frame)| outlet.queue(channel, frame));
        }
        *written += outlet.write(cx)?;
        let clogged = outlet.unsent_answers() > MAX_UNSENT_ANSWERS;
        self.clogged.send_if_modified(|flag| std::mem::replace(flag, clogged) != clogged);
        if *written < DRAINED_STEP_BYTES { Poll::Pending } else { Poll::Ready(Ok(())) }
    }
}
