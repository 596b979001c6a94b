//! Undo is a merge: the inverse of one change, rebased onto all that has happened since.

mod rebase;
mod relocation;
mod selection;
mod target;

use std::collections::{BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::{
    rebase::{CONFLICT_PREFIX, Rebase},
    relocation::{find_later_moves, find_outside_moves, relocate},
    selection::Selection,
};
use super::{
    Tool, WriteTool,
    history::find_indivisibility,
    links::{BrokenLinks, report_broken_links},
    move_path::Moved,
    move_section::MoveSection,
    results::{Partial, WrittenDocument, format_short_diff},
};
use crate::{
    blocking,
    engine::{Plan, Report, autosave::AUTOSAVE_AGENT, reconcile, retry::find_retried_undo},
    error::{Code, Error, Result, refuse},
    history::Change,
    json::{self, object},
    list::format_list,
    mcp::Hints,
    workspace::{Document, MoveMap, Operation, PathQuery, ResolvedPath, WorkspacePath, describe_losses, invert},
};

const MAX_PATHS_FOR_MODEL: usize = 20;
/// With more files in conflict, an error does not spell out the call that leaves them out.
const MAX_EXCLUDED_PATHS: usize = 200;

/// Revert your latest change, or the one named. Later changes by others are kept; if they conflict, nothing changes.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Undo {
    /// From a write's result, or from history. That of an undo redoes.
    change_id: Option<String>,
    /// Only these files or folders of it. "!a.md" leaves one out.
    paths: Option<Vec<String>>,
    /// Only these #numbers of one file, from history.
    hunks: Option<Vec<usize>>,
    /// Apply them again.
    redo: Option<bool>,
    /// The user confirms that the change was made in this workspace.
    same_workspace: Option<bool>,
}

/// Besides `undone`, it has the fields of whatever changed: the document, files, or the last path that was moved.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Reverted {
    undone: String,
    #[serde(flatten)]
    document: Partial<WrittenDocument>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
    #[serde(flatten)]
    moved: Partial<Moved>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file_count: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    paths: Option<Vec<String>>,
    #[serde(flatten)]
    broken: BrokenLinks,
}

impl Tool for Undo {
    const NAME: &str = "undo";
    const EXAMPLE: &str = r#"{"changeId":"<the id of the change>"}"#;
    const COMMAND: &str = "undo <changeId>";
    const HINTS: Hints = Hints::DESTROY;
    type Output = Reverted;
}

impl WriteTool for Undo {
    async fn plan(&self, plan: &mut Plan<'_>) -> Result<Report<Reverted>> {
        blocking::offload().await;
        if let Some((undone, scope)) = find_retried_undo(plan.context) {
            plan.set_undone_change(&undone, scope).await?;
            if plan.previous_attempts().is_complete() {
                return Ok(Box::new(|_| Reverted { undone, ..Reverted::default() }));
            }
        }
        let mut change = match &self.change_id {
            Some(id) => target::find_by_id(id, self.redo == Some(true), plan.context)?,
            None if self.redo == Some(true) => refuse!(InvalidArguments, "redo needs a changeId."),
            None => target::find_latest(plan).await?,
        };
        let id = change.summary.id.clone();
        let document = plan.read_any_document().await?;
        target::require_workspace(plan, &change, self.same_workspace == Some(true)).await?;
        reconcile(plan.workspace, &plan.context.engine.history, &mut change).await?;
        let later_moves = find_later_moves(plan, &change).await;
        let selection = selection::select(self, &change, &later_moves)?;
        plan.set_undone_change(&id, selection.scope.clone()).await?;
        let mut operations = list_operations(plan, &change, &selection)?;
        plan.notices.extend(relocate(&mut operations, &later_moves));
        require_autosave_closed(&change, &operations, document.as_deref())?;
        let recovery_path = WorkspacePath::normalize(&format!("recovered-{id}.md"));
        let is_buffer_edit = |operation: &Operation| match (operation, &document) {
            (Operation::EditBuffer { to, .. }, Some(document)) => document.path == to.path,
            _ => false,
        };
        let mut entries = HashMap::new();
        if !operations.iter().all(is_buffer_edit) {
            entries = load_entries(plan, &operations, &recovery_path).await?;
            let outside_moves = find_outside_moves(plan, &operations, &entries).await?;
            if let Some(notice) = relocate(&mut operations, &outside_moves) {
                plan.notices.push(notice);
                entries = load_entries(plan, &operations, &recovery_path).await?;
            }
        }
        let before = plan.document().cloned();
        let is_model = plan.context.agent.is_model;
        let mut rebase = Rebase {
            plan,
            operations: &operations,
            entries,
            moved_entries: HashMap::new(),
            recovery_path,
            keeps_buffer: false,
            written_paths: Vec::new(),
            last_move: None,
        };
        let mut conflicts = Vec::new();
        for operation in &operations {
            match rebase.add(operation).await {
                Err(error) if error.code == Code::UndoConflict && error.cause.starts_with(CONFLICT_PREFIX) => {
                    conflicts.push((operation, error));
                }
                outcome => outcome?,
            }
        }
        if !conflicts.is_empty() {
            return Err(self.describe_conflicts(&change, &operations, &conflicts));
        }
        let Rebase { mut written_paths, last_move, .. } = rebase;
        let broken = report_broken_links(plan).await?;
        let file_count = Some(written_paths.len()).filter(|count| *count > 0);
        written_paths.truncate(if is_model { MAX_PATHS_FOR_MODEL } else { usize::MAX });
        Ok(Box::new(move |after| {
            let changed = before
                .as_deref()
                .zip(after)
                .filter(|(before, after)| after.path != before.path || after.text != before.text);
            Reverted {
                undone: id,
                document: Partial(changed.map(|(_, after)| WrittenDocument::new(after, is_model))),
                diff: changed
                    .map(|(before, after)| format_short_diff(&before.text, &after.text, after.path.as_deref())),
                moved: Partial(last_move),
                file_count,
                paths: file_count.map(|_| written_paths),
                broken,
            }
        }))
    }
}

