//! A loopback HTTP server for browsers: the Host guard, CORS and JSON bodies.

use std::time::Duration;

use axum::{
    Router,
    body::{Body, Bytes, to_bytes},
    extract::Request,
    http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
    serve::ListenerExt,
};
use serde::{Serialize, de::DeserializeOwned};
use tokio::{net::TcpListener, time::timeout};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::origin::{Origin, names_loopback};
use crate::{
    error::{Code, Error, Result, Wording, refuse},
    json,
    markdown::lines::shorten,
};

/// Any number of listeners that close together, at the latest when this is dropped.
#[derive(Default)]
pub struct Server {
    closing: CancellationToken,
    listeners: TaskTracker,
}

impl Server {
    pub fn serve(&self, listener: TcpListener, router: Router) {
        // A parked poll's headers must leave before its body exists.
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let closing = self.closing.clone().cancelled_owned();
        self.listeners.spawn(axum::serve(listener, router).with_graceful_shutdown(closing).into_future());
    }

    /// Frees the ports at once, and gives open responses a moment to finish.
    pub async fn close(&self) {
        self.closing.cancel();
        self.listeners.close();
        let _ = timeout(Duration::from_millis(100), self.listeners.wait()).await;
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.closing.cancel();
    }
}

pub fn header_text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// A page whose name was rebound to 127.0.0.1 still sends that name.
pub fn require_loopback_host(headers: &HeaderMap) -> Result<()> {
    if !header_text(headers, header::HOST).is_some_and(names_loopback) {
        refuse!(InvalidHost, "The Host header must name this machine. Use 127.0.0.1 or localhost.");
    }
    Ok(())
}

/// Refuses a body past `limit` by its declared length, or as soon as it grows that far.
pub async fn read_body(request: Request, limit: usize) -> Result<Bytes> {
    let too_large = || Code::LimitExceeded.because(format!("The body is past the limit of {limit} bytes. Send less."));
    let declared =
        header_text(request.headers(), header::CONTENT_LENGTH).and_then(|length| length.parse::<usize>().ok());
    if declared.is_some_and(|length| length > limit) {
        return Err(too_large());
    }
    to_bytes(request.into_body(), limit).await.map_err(|_| match declared {
        None => too_large(),
        Some(_) => Code::InvalidRequest.because("The body ended early. Send it again."),
    })
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    json::parse(bytes).map_err(|error| {
        Code::InvalidRequest
            .because(format!("The body is not the JSON that was expected: {}.", shorten(&error.to_string(), 200)))
    })
}

pub fn json_response(status: StatusCode, value: &impl Serialize) -> Response {
    (status, json_stream(json::for_javascript(value).into())).into_response()
}

pub fn json_stream(body: Body) -> Response {
    let headers = [
        (header::CONTENT_TYPE, "application/json; charset=utf-8"),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (headers, body).into_response()
}

/// The answer to a preflight. Browsers cache it, which saves a round trip on every later request.
pub fn preflight(allowed_headers: &'static str) -> Response {
    let headers = [
        (header::ACCESS_CONTROL_ALLOW_METHODS, "GET,POST,OPTIONS"),
        (header::ACCESS_CONTROL_ALLOW_HEADERS, allowed_headers),
        (header::ACCESS_CONTROL_MAX_AGE, "7200"),
        (HeaderName::from_static("access-control-allow-private-network"), "true"),
    ];
    (StatusCode::NO_CONTENT, headers).into_response()
}

/// Lets the page at `origin` read this response.
pub fn share_with(origin: &Origin, mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.extend(HeaderValue::from_str(origin.as_str()).map(|origin| (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin)));
    headers.insert(header::VARY, HeaderValue::from_static("Origin"));
    response
}

pub fn error_response(status: u16, error: &impl Serialize) -> Response {
    json_response(
        StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR),
        &serde_json::json!({ "error": error }),
    )
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        error_response(self.code.http_status(), &self.body(&Wording::JSON)["error"])
    }
}
