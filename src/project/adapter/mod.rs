//! The MCP side of the project bridge. It selects a session, holds its claim, and follows the
//! app through restarts.

mod present;
mod selection;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use tokio::time::{self, sleep};
use tokio_util::sync::CancellationToken;

use self::{
    present::present,
    selection::{HEARTBEAT, Link, Selection},
};
use super::{
    contract::RequestStatus,
    control::{Client, ProjectRequest},
    discovery::Scope,
    host::ProjectServer,
    refusal::{Reason, Refusal, Result, decline},
    session::{Delivery, Report, Requests},
    tools::{self, Command, Listen, Tool},
};
use crate::{
    mcp::{Definition, Reply, ToolHost, ToolRequest},
    progress::{Progress, Update},
    sync::Mutex,
    timeouts::Timeouts,
};

/// How long a listen waits for its app to come back: if it was there, and if it was not.
const RESTART_TIMEOUT: Duration = Duration::from_secs(300);
const STARTUP_TIMEOUT: Duration = Duration::from_secs(3);
/// How long a report does, since the agent's own edit may have restarted the server.
const REPORT_TIMEOUT: Duration = Duration::from_secs(15);

pub struct Adapter {
    /// `None` when coupled to a bridge in this process.
    scope: Option<Scope>,
    selection: tokio::sync::Mutex<Option<Arc<Selection>>>,
    /// The selected app's prompts that went to the host. A cancellation does not take one back, since
    /// OpenCode sends one after every call.
    received: Mutex<Requests>,
    /// Ends the listens that are open, and is then replaced.
    released: Mutex<CancellationToken>,
}

impl Adapter {
    pub fn discovering(scope: Scope) -> Arc<Self> {
        Self::new(Some(scope), None)
    }

    pub fn coupled(host: &ProjectServer) -> Arc<Self> {
        Self::new(None, Some(Selection::new(host.about.clone(), Link::Local(host.connect()))))
    }

    fn new(scope: Option<Scope>, selection: Option<Arc<Selection>>) -> Arc<Self> {
        Arc::new(Self { scope, selection: selection.into(), received: Mutex::default(), released: Mutex::default() })
    }

