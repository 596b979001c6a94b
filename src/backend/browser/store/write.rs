//! Applies operations through a tab's file actions. Those are unconditional, so each write follows a read of its file
//! in the same batch. A write that turns out to have replaced something else is recorded as it happened, and fails.

use std::collections::HashSet;

use tokio::time::Instant;

use super::BrowserStore;
use crate::{
    backend::browser::{
        client::TabClient,
        contract::{Action, ActionFailure, Answer},
        sessions::{BatchOutcome, Precondition, Scheduling},
    },
    error::{Code, Error, Result},
    limits,
    workspace::{
        Access, Applied, FileChange, FileContent, FileStore, Operation, PathQuery, StoreError, WorkspacePath,
        effects::{self, Effect},
        file_changed, outcome_unknown,
    },
};

const MAX_DELIVERIES: usize = 3;
/// Each takes two requests.
const MAX_DIRECTORY_REMOVALS: usize = 8;

/// A page runs the rest of a batch after an action has failed, so no operation in a batch may depend on another.
pub fn get_batch_length(operations: &[Operation], max_length: usize) -> usize {
    match operations {
        [Operation::RemoveEmptyDirectory(_), ..] => operations
            .iter()
            .take(MAX_DIRECTORY_REMOVALS)
            .take_while(|operation| matches!(operation, Operation::RemoveEmptyDirectory(_)))
            .count(),
        [Operation::DeleteDirectory { .. }, ..] => 1,
        _ => count_independent(&operations[..operations.len().min(max_length)]),
    }
}

fn count_independent(operations: &[Operation]) -> usize {
    // The paths that operations change, and the directories that they need, which several may create.
    let mut changed = HashSet::new();
    let mut needed = HashSet::new();
    let mut total_bytes = 0;
    let can_join = |operation: &&Operation| {
        let paths: Vec<WorkspacePath> = operation.paths().into_iter().map(WorkspacePath::fold).collect();
        let (own, created) =
            paths.split_at(if matches!(operation, Operation::CreateDirectory(_)) { 0 } else { paths.len() });
        let directories: Vec<WorkspacePath> =
            paths.iter().flat_map(WorkspacePath::ancestors).chain(created.iter().cloned()).collect();
        let is_independent = own.iter().all(|path| !changed.contains(path) && !needed.contains(path))
            && directories.iter().all(|path| !changed.contains(path));
        let fits = total_bytes < limits::BATCH_BYTES;
        needed.extend(directories);
        changed.extend(own.iter().cloned());
        total_bytes += operation.content_sizes().into_iter().max().unwrap_or(0);
        is_independent
            && fits
            && !matches!(operation, Operation::RemoveEmptyDirectory(_) | Operation::DeleteDirectory { .. })
    };
    operations.iter().take_while(can_join).count()
}

/// The actions that apply an operation on saved files.
pub fn create_actions(client: &TabClient, operation: &Operation) -> Result<Vec<Action>> {
    let temporary_path = client.protocol.get_temporary_path(operation);
    if let Some(path) = operation.written_path() {
        let is_direct_write = matches!(operation, Operation::WriteFile(_)) && temporary_path.is_none();
        client.protocol.check_path(path, if is_direct_write { Access::Overwrite } else { Access::Create })?;
    }
    if let Some(path) = operation.removed_path() {
        client.protocol.check_path(path, Access::Remove)?;
    }
    Ok(match (operation, temporary_path) {
        (Operation::WriteFile(FileChange { path, after: FileContent::Text(text), .. }), None) => {
            vec![Action::create(path, text, false)]
        }
        (Operation::WriteFile(FileChange { path, after: FileContent::Text(text), .. }), Some(temporary)) => {
            vec![Action::create(&temporary, text, false), Action::move_to(&temporary, path)]
        }
        (Operation::WriteFile(file), _) if !file.is_delete() => return Err(StoreError::NotText.into_error(&file.path)),
        (Operation::Move { from, to }, None) => vec![Action::move_to(from, to)],
        (Operation::Move { from, to }, Some(temporary)) => {
            vec![Action::move_to(from, &temporary), Action::move_to(&temporary, to)]
        }
        (Operation::CreateDirectory(path), _) => vec![Action::CreateFolder { path: path.to_string() }],
        _ => Vec::from_iter(operation.removed_path().map(|path| Action::delete(path))),
    })
}

