//! What a tool may use while it runs.

use std::{path::Path, sync::Arc};

use tokio::time::Instant;

use super::{
    CallMetadata, EngineState,
    agent::{Agent, ReadRecord},
};
use crate::{
    error::{Code, Result},
    workspace::{CallState, Revision, TabSummary, Workspace, WorkspaceLock},
};

pub struct Context {
    pub selection: Selection,
    pub lock: WorkspaceLock,
    pub agent: Arc<Agent>,
    pub engine: Arc<EngineState>,
    pub state: Arc<CallState>,
    pub tool: &'static str,
    pub metadata: CallMetadata,
    pub arguments_hash: Option<Revision>,
    pub deadline: Instant,
}

/// The workspace that the server chose for a call, and the alternatives.
pub struct Selection {
    /// The error says why there is none.
    pub workspace: Result<Workspace>,
    /// The call named its tab or directory by `sessionId`.
    pub is_named: bool,
    /// The caller's `--folder` directories.
    pub directories: Arc<[Arc<Path>]>,
    /// The live tabs, in routing order.
    pub list_tabs: Box<dyn Fn() -> Vec<TabSummary> + Send + Sync>,
}

impl Context {
    pub fn workspace(&self) -> Result<&Workspace> {
        self.selection.workspace.as_ref().map_err(Clone::clone)
    }

    pub fn find_tab(&self, session_id: &str) -> Option<TabSummary> {
        (self.selection.list_tabs)().into_iter().find(|tab| tab.session_id == session_id)
    }

    /// Adds to the agent's read set, unless the result will not reach it.
    pub fn record_read(&self, record: ReadRecord) {
        if !self.state.is_cancelled() {
            self.agent.record_read(record);
        }
    }

    /// For work on one text. The function returns true once that has timed out or the call is cancelled.
    pub fn start_text_timeout(&self) -> impl Fn() -> bool {
        let deadline = Instant::now() + self.engine.timeouts.text;
        move || deadline <= Instant::now() || self.state.is_cancelled()
    }

    /// Fails if routing has chosen another tab than the one that the agent was working in.
    pub fn require_same_tab(&self) -> Result<()> {
        let Some(session_id) = self.workspace()?.session_id().filter(|_| !self.selection.is_named) else {
            return Ok(());
        };
        let Some(last_id) = self.agent.get_last_session_id().filter(|last_id| last_id != session_id) else {
            return Ok(());
        };
        let error = Code::DocumentChanged
            .because("Another tab has become the active one, or the tab was reloaded, so nothing was written.")
            .call("get_current_document", "work in this one");
        Err(if self.find_tab(&last_id).is_some() {
            error.pass_value("sessionId", &last_id, "stay in the old tab")
        } else {
            error
        })
    }

    /// The same check for a write to files, which does not depend on any tab if the caller has one directory.
    pub fn require_same_workspace(&self) -> Result<()> {
        if self.selection.directories.len() == 1 { Ok(()) } else { self.require_same_tab() }
    }
}
