//! Which changes a caller may see. A model sees only those of its workspace, since the history holds deleted texts.

use crate::{
    engine::{Context, find_workspace_mismatch},
    error::{Code, Result},
    history::{Change, Summary},
    workspace::WorkspaceId,
};

pub fn is_in_scope(context: &Context, change: &Summary, workspace_id: &WorkspaceId) -> bool {
    let Context { selection, agent, metadata, .. } = context;
    let current_id = selection.workspace.as_ref().ok().map(|workspace| &workspace.id);
    if selection.is_named {
        current_id == Some(workspace_id)
    } else if agent.is_model && change.agent_id == agent.id && workspace_id.directory().is_none() {
        true
    } else if !selection.directories.is_empty() {
        workspace_id.directory().is_some_and(|directory| selection.directories.contains(directory))
    } else if !agent.is_model {
        true
    } else {
        match current_id.or(agent.last_workspace.lock().as_ref()) {
            Some(id) => id == workspace_id,
            None => workspace_id.directory().is_none() && change.agent_name == metadata.agent_name,
        }
    }
}

/// Fails if a model asks for the texts of another workspace's change.
pub async fn require_readable(context: &Context, change: &Change) -> Result<()> {
    let workspace_id = change.workspace.id();
    let is_readable = match context.workspace() {
        _ if !context.agent.is_model
            || (change.summary.agent_id == context.agent.id && workspace_id.directory().is_none()) =>
        {
            true
        }
        Ok(workspace) if !workspace_id.is_unique() => find_workspace_mismatch(workspace, change).await?.is_none(),
        _ => is_in_scope(context, &change.summary, &workspace_id),
    };
    if is_readable {
        return Ok(());
    }
    let id = &change.summary.id;
    Err(Code::NothingToUndo
        .because(format!("Change {id} is not known to belong to this workspace, so it is not shown."))
        .advise(format!("The user can see it with `underwritten-mcp history {id}`.")))
}