impl BrowserStore {
    pub(super) async fn apply_batch(&self, operations: &[Operation], applied: &mut Applied) -> Result<()> {
        if let [Operation::RemoveEmptyDirectory(_), ..] = operations {
            return self.remove_empty_directories(operations, applied).await;
        }
        let started_at = Instant::now();
        self.run_operations(operations, applied).await?;
        self.state.lock().write_batch.update(operations.len(), started_at.elapsed());
        Ok(())
    }

    /// Records what an operation has done although one of its actions failed.
    pub async fn record_failed(&self, operation: &Operation, applied: &mut Applied) -> Result<()> {
        match (operation, effects::inspect(&self.to_workspace(), std::slice::from_ref(operation)).await?.swap_remove(0))
        {
            // Another program's text is no effect of this operation.
            (_, Effect::Absent) | (Operation::WriteFile(_), Effect::Unclear | Effect::Likely) => {}
            (_, Effect::Partial(parts)) => {
                for part in parts {
                    match part {
                        Operation::PartialCopy { to, .. } => applied.left_behind.push(to),
                        part => applied.done.push(part),
                    }
                }
            }

            _ => applied.done.push(operation.clone()),
        }
        // A recursive delete stops at the first entry that it cannot remove, such as a symlink.
        if let Operation::DeleteDirectory { backup, .. } = operation {
            applied.done.extend(backup.omissions.iter().cloned().map(Operation::Unrecoverable));
        }
        Ok(())
    }

    /// A page's delete is recursive, so only a directory that is known to be empty is removed.
    async fn remove_empty_directories(&self, operations: &[Operation], applied: &mut Applied) -> Result<()> {
        let queries: Vec<PathQuery> =
            operations.iter().filter_map(Operation::removed_path).map(PathQuery::from).collect();
        let entries = self.to_workspace().resolve(&queries).await?.paths;
        for (operation, entry) in operations.iter().zip(entries).filter(|(_, entry)| entry.is_directory()) {
            let may_have_entries = self.is_native()
                || !self.list_paths(std::slice::from_ref(&entry.path)).await?[0].as_ref().is_ok_and(Vec::is_empty);
            if may_have_entries {
                applied.left_behind.push(entry.path);
            } else {
                self.run_operations(std::slice::from_ref(operation), applied).await?;
            }
        }
        Ok(())
    }

    async fn run_operations(&self, operations: &[Operation], applied: &mut Applied) -> Result<()> {
        let mut action_lists = Vec::new();
        for (index, operation) in operations.iter().enumerate() {
            // Creating an entry creates its parents.
            let next_path = operations.get(index + 1).and_then(Operation::written_path);
            let is_implied = match (operation, next_path) {
                (Operation::CreateDirectory(directory), Some(path)) => path.is_within(directory),
                _ => false,
            };
            let check = get_checked_file(operation).map(|file| Action::read(&file.path));
            action_lists.push(if is_implied {
                Vec::new()
            } else {
                check.into_iter().chain(create_actions(&self.client, operation)?).collect()
            });
        }
        let Some(answers) = self.deliver(operations, action_lists.concat()).await? else {
            applied.done.extend_from_slice(operations);
            return Ok(());
        };
        let mut answers = &answers[..];
        let mut first_error = None;
        for (operation, actions) in operations.iter().zip(action_lists) {
            let own;
            (own, answers) = answers.split_at(actions.len());
            let error = self.record_outcome(operation, own, applied).await.unwrap_or_else(|error| {
                Some(outcome_unknown(&format!("An action failed, and so did inspecting its files ({error})")))
            });
            first_error =
                first_error.into_iter().chain(error).min_by_key(|error: &Error| error.code != Code::OutcomeUnknown);
        }
        first_error.map_or(Ok(()), Err)
    }

