//! Keeps other sites' pages out, and lets in those that the operator has listed.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::Web;
use crate::http::parts::Failure;

/// Probes come under any name, and learn nothing.
pub const PROBES: [&str; 2] = ["/healthz", "/readyz"];

pub async fn check(State(web): State<Arc<Web>>, mut request: Request, next: Next) -> Response {
    match web.gateway.sites.check_request(request.headers()) {
        Ok(host) => _ = request.extensions_mut().insert(host),
        Err(_) if PROBES.contains(&request.uri().path()) => return next.run(request).await,
        Err(error) => return Failure(error).into_response(),
    }
    let origin = request.headers().get(header::ORIGIN).cloned();
    let mut response = if request.method() == Method::OPTIONS && origin.is_some() {
        let allowed = [
            (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, PUT, POST, DELETE"),
            (header::ACCESS_CONTROL_ALLOW_HEADERS, "Authorization, *"),
            (header::ACCESS_CONTROL_MAX_AGE, "600"),
        ];
        (StatusCode::NO_CONTENT, allowed).into_response()
    } else {
        next.run(request).await
    };
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.append(header::VARY, HeaderValue::from_static("Origin"));
    if let Some(origin) = origin {
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("*"));
    }
    response
}
