//! Offers a [`ToolHost`] through rmcp, until its client goes away.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use futures_util::future::BoxFuture;
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};
use serde_json::Value;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::{Definition, framing::Framing, host, progress::ProgressReporter, stdio};
use crate::{
    error::{Result, refuse},
    markdown::lines::shorten,
    progress::Progress,
};

/// After the end of input: how long running calls may take, and then how long their errors may.
const LAST_CALLS: Duration = Duration::from_millis(250);
const LAST_REPLIES: Duration = Duration::from_millis(150);

static STDIO_TAKEN: AtomicBool = AtomicBool::new(false);

/// A trait object, so that rmcp's large generic service is compiled once.
pub trait ToolHost: Send + Sync {
    /// The server's name, and its instructions to the model. Codex shows their first 250 characters, and
    /// repeats them in every tool.
    fn get_introduction(&self) -> (&'static str, &'static str);

    fn definitions(&self) -> Vec<&Definition>;

    /// Cancellation drops the future.
    fn call<'a>(&'a self, request: ToolRequest<'a>, progress: Progress) -> BoxFuture<'a, Reply>;

    /// Ends the calls that are still running.
    fn close(&self) -> BoxFuture<'_, ()>;
}

pub struct ToolRequest<'a> {
    pub name: &'a str,
    pub arguments: Value,
    /// The name that the host gives itself.
    pub client: &'a str,
    /// The conversation, from `_meta.threadId`. Codex multiplexes several on one connection.
    pub thread_id: Option<&'a str>,
}

pub struct Reply {
    pub value: Value,
    pub is_error: bool,
    /// Content that follows the JSON text.
    pub attachments: Vec<ContentBlock>,
}

struct Handler(Arc<dyn ToolHost>);

/// Claims the standard streams. The future serves MCP on them until either ends or `stop` fires.
pub fn serve(host: Arc<dyn ToolHost>, stop: &CancellationToken) -> Result<impl Future<Output = ()> + use<>> {
    if STDIO_TAKEN.swap(true, Ordering::Relaxed) {
        refuse!(
            InvalidArguments,
            "Another bridge in this process already serves MCP on stdio. Pass connectStdio: false."
        );
    }
    let ended = stop.child_token();
    Ok(async move {
        #[cfg(unix)]
        let _modes = stdio::Modes::keep();
        let framing = Framing::new(stdio::input(), stdio::output(), ended.clone());
        let handler = Handler(host.clone());
        let mut service = tokio::spawn(async move {
            // Input may end before the first request, as it does for a client that only discovers.
            if let Ok(running) = handler.serve(framing).await {
                let _ = running.waiting().await;
            }
        });
        ended.run_until_cancelled(host::wait_for_exit()).await;
        ended.cancel();
        let is_idle = timeout(LAST_CALLS, &mut service).await.is_ok();
        host.close().await;
        if !is_idle {
            let _ = timeout(LAST_REPLIES, &mut service).await;
        }
        service.abort();
        STDIO_TAKEN.store(false, Ordering::Relaxed);
    })
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let (name, instructions) = self.0.get_introduction();
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(name, crate::VERSION))
            .with_instructions(instructions)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.definitions().into_iter().map(Definition::to_tool).collect()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if !self.0.definitions().iter().any(|definition| definition.name == call.name) {
            let message = format!("There is no tool {:?}. tools/list names them.", shorten(&call.name, 80));
            return Err(ErrorData::invalid_params(message, None));
        }
        let (token, mut meter) = (context.meta.get_progress_token(), ProgressReporter::default());
        let show = |update| {
            let progress = token.clone().map(|token| meter.show(token, update));
            async { Some(context.peer.notify_progress(progress?).await) }
        };
        let arguments = call.arguments.unwrap_or_default().into();
        let client = context.client_info().map_or_else(|| "agent".to_owned(), |client| client.name);
        let thread_id = context.meta.get("threadId").and_then(Value::as_str);
        let request = ToolRequest { name: &call.name, arguments, client: &client, thread_id };
        let work = Progress::watch(|progress| self.0.call(request, progress), show);
        let reply = context.ct.run_until_cancelled(work).await;
        Ok(reply.ok_or_else(|| ErrorData::internal_error("The call was cancelled.", None))?.into_result().into())
    }
}

impl Reply {
    pub fn new(value: Value, is_error: bool) -> Self {
        Self { value, is_error, attachments: Vec::new() }
    }

    /// Every host takes text. Codex would show its model a structured copy as well, at twice the tokens.
    fn into_result(self) -> CallToolResult {
        let text = ContentBlock::text(crate::json::to_string(&self.value));
        let mut result = CallToolResult::success(std::iter::once(text).chain(self.attachments).collect());
        result.is_error = Some(self.is_error);
        result
    }
}
