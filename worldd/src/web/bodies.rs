//! The limits on request bodies: the size of one, the size of all that are under way, and how slowly one may come.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::header;
use axum::middleware::Next;
use axum::response::Response;
use bytes::Bytes;
use futures_util::StreamExt;
use hyper::body::{Frame, SizeHint};
use tokio::time::{Instant, Sleep, sleep, timeout};

use crate::{Error, ErrorKind, LimitConfig};

/// Each request may have this much outside the sum, so that an upload never stands in the way of a kick or an edit.
const FREE_BYTES: u64 = 64 << 10;

/// Closing a socket with bytes unread resets it, and a client that is still sending would not see why it was refused.
const DRAIN_TIME: Duration = Duration::from_secs(1);

pub struct Bodies {
    limits: LimitConfig,
    held_bytes: AtomicU64,
}

/// What a request holds of the sum, until it is answered.
struct Share {
    of: Arc<Bodies>,
    bytes: AtomicU64,
}

/// Nothing is claimed or timed before a route reads it, and so before its token is checked.
struct Metered {
    body: Body,
    share: Arc<Share>,
    read_bytes: u64,
    /// Set at the first read.
    deadline: Option<Pin<Box<Sleep>>>,
    waits_for_leave: bool,
    has_ended: bool,
}

impl Bodies {
    pub fn new(limits: &LimitConfig) -> Arc<Self> {
        Arc::new(Self { limits: limits.clone(), held_bytes: AtomicU64::new(0) })
    }
}

pub async fn meter(State(bodies): State<Arc<Bodies>>, request: Request, next: Next) -> Response {
    if request.body().is_end_stream() {
        return next.run(request).await;
    }
    let share = Arc::new(Share { of: bodies, bytes: AtomicU64::new(0) });
    let waits_for_leave = request.headers().contains_key(header::EXPECT);
    let metered = |body| Metered {
        body,
        share: share.clone(),
        read_bytes: 0,
        deadline: None,
        waits_for_leave,
        has_ended: false,
    };
    next.run(request.map(|body| Body::new(metered(body)))).await
}

impl Share {
    /// Grows to what a body of this size needs.
    fn claim(&self, size: u64) -> Result<(), Error> {
        let LimitConfig { body_bytes, all_bodies_bytes, .. } = self.of.limits;
        if size > body_bytes {
            let message = format!("the body is over {} (limits.body_bytes)", in_units(body_bytes));
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        let own = self.bytes.load(Relaxed);
        let more = size.saturating_sub(FREE_BYTES + own);
        let fits = |held| more == 0 || held == own || held + more <= all_bodies_bytes;
        if self
            .of
            .held_bytes
            .fetch_update(Relaxed, Relaxed, |held| fits(held).then_some(held + more))
            .is_err()
        {
            let most = in_units(all_bodies_bytes);
            let message = format!(
                "with this body, those under way are over {most} (limits.all_bodies_bytes); try again soon"
            );
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        self.bytes.store(own + more, Relaxed);
        Ok(())
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.of.held_bytes.fetch_sub(*self.bytes.get_mut(), Relaxed);
    }
}

impl HttpBody for Metered {
    type Data = Bytes;
    type Error = axum::BoxError;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        let Self { body, share, read_bytes, deadline, waits_for_leave, has_ended } = self.get_mut();
        let (grace, slowest) =
            (share.of.limits.request_time(), share.of.limits.slowest_body_bytes_per_second);
        share.claim(read_bytes.saturating_add(body.size_hint().lower()))?;
        *waits_for_leave = false;
        let deadline = deadline.get_or_insert_with(|| Box::pin(sleep(grace)));
        let Poll::Ready(frame) = Pin::new(body).poll_frame(cx) else {
            ready!(deadline.as_mut().poll(cx));
            let message = format!(
                "the body did not come in time: it must keep up {slowest} bytes a second \
                 (limits.slowest_body_bytes_per_second)"
            );
            return Poll::Ready(Some(Err(Error::new(ErrorKind::Invalid, message).into())));
        };
        let frame = frame.transpose()?;
        let bytes = frame.as_ref().and_then(Frame::data_ref).map_or(0, Bytes::len);
        (*read_bytes, *has_ended) = (*read_bytes + bytes as u64, frame.is_none());
        share.claim(*read_bytes)?;
        // Bytes earn time, but a fast start does not pay for a long silence.
        let earned = deadline.deadline() + Duration::from_secs_f64(bytes as f64 / f64::from(slowest));
        deadline.as_mut().reset(earned.min(Instant::now() + grace));
        Poll::Ready(frame.map(Ok))
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Drop for Metered {
    fn drop(&mut self) {
        // Reading would give a client that waits for `100 Continue` leave to send.
        if let (false, Ok(runtime)) =
            (self.has_ended || self.waits_for_leave, tokio::runtime::Handle::try_current())
        {
            let mut rest = std::mem::take(&mut self.body).into_data_stream();
            let drain = async move { while let Some(Ok(_)) = rest.next().await {} };
            runtime.spawn(async { timeout(DRAIN_TIME, drain).await });
        }
    }
}

fn in_units(bytes: u64) -> String {
    if bytes.is_multiple_of(1 << 20) { format!("{} MiB", bytes >> 20) } else { format!("{bytes} bytes") }
}
