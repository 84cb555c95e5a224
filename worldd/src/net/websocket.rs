//! One client's connection over a WebSocket. All channels share it, in the order in which the host made their frames.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::net::IpAddr;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use bytes::Bytes;
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at, timeout};
use worldd_protocol::{CertHash, Channel, CloseCode, MAX_CLIENT_FRAME_BYTES, MAX_SERVER_FRAME_BYTES};

use super::inflow::{Requests, broken};
use super::outflow::{LINGER, Outlet};
use super::{Door, Ending, Gateway, Ticket, Transport, full, gone};
use crate::Error;

/// The statuses from here on are free for applications.
const FIRST_CLOSE_STATUS: u16 = 4000;
const MAX_REASON_BYTES: usize = 123;

const PING_PERIOD: Duration = Duration::from_secs(4);

/// A client's pings are answered at 100 a second, and the answers that it leaves unread are bounded with the frames.
const PING_COST_BYTES: usize = 40_000;
const MAX_UNWRITTEN_BYTES: usize = MAX_SERVER_FRAME_BYTES + (256 << 10);

/// The library's default is 128 KiB, which it clears before every read.
const READ_BUFFER_BYTES: usize = 4 << 10;

/// `server` is what the client's login must be bound to.
pub fn accept(
    upgrade: WebSocketUpgrade,
    address: IpAddr,
    server: CertHash,
    gateway: Arc<Gateway>,
) -> Result<Response, Error> {
    let ticket = gateway.admission.admit(Door::Login, address)?;
    let place = gateway.websockets.clone().try_acquire_owned();
    let place = place.map_err(|_| gateway.admission.refused(address, full()))?;
    let upgrade = upgrade
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_write_buffer_size(MAX_UNWRITTEN_BYTES)
        .max_frame_size(MAX_CLIENT_FRAME_BYTES)
        .max_message_size(MAX_CLIENT_FRAME_BYTES);
    Ok(upgrade.on_upgrade(async move |socket| {
        serve(socket, ticket, server, &gateway).await;
        drop(place);
    }))
}

async fn serve(socket: WebSocket, ticket: Ticket, server: CertHash, gateway: &Gateway) {
    let ((sink, mut stream), (inflow, mut outflow)) =
        (socket.split(), gateway.enter(Transport::WebSocket, ticket, server, None).await);
    let mut pings = interval_at(Instant::now() + PING_PERIOD, PING_PERIOD);
    pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut writer = Writer { sink, unsent: VecDeque::new(), answers: 0, pings };
    let ending = tokio::select! {
        biased;
        ending = outflow.run(&mut writer) => ending,
        Err(ending) = read(&mut stream, inflow.requests(), gateway.admission.limits.idle_time()) => ending,
    };
    gateway.leave(&outflow, &ending).await;
    let (code, reason) = ending;
    tracing::debug!(?code, ?reason, "closed a WebSocket");
    let close = async {
        writer.close(code, &reason).await;
        // Closing a socket with bytes unread resets it, and the client may then lose the last answers.
        while let Some(Ok(_)) = stream.next().await {
            tokio::task::yield_now().await;
        }
    };
    _ = timeout(LINGER, close).await;
}

async fn read(
    stream: &mut SplitStream<WebSocket>,
    mut requests: Requests,
    patience: Duration,
) -> Result<(), Ending> {
    loop {
        let message = timeout(patience, stream.next()).await;
        let message = message.map_err(|_| (CloseCode::Timeout, "the client has been silent".into()))?;
        match message.ok_or_else(|| gone(()))?.map_err(|error| broken(error.to_string().as_str()))? {
            Message::Binary(frame) if !frame.is_empty() => {
                // While this waits, nothing is read, and so silence would go unnoticed.
                let taken = timeout(patience, requests.take(frame)).await;
                taken.map_err(|_| (CloseCode::Timeout, "the client does not read its answers".into()))??;
            }
            Message::Ping(_) => requests.pay(PING_COST_BYTES).await,
            Message::Pong(_) => requests.pay(0).await,
            Message::Close(_) => return Err(gone(())),
            _ => return Err(broken("a WebSocket message must be binary, and hold a frame")),
        }
        if !requests.is_between_frames() {
            return Err(broken(
                "a WebSocket message ends within a frame; it must begin with the frame's length",
            ));
        }
    }
}

struct Writer {
    sink: SplitSink<WebSocket, Message>,
    unsent: VecDeque<(Channel, Bytes)>,
    /// How many of those are on the control channel.
    answers: usize,
    pings: Interval,
}

impl Writer {
    async fn close(&mut self, code: CloseCode, reason: &str) {
        self.unsent.retain(|(channel, _)| *channel == Channel::Control);
        poll_fn(|cx| match self.write(cx) {
            Ok(_) if !self.unsent.is_empty() => Poll::Pending,
            _ => Poll::Ready(()),
        })
        .await;
        let reason = reason[..reason.floor_char_boundary(MAX_REASON_BYTES)].into();
        let code = FIRST_CLOSE_STATUS + u32::from(code) as u16;
        _ = self.sink.send(Message::Close(Some(CloseFrame { code, reason }))).await;
    }
}

impl Outlet for Writer {
    fn queue(&mut self, channel: Channel, frame: Bytes) {
        self.answers += usize::from(channel == Channel::Control);
        self.unsent.push_back((channel, frame));
    }

    fn write(&mut self, cx: &mut Context<'_>) -> Result<usize, Ending> {
        let mut bytes = 0;
        while self.sink.poll_ready_unpin(cx).map_err(gone)?.is_ready() {
            let message = if self.pings.poll_tick(cx).is_ready() {
                Message::Ping(Bytes::new())
            } else if let Some((channel, frame)) = self.unsent.pop_front() {
                self.answers -= usize::from(channel == Channel::Control);
                bytes += frame.len();
                Message::Binary([&[channel as u8], &frame[..]].concat().into())
            } else {
                break;
            };
            self.sink.start_send_unpin(message).map_err(gone)?;
        }
        _ = self.sink.poll_flush_unpin(cx).map_err(gone)?;
        Ok(bytes)
    }

    fn unsent_answers(&self) -> usize {
        self.answers
    }
}
