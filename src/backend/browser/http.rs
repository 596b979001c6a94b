//! The HTTP endpoints that pages call.

use std::{path::Path, sync::Arc};

use axum::{
    Router,
    extract::{FromRequestParts, Request, State},
    http::{Method, StatusCode, header, request::Parts},
    middleware::{self, Next},
    response::Response,
    routing::{get, post},
};
use serde::{Serialize, de::DeserializeOwned};

use super::{
    contract::{API_VERSION, DisconnectRequest, DiscoveryResponse, SOCKET_PATH},
    hub::Hub,
    polling,
    sessions::{AuthenticatedSession, Tabs},
    websocket,
};
use crate::{
    blocking,
    error::{Code, Error, Result},
    json::object,
    limits,
    local::{
        http::{self, header_text},
        origin::Origin,
    },
    log::verbose,
};

/// One of the bridge's ports.
#[derive(Clone)]
pub struct Port {
    pub hub: Arc<Hub>,
    pub number: u16,
    /// It is read for each handshake, so the extension can be written while a bridge runs.
    pub extension_secret_file: Arc<Path>,
}

/// The origin of a request that came from a web page.
pub struct PageOrigin(pub Origin);

pub fn create_router(port: Port) -> Router {
    let not_found = async || Code::NotFound.because("There is no such endpoint. Start with GET /discover.");
    Router::new()
        .route("/discover", get(handle_discover))
        .route("/pair", post(handle_pair))
        .route("/session/sync", post(polling::endpoint::handle_sync))
        .route("/session/disconnect", post(handle_disconnect))
        .route("/status", get(handle_status))
        .route(SOCKET_PATH, get(websocket::endpoint::handle_upgrade))
        .fallback(not_found)
        .method_not_allowed_fallback(not_found)
        .layer(middleware::from_fn_with_state(port.clone(), check_host_and_origin))
        .with_state(port)
}

async fn check_host_and_origin(State(port): State<Port>, mut request: Request, next: Next) -> Result<Response> {
    http::require_loopback_host(request.headers())?;
    let origin = header_text(request.headers(), header::ORIGIN)
        .map(|origin| port.hub.query(|tabs, _| tabs.check_origin(origin)));
    let origin = origin.transpose().inspect_err(|error| verbose!("{error}"))?;
    let response = if request.method() == Method::OPTIONS {
        if let (Some(origin), "/pair") = (&origin, request.uri().path()) {
            port.hub.query(|tabs, now| tabs.handle_pairing_preflight(origin, port.number, now));
        }
        http::preflight("authorization, content-type")
    } else {
        request.extensions_mut().insert(origin.clone());
        next.run(request).await
    };
    Ok(match &origin {
        Some(origin) => http::share_with(origin, response),
        None => response,
    })
}

async fn handle_discover(State(port): State<Port>) -> Response {
    respond(&DiscoveryResponse {
        api_version: API_VERSION.to_owned(),
        app_name: "underwritten".to_owned(),
        bridge_id: port.hub.query(Tabs::discover),
        port: port.number,
        socket_path: Some(SOCKET_PATH.to_owned()),
    })
}

async fn handle_pair(State(port): State<Port>, PageOrigin(origin): PageOrigin, request: Request) -> Result<Response> {
    let request = read_json(request, limits::ANONYMOUS_BYTES).await?;
    let pairing = port.hub.update(|tabs, now| tabs.pair(&origin, &request, port.number, now))?;
    verbose!("a tab at {origin} paired on port {}", port.number);
    Ok(respond(&pairing))
}

async fn handle_disconnect(
    State(port): State<Port>,
    session: AuthenticatedSession,
    request: Request,
) -> Result<Response> {
    let request: DisconnectRequest = read_json(request, limits::ANONYMOUS_BYTES).await?;
    port.hub.update(|tabs, now| tabs.disconnect(&session, &request.session_id, now))?;
    Ok(respond(&object! { "ok": true }))
}

async fn handle_status(State(port): State<Port>, session: AuthenticatedSession) -> Response {
    respond(&port.hub.query(|tabs, now| tabs.get_status(&session, port.number, now)))
}

impl Port {
    pub fn authenticate(&self, origin: &Origin, token: &str) -> Result<AuthenticatedSession> {
        self.hub.query(|tabs, now| tabs.authenticate(origin, token.trim(), self.number, now))
    }
}

impl FromRequestParts<Port> for PageOrigin {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &Port) -> Result<Self> {
        let origin = parts.extensions.get::<Option<Origin>>().cloned().flatten();
        origin
            .map(Self)
            .ok_or_else(|| Code::InvalidOrigin.because("This endpoint is for web pages. Send an Origin header."))
    }
}

impl FromRequestParts<Port> for AuthenticatedSession {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, port: &Port) -> Result<Self> {
        let PageOrigin(origin) = PageOrigin::from_request_parts(parts, port).await?;
        let credentials = header_text(&parts.headers, header::AUTHORIZATION).and_then(|value| value.split_once(' '));
        let (_, token) = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).unwrap_or_default();
        port.authenticate(&origin, token)
    }
}

pub async fn read_json<T: DeserializeOwned + Send + 'static>(request: Request, max_bytes: usize) -> Result<T> {
    let body = http::read_body(request, max_bytes).await?;
    blocking::run_parser(body.len(), move || http::decode(&body)).await
}

pub fn respond(value: &impl Serialize) -> Response {
    http::json_response(StatusCode::OK, value)
}
