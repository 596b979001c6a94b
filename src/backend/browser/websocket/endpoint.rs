//! `GET /session/socket`: batches of actions over a WebSocket.

use std::sync::Arc;

use axum::{
    extract::{
        State, WebSocketUpgrade,
        ws::{Message, WebSocket, rejection::WebSocketUpgradeRejection},
    },
    http::{HeaderMap, header},
    response::Response,
};

use super::requests::RequestHandler;
use crate::{
    backend::browser::{
        contract::{SOCKET_PROTOCOL, SocketMessage, SyncRequest},
        http::{PageOrigin, Port},
        sessions::{AuthenticatedSession, Transport},
    },
    blocking,
    error::{Code, Result, Wording, refuse},
    json::{self, object},
    limits,
    local::http::{decode, header_text},
    log::verbose,
};

/// A page cannot set headers on a socket, so its token is the last of its subprotocols.
pub async fn handle_upgrade(
    State(port): State<Port>,
    PageOrigin(origin): PageOrigin,
    headers: HeaderMap,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response> {
    let subprotocols = header_text(&headers, header::SEC_WEBSOCKET_PROTOCOL).unwrap_or_default();
    let session = port.authenticate(&origin, subprotocols.rsplit(',').next().unwrap_or_default())?;
    let Ok(upgrade) = upgrade else { refuse!(InvalidRequest, "This endpoint is a WebSocket. Ask for an upgrade.") };
    Ok(upgrade
        .protocols([SOCKET_PROTOCOL])
        .max_message_size(limits::MESSAGE_BYTES)
        .max_frame_size(limits::MESSAGE_BYTES)
        .read_buffer_size(32 * limits::KIB)
        .on_upgrade(move |socket| handle_websocket(port, session, socket)))
}

async fn handle_websocket(port: Port, session: AuthenticatedSession, mut socket: WebSocket) {
    let hub = port.hub.clone();
    let mut connection = hub.open_connection();
    connection.may_reconnect = true;
    let mut last_text = Arc::<str>::default();
    let mut handler = RequestHandler::new(port, session);
    let report_oversized = |handler: &RequestHandler| {
        hub.update(|tabs, _| tabs.handle_oversized_sync(&handler.session, handler.port.number));
    };

    loop {
        tokio::select! {
            batch = connection.receive() => {
                let Some(batch) = batch else { break };
                if socket.send(json::for_javascript(&batch).into()).await.is_err() {
                    return;
                }
            }
            message = socket.recv() => match message {
                Some(Ok(Message::Text(text))) => {
                    let message = blocking::run_parser(text.len(), move || decode(text.as_bytes())).await;
                    let outcome = async {
                        let mut message: SocketMessage = message?;
                        if let Some(request) = message.request.take() {
                            let reply = object! { "reply": handler.handle(request).await? };
                            // The next `recv` reports a broken socket.
                            let _ = socket.send(json::for_javascript(&reply).into()).await;
                            return Ok(());
                        }
                        let request = expand_texts(message, &mut last_text)?;
                        let transport = Transport::Socket { connection: connection.id };
                        hub.update(|tabs, now| tabs.sync(&handler.session, request, transport, now))
                    };
                    if let Err(error) = outcome.await {
                        if error.code == Code::LimitExceeded {
                            report_oversized(&handler);
                        }
                        verbose!("closing a socket after {:?}", error.code);
                        let _ = socket.send(json::for_javascript(&error.body(&Wording::JSON)).into()).await;
                        break;
                    }
                }
                Some(Ok(Message::Close(_))) => {
                    connection.may_reconnect = false;
                    break;
                }
                Some(Ok(_)) => {}
                // axum hides the kind of error, and this is how its library names an oversized message.
                Some(Err(error)) if error.to_string().starts_with("Space limit exceeded") => return report_oversized(&handler),
                Some(Err(_)) | None => return,
            },
        }
    }
    drop(connection);
    let _ = futures_util::SinkExt::close(&mut socket).await;
}

/// Rebuilds each text from the delta that the page sent in its place.
fn expand_texts(message: SocketMessage, last_text: &mut Arc<str>) -> Result<SyncRequest> {
    let SocketMessage { session: Some(mut session), mut completed_actions, texts, .. } = message else {
        refuse!(InvalidRequest, "A message needs either session or request.")
    };
    let mut deltas = texts.unwrap_or_default();
    let mut bytes_left = limits::MESSAGE_BYTES;
    for completion in completed_actions.iter_mut().flatten() {
        let (Some(result), Some(delta)) = (completion.result.as_object_mut(), deltas.remove(&completion.action_id))
        else {
            continue;
        };
        let Some(text) = delta.apply(last_text) else {
            refuse!(InvalidRequest, "A change does not fit the last text. Connect again.")
        };
        *last_text = text;
        bytes_left = bytes_left
            .checked_sub(last_text.len())
            .ok_or_else(|| Code::LimitExceeded.because("The texts are too large."))?;
        result.insert("markdown".to_owned(), last_text.to_string().into());
    }
    session.markdown = last_text.clone();
    Ok(SyncRequest { session, completed_actions })
}
