//! Which change an undo reverts, and whether this is its workspace.

use std::{path::Path, sync::Arc};

use crate::{
    engine::{Context, Plan, find_workspace_mismatch},
    error::{Code, Error, Result},
    history::{Change, ChangeHeader, Query, Summary},
    tools::history::format_time,
    workspace::Operation,
};

pub fn find_by_id(id: &str, is_redo: bool, context: &Context) -> Result<Change> {
    let change = context.engine.history.get(id)?;
    let Summary { id, undoes, undone_by, .. } = &change.summary;
    match undone_by {
        _ if is_redo && undoes.is_some() => Err(Code::InvalidArguments
            .because(format!("Change {id} is an undo, so redo does not apply. Without redo, the call reverts it."))),
        _ if change.summary.is_partly_undone() || undone_by.is_some() == is_redo => Ok(change),
        Some(undone_by) => Err(Code::NothingToUndo
            .because(format!("Change {id} has been undone already."))
            .pass_value("changeId", undone_by, "redo it")),
        None => Err(Code::NothingToUndo.because(format!("Change {id} is not undone, so there is nothing to redo."))),
    }
}

/// The caller's latest change. An undo is found only by its id, so that two calls in a row revert two changes.
pub async fn find_latest(plan: &mut Plan<'_>) -> Result<Change> {
    let Context { engine, agent, metadata, selection, .. } = plan.context;
    let workspace_id = &plan.workspace.id;
    let is_candidate = |ChangeHeader { summary, workspace, .. }: &ChangeHeader| {
        let is_own = summary.agent_id == agent.id;
        let is_in_workspace = workspace.id() == *workspace_id;
        // If routing has left the workspace of a model's last change, the undo must fail, not skip to an older one.
        let is_named_directory = selection.is_named && workspace_id.directory().is_some();
        let was_routed_elsewhere =
            is_own && agent.is_model && !is_named_directory && summary.microseconds >= agent.started_at;
        let is_revertible = summary.undoes.is_none() && !summary.is_wholly_undone() && !summary.is_skipped;
        is_revertible
            && (was_routed_elsewhere
                || (is_in_workspace && (is_own || engine.is_from_earlier_run(summary, agent, &metadata.agent_name))))
    };
    let found = engine.history.search(Query { until: None, after: None, path: None, limit: 1 }, is_candidate).await;
    let notice = found.get_notice().unwrap_or_default();
    let Some(Summary { id, tool, microseconds, .. }) = found.summaries.first() else {
        return Err(engine.history.not_found("change of yours to undo in this workspace").showing(notice));
    };
    if found.has_unreadable_records() {
        return Err(Code::NothingToUndo
            .because(format!(
                "Your latest change may be one whose record cannot be read, so nothing was undone. {notice}"
            ))
            .call("history", "choose a change, and give its id"));
    }
    if *microseconds < agent.started_at {
        plan.notices.push(format!("That was a {tool} call of an earlier run, at {}.", format_time(*microseconds)));
    }
    engine.history.get(id)
}

pub async fn require_workspace(plan: &Plan<'_>, change: &Change, is_confirmed: bool) -> Result<()> {
    let session_id = &change.workspace.session_id;
    let is_in_other_tab =
        plan.workspace.session_id() != Some(session_id) && plan.context.find_tab(session_id).is_some();
    let suggest_own_tab = |error: Error| {
        if is_in_other_tab { error.pass_value("sessionId", session_id, "undo it in its own tab") } else { error }
    };
    // Tabs share their files, but each has an editor of its own.
    if is_in_other_tab
        && plan.workspace.editor.is_some()
        && !plan.context.selection.is_named
        && change.attempted().any(Operation::needs_editor)
    {
        return Err(suggest_own_tab(Code::DocumentChanged.because("That change was made in another tab's editor.")));
    }
    let mismatch = find_workspace_mismatch(plan.workspace, change).await?;
    let Context { agent, selection, .. } = plan.context;
    let is_foreign = |directory: &Arc<Path>| !selection.directories.contains(directory) && directory.exists();
    if mismatch.is_some() && agent.is_model && change.workspace.id().directory().is_some_and(is_foreign) {
        return Err(Code::DocumentChanged
            .because("That change was made in a folder that --folder does not name here. Nothing was changed.")
            .advise(format!("The user can run `underwritten-mcp undo {}` with that --folder.", change.summary.id)));
    }
    let Some(mismatch) = mismatch.filter(|_| !is_confirmed) else {
        return Ok(());
    };
    let error = Code::DocumentChanged
        .because(format!("That change may belong to another workspace, since {mismatch}. Nothing was changed."));
    Err(suggest_own_tab(error)
        .advise("Undo it in the workspace in which it was made.")
        .pass("sameWorkspace", "undo it here, once the user confirms that this is it"))
}