    /// Records an operation by its `answers`, and returns the error that it amounts to.
    async fn record_outcome(
        &self,
        operation: &Operation,
        answers: &[Answer],
        applied: &mut Applied,
    ) -> Result<Option<Error>> {
        let file = get_checked_file(operation);
        let (check, writes) = answers.split_at(usize::from(file.is_some()));
        if let Some(Err(failure)) = writes.iter().find(|answer| answer.is_err()) {
            self.record_failed(operation, applied).await?;
            return Ok(Some(self.client.convert_failure(failure).within(operation.paths()[0])));
        }
        if let Some(file) = file
            && let Some(before) = self.find_replaced_content(file, &check[0]).await?
        {
            applied.done.push(Operation::WriteFile(FileChange { before, ..file.clone() }));
            return Ok(Some(file_changed(&file.path)));
        }
        applied.done.push(operation.clone());
        Ok(None)
    }

    /// What the write has replaced, if its `check` proves that this was not `file.before`. A rollback to `Missing`
    /// deletes the file, so a failed read proves that only if it is typed, or the tab has switched to another root.
    async fn find_replaced_content(&self, file: &FileChange, check: &Answer) -> Result<Option<FileContent>> {
        let found = match self.decode_file(check) {
            Ok(Ok(found)) => found.content,
            Ok(Err(StoreError::NotText)) => FileContent::Unavailable,
            Ok(Err(StoreError::NotFound)) if file.before.exists() => {
                let is_typed = check.as_ref().is_err_and(ActionFailure::is_typed_not_found);
                if !is_typed && !self.has_other_root_entries().await? {
                    return Ok(None);
                }
                FileContent::Missing
            }
            _ => return Ok(None),
        };
        Ok(Some(found).filter(|found| !found.matches(&file.before)))
    }

    /// Whether the root now lacks half of the entries that it had when the call began.
    async fn has_other_root_entries(&self) -> Result<bool> {
        let Some(earlier) = self.state.lock().root_entries.clone().filter(|_| self.is_native()) else {
            return Ok(false);
        };
        let Ok(current) = self.list_paths(&[WorkspacePath::root()]).await?.swap_remove(0) else { return Ok(false) };
        let current: HashSet<WorkspacePath> = current.into_iter().collect();
        Ok(2 * earlier.iter().filter(|path| current.contains(*path)).count() < earlier.len())
    }

    /// Sends `actions` until they have run once. `None` if they have, but their answers were lost.
    async fn deliver(&self, operations: &[Operation], actions: Vec<Action>) -> Result<Option<Vec<Answer>>> {
        if actions.is_empty() {
            return Ok(None);
        }
        for _ in 0..MAX_DELIVERIES {
            match self.client.send(actions.clone(), Precondition::None, Scheduling::Dedicated).await {
                BatchOutcome::Answered(answers) => return Ok(Some(answers)),
                BatchOutcome::Lost => {}
                outcome => return Err(self.client.convert_outcome(&outcome)),
            }
            // A batch runs completely or not at all.
            let Ok(effects) = effects::inspect(&self.to_workspace(), operations).await else { break };
            if effects.iter().all(|effect| matches!(effect, Effect::Complete)) {
                return Ok(None);
            } else if !effects.iter().all(|effect| matches!(effect, Effect::Absent)) {
                break;
            }
        }
        Err(outcome_unknown("The tab's reply did not arrive"))
    }
}

/// The file whose content is read just before the operation.
fn get_checked_file(operation: &Operation) -> Option<&FileChange> {
    match operation {
        Operation::WriteFile(file) if file.before != FileContent::Unavailable => Some(file),
        _ => None,
    }
}
