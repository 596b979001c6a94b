//! `POST /session/sync`. A poll that has no actions yet is *parked*: it gets its headers at once, and its body later.

use std::convert::Infallible;

use axum::{
    body::Body,
    extract::{Request, State},
    response::Response,
};
use futures_util::{StreamExt, stream};

use crate::{
    backend::browser::{
        http::{Port, read_json, respond},
        sessions::{AuthenticatedSession, Transport},
    },
    error::{Code, Result},
    json, limits,
    local::http,
};

pub async fn handle_sync(
    State(Port { hub, number, .. }): State<Port>,
    session: AuthenticatedSession,
    request: Request,
) -> Result<Response> {
    let request = read_json(request, limits::MESSAGE_BYTES).await.inspect_err(|error| {
        if error.code == Code::LimitExceeded {
            hub.update(|tabs, _| tabs.handle_oversized_sync(&session, number));
        }
    })?;
    let mut connection = hub.open_connection();
    let transport = Transport::Poll { connection: connection.id, port: number, can_park: true };
    hub.update(|tabs, now| tabs.sync(&session, request, transport, now))?;
    if let Some(response) = connection.try_receive() {
        return Ok(respond(&response));
    }
    // The website's timeout ends when the headers arrive, and JSON may start with a space.
    let batch =
        async move { connection.receive().await.map(|response| json::for_javascript(&response)).unwrap_or_default() };
    let body = stream::iter([" ".to_owned()]).chain(stream::once(batch));
    Ok(http::json_stream(Body::from_stream(body.map(Ok::<_, Infallible>))))
}