    fn tools(&self) -> &'static [Tool] {
        if self.scope.is_some() { &tools::CATALOG } else { &tools::COUPLED_CATALOG }
    }

    async fn run(&self, command: Command, progress: Progress) -> Result<Reply> {
        let value = match (command, &self.scope) {
            (Command::Listen(listen), _) => return self.listen(&listen, &progress).await,
            (Command::ListSessions, Some(scope)) => json!(scope.sessions().await),
            (Command::ListSessions, None) => json!([]),
            (Command::Release, _) => {
                self.release().await;
                json!({ "released": true })
            }
            (Command::Ask(ProjectRequest::Report(report)), _) => with_timeout(self.report(report)).await?,
            (Command::Ask(request), _) => {
                with_timeout(async { self.select(None).await?.request(request).await }).await?
            }
        };
        let is_error = value["ok"] == false;
        Ok(Reply::new(value, is_error))
    }

    async fn listen(&self, listen: &Listen, progress: &Progress) -> Result<Reply> {
        let released = self.released.lock().clone();
        let limit = listen.timeout_ms.map_or(Duration::MAX, |millis| Duration::from_millis(millis.into()));
        let keep_host_waiting = async {
            loop {
                progress.report(Update::Waiting("Waiting for a prompt from the page".to_owned()));
                sleep(HEARTBEAT).await;
            }
        };
        let delivery = tokio::select! {
            biased;
            () = released.cancelled() => decline!(ListenerCancelled, "The session was released."),
            delivery = self.next_prompt(listen.session_id.as_deref()) => delivery?,
            () = sleep(limit) => return Ok(Reply::new(json!({ "timedOut": true, "message": "No prompt yet. Listen again." }), false)),
            never = keep_host_waiting => never,
        };
        self.received.lock().add(RequestStatus::from_request(delivery.request.clone()));
        Ok(present(delivery))
    }

    async fn next_prompt(&self, named: Option<&str>) -> Result<Delivery> {
        let listen = || {
            let received = self.received.lock().iter().next_back().map(|held| held.request.request_id.clone());
            ProjectRequest::Listen { received }
        };
        let delivery = self.request_across_restarts(named, listen, [STARTUP_TIMEOUT, RESTART_TIMEOUT]).await?;
        serde_json::from_value(delivery).map_err(|error| Reason::InternalError.because(error.to_string()))
    }

    /// What the server cannot take now, it is told when it is back.
    async fn report(&self, report: Report) -> Result<Value> {
        let request = || ProjectRequest::Report(report.clone());
        let answer = self.request_across_restarts(None, request, [REPORT_TIMEOUT; 2]).await;
        let is_away = matches!(answer, Err(Refusal { code: Reason::SessionStopped, .. }));
        let is_noted = (answer.is_ok() || is_away) && self.received.lock().report(&report).is_ok();
        if is_away && is_noted {
            let mut receipt = report.to_acknowledgement();
            receipt["notice"] =
                json!("The development server has stopped. Once it is back, a listen shows this to the page.");
            return Ok(receipt);
        }
        answer
    }

    /// `timeouts` is how long to wait for an app that is missing at first, and for one that goes meanwhile.
    async fn request_across_restarts(
        &self,
        mut named: Option<&str>,
        request: impl Fn() -> ProjectRequest,
        timeouts: [Duration; 2],
    ) -> Result<Value> {
        let mut deadline = Instant::now() + timeouts[0];
        loop {
            match async { self.select(named.take()).await?.request(request()).await }.await {
                Err(Refusal { code: Reason::SessionClosed | Reason::ClaimLapsed, .. }) => {
                    deadline = Instant::now() + timeouts[1];
                }
                // A restarting server may be missing for a while, or briefly there twice.
                Err(Refusal { code: Reason::SessionStopped | Reason::AmbiguousSession, .. })
                    if Instant::now() < deadline && self.selection.lock().await.is_some() => {}
                answer => return answer,
            }
            sleep(Duration::from_millis(100)).await;
        }
    }

    async fn select(&self, named: Option<&str>) -> Result<Arc<Selection>> {
        let mut selection = self.selection.lock().await;
        let stays =
            |current: &&Arc<Selection>| current.is_live() && named.is_none_or(|id| id == current.about.session_id);
        if let Some(current) = selection.as_ref().filter(stays) {
            return Ok(current.clone());
        }
        let Some(scope) = &self.scope else { decline!(SessionStopped, "The bridge is closing.") };
        let chosen = scope.choose(named, selection.as_ref().map(|previous| &previous.about)).await?;
        let Some(client) = Client::connect(&chosen.control).await else {
            decline!(SessionClosed, "The development server has just stopped. Try again once it is back.");
        };
        let next = Selection::new(chosen.about, Link::Remote(client));
        if let Some(previous) = selection.as_ref().filter(|previous| previous.is_live()) {
            // Letting go interrupts the open request, so first make sure that the other can be had.
            next.request(ProjectRequest::Heartbeat).await?;
            previous.release().await;
        }
        if selection.as_ref().is_some_and(|gone| !gone.is_live() && gone.about.app_root == next.about.app_root) {
            let earlier = self.received.lock().clone();
            next.request(ProjectRequest::Resume(earlier)).await?;
        } else {
            *self.received.lock() = Requests::default();
        }
        Ok(selection.insert(next).clone())
    }

    async fn release(&self) {
        std::mem::take(&mut *self.released.lock()).cancel();
        if let Some(selection) = self.selection.lock().await.take() {
            selection.release().await;
        }
    }
}

async fn with_timeout(answer: impl Future<Output = Result<Value>>) -> Result<Value> {
    let silent = |_| Reason::SessionClosed.because("The development server does not answer. Check that it is running.");
    time::timeout(Timeouts::DEFAULT.call, answer).await.map_err(silent)?
}

impl ToolHost for Adapter {
    fn get_introduction(&self) -> (&'static str, &'static str) {
        ("nudge-ui", tools::INSTRUCTIONS)
    }

    fn definitions(&self) -> Vec<&Definition> {
        self.tools().iter().map(|tool| &tool.definition).collect()
    }

    fn call<'a>(
        &'a self,
        ToolRequest { name, arguments, .. }: ToolRequest<'a>,
        progress: Progress,
    ) -> BoxFuture<'a, Reply> {
        Box::pin(async move {
            let outcome = async {
                let Some(tool) = self.tools().iter().find(|tool| tool.definition.name == name) else {
                    decline!(NotFound, "There is no such tool.")
                };
                self.run(tool.read(arguments)?, progress).await
            };
            outcome
                .await
                .unwrap_or_else(|Refusal { code, message }| Reply::new(json!({ "error": message, "code": code }), true))
        })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(self.release())
    }
}