impl Undo {
    /// One error for all `conflicts`. If other files could be reverted without those, it has the arguments for that.
    fn describe_conflicts(
        &self,
        change: &Change,
        operations: &[Operation],
        conflicts: &[(&Operation, Error)],
    ) -> Error {
        let paths: BTreeSet<&WorkspacePath> = conflicts.iter().flat_map(|(operation, _)| operation.paths()).collect();
        let mut reasons: Vec<&str> =
            conflicts.iter().map(|(_, error)| error.cause[CONFLICT_PREFIX.len()..].trim_end_matches('.')).collect();
        reasons.dedup();
        let error = rebase::conflict(&format_list(reasons.into_iter().map(str::to_owned)));
        let has_others = operations.iter().flat_map(Operation::files).any(|file| !paths.contains(&file.path));
        if !has_others || paths.len() > MAX_EXCLUDED_PATHS || find_indivisibility(change).is_some() {
            return error;
        }
        let selected = self.paths.iter().flatten().cloned().chain(paths.iter().map(|path| format!("!{path}")));
        let mut arguments = object! { "changeId": change.summary.id, "paths": selected.collect::<Vec<_>>() };
        arguments.extend(self.redo.map(|redo| ("redo".to_owned(), redo.into())));
        error.advise(format!("For all the other files, call undo with {}.", json::to_string(&arguments)))
    }
}

/// The operations that undo or redo `selection`. Fails if nothing of it can be reverted.
fn list_operations(plan: &mut Plan<'_>, change: &Change, selection: &Selection) -> Result<Vec<Operation>> {
    let id = &change.summary.id;
    if !change.has_effect() {
        refuse!(
            NothingToUndo,
            "Change {id} was interrupted before it had changed anything. Another undo goes further back."
        );
    }
    let operations = invert(&selection.operations);
    if selection.scope.is_redo {
        return Ok(invert(&operations));
    } else if let Some(losses) = describe_losses(&selection.operations) {
        let is_editor_only = operations
            .iter()
            .all(|operation| matches!(operation, Operation::EditBuffer { .. } | Operation::SwitchBuffer { .. }));
        // Reverting only the file that received a section would leave that section in no file.
        if is_editor_only || change.summary.tool == MoveSection::NAME {
            if selection.scope.is_default() {
                plan.context.engine.history.mark_skipped(id);
            }
            refuse!(
                NothingToUndo,
                "Undo cannot bring back {losses}, so nothing was changed. Another undo goes further back."
            );
        }
        plan.notices.push(format!("Undo could not bring back {losses}."));
    }
    Ok(operations)
}

/// An autosave cannot be undone while its file is open, since the editor would save it again.
fn require_autosave_closed(change: &Change, operations: &[Operation], document: Option<&Document>) -> Result<()> {
    let autosave = document.and_then(Document::get_autosave).filter(|_| change.summary.agent_id == AUTOSAVE_AGENT);
    if autosave.is_some_and(|file| operations.iter().any(|operation| operation.paths().contains(&&file.path))) {
        return Err(Code::UndoConflict
            .because("That file is still open, so the website's autosave would only rewrite it again.")
            .call("open_file", "leave it, which puts its true text back")
            .call("save_document", "put it back now, if autosave is off"));
    }
    Ok(())
}

/// Resolves the paths of `operations` and the `recovery_path`, and loads those whose content matters.
async fn load_entries(
    plan: &mut Plan<'_>,
    operations: &[Operation],
    recovery_path: &WorkspacePath,
) -> Result<HashMap<WorkspacePath, ResolvedPath>> {
    let extra = [list_paths_before_moves(plan, operations), vec![recovery_path.clone()]].concat();
    let paths: Vec<WorkspacePath> = operations.iter().flat_map(list_paths).chain(extra.iter().cloned()).collect();
    let resolved = plan.resolve(&paths.iter().map(PathQuery::from).collect::<Vec<_>>()).await?;
    let mut entries = paths.into_iter().zip(resolved).collect();
    let with_content =
        operations.iter().filter(|operation| operation.has_content()).flat_map(list_paths).chain(extra).collect();
    plan.workspace.load_selected(&mut entries, with_content).await?;
    Ok(entries)
}

/// For each file that is written after a move, its path until then.
fn list_paths_before_moves(plan: &Plan<'_>, operations: &[Operation]) -> Vec<WorkspacePath> {
    let mut moves = MoveMap::default();
    let mut paths = Vec::new();
    for operation in operations {
        if let Operation::Move { from, to } = operation
            && !plan.previous_attempts().has_moved(from, to)
        {
            moves.push(from, to);
        } else if !moves.is_empty() && operation.has_content() {
            paths.extend(operation.paths().into_iter().map(|path| moves.to_old_path(path)));
        }
    }
    paths
}

fn list_paths(operation: &Operation) -> Vec<WorkspacePath> {
    match operation {
        Operation::SwitchBuffer { to, .. } => Vec::from_iter(to.path.clone()),
        _ => operation.paths().into_iter().cloned().collect(),
    }
}
