//! Handles a write that stops partway. A plain error must mean that nothing changed, so its operations are rolled
//! back. Where they cannot be, the error says which are done.

use std::{collections::HashSet, sync::Arc};

use super::{
    Plan,
    apply::Write,
    find_workspace_mismatch,
    interruption::describe_leftovers,
    reconcile,
    root_switch::{self, RollbackScope, root_switched},
};
use crate::{
    error::{Code, Error, Result},
    history::{Change, ChangeState},
    list::format_quoted,
    workspace::{Document, Operation, describe_losses, outcome_unknown},
};

pub struct Failure<'p> {
    pub error: Error,
    /// The planned operations from the group that failed on.
    pub unconfirmed: &'p [Operation],
}

/// Succeeds, with the open document, if the write turns out to have taken effect after all.
pub async fn recover(write: &mut Write<'_, '_>, failure: Failure<'_>) -> Result<Option<Arc<Document>>> {
    match failure.error.code {
        Code::PartlyDone => Err(failure.error),
        Code::OutcomeUnknown => inspect_after_reload(write).await.unwrap_or(Err(failure.error)),
        _ => Err(roll_back(write, failure).await),
    }
}

/// `None` unless the editor was reloaded and its successor can tell the outcome.
async fn inspect_after_reload(write: &mut Write<'_, '_>) -> Option<Result<Option<Arc<Document>>>> {
    let Plan { context, workspace, .. } = write.plans[0];
    let editor = workspace.editor.as_ref().filter(|editor| !editor.is_live() && write.recorder.has_records())?;
    let successor = editor.wait_for_successor(write.started_ms).await?;
    let history = &context.engine.history;
    let mut changes = Vec::new();
    for id in write.recorder.list_change_ids() {
        // Another call may have reconciled or undone it meanwhile.
        let mut change = history.get(id).ok().filter(|change| change.summary.state == ChangeState::Unfinished)?;
        if !matches!(find_workspace_mismatch(&successor, &change).await, Ok(None)) {
            return None;
        }
        reconcile(&successor, history, &mut change).await.ok()?;
        if change.summary.state == ChangeState::Unfinished && change.has_effect() {
            return None;
        }
        changes.push(change);
    }
    let cause = "The tab was reloaded during the call.";
    Some(if !changes.iter().any(Change::has_effect) {
        mark_unwritten(write);
        Err(Code::SessionNotFound
            .because(format!("{cause} Nothing was changed."))
            .call("get_current_document", "go on in the new one"))
    } else if changes.iter().all(|change| change.summary.state == ChangeState::Done) {
        write.executor.applied.done = write.operations.to_vec();
        successor.read_document().await
    } else {
        Err(Code::PartlyDone.because(cause))
    })
}

async fn roll_back(write: &mut Write<'_, '_>, Failure { mut error, unconfirmed }: Failure<'_>) -> Error {
    let workspace = write.plans[0].workspace;
    let done = std::mem::take(&mut write.executor.applied.done);
    let done_paths: HashSet<_> = done.iter().map(Operation::paths).collect();
    let mut remaining: Vec<Operation> =
        unconfirmed.iter().filter(|operation| !done_paths.contains(&operation.paths())).cloned().collect();
    // If the process exits during the rollback, the next one must inspect each of them.
    write.recorder.update(&[], &done, &remaining);
    let has_switch_signs = write.recorder.has_records() && workspace.files.may_have_switched_root(write.started_ms);
    let outcome = async {
        let scope =
            root_switch::get_rollback_scope(workspace, done.clone(), write.operations, has_switch_signs).await?;
        write.executor.roll_back(&scope.revertible).await.map(|standing| (scope, standing))
    };
    let (scope, standing) = match outcome.await {
        Ok(outcome) => outcome,
        Err(second) => {
            return outcome_unknown(&format!("The call failed ({error}), and so did its rollback ({second})"));
        }
    };
    let RollbackScope { revertible, mut irreversible, has_root_switched, possibly_overwritten } = scope;
    let standing_paths: HashSet<_> = standing.iter().map(Operation::paths).collect();
    remaining.extend(revertible.into_iter().filter(|operation| !standing_paths.contains(&operation.paths())));
    irreversible.extend_from_slice(&standing);
    write.recorder.update(&irreversible, &[], &remaining);
    if has_root_switched {
        error = root_switched();
    }
    let mut details =
        Vec::from_iter(describe_losses(&irreversible).map(|losses| format!("Undo cannot bring back {losses}.")));
    if !possibly_overwritten.is_empty() {
        let count = possibly_overwritten.len();
        let paths = format_quoted(&possibly_overwritten);
        details
            .push(format!("May have been overwritten, if the folder that it now shows had them ({count}): {paths}."));
    }
    if !standing.iter().all(Operation::is_no_op) {
        details
            .push("It was rolled back, except where a file had been changed again or could not be written.".to_owned());
    }
    details.extend(describe_leftovers(&write.executor.applied));
    if irreversible.iter().all(Operation::is_no_op) && details.is_empty() {
        mark_unwritten(write);
        return error;
    }
    details.into_iter().fold(Code::PartlyDone.because(format!("The call stopped partway. {error}")), Error::advise)
}

fn mark_unwritten(write: &Write<'_, '_>) {
    write.plans.iter().for_each(|plan| plan.context.state.set_written(false));
}
