//! Lines in, lines out. rmcp's own framing drops a bad line in silence, which leaves the caller
//! waiting for its timeout. This answers each one and goes on.

use std::{collections::VecDeque, io, sync::Arc};

use rmcp::{
    ErrorData, RoleServer,
    model::{
        CallToolRequest, ClientJsonRpcMessage, ClientNotification, ClientRequest, JsonRpcRequest, RequestId,
        ServerJsonRpcMessage,
    },
    transport::Transport,
};
use serde::Deserialize;
use serde_json::Value;
use tokio::{io::AsyncWriteExt, sync::Mutex, task::JoinHandle};
use tokio_util::sync::CancellationToken;

use super::{
    batch::{Batch, Batches},
    stdio::{Input, Output},
};
use crate::{
    json, limits,
    local::lines::{Line, Lines},
};

pub struct Framing {
    lines: Lines<Input>,
    /// Read, and not yet handed on.
    inbox: VecDeque<ClientJsonRpcMessage>,
    batches: Batches,
    output: Arc<Mutex<Output>>,
    /// Cancelled when either stream ends.
    ended: CancellationToken,
}

type Rejection = (ErrorData, Option<RequestId>);

impl Framing {
    pub fn new(input: Input, output: Output, ended: CancellationToken) -> Self {
        let (lines, output) = (Lines::new(input), Arc::new(Mutex::new(output)));
        Self { lines, inbox: VecDeque::new(), batches: Batches::default(), output, ended }
    }

    /// In a task of its own, since rmcp may drop a send, and half a line would garble the next.
    fn write(&self, line: Option<Vec<u8>>) -> JoinHandle<io::Result<()>> {
        let (output, ended) = (self.output.clone(), self.ended.clone());
        tokio::spawn(async move {
            let Some(line) = line else { return Ok(()) };
            let mut output = output.lock().await;
            let written = output.write_all(&line).await.and(output.flush().await);
            written.inspect_err(|_| ended.cancel())
        })
    }

    #[expect(clippy::result_large_err, reason = "a message is larger still")]
    fn take_in(&mut self, line: &Line) -> Result<(), Rejection> {
        match parse(line)? {
            Some(Value::Array(items)) if (1..=limits::QUEUED_CALLS).contains(&items.len()) => {
                let mut batch = Batch::default();
                for item in items {
                    match read(item) {
                        Ok(message) => {
                            if let Some(ClientJsonRpcMessage::Request(request)) = &message {
                                batch.awaited.push(request.id.clone());
                            }
                            self.inbox.extend(message);
                        }
                        Err((error, id)) => batch.replies.push(ServerJsonRpcMessage::error(error, id)),
                    }
                }
                let line = self.batches.open(batch);
                self.write(line);
            }
            Some(Value::Array(_)) => {
                let message = format!("A batch holds 1 to {} messages.", limits::QUEUED_CALLS);
                return Err((ErrorData::invalid_request(message, None), None));
            }
            Some(value) => self.inbox.extend(read(value)?),
            None => {}
        }
        Ok(())
    }
}

impl Transport<RoleServer> for Framing {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let line = self.batches.route(message);
        let writing = self.write(line);
        async { writing.await? }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while self.inbox.is_empty() {
            let Some(Ok(Some(line))) = self.ended.run_until_cancelled(self.lines.next(limits::MESSAGE_BYTES)).await
            else {
                self.ended.cancel();
                return None;
            };
            if let Err((error, id)) = self.take_in(&line) {
                drop(self.send(ServerJsonRpcMessage::error(error, id)));
            }
        }
        let message = self.inbox.pop_front()?;
        if let ClientJsonRpcMessage::Notification(wrapped) = &message
            && let ClientNotification::CancelledNotification(cancelled) = &wrapped.notification
        {
            let line = cancelled.params.request_id.as_ref().and_then(|id| self.batches.cancel(id));
            self.write(line);
        }
        Some(message)
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.lock().await.flush().await
    }
}

/// `None` for a blank line.
#[expect(clippy::result_large_err, reason = "a message is larger still")]
fn parse(line: &Line) -> Result<Option<Value>, Rejection> {
    let bytes = match line {
        Line::Whole(bytes) => bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes).trim_ascii(),
        Line::TooLong(ends) => {
            let message = format!("The message is past the limit of {} bytes. Send less.", limits::MESSAGE_BYTES);
            return Err((ErrorData::invalid_request(message, None), recover_id(ends)));
        }
    };
    (!bytes.is_empty()).then(|| json::parse(bytes)).transpose().map_err(|error| {
        (ErrorData::parse_error(format!("The line is not JSON in UTF-8: {error}."), None), recover_id(bytes))
    })
}

/// `None` for a message that asks nothing of us.
#[expect(clippy::result_large_err, reason = "a message is larger still")]
fn read(mut value: Value) -> Result<Option<ClientJsonRpcMessage>, Rejection> {
    if let Some(parameters) = value.get_mut("params").and_then(Value::as_object_mut) {
        parameters.retain(|_, parameter| !parameter.is_null());
    }
    let (id, is_notification) =
        (RequestId::deserialize(&value["id"]).ok(), value.get("id").is_none() && value["method"].is_string());
    if value["method"] == "tools/call" && id.is_some() {
        // Decoding as any message would buffer the arguments and try each kind of request in turn.
        return match serde_json::from_value::<JsonRpcRequest<CallToolRequest>>(value) {
            Ok(call) => Ok(Some(ClientJsonRpcMessage::request(ClientRequest::CallToolRequest(call.request), call.id))),
            Err(error) => Err((ErrorData::invalid_params(format!("The call is malformed: {error}."), None), id)),
        };
    }
    match serde_json::from_value(value) {
        Ok(message @ (ClientJsonRpcMessage::Request(_) | ClientJsonRpcMessage::Notification(_))) => Ok(Some(message)),
        // We send no requests, so no response is ours.
        Ok(_) => Ok(None),
        Err(_) if is_notification => Ok(None),
        Err(_) => Err((ErrorData::invalid_request("The line is not a JSON-RPC 2.0 request.", None), id)),
    }
}

/// The id of a line that cannot be parsed. Clients write it first or last.
fn recover_id(line: &[u8]) -> Option<RequestId> {
    let arguments = memchr::memmem::find(line, br#""params""#).unwrap_or(line.len());
    let at =
        memchr::memmem::find(&line[..arguments], br#""id":"#).or_else(|| memchr::memmem::rfind(line, br#""id":"#))?;
    RequestId::deserialize(&mut serde_json::Deserializer::from_slice(&line[at + 5..])).ok()
}
