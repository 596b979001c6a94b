//! Keeps the history current while a write runs, so that it can be undone from any instant on.

use super::{Context, Plan};
use crate::{
    error::{Code, Result},
    history::{Change, ChangeState, ChangeWorkspace, History, Summary},
    workspace::{
        Operation, Workspace,
        effects::{self, Effect},
    },
};

/// The changes of the calls that share one write.
pub struct Recorder<'p, 'a>(Vec<Recording<'p, 'a>>);

struct Recording<'p, 'a> {
    plan: &'p Plan<'a>,
    change: Change,
    is_saved: bool,
    /// Why it is only in memory.
    journal_failure: Option<String>,
}

impl<'p, 'a> Recorder<'p, 'a> {
    pub fn new(plans: &[&'p Plan<'a>]) -> Self {
        let begin = |&plan: &&'p Plan<'a>| {
            let Context { agent, metadata, tool, .. } = plan.context;
            let summary = Summary {
                id: metadata.change_id.clone(),
                agent_id: agent.id.clone(),
                agent_name: metadata.agent_name.clone(),
                tool: (*tool).to_owned(),
                retry_key: plan.record.retry_key.clone(),
                undoes: plan.record.undoes.clone(),
                undo_scope: plan.record.undo_scope.clone(),
                ..Summary::default()
            };
            let workspace =
                ChangeWorkspace::new(&plan.workspace.id, plan.workspace.session_id(), plan.record.fingerprint.clone());
            let mut change = Change::new(summary, workspace);
            change.destination.clone_from(&plan.record.destination);
            change.broken_links.clone_from(&plan.record.broken_links);
            Recording { plan, change, is_saved: false, journal_failure: None }
        };
        Self(plans.iter().map(begin).collect())
    }

    /// The ids of the changes that are in the history.
    pub fn list_change_ids(&self) -> Vec<&str> {
        self.0.iter().filter(|recording| recording.is_saved).map(|recording| &*recording.change.summary.id).collect()
    }

    pub fn has_records(&self) -> bool {
        self.0.iter().any(|recording| recording.is_saved)
    }

    /// Merged edits are one operation, so each call's own edit has the state of that one.
    pub fn update(&mut self, done: &[Operation], pending: &[Operation], remaining: &[Operation]) {
        let is_merged = self.0.len() > 1;
        for Recording { plan, change, is_saved, journal_failure } in &mut self.0 {
            let select = |operations: &[Operation]| {
                if is_merged && !operations.is_empty() { &plan.operations } else { operations }.to_vec()
            };
            change.set_operations(select(done), select(pending), select(remaining));
            let history = &plan.context.engine.history;
            let will_have_effect = !pending.is_empty() && !change.remaining.iter().all(Operation::is_no_op);
            if will_have_effect || change.has_effect() {
                history.open_calls().open(&change.summary);
                *journal_failure = history.save(change);
                *is_saved = true;
            } else if std::mem::take(is_saved) {
                history.remove(change);
            }
        }
    }

    /// Fails if `operations` would destroy content whose backup the last update could not store.
    pub fn require_backup(&self, operations: &[Operation]) -> Result<()> {
        for Recording { plan, journal_failure, .. } in &self.0 {
            // What an undo destroys is in the change that it reverts.
            let needs_backup = !plan.options.is_forced && plan.record.undoes.is_none();
            let Some(failure) = journal_failure.as_ref().filter(|_| needs_backup) else { continue };
            if operations.iter().any(Operation::destroys_content) {
                let code = if plan.options.can_be_forced { Code::ForceRequired } else { Code::ActionFailed };
                let error = code
                    .because(format!("{failure} So this call would have no backup, and nothing was changed."))
                    .advise("Ask the user to make room there, or to start this server with --no-history.");
                return Err(if plan.options.can_be_forced {
                    error.pass("force", "go ahead all the same")
                } else {
                    error
                });
            }
        }
        Ok(())
    }

    /// For a call that has succeeded. Returns the id of its change if it has one, and any failure of the journal.
    pub fn conclude(&self, plan: &Plan<'_>) -> (Option<String>, Option<String>) {
        let history = &plan.context.engine.history;
        let id = &plan.context.metadata.change_id;
        // If the result will not reach the caller, a retry must still find this call.
        if !plan.context.state.is_cancelled() {
            history.open_calls().close(id);
            plan.previous.mark_finished(history, id);
        }
        let own = self.0.iter().find(|recording| recording.is_saved && recording.change.summary.id == *id);
        let own_id = own.map(|_| id.clone());
        if let Some(undone) = &plan.record.undoes {
            match own_id.clone().or_else(|| plan.previous.last_change_id()) {
                Some(undone_by) => history.mark_undone(undone, &undone_by, &plan.record.undo_scope),
                // The text is in that state already.
                None if !plan.record.undo_scope.is_default() => {
                    history.mark_undone(undone, id, &plan.record.undo_scope);
                }
                None => history.mark_skipped(undone),
            }
        }
        let failure = own.and_then(|recording| recording.journal_failure.as_ref());
        (
            own_id,
            failure.map(|failure| format!("{failure} This change can be undone only until the bridge's process ends.")),
        )
    }
}

/// Inspects the pending operations of an unfinished change, and records which took effect. `workspace` must be that of
/// the change, with no write in progress. A change without effect is removed from the history.
pub async fn reconcile(workspace: &Workspace, history: &History, change: &mut Change) -> Result<()> {
    if change.summary.state != ChangeState::Unfinished {
        return Ok(());
    }
    let mut done = change.done.clone();
    let mut unclear = Vec::new();
    let mut remaining = Vec::new();
    for (operation, effect) in change.pending.iter().cloned().zip(effects::inspect(workspace, &change.pending).await?) {
        match effect {
            Effect::Complete | Effect::Likely => done.push(operation),
            Effect::Unclear => unclear.push(operation),
            Effect::Absent => remaining.push(operation),
            Effect::Partial(parts) => {
                done.extend(parts);
                remaining.push(operation);
            }
        }
    }
    remaining.extend_from_slice(&change.remaining);
    change.set_operations(done, unclear, remaining);
    if !change.has_effect() {
        history.remove(change);
        return Ok(());
    }
    history.save(change);
    if let Some(undone) = change.summary.undoes.as_ref().filter(|_| change.summary.state == ChangeState::Done) {
        history.mark_undone(undone, &change.summary.id, &change.summary.undo_scope);
    }
    Ok(())
}
