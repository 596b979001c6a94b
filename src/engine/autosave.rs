//! Records what a normalizing editor saves by itself. Its autosave can store the normalized form within moments of
//! loading a file, and no editor reports whether that is enabled. So the file is backed up before each such load, and
//! the backup becomes a change if the autosave is observed.

use super::{Context, Plan, executor::Executor};
use crate::{
    error::Code,
    history::{Change, ChangeState, ChangeWorkspace, Fingerprint, Summary, generate_id},
    workspace::{FileChange, Operation, Workspace, WorkspacePath},
};

/// The agent that the history gives for an autosave.
pub const AUTOSAVE_AGENT: &str = "website";

/// What is known of the autosaves of one editor.
#[derive(Default)]
pub struct AutosaveWatch {
    /// The backup for the autosave that the last load may cause.
    expected: Option<Change>,
    /// The path and change id of each autosave of the last file that had one.
    observed: Vec<(WorkspacePath, String)>,
    /// The open file, if its autosave has been recorded.
    recorded_path: Option<WorkspacePath>,
    notice: Option<String>,
}

/// Backs up a file that `plan` makes the editor load, if the editor will normalize it.
pub(super) fn back_up_loaded_file(plan: &Plan<'_>) {
    let loaded = plan.operations.iter().rev().find_map(|operation| match operation {
        Operation::SwitchBuffer { to, .. } => Some((to.path.as_ref()?, to.unsaved_base.as_ref().unwrap_or(&to.text))),
        Operation::SaveBuffer { file, .. } => Some((&file.path, file.after.text()?)),
        _ => None,
    });
    let (Some((path, text)), Some(editor)) = (loaded, &plan.workspace.editor) else { return };
    let Some(normalized) = editor.normalize(path, text) else { return };
    let mut change = create_change(plan.workspace, AUTOSAVE_AGENT, "autosave", plan.record.fingerprint.clone());
    change.set_operations(Vec::new(), vec![Operation::WriteFile(FileChange::new(path, text, &normalized))], Vec::new());
    change.summary.state = ChangeState::Kept;
    plan.context.engine.history.save(&mut change);
    with_watch(plan.context, |watch| watch.expected = Some(change));
}

/// Records an autosave that the editor's last known document shows for the first time.
pub fn detect(context: &Context) {
    let Ok(workspace) = context.workspace() else { return };
    let Some(document) = workspace.editor.as_ref().and_then(|editor| editor.get_known_document()) else { return };
    with_watch(context, |watch| {
        let autosave = document.get_autosave();
        let recorded_path =
            std::mem::replace(&mut watch.recorded_path, autosave.as_ref().map(|file| file.path.clone()));
        let Some(file) = autosave.filter(|_| recorded_path != watch.recorded_path) else { return };
        let path = file.path.clone();
        let backup = watch.expected.take().filter(|change| change.summary.pending_files == [path.clone()]);
        let mut change =
            backup.unwrap_or_else(|| create_change(workspace, AUTOSAVE_AGENT, "autosave", Fingerprint::default()));
        change.set_operations(vec![Operation::WriteFile(file)], Vec::new(), Vec::new());
        context.engine.history.save(&mut change);
        let id = change.summary.id;
        watch.notice = Some(format!(
            "The website has saved {path} itself, as its autosave does, and so stored its own rewriting of fences and \
             tables. The true text is put back when you open another file. If that does not happen, undo change {id} \
             once it is closed."
        ));
        watch.observed.retain(|(other, _)| *other == path);
        watch.observed.push((path, id));
    });
}

pub fn take_notice(context: &Context) -> Option<String> {
    with_watch(context, |watch| watch.notice.take())?
}

/// Repairs the file that `plan` has left, and returns a notice. While it was open, autosave would have reverted this.
pub(super) async fn restore_true_text(plan: &Plan<'_>, repair: FileChange) -> String {
    let history = &plan.context.engine.history;
    let path = repair.path.clone();
    let operations = vec![Operation::WriteFile(repair)];
    let mut change = create_change(plan.workspace, "bridge", "put back", plan.record.fingerprint.clone());
    change.set_operations(Vec::new(), operations.clone(), Vec::new());
    history.save(&mut change);
    let mut executor = Executor::new(plan.workspace, None, 1);
    let outcome = executor.apply_group(&operations).await;
    let done = std::mem::take(&mut executor.applied.done);
    if let Err(error) = outcome {
        // Another program has just written the file, and its version is the one to keep.
        if error.code != Code::OutcomeUnknown
            && executor.roll_back(&done).await.is_ok_and(|standing| standing.is_empty())
        {
            history.remove(&mut change);
        }
        return format!(
            "The website had saved {path} with its own rewriting, and the true text was not put back: {error}"
        );
    }
    change.set_operations(done, Vec::new(), Vec::new());
    history.save(&mut change);
    let observed = with_watch(plan.context, |watch| {
        watch.notice = None;
        std::mem::take(&mut watch.observed)
    });
    for (_, id) in observed.iter().flatten().filter(|(other, _)| *other == path) {
        history.mark_undone(id, &change.summary.id, &change.summary.undo_scope);
    }
    format!("The website had saved {path} with its own rewriting. The true text has been put back.")
}

/// `None` if the call has no editor.
fn with_watch<T>(context: &Context, update: impl FnOnce(&mut AutosaveWatch) -> T) -> Option<T> {
    let session_id = context.workspace().ok()?.session_id()?.to_owned();
    Some(update(context.engine.autosave_watches.lock().get_or_insert_with(session_id, AutosaveWatch::default)))
}

/// A change that belongs to no caller, so an `undo` without an id skips it.
fn create_change(workspace: &Workspace, agent: &str, tool: &str, fingerprint: Fingerprint) -> Change {
    let summary = Summary {
        id: generate_id(),
        agent_id: agent.to_owned(),
        agent_name: agent.to_owned(),
        tool: tool.to_owned(),
        ..Summary::default()
    };
    Change::new(summary, ChangeWorkspace::new(&workspace.id, workspace.session_id(), fingerprint))
}
