//! Applies operations as conditional writes. One that fails has changed nothing.

use serde::de::IgnoredAny;
use tokio::time::Instant;

use super::HandleStore;
use crate::{
    backend::browser::{
        contract::{ActionFailure, Command, Expected, FailureCode, FileOperation, ItemResult},
        failure::malformed_answer,
    },
    error::{Code, Error, Result},
    workspace::{
        Applied, DirectoryBackup, FileChange, FileContent, FileStore, Operation, StoreError, WorkspacePath,
        already_exists, file_changed, outcome_unknown,
    },
};

impl HandleStore {
    pub(super) async fn apply_batch(&self, operations: &[Operation], applied: &mut Applied) -> Result<()> {
        let started_at = Instant::now();
        let file_operations =
            operations.iter().map(|operation| self.to_file_operation(operation)).collect::<Result<Vec<_>>>()?;
        // A directory is removed after its subdirectories.
        let is_ordered = matches!(operations, [Operation::RemoveEmptyDirectory(_), ..]);
        let failures = self.send_operations(&file_operations, if is_ordered { 1 } else { usize::MAX }).await?;

        let mut first_error = None;
        for (operation, failure) in operations.iter().zip(failures) {
            match (operation, failure) {
                (_, None) => applied.done.push(operation.clone()),
                (Operation::RemoveEmptyDirectory(_), Some(failure)) if failure.code == FailureCode::FileNotFound => {}
                (Operation::RemoveEmptyDirectory(path), Some(_)) => applied.left_behind.push(path.clone()),
                (_, Some(failure)) => drop(first_error.get_or_insert_with(|| self.create_error(operation, &failure))),
            }
        }
        self.write_batch.lock().update(operations.len(), started_at.elapsed());
        first_error.map_or(Ok(()), Err)
    }

    /// Deletes each file on the condition that its backup is current. Only a forced delete removes anything else.
    pub(super) async fn delete_directory(
        &self,
        path: &WorkspacePath,
        backup: &DirectoryBackup,
        applied: &mut Applied,
    ) -> Result<()> {
        let mut operations: Vec<Operation> = backup.files.iter().cloned().map(Operation::WriteFile).collect();
        if backup.omissions.is_empty() {
            operations.extend(backup.directories.iter().rev().cloned().map(Operation::RemoveEmptyDirectory));
        }
        let mut remaining = &operations[..];
        while !remaining.is_empty() {
            let batch;
            (batch, remaining) = remaining.split_at(self.get_batch_length(remaining).max(1));
            self.apply_batch(batch, applied).await?;
        }

        if backup.omissions.is_empty() {
            return applied.left_behind.drain(..).next().map_or(Ok(()), |directory| Err(file_changed(&directory)));
        }
        let removal = FileOperation::RemoveDirectory { path: path.clone(), is_recursive: true };
        let Some(failure) = self.send_operations(&[removal], 1).await?.swap_remove(0) else { return Ok(()) };
        // A recursive delete stops at the first entry that it cannot remove, such as a symlink.
        applied.done.extend(backup.omissions.iter().cloned().map(Operation::Unrecoverable));
        Err(self.client.convert_failure(&failure).within(path))
    }

    /// Returns the failure of each operation. At most `concurrency` of them run at once.
    async fn send_operations(
        &self,
        operations: &[FileOperation],
        concurrency: usize,
    ) -> Result<Vec<Option<ActionFailure>>> {
        let commands = operations.chunks(concurrency).map(|chunk| Command::ChangeFiles { operations: chunk.to_vec() });
        let answers = self.client.send_commands(commands).await?;
        let mut failures = Vec::new();
        for (answer, chunk) in answers.into_iter().zip(operations.chunks(concurrency)) {
            if let Err(failure) = answer {
                failures.extend(vec![Some(failure); chunk.len()]);
                continue;
            }
            let items = self.client.decode::<Vec<ItemResult<IgnoredAny>>>(&answer).unwrap_or_default();
            let get_failure = |item| if let ItemResult::Error(failure) = item { Some(failure) } else { None };
            failures.extend(items.into_iter().map(get_failure));
        }
        if failures.len() == operations.len() { Ok(failures) } else { Err(outcome_unknown(&malformed_answer().cause)) }
    }

    fn to_file_operation(&self, operation: &Operation) -> Result<FileOperation> {
        Ok(match operation.clone() {
            Operation::WriteFile(FileChange { path, after, .. }) if after.is_raw() => {
                return Err(StoreError::NotText.into_error(&path));
            }
            Operation::WriteFile(FileChange { path, before, after, metadata }) => FileOperation::Write {
                path,
                expected: match before {
                    FileContent::Missing => Expected::Missing,
                    FileContent::Text(text) => Expected::Text(text),
                    _ => Expected::Any,
                },
                text: after.text().cloned(),
                has_byte_order_mark: metadata.is_some_and(|metadata| metadata.has_byte_order_mark),
            },
            Operation::Move { from, to } => {
                FileOperation::Move { from, temporary_path: self.get_temporary_path(operation), to }
            }
            Operation::CreateDirectory(path) => FileOperation::CreateDirectory { path },
            Operation::RemoveEmptyDirectory(path) => FileOperation::RemoveDirectory { path, is_recursive: false },
            // Only files are copied, so a partial copy is one file.
            Operation::RemovePartialCopy { to, .. } => {
                FileOperation::Write { path: to, expected: Expected::Any, text: None, has_byte_order_mark: false }
            }
            other => unreachable!("{other:?} is not planned for a directory handle"),
        })
    }

    fn create_error(&self, operation: &Operation, failure: &ActionFailure) -> Error {
        let path = operation.written_path().unwrap_or(operation.paths()[0]);
        match failure.code {
            FailureCode::FileChanged => file_changed(path),
            FailureCode::AlreadyExists => already_exists(path),
            FailureCode::InvalidName => Code::InvalidPath
                .because(format!("The browser neither lists nor writes a name in {path:?}. Choose another.")),
            _ => self.client.convert_failure(failure).within(path),
        }
    }
}
