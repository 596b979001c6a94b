//! Waits for one attempt at a call, and cancels it on a timeout, at shutdown, or when its tab stops answering.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::oneshot,
    time::{self, Instant},
};
use tokio_util::sync::CancellationToken;

use super::selection::Selector;
use crate::{
    backend::browser::{hub::Hub, sessions::Snapshot},
    engine::Requirement,
    error::{Code, Error, Result},
    json::Object,
    workspace::{LiveEditor, Workspace, outcome_unknown},
};

const TAB_CHECK_INTERVAL: Duration = Duration::from_millis(500);

/// Cancels its attempt when dropped, which is how every interface cancels.
pub struct Supervisor<'a> {
    selector: &'a Selector,
    hub: &'a Hub,
    closing: &'a CancellationToken,
    deadline: Instant,
}

/// Unless it finished, the attempt was cancelled before it wrote, and the call needs a new selection.
pub enum Outcome {
    Finished(Result<Object>),
    /// Another tab can take the call.
    TabStalled,
    /// The directory can do without the editor that it had.
    EditorGone,
}

impl<'a> Supervisor<'a> {
    pub fn new(selector: &'a Selector, closing: &'a CancellationToken, deadline: Instant) -> Self {
        Self { selector, hub: &selector.browser.hub, closing, deadline }
    }

    pub async fn wait_for_selection<T>(&self, select: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            () = self.closing.cancelled() => Err(bridge_closed()),
            selected = select => selected,
            () = time::sleep_until(self.deadline) => Err(self.time_out(None)),
        }
    }

    pub async fn wait_for_result(
        &self,
        mut receiver: oneshot::Receiver<Result<Object>>,
        workspace: Option<Workspace>,
    ) -> Result<Outcome> {
        let editor = workspace.as_ref().and_then(|workspace| workspace.editor.as_deref());
        let is_editor_optional = self.selector.requirement != Requirement::Editor
            && workspace.as_ref().is_some_and(|workspace| workspace.id.directory().is_some());
        let has_lost_editor =
            || is_editor_optional && editor.is_some_and(|editor| !editor.is_live()) && self.try_cancel();
        let started_at = Instant::now();
        let session_id = editor.map(LiveEditor::session_id);
        let mut action_deadline = started_at + self.hub.timeouts.action;
        let mut is_closing = false;
        loop {
            let check_at = action_deadline.min(self.deadline).min(Instant::now() + TAB_CHECK_INTERVAL);
            let result = tokio::select! {
                biased;
                result = &mut receiver => Some(result.map_err(|_| bridge_closed())?),
                () = self.closing.cancelled(), if !is_closing => {
                    if !self.cancel() {
                        return Err(bridge_closed());
                    }
                    is_closing = true;
                    continue;
                }
                () = time::sleep_until(check_at) => None,
            };
            match result {
                None | Some(Err(Error { code: Code::SessionNotFound | Code::ActionTimeout, .. }))
                    if has_lost_editor() =>
                {
                    return Ok(Outcome::EditorGone);
                }
                Some(result) => return Ok(Outcome::Finished(result)),
                None if self.selector.follows_focus()
                    && session_id.is_some()
                    && self.find_stalled_tab().as_deref() == session_id
                    && self.try_cancel() =>
                {
                    return Ok(Outcome::TabStalled);
                }
                None => action_deadline = self.check_timeouts(session_id, started_at)?,
            }
        }
    }

    /// Returns the next deadline for the tab. It runs from the tab's last answer, so a long queue that is advancing
    /// does not fail.
    fn check_timeouts(&self, session_id: Option<&str>, started_at: Instant) -> Result<Instant> {
        let tab = session_id.and_then(|id| self.hub.query(|tabs, now| tabs.get_snapshot(id, now))).unwrap_or_default();
        let unanswered_since =
            tab.unanswered_since.map_or_else(Instant::now, |uptime| self.hub.timer.instant_at(uptime));
        let action_deadline = unanswered_since.max(started_at) + self.hub.timeouts.action;
        if Instant::now() < action_deadline.min(self.deadline) {
            return Ok(action_deadline);
        }
        Err(if action_deadline > self.deadline { self.time_out(Some(&tab)) } else { self.time_out_action() })
    }

    pub fn find_stalled_tab(&self) -> Option<String> {
        self.hub.query(|tabs, now| tabs.find_stalled_focus(now).map(str::to_owned))
    }

    /// Returns whether a write had already begun.
    fn cancel(&self) -> bool {
        self.hub.update(|_, _| self.selector.state.cancel())
    }

    fn try_cancel(&self) -> bool {
        self.hub.update(|_, _| self.selector.state.try_cancel())
    }

    fn time_out(&self, tab: Option<&Snapshot>) -> Error {
        if tab.is_some_and(|tab| tab.capacity.may_be_running_earlier_batch) {
            return self
                .cancel_with("The tab is still writing files for a bridge that has ended")
                .advise("Try again in a moment.");
        }
        self.cancel_with(&format!("The call did not finish in {} s", self.hub.timeouts.call.as_secs_f32()))
            .advise("Ask for less at a time, unless a write by another process or in a frozen tab holds the workspace.")
    }

    fn time_out_action(&self) -> Error {
        self.cancel_with(&format!("The tab did not answer in {} s", self.hub.timeouts.action.as_secs_f32()))
            .advise("It may be frozen, or asking for access to its folder: ask the user to focus the tab.")
    }

    fn cancel_with(&self, cause: &str) -> Error {
        if self.cancel() {
            outcome_unknown(cause)
        } else {
            Code::ActionTimeout.because(format!("{cause}. Nothing was changed."))
        }
    }
}

impl Drop for Supervisor<'_> {
    fn drop(&mut self) {
        // A call that has finished has released its state.
        if Arc::strong_count(&self.selector.state) > 1 {
            self.cancel();
        }
    }
}

pub fn bridge_closed() -> Error {
    Code::BridgeClosed.because("The bridge closed before the call ran. Nothing was changed. Start it again and retry.")
}
