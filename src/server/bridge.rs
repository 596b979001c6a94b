//! The bridge without its transports: workspace selection, queueing and shutdown around tool calls.

use std::{sync::Arc, time::Duration};

use serde_json::Value;
use tokio::time::{self, Instant};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use super::{
    caller::Caller,
    job::Job,
    queue::Queues,
    selection::Selector,
    supervisor::{Outcome, Supervisor},
    tab_wait::{TabWait, TabWaitQueue},
};
use crate::{
    backend::browser::{BrowserBackend, contract::Action, hub::Hub, sessions::Identity},
    engine::{
        self, Call, CallMetadata, Context, EngineState, Requirement, Selection, Task, add_notices, agent::Agent,
        retry::BRIDGE_EXITED,
    },
    error::{Code, Result},
    json::{self, Object},
    local::registry::Registry,
    log::verbose,
    progress::Progress,
    timeouts::Timeouts,
    tools,
    workspace::{Workspace, outcome_unknown},
};

/// How long closing waits for writes that have already begun.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(400);
const TAB_STALLED: &str = "The tab that was focused last has stopped answering, as when the user has left its page";

pub struct Bridge {
    pub engine: Arc<EngineState>,
    browser: Arc<BrowserBackend>,
    queues: Arc<Queues>,
    tab_waits: Arc<TabWaitQueue>,
    closing: CancellationToken,
    _timer: AbortOnDropHandle<()>,
}

impl Bridge {
    /// Must be called within the runtime.
    pub fn new(identity: Identity, timeouts: Timeouts) -> Arc<Self> {
        let browser = Arc::new(BrowserBackend::new(identity, timeouts));
        let hub = browser.hub.clone();
        Arc::new(Self {
            engine: Arc::new(EngineState::new(timeouts)),
            browser,
            queues: Arc::default(),
            tab_waits: Arc::default(),
            closing: CancellationToken::new(),
            _timer: AbortOnDropHandle::new(tokio::spawn(async move { hub.run_timer().await })),
        })
    }

    pub fn hub(&self) -> &Arc<Hub> {
        &self.browser.hub
    }

    /// Stores the history and unsaved texts on disk, so that they outlive this process.
    pub fn enable_persistence(&self, registry: &Registry) {
        self.engine.history.enable_journal(registry.clone());
        self.browser.documents.enable_backups(registry.clone());
    }

    /// Dropping the future cancels the call, unless it has begun to write.
    pub async fn call(
        &self,
        caller: &Caller,
        agent: &Arc<Agent>,
        call: Call,
        wait: TabWait,
        progress: Progress,
    ) -> Result<Object> {
        let started_at = Instant::now();
        self.engine.register_agent(agent);
        // With one port, the tab is silent until it has finished the previous bridge's batch.
        let wait = if call.metadata.was_interrupted && caller.directories.is_empty() {
            TabWait::For(self.engine.timeouts.action)
        } else {
            wait
        };
        let result = self.run_call(caller, agent, &call, wait, progress).await.unwrap_or_else(|error| {
            let error = if call.metadata.was_interrupted {
                outcome_unknown(BRIDGE_EXITED).showing(error.to_string())
            } else {
                error
            };
            Err(engine::describe_interruption(error, &self.engine.history, &call.metadata.change_id))
        });
        verbose!(
            "{}: {:?} in {:.1?}",
            call.tool,
            result.as_ref().map(drop).map_err(|error| error.code),
            started_at.elapsed()
        );
        result
    }

    /// Waits for every queued call. One that was cancelled after its first write still runs to its end.
    pub async fn wait_until_idle(&self) {
        self.queues.workers.close();
        self.queues.workers.wait().await;
    }

    /// Fails the calls that have written nothing, lets the others finish, and closes every connection.
    pub async fn close(&self) {
        self.closing.cancel();
        let _ = time::timeout(CLOSE_TIMEOUT, self.wait_until_idle()).await;
        self.hub().update(|tabs, _| tabs.close());
        self.engine.history.clear_memory();
        self.browser.clear_texts();
    }

