//! What all routes share: bodies, parameters and the shape of errors.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use axum::Json;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::bodies::ErrorAnswer;
use crate::runtime::Handle;
use crate::{BlockBox, Error, ErrorKind, PlayerId};

/// A body up to this size is parsed in about a millisecond.
const MAX_QUICK_BODY_BYTES: usize = 64 << 10;

/// Parsed, JSON takes up to 16 times its size.
pub const MAX_JSON_BYTES: usize = 1 << 20;

const MAX_IDEMPOTENCY_KEY_BYTES: usize = 256;

/// A JSON body, whatever its content type, since `curl -d` names another.
pub struct JsonBody<T>(pub T);

impl<T: DeserializeOwned + Send + 'static> FromRequest<Handle> for JsonBody<T> {
    type Rejection = Failure;

    async fn from_request(request: Request<Body>, _: &Handle) -> Result<Self, Failure> {
        Self::parse(small_body(request.into_body(), MAX_JSON_BYTES).await?).await
    }
}

impl<T: DeserializeOwned + Send + 'static> JsonBody<T> {
    pub async fn parse(bytes: Bytes) -> Result<Self, Failure> {
        let is_large = bytes.len() > MAX_QUICK_BODY_BYTES;
        let parse = move || {
            let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
            serde_json::from_slice(json).map_err(|error| match error.to_string() {
                cause if cause.starts_with("too many") => Error::new(ErrorKind::TooLarge, cause).into(),
                cause => invalid(format!("the body is not valid: {cause:.300}")),
            })
        };
        if is_large { aside(parse).await } else { parse() }.map(Self)
    }
}

/// Waits for all of a body. The `limits.*` on bodies are kept by the listener, and show here as errors.
pub async fn whole_body(body: Body) -> Result<Bytes, Failure> {
    small_body(body, usize::MAX).await
}

/// The same with a limit of its own. A body that is announced as too large is refused before it is sent.
pub async fn small_body(body: Body, max_bytes: usize) -> Result<Bytes, Failure> {
    let too_large = || Error::new(ErrorKind::TooLarge, format!("the body is over {max_bytes} bytes")).into();
    let announced = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
    if announced > max_bytes {
        return Err(too_large());
    }
    let (mut pieces, mut whole) = (body.into_data_stream(), Vec::new());
    while let Some(piece) = pieces.next().await {
        let piece = piece.map_err(|error| match error.into_inner().downcast() {
            Ok(refusal) => Failure(*refusal),
            Err(_) => invalid("the body was cut short"),
        })?;
        if whole.len() + piece.len() > max_bytes {
            return Err(too_large());
        }
        // Only now has the listener allowed that size.
        whole.reserve(announced.saturating_sub(whole.len()));
        whole.extend_from_slice(&piece);
    }
    Ok(whole.into())
}

/// Does slow work without holding up other requests.
pub async fn aside<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::new(ErrorKind::Failed, error))?
}

/// The `Idempotency-Key` header.
pub struct EditKey(pub Option<String>);

impl FromRequestParts<Handle> for EditKey {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &Handle) -> Result<Self, Failure> {
        let key = parts.headers.get("idempotency-key").map(|value| {
            let key = value.to_str().ok().filter(|key| (1..=MAX_IDEMPOTENCY_KEY_BYTES).contains(&key.len()));
            key.map(str::to_owned).ok_or_else(|| invalid("an Idempotency-Key has 1 to 256 ASCII characters"))
        });
        key.transpose().map(Self)
    }
}

/// A query's parameters, which a route takes one by one.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Parameters(BTreeMap<String, String>);

impl Parameters {
    pub fn take<T: FromStr<Err: Display>>(&mut self, name: &str) -> Result<Option<T>, Failure> {
        let parse = |text: String| {
            text.trim().to_ascii_lowercase().parse().map_err(|error| invalid(format!("{name}: {error}")))
        };
        self.0.remove(name).map(parse).transpose()
    }

    pub fn take_box(&mut self) -> Result<Option<BlockBox>, Failure> {
        match (self.take("min")?, self.take("max")?) {
            (Some(min), Some(max)) => Ok(Some(BlockBox::new(min, max))),
            (None, None) => Ok(None),
            _ => Err(invalid("a box takes both min and max")),
        }
    }

    /// One whose letter case counts.
    pub fn take_text(&mut self, name: &str) -> Option<String> {
        self.0.remove(name)
    }

    pub fn take_player(&mut self) -> Result<Option<PlayerId>, Failure> {
        self.take_text("player").as_deref().map(player_id).transpose()
    }

    /// Refuses a parameter that was not taken, since a misspelt one would change the answer in silence.
    pub fn finish(self) -> Result<(), Failure> {
        self.0
            .keys()
            .next()
            .map_or(Ok(()), |name| Err(invalid(format!("this route has no parameter {name:.80?}"))))
    }
}

pub fn player_id(text: &str) -> Result<PlayerId, Failure> {
    PlayerId::from_hex(text.trim())
        .ok_or_else(|| invalid("player: give a player's id, which is 32 hexadecimal digits"))
}

pub struct Failure(pub Error);

pub fn invalid(message: impl ToString) -> Failure {
    Failure(Error::new(ErrorKind::Invalid, message))
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = match self.0.kind {
            ErrorKind::Invalid | ErrorKind::UnknownBlock | ErrorKind::OutOfBounds => StatusCode::BAD_REQUEST,
            ErrorKind::Unauthorized => StatusCode::UNAUTHORIZED,
            ErrorKind::Forbidden => StatusCode::FORBIDDEN,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::Conflict | ErrorKind::Cancelled | ErrorKind::CapExceeded | ErrorKind::Full => {
                StatusCode::CONFLICT
            }
            ErrorKind::VersionConflict => StatusCode::PRECONDITION_FAILED,
            ErrorKind::RateLimited => StatusCode::TOO_MANY_REQUESTS,
            ErrorKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            ErrorKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        (status, Json(ErrorAnswer { error: self.0 })).into_response()
    }
}
