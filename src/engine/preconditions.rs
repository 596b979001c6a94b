//! The checks that every plan passes before its first operation is applied.

use super::{
    agent::ReadSet,
    plan::{Plan, unsaved_changes},
};
use crate::{
    error::{Code, Result},
    workspace::{Operation, StorageMode, describe_losses},
};

pub async fn check(plan: &Plan<'_>, read_set: &ReadSet) -> Result<()> {
    if plan.operations.iter().any(|operation| !matches!(operation, Operation::EditBuffer { .. })) {
        plan.workspace.files.check_access(&plan.operations).await?;
    }
    // An undo merges with all that has happened since, and verifies its workspace itself.
    if plan.record.undoes.is_some() {
        return Ok(());
    }
    check_unsaved_changes(plan)?;
    check_workspace(plan, read_set)?;
    for precondition in &plan.reads.preconditions {
        match read_set.check(precondition) {
            Err(error) if error.code == Code::PartialRead && plan.options.is_forced => {}
            outcome => outcome?,
        }
    }
    let reasons = if plan.options.is_forced { Vec::new() } else { list_reasons_for_force(plan).await };
    if reasons.is_empty() {
        return Ok(());
    }
    Err(Code::ForceRequired
        .because(format!("Nothing was changed. {}", reasons.join(" ")))
        .pass("force", "go ahead all the same"))
}

fn check_unsaved_changes(plan: &Plan<'_>) -> Result<()> {
    for operation in plan.operations.iter().filter(|_| !plan.options.discards_unsaved_changes) {
        if let Operation::SwitchBuffer { from, to } = operation
            && from.is_unsaved()
            && to.path.is_some()
        {
            let mut files = plan.operations.iter().flat_map(Operation::files);
            if !files.any(|file| file.after.text() == Some(&from.text)) {
                return Err(unsaved_changes(from));
            }
        }
    }
    Ok(())
}

/// An overwrite needs the agent's own tab. A delete or move needs it only if another live tab may show other files.
fn check_workspace(plan: &Plan<'_>, read_set: &ReadSet) -> Result<()> {
    let overwrites =
        |operation: &Operation| operation.files().iter().any(|file| file.before.exists() && !file.is_delete());
    let may_be_other_workspace = || {
        let last_tab = read_set.last_session_id().and_then(|session_id| plan.context.find_tab(session_id));
        last_tab
            .is_some_and(|tab| tab.storage_mode == StorageMode::NativeFolder || tab.workspace_id() != plan.workspace.id)
    };
    let removes = plan.operations.iter().any(|operation| operation.removed_path().is_some());
    if plan.operations.iter().any(overwrites) || (removes && may_be_other_workspace()) {
        plan.context.require_same_workspace()?;
    }
    Ok(())
}

async fn list_reasons_for_force(plan: &Plan<'_>) -> Vec<String> {
    let mut reasons = Vec::new();
    let mut deleted_paths = Vec::new();
    for operation in &plan.operations {
        match operation {
            Operation::SwitchBuffer { from, to } if to.path.is_none() && from.is_unsaved() => {
                reasons.push(format!("{} has unsaved changes.", from.name()));
            }
            Operation::WriteFile(file) if file.is_delete() => deleted_paths.push(&file.path),
            Operation::DeleteDirectory { path, backup } => {
                let entry_count = (backup.files.len() + backup.directories.len()).saturating_sub(1);
                if entry_count > 0 {
                    reasons.push(format!("{path:?} is not empty: it holds {entry_count} files and folders."));
                }
                deleted_paths.push(path);
            }
            _ => {}
        }
    }
    if let Some(editor) = plan.workspace.editor.as_ref().filter(|_| !deleted_paths.is_empty()) {
        let own_documents = plan.document().into_iter().flat_map(|document| document.others.iter().cloned());
        for document in own_documents.chain(editor.read_other_documents().await) {
            if document.is_unsaved && deleted_paths.iter().any(|path| document.to_buffer().is_within(path)) {
                reasons.push(format!("{} has unsaved changes in another tab.", document.name()));
            }
        }
    }
    if let Some(losses) = describe_losses(&plan.operations) {
        let limit = if plan.workspace.files.capabilities().writes_any_content {
            "it keeps only readable files, within its size limits"
        } else {
            "without --folder it keeps only text files that the tab can read and write"
        };
        reasons.push(format!("Undo could not bring back {losses}: {limit}."));
    }
    reasons
}