    /// The outer error is for a call that got no result from its queue.
    async fn run_call(
        &self,
        caller: &Caller,
        agent: &Arc<Agent>,
        call: &Call,
        wait: TabWait,
        progress: Progress,
    ) -> Result<Result<Object>> {
        let deadline = Instant::now() + self.engine.timeouts.call;
        let _write_in_flight = call.is_write().then(|| agent.begin_write());
        let mut selector = Selector {
            browser: self.browser.clone(),
            tab_waits: self.tab_waits.clone(),
            directories: if matches!(call.task, Task::Dispatch { .. }) {
                Arc::default()
            } else {
                caller.directories.clone()
            },
            requested_id: call.session_id.clone(),
            last_session_id: agent.get_last_session_id(),
            requirement: call.requirement,
            is_write: call.is_write(),
            wait,
            state: Arc::default(),
            progress,
        };
        let _call_in_flight = caller.calls_in_flight.token();
        let mut has_left_stalled_tab = false;
        loop {
            selector.state = Arc::default();
            selector.state.set_written(call.metadata.was_interrupted);
            let supervisor = Supervisor::new(&selector, &self.closing, deadline);
            let select = async {
                let guard = if selector.needs_ordering() { Some(caller.selection_lock.lock().await) } else { None };
                selector.select().await.map(|workspace| (workspace, guard))
            };
            let (workspace, selection_guard) = supervisor.wait_for_selection(select).await?;
            let session_id = workspace.as_ref().ok().and_then(Workspace::session_id);
            let call = &adapt_dispatch(call, workspace.as_ref().ok())?;
            let is_fallback = has_left_stalled_tab
                || (selector.follows_focus()
                    && selector.last_session_id.as_deref() != session_id
                    && supervisor.find_stalled_tab().is_some());
            if is_fallback && call.is_write() {
                return Err(Code::DocumentChanged
                    .because(format!(
                        "{TAB_STALLED}, so nothing was written. Ask the user to focus the tab that they mean."
                    ))
                    .pass_value("sessionId", session_id.unwrap_or_default(), "write in the one that answers"));
            }
            let document_bytes = session_id
                .and_then(|id| self.hub().query(|tabs, now| tabs.get_snapshot(id, now)))
                .map_or(0, |tab| tab.view.markdown.len());
            let (job, receiver) = Job::new(
                call.clone(),
                self.create_context(&selector, workspace.clone(), agent, call, deadline),
                document_bytes,
            );
            self.queues.push(job)?;
            drop(selection_guard);
            match supervisor.wait_for_result(receiver, workspace.ok()).await? {
                Outcome::Finished(mut result) => {
                    if let Ok(result) = &mut result {
                        add_notices(result, is_fallback.then(|| format!("{TAB_STALLED}, so this is from another.")));
                    }
                    return Ok(result);
                }
                Outcome::TabStalled => has_left_stalled_tab = true,
                Outcome::EditorGone if caller.calls_in_flight.len() == 1 => {}
                // Queueing it again would put it after the caller's later calls.
                Outcome::EditorGone => {
                    return Err(Code::SessionNotFound
                        .because("The folder's tab was closed or froze. Nothing was changed. Repeat the call."));
                }
            }
        }
    }

    fn create_context(
        &self,
        selector: &Selector,
        workspace: Result<Workspace>,
        agent: &Arc<Agent>,
        call: &Call,
        deadline: Instant,
    ) -> Context {
        if let Ok(workspace) = &workspace {
            *agent.last_workspace.lock() = Some(workspace.id.clone());
        }
        let hub = self.hub().clone();
        Context {
            lock: self.queues.get_lock(workspace.as_ref().ok()),
            selection: Selection {
                workspace,
                is_named: call.session_id.is_some(),
                directories: selector.directories.clone(),
                list_tabs: Box::new(move || hub.query(|tabs, now| tabs.list_live(now))),
            },
            agent: agent.clone(),
            engine: self.engine.clone(),
            state: selector.state.clone(),
            tool: call.tool,
            metadata: call.metadata.clone(),
            arguments_hash: call.arguments_hash.clone(),
            deadline,
        }
    }
}

/// For a page that does not run the twelve actions, the tool of the same name takes the place of a dispatched one.
fn adapt_dispatch(call: &Call, workspace: Option<&Workspace>) -> Result<Call> {
    let has_dispatcher = workspace.and_then(|workspace| workspace.editor.as_ref()?.as_dispatcher()).is_some();
    match &call.task {
        Task::Dispatch { action, .. } if !has_dispatcher => {
            let mut arguments = json::into_object(action.clone());
            arguments.remove("id");
            let tool = arguments.remove("type").unwrap_or_default();
            tools::prepare_call(tool.as_str().unwrap_or_default(), arguments.into(), call.metadata.clone(), false)
        }
        _ => Ok(call.clone()),
    }
}

/// A call that sends one action of the wire protocol to the routed tab.
pub fn prepare_dispatch(action: Value, metadata: CallMetadata) -> Result<Call> {
    let is_write = !Action::parse(action.clone())?.is_read();
    Ok(Call {
        tool: "dispatch",
        session_id: None,
        requirement: Requirement::Editor,
        arguments_hash: None,
        argument_bytes: json::to_string(&action).len(),
        metadata,
        task: Task::Dispatch { action, is_write },
    })
}
